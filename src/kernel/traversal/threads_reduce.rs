//! Reductions for a device whose blocks are threads in lockstep.
//!
//! Nothing here depends on the card, and alignment changes only how elements are loaded, so the same call gives the
//! same bits.

use super::choice::{Choice, Pass, Traversal, parts, power_above};
use super::threads::VECTOR_BITS;
use crate::codegen::{Path, Stepping};

/// Enough blocks for several waves on the largest cards, so that the last wave is a small part of the time.
const BLOCKS_WANTED: i64 = 4096;
const MAX_SPLITS: i64 = 4096;
/// Items that a thread should take before more workers, or more splits, are worth their combining.
const ITEMS_PER_WORKER: i64 = 8;
const ITEMS_PER_SPLIT_WORKER: i64 = 12;
/// Once there are splits, a thread takes fewer items sooner than leave most of a card idle.
const BLOCKS_IN_WAVE: i64 = 256;
const MIN_ITEMS_PER_SPLIT_WORKER: i64 = 2;
/// Each kept column of a thread is an accumulator in registers.
const MAX_VECTOR_ACROSS: i64 = 4;
const MIN_BITS_WITHOUT_BRICKS: i64 = 1024;
const MIN_RAGGED_ROW_WITHOUT_BRICKS: i64 = 1 << 15;
const MIN_NARROW_TERMS_WITHOUT_BRICKS: i64 = 32;

pub fn reduction(mut choice: Choice) -> Traversal {
    let along = choice.variant.path == Path::Along;
    let (column_rank, columns) = (usize::from(choice.variant.column_rank), choice.columns());
    let vector = choice.natural_vector().min(if along { i64::MAX } else { MAX_VECTOR_ACROSS });
    let takes_a_tail = along && column_rank == 1 && columns >= 4 * vector;
    let vector = if columns % vector == 0 || takes_a_tail { vector } else { 1 };
    choice.set_reduced_vectors(vector);
    let bits = vector * choice.widest();
    choice.variant.batch = match choice.profile.is_light() {
        true if bits <= 32 => 8,
        true => 4,
        false => 2,
    };

    let (in_columns, others) = (columns / vector * choice.count_of(1..column_rank), choice.count_of(column_rank..));
    let (outputs, length) = if along { (others, in_columns) } else { (in_columns, others) };
    let threads = choice.threads();
    let arrange = |length: i64, workers: i64, max_splits: i64| {
        let blocks = parts(outputs, threads / workers);
        let splits_for =
            |items: i64, wanted: i64| (length / (workers * items)).min(wanted / blocks).clamp(1, max_splits);
        let mut splits = splits_for(ITEMS_PER_SPLIT_WORKER, BLOCKS_WANTED);
        if splits > 1 {
            splits = splits.max(splits_for(MIN_ITEMS_PER_SPLIT_WORKER, BLOCKS_IN_WAVE));
        }
        let (pieces, share) = ([columns / vector, blocks], workers.ilog2().into());
        Pass { blocks: blocks * splits, pieces, length, outputs, share, splits, ..Pass::default() }
    };
    let pass = Pass { edges: columns % vector, ..arrange(length, workers(&choice, outputs, length), MAX_SPLITS) };
    // Partial results are few, so what counts in finishing is how many loads a thread must wait for in turn.
    let finish = Pass { finishing: true, ..arrange(pass.splits, power_above(pass.splits / 2).min(threads), 1) };
    let partials = pass.splits * outputs * if along { 1 } else { vector };
    choice.finish(pass, (pass.splits > 1).then_some((finish, partials)))
}

/// Whether the axis along which the leader lies does not suit a warp's vectors. The reduced axes are the first.
pub fn is_better_in_bricks(choice: &Choice, reduced_rank: usize) -> bool {
    let Some(inner) = choice.space.axes.iter().position(|axis| axis.strides[choice.leader] == 1) else { return false };
    let (length, bits) = (choice.space.axes[inner].length, choice.kind(choice.leader).bits);
    if length * bits < MIN_BITS_WITHOUT_BRICKS {
        true
    } else if inner < reduced_rank {
        // A leader that is broadcast comes from the cache, where ragged rows cost little.
        !choice.is_broadcast(choice.leader)
            && length * bits % VECTOR_BITS != 0
            && length < MIN_RAGGED_ROW_WITHOUT_BRICKS
    } else {
        bits * MAX_VECTOR_ACROSS < VECTOR_BITS && choice.count_of(..reduced_rank) < MIN_NARROW_TERMS_WITHOUT_BRICKS
    }
}

impl Choice<'_> {
    /// Misaligned inputs are still loaded in vectors, and misaligned outputs are stored element by element.
    pub(super) fn set_reduced_vectors(&mut self, vector: i64) {
        self.variant.vector = vector as u16;
        self.set_steppings(Choice::column_stepping);
        for number in self.numbers() {
            let stepping = self.variant.steppings[number];
            if self.kind(number).written && (stepping == Stepping::Reversed || !self.is_aligned(number)) {
                self.variant.steppings[number] = Stepping::Strided;
            }
        }
        self.variant.ragged = self.columns() % vector != 0 || !self.numbers().all(|number| self.is_aligned(number));
    }
}

/// How many of a block's threads share one output.
fn workers(choice: &Choice, outputs: i64, length: i64) -> i64 {
    let (along, threads) = (choice.variant.path == Path::Along, choice.threads());
    // Threads that the outputs leave idle may as well be workers.
    let spare = (threads / power_above(outputs).min(threads)).min(power_above(length));
    if along {
        power_above(length / ITEMS_PER_WORKER).max(spare).min(threads)
    } else if outputs >= BLOCKS_WANTED * threads {
        1
    } else {
        // Neighbouring threads must keep to neighbouring columns.
        power_above(length / ITEMS_PER_WORKER).min(threads / i64::from(choice.limits.warp_size)).max(spare)
    }
}
