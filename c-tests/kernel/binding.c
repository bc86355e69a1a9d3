/* How arguments meet parameters: placeholders, scalars, broadcasting and sizes. */
#include <math.h>

#include "support/array.h"
#include "support/samples.h"

#define LAUNCH(kernel, ...) spry_launch(test_stream(), kernel, ARGS(__VA_ARGS__))

static void dtypes_must_match_exactly(void) {
  spry_kernel kernel = new_kernel("T left, int32 right", "T result", "result = left + right");
  spry_buffer f32 = new_buffer(SPRY_FLOAT32, SHAPE(3)), f64 = new_buffer(SPRY_FLOAT64, SHAPE(3));
  spry_buffer i32 = new_buffer(SPRY_INT32, SHAPE(3)), u32 = new_buffer(SPRY_UINT32, SHAPE(3));
  BAD(LAUNCH(kernel, BUF(f32), BUF(i32), BUF(f64)), "left float32 float64");
  BAD(LAUNCH(kernel, BUF(f32), BUF(u32), BUF(f32)), "right uint32 int32");
}

static void the_arguments_must_fit_the_parameters(void) {
  spry_kernel kernel = new_kernel("T x", "T result", "result = x + x");
  array x = packed_array(SPRY_FLOAT32, SHAPE(3));
  spry_arg buffer = BUF(x.buffer);
  BAD(spry_launch(test_stream(), kernel, NULL, 0), "0 2");
  BAD(LAUNCH(kernel, buffer), "1 2");
  BAD(LAUNCH(kernel, buffer, buffer, buffer), "3|size");
  BAD(LAUNCH(kernel, buffer, buffer, spry_arg_size(3)), "size");
  BAD(LAUNCH(kernel, buffer, spry_arg_f32(1)), "result buffer");
  BAD(LAUNCH(kernel, spry_arg_size(3), buffer), "size");
  BAD(LAUNCH(kernel, spry_arg_none(), buffer), "");
  BAD(LAUNCH(kernel, spry_arg_axis(0), buffer), "");
  BAD(LAUNCH(kernel, spry_arg_host(SPRY_FLOAT32, x.host, 3), buffer), "host");
  CHECK_ARRAY(x);
}

static void any_input_may_be_a_scalar_or_a_buffer(void) {
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(3), (float[]){1, 2, 4}), z = new_buffer(SPRY_FLOAT32, SHAPE(3));
  for (int lap = 0; lap < 2; lap++) {
    OK(LAUNCH(subtract(), BUF(x), spry_arg_f64(0.5), BUF(z)));
    CHECK_VALUES(z, float, 0.5, 1.5, 3.5);
    OK(LAUNCH(subtract(), spry_arg_i8(-1), BUF(x), BUF(z)));
    CHECK_VALUES(z, float, -2, -3, -5);
    OK(LAUNCH(subtract(), BUF(z), BUF(x), BUF(z)));
    CHECK_VALUES(z, float, -3, -5, -9);
  }
}

static void a_scalar_binds_a_placeholder_that_no_buffer_binds(void) {
  spry_kernel width = new_kernel("S s", "int32 y", "y = 100 * sizeof(S) + s");
  spry_buffer y = new_buffer(SPRY_INT32, RANK_0);
  OK(LAUNCH(width, spry_arg_i16(7), BUF(y)));
  CHECK_VALUES(y, int32_t, 207);
  OK(LAUNCH(width, spry_arg_f64(9), BUF(y)));
  CHECK_VALUES(y, int32_t, 809);
}

/* Mixed widths also test the padding of the argument block. */
static void scalars_of_every_dtype_arrive(void) {
  const char *inputs = "", *operation = "";
  spry_arg args[DTYPE_COUNT + 2];
  array seen = packed_array(SPRY_COMPLEX128, SHAPE(DTYPE_COUNT));
  for (int k = 0; k < DTYPE_COUNT; k++) {
    named_dtype type = DTYPES[k * 5 % DTYPE_COUNT];
    const char *value =
        is_complex(type.dtype) ? formatted("s%d.real(), s%d.imag()", k, k) : formatted("(double)s%d", k);
    inputs = formatted("%s%s%s s%d", inputs, k ? ", " : "", type.name, k);
    operation = formatted("%s seen[%d] = complex<double>(%s);", operation, k, value);
    array_set(&seen, k, type.dtype == SPRY_BOOL ? real_number(1) : random_number(type.dtype));
    args[k] = scalar_of(type.dtype, array_get(&seen, k));
  }
  args[DTYPE_COUNT] = BUF(seen.buffer);
  args[DTYPE_COUNT + 1] = spry_arg_size(1);
  OK(spry_launch(test_stream(), new_kernel(inputs, "raw complex128 seen", operation), args, COUNT(args)));
  CHECK_ARRAY(seen);
}

static void scalars_convert_up_to_their_limits(void) {
  spry_kernel kernel = new_kernel("int8 a, uint64 b, int64 c, float16 d", "raw int64 y",
                                  "y[0] = a; y[1] = b; y[2] = c; y[3] = (float)d");
  spry_buffer y = new_buffer(SPRY_INT64, SHAPE(4));
  OK(LAUNCH(kernel, spry_arg_i64(-128), spry_arg_u64(UINT64_MAX), spry_arg_u64(INT64_MAX), spry_arg_i32(2051), BUF(y),
            spry_arg_size(1)));
  CHECK_VALUES(y, int64_t, -128, -1, INT64_MAX, 2052);
  OK(LAUNCH(kernel, spry_arg_f32(127), spry_arg_bool(true), spry_arg_f64(-0x1p63), spry_arg_f64(2049 + 1e-9), BUF(y),
            spry_arg_size(1)));
  CHECK_VALUES(y, int64_t, 127, 1, INT64_MIN, 2050);
}

static void scalars_that_do_not_fit(void) {
  const struct {
    spry_dtype bound;
    spry_arg given;
    const char *words;
  } misfits[] = {
      {SPRY_INT8, spry_arg_i32(128), "128"},
      {SPRY_INT8, spry_arg_i32(-129), "-129"},
      {SPRY_UINT4, spry_arg_u8(16), "16"},
      {SPRY_UINT64, spry_arg_i8(-1), "-1"},
      {SPRY_INT64, spry_arg_u64(1ull << 63), "9223372036854775808"},
      {SPRY_INT64, spry_arg_f64(0x1p63), ""},
      {SPRY_UINT64, spry_arg_f64(0x1p64), ""},
      {SPRY_INT32, spry_arg_f32(2.5), "2.5"},
      {SPRY_INT32, spry_arg_f64(NAN), "nan"},
      {SPRY_INT32, spry_arg_f64(INFINITY), "inf"},
      {SPRY_BOOL, spry_arg_i32(2), "2"},
      {SPRY_FLOAT64, spry_arg_c64(1, 2), "complex"},
  };
  spry_kernel kernel = new_kernel("T amount", "T y", "y = amount");
  for (size_t k = 0; k < COUNT(misfits); k++) {
    context("misfit %zu", k);
    BAD(LAUNCH(kernel, misfits[k].given, BUF(new_buffer(misfits[k].bound, SHAPE(2)))),
        formatted("amount %s %s", name_of(misfits[k].bound), misfits[k].words));
  }
}

static void inputs_broadcast(void) {
  spry_buffer column = upload(SPRY_FLOAT32, SHAPE(2, 1), (float[]){10, 20});
  spry_buffer row = upload(SPRY_FLOAT32, SHAPE(3), (float[]){1, 2, 3}), z = new_buffer(SPRY_FLOAT32, SHAPE(2, 2, 3));
  OK(LAUNCH(subtract(), BUF(column), BUF(row), BUF(z)));
  CHECK_VALUES(z, float, 9, 8, 7, 19, 18, 17, 9, 8, 7, 19, 18, 17);
}

static void shapes_that_do_not_broadcast(void) {
  spry_kernel kernel = new_kernel("T left, T right", "T result", "result = left + right");
  spry_buffer three = new_buffer(SPRY_INT8, SHAPE(3)), four = new_buffer(SPRY_INT8, SHAPE(4));
  spry_buffer one = new_buffer(SPRY_INT8, SHAPE(1)), none = new_buffer(SPRY_INT8, SHAPE(0));
  BAD(LAUNCH(kernel, BUF(three), BUF(four), BUF(four)), "left|right [3] [4]");
  BAD(LAUNCH(kernel, BUF(three), BUF(three), BUF(four)), "[3] [4]");
  BAD(LAUNCH(kernel, BUF(three), BUF(none), BUF(none)), "[3] [0]");
  BAD(LAUNCH(kernel, BUF(three), BUF(three), BUF(one)), "result [1] [3]");
  BAD(LAUNCH(kernel, BUF(new_buffer(SPRY_INT8, SHAPE(2, 3))), BUF(three), BUF(three)), "result [3]");
}

static void a_broadcast_size_that_overflows(void) {
  spry_buffer one = new_buffer(SPRY_INT8, SHAPE(1));
  spry_buffer tall = new_view(one, SHAPE(1ll << 40, 1), STRIDES(0, 0), 0);
  spry_buffer wide = new_view(one, SHAPE(1ll << 40), STRIDES(0), 0);
  BAD(LAUNCH(new_kernel("T a, T b", "", ""), BUF(tall), BUF(wide)), "overflow|large");
}

static void a_size_stands_in_for_a_shape(void) {
  spry_kernel number_them = new_kernel("", "raw int64 y", "y[i] = 10 * _ind.size() + i");
  spry_buffer y = upload(SPRY_INT64, SHAPE(4), (int64_t[]){0, 0, 0, -1});
  OK(LAUNCH(number_them, BUF(y), spry_arg_size(3)));
  OK(LAUNCH(number_them, BUF(y), spry_arg_size(0)));
  BAD(LAUNCH(number_them, BUF(y)), "size");
  BAD(LAUNCH(number_them, BUF(y), spry_arg_size(UINT64_MAX)), "size|large|overflow");
  BAD(LAUNCH(number_them, spry_arg_i64(1), spry_arg_size(1)), "buffer");
  CHECK_VALUES(y, int64_t, 30, 31, 32, -1);
}

static void empty_arrays_run_nothing(void) {
  array z = packed_array(SPRY_FLOAT32, SHAPE(4, 0, 3));
  spry_buffer row = new_buffer(SPRY_FLOAT32, SHAPE(1, 3));
  uint64_t launches = counter("kernel.launches");
  OK(LAUNCH(subtract(), BUF(row), spry_arg_f32(1), BUF(z.buffer)));
  CHECK_EQ(counter("kernel.launches"), launches);
  CHECK_ARRAY(z);
}

static void an_empty_launch_owes_nothing_to_the_one_before(void) {
  spry_kernel set = new_kernel("T k", "T y", "y = k");
  OK(LAUNCH(set, spry_arg_i32(1), BUF(new_buffer(SPRY_UINT8, SHAPE(3)))));
  OK(LAUNCH(set, spry_arg_f32(-0.5), BUF(new_buffer(SPRY_FLOAT32, SHAPE(0)))));
}

/* Input k has weight k + 1, so that none can take another's place. The last two parameters are outputs. */
static void launch_with_parameters(int count, bool strided) {
  int64_t rows = 9, columns = 70;
  const char *inputs = "", *total = "0";
  spry_arg args[SPRY_MAX_PARAMETERS];
  array sum = packed_array(SPRY_FLOAT32, SHAPE(rows, columns)), negated = packed_array(SPRY_FLOAT32, DIMS(sum));
  for (int64_t at = 0; at < sum.size; at++) array_set(&sum, at, real_number(0));
  for (int k = 0; k < count - 2; k++) {
    array x = strided ? random_view(SPRY_FLOAT32, DIMS(sum)) : packed_array(SPRY_FLOAT32, DIMS(sum));
    bool scalar = k % 7 == 3;
    args[k] = scalar ? spry_arg_i32(k) : BUF(x.buffer);
    inputs = formatted("%s%sT x%d", inputs, k ? ", " : "", k);
    total = formatted("%s + %d * x%d", total, k + 1, k);
    for (int64_t at = 0; at < sum.size; at++) {
      array_set(&sum, at, real_number(array_get(&sum, at).re + (k + 1) * (scalar ? k : array_get(&x, at).re)));
      array_set(&negated, at, real_number(-array_get(&sum, at).re));
    }
  }
  args[count - 2] = BUF(sum.buffer);
  args[count - 1] = BUF(negated.buffer);
  spry_kernel kernel = new_kernel(inputs, "T sum, T negated", formatted("sum = %s; negated = -sum", total));
  OK(spry_launch(test_stream(), kernel, args, (size_t)count));
  CHECK_ARRAY(sum);
  CHECK_ARRAY(negated);
}

static void thirty_two_strided_parameters(void) { launch_with_parameters(32, true); }

static void sixty_four_parameters(void) { launch_with_parameters(64, false); }

static void sixty_five_parameters(void) {
  const char *inputs = "T x0";
  for (int k = 1; k < SPRY_MAX_PARAMETERS; k++) inputs = formatted("%s, T x%d", inputs, k);
  spry_kernel out;
  BAD(spry_kernel_create(inputs, "T y", "y = x0", NULL, &out), "parameters 64");
}

TEST_MAIN(CASE(dtypes_must_match_exactly), CASE(the_arguments_must_fit_the_parameters),
          CASE(any_input_may_be_a_scalar_or_a_buffer), CASE(a_scalar_binds_a_placeholder_that_no_buffer_binds),
          CASE(scalars_of_every_dtype_arrive), CASE(scalars_convert_up_to_their_limits), CASE(scalars_that_do_not_fit),
          CASE(inputs_broadcast), CASE(shapes_that_do_not_broadcast), CASE(a_broadcast_size_that_overflows),
          CASE(a_size_stands_in_for_a_shape), CASE(empty_arrays_run_nothing),
          CASE(an_empty_launch_owes_nothing_to_the_one_before), CASE(thirty_two_strided_parameters),
          CASE(sixty_four_parameters), CASE(sixty_five_parameters))
