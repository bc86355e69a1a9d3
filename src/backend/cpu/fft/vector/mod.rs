//! Vectors that hold one number from each of several lines.
//!
//! On x86-64, a value of these types proves that the CPU has AVX2 and FMA, since every way to make one is `unsafe` and
//! asks that.

#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "portable.rs")]
mod instructions;

pub use instructions::{Doubles, Floats, has_vectors, prefetch_line};

use std::ops::{Add, Mul, Sub};

pub trait Vector: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    type Real: Copy;
    const LANES: usize;

    /// # Safety
    /// `has_vectors` holds.
    unsafe fn splat(value: Self::Real) -> Self;
    /// `self * factor + rest`.
    fn mul_add(self, factor: Self, rest: Self) -> Self;
    /// `rest - self * factor`.
    fn mul_sub_from(self, factor: Self, rest: Self) -> Self;
    /// Transposes the first `LANES` vectors.
    fn transpose(rows: [Self; 8]) -> [Self; 8];
    /// From complex numbers to their real and their imaginary parts, in an order of lanes that `interleave` undoes.
    fn separate(pairs: [Self; 2]) -> [Self; 2];
    fn interleave(parts: [Self; 2]) -> [Self; 2];
    /// Between that order and the natural one, either way.
    fn swap_middle_quarters(self) -> Self;
    fn reversed(self) -> Self;
}
