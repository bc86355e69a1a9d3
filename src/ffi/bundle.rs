//! Bundles of compiled kernels.

use super::boundary::{guard, optional_text};
use super::error::spry_error;
use crate::base::Result;
use crate::kernel::bundle;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// # Safety
/// `path` is NULL or a C string.
unsafe fn as_path<'a>(path: *const c_char) -> Result<&'a Path> {
    require!(!path.is_null(), "path is NULL; expected a file's name");
    // SAFETY: the caller's promise.
    Ok(Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes())))
}

/// Saves every kernel that this process has launched, warmed or loaded from a bundle, with its text and its code for
/// each of `targets`: a comma-separated list of x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64 and names like
/// sm_90, which need NVRTC but no GPU. NULL means those of the devices in use. Loading and saving again rebuilds a
/// bundle for a later spry or another card. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_bundle_save(path: *const c_char, targets: *const c_char) -> *mut spry_error {
    // SAFETY: the pointers are as the header requires.
    guard(|| unsafe { bundle::save(as_path(path)?, optional_text(targets).as_deref()) })
}

/// Makes a bundle's kernels available without a compiler. A bundle holds native code, and is trusted like the program
/// itself. CPU code that this CPU cannot run is refused, unless there is a compiler to rebuild it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_bundle_load(path: *const c_char) -> *mut spry_error {
    // SAFETY: the pointer is as the header requires.
    guard(|| bundle::load(unsafe { as_path(path)? }))
}
