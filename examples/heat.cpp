// Solves the heat equation, du/dt = diffusivity * laplacian(u), on a periodic square of side 2 pi, spectrally.
// One step is recorded once and replayed with a growing time step. The result is compared with the exact solution.
#include <spry.hpp>

#include <cstdio>

constexpr int64_t side = 256;
constexpr int steps = 40;
constexpr double diffusivity = 0.05;

// A Gaussian spot stays Gaussian as it spreads. Its images in the neighbouring squares make it periodic.
static void exact_solution(const spry::Stream &stream, double time, const spry::Buffer &u) {
  spry::launch(stream, "float64 spread, int64 side", "float64 u", R"(
      double x = 2 * M_PI * (i % side) / side - 2.5, y = 2 * M_PI * (i / side) / side - 4;
      u = 0;
      for (int across = -2; across <= 2; across++) {
        for (int down = -2; down <= 2; down++) {
          double dx = x + 2 * M_PI * across, dy = y + 2 * M_PI * down;
          u += exp(-(dx * dx + dy * dy) / spread) / (M_PI * spread);
        }
      })",
               0.02 + 4 * diffusivity * time, side, u);
}

int main() try {
  spry::Stream stream;
  auto u = spry::Buffer::empty<double>(stream, {side, side});
  exact_solution(stream, 0, u);

  spry::Kernel decay("float64 diffusivity, float64 dt, int64 side", "complex128 mode", R"(
      double row = _ind.get()[0], kx = _ind.get()[1], ky = min(row, side - row);
      mode *= exp(-diffusivity * (kx * kx + ky * ky) * dt))",
                     spry::Options().name("decay"));
  auto step = spry::Program::record(stream, [&](spry::Recorder &recorder) {
    // Marks are numbered as they are made, so each gets a statement: C++ evaluates arguments in any order.
    const spry_arg dt = recorder.mark(0.0);
    auto modes = spry::Buffer::empty<std::complex<double>>(recorder, {side, side / 2 + 1});
    spry::fft(recorder, u, modes, {0, 1});
    decay(recorder, diffusivity, dt, side, modes);
    spry::ifft(recorder, modes, u, {0, 1});
  });
  std::printf("one step on %s:\n%s\n", stream.device().name, step.describe().c_str());

  double time = 0, dt = 0.001;
  for (int k = 0; k < steps; k++, dt *= 1.2) {
    step(stream, dt);
    time += dt;
  }

  auto exact = spry::Buffer::empty<double>(stream, {side, side});
  auto distance = spry::Buffer::empty<double>(stream, {});
  exact_solution(stream, time, exact);
  spry::Reduction l2_distance("T x, T y", "T distance", "(x - y) * (x - y)", "a + b", "distance = sqrt(a)", "0");
  l2_distance(stream, spry::all_axes, u, exact, distance);
  double error = distance.item<double>(stream);
  std::printf("after %d steps, at t = %.3f, the distance from the exact solution is %.1e\n", steps, time, error);
  return error < 1e-10 ? 0 : 1;
} catch (const spry::Error &error) {
  std::fprintf(stderr, "spry: %s\n", error.what());
  return 1;
}
