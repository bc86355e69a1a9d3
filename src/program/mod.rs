//! Programs: calls recorded as a graph, rewritten by passes, and run as one. Nothing here names an operation.

mod build;
mod clashes;
mod describe;
mod flow;
mod graph;
mod instance;
mod marks;
mod passes;
mod recorder;
mod recording;
mod run;

pub use recorder::Recorder;
pub use run::{Program, Replacement};
