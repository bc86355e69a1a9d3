//! The worker threads that CPU kernels, CPU transforms and staged transfers share.
//!
//! A caller posts a job and works on it itself, and workers that are free join in. The caller waits only for chunks of
//! its own job that a worker has begun, so it never waits for another caller's work.

mod job;
mod workers;

use super::settings;
use job::IN_JOB;
use parking_lot::Mutex;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use workers::{LINGER, Workers};

/// How many threads `for_each` would use here, the caller included.
pub fn threads() -> usize {
    if IN_JOB.get() { 1 } else { settings::CPU_THREADS.number() as usize }
}

/// Whether this thread asked a moment ago too. Its jobs then come so fast that workers stay awake between them, and a
/// smaller job is worth sharing.
pub fn is_in_a_burst() -> bool {
    thread_local!(static LAST_ASKED: Cell<Option<Instant>> = const { Cell::new(None) });
    let now = Instant::now();
    LAST_ASKED.replace(Some(now)).is_some_and(|last| now - last < LINGER)
}

/// Runs `body` over disjoint ranges that cover `0..count`, on up to `max_threads` threads, all in the calling thread's
/// floating-point mode. A call from inside `body` stays on its thread.
pub fn for_each(count: usize, max_threads: usize, body: impl Fn(Range<usize>) + Sync) {
    let threads = threads().min(max_threads).min(count);
    match (threads > 1).then(Workers::current).flatten() {
        Some(workers) => workers.run(count, threads, &body),
        None => body(0..count),
    }
}

/// Runs a slow task that is not a kernel, such as a compile, for each item, on as many threads as there are cores. The
/// threads are new, so that the task holds up no kernel. The error is that of the earliest item to fail.
pub fn try_each_on_own_threads<T: Sync>(
    items: &[T],
    task: impl Fn(&T) -> super::Result<()> + Sync,
) -> super::Result<()> {
    /// A compiler recurses deeply.
    const STACK_BYTES: usize = 16 << 20;
    if items.len() < 2 {
        return items.iter().try_for_each(task);
    }
    let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let position = next.fetch_add(1, Relaxed)
            && position < items.len()
        {
            if let Err(error) = task(&items[position]) {
                next.store(items.len(), Relaxed);
                failures.lock().push((position, error));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..items.len().min(std::thread::available_parallelism().map_or(1, usize::from)) {
            // Without a thread, the caller does its share.
            let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                leave_signals_to_the_host();
                work();
            });
        }
        work();
    });
    failures.into_inner().into_iter().min_by_key(|&(position, _)| position).map_or(Ok(()), |(_, error)| Err(error))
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
    for_parts_of_copy(bytes, |part| {
        let (from, to) = (source as *const u8, destination as *mut u8);
        // SAFETY: the part lies within the caller's ranges.
        unsafe { to.add(part.start).copy_from_nonoverlapping(from.add(part.start), part.len()) }
    });
}

/// Shares out the bytes of a copy among as many threads as it is worth. Each part starts at a multiple of 256 KiB.
pub fn for_parts_of_copy(bytes: usize, copy: impl Fn(Range<usize>) + Sync) {
    const PART: usize = 256 << 10;
    if bytes < 8 * PART {
        return copy(0..bytes);
    }
    for_each(bytes.div_ceil(PART), bytes / (2 * PART), |parts| copy(parts.start * PART..bytes.min(parts.end * PART)));
}
