//! Making buffers, and moving their contents to and from the host.

use super::boundary::{array, dense, fixed_text, guard, produce, produce_struct};
use super::constants::{SPRY_BUFFER_CONTIGUOUS, SPRY_BUFFER_HOST_VISIBLE, SPRY_BUFFER_READ_ONLY};
use super::error::spry_error;
use super::free_list::{self, EmptyBuffer};
use super::objects::{self, BUFFERS};
use super::target::{Target, recent_stream};
use super::types::{spry_buffer, spry_buffer_info, spry_dtype, spry_stream};
use crate::array::Context;
use crate::backend::MemoryKind;
use crate::base::Result;
use crate::layout::{Dtype, Layout, MAX_RANK};
use crate::ops::{self, Argument, CopyElements};
use crate::runtime::{Buffer, Stream};
use std::ffi::c_void;

fn check_data(data: *const c_void, bytes: usize, dtype: Dtype, layout: &Layout) -> Result<()> {
    let (expected, shape) = (dtype.bytes_for(layout.count()), layout.shape());
    require!(bytes as u64 == expected, "bytes is {bytes}; expected {expected}, for shape {shape:?} of {dtype}");
    require!(bytes == 0 || !data.is_null(), "data is NULL; expected {bytes} bytes");
    Ok(())
}

/// Refuses a buffer that work on the stream cannot use now.
pub fn check_usable(stream: &Stream, buffer: &Buffer, written: bool) -> Result<()> {
    Argument::Buffer(buffer).check_now(stream.device(), written).map_err(|error| error.within("buffer"))
}

/// Creates a buffer in C order, with undefined contents. Does not wait, unless memory has run out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_create(
    stream: spry_stream,
    dtype: spry_dtype,
    shape: *const i64,
    rank: usize,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce(out, || {
            let Some(((_, stream), empty)) =
                recent_stream(stream).and_then(|recent| Some((recent, EmptyBuffer::take()?)))
            else {
                return create_anew(stream, dtype, shape, rank);
            };
            empty
                .fill(stream, Dtype::from_code(dtype)?, array(shape, rank, MAX_RANK, "shape")?)
                .map(|id| spry_buffer { id })
        })
    }
}

/// # Safety
/// `shape` is as the header requires.
#[inline(never)]
unsafe fn create_anew(stream: spry_stream, dtype: spry_dtype, shape: *const i64, rank: usize) -> Result<spry_buffer> {
    // SAFETY: the caller's promise.
    let (target, (dtype, layout)) = (Target::of(stream)?, unsafe { dense(dtype, shape, rank)? });
    target.new_buffer(target.context().empty(dtype, layout.shape())?)
}

/// Creates a buffer as `spry_buffer_create` does, in memory that the host and the stream's device both address:
/// page-locked, if that is a GPU. The buffer is 64-byte aligned, works on CPU streams too, and `spry_copy` to or from
/// it is asynchronous. Waits only as `spry_buffer_create` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_create_shared(
    stream: spry_stream,
    dtype: spry_dtype,
    shape: *const i64,
    rank: usize,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce(out, || {
            let (target, (dtype, layout)) = (Target::of(stream)?, dense(dtype, shape, rank)?);
            target.new_buffer(Buffer::allocate(target.stream(), MemoryKind::Shared, dtype, layout.shape())?)
        })
    }
}

/// Creates a buffer with a copy of `data`, which is in C order and exactly `bytes` long. A recorder takes a snapshot.
/// Waits only as `spry_buffer_write` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_from_host(
    stream: spry_stream,
    dtype: spry_dtype,
    shape: *const i64,
    rank: usize,
    data: *const c_void,
    bytes: usize,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires, and `data` has the size that the layout needs.
    unsafe {
        produce(out, || {
            let (target, (dtype, layout)) = (Target::of(stream)?, dense(dtype, shape, rank)?);
            check_data(data, bytes, dtype, &layout)?;
            target.new_buffer(target.context().upload(dtype, layout.shape(), data as u64)?)
        })
    }
}

/// Copies `data`, in C order, into a buffer or view. A recorder takes a snapshot. Waits only if `data` is over 48 MiB,
/// if it is page-locked and 1 MiB or more, if the buffer is shared, or if 128 MiB of uploads are still queued.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_write(
    stream: spry_stream,
    buffer: spry_buffer,
    data: *const c_void,
    bytes: usize,
) -> *mut spry_error {
    guard(|| {
        let (target, buffer) = (Target::of(stream)?, objects::buffer(buffer, "buffer")?);
        check_data(data, bytes, buffer.dtype, &buffer.layout)?;
        // SAFETY: `data` is as the header requires, and has the size that the layout needs.
        unsafe {
            match target.context() {
                Context::Stream(stream) => {
                    check_usable(stream, &buffer, true)?;
                    ops::write_view(&mut stream.work(&[buffer.storage.writing()]), buffer.view(), data as u64)
                }
                Context::Recorder(recorder) => {
                    let snapshot =
                        Buffer::uploaded(&recorder.stream, buffer.dtype, buffer.layout.shape(), data as u64)?;
                    recorder.record(&CopyElements, &[&snapshot, &*buffer].map(Argument::Buffer))
                }
            }
        }
    })
}

/// Copies a buffer or view to `data`, in C order. Waits for the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_to_host(
    stream: spry_stream,
    buffer: spry_buffer,
    data: *mut c_void,
    bytes: usize,
) -> *mut spry_error {
    guard(|| {
        let (target, buffer) = (Target::of(stream)?, objects::buffer(buffer, "buffer")?);
        let stream = target.live("a download")?;
        check_data(data, bytes, buffer.dtype, &buffer.layout)?;
        check_usable(stream, &buffer, false)?;
        // SAFETY: `data` is as the header requires, and has the size that the layout needs.
        unsafe { ops::read_view(&mut stream.work(&[buffer.storage.reading()]), buffer.view(), data as u64) }
    })
}

/// Gives a buffer's dtype, layout and device. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_describe(buffer: spry_buffer, out: *mut spry_buffer_info) -> *mut spry_error {
    let describe = || {
        let buffer = objects::buffer(buffer, "buffer")?;
        let (layout, storage) = (&buffer.layout, &buffer.storage);
        let padded = |values: &[i64]| std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(0));
        let flag = |holds: bool, flag: u32| if holds { flag } else { 0 };
        Ok(spry_buffer_info {
            struct_size: 0,
            dtype: buffer.dtype.into(),
            flags: flag(layout.is_contiguous(), SPRY_BUFFER_CONTIGUOUS)
                | flag(storage.read_only, SPRY_BUFFER_READ_ONLY)
                | flag(storage.host_visible, SPRY_BUFFER_HOST_VISIBLE),
            rank: layout.rank(),
            size: layout.count() as u64,
            bytes: buffer.view().bytes(),
            shape: padded(layout.shape()),
            strides: padded(layout.strides()),
            device: fixed_text(storage.device().id()),
        })
    };
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_struct(out, describe) }
}

/// Frees a buffer or view. Its storage is reused once the last view is freed and its queued work has run.
/// Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_buffer_free(buffer: spry_buffer) -> *mut spry_error {
    guard(|| BUFFERS.unname(buffer.id, "buffer").map(|unnamed| unnamed.into_iter().for_each(free_list::free)))
}
