//! What every entry point does: refuse a forked child, catch panics, and check the caller's pointers.

use super::error::{c_string, spry_error};
use crate::base::{Result, settings};
use crate::layout::{Axes, Dtype, Layout, MAX_RANK};
use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::atomic::{AtomicU8, Ordering};

const UNUSED: u8 = 0;
const RUNNING: u8 = 1;
const FORKED: u8 = 2;
static STATE: AtomicU8 = AtomicU8::new(UNUSED);

/// No struct of the ABI will ever be larger, so a larger size is one that was never set.
const MOST_STRUCT_BYTES: usize = 4096;

#[inline(always)]
pub fn guard(body: impl FnOnce() -> Result<()>) -> *mut spry_error {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if STATE.load(Ordering::Acquire) != RUNNING {
            start()?;
        }
        body()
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
    // A child has neither the parent's threads nor its GPU, and may have inherited locks that are held for ever.
    extern "C" fn in_child() {
        STATE.store(FORKED, Ordering::Release);
    }
    static STARTED: Once = Once::new();
    if STATE.load(Ordering::Acquire) == FORKED {
        bail!(
            Unsupported,
            "this process is a fork of one that has used spry; exec first, or fork before the first call"
        );
    }
    STARTED.call_once(|| {
        // SAFETY: the handler only stores to an atomic, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        if !cfg!(test) {
            std::panic::set_hook(Box::new(|panic| log!("{panic}")));
        }
        // A variable that does not parse is reported when a stream is made.
        let _ = settings::read_environment();
        STATE.store(RUNNING, Ordering::Release);
    });
    Ok(())
}

#[cold]
fn report_panic(panic: &(dyn std::any::Any + Send)) -> *mut spry_error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    spry_error::boxed(&error!(Internal, "a bug in spry: {}", message.unwrap_or("a panic")))
}

/// # Safety
/// `pointer` is NULL or has `count` elements, if that is at most `most`.
#[inline]
pub unsafe fn array<'a, T>(pointer: *const T, count: usize, most: usize, name: &str) -> Result<&'a [T]> {
    require!(count <= most, "{name}: a count or rank of {count} is too high; expected at most {most}");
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

/// The size that a caller's struct claims, which is its first field.
unsafe fn claimed_size<T>(pointer: *const T, least: usize, name: &str) -> Result<usize> {
    require!(!pointer.is_null(), "{name} is NULL; expected a struct");
    // SAFETY: the caller passes a struct that starts with its size.
    let size = unsafe { pointer.cast::<usize>().read_unaligned() };
    let fits = (least..=MOST_STRUCT_BYTES).contains(&size) && size.is_multiple_of(size_of::<usize>());
    require!(fits, "{name}->struct_size is {size}; expected the struct's size, {}", size_of::<T>());
    Ok(size)
}

/// Reads a struct of any version: fields that the caller lacks are 0, and fields that this version lacks must be.
///
/// # Safety
/// `pointer` is NULL or has as many bytes as it claims, and zeroes are a valid `T`.
pub unsafe fn read_struct<T>(pointer: *const T, least: usize, name: &str) -> Result<T> {
    // SAFETY: the caller's promises.
    unsafe {
        let bytes = std::slice::from_raw_parts(pointer.cast::<u8>(), claimed_size(pointer, least, name)?);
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

/// Fills a struct of this or a later version, leaving its size as it is.
///
/// # Safety
/// `out` is NULL or has as many bytes as it claims.
pub unsafe fn produce_struct<T>(out: *mut T, body: impl FnOnce() -> Result<T>) -> *mut spry_error {
    // SAFETY: the caller's promise; the claimed size is at least that of `T`.
    guard(|| unsafe {
        let size = claimed_size(out, size_of::<T>(), "out")?;
        out.cast::<u8>().write_bytes(0, size);
        let outcome = body().map(|value| out.write_unaligned(value));
        out.cast::<usize>().write_unaligned(size);
        outcome
    })
}

/// Cut short if need be.
pub fn fixed_text<const N: usize>(text: &str) -> [c_char; N] {
    let mut field = [0; N];
    field[..N - 1].iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte as c_char);
    field
}
