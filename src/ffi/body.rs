//! Calling the application's code as the body of a function, a loop or a branch.

use super::constants::SPRY_MAX_RESULTS;
use super::error::spry_error;
use super::objects;
use super::target::{self, STREAMS, Target, TraceTarget};
use super::types::{spry_body, spry_buffer, spry_stream};
use crate::base::Result;
use crate::program::Recorder;
use crate::runtime::Buffer;
use std::ffi::c_void;
use std::sync::Arc;

/// A function that calls itself without end is refused here, before the stack runs out.
const MAX_DEPTH: usize = 32;

type Code =
    unsafe extern "C" fn(*mut c_void, spry_stream, *const spry_buffer, usize, *mut spry_buffer) -> *mut spry_error;

pub struct Callback {
    code: Code,
    /// The application's pointer, which spry only hands back.
    context: usize,
}

impl Callback {
    /// # Safety
    /// `body` may be called with `context` for as long as this lives, on any thread.
    pub unsafe fn new(body: spry_body, context: *mut c_void, name: &str) -> Result<Self> {
        let code = body.ok_or_else(|| error!(Argument, "{name} is NULL; expected a function"))?;
        Ok(Self { code, context: context as usize })
    }

    /// The body gets a stream of its own on the recorder. That stream owns the handles that are made meanwhile.
    pub fn call(&self, recorder: &Arc<Recorder>, inputs: &[Buffer]) -> Result<Vec<Buffer>> {
        let depth = target::current_trace().and_then(|outer| outer.trace().map(|trace| trace.depth + 1)).unwrap_or(0);
        require!(
            depth < MAX_DEPTH,
            "functions, loops and branches are nested too deeply; expected at most {MAX_DEPTH}"
        );
        let stream =
            spry_stream { id: STREAMS.insert(Target::Trace(Box::new(TraceTarget::new(recorder.clone(), depth))))? };
        let outcome = self.call_on(stream, inputs);
        // The body may have freed its stream.
        let _ = STREAMS.remove(stream.id, "stream");
        outcome
    }

    fn call_on(&self, stream: spry_stream, inputs: &[Buffer]) -> Result<Vec<Buffer>> {
        let target = Target::of(stream)?;
        let handles = inputs.iter().map(|input| target.new_buffer(input.clone())).collect::<Result<Vec<_>>>()?;
        // A body that never returns must not keep its stream alive through this pin.
        drop(target);
        let mut results = vec![spry_buffer::default(); SPRY_MAX_RESULTS];
        // SAFETY: the promise that `new` was given, and both arrays are as long as the header says.
        let error = target::with_current_trace(stream, || unsafe {
            (self.code)(self.context as _, stream, handles.as_ptr(), handles.len(), results.as_mut_ptr())
        });
        if !error.is_null() {
            // SAFETY: a body returns NULL or an error that it gives up.
            return Err(unsafe { spry_error::take(error) });
        }
        let count = results.iter().rposition(|result| result.id != 0).map_or(0, |last| last + 1);
        objects::buffers(&results[..count], "results")
    }
}
