//! Sorting along the last axis. Equal elements keep their order, and a NaN is the greatest of all.

use super::schedule::{Fit, Given, Job, Pass, Primitive, Schedule, Size, THREADS, given, parts, power_above};
use crate::base::{Result, parallel};
use crate::codegen::Template;
use crate::ops::operation::{End, Key};
use smallvec::{SmallVec, smallvec};

static BITONIC: Template = Template { parts: &[part!("sort_keys"), part!("sort_bitonic_gpu")], needs: &[] };
static RADIX: Template = Template { parts: &[part!("sort_keys"), part!("sort_radix_gpu")], needs: &["atomicAdd"] };
static CPU: Template = Template { parts: &[part!("sort_keys"), part!("sort_cpu")], needs: &[] };

/// One block sorts a row of up to this size.
const MAX_BLOCK_BYTES: i64 = 32 << 10;
/// A bundle's general code has a network of this size, and sorts a longer row by its digits.
const GENERAL_ROW: i64 = 256;
/// A thread sums this many tiles' counts of a digit at a time.
const COUNTS_PER_THREAD: i64 = 8;
/// These are as in `sort_radix_gpu.hpp` and `sort_cpu.hpp`.
const RADIX_DIGITS: i64 = 256;
const CPU_BUCKETS: i64 = 2048;
const MAX_CPU_NETWORK_BYTES: i64 = 8192;
/// Threads share a row in pieces of this many elements.
const CPU_PIECE: i64 = 1 << 17;
/// What sorting an element costs, in elements that a copy moves as fast.
const CPU_COST: i64 = 16;

/// Its operands are the array, and its sorted values or else their positions in it as int64. The output may have
/// shorter rows, which then get the first so many.
#[derive(Clone)]
pub struct Sort {
    pub descending: bool,
    pub gives_positions: bool,
}

struct Rows {
    count: i64,
    length: i64,
    kept: i64,
    element_bytes: i64,
    /// The size of what is sorted in an element's place: its key, and perhaps its position.
    item_bytes: i64,
}

impl Sort {
    /// A position is sorted as 32 bits.
    pub const MAX_LENGTH: i64 = u32::MAX as i64;

    fn bitonic(&self, rows: &Rows, job: &Job) -> Schedule {
        let size = if job.is_tuned() { power_above(rows.length).max(8) } else { GENERAL_ROW };
        // A thread with a long run exchanges least, but few rows are done soonest by many threads.
        let longest = if job.is_tuned() && rows.count * size >= 1 << 21 { 128 / rows.item_bytes } else { 4 };
        let run = longest.min(size / 8).max(size / 1024).max(1);
        let threads = (size / run).max(128);
        Schedule::of(Pass {
            template: &BITONIC,
            function: format!("sort::bitonic<{}, {size}, {run}, {threads}>", self.gives_positions),
            ends: &[0, 1],
            size: Size::Blocks { blocks: parts(rows.count, threads * run / size), threads },
            arguments: given![rows.count, rows.length, rows.kept, self.descending],
        })
    }

    fn radix(&self, rows: &Rows) -> Schedule {
        let (mut schedule, run) = (Schedule::default(), if rows.item_bytes > 8 { 8 } else { 16 });
        let tiles = parts(rows.length, THREADS * run);
        let (passes, chains, team) =
            (rows.element_bytes, rows.count * RADIX_DIGITS, power_above(parts(tiles, COUNTS_PER_THREAD)).min(THREADS));
        let [counts, totals] = [chains * tiles, chains].map(|count| schedule.reserve(4 * count));
        let buffers = [1, 2].map(|number| {
            schedule.reserve(if passes > number { rows.count * rows.length * rows.item_bytes } else { 0 })
        });
        let mut add = |function: String, ends, blocks, arguments| {
            schedule.passes.push(Pass { template: &RADIX, function, ends, size: Size::blocks(blocks), arguments })
        };
        for pass in 0..passes {
            let from = if pass == 0 { Given::Null } else { buffers[(pass - 1) as usize % 2] };
            let to = if pass + 1 == passes { Given::Null } else { buffers[pass as usize % 2] };
            let (shared, blocks) =
                (given![rows.length, tiles, self.descending, 8 * pass, from, counts], rows.count * tiles);
            add(format!("sort::count_digits<{}, {run}>", self.gives_positions), &[0], blocks, shared.clone());
            add(
                format!("sort::sum_counts<{COUNTS_PER_THREAD}>"),
                &[],
                parts(chains, THREADS / team),
                given![chains, tiles, team, counts, totals],
            );
            let arguments = [shared, given![totals, to, rows.kept]].concat();
            add(format!("sort::move_items<{}, {run}>", self.gives_positions), &[0, 1], blocks, arguments);
        }
        schedule
    }

    fn on_cpu(&self, rows: &Rows) -> Schedule {
        let (mut schedule, pieces) = (Schedule::default(), parts(rows.length, CPU_PIECE));
        let (bytes, cost) = (rows.count * rows.length * rows.item_bytes, CPU_COST * rows.count * rows.length);
        let is_short = rows.length * rows.item_bytes <= MAX_CPU_NETWORK_BYTES;
        let [first, second] = [(); 2].map(|()| schedule.reserve(if is_short { 0 } else { bytes }));
        let shares_rows = pieces > 1 && rows.count < parallel::threads() as i64;
        let counts = schedule.reserve(if shares_rows { rows.count * pieces * (4 * CPU_BUCKETS + 32) } else { 0 });
        // These are the stages of `sort::rows`, each with its items in a row and its share of the cost.
        let shared = [(1, pieces, 8), (2, pieces, 8), (3, 1, 1024), (4, pieces, 4), (5, CPU_BUCKETS, 1)];
        for &(stage, items, share) in if shares_rows { &shared[..] } else { &[(0, 1, 1)] } {
            schedule.passes.push(Pass {
                template: &CPU,
                function: format!("sort::rows<{}>", self.gives_positions),
                ends: &[0, 1],
                size: Size::Items { items: rows.count * items, cost: cost / share },
                arguments: given![stage, rows.length, rows.kept, self.descending, CPU_PIECE, first, second, counts],
            });
        }
        schedule
    }
}

impl Primitive for Sort {
    fn key(&self) -> Key {
        Key::new("sort", [self.descending.into(), self.gives_positions.into(), 0])
    }

    fn describe(&self) -> String {
        (if self.gives_positions { "argsort" } else { "sort" }).to_owned()
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![End::RELOAD, End::STORE]
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let [length, kept] = [0, 1].map(|operand| job.arrays[operand].layout.shape().last().copied().unwrap_or(1));
        let element_bytes = job.arrays[0].dtype.bytes() as i64;
        let item_bytes = element_bytes.max(4) << u32::from(self.gives_positions);
        let rows = Rows { count: job.arrays[0].layout.count() / length, length, kept, element_bytes, item_bytes };
        let longest_network = if job.is_tuned() { MAX_BLOCK_BYTES / item_bytes } else { GENERAL_ROW };
        Ok(match job.has_threads {
            true if job.fit == Fit::Listing => {
                let passes = [self.bitonic(&rows, job), self.radix(&rows)].into_iter().flat_map(|each| each.passes);
                Schedule { scratch: Vec::new(), passes: passes.collect() }
            }
            true if length <= longest_network => self.bitonic(&rows, job),
            true => self.radix(&rows),
            false => self.on_cpu(&rows),
        })
    }
}
