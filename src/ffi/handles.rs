//! Tables of objects behind generation-checked 64-bit handles.
//!
//! A handle is its kind (4 bits), its slot's generation (32) and the slot's index (28). Slots are never deallocated,
//! so any handle can be checked safely. A lookup pins the slot, and a freed object is dropped when its last pin goes.

use crate::base::Result;
use crate::base::lock::ShortLock;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::*};

/// A handle's kind is its place here plus one.
const KINDS: [&str; 6] = ["stream", "buffer", "kernel", "event", "FFT plan", "program"];

const INDEX_BITS: u32 = 28;
const KIND_SHIFT: u32 = 60;
/// Chunk `k` has `FIRST_CHUNK << k` slots.
const FIRST_CHUNK: u64 = 64;
const CHUNKS: usize = 22;
/// A slot's state is its generation (32 bits), this bit, and its pins (31).
const LIVE: u64 = 1 << 31;

/// On cache lines of its own, so that threads which pin different objects do not meet.
#[repr(align(128))]
struct Slot<T> {
    state: AtomicU64,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: the value is written only while the slot is vacant, shared only while pinned, and dropped by any one thread.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

pub struct Table<T> {
    kind: u64,
    chunks: [OnceLock<Box<[Slot<T>]>>; CHUNKS],
    vacancies: ShortLock<Vacancies>,
}

struct Vacancies {
    reusable: Vec<u32>,
    /// The first index that has never been used.
    fresh: u32,
    live: u64,
}

pub struct Pinned<T: 'static> {
    table: &'static Table<T>,
    slot: &'static Slot<T>,
    index: u32,
}

#[inline]
fn place(index: u32) -> (usize, usize) {
    let position = u64::from(index) + FIRST_CHUNK;
    let chunk = position.ilog2() - FIRST_CHUNK.ilog2();
    (chunk as usize, (position - (FIRST_CHUNK << chunk)) as usize)
}

impl<T> Table<T> {
    pub const fn new(kind: u64) -> Self {
        let vacancies = ShortLock::new(Vacancies { reusable: Vec::new(), fresh: 0, live: 0 });
        Self { kind, chunks: [const { OnceLock::new() }; CHUNKS], vacancies }
    }

    pub fn live(&self) -> u64 {
        self.vacancies.lock().live
    }

    #[inline]
    pub fn insert(&self, value: T) -> Result<u64> {
        let mut vacancies = self.vacancies.lock();
        let index = vacancies.reusable.pop().unwrap_or(vacancies.fresh);
        let (chunk, within) = place(index);
        if chunk == CHUNKS {
            bail!(OutOfMemory, "there are {} {} handles, and no room for more", vacancies.live, self.noun());
        }
        vacancies.fresh = vacancies.fresh.max(index + 1);
        vacancies.live += 1;
        drop(vacancies);
        let vacant = |_| Slot { state: AtomicU64::new(0), value: UnsafeCell::new(MaybeUninit::uninit()) };
        let slot = &self.chunks[chunk].get_or_init(|| (0..FIRST_CHUNK << chunk).map(vacant).collect())[within];
        // SAFETY: a vacant slot belongs to the thread that took its index, and cannot be pinned until it is live.
        unsafe { (*slot.value.get()).write(value) };
        let state = slot.state.load(Relaxed);
        slot.state.store(state | LIVE, Release);
        Ok(self.kind << KIND_SHIFT | state >> 32 << INDEX_BITS | u64::from(index))
    }

    /// The slot and its index, with the upper 33 bits that its state has while `id` is valid.
    #[inline]
    fn find(&self, id: u64) -> Option<(&Slot<T>, u32, u64)> {
        let index = id as u32 & ((1 << INDEX_BITS) - 1);
        let (chunk, within) = place(index);
        let slot = self.chunks.get(chunk)?.get()?.get(within).filter(|_| id >> KIND_SHIFT == self.kind)?;
        Some((slot, index, id >> INDEX_BITS << 32 | LIVE))
    }

    #[inline]
    pub fn is_live(&self, id: u64) -> bool {
        self.find(id).is_some_and(|(slot, _, valid)| slot.state.load(Acquire) & !(LIVE - 1) == valid)
    }

    #[inline]
    fn update(&self, id: u64, change: impl Fn(u64) -> u64) -> Option<(&Slot<T>, u32, u64)> {
        self.find(id).and_then(|(slot, index, valid)| {
            let before =
                slot.state.fetch_update(AcqRel, Acquire, |state| (state & !(LIVE - 1) == valid).then(|| change(state)));
            Some((slot, index, before.ok()?))
        })
    }

    #[inline]
    pub fn try_get(&'static self, id: u64) -> Option<Pinned<T>> {
        self.update(id, |state| state + 1).map(|(slot, index, _)| Pinned { table: self, slot, index })
    }

    /// `name` is the argument's, for the error.
    #[inline]
    pub fn get(&'static self, id: u64, name: &str) -> Result<Pinned<T>> {
        self.try_get(id).ok_or_else(|| self.refusal(id, name))
    }

    /// Ends the handle, and keeps its object pinned for the caller.
    pub fn take(&'static self, id: u64, name: &str) -> Result<Pinned<T>> {
        let (slot, index, _) = self.update(id, |state| state - LIVE + 1).ok_or_else(|| self.refusal(id, name))?;
        Ok(Pinned { table: self, slot, index })
    }

    /// Does nothing for 0.
    #[inline]
    pub fn remove(&self, id: u64, name: &str) -> Result<()> {
        if id != 0 {
            let (slot, index, before) = self.update(id, |state| state - LIVE).ok_or_else(|| self.refusal(id, name))?;
            if before & (LIVE - 1) == 0 {
                self.vacate(slot, index);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn vacate(&self, slot: &Slot<T>, index: u32) {
        // SAFETY: the slot is neither live nor pinned, and only the thread that made it so gets here.
        let value = unsafe { (*slot.value.get()).assume_init_read() };
        // A slot whose generation runs out is retired, so that no handle ever becomes valid again.
        let next = slot.state.load(Relaxed).checked_add(1 << 32);
        next.inspect(|&state| slot.state.store(state, Relaxed));
        let mut vacancies = self.vacancies.lock();
        vacancies.live -= 1;
        vacancies.reusable.extend(next.map(|_| index));
        drop(vacancies);
        drop(value);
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

impl<T> std::ops::Deref for Pinned<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the slot was live when pinned, and is not vacated while a pin remains.
        unsafe { (*self.slot.value.get()).assume_init_ref() }
    }
}

impl<T> Drop for Pinned<T> {
    #[inline]
    fn drop(&mut self) {
        if self.slot.state.fetch_sub(1, AcqRel) as u32 == 1 {
            self.table.vacate(self.slot, self.index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_whose_generation_runs_out_is_retired() {
        static TABLE: Table<u8> = Table::new(1);
        let first = TABLE.insert(1).unwrap();
        TABLE.remove(first, "first").unwrap();
        TABLE.find(first).unwrap().0.state.store(u64::from(u32::MAX) << 32, Relaxed);
        let last = TABLE.insert(2).unwrap();
        assert_eq!(*TABLE.get(last, "last").unwrap(), 2);
        TABLE.remove(last, "last").unwrap();
        let next = TABLE.insert(3).unwrap();
        assert_eq!(next as u32, 1, "a new slot");
        assert!(!TABLE.is_live(first) && !TABLE.is_live(last) && TABLE.is_live(next));
    }
}
