//! Operations that need no text.

use super::arguments::with_arguments;
use super::boundary::{self, guard};
use super::constants::{SPRY_ARG_MARK, SPRY_ARG_SCALAR};
use super::error::spry_error;
use super::objects;
use super::target::{Mode, Target};
use super::types::{spry_arg, spry_buffer, spry_stream};
use crate::base::Result;
use crate::layout::View;
use crate::ops::{self, Argument, CopyElements, Extreme, Fill, Kernel};
use crate::runtime::Buffer;

pub fn copy(target: &Target, source: &Buffer, destination: &Buffer, mode: Mode) -> Result<()> {
    let device = target.stream().device();
    if source.storage.reaches(device) == destination.storage.reaches(device) {
        return target.issue(mode, &CopyElements, &[source, destination].map(Argument::Buffer));
    }
    let stream = target.live("a copy between devices")?;
    source.storage.require_placed().and(destination.storage.require_placed()).and(destination.require_writable())?;
    ops::check_copy(source.view(), destination.view())?;
    if mode == Mode::DryRun { Ok(()) } else { ops::copy_between_devices(stream, source, destination) }
}

/// Copies between any layouts of one dtype. The source broadcasts, and is read as it was before the copy. The buffers
/// may be on two devices, and the stream on either. Waits only if one is on a GPU and the other in plain CPU memory.
#[unsafe(no_mangle)]
pub extern "C" fn spry_copy(stream: spry_stream, source: spry_buffer, destination: spry_buffer) -> *mut spry_error {
    guard(|| {
        copy(
            &*Target::of(stream)?,
            &*objects::buffer(source, "source")?,
            &*objects::buffer(destination, "destination")?,
            Mode::Perform,
        )
    })
}

/// Copies as `spry_copy` does on one device, converting as C++ does, but a float is clamped to an integer dtype's
/// range, with 0 for NaN. Complex to real is refused. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_cast(stream: spry_stream, source: spry_buffer, destination: spry_buffer) -> *mut spry_error {
    guard(|| {
        let (target, source, destination) =
            (Target::of(stream)?, objects::buffer(source, "source")?, objects::buffer(destination, "destination")?);
        ops::check_copy(View { dtype: destination.dtype, ..source.view() }, destination.view())?;
        let arguments = [&*source, &*destination].map(Argument::Buffer);
        if source.dtype == destination.dtype {
            return target.perform(&CopyElements, &arguments);
        }
        target.perform(&Kernel::elementwise(ops::cast_kernel(source.dtype, destination.dtype)?), &arguments)
    })
}

/// Sets every element of a buffer to a scalar, which is converted as a kernel's is. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_fill(stream: spry_stream, buffer: spry_buffer, scalar: spry_arg) -> *mut spry_error {
    guard(|| {
        let (target, buffer) = (Target::of(stream)?, objects::buffer(buffer, "buffer")?);
        require!(
            matches!(scalar.kind, SPRY_ARG_SCALAR | SPRY_ARG_MARK),
            "scalar: kind {} was given; expected a scalar",
            scalar.kind
        );
        with_arguments(&[scalar], |_| false, |scalar| target.perform(&Fill, &[scalar[0], Argument::Buffer(&buffer)]))
    })
}

/// A sum, or with `extreme` the least or greatest element.
///
/// # Safety
/// `axes` is as the header requires.
unsafe fn reduce(
    stream: spry_stream,
    [input, out]: [spry_buffer; 2],
    axes: *const i32,
    count: usize,
    extreme: Option<Extreme>,
) -> *mut spry_error {
    guard(|| {
        let (target, input, out) = (Target::of(stream)?, objects::buffer(input, "in")?, objects::buffer(out, "out")?);
        // SAFETY: the caller's promise.
        let axes = unsafe { boundary::axes(axes, count)? };
        let (read, written) = (Argument::Buffer(&input), Argument::Buffer(&out));
        let Some(extreme) = extreme else {
            return target
                .perform(&Kernel { definition: ops::sum_kernel(input.dtype, out.dtype)?, axes }, &[read, written]);
        };
        require!(out.dtype == input.dtype, "out has dtype {}; expected {}, that of in", out.dtype, input.dtype);
        let (definition, start) = extreme.kernel(input.view(), axes)?;
        target.perform(&Kernel { definition, axes }, &[read, Argument::Scalar(start), written])
    })
}

/// Sums over axes as `spry_reduce` takes them, in `out`'s dtype, or in float32 if that is a 16-bit float. Does not
/// wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_sum(
    stream: spry_stream,
    r#in: spry_buffer,
    out: spry_buffer,
    axes: *const i32,
    axis_count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { reduce(stream, [r#in, out], axes, axis_count, None) }
}

/// Finds the least element over axes as `spry_sum` takes them, or NaN if there is one. Complex dtypes and empty axes
/// are refused. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_min(
    stream: spry_stream,
    r#in: spry_buffer,
    out: spry_buffer,
    axes: *const i32,
    axis_count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { reduce(stream, [r#in, out], axes, axis_count, Some(Extreme::Least)) }
}

/// Finds the greatest element over axes as `spry_sum` takes them, or NaN if there is one. Complex dtypes and empty axes
/// are refused. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_max(
    stream: spry_stream,
    r#in: spry_buffer,
    out: spry_buffer,
    axes: *const i32,
    axis_count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { reduce(stream, [r#in, out], axes, axis_count, Some(Extreme::Greatest)) }
}
