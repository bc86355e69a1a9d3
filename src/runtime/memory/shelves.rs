//! A few freed blocks for each timeline, so that threads which allocate at once do not queue for their pool's one heap.
//!
//! The heap counts a shelved block as in use. Only blocks with no work pending are shelved.

use super::heap::Taken;
use crate::base::lock::ShortLock;
use crate::runtime::order::Timeline;
use arrayvec::ArrayVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const SHELVES: usize = 128;
const BLOCKS_PER_SHELF: usize = 8;
/// Filling a larger block takes so long that the heap's lock costs little beside it.
const MAX_SHELVED_BYTES: u64 = 256 << 10;

/// Each has cache lines of its own. Its oldest block comes first.
#[derive(Default)]
#[repr(align(128))]
struct Shelf(ShortLock<ArrayVec<Taken, BLOCKS_PER_SHELF>>);

pub struct Shelves {
    /// They open once two threads have met at the heap. Until then, a pool's peak is exact.
    are_open: AtomicBool,
    all: Box<[Shelf]>,
}

impl Shelves {
    pub fn new() -> Self {
        Self { are_open: false.into(), all: (0..SHELVES).map(|_| Shelf::default()).collect() }
    }

    #[inline(always)]
    pub fn are_open(&self) -> bool {
        self.are_open.load(Relaxed)
    }

    pub fn set_open(&self, open: bool) {
        if self.are_open() != open {
            self.are_open.store(open, Relaxed);
        }
    }

    #[inline(never)]
    pub fn take(&self, timeline: &Timeline, bytes: u64) -> Option<Taken> {
        let mut shelf = self.all[timeline.index % SHELVES].0.lock();
        let position = shelf.iter().rposition(|block| block.bytes == bytes)?;
        Some(shelf.remove(position))
    }

    /// Gives the block that must go to the heap, if one must.
    #[inline(never)]
    pub fn put(&self, timeline: &Timeline, block: Taken) -> Option<Taken> {
        if block.bytes > MAX_SHELVED_BYTES {
            return Some(block);
        }
        let mut shelf = self.all[timeline.index % SHELVES].0.lock();
        let oldest = shelf.is_full().then(|| shelf.remove(0));
        shelf.push(Taken { sequence: 0, ..block });
        oldest
    }

    pub fn bytes(&self) -> u64 {
        self.all.iter().map(|shelf| shelf.0.lock().iter().map(|block| block.bytes).sum::<u64>()).sum()
    }

    pub fn drain(&self) -> Vec<Taken> {
        self.all.iter().flat_map(|shelf| shelf.0.lock().take()).collect()
    }
}
