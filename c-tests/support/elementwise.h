/* A family of three-operand kernels with their plain references, for trying layouts. */
#ifndef SPRY_TESTS_ELEMENTWISE_H
#define SPRY_TESTS_ELEMENTWISE_H

#include "array.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  DIFFERENCE,       /* z = a - b */
  SKIPS_AND_READS,  /* leaves some of z alone, and adds to the rest */
  USES_I,           /* depends on the C-order index */
  USES_COORDINATES, /* depends on _ind.get() */
  OPERATION_COUNT
} test_operation;

/* The dtypes may differ, unless one is complex. Checks the whole storage of z. */
void launch_and_check(test_operation operation, const array *a, const array *b, const array *z);
/* The first line of the variant's source in a dialect, with a space after it. */
const char *variant_line(const char *dialect, spry_kernel kernel, const spry_arg *args, size_t count,
                         const int32_t *axes, size_t axis_count);
const char *operation_variant(const char *dialect, test_operation operation, const array *a, const array *b,
                              const array *z);

#ifdef __cplusplus
}
#endif
#endif
