//! A launch whose only locked instruction is the one that takes the stream's lock.
//!
//! Nothing here keeps the stream or the buffers alive. Instead the caller looks, once the lock is held, whether their
//! handles still live. Whoever frees one after that waits: a stream for the lock, to close its timeline, and a buffer
//! until the submissions on its home timeline have noted their uses. From then on the pool knows that the memory is in
//! use.

use super::order::Submission;
use super::storage::Access;
use super::stream::StreamCore;
use super::work::Launch;
use crate::base::Result;
use std::mem::ManuallyDrop;

/// While this exists and has not launched, no `Buffer` whose `pooled_home` is the stream can finish being freed. So its
/// holder must not wait for anything, or drop a buffer.
pub struct Unpinned {
    stream: StreamCore,
    submission: Submission,
}

impl Unpinned {
    /// Takes the stream's lock, with a sequentially consistent operation.
    #[inline(always)]
    pub fn begin(stream: StreamCore) -> Self {
        Self { stream, submission: Submission::begin(stream.timeline) }
    }

    /// `None` if nothing was done, because another stream has used a storage.
    ///
    /// # Safety
    /// The stream was seen to be live after `begin`. `launch` is as for `Work::submit`, with these accesses. The caller
    /// does not touch their buffers again.
    #[inline(always)]
    pub unsafe fn launch<'a>(
        mut self,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        launch: Launch,
    ) -> Option<Result<()>> {
        if !self.stream.note_private(&mut self.submission, accesses.map(|access| access.usage())) {
            return None;
        }
        // A stream that is live has a queue.
        let queue = self.submission.submitter.queue.as_ref()?;
        // SAFETY: the caller's promise; a storage is not reused until the submissions that name it have run.
        let outcome = unsafe { queue.submit(&ManuallyDrop::new(launch.op())) };
        self.stream.timeline.count_launches(outcome.is_ok().into());
        self.submission.issue();
        Some(outcome)
    }
}
