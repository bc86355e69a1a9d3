//! Destroys modules, libraries' plans and graphs with conditionals after their queued work, so that no destructor waits
//! for the device.
//!
//! Unloading a module or destroying a plan also waits for the whole GPU inside the driver. A thread that lives only
//! while there is such an object does all the waiting.

use super::context::{Context, IS_OWN_THREAD};
use super::{exit, pending};
use crate::backend::Fence;
use crate::base::parallel;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// With more objects waiting than this, whoever makes a new one waits first. That bounds their memory.
const MAX_WAITING: usize = 256;
/// The thread polls, since the driver's own wait would spin on a core and could not be left at exit.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

struct Retired {
    context: &'static Context,
    /// Behind all work that may use the object.
    fences: Vec<Arc<dyn Fence>>,
    destroy: Box<dyn FnOnce() + Send>,
}

struct Waiting {
    objects: VecDeque<Retired>,
    has_thread: bool,
}

static WAITING: Mutex<Waiting> = Mutex::new(Waiting { objects: VecDeque::new(), has_thread: false });
/// Held from taking an object off the list to its end.
static DESTROYING: Mutex<()> = Mutex::new(());

/// What becomes of an object that is dropped while the application is capturing one of the context's streams.
#[derive(PartialEq)]
pub enum DuringCapture {
    /// The application's graph may refer to it, so it is never destroyed.
    Keep,
    /// The object knows that no graph of the application's refers to it.
    Destroy,
}

/// Calls `destroy`, with the context current, once all work that has been submitted has run. It is never called on a
/// lost device, at exit or in a forked child.
pub fn defer(context: &'static Context, during_capture: DuringCapture, destroy: impl FnOnce() + Send + 'static) {
    if exit::is_past_cleaning_up() {
        return;
    }
    // The fences are recorded here: on another thread that could race with the start of a capture.
    let Ok(pending) = pending::Pending::of(context) else { return };
    if pending.misses_captured_stream && during_capture == DuringCapture::Keep {
        return;
    }
    let mut waiting = WAITING.lock();
    waiting.objects.push_back(Retired { context, fences: pending.fences, destroy: Box::new(destroy) });
    if !waiting.has_thread {
        // If the system has no thread to give, the object waits for the next attempt or for `finish`.
        waiting.has_thread = std::thread::Builder::new().name("spry-destroy".into()).spawn(run_thread).is_ok();
    }
}

/// Call it before making an object that will be deferred.
pub fn make_room() {
    while WAITING.lock().objects.len() > MAX_WAITING && !exit::is_past_cleaning_up() {
        log!("wait for the GPU to finish with kernels and plans that were dropped");
        destroy_oldest();
    }
}

/// Waits until every object deferred so far is destroyed.
pub fn finish() {
    let count = WAITING.lock().objects.len();
    // One more than are on the list, since the thread may have one in hand.
    for _ in 0..=count {
        destroy_oldest();
    }
}

fn destroy_oldest() {
    if exit::is_past_cleaning_up() {
        return;
    }
    let _alone = DESTROYING.lock();
    let Some(oldest) = WAITING.lock().objects.pop_front() else { return };
    // A wait fails only on a device that runs nothing more.
    oldest.fences.iter().for_each(|fence| drop(fence.sync()));
    if let Ok(_postponed) = exit::postpone() {
        oldest.end();
    }
}

fn run_thread() {
    parallel::leave_signals_to_the_host();
    IS_OWN_THREAD.set(true);
    while let Ok(postponed) = exit::postpone() {
        let progressed = destroy_oldest_if_idle();
        drop(postponed);
        let mut waiting = WAITING.lock();
        if waiting.objects.is_empty() {
            waiting.has_thread = false;
            return;
        }
        drop(waiting);
        if !progressed {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

fn destroy_oldest_if_idle() -> bool {
    let Some(_alone) = DESTROYING.try_lock() else { return false };
    let Some(fences) = WAITING.lock().objects.front().map(|oldest| oldest.fences.clone()) else { return false };
    if !fences.iter().all(|fence| fence.is_reached().unwrap_or(true)) {
        return false;
    }
    let oldest = WAITING.lock().objects.pop_front();
    oldest.map(Retired::end).is_some()
}

impl Retired {
    fn end(self) {
        if let Ok(_entered) = self.context.enter_beside_capture() {
            (self.destroy)();
        }
    }
}
