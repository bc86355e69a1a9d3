/* spry_sum, spry_min and spry_max. */
#include <math.h>

#include "support/array.h"

typedef spry_error *(*reducer)(spry_stream, spry_buffer, spry_buffer, const int32_t *, size_t);

static number combine(reducer call, number a, number b) {
  if (call == spry_sum) return (number){a.re + b.re, a.im + b.im};
  if (isnan(a.re) || isnan(b.re)) return real_number(NAN);
  return (a.re < b.re) == (call == spry_min) ? a : b;
}

/* Reduces one axis of a matrix. */
static void reduce_and_check(reducer call, array in, int32_t axis, spry_dtype out_dtype) {
  context("%s, axis %d, to %s", array_text(&in), axis, name_of(out_dtype));
  array out = packed_array(out_dtype, SHAPE(in.shape[1 - axis]));
  int64_t along = axis ? 1 : in.shape[1], across = axis ? in.shape[1] : 1;
  for (int64_t k = 0; k < out.size; k++) {
    number total = array_get(&in, k * across);
    for (int64_t j = 1; j < in.shape[axis]; j++) total = combine(call, total, array_get(&in, k * across + j * along));
    array_set(&out, k, total);
  }
  OK(call(test_stream(), in.buffer, out.buffer, &axis, 1));
  CHECK_ARRAY(out);
}

static void sums_accumulate_in_the_outputs_dtype(void) {
  const spry_dtype pairs[][2] = {
      {SPRY_BOOL, SPRY_INT32},      {SPRY_INT4, SPRY_INT16},          {SPRY_UINT8, SPRY_UINT64},
      {SPRY_INT8, SPRY_INT8},       {SPRY_FLOAT16, SPRY_FLOAT16},     {SPRY_BFLOAT16, SPRY_BFLOAT16},
      {SPRY_FLOAT32, SPRY_FLOAT64}, {SPRY_COMPLEX64, SPRY_COMPLEX64},
  };
  for (size_t k = 0; k < COUNT(pairs); k++) {
    reduce_and_check(spry_sum, packed_array(pairs[k][0], SHAPE(301, 203)), (int32_t)k % 2, pairs[k][1]);
  }
}

static void a_wider_sum_keeps_what_the_input_dtype_would_lose(void) {
  spry_buffer total = new_buffer(SPRY_FLOAT64, RANK_0);
  OK(spry_sum(test_stream(), upload(SPRY_FLOAT32, SHAPE(3), (float[]){0x1p40f, 1, 2}), total, ALL_AXES));
  CHECK_VALUES(total, double, 0x1p40 + 3);
}

static void sixteen_bit_sums_accumulate_in_float(void) {
  spry_buffer ones = new_buffer(SPRY_FLOAT16, SHAPE(60000)), total = new_buffer(SPRY_FLOAT16, RANK_0);
  OK(spry_fill(test_stream(), ones, spry_arg_i32(1)));
  OK(spry_sum(test_stream(), ones, total, ALL_AXES));
  CHECK_VALUES(total, uint16_t, to_float16(60000));
}

/* All of one sign, which a wrong identity of 0 would beat. */
static array one_signed(spry_dtype dtype, double sign) {
  array values = packed_array(dtype, SHAPE(67, 5));
  for (int64_t k = 0; k < values.size; k++) array_set(&values, k, real_number(sign * (double)random_between(1, 7)));
  push(&values);
  return values;
}

static void min_and_max_of_each_kind_of_dtype(void) {
  const spry_dtype dtypes[] = {SPRY_INT4, SPRY_INT64, SPRY_BFLOAT16, SPRY_UINT32, SPRY_BOOL};
  for (size_t k = 0; k < COUNT(dtypes); k++) {
    reduce_and_check(spry_min, one_signed(dtypes[k], 1), 1, dtypes[k]);
    reduce_and_check(spry_max, one_signed(dtypes[k], is_unsigned(dtypes[k]) ? 0 : -1), 1, dtypes[k]);
  }
}

static void min_and_max_propagate_nan_and_keep_infinities(void) {
  array x = packed_array(SPRY_FLOAT32, SHAPE(6, 5001));
  array_set(&x, 0, real_number(NAN));
  array_set(&x, 5001 + 2500, real_number(NAN));
  array_set(&x, 3 * 5001 - 1, real_number(NAN));
  for (int64_t k = 3 * 5001; k < 5 * 5001; k++) array_set(&x, k, real_number(k < 4 * 5001 ? INFINITY : -INFINITY));
  push(&x);
  for (int32_t axis = 0; axis < 2; axis++) {
    reduce_and_check(spry_min, x, axis, SPRY_FLOAT32);
    reduce_and_check(spry_max, x, axis, SPRY_FLOAT32);
  }
}

static void empty_axes(void) {
  spry_buffer empty = new_buffer(SPRY_FLOAT32, SHAPE(2, 0)), pair = upload(SPRY_FLOAT32, SHAPE(2), (float[]){7, 7});
  REFUSED(spry_min(test_stream(), empty, pair, AXES(1)), SPRY_ERROR_ARGUMENT, "empty|length");
  REFUSED(spry_max(test_stream(), empty, pair, AXES(1)), SPRY_ERROR_ARGUMENT, "empty|length");
  OK(spry_max(test_stream(), empty, new_buffer(SPRY_FLOAT32, SHAPE(0)), AXES(0)));
  CHECK_VALUES(pair, float, 7, 7);
  OK(spry_sum(test_stream(), empty, pair, AXES(1)));
  CHECK_VALUES(pair, float, 0, 0);
}

static void bad_dtypes(void) {
  spry_buffer pairs = new_buffer(SPRY_COMPLEX64, SHAPE(4)), real = new_buffer(SPRY_FLOAT32, RANK_0);
  spry_buffer pair = new_buffer(SPRY_COMPLEX64, RANK_0), integers = new_buffer(SPRY_INT32, SHAPE(4));
  REFUSED(spry_min(test_stream(), pairs, pair, ALL_AXES), SPRY_ERROR_ARGUMENT, "complex");
  REFUSED(spry_max(test_stream(), pairs, pair, ALL_AXES), SPRY_ERROR_ARGUMENT, "complex");
  REFUSED(spry_sum(test_stream(), pairs, real, ALL_AXES), SPRY_ERROR_ARGUMENT, "complex");
  REFUSED(spry_max(test_stream(), integers, real, ALL_AXES), SPRY_ERROR_ARGUMENT, "int32 float32");
}

TEST_MAIN(CASE(sums_accumulate_in_the_outputs_dtype), CASE(a_wider_sum_keeps_what_the_input_dtype_would_lose),
          CASE(sixteen_bit_sums_accumulate_in_float), CASE(min_and_max_of_each_kind_of_dtype),
          CASE(min_and_max_propagate_nan_and_keep_infinities), CASE(empty_axes), CASE(bad_dtypes))
