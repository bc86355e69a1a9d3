//! Elementwise traversals for a device whose blocks are threads in lockstep.

use super::{Choice, Pass, Traversal, parts};
use crate::codegen::{Access, Path};

pub const THREADS: i64 = 256;
pub const VECTOR_BITS: i64 = 128;
/// Static shared memory ends at 48 KiB, and tiles are padded.
const MOST_TILE_BYTES: i64 = 36 << 10;
const LEAST_TILE_COLUMNS: i64 = 32;
const LEAST_TILE_ROWS: i64 = 16;
/// In a ragged row of fewer vectors than this, the edges would be most of the work.
const LEAST_RAGGED_VECTORS: i64 = 8;
/// Above this rank, working out every lane's place takes too long to compile.
const MOST_GATHER_RANK: u8 = 4;

pub fn elementwise(mut choice: Choice) -> Traversal {
    let vector = choice.natural_vector();
    choice.variant.vector = vector as u16;
    let columns = choice.columns();
    let long = columns >= LEAST_RAGGED_VECTORS * vector;
    if choice.variant.rank == 1 {
        return flat(choice);
    }
    let turned = choice.numbers().find_map(|number| choice.turned_axis(number));
    match turned.map(|axis| (axis, choice.space.axes[axis].length)) {
        Some((axis, LEAST_TILE_ROWS..)) if columns >= LEAST_TILE_COLUMNS => tile(choice, axis),
        Some((axis, _)) if columns >= THREADS * vector => interleaved(choice, axis),
        // These run no faster when aligned, so they do without a variant for that.
        Some(_) if long => rows(choice, true),
        Some(_) => flat(choice),
        None => {
            choice.set_access(Choice::column_access);
            let aligned = choice.rows_are_aligned();
            if aligned || long { rows(choice, !aligned) } else { flat(choice) }
        }
    }
}

fn flat(mut choice: Choice) -> Traversal {
    (choice.variant.path, choice.variant.column_rank) = (Path::Flat, 1);
    choice.set_access(Choice::flat_access);
    let gathers = choice.variant.access.contains(&Access::Gather);
    if choice.variant.access[choice.leader] != Access::Unit || (gathers && choice.variant.rank > MOST_GATHER_RANK) {
        choice.variant.vector = 1;
    }
    let (length, vector) = (choice.space.count(), choice.vector());
    let head = -choice.phases[choice.leader] & (vector - 1);
    for number in choice.numbers() {
        if choice.kind(number).written
            && !(choice.variant.access[number] == Access::Unit && choice.is_aligned_at(number, head))
        {
            choice.variant.access[number] = Access::Gather;
        }
    }
    choice.variant.ragged = !choice.numbers().all(|number| choice.is_aligned_at(number, head));
    choice.variant.anchor = Some(choice.leader as u8);
    let edges = if head == 0 && length & (vector - 1) == 0 { 0 } else { 2 * vector };
    choice.finish_in_vectors(Pass { length, items: length >> vector.ilog2(), edges, ..Pass::default() })
}

fn rows(mut choice: Choice, ragged: bool) -> Traversal {
    choice.variant.path = Path::Rows;
    choice.set_access(Choice::column_access);
    let pass = choice.settle_rows(ragged);
    let vectors = pass.length / choice.vector();
    let items = vectors * choice.count_of(1..);
    choice.finish_in_vectors(Pass { pieces: [vectors, 1], items, ..pass })
}

fn interleaved(mut choice: Choice, axis: usize) -> Traversal {
    choice.variant.path = Path::Interleaved;
    choice.space.promote(axis);
    choice.set_access(Choice::column_access);
    let pass = choice.settle_rows(true);
    let blocks_in_row = parts(pass.length / choice.vector(), THREADS);
    let items = blocks_in_row * THREADS * choice.count_of(1..);
    choice.finish_in_vectors(Pass { pieces: [blocks_in_row, 1], items, ..pass })
}

fn tile(mut choice: Choice, axis: usize) -> Traversal {
    // A row of a tile is at least 128 bytes, a whole memory transaction, unless the array is narrower.
    let mut sides = match choice.widest() {
        8 if choice.vector() == 16 && choice.columns() <= 64 => [64, 256],
        8 if choice.vector() == 16 => [128, 128],
        ..=32 => [64, 64],
        _ => [32, 32],
    };
    let mut pieces = choice.set_tiles(axis, sides, MOST_TILE_BYTES);
    let ragged = !choice.rows_are_aligned();
    // A shifted load holds twice the registers, so a thread takes half as many.
    if ragged && choice.widest() == 32 {
        sides[1] /= 2;
        pieces = choice.set_tiles(1, sides, MOST_TILE_BYTES);
    }
    let pass = choice.settle_rows(ragged);
    let rounds = sides[0] * sides[1] / choice.vector() / THREADS;
    choice.variant.batch = if choice.traits.is_light() { rounds.min(4) as u8 } else { 1 };
    let blocks = pieces[0] * pieces[1] * choice.count_of(2..);
    choice.finish(Pass { blocks, pieces, ..pass }, None)
}

impl Choice<'_> {
    pub(super) fn vector(&self) -> i64 {
        self.variant.vector.into()
    }

    /// As many columns as make 16 bytes of the widest operand, if neighbouring columns are neighbours in memory.
    pub(super) fn natural_vector(&self) -> i64 {
        let facts = &self.traits.facts;
        // Such a kernel's own accesses follow the index, and are coalesced only if neighbouring threads' are.
        let indexes_raw = self.traits.has_raw && (facts.flat_index || facts.reduced_index || facts.kept_index);
        if indexes_raw || self.kind(self.leader).bits == 0 || self.column_access(self.leader) != Access::Unit {
            return 1;
        }
        (VECTOR_BITS >> self.widest().ilog2()).min(if facts.tokens > 400 { 4 } else { 16 })
    }

    /// Whether an operand's vector that starts at `column` of its first row is aligned, or need not be.
    fn is_aligned_at(&self, number: usize, column: i64) -> bool {
        let lowest = match self.variant.access[number] {
            _ if self.kind(number).bits == 0 => 0,
            Access::Unit | Access::Tiled => self.phases[number] + column,
            Access::Reversed => self.phases[number] - column + 1,
            _ => 0,
        };
        lowest & (self.vector() - 1) == 0
    }

    /// Whether that holds at column 0 of every row.
    pub(super) fn is_aligned(&self, number: usize) -> bool {
        let own_axis = match self.variant.access[number] {
            Access::Unit | Access::Reversed if self.kind(number).bits > 0 => 0,
            Access::Tiled => 1,
            _ => return true,
        };
        let steps = self.space.axes.iter().enumerate();
        let mut whole = steps.map(|(index, axis)| match axis.length {
            length if index == own_axis => length,
            ..2 => 0,
            _ => axis.strides[number],
        });
        self.is_aligned_at(number, 0) && whole.all(|step| step & (self.vector() - 1) == 0)
    }

    fn rows_are_aligned(&self) -> bool {
        self.numbers().all(|number| self.is_aligned(number))
    }

    /// Ragged rows follow the leader's alignment, and an output that differs from it is stored element by element.
    fn settle_rows(&mut self, ragged: bool) -> Pass {
        let (leader, within) = (self.leader, self.vector() - 1);
        self.variant.ragged = ragged && within > 0;
        self.variant.anchor = self.variant.ragged.then_some(leader as u8);
        for number in self.numbers().filter(|&number| self.traits.kinds[number].written) {
            let apart = self.space.axes.iter().map(|axis| axis.strides[number] - axis.strides[leader]);
            let in_step =
                apart.chain([self.phases[number] - self.phases[leader]]).all(|distance| distance & within == 0);
            if self.variant.access[number] != Access::Unit || !in_step {
                self.variant.access[number] = Access::Strided;
            }
        }
        let edges = if self.variant.ragged { 2 * self.vector() * self.count_of(1..) } else { 0 };
        Pass { length: self.columns(), edges, ..Pass::default() }
    }

    /// A thread that would have few bytes in flight takes several vectors.
    fn finish_in_vectors(mut self, pass: Pass) -> Traversal {
        if self.traits.is_light() {
            let loads = |number: &usize| !self.kind(*number).written && self.variant.access[*number] != Access::Splat;
            let loaded: i64 = self.numbers().filter(loads).map(|number| self.kind(number).bits).sum();
            let moved = self.vector() * if loaded > 0 { loaded } else { self.widest() };
            self.variant.batch = if moved >= VECTOR_BITS {
                1
            } else if moved >= VECTOR_BITS / 2 {
                2
            } else {
                4
            };
        }
        let for_vectors = parts(pass.items, THREADS) + i64::from(self.variant.batch) - 1;
        let blocks = (for_vectors >> self.variant.batch.ilog2()).max(parts(pass.edges, THREADS));
        self.finish(Pass { blocks, ..pass }, None)
    }
}
