/* spry_cast converts as C++ does. */
#include <math.h>

#include "support/array.h"

static void cast_and_check(array source, array target) {
  context("%s to %s", array_text(&source), array_text(&target));
  array before = snapshot(&source);
  for (int64_t k = 0; k < target.size; k++) array_set(&target, k, broadcast_get(&before, DIMS(target), k));
  OK(spry_cast(test_stream(), source.buffer, target.buffer));
  CHECK_ARRAY(target);
}

static void cast_between(spry_dtype from, spry_dtype to) {
  size_t mark = owned_mark();
  array source = packed_array(from, SHAPE(203));
  /* C++ leaves a float that is out of an integer's range undefined. */
  for (int64_t k = 0; k < source.size && is_integer(to) && !is_integer(from); k++) {
    array_set(&source, k, random_number(to));
  }
  push(&source);
  cast_and_check(source, packed_array(to, SHAPE(203)));
  free_since(mark);
}

/* Each lap makes every dtype a source once and a target once. Sixteen laps would try every pair. */
static void from_and_to_every_dtype(void) {
  for (int lap = 0; lap < property_rounds(1); lap++) {
    for (int k = 0; k < DTYPE_COUNT; k++) {
      spry_dtype from = DTYPES[k].dtype, to = DTYPES[(k + 7 * (lap + 1)) % DTYPE_COUNT].dtype;
      if (is_complex(from) && !is_complex(to)) {
        cast_between(to, from);
      } else {
        cast_between(from, to);
      }
    }
  }
}

static void cast_values(spry_dtype from, spry_dtype to, const double *values, size_t count) {
  array source = packed_array(from, SHAPE((int64_t)count));
  for (size_t k = 0; k < count; k++) array_set(&source, (int64_t)k, real_number(values[k]));
  push(&source);
  cast_and_check(source, packed_array(to, DIMS(source)));
}

static void rounding_truncation_and_wrapping(void) {
  cast_values(SPRY_FLOAT32, SPRY_INT32, LIST(double, 1.9, -1.9, 0.5, -0.5, 16777216));
  cast_values(SPRY_FLOAT32, SPRY_BOOL, LIST(double, 0, -0.0, 0.25, 256, NAN));
  cast_values(SPRY_INT32, SPRY_UINT8, LIST(double, -1, 256, 300, -129));
  cast_values(SPRY_FLOAT32, SPRY_BFLOAT16, LIST(double, 257, 259, 3.4e38, 1e-40, NAN, -INFINITY));
  /* The last is just above a tie, which rounding through float32 would miss. */
  cast_values(SPRY_FLOAT64, SPRY_FLOAT16, LIST(double, 2049, 2051, 65519, 65520, 3e-8, 2e-8, NAN, 2049 + 1e-9));
}

static void large_integers_do_not_pass_through_a_float(void) {
  spry_buffer source = upload(SPRY_INT64, SHAPE(2), (int64_t[]){INT64_MAX - 1, -2});
  spry_buffer target = new_buffer(SPRY_UINT64, SHAPE(2));
  OK(spry_cast(test_stream(), source, target));
  CHECK_VALUES(target, uint64_t, INT64_MAX - 1, UINT64_MAX - 1);
}

static void views_and_broadcasting(void) {
  cast_and_check(strided_array(SPRY_UINT8, SHAPE(3, 37, 41), STRIDES(1, 123, 3), 0),
                 packed_array(SPRY_FLOAT32, SHAPE(3, 37, 41)));
  cast_and_check(packed_array(SPRY_INT4, SHAPE(5, 1)), strided_array(SPRY_FLOAT16, SHAPE(5, 7), STRIDES(-20, 2), 1));
}

static void widening_in_place_reads_first(void) {
  enum { LENGTH = 10000 };
  array narrow = packed_array(SPRY_UINT8, SHAPE(4 * LENGTH - 2));
  spry_buffer wide = {0};
  OK(spry_buffer_reinterpret(narrow.storage, SPRY_FLOAT32, &wide));
  wide = new_slice(own_buffer(wide), 0, 0, LENGTH, 1);
  OK(spry_cast(test_stream(), new_slice(narrow.buffer, 0, 0, LENGTH, 1), wide));
  const float *got = download(wide);
  for (int k = 0; k < LENGTH; k++) CHECK_NEAR(got[k], array_get(&narrow, k).re, 0);
}

static void bad_casts(void) {
  array x = packed_array(SPRY_FLOAT32, SHAPE(3));
  REFUSED(spry_cast(test_stream(), new_buffer(SPRY_COMPLEX64, SHAPE(3)), x.buffer), SPRY_ERROR_ARGUMENT,
          "complex64 float32");
  REFUSED(spry_cast(test_stream(), new_buffer(SPRY_INT8, SHAPE(4)), x.buffer), SPRY_ERROR_ARGUMENT, "[4] [3]");
  CHECK_ARRAY(x);
}

TEST_MAIN(CASE(from_and_to_every_dtype), CASE(rounding_truncation_and_wrapping),
          CASE(large_integers_do_not_pass_through_a_float), CASE(views_and_broadcasting),
          CASE(widening_in_place_reads_first), CASE(bad_casts))
