//! A recorded call, which owns all that it refers to. Its arrays are places in regions whose addresses may change.

use super::Action;
use super::generated::Generated;
use super::spectral::Spectral;
use crate::backend::Grid;
use crate::base::Result;
use crate::fft;
use crate::kernel::{self, Plan, Value, WholeKernel};
use crate::layout::{Dtype, Layout, Scalar, View};
use crate::runtime::Work;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone)]
pub struct Place {
    pub region: usize,
    /// From the region's base to the first element, in half-bytes.
    pub offset: i64,
    pub dtype: Dtype,
    pub layout: Layout,
    pub written: bool,
    /// Whether the command may depend on what the elements held before.
    pub read: bool,
    /// Whether the command indexes it freely, rather than one element for each of its own.
    pub raw: bool,
}

#[derive(Clone)]
pub enum Operand {
    Array(Place),
    Scalar(Scalar),
    /// The scalar with this mark's number.
    Marked(usize),
    Size(i64),
}

/// The half-byte address of each region, and the value of each marked scalar by its mark's number.
#[derive(Default)]
pub struct Bindings {
    pub bases: Vec<u64>,
    pub scalars: Vec<Scalar>,
}

/// A call that is not a generated kernel, or need not be one.
#[derive(Clone)]
pub enum Other {
    Whole(Arc<WholeKernel>, Grid),
    Copy,
    /// The copy that gives a buffer from `spry_buffer_from_host` its contents.
    Upload,
    Fill,
    Fft(fft::Spec),
    Planned(Arc<fft::Plan>),
    Spectral(Arc<Mutex<Spectral>>),
}

/// A copy or a fill has both forms: it runs as `other`, and fuses as `generated`.
#[derive(Clone)]
pub struct Command {
    pub generated: Option<Generated>,
    pub other: Option<Other>,
    pub operands: Vec<Operand>,
    /// Why it was not fused with the command after it.
    pub obstacle: Option<String>,
}

impl Operand {
    pub fn place(&self) -> Option<&Place> {
        if let Self::Array(place) = self { Some(place) } else { None }
    }
}

impl Bindings {
    pub fn view<'a>(&self, place: &'a Place) -> View<'a> {
        View {
            at: self.bases[place.region].wrapping_add_signed(place.offset),
            dtype: place.dtype,
            layout: &place.layout,
        }
    }

    pub fn values<'a>(&self, operands: &'a [Operand]) -> SmallVec<[Value<'a>; 8]> {
        let value = |operand: &'a Operand| match operand {
            Operand::Array(place) => Value::Array(self.view(place)),
            Operand::Scalar(scalar) => Value::Scalar(*scalar),
            Operand::Marked(mark) => Value::Scalar(self.scalars[*mark]),
            Operand::Size(size) => Value::Size(*size),
        };
        operands.iter().map(value).collect()
    }

    /// Whether one of the two writes memory that the other uses.
    pub fn conflict(&self, first: &Place, second: &Place) -> bool {
        (first.written || second.written) && self.view(first).overlaps(&self.view(second))
    }

    /// Whether the two are the same elements at every index, wherever their region goes.
    pub fn same_elements(&self, first: &Place, second: &Place) -> bool {
        (first.region, first.dtype) == (second.region, second.dtype) && self.view(first).coincides(&self.view(second))
    }
}

impl Command {
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.operands.iter().filter_map(Operand::place)
    }

    pub fn is_checked(&self) -> bool {
        self.generated.as_ref().is_some_and(|generated| generated.compiled.routine.checked)
    }

    pub fn transform(&self) -> Option<&fft::Spec> {
        match &self.other {
            Some(Other::Fft(spec)) => Some(spec),
            Some(Other::Planned(plan)) => Some(plan.spec()),
            _ => None,
        }
    }

    pub fn submit(&self, work: &mut Work, bindings: &Bindings) -> Result<()> {
        let values = bindings.values(&self.operands);
        let action = match (&self.other, &self.generated) {
            (Some(Other::Whole(kernel, grid)), _) => Action::Whole(kernel, *grid),
            (Some(Other::Copy | Other::Upload), _) => Action::Copy,
            (Some(Other::Fill), _) => Action::Fill,
            (Some(Other::Fft(spec)), _) => Action::Fft(spec),
            (Some(Other::Planned(plan)), _) => Action::Planned(plan),
            (Some(Other::Spectral(spectral)), _) => return spectral.lock().submit(work, &values),
            (None, Some(generated)) => {
                let compiled = &generated.compiled;
                let outcome = kernel::run_problem(work, compiled, &mut Plan::default(), &generated.problem(&values));
                return outcome.map_err(|error| error.within(format_args!("kernel {}", compiled.routine.name())));
            }
            (None, None) => return Ok(()),
        };
        action.submit(work, &values)
    }
}
