//! The steps that one transform takes, with no addresses in them.

use super::kernels;
use crate::backend::{Dimension, LibraryCall, Op};
use crate::base::{Code, Error, Result};
use crate::layout::{Dims, Dtype, Layout, View};
use crate::ops::dispatch::copy;
use crate::runtime::{Tape, Work};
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
    /// See `kernels::widen`.
    Widen {
        from: Array,
        to: Array,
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
    /// Whether a step after the first runs a generated kernel, which may fail to compile or load.
    pub compiles_midway: bool,
    /// An estimate of what it holds while idle.
    pub bytes: u64,
}

impl Recipe {
    /// The views fit the request that this was planned for. Whatever can fail for lack of memory or code does so before
    /// the first submission, so that the caller may try again.
    #[inline]
    pub fn run(&self, work: &mut Work, input: View, output: View) -> Result<()> {
        let mut addresses = [input.pointer(), output.pointer(), 0, 0, 0];
        for (address, &bytes) in addresses[2..].iter_mut().zip(&self.scratch_bytes) {
            if bytes > 0 {
                *address = work.scratch(bytes)?;
            }
        }
        let outcome = if self.compiles_midway && work.is_live() {
            self.record_then_submit(work, &addresses)
        } else {
            self.steps.iter().try_for_each(|step| step.run(work, &addresses))
        };
        work.pause();
        outcome
    }

    /// One dry run would not do: the kernel cache may evict the code, and the variant depends on the addresses.
    #[inline(never)]
    fn record_then_submit(&self, work: &mut Work, addresses: &[u64; 5]) -> Result<()> {
        let mut tape = Tape::default();
        let mut recording = Work::taped(work.stream, &mut tape);
        self.steps.iter().try_for_each(|step| step.run(&mut recording, addresses))?;
        drop(recording);
        debug_assert!(tape.scratch.is_empty(), "a recipe of several steps reserves all its scratch");
        // SAFETY: the operations are those that the steps would have submitted to `work` themselves.
        unsafe { work.replay(&tape.ops, None) }.map_err(not_to_be_repeated)
    }
}

/// The driver itself can run out of memory in any submission. Callers repeat a call that lacked memory, so a transform
/// that may have begun reports that as a failure of the device.
#[cold]
fn not_to_be_repeated(error: Error) -> Error {
    match error.code() {
        Code::OutOfMemory => error!(Device, "{error}; part of the transform may have run"),
        _ => error,
    }
}

impl Step {
    /// `addresses` are those of the places, then that of the work area.
    #[inline]
    fn run(&self, work: &mut Work, addresses: &[u64; 5]) -> Result<()> {
        match self {
            Step::Call(call) => {
                let start = [0, 1].map(|k| addresses[call.places[k] as usize].wrapping_add_signed(call.offsets[k]));
                call.repeat(work, &call.repeats, start, addresses[4]).map_err(not_to_be_repeated)
            }
            Step::Copy { from, to, factor: 1.0 } => copy(work, from.view(addresses), to.view(addresses)),
            Step::Copy { from, to, factor } => {
                kernels::copy_scaled(work, from.view(addresses), to.view(addresses), *factor)
            }
            Step::Widen { from, to, factor } => kernels::widen(work, from.view(addresses), to.view(addresses), *factor),
            Step::Scale { array, factor } => kernels::scale(work, array.view(addresses), *factor),
            Step::MakeHermitian { planes, sides } => kernels::make_hermitian(work, planes.view(addresses), *sides),
        }
    }
}

impl Array {
    pub fn permuted(&self, order: &[usize]) -> Result<Self> {
        let permute = |all: &[i64]| order.iter().map(|&axis| all[axis]).collect::<Dims>();
        Ok(Self { layout: Layout::new(&permute(self.layout.shape()), &permute(self.layout.strides()))?, ..*self })
    }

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
