//! A recorded kernel with its types and shape bound.

use crate::kernel::{Compiled, Problem, Value};
use crate::layout::Dims;
use std::sync::Arc;

/// A call as a generated kernel, whose slots are the command's operands.
#[derive(Clone)]
pub struct Generated {
    pub compiled: Arc<Compiled>,
    pub shape: Dims,
    pub reduced: u64,
}

impl Generated {
    pub fn problem<'a>(&'a self, values: &'a [Value<'a>]) -> Problem<'a> {
        Problem { values, shape: &self.shape, reduced: self.reduced, band_of: None }
    }
}
