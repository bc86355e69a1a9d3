//! Streams.

use super::boundary::{guard, optional_text, produce, produce_as, produce_struct};
use super::device;
use super::error::spry_error;
use super::target::{STREAMS, Target};
use super::types::{spry_device_info, spry_release, spry_stream};
use crate::base::{Result, settings};
use crate::runtime::{Device, Stream};
use std::ffi::{c_char, c_void};
use std::sync::Arc;

/// # Safety
/// `device` is NULL or a C string.
unsafe fn open(device: *const c_char, make: impl Fn(&'static Device) -> Result<Stream>) -> Result<spry_stream> {
    settings::read_environment()?;
    // SAFETY: the caller's promise.
    let device = Device::named(unsafe { optional_text(device) }.as_deref())?;
    let stream = device.making_room(|| make(device))?;
    STREAMS.insert(Target::Stream(Arc::new(stream))).map(|id| spry_stream { id })
}

/// Creates a stream. `device` is "cpu", "cuda" or "cuda:N". NULL means `$SPRY_DEVICE`, else the first GPU, else the
/// CPU. A CPU stream runs each call before it returns. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_stream_create(device: *const c_char, out: *mut spry_stream) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { produce(out, || open(device, Stream::create)) }
}

/// Creates a stream that submits to a `cudaStream_t` of the device's primary context, which must outlive the handle and
/// any recorder begun on it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_stream_import(
    device: *const c_char,
    cuda_stream: usize,
    out: *mut spry_stream,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { produce(out, || open(device, |device| Stream::import(device, cuda_stream))) }
}

/// Gives the stream's `cudaStream_t`, valid until the handle is freed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_stream_export(stream: spry_stream, out: *mut usize) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce(out, || Target::of(stream)?.live("an export")?.export()) }
}

/// Describes the device that a stream is on. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_stream_device(stream: spry_stream, out: *mut spry_device_info) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_struct(out, || Ok(device::info(Target::of(stream)?.stream().device().backend))) }
}

/// Tells whether all the stream's work has run. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_stream_query(stream: spry_stream, idle: *mut bool) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce_as(idle, "idle", || Target::of(stream)?.live("a query")?.is_idle()) }
}

/// Waits until all the stream's work has run.
#[unsafe(no_mangle)]
pub extern "C" fn spry_stream_sync(stream: spry_stream) -> *mut spry_error {
    guard(|| Target::of(stream)?.live("a sync")?.sync())
}

/// Has `reached` called with `context` once the stream's work so far has run, or has failed. It runs on a thread of the
/// driver's, or in this call, and must call neither spry nor CUDA. It is not called if this call fails. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_stream_notify(
    stream: spry_stream,
    reached: spry_release,
    context: *mut c_void,
) -> *mut spry_error {
    guard(|| {
        let (target, context) = (Target::of(stream)?, context as usize);
        let reached = reached.ok_or_else(|| error!(Argument, "reached is NULL; expected a function"))?;
        // SAFETY: the application gave this callback and context for this one call, on any thread.
        target.live("a notification")?.notify(Box::new(move || unsafe { reached(context as _) }))
    })
}

/// Frees a stream. Its queued work goes on. Freeing a recorder abandons its recording. Waits only for a launch that
/// another thread is making on the stream.
#[unsafe(no_mangle)]
pub extern "C" fn spry_stream_free(stream: spry_stream) -> *mut spry_error {
    guard(|| STREAMS.remove(stream.id, "stream"))
}
