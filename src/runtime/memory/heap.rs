//! The bookkeeping of a pool: size classes, best fit, splitting and merging. It makes no call and touches no memory.
//!
//! A free block lies in an arena. Arena 0 holds those that anyone may have; arena `n` holds those that timeline `n - 1`
//! may still be using, and so only that timeline may have, since its work runs in order.

use std::collections::{BTreeSet, TryReserveError};

pub const SETTLED: usize = 0;
const GRAIN: u64 = 256;
/// Small blocks have segments of their own, so that none of them keeps a large segment from being released.
pub const MAX_SMALL_BYTES: u64 = 1 << 20;
/// Blocks up to this size are rounded to a class, and wait unmerged for the next request of that class.
const MAX_CLASS_BYTES: u64 = 64 << 10;
const CLASSES: usize = 48;
const MAX_PER_CLASS: usize = 32;

pub type BlockId = u32;

#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub in_use: u64,
    pub peak: u64,
    pub reserved: u64,
    pub reserved_peak: u64,
    pub backend_allocations: u64,
    pub backend_frees: u64,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub pointer: u64,
    pub bytes: u64,
    /// The last submission in which its arena's timeline used the block.
    pub sequence: u64,
    /// The block's neighbours in the segment.
    before: Option<BlockId>,
    after: Option<BlockId>,
    /// Whether the block's segment is for small requests.
    pub small: bool,
    /// The block's arena, while it is free and can be merged.
    free_in: Option<usize>,
}

/// What the taker of a block needs to know of it.
#[derive(Clone, Copy)]
pub struct Taken {
    pub id: BlockId,
    pub pointer: u64,
    pub bytes: u64,
    pub sequence: u64,
}

struct Arena {
    by_size: BTreeSet<(bool, u64, u64, BlockId)>,
    by_class: [Vec<BlockId>; CLASSES],
}

#[derive(Default)]
pub struct Heap {
    blocks: Vec<Block>,
    vacant: Vec<BlockId>,
    arenas: Vec<Arena>,
    /// The size and the address of each segment.
    segments: BTreeSet<(u64, u64)>,
    /// Into how many blocks the segments could be split. `blocks` and `vacant` always have room for as many.
    max_blocks: usize,
    pub figures: Figures,
}

/// Classes are the multiples of the grain up to 4 KiB, then eight to each doubling.
#[inline]
pub fn rounded(bytes: u64) -> u64 {
    let step = if bytes <= MAX_CLASS_BYTES { (bytes.next_power_of_two() / 16).max(GRAIN) } else { GRAIN };
    (bytes.max(1) + step - 1) & !(step - 1)
}

#[inline]
fn class_of(rounded_bytes: u64) -> Option<usize> {
    let grains = rounded_bytes / GRAIN - 1;
    let doublings = (grains | 8).ilog2() - 3;
    (rounded_bytes <= MAX_CLASS_BYTES).then(|| (8 * u64::from(doublings) + (grains >> doublings)) as usize)
}

/// Between any two blocks in use, a segment may have a free one.
fn max_blocks_in(bytes: u64, small: bool) -> usize {
    (if small { bytes / GRAIN } else { 2 * bytes.div_ceil(MAX_SMALL_BYTES) + 1 }) as usize
}

impl Heap {
    /// `bytes` comes from `rounded`.
    #[inline(always)]
    pub fn take(&mut self, bytes: u64, arena: usize) -> Option<Taken> {
        let waiting = class_of(bytes).and_then(|class| {
            let mut from = |arena: usize| self.arenas.get_mut(arena)?.by_class[class].pop();
            from(arena).or_else(|| from(SETTLED))
        });
        let id = waiting.or_else(|| self.best_fit(bytes, arena))?;
        self.figures.in_use += bytes;
        self.figures.peak = self.figures.peak.max(self.figures.in_use);
        let Block { pointer, sequence, .. } = self.blocks[id as usize];
        Some(Taken { id, pointer, bytes, sequence })
    }

    #[inline(never)]
    fn best_fit(&mut self, bytes: u64, arena: usize) -> Option<BlockId> {
        let small = bytes <= MAX_SMALL_BYTES;
        let fit =
            |arena: usize| self.arenas.get(arena)?.by_size.range((small, bytes, 0, 0)..(small, u64::MAX, 0, 0)).next();
        let &(.., id) = fit(arena).into_iter().chain(fit(SETTLED)).min()?;
        let (block, arena) = (self.blocks[id as usize], self.unlist(id));
        if block.bytes > bytes {
            let rest = Block { pointer: block.pointer + bytes, bytes: block.bytes - bytes, before: Some(id), ..block };
            let rest = self.insert(rest);
            block.after.inspect(|&after| self.blocks[after as usize].before = Some(rest));
            (self.blocks[id as usize].bytes, self.blocks[id as usize].after) = (bytes, Some(rest));
            self.list(rest, arena);
        }
        Some(id)
    }

    /// Counts a block as no longer in use. `put` makes it available, now or later.
    #[inline]
    pub fn retire(&mut self, id: BlockId) {
        self.figures.in_use -= self.blocks[id as usize].bytes;
    }

    #[inline(always)]
    pub fn put(&mut self, id: BlockId, arena: usize, sequence: u64) {
        let block = &mut self.blocks[id as usize];
        block.sequence = sequence;
        match class_of(block.bytes).map(|class| &mut self.arena(arena).by_class[class]) {
            Some(waiting) if waiting.len() < MAX_PER_CLASS => waiting.push(id),
            _ => self.merge(id, arena),
        }
    }

    /// Adds a segment for a request of `wanted` bytes.
    pub fn add_segment(&mut self, pointer: u64, bytes: u64, wanted: u64) -> Result<(), TryReserveError> {
        let small = wanted <= MAX_SMALL_BYTES;
        let max_blocks = self.max_blocks + max_blocks_in(bytes, small);
        self.blocks.try_reserve(max_blocks.saturating_sub(self.blocks.len()))?;
        self.vacant.try_reserve(max_blocks.saturating_sub(self.vacant.len()))?;
        self.max_blocks = max_blocks;
        self.segments.insert((bytes, pointer));
        let id = self.insert(Block { pointer, bytes, sequence: 0, before: None, after: None, small, free_in: None });
        self.list(id, SETTLED);
        self.figures.backend_allocations += 1;
        self.figures.reserved_peak = self.figures.reserved_peak.max(self.figures.reserved);
        Ok(())
    }

    pub fn largest_segment_below(&self, bytes: u64) -> Option<u64> {
        self.segments.range(..(bytes, 0)).next_back().map(|&(bytes, _)| bytes)
    }

    /// Merges what waits by class, and lets anyone have the arena's blocks that were last used by `completed`.
    pub fn settle(&mut self, arena: usize, completed: u64) {
        for class in 0..CLASSES {
            while let Some(id) = self.arena(arena).by_class[class].pop() {
                self.merge(id, arena);
            }
        }
        let listed =
            if arena == SETTLED { Vec::new() } else { self.arenas[arena].by_size.iter().map(|key| key.3).collect() };
        for id in listed {
            let block = self.blocks[id as usize];
            if block.free_in == Some(arena) && block.sequence <= completed {
                self.unlist(id);
                self.blocks[id as usize].sequence = 0;
                self.merge(id, SETTLED);
            }
        }
    }

    /// The timelines' arenas that hold a block.
    pub fn unsettled_arenas(&self) -> Vec<usize> {
        let holds_any = |arena: &Arena| !arena.by_size.is_empty() || arena.by_class.iter().any(|ids| !ids.is_empty());
        (SETTLED + 1..self.arenas.len()).filter(|&arena| holds_any(&self.arenas[arena])).collect()
    }

    /// The segments that are wholly free and settled.
    fn unused_segments(&self) -> impl Iterator<Item = (BlockId, &Block)> {
        let settled = self.arenas.get(SETTLED).into_iter().flat_map(|arena| &arena.by_size);
        let blocks = settled.map(|&(.., id)| (id, &self.blocks[id as usize]));
        blocks.filter(|(_, block)| block.before.is_none() && block.after.is_none())
    }

    pub fn unused_segment_bytes(&self, chosen: impl Fn(&Block) -> bool) -> u64 {
        self.unused_segments().filter(|(_, segment)| chosen(segment)).map(|(_, segment)| segment.bytes).sum()
    }

    pub fn remove_unused_segments(&mut self, chosen: impl Fn(&Block) -> bool) -> Vec<Block> {
        let ids: Vec<_> = self.unused_segments().filter(|(_, segment)| chosen(segment)).map(|(id, _)| id).collect();
        let remove = |id: BlockId| {
            let segment = self.blocks[id as usize];
            self.unlist(id);
            self.vacant.push(id);
            self.segments.remove(&(segment.bytes, segment.pointer));
            self.max_blocks -= max_blocks_in(segment.bytes, segment.small);
            self.figures.reserved -= segment.bytes;
            self.figures.backend_frees += 1;
            segment
        };
        ids.into_iter().map(remove).collect()
    }

    #[inline(never)]
    fn merge(&mut self, mut id: BlockId, mut arena: usize) {
        for look_before in [true, false] {
            let block = self.blocks[id as usize];
            let Some(neighbour) = (if look_before { block.before } else { block.after }) else { continue };
            match self.blocks[neighbour as usize].free_in {
                Some(theirs) if theirs == arena || theirs == SETTLED || arena == SETTLED => {
                    arena = arena.max(self.unlist(neighbour));
                    id = if look_before { self.join(neighbour, id) } else { self.join(id, neighbour) };
                }
                _ => {}
            }
        }
        self.list(id, arena);
    }

    fn join(&mut self, first: BlockId, second: BlockId) -> BlockId {
        let absorbed = self.blocks[second as usize];
        let block = &mut self.blocks[first as usize];
        (block.bytes, block.sequence, block.after) =
            (block.bytes + absorbed.bytes, block.sequence.max(absorbed.sequence), absorbed.after);
        absorbed.after.inspect(|&after| self.blocks[after as usize].before = Some(first));
        self.vacant.push(second);
        first
    }

    fn insert(&mut self, block: Block) -> BlockId {
        let Some(id) = self.vacant.pop() else {
            self.blocks.push(block);
            return self.blocks.len() as BlockId - 1;
        };
        self.blocks[id as usize] = block;
        id
    }

    fn list(&mut self, id: BlockId, arena: usize) {
        let block = &mut self.blocks[id as usize];
        block.free_in = Some(arena);
        let key = (block.small, block.bytes, block.pointer, id);
        self.arena(arena).by_size.insert(key);
    }

    /// Gives the arena that the block was in.
    fn unlist(&mut self, id: BlockId) -> usize {
        let block = &mut self.blocks[id as usize];
        let arena = block.free_in.take().unwrap_or(SETTLED);
        self.arenas[arena].by_size.remove(&(block.small, block.bytes, block.pointer, id));
        arena
    }

    #[inline]
    fn arena(&mut self, arena: usize) -> &mut Arena {
        if self.arenas.len() <= arena {
            self.add_arenas(arena + 1);
        }
        &mut self.arenas[arena]
    }

    #[cold]
    fn add_arenas(&mut self, count: usize) {
        self.arenas
            .resize_with(count, || Arena { by_size: BTreeSet::new(), by_class: [const { Vec::new() }; CLASSES] });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_has_one_size() {
        let sizes: BTreeSet<_> = (0..=MAX_CLASS_BYTES).map(rounded).collect();
        let classes: Vec<_> = sizes.iter().filter_map(|&bytes| class_of(bytes)).collect();
        assert_eq!(classes, (0..CLASSES).collect::<Vec<_>>());
    }

    #[test]
    fn blocks_never_overlap_and_all_merge_again() {
        let (mut heap, mut random, mut live) = (Heap::default(), fastrand::Rng::with_seed(1), Vec::new());
        for sequence in 1..20_000 {
            let arena = random.usize(0..3);
            if live.len() > 200 || (!live.is_empty() && random.bool()) {
                let (id, _) = live.swap_remove(random.usize(..live.len()));
                heap.retire(id);
                heap.put(id, arena, if arena == SETTLED { 0 } else { sequence });
                continue;
            }
            let bytes = rounded(random.u64(..4 << 20) >> random.u32(..16));
            let block = heap.take(bytes, arena).unwrap_or_else(|| {
                heap.figures.reserved += 4 << 20;
                heap.add_segment(sequence << 24, 4 << 20, bytes).unwrap();
                heap.take(bytes, arena).unwrap()
            });
            assert!(arena != SETTLED || block.sequence == 0, "pending memory went to a stranger");
            let apart = |(_, other): &(_, std::ops::Range<u64>)| {
                other.start >= block.pointer + bytes || block.pointer >= other.end
            };
            assert!(live.iter().all(apart));
            live.push((block.id, block.pointer..block.pointer + bytes));
        }
        for (id, _) in live {
            heap.retire(id);
            heap.put(id, SETTLED, 0);
        }
        (0..3).for_each(|arena| heap.settle(arena, u64::MAX));
        heap.remove_unused_segments(|_| true);
        assert_eq!((heap.figures.in_use, heap.figures.reserved), (0, 0));
    }
}
