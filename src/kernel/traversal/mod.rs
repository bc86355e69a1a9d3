//! Choosing how to walk a problem: the variant, and the numbers that its skeleton reads.

mod loops;
mod threads;
mod threads_reduce;

use super::{Problem, Value};
use crate::backend::Dialect;
use crate::codegen::{Access, Facts, Operand, Path, Role, Routine, Variant};
use crate::layout::{Axis, Space};
use smallvec::SmallVec;

/// Past these, a 32-bit index or offset could overflow, with the padding that traversals add.
const MOST_NARROW_COUNT: i64 = 1 << 30;
const MOST_NARROW_REACH: i64 = (1 << 31) - (1 << 20);

/// What the choice needs to know of a routine.
pub struct Traits {
    pub facts: Facts,
    pub operands: Vec<Operand>,
    pub reduces: bool,
    has_raw: bool,
    /// Whether the accumulator is certainly a number.
    plain_accumulator: bool,
    kinds: Vec<Kind>,
}

#[derive(Clone, Copy)]
struct Kind {
    /// 0 for an index.
    bits: i64,
    written: bool,
    result: bool,
}

/// The fields of `Geometry` in `skeleton/arguments.hpp`, and the number of blocks.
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
}

/// A traversal in the making.
struct Choice<'a> {
    traits: &'a Traits,
    /// Each operand's first address, counted in its elements.
    phases: SmallVec<[i64; 8]>,
    /// The operand whose order is followed.
    leader: usize,
    space: Space,
    variant: Variant,
}

impl Traits {
    pub fn of(routine: &Routine) -> Self {
        let facts = routine.facts();
        let operands = routine.operands(&facts);
        let kind = |operand: &Operand| match *operand {
            Operand::Slot(slot) => {
                let slot = &routine.slots[slot];
                Kind { bits: slot.dtype.bits() as i64, written: slot.is_written(), result: slot.role == Role::Result }
            }
            index => Kind { bits: 0, written: false, result: index == Operand::Result },
        };
        let kinds = operands.iter().map(kind).collect();
        let plain_accumulator = routine.steps.iter().all(|step| step.text.preamble.is_empty());
        Self { facts, plain_accumulator, operands, reduces: routine.is_reduction(), has_raw: routine.has_raw(), kinds }
    }

    /// Whether several copies of the operation are still quick to compile.
    fn is_light(&self) -> bool {
        self.facts.tokens < 100 && !self.facts.loops
    }

    /// The axes that are reduced, or those that are not, outermost first.
    fn axes<'a>(&'a self, problem: &'a Problem, reduced: bool) -> impl DoubleEndedIterator<Item = Axis> + 'a {
        let (shape, rank) = (problem.shape, problem.shape.len());
        let is_reduced = |axis: usize| problem.reduced >> axis & 1 == 1;
        let dense = move |axis: usize, counts: &dyn Fn(usize) -> bool| {
            if counts(axis) {
                (axis + 1..rank).filter(|&inner| counts(inner)).map(|inner| shape[inner]).product()
            } else {
                0
            }
        };
        let stride = move |axis: usize, operand: Operand, kind: &Kind| match operand {
            Operand::Slot(slot) => match &problem.values[slot] {
                Value::Array(_) if kind.result && reduced => 0,
                Value::Array(view) if kind.result && view.layout.rank() < rank => {
                    view.layout.strides()[(0..axis).filter(|&outer| !is_reduced(outer)).count()]
                }
                Value::Array(view) => view.layout.broadcast_stride(axis, rank),
                _ => 0,
            },
            Operand::Flat => dense(axis, &|_| true),
            Operand::Reduced => dense(axis, &is_reduced),
            Operand::Kept | Operand::Result => dense(axis, &|axis| !is_reduced(axis)),
        };
        (0..rank).filter(move |&axis| is_reduced(axis) == reduced).map(move |axis| {
            let mut strides = SmallVec::new();
            self.operands
                .iter()
                .zip(&self.kinds)
                .for_each(|(&operand, kind)| strides.push(stride(axis, operand, kind)));
            Axis { length: shape[axis], strides }
        })
    }

    /// The first output, since stores suffer most from a poor order; failing that, the largest input.
    fn leader(&self, problem: &Problem) -> usize {
        let first_output = self.kinds.iter().position(|kind| kind.written).filter(|_| !self.reduces);
        let extent = |number: usize| match self.operands[number] {
            Operand::Slot(slot) if !self.kinds[number].result => problem.values[slot]
                .array()
                .map(|view| view.layout.count().min(view.layout.span().end - view.layout.span().start)),
            _ => None,
        };
        first_output.or_else(|| (0..self.operands.len()).rev().max_by_key(|&number| extent(number))).unwrap_or(0)
    }

    /// `None` if there is nothing to do.
    pub fn choose(&self, dialect: Dialect, problem: &Problem) -> Option<Traversal> {
        let leader = self.leader(problem);
        let kept = Space::new(self.axes(problem, false), self.operands.len(), leader);
        if kept.count() == 0 {
            return None;
        }
        let threaded = dialect.has_threads();
        if !self.reduces {
            let choice = Choice::new(self, problem, kept, leader, threaded);
            return Some(if threaded { threads::elementwise(choice) } else { loops::elementwise(choice) });
        }
        let reduced = Space::new(self.axes(problem, true), self.operands.len(), leader);
        // The columns run along the axis in which the leader's elements lie closest.
        let pace = |space: &Space| match (space.axes[0].length, space.axes[0].strides[leader].abs()) {
            (..2, _) => i64::MAX,
            (_, 0) => i64::MAX - 1,
            (_, stride) => stride,
        };
        // A loop across a handful of columns would not vectorise.
        let too_narrow = !threaded && kept.axes[0].length < 8 && reduced.count() >= 64;
        let along = pace(&reduced) < pace(&kept) || too_narrow;
        let (mut space, rest) = if along { (reduced, kept) } else { (kept, reduced) };
        let column_rank = space.axes.len() as u8;
        space.axes.extend(rest.axes);
        space.origins.iter_mut().zip(rest.origins).for_each(|(origin, more)| *origin += more);
        let mut choice = Choice::new(self, problem, space, leader, threaded);
        (choice.variant.path, choice.variant.column_rank) =
            (if along { Path::Along } else { Path::Across }, column_rank);
        Some(if threaded { threads_reduce::reduction(choice) } else { loops::reduction(choice) })
    }

    /// One element at a time, by its C-order index.
    pub fn for_callback(&self, problem: &Problem) -> Traversal {
        let leader = self.operands.iter().position(|&operand| operand == Operand::Flat).unwrap_or(0);
        let mut choice = Choice::new(
            self,
            problem,
            Space::new(self.axes(problem, false), self.operands.len(), leader),
            leader,
            true,
        );
        choice.variant.path = Path::Callback;
        choice.variant.access = (0..self.operands.len()).map(|number| choice.flat_access(number)).collect();
        choice.finish(Pass::default(), None)
    }
}

impl<'a> Choice<'a> {
    #[inline]
    fn new(traits: &'a Traits, problem: &Problem, space: Space, leader: usize, threaded: bool) -> Self {
        let mut phases = SmallVec::new();
        let mut wide =
            !threaded || space.axes.iter().map(|axis| axis.length.max(1)).product::<i64>() > MOST_NARROW_COUNT;
        for (number, operand) in traits.operands.iter().enumerate().filter(|_| threaded) {
            let view = if let Operand::Slot(slot) = *operand { problem.values[slot].array() } else { None };
            phases
                .push(view.map_or(0, |view| (view.at >> view.dtype.nibbles().ilog2()) as i64 + space.origins[number]));
            wide |= space.reach(number) > MOST_NARROW_REACH;
        }
        let rank = space.axes.len() as u8;
        let index_rank = if traits.facts.coordinates { problem.shape.len() as u8 } else { 0 };
        let variant = Variant { wide, rank, column_rank: rank, index_rank, vector: 1, batch: 1, ..Variant::default() };
        Self { traits, phases, leader, space, variant }
    }

    #[inline]
    fn finish(self, pass: Pass, finish: Option<(Pass, i64)>) -> Traversal {
        Traversal { variant: self.variant, space: self.space, pass, finish }
    }

    fn numbers(&self) -> std::ops::Range<usize> {
        0..self.traits.kinds.len()
    }

    fn kind(&self, number: usize) -> Kind {
        self.traits.kinds[number]
    }

    /// The size of the widest element, in bits, and at least a byte.
    fn widest(&self) -> i64 {
        self.traits.kinds.iter().filter(|kind| !kind.result).fold(8, |widest, kind| widest.max(kind.bits))
    }

    fn columns(&self) -> i64 {
        self.space.axes[0].length
    }

    fn count_of(&self, axes: impl std::slice::SliceIndex<[Axis], Output = [Axis]>) -> i64 {
        self.space.axes[..][axes].iter().map(|axis| axis.length).product()
    }

    fn column_access(&self, number: usize) -> Access {
        match self.space.axes[0].strides[number] {
            1 => Access::Unit,
            -1 => Access::Reversed,
            0 => Access::Splat,
            _ => Access::Strided,
        }
    }

    /// As if all elements were one row.
    fn flat_access(&self, number: usize) -> Access {
        let follows = |pair: &[Axis]| pair[1].strides[number] == pair[0].strides[number].saturating_mul(pair[0].length);
        match self.column_access(number) {
            access if access != Access::Strided && self.space.axes.windows(2).all(follows) => access,
            _ => Access::Gather,
        }
    }

    fn set_access(&mut self, access: fn(&Self, usize) -> Access) {
        self.variant.access.clear();
        for number in self.numbers() {
            self.variant.access.push(access(self, number));
        }
    }

    /// The outer axis that an input runs along, if it steps far from column to column.
    fn turned_axis(&self, number: usize) -> Option<usize> {
        let Kind { bits, written, .. } = self.kind(number);
        let eligible = bits >= 8 && !written && self.column_access(number) == Access::Strided;
        self.space.axes.iter().position(|axis| axis.strides[number] == 1).filter(|_| eligible)
    }

    /// Makes `axis` the rows of tiles for the inputs that run along it, as many as fit in `most_bytes`.
    fn set_tiles(&mut self, axis: usize, [width, height]: [i64; 2], most_bytes: i64) -> [i64; 2] {
        self.space.promote(axis);
        self.set_access(Self::column_access);
        let mut bytes = 0;
        for number in self.numbers() {
            let needed = width * height * self.kind(number).bits / 8;
            if self.turned_axis(number) == Some(1) && bytes + needed <= most_bytes {
                bytes += needed;
                self.variant.access[number] = Access::Tiled;
            }
        }
        (self.variant.path, self.variant.tile) = (Path::Tile, [width as u16, height as u16]);
        [parts(self.columns(), width), parts(self.space.axes[1].length, height)]
    }
}

/// How many parts of `each` it takes to cover `all`.
#[inline]
fn parts(all: i64, each: i64) -> i64 {
    (all as u64).div_ceil(each as u64) as i64
}
