//! Sums of exponentials. Each takes the greatest element out first, so that nothing overflows.

use super::context::Context;
use super::promotion::{fractional, working};
use super::reduce::{Reduction, reduced_shape};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Layout};
use crate::ops::Argument;
use crate::runtime::Buffer;

static PEAK: Builtin = Builtin::new("max", "S x", "R y", &["x", "b >= a || b != b ? b : a", "y = a", "-INFINITY"]);
static TOTAL: Builtin = Builtin::new("sum_exp", "S x, R peak", "R y", &["exp(R(x) - peak)", "a + b", "y = a", "0"]);
static SOFTMAX: Builtin = Builtin::new("softmax", "S x, R peak, R total", "T y", &["y = exp(R(x) - peak) / total"]);
/// As in SciPy, a peak that is not finite is not taken out.
static LOG_TOTAL: Builtin = Builtin::new(
    "log_sum_exp",
    "S x, R peak",
    "R y",
    &["exp(R(x) - (isfinite(peak) ? peak : R(0)))", "a + b", "y = log(a)", "0"],
);
static LOG_SOFTMAX: Builtin =
    Builtin::new("log_softmax", "S x, R peak, R total", "T y", &["y = R(x) - (isfinite(peak) ? peak : R(0)) - total"]);
/// The accumulator counts the peaks apart from the sum of the rest, whose digits adding 1 would lose.
static EXCESS: Builtin = Builtin::new(
    "log_sum_exp",
    "S x, R peak",
    "R y",
    &[
        "complex<R>(R(R(x) == peak), exp(R(x) - peak) - R(R(x) == peak))",
        "a + b",
        "y = log1p(a.imag() / a.real()) + log(a.real())",
        "0",
    ],
)
.accumulating_in("complex<R>", "");
static LOGSUMEXP: Builtin =
    Builtin::new("logsumexp", "R peak, R excess", "T y", &["y = isfinite(peak) ? peak + excess : peak"]);

/// The greatest elements, and what `total` makes of the array beside them. Both keep the reduced axes.
fn peak_and_total(cx: Context, x: &Buffer, axes: Axes, total: &Builtin) -> Result<[Buffer; 2]> {
    require!(x.dtype.class() != Class::Complex, "it is not defined for {}; expected a real dtype", x.dtype);
    let (reduction, dtype) = (Reduction { cx, x, axes, keepdims: true }, working(fractional(x.dtype)));
    let peak = reduction.run(PEAK.definition()?, &[], dtype)?;
    let total = reduction.run(total.definition()?, &[Argument::Buffer(&peak)], dtype)?;
    Ok([peak, total])
}

/// `last` makes each result from its element, the peak and what `total` gave.
fn normalised(reduction: Reduction, name: &'static str, [total, last]: [&Builtin; 2]) -> Result<Buffer> {
    reduction.fused((name, [0; 2]), |Reduction { cx, x, axes, .. }| {
        let [peak, total] = peak_and_total(cx, x, axes, total)?;
        cx.map(last.definition()?, &[x, &peak, &total].map(Argument::Buffer), fractional(x.dtype), x.layout.shape())
    })
}

pub fn softmax(cx: Context, x: &Buffer, axes: Axes) -> Result<Buffer> {
    normalised(Reduction { cx, x, axes, keepdims: true }, "softmax", [&TOTAL, &SOFTMAX])
}

pub fn log_softmax(cx: Context, x: &Buffer, axes: Axes) -> Result<Buffer> {
    normalised(Reduction { cx, x, axes, keepdims: true }, "log_softmax", [&LOG_TOTAL, &LOG_SOFTMAX])
}

pub fn logsumexp(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.fused(("logsumexp", [0; 2]), |Reduction { cx, x, .. }| {
        let [peak, excess] = peak_and_total(cx, x, axes, &EXCESS)?;
        let layout = Layout::contiguous(&reduced_shape(x.layout.shape(), axes, keepdims)?)?;
        let (peak, excess) = (peak.relaid(layout.clone(), 0)?, excess.relaid(layout.clone(), 0)?);
        cx.map(LOGSUMEXP.definition()?, &[&peak, &excess].map(Argument::Buffer), fractional(x.dtype), layout.shape())
    })
}
