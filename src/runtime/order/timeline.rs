//! What stands behind a stream: a queue, and the sequence numbers of the submissions made to it.
//!
//! A timeline outlives its stream and serves the next one. So memory can name the work that last used it as a timeline
//! and a sequence number, with no reference count and no event.

use crate::backend::{Fence, Queue};
use crate::base::lock::{self, FairLock};
use crate::base::signal::Signal;
use crate::base::{Code, Result};
use crate::runtime::fault::FaultRecord;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};

const MAX_CHECKPOINTS: usize = 32;

/// The alignment keeps the timelines of different threads off each other's cache lines.
#[repr(align(128))]
pub struct Timeline {
    /// The timeline's place among those of its device.
    pub index: usize,
    /// The stream's lock, which is held for the length of a submission.
    pub(super) submitter: FairLock<Submitter>,
    /// Set from when a submission has noted its use of private storages until it ends.
    noted: AtomicBool,
    /// A copy of `Queue::is_synchronous`.
    synchronous: AtomicBool,
    launches: AtomicU64,
    issued: AtomicU64,
    completed: AtomicU64,
    /// Never held while waiting, so other timelines can take it in the middle of their submissions.
    progress: Mutex<Progress>,
    pub faults: FaultRecord,
    /// The device's id, for the log.
    device: &'static str,
}

/// What the stream's lock protects.
#[derive(Default)]
pub struct Submitter {
    pub queue: Option<Arc<dyn Queue>>,
    /// The earliest sequence number at which a checkpoint may be recorded only in case another stream needs it.
    pub(super) next_speculative_checkpoint: u64,
    /// Uploads that may still be in staging memory: the fence behind each, and its size.
    pub staged: VecDeque<(Arc<dyn Fence>, u64)>,
}

/// What any thread needs to learn how far the queue is.
#[derive(Default)]
struct Progress {
    queue: Option<Arc<dyn Queue>>,
    /// A checkpoint is a sequence number with a fence behind it.
    checkpoints: VecDeque<(u64, Arc<dyn Fence>)>,
}

/// The work of one submission on one timeline.
#[derive(Clone, Copy)]
pub struct Point {
    pub timeline: &'static Timeline,
    pub sequence: u64,
}

pub type Points = SmallVec<[Point; 2]>;

/// A lost device runs nothing more, which is as good as done.
fn is_done(answer: Result<bool>) -> bool {
    answer.unwrap_or_else(|error| error.code() == Code::DeviceLost)
}

impl Timeline {
    pub(super) fn new(device: &'static str, index: usize) -> Self {
        Self {
            index,
            submitter: FairLock::default(),
            noted: AtomicBool::new(false),
            synchronous: AtomicBool::new(false),
            launches: AtomicU64::new(0),
            issued: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            progress: Mutex::default(),
            faults: FaultRecord::default(),
            device,
        }
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    #[inline]
    pub fn id(&self) -> u64 {
        std::ptr::from_ref(self).addr() as u64
    }

    /// Replaces the queue, if there is one. All work on the old one must have run, or have a checkpoint.
    pub(super) fn set_queue(&self, queue: Option<Arc<dyn Queue>>) {
        let mut submitter = self.submitter.lock();
        if let Some(queue) = &queue {
            self.synchronous.store(queue.is_synchronous(), Relaxed);
        }
        self.progress.lock().queue = queue.clone();
        let old = std::mem::replace(&mut submitter.queue, queue);
        drop(submitter);
        drop(old);
    }

    /// Ends the stream, after any submission in progress. Queued work goes on. A queue that the application knows of
    /// is not passed to the next stream.
    pub(super) fn close(&self) {
        let mut submitter = self.submitter.lock();
        submitter.staged.clear();
        let exposed = submitter.queue.clone().filter(|queue| queue.is_exposed());
        drop(submitter);
        if let Some(queue) = exposed {
            if self.fence(self.issued()).is_err() {
                let _ = queue.sync();
                self.complete(self.issued());
            }
            self.set_queue(None);
        }
    }

    pub fn queue(&self) -> Option<Arc<dyn Queue>> {
        self.progress.lock().queue.clone()
    }

    /// Whether work has run by the time that it is submitted.
    #[inline]
    pub fn is_synchronous(&self) -> bool {
        self.synchronous.load(Relaxed)
    }

    /// The last sequence number that has been submitted in full.
    #[inline]
    pub fn issued(&self) -> u64 {
        self.issued.load(Acquire)
    }

    /// As `issued`, after any submission that another thread has begun.
    pub fn issued_between_submissions(&self) -> u64 {
        let _submitter = self.submitter.lock();
        self.issued()
    }

    pub fn is_submitting(&self) -> bool {
        self.submitter.is_locked()
    }

    /// The last sequence number that is known to have run.
    #[inline]
    pub fn completed(&self) -> u64 {
        self.completed.load(Acquire)
    }

    pub fn complete(&self, sequence: u64) {
        self.completed.fetch_max(sequence, AcqRel);
    }

    pub fn launches(&self) -> u64 {
        self.launches.load(Relaxed)
    }

    /// Only the holder of the stream's lock may count.
    #[inline]
    pub fn count_launches(&self, launches: u64) {
        self.launches.store(self.launches.load(Relaxed) + launches, Relaxed);
    }

    /// Only the holder of the stream's lock may issue. Its unlock wakes those who wait for this.
    #[inline]
    pub(super) fn issue(&self, sequence: u64) {
        if self.is_synchronous() {
            self.completed.store(sequence, Release);
        }
        self.issued.store(sequence, Release);
    }

    #[inline]
    fn signal(&self) -> &Signal {
        lock::signal_of(&self.submitter)
    }

    /// The holder of the stream's lock has made its notes.
    #[inline]
    pub(super) fn announce_notes(&self) {
        self.noted.store(true, Release);
        self.signal().notify();
    }

    /// The holder of the stream's lock is about to unlock.
    #[inline]
    pub(super) fn clear_notes(&self) {
        self.noted.store(false, Relaxed);
    }

    /// Waits until no submission that began before this call has notes left to make. The calling thread has no such
    /// submission itself.
    #[inline]
    pub fn wait_for_notes(&self) {
        let are_made = || !self.submitter.is_locked() || self.noted.load(SeqCst);
        if !are_made() {
            self.signal().wait_until(are_made);
        }
    }

    /// Sees to it that an issued sequence number has a checkpoint. That only sharpens a later wait or poll, so a
    /// failure is no loss.
    pub(super) fn checkpoint(&self, sequence: u64) {
        let _ = self.fence(sequence);
    }

    /// Whether a fence behind `sequence` would be no later than one recorded now.
    pub(super) fn has_checkpoint(&self, sequence: u64) -> bool {
        sequence <= self.completed() || self.progress.lock().checkpoints.back().is_some_and(|last| last.0 >= sequence)
    }

    /// The earliest fence behind an issued sequence number, recorded now if there is none. `None` if that has run.
    pub fn fence(&self, sequence: u64) -> Result<Option<Arc<dyn Fence>>> {
        let mut progress = self.progress.lock();
        if sequence <= self.completed() {
            return Ok(None);
        }
        if let Some((_, fence)) = progress.checkpoints.iter().find(|checkpoint| checkpoint.0 >= sequence) {
            return Ok(Some(fence.clone()));
        }
        let issued = self.issued();
        let Some(queue) = &progress.queue else { return Ok(None) };
        let fence = queue.record(false)?;
        if progress.checkpoints.len() == MAX_CHECKPOINTS {
            progress.checkpoints.pop_front();
        }
        progress.checkpoints.push_back((issued, fence.clone()));
        Ok(Some(fence))
    }

    /// Asks the device for the last sequence number that has run, without waiting.
    pub fn poll(&self) -> u64 {
        let issued = self.issued();
        if self.completed() < issued {
            let mut progress = self.progress.lock();
            while let Some((sequence, _)) = progress
                .checkpoints
                .pop_front_if(|(sequence, fence)| *sequence <= self.completed() || is_done(fence.is_reached()))
            {
                self.complete(sequence);
            }
            let unsure = progress.checkpoints.is_empty() && self.completed() < issued;
            if unsure && progress.queue.as_ref().is_some_and(|queue| is_done(queue.is_idle())) {
                self.complete(issued);
            }
        }
        self.completed()
    }

    /// Whether nothing is queued or about to be, the application's own work on the queue included.
    pub(super) fn is_idle(&self) -> bool {
        if self.is_synchronous() {
            return true;
        }
        if self.is_submitting() || self.poll() < self.issued() {
            return false;
        }
        self.progress.lock().queue.as_ref().is_none_or(|queue| !queue.is_exposed() || is_done(queue.is_idle()))
    }
}

impl Point {
    /// Whether the work may not have run, as far as is known without asking the device.
    #[inline]
    pub fn is_pending(&self) -> bool {
        self.sequence > self.timeline.completed()
    }

    pub fn has_run(&self) -> bool {
        !self.is_pending() || self.sequence <= self.timeline.poll()
    }

    /// Lets a later poll see this work end, even if the timeline is never idle. It does nothing while the work is
    /// still being submitted, perhaps by this very thread, so whoever polls calls it again.
    pub fn watch(&self) {
        if self.sequence <= self.timeline.issued() {
            self.timeline.checkpoint(self.sequence);
        }
    }

    fn wait_until_issued(&self) {
        let is_issued = || self.timeline.issued() >= self.sequence;
        if !is_issued() {
            self.timeline.signal().wait_until(is_issued);
        }
    }

    /// A fence behind this work, once the thread that is submitting it has finished. `None` if the work has run.
    pub fn fence(&self) -> Result<Option<Arc<dyn Fence>>> {
        self.wait_until_issued();
        self.timeline.fence(self.sequence)
    }

    /// Blocks the calling thread until this work has run.
    pub fn wait(&self) -> Result<()> {
        if let Some(fence) = self.fence()? {
            log!("wait for work on {}", self.timeline.device);
            fence.sync()?;
            self.timeline.complete(self.sequence);
        }
        Ok(())
    }

    /// As `wait`, for when no fence can be recorded. It fails only for work that will not run: on a lost device, or in
    /// a capture.
    pub(super) fn wait_for_queue(&self) -> Result<()> {
        self.wait_until_issued();
        match self.timeline.queue() {
            Some(queue) => queue.sync().inspect(|()| self.timeline.complete(self.sequence)),
            None => self.wait(),
        }
    }
}
