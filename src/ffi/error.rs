//! Errors and strings that the caller owns.

use crate::base::Error;
use std::ffi::{CString, c_char};

/// An error says what went wrong. The calls under Errors read it and free it.
pub struct spry_error {
    code: i32,
    message: CString,
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

impl spry_error {
    #[cold]
    pub(super) fn boxed(error: &Error) -> *mut Self {
        Box::into_raw(Box::new(Self { code: error.code().constant(), message: c_string(&error.to_string()) }))
    }
}

/// Returns an error's code, which is one of `SPRY_ERROR_*`, or 0 for NULL. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_error_code(error: *const spry_error) -> i32 {
    // SAFETY: the caller passes NULL or an error that it has not freed.
    unsafe { error.as_ref() }.map_or(0, |error| error.code)
}

/// Returns an error's message, which is valid until the error is freed, or "" for NULL. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_error_message(error: *const spry_error) -> *const c_char {
    // SAFETY: the caller passes NULL or an error that it has not freed.
    unsafe { error.as_ref() }.map_or(c"".as_ptr(), |error| error.message.as_ptr())
}

/// Frees an error. Does nothing for NULL. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_error_free(error: *mut spry_error) {
    if !error.is_null() {
        // SAFETY: it came from `spry_error::boxed`, and the caller gives it up.
        drop(unsafe { Box::from_raw(error) });
    }
}

/// Frees a string that a call returned through `char **out`. Does nothing for NULL. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_string_free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: it came from `CString::into_raw`, and the caller gives it up.
        drop(unsafe { CString::from_raw(text) });
    }
}
