// The problem that both Poisson examples solve, and what they say of it.
#include "support.h"
#include <spry_array.hpp>

#include <fstream>

struct Problem {
  static constexpr double tolerance = 1e-8;
  int64_t side = 512;
  const char *output = nullptr;

  Problem(int argc, char **argv) {
    if (argc > 3) FAIL("usage: %s [SIDE [SOLUTION.f64]]", argv[0]);
    char *end = nullptr;
    if (argc > 1) side = std::strtoll(argv[1], &end, 10);
    if ((end && *end) || side < 1 || side > 65536) FAIL("the side is \"%s\"; expected a number from 1 to 65536", argv[1]);
    if (argc > 2) output = argv[2];
  }

  // Some rows of the right-hand side, which is two charges of opposite sign.
  spry::Array charges(int64_t first_row, int64_t end_row) const {
    using namespace spry;
    const Array y = (arange(first_row, end_row)(slice(), newaxis) + 1) / (side + 1), x = (arange(side) + 1) / (side + 1);
    const auto spot = [&](double across, double down) { return exp(-200 * (square(x - across) + square(y - down))); };
    return (spot(0.3, 0.4) - spot(0.7, 0.55)) * (1000.0 / (side + 1) / (side + 1));
  }

  void report(const std::vector<double> &u, const std::string &where, double microseconds) const {
    const auto [least, most] = std::minmax_element(u.begin(), u.end());
    std::printf("%s: the potential runs from %.6f to %.6f; %.0f us\n", where.c_str(), *least, *most, microseconds);
    if (output && !std::ofstream(output, std::ios::binary).write((const char *)u.data(), 8 * u.size()).flush()) {
      FAIL("%s: %s", output, strerror(errno));
    }
  }
};
