//! The elements that a mask keeps. How many they are depends on the data, so the caller waits for their count, or else
//! gives a capacity.

use super::assignment::astype;
use super::context::{Context, Value};
use super::creation::{arange, full};
use super::gather::take;
use super::promotion::is_inexact;
use super::reduce::{count_nonzero, min, sum};
use super::scan::running_sum;
use super::search::searchsorted;
use super::views::{broadcast_to, flatten};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Dtype};
use crate::ops::primitive::Compact;
use crate::runtime::Buffer;

static COORDINATE: Builtin =
    Builtin::new("unravel", "int64 flat, int64 step, int64 length", "int64 y", &["y = flat / step % length"]);

/// How many elements a result has.
#[derive(Clone, Copy)]
pub enum Room {
    /// Just as many as there are.
    Exact(i64),
    /// So many, the last of which may be this filler.
    Padded(i64, i64),
}

impl Room {
    /// Waits for the count, unless there is a capacity.
    pub fn for_count(cx: Context, count: &Buffer, capacity: Option<i64>, padded_form: &str) -> Result<Self> {
        let Some(capacity) = capacity else {
            return Ok(Self::Exact(cx.read_integer(count, &format!("its size, unlike that of {padded_form},"))?));
        };
        require!(capacity >= 0, "capacity is {capacity}; expected 0 or more");
        Ok(Self::Padded(capacity, 0))
    }
}

/// The elements of the vector `x` where the mask holds, or without `x` their positions.
pub fn pack(cx: Context, mask: &Buffer, x: Option<&Buffer>, room: Room) -> Result<Buffer> {
    let length = mask.layout.count();
    let dtype = x.map_or(Dtype::Int64, |x| super::promotion::unpacked(x.dtype));
    let packed = match room {
        Room::Exact(count) => cx.empty(dtype, &[count])?,
        Room::Padded(capacity, filler) => full(cx, &[capacity], filler.into(), Some(dtype))?,
    };
    if length > 0 && packed.layout.count() > 0 {
        let steps = |cx: Context, inputs: &[Buffer]| {
            let (packed, mask) = (&inputs[0], &inputs[1]);
            let values = match inputs.get(2) {
                Some(x) => astype(cx, x, dtype, false)?,
                None => arange(cx, length.into(), None, None, None)?,
            };
            cx.primitive(Compact, arguments![mask, &values, packed]).map(|()| Vec::new())
        };
        cx.fused(("select", &[]), &[&packed, mask].into_iter().chain(x).map(Value::from).collect::<Vec<_>>(), steps)?;
    }
    astype(cx, &packed, x.map_or(dtype, |x| x.dtype), false)
}

/// A mask as a vector of bools, and how many of those are true.
fn counted(cx: Context, mask: &Buffer) -> Result<[Buffer; 2]> {
    let flat = flatten(cx, &astype(cx, mask, Dtype::Bool, false)?)?;
    let count = count_nonzero(cx, &flat, Axes::All, false)?;
    Ok([flat, count])
}

fn extract_into(cx: Context, condition: &Buffer, x: &Buffer, capacity: Option<i64>) -> Result<[Buffer; 2]> {
    let [mask, count] = counted(cx, &broadcast_to(cx, condition, x.layout.shape())?)?;
    let room = Room::for_count(cx, &count, capacity, "extract_padded")?;
    Ok([pack(cx, &mask, Some(&flatten(cx, x)?), room)?, count])
}

pub fn extract(cx: Context, condition: &Buffer, x: &Buffer) -> Result<Buffer> {
    extract_into(cx, condition, x, None).map(|[values, _]| values)
}

pub fn extract_padded(cx: Context, condition: &Buffer, x: &Buffer, capacity: i64) -> Result<[Buffer; 2]> {
    extract_into(cx, condition, x, Some(capacity))
}

/// The coordinates along each axis, and then the count.
fn coordinates(cx: Context, x: &Buffer, capacity: Option<i64>) -> Result<(Vec<Buffer>, Buffer)> {
    let shape = x.layout.shape();
    require!(!shape.is_empty(), "x has rank 0; expected at least one axis");
    let [mask, count] = counted(cx, x)?;
    let flat = pack(cx, &mask, None, Room::for_count(cx, &count, capacity, "nonzero_padded")?)?;
    if shape.len() == 1 {
        return Ok((vec![flat], count));
    }
    let along = |axis: usize| {
        let step = shape[axis + 1..].iter().product::<i64>().max(1);
        map!(cx, COORDINATE(&flat, step, shape[axis].max(1)), Dtype::Int64, flat.layout.shape())
    };
    Ok(((0..shape.len()).map(along).collect::<Result<_>>()?, count))
}

pub fn nonzero(cx: Context, x: &Buffer) -> Result<Vec<Buffer>> {
    coordinates(cx, x, None).map(|(coordinates, _)| coordinates)
}

pub fn nonzero_padded(cx: Context, x: &Buffer, capacity: i64) -> Result<[Buffer; 2]> {
    let (coordinates, count) = coordinates(cx, x, Some(capacity))?;
    Ok([super::joining::stack(cx, &coordinates, 0)?, count])
}

/// Repeats each element along an axis as often as its own count says.
fn repeat_each(
    cx: Context,
    x: &Buffer,
    repeats: &Buffer,
    axis: Option<i64>,
    capacity: Option<i64>,
) -> Result<[Buffer; 2]> {
    let x = &if axis.is_none() { flatten(cx, x)? } else { x.clone() };
    let axis = Axes::one(axis.unwrap_or(0), x.layout.rank())?;
    let (given, length) = (repeats.layout.count(), x.layout.shape()[axis]);
    require!(!is_inexact(repeats.dtype), "repeats is {}; expected integers", repeats.dtype);
    require!(repeats.layout.rank() <= 1, "repeats has rank {}; expected 0 or 1", repeats.layout.rank());
    require!(given == 1 || given == length, "repeats has {given} counts; expected 1, or {length} for axis {axis}");
    let counts = broadcast_to(cx, &astype(cx, repeats, Dtype::Int64, false)?, &[length])?;
    if capacity.is_none() && length > 0 {
        let least = cx.read_integer(&min(cx, &counts, Axes::All, false)?, "its size, unlike that of repeat_padded,")?;
        require!(least >= 0, "repeats has a negative count; expected 0 or more");
    }
    // No array is this long, and so no sum of such counts wraps before it is refused.
    let counts = call!(cx, minimum(&call!(cx, maximum(&counts, 0))?, i64::MAX / length.max(128)))?;
    let count = sum(cx, &counts, Axes::All, false, None)?;
    let (Room::Exact(total) | Room::Padded(total, _)) = Room::for_count(cx, &count, capacity, "repeat_padded")?;
    let sources = searchsorted(
        cx,
        &running_sum(cx, &counts, Dtype::Int64)?,
        (&arange(cx, total.into(), None, None, None)?).into(),
        "right",
        None,
    )?;
    Ok([take(cx, x, &sources, Some(axis as i64), "clip")?, count])
}

pub fn repeat(cx: Context, x: &Buffer, repeats: Value, axis: Option<i64>) -> Result<Buffer> {
    match repeats {
        Value::Array(counts) => repeat_each(cx, x, counts, axis, None).map(|[repeated, _]| repeated),
        scalar => super::joining::repeat_evenly(cx, x, scalar, axis),
    }
}

pub fn repeat_padded(
    cx: Context,
    x: &Buffer,
    repeats: &Buffer,
    capacity: i64,
    axis: Option<i64>,
) -> Result<[Buffer; 2]> {
    repeat_each(cx, x, repeats, axis, Some(capacity))
}
