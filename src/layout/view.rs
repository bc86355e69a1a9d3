//! A layout placed at an address: what the layers below the handles work on.

use super::{Address, Dtype, Layout, overlap};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// Where the first element is.
    pub at: Address,
    pub dtype: Dtype,
    pub layout: &'a Layout,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(pointer: u64, dtype: Dtype, layout: &'a Layout) -> Self {
        Self { at: Address::of_pointer(pointer), dtype, layout }
    }

    /// The address of the byte that holds the first element.
    #[inline]
    pub fn pointer(&self) -> u64 {
        self.at.pointer()
    }

    /// The size of a packed copy.
    #[inline]
    pub fn bytes(&self) -> u64 {
        self.dtype.bytes_for(self.layout.count())
    }

    /// Whether the elements are exactly `bytes()` whole bytes from `pointer()`, in C order.
    #[inline]
    pub fn is_plain_bytes(&self) -> bool {
        let ragged = self.dtype.is_packed() && (!self.at.is_whole_byte() || self.layout.count() % 2 == 1);
        self.layout.is_contiguous() && !ragged
    }

    /// Another layout over the same memory, `offset` elements on.
    #[inline]
    pub fn with<'b>(&self, layout: &'b Layout, offset: i64) -> View<'b> {
        View { at: self.offset(offset), dtype: self.dtype, layout }
    }

    #[inline]
    pub fn offset(&self, elements: i64) -> Address {
        self.at.offset(elements * self.dtype.nibbles() as i64)
    }

    /// The addresses that the elements lie between.
    #[inline]
    pub fn extent(&self) -> Range<Address> {
        let span = self.layout.span();
        self.offset(span.start)..self.offset(span.end)
    }

    /// Whether any memory belongs to both. Interleaved and side-by-side views do not overlap.
    #[inline]
    pub fn overlaps(&self, other: &View) -> bool {
        let (ours, theirs) = (self.extent(), other.extent());
        ours.start.max(theirs.start) < ours.end.min(theirs.end) && self.shares_memory_with(other)
    }

    /// The extents intersect.
    #[inline(never)]
    fn shares_memory_with(&self, other: &View) -> bool {
        if self.layout.is_contiguous() && other.layout.is_contiguous() {
            return true;
        }
        overlap::between(self.terms(), other.terms(), other.extent().end.distance_from(self.extent().start) - 1)
    }

    fn terms(&self) -> overlap::Terms {
        overlap::half_byte_terms(self.layout.shape(), self.layout.strides(), self.dtype.nibbles())
    }

    /// Whether all the memory of `other` belongs to this view too. What lies in this view's gaps does not.
    pub fn contains(&self, other: &View) -> bool {
        let (ours, theirs) = (self.extent(), other.extent());
        let within_extent = ours.start <= theirs.start && theirs.end <= ours.end;
        let avoids_gaps = || overlap::contains(self.terms(), other.terms(), theirs.start.distance_from(ours.start));
        theirs.is_empty() || (within_extent && (self.layout.is_contiguous() || avoids_gaps()))
    }

    /// Whether, broadcast together, the two name the same memory at every index.
    pub fn coincides(&self, other: &View) -> bool {
        let rank = self.layout.rank().max(other.layout.rank());
        let same_step = |axis| self.layout.broadcast_stride(axis, rank) == other.layout.broadcast_stride(axis, rank);
        self.at == other.at && self.dtype.bits() == other.dtype.bits() && (0..rank).all(same_step)
    }
}
