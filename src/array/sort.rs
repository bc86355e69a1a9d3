//! Sorting, and the greatest few.

use super::assignment::assign;
use super::context::{Context, Value};
use super::gather::take_along_axis;
use super::reduce::Reduction;
use super::rehearsal::rehearse;
use super::views::{axis_to_last, last_to_axis, windows, with_length};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dtype, Scalar};
use crate::ops::primitive::Sort;
use crate::ops::{Argument, Extreme};
use crate::runtime::Buffer;

/// Rows of up to this length are sorted whole for their greatest few.
const MAX_SORTED_FOR_TOP: i64 = 4096;

static NAN_PARTS: Builtin = Builtin::new("nan_parts", "T x", "uint8 y", &["y = 2 * isnan(x.real()) + isnan(x.imag())"]);
/// A NaN is the greatest element here, so unlike `min` this prefers any number.
static LEAST: Builtin = Builtin::new("min", "T x, T start", "T y", &["x", "b < a || a != a ? b : a", "y = a", "start"]);
/// Each row has all the positions in its chosen groups, and then those after the last group.
static CANDIDATES: Builtin = Builtin::new(
    "candidates",
    "raw int64 groups, int64 k, int64 size, int64 width, int64 grouped",
    "int64 y",
    &["const long long row = i / width, column = i - row * width, group = column / size;
       y = column - group * size + (group < k ? groups[row * k + group] * size : grouped)"],
);

/// The first `kept` of each sorted line of real numbers, or their positions.
fn sort_lines(cx: Context, x: &Buffer, axis: usize, kept: i64, sort: Sort) -> Result<Buffer> {
    let length = x.layout.shape()[axis];
    require!(length <= Sort::MAX_LENGTH, "axis {axis} has length {length}; expected at most {}", Sort::MAX_LENGTH);
    let result = cx
        .empty(if sort.gives_positions { Dtype::Int64 } else { x.dtype }, &with_length(x.layout.shape(), axis, kept))?;
    if result.layout.count() > 0 {
        cx.primitive(sort, arguments![&axis_to_last(x, axis)?, &axis_to_last(&result, axis)?])?;
    }
    Ok(result)
}

pub fn sort(cx: Context, x: &Buffer, axis: i64, descending: bool, stable: bool) -> Result<Buffer> {
    if x.dtype.class() == Class::Complex {
        return take_along_axis(cx, x, &argsort(cx, x, axis, descending, stable)?, axis, "clip");
    }
    let axis = Axes::one(axis, x.layout.rank())?;
    sort_lines(cx, x, axis, x.layout.shape()[axis], Sort { descending, gives_positions: false })
}

pub fn argsort(cx: Context, x: &Buffer, axis: i64, descending: bool, _stable: bool) -> Result<Buffer> {
    let place = Axes::one(axis, x.layout.rank())?;
    let positions = |keys: &Buffer| {
        sort_lines(cx, keys, place, x.layout.shape()[place], Sort { descending, gives_positions: true })
    };
    if x.dtype.class() != Class::Complex {
        return positions(x);
    }
    // Each sort is stable, so the last key counts most.
    let mut order = positions(&call!(cx, imag(x))?)?;
    for keys in [call!(cx, real(x))?, map!(cx, NAN_PARTS(x), Dtype::Uint8, x.layout.shape())?] {
        order =
            take_along_axis(cx, &order, &positions(&take_along_axis(cx, &keys, &order, axis, "clip")?)?, axis, "clip")?;
    }
    Ok(order)
}

/// The positions of each row's best `k`. Those all lie in the `k` groups with the best elements, so a long row is
/// read once, and only those groups are looked at again.
fn best_positions(cx: Context, x: &Buffer, k: i64, largest: bool) -> Result<Buffer> {
    let (shape, last) = (x.layout.shape(), x.layout.rank() - 1);
    if shape[last] <= MAX_SORTED_FOR_TOP || shape[last] / 16 < k {
        return sort_lines(cx, x, last, k, Sort { descending: largest, gives_positions: true });
    }
    let size = ((shape[last] / k).isqrt() as u64).next_power_of_two() as i64;
    let (groups, axes) = (&windows(cx, x, size, size, -1)?, Axes::Listed(&[-1]));
    let (greatest, start) = (if largest { Extreme::Greatest } else { Extreme::Least }).kernel(groups.view(), axes)?;
    let start = if !largest && x.dtype.class() == Class::Float { Scalar::of_float(f64::NAN) } else { start };
    let kernel = if largest { greatest } else { LEAST.definition()? };
    let bests = Reduction { cx, x: groups, axes, keepdims: false }.run(kernel, &[Argument::Scalar(start)], x.dtype)?;
    // In the order of the row, the first of equal elements wins again.
    let chosen = sort(cx, &best_positions(cx, &bests, k, largest)?, -1, false, true)?;
    let (width, grouped) = (k * size + shape[last] % size, shape[last] / size * size);
    let candidates =
        map!(cx, CANDIDATES(&chosen, k, size, width, grouped), Dtype::Int64, &with_length(shape, last, width))?;
    let best = best_positions(cx, &take_along_axis(cx, x, &candidates, -1, "clip")?, k, largest)?;
    take_along_axis(cx, &candidates, &best, -1, "clip")
}

pub fn top_k(cx: Context, x: &Buffer, k: i64, axis: i64, largest: bool) -> Result<[Buffer; 2]> {
    let axis = Axes::one(axis, x.layout.rank())?;
    let (length, shape) = (x.layout.shape()[axis], with_length(x.layout.shape(), axis, k));
    require!((0..=length).contains(&k), "k is {k}; expected 0 to {length}, the length of axis {axis}");
    require!(x.dtype.class() != Class::Complex, "complex numbers have no order; expected a real dtype");
    if shape.contains(&0) {
        return Ok([cx.empty(x.dtype, &shape)?, cx.empty(Dtype::Int64, &shape)?]);
    }
    rehearse(cx, ("top_k", x.dtype, x.layout.rank(), axis, largest), &[2, 2 * MAX_SORTED_FOR_TOP], |cx, &length| {
        let example = with_length(&vec![2; x.layout.rank()], axis, length);
        top_k(cx, &cx.empty(x.dtype, &example)?, 2, axis as i64, largest).map(drop)
    });
    let steps = |cx: Context, inputs: &[Buffer]| {
        let mut positions = best_positions(cx, &axis_to_last(&inputs[0], axis)?, k, largest)?;
        if axis + 1 < shape.len() {
            let turned = std::mem::replace(&mut positions, cx.empty(Dtype::Int64, &shape)?);
            assign(cx, &positions, Value::Array(&last_to_axis(&turned, axis)?))?;
        }
        Ok(vec![take_along_axis(cx, &inputs[0], &positions, axis as i64, "clip")?, positions])
    };
    cx.fused_results(("top_k", &[k, axis as i64, largest.into()]), &[x.into()], steps)
}
