// spry for C++17: handles that free themselves, and exceptions. spry.h says what each call does and when it waits.
//
//   spry::Stream stream;
//   spry::Kernel saxpy("T a, T x", "T y", "y += a * x");
//   auto x = spry::Buffer::from_host(stream, std::vector<float>{1, 2, 3});
//   auto y = spry::Buffer::from_host(stream, std::vector<float>{4, 5, 6});
//   saxpy(stream, 2.0f, x, y);
//   std::vector<float> result = y.to_vector<float>(stream);
#ifndef SPRY_HPP
#define SPRY_HPP

#include "spry.h"

#include <array>
#include <complex>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace spry {

// Errors

class Error : public std::runtime_error {
public:
  Error(int32_t code, const std::string &message) : std::runtime_error(message), code_(code) {}
  // One of SPRY_ERROR_*.
  int32_t code() const noexcept { return code_; }

private:
  int32_t code_;
};

// Throws what a C call returned, if anything.
inline void check(spry_error *error) {
  if (!error) return;
  const std::unique_ptr<spry_error, void (*)(spry_error *)> owned(error, spry_error_free);
  throw Error(spry_error_code(error), spry_error_message(error));
}

// Element types

// 16-bit floats as their bits: the host only stores them.
struct float16 {
  uint16_t bits;
};
struct bfloat16 {
  uint16_t bits;
};

namespace detail {

template <class T> constexpr spry_dtype dtype_or_zero() {
  if constexpr (std::is_same_v<T, bool>) return SPRY_BOOL;
  else if constexpr (std::is_same_v<T, float16>) return SPRY_FLOAT16;
  else if constexpr (std::is_same_v<T, bfloat16>) return SPRY_BFLOAT16;
  else if constexpr (std::is_same_v<T, float>) return SPRY_FLOAT32;
  else if constexpr (std::is_same_v<T, double>) return SPRY_FLOAT64;
  else if constexpr (std::is_same_v<T, std::complex<float>>) return SPRY_COMPLEX64;
  else if constexpr (std::is_same_v<T, std::complex<double>>) return SPRY_COMPLEX128;
  else if constexpr (!std::is_integral_v<T>) return 0;
  else if constexpr (sizeof(T) == 1) return std::is_signed_v<T> ? SPRY_INT8 : SPRY_UINT8;
  else if constexpr (sizeof(T) == 2) return std::is_signed_v<T> ? SPRY_INT16 : SPRY_UINT16;
  else if constexpr (sizeof(T) == 4) return std::is_signed_v<T> ? SPRY_INT32 : SPRY_UINT32;
  else if constexpr (sizeof(T) == 8) return std::is_signed_v<T> ? SPRY_INT64 : SPRY_UINT64;
  else return 0;
}

template <class T> constexpr spry_dtype known_dtype() {
  static_assert(dtype_or_zero<T>() != 0, "spry has no dtype for this type");
  return dtype_or_zero<T>();
}

template <class Range> using element_of = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;

// Calls a C function whose last parameter receives the result.
template <class Result, class Function, class... Args> Result fetch(Function function, Args... args) {
  Result result{};
  check(function(args..., &result));
  return result;
}

template <class Info, class Function, class Subject> Info fetch_info(Function function, Subject subject) {
  Info info{};
  info.struct_size = sizeof info;
  check(function(subject, &info));
  return info;
}

template <class Function, class... Args> std::string fetch_text(Function function, Args... args) {
  const std::unique_ptr<char, void (*)(char *)> text(fetch<char *>(function, args...), spry_string_free);
  return text.get();
}

inline std::vector<std::string> list_names(const char *(*name_at)(size_t)) {
  std::vector<std::string> names;
  while (const char *name = name_at(names.size())) names.emplace_back(name);
  return names;
}

using Callback = std::function<void()>;

// This is a spry_release whose context is a Callback on the heap.
inline void call_once(void *callback) noexcept { (*std::unique_ptr<Callback>(static_cast<Callback *>(callback)))(); }

// Owns one handle. It can be moved but not copied.
template <class Raw, spry_error *(*free_raw)(Raw)> class Owned {
public:
  Owned() noexcept = default;
  // Takes over a handle from the C API.
  explicit Owned(Raw raw) noexcept : raw_(raw) {}
  Owned(Owned &&other) noexcept : raw_(other.release()) {}
  Owned &operator=(Owned &&other) noexcept {
    Owned(std::exchange(raw_, other.release())).reset();
    return *this;
  }
  ~Owned() { reset(); }

  Raw get() const noexcept { return raw_; }
  Raw release() noexcept { return std::exchange(raw_, Raw{}); }
  void reset() noexcept {
    if (raw_.id) spry_error_free(free_raw(release()));
  }
  explicit operator bool() const noexcept { return raw_.id != 0; }

private:
  Raw raw_{};
};

} // namespace detail

template <class T> inline constexpr spry_dtype dtype_of = detail::known_dtype<std::remove_cv_t<T>>();

inline std::string dtype_name(spry_dtype dtype) {
  const char *name = spry_dtype_name(dtype);
  return name ? name : "unknown";
}

// Parameter types. Like std::string_view, they borrow, and are not for keeping.

// A C string, a std::string, or nullptr for the default.
class Text {
public:
  Text(const char *text) noexcept : text_(text) {}
  Text(const std::string &text) noexcept : text_(text.c_str()) {}
  operator const char *() const noexcept { return text_; }

private:
  const char *text_;
};

// {1, 2, 3}, or any contiguous container of T.
template <class T> struct List {
  constexpr List(std::initializer_list<T> values) noexcept : List(values.begin(), values.size(), 0) {}
  template <class Range, class = std::enable_if_t<std::is_same_v<detail::element_of<const Range>, const T>>>
  constexpr List(const Range &values) noexcept : List(std::data(values), std::size(values), 0) {}
  static constexpr List of(const T *first, size_t count) noexcept { return List(first, count, 0); }

  const T *data;
  size_t size;

private:
  constexpr List(const T *first, size_t count, int) noexcept : data(first), size(count) {}
};

using Shape = List<int64_t>;
using Axes = List<int32_t>;
inline constexpr Axes all_axes = Axes::of(nullptr, SPRY_ALL_AXES);

// The library as a whole

inline uint32_t version() noexcept { return spry_version(); }
inline std::string report() { return detail::fetch_text(spry_report); }
inline uint64_t stat(Text name) { return detail::fetch<uint64_t>(spry_stat, name); }
inline std::vector<std::string> stat_names() { return detail::list_names(spry_stat_name); }
inline void configure(Text name, Text value) { check(spry_configure(name, value)); }
inline std::string setting(Text name) { return detail::fetch_text(spry_setting, name); }
inline std::vector<std::string> setting_names() { return detail::list_names(spry_setting_name); }
inline void trim_memory(Text device = nullptr) { check(spry_memory_trim(device)); }
inline void clear_kernel_cache() { check(spry_kernel_cache_clear()); }
inline void clear_fft_cache() { check(spry_fft_cache_clear()); }
inline void save_bundle(Text path, Text targets = nullptr) { check(spry_bundle_save(path, targets)); }
inline void load_bundle(Text path) { check(spry_bundle_load(path)); }

inline std::vector<spry_device_info> devices() {
  std::vector<spry_device_info> all(detail::fetch<size_t>(spry_device_count));
  for (size_t k = 0; k < all.size(); k++) all[k] = detail::fetch_info<spry_device_info>(spry_device_describe, k);
  return all;
}

// Streams and events

class Event : public detail::Owned<spry_event, spry_event_free> {
public:
  using Owned::Owned;
  bool done() const { return detail::fetch<bool>(spry_event_query, get()); }
  void sync() const { check(spry_event_sync(get())); }
  double seconds_since(const Event &start) const {
    return detail::fetch<double>(spry_event_elapsed, start.get(), get());
  }
};

class Stream : public detail::Owned<spry_stream, spry_stream_free> {
public:
  // On $SPRY_DEVICE, else the first GPU, else the CPU.
  Stream() : Stream(Text(nullptr)) {}
  explicit Stream(Text device) : Owned(detail::fetch<spry_stream>(spry_stream_create, device)) {}
  explicit Stream(spry_stream raw) noexcept : Owned(raw) {}
  static Stream from_cuda(Text device, uintptr_t cuda_stream) {
    return Stream(detail::fetch<spry_stream>(spry_stream_import, device, cuda_stream));
  }

  uintptr_t cuda_stream() const { return detail::fetch<uintptr_t>(spry_stream_export, get()); }
  spry_device_info device() const { return detail::fetch_info<spry_device_info>(spry_stream_device, get()); }
  bool idle() const { return detail::fetch<bool>(spry_stream_query, get()); }
  Event record() const { return Event(detail::fetch<spry_event>(spry_event_record, get())); }
  void wait(const Event &event) const { check(spry_stream_wait(get(), event.get())); }
  void sync() const { check(spry_stream_sync(get())); }
  // `reached` runs once the work so far has, perhaps on the driver's thread. It must not throw, or call spry or CUDA.
  void notify(std::function<void()> reached) const {
    auto callback = std::make_unique<detail::Callback>(std::move(reached));
    check(spry_stream_notify(get(), detail::call_once, callback.get()));
    (void)callback.release();
  }
};

// Buffers

// A typed, strided view of shared storage. Like a pointer, a const Buffer may still be written through.
class Buffer : public detail::Owned<spry_buffer, spry_buffer_free> {
public:
  using Owned::Owned;
  Buffer() noexcept = default;
  Buffer(const Stream &stream, spry_dtype dtype, Shape shape)
      : Buffer(make(spry_buffer_create, stream.get(), dtype, shape.data, shape.size)) {}

  template <class T> static Buffer empty(const Stream &stream, Shape shape) { return {stream, dtype_of<T>, shape}; }

  static Buffer shared(const Stream &stream, spry_dtype dtype, Shape shape) {
    return make(spry_buffer_create_shared, stream.get(), dtype, shape.data, shape.size);
  }
  template <class T> static Buffer shared(const Stream &stream, Shape shape) {
    return shared(stream, dtype_of<T>, shape);
  }

  static Buffer from_bytes(const Stream &stream, spry_dtype dtype, Shape shape, const void *data, size_t bytes) {
    return make(spry_buffer_from_host, stream.get(), dtype, shape.data, shape.size, data, bytes);
  }
  template <class Range> static Buffer from_host(const Stream &stream, const Range &values, Shape shape) {
    return from_bytes(stream, dtype_of<detail::element_of<Range>>, shape, std::data(values), bytes_of(values));
  }
  template <class Range> static Buffer from_host(const Stream &stream, const Range &values) {
    return from_host(stream, values, {static_cast<int64_t>(std::size(values))});
  }

  // Views memory that the caller owns. No strides means C order. `release` must not throw.
  static Buffer wrap_bytes(const Stream &stream, spry_dtype dtype, Shape shape, Shape strides, void *data, size_t bytes,
                           uint32_t flags = 0, std::function<void()> release = {}) {
    if (strides.size) expect_same_rank(shape, strides);
    auto callback = release ? std::make_unique<detail::Callback>(std::move(release)) : nullptr;
    Buffer buffer = make(spry_buffer_import, stream.get(), dtype, shape.data, strides.size ? strides.data : nullptr,
                         shape.size, data, bytes, flags, callback ? detail::call_once : nullptr, callback.get());
    (void)callback.release();
    return buffer;
  }
  // The same for `count` elements. A pointer to const gives a read-only buffer.
  template <class T>
  static Buffer wrap(const Stream &stream, T *data, size_t count, Shape shape, Shape strides = {},
                     std::function<void()> release = {}) {
    return wrap_bytes(stream, dtype_of<T>, shape, strides, const_cast<std::remove_const_t<T> *>(data),
                      count * sizeof(T), std::is_const_v<T> ? SPRY_BUFFER_READ_ONLY : 0, std::move(release));
  }

  static Buffer from_dlpack(const Stream &stream, DLManagedTensorVersioned *tensor) {
    return make(spry_buffer_from_dlpack, stream.get(), tensor);
  }
  DLManagedTensorVersioned *to_dlpack(const Stream &stream) const {
    return detail::fetch<DLManagedTensorVersioned *>(spry_buffer_to_dlpack, stream.get(), get());
  }

  spry_buffer_info info() const { return detail::fetch_info<spry_buffer_info>(spry_buffer_describe, get()); }
  spry_dtype dtype() const { return info().dtype; }
  size_t rank() const { return info().rank; }
  size_t size() const { return info().size; }
  std::string device() const { return info().device; }
  std::vector<int64_t> shape() const {
    const spry_buffer_info all = info();
    return std::vector<int64_t>(all.shape, all.shape + all.rank);
  }
  std::vector<int64_t> strides() const {
    const spry_buffer_info all = info();
    return std::vector<int64_t>(all.strides, all.strides + all.rank);
  }

  // Transfers, in C order. The typed ones refuse a host type that is not the buffer's.
  void write_bytes(const Stream &stream, const void *from, size_t bytes) const {
    check(spry_buffer_write(stream.get(), get(), from, bytes));
  }
  void read_bytes(const Stream &stream, void *to, size_t bytes) const {
    check(spry_buffer_to_host(stream.get(), get(), to, bytes));
  }
  template <class Range> void write(const Stream &stream, const Range &values) const {
    expect<detail::element_of<Range>>();
    write_bytes(stream, std::data(values), bytes_of(values));
  }
  template <class Range> void read(const Stream &stream, Range &&values) const {
    expect<detail::element_of<Range>>();
    read_bytes(stream, std::data(values), bytes_of(values));
  }
  template <class T> std::vector<T> to_vector(const Stream &stream) const {
    expect<T>();
    if constexpr (std::is_same_v<T, bool>) {
      const auto bytes = reinterpret(SPRY_UINT8).to_vector<uint8_t>(stream);
      return std::vector<bool>(bytes.begin(), bytes.end());
    } else {
      std::vector<T> values(size());
      read_bytes(stream, values.data(), bytes_of(values));
      return values;
    }
  }
  // The value of a buffer with one element.
  template <class T> T item(const Stream &stream) const {
    std::array<T, 1> value{};
    read(stream, value);
    return value[0];
  }

  // A CPU or shared buffer's first element: data<const T>() to read, data<T>() to write. T may be void.
  template <class T> T *data() const {
    expect<T>();
    const uint32_t access = std::is_const_v<T> ? SPRY_ACCESS_READ : SPRY_ACCESS_WRITE;
    return static_cast<T *>(detail::fetch<void *>(spry_buffer_data, get(), access));
  }
  void *device_pointer(const Stream &stream) const {
    return detail::fetch<void *>(spry_buffer_export, stream.get(), get());
  }

  // Views. Each keeps the storage alive.
  Buffer view(Shape view_shape, Shape view_strides, int64_t offset = 0) const {
    expect_same_rank(view_shape, view_strides);
    return make(spry_buffer_view, get(), view_shape.data, view_strides.data, view_shape.size, offset);
  }
  Buffer slice(int32_t axis, int64_t start, int64_t stop = INT64_MAX, int64_t step = 1) const {
    return make(spry_buffer_slice, get(), axis, start, stop, step);
  }
  Buffer permute(Axes axes) const { return make(spry_buffer_permute, get(), axes.data, axes.size); }
  Buffer reshape(Shape to) const { return make(spry_buffer_reshape, get(), to.data, to.size); }
  Buffer broadcast(Shape to) const { return make(spry_buffer_broadcast, get(), to.data, to.size); }
  Buffer windows(int32_t axis, int64_t length, int64_t step = 1) const {
    return make(spry_buffer_windows, get(), axis, length, step);
  }
  Buffer reinterpret(spry_dtype as) const { return make(spry_buffer_reinterpret, get(), as); }

private:
  template <class Function, class... Args> static Buffer make(Function function, Args... args) {
    return Buffer(detail::fetch<spry_buffer>(function, args...));
  }
  template <class Range> static size_t bytes_of(const Range &values) {
    return std::size(values) * sizeof *std::data(values);
  }
  template <class T> void expect() const {
    if constexpr (!std::is_void_v<T>) {
      if (dtype() == dtype_of<T>) return;
      throw Error(SPRY_ERROR_ARGUMENT,
                  "the host type is " + dtype_name(dtype_of<T>) + ", but the buffer holds " + dtype_name(dtype()));
    }
  }
  static void expect_same_rank(Shape lengths, Shape steps) {
    if (lengths.size == steps.size) return;
    throw Error(SPRY_ERROR_ARGUMENT,
                "strides: given " + std::to_string(steps.size) + ", expected " + std::to_string(lengths.size));
  }
};

// Arguments: a Buffer, a number, one of the four below, or any spry_arg.

// The element count of a launch that has only raw buffers.
inline spry_arg count(uint64_t elements) noexcept { return spry_arg_size(elements); }
// A buffer that a whole CUDA kernel only reads.
inline spry_arg read_only(const Buffer &buffer) noexcept { return spry_arg_const_buffer(buffer.get()); }
// In a program's run: the value that was recorded.
inline spry_arg as_recorded() noexcept { return spry_arg_none(); }
// A contiguous container, for run_host. One that stands for an output is written, so it must not be const.
template <class Range> spry_arg host(Range &&values) noexcept {
  return spry_arg_host(dtype_of<detail::element_of<Range>>, std::data(values), std::size(values));
}

template <class T> spry_arg to_arg(const T &value) noexcept {
  if constexpr (std::is_same_v<T, spry_arg>) return value;
  else if constexpr (std::is_same_v<T, spry_buffer>) return spry_arg_buffer(value);
  else if constexpr (std::is_base_of_v<Buffer, T>) return spry_arg_buffer(value.get());
  else return spry_arg_scalar(dtype_of<T>, &value);
}

namespace detail {
template <class... Args> std::array<spry_arg, sizeof...(Args)> pack(const Args &...args) noexcept {
  return {{to_arg(args)...}};
}
} // namespace detail

// Built-in operations

inline void copy(const Stream &stream, const Buffer &source, const Buffer &destination) {
  check(spry_copy(stream.get(), source.get(), destination.get()));
}
inline void cast(const Stream &stream, const Buffer &source, const Buffer &destination) {
  check(spry_cast(stream.get(), source.get(), destination.get()));
}
template <class Scalar> void fill(const Stream &stream, const Buffer &buffer, const Scalar &value) {
  check(spry_fill(stream.get(), buffer.get(), to_arg(value)));
}
inline void sum(const Stream &stream, const Buffer &in, const Buffer &out, Axes axes = all_axes) {
  check(spry_sum(stream.get(), in.get(), out.get(), axes.data, axes.size));
}
inline void min(const Stream &stream, const Buffer &in, const Buffer &out, Axes axes = all_axes) {
  check(spry_min(stream.get(), in.get(), out.get(), axes.data, axes.size));
}
inline void max(const Stream &stream, const Buffer &in, const Buffer &out, Axes axes = all_axes) {
  check(spry_max(stream.get(), in.get(), out.get(), axes.data, axes.size));
}

// Kernels

// spry::Options().name("blur").preamble("...")
class Options {
public:
  Options &name(std::string text) { return set(name_, std::move(text)); }
  Options &preamble(std::string text) { return set(preamble_, std::move(text)); }
  Options &loop_prep(std::string text) { return set(loop_prep_, std::move(text)); }
  Options &after_loop(std::string text) { return set(after_loop_, std::move(text)); }
  Options &reduce_type(std::string text) { return set(reduce_type_, std::move(text)); }
  Options &compiler_flags(std::string text) { return set(compiler_flags_, std::move(text)); }
  Options &fast_math() { return set(flags_, flags_ | SPRY_KERNEL_FAST_MATH); }
  Options &checked() { return set(flags_, flags_ | SPRY_KERNEL_CHECKED); }
  Options &cooperative() { return set(flags_, flags_ | SPRY_KERNEL_COOPERATIVE); }

  // Points into this object.
  spry_kernel_options raw() const noexcept {
    const auto or_null = [](const std::string &text) { return text.empty() ? nullptr : text.c_str(); };
    spry_kernel_options options{};
    options.struct_size = sizeof options;
    options.name = or_null(name_);
    options.preamble = or_null(preamble_);
    options.loop_prep = or_null(loop_prep_);
    options.after_loop = or_null(after_loop_);
    options.reduce_type = or_null(reduce_type_);
    options.compiler_flags = or_null(compiler_flags_);
    options.flags = flags_;
    return options;
  }

private:
  template <class T> Options &set(T &field, T value) {
    field = std::move(value);
    return *this;
  }
  std::string name_, preamble_, loop_prep_, after_loop_, reduce_type_, compiler_flags_;
  uint64_t flags_ = 0;
};

namespace detail {

class AnyKernel : public Owned<spry_kernel, spry_kernel_free> {
public:
  using Owned::Owned;

protected:
  template <class Function, class... Args>
  static spry_kernel define(Function function, const Options &options, Args... args) {
    const spry_kernel_options raw = options.raw();
    return fetch<spry_kernel>(function, args..., &raw);
  }
  void warm_for(const Stream &stream, List<spry_arg> args, Axes axes) const {
    check(spry_kernel_warm(stream.get(), get(), args.data, args.size, axes.data, axes.size));
  }
  std::string source_for(Text dialect, List<spry_arg> args, Axes axes) const {
    return fetch_text(spry_kernel_source, dialect, get(), args.data, args.size, axes.data, axes.size);
  }
};

} // namespace detail

// An elementwise kernel. Call it with a stream, its inputs and its outputs.
class Kernel : public detail::AnyKernel {
public:
  using AnyKernel::AnyKernel;
  Kernel() noexcept = default;
  Kernel(Text inputs, Text outputs, Text operation, const Options &options = {})
      : AnyKernel(define(spry_kernel_create, options, inputs, outputs, operation)) {}

  template <class... Args> void operator()(const Stream &stream, const Args &...args) const {
    check(spry_launch(stream.get(), get(), detail::pack(args...).data(), sizeof...(args)));
  }
  // Any argument may be spry::host(container). Waits.
  template <class... Args> void run_host(const Stream &stream, const Args &...args) const {
    check(spry_launch_host(stream.get(), get(), detail::pack(args...).data(), sizeof...(args)));
  }
  template <class... Args> void warm(const Stream &stream, const Args &...args) const {
    warm_for(stream, detail::pack(args...), {});
  }
  template <class... Args> std::string source(Text dialect, const Args &...args) const {
    return source_for(dialect, detail::pack(args...), {});
  }
};

// Defines an elementwise kernel and launches it, in one call.
template <class... Args>
void launch(const Stream &stream, Text inputs, Text outputs, Text operation, const Options &options,
            const Args &...args) {
  const spry_kernel_options raw = options.raw();
  const auto packed = detail::pack(args...);
  check(spry_launch_text(stream.get(), inputs, outputs, operation, &raw, packed.data(), packed.size()));
}
template <class... Args>
void launch(const Stream &stream, Text inputs, Text outputs, Text operation, const Args &...args) {
  launch(stream, inputs, outputs, operation, Options(), args...);
}

// Call it with a stream, the axes to reduce, its inputs and its outputs.
class Reduction : public detail::AnyKernel {
public:
  using AnyKernel::AnyKernel;
  Reduction() noexcept = default;
  Reduction(Text inputs, Text outputs, Text map, Text reduce, Text post_map, Text identity, const Options &options = {})
      : AnyKernel(define(spry_reduction_create, options, inputs, outputs, map, reduce, post_map, identity)) {}

  template <class... Args> void operator()(const Stream &stream, Axes axes, const Args &...args) const {
    check(spry_reduce(stream.get(), get(), detail::pack(args...).data(), sizeof...(args), axes.data, axes.size));
  }
  template <class... Args> void warm(const Stream &stream, Axes axes, const Args &...args) const {
    warm_for(stream, detail::pack(args...), axes);
  }
  template <class... Args> std::string source(Text dialect, Axes axes, const Args &...args) const {
    return source_for(dialect, detail::pack(args...), axes);
  }
};

struct Grid {
  std::array<uint32_t, 3> blocks, threads;
  uint64_t shared_bytes = 0;
};

// A whole CUDA kernel. Call it with a stream, a grid such as {{blocks}, {threads}}, and its arguments.
class CudaKernel : public detail::AnyKernel {
public:
  using AnyKernel::AnyKernel;
  CudaKernel() noexcept = default;
  CudaKernel(Text source, Text entry, const Options &options = {})
      : AnyKernel(define(spry_cuda_kernel_create, options, source, uint32_t{SPRY_CUDA_SOURCE}, entry)) {}
  static CudaKernel from_ptx(Text ptx, Text entry, const Options &options = {}) {
    return CudaKernel(define(spry_cuda_kernel_create, options, ptx, uint32_t{SPRY_CUDA_PTX}, entry));
  }

  template <class... Args> void operator()(const Stream &stream, const Grid &grid, const Args &...args) const {
    const auto &[blocks, threads, bytes] = grid;
    const spry_grid raw{sizeof raw, {blocks[0], blocks[1], blocks[2]}, {threads[0], threads[1], threads[2]}, bytes};
    check(spry_launch_grid(stream.get(), get(), &raw, detail::pack(args...).data(), sizeof...(args)));
  }
  void warm(const Stream &stream) const { warm_for(stream, {}, {}); }
  // Copies to a __constant__ or __device__ variable of the kernel's code.
  void set(const Stream &stream, const std::string &name, const Buffer &value) const {
    check(spry_cuda_kernel_set(stream.get(), get(), name.c_str(), value.get()));
  }
};

// FFTs

enum class Direction : uint32_t { forward = SPRY_FFT_FORWARD, inverse = SPRY_FFT_INVERSE };
enum class Norm : uint32_t { backward = SPRY_NORM_BACKWARD, ortho = SPRY_NORM_ORTHO, forward = SPRY_NORM_FORWARD };

// flags: 0 or SPRY_FFT_OVERWRITE_INPUT.
inline void fft(const Stream &stream, const Buffer &in, const Buffer &out, Axes axes = {-1}, Norm norm = Norm::backward,
                uint32_t flags = 0) {
  check(spry_fft_with(stream.get(), in.get(), out.get(), axes.data, axes.size, SPRY_FFT_FORWARD,
                      static_cast<uint32_t>(norm), flags));
}
inline void ifft(const Stream &stream, const Buffer &in, const Buffer &out, Axes axes = {-1},
                 Norm norm = Norm::backward, uint32_t flags = 0) {
  check(spry_fft_with(stream.get(), in.get(), out.get(), axes.data, axes.size, SPRY_FFT_INVERSE,
                      static_cast<uint32_t>(norm), flags));
}

class FftPlan : public detail::Owned<spry_fft_plan, spry_fft_plan_free> {
public:
  using Owned::Owned;
  FftPlan() noexcept = default;
  FftPlan(const Stream &stream, const Buffer &in, const Buffer &out, Axes axes = {-1},
          Direction direction = Direction::forward, Norm norm = Norm::backward, uint32_t flags = 0)
      : Owned(detail::fetch<spry_fft_plan>(spry_fft_plan_create, stream.get(), in.get(), out.get(), axes.data,
                                           axes.size, static_cast<uint32_t>(direction), static_cast<uint32_t>(norm),
                                           flags)) {}

  void operator()(const Stream &stream, const Buffer &in, const Buffer &out) const {
    check(spry_fft_plan_run(stream.get(), get(), in.get(), out.get()));
  }
};

// Batches and programs

// Commands to send in one call. It owns none of its kernels and buffers, which must be alive when it runs.
class Batch {
public:
  template <class... Args> Batch &launch(const Kernel &kernel, const Args &...args) {
    return add({spry_command_launch(kernel.get()), to_arg(args)...});
  }
  template <class... Args> Batch &reduce(const Reduction &reduction, Axes axes, const Args &...args) {
    return add({spry_command_reduce(reduction.get()), to_arg(args)...}, axes);
  }
  Batch &fft(const Buffer &in, const Buffer &out, Axes axes = {-1}, Norm norm = Norm::backward) {
    return add({spry_command_fft(SPRY_FFT_FORWARD, static_cast<uint32_t>(norm)), to_arg(in), to_arg(out)}, axes);
  }
  Batch &ifft(const Buffer &in, const Buffer &out, Axes axes = {-1}, Norm norm = Norm::backward) {
    return add({spry_command_fft(SPRY_FFT_INVERSE, static_cast<uint32_t>(norm)), to_arg(in), to_arg(out)}, axes);
  }
  Batch &copy(const Buffer &source, const Buffer &destination) {
    return add({spry_command_copy(), to_arg(source), to_arg(destination)});
  }

  void operator()(const Stream &stream) const { check(spry_batch(stream.get(), entries_.data(), entries_.size())); }

private:
  Batch &add(std::initializer_list<spry_arg> command, Axes axes = {}) {
    entries_.insert(entries_.end(), command);
    if (axes.size == SPRY_ALL_AXES) entries_.push_back(spry_arg_all_axes());
    else for (size_t k = 0; k < axes.size; k++) entries_.push_back(spry_arg_axis(axes.data[k]));
    return *this;
  }
  std::vector<spry_arg> entries_;
};

// A stream whose calls are recorded, not run. Give it to Program's constructor to end it.
class Recorder : public Stream {
public:
  explicit Recorder(const Stream &stream) : Stream(detail::fetch<spry_stream>(spry_program_begin, stream.get())) {}

  // Makes a scalar or a buffer replaceable at each run. Use the result in place of a scalar.
  // Marks are numbered as they are made. Give each a statement, since C++ evaluates arguments in any order.
  template <class T> spry_arg mark(const T &value) const {
    return detail::fetch<spry_arg>(spry_program_mark, get(), to_arg(value));
  }
};

// Call it with a stream, and either nothing more or one argument for each mark.
class Program : public detail::Owned<spry_program, spry_program_free> {
public:
  using Owned::Owned;
  Program() noexcept = default;
  explicit Program(Recorder &&recorder) : Owned(detail::fetch<spry_program>(spry_program_end, recorder.release())) {}

  // Records what steps(recorder) does. Its local buffers are gone by the end, so they become temporaries.
  template <class Steps> static Program record(const Stream &stream, Steps &&steps) {
    Recorder recorder(stream);
    std::forward<Steps>(steps)(recorder);
    return Program(std::move(recorder));
  }

  void operator()(const Stream &stream) const { check(spry_program_run(stream.get(), get())); }
  template <class... Args> void operator()(const Stream &stream, const Args &...args) const {
    check(spry_program_run_with(stream.get(), get(), detail::pack(args...).data(), sizeof...(args)));
  }
  // A marked buffer may be replaced by spry::host(container). Waits.
  template <class... Args> void run_host(const Stream &stream, const Args &...args) const {
    check(spry_program_run_host(stream.get(), get(), detail::pack(args...).data(), sizeof...(args)));
  }
  std::string describe() const { return detail::fetch_text(spry_program_describe, get()); }
};

} // namespace spry

#endif
