//! What every layer needs: errors, settings, counters, the log, locks and worker threads.

#[macro_use]
pub mod error;
#[macro_use]
pub mod log;

pub mod counters;
mod float_mode;
pub mod fork;
pub mod headroom;
pub mod lock;
pub mod once_cache;
pub mod parallel;
pub mod settings;
pub mod signal;

pub use error::{Code, Error, Result};
