//! The short cut for making and freeing buffers.
//!
//! A freed buffer gives its memory back to the pool at once. Its thread keeps the empty buffer, still in its slot, on a
//! free list, and refills it in place for the next one: no heap allocation, no lock on the table, no pin on the stream.

use super::handles::{Located, Unnamed};
use super::objects::{BUFFERS, STREAMS, Target};
use super::types::{spry_buffer, spry_stream};
use crate::base::Result;
use crate::base::fork::LeakedInChild;
use crate::layout::Dtype;
use crate::runtime::{Allocator, Buffer};
use arrayvec::ArrayVec;
use std::cell::RefCell;

const MAX_EMPTY_BUFFERS: usize = 16;

struct FreeList {
    buffers: ArrayVec<Unnamed<Buffer>, MAX_EMPTY_BUFFERS>,
    /// The stream that this thread last made a buffer on.
    stream: Option<(u64, Located<Target>, Allocator)>,
}

thread_local! {
    static FREE_LIST: LeakedInChild<RefCell<FreeList>> =
        const { LeakedInChild::new(RefCell::new(FreeList { buffers: ArrayVec::new_const(), stream: None })) };
}

pub struct EmptyBuffer(Unnamed<Buffer>, Allocator);

impl EmptyBuffer {
    /// `None` if this thread has none, or `stream` is not a live stream.
    #[inline]
    pub fn for_stream(stream: spry_stream) -> Option<Self> {
        let take = |list: &mut FreeList| {
            let allocator = list.allocator(stream).or_else(|| list.switch_to(stream))?;
            Some(Self(list.buffers.pop()?, allocator))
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

impl FreeList {
    #[inline]
    fn allocator(&self, stream: spry_stream) -> Option<Allocator> {
        let (id, handle, allocator) = self.stream.as_ref()?;
        (*id == stream.id && handle.is_live()).then_some(*allocator)
    }

    #[inline(never)]
    fn switch_to(&mut self, stream: spry_stream) -> Option<Allocator> {
        let target = STREAMS.try_get(stream.id)?;
        let Target::Stream(live) = &*target else { return None };
        self.stream = Some((stream.id, target.located(stream.id), live.allocator()));
        Some(live.allocator())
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
