//! The median and other quantiles, from sorted lines.

use super::context::{Context, Value, choose_word};
use super::creation::full;
use super::promotion::{common_dtype, fractional, unpacked};
use super::reduce::reduced_shape;
use super::sort::sort;
use super::views::{distinct_axes, reshape, span, with_axes};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dims, Dtype};
use crate::runtime::Buffer;

static MEDIAN: Builtin = Builtin::new(
    "median",
    "S low, S high, S greatest, bool is_odd",
    "T y",
    &["y = greatest != greatest ? T(greatest) : is_odd ? T(low) : T((T(low) + T(high)) / 2)"],
);
/// It interpolates from the nearer end, as NumPy does. The kernel never names `rows`, which tells a program what it
/// reads.
static QUANTILE: Builtin = Builtin::new(
    "quantile",
    "raw S rows, S first, int64 length, float64 q, int64 method",
    "T y",
    &["enum { linear, lower, higher, nearest, midpoint };
       const double exact = (q >= 0 && q <= 1 ? q : 0) * (length - 1), below = floor(exact), above = ceil(exact);
       const double place = method == higher ? above : method == nearest ? rint(exact) : below;
       const S low = (&first)[(long long)place], high = (&first)[(long long)above], greatest = (&first)[length - 1];
       const double part = method == linear ? exact - below : method == midpoint && above > below ? 0.5 : 0;
       const double gap = double(high) - double(low), between = part < 0.5 ? low + gap * part : high - gap * (1 - part);
       y = greatest != greatest ? T(greatest) : !(q >= 0 && q <= 1) ? T(NAN)
         : part == 0 || low == high ? T(low) : T(between)"],
);

/// One sorted row for each result, and the results' shape.
fn sorted_rows(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<(Buffer, Dims)> {
    require!(x.dtype.class() != Class::Complex, "complex numbers have no order; expected a real dtype");
    let (shape, reduced) = (x.layout.shape(), distinct_axes(axes, x.layout.rank())?);
    let order: Vec<_> =
        (0..shape.len()).filter(|axis| !reduced.contains(axis)).chain(reduced.iter().copied()).collect();
    let (kept, length) = (reduced_shape(shape, axes, keepdims)?, reduced.iter().map(|&axis| shape[axis]).product());
    let rows = reshape(cx, &with_axes(x, &order)?, &[&kept[..], &[length]].concat(), None)?;
    Ok((sort(cx, &super::assignment::astype(cx, &rows, unpacked(x.dtype), false)?, -1, false, true)?, kept))
}

fn column(cx: Context, rows: &Buffer, position: i64, shape: &[i64]) -> Result<Buffer> {
    reshape(cx, &span(rows, shape.len(), position, position + 1)?, shape, Some(0))
}

pub fn median(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    let ((rows, shape), dtype) = (sorted_rows(cx, x, axes, keepdims)?, fractional(x.dtype));
    let length = rows.layout.shape()[shape.len()];
    if length == 0 {
        return full(cx, &shape, f64::NAN.into(), Some(dtype));
    }
    let [low, high, greatest] =
        [(length - 1) / 2, length / 2, length - 1].map(|position| column(cx, &rows, position, &shape));
    map!(cx, MEDIAN(&low?, &high?, &greatest?, length % 2 == 1), dtype, &shape)
}

pub fn quantile(cx: Context, x: &Buffer, q: Value, axes: Axes, keepdims: bool, method: &str) -> Result<Buffer> {
    let number =
        choose_word("method", method, [("linear", 0), ("lower", 1), ("higher", 2), ("nearest", 3), ("midpoint", 4)])?;
    if let Value::Scalar(scalar) = q {
        let q = scalar.to_real()?;
        require!((0.0..=1.0).contains(&q), "q is {q}; expected 0 to 1");
    }
    let dtype =
        if matches!(method, "linear" | "midpoint") { fractional(common_dtype(&[x.into(), q])) } else { x.dtype };
    let (rows, kept) = sorted_rows(cx, x, axes, keepdims)?;
    let length = rows.layout.shape()[kept.len()];
    require!(length > 0, "a reduced axis is empty; expected at least one element");
    let spread: Dims = q.shape().iter().copied().chain(kept.iter().map(|_| 1)).collect();
    let fractions = reshape(cx, &full(cx, q.shape(), q, Some(Dtype::Float64))?, &spread, None)?;
    map!(
        cx,
        QUANTILE(&rows, &column(cx, &rows, 0, &kept)?, length, &fractions, number),
        dtype,
        &[q.shape(), &kept].concat()
    )
}
