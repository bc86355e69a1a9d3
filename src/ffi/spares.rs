//! The short cut for making and freeing buffers.
//!
//! A freed buffer gives its memory back to the pool at once. Its thread keeps the empty shell, still in its slot, and
//! refills that in place for the next buffer: no heap allocation, no lock on the table, and no pin on the stream.

use super::handles::{Located, Unnamed};
use super::objects::{BUFFERS, STREAMS, Target};
use super::types::{spry_buffer, spry_stream};
use crate::base::Result;
use crate::layout::Dtype;
use crate::runtime::{Allocator, Buffer};
use arrayvec::ArrayVec;
use std::cell::RefCell;

const MOST_SHELLS: usize = 16;

struct Spares {
    shells: ArrayVec<Unnamed<Buffer>, MOST_SHELLS>,
    /// The stream that this thread last made a buffer on.
    stream: Option<(u64, Located<Target>, Allocator)>,
}

thread_local! {
    static SPARES: RefCell<Spares> = const { RefCell::new(Spares { shells: ArrayVec::new_const(), stream: None }) };
}

pub struct Shell(Unnamed<Buffer>, Allocator);

impl Shell {
    /// `None` if this thread has none, or `stream` is not a live stream.
    #[inline]
    pub fn for_stream(stream: spry_stream) -> Option<Self> {
        let take = |spares: &RefCell<Spares>| {
            let allocator = spares.borrow().allocator(stream);
            let allocator = allocator.or_else(|| Spares::turn_to(spares, stream))?;
            Some(Self(spares.borrow_mut().shells.pop()?, allocator))
        };
        SPARES.try_with(take).ok()?
    }

    #[inline]
    pub fn fill(mut self, dtype: Dtype, shape: &[i64]) -> Result<spry_buffer> {
        // SAFETY: only buffers that were emptied are kept as shells.
        unsafe { self.0.object().refill(self.1, dtype, shape)? };
        Ok(spry_buffer { id: self.0.name() })
    }
}

impl Spares {
    #[inline]
    fn allocator(&self, stream: spry_stream) -> Option<Allocator> {
        let (id, handle, allocator) = self.stream.as_ref()?;
        (*id == stream.id && handle.is_live()).then_some(*allocator)
    }

    /// Borrows only briefly, since the end of a pin may run a callback that calls spry.
    #[inline(never)]
    fn turn_to(spares: &RefCell<Self>, stream: spry_stream) -> Option<Allocator> {
        let target = STREAMS.try_get(stream.id)?;
        let Target::Stream(live) = &*target else { return None };
        spares.borrow_mut().stream = Some((stream.id, target.located(stream.id), live.allocator()));
        Some(live.allocator())
    }
}

#[inline]
pub fn free(buffer: spry_buffer) -> Result<()> {
    if let Some(mut shell) = BUFFERS.unname(buffer.id, "buffer")?
        && shell.object().empty()
    {
        // A shell that finds no room is dropped.
        let _ = SPARES.try_with(|spares| spares.borrow_mut().shells.try_push(shell));
    }
    Ok(())
}
