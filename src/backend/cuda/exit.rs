//! Keeps other threads out of NVIDIA's libraries while the process exits.
//!
//! NVRTC and cuFFT destroy their global state in exit handlers, and a thread that is inside them then crashes. So exit
//! first waits for the calls in progress, and later calls on other threads get an error.

use crate::base::Result;
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// A call may be waiting for a kernel that never ends, and that must not keep the process alive.
const MAX_WAIT: Duration = Duration::from_secs(30);

static CALLS_IN_PROGRESS: AtomicUsize = AtomicUsize::new(0);
/// The `pthread_t` of the thread that is in `exit`, or 0.
static EXITING_THREAD: AtomicUsize = AtomicUsize::new(0);
/// The process that the calls belong to. A forked child inherits their count, but not their threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Not zero in `exit` only if a signal handler called that.
    static OWN_CALLS: Cell<usize> = const { Cell::new(0) };
    static MAIN_THREAD: MainThread = const { MainThread };
}

/// The main thread's variables are destroyed only by `exit`, and before it runs any handler.
struct MainThread;

impl Drop for MainThread {
    fn drop(&mut self) {
        wait_for_calls();
    }
}

/// Lets an exit from this thread, if it is the main one, wait before even the handlers of a library's first call.
pub fn watch_this_thread() {
    let process = std::process::id();
    let _ = PROCESS.compare_exchange(0, process, Relaxed, Relaxed);
    // The tarball serves a glibc that has no `gettid` function.
    // SAFETY: the call takes no arguments.
    if unsafe { libc::syscall(libc::SYS_gettid) } as u32 == process {
        let _ = MAIN_THREAD.try_with(|_| ());
    }
}

extern "C" fn wait_for_calls() {
    if is_forked_child() || EXITING_THREAD.swap(this_thread(), SeqCst) != 0 {
        return;
    }
    let began = Instant::now();
    while CALLS_IN_PROGRESS.load(SeqCst) > OWN_CALLS.get() && began.elapsed() < MAX_WAIT {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn this_thread() -> usize {
    // SAFETY: the call takes no arguments.
    unsafe { libc::pthread_self() as usize }
}

fn is_forked_child() -> bool {
    ![0, std::process::id()].contains(&PROCESS.load(Relaxed))
}

/// Whether the process's objects are best left to the operating system.
pub fn is_past_cleaning_up() -> bool {
    EXITING_THREAD.load(SeqCst) != 0 || is_forked_child()
}

/// While it lives, the process does not run the libraries' exit handlers.
pub struct Postponed(());

#[inline]
pub fn postpone() -> Result<Postponed> {
    OWN_CALLS.set(OWN_CALLS.get() + 1);
    CALLS_IN_PROGRESS.fetch_add(1, SeqCst);
    let postponed = Postponed(());
    let exiting = EXITING_THREAD.load(SeqCst);
    if exiting != 0 && exiting != this_thread() {
        bail!(Unavailable, "the process is exiting, and NVIDIA's libraries are shutting down");
    }
    Ok(postponed)
}

impl Drop for Postponed {
    #[inline]
    fn drop(&mut self) {
        CALLS_IN_PROGRESS.fetch_sub(1, SeqCst);
        OWN_CALLS.set(OWN_CALLS.get() - 1);
    }
}

/// A library that registers exit handlers as it goes.
pub struct Handlers {
    calls: AtomicU64,
}

impl Handlers {
    pub const fn new() -> Self {
        Self { calls: AtomicU64::new(0) }
    }

    /// Runs a slow call, such as a compilation, with exit postponed.
    pub fn before<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        watch_this_thread();
        let _postponed = postpone()?;
        // The newest handler runs first, so ours is registered again behind any that this call or a quick one before it
        // has left. The library soon has all of its own.
        let calls = self.calls.fetch_add(1, Relaxed);
        let register = || {
            if calls < 64 || calls.is_power_of_two() {
                // SAFETY: the handler is a plain function, which the C library forgets if spry is unloaded.
                unsafe { libc::atexit(wait_for_calls) };
            }
        };
        register();
        let outcome = call();
        register();
        outcome
    }
}
