/* Calls to the CUDA driver that the loader finds, real or stand-in, as a host with CUDA code of its own makes them. */
#ifndef SPRY_CUDA_CALLS_H
#define SPRY_CUDA_CALLS_H

#include "../support/check.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
  CUDA_OUT_OF_MEMORY = 2,
  CUDA_INVALID_IMAGE = 200,
  CUDA_NOT_READY = 600,
  CUDA_ILLEGAL_ADDRESS = 700,
  CUDA_UNKNOWN = 999,
  CUDA_CAPTURE_GLOBAL = 0,
  CUDA_STREAM_NON_BLOCKING = 1,
};

/* Every parameter of the functions used is an integer or a pointer, and the Linux ABIs let a callee ignore extras. */
static inline int call_library(const char *library, const char *name, const uintptr_t a[7]) {
  int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
  void *loaded = dlopen(library, RTLD_NOW);
  *(void **)&function = loaded ? dlsym(loaded, name) : NULL;
  if (!CHECKF(function, "%s has no %s", library, name)) exit(EXIT_FAILURE);
  return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

#define AS_WORDS(a, b, c, d, e, f, g, ...)                                                                         \
  (const uintptr_t[]) {                                                                                            \
    (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d), (uintptr_t)(e), (uintptr_t)(f), (uintptr_t)(g) \
  }
#define CALL_LIBRARY(library, name, ...) call_library(library, #name, AS_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0))
/* CU_STATUS(cuStreamQuery, stream) gives the status; CU checks that it is success. */
#define CU_STATUS(name, ...) CALL_LIBRARY("libcuda.so.1", name, __VA_ARGS__)
#define CU(name, ...) check_equal(HERE, #name, CU_STATUS(name, __VA_ARGS__), 0)

static inline uintptr_t current_context(void) {
  uintptr_t current = 0;
  CU(cuCtxGetCurrent, &current);
  return current;
}

/* Makes a device's primary context current, as the CUDA runtime does. */
static inline uintptr_t use_primary_context(int device) {
  uintptr_t primary = 0;
  CU(cuInit, 0);
  CU(cuDevicePrimaryCtxRetain, &primary, device);
  CU(cuCtxSetCurrent, primary);
  return primary;
}

/* The ordinal of the GPU under test. */
static inline int test_ordinal(void) { return atoi(test_device() + strlen("cuda:")); }

#endif
