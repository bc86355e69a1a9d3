//! Locks that cost one locked instruction, and polite waiting.

use parking_lot::lock_api::{Mutex, MutexGuard, RawMutex};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Unlocks with a plain store where a parking mutex needs a second atomic operation. Those operations are most of
/// what a cached allocation costs. Never hold one across a system or driver call.
pub type ShortLock<T> = Mutex<Spin, T>;

pub struct Spin(AtomicBool);

// SAFETY: only the swap that finds the flag clear succeeds, and it acquires what `unlock` released.
unsafe impl RawMutex for Spin {
    const INIT: Self = Self(AtomicBool::new(false));
    type Guard = ();

    #[inline]
    fn lock(&self) {
        while self.try_lock().is_none() {
            wait_until(|| !self.is_locked());
        }
    }

    #[inline]
    fn try_lock(&self) -> Option<()> {
        (!self.0.swap(true, Ordering::SeqCst)).then_some(())
    }

    #[inline]
    unsafe fn unlock(&self, (): ()) {
        self.0.store(false, Ordering::Release);
    }

    #[inline]
    fn is_locked(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// As cheap as a `ShortLock`, for one that may be held for long: waiters line up, and none starves. Taking it and
/// `is_locked` are sequentially consistent.
pub type FairLock<T> = Mutex<Fair, T>;
pub type FairGuard<'a, T> = MutexGuard<'a, Fair, T>;

pub struct Fair {
    held: Spin,
    /// Set once the first in line has waited too long. Newcomers then join the line.
    starving: AtomicBool,
    line: parking_lot::Mutex<()>,
}

impl Fair {
    const PATIENCE: Duration = Duration::from_millis(1);

    #[cold]
    fn line_up(&self) {
        let (began, _first) = (Instant::now(), self.line.lock());
        wait_until(|| {
            if began.elapsed() > Self::PATIENCE {
                self.starving.store(true, Ordering::Relaxed);
            }
            !self.held.is_locked() && self.held.try_lock().is_some()
        });
        self.starving.store(false, Ordering::Relaxed);
    }
}

// SAFETY: it is held exactly when `held` is.
unsafe impl RawMutex for Fair {
    const INIT: Self = Self { held: Spin::INIT, starving: AtomicBool::new(false), line: parking_lot::Mutex::new(()) };
    type Guard = ();

    #[inline]
    fn lock(&self) {
        if self.try_lock().is_none() {
            self.line_up();
        }
    }

    #[inline]
    fn try_lock(&self) -> Option<()> {
        if self.starving.load(Ordering::Relaxed) { None } else { self.held.try_lock() }
    }

    #[inline]
    unsafe fn unlock(&self, (): ()) {
        // SAFETY: the caller holds the lock.
        unsafe { self.held.unlock(()) }
    }

    #[inline]
    fn is_locked(&self) -> bool {
        self.held.is_locked()
    }
}

/// Spins, then yields, then sleeps, so that whoever ends the wait pays nothing to announce it.
#[cold]
pub fn wait_until(mut ready: impl FnMut() -> bool) {
    let mut tries = 0u64;
    while !ready() {
        match tries {
            0..64 => std::hint::spin_loop(),
            64..96 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(tries.min(500))),
        }
        tries += 1;
    }
}
