//! Batches of small linear systems, by elimination with row exchanges. A pivot of 0 makes its solution NaN.

use super::schedule::{Job, Pass, Primitive, Schedule, Size, given, parts, power_above};
use crate::base::Result;
use crate::codegen::Template;
use crate::ops::operation::{End, Key};
use smallvec::{SmallVec, smallvec};

static GPU: Template = Template { parts: &[part!("solve_pivots"), part!("solve_gpu")], needs: &["NAN"] };
static CPU: Template = Template { parts: &[part!("solve_pivots"), part!("solve_cpu")], needs: &["NAN"] };

/// As in `solve_gpu.hpp`.
const THREADS: i64 = 128;

/// Its operands are the matrices, their right-hand sides and the solutions, all of one dtype and with the same batch
/// axes.
#[derive(Clone)]
pub struct SmallSolve;

impl SmallSolve {
    pub const MAX_ORDER: i64 = 16;
}

impl Primitive for SmallSolve {
    fn key(&self) -> Key {
        Key::new("solve", [0; 3])
    }

    fn describe(&self) -> String {
        "solve".to_owned()
    }

    fn ends(&self) -> SmallVec<[End; 3]> {
        smallvec![End::RELOAD, End::LOAD, End::STORE]
    }

    fn schedule(&self, job: &Job) -> Result<Schedule> {
        let &[.., order, sides] = job.arrays[1].layout.shape() else {
            bail!(Internal, "a solve's operands are not matrices")
        };
        // An item is one matrix with as many of its right-hand sides as its padded order.
        let class = if job.is_tuned() { power_above(order).max(4) } else { Self::MAX_ORDER };
        let (batch, groups) = (job.arrays[1].layout.count() / (order * sides), parts(sides, class));
        let (template, size) = match job.has_threads {
            true => (&GPU, Size::Blocks { blocks: parts(batch * groups, THREADS / class), threads: THREADS }),
            false => (&CPU, Size::Items { items: batch * groups, cost: batch * groups * class.pow(3) }),
        };
        let (function, arguments) = (format!("solve::eliminate<{class}>"), given![batch, order, sides, groups]);
        Ok(Schedule::of(Pass { template, function, ends: &[0, 1, 2], size, arguments }))
    }
}
