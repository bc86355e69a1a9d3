//! Contiguous bytes between a caller's CPU memory and a device, each size by its cheapest route.

use super::buffer::Buffer;
use super::stream::Stream;
use super::work::Work;
use crate::backend::{Fence, MemoryKind, Op};
use crate::base::{Code, Result, parallel};
use crate::layout::Dtype;
use std::sync::Arc;

/// The driver puts an upload this small into its command buffer, and returns without waiting.
const MAX_INLINE_BYTES: u64 = 32 << 10;
/// Up to this size a transfer is staged whole; above it, in pieces that the CPU and the device copy at the same time.
const PIECE_BYTES: u64 = 16 << 20;
const PIECES_IN_FLIGHT: usize = 3;
/// Below this, staging is quicker than asking whether the caller's memory is page-locked and waiting for it.
const MIN_DIRECT_BYTES: u64 = 1 << 20;
/// An upload waits for earlier ones rather than hold more staging memory than this.
const MAX_STAGED_BYTES: u64 = 128 << 20;

impl Buffer {
    /// A new buffer with a copy of the caller's memory.
    ///
    /// # Safety
    /// `data` holds the elements of the shape, in C order.
    pub unsafe fn uploaded(stream: &Stream, dtype: Dtype, shape: &[i64], data: u64) -> Result<Self> {
        let buffer = Self::allocate(stream, MemoryKind::Own, dtype, shape)?;
        let storage = &buffer.storage;
        if storage.bytes > 0 {
            // SAFETY: the caller's promise, and the storage is exactly that large.
            unsafe { stream.work(&[storage.writing()]).upload(data, storage.pointer(), storage.bytes)? };
        }
        Ok(buffer)
    }
}

impl Work<'_> {
    /// The caller's memory is not used after this returns.
    ///
    /// # Safety
    /// `data` is readable, and `destination` is as `submit` requires, for `bytes`. This is live.
    pub unsafe fn upload(&mut self, data: u64, destination: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promises; each route has finished with `data` when it returns.
        unsafe {
            if self.device().is_cpu_addressable {
                return self.copy_in_cpu_memory(data, destination, bytes);
            }
            if self.stream.queue().is_captured() {
                bail!(
                    Unsupported,
                    "the application is capturing this stream, and a capture cannot keep an upload's data"
                );
            }
            if bytes <= MAX_INLINE_BYTES {
                // From page-locked memory the driver would read later, so the bytes go through the heap.
                let copy = std::slice::from_raw_parts(data as *const u8, bytes as usize).to_vec();
                self.copy_bytes(copy.as_ptr() as u64, destination, bytes)
            } else if self.goes_direct(data, bytes) {
                self.copy_bytes(data, destination, bytes)?;
                self.wait()
            } else {
                self.upload_staged(data, destination, bytes)
            }
        }
    }

    /// The bytes are in `data` when this returns.
    ///
    /// # Safety
    /// `data` is writable, and `source` is as `submit` requires, for `bytes`. This is live.
    pub unsafe fn download(&mut self, source: u64, data: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promises; each route has finished with `data` when it returns.
        unsafe {
            if self.device().is_cpu_addressable {
                return self.copy_in_cpu_memory(source, data, bytes);
            }
            if self.stream.queue().is_captured() {
                bail!(Unsupported, "the application is capturing this stream, so its work cannot be waited for");
            }
            if self.goes_direct(data, bytes) {
                self.copy_bytes(source, data, bytes)?;
                self.wait()
            } else {
                match self.download_staged(source, data, bytes) {
                    // A download ends calls whose kernels have already run, and callers repeat a call that lacked
                    // memory. The driver can reach pageable memory by itself, only more slowly.
                    Err(error) if error.code() == Code::OutOfMemory => {
                        self.copy_bytes(source, data, bytes)?;
                        self.wait()
                    }
                    outcome => outcome,
                }
            }
        }
    }

    unsafe fn download_staged(&mut self, source: u64, data: u64, bytes: u64) -> Result<()> {
        // SAFETY: as for `download`.
        unsafe {
            if bytes > PIECE_BYTES / 4 {
                return self.download_in_pieces(source, data, bytes);
            }
            let staging = self.staging(bytes)?;
            self.copy_bytes(source, staging, bytes)?;
            self.wait()?;
            parallel::copy_bytes(staging, data, bytes as usize);
            Ok(())
        }
    }

    /// # Safety
    /// As for `submit`.
    #[inline]
    pub unsafe fn copy_bytes(&mut self, source: u64, destination: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(Op::Copy { source, destination, bytes }) }
    }

    /// # Safety
    /// As for `submit`, but the caller's memory need only last for this call.
    #[inline]
    unsafe fn copy_in_cpu_memory(&mut self, source: u64, destination: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise, and the copy has run when this returns.
        unsafe { self.copy_bytes(source, destination, bytes)? };
        if self.stream.is_synchronous() { Ok(()) } else { self.wait() }
    }

    fn goes_direct(&self, data: u64, bytes: u64) -> bool {
        bytes >= MIN_DIRECT_BYTES && self.device().backend.is_page_locked(data, bytes)
    }

    /// Staging for a transfer in pieces: their size, and where piece `k` goes.
    fn ring(&mut self, bytes: u64) -> Result<(u64, impl Fn(usize) -> u64 + use<>)> {
        let piece = (bytes / PIECES_IN_FLIGHT as u64 + 1).next_multiple_of(1 << 20).min(PIECE_BYTES);
        let start = self.staging(bytes.min(piece * PIECES_IN_FLIGHT as u64))?;
        Ok((piece, move |index| start + (index % PIECES_IN_FLIGHT) as u64 * piece))
    }

    unsafe fn upload_staged(&mut self, data: u64, destination: u64, bytes: u64) -> Result<()> {
        let held = bytes.min(PIECE_BYTES * PIECES_IN_FLIGHT as u64);
        self.make_room_to_stage(held)?;
        let (piece, slot) = self.ring(bytes)?;
        let mut fences: Vec<Arc<dyn Fence>> = Vec::new();
        for (index, start) in (0..bytes).step_by(piece as usize).enumerate() {
            if let Some(earlier) = index.checked_sub(PIECES_IN_FLIGHT) {
                fences[earlier].sync()?;
            }
            let length = piece.min(bytes - start);
            // SAFETY: the piece is within the caller's ranges, and the slot's earlier copy has run.
            unsafe {
                let (from, to) = (data + start, slot(index));
                parallel::for_parts_of_copy(length as usize, |part| {
                    stage(from + part.start as u64, to + part.start as u64, part.len())
                });
                self.copy_bytes(slot(index), destination + start, length)?;
            }
            fences.push(self.queue()?.record(false)?);
        }
        let submission = self.submission()?;
        submission.submitter.staged.extend(fences.pop().map(|fence| (fence, held)));
        submission.checkpoint_when_issued();
        Ok(())
    }

    fn make_room_to_stage(&mut self, bytes: u64) -> Result<()> {
        loop {
            let staged = &mut self.submission()?.submitter.staged;
            let Some((oldest, _)) = staged.front() else { return Ok(()) };
            if oldest.is_reached()? {
                staged.pop_front();
            } else if staged.iter().map(|(_, held)| held).sum::<u64>() + bytes > MAX_STAGED_BYTES {
                log!("wait for an earlier upload to leave staging memory");
                let oldest = oldest.clone();
                self.unlocked(|_| oldest.sync())?;
            } else {
                return Ok(());
            }
        }
    }

    unsafe fn download_in_pieces(&mut self, source: u64, data: u64, bytes: u64) -> Result<()> {
        // Earlier work may be long, and is waited for without holding the stream.
        self.queue()?;
        self.wait()?;
        let (piece, slot) = self.ring(bytes)?;
        let pieces = bytes.div_ceil(piece) as usize;
        let place = |index: usize| (index as u64 * piece, piece.min(bytes - index as u64 * piece));
        let mut fences = Vec::new();
        for index in 0..pieces {
            // SAFETY: the pieces are within the caller's ranges, and a slot is refilled only after it was emptied.
            unsafe {
                for ahead in fences.len()..pieces.min(index + PIECES_IN_FLIGHT) {
                    self.copy_bytes(source + place(ahead).0, slot(ahead), place(ahead).1)?;
                    fences.push(self.queue()?.record(false)?);
                }
                fences[index].sync()?;
                parallel::copy_bytes(slot(index), data + place(index).0, place(index).1 as usize);
            }
        }
        self.wait()
    }
}

/// Copies to staging memory past the CPU's caches, out of which a GPU reads at half the bus's rate.
///
/// # Safety
/// Both ranges are valid for `bytes` and do not overlap, and `staging` is aligned as a pool's blocks are.
unsafe fn stage(data: u64, staging: u64, bytes: usize) {
    #[cfg(not(target_arch = "x86_64"))]
    let streamed = 0;
    // SAFETY: the caller's promises, and every x86-64 has SSE2. The fence precedes any other use of the memory.
    #[cfg(target_arch = "x86_64")]
    let streamed = unsafe {
        use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};
        let vectors = bytes / size_of::<__m128i>();
        for k in 0..vectors {
            _mm_stream_si128((staging as *mut __m128i).add(k), _mm_loadu_si128((data as *const __m128i).add(k)));
        }
        _mm_sfence();
        vectors * size_of::<__m128i>()
    };
    // SAFETY: the rest lies within the caller's ranges.
    unsafe { parallel::copy_bytes(data + streamed as u64, staging + streamed as u64, bytes - streamed) }
}
