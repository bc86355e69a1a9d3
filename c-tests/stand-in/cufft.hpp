// One queued transform of the stand-in cuFFT.
#pragma once

#include <cstddef>

namespace cufft {

constexpr int most_axes = 3;

// The input or the output. Strides and lengths count its own elements.
struct Side {
  char *data;
  bool is_real;
  long long lengths[most_axes], strides[most_axes], distance;
  void *callback, *callback_data;
};

// Axes that the plan lacks come first, with length 1. The driver sees the addresses in here as memory in use.
struct Job {
  Side input, output;
  bool is_double;
  int sign;
  long long lengths[most_axes], batch;
  char *tables, *work_area;
  size_t work_bytes;
};

void run(void *job);

}  // namespace cufft
