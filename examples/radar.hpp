// The computing part of the radar example. Its twin in NumPy is benches/twins/radar.py.
#include <spry_array.hpp>

// From channels x pulses x samples, gives the power in each Doppler bin and range cell, the places of up to 4,096
// detections, and their true number.
inline std::array<spry::Array, 3> detect(spry::Array pulses, spry::Array waveform) {
  using namespace spry;
  Array echo = correlate(pulses, waveform, "same");
  Array moving = echo(slice(), slice(2, none)) - 2 * echo(slice(), slice(1, -1)) + echo(slice(), slice(-2));
  Array window = get_window("hamming", moving.shape(1), false, SPRY_FLOAT32)(slice(), newaxis);
  Array power = square(abs(fft(moving * window, pulses.shape(1), 1)));
  // A cell is compared with the mean of a ring around it, of which the map's edges cut off a part.
  Array ring = pad(zeros({5, 5}, SPRY_FLOAT32), {1, 1, 4, 4}, "constant", 1);
  Array noise = correlate(power, ring, "same") / correlate(ones_like(power[0]), ring, "same");
  auto [places, count] = nonzero_padded(power > 30 * noise, 4096);
  return {power, places, count};
}
