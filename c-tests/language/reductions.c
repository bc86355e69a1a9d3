/* What the texts of a reduction can say. */
#include <math.h>

#include "support/array.h"

enum { ROWS = 37, COLUMNS = 1030 };

/* The element at step `along` of the reduction over `axis` that gives output `out`. */
static double at(const array *x, int axis, int64_t out, int64_t along) {
  return array_get(x, axis ? out * COLUMNS + along : along * COLUMNS + out).re;
}

static void argmax_with_a_struct_and_two_outputs(void) {
  spry_kernel_options options =
      kernel_options("argmax",
                     "struct best { T value; long long index; };\n"
                     "__device__ best better(best a, best b) {\n"
                     "  return a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b;\n"
                     "}");
  options.reduce_type = "best";
  spry_kernel kernel = new_reduction_with("T x", "T most, int64 where", "best{x, _J}", "better(a, b)",
                                          "most = a.value; where = a.index", "best{-INFINITY, LLONG_MAX}", options);
  array x = packed_array(SPRY_FLOAT32, SHAPE(ROWS, COLUMNS));
  for (int axis = 0; axis < 2; axis++) {
    array most = packed_array(SPRY_FLOAT32, &x.shape[!axis], 1), where = packed_array(SPRY_INT64, &x.shape[!axis], 1);
    REQUIRE(
        OK(spry_reduce(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(most.buffer), BUF(where.buffer)), AXES(axis))));
    for (int64_t out = 0; out < most.size; out++) {
      int64_t best = 0;
      for (int64_t k = 1; k < x.shape[axis]; k++) best = at(&x, axis, out, k) > at(&x, axis, out, best) ? k : best;
      array_set(&most, out, real_number(at(&x, axis, out, best)));
      array_set(&where, out, real_number(best));
    }
    CHECK_ARRAY(most);
    CHECK_ARRAY(where);
  }
}

static void mean_with_variance(void) {
  spry_kernel_options options =
      kernel_options("moments",
                     "struct moments {\n"
                     "  double count, mean, squares;\n"
                     "  __device__ moments() : count(0), mean(0), squares(0) {}\n"
                     "  __device__ moments(double x) : count(1), mean(x), squares(0) {}\n"
                     "};\n"
                     "__device__ moments merge(moments a, const moments &b) {\n"
                     "  double gap = b.mean - a.mean, share = b.count / max(a.count + b.count, 1.0);\n"
                     "  a.squares += b.squares + gap * gap * a.count * share;\n"
                     "  a.mean += gap * share;\n"
                     "  a.count += b.count;\n"
                     "  return a;\n"
                     "}");
  options.reduce_type = "moments";
  spry_kernel kernel = new_reduction_with("T x", "T mean, T variance", "moments(x)", "merge(a, b)",
                                          "mean = a.mean, variance = a.squares / a.count", "", options);
  array x = packed_array(SPRY_FLOAT32, SHAPE(ROWS, COLUMNS));
  for (int axis = 0; axis < 2; axis++) {
    array mean = packed_array(SPRY_FLOAT32, &x.shape[!axis], 1), variance = packed_array(SPRY_FLOAT32, DIMS(mean));
    REQUIRE(OK(
        spry_reduce(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(mean.buffer), BUF(variance.buffer)), AXES(axis))));
    for (int64_t out = 0; out < mean.size; out++) {
      double sum = 0, squares = 0, count = (double)x.shape[axis];
      for (int64_t k = 0; k < count; k++) sum += at(&x, axis, out, k);
      for (int64_t k = 0; k < count; k++) squares += pow(at(&x, axis, out, k) - sum / count, 2);
      array_set(&mean, out, real_number(sum / count));
      array_set(&variance, out, real_number(squares / count));
    }
    CHECK_ARRAY_NEAR(mean, 1e-6);
    CHECK_ARRAY_NEAR(variance, 1e-6);
  }
}

/* Weighting by x ties each index to its element, so that a permutation of the indices shows. */
static void indices_and_counts_are_cupys_on_any_layout(void) {
  spry_kernel kernel = new_reduction("int64 x", "int64 y", "x * (_J + 1000 * _j)", "a + b",
                                     "y = a + 100000000LL * _in_ind.size() + 100000000000LL * _out_ind.size()", "0");
  const int64_t layouts[][3] = {{20, 4, 1}, {1, -3, 15}};
  for (size_t k = 0; k < COUNT(layouts); k++) {
    array x = strided_array(SPRY_INT64, SHAPE(3, 5, 4), layouts[k], 3, 0), y = packed_array(SPRY_INT64, SHAPE(5));
    context("%s", array_text(&x));
    REQUIRE(OK(spry_reduce(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(y.buffer)), AXES(0, 2))));
    for (int out = 0; out < 5; out++) {
      double total = 60e8 + 5e11;
      for (int J = 0; J < 12; J++) total += array_get(&x, J / 4 * 20 + out * 4 + J % 4).re * (J + 1000 * (J * 5 + out));
      array_set(&y, out, real_number(total));
    }
    CHECK_ARRAY(y);
  }
}

static void parameters_may_be_called_a_and_b(void) {
  const float left[] = {1, 2, 3, 4, 5, 6}, right[] = {1, 10, 100};
  spry_buffer y = new_buffer(SPRY_FLOAT32, SHAPE(2, 1));
  spry_kernel kernel = new_reduction("T a, T b", "T y", "a * b", "a + b", "y = a", "0");
  spry_buffer a = upload(SPRY_FLOAT32, SHAPE(2, 3), left), b = upload(SPRY_FLOAT32, SHAPE(3), right);
  REQUIRE(OK(spry_reduce(test_stream(), kernel, ARGS(BUF(a), BUF(b), BUF(y)), AXES(-1))));
  CHECK_VALUES(y, float, 321, 654);
}

static void scalars_and_raw_arguments_take_part(void) {
  const int32_t picks[] = {2, 0, 2}, table[] = {5, 7, 11};
  spry_buffer y = new_buffer(SPRY_INT32, RANK_0);
  spry_kernel kernel = new_reduction("T x, raw T table, T k", "T y", "table[x] + k", "a * b", "y = a - k", "1");
  spry_arg x = BUF(upload(SPRY_INT32, SHAPE(3), picks)), lookup = BUF(upload(SPRY_INT32, SHAPE(3), table));
  REQUIRE(OK(spry_reduce(test_stream(), kernel, ARGS(x, lookup, spry_arg_i32(1), BUF(y)), ALL_AXES)));
  CHECK_VALUES(y, int32_t, 12 * 6 * 12 - 1);
}

static void an_empty_reduction_gives_the_identity(void) {
  spry_buffer y = new_buffer(SPRY_FLOAT32, SHAPE(2));
  spry_kernel kernel = new_reduction("T x", "T y", "x", "min(a, b)", "y = -a", "INFINITY");
  REQUIRE(OK(spry_reduce(test_stream(), kernel, ARGS(BUF(new_buffer(SPRY_FLOAT32, SHAPE(2, 0))), BUF(y)), AXES(1))));
  CHECK_VALUES(y, float, -INFINITY, -INFINITY);
}

static void check_sum_of_ones(spry_dtype dtype, const char *reduce_type, int64_t count, double want) {
  context("%s", name_of(dtype));
  array x = packed_array(dtype, SHAPE(count)), y = packed_array(dtype, RANK_0);
  for (int64_t k = 0; k < count; k++) array_set(&x, k, real_number(1));
  push(&x);
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.reduce_type = reduce_type;
  spry_kernel kernel = new_reduction_with("T x", "T y", "x", "a + b", "y = a / 1000", "0", options);
  REQUIRE(OK(spry_reduce(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(y.buffer)), ALL_AXES)));
  array_set(&y, 0, real_number(want));
  CHECK_ARRAY(y);
}

static void accumulators_can_be_wider_than_the_output(void) {
  check_sum_of_ones(SPRY_FLOAT16, NULL, 100000, 100);
  check_sum_of_ones(SPRY_UINT8, "int32", 100000, 100);
  check_sum_of_ones(SPRY_INT8, "unsigned long long", 100000, 100);
  check_sum_of_ones(SPRY_COMPLEX64, "T", 100000, 100);
}

TEST_MAIN(CASE(argmax_with_a_struct_and_two_outputs), CASE(mean_with_variance),
          CASE(indices_and_counts_are_cupys_on_any_layout), CASE(parameters_may_be_called_a_and_b),
          CASE(scalars_and_raw_arguments_take_part), CASE(an_empty_reduction_gives_the_identity),
          CASE(accumulators_can_be_wider_than_the_output))
