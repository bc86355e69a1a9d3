// What the benchmarks need around spry's C API, which they call directly so that it alone is timed.
#pragma once
#include <spry.h>

#include <complex>
#include <stdexcept>
#include <utility>

#include "timing.hpp"

using Floats = std::vector<float>;
using Shape = std::vector<int64_t>;

[[noreturn]] void throw_error(spry_error *error);

inline void ok(spry_error *error) {
  if (error) throw_error(error);
}

template <class Handle, spry_error *(*Free)(Handle)> class Owned {
 public:
  Owned() = default;
  Owned(Owned &&other) noexcept : handle_(std::exchange(other.handle_, Handle{})) {}
  ~Owned() { spry_error_free(Free(handle_)); }
  operator Handle() const { return handle_; }
  Handle *out() { return &handle_; }

 private:
  Handle handle_{};
};

using Stream = Owned<spry_stream, spry_stream_free>;
using Buffer = Owned<spry_buffer, spry_buffer_free>;
using Kernel = Owned<spry_kernel, spry_kernel_free>;
using Plan = Owned<spry_fft_plan, spry_fft_plan_free>;
using Program = Owned<spry_program, spry_program_free>;

Stream open_stream(const char *device);
Kernel define(const char *inputs, const char *outputs, const char *operation);
Buffer allocate(spry_stream stream, spry_dtype dtype, const Shape &shape);
Buffer upload(spry_stream stream, spry_dtype dtype, const Shape &shape, const Floats &values);
Floats download(spry_stream stream, spry_buffer buffer);
// Fills a float32 or complex64 buffer with NaN, and waits.
void poison(spry_stream stream, spry_buffer buffer);
Program record(spry_stream stream, const std::function<void(spry_stream recorder)> &steps);
uint64_t counter(const char *name);

inline void launch(spry_stream stream, spry_kernel kernel, std::initializer_list<spry_arg> args) {
  ok(spry_launch(stream, kernel, args.begin(), args.size()));
}

inline void forward_fft(spry_stream stream, spry_buffer in, spry_buffer out) {
  const int32_t last = -1;
  ok(spry_fft(stream, in, out, &last, 1, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
}

inline Action sync_of(spry_stream stream) {
  return [stream] { ok(spry_stream_sync(stream)); };
}

// Changes a setting for a scope.
class Setting {
 public:
  Setting(const char *name, const char *value) : name_(name) { ok(spry_configure(name, value)); }
  ~Setting() { spry_error_free(spry_configure(name_, nullptr)); }

 private:
  const char *name_;
};

// The same contender under a setting, named like "launch.replay off".
Contender with_setting(Contender contender, const char *name, const char *value);

// Seeded, and uniform in [-1, 1).
Floats random_floats(size_t count);
// Whether each value is within `tolerance` of the expected one. NaN never is.
bool near(const Floats &values, const Floats &expected, double tolerance);
// One bin of a direct DFT in float64.
std::complex<double> dft_bin(const std::vector<std::complex<double>> &signal, size_t bin);
// Checks a sample of bins in the first and last rows of interleaved complex data.
bool is_fft_of(const Floats &spectrum, const Floats &signal, size_t length);
