//! Memory that crosses the boundary without a copy.

use super::boundary::{array, dense, produce};
use super::buffer::check_usable;
use super::constants::{SPRY_ACCESS_READ, SPRY_ACCESS_WRITE, SPRY_BUFFER_READ_ONLY};
use super::error::spry_error;
use super::objects::{self, BUFFERS};
use super::target::Target;
use super::types::{spry_buffer, spry_dtype, spry_release, spry_stream};
use crate::base::Result;
use crate::layout::{Layout, MAX_RANK};
use crate::runtime::{Buffer, Foreign, Release, Stream};
use std::ffi::c_void;

fn first_byte(buffer: &Buffer) -> Result<*mut c_void> {
    require!(
        buffer.view().at.is_whole_byte(),
        "buffer: its first element is the upper half of a byte, and has no address"
    );
    Ok(buffer.view().pointer() as *mut c_void)
}

/// The first element's address, with the stream's later work behind all that is pending on the buffer.
pub fn exported(stream: &Stream, buffer: &Buffer) -> Result<*mut c_void> {
    check_usable(stream, buffer, false)?;
    let address = first_byte(buffer)?;
    stream.work(&[buffer.storage.writing()]).queue()?;
    Ok(address)
}

/// Gives the address of a CPU or shared buffer's first element, valid while the storage lives. Waits for pending writes
/// (`SPRY_ACCESS_READ`) or for all pending work (`SPRY_ACCESS_WRITE`); call it again after giving spry more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_data(buffer: spry_buffer, access: u32, out: *mut *mut c_void) -> *mut spry_error {
    let reach = || {
        let buffer = objects::buffer(buffer, "buffer")?;
        require!(
            matches!(access, SPRY_ACCESS_READ | SPRY_ACCESS_WRITE),
            "access is {access}; expected SPRY_ACCESS_READ or _WRITE"
        );
        let (storage, writes) = (&buffer.storage, access == SPRY_ACCESS_WRITE);
        require!(
            storage.host_visible,
            "buffer: it is in the memory of {}; expected a CPU or shared buffer",
            storage.device().id()
        );
        storage.require_placed()?;
        if writes {
            buffer.require_writable()?;
        }
        let address = first_byte(&buffer)?;
        storage.wait(writes).map(|()| address)
    };
    // SAFETY: the pointer is as the header requires.
    unsafe { produce(out, reach) }
}

/// Gives the address of a buffer's first element on its device, valid while the storage lives. `stream` is put behind
/// all pending work on the buffer; work done through the address is the caller's to order. Waits only on a CPU stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_export(
    stream: spry_stream,
    buffer: spry_buffer,
    out: *mut *mut c_void,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce(out, || exported(Target::of(stream)?.live("an export")?, &*objects::buffer(buffer, "buffer")?)) }
}

/// Creates a view of memory that the caller owns: host memory on a CPU stream, a device pointer on a GPU stream. The
/// storage is the `bytes` from `data`, and the view starts at `data`; NULL strides mean C order. `flags` is 0 or
/// `SPRY_BUFFER_READ_ONLY`.
///
/// `release`, if not NULL, is called once, from within some later call on any thread, when the last view is freed and
/// its work has run: at the latest in the next sync of the streams that used it. It is not called if the import is
/// refused. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_import(
    stream: spry_stream,
    dtype: spry_dtype,
    shape: *const i64,
    strides: *const i64,
    rank: usize,
    data: *mut c_void,
    bytes: usize,
    flags: u32,
    release: spry_release,
    context: *mut c_void,
    out: *mut spry_buffer,
) -> *mut spry_error {
    let context = context as usize;
    // SAFETY: the pointers are as the header requires, and the callback may be called from any thread.
    unsafe {
        produce(out, || {
            let (target, (dtype, mut layout)) = (Target::of(stream)?, dense(dtype, shape, rank)?);
            require!(flags & !SPRY_BUFFER_READ_ONLY == 0, "flags is {flags:#x}; expected 0 or SPRY_BUFFER_READ_ONLY");
            if !strides.is_null() {
                layout = Layout::new(layout.shape(), array(strides, rank, MAX_RANK, "strides")?)?;
            }
            let release = release.map(|release| Box::new(move || release(context as *mut c_void)) as Release);
            let memory = Foreign { pointer: data as u64, bytes: bytes as u64, read_only: flags != 0, release };
            // Dropping the buffer for want of a handle would call the release of an import that was refused.
            let id = BUFFERS.insert_with(|| Buffer::import(target.stream(), memory, 0, dtype, layout))?;
            Ok(spry_buffer { id })
        })
    }
}
