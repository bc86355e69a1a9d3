//! Which work last wrote and read a storage: the record that orders streams.
//!
//! A storage starts private to the lane that made it, which keeps two turn numbers with plain stores. The first use by
//! another lane makes it shared for good, and from then on every use goes through a locked history.

use super::Access;
use super::lane::{Lane, Point, Submitter};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};

/// For this many uses after a storage passes between lanes, each use is followed by a mark. The next lane then waits
/// for that use alone, and not for all that was queued after it.
const MARKED_USES: u8 = 8;
/// Marks made only in case another stream needs them come at most this often, after a first few.
const TURNS_PER_SPARE_MARK: u64 = 16;
const FIRST_SPARE_MARKS: u64 = 8;

pub type Points = SmallVec<[Point; 2]>;

pub struct Usage {
    pub home: &'static Lane,
    shared: AtomicBool,
    last_write: AtomicU64,
    last_use: AtomicU64,
    history: Mutex<Option<Box<History>>>,
}

struct History {
    writer: Point,
    /// Since the last write; one for each lane.
    readers: Points,
    marked_uses: u8,
}

impl Usage {
    /// `turn` is the last in which `home` used this memory for something else.
    #[inline]
    pub fn new(home: &'static Lane, turn: u64) -> Self {
        Self { home, shared: false.into(), last_write: turn.into(), last_use: turn.into(), history: Mutex::new(None) }
    }

    #[inline]
    pub fn is_private_to(&self, lane: &Lane) -> bool {
        std::ptr::eq(self.home, lane) && !self.shared.load(SeqCst)
    }

    /// Only for the holder of the home lane's turn.
    #[inline]
    fn note(&self, turn: u64, writes: bool) {
        self.last_use.store(turn, Relaxed);
        if writes {
            self.last_write.store(turn, Relaxed);
        }
    }

    /// The turn of the last write, if that is `lane`'s own affair.
    fn private_write(&self, lane: &Lane) -> Option<u64> {
        self.is_private_to(lane).then(|| self.last_write.load(Relaxed))
    }

    fn share<'a>(&self, history: &'a mut Option<Box<History>>) -> &'a mut History {
        history.get_or_insert_with(|| {
            // A turn that begins after this store sees it. One that began before it may still be making its notes.
            self.shared.store(true, SeqCst);
            self.home.wait_for_notes();
            let [writer, last] =
                [&self.last_write, &self.last_use].map(|turn| Point { lane: self.home, turn: turn.load(Relaxed) });
            let readers = (last.turn > writer.turn).then_some(last).into_iter().collect();
            Box::new(History { writer, readers, marked_uses: 0 })
        })
    }

    /// The work that a reader, or a writer, outside any stream must wait for.
    pub fn pending(&self, writes: bool) -> Points {
        match &*self.history.lock() {
            Some(history) => history.before(writes).collect(),
            None => {
                let turn = if writes { &self.last_use } else { &self.last_write }.load(Relaxed);
                [Point { lane: self.home, turn }].into_iter().filter(Point::is_pending).collect()
            }
        }
    }

    #[inline]
    pub fn forget_history(&mut self) {
        *self.history.get_mut() = None;
    }

    /// The last use, if only the home lane has had any.
    #[inline]
    pub fn sole_use(&mut self) -> Option<Point> {
        self.history.get_mut().is_none().then(|| Point { lane: self.home, turn: *self.last_use.get_mut() })
    }
}

impl History {
    fn before(&self, writes: bool) -> impl Iterator<Item = Point> {
        let readers = if writes { &self.readers[..] } else { &[] };
        readers.iter().copied().chain([self.writer]).filter(Point::is_pending)
    }

    /// Adds what `now` must wait for to `waits`, and says whether it should be followed by a mark.
    fn note(&mut self, now: Point, writes: bool, waits: &mut Points) -> bool {
        let foreign = |point: &Point| !std::ptr::eq(point.lane, now.lane);
        let own_read = self.readers.iter().position(|reader| !foreign(reader));
        // A lane that has read since the last write is already behind it.
        if writes || own_read.is_none() {
            waits.extend(self.before(writes).filter(foreign));
            if foreign(&self.writer) || (writes && self.readers.iter().any(foreign)) {
                self.marked_uses = MARKED_USES;
            }
        }
        match own_read {
            _ if writes => (self.writer, self.readers) = (now, Points::new()),
            Some(index) => self.readers[index] = now,
            None => self.readers.push(now),
        }
        let marked = self.marked_uses > 0;
        self.marked_uses = self.marked_uses.saturating_sub(1);
        marked
    }
}

/// Puts a fence between a write and this read, so that a reader on another stream need not wait for this one.
#[inline(always)]
pub fn mark_before_reading<'a>(accesses: impl Iterator<Item = Access<'a>>, submitter: &mut Submitter, now: Point) {
    let Point { lane, turn } = now;
    if lane.device.is_host || lane.device.live_streams.load(Relaxed) < 2 {
        return;
    }
    if lane.completed() + 1 == turn {
        submitter.next_spare_mark = 0;
    }
    let writes = accesses.filter(|access| !access.writes).filter_map(|access| access.storage.usage.private_write(lane));
    if turn >= submitter.next_spare_mark && writes.max().is_some_and(|write| !lane.has_mark(write)) {
        let earliest = turn.saturating_sub(FIRST_SPARE_MARKS * TURNS_PER_SPARE_MARK);
        submitter.next_spare_mark = submitter.next_spare_mark.max(earliest) + TURNS_PER_SPARE_MARK;
        lane.mark(turn - 1);
    }
}

/// The whole cost of ordering when every storage is private to the lane: a few stores. False if one is not.
#[inline(always)]
pub fn note_private<'a>(accesses: impl Iterator<Item = Access<'a>> + Clone, now: Point) -> bool {
    let all_private = accesses.clone().all(|access| access.storage.usage.is_private_to(now.lane));
    if all_private {
        accesses.for_each(|access| access.storage.usage.note(now.turn, access.writes));
    }
    now.lane.noted.store(true, Release);
    all_private
}

/// Gives the work of other lanes that `now` must wait for, and whether it should be followed by a mark.
///
/// All histories are locked at once, in address order, so turns enter them in one order and cannot wait in a circle.
#[inline(never)]
pub fn note_shared(accesses: &[Access], now: Point) -> (Points, bool) {
    let mut uses: SmallVec<[_; 8]> = accesses.iter().map(|access| (&access.storage.usage, access.writes)).collect();
    uses.sort_unstable_by_key(|&(usage, writes)| (std::ptr::from_ref(usage), !writes));
    uses.dedup_by_key(|(usage, _)| std::ptr::from_ref(*usage));
    let mut histories: SmallVec<[_; 8]> = uses.iter().map(|(usage, _)| usage.history.lock()).collect();
    let (mut waits, mut marked) = (Points::new(), false);
    for (&(usage, writes), history) in uses.iter().zip(&mut histories) {
        if usage.is_private_to(now.lane) {
            usage.note(now.turn, writes);
        } else {
            marked |= usage.share(history).note(now, writes, &mut waits);
        }
    }
    // Of one lane's turns, only the last matters.
    waits.sort_unstable_by_key(|point| (std::ptr::from_ref(point.lane), !point.turn));
    waits.dedup_by_key(|point| std::ptr::from_ref(point.lane));
    (waits, marked)
}
