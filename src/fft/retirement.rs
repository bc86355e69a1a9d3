//! A GPU's plan may be destroyed only after its queued work, and destroying it waits for the whole device. A thread
//! that lives only while there is such a plan does both, so that no caller waits.

use crate::backend::{Fence, LibraryCall, Queue};
use crate::base::{Result, parallel};
use crate::runtime::Device;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Once};

/// A caller that retires plans faster than the device finishes with them waits here, which bounds their memory.
const MOST_WAITING: usize = 256;

struct Retired {
    transform: Arc<dyn LibraryCall>,
    fences: Vec<Arc<dyn Fence>>,
}

struct Waiting {
    plans: VecDeque<Retired>,
    has_thread: bool,
}

static WAITING: Mutex<Waiting> = Mutex::new(Waiting { plans: VecDeque::new(), has_thread: false });
/// Held from taking a plan off the list to its end.
static FINISHING: Mutex<()> = Mutex::new(());
/// Whether the library is still there to destroy plans. Held while it does.
static LIBRARY_ALIVE: Mutex<bool> = Mutex::new(true);
static PROCESS: AtomicU32 = AtomicU32::new(0);

struct Retiring {
    transform: Option<Arc<dyn LibraryCall>>,
    device: &'static Device,
}

/// The result may be dropped as soon as the turns that submitted it have ended.
pub fn after_its_work(device: &'static Device, transform: Arc<dyn LibraryCall>) -> Arc<dyn LibraryCall> {
    static AT_EXIT: Once = Once::new();
    if device.is_host {
        return transform;
    }
    // The library has made a plan, so its own exit handlers are in place, and this one runs before them.
    AT_EXIT.call_once(|| {
        PROCESS.store(std::process::id(), Relaxed);
        // SAFETY: the handler is a plain function, which the C library forgets if spry is unloaded.
        unsafe { libc::atexit(stop) };
    });
    Arc::new(Retiring { transform: Some(transform), device })
}

extern "C" fn stop() {
    // In a forked child the lock may belong to a thread that is not there.
    if PROCESS.load(Relaxed) == std::process::id() {
        *LIBRARY_ALIVE.lock() = false;
    }
}

impl LibraryCall for Retiring {
    #[inline]
    unsafe fn run(&self, queue: &dyn Queue, addresses: &[u64]) -> Result<()> {
        // SAFETY: the caller's promises.
        self.transform.iter().try_for_each(|transform| unsafe { transform.run(queue, addresses) })
    }
}

impl Drop for Retiring {
    fn drop(&mut self) {
        let Some(transform) = self.transform.take() else { return };
        let retired = Retired { transform, fences: self.device.fences() };
        let mut waiting = WAITING.lock();
        waiting.plans.push_back(retired);
        let (crowded, had_thread) =
            (waiting.plans.len() > MOST_WAITING, std::mem::replace(&mut waiting.has_thread, true));
        drop(waiting);
        if !had_thread && std::thread::Builder::new().name("spry-retire".into()).spawn(run_thread).is_err() {
            WAITING.lock().has_thread = false;
            finish();
        } else if crowded {
            finish_oldest();
        }
    }
}

fn run_thread() {
    parallel::leave_signals_to_the_host();
    loop {
        finish_oldest();
        let mut waiting = WAITING.lock();
        if waiting.plans.is_empty() {
            waiting.has_thread = false;
            return;
        }
    }
}

/// Waits until every plan retired so far is destroyed.
pub fn finish() {
    let count = WAITING.lock().plans.len();
    // One more than are on the list, since the thread may have one in hand.
    (0..=count).for_each(|_| finish_oldest());
}

fn finish_oldest() {
    let _alone = FINISHING.lock();
    let Some(Retired { transform, fences }) = WAITING.lock().plans.pop_front() else { return };
    // A wait fails only on a device that runs nothing more.
    fences.iter().for_each(|fence| drop(fence.sync()));
    let alive = LIBRARY_ALIVE.lock();
    if *alive { drop((transform, fences)) } else { std::mem::forget((transform, fences)) }
}
