//! Fourier transforms and their plans.

use super::boundary::{self, guard, produce_as};
use super::constants::SPRY_FFT_OVERWRITE_INPUT;
use super::error::spry_error;
use super::objects::{self, FFT_PLANS, Target};
use super::types::{spry_buffer, spry_fft_plan, spry_stream};
use crate::base::Result;
use crate::fft::{self, Plan, Spec, Ticket};
use crate::layout::Axes;
use crate::program::{Action, Argument};
use crate::runtime::{Access, Buffer, Stream, Work};
use std::cell::Cell;
use std::sync::Arc;

/// An input that may be overwritten counts as written.
fn arguments<'a>(spec: &Spec, input: &'a Buffer, output: &'a Buffer) -> [Argument<'a>; 2] {
    [Argument::Buffer { buffer: input, written: spec.overwrite_input }, Argument::written(output)]
}

#[inline(always)]
fn accesses<'a>(input: &'a Buffer, output: &'a Buffer, overwrites_input: bool) -> [Access<'a>; 2] {
    [Access { storage: &input.storage, writes: overwrites_input }, output.storage.writing()]
}

/// All that a transform on a stream is asked for. Buffers never change, so the same call needs no second check.
#[derive(Clone, Copy, PartialEq)]
struct Call {
    device: usize,
    buffers: [u64; 2],
    /// The direction, the norm and the flags.
    choices: [u32; 3],
    axis_count: usize,
    axes: [i32; 3],
}

const RECENT_CALLS: usize = 16;

thread_local! {
    static RECENT: [Cell<Option<(Call, Ticket)>>; RECENT_CALLS] = const { [const { Cell::new(None) }; RECENT_CALLS] };
}

impl Call {
    /// `None` if it lists too many axes to be remembered.
    #[inline(always)]
    fn new(stream: &Stream, buffers: [spry_buffer; 2], axes: Axes, choices: [u32; 3]) -> Option<Self> {
        let (axis_count, listed) = match axes {
            Axes::All => (usize::MAX, &[][..]),
            Axes::Listed(listed) => (listed.len(), listed),
        };
        let axes = std::array::from_fn(|index| listed.get(index).copied().unwrap_or(0));
        let buffers = buffers.map(|buffer| buffer.id);
        (listed.len() <= axes.len()).then_some(Self {
            device: stream.device().index,
            buffers,
            choices,
            axis_count,
            axes,
        })
    }

    #[inline]
    fn place(&self) -> usize {
        self.buffers[0].wrapping_mul(2).wrapping_add(self.choices[0].into()) as usize % RECENT_CALLS
    }

    #[inline(always)]
    fn ticket(&self) -> Option<Ticket> {
        RECENT.with(|recent| recent[self.place()].get()).filter(|(call, _)| call == self).map(|(_, ticket)| ticket)
    }
}

#[inline(always)]
fn transform_now(stream: &Stream, handles: [spry_buffer; 2], axes: Axes, choices: [u32; 3]) -> Result<()> {
    let (input, output) = (objects::buffer(handles[0], "in")?, objects::buffer(handles[1], "out")?);
    let ([direction, norm, flags], call) = (choices, Call::new(stream, handles, axes, choices));
    let accesses = accesses(&input, &output, flags & SPRY_FFT_OVERWRITE_INPUT != 0);
    let mut work = stream.work(&accesses);
    if let Some(ticket) = call.and_then(|call| call.ticket())
        && let Some(outcome) = fft::run_again(&mut work, ticket, input.view(), output.view())
    {
        return outcome;
    }
    let spec = Spec::new(input.view(), output.view(), axes, direction, norm, flags)?;
    Action::Fft(&spec).check(stream.device(), &arguments(&spec, &input, &output))?;
    if let Some((call, ticket)) = call.zip(fft::run(&mut work, &spec, input.view(), output.view())?) {
        RECENT.with(|recent| recent[call.place()].set(Some((call, ticket))));
    }
    Ok(())
}

/// Checks a transform from one buffer to another, and hands it to `body`.
pub fn with_transform<R>(
    [input, output]: [spry_buffer; 2],
    axes: Axes,
    [direction, norm, flags]: [u32; 3],
    body: impl FnOnce(&Spec, &[Argument]) -> Result<R>,
) -> Result<R> {
    let (input, output) = (objects::buffer(input, "in")?, objects::buffer(output, "out")?);
    let spec = Spec::new(input.view(), output.view(), axes, direction, norm, flags)?;
    let arguments = arguments(&spec, &input, &output);
    body(&spec, &arguments)
}

/// What `numpy.fft` does, over axes as `spry_reduce` takes them; the other axes are the batch. `direction` is
/// `SPRY_FFT_*` and `norm` is `SPRY_NORM_*`. The dtypes say real or complex, and the last axis listed is the halved
/// one. Real to complex is forward and complex to real inverse, else refused; imaginary parts that must be zero are
/// ignored. The input changes only if it is the output. Does not wait, unless it must make a new plan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_fft(
    stream: spry_stream,
    r#in: spry_buffer,
    out: spry_buffer,
    axes: *const i32,
    axis_count: usize,
    direction: u32,
    norm: u32,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { spry_fft_with(stream, r#in, out, axes, axis_count, direction, norm, 0) }
}

/// As `spry_fft`, with `flags` 0 or `SPRY_FFT_OVERWRITE_INPUT`. Waits only as `spry_fft` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_fft_with(
    stream: spry_stream,
    r#in: spry_buffer,
    out: spry_buffer,
    axes: *const i32,
    axis_count: usize,
    direction: u32,
    norm: u32,
    flags: u32,
) -> *mut spry_error {
    guard(|| {
        // SAFETY: the pointer is as the header requires.
        let (target, axes) = (Target::of(stream)?, unsafe { boundary::axes(axes, axis_count)? });
        let (buffers, choices) = ([r#in, out], [direction, norm, flags]);
        match &*target {
            Target::Stream(stream) => transform_now(stream, buffers, axes, choices),
            recorder => {
                with_transform(buffers, axes, choices, |spec, arguments| recorder.perform(Action::Fft(spec), arguments))
            }
        }
    })
}

/// Plans what `spry_fft_with` would do, and runs nothing. The plan survives eviction from the cache, and serves any
/// buffers with these dtypes, shapes and strides, on any stream of the device. May wait, as planning does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_fft_plan_create(
    stream: spry_stream,
    r#in: spry_buffer,
    out: spry_buffer,
    axes: *const i32,
    axis_count: usize,
    direction: u32,
    norm: u32,
    flags: u32,
    plan: *mut spry_fft_plan,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce_as(plan, "plan", || {
            let (target, axes) = (Target::of(stream)?, boundary::axes(axes, axis_count)?);
            let (input, output) = (objects::buffer(r#in, "in")?, objects::buffer(out, "out")?);
            let spec = Spec::new(input.view(), output.view(), axes, direction, norm, flags)?;
            for (buffer, name) in [(&input, "in"), (&output, "out")] {
                buffer.storage.require_on(target.stream().device()).map_err(|error| error.within(name))?;
            }
            let plan = Plan::new(&mut Work::rehearsal(target.stream()), spec, input.view(), output.view())?;
            FFT_PLANS.insert(Arc::new(plan)).map(|id| spry_fft_plan { id })
        })
    }
}

/// Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_fft_plan_run(
    stream: spry_stream,
    plan: spry_fft_plan,
    r#in: spry_buffer,
    out: spry_buffer,
) -> *mut spry_error {
    guard(|| {
        let (target, plan) = (Target::of(stream)?, FFT_PLANS.get(plan.id, "plan")?);
        let (input, output) = (objects::buffer(r#in, "in")?, objects::buffer(out, "out")?);
        plan.check(target.stream().device(), input.view(), output.view())?;
        let (action, arguments) = (Action::Planned(&plan), arguments(plan.spec(), &input, &output));
        let Target::Stream(stream) = &*target else { return target.perform(action, &arguments) };
        action.check(stream.device(), &arguments)?;
        let accesses = accesses(&input, &output, plan.spec().overwrite_input);
        plan.run(&mut stream.work(&accesses), input.view(), output.view())
    })
}

/// Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_fft_plan_free(plan: spry_fft_plan) -> *mut spry_error {
    guard(|| FFT_PLANS.remove(plan.id, "plan"))
}

/// Empties every device's plan cache. Plan handles and programs keep theirs. Waits for work that uses those plans.
#[unsafe(no_mangle)]
pub extern "C" fn spry_fft_cache_clear() -> *mut spry_error {
    guard(|| {
        fft::clear_cache();
        Ok(())
    })
}
