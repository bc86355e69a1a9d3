// A pulse-Doppler radar: pulse compression, a three-pulse canceller, a Doppler transform and CA-CFAR detection.
//
//   radar [MAP.png [PULSES.cf32]]
//
// The input is complex floats: any number of channels of 128 pulses of 9,000 samples. Without it, 16 channels see three
// targets in clutter and noise. It prints the detections, and draws the first channel's range-Doppler map.
#include "radar.hpp"
#include "picture.h"
#include "timing.hpp"

#include <filesystem>
#include <fstream>

using namespace spry;
using Complex = std::complex<float>;

constexpr int64_t pulse_count = 128, samples = 9000, chirp_samples = 1000, cells_per_pixel = 9;

static Array turns(const Array &cycles) { return astype(exp(cycles * std::complex<double>(0, 2 * M_PI)), SPRY_COMPLEX64); }

static Array make_scene(const Array &chirp) {
  const struct { int64_t range, doppler; double strength; } echoes[] = {
      {1500, 30, 0.1}, {4200, 70, 0.05}, {7000, 100, 0.2}, {3000, 0, 30} /* clutter, which stands still */};
  Array state = random_state(1);
  const auto noise = [&] { return random_normal(state, {16, pulse_count, samples}, 0, 1, SPRY_FLOAT32); };
  Array pulses = noise();
  pulses = pulses + Complex(0, 1) * noise();
  for (const auto &[range, doppler, strength] : echoes) {
    Array echo = strength * turns(arange(pulse_count)(slice(), newaxis) * doppler / pulse_count) * chirp;
    pulses(ellipsis, slice(range - chirp_samples / 2, range + chirp_samples / 2)) += echo;
  }
  return pulses;
}

static Array read_pulses(const char *path) {
  const size_t bytes = std::filesystem::file_size(path), channel_bytes = pulse_count * samples * sizeof(Complex);
  if (bytes == 0 || bytes % channel_bytes) FAIL("%s has %zu bytes; expected channels of %zu", path, bytes, channel_bytes);
  std::vector<Complex> data(bytes / sizeof(Complex));
  if (!std::ifstream(path, std::ios::binary).read((char *)data.data(), bytes)) FAIL("%s could not be read", path);
  return asarray(data, {-1, pulse_count, samples});
}

int main(int argc, char **argv) try {
  if (argc > 3) FAIL("usage: %s [MAP.png [PULSES.cf32]]", argv[0]);
  const char *picture = argc > 1 ? argv[1] : "radar.png";
  require_extension(picture, ".png");
  const Array chirp = turns(square(arange(chirp_samples) - chirp_samples / 2) * 0.4 / chirp_samples);
  const Array pulses = argc > 2 ? read_pulses(argv[2]) : make_scene(chirp);

  const auto compiled = compile(detect);
  const auto [power, places, count] = compiled(pulses, chirp);
  const int64_t found = count.item<int64_t>(), listed = std::min(found, places.shape(1));
  const auto at = matrix_transpose(places).to_vector<int>();
  const auto decibels = (10 * log10(power(places[0], places[1], places[2]))).to_vector<float>();
  std::puts("channel,doppler,range,decibels");
  for (int64_t k = 0; k < listed; k++) std::printf("%d,%d,%d,%.2f\n", at[3 * k], at[3 * k + 1], at[3 * k + 2], decibels[k]);

  // A pixel has the strongest of its cells. Black is 50 dB, and white is 101 dB.
  const Array strongest = max(reshape(power[0], {pulse_count, -1, cells_per_pixel}), -1);
  const Array grey = repeat(50 * log10(strongest) - 250, 4, 0);
  write_picture(picture, grey.to_vector<uint8_t>().data(), grey.shape(0), grey.shape(1));
  std::fprintf(stderr, "%s: %d of %d detections listed, and the map is in %s; %.0f us\n", pulses.device().c_str(),
               int(listed), int(found), picture, median_microseconds([&] { compiled(pulses, chirp); }));
} catch (const std::exception &error) {
  FAIL("%s", error.what());
}
