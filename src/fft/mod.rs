//! Fourier transforms of any layout: a `Spec` says what, a `Recipe` says how, and a cache keeps the recipes.

mod cache;
mod kernels;
mod plan;
mod planner;
mod recipe;
mod spec;

pub use crate::backend::Callback;
pub use crate::runtime::plans::Ticket;
pub use cache::{apply_limits, clear_cache, stat};
pub use plan::Plan;
pub use spec::Spec;

use crate::backend::{Dimension, FftProblem, LibraryCall};
use crate::base::Result;
use crate::layout::{Dtype, View};
use crate::runtime::{Device, Work};
use spec::{Placement, Request};
use std::sync::Arc;

/// `spec` was made from these two views. There is no ticket if they are empty.
#[inline]
pub fn run(work: &mut Work, spec: &Spec, input: View, output: View) -> Result<Option<Ticket>> {
    if output.layout.count() == 0 {
        return Ok(None);
    }
    let request =
        Request::new(spec, input, output, Placement::of(spec::library(work.device())?.facts(), spec, input, output));
    let entry = cache::find(work, &request)?;
    entry.plan()?.run(work, input, output).map(|()| Some(entry.ticket))
}

/// For the device and the very views that `run` gave the ticket for. `None` if their recipe is no longer cached.
#[inline(always)]
pub fn run_again(work: &mut Work, ticket: Ticket, input: View, output: View) -> Option<Result<()>> {
    let entry = cache::RECIPES.find_again(work.device(), ticket)?;
    Some(entry.plan().and_then(|recipe| recipe.run(work, input, output)))
}

/// An unscaled, uncached transform of a dense batch, which loads or stores through callbacks. Also gives the size of
/// its work area.
#[allow(clippy::too_many_arguments)]
pub fn plan_linked(
    device: &'static Device,
    input: Dtype,
    output: Dtype,
    length: i64,
    batch: i64,
    inverse: bool,
    load: Option<&Callback>,
    store: Option<&Callback>,
) -> Result<(Arc<dyn LibraryCall>, u64)> {
    if input != output && spec::library(device)?.facts().mixes_real_rows(length, batch) {
        bail!(Unsupported, "the library would mix real rows of the odd length {length}");
    }
    let axes = [Dimension { length, strides: [1, 1] }].into_iter().collect();
    let mut problem = FftProblem {
        dtypes: [input, output],
        inverse,
        axes,
        batch: [].into_iter().collect(),
        in_place: false,
        factor: 1.0,
    };
    problem.batch.push(Dimension { length: batch, strides: [0, 1].map(|side| problem.stored_length(0, side)) });
    let planned = planner::plan_call(device, &problem, [load, store])?;
    cache::RECIPES.count_created(device);
    Ok((planned.call, planned.work_bytes))
}
