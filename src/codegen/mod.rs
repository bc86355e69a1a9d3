//! From a routine and a variant to source text. The C++ is in `prelude/` and `skeleton/`.

mod glue;
mod prelude;
mod routine;
mod source;
mod text;
mod tokens;
mod variant;

pub use routine::{Operand, Role, Routine, Slot, Step};
pub use source::{Link, callback_source, source, whole_kernel_source, without_covered_includes};
pub use text::{Body, Facts, Parameter, Text, TypeName};
pub use tokens::is_identifier;
pub use variant::{Access, Path, Variant};
