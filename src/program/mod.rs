//! Programs and functions: calls recorded as a graph, rewritten by passes, and run as one.

mod build;
mod clashes;
mod conditional;
mod describe;
mod direct;
mod flow;
mod function;
mod graph;
mod inline;
mod instance;
mod marks;
mod optimise;
mod passes;
mod recorder;
mod recording;
mod replacement;
mod run;

pub use build::build;
pub use function::{Body, Call, Function, Results, call_if_warm, run_composition, run_once, shrink_compositions};
pub use recorder::Recorder;
pub use replacement::Replacement;
pub use run::Program;
