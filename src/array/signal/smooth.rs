//! Separable filters of images and volumes, as in `scipy.ndimage`.

use super::convolve::Sliding;
use super::design::MAX_TAPS;
use crate::array::assignment::{astype, copy};
use crate::array::context::{Context, choose_word};
use crate::array::promotion::{fractional, is_inexact, real_part, working};
use crate::array::views::distinct_axes;
use crate::base::Result;
use crate::layout::Axes;
use crate::ops::primitive::Boundary;
use crate::runtime::Buffer;

const MAX_ORDER: i64 = 64;

/// One value for each axis, from as many or from one.
fn for_each_axis<T: Copy>(name: &str, given: &[T], count: usize) -> Result<Vec<T>> {
    require!(given.len() == 1 || given.len() == count, "{name} has {} entries; expected 1 or {count}", given.len());
    Ok(given.iter().copied().cycle().take(count).collect())
}

/// Each pass is an axis, its weights, and what their sum is divided by. As in SciPy, each ends in the dtype of `x`.
fn in_passes(
    cx: Context,
    x: &Buffer,
    passes: Vec<(usize, Vec<f64>, f64)>,
    mode: &str,
    constant: f64,
) -> Result<Buffer> {
    use Boundary::*;
    let boundary = choose_word(
        "mode",
        mode,
        [("reflect", Reflect), ("constant", Constant), ("nearest", Nearest), ("mirror", Mirror), ("wrap", Wrap)],
    )?;
    let (dtype, mut result) = (fractional(x.dtype), None);
    for (axis, mut weights, divisor) in passes {
        // Integers are summed exactly and then divided, or else a flat area could be truncated to one less.
        if is_inexact(x.dtype) {
            weights.iter_mut().for_each(|weight| *weight /= divisor);
        }
        let sliding =
            Sliding { boundary, constant, ..Sliding::plain(axis, x.layout.shape()[axis], weights.len() as i64 / 2) };
        let sums = sliding.run(
            cx,
            result.as_ref().unwrap_or(x),
            &cx.constants(&weights, real_part(working(dtype)))?,
            dtype,
        )?;
        result = Some(if is_inexact(x.dtype) {
            sums
        } else {
            astype(cx, &call!(cx, divide(&sums, divisor))?, x.dtype, false)?
        });
    }
    result.map_or_else(|| copy(cx, x), Ok)
}

/// A sampled Gaussian that sums to 1, or one of its derivatives, in the order of the inputs that they meet.
fn gaussian_weights(sigma: f64, order: i64, radius: i64) -> Vec<f64> {
    let bell = |offset: i64| (-0.5 * (offset as f64 / sigma).powi(2)).exp();
    let total: f64 = (-radius..=radius).map(bell).sum();
    // A derivative is the bell times a Hermite polynomial.
    let hermite = |x: f64| (0..order).fold((1.0, 0.0), |(last, before), n| (x * last - n as f64 * before, last)).0;
    (-radius..=radius)
        .map(|offset| hermite(offset as f64 / sigma) / sigma.powi(order as i32) * bell(offset) / total)
        .collect()
}

#[allow(clippy::too_many_arguments)]
pub fn gaussian_filter(
    cx: Context,
    x: &Buffer,
    sigma: &[f64],
    order: &[i64],
    mode: &str,
    cval: f64,
    truncate: f64,
    axes: Axes,
) -> Result<Buffer> {
    let (axes, mut passes) = (distinct_axes(axes, x.layout.rank())?, Vec::new());
    let (sigmas, orders) = (for_each_axis("sigma", sigma, axes.len())?, for_each_axis("order", order, axes.len())?);
    for ((axis, sigma), order) in axes.into_iter().zip(sigmas).zip(orders) {
        let radius = (truncate * sigma + 0.5).floor();
        require!(
            sigma >= 0.0 && (0.0..(MAX_TAPS / 2) as f64).contains(&radius),
            "sigma is {sigma} and truncate {truncate}; expected 0 or more each, and a product below {}",
            MAX_TAPS / 2
        );
        require!((0..=MAX_ORDER).contains(&order), "order is {order}; expected 0 to {MAX_ORDER}");
        if sigma > 1e-15 {
            passes.push((axis, gaussian_weights(sigma, order, radius as i64), 1.0));
        }
    }
    in_passes(cx, x, passes, mode, cval)
}

pub fn uniform_filter(cx: Context, x: &Buffer, size: &[i64], mode: &str, cval: f64, axes: Axes) -> Result<Buffer> {
    let axes = distinct_axes(axes, x.layout.rank())?;
    require!(size.iter().all(|size| (1..=MAX_TAPS).contains(size)), "size is {size:?}; expected 1 to {MAX_TAPS} each");
    let sized = for_each_axis("size", size, axes.len())?.into_iter().zip(axes).filter(|&(size, _)| size > 1);
    in_passes(cx, x, sized.map(|(size, axis)| (axis, vec![1.0; size as usize], size as f64)).collect(), mode, cval)
}
