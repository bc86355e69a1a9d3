/* Small kernels, buffers and shorthands that many tests use. One text in every program is also compiled only once. */
#ifndef SPRY_TESTS_SAMPLES_H
#define SPRY_TESTS_SAMPLES_H

#include "check.h"

#define BAD(call, words) REFUSED(call, SPRY_ERROR_ARGUMENT, words)
#define FLOATS(data, count) spry_arg_host(SPRY_FLOAT32, data, count)

static inline spry_kernel twice(void) { return new_kernel("T x", "T y", "y = x + x"); }

static inline spry_kernel subtract(void) { return new_kernel("T a, T b", "T z", "z = a - b"); }

static inline spry_buffer pair(float first, float second) {
  return upload(SPRY_FLOAT32, SHAPE(2), (float[]){first, second});
}

static inline spry_buffer one_to_four(void) { return upload(SPRY_FLOAT32, SHAPE(4), (float[]){1, 2, 3, 4}); }

#endif
