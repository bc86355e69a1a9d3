//! What the choice of a traversal needs to know of a routine, worked out once.

use crate::codegen::{AddressField, Indices, Routine, Slot, Stages, Step, Track};
use crate::kernel::problem::{Operand, Problem};
use crate::layout::Axis;
use smallvec::SmallVec;

pub struct Profile {
    pub tracks: Vec<Track>,
    pub address_fields: Vec<AddressField>,
    pub reduces: bool,
    pub reports_faults: bool,
    pub(super) indices: Indices,
    pub(super) has_loop: bool,
    pub(super) has_loop_prep: bool,
    /// How many of its steps do more than add, multiply, compare and convert.
    pub(super) costly_steps: usize,
    pub(super) token_count: usize,
    pub(super) has_raw: bool,
    /// Whether the accumulator is certainly a number.
    pub(super) plain_accumulator: bool,
    /// Whether each row stays at hand, on a CPU and on threads, and what a CPU then holds for each of its elements.
    pub(super) keeps_rows: [bool; 2],
    pub(super) held_bytes: i64,
    /// Whether a reduction may map some elements twice, from copies of its inputs, with many accumulators at a time.
    pub(super) may_be_tiled: bool,
    /// One for each track.
    pub(super) kinds: Vec<TrackKind>,
}

#[derive(Clone, Copy)]
pub struct TrackKind {
    /// The size of what the skeleton loads. It is 0 for an index, and for an array whose addresses the text takes.
    pub bits: i64,
    pub read: bool,
    pub written: bool,
    pub result: bool,
}

fn may_be_tiled(routine: &Routine) -> bool {
    let is_plain = |(number, slot): (usize, &Slot)| {
        (slot.is_per_row() || !slot.is_written()) && !routine.is_addressed(number) && !slot.dtype.is_packed()
    };
    // An accumulator is large only if it has an array.
    let is_small = |step: &Step| step.facts.is_pure() && !step.text.preamble.contains(['[', '#']);
    !routine.checked
        && !routine.has_loop()
        && routine.slots.iter().enumerate().all(is_plain)
        && routine.steps.iter().all(is_small)
}

impl Profile {
    pub fn of(routine: &Routine) -> Self {
        let tracks = routine.tracks();
        let kind = |track: &Track| match *track {
            Track::Slot(number) => {
                let slot = &routine.slots[number];
                let bits = if routine.is_addressed(number) { 0 } else { slot.dtype.bits() as i64 };
                TrackKind {
                    bits,
                    read: !routine.overwrites(number),
                    written: slot.is_written(),
                    result: slot.is_per_row(),
                }
            }
            index => TrackKind { bits: 0, read: true, written: false, result: index == Track::Result },
        };
        let stages = routine.is_staged().then(|| Stages::of(routine));
        let held = stages.iter().flat_map(|stages| stages.holds(routine, false).dtypes);
        Self {
            held_bytes: held.map(|dtype| dtype.bytes() as i64).sum(),
            may_be_tiled: routine.is_reduction() && may_be_tiled(routine),
            keeps_rows: [false, true].map(|has_threads| stages.as_ref().is_some_and(|all| all.keeps_rows(has_threads))),
            kinds: tracks.iter().map(kind).collect(),
            tracks,
            address_fields: AddressField::all_of(routine),
            reduces: routine.is_reduction(),
            reports_faults: routine.reports_faults(),
            indices: routine.indices(),
            has_loop: routine.has_loop(),
            costly_steps: routine.steps.iter().filter(|step| !step.facts.is_cheap).count(),
            has_loop_prep: routine.steps.iter().any(|step| !step.text.loop_prep.is_empty()),
            token_count: routine.steps.iter().map(|step| step.facts.token_count).sum(),
            has_raw: routine.has_raw(),
            plain_accumulator: routine.steps.iter().all(|step| step.text.preamble.is_empty()),
        }
    }

    /// Whether several copies of the operation are still quick to compile.
    pub(super) fn is_light(&self) -> bool {
        self.token_count < 100 && !self.has_loop
    }

    /// The axes that are reduced, or those that are not, outermost first.
    pub(super) fn axes<'a>(
        &'a self,
        problem: &'a Problem,
        reduced: bool,
    ) -> impl DoubleEndedIterator<Item = Axis> + 'a {
        let axes = (0..problem.shape.len()).filter(move |&axis| (problem.reduced >> axis & 1 == 1) == reduced);
        axes.map(move |axis| self.axis(problem, axis))
    }

    #[inline]
    pub(super) fn axis(&self, problem: &Problem, axis: usize) -> Axis {
        let (shape, rank) = (problem.shape, problem.shape.len());
        let is_reduced = |axis: usize| problem.reduced >> axis & 1 == 1;
        let dense = |counts: &dyn Fn(usize) -> bool| {
            if counts(axis) {
                (axis + 1..rank).filter(|&inner| counts(inner)).map(|inner| shape[inner]).product()
            } else {
                0
            }
        };
        let stride = |track: Track, kind: &TrackKind| match track {
            Track::Slot(slot) => match &problem.operands[slot] {
                Operand::Array(_) if kind.result && is_reduced(axis) => 0,
                Operand::Array(view) if kind.result && view.layout.rank() < rank => {
                    view.layout.strides()[(0..axis).filter(|&outer| !is_reduced(outer)).count()]
                }
                Operand::Array(view) => view.layout.broadcast_stride(axis, rank),
                _ => 0,
            },
            Track::Flat => dense(&|_| true),
            Track::Reduced => dense(&is_reduced),
            Track::Kept | Track::Result => dense(&|axis| !is_reduced(axis)),
        };
        let mut strides = SmallVec::new();
        self.tracks.iter().zip(&self.kinds).for_each(|(&track, kind)| strides.push(stride(track, kind)));
        Axis { length: shape[axis], strides }
    }

    /// The first output, since stores suffer most from a poor order; failing that, the largest input.
    pub(super) fn leader(&self, problem: &Problem) -> usize {
        let first_output = self.kinds.iter().position(|kind| kind.written).filter(|_| !self.reduces);
        let extent = |number: usize| match self.tracks[number] {
            Track::Slot(slot) if !self.kinds[number].result => problem.operands[slot]
                .array()
                .map(|view| view.layout.count().min(view.layout.span().end - view.layout.span().start)),
            _ => None,
        };
        first_output.or_else(|| (0..self.tracks.len()).rev().max_by_key(|&number| extent(number))).unwrap_or(0)
    }
}
