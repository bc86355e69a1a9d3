//! What arrays need besides the table's operations: users' kernels as operations, promotion, and printing.

use super::arguments::MAX_ARGUMENTS;
use super::boundary::{self, array, produce, produce_text};
use super::constants::SPRY_ARG_SIZE;
use super::error::spry_error;
use super::objects::{self, Kernel};
use super::results::{ResultList, deliver};
use super::target::Target;
use super::types::{spry_arg, spry_buffer, spry_dtype, spry_kernel, spry_stream};
use super::values::{HeldValue, blame};
use crate::array::{Context, Value, apply, format, promotion, scan};
use crate::base::Result;
use crate::kernel::Definition;
use crate::layout::Dtype;
use crate::runtime::Buffer;
use std::ffi::c_char;

/// Applies an elementwise kernel or a reduction as an array operation. `args` are its inputs, and then a size if no
/// buffer gives the shape. Its outputs are new, and are handed over as the results of `spry_function_call` are; one
/// that the text reads starts as zeros. `axes` and `keepdims` matter only to a reduction. Waits only as `spry_launch`
/// does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_apply(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
    axes: *const i32,
    axis_count: usize,
    keepdims: bool,
    out: *mut spry_buffer,
    capacity: usize,
    result_count: *mut usize,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        let results = ResultList { out, capacity, count: result_count };
        with_kernel(stream, kernel, (args, count), results, |cx, definition, inputs, size| {
            apply::apply(cx, definition, inputs, size, boundary::axes(axes, axis_count)?, keepdims)
        })
    }
}

/// Applies a reduction as a scan: each output element is what it would make of the elements along `axis` up to there.
/// Its operator must be associative, and need not commute. `args` and the outputs are as in `spry_apply`. Waits only as
/// `spry_launch` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_scan(
    stream: spry_stream,
    kernel: spry_kernel,
    args: *const spry_arg,
    count: usize,
    axis: i32,
    out: *mut spry_buffer,
    capacity: usize,
    result_count: *mut usize,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        let results = ResultList { out, capacity, count: result_count };
        with_kernel(stream, kernel, (args, count), results, |cx, definition, inputs, size| {
            require!(size.is_none(), "args: a size was given; expected an array to give the shape");
            scan::scan(cx, definition, inputs, axis)
        })
    }
}

/// Delivers what `run` makes of a kernel, its inputs, and the size that may follow them.
///
/// # Safety
/// The pointers are as the header requires.
unsafe fn with_kernel(
    stream: spry_stream,
    kernel: spry_kernel,
    (args, count): (*const spry_arg, usize),
    results: ResultList,
    run: impl FnOnce(Context, &Definition, &[Value], Option<i64>) -> Result<Vec<Buffer>>,
) -> *mut spry_error {
    // SAFETY: the caller's promise.
    unsafe {
        deliver(results, stream, |target, list| {
            let kernel = Kernel::of(kernel)?;
            let (inputs, size) = match array(args, count, MAX_ARGUMENTS, "args")? {
                [inputs @ .., last] if last.kind == SPRY_ARG_SIZE => (inputs, Some(last.size())),
                inputs => (inputs, None),
            };
            let (cx, definition, held) = (target.context(), kernel.definition(None)?, HeldValue::all(inputs, "args")?);
            list.announce(definition.text.parameters.iter().filter(|parameter| parameter.output).count())?;
            let values: Vec<_> = held.iter().map(|held| held.value(cx)).collect();
            let outcome = run(cx, definition, &values, size);
            outcome.map_err(|error| blame(error, &definition.text.name, values.iter().map(ToString::to_string)))
        })
    }
}

/// Gives the dtype that arrays of `dtypes` and scalars of `scalar_dtypes` promote to together. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_result_type(
    dtypes: *const spry_dtype,
    count: usize,
    scalar_dtypes: *const spry_dtype,
    scalar_count: usize,
    out: *mut spry_dtype,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce(out, || {
            let of_arrays = array(dtypes, count, MAX_ARGUMENTS, "dtypes")?;
            let of_scalars = array(scalar_dtypes, scalar_count, MAX_ARGUMENTS, "scalar_dtypes")?;
            require!(count + scalar_count > 0, "no dtypes were given; expected at least one");
            let mut all = Vec::new();
            for (position, &code) in of_arrays.iter().chain(of_scalars).enumerate() {
                all.push((Dtype::from_code(code)?, position >= count));
            }
            Ok(promotion::result_type(all.into_iter()).into())
        })
    }
}

/// Gives a buffer's elements as NumPy prints them, for `spry_string_free`. Of more than 1,000 it shows those at the
/// edges. Waits for the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_format(
    stream: spry_stream,
    buffer: spry_buffer,
    out: *mut *mut c_char,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_text(out, || format::format(Target::of(stream)?.context(), &*objects::buffer(buffer, "buffer")?)) }
}
