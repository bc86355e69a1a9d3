//! Views: new buffers over the storage of another. None copies, and none waits.

use super::boundary::{array, produce};
use super::error::spry_error;
use super::objects;
use super::target::new_view;
use super::types::{spry_buffer, spry_dtype};
use crate::base::Result;
use crate::layout::{Dtype, Layout, MAX_RANK};

/// `lay_out` gives the new layout and the offset of its first element.
///
/// # Safety
/// `out` is NULL or writable.
unsafe fn view(
    base: spry_buffer,
    out: *mut spry_buffer,
    lay_out: impl FnOnce(&Layout) -> Result<(Layout, i64)>,
) -> *mut spry_error {
    let make = || {
        let base = objects::buffer(base, "base")?;
        let (layout, offset) = lay_out(&base.layout)?;
        new_view(base.relaid(layout, offset)?)
    };
    // SAFETY: the caller's promise.
    unsafe { produce(out, make) }
}

/// Creates any view within base's storage. Strides and offset are signed and count elements; the offset is from base's
/// first element. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_view(
    base: spry_buffer,
    shape: *const i64,
    strides: *const i64,
    rank: usize,
    offset: i64,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe {
        view(base, out, |_| {
            Ok((
                Layout::new(array(shape, rank, MAX_RANK, "shape")?, array(strides, rank, MAX_RANK, "strides")?)?,
                offset,
            ))
        })
    }
}

/// Views `start:stop:step` along one axis, by Python's rules; `INT64_MAX` and `INT64_MIN` are open ends. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_slice(
    base: spry_buffer,
    axis: i32,
    start: i64,
    stop: i64,
    step: i64,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { view(base, out, |layout| layout.slice(axis, start, stop, step)) }
}

/// Views base with its axes reordered: axis `k` of the view is base's axis `axes[k]`. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_permute(
    base: spry_buffer,
    axes: *const i32,
    rank: usize,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { view(base, out, |layout| Ok((layout.permute(array(axes, rank, MAX_RANK, "axes")?)?, 0))) }
}

/// Views the same elements, in C order, with another shape; one length may be -1. The call is refused if that would
/// take a copy. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_reshape(
    base: spry_buffer,
    shape: *const i64,
    rank: usize,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { view(base, out, |layout| Ok((layout.reshape(array(shape, rank, MAX_RANK, "shape")?)?, 0))) }
}

/// Views base stretched to `shape` by NumPy's rules. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_broadcast(
    base: spry_buffer,
    shape: *const i64,
    rank: usize,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    unsafe { view(base, out, |layout| Ok((layout.broadcast(array(shape, rank, MAX_RANK, "shape")?)?, 0))) }
}

/// Views sliding windows of `length`, one every `step`: `axis` counts them, and a new last axis runs along each.
/// Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_windows(
    base: spry_buffer,
    axis: i32,
    length: i64,
    step: i64,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { view(base, out, |layout| Ok((layout.windows(axis, length, step)?, 0))) }
}

/// Views the same bits as another dtype. If the sizes differ, the last axis must be contiguous and is rescaled.
/// Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_buffer_reinterpret(
    base: spry_buffer,
    dtype: spry_dtype,
    out: *mut spry_buffer,
) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    unsafe { produce(out, || new_view(objects::buffer(base, "base")?.reinterpreted(Dtype::from_code(dtype)?)?)) }
}
