//! The worker threads that CPU kernels, CPU transforms and staged transfers share.

use super::{counters, settings};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });

/// How many threads `for_each` would use here, the caller included.
pub fn threads() -> usize {
    if INSIDE.get() { 1 } else { settings::CPU_THREADS.number() as usize }
}

/// Runs `body` over disjoint ranges that cover `0..count`, on up to `most_threads` threads. A call from inside
/// `body` stays on its thread.
pub fn for_each(count: usize, most_threads: usize, body: impl Fn(Range<usize>) + Sync) {
    let threads = threads().min(most_threads).min(count);
    let Some(pool) = (threads > 1).then(pool).flatten() else {
        return body(0..count);
    };
    counters::PARALLEL_RUNS.increment();
    let grain = (count / (threads * 8)).max(1);
    let next = AtomicUsize::new(0);
    let work = || {
        INSIDE.set(true);
        while let start = next.fetch_add(grain, Relaxed)
            && start < count
        {
            body(start..count.min(start + grain));
        }
        INSIDE.set(false);
    };
    pool.in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}

/// `None` if the system has no threads to give: the caller then does the work alone.
fn pool() -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);
    let workers = (settings::CPU_THREADS.number() as usize - 1).max(1);
    let mut pool = POOL.lock();
    if pool.as_ref().is_none_or(|pool| pool.current_num_threads() != workers) {
        let builder = ThreadPoolBuilder::new().num_threads(workers).thread_name(|index| format!("spry-{index}"));
        *pool = builder.start_handler(|_| leave_signals_to_the_host()).build().ok().map(Arc::new);
    }
    pool.clone()
}

pub fn leave_signals_to_the_host() {
    // SAFETY: the set is a plain value that these calls initialise, and only this thread's mask changes.
    unsafe {
        let mut blocked = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGPROF] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, std::ptr::null_mut());
    }
}

/// A `memcpy` that uses several threads when it is large.
///
/// # Safety
/// Both ranges are valid for `bytes` and do not overlap.
pub unsafe fn copy_bytes(source: u64, destination: u64, bytes: usize) {
    const PART: usize = 256 << 10;
    let copy = |start: usize, end: usize| {
        // SAFETY: `start..end` lies within the caller's ranges.
        unsafe {
            (destination as *mut u8).add(start).copy_from_nonoverlapping((source as *const u8).add(start), end - start)
        }
    };
    if bytes < 8 * PART {
        return copy(0, bytes);
    }
    for_each(bytes.div_ceil(PART), bytes / (2 * PART), |parts| copy(parts.start * PART, bytes.min(parts.end * PART)));
}
