//! Counting elements into bins, or summing their weights there.

use super::assignment::{astype, copy};
use super::context::{Context, Value};
use super::creation::{full, zeros};
use super::promotion::{fractional, is_inexact, promote, working};
use super::reduce::{all, max, min};
use super::search::searchsorted;
use super::views::{broadcast_to, span};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dtype};
use crate::ops::primitive::Scatter;
use crate::runtime::Buffer;

const DEFAULT_BINS: i64 = 10;
const MAX_BINS: i64 = 1 << 30;

/// As in NumPy, a range of one value is widened by a half at each end.
static EDGES: Builtin = Builtin::new(
    "edges",
    "S least, S greatest, int64 bins",
    "T y",
    &["const double margin = least == greatest ? 0.5 : 0;
       const double low = double(least) - margin, high = double(greatest) + margin;
       y = T(i == bins ? high : fma(double(i), (high - low) / bins, 0.0) + low)"],
);
static BINS_PER_UNIT: Builtin =
    Builtin::new("scale", "T low, T high, int64 bins", "R y", &["y = R(bins / (double(high) - double(low)))"]);
/// The product may miss by one, which the edges themselves put right.
static EVEN_BIN: Builtin = Builtin::new(
    "bin",
    "S x, raw T edges, T low, T high, R scale, int32 bins",
    "int32 y",
    &["const R value = R(x), place = (value - R(low)) * scale, above = place > 0 ? place : 0;
       const int within = int(above < R(bins) ? above : R(bins)), guess = within < bins - 1 ? within : bins - 1;
       const int bin = guess - (value < R(edges[guess])) + ((value >= R(edges[guess + 1])) & (guess + 1 < bins));
       y = (value >= R(low)) & (value <= R(high)) ? bin : -1"],
);
static UNEVEN_BIN: Builtin =
    Builtin::new("bin", "bool is_last, int64 after, int64 bins", "int64 y", &["y = is_last ? bins - 1 : after - 1"]);

/// A key outside the bins is left out.
fn tally(cx: Context, keys: &Buffer, weights: Option<&Buffer>, bins: &Buffer) -> Result<()> {
    if keys.layout.count() == 0 || bins.layout.count() == 0 {
        return Ok(());
    }
    match weights {
        Some(weights) => cx.primitive(Scatter::Add, arguments![keys, weights, bins]),
        None => cx.primitive(Scatter::Count, arguments![keys, bins]),
    }
}

fn weights_for(cx: Context, x: &Buffer, weights: Option<&Buffer>) -> Result<Option<Buffer>> {
    weights
        .map(|weights| broadcast_to(cx, weights, x.layout.shape()).map_err(|error| error.within("weights")))
        .transpose()
}

pub fn bincount(
    cx: Context,
    x: &Buffer,
    weights: Option<&Buffer>,
    minlength: i64,
    length: Option<i64>,
) -> Result<Buffer> {
    require!(!is_inexact(x.dtype), "x is {}; expected integers", x.dtype);
    require!(minlength >= 0 && length.unwrap_or(0) >= 0, "a length is negative; expected 0 or more");
    let weights = weights_for(cx, x, weights)?;
    let is_covered = x.dtype.class() != Class::Signed && x.dtype.bits() < 32 && minlength >> x.dtype.bits() > 0;
    let needed = match length {
        Some(length) => length,
        None if is_covered || x.layout.count() == 0 => minlength,
        None => {
            let read = |extreme: Buffer| cx.read_integer(&extreme, "its size, without a length,");
            let (greatest, least) = (max(cx, x, Axes::All, false)?, min(cx, x, Axes::All, false)?);
            let least = read(least)?;
            require!(least >= 0, "x has the element {least}; expected 0 or more");
            minlength.max(read(greatest)?.saturating_add(1))
        }
    };
    let dtype = weights.as_ref().map_or(Dtype::Int64, |weights| promote(weights.dtype, Dtype::Float64));
    let bins = zeros(cx, &[needed], Some(dtype))?;
    tally(cx, x, weights.as_ref(), &bins).map(|()| bins)
}

/// The bins' edges, and each element's bin.
fn even_bins(cx: Context, x: &Buffer, bins: i64, range: &[f64]) -> Result<[Buffer; 2]> {
    let dtype = fractional(x.dtype);
    let ends = match range {
        [] if x.layout.count() > 0 => [min(cx, x, Axes::All, false)?, max(cx, x, Axes::All, false)?].map(Some),
        _ => [None, None],
    };
    let [least, greatest] =
        [0, 1].map(|end| ends[end].as_ref().map_or(range.get(end).copied().unwrap_or(end as f64).into(), Value::from));
    let edges = map!(cx, EDGES(least, greatest, bins), dtype, &[bins + 1])?;
    let [low, high] = [0, bins].map(|edge| super::views::reshape(cx, &span(&edges, 0, edge, edge + 1)?, &[], None));
    let (low, high) = (&low?, &high?);
    let scale = map!(cx, BINS_PER_UNIT(low, high, bins), working(dtype), &[])?;
    let keys = map!(cx, EVEN_BIN(x, &edges, low, high, &scale, bins), Dtype::Int32, x.layout.shape())?;
    Ok([edges, keys])
}

fn uneven_bins(cx: Context, x: &Buffer, edges: &Buffer) -> Result<[Buffer; 2]> {
    let bins = edges.layout.count() - 1;
    let is_last = call!(cx, equal(x, &super::views::reshape(cx, &span(edges, 0, bins, bins + 1)?, &[], None)?))?;
    let keys = map!(
        cx,
        UNEVEN_BIN(&is_last, &searchsorted(cx, edges, x.into(), "right", None)?, bins),
        Dtype::Int64,
        x.layout.shape()
    )?;
    Ok([copy(cx, edges)?, keys])
}

pub fn histogram(
    cx: Context,
    x: &Buffer,
    bins: Option<Value>,
    range: &[f64],
    weights: Option<&Buffer>,
) -> Result<[Buffer; 2]> {
    require!(x.dtype.class() != Class::Complex, "complex numbers have no order; expected a real dtype");
    let is_range = matches!(*range, [low, high] if low <= high && (high - low).is_finite());
    require!(range.is_empty() || is_range, "range is {range:?}; expected two finite numbers, the lower first");
    let (count, edges) = match bins {
        Some(Value::Array(edges)) if edges.layout.rank() == 1 => (edges.layout.count() - 1, Some(edges)),
        Some(other) => (other.known_scalar("bins")?.convert(Dtype::Int64)?.bits[0] as i64, None),
        None => (DEFAULT_BINS, None),
    };
    require!((1..=MAX_BINS).contains(&count), "there are {count} bins; expected 1 to {MAX_BINS}");
    let weights = weights_for(cx, x, weights)?;
    let steps = |cx: Context, inputs: &[Buffer]| {
        let weights = weights.as_ref().and(inputs.last());
        // Sums of floats are kept in double precision until they are complete.
        let dtype = weights
            .map_or(Dtype::Int64, |weights| if weights.dtype == Dtype::Bool { Dtype::Int64 } else { weights.dtype });
        let totals =
            full(cx, &[count], 0.into(), Some(if is_inexact(dtype) { promote(dtype, Dtype::Float64) } else { dtype }))?;
        let [edges, keys] = if edges.is_some() {
            uneven_bins(cx, &inputs[0], &inputs[1])?
        } else {
            even_bins(cx, &inputs[0], count, range)?
        };
        tally(cx, &keys, weights, &totals)?;
        Ok(vec![astype(cx, &totals, dtype, false)?, edges])
    };
    let constants: Vec<_> =
        [count, edges.is_some().into()].into_iter().chain(range.iter().map(|end| end.to_bits() as i64)).collect();
    let inputs: Vec<_> = [Some(x), edges, weights.as_ref()].into_iter().flatten().map(Value::from).collect();
    let [counts, found] = cx.fused_results(("histogram", &constants), &inputs, steps)?;
    if matches!(cx, Context::Stream(_)) && edges.is_none() && range.is_empty() && is_inexact(x.dtype) {
        let is_finite = all(cx, &call!(cx, isfinite(&found))?, Axes::All, false)?;
        let is_finite = cx.read_integer(&is_finite, "its range")? != 0;
        require!(is_finite, "the range of x is not finite; expected a range, or no NaN and no infinity");
    }
    Ok([counts, found])
}
