//! Functions: a caller's code on arrays, traced once for each signature and replayed with each call's arguments.

mod cache;
mod composition;
mod runner;
mod signature;
mod trace;

pub use cache::{Function, call_if_warm, run_once};
pub use composition::{run_composition, shrink_compositions};
pub use runner::{Call, Results};
pub use trace::Body;
