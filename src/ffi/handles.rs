//! Tables of objects behind generation-checked 64-bit handles.
//!
//! A handle is its kind (4 bits), its slot's generation (32) and the slot's index (28). Slots are never deallocated,
//! so any handle can be checked safely. A lookup pins the slot, and a freed object is dropped when its last pin goes.

use crate::base::lock::ShortLock;
use crate::base::{Result, headroom};
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::*};

/// A handle's kind is its place here plus one.
const KINDS: [&str; 7] = ["stream", "buffer", "kernel", "event", "FFT plan", "program", "function"];

const INDEX_BITS: u32 = 28;
const KIND_SHIFT: u32 = 60;
/// Chunk `k` has `FIRST_CHUNK << k` slots.
const FIRST_CHUNK: u64 = 64;
const CHUNKS: usize = 22;
/// A slot's state is its generation (32 bits), this bit, and its pins (31).
const LIVE: u64 = 1 << 31;
const PINS: u64 = LIVE - 1;
const NO_SLOT: u32 = u32::MAX;

/// What a handle can stand for.
pub trait Object: 'static {
    /// A word about the object that holds for as long as its handle lives, and that can be read without a pin.
    #[inline]
    fn tag(&self) -> u64 {
        0
    }
}

/// A slot has cache lines of its own, so that threads which pin different objects do not meet.
#[repr(C, align(128))]
struct Slot<T: 'static> {
    state: AtomicU64,
    tag: AtomicU64,
    value: UnsafeCell<MaybeUninit<T>>,
    table: &'static Table<T>,
    index: u32,
    /// While the slot is on the free list, the index of the next.
    next_free: AtomicU32,
}

// SAFETY: the value is written only while no handle names it, shared only while pinned, and dropped by any one thread.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

pub struct Table<T: 'static> {
    kind: u64,
    chunks: [OnceLock<Box<[Slot<T>]>>; CHUNKS],
    free_list: ShortLock<FreeList>,
    /// Held while a chunk is added.
    growing: Mutex<()>,
}

/// The list runs through the slots, so that freeing a handle allocates nothing.
struct FreeList {
    first: u32,
    /// The first index that has never been used.
    fresh: u32,
}

/// A handle whose slot has been found. It keeps nothing alive.
pub struct Located<T: 'static> {
    slot: &'static Slot<T>,
    /// The slot's state, without pins, while the handle is valid.
    valid: u64,
}

impl<T> Clone for Located<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Located<T> {}

pub struct Pinned<T: 'static>(&'static Slot<T>);

/// An object that is still in its slot, though no handle names it and nothing pins it.
pub struct Unnamed<T: 'static>(&'static Slot<T>);

#[inline]
fn place(index: u32) -> (usize, usize) {
    let position = u64::from(index) + FIRST_CHUNK;
    let chunk = position.ilog2() - FIRST_CHUNK.ilog2();
    (chunk as usize, (position - (FIRST_CHUNK << chunk)) as usize)
}

impl<T: Object> Table<T> {
    pub const fn new(kind: u64) -> Self {
        let free_list = ShortLock::new(FreeList { first: NO_SLOT, fresh: 0 });
        Self { kind, chunks: [const { OnceLock::new() }; CHUNKS], free_list, growing: Mutex::new(()) }
    }

    /// Live handles are counted when asked, so that making and freeing them need not keep count.
    pub fn live(&self) -> u64 {
        let used = self.free_list.lock().fresh as usize;
        let slots = self.chunks.iter().filter_map(OnceLock::get).flatten().take(used);
        slots.filter(|slot| slot.state.load(Relaxed) & (LIVE | PINS) != 0).count() as u64
    }

    #[inline]
    pub fn insert(&'static self, value: T) -> Result<u64> {
        self.insert_with(|| Ok(value))
    }

    /// Makes the object only once it is sure of a slot, for objects that must not be made and then dropped.
    #[inline]
    pub fn insert_with(&'static self, make: impl FnOnce() -> Result<T>) -> Result<u64> {
        let slot = self.take_vacant_slot()?;
        let value = make().inspect_err(|_| slot.vacate())?;
        // SAFETY: a vacant slot belongs to the thread that took it, and cannot be pinned until it is live.
        unsafe { (*slot.value.get()).write(value) };
        Ok(Unnamed(slot).name())
    }

    #[inline]
    fn take_vacant_slot(&'static self) -> Result<&'static Slot<T>> {
        headroom::require_for_reuse()?;
        let mut free_list = self.free_list.lock();
        if let Some(slot) = self.slot(free_list.first) {
            free_list.first = slot.next_free.load(Relaxed);
            return Ok(slot);
        }
        drop(free_list);
        self.take_fresh_slot()
    }

    fn take_fresh_slot(&'static self) -> Result<&'static Slot<T>> {
        headroom::require_for_growth()?;
        loop {
            let mut free_list = self.free_list.lock();
            let index = free_list.fresh;
            if let Some(slot) = self.slot(index) {
                free_list.fresh += 1;
                return Ok(slot);
            }
            drop(free_list);
            self.add_chunk(index)?;
        }
    }

    #[cold]
    fn add_chunk(&'static self, first_index: u32) -> Result<()> {
        let (chunk, _) = place(first_index);
        if chunk == CHUNKS {
            bail!(OutOfMemory, "there are {first_index} {} handles, and no room for more", self.noun());
        }
        let _growing = self.growing.lock();
        if self.chunks[chunk].get().is_none() {
            let count = (FIRST_CHUNK << chunk) as u32;
            let mut slots = Vec::new();
            if slots.try_reserve_exact(count as usize).is_err() {
                bail!(OutOfMemory, "the process has no memory for more than {first_index} {} handles", self.noun());
            }
            slots.extend((first_index..first_index + count).map(|index| Slot {
                state: AtomicU64::new(0),
                tag: AtomicU64::new(0),
                value: UnsafeCell::new(MaybeUninit::uninit()),
                table: self,
                index,
                next_free: AtomicU32::new(NO_SLOT),
            }));
            self.chunks[chunk].get_or_init(|| slots.into_boxed_slice());
        }
        Ok(())
    }

    #[inline]
    fn slot(&'static self, index: u32) -> Option<&'static Slot<T>> {
        let (chunk, within) = place(index);
        self.chunks.get(chunk)?.get()?.get(within)
    }

    #[inline]
    pub fn locate(&'static self, id: u64) -> Option<Located<T>> {
        let slot = self.slot(id as u32 & ((1 << INDEX_BITS) - 1)).filter(|_| id >> KIND_SHIFT == self.kind)?;
        Some(Located::new(slot, id))
    }

    #[inline]
    pub fn try_get(&'static self, id: u64) -> Option<Pinned<T>> {
        self.locate(id)?.pin()
    }

    /// `name` is the argument's, for the error.
    #[inline]
    pub fn get(&'static self, id: u64, name: &str) -> Result<Pinned<T>> {
        self.try_get(id).ok_or_else(|| self.refusal(id, name))
    }

    /// Ends the handle, and keeps its object pinned for the caller.
    pub fn take(&'static self, id: u64, name: &str) -> Result<Pinned<T>> {
        let take = |found: Located<T>| found.update(|state| state - LIVE + 1).map(|_| Pinned(found.slot));
        self.locate(id).and_then(take).ok_or_else(|| self.refusal(id, name))
    }

    /// Does nothing for 0.
    #[inline]
    pub fn remove(&'static self, id: u64, name: &str) -> Result<()> {
        self.unname(id, name).map(drop)
    }

    /// As `remove`, but gives the object to the caller, unless it is pinned.
    #[inline]
    pub fn unname(&'static self, id: u64, name: &str) -> Result<Option<Unnamed<T>>> {
        match self.locate(id).and_then(|found| Some((found.slot, found.update(|state| state - LIVE)?))) {
            Some((slot, before)) if before & PINS == 0 => Ok(slot.next_generation()),
            None if id != 0 => Err(self.refusal(id, name)),
            _ => Ok(None),
        }
    }

    fn noun(&self) -> &'static str {
        KINDS[self.kind as usize - 1]
    }

    #[cold]
    fn refusal(&self, id: u64, name: &str) -> crate::base::Error {
        let expected = self.noun();
        match KINDS.get(((id >> KIND_SHIFT) as usize).wrapping_sub(1)) {
            _ if id == 0 => error!(Handle, "{name}: the handle is 0; expected a live {expected}"),
            Some(&kind) if kind == expected => {
                error!(Handle, "{name}: {kind} handle {id:#x} is stale: it was freed, or never made")
            }
            Some(kind) => error!(Handle, "{name}: {id:#x} is the wrong kind of handle, {kind}; expected {expected}"),
            None => error!(Handle, "{name}: {id:#x} is not a handle; expected a live {expected}"),
        }
    }
}

impl<T> Slot<T> {
    /// Only for the thread that left the slot neither live nor pinned. A slot whose generation runs out is emptied and
    /// retired, so that no handle ever becomes valid again.
    #[inline]
    fn next_generation(&'static self) -> Option<Unnamed<T>> {
        let Some(state) = self.state.load(Relaxed).checked_add(1 << 32) else {
            // SAFETY: the slot holds a value, which nothing can reach any more.
            unsafe { (*self.value.get()).assume_init_drop() };
            return None;
        };
        self.state.store(state, Relaxed);
        Some(Unnamed(self))
    }

    /// Puts a slot that holds no value on the free list.
    #[inline]
    fn vacate(&self) {
        let mut free_list = self.table.free_list.lock();
        self.next_free.store(free_list.first, Relaxed);
        free_list.first = self.index;
    }

    #[cold]
    fn end_last_pin(&'static self) {
        drop(self.next_generation());
    }
}

impl<T> Located<T> {
    #[inline]
    fn new(slot: &'static Slot<T>, id: u64) -> Self {
        Self { slot, valid: id >> INDEX_BITS << 32 | LIVE }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.slot.state.load(SeqCst) & !PINS == self.valid
    }

    /// The object's tag, if the handle is live.
    #[inline]
    pub fn tag(&self) -> Option<u64> {
        // The first look shows that the tag has been written, and the second that it is not a later object's.
        let tag = self.is_live().then(|| self.slot.tag.load(Acquire))?;
        self.is_live().then_some(tag)
    }

    /// # Safety
    /// The handle has been seen to be live, and something other than a pin keeps the object as it is for `'a`.
    #[inline]
    pub unsafe fn unpinned<'a>(&self) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { (*self.slot.value.get()).assume_init_ref() }
    }

    #[inline]
    pub fn pin(&self) -> Option<Pinned<T>> {
        self.update(|state| state + 1).map(|_| Pinned(self.slot))
    }

    /// Gives the state before the change, if the handle was valid.
    #[inline]
    fn update(&self, change: impl Fn(u64) -> u64) -> Option<u64> {
        let mut state = self.valid;
        loop {
            match self.slot.state.compare_exchange_weak(state, change(state), SeqCst, Acquire) {
                Ok(_) => return Some(state),
                Err(found) if found & !PINS == self.valid => state = found,
                Err(_) => return None,
            }
        }
    }
}

impl<T> Pinned<T> {
    /// `id` is the handle that was pinned.
    #[inline]
    pub fn located(&self, id: u64) -> Located<T> {
        Located::new(self.0, id)
    }
}

impl<T> std::ops::Deref for Pinned<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the slot was live when pinned, and is not vacated while a pin remains.
        unsafe { (*self.0.value.get()).assume_init_ref() }
    }
}

impl<T> Drop for Pinned<T> {
    #[inline]
    fn drop(&mut self) {
        if self.0.state.fetch_sub(1, AcqRel) as u32 == 1 {
            self.0.end_last_pin();
        }
    }
}

impl<T: Object> Unnamed<T> {
    #[inline]
    pub fn object(&mut self) -> &mut T {
        // SAFETY: the slot holds a value, which only this can reach.
        unsafe { (*self.0.value.get()).assume_init_mut() }
    }

    /// Gives the object a new handle.
    #[inline]
    pub fn name(mut self) -> u64 {
        let tag = self.object().tag();
        let slot = ManuallyDrop::new(self).0;
        slot.tag.store(tag, Release);
        let state = slot.state.load(Relaxed);
        slot.state.store(state | LIVE, Release);
        slot.table.kind << KIND_SHIFT | state >> 32 << INDEX_BITS | u64::from(slot.index)
    }
}

impl<T> Drop for Unnamed<T> {
    #[inline(never)]
    fn drop(&mut self) {
        // SAFETY: the slot holds a value, which only this can reach, and is vacant from here on.
        unsafe { (*self.0.value.get()).assume_init_drop() };
        self.0.vacate();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Object for u8 {
        fn tag(&self) -> u64 {
            u64::from(*self) + 100
        }
    }

    #[test]
    fn only_a_live_handle_has_a_tag() {
        static TABLE: Table<u8> = Table::new(1);
        let first = TABLE.insert(1).unwrap();
        assert_eq!(TABLE.locate(first).unwrap().tag(), Some(101));
        TABLE.remove(first, "first").unwrap();
        let second = TABLE.insert(2).unwrap();
        assert_eq!([first, second].map(|id| TABLE.locate(id).unwrap().tag()), [None, Some(102)]);
    }

    #[test]
    fn a_slot_whose_generation_runs_out_is_retired() {
        static TABLE: Table<u8> = Table::new(1);
        let first = TABLE.insert(1).unwrap();
        TABLE.remove(first, "first").unwrap();
        TABLE.locate(first).unwrap().slot.state.store(u64::from(u32::MAX) << 32, Relaxed);
        let last = TABLE.insert(2).unwrap();
        assert_eq!(*TABLE.get(last, "last").unwrap(), 2);
        TABLE.remove(last, "last").unwrap();
        let next = TABLE.insert(3).unwrap();
        assert_eq!(next as u32, 1, "a new slot");
        assert_eq!([first, last, next].map(|id| TABLE.locate(id).unwrap().is_live()), [false, false, true]);
    }
}
