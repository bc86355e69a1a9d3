//! A transform with the kernels that make its input and take its output.

use crate::kernel::Bound;
use crate::layout::View;
use crate::ops::fft::spec::Spec;
use crate::ops::operation::Side;

pub struct Pipeline {
    pub spec: Spec,
    pub input: Side,
    pub output: Side,
}

impl Pipeline {
    pub fn scale(&self) -> f64 {
        let [input, output] = [&self.input, &self.output].map(|side| View::new(0, side.dtype, &side.layout));
        self.spec.scale(input, output)
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Bound> {
        [&self.input, &self.output].into_iter().filter_map(|side| Some(&side.kernel.as_ref()?.0))
    }
}
