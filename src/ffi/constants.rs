//! The header's constants.
#![allow(dead_code)]

pub const SPRY_VERSION_MAJOR: u32 = 0;
pub const SPRY_VERSION_MINOR: u32 = 1;
pub const SPRY_VERSION_PATCH: u32 = 0;
/// `major * 10000 + minor * 100 + patch` of this header; `spry_version` gives the library's.
pub const SPRY_VERSION: u32 = 100;

pub const SPRY_MAX_RANK: usize = 32;
/// Inputs and outputs of one kernel together.
pub const SPRY_MAX_PARAMETERS: usize = 64;

pub const SPRY_BOOL: u32 = 0x10806;
/// Two to a byte, the first in the low bits; likewise `SPRY_UINT4`.
pub const SPRY_INT4: u32 = 0x10400;
pub const SPRY_INT8: u32 = 0x10800;
pub const SPRY_INT16: u32 = 0x11000;
pub const SPRY_INT32: u32 = 0x12000;
pub const SPRY_INT64: u32 = 0x14000;
pub const SPRY_UINT4: u32 = 0x10401;
pub const SPRY_UINT8: u32 = 0x10801;
pub const SPRY_UINT16: u32 = 0x11001;
pub const SPRY_UINT32: u32 = 0x12001;
pub const SPRY_UINT64: u32 = 0x14001;
pub const SPRY_FLOAT16: u32 = 0x11002;
pub const SPRY_BFLOAT16: u32 = 0x11004;
pub const SPRY_FLOAT32: u32 = 0x12002;
pub const SPRY_FLOAT64: u32 = 0x14002;
pub const SPRY_COMPLEX64: u32 = 0x14005;
pub const SPRY_COMPLEX128: u32 = 0x18005;

pub const SPRY_ERROR_ARGUMENT: i32 = 1;
/// A handle is 0, stale or of the wrong kind.
pub const SPRY_ERROR_HANDLE: i32 = 2;
pub const SPRY_ERROR_COMPILE: i32 = 3;
pub const SPRY_ERROR_OUT_OF_MEMORY: i32 = 4;
/// No such device, library or compiler.
pub const SPRY_ERROR_UNAVAILABLE: i32 = 5;
pub const SPRY_ERROR_UNSUPPORTED: i32 = 6;
/// A checked raw index was out of bounds, or a CPU kernel's integer division would have trapped.
pub const SPRY_ERROR_KERNEL_FAULT: i32 = 7;
/// A driver call failed; the device goes on.
pub const SPRY_ERROR_DEVICE: i32 = 8;
/// The GPU takes no more work in this process. Other devices go on, and handles can still be freed.
pub const SPRY_ERROR_DEVICE_LOST: i32 = 9;
pub const SPRY_ERROR_INTERNAL: i32 = 10;

pub const SPRY_ARG_NONE: u32 = 0;
pub const SPRY_ARG_BUFFER: u32 = 1;
pub const SPRY_ARG_SCALAR: u32 = 2;
pub const SPRY_ARG_SIZE: u32 = 3;
pub const SPRY_ARG_HOST: u32 = 4;
pub const SPRY_ARG_CONST_BUFFER: u32 = 5;
pub const SPRY_ARG_MARK: u32 = 6;
pub const SPRY_ARG_AXIS: u32 = 7;
pub const SPRY_ARG_ALL_AXES: u32 = 8;
pub const SPRY_COMMAND_LAUNCH: u32 = 16;
pub const SPRY_COMMAND_REDUCE: u32 = 17;
pub const SPRY_COMMAND_FFT: u32 = 18;
pub const SPRY_COMMAND_COPY: u32 = 19;

pub const SPRY_FFT_FORWARD: u32 = 0;
pub const SPRY_FFT_INVERSE: u32 = 1;
pub const SPRY_NORM_BACKWARD: u32 = 0;
pub const SPRY_NORM_ORTHO: u32 = 1;
pub const SPRY_NORM_FORWARD: u32 = 2;
/// The transform may use its input as work space, which can save a copy.
pub const SPRY_FFT_OVERWRITE_INPUT: u32 = 1;

pub const SPRY_KERNEL_FAST_MATH: u64 = 1;
/// Raw indices are verified, and each launch waits for the verdict.
pub const SPRY_KERNEL_CHECKED: u64 = 2;

pub const SPRY_CUDA_SOURCE: u32 = 0;
pub const SPRY_CUDA_PTX: u32 = 1;

pub const SPRY_BUFFER_CONTIGUOUS: u32 = 1;
pub const SPRY_BUFFER_READ_ONLY: u32 = 2;
/// `spry_buffer_data` works on it.
pub const SPRY_BUFFER_HOST_VISIBLE: u32 = 4;

pub const SPRY_ACCESS_READ: u32 = 0;
pub const SPRY_ACCESS_WRITE: u32 = 1;
