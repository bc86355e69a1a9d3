//! A transform with the kernels that make its input and take its output.

use super::generated::Generated;
use crate::fft;
use crate::kernel::Value;
use crate::layout::{Dtype, Layout, View};
use std::ops::Range;

/// One end of the transform.
pub struct End {
    pub dtype: Dtype,
    pub layout: Layout,
    /// The kernel that makes or takes the array, and its slot for it. Without one, the array is this end's operand.
    pub kernel: Option<(Generated, usize)>,
    /// Its share of the command's operands.
    pub operands: Range<usize>,
}

pub struct Pipeline {
    pub spec: fft::Spec,
    pub input: End,
    pub output: End,
}

/// Why something was not fused.
pub type Obstacle = String;

impl End {
    /// The array itself, at an end with no kernel.
    pub fn array<'a>(&self, values: &[Value<'a>]) -> Option<View<'a>> {
        values[self.operands.start].array().copied().filter(|_| self.kernel.is_none())
    }
}

impl Pipeline {
    pub fn scale(&self) -> f64 {
        let [input, output] = [&self.input, &self.output].map(|end| View::new(0, end.dtype, &end.layout));
        self.spec.scale(input, output)
    }
}
