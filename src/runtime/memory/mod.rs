//! Memory that waits for its work: the caching allocator, and the release of imports.
//! It knows timelines, but no stream.

mod heap;
mod pool;
pub mod release;
mod shelves;

pub use heap::{Figures, Taken};
pub use pool::{Pool, Sizing};
