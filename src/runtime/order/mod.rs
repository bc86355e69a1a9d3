//! The order of work among streams. It knows queues and fences, but no device and no memory.
//!
//! "Work and order" in `docs/architecture.md` gives the protocol as a whole, and the order of the locks.

mod registry;
mod submission;
#[cfg(test)]
mod tests;
mod timeline;
mod usage;

pub use registry::Timelines;
pub use submission::Submission;
pub use timeline::{Point, Points, Timeline};
pub use usage::Usage;
