//! The caching allocator for one kind of one device's memory.

use super::Device;
use super::heap::{self, BlockId, Figures, Heap, SETTLED, Taken};
use super::lane::{Lane, Point};
use super::usage::{Points, Usage};
use crate::backend::{self, MemoryKind};
use crate::base::lock::ShortLock;
use crate::base::{Code, Result, settings};
use parking_lot::Mutex;

/// What drivers and huge pages deal in.
const SEGMENT_GRAIN: u64 = 2 << 20;
const PAGE: u64 = 4096;
const MOST_SPARE_BYTES: u64 = 512 << 20;

pub struct Pool {
    backend: &'static dyn backend::Device,
    pub kind: MemoryKind,
    heap: ShortLock<Heap>,
    /// Freed blocks that fit no lane's arena, each with the work that must end first.
    deferred: Mutex<Vec<(BlockId, Points)>>,
}

impl Pool {
    pub fn new(backend: &'static dyn backend::Device, kind: MemoryKind) -> Self {
        Self { backend, kind, heap: ShortLock::default(), deferred: Mutex::default() }
    }

    pub fn figures(&self) -> Figures {
        self.heap.lock().figures
    }

    pub fn reset_peaks(&self) {
        let figures = &mut self.heap.lock().figures;
        (figures.peak, figures.reserved_peak) = (figures.in_use, figures.reserved);
    }

    /// The host touches shared memory at once, so that is never handed out with work pending.
    #[inline]
    fn arena(&self, lane: &Lane) -> usize {
        if self.kind == MemoryKind::Own { lane.index + 1 } else { SETTLED }
    }

    #[inline(always)]
    pub fn allocate(&self, lane: &'static Lane, bytes: u64) -> Result<(BlockId, Taken)> {
        let bytes = heap::rounded(bytes);
        let cached = self.heap.lock().take(bytes, self.arena(lane));
        Ok(match cached {
            Some(block) => block,
            None => self.allocate_anew(lane, bytes)?,
        })
    }

    #[cold]
    fn allocate_anew(&self, lane: &'static Lane, bytes: u64) -> Result<(BlockId, Taken)> {
        let (device, arena) = (lane.device, self.arena(lane));
        let attempt = |segment_sizes: &[u64]| {
            self.settle(device);
            if let Some(block) = self.heap.lock().take(bytes, arena) {
                return Ok(block);
            }
            let mut outcome = self.grow(segment_sizes[0], bytes, arena);
            for &size in &segment_sizes[1..] {
                outcome = outcome.or_else(|error| {
                    if error.code() == Code::OutOfMemory { self.grow(size, bytes, arena) } else { Err(error) }
                });
            }
            outcome
        };
        let tight = bytes.next_multiple_of(SEGMENT_GRAIN);
        match attempt(&[tight.max(self.roomy_segment(bytes)), tight]) {
            Err(error) if error.code() == Code::OutOfMemory => device.relieve()?,
            outcome => return outcome,
        }
        attempt(&[tight, bytes.next_multiple_of(PAGE)]).map_err(|error| {
            let (Figures { in_use, reserved, .. }, limit) = (self.figures(), settings::MEMORY_LIMIT_BYTES.number());
            let memory = if self.kind == MemoryKind::Own { "memory" } else { "page-locked memory" };
            let figures = format!("{bytes} bytes requested, {in_use} in use, {reserved} reserved, limit {limit}");
            match error.code() {
                Code::OutOfMemory => error.within(format_args!("out of {memory} on {}: {figures}", device.id())),
                _ => error,
            }
        })
    }

    /// Blocks merge only within a segment, so a few large segments waste less than many exact ones.
    fn roomy_segment(&self, bytes: u64) -> u64 {
        let reserved = if bytes <= heap::MOST_SMALL_BYTES { 0 } else { self.figures().reserved };
        let share = (reserved / 16).max(bytes.saturating_mul(3).min(reserved / 2));
        share.min(MOST_SPARE_BYTES).next_multiple_of(SEGMENT_GRAIN)
    }

    fn grow(&self, segment: u64, bytes: u64, arena: usize) -> Result<(BlockId, Taken)> {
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
        heap.add_segment(pointer, segment, bytes);
        heap.take(bytes, arena).ok_or_else(|| error!(Internal, "a new segment does not fit its request"))
    }

    #[inline(always)]
    pub fn free(&self, id: BlockId, usage: &mut Usage) {
        match usage.sole_use() {
            Some(last) => self.free_behind(id, last),
            None => self.free_after(id, usage.pending(true)),
        }
    }

    /// For a block that only one lane has used.
    #[inline]
    pub fn free_behind(&self, id: BlockId, last: Point) {
        let pending = last.is_pending();
        if pending && self.kind != MemoryKind::Own {
            return self.free_after(id, Points::from_slice(&[last]));
        }
        self.put(id, pending.then_some(last));
    }

    #[inline]
    fn put(&self, id: BlockId, last: Option<Point>) {
        let (arena, turn) = last.map_or((SETTLED, 0), |point| (self.arena(point.lane), point.turn));
        let mut heap = self.heap.lock();
        heap.retire(id);
        heap.put(id, arena, turn);
    }

    #[inline(never)]
    fn free_after(&self, id: BlockId, pending: Points) {
        if pending.is_empty() {
            return self.put(id, None);
        }
        // Without a fence, a lane that is never idle would hold the block for ever.
        pending.iter().for_each(|point| drop(point.fence()));
        self.heap.lock().retire(id);
        self.deferred.lock().push((id, pending));
    }

    /// Lets anyone have the free blocks whose work has run.
    fn settle(&self, device: &Device) {
        let mut deferred = std::mem::take(&mut *self.deferred.lock());
        let mut polled: Vec<&Lane> = Vec::new();
        for point in deferred.iter().flat_map(|(_, pending)| pending) {
            if !polled.iter().any(|&lane| std::ptr::eq(lane, point.lane)) {
                point.lane.poll();
                polled.push(point.lane);
            }
        }
        for (id, _) in deferred.extract_if(.., |(_, pending)| !pending.iter().any(Point::is_pending)) {
            self.heap.lock().put(id, SETTLED, 0);
        }
        self.deferred.lock().append(&mut deferred);

        self.heap.lock().settle(SETTLED, 0);
        for lane in device.lanes() {
            let arena = self.arena(lane);
            if arena != SETTLED && self.heap.lock().holds_any(arena) {
                let completed = lane.poll();
                self.heap.lock().settle(arena, completed);
            }
        }
    }

    pub fn release_unused(&self, device: &Device) {
        self.settle(device);
        let segments = self.heap.lock().remove_unused_segments();
        for segment in segments {
            // SAFETY: the segment came from this back end, and is wholly free with no work pending.
            unsafe { self.backend.free(self.kind, segment.pointer, segment.bytes) };
        }
    }
}
