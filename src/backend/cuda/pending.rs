//! All of spry's work in a context, and the application's captures that hide some of it.

use super::context::Context;
use super::driver::Handle;
use super::event::Event;
use crate::backend::Fence;
use crate::base::Result;
use cudarc::driver::sys::CUresult;
use std::sync::Arc;

/// Fences behind all work so far, stream by stream, since waiting for the whole context would spoil every capture.
pub struct Pending {
    pub fences: Vec<Arc<dyn Fence>>,
    /// A stream that the application is capturing takes no fence.
    pub misses_captured_stream: bool,
}

impl Pending {
    pub fn of(context: &'static Context) -> Result<Self> {
        let _entered = context.enter_beside_capture()?;
        let streams = context.streams.lock();
        let mut pending = Self { fences: streams.ends.clone(), misses_captured_stream: false };
        for &handle in &streams.live {
            match is_captured(context, handle) {
                true => pending.misses_captured_stream = true,
                false => pending.fences.push(Arc::new(Event::record(context, handle, false)?)),
            }
        }
        Ok(pending)
    }
}

/// False if a stream is being captured, and so was left out.
pub fn sync_all(context: &'static Context) -> Result<bool> {
    let _entered = context.enter_beside_capture()?;
    let pending = Pending::of(context)?;
    pending.fences.iter().try_for_each(|fence| fence.sync())?;
    Ok(!pending.misses_captured_stream)
}

/// Whether the application is capturing any stream that spry has.
pub fn any_is_captured(context: &Context) -> bool {
    context.streams.lock().live.iter().any(|&stream| is_captured(context, stream))
}

/// The default stream counts as captured while any blocking stream is, since using it would spoil that capture.
pub fn is_captured(context: &Context, stream: Handle) -> bool {
    let (_entered, mut capture) = (context.enter(), 0);
    // SAFETY: the stream is live, and the pointer is to a local.
    let status = unsafe { (context.driver.cuStreamIsCapturing)(stream, &mut capture) };
    capture != 0 || status == CUresult::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT as i32
}
