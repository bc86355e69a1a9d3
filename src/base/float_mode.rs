//! A thread's floating-point mode: its rounding direction, and whether it flushes subnormal numbers to zero.

/// Room for the C library's `fenv_t`, which has at most 32 bytes on Linux.
#[repr(C)]
pub struct FloatMode([u64; 8]);

unsafe extern "C" {
    fn fegetenv(mode: *mut FloatMode) -> i32;
    fn fesetenv(mode: *const FloatMode) -> i32;
}

impl FloatMode {
    pub fn of_this_thread() -> Self {
        let mut mode = Self([0; 8]);
        // SAFETY: `mode` is large enough, and aligned.
        unsafe { fegetenv(&mut mode) };
        mode
    }

    pub fn apply_to_this_thread(&self) {
        // SAFETY: `fegetenv` filled `self`.
        unsafe { fesetenv(self) };
    }
}
