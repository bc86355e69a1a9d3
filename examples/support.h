/* What the examples share: stopping at an error, the clock, and shorthand for array code in C. */
#ifndef SPRY_EXAMPLES_SUPPORT_H
#define SPRY_EXAMPLES_SUPPORT_H

#include <errno.h>
#include <spry_array.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define FAIL(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(1))

static inline void must(spry_error *error) {
  if (error) FAIL("spry: %s", spry_error_message(error));
}

/* OP(s, add, A(x), N(1)) is the result of spry_array_add on the stream s. */
#define OP(s, name, ...) __extension__({ spry_buffer made_; must(spry_array_##name(s, __VA_ARGS__, &made_)); made_; })
#define A(array) spry_arg_buffer(array)
#define N(number) spry_arg_f64(number)

static inline int64_t size_of(spry_buffer array) {
  spry_buffer_info info;
  info.struct_size = sizeof info;
  must(spry_buffer_describe(array, &info));
  return (int64_t)info.size;
}

static inline double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* An output's name must have its extension, so that arguments in the wrong order overwrite no input. */
static inline void require_extension(const char *path, const char *extension) {
  const char *own = strrchr(path, '.');
  if (!own || strcasecmp(own, extension)) FAIL("%s would be overwritten: name a %s file first", path, extension);
}

#endif
