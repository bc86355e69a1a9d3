//! Calls as values: run at once, or recorded, fused and replayed.

mod banded;
mod build;
mod call;
mod command;
mod describe;
mod fuse;
mod linked;
mod lowered;
mod on_chip;
mod recorder;
mod replay;
mod spectral;
mod temporaries;

pub use call::{Action, Argument, Resolved};
pub use recorder::Recorder;
pub use replay::{Program, Replacement};
