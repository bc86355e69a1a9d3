//! The header's types.
#![allow(non_camel_case_types)]

use std::ffi::{c_char, c_void};

/// An element type, in DLPack's encoding: `code | bits << 8 | lanes << 16`.
pub type spry_dtype = u32;

/// An ordered queue of work on one device, or a recorder.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_stream {
    pub id: u64,
}

/// A typed, strided view of storage, which it shares with other views. Its layout never changes.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_buffer {
    pub id: u64,
}

/// An elementwise kernel, a reduction or a whole CUDA kernel. It belongs to no device.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_kernel {
    pub id: u64,
}

/// A moment in a stream's work.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_event {
    pub id: u64,
}

/// A transform that is planned ahead.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_fft_plan {
    pub id: u64,
}

/// Recorded calls that run as one.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_program {
    pub id: u64,
}

/// One argument. The inline functions at the end of this header make them.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_arg {
    /// `SPRY_ARG_*`, or in a batch `SPRY_COMMAND_*`.
    pub kind: u32,
    /// Of a scalar or of host data.
    pub dtype: spry_dtype,
    /// A buffer's id, a scalar's bytes, a count, or host data's address and count.
    pub bits: [u64; 2],
}

/// Each text may be NULL. Zero the struct, then set `struct_size` to its size.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_kernel_options {
    pub struct_size: usize,
    /// For messages and profilers, where the kernel appears as `spry_<name>`.
    pub name: *const c_char,
    /// Declarations that precede the kernel.
    pub preamble: *const c_char,
    /// Statements that each thread runs before its elements.
    pub loop_prep: *const c_char,
    /// Statements that each thread runs after its elements.
    pub after_loop: *const c_char,
    /// A reduction's accumulator: a dtype name, a placeholder or a C++ type. By default the first output's type, or
    /// float if that is a 16-bit float.
    pub reduce_type: *const c_char,
    /// Split into words as a shell would split them; no shell runs.
    pub compiler_flags: *const c_char,
    /// `SPRY_KERNEL_*`.
    pub flags: u64,
}

/// The caller sets `struct_size`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_device_info {
    pub struct_size: usize,
    /// "cpu" or "cuda:N".
    pub id: [c_char; 16],
    pub name: [c_char; 128],
    pub memory_bytes: u64,
}

/// The caller sets `struct_size`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_buffer_info {
    pub struct_size: usize,
    pub dtype: spry_dtype,
    /// `SPRY_BUFFER_*`.
    pub flags: u32,
    pub rank: usize,
    /// The number of elements.
    pub size: u64,
    /// The size of a packed copy.
    pub bytes: u64,
    pub shape: [i64; 32],
    /// In elements.
    pub strides: [i64; 32],
    /// "cpu" or "cuda:N".
    pub device: [c_char; 16],
}

/// How a whole CUDA kernel is launched. A 0 in y or z means 1. The caller sets `struct_size`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_grid {
    pub struct_size: usize,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// Dynamic shared memory for each block.
    pub shared_bytes: u64,
}

/// Tells the owner of imported memory that spry has finished with it.
pub type spry_release = Option<unsafe extern "C" fn(context: *mut c_void)>;
