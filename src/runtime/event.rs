//! A moment in a stream's work.

use super::device::Device;
use super::memory::release;
use super::stream::Stream;
use crate::backend::Fence;
use crate::base::Result;
use std::sync::{Arc, Weak};

pub struct Event {
    device: &'static Device,
    fence: Arc<dyn Fence>,
    stream: Weak<Stream>,
    /// Whether the event's stream had run its work when the event was recorded.
    is_synchronous: bool,
}

impl Event {
    pub fn record(stream: &Arc<Stream>) -> Result<Self> {
        let fence = stream.work(&[]).queue()?.record(true)?;
        Ok(Self {
            device: stream.device(),
            fence,
            stream: Arc::downgrade(stream),
            is_synchronous: stream.is_synchronous(),
        })
    }

    /// Makes the stream's later work wait for this event.
    pub fn hold_back(&self, stream: &Stream) -> Result<()> {
        stream.work(&[]).queue()?.wait(&*self.fence)
    }

    pub fn is_reached(&self) -> Result<bool> {
        self.fence.is_reached()
    }

    pub fn sync(&self) -> Result<()> {
        if !self.is_synchronous {
            log!("wait for an event on {}", self.device.id());
        }
        self.fence.sync()?;
        release::request_check();
        self.stream.upgrade().map_or(Ok(()), |stream| stream.take_fault())
    }

    pub fn seconds_since(&self, start: &Self) -> Result<f64> {
        let (first, second) = (start.device.id(), self.device.id());
        require!(self.device.is(start.device), "start is on device {first} and end on {second}; expected one device");
        start.sync()?;
        self.sync()?;
        self.fence.seconds_since(&*start.fence)
    }
}
