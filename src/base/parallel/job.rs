//! A range of work that several threads take in chunks.

use crate::base::float_mode::FloatMode;
use crate::base::signal::Signal;
use parking_lot::Mutex;
use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::*};

const CHUNKS_PER_SHARE: usize = 8;

thread_local!(pub(super) static IN_JOB: Cell<bool> = const { Cell::new(false) });

pub type Body<'a> = dyn Fn(Range<usize>) + Sync + 'a;

/// A thread starts on the same share of every job, so it finds in its own cache what it last read or wrote.
#[repr(align(64))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

pub struct Job {
    /// Valid until `finished` reaches `count`. A worker that comes too late for a chunk never follows it.
    body: *const Body<'static>,
    count: usize,
    chunk: usize,
    shares: Vec<Share>,
    pub float_mode: FloatMode,
    finished: AtomicUsize,
    all_finished: Signal,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: the only field that is not `Send` is a pointer to a body that is `Sync`.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

impl Job {
    /// # Safety
    /// `body` lives until `wait` has returned.
    pub unsafe fn new(count: usize, threads: usize, body: &Body) -> Self {
        let start = |share: usize| count / threads * share + share.min(count % threads);
        Self {
            // SAFETY: only the lifetime changes, and the caller keeps the body alive.
            body: unsafe { std::mem::transmute::<*const Body, *const Body<'static>>(body) },
            count,
            chunk: (count / (threads * CHUNKS_PER_SHARE)).max(1),
            shares: (0..threads).map(|share| Share { next: start(share).into(), end: start(share + 1) }).collect(),
            float_mode: FloatMode::of_this_thread(),
            finished: AtomicUsize::new(0),
            all_finished: Signal::new(),
            panic: Mutex::new(None),
        }
    }

    /// Runs the share of thread number `thread`, and then what is left of the others.
    pub fn help(&self, thread: usize) {
        let (before, from_own) = self.shares.split_at(thread % self.shares.len());
        IN_JOB.set(true);
        for share in from_own.iter().chain(before) {
            let finished = self.drain(share);
            if finished > 0 && self.finished.fetch_add(finished, AcqRel) + finished == self.count {
                self.all_finished.notify();
                break;
            }
        }
        IN_JOB.set(false);
    }

    /// Gives how many items it has run.
    fn drain(&self, share: &Share) -> usize {
        let mut finished = 0;
        while share.next.load(Relaxed) < share.end
            && let start = share.next.fetch_add(self.chunk, Relaxed)
            && start < share.end
        {
            let range = start..share.end.min(start + self.chunk);
            finished += range.len();
            // SAFETY: this chunk is not yet counted as finished, so the job's caller still keeps the body alive.
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| unsafe { (*self.body)(range) })) {
                *self.panic.lock() = Some(panic);
            }
        }
        finished
    }

    /// Returns once every chunk has finished, or passes on the panic of one.
    pub fn wait(&self) {
        self.all_finished.wait_until(|| self.finished.load(Acquire) == self.count);
        if let Some(panic) = self.panic.lock().take() {
            resume_unwind(panic);
        }
    }
}
