//! Devices, streams, memory and loaded code, on any back end.
//!
//! Imports run one way: `work`, `buffer`, `storage`, `stream`, `device`, `memory`, `order`, `fault`.

mod buffer;
pub mod code;
mod device;
mod disk_cache;
mod event;
mod fault;
mod headers;
mod memory;
mod order;
pub mod plans;
pub mod sealed;
mod storage;
mod stream;
mod transfer;
mod unpinned;
mod work;

pub use buffer::Buffer;
pub use device::{Device, on_memory_pressure};
pub use event::Event;
pub use memory::Figures;
pub use memory::release::{Release, release_soon, run_requested_releases};
pub use storage::{Access, Foreign, Storage};
pub use stream::{Stream, StreamCore};
pub use unpinned::Unpinned;
pub use work::{Launch, Tape, Work};
