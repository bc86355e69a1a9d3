//! Vectors as arrays, which the compiler turns into pairs of NEON registers.

use super::Vector;
use rustfft::num_traits::Float;
use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

pub fn has_vectors() -> bool {
    true
}

#[inline(always)]
pub fn prefetch_line(_address: *const u8) {}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Numbers<T, const LANES: usize>([T; LANES]);

pub type Floats = Numbers<f32, 8>;
pub type Doubles = Numbers<f64, 4>;

macro_rules! operator {
    ($operator:ident, $method:ident) => {
        impl<T: Float, const LANES: usize> $operator for Numbers<T, LANES> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl<T: Float, const LANES: usize> Vector for Numbers<T, LANES> {
    type Real = T;
    const LANES: usize = LANES;

    #[inline(always)]
    unsafe fn splat(value: T) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, rest: Self) -> Self {
        Self(from_fn(|lane| self.0[lane].mul_add(factor.0[lane], rest.0[lane])))
    }

    #[inline(always)]
    fn mul_sub_from(self, factor: Self, rest: Self) -> Self {
        Self(from_fn(|lane| (-self.0[lane]).mul_add(factor.0[lane], rest.0[lane])))
    }

    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        from_fn(|column| Self(from_fn(|row| rows[row].0[column % LANES])))
    }

    #[inline(always)]
    fn separate(pairs: [Self; 2]) -> [Self; 2] {
        from_fn(|part| Self(from_fn(|lane| pairs[2 * lane / LANES].0[2 * lane % LANES + part])))
    }

    #[inline(always)]
    fn interleave(parts: [Self; 2]) -> [Self; 2] {
        from_fn(|half| Self(from_fn(|lane| parts[lane % 2].0[(half * LANES + lane) / 2])))
    }

    /// `separate` keeps the natural order.
    #[inline(always)]
    fn swap_middle_quarters(self) -> Self {
        self
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        Self(from_fn(|lane| self.0[LANES - 1 - lane]))
    }
}
