//! New arrays that are put together from copies of others.

use super::assignment::{assign, copy};
use super::context::{Context, Value};
use super::promotion::{is_inexact, result_type};
use super::views::{expand_dims, reshape, span};
use crate::base::Result;
use crate::layout::{Axes, Dims, Dtype, Layout, checked_count};
use crate::runtime::Buffer;

/// A roll along `k` axes at once is `2^k` copies, so more than this take several passes.
const MAX_AXES_PER_ROLL: usize = 3;

pub fn concat(cx: Context, arrays: &[Buffer], axis: Option<i64>) -> Result<Buffer> {
    require!(!arrays.is_empty(), "no arrays were given; expected at least one");
    let Some(axis) = axis else {
        let flat = arrays.iter().map(|array| reshape(cx, array, &[-1], None)).collect::<Result<Vec<_>>>()?;
        return concat(cx, &flat, Some(0));
    };
    let first = arrays[0].layout.shape();
    let (axis, mut shape) = (Axes::one(axis, first.len())?, Dims::from(first));
    shape[axis] = 0;
    for (number, array) in arrays.iter().enumerate() {
        let own = array.layout.shape();
        let fits = own.len() == first.len() && (0..own.len()).all(|other| other == axis || own[other] == first[other]);
        require!(fits, "arrays[{number}] has shape {own:?}; expected {first:?}, but for the length of axis {axis}");
        shape[axis] = shape[axis].saturating_add(own[axis]);
    }
    let result = cx.empty(result_type(arrays.iter().map(|array| (array.dtype, false))), &shape)?;
    let mut start = 0;
    for array in arrays {
        let stop = start + array.layout.shape()[axis];
        assign(cx, &span(&result, axis, start, stop)?, Value::Array(array))?;
        start = stop;
    }
    Ok(result)
}

pub fn stack(cx: Context, arrays: &[Buffer], axis: i64) -> Result<Buffer> {
    require!(!arrays.is_empty(), "no arrays were given; expected at least one");
    let first = arrays[0].layout.shape();
    let place = Axes::one(axis, first.len() + 1)?;
    let mut expanded = Vec::new();
    for (number, array) in arrays.iter().enumerate() {
        let own = array.layout.shape();
        require!(own == first, "arrays[{number}] has shape {own:?}; expected {first:?}, that of the first");
        expanded.push(expand_dims(cx, array, Axes::Listed(&[place as i32]))?);
    }
    concat(cx, &expanded, Some(place as i64))
}

pub fn roll(cx: Context, x: &Buffer, shift: &[i64], axis: Axes) -> Result<Buffer> {
    let shape = x.layout.shape();
    let Axes::Listed(axes) = axis else {
        let flat = roll(cx, &reshape(cx, x, &[-1], None)?, shift, Axes::Listed(&[0]))?;
        return reshape(cx, &flat, shape, None);
    };
    let count = if axes.len() == 1 { shift.len() } else { axes.len() };
    require!(shift.len() == count || shift.len() == 1, "shift has {} entries; expected 1 or {count}", shift.len());
    let mut totals = Dims::from_elem(0, shape.len());
    for entry in 0..count {
        let axis = Axes::one(axes[entry % axes.len()], shape.len())?;
        let length = shape[axis].max(1);
        totals[axis] = (totals[axis] + shift[entry % shift.len()].rem_euclid(length)) % length;
    }
    let shifts: Vec<_> = totals.into_iter().enumerate().filter(|&(_, shift)| shift != 0).collect();
    let mut rolled = None;
    for group in shifts.chunks(MAX_AXES_PER_ROLL) {
        let result = cx.empty(x.dtype, shape)?;
        copy_rolled(cx, rolled.as_ref().unwrap_or(x), &result, group)?;
        rolled = Some(result);
    }
    rolled.map_or_else(|| copy(cx, x), Ok)
}

/// Each of `shifts` is an axis and a shift within its length.
fn copy_rolled(cx: Context, source: &Buffer, destination: &Buffer, shifts: &[(usize, i64)]) -> Result<()> {
    let &[(axis, shift), ref rest @ ..] = shifts else { return assign(cx, destination, Value::Array(source)) };
    let length = source.layout.shape()[axis];
    copy_rolled(cx, &span(source, axis, 0, length - shift)?, &span(destination, axis, shift, length)?, rest)?;
    copy_rolled(cx, &span(source, axis, length - shift, length)?, &span(destination, axis, 0, shift)?, rest)
}

/// Copies `x` with each axis repeated: as a whole so many times, and element by element so many times.
fn repeated(cx: Context, x: &Buffer, counts: &[[i64; 2]]) -> Result<Buffer> {
    let rank = counts.len();
    let padded = |axis: usize| (axis + x.layout.rank()).checked_sub(rank).map_or(1, |own| x.layout.shape()[own]);
    let shape: Dims = (0..rank).map(|axis| counts[axis].into_iter().fold(padded(axis), i64::saturating_mul)).collect();
    if checked_count(&shape)? == 0 {
        return cx.empty(x.dtype, &shape);
    }
    // Each repetition is an axis that does not move.
    let (mut lengths, mut strides) = (Dims::new(), Dims::new());
    for (axis, &[whole, each]) in counts.iter().enumerate() {
        let parts = [(whole, 0), (padded(axis), x.layout.broadcast_stride(axis, rank)), (each, 0)];
        for (length, stride) in parts.into_iter().filter(|&(length, _)| length != 1) {
            lengths.push(length);
            strides.push(stride);
        }
    }
    copy(cx, &x.relaid(Layout::new(&lengths, &strides)?, 0)?)?.relaid(Layout::contiguous(&shape)?, 0)
}

pub fn tile(cx: Context, x: &Buffer, repetitions: &[i64]) -> Result<Buffer> {
    require!(repetitions.iter().all(|&count| count >= 0), "repetitions are {repetitions:?}; expected 0 or more each");
    let mut counts = vec![[1, 1]; x.layout.rank().saturating_sub(repetitions.len())];
    counts.extend(repetitions.iter().map(|&count| [count, 1]));
    repeated(cx, x, &counts)
}

/// Repeats every element equally often.
pub fn repeat_evenly(cx: Context, x: &Buffer, repeats: Value, axis: Option<i64>) -> Result<Buffer> {
    let Some(axis) = axis else { return repeat_evenly(cx, &reshape(cx, x, &[-1], None)?, repeats, Some(0)) };
    let axis = Axes::one(axis, x.layout.rank())?;
    require!(!is_inexact(repeats.dtype()), "repeats is {}; expected integers", repeats.dtype());
    let count = repeats.known_scalar("repeats")?.convert(Dtype::Int64)?.bits[0] as i64;
    require!(count >= 0, "repeats has a negative count; expected 0 or more");
    let mut all = vec![[1, 1]; x.layout.rank()];
    all[axis] = [1, count];
    repeated(cx, x, &all)
}
