//! Scalar arguments, and their conversion to the type that a kernel binds.

use super::{Class, Dtype};
use crate::base::Result;
use half::{bf16, f16};

/// Bits beyond the dtype's own are zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub dtype: Dtype,
    pub bits: [u64; 2],
}

/// A scalar's value, whatever its dtype.
pub enum Number {
    Integer(i128),
    Real(f64),
    Complex(f64, f64),
}

impl Scalar {
    #[inline]
    pub fn new(dtype: Dtype, [low, high]: [u64; 2]) -> Self {
        let bits = match dtype {
            Dtype::Complex128 => [low, high],
            Dtype::Bool => [u64::from(low as u8 != 0), 0],
            _ => [low & (u64::MAX >> (64 - dtype.bits())), 0],
        };
        Self { dtype, bits }
    }

    pub fn of_float(value: f64) -> Self {
        Self::new(Dtype::Float64, [value.to_bits(), 0])
    }

    pub fn of_integer(value: i64) -> Self {
        Self::new(Dtype::Int64, [value as u64, 0])
    }

    pub fn of_bool(value: bool) -> Self {
        Self::new(Dtype::Bool, [value.into(), 0])
    }

    /// A complex scalar is refused.
    pub fn to_real(self) -> Result<f64> {
        Ok(f64::from_bits(self.convert(Dtype::Float64)?.bits[0]))
    }

    /// Refuses to lose anything but floating-point precision.
    #[inline]
    pub fn convert(self, to: Dtype) -> Result<Self> {
        if self.dtype == to { Ok(self) } else { self.convert_across(to) }
    }

    fn convert_across(self, to: Dtype) -> Result<Self> {
        let bits = match (self.number(), to.class()) {
            (Number::Complex(real, imaginary), Class::Complex) => float_bits(real, imaginary, to),
            (Number::Complex(..), _) => bail!(Argument, "a {} scalar is complex and cannot become {to}", self.dtype),
            // Rounding twice, through float64, could miss the nearest float32.
            (Number::Integer(value), _) if to == Dtype::Float32 => [(value as f32).to_bits().into(), 0],
            (Number::Integer(value), Class::Float | Class::Complex) => float_bits(value as f64, 0.0, to),
            (Number::Real(value), Class::Float | Class::Complex) => float_bits(value, 0.0, to),
            (Number::Integer(value), _) => integer_bits(value, to)?,
            (Number::Real(value), _) => {
                require!(
                    (value.fract() == 0.0),
                    "the scalar {value} is a fraction or not finite, and cannot become {to}"
                );
                integer_bits(value as i128, to)?
            }
        };
        Ok(Self::new(to, bits))
    }

    pub fn number(self) -> Number {
        let [low, high] = self.bits;
        let single = |bits: u64| f64::from(f32::from_bits(bits as u32));
        match self.dtype {
            Dtype::Float16 => Number::Real(f16::from_bits(low as u16).to_f64()),
            Dtype::Bfloat16 => Number::Real(bf16::from_bits(low as u16).to_f64()),
            Dtype::Float32 => Number::Real(single(low)),
            Dtype::Float64 => Number::Real(f64::from_bits(low)),
            Dtype::Complex64 => Number::Complex(single(low), single(low >> 32)),
            Dtype::Complex128 => Number::Complex(f64::from_bits(low), f64::from_bits(high)),
            signed if signed.class() == Class::Signed => {
                let spare = 64 - signed.bits();
                Number::Integer((((low << spare) as i64) >> spare).into())
            }
            _ => Number::Integer(low.into()),
        }
    }
}

fn float_bits(real: f64, imaginary: f64, to: Dtype) -> [u64; 2] {
    let single = |value: f64| u64::from((value as f32).to_bits());
    match to {
        Dtype::Float16 => [f16::from_f32(narrowed_to_odd(real)).to_bits().into(), 0],
        Dtype::Bfloat16 => [bf16::from_f32(narrowed_to_odd(real)).to_bits().into(), 0],
        Dtype::Float32 | Dtype::Complex64 => [single(real) | single(imaginary) << 32, 0],
        _ => [real.to_bits(), imaginary.to_bits()],
    }
}

/// Keeps inexactness in the last bit, so that a second, coarser rounding is as if it were the only one.
fn narrowed_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if f64::from(near) == value || !near.is_finite() {
        return near;
    }
    f32::from_bits((near.to_bits() - u32::from(f64::from(near).abs() > value.abs())) | 1)
}

fn integer_bits(value: i128, to: Dtype) -> Result<[u64; 2]> {
    let (least, most) = match to.class() {
        Class::Bool => (0, 1),
        Class::Signed => (-(1i128 << (to.bits() - 1)), (1i128 << (to.bits() - 1)) - 1),
        _ => (0, (1i128 << to.bits()) - 1),
    };
    require!((least..=most).contains(&value), "the scalar {value} does not fit {to}; expected {least} to {most}");
    Ok([value as u64, 0])
}
