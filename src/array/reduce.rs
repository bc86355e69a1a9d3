//! Reductions over axes.

use super::assignment::astype;
use super::context::Context;
use super::promotion::{fractional, real_part, working};
use crate::base::Result;
use crate::kernel::{Builtin, Definition};
use crate::layout::{Axes, Class, Dims, Dtype, Scalar};
use crate::ops::{Argument, Extreme, Kernel, sum_kernel};
use crate::runtime::Buffer;

static PRODUCT: Builtin = Builtin::new("prod", "S x", "T y", &["x", "a * b", "y = a", "1"]);
static MEAN: Builtin = Builtin::new("mean", "S x, R count", "T y", &["x", "a + b", "y = a / count", "0"]);
/// The accumulator's parts sum the deviations and their squares. The first sum corrects for the rounding of the mean.
static REAL_VARIANCE: Builtin = Builtin::new(
    "var",
    "S x, R mean, R count, R freedom, bool takes_root",
    "T y",
    &[
        "complex<R>(R(x) - mean, (R(x) - mean) * (R(x) - mean))",
        "a + b",
        "const R corrected = isfinite(a.imag()) && count > 0 ? a.imag() - a.real() * (a.real() / count) : a.imag();
         const R variance = (corrected < 0 ? R(0) : corrected) / freedom;
         y = takes_root ? sqrt(variance) : variance",
        "0",
    ],
)
.accumulating_in("complex<R>", "");
static COMPLEX_VARIANCE: Builtin = Builtin::new(
    "var",
    "S x, S mean, T count, T freedom, bool takes_root",
    "T y",
    &["norm(x - mean)", "a + b", "y = takes_root ? sqrt(a / freedom) : a / freedom", "0"],
);
static LEAST_POSITION: Builtin = Builtin::new(
    "argmin",
    "T x",
    "int64 y",
    &["Candidate{x, _J}", "first_best<false>(a, b)", "y = a.at", NO_CANDIDATE],
)
.accumulating_in("Candidate", include_str!("text/candidate.hpp"));
static GREATEST_POSITION: Builtin =
    Builtin::new("argmax", "T x", "int64 y", &["Candidate{x, _J}", "first_best<true>(a, b)", "y = a.at", NO_CANDIDATE])
        .accumulating_in("Candidate", include_str!("text/candidate.hpp"));
const NO_CANDIDATE: &str = "Candidate{T(0), -1}";
static ALL: Builtin = Builtin::new("all", "T x", "bool y", &["x != T(0)", "a && b", "y = a", "true"]);
static ANY: Builtin = Builtin::new("any", "T x", "bool y", &["x != T(0)", "a || b", "y = a", "false"]);
static COUNT: Builtin = Builtin::new("count_nonzero", "T x", "int64 y", &["x != T(0)", "a + b", "y = a", "0"]);

/// One array, and the axes of it that are reduced.
#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub cx: Context<'a>,
    pub x: &'a Buffer,
    pub axes: Axes<'a>,
    pub keepdims: bool,
}

/// The shape that is left when axes are reduced.
pub fn reduced_shape(shape: &[i64], axes: Axes, keepdims: bool) -> Result<Dims> {
    let reduced = axes.mask(shape.len())?;
    let left =
        |(axis, &length): (usize, &i64)| if reduced >> axis & 1 == 0 { Some(length) } else { keepdims.then_some(1) };
    Ok(shape.iter().enumerate().filter_map(left).collect())
}

impl Reduction<'_> {
    /// Runs a kernel whose inputs are the array and then `others`, and whose one output is new.
    pub fn run(self, definition: &Definition, others: &[Argument], dtype: Dtype) -> Result<Buffer> {
        let result = self.cx.empty(dtype, &reduced_shape(self.x.layout.shape(), self.axes, self.keepdims)?)?;
        // A recorder would pass a weak array as the scalar behind it, and then nothing would give the shape.
        let x = if self.x.is_weak { &self.x.relaid(self.x.layout.clone(), 0)? } else { self.x };
        let arguments = [&[Argument::Buffer(x)], others, &[Argument::Buffer(&result)]].concat();
        self.cx.perform(&Kernel { definition, axes: self.axes }, &arguments)?;
        Ok(result)
    }

    /// Does several steps as one, even in a plain call, so that they can share a kernel. `constants` are what else the
    /// steps depend on.
    pub fn fused(
        self,
        (name, constants): (&'static str, [i64; 2]),
        steps: impl Fn(Reduction) -> Result<Buffer>,
    ) -> Result<Buffer> {
        let (Self { axes, keepdims, .. }, reduced) = (self, self.axes.mask(self.x.layout.rank())?);
        if reduced == 0 {
            return steps(self);
        }
        let key = [reduced as i64, keepdims.into(), constants[0], constants[1]];
        let traced = |cx: Context, inputs: &[Buffer]| Ok(vec![steps(Reduction { cx, x: &inputs[0], axes, keepdims })?]);
        self.cx.fused_results((name, &key), &[self.x.into()], traced).map(|[result]| result)
    }

    /// How many elements go into each result.
    fn count(self) -> Result<f64> {
        let (shape, reduced) = (self.x.layout.shape(), self.axes.mask(self.x.layout.rank())?);
        Ok((0..shape.len()).filter(|axis| reduced >> axis & 1 == 1).map(|axis| shape[axis] as f64).product())
    }

    fn mean(self, dtype: Dtype) -> Result<Buffer> {
        let count = Scalar::of_float(self.count()?).convert(real_part(working(dtype)))?;
        self.run(MEAN.definition()?, &[Argument::Scalar(count)], dtype)
    }

    fn variance(self, correction: f64, takes_root: bool) -> Result<Buffer> {
        let constants = [correction.to_bits() as i64, takes_root.into()];
        self.fused(("var", constants), |reduction| reduction.variance_about_mean(correction, takes_root))
    }

    fn variance_about_mean(self, correction: f64, takes_root: bool) -> Result<Buffer> {
        let (dtype, count) = (fractional(self.x.dtype), self.count()?);
        let mean = Self { keepdims: true, ..self }.mean(working(dtype))?;
        let scalars =
            [Scalar::of_float(count), Scalar::of_float((count - correction).max(0.0)), Scalar::of_bool(takes_root)];
        let kernel = if dtype.class() == Class::Complex { &COMPLEX_VARIANCE } else { &REAL_VARIANCE };
        let others = [&[Argument::Buffer(&mean)], &scalars.map(Argument::Scalar)[..]].concat();
        self.run(kernel.definition()?, &others, real_part(dtype))
    }

    fn extreme(self, extreme: Extreme) -> Result<Buffer> {
        self.require_order()?;
        let (definition, start) = extreme.kernel(self.x.view(), self.axes)?;
        self.run(definition, &[Argument::Scalar(start)], self.x.dtype)
    }

    fn require_order(self) -> Result<()> {
        require!(self.x.dtype.class() != Class::Complex, "complex numbers have no order; expected a real dtype");
        require!(self.count()? != 0.0, "a reduced axis is empty; expected at least one element");
        Ok(())
    }
}

/// The dtype that sums and products have by default.
pub fn accumulated(dtype: Dtype) -> Dtype {
    match dtype.class() {
        Class::Bool | Class::Signed => Dtype::Int64,
        Class::Unsigned => Dtype::Uint64,
        Class::Float | Class::Complex => dtype,
    }
}

pub fn sum(cx: Context, x: &Buffer, axes: Axes, keepdims: bool, dtype: Option<Dtype>) -> Result<Buffer> {
    let dtype = dtype.unwrap_or(accumulated(x.dtype));
    Reduction { cx, x, axes, keepdims }.run(sum_kernel(x.dtype, dtype)?, &[], dtype)
}

pub fn prod(cx: Context, x: &Buffer, axes: Axes, keepdims: bool, dtype: Option<Dtype>) -> Result<Buffer> {
    let x = &astype(cx, x, dtype.unwrap_or(x.dtype), false)?;
    Reduction { cx, x, axes, keepdims }.run(PRODUCT.definition()?, &[], dtype.unwrap_or(accumulated(x.dtype)))
}

pub fn mean(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.mean(fractional(x.dtype))
}

pub fn var(cx: Context, x: &Buffer, axes: Axes, keepdims: bool, correction: f64) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.variance(correction, false)
}

pub fn std(cx: Context, x: &Buffer, axes: Axes, keepdims: bool, correction: f64) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.variance(correction, true)
}

pub fn min(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.extreme(Extreme::Least)
}

pub fn max(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.extreme(Extreme::Greatest)
}

fn position(cx: Context, kernel: &Builtin, x: &Buffer, axis: Option<i64>, keepdims: bool) -> Result<Buffer> {
    let axis = axis.map(|axis| Axes::one(axis, x.layout.rank()).map(|axis| [axis as i32])).transpose()?;
    let reduction = Reduction { cx, x, axes: axis.as_ref().map_or(Axes::All, |axis| Axes::Listed(axis)), keepdims };
    reduction.require_order()?;
    reduction.run(kernel.definition()?, &[], Dtype::Int64)
}

pub fn argmin(cx: Context, x: &Buffer, axis: Option<i64>, keepdims: bool) -> Result<Buffer> {
    position(cx, &LEAST_POSITION, x, axis, keepdims)
}

pub fn argmax(cx: Context, x: &Buffer, axis: Option<i64>, keepdims: bool) -> Result<Buffer> {
    position(cx, &GREATEST_POSITION, x, axis, keepdims)
}

pub fn all(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.run(ALL.definition()?, &[], Dtype::Bool)
}

pub fn any(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.run(ANY.definition()?, &[], Dtype::Bool)
}

pub fn count_nonzero(cx: Context, x: &Buffer, axes: Axes, keepdims: bool) -> Result<Buffer> {
    Reduction { cx, x, axes, keepdims }.run(COUNT.definition()?, &[], Dtype::Int64)
}
