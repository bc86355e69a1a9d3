//! Traversals that keep each row at hand through several sweeps: in a team's registers, or in a CPU's cache.
//!
//! As for other reductions, alignment changes only how elements are loaded, and so never the bits.

use super::choice::{Choice, Pass, Traversal, parts, power_above};
use crate::codegen::{Path, Stepping};

/// What a thread holds of each array, in at most so many loads. It takes twice as much before a block gets the most
/// threads, since a multiprocessor then runs only one.
const RUN_BYTES: i64 = 64;
const MAX_LOADS: i64 = 16;
const MAX_RUN_ELEMENTS: i64 = 32;
/// A GPU runs this many threads at once, so until then a thread is quickest with one vector.
const MAX_THREADS_AT_ONCE: i64 = 1 << 16;
/// Neighbouring threads take at least so many neighbouring elements, or too little of each memory sector is used.
const MIN_NEIGHBOURS_ALONG: i64 = 8;
const MIN_NEIGHBOURS_ACROSS: i64 = 16;
const MIN_VECTORS_SIDE_BY_SIDE: i64 = 4;
/// The holds are on the stack of a thread that may be the application's.
const MAX_CPU_HELD_BYTES: i64 = 128 << 10;
/// A longer row would not stay in the cache, and would be too much work for one thread.
const MAX_CPU_ROW: i64 = 32_768;
/// A shorter row is mostly the joining of its lanes, which only a few rows are worth.
const MIN_CPU_ROW: i64 = 256;
const MAX_SHORT_CPU_ROWS: i64 = 32;
const CPU_LANES: u16 = 32;
/// The lanes that shuffle together, also where a wave is wider.
const WARP: u16 = 32;

/// `None` if a row does not fit a block.
pub fn in_registers(mut choice: Choice) -> Option<Traversal> {
    let (along, column_rank) = (choice.variant.path == Path::Along, usize::from(choice.variant.column_rank));
    let (columns, natural) = (choice.columns(), choice.natural_vector());
    let vector = if along && columns % natural == 0 { natural } else { 1 };
    choice.set_reduced_vectors(vector);
    let (in_columns, others) = (choice.count_of(..column_rank) / vector, choice.count_of(column_rank..));
    let (rows, items) = if along { (others, in_columns) } else { (in_columns, others) };

    let (usual, most) = (choice.threads(), i64::from(choice.limits.max_threads_per_block));
    let moving = choice.numbers().filter(|&number| choice.variant.steppings[number] != Stepping::Splat);
    let widest = moving.map(|number| choice.kind(number).bits).max().unwrap_or(0).max(8);
    let mut turns = if along { 1 } else { power_above(rows).min(32) };
    let mut batch = ((RUN_BYTES * 8 / widest).min(MAX_RUN_ELEMENTS) / vector).clamp(1, MAX_LOADS);
    if along && vector > 1 {
        batch = batch.min(power_above(parts(items, MIN_VECTORS_SIDE_BY_SIDE)));
    }
    let span = |batch: i64, turns: i64| power_above(parts(items, batch)) * turns;
    // A few long rows leave the card idle whatever the block, so one variant serves them all.
    let takes_largest = along && span(batch, turns) > usual && rows * most <= MAX_THREADS_AT_ONCE;
    let is_short = rows * power_above(items) <= MAX_THREADS_AT_ONCE && span(1, turns) <= usual;
    if is_short {
        batch = 1;
    } else if (span(batch, turns) >= most || takes_largest) && batch * vector < MAX_RUN_ELEMENTS {
        batch *= 2;
    }
    if span(batch, turns) > most {
        turns = turns.min(MIN_NEIGHBOURS_ACROSS);
    }
    let fewest = match (along, vector) {
        (true, _) if rows * usual <= MAX_THREADS_AT_ONCE => usual,
        (true, 1) => power_above(items).min(MIN_NEIGHBOURS_ALONG),
        _ => 1,
    };
    let team = power_above(parts(items, batch)).max(if takes_largest { most } else { fewest });
    let threads = usual.max(team * turns);
    (choice.variant.threads, choice.variant.batch) = (threads.min(most) as u16, batch as u8);
    // A span that is compiled in saves a branch at each shuffle. The rest of a warp's parts share a variant.
    choice.variant.tile = match (team * turns) as u16 {
        _ if !along => [1, choice.variant.threads],
        span if i64::from(span) == MIN_VECTORS_SIDE_BY_SIDE && vector > 1 && !is_short => [span; 2],
        ..WARP => [1, WARP / 2],
        span => [span; 2],
    };
    let pass = Pass {
        blocks: parts(rows, threads / team),
        pieces: [columns / vector, 1],
        length: items,
        outputs: rows,
        share: team.ilog2().into(),
        splits: turns.ilog2().into(),
        ..Pass::default()
    };
    (threads <= most).then(|| choice.finish(pass, None))
}

/// `None` if the rows are not of a kind that gains.
pub fn in_cache(mut choice: Choice) -> Option<Traversal> {
    let column_rank = usize::from(choice.variant.column_rank);
    let (length, rows) = (choice.count_of(..column_rank), choice.count_of(column_rank..));
    let fits = length <= MAX_CPU_ROW && length * choice.profile.held_bytes <= MAX_CPU_HELD_BYTES;
    if choice.variant.path != Path::Along || !fits || (choice.columns() < MIN_CPU_ROW && rows > MAX_SHORT_CPU_ROWS) {
        return None;
    }
    choice.set_steppings(Choice::column_stepping);
    choice.variant.vector = CPU_LANES;
    let pass = Pass { length, outputs: rows, ..choice.pass(rows, rows * length) };
    Some(choice.finish(pass, None))
}
