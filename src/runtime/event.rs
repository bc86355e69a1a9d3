//! A moment in a stream's work.

use super::{Device, Stream, release};
use crate::backend::Fence;
use crate::base::Result;
use std::sync::Arc;

pub struct Event {
    device: &'static Device,
    fence: Arc<dyn Fence>,
}

impl Event {
    pub fn record(stream: &Stream) -> Result<Self> {
        Ok(Self { device: stream.device(), fence: stream.work(&[]).queue()?.record(true)? })
    }

    /// Makes the stream's later work wait for this.
    pub fn hold_back(&self, stream: &Stream) -> Result<()> {
        stream.work(&[]).queue()?.wait(&*self.fence)
    }

    pub fn is_reached(&self) -> Result<bool> {
        self.fence.is_reached()
    }

    pub fn sync(&self) -> Result<()> {
        if !self.device.is_host {
            log!("wait for an event on {}", self.device.id());
        }
        self.fence.sync().inspect(|()| release::run_those_due())
    }

    pub fn seconds_since(&self, start: &Self) -> Result<f64> {
        let (first, second) = (start.device.id(), self.device.id());
        require!(self.device.is(start.device), "start is on device {first} and end on {second}; expected one device");
        start.sync()?;
        self.sync()?;
        self.fence.seconds_since(&*start.fence)
    }
}
