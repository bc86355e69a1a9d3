//! What stands behind a stream: a queue, and a count of the turns taken on it.
//!
//! A lane outlives its stream and serves the next one. So memory can name the work that last used it as a lane and a
//! turn, with no reference count and no event.

use super::Device;
use super::heap::BlockId;
use super::pool::Pool;
use crate::backend::{Fence, Queue};
use crate::base::lock::{self, FairLock};
use crate::base::{Code, Result};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};

const MOST_MARKS: usize = 32;

/// Aligned so that lanes of different threads share no cache line.
#[repr(align(128))]
pub struct Lane {
    pub device: &'static Device,
    /// Its place among the device's lanes.
    pub index: usize,
    /// Held for the length of a turn.
    pub submitter: FairLock<Submitter>,
    /// Set from when a turn has noted its use of private storages until it ends.
    pub noted: AtomicBool,
    pub launches: AtomicU64,
    /// Scratch memory of work that the host captured, kept until the stream is freed.
    pub captured_scratch: Mutex<Vec<(&'static Pool, BlockId)>>,
    issued: AtomicU64,
    completed: AtomicU64,
    claimed: AtomicBool,
    /// Never held while waiting, so other lanes can take it in the middle of their turns.
    watch: Mutex<Watch>,
}

#[derive(Default)]
pub struct Submitter {
    pub queue: Option<Arc<dyn Queue>>,
    /// The earliest turn at which a mark may be made only in case another stream needs it.
    pub next_spare_mark: u64,
    /// Uploads that may still be in staging memory: the fence behind each, and its size.
    pub staged: VecDeque<(Arc<dyn Fence>, u64)>,
}

#[derive(Default)]
struct Watch {
    queue: Option<Arc<dyn Queue>>,
    /// Fences, each behind the turn that it is paired with.
    marks: VecDeque<(u64, Arc<dyn Fence>)>,
}

/// The work of one turn on one lane.
#[derive(Clone, Copy)]
pub struct Point {
    pub lane: &'static Lane,
    pub turn: u64,
}

impl Lane {
    pub fn new(device: &'static Device, index: usize) -> Self {
        Self {
            device,
            index,
            submitter: FairLock::default(),
            noted: AtomicBool::new(false),
            launches: AtomicU64::new(0),
            captured_scratch: Mutex::default(),
            issued: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            claimed: AtomicBool::new(true),
            watch: Mutex::default(),
        }
    }

    pub fn claim(&self) -> bool {
        !self.claimed.load(Acquire) && self.poll() == self.issued() && !self.claimed.swap(true, AcqRel)
    }

    pub fn open(&self, imported: Option<Arc<dyn Queue>>) -> Result<()> {
        let mut submitter = self.submitter.lock();
        let queue = match imported.or_else(|| submitter.queue.clone()) {
            // A queue that is handed on must still work.
            Some(queue) => queue.is_idle().map(|_| queue)?,
            None => self.device.backend.create_queue()?,
        };
        self.watch.lock().queue = Some(queue.clone());
        submitter.queue = Some(queue);
        Ok(())
    }

    /// Queued work goes on. A queue that the host knows of is not passed to the next stream.
    pub fn close(&self) {
        let mut submitter = self.submitter.lock();
        submitter.staged.clear();
        if let Some(queue) = submitter.queue.take_if(|queue| queue.is_exposed()) {
            if self.fence(self.issued()).is_err() {
                let _ = queue.sync();
                self.complete(self.issued());
            }
            self.watch.lock().queue = None;
        }
        self.device.live_streams.fetch_sub(1, Relaxed);
        self.claimed.store(false, Release);
    }

    pub fn queue(&self) -> Option<Arc<dyn Queue>> {
        self.watch.lock().queue.clone()
    }

    /// The last turn that has been submitted in full.
    #[inline]
    pub fn issued(&self) -> u64 {
        self.issued.load(Acquire)
    }

    /// The last turn known to have run.
    #[inline]
    pub fn completed(&self) -> u64 {
        self.completed.load(Acquire)
    }

    /// Only for the holder of `submitter`.
    #[inline]
    pub fn issue(&self, turn: u64) {
        if self.device.is_host {
            self.completed.store(turn, Release);
        }
        self.issued.store(turn, Release);
    }

    /// Only for the holder of `submitter`.
    #[inline]
    pub fn count_launches(&self, launches: u64) {
        self.launches.store(self.launches.load(Relaxed) + launches, Relaxed);
    }

    /// Waits until no turn that began before this call has notes left to make. The caller has no such turn itself.
    #[inline]
    pub fn wait_for_notes(&self) {
        let made = || !self.submitter.is_locked() || self.noted.load(SeqCst);
        if !made() {
            lock::wait_until(made);
        }
    }

    /// A mark only sharpens a later wait, so one that fails is no loss.
    pub fn mark(&self, turn: u64) {
        let _ = self.fence(turn);
    }

    pub fn complete(&self, turn: u64) {
        self.completed.fetch_max(turn, AcqRel);
    }

    /// Whether a fence behind `turn` would be no later than one recorded now.
    pub fn has_mark(&self, turn: u64) -> bool {
        turn <= self.completed() || self.watch.lock().marks.back().is_some_and(|&(marked, _)| marked >= turn)
    }

    /// The earliest fence behind an issued turn, recorded now if there is none. `None` if the turn has run.
    pub fn fence(&self, turn: u64) -> Result<Option<Arc<dyn Fence>>> {
        let mut watch = self.watch.lock();
        if turn <= self.completed() {
            return Ok(None);
        }
        if let Some((_, fence)) = watch.marks.iter().find(|&&(marked, _)| marked >= turn) {
            return Ok(Some(fence.clone()));
        }
        let issued = self.issued();
        let Some(fence) = watch.queue.as_ref().map(|queue| queue.record(false)).transpose()? else {
            return Ok(None);
        };
        if watch.marks.len() == MOST_MARKS {
            watch.marks.pop_front();
        }
        watch.marks.push_back((issued, fence.clone()));
        Ok(Some(fence))
    }

    /// Asks the device how far it is, without waiting.
    pub fn poll(&self) -> u64 {
        let issued = self.issued();
        if self.completed() < issued {
            // A lost device runs nothing more, which is as good as done.
            let done = |answer: Result<bool>| answer.unwrap_or_else(|error| error.code() == Code::DeviceLost);
            let mut watch = self.watch.lock();
            while let Some((turn, _)) =
                watch.marks.pop_front_if(|(turn, fence)| *turn <= self.completed() || done(fence.is_reached()))
            {
                self.complete(turn);
            }
            let unsure = watch.marks.is_empty() && self.completed() < issued;
            if unsure && watch.queue.as_ref().is_some_and(|queue| done(queue.is_idle())) {
                self.complete(issued);
            }
        }
        self.completed()
    }
}

impl Point {
    /// As far as is known without asking the device.
    #[inline]
    pub fn is_pending(&self) -> bool {
        self.turn > self.lane.completed()
    }

    pub fn has_run(&self) -> bool {
        !self.is_pending() || self.turn <= self.lane.poll()
    }

    /// A fence behind this work, once the thread that is submitting it has finished.
    pub fn fence(&self) -> Result<Option<Arc<dyn Fence>>> {
        if self.lane.issued() < self.turn {
            lock::wait_until(|| self.lane.issued() >= self.turn);
        }
        self.lane.fence(self.turn)
    }

    /// Blocks the host until this work has run.
    pub fn wait(&self) -> Result<()> {
        if let Some(fence) = self.fence()? {
            log!("wait for work on {}", self.lane.device.id());
            fence.sync()?;
            self.lane.complete(self.turn);
        }
        Ok(())
    }
}
