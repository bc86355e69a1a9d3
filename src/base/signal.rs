//! Sleeping until another thread changes an atomic, at the cost of one plain load to the thread that changes it.

use parking_lot::{Condvar, Mutex};
use std::sync::atomic::{AtomicBool, Ordering, compiler_fence, fence};
use std::time::Duration;

/// Most waits are over sooner than a thread could fall asleep, so a waiter first spins and then yields.
const SPINS: u32 = 64;
const YIELDS: u32 = 32;
const FIRST_TIMEOUT: Duration = Duration::from_micros(200);
const TIMEOUT_GROWTH: u32 = 32;

#[derive(Default)]
pub struct Signal {
    has_sleepers: AtomicBool,
    mutex: Mutex<()>,
    condvar: Condvar,
}

impl Signal {
    pub const fn new() -> Self {
        Self { has_sleepers: AtomicBool::new(false), mutex: Mutex::new(()), condvar: Condvar::new() }
    }

    /// Wakes the waiters. Call it after each store that may end a wait.
    #[inline]
    pub fn notify(&self) {
        compiler_fence(Ordering::SeqCst);
        if self.has_sleepers.load(Ordering::Relaxed) {
            self.wake_sleepers();
        }
    }

    #[cold]
    fn wake_sleepers(&self) {
        let _guard = self.mutex.lock();
        self.has_sleepers.store(false, Ordering::Relaxed);
        self.condvar.notify_all();
    }

    /// Returns once `ready`, which must not block, has returned true.
    #[cold]
    pub fn wait_until(&self, mut ready: impl FnMut() -> bool) {
        for attempt in 0..SPINS + YIELDS {
            if ready() {
                return;
            }
            if attempt < SPINS { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
        // `notify` has no hardware fence, so it can miss a thread that falls asleep in the nanoseconds for which the
        // notifier's store is still in its core's buffer. The timeout is only for that case, and so grows steeply.
        let mut timeout = FIRST_TIMEOUT;
        let mut guard = self.mutex.lock();
        loop {
            self.has_sleepers.store(true, Ordering::Relaxed);
            fence(Ordering::SeqCst);
            if ready() {
                return;
            }
            let timed_out = self.condvar.wait_for(&mut guard, timeout).timed_out();
            timeout = if timed_out { timeout * TIMEOUT_GROWTH } else { FIRST_TIMEOUT };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::AtomicU32;

    #[test]
    fn a_sleeper_does_not_poll_and_is_woken() {
        let (signal, is_set, checks) = (Signal::new(), AtomicBool::new(false), AtomicU32::new(0));
        // After this many checks the waiter's next timeout is over six seconds away.
        let asleep = SPINS + YIELDS + 4;
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                signal.wait_until(|| {
                    let is_set = is_set.load(Ordering::Acquire);
                    checks.fetch_add(1, Ordering::SeqCst);
                    is_set
                })
            });
            while checks.load(Ordering::SeqCst) < asleep {
                std::thread::sleep(Duration::from_millis(1));
            }
            std::thread::sleep(Duration::from_millis(50));
            assert_eq!(checks.load(Ordering::SeqCst), asleep);
            let began = std::time::Instant::now();
            is_set.store(true, Ordering::Release);
            signal.notify();
            waiter.join().unwrap();
            assert!(began.elapsed() < Duration::from_secs(4), "the timeout ended the wait");
        });
    }
}
