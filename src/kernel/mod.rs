//! Kernels: from text and arguments to launches.

mod binding;
mod builtin;
pub mod bundle;
mod checked;
mod compiled;
mod copy;
mod definition;
mod host;
mod launch;
mod plan;
mod prepared;
mod signature;
mod traversal;
mod whole;

pub use binding::{Problem, Value, bind, check_overlap};
pub use builtin::{Builtin, Extreme, cast_kernel, copy_kernel, scale, sum_kernel};
pub use compiled::Compiled;
pub use copy::{check_copy, copy, copy_between_devices, fill, read_view, write_view};
pub use definition::{Definition, Description, Options, apply_limits, clear_cache, define};
pub use host::{HostArray, launch_on_host_data};
pub use launch::{run, run_problem, source, warm};
pub use plan::{Plan, Ported};
pub use prepared::Prepared;
pub use whole::WholeKernel;
