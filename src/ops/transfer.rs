//! Moving elements to and from a caller's memory, and between devices.

use super::copy::{check_copy, require_distinct_elements};
use super::dispatch::copy;
use super::host_data::MAX_MAPPED_BYTES;
use crate::backend::MemoryKind;
use crate::base::{Result, parallel};
use crate::layout::{Layout, View};
use crate::runtime::{Buffer, Device, Stream, Work};
use smallvec::SmallVec;
use std::sync::Arc;

/// # Safety
/// `data` holds the view's elements, packed in C order. `work` is live.
pub unsafe fn write_view(work: &mut Work, view: View, data: u64) -> Result<()> {
    require_distinct_elements(view)?;
    let (dense, bytes) = (Layout::contiguous(view.layout.shape())?, view.bytes());
    if work.stream.core.takes_caller_memory() || bytes == 0 {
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
    if work.stream.core.takes_caller_memory() || bytes == 0 {
        copy(work, view, View::new(data, view.dtype, &dense))?;
    } else {
        let packed =
            if view.layout.is_contiguous() && view.at.is_whole_byte() { view.pointer() } else { work.scratch(bytes)? };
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

/// Copies each buffer to its place in `data`, with one wait for all that are small and on a GPU. Waits for the stream.
///
/// # Safety
/// Each place has room for its buffer's elements, packed in C order.
pub unsafe fn read_buffers(stream: &Stream, buffers: &[Buffer], data: impl Iterator<Item = u64>) -> Result<()> {
    let accesses: SmallVec<[_; 4]> = buffers.iter().map(|buffer| buffer.storage.reading()).collect();
    let (mut work, mut landed) = (stream.work(&accesses), SmallVec::<[_; 4]>::new());
    let is_gpu = !stream.device().is_cpu_addressable;
    // Taking the queue puts the wait behind whatever writes the buffers.
    work.queue()?;
    // SAFETY: the caller's promise. Staging memory lasts as long as `work`, and is read only after the wait.
    unsafe {
        for (buffer, place) in buffers.iter().zip(data) {
            let (view, bytes) = (buffer.view(), buffer.view().bytes());
            let is_small = is_gpu && view.is_plain_bytes() && (1..=MAX_MAPPED_BYTES).contains(&bytes);
            // Memory that others hold could change between the wait and the copy.
            if is_small && buffer.storage.host_visible && Arc::strong_count(&buffer.storage) == 1 {
                landed.push((view.pointer(), place, bytes));
            } else if let Some(Ok(staging)) = is_small.then(|| work.staging(bytes)) {
                work.copy_bytes(view.pointer(), staging, bytes)?;
                landed.push((staging, place, bytes));
            } else {
                read_view(&mut work, view, place)?;
            }
        }
        work.wait()?;
        landed.into_iter().for_each(|(source, place, bytes)| parallel::copy_bytes(source, place, bytes as usize));
    }
    work.check_faults()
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
        _ => Buffer::allocate(stream, MemoryKind::Own, source.dtype, dense.shape()),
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
    // SAFETY: both are `bytes` plain bytes of the storages named, and taking the queue first orders the application's
    // own reads and writes behind earlier work on them.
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
