/* Elementwise kernels on random shapes, views and dtypes, against loops. kernel_paths aims at each path by name. */
#include "support/elementwise.h"

static spry_dtype random_real_dtype(void) {
  spry_dtype dtype = DTYPES[random_between(0, DTYPE_COUNT - 1)].dtype;
  return is_complex(dtype) ? random_real_dtype() : dtype;
}

static void try_patterns(test_operation operation, spry_dtype output, size_t rank) {
  spry_dtype dtypes[] = {output, output, output};
  uint64_t patterns[] = {random_bits(), random_bits(), random_bits()};
  for (int k = 0; k < 2; k++) {
    if (!is_complex(output) && random_one_in(3)) dtypes[k] = random_real_dtype();
    if (random_one_in(4)) patterns[k] = patterns[2];
  }
  const int64_t sizes[] = {3000, quick() ? 10000 : 200000};
  for (size_t k = 0; k < COUNT(sizes); k++) {
    size_t mark = owned_mark();
    extents size = random_shape(rank, sizes[k]);
    array a = patterned_view(dtypes[0], DIMS(size), patterns[0], false);
    array b = patterned_view(dtypes[1], DIMS(size), patterns[1], true);
    array z = patterned_view(dtypes[2], DIMS(size), patterns[2], false);
    launch_and_check(operation, &a, &b, &z);
    free_since(mark);
  }
}

static void every_dtype_in_random_views(void) {
  for (int round = 0; round < property_rounds(DTYPE_COUNT) && failures() < 3; round++) {
    const size_t ranks[] = {1, 2, 2, 2, 3, 3, 4, 6};
    try_patterns((test_operation)(round % OPERATION_COUNT), DTYPES[round * 5 % DTYPE_COUNT].dtype,
                 ranks[random_between(0, COUNT(ranks) - 1)]);
  }
}

static void ranks_0_16_and_32(void) {
  const size_t ranks[] = {0, 16, SPRY_MAX_RANK};
  for (size_t k = 0; k < COUNT(ranks); k++) {
    extents size = {.rank = ranks[k]};
    for (size_t axis = 0; axis < size.rank; axis++) size.shape[axis] = axis % (quick() ? 4 : size.rank / 16) ? 1 : 2;
    array a = random_view(SPRY_INT16, DIMS(size)), b = random_view(SPRY_INT16, DIMS(size));
    array z = random_view(SPRY_INT16, DIMS(size));
    launch_and_check(k == 1 ? USES_I : USES_COORDINATES, &a, &b, &z);
  }
}

TEST_MAIN(CASE(every_dtype_in_random_views), CASE(ranks_0_16_and_32))
