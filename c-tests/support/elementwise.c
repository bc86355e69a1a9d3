#include "elementwise.h"

static spry_kernel kernel_for(test_operation operation, const array *z) {
  const char *texts[] = {
      "z = VALUE(a) - VALUE(b)",
      "if (WHOLE(a) % 3 == 0) return; z = VALUE(z) + VALUE(b)",
      "z = VALUE(a) - VALUE(b) + VALUE(i % 11)",
      formatted("int mix = 0;\n"
                "for (int axis = 0; axis < %zu; axis++) mix = (5 * mix + _ind.get()[axis]) %% 13;\n"
                "z = VALUE(a) - VALUE(b) + VALUE(mix)",
                z->rank),
  };
  const char *preamble = is_complex(z->dtype) ? "#define VALUE(x) T(x)\n#define WHOLE(x) (int)x.real()"
                                              : "#define VALUE(x) (int)(x)\n#define WHOLE(x) (int)x";
  return new_kernel_with("A a, B b", "T z", texts[operation], kernel_options(NULL, preamble));
}

static number expected_value(test_operation operation, number a, number b, const array *z, int64_t index) {
  if (operation == SKIPS_AND_READS) {
    number old = array_get(z, index);
    return (int)a.re % 3 == 0 ? old : (number){old.re + b.re, old.im + b.im};
  }
  int64_t extra = operation == USES_I ? index % 11 : 0, at[SPRY_MAX_RANK];
  if (operation == USES_COORDINATES) {
    coordinates_of(index, DIMS(*z), at);
    for (size_t axis = 0; axis < z->rank; axis++) extra = (5 * extra + at[axis]) % 13;
  }
  return (number){a.re - b.re + (double)extra, a.im - b.im};
}

const char *variant_line(const char *dialect, spry_kernel kernel, const spry_arg *args, size_t count,
                         const int32_t *axes, size_t axis_count) {
  char *source = NULL;
  OK(spry_kernel_source(dialect, kernel, args, count, axes, axis_count, &source));
  const char *line = source ? formatted("%.*s ", (int)strcspn(source, "\n"), source) : "";
  spry_string_free(source);
  return line;
}

const char *operation_variant(const char *dialect, test_operation operation, const array *a, const array *b,
                              const array *z) {
  return variant_line(dialect, kernel_for(operation, z), ARGS(BUF(a->buffer), BUF(b->buffer), BUF(z->buffer)), NO_AXES);
}

void launch_and_check(test_operation operation, const array *a, const array *b, const array *z) {
  context("operation %d: a %s; b %s; z %s\n  %s", operation, array_text(a), array_text(b), array_text(z),
          operation_variant(on_gpu() ? "cuda" : "cpu", operation, a, b, z));
  for (int64_t k = 0; k < z->size; k++) {
    array_set(z, k, expected_value(operation, broadcast_get(a, DIMS(*z), k), broadcast_get(b, DIMS(*z), k), z, k));
  }
  if (OK(spry_launch(test_stream(), kernel_for(operation, z), ARGS(BUF(a->buffer), BUF(b->buffer), BUF(z->buffer))))) {
    CHECK_ARRAY(*z);
  }
}
