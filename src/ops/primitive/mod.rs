//! Primitives: operations whose kernels are C++ templates of spry's own. Such a kernel loads and stores through sides,
//! so it takes any layout, and a program can make the elementwise kernels around it part of it.
//!
//! Each is a `NAME.rs` that schedules passes, beside `NAME_gpu.hpp` and `NAME_cpu.hpp`. The array layer is their only
//! caller. It checks shapes and dtypes, and passes no empty array and no output that overlaps an input.

/// A file of this folder, under its own name in compiler messages.
macro_rules! part {
    ($file:literal) => {
        concat!("#line 1 \"spry/", $file, ".hpp\"\n", include_str!(concat!($file, ".hpp")))
    };
}

mod compact;
mod filter;
mod operation;
mod plan;
mod product;
mod recurrence;
mod scan;
mod scatter;
mod schedule;
mod solve;
mod sort;

pub use compact::Compact;
pub use filter::{Boundary, Filter};
pub use operation::Sided;
pub use product::SmallProduct;
pub use recurrence::Recurrence;
pub use scan::Scan;
pub use scatter::Scatter;
pub use schedule::Primitive;
pub use solve::SmallSolve;
pub use sort::Sort;
