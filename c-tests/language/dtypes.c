/* Every dtype as a kernel's buffer and scalar, the rounding of the 16-bit floats, and packed integers. */
#include <math.h>

#include "support/array.h"

static number sum_of(spry_dtype dtype, number x, number y) {
  return dtype == SPRY_BOOL ? real_number(x.re || y.re) : (number){x.re + y.re, x.im + y.im};
}

static void every_dtype_by_name_and_placeholder(void) {
  for (size_t d = 0; d < DTYPE_COUNT; d++) {
    spry_dtype dtype = DTYPES[d].dtype;
    context("%s", DTYPES[d].name);
    array x = packed_array(dtype, SHAPE(77)), y = packed_array(dtype, SHAPE(77));
    number scalar = random_number(dtype);
    spry_kernel kernel = new_kernel(formatted("%s x, T s", DTYPES[d].name), "T y", "T sum = x + s; y = sum");
    if (!OK(spry_launch(test_stream(), kernel, ARGS(BUF(x.buffer), scalar_of(dtype, scalar), BUF(y.buffer))))) continue;
    for (int64_t k = 0; k < y.size; k++) array_set(&y, k, sum_of(dtype, array_get(&x, k), scalar));
    CHECK_ARRAY(y);
  }
}

static void integers_keep_their_width_and_sign(void) {
  spry_buffer y = new_buffer(SPRY_INT64, SHAPE(4));
  spry_kernel kernel = new_kernel("int8 a, uint8 b, int64 c, uint64 d", "raw int64 y",
                                  "y[0] = a; y[1] = b + b; y[2] = c + 1; y[3] = d >> 1");
  REQUIRE(OK(spry_launch(test_stream(), kernel,
                         ARGS(spry_arg_i8(-128), spry_arg_u8(255), spry_arg_i64(INT64_MIN), spry_arg_u64(UINT64_MAX),
                              BUF(y), spry_arg_size(1)))));
  CHECK_VALUES(y, int64_t, -128, 510, INT64_MIN + 1, INT64_MAX);
}

static const spry_dtype HALVES[] = {SPRY_FLOAT16, SPRY_BFLOAT16};
enum { PATTERNS = 65536 };

static void check_same_values(spry_dtype dtype, spry_buffer buffer, const void *want, int64_t count) {
  const void *got = download(buffer);
  for (int64_t k = 0; k < count; k++) {
    double found = load_number(dtype, got, k).re, expected = load_number(dtype, want, k).re;
    bool same = isnan(expected) ? isnan(found) : found == expected && !signbit(found) == !signbit(expected);
    REQUIRE(CHECKF(same, "element %d is %a, not %a", (int)k, found, expected));
  }
}

static void check_conversion(spry_dtype from, const void *data, spry_dtype to, int64_t count) {
  context("%s to %s", name_of(from), name_of(to));
  void *want = scratch(dtype_bytes(to, count));
  for (int64_t k = 0; k < count; k++) store_number(to, want, k, load_number(from, data, k));
  spry_buffer y = new_buffer(to, SHAPE(count));
  spry_kernel kernel = new_kernel("A x", "B y", "y = x");
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(upload(from, SHAPE(count), data)), BUF(y)))));
  check_same_values(to, y, want, count);
}

static uint16_t *every_pattern(void) {
  uint16_t *patterns = scratch(PATTERNS * sizeof *patterns);
  for (int k = 0; k < PATTERNS; k++) patterns[k] = (uint16_t)k;
  return patterns;
}

static void every_16_bit_value_widens_exactly(void) {
  for (size_t h = 0; h < COUNT(HALVES); h++) check_conversion(HALVES[h], every_pattern(), SPRY_FLOAT32, PATTERNS);
  check_conversion(SPRY_BFLOAT16, every_pattern(), SPRY_FLOAT16, PATTERNS);
}

/* Each value, the midpoint after it, and the midpoint's neighbours, which a conversion through float gets wrong. */
static void narrowing_rounds_once_to_nearest_even(void) {
  const uint16_t *patterns = every_pattern();
  for (size_t h = 0; h < COUNT(HALVES); h++) {
    double *doubles = scratch(4 * PATTERNS * sizeof *doubles);
    float *floats = scratch(4 * PATTERNS * sizeof *floats);
    for (int k = 0; k < PATTERNS; k++) {
      double value = load_number(HALVES[h], patterns, k).re,
             next = load_number(HALVES[h], patterns, (k + 1) % PATTERNS).re;
      if (isinf(next)) next = 2 * value - load_number(HALVES[h], patterns, k - 1).re;
      double middle = (value + next) / 2;
      memcpy(doubles + 4 * k, (double[]){value, middle, nextafter(middle, 0), nextafter(middle, next)}, 32);
      memcpy(floats + 4 * k, (float[]){value, middle, nextafterf(middle, 0), nextafterf(middle, next)}, 16);
    }
    check_conversion(SPRY_FLOAT64, doubles, HALVES[h], 4 * PATTERNS);
    check_conversion(SPRY_FLOAT32, floats, HALVES[h], 4 * PATTERNS);
  }
  const int32_t integers[] = {0, -3, 257, 0x1010001, -0x1010001, INT32_MAX};
  check_conversion(SPRY_INT32, integers, SPRY_BFLOAT16, COUNT(integers));
}

static void half_floats_compute_in_float(void) {
  spry_kernel kernel =
      new_kernel("T x", "T y", "T t = 0; t += (x * x + 1 - x * x) * sqrt(x); y = x > 0 ? max(t, (T)1) : x");
  for (size_t h = 0; h < COUNT(HALVES); h++) {
    array x = packed_array(HALVES[h], SHAPE(1)), y = packed_array(HALVES[h], SHAPE(1));
    array_set(&x, 0, real_number(1024));
    push(&x);
    REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(y.buffer)))));
    array_set(&y, 0, real_number(32));
    CHECK_ARRAY(y);
  }
}

static void packed_integers_have_their_low_bits_first(void) {
  const uint8_t packed[] = {0x21, 0xf8, 0x07};
  spry_kernel unpack = new_kernel("T x", "int8 y", "y = x");
  spry_buffer y = new_buffer(SPRY_INT8, SHAPE(5));
  REQUIRE(OK(spry_launch(test_stream(), unpack, ARGS(BUF(upload(SPRY_INT4, SHAPE(5), packed)), BUF(y)))));
  CHECK_VALUES(y, int8_t, 1, 2, -8, -1, 7);
  REQUIRE(OK(spry_launch(test_stream(), unpack, ARGS(BUF(upload(SPRY_UINT4, SHAPE(5), packed)), BUF(y)))));
  CHECK_VALUES(y, int8_t, 1, 2, 8, 15, 7);

  spry_buffer counted = new_buffer(SPRY_UINT4, SHAPE(6));
  REQUIRE(OK(spry_launch(test_stream(), new_kernel("", "uint4 y", "y = 13 + i"), ARGS(BUF(counted)))));
  CHECK_VALUES(counted, uint8_t, 0xed, 0x0f, 0x21);
}

/* Different threads write the two halves of a byte, and the gaps must keep their values. */
static void packed_views_share_bytes(void) {
  const int64_t side = quick() ? 33 : 601;
  array x = strided_array(SPRY_INT4, SHAPE(side, side), STRIDES(-2 * side, 2), 1);
  array y = strided_array(SPRY_INT4, SHAPE(side, side), STRIDES(1, side + 2), 3);
  REQUIRE(OK(spry_launch(test_stream(), new_kernel("int4 x", "int4 y", "y += x"), ARGS(BUF(x.buffer), BUF(y.buffer)))));
  for (int64_t k = 0; k < y.size; k++) array_set(&y, k, sum_of(SPRY_INT4, array_get(&x, k), array_get(&y, k)));
  CHECK_ARRAY(y);
}

static void packed_integers_as_raw_arguments(void) {
  array x = packed_array(SPRY_INT4, SHAPE(101)), y = packed_array(SPRY_INT4, SHAPE(101));
  spry_kernel kernel = new_kernel("raw int4 x", "raw int4 y", "y[100 - i] = x[i] / 2");
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(y.buffer), spry_arg_size(101)))));
  for (int64_t k = 0; k < 101; k++) array_set(&y, 100 - k, real_number(trunc(array_get(&x, k).re / 2)));
  CHECK_ARRAY(y);
}

TEST_MAIN(CASE(every_dtype_by_name_and_placeholder), CASE(integers_keep_their_width_and_sign),
          CASE(every_16_bit_value_widens_exactly), CASE(narrowing_rounds_once_to_nearest_even),
          CASE(half_floats_compute_in_float), CASE(packed_integers_have_their_low_bits_first),
          CASE(packed_views_share_bytes), CASE(packed_integers_as_raw_arguments))
