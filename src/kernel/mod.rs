//! Kernels: from text and operands to launches.

mod aliasing;
mod binding;
mod block;
mod builtin;
pub mod bundle;
mod checked;
mod compiled;
mod definition;
mod launcher;
mod ported;
mod problem;
mod signature;
mod traversal;
mod visitor;
mod whole;

pub use aliasing::Aliasing;
pub use block::Revision;
pub use builtin::Builtin;
pub use compiled::{Bound, Compiled};
pub use definition::{Definition, Description, Options, define, shrink_caches};
pub use launcher::Launcher;
pub use ported::{Known, Ported};
pub use problem::{Operand, Operands, Problem};
pub use traversal::{VECTOR_HALF_BYTES, parts, power_above};
pub use visitor::{Visitor, load_pass};
pub use whole::WholeKernel;
