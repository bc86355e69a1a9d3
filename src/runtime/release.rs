//! Telling the owner of imported memory that spry has finished with it, without ever waiting for that.

use super::usage::Points;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub type Release = Box<dyn FnOnce() + Send + Sync>;

static WAITING: Mutex<Vec<(Points, Release)>> = Mutex::new(Vec::new());
static ANY_WAITING: AtomicBool = AtomicBool::new(false);

pub fn after(pending: Points, release: Release) {
    pending.iter().for_each(|point| drop(point.fence()));
    let mut waiting = WAITING.lock();
    waiting.push((pending, release));
    ANY_WAITING.store(true, Relaxed);
    drop(waiting);
    run_those_due();
}

/// Call with no lock held: a callback may call spry.
#[inline]
pub fn run_those_due() {
    if ANY_WAITING.load(Relaxed) {
        let mut waiting = WAITING.lock();
        let due: Vec<_> = waiting.extract_if(.., |(pending, _)| pending.iter().all(|point| point.has_run())).collect();
        ANY_WAITING.store(!waiting.is_empty(), Relaxed);
        drop(waiting);
        due.into_iter().for_each(|(_, release)| release());
    }
}
