//! The kernels behind casts, sums and extremes.

use crate::base::Result;
use crate::kernel::{Builtin, Definition};
use crate::layout::{Axes, Class, Dtype, Scalar, View};
use std::sync::Arc;

static CAST: Builtin = Builtin::new("cast", "S source", "T destination", &["destination = T(source)"]);
static SATURATING_CAST: Builtin =
    Builtin::new("cast", "S source", "T destination", &["destination = spry::saturate<T>(source)"]);
/// A kernel sees a 4-bit integer as an 8-bit one, so its type does not tell the range.
static SATURATING_CAST_TO_4_BITS: Builtin =
    Builtin::new("cast", "S source", "T destination", &["destination = spry::saturate<T, 4>(source)"]);
static TRUTH: Builtin = Builtin::new("cast", "S source", "bool destination", &["destination = source != S(0)"]);
static SUM: Builtin = Builtin::new("sum", "S in", "T out", &["in", "a + b", "out = a", "0"]);
static SUM_OF_SATURATED: Builtin =
    Builtin::new("sum", "S in", "T out", &["spry::saturate<T>(in)", "a + b", "out = a", "0"]);
/// The test for NaN is of the new element. One of the running result stops GCC from vectorising a chain of these.
static MIN: Builtin =
    Builtin::new("min", "T in, T start", "T out", &["in", "b <= a || b != b ? b : a", "out = a", "start"]);
static MAX: Builtin =
    Builtin::new("max", "T in, T start", "T out", &["in", "b >= a || b != b ? b : a", "out = a", "start"]);

fn require_convertible(from: Dtype, to: Dtype) -> Result<()> {
    let drops_a_part = from.class() == Class::Complex && to.class() != Class::Complex;
    require!(!drops_a_part, "{from} is complex and cannot become {to}; take its real part or magnitude in a kernel");
    Ok(())
}

/// C++ leaves this conversion undefined for a value out of range.
fn is_float_to_integer(from: Dtype, to: Dtype) -> bool {
    from.class() == Class::Float && matches!(to.class(), Class::Signed | Class::Unsigned)
}

pub fn cast_kernel(from: Dtype, to: Dtype) -> Result<&'static Arc<Definition>> {
    require_convertible(from, to)?;
    match (is_float_to_integer(from, to), to.bits()) {
        (true, 4) => SATURATING_CAST_TO_4_BITS.definition(),
        (true, _) => SATURATING_CAST.definition(),
        (false, _) => CAST.definition(),
    }
}

/// The cast to bool that takes complex numbers too.
pub fn truth_kernel() -> Result<&'static Arc<Definition>> {
    TRUTH.definition()
}

pub fn sum_kernel(from: Dtype, to: Dtype) -> Result<&'static Arc<Definition>> {
    require_convertible(from, to)?;
    if is_float_to_integer(from, to) { SUM_OF_SATURATED.definition() } else { SUM.definition() }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extreme {
    Least,
    Greatest,
}

impl Extreme {
    /// The kernel, and the scalar that goes between its input and its output.
    pub fn kernel(self, input: View, axes: Axes) -> Result<(&'static Arc<Definition>, Scalar)> {
        let (dtype, shape, least) = (input.dtype, input.layout.shape(), self == Self::Least);
        let reduced = axes.mask(shape.len())?;
        let empty = (0..shape.len()).find(|&axis| reduced >> axis & 1 == 1 && shape[axis] == 0);
        require!(
            empty.is_none(),
            "in: shape {shape:?} is empty along a reduced axis, so it has no least or greatest element"
        );
        let start = match dtype.class() {
            Class::Complex => bail!(Argument, "in: {dtype} is complex, and complex numbers have no order"),
            Class::Float => Scalar::of_float(if least { f64::INFINITY } else { f64::NEG_INFINITY }),
            Class::Signed => Scalar::new(dtype, [(1 << (dtype.bits() - 1)) - u64::from(least), 0]),
            Class::Unsigned | Class::Bool => Scalar::new(dtype, [if least { u64::MAX } else { 0 }, 0]),
        };
        Ok((if least { &MIN } else { &MAX }.definition()?, start))
    }
}
