//! The header's constants.
#![allow(dead_code)]

/// This is the major version of this header.
pub const SPRY_VERSION_MAJOR: u32 = 0;
/// This is its minor version.
pub const SPRY_VERSION_MINOR: u32 = 1;
/// This is its patch version.
pub const SPRY_VERSION_PATCH: u32 = 0;
/// This is `major * 10000 + minor * 100 + patch`; `spry_version` gives the library's.
pub const SPRY_VERSION: u32 = 100;

/// A buffer has at most this many axes.
pub const SPRY_MAX_RANK: usize = 32;
/// A kernel has at most this many inputs and outputs together.
pub const SPRY_MAX_PARAMETERS: usize = 64;

/// A function has at most this many results, and a loop this many arrays in its state.
pub const SPRY_MAX_RESULTS: usize = 256;

/// A bool takes one byte.
pub const SPRY_BOOL: u32 = 0x10806;
/// Two int4 share a byte, the first in the low bits.
pub const SPRY_INT4: u32 = 0x10400;
/// An int8 is an `int8_t`.
pub const SPRY_INT8: u32 = 0x10800;
/// An int16 is an `int16_t`.
pub const SPRY_INT16: u32 = 0x11000;
/// An int32 is an `int32_t`.
pub const SPRY_INT32: u32 = 0x12000;
/// An int64 is an `int64_t`.
pub const SPRY_INT64: u32 = 0x14000;
/// Two uint4 share a byte, the first in the low bits.
pub const SPRY_UINT4: u32 = 0x10401;
/// A uint8 is a `uint8_t`.
pub const SPRY_UINT8: u32 = 0x10801;
/// A uint16 is a `uint16_t`.
pub const SPRY_UINT16: u32 = 0x11001;
/// A uint32 is a `uint32_t`.
pub const SPRY_UINT32: u32 = 0x12001;
/// A uint64 is a `uint64_t`.
pub const SPRY_UINT64: u32 = 0x14001;
/// A float16 is an IEEE half-precision number.
pub const SPRY_FLOAT16: u32 = 0x11002;
/// A bfloat16 is the high half of a float32.
pub const SPRY_BFLOAT16: u32 = 0x11004;
/// A float32 is a `float`.
pub const SPRY_FLOAT32: u32 = 0x12002;
/// A float64 is a `double`.
pub const SPRY_FLOAT64: u32 = 0x14002;
/// A complex64 is two float32, the real part first.
pub const SPRY_COMPLEX64: u32 = 0x14005;
/// A complex128 is two float64, the real part first.
pub const SPRY_COMPLEX128: u32 = 0x18005;

/// An argument is invalid, or does not fit the others.
pub const SPRY_ERROR_ARGUMENT: i32 = 1;
/// A handle is 0, stale or of the wrong kind.
pub const SPRY_ERROR_HANDLE: i32 = 2;
/// A kernel did not compile, or its code did not load.
pub const SPRY_ERROR_COMPILE: i32 = 3;
/// The device or the host has too little memory.
pub const SPRY_ERROR_OUT_OF_MEMORY: i32 = 4;
/// A device, library or compiler is missing.
pub const SPRY_ERROR_UNAVAILABLE: i32 = 5;
/// The device, stream or process cannot do what was asked.
pub const SPRY_ERROR_UNSUPPORTED: i32 = 6;
/// A checked index was out of bounds, or a CPU kernel would have trapped.
pub const SPRY_ERROR_KERNEL_FAULT: i32 = 7;
/// A driver call failed; the device goes on.
pub const SPRY_ERROR_DEVICE: i32 = 8;
/// The GPU takes no more work in this process. Other devices and frees still work.
pub const SPRY_ERROR_DEVICE_LOST: i32 = 9;
/// spry met a bug of its own.
pub const SPRY_ERROR_INTERNAL: i32 = 10;

/// The argument keeps a program's recorded value.
pub const SPRY_ARG_NONE: u32 = 0;
/// The argument is a buffer.
pub const SPRY_ARG_BUFFER: u32 = 1;
/// The argument is a scalar.
pub const SPRY_ARG_SCALAR: u32 = 2;
/// The argument is a number of elements.
pub const SPRY_ARG_SIZE: u32 = 3;
/// The argument is an array in host memory.
pub const SPRY_ARG_HOST: u32 = 4;
/// The argument is a buffer that is only read.
pub const SPRY_ARG_CONST_BUFFER: u32 = 5;
/// The argument is a scalar that `spry_program_mark` has marked.
pub const SPRY_ARG_MARK: u32 = 6;
/// The argument is one axis, in a batch.
pub const SPRY_ARG_AXIS: u32 = 7;
/// The argument stands for all the axes, in a batch.
pub const SPRY_ARG_ALL_AXES: u32 = 8;
/// The command does what `spry_launch` does.
pub const SPRY_COMMAND_LAUNCH: u32 = 16;
/// The command does what `spry_reduce` does.
pub const SPRY_COMMAND_REDUCE: u32 = 17;
/// The command does what `spry_fft` does.
pub const SPRY_COMMAND_FFT: u32 = 18;
/// The command does what `spry_copy` does.
pub const SPRY_COMMAND_COPY: u32 = 19;

/// The entry picks the position `start`, and drops its axis.
pub const SPRY_INDEX_AT: u32 = 0;
/// The entry is Python's `start:stop:step`.
pub const SPRY_INDEX_SLICE: u32 = 1;
/// The entry adds an axis of length 1.
pub const SPRY_INDEX_NEW_AXIS: u32 = 2;
/// The entry stands for all the axes that the others leave.
pub const SPRY_INDEX_ELLIPSIS: u32 = 3;
/// The entry is an array of integers or a mask, and `start` is the id of its handle.
pub const SPRY_INDEX_ARRAY: u32 = 4;

/// The transform's exponent is negative.
pub const SPRY_FFT_FORWARD: u32 = 0;
/// The transform's exponent is positive.
pub const SPRY_FFT_INVERSE: u32 = 1;
/// Only the inverse transform is scaled, by 1 / N. This is NumPy's default.
pub const SPRY_NORM_BACKWARD: u32 = 0;
/// Both directions are scaled by 1 / sqrt(N).
pub const SPRY_NORM_ORTHO: u32 = 1;
/// Only the forward transform is scaled, by 1 / N.
pub const SPRY_NORM_FORWARD: u32 = 2;
/// The transform may use its input as work space, which can save a copy.
pub const SPRY_FFT_OVERWRITE_INPUT: u32 = 1;

/// The kernel's math trades accuracy for speed.
pub const SPRY_KERNEL_FAST_MATH: u64 = 1;
/// Raw indices are verified, and each launch waits for the verdict.
pub const SPRY_KERNEL_CHECKED: u64 = 2;
/// A whole CUDA kernel's blocks all run at once, and may wait for each other.
pub const SPRY_KERNEL_COOPERATIVE: u64 = 4;

/// The code is CUDA C++.
pub const SPRY_CUDA_SOURCE: u32 = 0;
/// The code is PTX.
pub const SPRY_CUDA_PTX: u32 = 1;

/// The buffer's elements are packed in C order.
pub const SPRY_BUFFER_CONTIGUOUS: u32 = 1;
/// Calls that would write to the buffer are refused.
pub const SPRY_BUFFER_READ_ONLY: u32 = 2;
/// The host can address the buffer, through `spry_buffer_data`.
pub const SPRY_BUFFER_HOST_VISIBLE: u32 = 4;

/// The caller will only read the memory.
pub const SPRY_ACCESS_READ: u32 = 0;
/// The caller may also write to the memory.
pub const SPRY_ACCESS_WRITE: u32 = 1;
