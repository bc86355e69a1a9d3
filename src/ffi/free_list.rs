//! The short cut for making and freeing buffers.
//!
//! A freed buffer gives its memory back to the pool at once. Its thread keeps the empty buffer, still in its slot, on a
//! free list, and refills it in place for the next one: no heap allocation, no lock on the table, no pin on the stream.

use super::handles::Unnamed;
use super::objects::{BUFFERS, RecentStream};
use super::types::{spry_buffer, spry_stream};
use crate::base::Result;
use crate::base::fork::LeakedInChild;
use crate::layout::Dtype;
use crate::runtime::{Buffer, StreamCore};
use arrayvec::ArrayVec;
use std::cell::RefCell;

const MAX_EMPTY_BUFFERS: usize = 16;

struct FreeList {
    buffers: ArrayVec<Unnamed<Buffer>, MAX_EMPTY_BUFFERS>,
    stream: RecentStream,
}

thread_local! {
    static FREE_LIST: LeakedInChild<RefCell<FreeList>> =
        const { LeakedInChild::new(RefCell::new(FreeList { buffers: ArrayVec::new_const(), stream: RecentStream::NONE })) };
}

pub struct EmptyBuffer(Unnamed<Buffer>, StreamCore);

impl EmptyBuffer {
    /// `None` if this thread has none, or `stream` is not a live stream.
    #[inline]
    pub fn for_stream(stream: spry_stream) -> Option<Self> {
        let take = |list: &mut FreeList| {
            let (_, stream) = list.stream.get(stream)?;
            Some(Self(list.buffers.pop()?, stream))
        };
        FREE_LIST.try_with(|list| take(&mut list.borrow_mut())).ok()?
    }

    #[inline]
    pub fn fill(mut self, dtype: Dtype, shape: &[i64]) -> Result<spry_buffer> {
        // SAFETY: only buffers that were emptied are on the free list.
        unsafe { self.0.object().refill(self.1, dtype, shape)? };
        Ok(spry_buffer { id: self.0.name() })
    }
}

#[inline]
pub fn free(buffer: spry_buffer) -> Result<()> {
    if let Some(mut buffer) = BUFFERS.unname(buffer.id, "buffer")?
        && buffer.object().empty()
    {
        // A buffer that finds no room on the list is dropped.
        let _ = FREE_LIST.try_with(|list| list.borrow_mut().buffers.try_push(buffer));
    }
    Ok(())
}
