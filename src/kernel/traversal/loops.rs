//! Traversals for a device whose blocks are plain loops.

use super::choice::{Choice, Pass, Traversal, parts};
use super::profile::Profile;
use crate::codegen::{Path, Stepping};
use crate::layout::{Axis, Space};

/// Elements in a block. Several blocks make it worth waking a thread; costly steps earn that sooner.
const BLOCK: i64 = 16_384;
const LEAST_BLOCK: i64 = 2_048;
/// Tiles live on the stack of a thread that may be the application's.
const MAX_TILE_BYTES: i64 = 32 << 10;
const MIN_TILE_SIDE: i64 = 16;
/// Independent accumulators along a row: enough to hide the latency of vector additions.
const LANES_ALONG: u16 = 64;
/// Reduced elements that one accumulator, or one set of lanes, takes before a new split begins.
const SPLIT_ALONG: i64 = 16_384;
const SPLIT_ACROSS: i64 = 256;
/// A strip is a run of a strided track's columns, copied side by side on the stack.
const STRIP_COLUMNS: u16 = 256;
const MAX_STRIP_BITS: i64 = 512;
/// Below these, filling a strip or the ends of the loop over it take most of the time.
const MIN_STRIP_USES: i64 = 16;
const MIN_STRIP_COLUMNS: i64 = 32;

impl Choice<'_> {
    /// `items` units of work, grouped into blocks.
    pub(super) fn pass(&self, items: i64, elements: i64) -> Pass {
        let block = if self.profile.has_loop {
            LEAST_BLOCK
        } else {
            (BLOCK >> self.profile.costly_steps.min(8)).max(LEAST_BLOCK)
        };
        let share = if elements <= block { items } else { parts(items, parts(elements, block).min(1 << 24)) };
        Pass { blocks: if share == items { 1 } else { parts(items, share) }, items, share, ..Pass::default() }
    }
}

pub fn elementwise(mut choice: Choice) -> Traversal {
    let count = choice.space.count();
    let turned = choice.numbers().find_map(|number| choice.turned_axis(number));
    if let Some(axis) = turned.filter(|&axis| choice.columns().min(choice.space.axes[axis].length) >= MIN_TILE_SIDE) {
        let side = if choice.widest() > 32 { 32 } else { 64 };
        let pieces = choice.set_tiles(axis, [side, side], MAX_TILE_BYTES);
        let pass = choice.pass(pieces[0] * pieces[1] * choice.count_of(2..), count);
        return choice.finish(Pass { pieces, ..pass }, None);
    }
    choice.variant.path = Path::Rows;
    choice.set_steppings(Choice::column_stepping);
    let mut pass = choice.pass(count, count);
    // Whole vectors in every block, so that no element's result depends on how blocks are dealt to threads.
    pass.share = (pass.share + 63) & !63;
    pass.blocks = if pass.blocks == 1 { 1 } else { parts(count, pass.share) };
    choice.finish(pass, None)
}

/// The tracks that are strided along the columns and do not move along the reduced axes, if they can have strips.
fn strips(profile: &Profile, columns: &Axis, reduced: &[Axis]) -> Vec<usize> {
    let has_strip = |&number: &usize| {
        let (kind, stays) = (profile.kinds[number], reduced.iter().all(|axis| axis.strides[number] == 0));
        kind.bits > 0 && !kind.result && columns.strides[number].abs() > 1 && stays
    };
    let is_reused = reduced.iter().map(|axis| axis.length).product::<i64>() >= MIN_STRIP_USES;
    let numbers: Vec<_> = (0..profile.kinds.len()).filter(has_strip).collect();
    let fits = numbers.iter().map(|&number| profile.kinds[number].bits).sum::<i64>() <= MAX_STRIP_BITS;
    if profile.may_be_tiled && is_reused && fits { numbers } else { Vec::new() }
}

/// Whether a loop along the reduced axis would gather its elements, and one across the results would not.
pub fn is_better_across(profile: &Profile, kept: &Space, reduced: &Space) -> bool {
    let gathers = |axis: &Axis, number: usize| {
        profile.kinds[number].bits > 0 && !profile.kinds[number].result && axis.strides[number].abs() > 1
    };
    let (columns, numbers) = (&kept.axes[0], || 0..profile.kinds.len());
    columns.length >= MIN_STRIP_COLUMNS && numbers().any(|number| gathers(&reduced.axes[0], number)) && {
        let strips = strips(profile, columns, &reduced.axes);
        numbers().all(|number| !gathers(columns, number) || strips.contains(&number))
    }
}

pub fn reduction(mut choice: Choice) -> Traversal {
    choice.set_steppings(Choice::column_stepping);
    let column_rank = usize::from(choice.variant.column_rank);
    let (columns, others) = (choice.count_of(..column_rank), choice.count_of(column_rank..));
    let along = choice.variant.path == Path::Along;
    let (outputs, length, span) = if along { (others, columns, SPLIT_ALONG) } else { (columns, others, SPLIT_ACROSS) };
    // A run's accumulators are on the stack, and one that the author defines may be large.
    choice.variant.vector = match (along, choice.profile.plain_accumulator) {
        (true, _) => LANES_ALONG,
        (false, true) => 2048,
        (false, false) => 256,
    };
    if !along {
        for number in strips(choice.profile, &choice.space.axes[0], &choice.space.axes[column_rank..]) {
            (choice.variant.steppings[number], choice.variant.vector) = (Stepping::Tiled, STRIP_COLUMNS);
        }
    }
    let runs = parts(choice.columns(), choice.variant.vector.into());
    let per_split = if along { outputs } else { runs * choice.count_of(1..column_rank) };
    let (splits, pieces) = (parts(length, span).max(1), [runs, per_split]);
    let pass = Pass {
        pieces,
        length,
        edges: span,
        outputs,
        splits,
        ..choice.pass(per_split * splits, outputs * length.max(1))
    };
    let finish = Pass {
        pieces,
        length: splits,
        outputs,
        splits: 1,
        finishing: true,
        ..choice.pass(per_split, outputs * splits)
    };
    choice.finish(pass, (splits > 1).then_some((finish, outputs * splits)))
}
