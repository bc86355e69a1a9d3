//! Running out of process memory as an error, where Rust would abort.
//!
//! spry keeps a few untouched blocks of the heap. When an allocation fails, the allocator frees them and tries again,
//! so the call in progress can finish. Calls that keep memory, such as those that make a handle, then refuse until the
//! blocks can be had again. An allocation that may be larger than `MAX_RESCUED_BYTES` must use `try_reserve` instead.

use super::{Error, Result};
use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::TryReserveError;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

const BLOCK_LAYOUT: Layout = Layout::new::<[u8; 1 << 20]>();
const MAX_BLOCKS: usize = 4;
/// A larger allocation could use up all the room, and leave none for reporting the error or for going on.
const MAX_RESCUED_BYTES: usize = 2 << 20;

/// The blocks' addresses. The mutex is std's, because parking_lot's allocates.
static BLOCKS: Mutex<[usize; MAX_BLOCKS]> = Mutex::new([0; MAX_BLOCKS]);
/// How many of `BLOCKS` are held. It changes only under their lock.
static HELD: AtomicUsize = AtomicUsize::new(0);

/// The machine's physical memory.
pub fn machine_bytes() -> u64 {
    // SAFETY: sysconf takes no pointers.
    unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE)) as u64 }
}

/// Fails if the process is nearly out of memory. Call it before keeping one more of anything that a caller can pile up.
#[inline]
pub fn require_for_growth() -> Result<()> {
    require(MAX_BLOCKS)
}

/// As `require_for_growth`, for an object that takes the place of a freed one. It asks for less, so that a program
/// which was refused can go on once it has freed something.
#[inline]
pub fn require_for_reuse() -> Result<()> {
    require(1)
}

#[inline]
fn require(blocks: usize) -> Result<()> {
    if HELD.load(Relaxed) < blocks && !take_blocks(blocks) {
        free_blocks();
        return Err(exhausted());
    }
    Ok(())
}

#[cold]
fn exhausted() -> Error {
    error!(OutOfMemory, "the process is out of memory: its heap cannot grow")
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        exhausted()
    }
}

#[cold]
fn take_blocks(count: usize) -> bool {
    let mut blocks = BLOCKS.lock().unwrap_or_else(PoisonError::into_inner);
    for index in HELD.load(Relaxed)..count {
        // SAFETY: the layout's size is not zero.
        blocks[index] = unsafe { System.alloc(BLOCK_LAYOUT) } as usize;
        if blocks[index] == 0 {
            return false;
        }
        HELD.store(index + 1, Relaxed);
    }
    true
}

#[cold]
fn free_blocks() {
    let blocks = BLOCKS.lock().unwrap_or_else(PoisonError::into_inner);
    for &block in &blocks[..HELD.swap(0, Relaxed)] {
        // SAFETY: `take_blocks` allocated it with this layout, and it no longer counts as held.
        unsafe { System.dealloc(block as *mut u8, BLOCK_LAYOUT) };
    }
}

/// The system's allocator, which falls back on the blocks.
pub struct AllocatorWithHeadroom;

#[inline]
fn with_retry(bytes: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let memory = allocate();
    if !memory.is_null() || bytes > MAX_RESCUED_BYTES {
        return memory;
    }
    free_blocks();
    allocate()
}

// SAFETY: every call goes to `System` with the caller's own arguments, and one that failed has changed nothing.
unsafe impl GlobalAlloc for AllocatorWithHeadroom {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        with_retry(layout.size(), || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        with_retry(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        with_retry(bytes, || unsafe { System.realloc(memory, layout, bytes) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}
