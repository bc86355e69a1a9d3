//! What every entry point does: refuse a forked child, catch panics, run release callbacks, and check pointers.

use super::error::{c_string, spry_error};
use super::types::{spry_buffer_info, spry_device_info, spry_grid, spry_kernel_options};
use crate::base::{Result, fork, settings};
use crate::layout::{Axes, Dtype, Layout, MAX_RANK};
use crate::runtime;
use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

/// False before the first call, and in a forked child.
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// No struct of the ABI will ever be larger, so a larger size is one that was never set.
const MAX_STRUCT_BYTES: usize = 4096;

#[inline(always)]
pub fn guard(body: impl FnOnce() -> Result<()>) -> *mut spry_error {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if !IS_RUNNING.load(Ordering::Acquire) {
            start()?;
        }
        let outcome = body();
        // The body has let go of every lock and pin, so a callback may make any call.
        runtime::run_requested_releases();
        outcome
    }));
    match outcome {
        Ok(Ok(())) => std::ptr::null_mut(),
        Ok(Err(error)) => spry_error::boxed(&error),
        Err(panic) => report_panic(&*panic),
    }
}

/// As `guard`, for a call with a result: `*out` is that, or 0.
///
/// # Safety
/// `out` is NULL or writable.
#[inline(always)]
pub unsafe fn produce<T: Default>(out: *mut T, body: impl FnOnce() -> Result<T>) -> *mut spry_error {
    // SAFETY: the caller's promise.
    unsafe { produce_as(out, "out", body) }
}

/// As `produce`, where the parameter has another name.
///
/// # Safety
/// As for `produce`.
#[inline(always)]
pub unsafe fn produce_as<T: Default>(out: *mut T, name: &str, body: impl FnOnce() -> Result<T>) -> *mut spry_error {
    let mut result = T::default();
    let error = guard(|| {
        require!(!out.is_null(), "{name} is NULL; expected somewhere to put the result");
        result = body()?;
        Ok(())
    });
    if !out.is_null() {
        // SAFETY: the caller's promise.
        unsafe { out.write(result) };
    }
    error
}

/// # Safety
/// As for `produce`.
pub unsafe fn produce_text(out: *mut *mut c_char, body: impl FnOnce() -> Result<String>) -> *mut spry_error {
    // SAFETY: the caller's promise.
    unsafe { produce(out, || Ok(c_string(&body()?).into_raw())) }
}

#[cold]
fn start() -> Result<()> {
    extern "C" fn in_child() {
        fork::note_child();
        IS_RUNNING.store(false, Ordering::Release);
    }
    static STARTED: Once = Once::new();
    if fork::is_child() {
        bail!(
            Unsupported,
            "this process is a fork of one that has used spry; exec first, or fork before the first call"
        );
    }
    STARTED.call_once(|| {
        // SAFETY: the handler only stores to atomics, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        if !cfg!(test) {
            std::panic::set_hook(Box::new(|panic| log!("{panic}")));
        }
        // A variable that does not parse is reported when a stream is made.
        let _ = settings::read_environment();
        IS_RUNNING.store(true, Ordering::Release);
    });
    Ok(())
}

#[cold]
fn report_panic(panic: &(dyn std::any::Any + Send)) -> *mut spry_error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    spry_error::boxed(&error!(Internal, "a bug in spry: {}", message.unwrap_or("a panic")))
}

/// # Safety
/// `pointer` is NULL or has `count` elements, if that is at most `max`.
#[inline]
pub unsafe fn array<'a, T>(pointer: *const T, count: usize, max: usize, name: &str) -> Result<&'a [T]> {
    require!(count <= max, "{name}: a count or rank of {count} is too high; expected at most {max}");
    if count == 0 {
        return Ok(&[]);
    }
    require!(!pointer.is_null(), "{name} is NULL; expected {count} elements");
    require!(pointer.is_aligned(), "{name} is not aligned to {} bytes", align_of::<T>());
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// Bytes that are not UTF-8 can only be in comments, and are replaced.
///
/// # Safety
/// `pointer` is NULL or a C string.
pub unsafe fn optional_text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

/// # Safety
/// As for `optional_text`.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    unsafe { optional_text(pointer) }.ok_or_else(|| error!(Argument, "{name} is NULL; expected a string"))
}

/// # Safety
/// As for `array`.
#[inline]
pub unsafe fn axes<'a>(pointer: *const i32, count: usize) -> Result<Axes<'a>> {
    if count == usize::MAX {
        Ok(Axes::All)
    } else {
        // SAFETY: the caller's promise.
        unsafe { array(pointer, count, MAX_RANK, "axes") }.map(Axes::Listed)
    }
}

/// # Safety
/// As for `array`.
#[inline]
pub unsafe fn dense(dtype: u32, shape: *const i64, rank: usize) -> Result<(Dtype, Layout)> {
    // SAFETY: the caller's promise.
    Ok((Dtype::from_code(dtype)?, Layout::contiguous(unsafe { array(shape, rank, MAX_RANK, "shape")? })?))
}

/// A struct of the ABI that starts with `struct_size`, and may grow at its end.
pub trait Growable {
    /// The smallest size that a release has accepted. It is a number and not `size_of`, because it must never change.
    const MIN_BYTES: usize;
}

impl Growable for spry_kernel_options {
    const MIN_BYTES: usize = 32;
}

impl Growable for spry_grid {
    const MIN_BYTES: usize = 40;
}

impl Growable for spry_device_info {
    const MIN_BYTES: usize = 160;
}

impl Growable for spry_buffer_info {
    const MIN_BYTES: usize = 568;
}

/// The size that a caller's struct claims, which is its first field.
unsafe fn claimed_size<T: Growable>(pointer: *const T, name: &str) -> Result<usize> {
    require!(!pointer.is_null(), "{name} is NULL; expected a struct");
    // SAFETY: the caller passes a struct that starts with its size.
    let size = unsafe { pointer.cast::<usize>().read_unaligned() };
    let fits = (T::MIN_BYTES..=MAX_STRUCT_BYTES).contains(&size) && size.is_multiple_of(size_of::<usize>());
    require!(fits, "{name}->struct_size is {size}; expected the struct's size, {}", size_of::<T>());
    Ok(size)
}

/// Reads a struct of any version: fields that the caller lacks are 0, and fields that this version lacks must be.
///
/// # Safety
/// `pointer` is NULL or has as many bytes as it claims, and zeroes are a valid `T`.
pub unsafe fn read_struct<T: Growable>(pointer: *const T, name: &str) -> Result<T> {
    // SAFETY: the caller's promises.
    unsafe {
        let bytes = std::slice::from_raw_parts(pointer.cast::<u8>(), claimed_size(pointer, name)?);
        let (known, unknown) = bytes.split_at(bytes.len().min(size_of::<T>()));
        require!(
            unknown.iter().all(|&byte| byte == 0),
            "{name} has unknown fields set, past struct_size {}",
            known.len()
        );
        let mut value = std::mem::zeroed::<T>();
        (&raw mut value).cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len());
        Ok(value)
    }
}

/// Fills a struct of any version, leaving its size as it is. Fields that this version lacks become 0.
///
/// # Safety
/// `out` is NULL or has as many bytes as it claims.
pub unsafe fn produce_struct<T: Growable>(out: *mut T, body: impl FnOnce() -> Result<T>) -> *mut spry_error {
    // SAFETY: the caller's promise, and no write goes past the claimed size.
    guard(|| unsafe {
        let size = claimed_size(out, "out")?;
        let out = out.cast::<u8>();
        out.write_bytes(0, size);
        let outcome = body();
        if let Ok(value) = &outcome {
            out.copy_from_nonoverlapping(std::ptr::from_ref(value).cast(), size.min(size_of::<T>()));
        }
        out.cast::<usize>().write_unaligned(size);
        outcome.map(drop)
    })
}

/// The text is cut short if need be.
pub fn fixed_text<const N: usize>(text: &str) -> [c_char; N] {
    let mut field = [0; N];
    field[..N - 1].iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte as c_char);
    field
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct that was released with two fields, and has gained a third.
    #[repr(C)]
    struct Grown([usize; 3]);

    impl Growable for Grown {
        const MIN_BYTES: usize = 16;
    }

    #[test]
    fn a_grown_struct_is_read_at_every_size() {
        // SAFETY: each array is at least as large as it claims.
        let read = |words: [usize; 4]| unsafe { read_struct::<Grown>(words.as_ptr().cast(), "given") }.ok();
        assert_eq!(read([16, 1, 2, 3]).unwrap().0, [16, 1, 0]);
        assert_eq!(read([24, 1, 2, 3]).unwrap().0, [24, 1, 2]);
        assert_eq!(read([32, 1, 2, 0]).unwrap().0, [32, 1, 2]);
        assert!(read([32, 1, 2, 3]).is_none() && read([8, 1, 2, 3]).is_none());
    }

    #[test]
    fn a_grown_struct_is_filled_only_as_far_as_the_caller_has_it() {
        let fill = |size: usize| {
            let mut words = [size, 9, 9, 9];
            // SAFETY: the array is at least as large as it claims, and the error is freed once.
            unsafe {
                let error = produce_struct(words.as_mut_ptr().cast(), || Ok(Grown([0, 1, 2])));
                crate::ffi::error::spry_error_free(error);
                (error.is_null(), words)
            }
        };
        assert_eq!(fill(16), (true, [16, 1, 9, 9]));
        assert_eq!(fill(24), (true, [24, 1, 2, 9]));
        assert_eq!(fill(32), (true, [32, 1, 2, 0]));
        assert_eq!(fill(8), (false, [8, 9, 9, 9]));
    }
}
