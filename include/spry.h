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

// An error says what went wrong. The calls under Errors read it and free it.
typedef struct spry_error spry_error;

// =====================================================================================================================
// Streams
// =====================================================================================================================
// A stream chooses the device, and every call that does work takes one. On a GPU most calls only queue their work.

// A stream is an ordered queue of work on one device, or a recorder (see Programs).
typedef struct spry_stream {
  uint64_t id;  // The id is opaque, and 0 is no stream.
} spry_stream;

// Creates a stream. `device` is "cpu", "cuda" or "cuda:N". NULL means `$SPRY_DEVICE`, else the first GPU, else the
// CPU. A CPU stream runs each call before it returns. Does not wait.
spry_error *spry_stream_create(const char *device, spry_stream *out);

// Waits until all the stream's work has run.
spry_error *spry_stream_sync(spry_stream stream);

// Tells whether all the stream's work has run. Does not wait.
spry_error *spry_stream_query(spry_stream stream, bool *idle);

// This callback tells the application that spry has finished with what `context` stands for.
typedef void (*spry_release)(void *context);

// Has `reached` called with `context` once the stream's work so far has run, or has failed. It runs on a thread of the
// driver's, or in this call, and must call neither spry nor CUDA. It is not called if this call fails. Does not wait.
spry_error *spry_stream_notify(spry_stream stream, spry_release reached, void *context);

// Frees a stream. Its queued work goes on. Freeing a recorder abandons its recording. Waits only for a launch that
// another thread is making on the stream.
spry_error *spry_stream_free(spry_stream stream);

// =====================================================================================================================
// Devices
// =====================================================================================================================
// A device has no handle. Its id, "cpu" or "cuda:N", names it.

// This struct describes a device.
typedef struct spry_device_info {
  size_t struct_size;     // The caller sets this to the struct's size.
  char id[16];            // The id is "cpu" or "cuda:N".
  char name[128];         // The name is the device's model, for people.
  uint64_t memory_bytes;  // The device has this much memory in all.
} spry_device_info;

// Counts the devices: the GPUs, and the CPU, which comes last. Starts no GPU, and does not wait.
spry_error *spry_device_count(size_t *out);

// Describes device `index`, counting from 0. Starts no GPU, and does not wait.
spry_error *spry_device_describe(size_t index, spry_device_info *out);

// Describes the device that a stream is on. Does not wait.
spry_error *spry_stream_device(spry_stream stream, spry_device_info *out);

// =====================================================================================================================
// Errors
// =====================================================================================================================
// An error has a code for programs and a message for people.

#define SPRY_ERROR_ARGUMENT      1   // An argument is invalid, or does not fit the others.
#define SPRY_ERROR_HANDLE        2   // A handle is 0, stale or of the wrong kind.
#define SPRY_ERROR_COMPILE       3   // A kernel did not compile, or its code did not load.
#define SPRY_ERROR_OUT_OF_MEMORY 4   // The device or the host has too little memory.
#define SPRY_ERROR_UNAVAILABLE   5   // A device, library or compiler is missing.
#define SPRY_ERROR_UNSUPPORTED   6   // The device, stream or process cannot do what was asked.
#define SPRY_ERROR_KERNEL_FAULT  7   // A checked index was out of bounds, or a CPU kernel would have trapped.
#define SPRY_ERROR_DEVICE        8   // A driver call failed; the device goes on.
#define SPRY_ERROR_DEVICE_LOST   9   // The GPU takes no more work in this process. Other devices and frees still work.
#define SPRY_ERROR_INTERNAL      10  // spry met a bug of its own.

// Returns an error's code, which is one of `SPRY_ERROR_*`, or 0 for NULL. Does not wait.
int32_t spry_error_code(const spry_error *error);

// Returns an error's message, which is valid until the error is freed, or "" for NULL. Does not wait.
const char *spry_error_message(const spry_error *error);

// Makes an error for a `spry_body` to return. A code that is none of `SPRY_ERROR_*` becomes `SPRY_ERROR_ARGUMENT`, and
// a NULL message is empty. Does not wait.
spry_error *spry_error_create(int32_t code, const char *message);

// Frees an error. Does nothing for NULL. Does not wait.
void spry_error_free(spry_error *error);

// =====================================================================================================================
// Dtypes
// =====================================================================================================================
// A dtype's number holds a code, a width in bits and a count of lanes, which is always 1. Code 0 is a signed integer,
// 1 an unsigned one, 2 an IEEE float, 4 a bfloat, 5 a complex number and 6 a bool.

// A dtype is the type of an element, in DLPack's encoding: `code | bits << 8 | lanes << 16`.
typedef uint32_t spry_dtype;

#define SPRY_BOOL       (6 |   8 << 8 | 1 << 16)  // A bool takes one byte.
#define SPRY_INT4       (0 |   4 << 8 | 1 << 16)  // Two int4 share a byte, the first in the low bits.
#define SPRY_INT8       (0 |   8 << 8 | 1 << 16)  // An int8 is an `int8_t`.
#define SPRY_INT16      (0 |  16 << 8 | 1 << 16)  // An int16 is an `int16_t`.
#define SPRY_INT32      (0 |  32 << 8 | 1 << 16)  // An int32 is an `int32_t`.
#define SPRY_INT64      (0 |  64 << 8 | 1 << 16)  // An int64 is an `int64_t`.
#define SPRY_UINT4      (1 |   4 << 8 | 1 << 16)  // Two uint4 share a byte, the first in the low bits.
#define SPRY_UINT8      (1 |   8 << 8 | 1 << 16)  // A uint8 is a `uint8_t`.
#define SPRY_UINT16     (1 |  16 << 8 | 1 << 16)  // A uint16 is a `uint16_t`.
#define SPRY_UINT32     (1 |  32 << 8 | 1 << 16)  // A uint32 is a `uint32_t`.
#define SPRY_UINT64     (1 |  64 << 8 | 1 << 16)  // A uint64 is a `uint64_t`.
#define SPRY_FLOAT16    (2 |  16 << 8 | 1 << 16)  // A float16 is an IEEE half-precision number.
#define SPRY_BFLOAT16   (4 |  16 << 8 | 1 << 16)  // A bfloat16 is the high half of a float32.
#define SPRY_FLOAT32    (2 |  32 << 8 | 1 << 16)  // A float32 is a `float`.
#define SPRY_FLOAT64    (2 |  64 << 8 | 1 << 16)  // A float64 is a `double`.
#define SPRY_COMPLEX64  (5 |  64 << 8 | 1 << 16)  // A complex64 is two float32, the real part first.
#define SPRY_COMPLEX128 (5 | 128 << 8 | 1 << 16)  // A complex128 is two float64, the real part first.

// Returns NumPy's name for a dtype as a static string, or NULL if the dtype is unknown. Does not wait.
const char *spry_dtype_name(spry_dtype dtype);

// =====================================================================================================================
// Buffers
// =====================================================================================================================
// A buffer is an array on one device. A call takes its shape as `rank` lengths, outermost first.

// A buffer is a typed, strided view of storage, which it shares with other views. Its layout never changes.
typedef struct spry_buffer {
  uint64_t id;  // The id is opaque, and 0 is no buffer.
} spry_buffer;

#define SPRY_MAX_RANK 32  // A buffer has at most this many axes.

#ifndef __cplusplus
// This macro passes an array of `type` and its length, as two parameters. It and those built on it are for C only.
#define SPRY_LIST(type, ...) ((const type[]){__VA_ARGS__}), (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))
// This macro passes a shape and its rank: spry_buffer_create(stream, SPRY_FLOAT32, SPRY_SHAPE(2, 3), &buffer).
#define SPRY_SHAPE(...) SPRY_LIST(int64_t, __VA_ARGS__)
// This macro passes axes and their count: spry_sum(stream, in, out, SPRY_AXES(0, -1)).
#define SPRY_AXES(...) SPRY_LIST(int32_t, __VA_ARGS__)
#endif

// Creates a buffer in C order, with undefined contents. Does not wait, unless memory has run out.
spry_error *spry_buffer_create(spry_stream stream, spry_dtype dtype, const int64_t *shape, size_t rank,
                               spry_buffer *out);

// Creates a buffer with a copy of `data`, which is in C order and exactly `bytes` long. A recorder takes a snapshot.
// Waits only as `spry_buffer_write` does.
spry_error *spry_buffer_from_host(spry_stream stream, spry_dtype dtype, const int64_t *shape, size_t rank,
                                  const void *data, size_t bytes, spry_buffer *out);

// Copies `data`, in C order, into a buffer or view. A recorder takes a snapshot. Waits only if `data` is over 48 MiB,
// if it is page-locked and 1 MiB or more, if the buffer is shared, or if 128 MiB of uploads are still queued.
spry_error *spry_buffer_write(spry_stream stream, spry_buffer buffer, const void *data, size_t bytes);

// Copies a buffer or view to `data`, in C order. Waits for the stream.
spry_error *spry_buffer_to_host(spry_stream stream, spry_buffer buffer, void *data, size_t bytes);

#define SPRY_BUFFER_CONTIGUOUS   1  // The buffer's elements are packed in C order.
#define SPRY_BUFFER_READ_ONLY    2  // Calls that would write to the buffer are refused.
#define SPRY_BUFFER_HOST_VISIBLE 4  // The host can address the buffer, through `spry_buffer_data`.

// This struct describes a buffer.
typedef struct spry_buffer_info {
  size_t struct_size;   // The caller sets this to the struct's size.
  spry_dtype dtype;     // Every element has this dtype.
  uint32_t flags;       // The flags are any of `SPRY_BUFFER_*`.
  size_t rank;          // The rank is the number of axes.
  uint64_t size;        // The size is the number of elements.
  uint64_t bytes;       // A packed copy takes this many bytes.
  int64_t shape[32];    // The shape has a length for each axis, and then zeros.
  int64_t strides[32];  // The strides count elements, not bytes.
  char device[16];      // The device is "cpu" or "cuda:N".
} spry_buffer_info;

// Gives a buffer's dtype, layout and device. Does not wait.
spry_error *spry_buffer_describe(spry_buffer buffer, spry_buffer_info *out);

// Frees a buffer or view. Its storage is reused once the last view is freed and its queued work has run.
// Does not wait.
spry_error *spry_buffer_free(spry_buffer buffer);

// =====================================================================================================================
// Views
// =====================================================================================================================
// A view is a new buffer on the storage of `base`, and copies nothing. The caller frees it with `spry_buffer_free`.

// Views `start:stop:step` along one axis, by Python's rules; `INT64_MAX` and `INT64_MIN` are open ends. Does not wait.
spry_error *spry_buffer_slice(spry_buffer base, int32_t axis, int64_t start, int64_t stop, int64_t step,
                              spry_buffer *out);

// Views base with its axes reordered: axis `k` of the view is base's axis `axes[k]`. Does not wait.
spry_error *spry_buffer_permute(spry_buffer base, const int32_t *axes, size_t rank, spry_buffer *out);

// Views the same elements, in C order, with another shape; one length may be -1. The call is refused if that would
// take a copy. Does not wait.
spry_error *spry_buffer_reshape(spry_buffer base, const int64_t *shape, size_t rank, spry_buffer *out);

// Views base stretched to `shape` by NumPy's rules. Does not wait.
spry_error *spry_buffer_broadcast(spry_buffer base, const int64_t *shape, size_t rank, spry_buffer *out);

// Views sliding windows of `length`, one every `step`: `axis` counts them, and a new last axis runs along each.
// Does not wait.
spry_error *spry_buffer_windows(spry_buffer base, int32_t axis, int64_t length, int64_t step, spry_buffer *out);

// Views the same bits as another dtype. If the sizes differ, the last axis must be contiguous and is rescaled.
// Does not wait.
spry_error *spry_buffer_reinterpret(spry_buffer base, spry_dtype dtype, spry_buffer *out);

// Creates any view within base's storage. Strides and offset are signed and count elements; the offset is from base's
// first element. Does not wait.
spry_error *spry_buffer_view(spry_buffer base, const int64_t *shape, const int64_t *strides, size_t rank,
                             int64_t offset, spry_buffer *out);

// =====================================================================================================================
// Arguments
// =====================================================================================================================
// Kernels, batches and programs take arrays of arguments. The inline functions here make them, and cannot fail.

#define SPRY_ARG_NONE         0  // The argument keeps a program's recorded value.
#define SPRY_ARG_BUFFER       1  // The argument is a buffer.
#define SPRY_ARG_SCALAR       2  // The argument is a scalar.
#define SPRY_ARG_SIZE         3  // The argument is a number of elements.
#define SPRY_ARG_HOST         4  // The argument is an array in host memory.
#define SPRY_ARG_CONST_BUFFER 5  // The argument is a buffer that is only read.
#define SPRY_ARG_MARK         6  // The argument is a scalar that `spry_program_mark` has marked.
#define SPRY_ARG_AXIS         7  // The argument is one axis, in a batch.
#define SPRY_ARG_ALL_AXES     8  // The argument stands for all the axes, in a batch.

// An argument is a buffer, a scalar or another entry of a call, tagged with its kind.
typedef struct spry_arg {
  uint32_t kind;     // The kind is one of `SPRY_ARG_*`, or in a batch one of `SPRY_COMMAND_*`.
  spry_dtype dtype;  // The dtype is that of a scalar or of host data.
  uint64_t bits[2];  // The bits hold a buffer's id, a scalar's bytes, a count, or host data's address and count.
} spry_arg;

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

// =====================================================================================================================
// Kernels
// =====================================================================================================================
// The caller writes C++ for one element. spry compiles a variant of it for the dtypes and layouts of a launch, and
// caches the code in memory and on disk.

// A kernel is an elementwise kernel, a reduction or a whole CUDA kernel. It belongs to no device.
typedef struct spry_kernel {
  uint64_t id;  // The id is opaque, and 0 is no kernel.
} spry_kernel;

#define SPRY_MAX_PARAMETERS 64  // A kernel has at most this many inputs and outputs together.

#define SPRY_KERNEL_FAST_MATH   1  // The kernel's math trades accuracy for speed.
#define SPRY_KERNEL_CHECKED     2  // Raw indices are verified, and each launch waits for the verdict.
#define SPRY_KERNEL_COOPERATIVE 4  // A whole CUDA kernel's blocks all run at once, and may wait for each other.

// These options adjust how a kernel is built. Each text may be NULL.
typedef struct spry_kernel_options {
  // The caller sets this to the struct's size.
  size_t struct_size;
  // The name is for messages and profilers, where the kernel appears as `spry_<name>`.
  const char *name;
  // These declarations precede the kernel.
  const char *preamble;
  // Each thread runs these statements before its elements.
  const char *loop_prep;
  // Each thread runs these statements after its elements.
  const char *after_loop;
  // A reduction accumulates in this type: a dtype name, a placeholder or a C++ type. The default is the first
  // output's type, or float if that is a 16-bit float.
  const char *reduce_type;
  // The compiler gets these flags, split into words as a shell would split them; no shell runs.
  const char *compiler_flags;
  // The flags are any of `SPRY_KERNEL_*`.
  uint64_t flags;
} spry_kernel_options;

// Creates an elementwise kernel, in the language of `cupy.ElementwiseKernel`. `options` may be NULL. The kernel is
// compiled at its first launch, once for the whole process, however often it is created. Does not wait.
spry_error *spry_kernel_create(const char *inputs, const char *outputs, const char *operation,
                               const spry_kernel_options *options, spry_kernel *out);

// Runs an elementwise kernel. `args` are the inputs, the outputs, and then a size if no buffer gives the shape.
// Does not wait, unless the kernel is checked, or this is the first launch of new code, which the driver loads only
// when the GPU is idle.
spry_error *spry_launch(spry_stream stream, spry_kernel kernel, const spry_arg *args, size_t count);

// Runs a kernel as `spry_launch` does, but any argument may be `spry_arg_host`, an array of rank 1. Waits for the
// stream.
spry_error *spry_launch_host(spry_stream stream, spry_kernel kernel, const spry_arg *args, size_t count);

// Does the work of `spry_kernel_create`, `spry_launch` and `spry_kernel_free` in one call. Waits only as `spry_launch`
// does.
spry_error *spry_launch_text(spry_stream stream, const char *inputs, const char *outputs, const char *operation,
                             const spry_kernel_options *options, const spry_arg *args, size_t count);

// Creates a reduction, in the language of `cupy.ReductionKernel`. `options` may be NULL. Does not wait.
spry_error *spry_reduction_create(const char *inputs, const char *outputs, const char *map, const char *reduce,
                                  const char *post_map, const char *identity, const spry_kernel_options *options,
                                  spry_kernel *out);

// This value of an `axis_count` stands for all the axes.
#define SPRY_ALL_AXES SIZE_MAX

// Runs a reduction over `axes`. Outputs lack the reduced axes, or keep them with length 1. Negative axes count from
// the end, a repeated one is refused, a count of 0 means none and `SPRY_ALL_AXES` means all. Waits only as
// `spry_launch` does.
spry_error *spry_reduce(spry_stream stream, spry_kernel kernel, const spry_arg *args, size_t count, const int32_t *axes,
                        size_t axis_count);

// Compiles and loads what a launch with such arguments would need, and runs nothing. `axes` matter only to a
// reduction, and `args` not to a whole kernel. Waits if the driver does, to load new code.
spry_error *spry_kernel_warm(spry_stream stream, spry_kernel kernel, const spry_arg *args, size_t count,
                             const int32_t *axes, size_t axis_count);

// Gives the source of the variant that such arguments get, for `spry_string_free`. `dialect` is "cpu", "cuda" or
// "hip"; the buffers may be on any device, and no compiler or GPU is needed. The first line describes the variant.
// Does not wait.
spry_error *spry_kernel_source(const char *dialect, spry_kernel kernel, const spry_arg *args, size_t count,
                               const int32_t *axes, size_t axis_count, char **out);

// Frees a kernel. Its queued launches go on, and its compiled code stays in the cache. Does not wait.
spry_error *spry_kernel_free(spry_kernel kernel);

// Empties the kernel cache in memory. Live handles and programs keep their code. Waits until the dropped GPU code is
// unloaded, which is after the work that is already queued.
spry_error *spry_kernel_cache_clear(void);

// =====================================================================================================================
// Whole CUDA kernels
// =====================================================================================================================
// A whole kernel is a `__global__` function that the caller writes in full. It runs only on a GPU.

#define SPRY_CUDA_SOURCE 0  // The code is CUDA C++.
#define SPRY_CUDA_PTX    1  // The code is PTX.

// Creates a whole CUDA kernel, for `spry_launch_grid`. `format` is `SPRY_CUDA_SOURCE` or `SPRY_CUDA_PTX`, and `entry`
// names a `__global__` function, in source with any template arguments, as in `scale<float>`. Of `options`, which may
// be NULL, the preamble, the compiler flags, fast math and `SPRY_KERNEL_COOPERATIVE` apply. Does not wait.
spry_error *spry_cuda_kernel_create(const char *code, uint32_t format, const char *entry,
                                    const spry_kernel_options *options, spry_kernel *out);

// A grid says how a whole CUDA kernel is launched. A 0 in y or z means 1.
typedef struct spry_grid {
  size_t struct_size;     // The caller sets this to the struct's size.
  uint32_t blocks[3];     // The grid has this many blocks in x, y and z.
  uint32_t threads[3];    // Each block has this many threads in x, y and z.
  uint64_t shared_bytes;  // Each block gets this much dynamic shared memory.
} spry_grid;

// Runs a whole CUDA kernel. A buffer passes as a pointer to its first element, and counts as written unless it is a
// `spry_arg_const_buffer`; a scalar passes in its own dtype, and a size as 64 bits. Waits only as `spry_launch` does.
spry_error *spry_launch_grid(spry_stream stream, spry_kernel kernel, const spry_grid *grid, const spry_arg *args,
                             size_t count);

// Copies a contiguous buffer to the start of a `__constant__` or `__device__` variable of a whole CUDA kernel, in the
// stream's order. Kernels with the same code, entry and options may share their variables. Waits only as
// `spry_launch` does.
spry_error *spry_cuda_kernel_set(spry_stream stream, spry_kernel kernel, const char *name, spry_buffer value);

// =====================================================================================================================
// Built-ins
// =====================================================================================================================
// These operations need no kernel text. Each writes to a buffer that the caller has made.

// Copies between any layouts of one dtype. The source broadcasts, and is read as it was before the copy. The buffers
// may be on two devices, and the stream on either. Waits only if one is on a GPU and the other in plain CPU memory.
spry_error *spry_copy(spry_stream stream, spry_buffer source, spry_buffer destination);

// Copies as `spry_copy` does on one device, converting as C++ does, but a float is clamped to an integer dtype's
// range, with 0 for NaN. Complex to real is refused. Does not wait.
spry_error *spry_cast(spry_stream stream, spry_buffer source, spry_buffer destination);

// Sets every element of a buffer to a scalar, which is converted as a kernel's is. Does not wait.
spry_error *spry_fill(spry_stream stream, spry_buffer buffer, spry_arg scalar);

// Sums over axes as `spry_reduce` takes them, in `out`'s dtype, or in float32 if that is a 16-bit float. Does not
// wait.
spry_error *spry_sum(spry_stream stream, spry_buffer in, spry_buffer out, const int32_t *axes, size_t axis_count);

// Finds the least element over axes as `spry_sum` takes them, or NaN if there is one. Complex dtypes and empty axes
// are refused. Does not wait.
spry_error *spry_min(spry_stream stream, spry_buffer in, spry_buffer out, const int32_t *axes, size_t axis_count);

// Finds the greatest element over axes as `spry_sum` takes them, or NaN if there is one. Complex dtypes and empty axes
// are refused. Does not wait.
spry_error *spry_max(spry_stream stream, spry_buffer in, spry_buffer out, const int32_t *axes, size_t axis_count);

// =====================================================================================================================
// FFT
// =====================================================================================================================
// A transform makes its plan at first use, and each device caches its plans. Below, N is the product of the
// transform's lengths.

#define SPRY_FFT_FORWARD 0  // The transform's exponent is negative.
#define SPRY_FFT_INVERSE 1  // The transform's exponent is positive.

#define SPRY_NORM_BACKWARD 0  // Only the inverse transform is scaled, by 1 / N. This is NumPy's default.
#define SPRY_NORM_ORTHO    1  // Both directions are scaled by 1 / sqrt(N).
#define SPRY_NORM_FORWARD  2  // Only the forward transform is scaled, by 1 / N.

// Transforms `in` to `out` as `numpy.fft` does, over axes as `spry_reduce` takes them; the other axes are the batch.
// `direction` is `SPRY_FFT_FORWARD` or `SPRY_FFT_INVERSE`, and `norm` is one of `SPRY_NORM_*`. The dtypes say real or
// complex, and the last axis listed is the halved one. Real to complex is forward and complex to real inverse, else
// refused; imaginary parts that must be zero are ignored. The input changes only if it is the output. Does not wait,
// unless it must make a new plan.
spry_error *spry_fft(spry_stream stream, spry_buffer in, spry_buffer out, const int32_t *axes, size_t axis_count,
                     uint32_t direction, uint32_t norm);

#define SPRY_FFT_OVERWRITE_INPUT 1  // The transform may use its input as work space, which can save a copy.

// Transforms as `spry_fft` does, with `flags` 0 or `SPRY_FFT_OVERWRITE_INPUT`. Waits only as `spry_fft` does.
spry_error *spry_fft_with(spry_stream stream, spry_buffer in, spry_buffer out, const int32_t *axes, size_t axis_count,
                          uint32_t direction, uint32_t norm, uint32_t flags);

// A plan is a transform that is prepared ahead.
typedef struct spry_fft_plan {
  uint64_t id;  // The id is opaque, and 0 is no plan.
} spry_fft_plan;

// Plans what `spry_fft_with` would do, and runs nothing. The plan survives eviction from the cache, and serves any
// buffers with these dtypes, shapes and strides, on any stream of the device. May wait, as planning does.
spry_error *spry_fft_plan_create(spry_stream stream, spry_buffer in, spry_buffer out, const int32_t *axes,
                                 size_t axis_count, uint32_t direction, uint32_t norm, uint32_t flags,
                                 spry_fft_plan *plan);

// Runs a plan on buffers with the dtypes, shapes and strides that it was made for. Does not wait.
spry_error *spry_fft_plan_run(spry_stream stream, spry_fft_plan plan, spry_buffer in, spry_buffer out);

// Frees a plan. Its queued transforms go on. Does not wait.
spry_error *spry_fft_plan_free(spry_fft_plan plan);

// Empties every device's plan cache. Plan handles and programs keep theirs. Waits until the dropped GPU plans are
// destroyed, which is after the work that is already queued.
spry_error *spry_fft_cache_clear(void);

// =====================================================================================================================
// Batches
// =====================================================================================================================
// A batch is several calls in one array of arguments, for callers that pay for each call into C.

// Runs commands in order, or records them. Each `spry_command_*` entry is followed by its own entries: a launch by its
// arguments, a reduction by its arguments and axes, a transform by in, out and axes, and a copy by source and
// destination. All are checked before any runs, and an error starts like "command 2 (launch): ", counting from 0.
// Waits only if a command does.
spry_error *spry_batch(spry_stream stream, const spry_arg *entries, size_t count);

#define SPRY_COMMAND_LAUNCH 16  // The command does what `spry_launch` does.
#define SPRY_COMMAND_REDUCE 17  // The command does what `spry_reduce` does.
#define SPRY_COMMAND_FFT    18  // The command does what `spry_fft` does.
#define SPRY_COMMAND_COPY   19  // The command does what `spry_copy` does.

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

// =====================================================================================================================
// Programs
// =====================================================================================================================
// A program is recorded once and run many times. The caller begins a recorder, passes it to ordinary calls as their
// stream, marks what will change between runs, and ends it.

// A program is a series of recorded calls that run as one.
typedef struct spry_program {
  uint64_t id;  // The id is opaque, and 0 is no program.
} spry_program;

// Creates a recorder for the stream's device. Calls made on it, from any thread, are checked and recorded, not run;
// those that wait or hand out memory are refused. Buffers made on it get memory at the end, and serve nowhere else
// until then; if all their handles are freed by then, they are temporaries and may never exist. Does not wait.
spry_error *spry_program_begin(spry_stream stream, spry_stream *recorder);

// Marks a scalar or a buffer as replaceable at each run. Marks are numbered from 0 in the order of these calls. Pass
// `*out` to the recorded calls in the scalar's place. For a buffer `*out` is the buffer again, and `out` may be NULL;
// every recorded view inside it follows a replacement. Does not wait.
spry_error *spry_program_mark(spry_stream recorder, spry_arg value, spry_arg *out);

// Fuses, compiles and plans what was recorded. The recorder is consumed even when the call fails. The program owns all
// that it refers to. May wait, as a first launch does.
spry_error *spry_program_end(spry_stream recorder, spry_program *out);

// Runs a program as it was recorded, on any stream of its device. Runs of one program take turns. In a function's
// body, its steps become the function's. Does not wait, unless the program has a checked kernel.
spry_error *spry_program_run(spry_stream stream, spry_program program);

// Runs a program as `spry_program_run` does, with one argument for each mark, for this run only; `spry_arg_none` keeps
// what was recorded. A buffer needs the marked one's dtype, shape and strides. If it or another of the program's is
// written, the two must not overlap. Waits only as `spry_program_run` does.
spry_error *spry_program_run_with(spry_stream stream, spry_program program, const spry_arg *args, size_t count);

// Keeps the value that was recorded for a mark, in `spry_program_run_with`.
static inline spry_arg spry_arg_none(void) { return spry_arg_make(SPRY_ARG_NONE, 0, 0, 0); }

// Runs a program as `spry_program_run_with` does, but `spry_arg_host` may stand for a contiguous marked buffer: it is
// uploaded if the program reads it, and downloaded if the program writes it. Waits for the stream.
spry_error *spry_program_run_host(spry_stream stream, spry_program program, const spry_arg *args, size_t count);

// Describes a program for people, in a text for `spry_string_free`. The text has a numbered line for each step that
// the program became, and says why a step was not fused with the next. It also names each mark that nothing uses.
// Does not wait.
spry_error *spry_program_describe(spry_program program, char **out);

// Frees a program. Its queued runs go on. Does not wait.
spry_error *spry_program_free(spry_program program);

// =====================================================================================================================
// Arrays
// =====================================================================================================================
// spry_array.h has the operations that make their own results. These are the types that they take, and their helpers.

// This value of an optional integer leaves it to its default.
#define SPRY_UNSET INT64_MIN

#define SPRY_INDEX_AT       0  // The entry picks the position `start`, and drops its axis.
#define SPRY_INDEX_SLICE    1  // The entry is Python's `start:stop:step`.
#define SPRY_INDEX_NEW_AXIS 2  // The entry adds an axis of length 1.
#define SPRY_INDEX_ELLIPSIS 3  // The entry stands for all the axes that the others leave.
#define SPRY_INDEX_ARRAY    4  // The entry is an array of integers or a mask, and `start` is the id of its handle.
// An index is one entry of the key in `x[key]`.
typedef struct spry_index {
  uint32_t kind;  // The kind is one of `SPRY_INDEX_*`.
  int64_t start;  // This is a position, or where a slice starts. A negative one counts from the end.
  int64_t stop;   // A slice stops before this. For either of its ends, `SPRY_UNSET` leaves the end open.
  int64_t step;   // A slice takes steps of this size, which may be negative.
} spry_index;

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

// Applies an elementwise kernel or a reduction as an array operation. `args` are its inputs, and then a size if no
// buffer gives the shape. Its outputs are new, and are handed over as the results of `spry_function_call` are; one
// that the text reads starts as zeros. `axes` and `keepdims` matter only to a reduction. Waits only as `spry_launch`
// does.
spry_error *spry_apply(spry_stream stream, spry_kernel kernel, const spry_arg *args, size_t count, const int32_t *axes,
                       size_t axis_count, bool keepdims, spry_buffer *out, size_t capacity, size_t *result_count);

// Applies a reduction as a scan: each output element is what it would make of the elements along `axis` up to there.
// Its operator must be associative, and need not commute. `args` and the outputs are as in `spry_apply`. Waits only as
// `spry_launch` does.
spry_error *spry_scan(spry_stream stream, spry_kernel kernel, const spry_arg *args, size_t count, int32_t axis,
                      spry_buffer *out, size_t capacity, size_t *result_count);

// Gives the dtype that arrays of `dtypes` and scalars of `scalar_dtypes` promote to together. Does not wait.
spry_error *spry_result_type(const spry_dtype *dtypes, size_t count, const spry_dtype *scalar_dtypes,
                             size_t scalar_count, spry_dtype *out);

// Gives a buffer's elements as NumPy prints them, for `spry_string_free`. Of more than 1,000 it shows those at the
// edges. Waits for the stream.
spry_error *spry_buffer_format(spry_stream stream, spry_buffer buffer, char **out);

// =====================================================================================================================
// Functions
// =====================================================================================================================
// A function is the caller's code on arrays. spry traces it on a recorder once for each signature, which is the device
// and the arguments' dtypes and layouts, and replays the fused program at each call. A scalar argument reaches the body
// as a weak array of rank 0, and never causes a trace.
//
// The trace owns the inputs, and every handle that the body makes on its stream or as a view, and frees them when the
// body returns. While a thread runs a body, its calls of spry_array.h and of this section go to the trace, whichever
// stream of the device they name.

#define SPRY_MAX_RESULTS 256  // A function has at most this many results, and a loop this many arrays in its state.
// A function is the caller's code on arrays, with the programs that it has become.
typedef struct spry_function {
  uint64_t id;  // The id is opaque, and 0 is no function.
} spry_function;

// A body makes its calls on `stream`, which is a recorder, and puts its results at the start of `results`, which has
// `SPRY_MAX_RESULTS` zeroed handles. It returns NULL, or an error that spry takes over and passes on.
typedef struct spry_error *(*spry_body)(void *context, struct spry_stream stream, const struct spry_buffer *inputs,
                                        size_t count, struct spry_buffer *results);

// Creates a function. spry calls `body` with `context` once for each signature, on whichever thread first calls the
// function with it. `release`, which may be NULL, is called once the function is freed and no call uses it, but not if
// this call fails. Does not wait.
spry_error *spry_function_create(spry_body body, void *context, spry_release release, spry_function *out);

// Calls a function. An argument is a buffer, a scalar, or host data, which is copied and counts as an array of rank 1.
// The results are new handles. `out` has room for `capacity` of them, and `*result_count` gets their number, even if
// that is too many; if `result_count` is NULL there must be exactly `capacity`. On a recorder, the function's steps
// are recorded. Waits only to compile and plan for a new signature, and as `spry_buffer_write` does.
spry_error *spry_function_call(spry_stream stream, spry_function function, const spry_arg *args, size_t count,
                               spry_buffer *out, size_t capacity, size_t *result_count);

// Calls a function as `spry_function_call` does, and copies each result in C order to one `spry_arg_host` of
// `results`, which has its dtype and its number of elements. Waits for the stream.
spry_error *spry_function_call_host(spry_stream stream, spry_function function, const spry_arg *args, size_t count,
                                    const spry_arg *results, size_t result_count);

// Traces, compiles and plans what a call with such arguments would need, and runs nothing. A bundle that is saved
// afterwards has that code. May wait, as a first launch does.
spry_error *spry_function_warm(spry_stream stream, spry_function function, const spry_arg *args, size_t count);

// Describes what a call with such arguments runs, as `spry_program_describe` does. May wait, as a first launch does.
spry_error *spry_function_describe(spry_stream stream, spry_function function, const spry_arg *args, size_t count,
                                   char **out);

// Frees a function and its traces. Its queued calls go on. Does not wait.
spry_error *spry_function_free(spry_function function);

// Replaces the state with the results of `body` for as long as `condition` gives true, and writes `count` new handles
// for the last state to `out`. Both callbacks take the state, in which a scalar counts as an array of rank 0. The
// condition gives one element, and the body keeps each dtype and shape. They are traced, so how often they are called
// says nothing of how often the loop runs. Does not wait, unless the GPU's driver has no conditional nodes.
spry_error *spry_while_loop(spry_stream stream, spry_body condition, spry_body body, void *context,
                            const spry_arg *state, size_t count, spry_buffer *out);

// Gives the results of `if_true` if the one element of `predicate` is true, and otherwise those of `if_false`. Both
// are traced on the operands, and must give the same dtypes and shapes, but only one runs. The results are handed over
// as those of `spry_function_call` are. Waits only as `spry_while_loop` does.
spry_error *spry_cond(spry_stream stream, spry_buffer predicate, spry_body if_true, spry_body if_false, void *context,
                      const spry_arg *operands, size_t count, spry_buffer *out, size_t capacity, size_t *result_count);

// =====================================================================================================================
// Events
// =====================================================================================================================
// Events time work, and order it across streams. Work on the same storage is ordered without them.

// An event is a moment in a stream's work.
typedef struct spry_event {
  uint64_t id;  // The id is opaque, and 0 is no event.
} spry_event;

// Creates an event behind all that has been given to the stream. Does not wait.
spry_error *spry_event_record(spry_stream stream, spry_event *out);

// Holds the stream's later work back until an event of any device. Waits only if the stream is the CPU's.
spry_error *spry_stream_wait(spry_stream stream, spry_event event);

// Tells whether the work before an event has run. Does not wait.
spry_error *spry_event_query(spry_event event, bool *done);

// Waits until the work before an event has run.
spry_error *spry_event_sync(spry_event event);

// Measures the time between two events of one device. Waits for both.
spry_error *spry_event_elapsed(spry_event start, spry_event end, double *seconds);

// Frees an event. Does not wait.
spry_error *spry_event_free(spry_event event);

// =====================================================================================================================
// Sharing
// =====================================================================================================================
// These calls share memory and streams with the host, with other CUDA code and, through DLPack, with array libraries.

// Creates a buffer as `spry_buffer_create` does, in memory that the host and the stream's device both address:
// page-locked, if that is a GPU. The buffer is 64-byte aligned, works on CPU streams too, and `spry_copy` to or from
// it is asynchronous. Waits only as `spry_buffer_create` does.
spry_error *spry_buffer_create_shared(spry_stream stream, spry_dtype dtype, const int64_t *shape, size_t rank,
                                      spry_buffer *out);

#define SPRY_ACCESS_READ  0  // The caller will only read the memory.
#define SPRY_ACCESS_WRITE 1  // The caller may also write to the memory.

// Gives the address of a CPU or shared buffer's first element, valid while the storage lives. Waits for pending writes
// (`SPRY_ACCESS_READ`) or for all pending work (`SPRY_ACCESS_WRITE`); call it again after giving spry more.
spry_error *spry_buffer_data(spry_buffer buffer, uint32_t access, void **out);

// Creates a view of memory that the caller owns: host memory on a CPU stream, a device pointer on a GPU stream. The
// storage is the `bytes` from `data`, and the view starts at `data`; NULL strides mean C order. `flags` is 0 or
// `SPRY_BUFFER_READ_ONLY`.
//
// `release`, if not NULL, is called once, from within some later call on any thread, when the last view is freed and
// its work has run: at the latest in the next sync of the streams that used it. It is not called if the import is
// refused. Does not wait.
spry_error *spry_buffer_import(spry_stream stream, spry_dtype dtype, const int64_t *shape, const int64_t *strides,
                               size_t rank, void *data, size_t bytes, uint32_t flags, spry_release release,
                               void *context, spry_buffer *out);

// Gives the address of a buffer's first element on its device, valid while the storage lives. `stream` is put behind
// all pending work on the buffer; work done through the address is the caller's to order. Waits only on a CPU stream.
spry_error *spry_buffer_export(spry_stream stream, spry_buffer buffer, void **out);

// Creates a stream that submits to a `cudaStream_t` of the device's primary context, which must outlive the handle and
// any recorder begun on it. Does not wait.
spry_error *spry_stream_import(const char *device, size_t cuda_stream, spry_stream *out);

// Gives the stream's `cudaStream_t`, valid until the handle is freed. Does not wait.
spry_error *spry_stream_export(spry_stream stream, size_t *out);

// DLPack 1.x defines this tensor in dlpack.h, which only a caller that looks inside it needs.
struct DLManagedTensorVersioned;

// Creates a view of a DLPack tensor that is ready on `stream`. On success spry owns the tensor, and calls its deleter
// as it calls the `release` of `spry_buffer_import`. Does not wait.
spry_error *spry_buffer_from_dlpack(spry_stream stream, struct DLManagedTensorVersioned *tensor, spry_buffer *out);

// Exports a buffer as a DLPack tensor on the stream's device. The tensor is ready on `stream`, and keeps the storage
// until its deleter is called. Waits only on a CPU stream. A reversed view has negative strides, on which PyTorch 2.11
// aborts the process: give PyTorch a contiguous copy.
spry_error *spry_buffer_to_dlpack(spry_stream stream, spry_buffer buffer, struct DLManagedTensorVersioned **out);

// =====================================================================================================================
// Bundles
// =====================================================================================================================
// A bundle is a file of compiled kernels, for a machine that has no compiler.

// Saves every kernel that this process has launched, warmed or loaded from a bundle, with its text and its code for
// each of `targets`: a comma-separated list of x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64 and names like
// sm_90, which need NVRTC but no GPU. NULL means those of the devices in use. Loading and saving again rebuilds a
// bundle for a later spry or another card. Does not wait.
spry_error *spry_bundle_save(const char *path, const char *targets);

// Makes a bundle's kernels available without a compiler. A bundle holds native code, and is trusted like the program
// itself. CPU code that this CPU cannot run is refused, unless there is a compiler to rebuild it. Does not wait.
spry_error *spry_bundle_load(const char *path);

// =====================================================================================================================
// Library
// =====================================================================================================================
// Settings and counters have names such as "cache.dir", and belong to the whole process.

#define SPRY_VERSION_MAJOR 0    // This is the major version of this header.
#define SPRY_VERSION_MINOR 1    // This is its minor version.
#define SPRY_VERSION_PATCH 0    // This is its patch version.
#define SPRY_VERSION       100  // This is `major * 10000 + minor * 100 + patch`; `spry_version` gives the library's.

// Returns the library's `SPRY_VERSION`. Does not wait.
uint32_t spry_version(void);

// Changes a setting; a NULL value restores its default. Each setting is also read once from the environment,
// "cache.dir" from `SPRY_CACHE_DIR`. Waits only if a lower "memory.limit_bytes" makes it release memory.
spry_error *spry_configure(const char *name, const char *value);

// Gives a setting's value, for `spry_string_free`. Does not wait.
spry_error *spry_setting(const char *name, char **out);

// Returns the name of setting `index` as a static string, or NULL past the last. Does not wait.
const char *spry_setting_name(size_t index);

// Reads a counter. Those of `memory.` and `fft.` take a device, as in "memory.bytes_in_use@cuda:0"; for memory,
// "@pinned" is page-locked memory. Does not wait.
spry_error *spry_stat(const char *name, uint64_t *value);

// Returns the name of counter `index` as a static string, or NULL past the last. Does not wait.
const char *spry_stat_name(size_t index);

// Gives a report for people, for `spry_string_free`: devices, libraries found or missing, caches, settings and
// counters. Does not wait.
spry_error *spry_report(char **out);

// Drops idle FFT plans, gives a device's unused memory back, and resets its peaks. NULL means all devices. Waits for
// the device.
spry_error *spry_memory_trim(const char *device);

// Frees a string that a call returned through `char **out`. Does nothing for NULL. Does not wait.
void spry_string_free(char *text);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // SPRY_H
