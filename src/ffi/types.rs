//! The header's types.
#![allow(non_camel_case_types)]

use super::error::spry_error;
use std::ffi::{c_char, c_void};

/// A dtype is the type of an element, in DLPack's encoding: `code | bits << 8 | lanes << 16`.
pub type spry_dtype = u32;

/// A stream is an ordered queue of work on one device, or a recorder (see Programs).
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_stream {
    /// The id is opaque, and 0 is no stream.
    pub id: u64,
}

/// A buffer is a typed, strided view of storage, which it shares with other views. Its layout never changes.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_buffer {
    /// The id is opaque, and 0 is no buffer.
    pub id: u64,
}

/// A kernel is an elementwise kernel, a reduction or a whole CUDA kernel. It belongs to no device.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_kernel {
    /// The id is opaque, and 0 is no kernel.
    pub id: u64,
}

/// An event is a moment in a stream's work.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_event {
    /// The id is opaque, and 0 is no event.
    pub id: u64,
}

/// A plan is a transform that is prepared ahead.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_fft_plan {
    /// The id is opaque, and 0 is no plan.
    pub id: u64,
}

/// A program is a series of recorded calls that run as one.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_program {
    /// The id is opaque, and 0 is no program.
    pub id: u64,
}

/// A function is the caller's code on arrays, with the programs that it has become.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_function {
    /// The id is opaque, and 0 is no function.
    pub id: u64,
}

/// An index is one entry of the key in `x[key]`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_index {
    /// The kind is one of `SPRY_INDEX_*`.
    pub kind: u32,
    /// This is a position, or where a slice starts. A negative one counts from the end.
    pub start: i64,
    /// A slice stops before this. For either of its ends, `SPRY_UNSET` leaves the end open.
    pub stop: i64,
    /// A slice takes steps of this size, which may be negative.
    pub step: i64,
}

/// An argument is a buffer, a scalar or another entry of a call, tagged with its kind.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct spry_arg {
    /// The kind is one of `SPRY_ARG_*`, or in a batch one of `SPRY_COMMAND_*`.
    pub kind: u32,
    /// The dtype is that of a scalar or of host data.
    pub dtype: spry_dtype,
    /// The bits hold a buffer's id, a scalar's bytes, a count, or host data's address and count.
    pub bits: [u64; 2],
}

/// These options adjust how a kernel is built. Each text may be NULL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_kernel_options {
    /// The caller sets this to the struct's size.
    pub struct_size: usize,
    /// The name is for messages and profilers, where the kernel appears as `spry_<name>`.
    pub name: *const c_char,
    /// These declarations precede the kernel.
    pub preamble: *const c_char,
    /// Each thread runs these statements before its elements.
    pub loop_prep: *const c_char,
    /// Each thread runs these statements after its elements.
    pub after_loop: *const c_char,
    /// A reduction accumulates in this type: a dtype name, a placeholder or a C++ type. The default is the first
    /// output's type, or float if that is a 16-bit float.
    pub reduce_type: *const c_char,
    /// The compiler gets these flags, split into words as a shell would split them; no shell runs.
    pub compiler_flags: *const c_char,
    /// The flags are any of `SPRY_KERNEL_*`.
    pub flags: u64,
}

/// This struct describes a device.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_device_info {
    /// The caller sets this to the struct's size.
    pub struct_size: usize,
    /// The id is "cpu" or "cuda:N".
    pub id: [c_char; 16],
    /// The name is the device's model, for people.
    pub name: [c_char; 128],
    /// The device has this much memory in all.
    pub memory_bytes: u64,
}

/// This struct describes a buffer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_buffer_info {
    /// The caller sets this to the struct's size.
    pub struct_size: usize,
    /// Every element has this dtype.
    pub dtype: spry_dtype,
    /// The flags are any of `SPRY_BUFFER_*`.
    pub flags: u32,
    /// The rank is the number of axes.
    pub rank: usize,
    /// The size is the number of elements.
    pub size: u64,
    /// A packed copy takes this many bytes.
    pub bytes: u64,
    /// The shape has a length for each axis, and then zeros.
    pub shape: [i64; 32],
    /// The strides count elements, not bytes.
    pub strides: [i64; 32],
    /// The device is "cpu" or "cuda:N".
    pub device: [c_char; 16],
}

/// A grid says how a whole CUDA kernel is launched. A 0 in y or z means 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct spry_grid {
    /// The caller sets this to the struct's size.
    pub struct_size: usize,
    /// The grid has this many blocks in x, y and z.
    pub blocks: [u32; 3],
    /// Each block has this many threads in x, y and z.
    pub threads: [u32; 3],
    /// Each block gets this much dynamic shared memory.
    pub shared_bytes: u64,
}

/// A body makes its calls on `stream`, which is a recorder, and puts its results at the start of `results`, which has
/// `SPRY_MAX_RESULTS` zeroed handles. It returns NULL, or an error that spry takes over and passes on.
pub type spry_body = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        stream: spry_stream,
        inputs: *const spry_buffer,
        count: usize,
        results: *mut spry_buffer,
    ) -> *mut spry_error,
>;

/// This callback tells the application that spry has finished with what `context` stands for.
pub type spry_release = Option<unsafe extern "C" fn(context: *mut c_void)>;
