//! What a routine, or any other operation, is run on.

use crate::layout::{Dtype, Scalar, View};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    Array(View<'a>),
    Scalar(Scalar),
    /// The number of elements.
    Size(i64),
    /// An output that is yet to be made, or a slot that never reaches memory.
    Absent,
}

pub type Operands<'a> = SmallVec<[Operand<'a>; 8]>;

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// One for each slot, and perhaps a size.
    pub operands: &'a [Operand<'a>],
    pub shape: &'a [i64],
    /// Bit `k` is set if axis `k` is reduced.
    pub reduced: u64,
    /// For a band of a larger array's first axis: the whole shape, and the band's first `i`.
    pub band_of: Option<(&'a [i64], i64)>,
}

impl<'a> Operand<'a> {
    #[inline]
    pub fn array(&self) -> Option<&View<'a>> {
        if let Self::Array(view) = self { Some(view) } else { None }
    }

    pub fn dtype(&self) -> Option<Dtype> {
        match self {
            Self::Array(view) => Some(view.dtype),
            Self::Scalar(scalar) => Some(scalar.dtype),
            Self::Size(_) | Self::Absent => None,
        }
    }
}
