//! Norms of vectors and of matrices.

use super::spectra::svdvals;
use crate::array::assignment::astype;
use crate::array::context::Context;
use crate::array::product::matrices;
use crate::array::promotion::{fractional, real_part};
use crate::array::reduce::{Reduction, reduced_shape};
use crate::array::views::reshape;
use crate::base::Result;
use crate::kernel::Builtin;
use crate::layout::{Axes, Class};
use crate::runtime::Buffer;

static NONZERO: Builtin = Builtin::new("norm", "S x", "T y", &["x != S(0)", "a + b", "y = a", "0"]);
static MAGNITUDES: Builtin = Builtin::new("norm", "S x", "T y", &["abs(x)", "a + b", "y = a", "0"]);
static SQUARES: Builtin = Builtin::new("norm", "S x", "T y", &["x * x", "a + b", "y = sqrt(a)", "0"]);
static COMPLEX_SQUARES: Builtin = Builtin::new("norm", "S x", "T y", &["norm(x)", "a + b", "y = sqrt(a)", "0"]);
static GREATEST: Builtin = Builtin::new("norm", "S x", "T y", &["abs(x)", "b >= a || b != b ? b : a", "y = a", "0"]);
static LEAST: Builtin =
    Builtin::new("norm", "S x", "T y", &["abs(x)", "b <= a || b != b ? b : a", "y = a", "INFINITY"]);
static POWERS: Builtin = Builtin::new(
    "norm",
    "S x, float64 p",
    "T y",
    &["pow(abs(x), _type_reduce(p))", "a + b", "y = pow(a, _type_reduce(1 / p))", "0"],
);

pub fn vector_norm(cx: Context, x: &Buffer, axes: Axes, keepdims: bool, ord: f64) -> Result<Buffer> {
    require!(!ord.is_nan(), "ord is NaN; expected a number or an infinity");
    let x = &astype(cx, x, fractional(x.dtype), false)?;
    let (reduction, dtype) = (Reduction { cx, x, axes, keepdims }, real_part(x.dtype));
    let kernel = match ord {
        0.0 => &NONZERO,
        1.0 => &MAGNITUDES,
        2.0 if x.dtype.class() == Class::Complex => &COMPLEX_SQUARES,
        2.0 => &SQUARES,
        f64::INFINITY => &GREATEST,
        f64::NEG_INFINITY => &LEAST,
        _ => return reduction.run(POWERS.definition()?, arguments![ord], dtype),
    };
    reduction.run(kernel.definition()?, &[], dtype)
}

pub fn matrix_norm(cx: Context, x: &Buffer, keepdims: bool, ord: &str) -> Result<Buffer> {
    matrices(x)?;
    let both = Axes::Listed(&[-2, -1]);
    let sums = |axis: i32| vector_norm(cx, x, Axes::Listed(&[axis]), false, 1.0);
    let (vectors, ord) = match (ord, ord.parse::<f64>()) {
        ("fro", _) => return vector_norm(cx, x, both, keepdims, 2.0),
        ("nuc", _) => (svdvals(cx, x)?, 1.0),
        (_, Ok(ord @ (1.0 | -1.0))) => (sums(-2)?, ord * f64::INFINITY),
        (_, Ok(ord @ (2.0 | -2.0))) => (svdvals(cx, x)?, ord * f64::INFINITY),
        (_, Ok(ord)) if ord.is_infinite() => (sums(-1)?, ord),
        _ => bail!(Argument, "ord is \"{ord}\"; expected one of fro, nuc, 1, -1, 2, -2, inf, -inf"),
    };
    let norms = vector_norm(cx, &vectors, Axes::Listed(&[-1]), false, ord)?;
    reshape(cx, &norms, &reduced_shape(x.layout.shape(), both, keepdims)?, Some(0))
}
