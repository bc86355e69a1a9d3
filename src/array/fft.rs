//! `numpy.fft`: transforms that pad or cut their input, and the bins' order and frequencies.

use super::assignment::{assign, astype};
use super::context::{Context, Value, choose_word};
use super::joining::roll;
use super::promotion::{fractional, promote, real_part, working};
use super::ufuncs;
use super::views::{distinct_axes, span};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dims, Dtype, Scalar};
use crate::ops::Argument;
use crate::ops::fft::{Spec, Transform};
use crate::runtime::Buffer;

static FREQUENCIES: Builtin =
    Builtin::new("fftfreq", "int64 positive, int64 n, float64 unit", "T y", &["y = (i < positive ? i : i - n) * unit"]);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Forward,
    Inverse,
    RealToComplex,
    ComplexToReal,
}

/// As `SPRY_NORM_*` has it.
fn norm_number(norm: &str) -> Result<u32> {
    choose_word("norm", norm, [("backward", 0), ("ortho", 1), ("forward", 2)])
}

/// `lengths` go with `axes`, and `None` keeps the input's.
fn transform(
    cx: Context,
    x: &Buffer,
    kind: Kind,
    axes: &[usize],
    lengths: &[Option<i64>],
    norm: u32,
) -> Result<Buffer> {
    let (own, complex) = (x.layout.shape(), promote(working(fractional(x.dtype)), Dtype::Complex64));
    let is_real = matches!(kind, Kind::RealToComplex | Kind::ComplexToReal);
    require!(kind != Kind::RealToComplex || x.dtype.class() != Class::Complex, "x is complex; expected real data");
    require!(!is_real || !axes.is_empty(), "no axis is transformed; expected one to halve");
    if axes.is_empty() {
        return astype(cx, x, complex, true);
    }
    let (halved, mut signal) = (axes[axes.len() - 1], Dims::from(own));
    for (&axis, length) in axes.iter().zip(lengths) {
        let natural = if kind == Kind::ComplexToReal && axis == halved { 2 * (own[axis] - 1) } else { own[axis] };
        signal[axis] = length.unwrap_or(natural);
        require!(signal[axis] > 0, "the transform along axis {axis} has length {}; expected 1 or more", signal[axis]);
    }
    let mut spectrum = signal.clone();
    if is_real {
        spectrum[halved] = signal[halved] / 2 + 1;
    }
    let signal = (if is_real { real_part(complex) } else { complex }, signal);
    let (from, to) =
        if kind == Kind::ComplexToReal { ((complex, spectrum), signal) } else { (signal, (complex, spectrum)) };

    let (input, result) = (resized(cx, x, from.0, &from.1)?, cx.empty(to.0, &to.1)?);
    let listed: Vec<_> = axes.iter().map(|&axis| axis as i32).collect();
    let is_inverse = matches!(kind, Kind::Inverse | Kind::ComplexToReal);
    let spec = Spec::new(own.len(), Axes::Listed(&listed), is_inverse.into(), norm, 0)?;
    cx.perform(&Transform::new(&spec), &[&input, &result].map(Argument::Buffer))?;
    Ok(result)
}

/// `x` in a dtype, with each axis cut or padded with zeros to a length.
pub fn resized(cx: Context, x: &Buffer, dtype: Dtype, shape: &[i64]) -> Result<Buffer> {
    let mut kept = x.clone();
    for (axis, &length) in shape.iter().enumerate().filter(|&(axis, &length)| length < x.layout.shape()[axis]) {
        kept = span(&kept, axis, 0, length)?;
    }
    if kept.layout.shape() == shape {
        return astype(cx, &kept, dtype, false);
    }
    let padded = cx.empty(dtype, shape)?;
    let mut corner = padded.clone();
    for (axis, &length) in kept.layout.shape().iter().enumerate().filter(|&(axis, &length)| length < shape[axis]) {
        assign(cx, &span(&corner, axis, length, shape[axis])?, Value::Scalar(Scalar::of_bool(false)))?;
        corner = span(&corner, axis, 0, length)?;
    }
    assign(cx, &corner, Value::Array(&kept))?;
    Ok(padded)
}

fn along_one(cx: Context, x: &Buffer, kind: Kind, n: Option<i64>, axis: i64, norm: u32) -> Result<Buffer> {
    transform(cx, x, kind, &[Axes::one(axis, x.layout.rank())?], &[n], norm)
}

fn along_several(cx: Context, x: &Buffer, kind: Kind, s: &[i64], axes: Axes, norm: &str) -> Result<Buffer> {
    let mut listed = distinct_axes(axes, x.layout.rank())?;
    if matches!(axes, Axes::All) && !s.is_empty() {
        listed.drain(..listed.len().saturating_sub(s.len()));
    }
    require!(s.is_empty() || s.len() == listed.len(), "s has {} lengths; expected {}", s.len(), listed.len());
    let length =
        |(entry, &axis): (usize, &usize)| s.get(entry).map(|&n| if n == -1 { x.layout.shape()[axis] } else { n });
    transform(cx, x, kind, &listed, &listed.iter().enumerate().map(length).collect::<Vec<_>>(), norm_number(norm)?)
}

pub fn fft(cx: Context, x: &Buffer, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    along_one(cx, x, Kind::Forward, n, axis, norm_number(norm)?)
}

pub fn ifft(cx: Context, x: &Buffer, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    along_one(cx, x, Kind::Inverse, n, axis, norm_number(norm)?)
}

pub fn rfft(cx: Context, x: &Buffer, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    along_one(cx, x, Kind::RealToComplex, n, axis, norm_number(norm)?)
}

pub fn irfft(cx: Context, x: &Buffer, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    along_one(cx, x, Kind::ComplexToReal, n, axis, norm_number(norm)?)
}

/// Conjugating turns a transform's direction, so the scaling of the other direction applies.
fn opposite_norm(norm: &str) -> Result<u32> {
    Ok(2 - norm_number(norm)?)
}

pub fn hfft(cx: Context, x: &Buffer, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    let conjugate = if x.dtype.class() == Class::Complex { &ufuncs::conj.call(cx, &[Value::Array(x)])? } else { x };
    along_one(cx, conjugate, Kind::ComplexToReal, n, axis, opposite_norm(norm)?)
}

pub fn ihfft(cx: Context, x: &Buffer, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    let spectrum = along_one(cx, x, Kind::RealToComplex, n, axis, opposite_norm(norm)?)?;
    ufuncs::conj.call(cx, &[Value::Array(&spectrum)])
}

pub fn fftn(cx: Context, x: &Buffer, s: &[i64], axes: Axes, norm: &str) -> Result<Buffer> {
    along_several(cx, x, Kind::Forward, s, axes, norm)
}

pub fn ifftn(cx: Context, x: &Buffer, s: &[i64], axes: Axes, norm: &str) -> Result<Buffer> {
    along_several(cx, x, Kind::Inverse, s, axes, norm)
}

pub fn rfftn(cx: Context, x: &Buffer, s: &[i64], axes: Axes, norm: &str) -> Result<Buffer> {
    along_several(cx, x, Kind::RealToComplex, s, axes, norm)
}

pub fn irfftn(cx: Context, x: &Buffer, s: &[i64], axes: Axes, norm: &str) -> Result<Buffer> {
    along_several(cx, x, Kind::ComplexToReal, s, axes, norm)
}

/// The first `bins` frequencies of a transform of length `n`, of which the first `half` are not negative.
fn frequencies(cx: Context, n: i64, [bins, half]: [i64; 2], d: f64, dtype: Option<Dtype>) -> Result<Buffer> {
    let dtype = dtype.unwrap_or(Dtype::Float64);
    require!(n > 0, "n is {n}; expected 1 or more");
    require!(dtype.class() == Class::Float, "dtype is {dtype}; expected a real float");
    let inputs = [Scalar::of_integer(half), Scalar::of_integer(n), Scalar::of_float(1.0 / (n as f64 * d))];
    cx.map(FREQUENCIES.definition()?, &inputs.map(Argument::Scalar), dtype, &[bins])
}

pub fn fftfreq(cx: Context, n: i64, d: f64, dtype: Option<Dtype>) -> Result<Buffer> {
    frequencies(cx, n, [n, n - n / 2], d, dtype)
}

pub fn rfftfreq(cx: Context, n: i64, d: f64, dtype: Option<Dtype>) -> Result<Buffer> {
    frequencies(cx, n, [n / 2 + 1; 2], d, dtype)
}

fn rolled_by_half(cx: Context, x: &Buffer, axes: Axes, direction: i64) -> Result<Buffer> {
    let axes = distinct_axes(axes, x.layout.rank())?;
    let shifts: Vec<_> = axes.iter().map(|&axis| direction * (x.layout.shape()[axis] / 2)).collect();
    roll(cx, x, &shifts, Axes::Listed(&axes.iter().map(|&axis| axis as i32).collect::<Vec<_>>()))
}

pub fn fftshift(cx: Context, x: &Buffer, axes: Axes) -> Result<Buffer> {
    rolled_by_half(cx, x, axes, 1)
}

pub fn ifftshift(cx: Context, x: &Buffer, axes: Axes) -> Result<Buffer> {
    rolled_by_half(cx, x, axes, -1)
}
