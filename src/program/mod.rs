//! Calls as values: run at once, or recorded, fused and replayed.

mod banded;
mod build;
mod call;
mod command;
mod describe;
mod fuse;
mod generated;
mod join;
mod linked;
mod lowered;
mod on_chip;
mod pipeline;
mod recorder;
mod recording;
mod replay;
mod spectral;
mod temporaries;

pub use call::{Action, Argument, Resolved};
pub use recorder::Recorder;
pub use replay::{Program, Replacement};
