//! Operations: all that can be done to buffers, on a stream or in a program. `operation.rs` says what one is.

mod argument;
mod builtin;
mod cache;
mod copy;
mod dense;
mod dispatch;
pub mod fft;
mod host_data;
mod kernel;
mod matrices;
mod operation;
pub mod primitive;
mod routine;
mod signature;
#[cfg(test)]
mod tests;
mod transfer;
mod variable;
mod whole;

pub use argument::{Argument, Resolved};
pub use builtin::{Extreme, cast_kernel, sum_kernel, truth_kernel};
pub use cache::{ArgumentName, forget_plans, with_cached_launch, with_ready_launch};
pub use copy::{CopyElements, Fill, check_copy, copy_step, require_distinct_elements};
pub use dense::run_into_new;
pub use dispatch::{KeptPlan, dry_run, run};
pub use host_data::{HostArray, MAX_MAPPED_BYTES, run_on_host_data};
pub use kernel::Kernel;
pub use matrices::{Factorise, LibraryProduct};
pub use operation::{Effect, End, Fusion, Joined, Joining, Key, Obstacle, Operation, Outputs, Parts, Plan, Side, Span};
pub use routine::{BoundRoutine, effect_on};
pub use signature::phase_mask;
pub use transfer::{copy_between_devices, read_buffers, read_view, write_view};
pub use variable::SetVariable;
pub use whole::Whole;
