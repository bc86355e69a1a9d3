//! The cosine transforms of types II and III, through real transforms of twice the length.

use crate::array::assignment::{astype, copy};
use crate::array::context::{Context, choose_word};
use crate::array::fft::{irfft, resized, rfft};
use crate::array::promotion::{fractional, promote, working};
use crate::array::views::{span, with_length};
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class, Dims, Dtype};
use crate::runtime::Buffer;

/// A delay of half a sample, and each bin's scale.
static TWIDDLES: Builtin = Builtin::new(
    "twiddles",
    "float64 turn, float64 first, float64 others",
    "T y",
    &["const double scale = i == 0 ? first : others; y = T(scale * cospi(i * turn), scale * sinpi(i * turn))"],
);
static REAL_PRODUCT: Builtin = Builtin::new("dct", "S bin, S twiddle", "T y", &["y = (bin * twiddle).real()"]);
static FROM_PARTS: Builtin = Builtin::new("complex", "S re, S im", "T y", &["y = T(re, im)"]);

/// `power` says how far the result is divided by twice the length: not at all, by its root, or wholly.
fn transform(cx: Context, x: &Buffer, is_second: bool, n: Option<i64>, axis: i64, power: f64) -> Result<Buffer> {
    if x.dtype.class() == Class::Complex {
        let [re, im] =
            [call!(cx, real(x))?, call!(cx, imag(x))?].map(|part| transform(cx, &part, is_second, n, axis, power));
        let re = re?;
        return map!(cx, FROM_PARTS(&re, &im?), x.dtype, re.layout.shape());
    }
    let (place, dtype) = (Axes::one(axis, x.layout.rank())?, working(fractional(x.dtype)));
    let length = n.unwrap_or(x.layout.shape()[place]);
    require!((1..1 << 55).contains(&length), "the transform has length {length}; expected 1 or more");
    let (shape, scale) = (with_length(x.layout.shape(), place, length), (2.0 * length as f64).powf(-power));
    // An orthogonal transform weighs the constant term apart.
    let first = if power == 0.5 { 2f64.powf(if is_second { -0.5 } else { 0.5 }) } else { 1.0 };
    let (turn, scale) = if is_second { (-0.5 / length as f64, 2.0 * scale) } else { (0.5 / length as f64, scale) };
    let along = with_length(&Dims::from_elem(1, shape.len()), place, length);
    let twiddles = map!(cx, TWIDDLES(turn, first * scale, scale), promote(dtype, Dtype::Complex64), &along)?;
    if is_second {
        let spectrum =
            rfft(cx, &span(&astype(cx, x, dtype, false)?, place, 0, length)?, Some(2 * length), axis, "backward")?;
        return map!(cx, REAL_PRODUCT(&span(&spectrum, place, 0, length)?, &twiddles), dtype, &shape);
    }
    let spectrum = call!(cx, multiply(&resized(cx, x, dtype, &shape)?, &twiddles))?;
    copy(cx, &span(&irfft(cx, &spectrum, Some(2 * length), axis, "forward")?, place, 0, length)?)
}

fn is_second_type(kind: i64) -> Result<bool> {
    require!(kind == 2 || kind == 3, "kind is {kind}; expected the type 2 or 3");
    Ok(kind == 2)
}

fn forward_power(norm: &str) -> Result<f64> {
    choose_word("norm", norm, [("backward", 0.0), ("ortho", 0.5), ("forward", 1.0)])
}

pub fn dct(cx: Context, x: &Buffer, kind: i64, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    transform(cx, x, is_second_type(kind)?, n, axis, forward_power(norm)?)
}

pub fn idct(cx: Context, x: &Buffer, kind: i64, n: Option<i64>, axis: i64, norm: &str) -> Result<Buffer> {
    transform(cx, x, !is_second_type(kind)?, n, axis, 1.0 - forward_power(norm)?)
}
