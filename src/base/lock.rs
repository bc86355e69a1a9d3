//! A lock for critical sections of a few dozen instructions, and polite waiting.

use parking_lot::lock_api::{Mutex, RawMutex};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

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
        (!self.0.swap(true, Ordering::Acquire)).then_some(())
    }

    #[inline]
    unsafe fn unlock(&self, (): ()) {
        self.0.store(false, Ordering::Release);
    }

    fn is_locked(&self) -> bool {
        self.0.load(Ordering::Relaxed)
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
