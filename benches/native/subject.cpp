#include "subject.hpp"

#include <algorithm>
#include <cmath>
#include <random>

void throw_error(spry_error *error) {
  const std::string message = spry_error_message(error);
  spry_error_free(error);
  throw std::runtime_error(message);
}

Stream open_stream(const char *device) {
  Stream stream;
  ok(spry_stream_create(device, stream.out()));
  return stream;
}

Kernel define(const char *inputs, const char *outputs, const char *operation) {
  Kernel kernel;
  ok(spry_kernel_create(inputs, outputs, operation, nullptr, kernel.out()));
  return kernel;
}

Buffer allocate(spry_stream stream, spry_dtype dtype, const Shape &shape) {
  Buffer buffer;
  ok(spry_buffer_create(stream, dtype, shape.data(), shape.size(), buffer.out()));
  return buffer;
}

Buffer upload(spry_stream stream, spry_dtype dtype, const Shape &shape, const Floats &values) {
  Buffer buffer;
  const size_t bytes = values.size() * sizeof(float);
  ok(spry_buffer_from_host(stream, dtype, shape.data(), shape.size(), values.data(), bytes, buffer.out()));
  return buffer;
}

Floats download(spry_stream stream, spry_buffer buffer) {
  spry_buffer_info info{};
  info.struct_size = sizeof info;
  ok(spry_buffer_describe(buffer, &info));
  Floats values(info.bytes / sizeof(float));
  ok(spry_buffer_to_host(stream, buffer, values.data(), info.bytes));
  return values;
}

void poison(spry_stream stream, spry_buffer buffer) {
  ok(spry_fill(stream, buffer, spry_arg_f32(NAN)));
  ok(spry_stream_sync(stream));
}

Program record(spry_stream stream, const std::function<void(spry_stream)> &steps) {
  spry_stream recorder;
  ok(spry_program_begin(stream, &recorder));
  try {
    steps(recorder);
  } catch (...) {
    spry_error_free(spry_stream_free(recorder));
    throw;
  }
  Program program;
  ok(spry_program_end(recorder, program.out()));
  return program;
}

uint64_t counter(const char *name) {
  uint64_t value;
  ok(spry_stat(name, &value));
  return value;
}

Contender with_setting(Contender contender, const char *name, const char *value) {
  contender.name = std::string(name) + " " + value;
  contender.enter = [=] { ok(spry_configure(name, value)); };
  contender.leave = [=] { spry_error_free(spry_configure(name, nullptr)); };
  return contender;
}

Floats random_floats(size_t count) {
  static std::minstd_rand generator(1);
  Floats values(count);
  for (auto &value : values) value = static_cast<float>(generator() >> 7) * 0x1p-23f - 1;
  return values;
}

bool near(const Floats &values, const Floats &expected, double tolerance) {
  return std::equal(values.begin(), values.end(), expected.begin(), expected.end(),
                    [=](float a, float b) { return std::abs(a - b) <= tolerance; });
}

std::complex<double> dft_bin(const std::vector<std::complex<double>> &signal, size_t bin) {
  const size_t length = signal.size();
  std::complex<double> sum;
  for (size_t n = 0; n < length; n++) sum += signal[n] * std::polar(1.0, -2 * M_PI * (n * bin % length) / length);
  return sum;
}

bool is_fft_of(const Floats &spectrum, const Floats &signal, size_t length) {
  for (const size_t row : {size_t{0}, signal.size() - 2 * length}) {
    std::vector<std::complex<double>> samples;
    for (size_t n = 0; n < length; n++) samples.emplace_back(signal[row + 2 * n], signal[row + 2 * n + 1]);
    for (size_t bin = 0; bin < length; bin += length / 7 + 1) {
      const std::complex<double> value(spectrum[row + 2 * bin], spectrum[row + 2 * bin + 1]);
      if (!(std::abs(value - dft_bin(samples, bin)) <= 1e-5 * std::sqrt(length))) return false;
    }
  }
  return true;
}
