//! Functions, loops and branches.

use super::arguments::{Arguments, Held, MAX_ARGUMENTS, host_data};
use super::body::Callback;
use super::boundary::{array, guard, produce, produce_text};
use super::constants::{SPRY_ARG_HOST, SPRY_MAX_RESULTS};
use super::error::spry_error;
use super::objects::{self, FUNCTIONS};
use super::results::{ResultList, deliver};
use super::target::Target;
use super::types::{spry_arg, spry_body, spry_buffer, spry_function, spry_release, spry_stream};
use super::values::HeldValue;
use crate::array::{Context, Value, control, creation};
use crate::base::Result;
use crate::ops::{self, Argument};
use crate::program::{Call, Function, Results, call_if_warm};
use crate::runtime::{self, Buffer};
use smallvec::SmallVec;
use std::ffi::{c_char, c_void};

/// Tells the application that its body will not be called again.
struct Farewell(spry_release, usize);

impl Drop for Farewell {
    fn drop(&mut self) {
        let &mut Self(Some(release), context) = self else { return };
        // SAFETY: the application gave this callback and context for this one call.
        runtime::release_soon(Box::new(move || unsafe { release(context as _) }));
    }
}

/// Calls `body` with a call's arguments, of which host data has become buffers.
///
/// # Safety
/// `args` and its host data are as the header requires.
#[inline]
unsafe fn with_uploaded<R>(
    cx: Context,
    args: *const spry_arg,
    count: usize,
    body: impl FnOnce(&[Argument]) -> Result<R>,
) -> Result<R> {
    let (mut held, mut uploads) = (Held::default(), SmallVec::<[Buffer; 2]>::new());
    let mut arguments = Arguments::new();
    // SAFETY: the caller's promise.
    held.resolve(unsafe { array(args, count, MAX_ARGUMENTS, "args")? }, true, |_| false, &mut arguments)?;
    for (index, argument) in arguments.iter().enumerate() {
        match (argument, cx) {
            (Argument::Host(view), _) => {
                // SAFETY: the caller's promise, and a view of host data is contiguous.
                uploads.push(unsafe { cx.upload(view.dtype, view.layout.shape(), view.pointer())? })
            }
            (Argument::Size(_), _) | (Argument::Mark(..), Context::Stream(_)) => {
                bail!(Argument, "args[{index}] is a size or a mark; expected a buffer, a scalar or host data")
            }
            _ => {}
        }
    }
    let on_host = arguments.iter_mut().filter(|argument| matches!(argument, Argument::Host(_)));
    on_host.zip(&uploads).for_each(|(argument, upload)| *argument = Argument::Buffer(upload));
    body(&arguments)
}

#[inline]
fn call(
    cx: Context,
    function: spry_function,
    arguments: &[Argument],
    accept: &dyn Fn(&[Buffer]) -> Result<()>,
    is_for_host: bool,
) -> Result<Results> {
    let stream = match cx {
        Context::Stream(stream) => stream,
        Context::Recorder(recorder) => {
            return Ok(FUNCTIONS.get(function.id, "function")?.record(recorder, arguments)?.into_iter().collect());
        }
    };
    let (call, mut results) = (Call { stream, arguments, accept, is_for_host }, Results::new());
    // Threads that share a function would contend for its pin, so a warm call takes none.
    let serial = FUNCTIONS.locate(function.id).and_then(|handle| handle.tag());
    if serial.map(|serial| call_if_warm(serial, &call, &mut results)).transpose()? != Some(true) {
        FUNCTIONS.get(function.id, "function")?.call(&call, &mut results)?;
    }
    Ok(results)
}

/// Creates a function. spry calls `body` with `context` once for each signature, on whichever thread first calls the
/// function with it. `release`, which may be NULL, is called once the function is freed and no call uses it, but not if
/// this call fails. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_function_create(
    body: spry_body,
    context: *mut c_void,
    release: spry_release,
    out: *mut spry_function,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce(out, || {
            let callback = Callback::new(body, context, "body")?;
            let make = || {
                let farewell = Farewell(release, context as usize);
                Ok(Box::new(Function::new(Box::new(move |recorder, inputs| {
                    let _kept = &farewell;
                    callback.call(recorder, inputs)
                }))))
            };
            FUNCTIONS.insert_with(make).map(|id| spry_function { id })
        })
    }
}

/// Calls a function. An argument is a buffer, a scalar, or host data, which is copied and counts as an array of rank 1.
/// The results are new handles. `out` has room for `capacity` of them, and `*result_count` gets their number, even if
/// that is too many; if `result_count` is NULL there must be exactly `capacity`. On a recorder, the function's steps
/// are recorded. Waits only to compile and plan for a new signature, and as `spry_buffer_write` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_function_call(
    stream: spry_stream,
    function: spry_function,
    args: *const spry_arg,
    count: usize,
    out: *mut spry_buffer,
    capacity: usize,
    result_count: *mut usize,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        deliver(ResultList { out, capacity, count: result_count }, stream, |target, list| {
            let (cx, accept) = (target.context(), |results: &[Buffer]| list.announce(results.len()));
            with_uploaded(cx, args, count, |arguments| call(cx, function, arguments, &accept, false))
        })
    }
}

/// Calls a function as `spry_function_call` does, and copies each result in C order to one `spry_arg_host` of
/// `results`, which has its dtype and its number of elements. Waits for the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_function_call_host(
    stream: spry_stream,
    function: spry_function,
    args: *const spry_arg,
    count: usize,
    results: *const spry_arg,
    result_count: usize,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires, and each result has been checked against its room.
    guard(|| unsafe {
        let (target, rooms) = (Target::of(stream)?, array(results, result_count, SPRY_MAX_RESULTS, "results")?);
        let (stream, cx) = (target.live("a call that waits")?, target.context());
        let accept = |results: &[Buffer]| check_rooms(results, rooms);
        let results = with_uploaded(cx, args, count, |arguments| call(cx, function, arguments, &accept, true))?;
        ops::read_buffers(stream, &results, rooms.iter().map(|room| room.bits[0]))
    })
}

fn check_rooms(results: &[Buffer], rooms: &[spry_arg]) -> Result<()> {
    require!(results.len() == rooms.len(), "there are {} results; expected {}", results.len(), rooms.len());
    for (index, (result, room)) in results.iter().zip(rooms).enumerate() {
        require!(room.kind == SPRY_ARG_HOST, "results[{index}] has kind {}; expected host data", room.kind);
        let (dtype, _, layout) = host_data(room).map_err(|error| error.within(format_args!("results[{index}]")))?;
        let (given, expected) = (layout.count(), result.layout.count());
        require!(
            (dtype, given) == (result.dtype, expected),
            "results[{index}] has {given} {dtype}; expected {expected} {}, for shape {:?}",
            result.dtype,
            result.layout.shape()
        );
    }
    Ok(())
}

/// Traces, compiles and plans what a call with such arguments would need, and runs nothing. A bundle that is saved
/// afterwards has that code. May wait, as a first launch does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_function_warm(
    stream: spry_stream,
    function: spry_function,
    args: *const spry_arg,
    count: usize,
) -> *mut spry_error {
    guard(|| {
        let (target, function) = (Target::of(stream)?, FUNCTIONS.get(function.id, "function")?);
        let stream = target.live("warming a function")?;
        // SAFETY: the pointer is as the header requires.
        unsafe { with_uploaded(target.context(), args, count, |arguments| function.warm(stream, arguments)) }
    })
}

/// Describes what a call with such arguments runs, as `spry_program_describe` does. May wait, as a first launch does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_function_describe(
    stream: spry_stream,
    function: spry_function,
    args: *const spry_arg,
    count: usize,
    out: *mut *mut c_char,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce_text(out, || {
            let (target, function) = (Target::of(stream)?, FUNCTIONS.get(function.id, "function")?);
            let stream = target.live("describing a function")?;
            with_uploaded(target.context(), args, count, |arguments| function.describe(stream, arguments))
        })
    }
}

/// Frees a function and its traces. Its queued calls go on. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_function_free(function: spry_function) -> *mut spry_error {
    guard(|| FUNCTIONS.remove(function.id, "function"))
}

/// Buffers as they are, and scalars as arrays of rank 0.
///
/// # Safety
/// `args` is as the header requires.
unsafe fn as_arrays(cx: Context, args: *const spry_arg, count: usize, name: &str) -> Result<Vec<Buffer>> {
    let as_array = |held: &HeldValue| match (held, held.value(cx)) {
        (HeldValue::Buffer(buffer), Value::Array(_)) => Ok(Buffer::clone(buffer)),
        (_, scalar) => creation::full(cx, &[], scalar, None),
    };
    // SAFETY: the caller's promise.
    HeldValue::all(unsafe { array(args, count, SPRY_MAX_RESULTS, name)? }, name)?.iter().map(as_array).collect()
}

/// Replaces the state with the results of `body` for as long as `condition` gives true, and writes `count` new handles
/// for the last state to `out`. Both callbacks take the state, in which a scalar counts as an array of rank 0. The
/// condition gives one element, and the body keeps each dtype and shape. They are traced, so how often they are called
/// says nothing of how often the loop runs. Does not wait, unless the GPU's driver has no conditional nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_while_loop(
    stream: spry_stream,
    condition: spry_body,
    body: spry_body,
    context: *mut c_void,
    state: *const spry_arg,
    count: usize,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires, and the callbacks are not kept.
    unsafe {
        deliver(ResultList { out, capacity: count, count: std::ptr::null_mut() }, stream, |target, list| {
            let (condition, body) =
                (Callback::new(condition, context, "condition")?, Callback::new(body, context, "body")?);
            let (cx, state) = (target.context(), as_arrays(target.context(), state, count, "state")?);
            list.announce(count)?;
            let outcome = control::while_loop(
                cx,
                &|recorder, state| condition.call(recorder, state),
                &|recorder, state| body.call(recorder, state),
                &state,
            );
            outcome.map_err(|error| error.within("while_loop"))
        })
    }
}

/// Gives the results of `if_true` if the one element of `predicate` is true, and otherwise those of `if_false`. Both
/// are traced on the operands, and must give the same dtypes and shapes, but only one runs. The results are handed over
/// as those of `spry_function_call` are. Waits only as `spry_while_loop` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_cond(
    stream: spry_stream,
    predicate: spry_buffer,
    if_true: spry_body,
    if_false: spry_body,
    context: *mut c_void,
    operands: *const spry_arg,
    count: usize,
    out: *mut spry_buffer,
    capacity: usize,
    result_count: *mut usize,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires, and the callbacks are not kept.
    unsafe {
        deliver(ResultList { out, capacity, count: result_count }, stream, |target, _| {
            let (first, second) =
                (Callback::new(if_true, context, "if_true")?, Callback::new(if_false, context, "if_false")?);
            let (cx, predicate) = (target.context(), objects::buffer(predicate, "predicate")?);
            let outcome = control::cond(
                cx,
                &predicate,
                [&|recorder, inputs| first.call(recorder, inputs), &|recorder, inputs| second.call(recorder, inputs)],
                &as_arrays(cx, operands, count, "operands")?,
            );
            outcome.map_err(|error| error.within("cond"))
        })
    }
}
