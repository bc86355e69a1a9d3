//! Windows and filter taps, which the host works out in double precision.

use crate::array::context::Context;
use crate::base::Result;
use crate::layout::{Class, Dtype};
use crate::runtime::Buffer;
use std::f64::consts::PI;

pub const MAX_TAPS: i64 = 1 << 26;
const WINDOWS: &str = "boxcar, triang, bartlett, cosine, hann, hamming, blackman, blackmanharris, nuttall, flattop, \
    tukey(alpha), gaussian(std), kaiser(beta)";

/// The modified Bessel function of order 0, by its series, whose terms are all positive.
fn bessel_i0(x: f64) -> f64 {
    let (mut sum, mut term, mut k) = (1.0, 1.0, 0.0);
    while term > sum * f64::EPSILON {
        k += 1.0;
        term *= (x / (2.0 * k)).powi(2);
        sum += term;
    }
    sum
}

/// A window as it is named, such as "hann" or "kaiser(8.6)". A periodic one is a symmetric one without its last sample.
pub fn window(name: &str, length: i64, is_periodic: bool) -> Result<Vec<f64>> {
    require!((0..=MAX_TAPS).contains(&length), "the window's length is {length}; expected 0 to {MAX_TAPS}");
    let unknown = || error!(Argument, "window is \"{name}\"; expected one of {WINDOWS}");
    let mut words = name.split(['(', ')', ',', ' ', '\'', '"']).filter(|word| !word.is_empty());
    let kind = words.next().unwrap_or_default();
    let numbers: Vec<_> = words
        .map(|word| word.parse::<f64>().ok().filter(|number| number.is_finite()))
        .collect::<Option<_>>()
        .ok_or_else(unknown)?;

    let full = (length + i64::from(is_periodic)) as f64;
    let cosines = |weights: &[f64], x: f64| {
        weights.iter().enumerate().map(|(k, weight)| weight * (k as f64 * PI * x).cos()).sum()
    };
    // `x` runs from -1 at the first sample to 1 at the last.
    let at = |x: f64| {
        Some(match (kind, &numbers[..]) {
            ("boxcar" | "rectangular" | "rect" | "box" | "ones", []) => 1.0,
            ("triang" | "triangle", []) => 1.0 - x.abs() * (full - 1.0) / (full + full % 2.0),
            ("bartlett", []) => 1.0 - x.abs(),
            ("cosine", []) => (PI / 2.0 * x * (full - 1.0) / full).cos(),
            ("hann" | "hanning", []) => cosines(&[0.5, 0.5], x),
            ("hamming", []) => cosines(&[0.54, 0.46], x),
            ("blackman", []) => cosines(&[0.42, 0.5, 0.08], x),
            ("blackmanharris", []) => cosines(&[0.35875, 0.48829, 0.14128, 0.01168], x),
            ("nuttall", []) => cosines(&[0.3635819, 0.4891775, 0.1365995, 0.0106411], x),
            ("flattop", []) => cosines(&[0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368], x),
            ("tukey", [] | [_]) => {
                let tapered = numbers.first().unwrap_or(&0.5).clamp(0.0, 1.0);
                if x.abs() <= 1.0 - tapered { 1.0 } else { cosines(&[0.5, 0.5], (x.abs() - 1.0) / tapered + 1.0) }
            }
            ("gaussian", &[deviation]) => (-0.125 * (x * (full - 1.0) / deviation).powi(2)).exp(),
            ("kaiser", &[beta]) if beta.abs() <= 700.0 => {
                bessel_i0(beta * (1.0 - x * x).max(0.0).sqrt()) / bessel_i0(beta)
            }
            _ => return None,
        })
    };
    at(0.0).ok_or_else(unknown)?;
    Ok((0..length)
        .map(|k| if length == 1 { 1.0 } else { at(2.0 * k as f64 / (full - 1.0) - 1.0).unwrap_or(0.0) })
        .collect())
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}

/// A windowed sinc. The edges are fractions of the Nyquist frequency, and the first band passes if `pass_zero` says so.
pub fn taps(count: i64, edges: &[f64], window_name: &str, pass_zero: bool, scales: bool) -> Result<Vec<f64>> {
    require!(count > 0, "numtaps is {count}; expected 1 or more");
    let mut bounds = [&[0.0], edges, &[1.0]].concat();
    require!(
        !edges.is_empty() && bounds.is_sorted_by(|a, b| a < b),
        "expected cutoffs that rise from above 0 to below fs / 2"
    );
    bounds.drain(..usize::from(!pass_zero));
    let bands = bounds.as_chunks::<2>().0;
    require!(
        bounds.len() % 2 == 1 || count % 2 == 1,
        "numtaps is even, so the filter cannot pass the Nyquist frequency; expected an odd one"
    );
    let (mut taps, time) = (window(window_name, count, false)?, |k: usize| k as f64 - (count - 1) as f64 / 2.0);
    for (k, tap) in taps.iter_mut().enumerate() {
        *tap *= bands.iter().map(|[low, high]| high * sinc(high * time(k)) - low * sinc(low * time(k))).sum::<f64>();
    }
    // The gain is 1 at the first band's middle, or at its end if that is 0 or the Nyquist frequency.
    let frequency = match bands[0] {
        [0.0, _] => 0.0,
        [_, 1.0] => 1.0,
        [low, high] => (low + high) / 2.0,
    };
    let gain: f64 = taps.iter().enumerate().map(|(k, tap)| tap * (PI * time(k) * frequency).cos()).sum();
    Ok(taps.into_iter().map(|tap| if scales { tap / gain } else { tap }).collect())
}

fn as_floats(cx: Context, values: &[f64], dtype: Option<Dtype>) -> Result<Buffer> {
    let dtype = dtype.unwrap_or(Dtype::Float64);
    require!(dtype.class() == Class::Float, "dtype is {dtype}; expected a real float");
    cx.constants(values, dtype)
}

pub fn get_window(cx: Context, name: &str, length: i64, fftbins: bool, dtype: Option<Dtype>) -> Result<Buffer> {
    as_floats(cx, &window(name, length, fftbins)?, dtype)
}

#[allow(clippy::too_many_arguments)]
pub fn firwin(
    cx: Context,
    numtaps: i64,
    cutoff: &[f64],
    window: &str,
    pass_zero: bool,
    scale: bool,
    fs: f64,
    dtype: Option<Dtype>,
) -> Result<Buffer> {
    let edges: Vec<_> = cutoff.iter().map(|frequency| 2.0 * frequency / fs).collect();
    as_floats(cx, &taps(numtaps, &edges, window, pass_zero, scale)?, dtype)
}
