//! Errors and strings that the caller owns.

use crate::base::{Code, Error};
use std::ffi::{CStr, CString, c_char};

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

    /// # Safety
    /// The error came from `boxed`, and its owner gives it up.
    pub(super) unsafe fn take(error: *mut Self) -> Error {
        // SAFETY: the caller's promise.
        let error = unsafe { Box::from_raw(error) };
        Error::new(Code::of_constant(error.code), format_args!("{}", error.message.to_string_lossy()))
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

/// Makes an error for a `spry_body` to return. A code that is none of `SPRY_ERROR_*` becomes `SPRY_ERROR_ARGUMENT`, and
/// a NULL message is empty. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spry_error_create(code: i32, message: *const c_char) -> *mut spry_error {
    // SAFETY: the caller passes NULL or a C string.
    let message = if message.is_null() { c"" } else { unsafe { CStr::from_ptr(message) } };
    Box::into_raw(Box::new(spry_error { code: Code::of_constant(code).constant(), message: message.to_owned() }))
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
