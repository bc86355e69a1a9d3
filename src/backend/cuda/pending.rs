//! Waiting for all of spry's work in a context.

use super::context::Context;
use super::driver::Handle;
use super::event::Event;
use crate::base::Result;
use std::sync::Arc;

/// Waits stream by stream, since waiting for the whole context would spoil every capture in it. False if a stream is
/// being captured, and so was left out.
pub fn sync_all(context: &'static Context) -> Result<bool> {
    let _entered = context.enter_beside_capture()?;
    let streams = context.streams.lock();
    let (mut fences, mut all) = (streams.ends.clone(), true);
    for &handle in &streams.live {
        match is_captured(context, handle) {
            true => all = false,
            false => fences.push(Arc::new(Event::record(context, handle, false)?)),
        }
    }
    drop(streams);
    fences.iter().try_for_each(|fence| fence.sync()).map(|()| all)
}

pub fn is_captured(context: &Context, stream: Handle) -> bool {
    let (_entered, mut status) = (context.enter(), 0);
    // SAFETY: the stream is live, and the pointer is to a local.
    unsafe { (context.driver.cuStreamIsCapturing)(stream, &mut status) };
    status != 0
}
