//! What the ways to transform a piece of a batch have in common.

use super::vector::{Doubles, Floats, Vector};
use crate::backend::FftProblem;
use rustfft::FftNum;
use rustfft::num_traits::Float;

pub const CACHE_LINE: usize = 64;

pub trait Real: FftNum + Float + spry_fft_engines::Engine {
    type Vector: Vector<Real = Self>;

    fn narrow(value: f64) -> Self;
}

impl Real for f32 {
    type Vector = Floats;

    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    type Vector = Doubles;

    fn narrow(value: f64) -> Self {
        value
    }
}

/// How the input's or the output's lines lie.
#[derive(Clone, Copy)]
pub struct Side {
    pub real: bool,
    pub length: usize,
    /// Along a line, and from one line of a piece to the next, in elements.
    pub stride: isize,
    pub distance: isize,
}

impl Side {
    /// Real numbers in an element.
    #[inline]
    pub fn scalars(&self) -> isize {
        if self.real { 1 } else { 2 }
    }

    /// Whether neighbouring lines are closer together than the neighbours in a line.
    pub fn is_across(&self) -> bool {
        self.distance.abs() < self.stride.abs()
    }
}

/// A way to transform one piece.
pub trait Method<T>: Send + Sync {
    /// The most lines in a piece.
    fn width(&self) -> usize;
    fn scratch_bytes(&self) -> usize;
    /// # Safety
    /// `count` lines start at `from` and at `to`, as planned. `scratch` is initialised, aligned to a cache line, and
    /// this thread's alone.
    unsafe fn run(&self, from: *const T, to: *mut T, count: usize, scratch: u64);
}

/// What multiplies the difference between bin `bin` of an even real line and its mirror image, as real and imaginary
/// parts, when the line is transformed as a complex one of half the length.
pub fn mirror_twiddle<T: Real>(problem: &FftProblem, bin: usize) -> (T, T) {
    let (sine, cosine) = (std::f64::consts::TAU * bin as f64 / problem.points() as f64).sin_cos();
    (T::narrow(-sine), T::narrow(if problem.inverse { cosine } else { -cosine }))
}
