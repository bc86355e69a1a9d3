//! An immutable typed, strided view of shared storage. Its bounds are checked once, when it is made.

use super::storage::{Foreign, Storage};
use super::stream::{Stream, StreamCore};
use crate::backend::{Dialect, MemoryKind};
use crate::base::Result;
use crate::base::fork::LeakedInChild;
use crate::layout::{Address, Class, Dtype, Layout, View};
use arrayvec::ArrayVec;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{Ordering::Acquire, fence};

#[derive(Clone)]
pub struct Buffer {
    pub storage: Arc<Storage>,
    /// From the storage's start to the first element, in half-bytes.
    pub offset: u64,
    pub dtype: Dtype,
    pub layout: Layout,
    /// Whether it holds a scalar, or what was computed from scalars alone, so that only its kind counts in promotion.
    pub is_weak: bool,
}

const MAX_SPARE_BUFFERS: usize = 16;

thread_local! {
    /// Buffers that were emptied. Refilling one spares the heap allocation of a storage.
    static SPARE: LeakedInChild<RefCell<ArrayVec<Buffer, MAX_SPARE_BUFFERS>>> =
        const { LeakedInChild::new(RefCell::new(ArrayVec::new_const())) };
}

impl Buffer {
    /// For storage that was made to fit a contiguous layout.
    #[inline]
    pub fn filling(storage: Storage, dtype: Dtype, layout: Layout) -> Self {
        Self { storage: Arc::new(storage), offset: 0, dtype, layout, is_weak: false }
    }

    /// An array in C order, with undefined contents.
    #[inline(always)]
    pub fn allocate(stream: &Stream, kind: MemoryKind, dtype: Dtype, shape: &[i64]) -> Result<Self> {
        let spare = if kind == MemoryKind::Own { SPARE.try_with(|spare| spare.borrow_mut().pop()) } else { Ok(None) };
        let Ok(Some(mut buffer)) = spare else { return Self::allocate_anew(stream, kind, dtype, shape) };
        // SAFETY: a spare buffer was emptied.
        unsafe { buffer.refill(stream.core, dtype, shape)? };
        Ok(buffer)
    }

    fn allocate_anew(stream: &Stream, kind: MemoryKind, dtype: Dtype, shape: &[i64]) -> Result<Self> {
        let layout = Layout::contiguous(shape)?;
        Ok(Self::filling(Storage::allocate(stream, kind, dtype.bytes_for(layout.count()))?, dtype, layout))
    }

    /// Keeps the buffer for this thread's next `allocate`, if there is room.
    ///
    /// # Safety
    /// As for `refill`.
    #[inline]
    pub unsafe fn keep_as_spare(self) {
        let _ = SPARE.try_with(|spare| spare.borrow_mut().try_push(self).is_ok());
    }

    /// Gives the memory back, if it is a pool's and this is its only view. The buffer is then only good for `refill`.
    #[inline]
    pub fn empty(&mut self) -> bool {
        if Arc::strong_count(&self.storage) != 1 {
            return false;
        }
        fence(Acquire);
        // The check also acquires in a way that ThreadSanitizer, which ignores fences, can see.
        debug_assert!(Arc::get_mut(&mut self.storage).is_some());
        self.outlast_unpinned_launches();
        // SAFETY: there is no other reference, and the fence follows the end of those that there were.
        unsafe { self.own_storage() }.empty()
    }

    /// As `allocate`, in place.
    ///
    /// # Safety
    /// `empty` has succeeded, and the buffer has not been used since.
    #[inline]
    pub unsafe fn refill(&mut self, stream: StreamCore, dtype: Dtype, shape: &[i64]) -> Result<()> {
        self.layout.make_contiguous(shape)?;
        (self.offset, self.dtype, self.is_weak) = (0, dtype, false);
        let bytes = dtype.bytes_for(self.layout.count());
        // SAFETY: the caller's promise.
        unsafe { self.own_storage() }.refill(stream, bytes)
    }

    /// An `Unpinned` launch that found this buffer's handle live may still be reading the buffer.
    #[inline]
    fn outlast_unpinned_launches(&self) {
        self.storage.usage.home.wait_for_notes();
    }

    /// `Arc::get_mut` without its locked instruction, which guards against weak references. A storage never has any.
    ///
    /// # Safety
    /// This holds the storage's only reference.
    #[inline]
    unsafe fn own_storage(&mut self) -> &mut Storage {
        // SAFETY: the caller's promise.
        unsafe { &mut *Arc::as_ptr(&self.storage).cast_mut() }
    }

    /// The first element is `start` bytes in. If this is refused, the memory's release is never called.
    pub fn import(stream: &Stream, memory: Foreign, start: u64, dtype: Dtype, layout: Layout) -> Result<Self> {
        let mut buffer =
            Self::within(Arc::new(Storage::import(stream, &memory)?), 2 * i128::from(start), dtype, layout)?;
        if let Some(storage) = Arc::get_mut(&mut buffer.storage) {
            storage.adopt(memory.release);
        }
        Ok(buffer)
    }

    /// `offset` is in half-bytes.
    pub fn within(storage: Arc<Storage>, offset: i128, dtype: Dtype, layout: Layout) -> Result<Self> {
        if layout.count() == 0 {
            return Ok(Self { storage, offset: 0, dtype, layout, is_weak: false });
        }
        let unit = i128::from(dtype.nibbles());
        let [start, end] = [layout.span().start, layout.span().end].map(|element| offset + i128::from(element) * unit);
        require!(
            start >= 0 && end <= 2 * i128::from(storage.bytes),
            "the view is outside its storage: shape {:?} with strides {:?} reaches bytes {} to {}, of {}",
            layout.shape(),
            layout.strides(),
            start.div_euclid(2),
            (end + 1).div_euclid(2),
            storage.bytes
        );
        let buffer = Self { storage, offset: offset as u64, dtype, layout, is_weak: false };
        Self::require_aligned(buffer.view(), buffer.storage.device().dialect == Dialect::Cpu)?;
        Ok(buffer)
    }

    /// CPU code aligns a complex number as its parts; a GPU loads it whole.
    #[inline]
    pub fn require_aligned(view: View, for_cpu_code: bool) -> Result<()> {
        let unit = view.dtype.nibbles() >> u32::from(for_cpu_code && view.dtype.class() == Class::Complex);
        require!(
            view.at.half_bytes() & (unit - 1) == 0,
            "the first element is not aligned to {} bytes, as {} needs",
            unit / 2,
            view.dtype
        );
        Ok(())
    }

    /// Another view of the storage, `offset` elements from this one's first.
    pub fn relaid(&self, layout: Layout, offset: i64) -> Result<Self> {
        let offset = i128::from(self.offset) + i128::from(offset) * i128::from(self.dtype.nibbles());
        Self::within(self.storage.clone(), offset, self.dtype, layout)
    }

    pub fn reinterpreted(&self, dtype: Dtype) -> Result<Self> {
        Self::within(self.storage.clone(), self.offset.into(), dtype, self.layout.reinterpret(self.dtype, dtype)?)
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        let at = Address::of_pointer(self.storage.pointer()).offset(self.offset as i64);
        View { at, dtype: self.dtype, layout: &self.layout }
    }

    #[inline]
    pub fn require_writable(&self) -> Result<()> {
        require!(!self.storage.read_only, "the buffer was imported as read-only, and cannot be written");
        Ok(())
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        self.outlast_unpinned_launches();
    }
}
