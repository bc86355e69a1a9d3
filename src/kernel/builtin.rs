//! A kernel that spry brings along, in its own kernel language.

use super::definition::{Definition, Description, Options};
use crate::base::Result;
use std::sync::{Arc, OnceLock};

pub struct Builtin {
    name: &'static str,
    inputs: &'static str,
    outputs: &'static str,
    code: &'static [&'static str],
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
        Self { name, inputs, outputs, code, definition: OnceLock::new() }
    }

    #[inline]
    pub fn definition(&self) -> Result<&Arc<Definition>> {
        let Self { name, inputs, outputs, code, .. } = *self;
        let description = Description { inputs, outputs, code, options: Options { name, ..Options::default() } };
        self.definition.get_or_init(|| Definition::new(&description).map(Arc::new)).as_ref().map_err(Clone::clone)
    }
}
