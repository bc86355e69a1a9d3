//! A traversal in the making, and what the choosers for all devices share.

use super::profile::{Profile, TrackKind};
use crate::backend::Limits;
use crate::codegen::{Path, Stepping, Track, Variant};
use crate::kernel::problem::{Operand, Problem};
use crate::layout::{Axis, Space};
use smallvec::SmallVec;

/// Past these, a 32-bit index or offset could overflow, with the padding that traversals add.
const MAX_NARROW_COUNT: i64 = 1 << 30;
const MAX_NARROW_REACH: i64 = (1 << 31) - (1 << 20);
/// Blocks of this size fill a multiprocessor of every card, and leave each thread enough registers.
const PREFERRED_BLOCK_THREADS: u32 = 256;

/// The threads in each block of a generated kernel.
#[inline]
pub fn block_threads(limits: &Limits) -> u16 {
    PREFERRED_BLOCK_THREADS.min(limits.max_threads_per_block) as u16
}

/// One launch's number of blocks, and the values of its `GeometryField`s.
#[derive(Clone, Copy, Default)]
pub struct Pass {
    pub blocks: i64,
    pub pieces: [i64; 2],
    pub length: i64,
    pub items: i64,
    pub edges: i64,
    pub share: i64,
    pub outputs: i64,
    pub splits: i64,
    pub finishing: bool,
}

pub struct Traversal {
    pub variant: Variant,
    pub space: Space,
    pub pass: Pass,
    /// The launch that combines a split reduction, and how many accumulators lie between the two.
    pub finish: Option<(Pass, i64)>,
    /// The value of `GeometryField::Brick`.
    pub brick: Vec<i64>,
    /// The traversal serves only operands that keep these.
    pub ties: Vec<Tie>,
}

/// The array in one slot starts so many half-bytes after that in another.
#[derive(Clone, Copy)]
pub struct Tie {
    pub slots: [usize; 2],
    pub distance: i64,
}

impl Tie {
    /// `None` unless both slots hold arrays.
    pub fn between(slots: [usize; 2], operands: &[Operand]) -> Option<Self> {
        let distance = operands[slots[1]].array()?.at.distance_from(operands[slots[0]].array()?.at);
        Some(Self { slots, distance })
    }

    pub fn holds(&self, operands: &[Operand]) -> bool {
        Self::between(self.slots, operands).is_some_and(|now| now.distance == self.distance)
    }
}

/// A traversal in the making.
pub struct Choice<'a> {
    pub limits: &'a Limits,
    pub profile: &'a Profile,
    /// Each track's first address, counted in its elements.
    pub phases: SmallVec<[i64; 8]>,
    /// The track whose order is followed.
    pub leader: usize,
    pub space: Space,
    pub variant: Variant,
    /// Whether the variant must serve every layout, and so takes each track as strided.
    pub is_general: bool,
}

impl<'a> Choice<'a> {
    #[inline]
    pub fn new(profile: &'a Profile, limits: &'a Limits, problem: &Problem, space: Space, leader: usize) -> Self {
        let threads = block_threads(limits);
        let threaded = threads > 1;
        let mut phases = SmallVec::new();
        let mut wide =
            !threaded || space.axes.iter().map(|axis| axis.length.max(1)).product::<i64>() > MAX_NARROW_COUNT;
        for (number, track) in profile.tracks.iter().enumerate().filter(|_| threaded) {
            let view = if let Track::Slot(slot) = *track { problem.operands[slot].array() } else { None };
            phases.push(view.map_or(0, |view| {
                (view.at.half_bytes() >> view.dtype.nibbles().ilog2()) as i64 + space.origins[number]
            }));
            wide |= space.reach(number) > MAX_NARROW_REACH;
        }
        let rank = space.axes.len() as u8;
        let index_rank = if profile.indices.coordinates { problem.shape.len() as u8 } else { 0 };
        let variant =
            Variant { wide, rank, column_rank: rank, index_rank, threads, vector: 1, batch: 1, ..Variant::default() };
        Self { limits, profile, phases, leader, space, variant, is_general: false }
    }

    #[inline]
    pub fn finish(self, pass: Pass, finish: Option<(Pass, i64)>) -> Traversal {
        Traversal { variant: self.variant, space: self.space, pass, finish, brick: Vec::new(), ties: Vec::new() }
    }

    pub fn threads(&self) -> i64 {
        self.variant.threads.into()
    }

    pub fn numbers(&self) -> std::ops::Range<usize> {
        0..self.profile.kinds.len()
    }

    pub fn kind(&self, number: usize) -> TrackKind {
        self.profile.kinds[number]
    }

    /// The size of the widest element, in bits, and at least a byte.
    pub fn widest(&self) -> i64 {
        self.profile.kinds.iter().filter(|kind| !kind.result).fold(8, |widest, kind| widest.max(kind.bits))
    }

    pub fn columns(&self) -> i64 {
        self.space.axes[0].length
    }

    pub fn count_of(&self, axes: impl std::slice::SliceIndex<[Axis], Output = [Axis]>) -> i64 {
        self.space.axes[..][axes].iter().map(|axis| axis.length).product()
    }

    /// Whether a track stays where it is along some axis, so that its elements are used again.
    pub fn is_broadcast(&self, number: usize) -> bool {
        self.space.axes.iter().any(|axis| axis.strides[number] == 0)
    }

    pub fn column_stepping(&self, number: usize) -> Stepping {
        match self.space.axes[0].strides[number] {
            _ if self.is_general => Stepping::Strided,
            1 => Stepping::Unit,
            -1 => Stepping::Reversed,
            0 => Stepping::Splat,
            _ => Stepping::Strided,
        }
    }

    /// As if all elements were one row.
    pub fn flat_stepping(&self, number: usize) -> Stepping {
        let follows = |pair: &[Axis]| pair[1].strides[number] == pair[0].strides[number].saturating_mul(pair[0].length);
        match self.column_stepping(number) {
            stepping if stepping != Stepping::Strided && self.space.axes.windows(2).all(follows) => stepping,
            _ => Stepping::Gather,
        }
    }

    pub fn set_steppings(&mut self, stepping: fn(&Self, usize) -> Stepping) {
        self.variant.steppings.clear();
        for number in self.numbers() {
            self.variant.steppings.push(stepping(self, number));
        }
    }

    /// The outer axis that an input runs along, if it steps far from column to column.
    pub fn turned_axis(&self, number: usize) -> Option<usize> {
        let TrackKind { bits, written, .. } = self.kind(number);
        let eligible = !self.is_general && bits >= 8 && !written && self.column_stepping(number) == Stepping::Strided;
        self.space.axes.iter().position(|axis| axis.strides[number] == 1).filter(|_| eligible)
    }

    /// Makes `axis` the rows of tiles for the inputs that run along it, as many as fit in `max_bytes`.
    pub fn set_tiles(&mut self, axis: usize, [width, height]: [i64; 2], max_bytes: i64) -> [i64; 2] {
        self.space.promote(axis);
        self.set_steppings(Self::column_stepping);
        let mut bytes = 0;
        for number in self.numbers() {
            let needed = width * height * self.kind(number).bits / 8;
            if self.turned_axis(number) == Some(1) && bytes + needed <= max_bytes {
                bytes += needed;
                self.variant.steppings[number] = Stepping::Tiled;
            }
        }
        (self.variant.path, self.variant.tile) = (Path::Tile, [width as u16, height as u16]);
        [parts(self.columns(), width), parts(self.space.axes[1].length, height)]
    }
}

/// How many parts of `each` it takes to cover `all`.
#[inline]
pub fn parts(all: i64, each: i64) -> i64 {
    (all as u64).div_ceil(each as u64) as i64
}

/// The least power of two that is no less than `count`.
pub fn power_above(count: i64) -> i64 {
    (count.max(1) as u64).next_power_of_two() as i64
}
