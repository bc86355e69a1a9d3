//! Finding places in sorted rows.

use super::assignment::astype;
use super::context::{Context, Value, choose_word};
use super::creation::{full, zeros};
use super::gather::take_along_axis;
use super::promotion::{common_dtype, unpacked};
use super::views::{reshape, span};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Dims, Dtype, broadcast_into};
use crate::runtime::Buffer;

/// As in a sort, a NaN is greater than every number. The kernel never names `rows`, which tells a program what it
/// reads.
static SEARCH: Builtin = Builtin::new(
    "searchsorted",
    "raw T rows, T first, int64 length, int64 step, T x, bool is_right",
    "int64 y",
    &["const auto is_less = [](T a, T b) { return (a < b) | ((b != b) & (a == a)); };
       long long low = 0;
       for (long long left = length; left > 0; left /= 2) {
         const T middle = (&first)[(low + (left - 1) / 2) * step];
         low += (is_right ? !is_less(x, middle) : is_less(middle, x)) ? (left + 1) / 2 : 0;
       }
       y = low"],
);

pub fn searchsorted(cx: Context, x1: &Buffer, x2: Value, side: &str, sorter: Option<&Buffer>) -> Result<Buffer> {
    let is_right = choose_word("side", side, [("left", false), ("right", true)])?;
    let Some((&length, batch)) = x1.layout.shape().split_last() else {
        bail!(Argument, "x1 has rank 0; expected sorted rows")
    };
    let first_shape: Dims = if batch.is_empty() { Dims::new() } else { batch.iter().copied().chain([1]).collect() };
    let mut shape = first_shape.clone();
    require!(
        broadcast_into(&mut shape, x2.shape()),
        "x2 has shape {:?}; expected rows for the batch {batch:?}",
        x2.shape()
    );
    if length == 0 {
        return zeros(cx, &shape, Some(Dtype::Int64));
    }
    let dtype = match (unpacked(common_dtype(&[x1.into(), x2])), x2) {
        (common, Value::Scalar(scalar)) if scalar.convert(common).is_err() => Dtype::Float64,
        (common, _) => common,
    };
    let sorted = sorter.map_or_else(|| Ok(x1.clone()), |sorter| take_along_axis(cx, x1, sorter, -1, "raise"))?;
    require!(
        sorted.layout.shape() == x1.layout.shape(),
        "sorter has shape {:?}; expected that of x1",
        sorted.layout.shape()
    );
    let (rows, last) = (astype(cx, &sorted, dtype, false)?, batch.len());
    let first = reshape(cx, &span(&rows, last, 0, 1)?, &first_shape, Some(0))?;
    let values =
        if let Value::Array(x2) = x2 { astype(cx, x2, dtype, false)? } else { full(cx, &[], x2, Some(dtype))? };
    map!(cx, SEARCH(&rows, &first, length, rows.layout.strides()[last], &values, is_right), Dtype::Int64, &shape)
}
