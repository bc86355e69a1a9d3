//! Devices, streams, memory and loaded code, on any back end.

mod buffer;
pub mod code;
mod device;
mod disk_cache;
mod event;
mod heap;
mod lane;
pub mod plans;
mod pool;
mod release;
pub mod sealed;
mod storage;
mod stream;
mod transfer;
mod unpinned;
mod usage;
mod work;

pub use buffer::Buffer;
pub use device::{Device, on_memory_pressure};
pub use event::Event;
pub use heap::Figures;
pub use release::Release;
pub use storage::{Access, Allocator, Foreign, Storage};
pub use stream::Stream;
pub use unpinned::Unpinned;
pub use work::{Launch, Tape, Work};
