//! Random numbers from a counter-based generator, which `prelude/random.hpp` has.
//!
//! A state is three uint64: the key, the number of the next block, and the stream. A draw first takes its blocks from
//! the state in a kernel of its own, so the draws of one function do not depend on each other, and can fuse.

use super::context::{Context, Value};
use super::creation::full;
use super::promotion::working;
use super::views::{Index, index};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Class, Dtype, Layout, Number, Scalar, checked_count};
use crate::ops::Kernel;
use crate::runtime::Buffer;

const DRAWS: &str = "spry_draws draws";
const SOURCE: &str = "uint64 key, uint64 counter, uint64 stream";

static SEED: Builtin = Builtin::new(
    "random_state",
    "S seed, R stream",
    "uint64 y",
    &["y = i == 0 ? seed : i == 1 ? 0 : (unsigned long long)stream"],
);
static ADVANCE: Builtin = Builtin::new(
    "advance",
    "uint64 blocks",
    "uint64 state, uint64 before",
    &["before = state; state += i == 1 ? blocks : 0"],
);
static BITS: Builtin =
    Builtin::new("random_bits", SOURCE, "uint32 y", &["y = draws.bits({key, counter, stream}, i)"]).preparing(DRAWS);
static UNIFORM: Builtin = Builtin::new(
    "random_uniform",
    "uint64 key, uint64 counter, uint64 stream, R low, R high, int32 digits",
    "T y",
    &["y = fma(high - low, draws.uniform<R>({key, counter, stream}, i, digits), low)"],
)
.preparing(DRAWS);
static NORMAL: Builtin = Builtin::new(
    "random_normal",
    "uint64 key, uint64 counter, uint64 stream, R loc, R scale",
    "T y",
    &["y = fma(scale, draws.normal<R>({key, counter, stream}, i), loc)"],
)
.preparing(DRAWS);
static INTEGERS: Builtin = Builtin::new(
    "random_integers",
    "uint64 key, uint64 counter, uint64 stream, uint64 low, uint64 range",
    "T y",
    &["y = T(low + draws.integer({key, counter, stream}, i, range))"],
)
.preparing(DRAWS);

pub fn random_state(cx: Context, seed: Value, stream: i64) -> Result<Buffer> {
    let is_integer = matches!(seed.dtype().class(), Class::Signed | Class::Unsigned) && seed.shape().is_empty();
    require!(is_integer, "seed is {seed}; expected one integer");
    map!(cx, SEED(seed, stream), Dtype::Uint64, &[3])
}

/// Takes the blocks for a shape, and runs a kernel on the state as it was and then `others`.
fn draw(
    cx: Context,
    state: &Buffer,
    (kernel, per_block): (&Builtin, u64),
    others: &[Value],
    dtype: Dtype,
    shape: &[i64],
) -> Result<Buffer> {
    let is_state = state.dtype == Dtype::Uint64 && state.layout.shape() == [3];
    require!(is_state, "state is {}; expected uint64 [3], as random_state makes it", Value::Array(state));
    let blocks = Scalar::new(Dtype::Uint64, [(checked_count(shape)? as u64).div_ceil(per_block), 0]);
    // The result comes first, so that a call which lacks memory leaves the state as it was.
    let (result, before) = (cx.empty(dtype, shape)?, cx.empty(Dtype::Uint64, &[3])?);
    cx.perform(&Kernel::elementwise(ADVANCE.definition()?), arguments![Value::Scalar(blocks), state, &before])?;
    let words = (0..3).map(|word| index(cx, &before, &[Index::At(word)])).collect::<Result<Vec<_>>>()?;
    let values = words.iter().map(Value::from).chain(others.iter().copied()).chain([Value::from(&result)]);
    cx.perform(&Kernel::elementwise(kernel.definition()?), &values.map(Value::argument).collect::<Vec<_>>())?;
    Ok(result)
}

/// A draw of real floats with two parameters, which are 0 and 1 unless they are given.
fn draw_floats(
    cx: Context,
    state: &Buffer,
    kernel: &Builtin,
    given: [Option<Value>; 2],
    more: &[Value],
    dtype: Dtype,
    shape: &[i64],
) -> Result<Buffer> {
    require!(dtype.class() == Class::Float, "dtype is {dtype}; expected a real float");
    let mut parameters = Vec::new();
    for (value, default) in given.into_iter().zip([0.0, 1.0]) {
        let value = value.unwrap_or(default.into());
        Layout::contiguous(value.shape())?.broadcast(shape)?;
        parameters.push(match value {
            Value::Scalar(scalar) => Err(scalar.convert(working(dtype))?),
            _ => Ok(full(cx, value.shape(), value, Some(working(dtype)))?),
        });
    }
    let values =
        parameters.iter().map(|parameter| parameter.as_ref().map_or_else(|scalar| Value::Scalar(*scalar), Value::from));
    draw(
        cx,
        state,
        (kernel, 16 / working(dtype).bytes()),
        &values.chain(more.iter().copied()).collect::<Vec<_>>(),
        dtype,
        shape,
    )
}

pub fn random_bits(cx: Context, state: &Buffer, shape: &[i64]) -> Result<Buffer> {
    draw(cx, state, (&BITS, 4), &[], Dtype::Uint32, shape)
}

pub fn random_uniform(
    cx: Context,
    state: &Buffer,
    shape: &[i64],
    low: Option<Value>,
    high: Option<Value>,
    dtype: Option<Dtype>,
) -> Result<Buffer> {
    // A number with no more digits than its dtype has is not rounded up to 1.
    let digits = match dtype {
        Some(Dtype::Float16) => 11,
        Some(Dtype::Bfloat16) => 8,
        _ => 24,
    };
    draw_floats(cx, state, &UNIFORM, [low, high], &[digits.into()], dtype.unwrap_or(Dtype::Float64), shape)
}

pub fn random_normal(
    cx: Context,
    state: &Buffer,
    shape: &[i64],
    loc: Option<Value>,
    scale: Option<Value>,
    dtype: Option<Dtype>,
) -> Result<Buffer> {
    draw_floats(cx, state, &NORMAL, [loc, scale], &[], dtype.unwrap_or(Dtype::Float64), shape)
}

pub fn random_integers(
    cx: Context,
    state: &Buffer,
    shape: &[i64],
    low: Value,
    high: Value,
    dtype: Option<Dtype>,
    endpoint: bool,
) -> Result<Buffer> {
    let dtype = dtype.unwrap_or(Dtype::Int64);
    require!(!super::promotion::is_inexact(dtype), "dtype is {dtype}; expected an integer or bool");
    let [Number::Integer(low), Number::Integer(high)] =
        [low.known_scalar("low")?, high.known_scalar("high")?].map(Scalar::number)
    else {
        bail!(Argument, "low is {low} and high {high}; expected integers");
    };
    let last = high - i128::from(!endpoint);
    require!(low <= last, "no integer lies from {low} to {last}; expected high above low");
    let bits = |number: i128| Scalar::new(if number < 0 { Dtype::Int64 } else { Dtype::Uint64 }, [number as u64, 0]);
    bits(low).convert(dtype)?;
    bits(last).convert(dtype)?;
    let others = [low, last - low + 1].map(|number| Value::Scalar(Scalar::new(Dtype::Uint64, [number as u64, 0])));
    draw(cx, state, (&INTEGERS, 1), &others, dtype, shape)
}
