//! CUDA events as fences.

use super::context::Context;
use super::driver::Handle;
use crate::backend::Fence;
use crate::base::Result;
use cudarc::driver::sys::CUevent_flags::CU_EVENT_DISABLE_TIMING;
use std::any::Any;

const MAX_SPARE: usize = 256;

pub struct Event {
    context: &'static Context,
    pub handle: Handle,
    timed: bool,
}

impl Event {
    pub fn record(context: &'static Context, stream: Handle, timed: bool) -> Result<Self> {
        let _entered = context.enter()?;
        let mut handle = if timed { 0 } else { context.spare_events.lock().pop().unwrap_or(0) };
        if handle == 0 {
            let flags = if timed { 0 } else { CU_EVENT_DISABLE_TIMING as u32 };
            // SAFETY: the pointer is to a local.
            unsafe { cu!(context, cuEventCreate(&mut handle, flags))? };
        }
        let event = Self { context, handle, timed };
        // SAFETY: the event and the stream are live and of this context.
        unsafe { cu!(context, cuEventRecord(handle, stream))? };
        Ok(event)
    }

    pub fn of(fence: &dyn Fence) -> Option<&Self> {
        (fence as &dyn Any).downcast_ref()
    }
}

impl Fence for Event {
    fn is_reached(&self) -> Result<bool> {
        let _entered = self.context.enter_beside_capture()?;
        // SAFETY: the event is live.
        self.context.check_ready(unsafe { (self.context.driver.cuEventQuery)(self.handle) }, "cuEventQuery")
    }

    fn sync(&self) -> Result<()> {
        let _entered = self.context.enter_beside_capture()?;
        // SAFETY: the event is live.
        unsafe { cu!(self.context, cuEventSynchronize(self.handle)) }
    }

    fn seconds_since(&self, earlier: &dyn Fence) -> Result<f64> {
        let earlier = Self::of(earlier).ok_or_else(|| error!(Internal, "another device's event reached a GPU"))?;
        let (_entered, mut milliseconds) = (self.context.enter()?, 0.0);
        // SAFETY: both events are live, and the pointer is to a local.
        unsafe { cu!(self.context, cuEventElapsedTime(&mut milliseconds, earlier.handle, self.handle))? };
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let mut spare = self.context.spare_events.lock();
        if !self.timed && spare.len() < MAX_SPARE {
            return spare.push(self.handle);
        }
        drop(spare);
        if let Ok(_entered) = self.context.enter() {
            // SAFETY: nothing else holds the event, and the driver keeps it for waits already queued.
            let _ = unsafe { cu!(self.context, cuEventDestroy_v2(self.handle)) };
        }
    }
}
