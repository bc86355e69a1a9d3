//! Process-wide counters of rare events. Those on the launch path are kept per stream or per pool instead.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn increment(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub static COMPILES: Counter = Counter::new();
pub static LOADS: Counter = Counter::new();
pub static DISK_HITS: Counter = Counter::new();
pub static BUNDLE_HITS: Counter = Counter::new();
pub static REPLAYS: Counter = Counter::new();
pub static CONTEXT_SWITCHES: Counter = Counter::new();
pub static PARALLEL_RUNS: Counter = Counter::new();
pub static STREAM_WAITS: Counter = Counter::new();
