//! Elementwise traversals for a device whose blocks are threads in lockstep.

use super::brick;
use super::choice::{Choice, Pass, Traversal, parts};
use crate::codegen::{Path, Stepping};

pub const VECTOR_BITS: i64 = 128;
const MIN_TILE_COLUMNS: i64 = 32;
const MIN_TILE_ROWS: i64 = 16;
/// In a ragged row of fewer vectors than this, the edges would be most of the work.
const MIN_RAGGED_VECTORS: i64 = 8;
/// Above this rank, working out every lane's place takes too long to compile.
const MAX_GATHER_RANK: u8 = 4;
/// So many views of one array gain from sharing their loads.
const MIN_NEIGHBOURS: usize = 4;
/// An array that is narrower than this, or a little wider, leaves much of each turned tile idle.
const FULL_TILE_SIDE: i64 = 64;
const MIN_RAGGED_COLUMNS_WITHOUT_BRICKS: i64 = 320;

pub fn elementwise(mut choice: Choice) -> Traversal {
    let vector = choice.natural_vector();
    choice.variant.vector = vector as u16;
    let columns = choice.columns();
    let long = columns >= MIN_RAGGED_VECTORS * vector;
    if choice.is_general {
        return rows(choice, false);
    }
    if choice.variant.rank == 1 {
        return flat(choice);
    }
    let turned = choice.numbers().find_map(|number| choice.turned_axis(number));
    match turned.map(|axis| (axis, choice.space.axes[axis].length)) {
        Some((axis, MIN_TILE_ROWS..)) if columns >= MIN_TILE_COLUMNS => tile(choice, axis),
        Some((axis, _)) if columns >= choice.threads() * vector => interleaved(choice, axis),
        // These run no faster when aligned, so they do without a variant for that.
        Some(_) if long => rows(choice, true),
        Some(_) => flat(choice),
        None => {
            choice.set_steppings(Choice::column_stepping);
            let aligned = choice.rows_are_aligned();
            if aligned || long { rows(choice, !aligned) } else { flat(choice) }
        }
    }
}

/// Whether the paths here would waste most of what they load, or of the threads that they start.
pub fn is_better_in_bricks(choice: &Choice) -> bool {
    let (views, bytes) = brick::largest_family(choice);
    if choice.variant.rank == 1 || choice.natural_vector() == 1 && choice.widest() < 128 {
        return false;
    }
    if views >= MIN_NEIGHBOURS && bytes >= 4 {
        return true;
    }
    let (columns, vector) = (choice.columns(), choice.natural_vector());
    if let Some(axis) = choice.numbers().find_map(|number| choice.turned_axis(number)) {
        let is_narrow = columns != FULL_TILE_SIDE && columns < FULL_TILE_SIDE * 3 / 2;
        return is_narrow || choice.space.axes[axis].length < FULL_TILE_SIDE;
    }
    if columns >= MIN_RAGGED_VECTORS * vector {
        return columns % vector != 0 && columns < MIN_RAGGED_COLUMNS_WITHOUT_BRICKS;
    }
    // What is broadcast is gathered from the cache, which costs little.
    let mut gathered = choice.numbers().filter(|&number| choice.flat_stepping(number) == Stepping::Gather);
    gathered.any(|number| !choice.is_broadcast(number) || choice.variant.rank > MAX_GATHER_RANK)
}

fn flat(mut choice: Choice) -> Traversal {
    (choice.variant.path, choice.variant.column_rank) = (Path::Flat, 1);
    choice.set_steppings(Choice::flat_stepping);
    let gathers = choice.variant.steppings.contains(&Stepping::Gather);
    if choice.variant.steppings[choice.leader] != Stepping::Unit || (gathers && choice.variant.rank > MAX_GATHER_RANK) {
        choice.variant.vector = 1;
    }
    let (length, vector) = (choice.space.count(), choice.vector());
    let head = -choice.phases[choice.leader] & (vector - 1);
    for number in choice.numbers() {
        if choice.kind(number).written
            && !(choice.variant.steppings[number] == Stepping::Unit && choice.is_aligned_at(number, head))
        {
            choice.variant.steppings[number] = Stepping::Gather;
        }
    }
    choice.variant.ragged = !choice.numbers().all(|number| choice.is_aligned_at(number, head));
    choice.variant.anchor = Some(choice.leader as u8);
    let edges = if head == 0 && length & (vector - 1) == 0 { 0 } else { 2 * vector };
    choice.finish_in_vectors(Pass { length, items: length >> vector.ilog2(), edges, ..Pass::default() })
}

fn rows(mut choice: Choice, ragged: bool) -> Traversal {
    choice.variant.path = Path::Rows;
    choice.set_steppings(Choice::column_stepping);
    let pass = choice.settle_rows(ragged);
    let vectors = pass.length / choice.vector();
    let items = vectors * choice.count_of(1..);
    choice.finish_in_vectors(Pass { pieces: [vectors, 1], items, ..pass })
}

fn interleaved(mut choice: Choice, axis: usize) -> Traversal {
    choice.variant.path = Path::Interleaved;
    choice.space.promote(axis);
    choice.set_steppings(Choice::column_stepping);
    let pass = choice.settle_rows(true);
    let blocks_in_row = parts(pass.length / choice.vector(), choice.threads());
    let items = blocks_in_row * choice.threads() * choice.count_of(1..);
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
    // Tiles are padded, so they get only a part of the shared memory.
    let room = i64::from(choice.limits.max_static_shared_bytes) * 3 / 4;
    let mut pieces = choice.set_tiles(axis, sides, room);
    let ragged = !choice.rows_are_aligned();
    // A shifted load holds twice the registers, so a thread takes half as many.
    if ragged && choice.widest() == 32 {
        sides[1] /= 2;
        pieces = choice.set_tiles(1, sides, room);
    }
    let pass = choice.settle_rows(ragged);
    let rounds = sides[0] * sides[1] / choice.vector() / choice.threads();
    choice.variant.batch = if choice.profile.is_light() { rounds.min(4) as u8 } else { 1 };
    let blocks = pieces[0] * pieces[1] * choice.count_of(2..);
    choice.finish(Pass { blocks, pieces, ..pass }, None)
}

impl Choice<'_> {
    pub(super) fn vector(&self) -> i64 {
        self.variant.vector.into()
    }

    /// As many columns as make 16 bytes of the widest moving track, if neighbouring columns are neighbours in memory.
    pub(super) fn natural_vector(&self) -> i64 {
        let indices = self.profile.indices;
        // Such a kernel's own accesses follow the index, and are coalesced only if neighbouring threads' are.
        let indexes_raw = self.profile.has_raw && (indices.flat || indices.reduced || indices.kept);
        if indexes_raw || self.kind(self.leader).bits == 0 || self.column_stepping(self.leader) != Stepping::Unit {
            return 1;
        }
        // A track that does not move is loaded once, however wide it is.
        let moving = self.numbers().filter(|&number| self.column_stepping(number) != Stepping::Splat);
        let widest = moving
            .map(|number| self.kind(number))
            .filter(|kind| !kind.result)
            .fold(8, |widest, kind| kind.bits.max(widest));
        (VECTOR_BITS >> widest.ilog2()).min(if self.profile.token_count > 400 { 4 } else { 16 })
    }

    /// Whether a track's vector that starts at `column` of its first row is aligned, or need not be.
    fn is_aligned_at(&self, number: usize, column: i64) -> bool {
        let lowest = match self.variant.steppings[number] {
            _ if self.kind(number).bits == 0 => 0,
            Stepping::Unit | Stepping::Tiled => self.phases[number] + column,
            Stepping::Reversed => self.phases[number] - column + 1,
            _ => 0,
        };
        lowest & (self.vector() - 1) == 0
    }

    /// Whether that holds at column 0 of every row.
    pub(super) fn is_aligned(&self, number: usize) -> bool {
        let own_axis = match self.variant.steppings[number] {
            Stepping::Unit | Stepping::Reversed if self.kind(number).bits > 0 => 0,
            Stepping::Tiled => 1,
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
        for number in self.numbers().filter(|&number| self.profile.kinds[number].written) {
            let apart = self.space.axes.iter().map(|axis| axis.strides[number] - axis.strides[leader]);
            let in_step =
                apart.chain([self.phases[number] - self.phases[leader]]).all(|distance| distance & within == 0);
            if self.variant.steppings[number] != Stepping::Unit || !in_step {
                self.variant.steppings[number] = Stepping::Strided;
            }
        }
        let edges = if self.variant.ragged { 2 * self.vector() * self.count_of(1..) } else { 0 };
        Pass { length: self.columns(), edges, ..Pass::default() }
    }

    /// A thread that would have few bytes in flight takes several vectors.
    fn finish_in_vectors(mut self, pass: Pass) -> Traversal {
        if self.profile.is_light() {
            let loads =
                |number: &usize| !self.kind(*number).written && self.variant.steppings[*number] != Stepping::Splat;
            let loaded: i64 = self.numbers().filter(loads).map(|number| self.kind(number).bits).sum();
            let moved = self.vector() * if loaded > 0 { loaded } else { self.widest() };
            self.variant.batch = if moved >= VECTOR_BITS {
                // What a thread prepares then serves two vectors.
                1 + u8::from(loaded == 0 && self.profile.has_loop_prep)
            } else if moved >= VECTOR_BITS / 2 {
                2
            } else {
                4
            };
        }
        let for_vectors = parts(pass.items, self.threads()) + i64::from(self.variant.batch) - 1;
        let blocks = (for_vectors >> self.variant.batch.ilog2()).max(parts(pass.edges, self.threads()));
        self.finish(Pass { blocks, ..pass }, None)
    }
}
