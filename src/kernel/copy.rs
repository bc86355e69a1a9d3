//! Moving elements unchanged: between layouts, to and from a caller's memory, and between devices.

use super::Value;
use super::builtin::COPY;
use crate::backend::{MemoryKind, Op};
use crate::base::Result;
use crate::layout::{Axis, Dims, Layout, Scalar, Space, View, broadcast_into};
use crate::runtime::{Buffer, Device, Stream, Work};

fn require_distinct_elements(destination: View) -> Result<()> {
    let (shape, strides) = (destination.layout.shape(), destination.layout.strides());
    require!(
        !destination.layout.overlaps_itself(),
        "the destination overlaps itself: shape {shape:?}, strides {strides:?}"
    );
    Ok(())
}

pub fn check_copy(source: View, destination: View) -> Result<()> {
    let (from, to) = (source.dtype, destination.dtype);
    require!(
        from == to,
        "the source has dtype {from} and the destination {to}; a copy needs one dtype, spry_cast converts"
    );
    let (from, to) = (source.layout.shape(), destination.layout.shape());
    let mut common = Dims::from(to);
    let fits = broadcast_into(&mut common, from) && *common == *to;
    require!(fits, "the source has shape {from:?}, which does not broadcast to the destination's {to:?}");
    require_distinct_elements(destination)
}

/// The source broadcasts, and is read as it was before the copy.
pub fn copy(work: &mut Work, source: View, destination: View) -> Result<()> {
    check_copy(source, destination)?;
    if destination.layout.count() == 0 || source.coincides(&destination) {
        return Ok(());
    }
    if source.overlaps(&destination) {
        let (pointer, layout) = snapshot(work, source)?;
        return copy(work, View::new(pointer, source.dtype, &layout), destination);
    }
    if source.is_plain_bytes() && destination.is_plain_bytes() && source.bytes() == destination.bytes() {
        // SAFETY: both are views of what `work` may touch, of this size, and apart.
        return unsafe { work.copy_bytes(source.pointer(), destination.pointer(), source.bytes()) };
    }
    assign(work, Value::Array(View { dtype: source.dtype.carrier(), ..source }), destination)
}

pub fn fill(work: &mut Work, destination: View, scalar: Scalar) -> Result<()> {
    let bits = scalar.convert(destination.dtype)?.bits;
    require_distinct_elements(destination)?;
    assign(work, Value::Scalar(Scalar::new(destination.dtype.carrier(), bits)), destination)
}

/// Only bits move, so types of one size share a kernel; the host needs none.
fn assign(work: &mut Work, source: Value, destination: View) -> Result<()> {
    let destination = View { dtype: destination.dtype.carrier(), ..destination };
    if !work.device().is_host {
        return COPY.run(work, &[source, Value::Array(destination)]);
    }
    let (layout, rank) = (destination.layout, destination.layout.rank());
    if layout.count() == 0 {
        return Ok(());
    }
    let axes = (0..rank).map(|axis| {
        let from = source.array().map_or(0, |view| view.layout.broadcast_stride(axis, rank));
        Axis { length: layout.shape()[axis], strides: [layout.strides()[axis], from].into_iter().collect() }
    });
    let constant = if let Value::Scalar(scalar) = source { Some(scalar.bits) } else { None };
    let (to, from) = (destination.at, source.array().map_or(0, |view| view.at));
    // SAFETY: the space is that of two views of what `work` may touch, which do not overlap.
    unsafe {
        work.submit(Op::Move { space: Box::new(Space::new(axes, 2, 0)), dtype: destination.dtype, to, from, constant })
    }
}

/// A copy in scratch memory, with its layout. Axes that only repeat are not stored.
pub(super) fn snapshot(work: &mut Work, source: View) -> Result<(u64, Layout)> {
    let (shape, strides) = (source.layout.shape(), source.layout.strides());
    let distinct: Dims =
        shape.iter().zip(strides).map(|(&length, &stride)| if stride == 0 { length.min(1) } else { length }).collect();
    let dense = Layout::contiguous(&distinct)?;
    let pointer = work.scratch(source.dtype.bytes_for(dense.count()))?;
    copy(work, source.with(&Layout::new(&distinct, strides)?, 0), View::new(pointer, source.dtype, &dense))?;
    Ok((pointer, dense.broadcast(shape)?))
}

/// # Safety
/// `data` holds the view's elements, packed in C order. `work` is live.
pub unsafe fn write_view(work: &mut Work, view: View, data: u64) -> Result<()> {
    require_distinct_elements(view)?;
    let (dense, bytes) = (Layout::contiguous(view.layout.shape())?, view.bytes());
    if work.device().is_host || bytes == 0 {
        return copy(work, View::new(data, view.dtype, &dense), view);
    }
    let landing = if view.is_plain_bytes() { view.pointer() } else { work.scratch(bytes)? };
    // SAFETY: the caller's promise, and `landing` has room.
    unsafe { work.upload(data, landing, bytes)? };
    copy(work, View::new(landing, view.dtype, &dense), view)
}

/// Waits.
///
/// # Safety
/// `data` has room for the view's elements, packed in C order. `work` is live.
pub unsafe fn read_view(work: &mut Work, view: View, data: u64) -> Result<()> {
    let (dense, bytes) = (Layout::contiguous(view.layout.shape())?, view.bytes());
    if work.device().is_host || bytes == 0 {
        copy(work, view, View::new(data, view.dtype, &dense))?;
    } else {
        let packed = if view.layout.is_contiguous() && view.at.is_multiple_of(2) {
            view.pointer()
        } else {
            work.scratch(bytes)?
        };
        copy(work, view, View::new(packed, view.dtype, &dense))?;
        // SAFETY: the caller's promise, and `packed` holds that many bytes.
        unsafe { work.download(packed, data, bytes)? };
    }
    if view.dtype.is_packed() && dense.count() % 2 == 1 {
        // SAFETY: this is the last byte of `data`, whose upper half holds no element.
        unsafe { *((data + bytes - 1) as *mut u8) &= 0xf };
    }
    Ok(())
}

/// For buffers that no one device reaches both of. Each side is packed or unpacked on its own device, and ordering
/// by storage joins the steps.
pub fn copy_between_devices(stream: &Stream, source: &Buffer, destination: &Buffer) -> Result<()> {
    let [from, to] = [source, destination].map(|buffer| buffer.storage.device());
    require!(
        source.storage.reaches(stream.device()) || destination.storage.reaches(stream.device()),
        "the source is on device {} and the destination on {}, but the stream is on {}",
        from.id(),
        to.id(),
        stream.device().id()
    );
    check_copy(source.view(), destination.view())?;
    let (dense, bytes) = (Layout::contiguous(destination.layout.shape())?, destination.view().bytes());
    if bytes == 0 {
        return Ok(());
    }
    let companion =
        |device: &'static Device| (!device.is(stream.device())).then(|| stream.companion(device)).transpose();
    let (sending, receiving) = (companion(from)?, companion(to)?);
    let (sending, receiving) = (sending.as_deref().unwrap_or(stream), receiving.as_deref().unwrap_or(stream));
    let packed = |stream: &Stream, buffer: &Buffer| match buffer.view() {
        view if view.is_plain_bytes() && view.bytes() == bytes => Ok(buffer.clone()),
        _ => Buffer::allocate(stream, MemoryKind::Own, source.dtype, dense.clone()),
    };
    let local = |stream: &Stream, source: &Buffer, destination: &Buffer| {
        copy(
            &mut stream.work(&[source.storage.reading(), destination.storage.writing()]),
            source.view(),
            destination.view(),
        )
    };
    let (sent, received) = (packed(sending, source)?, packed(receiving, destination)?);
    local(sending, source, &sent)?;
    let accesses = [sent.storage.reading(), received.storage.writing()];
    let mover = if !stream.device().is_cpu_addressable {
        stream
    } else if from.is_cpu_addressable {
        receiving
    } else {
        sending
    };
    let (mut work, start, end) = (mover.work(&accesses), sent.view().pointer(), received.view().pointer());
    // SAFETY: both are `bytes` plain bytes of the storages named, and taking the queue first orders the host's own
    // reads and writes behind earlier work on them.
    unsafe {
        work.queue()?;
        match (from.is_cpu_addressable, to.is_cpu_addressable) {
            (true, _) => work.upload(start, end, bytes)?,
            (_, true) => work.download(start, end, bytes)?,
            _ => work.copy_bytes(start, end, bytes)?,
        }
    }
    drop(work);
    local(receiving, &received, destination)
}
