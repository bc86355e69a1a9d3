/* What the C examples do about errors: say what went wrong, and stop. */
#ifndef SPRY_EXAMPLES_MUST_H
#define SPRY_EXAMPLES_MUST_H

#include <spry.h>
#include <stdio.h>
#include <stdlib.h>

#define FAIL(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(1))

static inline void must(spry_error *error) {
  if (error) FAIL("spry: %s", spry_error_message(error));
}

#endif
