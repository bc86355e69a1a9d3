//! A launch whose only locked instruction is the one that takes the stream's lock.
//!
//! Nothing here keeps the stream or the storages alive. Instead the caller says, once the lock is held, whether their
//! handles still live. Whoever frees one after that waits: a stream for the lock, to close its timeline, and a buffer
//! until the submission has noted its uses. From then on the pool knows that the memory is in use.

use super::order::{Submission, Usage};
use super::storage::Access;
use super::stream::{Stream, StreamCore};
use super::work::Launch;
use crate::base::Result;
use std::mem::ManuallyDrop;

pub struct Unpinned {
    stream: StreamCore,
    /// Each storage's usage, and whether the storage is written.
    uses: Vec<(*const Usage, bool)>,
}

impl Unpinned {
    /// The result names no storage yet, and has room for `max_accesses`.
    pub fn new(stream: &Stream, max_accesses: usize) -> Self {
        Self { stream: stream.core, uses: Vec::with_capacity(max_accesses) }
    }

    /// False unless all the memory is a pool's, and only this stream has used it.
    pub fn aim(&mut self, stream: &Stream, accesses: &[Access]) -> bool {
        self.stream = stream.core;
        self.uses.clear();
        self.uses.extend(accesses.iter().map(|access| (&raw const access.storage.usage, access.writes)));
        accesses
            .iter()
            .all(|access| access.storage.is_pooled() && access.storage.usage.is_private_to(stream.timeline()))
    }

    /// `None` if nothing was done, because a handle is gone or another stream has used a storage.
    ///
    /// # Safety
    /// The last `aim` succeeded. `all_live` makes sequentially consistent loads, and is true only if its stream and a
    /// `Buffer` of each of its storages have not begun to be dropped or emptied. `launch` is as for `Work::submit`.
    #[inline(always)]
    pub unsafe fn launch(&self, all_live: impl FnOnce() -> bool, launch: Launch) -> Option<Result<()>> {
        let mut submission = Submission::begin(self.stream.timeline);
        if !all_live() {
            return None;
        }
        // SAFETY: the storages live until the submission has made its notes, and are not touched after that.
        let uses = self.uses.iter().map(|&(usage, writes)| (unsafe { &*usage }, writes));
        if !self.stream.note_private(&mut submission, uses) {
            return None;
        }
        // A stream that is live has a queue.
        let queue = submission.submitter.queue.as_ref()?;
        // SAFETY: the caller's promise; a storage is not reused until the submissions that name it have run.
        let outcome = unsafe { queue.submit(&ManuallyDrop::new(launch.op())) };
        self.stream.timeline.count_launches(outcome.is_ok().into());
        submission.issue();
        Some(outcome)
    }
}
