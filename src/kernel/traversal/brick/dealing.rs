//! How a brick's elements are dealt to threads. Each way is priced in the instructions that its warps would issue.

use super::super::choice::parts;
use super::Brick;

const LANES: i64 = 32;
const BANKS: usize = 32;
/// Four warps could each issue an instruction while memory serves one access.
const COST_OF_ACCESS: i64 = 4;
const COST_OF_TRACK: i64 = 3;
const COST_OF_ITEM: i64 = 16;
const COST_OF_DIGIT: i64 = 8;
const COST_OF_SHUFFLE: i64 = 8;
const COST_OF_BARRIERS: i64 = 40;

/// A thread loops along one axis, of which it takes every `phases`th element. The other axes of the brick, and its
/// phase in that one, are the digits of its item.
pub struct Dealing {
    pub loop_axis: usize,
    pub phases: i64,
    pub digits: Vec<usize>,
}

/// Of a reduction: a result's workers, and how many threads lie from one to the next.
#[derive(Clone, Copy)]
pub struct Workers {
    pub count: i64,
    pub apart: i64,
}

impl Dealing {
    /// The loop's axis is shared out until there are about `wanted` items.
    fn new(brick: &Brick, loop_axis: usize, digits: &[usize], wanted: i64) -> Self {
        let others: i64 = digits.iter().filter(|&&axis| axis != loop_axis).map(|&axis| brick.extents[axis]).product();
        Self { loop_axis, phases: (wanted / others).clamp(1, brick.extents[loop_axis]), digits: digits.to_vec() }
    }

    pub fn radix(&self, brick: &Brick, axis: usize) -> i64 {
        if axis == self.loop_axis { self.phases } else { brick.extents[axis] }
    }

    pub fn items(&self, brick: &Brick) -> i64 {
        self.digits.iter().map(|&axis| self.radix(brick, axis)).product()
    }

    /// Where an item of these digits starts, in a track's elements.
    fn offset(&self, brick: &Brick, track: usize, digits: &[usize], mut item: i64) -> i64 {
        let mut offset = 0;
        for &axis in digits {
            let radix = self.radix(brick, axis);
            offset += item % radix * brick.stride(axis, track);
            item /= radix;
        }
        offset
    }

    /// The cost of one item for a warp, whose lanes start at `offset(track, lane)`.
    fn cost(&self, brick: &Brick, offset: impl Fn(usize, i64) -> i64) -> i64 {
        let (mut accesses, mut tracks) = (0, 0);
        for track in brick.choice.numbers().filter(|&track| !brick.choice.kind(track).result) {
            let (kind, is_staged) = (brick.choice.kind(track), brick.staging_of(track).is_some());
            let unit_bits = if is_staged { 32 } else { 256 };
            let mut units: Vec<_> = (0..LANES).map(|lane| offset(track, lane) * kind.bits / unit_bits).collect();
            units.sort_unstable();
            units.dedup();
            accesses += if is_staged {
                let mut in_bank = [0; BANKS];
                units.iter().for_each(|&word| in_bank[word as usize % BANKS] += 1);
                in_bank.into_iter().max().unwrap_or(1)
            } else {
                parts(units.len() as i64, if kind.written { 2 } else { 4 })
            };
            tracks += 1;
        }
        let (instructions, memory) = (COST_OF_TRACK * tracks, COST_OF_ACCESS * accesses);
        let each = instructions.max(memory) + instructions.min(memory) / 2;
        COST_OF_ITEM
            + COST_OF_DIGIT * self.digits.len() as i64
            + parts(brick.extents[self.loop_axis], self.phases) * each
    }

    /// The cheapest for elementwise work, with its digits in one of these orders.
    pub fn for_elements(brick: &Brick, orders: &[Vec<usize>]) -> Option<Self> {
        let threads = brick.choice.threads();
        let ways = orders.iter().flat_map(|order| order.iter().map(|&axis| Self::new(brick, axis, order, threads)));
        ways.min_by_key(|way| {
            parts(way.items(brick), LANES) * way.cost(brick, |track, lane| way.offset(brick, track, &way.digits, lane))
        })
    }

    /// The cheapest for a reduction, whose digits are the reduced axes. With `at_once`, every result of the brick must
    /// have a thread.
    pub fn for_reduction(brick: &Brick, [reduced, kept]: [&[usize]; 2], at_once: bool) -> Option<(Self, Workers)> {
        let (threads, results) = (brick.choice.threads(), kept.iter().map(|&axis| brick.extents[axis]).product());
        let loop_axis = *reduced.iter().max_by_key(|&&axis| brick.extents[axis])?;
        let counts = (0..=threads.ilog2()).map(|power| 1 << power);
        let counts = counts.filter(|count| !at_once || results * count <= threads);
        let teams = counts.flat_map(|count| [1, threads / count].map(|apart| Workers { count, apart }));
        let ways = teams.map(|workers| (Self::new(brick, loop_axis, reduced, workers.count), workers));
        ways.min_by_key(|&(ref way, Workers { count, apart })| {
            let offset = |track: usize, lane: i64| {
                let (worker, result) = (lane / apart % count, if apart == 1 { lane / count } else { lane % apart });
                way.offset(brick, track, reduced, worker) + way.offset(brick, track, kept, result)
            };
            let levels = (0..count.ilog2()).map(|level| apart << level);
            let combining: i64 = levels.map(|far| if far < LANES { COST_OF_SHUFFLE } else { COST_OF_BARRIERS }).sum();
            let each_round = combining + 2 * COST_OF_ITEM + COST_OF_DIGIT * kept.len() as i64;
            let work = parts(way.items(brick), count) * way.cost(brick, offset);
            // Idle warps issue nothing, but a few busy ones keep the block's memory for long.
            let warps = parts(results, threads / count) * threads / LANES;
            (warps + parts(results * count, LANES)) * (each_round + work)
        })
    }
}
