// spry: array kernels and FFTs on CUDA and the CPU. `make header` writes this file from src/ffi.
//
// Errors. A call returns NULL, or an error that the caller frees. A refused call sets its result to 0 and changes
// nothing else. No call aborts, unwinds or prints.
//
// Pointers. A pointer is NULL or valid for what its call describes, and texts end in NUL. None is kept after the call
// returns, explicit imports aside.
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

// As a number of axes: all of them.
#define SPRY_ALL_AXES SIZE_MAX

struct DLManagedTensorVersioned;

#define SPRY_VERSION_MAJOR 0

#define SPRY_VERSION_MINOR 1

#define SPRY_VERSION_PATCH 0

// `major * 10000 + minor * 100 + patch` of this header; `spry_version` gives the library's.
#define SPRY_VERSION 100

#define SPRY_MAX_RANK 32

// Inputs and outputs of one kernel together.
#define SPRY_MAX_PARAMETERS 64

#define SPRY_BOOL 67590

// Two to a byte, the first in the low bits; likewise `SPRY_UINT4`.
#define SPRY_INT4 66560

#define SPRY_INT8 67584

#define SPRY_INT16 69632

#define SPRY_INT32 73728

#define SPRY_INT64 81920

#define SPRY_UINT4 66561

#define SPRY_UINT8 67585

#define SPRY_UINT16 69633

#define SPRY_UINT32 73729

#define SPRY_UINT64 81921

#define SPRY_FLOAT16 69634

#define SPRY_BFLOAT16 69636

#define SPRY_FLOAT32 73730

#define SPRY_FLOAT64 81922

#define SPRY_COMPLEX64 81925

#define SPRY_COMPLEX128 98309

#define SPRY_ERROR_ARGUMENT 1

// A handle is 0, stale or of the wrong kind.
#define SPRY_ERROR_HANDLE 2

#define SPRY_ERROR_COMPILE 3

#define SPRY_ERROR_OUT_OF_MEMORY 4

// No such device, library or compiler.
#define SPRY_ERROR_UNAVAILABLE 5

#define SPRY_ERROR_UNSUPPORTED 6

// A checked raw index was out of bounds, or a CPU kernel's integer division would have trapped.
#define SPRY_ERROR_KERNEL_FAULT 7

// A driver call failed; the device goes on.
#define SPRY_ERROR_DEVICE 8

// The GPU takes no more work in this process. Other devices go on, and handles can still be freed.
#define SPRY_ERROR_DEVICE_LOST 9

#define SPRY_ERROR_INTERNAL 10

#define SPRY_ARG_NONE 0

#define SPRY_ARG_BUFFER 1

#define SPRY_ARG_SCALAR 2

#define SPRY_ARG_SIZE 3

#define SPRY_ARG_HOST 4

#define SPRY_ARG_CONST_BUFFER 5

#define SPRY_ARG_MARK 6

#define SPRY_ARG_AXIS 7

#define SPRY_ARG_ALL_AXES 8

#define SPRY_COMMAND_LAUNCH 16

#define SPRY_COMMAND_REDUCE 17

#define SPRY_COMMAND_FFT 18

#define SPRY_COMMAND_COPY 19

#define SPRY_FFT_FORWARD 0

#define SPRY_FFT_INVERSE 1

#define SPRY_NORM_BACKWARD 0

#define SPRY_NORM_ORTHO 1

#define SPRY_NORM_FORWARD 2

// The transform may use its input as work space, which can save a copy.
#define SPRY_FFT_OVERWRITE_INPUT 1

#define SPRY_KERNEL_FAST_MATH 1

// Raw indices are verified, and each launch waits for the verdict.
#define SPRY_KERNEL_CHECKED 2

#define SPRY_CUDA_SOURCE 0

#define SPRY_CUDA_PTX 1

#define SPRY_BUFFER_CONTIGUOUS 1

#define SPRY_BUFFER_READ_ONLY 2

// `spry_buffer_data` works on it.
#define SPRY_BUFFER_HOST_VISIBLE 4

#define SPRY_ACCESS_READ 0

#define SPRY_ACCESS_WRITE 1

// What went wrong. Every call returns NULL on success, or one of these for `spry_error_free`.
typedef struct spry_error spry_error;

// An ordered queue of work on one device, or a recorder.
typedef struct spry_stream {
  uint64_t id;
} spry_stream;

// An element type, in DLPack's encoding: `code | bits << 8 | lanes << 16`.
typedef uint32_t spry_dtype;

// One argument. The inline functions at the end of this header make them.
typedef struct spry_arg {
  // `SPRY_ARG_*`, or in a batch `SPRY_COMMAND_*`.
  uint32_t kind;
  // Of a scalar or of host data.
  spry_dtype dtype;
  // A buffer's id, a scalar's bytes, a count, or host data's address and count.
  uint64_t bits[2];
} spry_arg;

// A typed, strided view of storage, which it shares with other views. Its layout never changes.
typedef struct spry_buffer {
  uint64_t id;
} spry_buffer;

// The caller sets `struct_size`.
typedef struct spry_buffer_info {
  size_t struct_size;
  spry_dtype dtype;
  // `SPRY_BUFFER_*`.
  uint32_t flags;
  size_t rank;
  // The number of elements.
  uint64_t size;
  // The size of a packed copy.
  uint64_t bytes;
  int64_t shape[32];
  // In elements.
  int64_t strides[32];
  // "cpu" or "cuda:N".
  char device[16];
} spry_buffer_info;

// The caller sets `struct_size`.
typedef struct spry_device_info {
  size_t struct_size;
  // "cpu" or "cuda:N".
  char id[16];
  char name[128];
  uint64_t memory_bytes;
} spry_device_info;

// A moment in a stream's work.
typedef struct spry_event {
  uint64_t id;
} spry_event;

// A transform that is planned ahead.
typedef struct spry_fft_plan {
  uint64_t id;
} spry_fft_plan;

// Each text may be NULL. Zero the struct, then set `struct_size` to its size.
typedef struct spry_kernel_options {
  size_t struct_size;
  // For messages and profilers, where the kernel appears as `spry_<name>`.
  const char *name;
  // Declarations that precede the kernel.
  const char *preamble;
  // Statements that each thread runs before its elements.
  const char *loop_prep;
  // Statements that each thread runs after its elements.
  const char *after_loop;
  // A reduction's accumulator: a dtype name, a placeholder or a C++ type. By default the first output's type, or
  // float if that is a 16-bit float.
  const char *reduce_type;
  // Split into words as a shell would split them; no shell runs.
  const char *compiler_flags;
  // `SPRY_KERNEL_*`.
  uint64_t flags;
} spry_kernel_options;

// An elementwise kernel, a reduction or a whole CUDA kernel. It belongs to no device.
typedef struct spry_kernel {
  uint64_t id;
} spry_kernel;

// How a whole CUDA kernel is launched. A 0 in y or z means 1. The caller sets `struct_size`.
typedef struct spry_grid {
  size_t struct_size;
  uint32_t blocks[3];
  uint32_t threads[3];
  // Dynamic shared memory for each block.
  uint64_t shared_bytes;
} spry_grid;

// Recorded calls that run as one.
typedef struct spry_program {
  uint64_t id;
} spry_program;

// Tells the owner of imported memory that spry has finished with it.
typedef void (*spry_release)(void *context);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Runs commands in order, or records them. Each `spry_command_*` entry is followed by its own entries: a launch by its
// arguments, a reduction by its arguments and axes, a transform by in, out and axes, and a copy by source and
// destination. All are checked before any runs, and an error starts like "command 2 (launch): ", counting from 0.
// Waits only if a command does.
struct spry_error *spry_batch(struct spry_stream stream, const struct spry_arg *entries, size_t count);

// A new buffer in C order, with undefined contents. Does not wait, unless memory has run out.
struct spry_error *spry_buffer_create(struct spry_stream stream,
                                      spry_dtype dtype,
                                      const int64_t *shape,
                                      size_t rank,
                                      struct spry_buffer *out);

// As `spry_buffer_create`, in memory that the host and the stream's device both address: page-locked, if that is a
// GPU. It is 64-byte aligned, works on CPU streams too, and `spry_copy` to or from it is asynchronous.
struct spry_error *spry_buffer_create_shared(struct spry_stream stream,
                                             spry_dtype dtype,
                                             const int64_t *shape,
                                             size_t rank,
                                             struct spry_buffer *out);

// A new buffer with a copy of `data`, which is in C order and exactly `bytes` long. A recorder takes a snapshot.
// Waits only as `spry_buffer_write` does.
struct spry_error *spry_buffer_from_host(struct spry_stream stream,
                                         spry_dtype dtype,
                                         const int64_t *shape,
                                         size_t rank,
                                         const void *data,
                                         size_t bytes,
                                         struct spry_buffer *out);

// Copies `data`, in C order, into a buffer or view. A recorder takes a snapshot. Waits only if `data` is over 48 MiB,
// if it is page-locked and 1 MiB or more, if the buffer is shared, or if 128 MiB of uploads are still queued.
struct spry_error *spry_buffer_write(struct spry_stream stream,
                                     struct spry_buffer buffer,
                                     const void *data,
                                     size_t bytes);

// Copies a buffer or view to `data`, in C order. Waits for the stream.
struct spry_error *spry_buffer_to_host(struct spry_stream stream, struct spry_buffer buffer, void *data, size_t bytes);

// Does not wait.
struct spry_error *spry_buffer_describe(struct spry_buffer buffer, struct spry_buffer_info *out);

// The storage is reused once its last view is freed and its queued work has run. Does not wait.
struct spry_error *spry_buffer_free(struct spry_buffer buffer);

// Copies between any layouts of one dtype. The source broadcasts, and is read as it was before the copy. The buffers
// may be on two devices, and the stream on either. Waits only if one is on a GPU and the other in plain CPU memory.
struct spry_error *spry_copy(struct spry_stream stream, struct spry_buffer source, struct spry_buffer destination);

// As `spry_copy` on one device, converting as C++ does, but a float is clamped to an integer dtype's range, with 0
// for NaN. Complex to real is refused. Does not wait.
struct spry_error *spry_cast(struct spry_stream stream, struct spry_buffer source, struct spry_buffer destination);

// The scalar is converted as a kernel's is. Does not wait.
struct spry_error *spry_fill(struct spry_stream stream, struct spry_buffer buffer, struct spry_arg scalar);

// Sums over axes as `spry_reduce` takes them, in `out`'s dtype, or in float32 if that is a 16-bit float. Does not wait.
struct spry_error *spry_sum(struct spry_stream stream,
                            struct spry_buffer in,
                            struct spry_buffer out,
                            const int32_t *axes,
                            size_t axis_count);

// The least element, or NaN if there is one. Complex dtypes and empty axes are refused. Does not wait.
struct spry_error *spry_min(struct spry_stream stream,
                            struct spry_buffer in,
                            struct spry_buffer out,
                            const int32_t *axes,
                            size_t axis_count);

// The greatest element, or NaN if there is one. Complex dtypes and empty axes are refused. Does not wait.
struct spry_error *spry_max(struct spry_stream stream,
                            struct spry_buffer in,
                            struct spry_buffer out,
                            const int32_t *axes,
                            size_t axis_count);

// Saves every kernel that this process has launched, warmed or loaded from a bundle, with its text and its code for
// each of `targets`: a comma-separated list of x86-64, x86-64-v2, x86-64-v3, x86-64-v4 and names like sm_90, which
// need NVRTC but no GPU. NULL means those of the devices in use. Loading and saving again rebuilds a bundle for a
// later spry or another card. Does not wait.
struct spry_error *spry_bundle_save(const char *path, const char *targets);

// Makes a bundle's kernels available without a compiler. It holds native code, and is trusted like the program
// itself. CPU code that this CPU cannot run is refused, unless there is a compiler to rebuild it. Does not wait.
struct spry_error *spry_bundle_load(const char *path);

// The GPUs, and the CPU, which comes last. Starts no GPU, and does not wait.
struct spry_error *spry_device_count(size_t *out);

// Starts no GPU, and does not wait.
struct spry_error *spry_device_describe(size_t index, struct spry_device_info *out);

// A view of a tensor that is ready on `stream`. On success spry owns the tensor, and calls its deleter as it calls
// the `release` of `spry_buffer_import`. Does not wait.
struct spry_error *spry_buffer_from_dlpack(struct spry_stream stream,
                                           struct DLManagedTensorVersioned *tensor,
                                           struct spry_buffer *out);

// A tensor on the stream's device that is ready on `stream`, and keeps the storage until its deleter is called. Waits
// only on a CPU stream. A reversed view has negative strides, on which PyTorch 2.11 aborts the process: give PyTorch
// a contiguous copy.
struct spry_error *spry_buffer_to_dlpack(struct spry_stream stream,
                                         struct spry_buffer buffer,
                                         struct DLManagedTensorVersioned **out);

// One of `SPRY_ERROR_*`; 0 for NULL. Does not wait.
int32_t spry_error_code(const struct spry_error *error);

// Valid until the error is freed; "" for NULL. Does not wait.
const char *spry_error_message(const struct spry_error *error);

// Does nothing for NULL. Does not wait.
void spry_error_free(struct spry_error *error);

// Frees a string that a call returned through `char **out`. Does nothing for NULL. Does not wait.
void spry_string_free(char *text);

// A new event, behind all that has been given to the stream. Does not wait.
struct spry_error *spry_event_record(struct spry_stream stream, struct spry_event *out);

// Holds the stream's later work back until an event of any device. Waits only if the stream is the CPU's.
struct spry_error *spry_stream_wait(struct spry_stream stream, struct spry_event event);

// Does not wait.
struct spry_error *spry_event_query(struct spry_event event, bool *done);

// Waits for the event.
struct spry_error *spry_event_sync(struct spry_event event);

// The time between two events of one device. Waits for both.
struct spry_error *spry_event_elapsed(struct spry_event start, struct spry_event end, double *seconds);

// Does not wait.
struct spry_error *spry_event_free(struct spry_event event);

// What `numpy.fft` does, over axes as `spry_reduce` takes them; the other axes are the batch. `direction` is
// `SPRY_FFT_*` and `norm` is `SPRY_NORM_*`. The dtypes say real or complex, and the last axis listed is the halved
// one. Real to complex is forward and complex to real inverse, else refused; imaginary parts that must be zero are
// ignored. The input changes only if it is the output. Does not wait, unless it must make a new plan.
struct spry_error *spry_fft(struct spry_stream stream,
                            struct spry_buffer in,
                            struct spry_buffer out,
                            const int32_t *axes,
                            size_t axis_count,
                            uint32_t direction,
                            uint32_t norm);

// As `spry_fft`, with `flags` 0 or `SPRY_FFT_OVERWRITE_INPUT`. Waits only as `spry_fft` does.
struct spry_error *spry_fft_with(struct spry_stream stream,
                                 struct spry_buffer in,
                                 struct spry_buffer out,
                                 const int32_t *axes,
                                 size_t axis_count,
                                 uint32_t direction,
                                 uint32_t norm,
                                 uint32_t flags);

// Plans what `spry_fft_with` would do, and runs nothing. The plan survives eviction from the cache, and serves any
// buffers with these dtypes, shapes and strides, on any stream of the device. May wait, as planning does.
struct spry_error *spry_fft_plan_create(struct spry_stream stream,
                                        struct spry_buffer in,
                                        struct spry_buffer out,
                                        const int32_t *axes,
                                        size_t axis_count,
                                        uint32_t direction,
                                        uint32_t norm,
                                        uint32_t flags,
                                        struct spry_fft_plan *plan);

// Does not wait.
struct spry_error *spry_fft_plan_run(struct spry_stream stream,
                                     struct spry_fft_plan plan,
                                     struct spry_buffer in,
                                     struct spry_buffer out);

// Does not wait.
struct spry_error *spry_fft_plan_free(struct spry_fft_plan plan);

// Empties every device's plan cache. Plan handles and programs keep theirs. Waits for work that uses those plans.
struct spry_error *spry_fft_cache_clear(void);

// An elementwise kernel, in the language of `cupy.ElementwiseKernel`. `options` may be NULL. It is compiled at its
// first launch, once for the whole process, however often it is created. Does not wait.
struct spry_error *spry_kernel_create(const char *inputs,
                                      const char *outputs,
                                      const char *operation,
                                      const struct spry_kernel_options *options,
                                      struct spry_kernel *out);

// A reduction, in the language of `cupy.ReductionKernel`. `options` may be NULL. Does not wait.
struct spry_error *spry_reduction_create(const char *inputs,
                                         const char *outputs,
                                         const char *map,
                                         const char *reduce,
                                         const char *post_map,
                                         const char *identity,
                                         const struct spry_kernel_options *options,
                                         struct spry_kernel *out);

// A whole CUDA kernel, for `spry_launch_grid`. `format` is `SPRY_CUDA_SOURCE` or `SPRY_CUDA_PTX`, and `entry` names an
// `extern "C" __global__` function. Of `options`, which may be NULL, the preamble, the compiler flags and fast math
// apply. Does not wait.
struct spry_error *spry_cuda_kernel_create(const char *code,
                                           uint32_t format,
                                           const char *entry,
                                           const struct spry_kernel_options *options,
                                           struct spry_kernel *out);

// The compiled code stays in the cache. Does not wait, unless the cache has let go of that code.
struct spry_error *spry_kernel_free(struct spry_kernel kernel);

// `args` are the inputs, the outputs, and then a size if no buffer gives the shape. Does not wait, unless it is
// checked, or is the first launch of new code, which the driver loads only when the GPU is idle.
struct spry_error *spry_launch(struct spry_stream stream,
                               struct spry_kernel kernel,
                               const struct spry_arg *args,
                               size_t count);

// Outputs lack the reduced axes, or keep them with length 1. Negative axes count from the end, a repeated one is
// refused, a count of 0 means none and `SPRY_ALL_AXES` means all. Waits only as `spry_launch` does.
struct spry_error *spry_reduce(struct spry_stream stream,
                               struct spry_kernel kernel,
                               const struct spry_arg *args,
                               size_t count,
                               const int32_t *axes,
                               size_t axis_count);

// `spry_kernel_create`, `spry_launch` and `spry_kernel_free` in one call. Waits only as `spry_launch` does.
struct spry_error *spry_launch_text(struct spry_stream stream,
                                    const char *inputs,
                                    const char *outputs,
                                    const char *operation,
                                    const struct spry_kernel_options *options,
                                    const struct spry_arg *args,
                                    size_t count);

// As `spry_launch`, but any argument may be `spry_arg_host`, an array of rank 1. Waits for the stream.
struct spry_error *spry_launch_host(struct spry_stream stream,
                                    struct spry_kernel kernel,
                                    const struct spry_arg *args,
                                    size_t count);

// Runs a whole CUDA kernel. A buffer passes as a pointer to its first element, and counts as written unless it is a
// `spry_arg_const_buffer`; a scalar passes in its own dtype, and a size as 64 bits. Waits only as `spry_launch` does.
struct spry_error *spry_launch_grid(struct spry_stream stream,
                                    struct spry_kernel kernel,
                                    const struct spry_grid *grid,
                                    const struct spry_arg *args,
                                    size_t count);

// Compiles and loads what a launch with such arguments would need, and runs nothing. `axes` matter only to a
// reduction, and `args` not to a whole kernel. Waits if the driver does, to load new code.
struct spry_error *spry_kernel_warm(struct spry_stream stream,
                                    struct spry_kernel kernel,
                                    const struct spry_arg *args,
                                    size_t count,
                                    const int32_t *axes,
                                    size_t axis_count);

// The source of the variant that such arguments get, for `spry_string_free`. `dialect` is "cpu", "cuda" or "hip"; the
// buffers may be on any device, and no compiler or GPU is needed. The first line describes the variant. Does not wait.
struct spry_error *spry_kernel_source(const char *dialect,
                                      struct spry_kernel kernel,
                                      const struct spry_arg *args,
                                      size_t count,
                                      const int32_t *axes,
                                      size_t axis_count,
                                      char **out);

// The library's `SPRY_VERSION`. Does not wait.
uint32_t spry_version(void);

// NumPy's name for a dtype, as a static string; NULL if it is unknown. Does not wait.
const char *spry_dtype_name(spry_dtype dtype);

// Reads a counter. Those of `memory.` and `fft.` take a device, as in "memory.bytes_in_use@cuda:0"; for memory,
// "@pinned" is page-locked memory. Does not wait.
struct spry_error *spry_stat(const char *name, uint64_t *value);

// The name of counter `index`, as a static string; NULL past the last. Does not wait.
const char *spry_stat_name(size_t index);

// Changes a setting; a NULL value restores its default. Each is also read once from the environment, "cache.dir"
// from `SPRY_CACHE_DIR`. Waits only if a lower limit makes it release memory, plans or kernels.
struct spry_error *spry_configure(const char *name, const char *value);

// A setting's value, for `spry_string_free`. Does not wait.
struct spry_error *spry_setting(const char *name, char **out);

// The name of setting `index`, as a static string; NULL past the last. Does not wait.
const char *spry_setting_name(size_t index);

// Text for people: devices, libraries found or missing, caches, settings and counters. For `spry_string_free`. Does
// not wait.
struct spry_error *spry_report(char **out);

// Drops idle FFT plans, gives a device's unused memory back, and resets its peaks. NULL means all devices. Waits.
struct spry_error *spry_memory_trim(const char *device);

// Empties the kernel cache in memory. Live handles and programs keep their code. Waits if it unloads GPU code.
struct spry_error *spry_kernel_cache_clear(void);

// A recorder for the stream's device. Calls made on it, from any thread, are checked and recorded, not run; those
// that wait or hand out memory are refused. Buffers made on it get memory at the end, and serve nowhere else until
// then; if all their handles are freed by then, they are temporaries and may never exist. Does not wait.
struct spry_error *spry_program_begin(struct spry_stream stream, struct spry_stream *recorder);

// Marks a scalar or a buffer as replaceable at each run. Marks are numbered from 0 in the order of these calls. Pass
// `*out` to the recorded calls in the scalar's place. For a buffer `*out` is the buffer again, and `out` may be NULL;
// every recorded view inside it follows a replacement. Does not wait.
struct spry_error *spry_program_mark(struct spry_stream recorder, struct spry_arg value, struct spry_arg *out);

// Fuses, compiles and plans what was recorded. It consumes the recorder even when it fails. The program owns all that
// it refers to. May wait, as a first launch does.
struct spry_error *spry_program_end(struct spry_stream recorder, struct spry_program *out);

// Runs a program as it was recorded, on any stream of its device. Runs of one program take turns. Does not wait,
// unless it has a checked kernel.
struct spry_error *spry_program_run(struct spry_stream stream, struct spry_program program);

// As `spry_program_run`, with one argument for each mark, for this run only; `spry_arg_none` keeps what was recorded.
// A buffer needs the marked one's dtype, shape and strides. If it or another of the program's is written, the two
// must not overlap. Waits only as `spry_program_run` does.
struct spry_error *spry_program_run_with(struct spry_stream stream,
                                         struct spry_program program,
                                         const struct spry_arg *args,
                                         size_t count);

// As `spry_program_run_with`, but `spry_arg_host` may stand for a contiguous marked buffer: it is uploaded if the
// program reads it, and downloaded if the program writes it. Waits for the stream.
struct spry_error *spry_program_run_host(struct spry_stream stream,
                                         struct spry_program program,
                                         const struct spry_arg *args,
                                         size_t count);

// Text for people, for `spry_string_free`: a numbered line for each step that the program became, and why it was not
// fused with the next. Does not wait.
struct spry_error *spry_program_describe(struct spry_program program, char **out);

// Queued runs go on. Does not wait, unless the kernel cache has let go of its code.
struct spry_error *spry_program_free(struct spry_program program);

// The address of a CPU or shared buffer's first element, valid while the storage lives. Waits for pending writes
// (`SPRY_ACCESS_READ`) or for all pending work (`SPRY_ACCESS_WRITE`); call it again after giving spry more.
struct spry_error *spry_buffer_data(struct spry_buffer buffer, uint32_t access, void **out);

// The address of the first element on its device, valid while the storage lives. `stream` is put behind all pending
// work on the buffer; work done through the address is the caller's to order. Waits only on a CPU stream.
struct spry_error *spry_buffer_export(struct spry_stream stream, struct spry_buffer buffer, void **out);

// A view of memory that the caller owns: host memory on a CPU stream, a device pointer on a GPU stream. The storage is
// the `bytes` from `data`, and the view starts at `data`; NULL strides mean C order. `flags` is 0 or
// `SPRY_BUFFER_READ_ONLY`.
//
// `release`, if not NULL, is called once, from within some later call on any thread, when the last view is freed and
// its work has run: at the latest in the next sync of the streams that used it. It is not called if the import is
// refused. Does not wait.
struct spry_error *spry_buffer_import(struct spry_stream stream,
                                      spry_dtype dtype,
                                      const int64_t *shape,
                                      const int64_t *strides,
                                      size_t rank,
                                      void *data,
                                      size_t bytes,
                                      uint32_t flags,
                                      spry_release release,
                                      void *context,
                                      struct spry_buffer *out);

// `device` is "cpu", "cuda" or "cuda:N". NULL means `$SPRY_DEVICE`, else the first GPU, else the CPU. A CPU stream
// runs each call before it returns. Does not wait.
struct spry_error *spry_stream_create(const char *device, struct spry_stream *out);

// A stream that submits to a `cudaStream_t` of the device's primary context, which must outlive the handle and any
// recorder begun on it. Does not wait.
struct spry_error *spry_stream_import(const char *device, size_t cuda_stream, struct spry_stream *out);

// The stream's `cudaStream_t`, valid until the handle is freed. Does not wait.
struct spry_error *spry_stream_export(struct spry_stream stream, size_t *out);

// Does not wait.
struct spry_error *spry_stream_device(struct spry_stream stream, struct spry_device_info *out);

// Whether all the stream's work has run. Does not wait.
struct spry_error *spry_stream_query(struct spry_stream stream, bool *idle);

// Waits until all the stream's work has run.
struct spry_error *spry_stream_sync(struct spry_stream stream);

// Queued work goes on. Freeing a recorder abandons its recording. Waits only for a launch that another thread is
// making on it.
struct spry_error *spry_stream_free(struct spry_stream stream);

// Any view within base's storage. Strides and offset are signed and count elements; the offset is from base's first
// element. Does not wait.
struct spry_error *spry_buffer_view(struct spry_buffer base,
                                    const int64_t *shape,
                                    const int64_t *strides,
                                    size_t rank,
                                    int64_t offset,
                                    struct spry_buffer *out);

// `start:stop:step` along one axis, by Python's rules; `INT64_MAX` and `INT64_MIN` are open ends. Does not wait.
struct spry_error *spry_buffer_slice(struct spry_buffer base,
                                     int32_t axis,
                                     int64_t start,
                                     int64_t stop,
                                     int64_t step,
                                     struct spry_buffer *out);

// Axis `k` of the view is base's axis `axes[k]`. Does not wait.
struct spry_error *spry_buffer_permute(struct spry_buffer base,
                                       const int32_t *axes,
                                       size_t rank,
                                       struct spry_buffer *out);

// The same elements in C order; one length may be -1. Refused if that would take a copy. Does not wait.
struct spry_error *spry_buffer_reshape(struct spry_buffer base,
                                       const int64_t *shape,
                                       size_t rank,
                                       struct spry_buffer *out);

// Stretched to `shape` by NumPy's rules. Does not wait.
struct spry_error *spry_buffer_broadcast(struct spry_buffer base,
                                         const int64_t *shape,
                                         size_t rank,
                                         struct spry_buffer *out);

// Sliding windows of `length`, one every `step`: `axis` counts them, and a new last axis runs along each. Does not
// wait.
struct spry_error *spry_buffer_windows(struct spry_buffer base,
                                       int32_t axis,
                                       int64_t length,
                                       int64_t step,
                                       struct spry_buffer *out);

// The same bits as another dtype. If the sizes differ, the last axis must be contiguous and is rescaled. Does not
// wait.
struct spry_error *spry_buffer_reinterpret(struct spry_buffer base, spry_dtype dtype, struct spry_buffer *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#ifndef __cplusplus
/* An array and its length, as two parameters: spry_launch(stream, kernel, SPRY_ARGS(x, y)). */
#define SPRY_LIST(type, ...) ((const type[]){__VA_ARGS__}), (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))
#define SPRY_ARGS(...) SPRY_LIST(spry_arg, __VA_ARGS__)
#define SPRY_SHAPE(...) SPRY_LIST(int64_t, __VA_ARGS__)
#define SPRY_AXES(...) SPRY_LIST(int32_t, __VA_ARGS__)
#endif

static inline spry_arg spry_arg_make(uint32_t kind, spry_dtype dtype, uint64_t low, uint64_t high) {
  spry_arg arg;
  arg.kind = kind;
  arg.dtype = dtype;
  arg.bits[0] = low;
  arg.bits[1] = high;
  return arg;
}
/* A scalar of any dtype from its bytes. */
static inline spry_arg spry_arg_scalar(spry_dtype dtype, const void *value) {
  spry_arg arg = spry_arg_make(SPRY_ARG_SCALAR, dtype, 0, 0);
  size_t bytes = (((dtype >> 8) & 0xff) + 7) / 8;
  memcpy(arg.bits, value, bytes < sizeof arg.bits ? bytes : sizeof arg.bits);
  return arg;
}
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
static inline spry_arg spry_arg_c64(float real, float imag) {
  const float parts[2] = {real, imag};
  return spry_arg_scalar(SPRY_COMPLEX64, parts);
}
static inline spry_arg spry_arg_c128(double real, double imag) {
  const double parts[2] = {real, imag};
  return spry_arg_scalar(SPRY_COMPLEX128, parts);
}
static inline spry_arg spry_arg_buffer(spry_buffer b) { return spry_arg_make(SPRY_ARG_BUFFER, 0, b.id, 0); }
/* A buffer that a whole CUDA kernel only reads. */
static inline spry_arg spry_arg_const_buffer(spry_buffer b) { return spry_arg_make(SPRY_ARG_CONST_BUFFER, 0, b.id, 0); }
static inline spry_arg spry_arg_size(uint64_t count) { return spry_arg_make(SPRY_ARG_SIZE, 0, count, 0); }
/* `count` elements of host memory, for spry_launch_host and spry_program_run_host. Outputs are written through it. */
static inline spry_arg spry_arg_host(spry_dtype dtype, const void *data, size_t count) {
  return spry_arg_make(SPRY_ARG_HOST, dtype, (uint64_t)(uintptr_t)data, count);
}
/* In spry_program_run_with: the value that was recorded. */
static inline spry_arg spry_arg_none(void) { return spry_arg_make(SPRY_ARG_NONE, 0, 0, 0); }

/* The entries of a batch: see spry_batch. */
static inline spry_arg spry_arg_axis(int32_t axis) { return spry_arg_make(SPRY_ARG_AXIS, 0, (uint64_t)(int64_t)axis, 0); }
static inline spry_arg spry_arg_all_axes(void) { return spry_arg_make(SPRY_ARG_ALL_AXES, 0, 0, 0); }
static inline spry_arg spry_command_launch(spry_kernel k) { return spry_arg_make(SPRY_COMMAND_LAUNCH, 0, k.id, 0); }
static inline spry_arg spry_command_reduce(spry_kernel k) { return spry_arg_make(SPRY_COMMAND_REDUCE, 0, k.id, 0); }
static inline spry_arg spry_command_fft(uint32_t direction, uint32_t norm) {
  return spry_arg_make(SPRY_COMMAND_FFT, 0, direction, norm);
}
static inline spry_arg spry_command_copy(void) { return spry_arg_make(SPRY_COMMAND_COPY, 0, 0, 0); }

#endif  // SPRY_H
