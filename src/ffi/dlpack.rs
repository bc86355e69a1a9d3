//! DLPack 1.x, both ways.

use super::boundary::{array, dense, produce};
use super::error::spry_error;
use super::objects::{self, BUFFERS};
use super::sharing::exported;
use super::target::Target;
use super::types::{spry_buffer, spry_stream};
use crate::backend;
use crate::base::Result;
use crate::layout::{Layout, MAX_RANK};
use crate::runtime::{Buffer, Foreign, Release, Stream};
use std::ffi::c_void;

const READ_ONLY: u64 = 1;
const SUB_BYTE_TYPE_IS_PADDED: u64 = 4;

/// With the fields of its `DLTensor` in line.
#[repr(C)]
pub struct DLManagedTensorVersioned {
    version: [u32; 2],
    manager: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut DLManagedTensorVersioned)>,
    flags: u64,
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    dtype: u32,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// # Safety
/// `pointer` is NULL or a valid tensor.
unsafe fn import(stream: &Stream, pointer: *mut DLManagedTensorVersioned) -> Result<Buffer> {
    require!(!pointer.is_null(), "tensor is NULL; expected a DLManagedTensorVersioned");
    // SAFETY: the caller's promise. Of another major version, only the version may be read.
    let (tensor, dtype, layout) = unsafe {
        let [major, minor] = (*pointer).version;
        if major != 1 {
            bail!(Unsupported, "tensor: its DLPack version is {major}.{minor}; expected 1.x");
        }
        let tensor = &*pointer;
        let (dtype, mut layout) = dense(tensor.dtype, tensor.shape, tensor.rank as usize)?;
        if !tensor.strides.is_null() {
            layout = Layout::new(layout.shape(), array(tensor.strides, layout.rank(), MAX_RANK, "strides")?)?;
        }
        (tensor, dtype, layout)
    };
    if dtype.is_packed() && tensor.flags & SUB_BYTE_TYPE_IS_PADDED != 0 {
        bail!(Unsupported, "tensor: its {dtype} elements are padded to bytes; expected them packed");
    }
    let (owner, asked) = (backend::from_dlpack(tensor.device, stream.device().backend)?.id(), stream.device().id());
    require!(owner == asked, "tensor: it is on device {owner}, but the stream is on {asked}");

    // The storage is the span of the view, which may reach below its first element.
    let [before, after] = [-layout.span().start, layout.span().end].map(|elements| dtype.bytes_for(elements));
    let (deleter, address) = (tensor.deleter, pointer as usize);
    // SAFETY: DLPack lets the consumer call the deleter once, from any thread.
    let release = deleter.map(|deleter| Box::new(move || unsafe { deleter(address as *mut _) }) as Release);
    let pointer = (tensor.data as u64).wrapping_add(tensor.byte_offset).wrapping_sub(before);
    let memory = Foreign { pointer, bytes: before + after, read_only: tensor.flags & READ_ONLY != 0, release };
    Buffer::import(stream, memory, before, dtype, layout).map_err(|error| error.within("tensor"))
}

fn export(stream: &Stream, buffer: &Buffer) -> Result<*mut DLManagedTensorVersioned> {
    unsafe extern "C" fn delete(tensor: *mut DLManagedTensorVersioned) {
        // SAFETY: both boxes were made below, and the consumer calls this once.
        let (tensor, buffer) = unsafe { (Box::from_raw(tensor), Box::from_raw((*tensor).manager.cast::<Buffer>())) };
        // After a fork the guard runs nothing, and the memory is best left alone.
        let mut parts = std::mem::ManuallyDrop::new(Some((tensor, buffer)));
        // SAFETY: the error is the guard's, and no one else sees it.
        unsafe {
            super::error::spry_error_free(super::boundary::guard(|| {
                drop(parts.take());
                Ok(())
            }))
        };
    }
    let data = exported(stream, buffer)?;
    let held = Box::new(buffer.clone());
    Ok(Box::into_raw(Box::new(DLManagedTensorVersioned {
        version: [1, 0],
        deleter: Some(delete),
        flags: if held.storage.read_only { READ_ONLY } else { 0 },
        data,
        device: stream.device().backend.dlpack(),
        rank: held.layout.rank() as i32,
        dtype: held.dtype.into(),
        shape: held.layout.shape().as_ptr(),
        strides: held.layout.strides().as_ptr(),
        byte_offset: 0,
        manager: Box::into_raw(held).cast(),
    })))
}

/// Creates a view of a DLPack tensor that is ready on `stream`. On success spry owns the tensor, and calls its deleter
/// as it calls the `release` of `spry_buffer_import`. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_from_dlpack(
    stream: spry_stream,
    tensor: *mut DLManagedTensorVersioned,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        produce(out, || {
            BUFFERS.insert_with(|| import(Target::of(stream)?.stream(), tensor)).map(|id| spry_buffer { id })
        })
    }
}

/// Exports a buffer as a DLPack tensor on the stream's device. The tensor is ready on `stream`, and keeps the storage
/// until its deleter is called. Waits only on a CPU stream. A reversed view has negative strides, on which PyTorch 2.11
/// aborts the process: give PyTorch a contiguous copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_to_dlpack(
    stream: spry_stream,
    buffer: spry_buffer,
    out: *mut *mut DLManagedTensorVersioned,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce(out, || export(Target::of(stream)?.live("an export")?, &*objects::buffer(buffer, "buffer")?)) }
}
