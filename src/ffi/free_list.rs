//! The short cut for making and freeing buffers.
//!
//! A freed buffer gives its memory back to the pool at once. Its thread keeps the empty buffer, still in its slot, on a
//! free list, and uses it for the next one: no heap allocation, and no lock on the table.

use super::handles::Unnamed;
use crate::base::Result;
use crate::base::fork::LeakedInChild;
use crate::layout::Dtype;
use crate::runtime::{Buffer, StreamCore};
use arrayvec::ArrayVec;
use std::cell::RefCell;

const MAX_EMPTY_BUFFERS: usize = 16;

thread_local! {
    static FREE_LIST: LeakedInChild<RefCell<ArrayVec<Unnamed<Buffer>, MAX_EMPTY_BUFFERS>>> =
        const { LeakedInChild::new(RefCell::new(ArrayVec::new_const())) };
}

pub struct EmptyBuffer(Unnamed<Buffer>);

impl EmptyBuffer {
    /// `None` if this thread has none.
    #[inline]
    pub fn take() -> Option<Self> {
        FREE_LIST.try_with(|list| list.borrow_mut().pop()).ok()?.map(Self)
    }

    /// Gives it new memory in place, and a handle.
    #[inline]
    pub fn fill(self, stream: StreamCore, dtype: Dtype, shape: &[i64]) -> Result<u64> {
        self.fill_with(stream, dtype, shape, |_| Ok(()))
    }

    /// As `fill`. It gets its handle only once `write` has succeeded.
    #[inline(always)]
    pub fn fill_with(
        mut self,
        stream: StreamCore,
        dtype: Dtype,
        shape: &[i64],
        write: impl FnOnce(&mut Buffer) -> Result<()>,
    ) -> Result<u64> {
        // SAFETY: only buffers that were emptied are on the free list.
        unsafe { self.0.object().refill(stream, dtype, shape)? };
        write(self.0.object())?;
        Ok(self.0.name())
    }

    /// Gives its slot, and a handle, to another buffer.
    #[inline]
    pub fn replace(mut self, buffer: Buffer) -> u64 {
        // SAFETY: as for `fill`.
        unsafe { std::mem::replace(self.0.object(), buffer).keep_as_spare() };
        self.0.name()
    }
}

#[inline]
pub fn free(mut buffer: Unnamed<Buffer>) {
    if buffer.object().empty() {
        // A buffer that finds no room on the list is dropped.
        let _ = FREE_LIST.try_with(|list| list.borrow_mut().try_push(buffer));
    }
}
