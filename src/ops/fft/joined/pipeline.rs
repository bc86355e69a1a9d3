//! Transforms in a row, with the kernels before, between and after them.

use crate::kernel::Bound;
use crate::layout::View;
use crate::ops::fft::spec::Spec;
use crate::ops::operation::Side;

pub struct Pipeline {
    pub specs: Vec<Spec>,
    /// One more than the transforms.
    pub sides: Vec<Side>,
}

impl Pipeline {
    pub fn input(&self) -> &Side {
        &self.sides[0]
    }

    pub fn output(&self) -> &Side {
        &self.sides[self.specs.len()]
    }

    /// What the transform with this number is multiplied by.
    pub fn scale(&self, number: usize) -> f64 {
        let [input, output] = [number, number + 1].map(|side| &self.sides[side]);
        self.specs[number].scale(View::new(0, input.dtype, &input.layout), View::new(0, output.dtype, &output.layout))
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Bound> {
        self.sides.iter().filter_map(|side| Some(&side.kernel.as_ref()?.0))
    }

    /// The last kernel, if it is a reduction.
    pub fn reduction(&self) -> Option<&Bound> {
        self.output().kernel.as_ref().map(|(bound, _)| bound).filter(|bound| bound.routine().is_reduction())
    }
}
