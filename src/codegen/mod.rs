//! From routines and their variants to source text. The C++ is in `prelude/` and `skeleton/`.

/// A file of `skeleton/`, under its own name in compiler messages.
macro_rules! part {
    ($file:literal) => {
        concat!("#line 1 \"spry/", $file, ".hpp\"\n", include_str!(concat!("skeleton/", $file, ".hpp")))
    };
}

mod block;
mod calls;
mod facts;
mod idioms;
mod prelude;
mod primitive;
mod routine;
mod source;
mod spelling;
mod staged_calls;
mod stages;
mod steps;
mod subscripts;
mod text;
mod tokens;
mod transform;
mod variant;
mod variant_type;
mod walk;

pub use block::{AddressField, GeometryField};
pub use facts::{Facts, Indices};
pub use primitive::{Instantiation, Template};
pub use routine::{Role, Routine, Slot, Step, Track};
pub use source::{dialect_of, source, whole_kernel_source, without_covered_includes};
pub use spelling::value_type;
pub use stages::Stages;
pub use subscripts::add_subscript_checks;
pub use text::{Body, Parameter, Text, TypeName};
pub use tokens::is_identifier;
pub use transform::{LineShape, MAX_TRANSFORMS, OnChip, Side, callback_source};
pub use variant::{BrickShape, Path, Stepping, Variant};
