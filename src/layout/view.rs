//! A layout placed at an address: what the layers below the handles work on.

use super::{Dtype, Layout, overlap};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The first element's address in half-bytes, so that packed types need no case of their own.
    pub at: u64,
    pub dtype: Dtype,
    pub layout: &'a Layout,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(pointer: u64, dtype: Dtype, layout: &'a Layout) -> Self {
        Self { at: pointer << 1, dtype, layout }
    }

    /// The address of the byte that holds the first element.
    #[inline]
    pub fn pointer(&self) -> u64 {
        self.at >> 1
    }

    /// The size of a packed copy.
    #[inline]
    pub fn bytes(&self) -> u64 {
        self.dtype.bytes_for(self.layout.count())
    }

    /// Whether the elements are exactly `bytes()` whole bytes from `pointer()`, in C order.
    #[inline]
    pub fn is_plain_bytes(&self) -> bool {
        let ragged = self.dtype.is_packed() && (self.at | self.layout.count() as u64) & 1 == 1;
        self.layout.is_contiguous() && !ragged
    }

    /// Another layout over the same memory, `offset` elements on.
    #[inline]
    pub fn with<'b>(&self, layout: &'b Layout, offset: i64) -> View<'b> {
        View { at: self.offset(offset), dtype: self.dtype, layout }
    }

    #[inline]
    pub fn offset(&self, elements: i64) -> u64 {
        self.at.wrapping_add_signed(elements * self.dtype.nibbles() as i64)
    }

    /// The half-byte addresses that the elements lie between.
    #[inline]
    pub fn extent(&self) -> Range<u64> {
        let span = self.layout.span();
        self.offset(span.start)..self.offset(span.end)
    }

    /// Whether any memory belongs to both. Interleaved and side-by-side views do not overlap.
    #[inline]
    pub fn overlaps(&self, other: &View) -> bool {
        let (ours, theirs) = (self.extent(), other.extent());
        ours.start.max(theirs.start) < ours.end.min(theirs.end) && overlap::between(self, other)
    }

    /// Whether, broadcast together, the two name the same memory at every index.
    pub fn coincides(&self, other: &View) -> bool {
        let rank = self.layout.rank().max(other.layout.rank());
        let same_step = |axis| self.layout.broadcast_stride(axis, rank) == other.layout.broadcast_stride(axis, rank);
        self.at == other.at && self.dtype.bits() == other.dtype.bits() && (0..rank).all(same_step)
    }
}
