//! Running kernels.

use super::arguments::{Arguments, Held, MOST_ARGUMENTS, with_arguments, writes};
use super::boundary::{self, array, guard, produce_text, read_struct, text};
use super::constants::SPRY_ARG_BUFFER;
use super::error::spry_error;
use super::kernel::define;
use super::objects::{Kernel, Target};
use super::repeat::{Repeat, host_places};
use super::types::{spry_arg, spry_grid, spry_kernel, spry_kernel_options, spry_stream};
use crate::backend::{Dialect, Grid};
use crate::base::Result;
use crate::kernel::{self, Definition, Value};
use crate::layout::Axes;
use crate::program::{Action, Argument, Resolved};
use crate::runtime::{Stream, Work};
use std::ffi::c_char;
use std::sync::Arc;

const MOST_THREADS: u64 = 1024;
const MOST_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// # Safety
/// `args` is as the header requires.
#[inline]
unsafe fn given<'a>(args: *const spry_arg, count: usize) -> Result<&'a [spry_arg]> {
    // SAFETY: the caller's promise.
    unsafe { array(args, count, MOST_ARGUMENTS, "args") }
}

#[inline(never)]
fn launch(target: &Target, definition: &Arc<Definition>, args: &[spry_arg], axes: Axes) -> Result<()> {
    with_arguments(args, writes(definition), |arguments| target.perform(Action::Kernel(definition, axes), arguments))
}

/// With `takes_host`, it waits.
///
/// # Safety
/// `args` is as the header requires.
#[inline(always)]
unsafe fn launch_elementwise(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
    takes_host: bool,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        let args = given(args, count)?;
        let mut entry = Kernel::borrow(kernel)?;
        let (kernel, repeat) = entry.parts();
        match repeat.launch_again(stream, args, takes_host) {
            Some(outcome) => outcome,
            None => launch_pinned(stream, kernel, repeat, args, takes_host),
        }
    }
}

#[inline(never)]
unsafe fn launch_pinned(
    handle: spry_stream,
    kernel: &Kernel,
    repeat: &mut Repeat,
    args: &[spry_arg],
    takes_host: bool,
) -> Result<()> {
    let target = Target::of(handle)?;
    if matches!(*target, Target::Recorder(_)) && !takes_host {
        return launch(&target, kernel.definition(Some(false))?, args, Axes::NONE);
    }
    let stream = target.live("a launch that waits")?;
    // SAFETY: the caller's promise.
    unsafe {
        match repeat.launch(handle, stream, args, takes_host) {
            Some(outcome) => outcome,
            None => launch_the_whole_way(stream, kernel, repeat, args, takes_host),
        }
    }
}

#[inline(never)]
unsafe fn launch_the_whole_way(
    stream: &Stream,
    kernel: &Kernel,
    repeat: &mut Repeat,
    args: &[spry_arg],
    takes_host: bool,
) -> Result<()> {
    let definition = kernel.definition(Some(false))?;
    let mut held = Held::default();
    let mut arguments = Arguments::new();
    let mut resolved = Resolved::default();
    held.resolve(args, takes_host, writes(definition), &mut arguments)?;
    Action::Kernel(definition, Axes::NONE).resolve(stream.device(), &arguments, &mut resolved)?;
    let mut work = stream.work(&resolved.accesses);
    if takes_host {
        // SAFETY: the caller's promise, and views of host data are contiguous.
        unsafe { kernel::launch_on_host_data(&mut work, definition, &resolved.values, host_places(args))? };
    } else {
        kernel::run(&mut work, definition, &resolved.values, Axes::NONE)?;
    }
    work.pause();
    repeat.observe(stream, definition, args, &resolved.values);
    Ok(())
}

/// Calls `body` with arguments that only stand for their dtypes, layouts and alignment.
fn with_examples<R>(
    definition: &Definition,
    args: &[spry_arg],
    body: impl FnOnce(&[Argument], &[Value]) -> Result<R>,
) -> Result<R> {
    let mut held = Held::default();
    let mut arguments = Arguments::new();
    held.resolve(args, true, writes(definition), &mut arguments)?;
    let values = arguments.iter().map(Argument::value).collect::<Result<Vec<_>>>()?;
    body(&arguments, &values)
}

/// `args` are the inputs, the outputs, and then a size if no buffer gives the shape. Does not wait, unless it is
/// checked, or is the first launch of new code, which the driver loads only when the GPU is idle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_launch(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    guard(|| unsafe { launch_elementwise(stream, kernel, args, count, false) })
}

/// Outputs lack the reduced axes, or keep them with length 1. Negative axes count from the end, a repeated one is
/// refused, a count of 0 means none and `SPRY_ALL_AXES` means all. Waits only as `spry_launch` does.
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
        let (target, args, axes) =
            unsafe { (Target::of(stream)?, given(args, count)?, boundary::axes(axes, axis_count)?) };
        Kernel::with(kernel, |kernel| launch(&target, kernel.definition(Some(true))?, args, axes))
    })
}

/// `spry_kernel_create`, `spry_launch` and `spry_kernel_free` in one call. Waits only as `spry_launch` does.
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
        launch(
            &*Target::of(stream)?,
            &define(inputs, outputs, [(operation, "operation")], options)?,
            given(args, count)?,
            Axes::NONE,
        )
    })
}

/// As `spry_launch`, but any argument may be `spry_arg_host`, an array of rank 1. Waits for the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_launch_host(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    // SAFETY: the pointer and the host data are as the header requires.
    guard(|| unsafe { launch_elementwise(stream, kernel, args, count, true) })
}

fn checked_grid(grid: &spry_grid) -> Result<Grid> {
    let filled = |[x, y, z]: [u32; 3]| [x, y.max(1), z.max(1)];
    let (blocks, threads) = (filled(grid.blocks), filled(grid.threads));
    let in_block = threads.iter().fold(1u64, |all, &side| all.saturating_mul(side.into()));
    require!(
        (1..=MOST_THREADS).contains(&in_block),
        "grid->threads is {threads:?}; expected 1 to {MOST_THREADS} in all"
    );
    require!(
        blocks.iter().zip(MOST_BLOCKS).all(|(&side, most)| side <= most),
        "grid->blocks is {blocks:?}; expected at most {MOST_BLOCKS:?}"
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
        Kernel::with(kernel, |kernel| {
            let Kernel::Whole(whole) = kernel else { return Err(kernel.misused()) };
            let action = Action::Whole(whole, checked_grid(&grid)?);
            with_arguments(
                args,
                |index| args[index].kind == SPRY_ARG_BUFFER,
                |arguments| target.perform(action, arguments),
            )
        })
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
        let mut work = Work::rehearsal(target.stream());
        Kernel::with(kernel, |kernel| match kernel {
            Kernel::Whole(whole) => whole.load(&mut work).map(drop),
            Kernel::Text(definition) => with_examples(definition, args, |arguments, values| {
                arguments.iter().try_for_each(|argument| argument.check(work.device()))?;
                kernel::warm(&mut work, definition, values, axes)
            }),
        })
    })
}

/// The source of the variant that such arguments get, for `spry_string_free`. `dialect` is "cpu", "cuda" or "hip"; the
/// buffers may be on any device, and no compiler or GPU is needed. The first line describes the variant. Does not wait.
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
            Kernel::with(kernel, |kernel| {
                let definition = kernel.definition(None)?;
                with_examples(definition, args, |_, values| kernel::source(dialect, definition, values, axes))
            })
        })
    }
}
