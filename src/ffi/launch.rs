//! Running kernels.

use super::arguments::{Arguments, Held, MAX_ARGUMENTS, with_arguments, writes};
use super::boundary::{self, array, guard, produce_text, read_struct, text};
use super::constants::{SPRY_ARG_BUFFER, SPRY_ARG_HOST};
use super::error::spry_error;
use super::kernel::define;
use super::objects::{Kernel, buffer};
use super::target::Target;
use super::types::{spry_arg, spry_buffer, spry_grid, spry_kernel, spry_kernel_options, spry_stream};
use super::unpinned;
use crate::backend::{Dialect, Grid};
use crate::base::Result;
use crate::kernel::Operands;
use crate::layout::Axes;
use crate::ops::{self, Argument, Resolved, Whole};
use crate::runtime::Work;
use std::borrow::Cow;
use std::ffi::c_char;

const MAX_THREADS: u64 = 1024;
const MAX_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// # Safety
/// `args` is as the header requires.
#[inline]
unsafe fn given<'a>(args: *const spry_arg, count: usize) -> Result<&'a [spry_arg]> {
    // SAFETY: the caller's promise.
    unsafe { array(args, count, MAX_ARGUMENTS, "args") }
}

#[inline(never)]
fn perform(target: &Target, kernel: ops::Kernel, args: &[spry_arg]) -> Result<()> {
    with_arguments(args, writes(&kernel), |arguments| target.perform(&kernel, arguments))
}

/// `axes` are `None` for an elementwise kernel.
#[inline(always)]
fn launch(stream: spry_stream, kernel: spry_kernel, args: &[spry_arg], axes: Option<Axes>) -> Result<()> {
    // SAFETY: it takes no host data.
    unsafe { unpinned::launch::<false>(stream, kernel, args, axes) }
        .unwrap_or_else(|| launch_pinned(stream, kernel, args, axes))
}

#[inline(never)]
fn launch_pinned(stream: spry_stream, kernel: spry_kernel, args: &[spry_arg], axes: Option<Axes>) -> Result<()> {
    let (target, kernel) = (Target::of(stream)?, Kernel::of(kernel)?);
    let definition = kernel.definition(Some(axes.is_some()))?;
    perform(&target, ops::Kernel { definition, axes: axes.unwrap_or(Axes::NONE) }, args)
}

/// # Safety
/// Host data in `args` is as the header requires.
#[inline(never)]
unsafe fn launch_on_host_data(stream: spry_stream, kernel: spry_kernel, args: &[spry_arg]) -> Result<()> {
    let (target, kernel) = (Target::of(stream)?, Kernel::of(kernel)?);
    let (stream, kernel) =
        (target.live("a launch that waits")?, ops::Kernel::elementwise(kernel.definition(Some(false))?));
    let mut held = Held::default();
    let mut arguments = Arguments::new();
    let mut resolved = Resolved::default();
    held.resolve(args, true, writes(&kernel), &mut arguments)?;
    resolved.fill(stream.device(), &kernel, &arguments)?;
    let on_host = args.iter().rfold(0, |bits, arg| bits << 1 | u64::from(arg.kind == SPRY_ARG_HOST));
    // SAFETY: the caller's promise, and views of host data are contiguous.
    unsafe { ops::run_on_host_data(&mut stream.work(&resolved.accesses), &kernel, &resolved.operands, on_host) }
}

/// Calls `body` with arguments that only stand for their dtypes, layouts and alignment.
fn with_examples<R>(
    kernel: &ops::Kernel,
    args: &[spry_arg],
    body: impl FnOnce(&[Argument], Operands) -> Result<R>,
) -> Result<R> {
    let mut held = Held::default();
    let mut arguments = Arguments::new();
    held.resolve(args, true, writes(kernel), &mut arguments)?;
    body(&arguments, arguments.iter().map(Argument::operand).collect::<Result<_>>()?)
}

/// Runs an elementwise kernel. `args` are the inputs, the outputs, and then a size if no buffer gives the shape.
/// Does not wait, unless the kernel is checked, or this is the first launch of new code, which the driver loads only
/// when the GPU is idle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_launch(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    guard(|| launch(stream, kernel, unsafe { given(args, count)? }, None))
}

/// Runs a reduction over `axes`. Outputs lack the reduced axes, or keep them with length 1. Negative axes count from
/// the end, a repeated one is refused, a count of 0 means none and `SPRY_ALL_AXES` means all. Waits only as
/// `spry_launch` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_reduce(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
    axes: *const i32,
    axis_count: usize,
) -> *mut spry_error {
    guard(|| {
        // SAFETY: the pointers are as the header requires.
        let (args, axes) = unsafe { (given(args, count)?, boundary::axes(axes, axis_count)?) };
        launch(stream, kernel, args, Some(axes))
    })
}

/// Does the work of `spry_kernel_create`, `spry_launch` and `spry_kernel_free` in one call. Waits only as `spry_launch`
/// does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_launch_text(
    stream: spry_stream,
    inputs: *const c_char,
    outputs: *const c_char,
    operation: *const c_char,
    options: *const spry_kernel_options,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    guard(|| unsafe {
        let (target, definition) = (Target::of(stream)?, define(inputs, outputs, [(operation, "operation")], options)?);
        perform(&target, ops::Kernel::elementwise(&definition), given(args, count)?)
    })
}

/// Runs a kernel as `spry_launch` does, but any argument may be `spry_arg_host`, an array of rank 1. Waits for the
/// stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_launch_host(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer and the host data are as the header requires.
    guard(|| unsafe {
        let args = given(args, count)?;
        unpinned::launch::<true>(stream, kernel, args, None)
            .unwrap_or_else(|| launch_on_host_data(stream, kernel, args))
    })
}

fn checked_grid(grid: &spry_grid) -> Result<Grid> {
    let filled = |[x, y, z]: [u32; 3]| [x, y.max(1), z.max(1)];
    let (blocks, threads) = (filled(grid.blocks), filled(grid.threads));
    let in_block = threads.iter().fold(1u64, |all, &side| all.saturating_mul(side.into()));
    require!((1..=MAX_THREADS).contains(&in_block), "grid->threads is {threads:?}; expected 1 to {MAX_THREADS} in all");
    require!(
        blocks.iter().zip(MAX_BLOCKS).all(|(&side, most)| side <= most),
        "grid->blocks is {blocks:?}; expected at most {MAX_BLOCKS:?}"
    );
    require!(grid.shared_bytes <= 1 << 20, "grid->shared_bytes is {}, more than any GPU has", grid.shared_bytes);
    Ok(Grid { blocks, threads, shared_bytes: grid.shared_bytes as u32, elastic: false })
}

/// Runs a whole CUDA kernel. A buffer passes as a pointer to its first element, and counts as written unless it is a
/// `spry_arg_const_buffer`; a scalar passes in its own dtype, and a size as 64 bits. Waits only as `spry_launch` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_launch_grid(
    stream: spry_stream,
    kernel: spry_kernel,
    grid: *const spry_grid,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    guard(|| {
        // SAFETY: the pointers are as the header requires, and a grid is only integers.
        let (target, grid, args) = unsafe { (Target::of(stream)?, read_struct(grid, "grid")?, given(args, count)?) };
        let kernel = Kernel::of(kernel)?;
        let Kernel::Whole(whole) = &*kernel else { return Err(kernel.misused()) };
        let written = args.iter().map(|arg| arg.kind == SPRY_ARG_BUFFER).collect();
        let whole = Whole { kernel: Cow::Borrowed(whole), grid: checked_grid(&grid)?, written };
        with_arguments(args, writes(&whole), |arguments| target.perform(&whole, arguments))
    })
}

/// Copies a contiguous buffer to the start of a `__constant__` or `__device__` variable of a whole CUDA kernel, in the
/// stream's order. Kernels with the same code, entry and options may share their variables. Waits only as
/// `spry_launch` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_cuda_kernel_set(
    stream: spry_stream,
    kernel: spry_kernel,
    name: *const c_char,
    value: spry_buffer,
) -> *mut spry_error {
    guard(|| {
        // SAFETY: the pointer is as the header requires.
        let (target, name, kernel) = (Target::of(stream)?, unsafe { text(name, "name")? }, Kernel::of(kernel)?);
        let Kernel::Whole(whole) = &*kernel else { return Err(kernel.misused()) };
        let value = buffer(value, "value")?;
        target.perform(
            &ops::SetVariable { kernel: whole.clone(), name: name.trim().to_owned() },
            &[Argument::Buffer(&value)],
        )
    })
}

/// Compiles and loads what a launch with such arguments would need, and runs nothing. `axes` matter only to a
/// reduction, and `args` not to a whole kernel. Waits if the driver does, to load new code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_kernel_warm(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
    axes: *const i32,
    axis_count: usize,
) -> *mut spry_error {
    guard(|| {
        // SAFETY: the pointers are as the header requires.
        let (target, args, axes) =
            unsafe { (Target::of(stream)?, given(args, count)?, boundary::axes(axes, axis_count)?) };
        let mut work = Work::dry_run(target.stream());
        let kernel = Kernel::of(kernel)?;
        let kernel = match &*kernel {
            Kernel::Whole(whole) => return whole.load(&mut work).map(drop),
            Kernel::Text(definition) => ops::Kernel { definition, axes },
        };
        with_examples(&kernel, args, |arguments, operands| {
            for (position, argument) in arguments.iter().enumerate() {
                argument.check(work.device(), writes(&kernel)(position))?;
            }
            kernel.warm(&mut work, &operands)
        })
    })
}

/// Gives the source of the variant that such arguments get, for `spry_string_free`. `dialect` is "cpu", "cuda" or
/// "hip"; the buffers may be on any device, and no compiler or GPU is needed. The first line describes the variant.
/// Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_kernel_source(
    dialect: *const c_char,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
    axes: *const i32,
    axis_count: usize,
    out: *mut *mut c_char,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce_text(out, || {
            let (dialect, args, axes) =
                (Dialect::named(&text(dialect, "dialect")?)?, given(args, count)?, boundary::axes(axes, axis_count)?);
            let kernel = Kernel::of(kernel)?;
            let definition = kernel.definition(None)?;
            with_examples(&ops::Kernel { definition, axes }, args, |_, operands| {
                definition.source(dialect, &operands, axes)
            })
        })
    }
}
