//! The steps that one transform takes, with no addresses in them.

use super::kernels;
use crate::backend::{Dimension, LibraryCall, Op};
use crate::base::Result;
use crate::kernel;
use crate::layout::{Dtype, Layout, View};
use crate::runtime::Work;
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Input,
    Output,
    FirstScratch,
    SecondScratch,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub place: Place,
    pub dtype: Dtype,
    pub layout: Layout,
}

pub enum Step {
    Call(Call),
    /// A scaled copy, unless the factor is 1.
    Copy {
        from: Array,
        to: Array,
        factor: f64,
    },
    Scale {
        array: Array,
        factor: f64,
    },
    /// See `kernels::make_hermitian`.
    MakeHermitian {
        planes: Array,
        sides: [i64; 2],
    },
}

/// One planned transform of the library, once for each index of `repeats`. Offsets and strides count bytes.
pub struct Call {
    pub transform: Arc<dyn LibraryCall>,
    pub places: [Place; 2],
    pub offsets: [i64; 2],
    pub repeats: Vec<Dimension>,
}

#[derive(Default)]
pub struct Recipe {
    pub steps: Vec<Step>,
    /// Of the two scratch arrays and of the library's work area.
    pub scratch_bytes: [u64; 3],
    /// An estimate of what it holds while idle.
    pub bytes: u64,
}

impl Recipe {
    /// The views fit the request that this was planned for.
    #[inline]
    pub fn run(&self, work: &mut Work, input: View, output: View) -> Result<()> {
        let mut addresses = [input.pointer(), output.pointer(), 0, 0, 0];
        for (address, &bytes) in addresses[2..].iter_mut().zip(&self.scratch_bytes) {
            if bytes > 0 {
                *address = work.scratch(bytes)?;
            }
        }
        let outcome = self.steps.iter().try_for_each(|step| step.run(work, &addresses));
        // Retirement waits for turns that have ended, so this one must end while the recipe is held.
        work.pause();
        outcome
    }
}

impl Step {
    /// `addresses` are those of the places, then that of the work area.
    #[inline]
    fn run(&self, work: &mut Work, addresses: &[u64; 5]) -> Result<()> {
        match self {
            Step::Call(call) => {
                let start = [0, 1].map(|k| addresses[call.places[k] as usize].wrapping_add_signed(call.offsets[k]));
                call.repeat(work, &call.repeats, start, addresses[4])
            }
            Step::Copy { from, to, factor: 1.0 } => kernel::copy(work, from.view(addresses), to.view(addresses)),
            Step::Copy { from, to, factor } => {
                kernels::copy_scaled(work, from.view(addresses), to.view(addresses), *factor)
            }
            Step::Scale { array, factor } => kernel::scale(work, array.view(addresses), *factor),
            Step::MakeHermitian { planes, sides } => kernels::make_hermitian(work, planes.view(addresses), *sides),
        }
    }
}

impl Array {
    fn view(&self, addresses: &[u64; 5]) -> View<'_> {
        View::new(addresses[self.place as usize], self.dtype, &self.layout)
    }
}

impl Call {
    fn repeat(&self, work: &mut Work, repeats: &[Dimension], start: [u64; 2], work_area: u64) -> Result<()> {
        let Some((outer, inner)) = repeats.split_last() else {
            let addresses = [start[0], start[1], work_area];
            // SAFETY: the planner kept the call within the two views and the scratch, which the work has or names.
            return unsafe {
                work.submit(Op::Call { call: Cow::Borrowed(&self.transform), addresses: Cow::Borrowed(&addresses) })
            };
        };
        (0..outer.length).try_for_each(|index| {
            self.repeat(work, inner, [0, 1].map(|k| start[k].wrapping_add_signed(index * outer.strides[k])), work_area)
        })
    }
}
