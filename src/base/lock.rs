//! Locks for the launch and allocation paths. They unlock with a plain store, where `parking_lot::Mutex` needs a
//! second locked instruction; those instructions are much of what a warm launch or a cached allocation costs.

use super::signal::Signal;
use parking_lot::lock_api::{Mutex, MutexGuard, RawMutex};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A lock that is held briefly, and never across a driver call. It is not fair.
pub type ShortLock<T> = Mutex<RawShortLock, T>;

pub struct RawShortLock {
    held: AtomicBool,
    signal: Signal,
}

impl RawShortLock {
    #[inline]
    fn try_if_free(&self) -> bool {
        !self.is_locked() && self.try_lock().is_some()
    }
}

// SAFETY: only the swap that finds the flag clear succeeds, and it acquires what `unlock` released.
unsafe impl RawMutex for RawShortLock {
    const INIT: Self = Self { held: AtomicBool::new(false), signal: Signal::new() };
    type Guard = ();

    #[inline]
    fn lock(&self) {
        if self.try_lock().is_none() {
            self.signal.wait_until(|| self.try_if_free());
        }
    }

    #[inline]
    fn try_lock(&self) -> Option<()> {
        if self.held.swap(true, Ordering::SeqCst) { None } else { Some(()) }
    }

    #[inline]
    unsafe fn unlock(&self, (): ()) {
        self.held.store(false, Ordering::Release);
        self.signal.notify();
    }

    #[inline]
    fn is_locked(&self) -> bool {
        self.held.load(Ordering::SeqCst)
    }
}

/// A lock that may be held for long: waiters line up, and none starves. Taking it and `is_locked` are sequentially
/// consistent.
pub type FairLock<T> = Mutex<RawFairLock, T>;
pub type FairGuard<'a, T> = MutexGuard<'a, RawFairLock, T>;

pub struct RawFairLock {
    inner: RawShortLock,
    /// Set once the first waiter in line has waited too long. Newcomers then join the line.
    starving: AtomicBool,
    line: parking_lot::Mutex<()>,
}

impl RawFairLock {
    const MAX_UNFAIR_WAIT: Duration = Duration::from_millis(1);

    #[cold]
    fn line_up(&self) {
        let began = Instant::now();
        let _first_in_line = self.line.lock();
        self.inner.signal.wait_until(|| {
            if began.elapsed() > Self::MAX_UNFAIR_WAIT {
                self.starving.store(true, Ordering::Relaxed);
            }
            self.inner.try_if_free()
        });
        self.starving.store(false, Ordering::Relaxed);
    }
}

// SAFETY: the lock is held exactly when `inner` is.
unsafe impl RawMutex for RawFairLock {
    const INIT: Self =
        Self { inner: RawShortLock::INIT, starving: AtomicBool::new(false), line: parking_lot::Mutex::new(()) };
    type Guard = ();

    #[inline]
    fn lock(&self) {
        if self.try_lock().is_none() {
            self.line_up();
        }
    }

    #[inline]
    fn try_lock(&self) -> Option<()> {
        if self.starving.load(Ordering::Relaxed) { None } else { self.inner.try_lock() }
    }

    #[inline]
    unsafe fn unlock(&self, (): ()) {
        // SAFETY: the caller holds the lock.
        unsafe { self.inner.unlock(()) }
    }

    #[inline]
    fn is_locked(&self) -> bool {
        self.inner.is_locked()
    }
}

/// The signal that every unlock notifies, for waiting on what the lock's holder does without taking the lock.
#[inline]
pub fn signal_of<T>(lock: &FairLock<T>) -> &Signal {
    // SAFETY: the raw lock is not unlocked through this reference.
    unsafe { &lock.raw().inner.signal }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_locks_exclude_and_wake_their_sleepers() {
        let (short, fair) = (ShortLock::new(0), FairLock::new(0));
        let increment = |count: &mut u32| {
            let before = *count;
            if before.is_multiple_of(1000) {
                std::thread::sleep(Duration::from_millis(2));
            }
            *count = before + 1;
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..5000).for_each(|_| increment(&mut short.lock())));
                scope.spawn(|| (0..5000).for_each(|_| increment(&mut fair.lock())));
            }
        });
        assert_eq!((*short.lock(), *fair.lock()), (20_000, 20_000));
    }
}
