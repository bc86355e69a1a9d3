//! A stream: a lane that is claimed for as long as this lives.

use super::lane::{Lane, Point};
use super::{Access, Allocator, Device, Work, release};
use crate::backend::Queue;
use crate::base::Result;
use std::sync::Arc;

pub struct Stream {
    pub(super) lane: &'static Lane,
    queue: Arc<dyn Queue>,
}

impl Stream {
    pub fn create(device: &'static Device) -> Result<Self> {
        Self::on(device.open_lane(None)?)
    }

    pub fn import(device: &'static Device, native: usize) -> Result<Self> {
        Self::on(device.open_lane(Some(device.backend.import_queue(native)?))?)
    }

    fn on(lane: &'static Lane) -> Result<Self> {
        Ok(Self { lane, queue: lane.queue().ok_or_else(|| error!(Internal, "an open lane has no queue"))? })
    }

    #[inline]
    pub fn device(&self) -> &'static Device {
        self.lane.device
    }

    #[inline]
    pub(super) fn queue(&self) -> &dyn Queue {
        &*self.queue
    }

    pub fn allocator(&self) -> Allocator {
        Allocator(self.lane)
    }

    pub fn export(&self) -> Result<usize> {
        self.queue.export()
    }

    /// What is submitted to the result is ordered against all other work on `accesses`, on any stream.
    #[inline]
    pub fn work<'a>(&'a self, accesses: &'a [Access<'a>]) -> Work<'a> {
        Work::live(self, accesses)
    }

    pub fn sync(&self) -> Result<()> {
        // Taking the lock lets a turn that another thread has begun end first.
        let issued = {
            let _between_turns = self.lane.submitter.lock();
            self.lane.issued()
        };
        if !self.device().is_host {
            log!("wait for a stream on {}", self.device().id());
            self.queue.sync()?;
            self.lane.complete(issued);
        }
        release::run_those_due();
        Ok(())
    }

    pub fn is_idle(&self) -> Result<bool> {
        let issued = self.lane.issued();
        let idle = !self.lane.submitter.is_locked() && self.queue.is_idle()?;
        if idle {
            self.lane.complete(issued);
            release::run_those_due();
        }
        Ok(idle)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let captured = std::mem::take(&mut *self.lane.captured_scratch.lock());
        if !captured.is_empty() {
            // The host's graphs may still be queued behind the lane's last turn, so one more turn stands for them.
            let _ = self.work(&[]).queue();
        }
        let last = Point { lane: self.lane, turn: self.lane.issued() };
        captured.into_iter().for_each(|(pool, id)| pool.free_behind(id, last));
        self.lane.close();
    }
}
