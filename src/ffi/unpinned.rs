//! The short way from a launch's handles to the launch cache, with no pin on any of them.
//!
//! It serves a kernel whose plan this thread has cached, on buffers that were made on the stream and that no other
//! stream has used. It refuses nothing: any other call goes the ordinary way, which words the error if there is one.

use super::arguments::{host_data, scalar};
use super::constants::{SPRY_ARG_BUFFER, SPRY_ARG_CONST_BUFFER, SPRY_ARG_HOST, SPRY_ARG_SCALAR, SPRY_ARG_SIZE};
use super::objects::{BUFFERS, Kernel};
use super::target::recent_stream;
use super::types::{spry_arg, spry_kernel, spry_stream};
use crate::base::Result;
use crate::kernel::{Operand, Revision};
use crate::layout::{Axes, Dtype, Layout, View};
use crate::ops::{self, ArgumentName, Key};
use crate::runtime::{Access, Buffer, Device, Launch, Unpinned};
use arrayvec::ArrayVec;

const MAX_OPERANDS: usize = 32;
const MAX_HOST_ARRAYS: usize = 8;

/// A call's buffers, each with its position among the arguments. They last only as long as the call's `Unpinned`.
type Buffers = ArrayVec<(usize, &'static Buffer), MAX_OPERANDS>;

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
    let (stream_handle, stream) = recent_stream(stream)?;
    if args.len() > MAX_OPERANDS || (TAKES_HOST_DATA && !stream.takes_caller_memory()) {
        return None;
    }

    let mut unpinned = Some(Unpinned::begin(stream));
    if !stream_handle.is_live() {
        return None;
    }
    let mut buffers = Buffers::new();
    let mut constant = 0u64;
    let mut names = ArrayVec::<ArgumentName, MAX_OPERANDS>::new();
    let mut revisions = ArrayVec::<(usize, Revision), MAX_OPERANDS>::new();
    for (position, arg) in args.iter().enumerate() {
        // A handle is never reused and its buffer never changes, so an argument's own bits name its operand.
        let mut name = [u64::from(arg.kind) << 32 | u64::from(arg.dtype), arg.bits[0], arg.bits[1]];
        match arg.kind {
            SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER => {
                let handle = BUFFERS.locate(arg.bits[0]).filter(|handle| handle.tag() == Some(stream.timeline_id()))?;
                // SAFETY: the handle was live after the stream was locked, and the stream is the buffer's pooled home.
                // So a free that has begun since then waits for `unpinned`, and the buffer is not used after that.
                buffers.push((position, unsafe { handle.unpinned() }));
                constant |= u64::from(arg.kind == SPRY_ARG_CONST_BUFFER) << position;
            }
            SPRY_ARG_SCALAR => {
                revisions.push((position, Revision::Scalar(scalar(arg).ok()?)));
                name[1..].fill(0);
            }
            SPRY_ARG_HOST if !TAKES_HOST_DATA => return None,
            SPRY_ARG_HOST => {
                revisions.push((position, Revision::Pointer(arg.bits[0])));
                name[1] = 0;
            }
            _ => {}
        }
        names.push(name);
    }
    let mut submit = |launch: Launch, written: u64| {
        if written & constant != 0 {
            return None;
        }
        let access = |&(position, buffer): &(usize, &'static Buffer)| Access {
            storage: &buffer.storage,
            writes: written >> position & 1 == 1,
        };
        // SAFETY: the stream was live after it was locked. Every buffer is among the accesses, a pool's memory on the
        // stream's device is writable, and the caller vouches for host data. This runs at most once, and last.
        unsafe { unpinned.take()?.launch(buffers.iter().map(access), launch) }
    };
    let can_revise = !TAKES_HOST_DATA || host_data_is_apart(args, &buffers);
    if can_revise && let Some(outcome) = ops::with_ready_launch(key, stream.device, &names, &revisions, &mut submit) {
        return outcome;
    }
    with_cached_launch(key, stream.device, args, &names, &buffers, &mut submit)?
}

/// Whether each host array is whole bytes, is aligned, and certainly shares no memory with another argument.
#[inline(always)]
fn host_data_is_apart(args: &[spry_arg], buffers: &Buffers) -> bool {
    let mut earlier = ArrayVec::<(u64, u64), MAX_OPERANDS>::new();
    for (_, Buffer { storage, .. }) in buffers {
        earlier.push((storage.pointer(), storage.pointer() + storage.bytes));
    }
    for arg in args.iter().filter(|arg| arg.kind == SPRY_ARG_HOST) {
        let ([start, count], size) = (arg.bits, u64::from(arg.dtype >> 11 & 0x1f));
        let end = start.saturating_add(count.saturating_mul(size));
        if size == 0 || start == 0 || start & (size - 1) != 0 {
            return false;
        }
        if earlier.iter().any(|&(first, last)| first < end && start < last) {
            return false;
        }
        earlier.push((start, end));
    }
    true
}

/// `None` if `submit` was not called.
#[inline(never)]
fn with_cached_launch(
    key: Key,
    device: &Device,
    args: &[spry_arg],
    names: &[ArgumentName],
    buffers: &Buffers,
    submit: &mut dyn FnMut(Launch, u64) -> Option<Result<()>>,
) -> Option<Option<Result<()>>> {
    let mut host_arrays = ArrayVec::<(Dtype, u64, Layout), MAX_HOST_ARRAYS>::new();
    for arg in args.iter().filter(|arg| arg.kind == SPRY_ARG_HOST) {
        host_arrays.try_push(host_data(arg).ok()?).ok()?;
    }
    let mut host_views = host_arrays.iter().map(|(dtype, data, layout)| View::new(*data, *dtype, layout));
    let mut views = buffers.iter().map(|(_, buffer)| buffer.view());
    let mut operands = ArrayVec::<Operand, MAX_OPERANDS>::new();
    for arg in args {
        operands.push(match arg.kind {
            SPRY_ARG_BUFFER | SPRY_ARG_CONST_BUFFER => Operand::Array(views.next()?),
            SPRY_ARG_SCALAR => Operand::Scalar(scalar(arg).ok()?),
            SPRY_ARG_SIZE => Operand::Size(arg.size()),
            SPRY_ARG_HOST => Operand::Array(host_views.next()?),
            _ => return None,
        });
    }
    ops::with_cached_launch(key, device, &operands, names, submit)
}
