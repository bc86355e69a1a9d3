//! Each thread's own scratch, which stays in its cache and lets threads share a plan and a list of operations.

use std::cell::Cell;

pub const MOST_KEPT_BYTES: usize = 2 << 20;

#[derive(Clone)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

thread_local!(static KEPT: Cell<Vec<CacheLine>> = const { Cell::new(Vec::new()) });

/// Gives `body` the address of `bytes` initialised bytes.
#[inline]
pub fn with(bytes: usize, body: impl FnOnce(u64)) {
    // In an exit handler the thread's variables are gone, and the memory lasts for one call.
    let (mut memory, lines) = (KEPT.try_with(Cell::take).unwrap_or_default(), bytes.div_ceil(size_of::<CacheLine>()));
    if memory.len() < lines {
        memory = vec![CacheLine([0; 64]); lines];
    }
    body(memory.as_mut_ptr() as u64);
    let _ = KEPT.try_with(|kept| kept.set(memory));
}
