//! The functions of `spry_array.h`, one for each entry of the table of operations.

mod kinds;

use super::boundary::{guard, produce};
use super::error::spry_error;
use super::free_list::EmptyBuffer;
use super::results::{ResultList, deliver, deliver_each};
use super::target::Target;
use super::types::{spry_arg, spry_buffer, spry_stream};
use super::values::{HeldValue, blame};
use crate::array::ufunc::Ufunc;
use crate::array::{
    Context, Value, arithmetic, assignment, creation, fft, gather, histogram, joining, keys, linalg, pad, product,
    quantile, random, reduce, scan, search, select, signal, softmax, sort, ufuncs, unique, views,
};
use crate::base::Result;
use kinds::{Kind, List};

/// # Safety
/// `out` is NULL or writable.
#[inline(never)]
unsafe fn call_elementwise<const N: usize>(
    stream: spry_stream,
    ufunc: &Ufunc,
    operands: [(spry_arg, &str); N],
    out: *mut spry_buffer,
) -> *mut spry_error {
    let call = || {
        let target = Target::for_arrays(stream)?;
        let mut held = [const { HeldValue::NONE }; N];
        for (held, (arg, name)) in held.iter_mut().zip(&operands) {
            *held = HeldValue::new(arg, name).map_err(|error| error.within(ufunc.name))?;
        }
        let cx = target.context();
        let values = held.each_ref().map(|held| held.value(cx));
        apply(&target, ufunc, &values).map_err(|error| blame(error, ufunc.name, values.map(|value| value.to_string())))
    };
    // SAFETY: the caller's promise.
    unsafe { produce(out, call) }
}

/// On a stream, the result is made in the place of a buffer that was freed, which spares moving it.
#[inline(always)]
fn apply(target: &Target, ufunc: &Ufunc, values: &[Value]) -> Result<spry_buffer> {
    let cx = target.context();
    if let Context::Stream(stream) = cx
        && let Some(empty) = EmptyBuffer::take()
    {
        let call = ufunc.prepare(values)?;
        let id = empty.fill_with(stream.core, call.dtype, &call.shape, |result| call.fill(cx, values, result))?;
        return Ok(spry_buffer { id });
    }
    target.new_buffer(ufunc.call(cx, values)?)
}

/// Exports one elementwise function. That of one operand takes a buffer, and that of two takes arguments.
macro_rules! export_elementwise {
    ($name:ident, $x:ident) => {
        export_elementwise!(@ $name, [$x: spry_buffer], [(spry_arg::of_buffer($x), stringify!($x))]);
    };
    ($name:ident, $x1:ident, $x2:ident) => {
        export_elementwise!(@ $name, [$x1: spry_arg, $x2: spry_arg], [($x1, stringify!($x1)), ($x2, stringify!($x2))]);
    };
    (@ $name:ident, [$($parameter:ident: $raw:ty),+], $operands:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("spry_array_", stringify!($name)))]
            unsafe extern "C" fn export(
                stream: spry_stream,
                $($parameter: $raw,)+
                out: *mut spry_buffer,
            ) -> *mut spry_error {
                // SAFETY: the pointer is as the header requires.
                unsafe { call_elementwise(stream, &ufuncs::$name, $operands, out) }
            }
        };
    };
}

/// Exports any other operation. It takes the parameters one at a time, and gathers their C forms in the first brackets.
/// In the second it gathers their names, their kinds and their raw values.
macro_rules! export_other {
    ($head:tt [$($c:tt)*] [$($all:tt)*] $name:ident: [$kind:ident] $(= $default:expr)? $(, $($rest:tt)*)?) => {
        export_other!($head [$($c)* $name: *const <kinds::$kind as List>::Element, count: usize,]
            [$($all)* ($name, $kind, ($name, count))] $($($rest)*)?);
    };
    ($head:tt [$($c:tt)*] [$($all:tt)*] $name:ident: word = $default:literal $(, $($rest:tt)*)?) => {
        export_other!($head [$($c)* $name: *const std::ffi::c_char,]
            [$($all)* ($name, word, if $name.is_null() { concat!($default, "\0").as_ptr().cast() } else { $name })]
            $($($rest)*)?);
    };
    ($head:tt [$($c:tt)*] [$($all:tt)*] $name:ident: $kind:ident $(= $default:expr)? $(, $($rest:tt)*)?) => {
        export_other!($head [$($c)* $name: <kinds::$kind as Kind>::Raw,]
            [$($all)* ($name, $kind, $name)] $($($rest)*)?);
    };
    (($operation:ident, array, $work:path) $c:tt $all:tt) => {
        export_other!(@ $operation, $work, $c, $all, [out: *mut spry_buffer], |stream, run| {
            produce(out, || on_target(stream, |target| target.new_buffer(run(target.context())?)))
        });
    };
    (($operation:ident, arrays, $work:path) $c:tt $all:tt) => {
        export_other!(@ $operation, $work, $c, $all,
                      [out: *mut spry_buffer, capacity: usize, count: *mut usize], |stream, run| {
            deliver(ResultList { out, capacity, count }, stream, |target, _| run(target.context()))
        });
    };
    (($operation:ident, ($($result:ident),+), $work:path) $c:tt $all:tt) => {
        export_other!(@ $operation, $work, $c, $all, [$($result: *mut spry_buffer,)+], |stream, run| {
            deliver_each([$($result),+], stream, |target| run(target.context()))
        });
    };
    (($operation:ident, nothing, $work:path) $c:tt $all:tt) => {
        export_other!(@ $operation, $work, $c, $all, [], |stream, run| {
            guard(|| on_target(stream, |target| run(target.context())))
        });
    };
    (@ $operation:ident, $work:path, [$($c:tt)*], [$(($name:ident, $kind:ident, $raw:expr))+], [$($results:tt)*],
     |$stream:ident, $run:ident| $finish:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("spry_array_", stringify!($operation)))]
            #[allow(non_snake_case)]
            unsafe extern "C" fn export($stream: spry_stream, $($c)* $($results)*) -> *mut spry_error {
                let operation = stringify!($operation);
                // SAFETY: the pointers are as the header requires.
                unsafe {
                    let $run = |cx: Context| {
                        $(let $name = kinds::$kind::hold($raw, stringify!($name))
                            .map_err(|error| error.within(operation))?;)+
                        $work(cx, $(kinds::$kind::lend(cx, &$name)),+).map_err(|error| {
                            blame(error, operation, [$(kinds::$kind::show(cx, &$name)),+].into_iter().flatten())
                        })
                    };
                    $finish
                }
            }
        };
    };
}

fn on_target<R>(stream: spry_stream, call: impl FnOnce(&Target) -> Result<R>) -> Result<R> {
    call(&*Target::for_arrays(stream)?)
}

macro_rules! export {
    (
        elementwise { $($(#[$doc:meta])* $name:ident($($operand:ident),+) -> $rule:ident $texts:tt)+ }
        others { $($(#[$other_doc:meta])* $other:ident($($parameters:tt)+) -> $result:tt = $work:path;)+ }
    ) => {
        $(export_elementwise!($name, $($operand),+);)+
        $(export_other!(($other, $result, $work) [] [] $($parameters)+);)+
    };
}

with_operations!(export);
