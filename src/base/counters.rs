//! Process-wide counters of rare events. Those on the launch path are kept per stream or per pool instead.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn increment(&self) {
        self.add(1);
    }

    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// A counter of frequent events, in parts that threads do not contend for.
pub struct SpreadCounter([Part; 64]);

#[repr(align(128))]
struct Part(Counter);

impl SpreadCounter {
    /// Callers with different keys mostly get different parts.
    #[inline]
    pub fn increment(&self, key: u64) {
        self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize].0.increment();
    }

    pub fn get(&self) -> u64 {
        self.0.iter().map(|part| part.0.get()).sum()
    }
}

pub static FUNCTION_HITS: SpreadCounter = SpreadCounter([const { Part(Counter::new()) }; 64]);
pub static FUNCTION_TRACES: Counter = Counter::new();
pub static FUNCTION_EVICTIONS: Counter = Counter::new();
pub static FUNCTION_ENTRIES_ADDED: Counter = Counter::new();
pub static FUNCTION_ENTRIES_REMOVED: Counter = Counter::new();
pub static COMPILES: Counter = Counter::new();
pub static LOADS: Counter = Counter::new();
pub static DISK_HITS: Counter = Counter::new();
pub static BUNDLE_HITS: Counter = Counter::new();
pub static REPLAYS: Counter = Counter::new();
pub static CONTEXT_SWITCHES: Counter = Counter::new();
pub static PARALLEL_RUNS: Counter = Counter::new();
pub static STREAM_WAITS: Counter = Counter::new();
