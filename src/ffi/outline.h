//! The outline of include/spry.h, which `make header` fills in. It drops lines like these, and replaces these:
//!
//!   //> section TITLE    with a heading
//!   //> items NAMES      with the named types and functions of this folder, each under its Rust comment
//!   //> constants NAMES  with the named constants, as one group
//!   //> dtypes NAMES     likewise, with each value written as its encoding
//!
//! A name that ends in * stands for all that begin so and are not yet placed, in the order of their source.
// spry: array kernels and FFTs on CUDA and the CPU. `make header` writes this file from src/ffi.
//
// A caller opens a stream on a device, makes buffers and kernels, queues launches and transforms on the stream, and
// reads the results back. spry_array.h adds NumPy's operations. The sections follow that order, and then turn to what
// only some callers need:
//
//   Streams, Devices, Errors, Dtypes, Buffers, Views, Arguments, Kernels, Whole CUDA kernels, Built-ins, FFT,
//   Batches, Programs, Arrays, Functions, Events, Sharing, Bundles, Library
//
// Errors. A call returns NULL, or an error that the caller frees. A refused call sets its result to 0 and changes
// nothing else. No call aborts, unwinds or prints.
//
// Pointers. A pointer is NULL or valid for what its call describes, and texts end in NUL. None is kept after the call
// returns, but an import or a callback. The caller zeroes a struct that starts with `struct_size`, and then sets that
// field.
//
// Handles. A handle that is stale, freed or of the wrong kind is an error, and a freed one never becomes valid again.
// Handles may be freed in any order, even while their work is queued or another thread uses them. Freeing 0 does
// nothing.
//
// Threads. Any thread may make any call. There is no current device, stream or error, and the thread's CUDA context is
// left as it was found. A child that is forked after the first call gets SPRY_ERROR_UNSUPPORTED from every call.
//
// Order. Work on one stream runs in order, and work on one storage runs in the order of the calls, across streams.
// "Waits" below means for a GPU; a CPU stream always runs a call before it returns.
//
// Trust. Kernel text is native code, trusted like the program itself. Data, shapes and handles are not trusted.

#ifndef SPRY_H
#define SPRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

//> items spry_error

//> section Streams
// A stream chooses the device, and every call that does work takes one. On a GPU most calls only queue their work.

//> items spry_stream spry_stream_create spry_stream_sync spry_stream_query spry_release spry_stream_notify
//> items spry_stream_free

//> section Devices
// A device has no handle. Its id, "cpu" or "cuda:N", names it.

//> items spry_device_info spry_device_count spry_device_describe spry_stream_device

//> section Errors
// An error has a code for programs and a message for people.

//> constants SPRY_ERROR_*

//> items spry_error_*

//> section Dtypes
// A dtype's number holds a code, a width in bits and a count of lanes, which is always 1. Code 0 is a signed integer,
// 1 an unsigned one, 2 an IEEE float, 4 a bfloat, 5 a complex number and 6 a bool.

//> items spry_dtype

//> dtypes SPRY_BOOL SPRY_INT* SPRY_UINT* SPRY_FLOAT16 SPRY_BFLOAT16 SPRY_FLOAT* SPRY_COMPLEX*

//> items spry_dtype_name

//> section Buffers
// A buffer is an array on one device. A call takes its shape as `rank` lengths, outermost first.

//> items spry_buffer

//> constants SPRY_MAX_RANK

#ifndef __cplusplus
// This macro passes an array of `type` and its length, as two parameters. It and those built on it are for C only.
#define SPRY_LIST(type, ...) ((const type[]){__VA_ARGS__}), (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))
// This macro passes a shape and its rank: spry_buffer_create(stream, SPRY_FLOAT32, SPRY_SHAPE(2, 3), &buffer).
#define SPRY_SHAPE(...) SPRY_LIST(int64_t, __VA_ARGS__)
// This macro passes axes and their count: spry_sum(stream, in, out, SPRY_AXES(0, -1)).
#define SPRY_AXES(...) SPRY_LIST(int32_t, __VA_ARGS__)
#endif

//> items spry_buffer_create spry_buffer_from_host spry_buffer_write spry_buffer_to_host

//> constants SPRY_BUFFER_*

//> items spry_buffer_info spry_buffer_describe spry_buffer_free

//> section Views
// A view is a new buffer on the storage of `base`, and copies nothing. The caller frees it with `spry_buffer_free`.

//> items spry_buffer_slice spry_buffer_permute spry_buffer_reshape spry_buffer_broadcast spry_buffer_windows
//> items spry_buffer_reinterpret spry_buffer_view

//> section Arguments
// Kernels, batches and programs take arrays of arguments. The inline functions here make them, and cannot fail.

//> constants SPRY_ARG_*

//> items spry_arg

#ifndef __cplusplus
// This macro passes arguments and their count: spry_launch(stream, kernel, SPRY_ARGS(x, y)).
#define SPRY_ARGS(...) SPRY_LIST(spry_arg, __VA_ARGS__)
#endif

// Makes an argument of any kind from its fields.
static inline spry_arg spry_arg_make(uint32_t kind, spry_dtype dtype, uint64_t low, uint64_t high) {
  spry_arg arg;
  arg.kind = kind;
  arg.dtype = dtype;
  arg.bits[0] = low;
  arg.bits[1] = high;
  return arg;
}

// Passes a buffer.
static inline spry_arg spry_arg_buffer(spry_buffer b) { return spry_arg_make(SPRY_ARG_BUFFER, 0, b.id, 0); }

// Passes a buffer that a whole CUDA kernel only reads.
static inline spry_arg spry_arg_const_buffer(spry_buffer b) { return spry_arg_make(SPRY_ARG_CONST_BUFFER, 0, b.id, 0); }

// Passes a scalar of any dtype, from its bytes.
static inline spry_arg spry_arg_scalar(spry_dtype dtype, const void *value) {
  spry_arg arg = spry_arg_make(SPRY_ARG_SCALAR, dtype, 0, 0);
  size_t bytes = (((dtype >> 8) & 0xff) + 7) / 8;
  memcpy(arg.bits, value, bytes < sizeof arg.bits ? bytes : sizeof arg.bits);
  return arg;
}

// Each of these passes a scalar in the dtype of its C type.
static inline spry_arg spry_arg_bool(bool x) { return spry_arg_make(SPRY_ARG_SCALAR, SPRY_BOOL, x ? 1 : 0, 0); }
static inline spry_arg spry_arg_i8(int8_t x) { return spry_arg_scalar(SPRY_INT8, &x); }
static inline spry_arg spry_arg_i16(int16_t x) { return spry_arg_scalar(SPRY_INT16, &x); }
static inline spry_arg spry_arg_i32(int32_t x) { return spry_arg_scalar(SPRY_INT32, &x); }
static inline spry_arg spry_arg_i64(int64_t x) { return spry_arg_scalar(SPRY_INT64, &x); }
static inline spry_arg spry_arg_u8(uint8_t x) { return spry_arg_scalar(SPRY_UINT8, &x); }
static inline spry_arg spry_arg_u16(uint16_t x) { return spry_arg_scalar(SPRY_UINT16, &x); }
static inline spry_arg spry_arg_u32(uint32_t x) { return spry_arg_scalar(SPRY_UINT32, &x); }
static inline spry_arg spry_arg_u64(uint64_t x) { return spry_arg_scalar(SPRY_UINT64, &x); }
static inline spry_arg spry_arg_f32(float x) { return spry_arg_scalar(SPRY_FLOAT32, &x); }
static inline spry_arg spry_arg_f64(double x) { return spry_arg_scalar(SPRY_FLOAT64, &x); }

// Passes a complex64 scalar.
static inline spry_arg spry_arg_c64(float real, float imag) {
  const float parts[2] = {real, imag};
  return spry_arg_scalar(SPRY_COMPLEX64, parts);
}

// Passes a complex128 scalar.
static inline spry_arg spry_arg_c128(double real, double imag) {
  const double parts[2] = {real, imag};
  return spry_arg_scalar(SPRY_COMPLEX128, parts);
}

// Passes the number of elements, for a launch in which no buffer gives the shape.
static inline spry_arg spry_arg_size(uint64_t count) { return spry_arg_make(SPRY_ARG_SIZE, 0, count, 0); }

// Passes `count` elements of host memory to `spry_launch_host` or `spry_program_run_host`, which write outputs there.
static inline spry_arg spry_arg_host(spry_dtype dtype, const void *data, size_t count) {
  return spry_arg_make(SPRY_ARG_HOST, dtype, (uint64_t)(uintptr_t)data, count);
}

//> section Kernels
// The caller writes C++ for one element. spry compiles a variant of it for the dtypes and layouts of a launch, and
// caches the code in memory and on disk.

//> items spry_kernel

//> constants SPRY_MAX_PARAMETERS

//> constants SPRY_KERNEL_*

//> items spry_kernel_options spry_kernel_create spry_launch spry_launch_host spry_launch_text spry_reduction_create

// This value of an `axis_count` stands for all the axes.
#define SPRY_ALL_AXES SIZE_MAX

//> items spry_reduce spry_kernel_warm spry_kernel_source spry_kernel_free spry_kernel_cache_clear

//> section Whole CUDA kernels
// A whole kernel is a `__global__` function that the caller writes in full. It runs only on a GPU.

//> constants SPRY_CUDA_*

//> items spry_cuda_kernel_create spry_grid spry_launch_grid spry_cuda_kernel_set

//> section Built-ins
// These operations need no kernel text. Each writes to a buffer that the caller has made.

//> items spry_copy spry_cast spry_fill spry_sum spry_min spry_max

//> section FFT
// A transform makes its plan at first use, and each device caches its plans. Below, N is the product of the
// transform's lengths.

//> constants SPRY_FFT_FORWARD SPRY_FFT_INVERSE

//> constants SPRY_NORM_*

//> items spry_fft

//> constants SPRY_FFT_OVERWRITE_INPUT

//> items spry_fft_with spry_fft_plan spry_fft_plan_* spry_fft_cache_clear

//> section Batches
// A batch is several calls in one array of arguments, for callers that pay for each call into C.

//> items spry_batch

//> constants SPRY_COMMAND_*

// Each of these starts a command.
static inline spry_arg spry_command_launch(spry_kernel k) { return spry_arg_make(SPRY_COMMAND_LAUNCH, 0, k.id, 0); }
static inline spry_arg spry_command_reduce(spry_kernel k) { return spry_arg_make(SPRY_COMMAND_REDUCE, 0, k.id, 0); }
static inline spry_arg spry_command_copy(void) { return spry_arg_make(SPRY_COMMAND_COPY, 0, 0, 0); }

// Starts a transform command, with `direction` and `norm` as `spry_fft` takes them.
static inline spry_arg spry_command_fft(uint32_t direction, uint32_t norm) {
  return spry_arg_make(SPRY_COMMAND_FFT, 0, direction, norm);
}

// Passes one axis to a reduction or a transform in a batch.
static inline spry_arg spry_arg_axis(int32_t axis) {
  return spry_arg_make(SPRY_ARG_AXIS, 0, (uint64_t)(int64_t)axis, 0);
}

// Passes all the axes, in place of a list of them.
static inline spry_arg spry_arg_all_axes(void) { return spry_arg_make(SPRY_ARG_ALL_AXES, 0, 0, 0); }

//> section Programs
// A program is recorded once and run many times. The caller begins a recorder, passes it to ordinary calls as their
// stream, marks what will change between runs, and ends it.

//> items spry_program spry_program_begin spry_program_mark spry_program_end spry_program_run spry_program_run_with

// Keeps the value that was recorded for a mark, in `spry_program_run_with`.
static inline spry_arg spry_arg_none(void) { return spry_arg_make(SPRY_ARG_NONE, 0, 0, 0); }

//> items spry_program_run_host spry_program_describe spry_program_free

//> section Arrays
// spry_array.h has the operations that make their own results. These are the types that they take, and their helpers.

// This value of an optional integer leaves it to its default.
#define SPRY_UNSET INT64_MIN

//> constants SPRY_INDEX_*
//> items spry_index

// Makes an entry of a key from its fields.
static inline spry_index spry_index_make(uint32_t kind, int64_t start, int64_t stop, int64_t step) {
  spry_index entry;
  entry.kind = kind;
  entry.start = start;
  entry.stop = stop;
  entry.step = step;
  return entry;
}

// Each of these makes an entry of its kind.
static inline spry_index spry_index_at(int64_t position) { return spry_index_make(SPRY_INDEX_AT, position, 0, 0); }
static inline spry_index spry_index_new_axis(void) { return spry_index_make(SPRY_INDEX_NEW_AXIS, 0, 0, 0); }
static inline spry_index spry_index_ellipsis(void) { return spry_index_make(SPRY_INDEX_ELLIPSIS, 0, 0, 0); }

// Makes an entry from an array of integers or a mask.
static inline spry_index spry_index_array(spry_buffer array) {
  return spry_index_make(SPRY_INDEX_ARRAY, (int64_t)array.id, 0, 0);
}

// Makes a slice, as `start:stop:step` does in Python.
static inline spry_index spry_index_slice(int64_t start, int64_t stop, int64_t step) {
  return spry_index_make(SPRY_INDEX_SLICE, start, stop, step);
}

//> items spry_apply spry_scan spry_result_type spry_buffer_format

//> section Functions
// A function is the caller's code on arrays. spry traces it on a recorder once for each signature, which is the device
// and the arguments' dtypes and layouts, and replays the fused program at each call. A scalar argument reaches the body
// as a weak array of rank 0, and never causes a trace.
//
// The trace owns the inputs, and every handle that the body makes on its stream or as a view, and frees them when the
// body returns. While a thread runs a body, its calls of spry_array.h and of this section go to the trace, whichever
// stream of the device they name.

//> constants SPRY_MAX_RESULTS
//> items spry_function spry_body spry_function_* spry_while_loop spry_cond

//> section Events
// Events time work, and order it across streams. Work on the same storage is ordered without them.

//> items spry_event spry_event_record spry_stream_wait spry_event_*

//> section Sharing
// These calls share memory and streams with the host, with other CUDA code and, through DLPack, with array libraries.

//> items spry_buffer_create_shared

//> constants SPRY_ACCESS_*

//> items spry_buffer_data spry_buffer_import spry_buffer_export spry_stream_import spry_stream_export

// DLPack 1.x defines this tensor in dlpack.h, which only a caller that looks inside it needs.
struct DLManagedTensorVersioned;

//> items spry_buffer_from_dlpack spry_buffer_to_dlpack

//> section Bundles
// A bundle is a file of compiled kernels, for a machine that has no compiler.

//> items spry_bundle_*

//> section Library
// Settings and counters have names such as "cache.dir", and belong to the whole process.

//> constants SPRY_VERSION*

//> items spry_version spry_configure spry_setting spry_setting_name spry_stat spry_stat_name spry_report
//> items spry_memory_trim spry_string_free

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // SPRY_H
