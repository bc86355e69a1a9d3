/* A strided view with a copy of its whole storage on the host. A test does the same work on both, and CHECK_ARRAY
 * compares all of the storage, so that a write into a gap or past an end shows. Arrays last until the case ends. */
#ifndef SPRY_TESTS_ARRAY_H
#define SPRY_TESTS_ARRAY_H

#include "check.h"
#include "dtypes.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  size_t rank;
  int64_t shape[SPRY_MAX_RANK];
} extents;
/* Expands to the two arguments that spry's calls take. */
#define DIMS(holder) (holder).shape, (holder).rank

typedef struct {
  spry_dtype dtype;
  size_t rank;
  int64_t shape[SPRY_MAX_RANK], strides[SPRY_MAX_RANK];
  int64_t size;
  int64_t offset; /* of the first element in the storage */
  int64_t storage_size;
  void *host;
  spry_buffer storage, buffer;
} array;

extents extents_of(const int64_t *shape, size_t rank);
int64_t element_count(const int64_t *shape, size_t rank);
void c_order_strides(const int64_t *shape, size_t rank, int64_t *strides);
void coordinates_of(int64_t index, const int64_t *shape, size_t rank, int64_t *coordinates);
/* Lengths of 1 and round lengths are common, and there are at most `most` elements. */
extents random_shape(size_t rank, int64_t most);
/* A shape that broadcasts to this one. */
extents random_broadcast_source(const int64_t *shape, size_t rank);
/* Strides that do not overlap: axes permuted, reversed, stepped and padded. */
void random_strides(const int64_t *shape, size_t rank, int64_t *strides);

/* The storage holds random_number values, with `lead` spare elements before the view and some after it. */
array strided_array(spry_dtype dtype, const int64_t *shape, size_t rank, const int64_t *strides, size_t stride_count,
                    int64_t lead);
array packed_array(spry_dtype dtype, const int64_t *shape, size_t rank);
array random_view(spry_dtype dtype, const int64_t *shape, size_t rank);
/* A random view whose order, directions, gaps and broadcast axes come from `pattern`, and so are the same for every
 * shape of a rank. That lets one compiled variant meet many shapes. */
array patterned_view(spry_dtype dtype, const int64_t *shape, size_t rank, uint64_t pattern, bool may_broadcast);
/* Another view of the same storage. The offset is from the first element of `base`. */
array view_of(const array *base, const int64_t *shape, size_t rank, const int64_t *strides, size_t stride_count,
              int64_t offset);
/* The same view of a frozen copy of the host's side, for references that must read what was there before. */
array snapshot(const array *source);

/* The host's side. An index is in C order. */
number array_get(const array *source, int64_t index);
void array_set(const array *target, int64_t index, number value);
/* The element that `source` gives at `index` when it is broadcast to the shape. */
number broadcast_get(const array *source, const int64_t *shape, size_t rank, int64_t index);
/* Sends the host's side to the device, after array_set. */
void push(const array *source);
/* For context(): "float32 [3, 4] strides [1, 3] at 2". */
const char *array_text(const array *source);

/* Values must be equal, or within tolerance * max(1, |expected|). NaN matches NaN. */
#define CHECK_ARRAY(expected) check_array(HERE, #expected, &(expected), 0)
#define CHECK_ARRAY_NEAR(expected, tolerance) check_array(HERE, #expected, &(expected), (tolerance))
bool check_array(const char *file, int line, const char *what, const array *expected, double tolerance);

#ifdef __cplusplus
}
#endif
#endif
