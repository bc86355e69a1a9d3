/* What the tests that choose a child process's CUDA libraries share. The includer defines _GNU_SOURCE. */
#ifndef SPRY_DRIVER_LIBRARIES_H
#define SPRY_DRIVER_LIBRARIES_H

#include "stand-in/fixtures.h"
#include "stand-in/stand_in.h"

#include <libgen.h>
#include <limits.h>

/* A path in the stand-in's folder, which has the libraries of CUDA 13. */
static inline const char *stand_in_file(const char *name) {
  Dl_info driver;
  char *path = dladdr(stand_in(), &driver) ? realpath(driver.dli_fname, scratch(PATH_MAX)) : NULL;
  return formatted("%s/%s", CHECK(path != NULL) ? dirname(path) : "", name);
}

static inline const char *only_cuda_13(void) { return formatted("LD_LIBRARY_PATH=%s", stand_in_file("")); }

static inline void adds_one(void) {
  spry_buffer x = filled_on(test_stream(), 1);
  CHECK(on_gpu());
  OK(add(test_stream(), x, 1, x));
  CHECK_HOLDS(test_stream(), x, 2);
}

#endif
