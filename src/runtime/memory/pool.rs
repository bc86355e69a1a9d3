//! The caching allocator for one kind of one device's memory.

use super::heap::{self, BlockId, Figures, Heap, SETTLED, Taken};
use super::shelves::Shelves;
use crate::backend::{self, MemoryKind};
use crate::base::lock::ShortLock;
use crate::base::{Code, Result, settings};
use crate::runtime::order::{Point, Points, Timeline, Timelines, Usage};
use parking_lot::Mutex;
use std::collections::BTreeSet;

/// Drivers and huge pages deal in multiples of this.
const SEGMENT_GRAIN: u64 = 2 << 20;
const PAGE: u64 = 4096;
const MAX_SHARED_SEGMENT_BYTES: u64 = 512 << 20;
/// Unused segments are given back unasked only if they add up to this, and to an eighth of the pool.
const MIN_OUTGROWN_BYTES: u64 = 64 << 20;

pub struct Pool {
    backend: &'static dyn backend::Device,
    pub kind: MemoryKind,
    /// The CPU touches such memory at once, outside any queue, so it is never handed out with work pending.
    is_cpu_addressable: bool,
    heap: ShortLock<Heap>,
    shelves: Shelves,
    /// Freed blocks that fit no timeline's arena, each with the work that must end first.
    deferred: Mutex<Vec<(BlockId, Points)>>,
    /// Held by a thread that has the deferred blocks in hand. Another would find none, and grow the pool for nothing.
    settling: Mutex<()>,
}

/// How large a new segment may be.
#[derive(Clone, Copy)]
pub enum Sizing {
    /// With room for later requests, if the device has it.
    Roomy,
    /// As small as the request allows, for when memory has run out.
    Tight,
}

impl Pool {
    pub fn new(backend: &'static dyn backend::Device, kind: MemoryKind) -> Self {
        let is_cpu_addressable = kind == MemoryKind::Shared || backend.is_cpu_addressable();
        Self {
            backend,
            kind,
            is_cpu_addressable,
            heap: ShortLock::default(),
            shelves: Shelves::new(),
            deferred: Mutex::default(),
            settling: Mutex::default(),
        }
    }

    #[inline]
    pub fn is_cpu_addressable(&self) -> bool {
        self.is_cpu_addressable
    }

    pub fn figures(&self) -> Figures {
        let (figures, shelved) = (self.heap.lock().figures, self.shelves.bytes());
        Figures { in_use: figures.in_use.saturating_sub(shelved), ..figures }
    }

    pub fn reset_peaks(&self) {
        let figures = &mut self.heap.lock().figures;
        figures.peak = figures.in_use;
        figures.reserved_peak = figures.reserved;
    }

    #[inline]
    fn arena(&self, timeline: &Timeline) -> usize {
        if self.is_cpu_addressable { SETTLED } else { timeline.index + 1 }
    }

    /// A cached block that `timeline` may use. It makes no driver call.
    #[inline(always)]
    pub fn take(&self, timeline: &Timeline, bytes: u64) -> Option<Taken> {
        let bytes = heap::rounded(bytes);
        if self.shelves.are_open()
            && let Some(block) = self.shelves.take(timeline, bytes)
        {
            return Some(block);
        }
        let mut heap = self.heap.try_lock().unwrap_or_else(|| {
            // A GPU's blocks are seldom idle when they are freed, and its threads queue in the driver anyway.
            self.shelves.set_open(self.is_cpu_addressable);
            self.heap.lock()
        });
        heap.take(bytes, self.arena(timeline))
    }

    /// For a request that `take` could not serve: a block whose work has run meanwhile, or else a new segment.
    pub fn take_or_grow(
        &self,
        timelines: &Timelines,
        timeline: &Timeline,
        bytes: u64,
        sizing: Sizing,
    ) -> Result<Taken> {
        self.settle(timelines);
        if let Some(block) = self.take(timeline, bytes) {
            return Ok(block);
        }
        let bytes = heap::rounded(bytes);
        let tight = bytes.next_multiple_of(SEGMENT_GRAIN);
        let [preferred, smallest] = match sizing {
            Sizing::Roomy => [tight.max(self.roomy_segment(bytes)), tight],
            Sizing::Tight => [tight, bytes.next_multiple_of(PAGE)],
        };
        if bytes > heap::MAX_SMALL_BYTES {
            self.release_outgrown(timelines, bytes);
        }
        match self.grow(preferred, bytes, timeline) {
            Err(error) if error.code() == Code::OutOfMemory => self.grow(smallest, bytes, timeline),
            outcome => outcome,
        }
    }

    /// The figures that explain a request's failure.
    pub fn describe_exhaustion(&self, bytes: u64) -> String {
        let Figures { in_use, reserved, .. } = self.figures();
        let memory = if self.kind == MemoryKind::Own { "memory" } else { "page-locked memory" };
        format!(
            "out of {memory} on {}: {} bytes requested, {in_use} in use, {reserved} reserved, limit {}",
            self.backend.id(),
            heap::rounded(bytes),
            settings::MEMORY_LIMIT_BYTES.number()
        )
    }

    fn roomy_segment(&self, bytes: u64) -> u64 {
        if bytes <= heap::MAX_SMALL_BYTES {
            return 0;
        }
        let heap = self.heap.lock();
        let Figures { reserved, in_use, .. } = heap.figures;
        // Blocks merge only within a segment, so a few large segments waste less than many exact ones.
        let shared = (reserved / 16).max(bytes.saturating_mul(3).min(reserved / 2)).min(MAX_SHARED_SEGMENT_BYTES);
        // A request that just misses a segment which may be unused looks like a buffer that keeps growing. Steps of a
        // quarter bound the sum of its segments, even if the device is never idle for them to be released.
        let outgrown = heap.largest_segment_below(bytes).filter(|&segment| segment <= reserved - in_use).unwrap_or(0);
        shared.max(outgrown + outgrown / 4).next_multiple_of(SEGMENT_GRAIN)
    }

    /// Gives back the unused segments that are too small for a request. Each is replaced by a larger one, so a steady
    /// workload soon stops coming here.
    fn release_outgrown(&self, timelines: &Timelines, bytes: u64) {
        let is_outgrown = |segment: &heap::Block| !segment.small && segment.bytes < bytes;
        let heap = self.heap.lock();
        let worthwhile = heap.unused_segment_bytes(is_outgrown) >= MIN_OUTGROWN_BYTES.max(heap.figures.reserved / 8);
        drop(heap);
        // A driver waits for all its queues when it frees memory.
        if worthwhile && timelines.are_idle() {
            self.release_segments(is_outgrown);
        }
    }

    fn grow(&self, segment: u64, bytes: u64, timeline: &Timeline) -> Result<Taken> {
        let limit = settings::MEMORY_LIMIT_BYTES.number();
        let mut heap = self.heap.lock();
        if limit != 0 && heap.figures.reserved + segment > limit {
            bail!(OutOfMemory, "that would pass memory.limit_bytes");
        }
        heap.figures.reserved += segment;
        drop(heap);
        log!("allocate {segment} bytes on {}", self.backend.id());
        let pointer = self.backend.allocate(self.kind, segment);
        let mut heap = self.heap.lock();
        let pointer = pointer.inspect_err(|_| heap.figures.reserved -= segment)?;
        if let Err(error) = heap.add_segment(pointer, segment, bytes) {
            heap.figures.reserved -= segment;
            drop(heap);
            // SAFETY: the segment has just come from this back end, and nothing has used it.
            unsafe { self.backend.free(self.kind, pointer, segment) };
            return Err(error.into());
        }
        heap.take(bytes, self.arena(timeline)).ok_or_else(|| error!(Internal, "a new segment does not fit its request"))
    }

    /// It never waits, not even for a submission in progress, which may be the calling thread's own.
    #[inline(always)]
    pub fn free(&self, block: Taken, usage: &mut Usage) {
        match usage.sole_use() {
            Some(last) => self.free_behind(block, last),
            None => self.free_after(block.id, usage.pending(true)),
        }
    }

    /// Frees a block that only one timeline has used.
    #[inline(always)]
    pub fn free_behind(&self, block: Taken, last: Point) {
        if !last.is_pending() {
            let unshelved = if self.shelves.are_open() { self.shelves.put(last.timeline, block) } else { Some(block) };
            if let Some(block) = unshelved {
                self.put(block.id, SETTLED, 0);
            }
        } else if self.is_cpu_addressable {
            self.free_after(block.id, Points::from_slice(&[last]));
        } else {
            self.put(block.id, self.arena(last.timeline), last.sequence);
        }
    }

    #[inline(always)]
    fn put(&self, id: BlockId, arena: usize, sequence: u64) {
        let mut heap = self.heap.lock();
        heap.retire(id);
        heap.put(id, arena, sequence);
    }

    #[inline(never)]
    fn free_after(&self, id: BlockId, pending: Points) {
        if pending.is_empty() {
            return self.put(id, SETTLED, 0);
        }
        pending.iter().for_each(Point::watch);
        self.heap.lock().retire(id);
        self.deferred.lock().push((id, pending));
    }

    /// Lets any timeline have the free blocks whose work has run.
    fn settle(&self, timelines: &Timelines) {
        let _alone = self.settling.lock();
        for block in self.shelves.drain() {
            self.put(block.id, SETTLED, 0);
        }
        let mut deferred = std::mem::take(&mut *self.deferred.lock());
        let mut polled = BTreeSet::new();
        for point in deferred.iter().flat_map(|(_, pending)| pending) {
            if polled.insert(std::ptr::from_ref(point.timeline)) && !point.has_run() {
                point.watch();
            }
        }
        for (id, _) in deferred.extract_if(.., |(_, pending)| !pending.iter().any(Point::is_pending)) {
            self.heap.lock().put(id, SETTLED, 0);
        }
        self.deferred.lock().append(&mut deferred);

        self.heap.lock().settle(SETTLED, 0);
        let arenas = self.heap.lock().unsettled_arenas();
        for arena in arenas {
            let completed = timelines.at(arena - 1).poll();
            self.heap.lock().settle(arena, completed);
        }
    }

    /// Gives back every segment that is unused and has no work pending.
    pub fn release_unused(&self, timelines: &Timelines) {
        self.shelves.set_open(false);
        self.settle(timelines);
        self.release_segments(|_| true);
    }

    fn release_segments(&self, chosen: impl Fn(&heap::Block) -> bool) {
        let segments = self.heap.lock().remove_unused_segments(chosen);
        for segment in segments {
            log!("free {} bytes on {}", segment.bytes, self.backend.id());
            // SAFETY: the segment came from this back end, and is wholly free with no work pending.
            unsafe { self.backend.free(self.kind, segment.pointer, segment.bytes) };
        }
    }
}
