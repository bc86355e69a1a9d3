//! Which work last wrote and read a storage: the record that orders streams.
//!
//! A storage starts private to its home timeline, which keeps two sequence numbers with plain stores. The first use by
//! another timeline makes it shared for good, and from then on every use goes through a locked history.

use super::timeline::{Point, Points, Timeline};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};

/// For this many uses after a storage passes between timelines, each use is followed by a checkpoint. The next timeline
/// then waits for that use alone, and not for all that was queued after it.
const CHECKPOINTED_USES: u8 = 8;

pub struct Usage {
    pub home: &'static Timeline,
    shared: AtomicBool,
    last_write: AtomicU64,
    last_use: AtomicU64,
    history: Mutex<Option<Box<History>>>,
}

struct History {
    writer: Point,
    /// Each timeline's last read since the last write.
    readers: Points,
    checkpointed_uses: u8,
}

/// What the histories ask of a submission.
#[derive(Default)]
pub(super) struct Dependencies {
    /// The work of other timelines that must run first.
    pub waits: Points,
    pub wants_checkpoint: bool,
}

impl Usage {
    /// `sequence` is the last submission in which `home` used this memory for something else.
    #[inline]
    pub fn new(home: &'static Timeline, sequence: u64) -> Self {
        let (last_write, last_use) = (sequence.into(), sequence.into());
        Self { home, shared: false.into(), last_write, last_use, history: Mutex::new(None) }
    }

    /// As `new`, in place, for a usage whose history has been forgotten.
    #[inline]
    pub fn restart(&mut self, home: &'static Timeline, sequence: u64) {
        self.home = home;
        *self.shared.get_mut() = false;
        *self.last_write.get_mut() = sequence;
        *self.last_use.get_mut() = sequence;
    }

    #[inline]
    pub fn is_private_to(&self, timeline: &Timeline) -> bool {
        self.home.is(timeline) && !self.shared.load(SeqCst)
    }

    /// Only a submission on the home timeline may note a private use.
    #[inline]
    pub(super) fn note_private(&self, sequence: u64, writes: bool) {
        self.last_use.store(sequence, Relaxed);
        if writes {
            self.last_write.store(sequence, Relaxed);
        }
    }

    /// The sequence number of the last write, if the storage is private to `timeline`.
    pub(super) fn private_write(&self, timeline: &Timeline) -> Option<u64> {
        self.is_private_to(timeline).then(|| self.last_write.load(Relaxed))
    }

    fn share<'a>(&self, history: &'a mut Option<Box<History>>) -> &'a mut History {
        history.get_or_insert_with(|| {
            // A submission that begins after this store sees it. An earlier one may still be making its notes.
            self.shared.store(true, SeqCst);
            self.home.wait_for_notes();
            let writer = Point { timeline: self.home, sequence: self.last_write.load(Relaxed) };
            let last = Point { timeline: self.home, sequence: self.last_use.load(Relaxed) };
            let readers = if last.sequence > writer.sequence { Points::from_slice(&[last]) } else { Points::new() };
            Box::new(History { writer, readers, checkpointed_uses: 0 })
        })
    }

    /// The work that a reader, or a writer, outside any stream must wait for.
    pub fn pending(&self, writes: bool) -> Points {
        match &*self.history.lock() {
            Some(history) => history.conflicts(writes).collect(),
            None => {
                let sequence = if writes { &self.last_use } else { &self.last_write }.load(Relaxed);
                [Point { timeline: self.home, sequence }].into_iter().filter(Point::is_pending).collect()
            }
        }
    }

    #[inline]
    pub fn forget_history(&mut self) {
        *self.history.get_mut() = None;
    }

    /// The last use, if only the home timeline has had any.
    #[inline]
    pub fn sole_use(&mut self) -> Option<Point> {
        self.history.get_mut().is_none().then(|| Point { timeline: self.home, sequence: *self.last_use.get_mut() })
    }
}

impl History {
    /// The pending work that a read, or a write, must follow.
    fn conflicts(&self, writes: bool) -> impl Iterator<Item = Point> {
        let readers = if writes { &self.readers[..] } else { &[] };
        readers.iter().copied().chain([self.writer]).filter(Point::is_pending)
    }

    fn note(&mut self, now: Point, writes: bool, dependencies: &mut Dependencies) {
        let is_foreign = |point: &Point| !point.timeline.is(now.timeline);
        let own_read = self.readers.iter().position(|reader| !is_foreign(reader));
        // A timeline that has read since the last write is already behind that write.
        if writes || own_read.is_none() {
            dependencies.waits.extend(self.conflicts(writes).filter(is_foreign));
            if is_foreign(&self.writer) || (writes && self.readers.iter().any(is_foreign)) {
                self.checkpointed_uses = CHECKPOINTED_USES;
            }
        }
        if writes {
            self.writer = now;
            self.readers = Points::new();
        } else if let Some(index) = own_read {
            self.readers[index] = now;
        } else {
            self.readers.push(now);
        }
        dependencies.wants_checkpoint |= self.checkpointed_uses > 0;
        self.checkpointed_uses = self.checkpointed_uses.saturating_sub(1);
    }
}

/// Notes that `now` uses these storages, each with whether it is written, when not all are private to its timeline.
///
/// All histories are locked at once, in address order, so submissions enter them in one order and cannot wait in a
/// circle.
pub(super) fn note_shared<'a>(uses: impl Iterator<Item = (&'a Usage, bool)>, now: Point) -> Dependencies {
    let mut uses: SmallVec<[_; 8]> = uses.collect();
    uses.sort_unstable_by_key(|&(usage, writes)| (std::ptr::from_ref(usage), !writes));
    uses.dedup_by_key(|(usage, _)| std::ptr::from_ref(*usage));
    let mut histories: SmallVec<[_; 8]> = uses.iter().map(|(usage, _)| usage.history.lock()).collect();
    let mut dependencies = Dependencies::default();
    for (&(usage, writes), history) in uses.iter().zip(&mut histories) {
        if usage.is_private_to(now.timeline) {
            usage.note_private(now.sequence, writes);
        } else {
            usage.share(history).note(now, writes, &mut dependencies);
        }
    }
    // Of one timeline's submissions, only the last matters.
    dependencies.waits.sort_unstable_by_key(|point| (std::ptr::from_ref(point.timeline), !point.sequence));
    dependencies.waits.dedup_by_key(|point| std::ptr::from_ref(point.timeline));
    dependencies
}
