//! Telling the owner of imported memory that spry has finished with it, without ever waiting for that.
//!
//! A callback may call spry, so it must run with no lock held. Code that may have made one due only requests a check,
//! and the C boundary makes it as the call returns.

use crate::runtime::order::{Point, Points};
use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

pub type Release = Box<dyn FnOnce() + Send + Sync>;

static WAITING: Mutex<Vec<(Points, Release)>> = Mutex::new(Vec::new());
static ANY_WAITING: AtomicBool = AtomicBool::new(false);

thread_local!(static CHECK_REQUESTED: Cell<bool> = const { Cell::new(false) });
/// How many threads have `CHECK_REQUESTED` set. It spares most calls the look-up of a thread-local.
static REQUESTS: AtomicUsize = AtomicUsize::new(0);

/// Has `release` called once `pending` has run.
pub fn after(pending: Points, release: Release) {
    pending.iter().for_each(Point::watch);
    let mut waiting = WAITING.lock();
    waiting.push((pending, release));
    ANY_WAITING.store(true, Relaxed);
    drop(waiting);
    request_check();
}

/// Has `release` called as this thread leaves spry.
pub fn release_soon(release: Release) {
    after(Points::new(), release);
}

/// Has the callbacks that are due run when this thread leaves spry.
#[inline]
pub fn request_check() {
    if ANY_WAITING.load(Relaxed) && !CHECK_REQUESTED.replace(true) {
        REQUESTS.fetch_add(1, Relaxed);
    }
}

/// Runs the callbacks that are due, if this thread has requested a check. The thread must hold no lock.
#[inline(always)]
pub fn run_requested_releases() {
    if REQUESTS.load(Relaxed) != 0 {
        check_if_requested();
    }
}

#[cold]
fn check_if_requested() {
    if !CHECK_REQUESTED.replace(false) {
        return;
    }
    REQUESTS.fetch_sub(1, Relaxed);
    let mut waiting = WAITING.lock();
    let due: Vec<_> = waiting.extract_if(.., |(pending, _)| pending.iter().all(has_run_or_watch)).collect();
    ANY_WAITING.store(!waiting.is_empty(), Relaxed);
    drop(waiting);
    for (_, release) in due {
        release();
    }
}

fn has_run_or_watch(point: &Point) -> bool {
    let has_run = point.has_run();
    if !has_run {
        point.watch();
    }
    has_run
}
