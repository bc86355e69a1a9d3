//! Recursive filters along the last axis, as a cascade of sections in the transposed direct form II.
//!
//! Pieces of a row are filtered side by side, twice: from rest, which gives what each adds to the state, and then from
//! their true states. Those follow from powers of the matrix that takes a state one step on.

use super::scan::reserve_look_back;
use super::schedule::{Fit, Given, Job, Pass, Primitive, Schedule, Size, THREADS, given, odd_below, parts};
use crate::base::Result;
use crate::codegen::{Template, value_type};
use crate::layout::Dtype;
use crate::ops::operation::{Effect, End, Key};
use smallvec::{SmallVec, smallvec};

static GPU: Template =
    Template { parts: &[part!("recurrence_states"), part!("look_back"), part!("recurrence_gpu")], needs: &["fma"] };
static CPU: Template = Template { parts: &[part!("recurrence_states"), part!("recurrence_cpu")], needs: &["fma"] };

const STAGED_BYTES_PER_THREAD: i64 = 124;
/// With up to this many short pieces a GPU is far from full, so the time of one piece is that of the filter.
const MAX_SHORT_PIECES: i64 = 1 << 14;
const SHORT_PIECE: i64 = 7;
const CPU_PIECE: i64 = 4096;
/// As in `recurrence_cpu.hpp`.
const CPU_LANES: i64 = 16;

/// Its operands are the input, the output, and three contiguous arrays: for each section its `b` and then its `a`, with
/// `a[0]` divided out; each row's first state; and its last.
#[derive(Clone)]
pub struct Recurrence {
    pub sections: i64,
    pub order: i64,
}

impl Recurrence {
    /// The most numbers in a state, beyond which its matrices would cost more than the filter.
    pub const MAX_STATE: i64 = 16;
}

impl Primitive for Recurrence {
    fn key(&self) -> Key {
        Key::new("recur", [self.sections as u64, self.order as u64, 0])
    }

    fn describe(&self) -> String {
        "recursive filter".to_owned()
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![End::RELOAD, End::STORE]
    }

    fn direct_effect(&self, number: usize) -> Effect {
        if number == 2 { Effect::OVERWRITE } else { Effect { scattered: true, ..Effect::READ } }
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let (length, dtype) = (job.arrays[0].layout.shape().last().copied().unwrap_or(1), job.arrays[3].dtype);
        let (rows, bytes, state) =
            (job.arrays[0].layout.count() / length, dtype.bytes() as i64, self.sections * self.order);
        let types = [dtype, job.arrays[2].dtype].map(value_type).join(", ");
        let cascade = format!("spry::recurrence::Cascade<{types}, {}, {}>", self.sections, self.order);
        // The states between pieces have twice the precision, since powers of the matrix magnify their rounding.
        let (wide_bytes, mut schedule) = (2 * bytes, Schedule::default());
        let piece = match job.has_threads {
            true if job.is_tuned() && rows * length <= MAX_SHORT_PIECES * SHORT_PIECE => SHORT_PIECE,
            true => odd_below(STAGED_BYTES_PER_THREAD / bytes),
            false => CPU_PIECE,
        };
        let pieces = parts(length, piece);
        let levels = if job.has_threads { i64::from(pieces.ilog2()) + 1 } else { 1 };
        let powers = schedule.reserve((levels + 2) * state * state * wide_bytes);
        let [coefficients, first, last] = [0, 1, 2].map(|number| Given::Direct(number, 0));
        let (template, size) =
            if job.has_threads { (&GPU, Size::blocks(1)) } else { (&CPU, Size::Items { items: 1, cost: 1 }) };
        if pieces > 1 || job.fit == Fit::Listing {
            let function = format!("recurrence::raise<{cascade}>");
            schedule.passes.push(Pass {
                template,
                function,
                ends: &[],
                size,
                arguments: given![coefficients, piece, levels, powers],
            });
        }

        let shared = given![rows, length, pieces, coefficients, powers, first, last];
        let add = |schedule: &mut Schedule, function: String, size, more: Vec<Given>| {
            schedule.passes.push(Pass {
                template,
                function,
                ends: &[0, 1],
                size,
                arguments: [shared.clone(), more].concat(),
            })
        };
        if job.has_threads {
            let (tiles, sum_bytes) = (parts(rows * pieces, THREADS), state * wide_bytes + Dtype::Int64.bytes() as i64);
            let look_back = reserve_look_back(&mut schedule, [1, tiles, tiles], sum_bytes);
            add(
                &mut schedule,
                format!("recurrence::filter<{cascade}, {piece}>"),
                Size::blocks(tiles),
                look_back.into(),
            );
            return Ok(schedule);
        }
        let states = schedule.reserve(if pieces > 1 { rows * pieces * state * bytes } else { 0 });
        let (groups, cost) = (parts(rows * pieces, CPU_LANES), rows * length * state);
        // These are the stages of `recurrence::filter`.
        for (stage, items, cost) in [(0, groups, cost), (1, rows, cost / 64), (2, groups, cost)] {
            if pieces > 1 || stage == 2 {
                add(
                    &mut schedule,
                    format!("recurrence::filter<{cascade}, {piece}>"),
                    Size::Items { items, cost },
                    given![stage, states],
                );
            }
        }
        Ok(schedule)
    }
}
