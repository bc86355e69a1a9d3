//! A launch whose only locked instruction is the one that takes its turn.
//!
//! Nothing here keeps the stream or the storages alive. Instead the caller says, once the turn is taken, whether their
//! handles still live. Whoever frees one after that waits: a stream to close its lane, which takes a turn, and a buffer
//! until the turn has made its notes. From then on the pool knows that the memory is in use.

use super::lane::{Lane, Point};
use super::{Access, Launch, Storage, Stream, usage};
use crate::base::Result;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;

pub struct Unpinned {
    lane: &'static Lane,
    /// Each storage, and whether it is written.
    uses: Vec<(*const Storage, bool)>,
}

impl Unpinned {
    /// Names no storage yet, and has room for `most`.
    pub fn new(stream: &Stream, most: usize) -> Self {
        Self { lane: stream.lane, uses: Vec::with_capacity(most) }
    }

    /// False unless all the memory is a pool's, and only this stream has used it.
    pub fn aim(&mut self, stream: &Stream, accesses: &[Access]) -> bool {
        self.lane = stream.lane;
        self.uses.clear();
        self.uses.extend(accesses.iter().map(|access| (&raw const *access.storage, access.writes)));
        accesses.iter().all(|access| access.storage.is_pooled() && access.storage.usage.is_private_to(self.lane))
    }

    /// `None` if nothing was done, because a handle is gone or another stream has used a storage.
    ///
    /// # Safety
    /// The last `aim` succeeded. `all_live` makes sequentially consistent loads, and is true only if its stream and a
    /// `Buffer` of each of its storages have not begun to be dropped or emptied. `launch` is as for `Work::submit`.
    #[inline(always)]
    pub unsafe fn launch(&self, all_live: impl FnOnce() -> bool, launch: Launch) -> Option<Result<()>> {
        let lane = self.lane;
        let mut submitter = lane.submitter.lock();
        all_live().then_some(())?;
        // SAFETY: the storages live until the turn has made its notes, and are not touched after that.
        let accesses = self.uses.iter().map(|&(storage, writes)| Access { storage: unsafe { &*storage }, writes });
        let now = Point { lane, turn: lane.issued() + 1 };
        usage::mark_before_reading(accesses.clone(), &mut submitter, now);
        let mut outcome = None;
        if let (true, Some(queue)) = (usage::note_private(accesses, now), &submitter.queue) {
            // SAFETY: the caller's promise; a storage is not reused until the turns that name it have run.
            let submitted = unsafe { queue.submit(&ManuallyDrop::new(launch.op())) };
            lane.count_launches(submitted.is_ok().into());
            lane.issue(now.turn);
            outcome = Some(submitted);
        }
        lane.noted.store(false, Relaxed);
        outcome
    }
}
