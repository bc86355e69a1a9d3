//! A kernel that spry brings along, in its own kernel language.

use super::definition::{Definition, Description, Options};
use crate::base::Result;
use std::sync::{Arc, OnceLock};

pub struct Builtin {
    name: &'static str,
    inputs: &'static str,
    outputs: &'static str,
    code: &'static [&'static str],
    reduce_type: &'static str,
    preamble: &'static str,
    loop_prep: &'static str,
    definition: OnceLock<Result<Arc<Definition>>>,
}

impl Builtin {
    /// `code` is the operation; or map, reduce, post-map and identity.
    pub const fn new(
        name: &'static str,
        inputs: &'static str,
        outputs: &'static str,
        code: &'static [&'static str],
    ) -> Self {
        Self { name, inputs, outputs, code, reduce_type: "", preamble: "", loop_prep: "", definition: OnceLock::new() }
    }

    /// Gives a reduction its accumulator, and the preamble that declares it.
    pub const fn accumulating_in(mut self, reduce_type: &'static str, preamble: &'static str) -> Self {
        (self.reduce_type, self.preamble) = (reduce_type, preamble);
        self
    }

    /// Gives the kernel statements that each thread runs before its first element.
    pub const fn preparing(mut self, loop_prep: &'static str) -> Self {
        self.loop_prep = loop_prep;
        self
    }

    #[inline]
    pub fn definition(&self) -> Result<&Arc<Definition>> {
        let Self { name, inputs, outputs, code, reduce_type, preamble, loop_prep, .. } = *self;
        let description = Description {
            inputs,
            outputs,
            code,
            options: Options { name, reduce_type, preamble, loop_prep, ..Options::default() },
        };
        self.definition.get_or_init(|| Definition::new(&description).map(Arc::new)).as_ref().map_err(Clone::clone)
    }
}
