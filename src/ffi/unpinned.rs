//! The short way from a launch's handles to the launch cache, with no pin on any of them.
//!
//! It serves a kernel whose plan this thread has cached, on buffers that were made on the stream and that no other
//! stream has used. It refuses nothing: any other call goes the ordinary way, which words the error if there is one.

use super::arguments::{host_data, scalar};
use super::constants::{SPRY_ARG_BUFFER, SPRY_ARG_CONST_BUFFER, SPRY_ARG_HOST, SPRY_ARG_SCALAR, SPRY_ARG_SIZE};
use super::objects::{BUFFERS, Kernel, RecentStream};
use super::types::{spry_arg, spry_kernel, spry_stream};
use crate::base::Result;
use crate::kernel::Operand;
use crate::layout::{Axes, Dtype, Layout, View};
use crate::ops;
use crate::runtime::{Access, Storage, Unpinned};
use arrayvec::ArrayVec;
use std::cell::RefCell;

const MAX_OPERANDS: usize = 32;
const MAX_HOST_ARRAYS: usize = 8;

thread_local! {
    static STREAM: RefCell<RecentStream> = const { RefCell::new(RecentStream::NONE) };
}

/// `None` if nothing was done. `axes` are `None` for an elementwise kernel. With `TAKES_HOST_DATA`, the launch has run
/// on return.
///
/// # Safety
/// With `TAKES_HOST_DATA`, host data in `args` is as the header requires.
#[inline(always)]
pub unsafe fn launch<const TAKES_HOST_DATA: bool>(
    stream: spry_stream,
    kernel: spry_kernel,
    args: &[spry_arg],
    axes: Option<Axes>,
) -> Option<Result<()>> {
    let key = ops::Kernel::key_of(Kernel::serial(kernel, axes.is_some())?, axes.unwrap_or(Axes::NONE))?;
    let (stream_handle, stream) = STREAM.with(|recent| recent.try_borrow_mut().ok()?.get(stream))?;
    if args.len() > MAX_OPERANDS || (TAKES_HOST_DATA && !stream.takes_caller_memory()) {
        return None;
    }
    let mut host_arrays = ArrayVec::<(Dtype, u64, Layout), MAX_HOST_ARRAYS>::new();
    for arg in args.iter().filter(|arg| TAKES_HOST_DATA && arg.kind == SPRY_ARG_HOST) {
        host_arrays.try_push(host_data(arg).ok()?).ok()?;
    }
    let mut host_views = host_arrays.iter().map(|(dtype, data, layout)| View::new(*data, *dtype, layout));

    let unpinned = Unpinned::begin(stream);
    if !stream_handle.is_live() {
        return None;
    }
    let mut operands = ArrayVec::<Operand, MAX_OPERANDS>::new();
    let mut storages = ArrayVec::<(usize, &Storage), MAX_OPERANDS>::new();
    let mut constant = 0u64;
    for (position, arg) in args.iter().enumerate() {
        operands.push(match arg.kind {
            SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER => {
                let handle = BUFFERS.locate(arg.bits[0]).filter(|handle| handle.tag() == Some(stream.timeline_id()))?;
                // SAFETY: the handle was live after the stream was locked, and the stream is the buffer's pooled home.
                // So a free that has begun since then waits for `unpinned`, and the buffer is not used after that.
                let buffer = unsafe { handle.unpinned() };
                storages.push((position, &buffer.storage));
                constant |= u64::from(arg.kind == SPRY_ARG_CONST_BUFFER) << position;
                Operand::Array(buffer.view())
            }
            SPRY_ARG_SCALAR => Operand::Scalar(scalar(arg).ok()?),
            SPRY_ARG_SIZE => Operand::Size(arg.size()),
            SPRY_ARG_HOST => Operand::Array(host_views.next()?),
            _ => return None,
        });
    }
    ops::with_cached_launch(key, stream.device, &operands, |launch, written| {
        if written & constant != 0 {
            return None;
        }
        let accesses =
            storages.iter().map(|&(position, storage)| Access { storage, writes: written >> position & 1 == 1 });
        // SAFETY: the stream was live after it was locked. Every buffer is among the accesses, a pool's memory on the
        // stream's device is writable, and the caller vouches for host data.
        unsafe { unpinned.launch(accesses, launch) }
    })
}
