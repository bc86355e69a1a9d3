//! Fourier transforms and their plans.

use super::boundary::{self, guard, produce_as};
use super::error::spry_error;
use super::objects::{self, FFT_PLANS};
use super::target::{Mode, Target};
use super::types::{spry_buffer, spry_fft_plan, spry_stream};
use crate::base::Result;
use crate::layout::Axes;
use crate::ops::Argument;
use crate::ops::fft::{self, HeldPlan, Spec, Transform};
use crate::runtime::Work;
use std::sync::Arc;

#[inline]
pub fn transform(
    target: &Target,
    mode: Mode,
    [input, output]: [spry_buffer; 2],
    axes: Axes,
    [direction, norm, flags]: [u32; 3],
) -> Result<()> {
    let (input, output) = (objects::buffer(input, "in")?, objects::buffer(output, "out")?);
    let spec = Spec::new(input.layout.rank(), axes, direction, norm, flags)?;
    target.issue(mode, &Transform::new(&spec), &[&*input, &*output].map(Argument::Buffer))
}

/// Transforms `in` to `out` as `numpy.fft` does, over axes as `spry_reduce` takes them; the other axes are the batch.
/// `direction` is `SPRY_FFT_FORWARD` or `SPRY_FFT_INVERSE`, and `norm` is one of `SPRY_NORM_*`. The dtypes say real or
/// complex, and the last axis listed is the halved one. Real to complex is forward and complex to real inverse, else
/// refused; imaginary parts that must be zero are ignored. The input changes only if it is the output. Does not wait,
/// unless it must make a new plan.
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

/// Transforms as `spry_fft` does, with `flags` 0 or `SPRY_FFT_OVERWRITE_INPUT`. Waits only as `spry_fft` does.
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
        transform(&target, Mode::Perform, [r#in, out], axes, [direction, norm, flags])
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
            let spec = Spec::new(input.layout.rank(), axes, direction, norm, flags)?;
            for (buffer, name) in [(&input, "in"), (&output, "out")] {
                buffer.storage.require_on(target.stream().device()).map_err(|error| error.within(name))?;
            }
            let plan = HeldPlan::new(&mut Work::dry_run(target.stream()), spec, input.view(), output.view())?;
            FFT_PLANS.insert(Arc::new(plan)).map(|id| spry_fft_plan { id })
        })
    }
}

/// Runs a plan on buffers with the dtypes, shapes and strides that it was made for. Does not wait.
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
        target.perform(&Transform::with_plan(&plan), &[&*input, &*output].map(Argument::Buffer))
    })
}

/// Frees a plan. Its queued transforms go on. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_fft_plan_free(plan: spry_fft_plan) -> *mut spry_error {
    guard(|| FFT_PLANS.remove(plan.id, "plan"))
}

/// Empties every device's plan cache. Plan handles and programs keep theirs. Waits until the dropped GPU plans are
/// destroyed, which is after the work that is already queued.
#[unsafe(no_mangle)]
pub extern "C" fn spry_fft_cache_clear() -> *mut spry_error {
    guard(|| {
        fft::clear_cache();
        Ok(())
    })
}
