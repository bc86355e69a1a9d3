//! New arrays from a shape, a rule or a pattern.

use super::assignment::{assign, astype, copy};
use super::context::{Context, Value};
use super::promotion::{common_dtype, is_inexact};
use super::ufuncs;
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Class, Dims, Dtype, Layout, Number, Scalar};
use crate::ops::Argument;
use crate::runtime::Buffer;

static WHOLE_RANGE: Builtin =
    Builtin::new("arange", "uint64 start, uint64 step", "T y", &["y = T((long long)(start + i * step))"]);
static REAL_RANGE: Builtin = Builtin::new("arange", "float64 start, float64 step", "T y", &["y = T(start + i * step)"]);
static SPACED: Builtin = Builtin::new(
    "linspace",
    "S start, S stop, float64 intervals, int64 last",
    "T y",
    &["y = T(i == last ? stop : start + (stop - start) / intervals * double(i))"],
);
static EYE: Builtin = Builtin::new("eye", "int64 k", "T y", &["y = T(_ind.get()[1] - _ind.get()[0] == k)"]);
static LOWER: Builtin = Builtin::new(
    "tril",
    "T x, int64 k",
    "T y",
    &["y = _ind.get()[_ind.ndim - 1] - _ind.get()[_ind.ndim - 2] <= k ? x : T(0)"],
);
static UPPER: Builtin = Builtin::new(
    "triu",
    "T x, int64 k",
    "T y",
    &["y = _ind.get()[_ind.ndim - 1] - _ind.get()[_ind.ndim - 2] >= k ? x : T(0)"],
);

pub fn empty(cx: Context, shape: &[i64], dtype: Option<Dtype>) -> Result<Buffer> {
    cx.empty(dtype.unwrap_or(Dtype::Float64), shape)
}

pub fn zeros(cx: Context, shape: &[i64], dtype: Option<Dtype>) -> Result<Buffer> {
    full(cx, shape, Value::Scalar(Scalar::of_bool(false)), dtype.or(Some(Dtype::Float64)))
}

pub fn ones(cx: Context, shape: &[i64], dtype: Option<Dtype>) -> Result<Buffer> {
    full(cx, shape, Value::Scalar(Scalar::of_bool(true)), dtype.or(Some(Dtype::Float64)))
}

pub fn full(cx: Context, shape: &[i64], fill_value: Value, dtype: Option<Dtype>) -> Result<Buffer> {
    let result = cx.empty(dtype.unwrap_or_else(|| common_dtype(&[fill_value])), shape)?;
    assign(cx, &result, fill_value)?;
    Ok(result)
}

pub fn empty_like(cx: Context, x: &Buffer, dtype: Option<Dtype>) -> Result<Buffer> {
    empty(cx, x.layout.shape(), dtype.or(Some(x.dtype)))
}

pub fn zeros_like(cx: Context, x: &Buffer, dtype: Option<Dtype>) -> Result<Buffer> {
    zeros(cx, x.layout.shape(), dtype.or(Some(x.dtype)))
}

pub fn ones_like(cx: Context, x: &Buffer, dtype: Option<Dtype>) -> Result<Buffer> {
    ones(cx, x.layout.shape(), dtype.or(Some(x.dtype)))
}

pub fn full_like(cx: Context, x: &Buffer, fill_value: Value, dtype: Option<Dtype>) -> Result<Buffer> {
    full(cx, x.layout.shape(), fill_value, dtype.or(Some(x.dtype)))
}

pub fn arange(
    cx: Context,
    start: Value,
    stop: Option<Value>,
    step: Option<Value>,
    dtype: Option<Dtype>,
) -> Result<Buffer> {
    let (start, stop) = match stop {
        Some(stop) => (start.known_scalar("start")?, stop.known_scalar("stop")?),
        None => (Scalar::of_integer(0), start.known_scalar("start")?),
    };
    let step = step.map_or(Ok(Scalar::of_integer(1)), |step| step.known_scalar("step"))?;
    require!(dtype != Some(Dtype::Bool), "dtype is bool; expected a numeric one");
    if let [Number::Integer(start), Number::Integer(stop), Number::Integer(step)] =
        [start, stop, step].map(Scalar::number)
    {
        return whole_range(cx, [start, stop, step], dtype.unwrap_or(Dtype::Int64));
    }
    let (start, stop, step) = (start.to_real()?, stop.to_real()?, step.to_real()?);
    let count = ((stop - start) / step).ceil();
    require!(count.is_finite(), "{start} to {stop} in steps of {step} has no finite length");
    let dtype = dtype.unwrap_or(Dtype::Float64);
    let computed = if is_inexact(dtype) { dtype } else { Dtype::Float64 };
    let inputs = [start, step].map(|number| Argument::Scalar(Scalar::of_float(number)));
    astype(cx, &cx.map(REAL_RANGE.definition()?, &inputs, computed, &[count.max(0.0) as i64])?, dtype, false)
}

fn whole_range(cx: Context, [start, stop, step]: [i128; 3], dtype: Dtype) -> Result<Buffer> {
    require!(step != 0, "step is 0; expected a positive or negative step");
    let count = ((stop - start + step - step.signum()) / step).max(0);
    if count > 0 {
        let holder = if is_inexact(dtype) { Dtype::Int64 } else { dtype };
        for end in [start, start + (count - 1) * step] {
            Scalar::new(if end < 0 { Dtype::Int64 } else { Dtype::Uint64 }, [end as u64, 0]).convert(holder)?;
        }
    }
    let inputs = [start, step].map(|number| Argument::Scalar(Scalar::new(Dtype::Uint64, [number as u64, 0])));
    cx.map(WHOLE_RANGE.definition()?, &inputs, dtype, &[count.min(i64::MAX.into()) as i64])
}

pub fn linspace(
    cx: Context,
    start: Value,
    stop: Value,
    num: i64,
    dtype: Option<Dtype>,
    endpoint: bool,
) -> Result<Buffer> {
    require!(num >= 0, "num is {num}; expected 0 or more");
    let is_complex = common_dtype(&[start, stop]).class() == Class::Complex;
    let precise = if is_complex { Dtype::Complex128 } else { Dtype::Float64 };
    let inputs = [
        start.known_scalar("start")?.convert(precise)?,
        stop.known_scalar("stop")?.convert(precise)?,
        Scalar::of_float((num - i64::from(endpoint)).max(1) as f64),
        Scalar::of_integer(if endpoint && num > 1 { num - 1 } else { -1 }),
    ];
    let spaced = |dtype: Dtype| cx.map(SPACED.definition()?, &inputs.map(Argument::Scalar), dtype, &[num]);
    let dtype = dtype.unwrap_or(precise);
    require!(!is_complex || dtype.class() == Class::Complex, "dtype is {dtype}; expected a complex one for these ends");
    if is_inexact(dtype) {
        return spaced(dtype);
    }
    astype(cx, &ufuncs::floor.call(cx, &[Value::Array(&spaced(precise)?)])?, dtype, false)
}

pub fn eye(cx: Context, n_rows: i64, n_cols: Option<i64>, k: i64, dtype: Option<Dtype>) -> Result<Buffer> {
    let (diagonal, shape) = (Argument::Scalar(Scalar::of_integer(k)), [n_rows, n_cols.unwrap_or(n_rows)]);
    cx.map(EYE.definition()?, &[diagonal], dtype.unwrap_or(Dtype::Float64), &shape)
}

fn triangle(cx: Context, kernel: &Builtin, x: &Buffer, k: i64) -> Result<Buffer> {
    require!(x.layout.rank() >= 2, "x has rank {}; expected a matrix or a stack of them", x.layout.rank());
    let inputs = [Argument::Buffer(x), Argument::Scalar(Scalar::of_integer(k))];
    cx.map(kernel.definition()?, &inputs, x.dtype, x.layout.shape())
}

pub fn tril(cx: Context, x: &Buffer, k: i64) -> Result<Buffer> {
    triangle(cx, &LOWER, x, k)
}

pub fn triu(cx: Context, x: &Buffer, k: i64) -> Result<Buffer> {
    triangle(cx, &UPPER, x, k)
}

pub fn meshgrid(cx: Context, arrays: &[Buffer], indexing: &str) -> Result<Vec<Buffer>> {
    require!(matches!(indexing, "xy" | "ij"), "indexing is \"{indexing}\"; expected \"xy\" or \"ij\"");
    require!(arrays.iter().all(|array| array.layout.rank() == 1), "expected arrays of rank 1");
    let exchanges = indexing == "xy" && arrays.len() > 1;
    let axis_of = |number: usize| if exchanges && number < 2 { 1 - number } else { number };
    let shape: Dims = (0..arrays.len()).map(|axis| arrays[axis_of(axis)].layout.count()).collect();
    let mut grids = Vec::new();
    for (number, array) in arrays.iter().enumerate() {
        let mut strides = Dims::from_elem(0, arrays.len());
        strides[axis_of(number)] = array.layout.strides()[0];
        grids.push(copy(cx, &array.relaid(Layout::new(&shape, &strides)?, 0)?)?);
    }
    Ok(grids)
}
