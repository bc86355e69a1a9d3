//! Each thread's own scratch, which stays in its cache and lets threads share a plan and a list of operations.

use crate::base::fork::LeakedInChild;
use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::{Arc, Weak};

pub const MAX_KEPT_BYTES: usize = 2 << 20;
/// Up to this much is the thread's alone, so that a short transform takes no lock. `release` frees larger scratch.
const MAX_PRIVATE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

type Memory = Vec<CacheLine>;

thread_local! {
    static SMALL: LeakedInChild<Cell<Memory>> = const { LeakedInChild::new(Cell::new(Vec::new())) };
    static LARGE: LeakedInChild<Arc<Mutex<Memory>>> = LeakedInChild::new(register());
}

/// The large scratch of every thread.
static ALL_LARGE: Mutex<Vec<Weak<Mutex<Memory>>>> = Mutex::new(Vec::new());

/// Threads take turns with this when the system has no memory for their own, since a transform that has begun must not
/// fail. Until then its pages are never touched.
static RESERVE: Mutex<[CacheLine; MAX_KEPT_BYTES / size_of::<CacheLine>()]> = Mutex::new([CacheLine([0; 64]); _]);

/// Gives `body` the address of `bytes` initialised bytes, at most `MAX_KEPT_BYTES`.
#[inline]
pub fn with(bytes: usize, body: impl Fn(u64)) {
    // In an exit handler the thread's variables are gone, and the memory lasts for one call.
    if bytes <= MAX_PRIVATE_BYTES {
        let mut memory = SMALL.try_with(|kept| kept.take()).unwrap_or_default();
        lend(&mut memory, bytes, &body);
        let _ = SMALL.try_with(|kept| kept.set(memory));
    } else if LARGE.try_with(|memory| lend(&mut memory.lock(), bytes, &body)).is_err() {
        lend(&mut Memory::new(), bytes, &body);
    }
}

/// Frees the large scratch of every thread that is not using it.
pub fn release() {
    let all: Vec<_> = ALL_LARGE.lock().iter().filter_map(Weak::upgrade).collect();
    for mut memory in all.iter().filter_map(|memory| memory.try_lock()) {
        *memory = Memory::new();
    }
}

fn register() -> Arc<Mutex<Memory>> {
    let memory = Arc::default();
    let mut all = ALL_LARGE.lock();
    all.retain(|other| other.strong_count() > 0);
    all.push(Arc::downgrade(&memory));
    memory
}

#[inline]
fn lend(memory: &mut Memory, bytes: usize, body: &impl Fn(u64)) {
    let lines = bytes.div_ceil(size_of::<CacheLine>());
    if memory.len() >= lines || grow(memory, lines) {
        body(memory.as_mut_ptr() as u64);
    } else {
        body(RESERVE.lock().as_mut_ptr() as u64);
    }
}

#[cold]
fn grow(memory: &mut Memory, lines: usize) -> bool {
    *memory = Memory::new();
    memory.try_reserve_exact(lines).map(|()| memory.resize(lines, CacheLine([0; 64]))).is_ok()
}
