//! A device's FFT library, and how one call of it is described.

use super::PlannedCall;
use crate::base::Result;
use crate::layout::{Class, Dtype};
use smallvec::SmallVec;

pub trait FftLibrary: Send + Sync {
    fn facts(&self) -> &'static FftFacts;
    /// Whether one call takes these axes and strides.
    fn fits(&self, problem: &FftProblem) -> bool;
    /// For a problem that fits. `callbacks` are the load and the store. The call's addresses are those of the input,
    /// the output and the work area.
    fn plan(&'static self, problem: &FftProblem, callbacks: [Option<&Callback>; 2]) -> Result<PlannedCall>;
}

/// What a planner must work around.
pub struct FftFacts {
    /// Whether a problem's `factor` may be other than 1.
    pub takes_factor: bool,
    /// Whether a complex-to-real transform leaves its input as it was.
    pub keeps_input: bool,
    /// Whether a complex-to-real transform gives an undefined result unless its input is exactly Hermitian.
    pub needs_hermitian_input: bool,
    /// Whether data, even real data, must be aligned to a whole complex number and not just to one of its parts.
    pub needs_complex_alignment: bool,
    /// Whether real rows of odd length are paired up as one complex row, so that a NaN or a huge value in one spoils
    /// the other.
    pub mixes_odd_real_rows: bool,
    /// A batch with more points than this must be cut up.
    pub max_points_per_call: i64,
}

impl FftFacts {
    #[inline]
    pub fn alignment(&self, [input, output]: [Dtype; 2]) -> u64 {
        let complex_bytes = input.bytes().max(output.bytes());
        if self.needs_complex_alignment { complex_bytes } else { complex_bytes / 2 }
    }

    /// Whether `count` real transforms, whose halved axis has this length, would not stay apart in one call.
    pub fn mixes_real_rows(&self, length: i64, count: i64) -> bool {
        self.mixes_odd_real_rows && length % 2 == 1 && count > 1
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// On the real side, if there is one.
    pub length: i64,
    /// Of the input and of the output, each in its own elements.
    pub strides: [i64; 2],
}

impl Dimension {
    /// What is left of the length when its prime factors up to `largest` are divided out.
    pub fn without_factors_up_to(&self, largest: u64) -> u64 {
        let mut rest = self.length as u64;
        for factor in 2..=largest {
            while rest > 1 && rest.is_multiple_of(factor) {
                rest /= factor;
            }
        }
        rest
    }

    /// Whether the length has a prime factor that libraries transform by a convolution, as Bluestein's algorithm does.
    pub fn needs_convolution(&self) -> bool {
        self.without_factors_up_to(127) > 1
    }
}

#[derive(Clone, Debug)]
pub struct FftProblem {
    /// Of the input and of the output.
    pub dtypes: [Dtype; 2],
    pub inverse: bool,
    /// Outermost first. A real transform halves the last.
    pub axes: SmallVec<[Dimension; 3]>,
    /// Innermost first.
    pub batch: SmallVec<[Dimension; 3]>,
    /// Whether each transform's output starts where its input does. Otherwise the two do not overlap.
    pub in_place: bool,
    /// Multiplies the result. See `FftFacts::takes_factor`.
    pub factor: f64,
}

/// A device function through which a transform loads or stores each element.
pub struct Callback {
    /// A `Product::Callback`.
    pub code: Vec<u8>,
    pub symbol: &'static str,
    /// The device pointer that the function is given.
    pub data: u64,
}

impl FftProblem {
    /// 0 if the input is real, 1 if the output is.
    pub fn real_side(&self) -> Option<usize> {
        self.dtypes.iter().position(|dtype| dtype.class() == Class::Float)
    }

    pub fn complex_bytes(&self) -> u64 {
        self.dtypes[0].bytes().max(self.dtypes[1].bytes())
    }

    /// How many elements the input (side 0) or the output (side 1) has along one of `axes`.
    pub fn stored_length(&self, axis: usize, side: usize) -> i64 {
        let halved = axis + 1 == self.axes.len() && self.real_side() == Some(1 - side);
        if halved { self.axes[axis].length / 2 + 1 } else { self.axes[axis].length }
    }

    /// The size of one transform.
    pub fn points(&self) -> i64 {
        self.axes.iter().map(|axis| axis.length).product()
    }

    /// What a plan holds while idle. Neither library tells, so this is from the tables that the algorithms need: one
    /// of twiddles, or for a length with a large prime factor, those of a convolution at least twice as long.
    pub fn estimated_plan_bytes(&self) -> u64 {
        const FIXED_BYTES: u64 = 4096;
        let elements = |axis: &Dimension| axis.length as u64 * if axis.needs_convolution() { 6 } else { 1 };
        FIXED_BYTES + self.axes.iter().map(elements).sum::<u64>() * self.complex_bytes()
    }
}
