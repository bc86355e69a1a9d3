// The small spectrogram, where fixed costs are all that there is.
#include <cmath>
#include <memory>

#include "groups.hpp"
#include "peers.hpp"

namespace {

constexpr int64_t kFrames = 16, kLength = 1024, kBins = kLength / 2 + 1;

Floats hann_window() {
  Floats window;
  for (int n = 0; n < kLength; n++) window.push_back(0.5 - 0.5 * std::cos(2 * M_PI * n / kLength));
  return window;
}

// As amplitudes: in decibels, rounding in a nearly empty bin looks large.
Floats amplitudes(Floats decibels) {
  for (auto &value : decibels) value = std::pow(10.0f, value / 20);
  return decibels;
}

Floats reference_amplitudes(const Floats &frames, const Floats &window) {
  Floats result;
  std::vector<std::complex<double>> frame(kLength);
  for (int f = 0; f < kFrames; f++) {
    for (int n = 0; n < kLength; n++) frame[n] = frames[f * kLength + n] * window[n];
    for (int bin = 0; bin < kBins; bin++) result.push_back(std::abs(dft_bin(frame, bin)));
  }
  return result;
}

void spectrogram(const std::string &name) {
  const Gpu &gpu = Gpu::get();
  const Floats samples = random_floats(kFrames * kLength), weights = hann_window();
  const Buffer frames = upload(gpu.stream, SPRY_FLOAT32, {kFrames, kLength}, samples);
  const Buffer window = upload(gpu.stream, SPRY_FLOAT32, {kLength}, weights);
  const Buffer result = allocate(gpu.stream, SPRY_FLOAT32, {kFrames, kBins});
  const Kernel multiply = define("T x, T w", "T y", "y = x * w");
  const Kernel square = define("complex64 z", "float32 p", "p = norm(z)");
  const Kernel to_decibels = define("float32 p", "float32 d", "d = 10 * log10(p + 1e-10f)");
  const auto steps = [&](spry_stream stream) {
    const Buffer windowed = allocate(stream, SPRY_FLOAT32, {kFrames, kLength});
    const Buffer spectrum = allocate(stream, SPRY_COMPLEX64, {kFrames, kBins});
    const Buffer power = allocate(stream, SPRY_FLOAT32, {kFrames, kBins});
    launch(stream, multiply, {spry_arg_buffer(frames), spry_arg_buffer(window), spry_arg_buffer(windowed)});
    forward_fft(stream, windowed, spectrum);
    launch(stream, square, {spry_arg_buffer(spectrum), spry_arg_buffer(power)});
    launch(stream, to_decibels, {spry_arg_buffer(power), spry_arg_buffer(result)});
  };
  const auto recorded = [&](const char *callbacks) {
    const Setting setting("program.fft_callbacks", callbacks);
    const auto program = std::make_shared<Program>(record(gpu.stream, steps));
    return loop([&gpu, program](size_t) { ok(spry_program_run(gpu.stream, *program)); });
  };
  const Floats expected = reference_amplitudes(samples, weights);
  const auto check_and_compare = [&](const Contenders &contenders) {
    check_results(
        contenders, 2, [&] { poison(gpu.stream, result); },
        [&] { return near(amplitudes(download(gpu.stream, result)), expected, 1e-3); });
    compare(name, contenders, {200});
  };

  Contenders contenders = gpu.in_both_contexts(recorded(nullptr));
  contenders.push_back(gpu.by_spry(loop([&](size_t) { steps(gpu.stream); }), "C, unrecorded"));
  check_and_compare(contenders);
  compare_latency(name, {contenders.front()});
  // Apart, so that a cuFFT without callbacks costs only these figures.
  check_and_compare({with_setting(gpu.by_spry(recorded("on")), "program.fft_callbacks", "on"),
                     with_setting(gpu.by_spry(recorded("off")), "program.fft_callbacks", "off")});
}

}  // namespace

void cuda_programs() { run_case("spectrogram.16", spectrogram); }
