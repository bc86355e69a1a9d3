//! What every layer needs: errors, settings, counters, the log, locks and worker threads.

#[macro_use]
pub mod error;
#[macro_use]
pub mod log;

pub mod counters;
pub mod lock;
pub mod once_cache;
pub mod parallel;
pub mod settings;

pub use error::{Code, Error, Result};
