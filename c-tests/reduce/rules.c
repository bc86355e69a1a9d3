/* Axes, output shapes, empty arrays, overlap and several outputs. */
#include "support/array.h"
#include "support/samples.h"

static spry_error *sum(spry_buffer x, spry_buffer y, const int32_t *axes, size_t axis_count) {
  spry_kernel kernel = new_reduction("T x", "T total", "x", "a + b", "total = a", "0");
  return spry_reduce(test_stream(), kernel, ARGS(BUF(x), BUF(y)), axes, axis_count);
}

static spry_buffer one_to_six(void) { return upload(SPRY_FLOAT32, SHAPE(2, 3), (float[]){1, 2, 3, 4, 5, 6}); }

static void outputs_lack_the_reduced_axes_or_keep_them(void) {
  spry_buffer x = one_to_six(), y;
  OK(sum(x, y = new_buffer(SPRY_FLOAT32, SHAPE(2)), AXES(1)));
  CHECK_VALUES(y, float, 6, 15);
  OK(sum(x, y = new_buffer(SPRY_FLOAT32, SHAPE(1, 3)), AXES(-2)));
  CHECK_VALUES(y, float, 5, 7, 9);
  OK(sum(x, y = new_buffer(SPRY_FLOAT32, RANK_0), AXES(1, 0)));
  CHECK_VALUES(y, float, 21);
  OK(sum(x, y = new_buffer(SPRY_FLOAT32, SHAPE(1, 1)), ALL_AXES));
  CHECK_VALUES(y, float, 21);
  OK(sum(x, y = new_buffer(SPRY_FLOAT32, SHAPE(2, 3)), NO_AXES));
  CHECK_VALUES(y, float, 1, 2, 3, 4, 5, 6);
}

static void bad_axes_and_output_shapes(void) {
  spry_buffer x = one_to_six(), y = pair(7, 7);
  BAD(sum(x, y, AXES(2)), "axis 2");
  BAD(sum(x, y, AXES(-3)), "axis -3");
  BAD(sum(x, y, AXES(1, -1)), "repeat|twice|once");
  BAD(sum(x, y, (int32_t[64]){0}, 64), "axes|axis");
  BAD(sum(x, y, AXES(0)), "total [2] [3]");
  BAD(sum(x, y, ALL_AXES), "total [2]");
  BAD(sum(x, new_buffer(SPRY_FLOAT32, SHAPE(1, 2)), AXES(1)), "total [2]");
  BAD(sum(x, new_view(y, SHAPE(2), STRIDES(0), 0), AXES(1)), "total overlap");
  BAD(sum(x, new_buffer(SPRY_FLOAT64, SHAPE(2)), AXES(1)), "float32 float64");
  CHECK_VALUES(y, float, 7, 7);
}

static void an_empty_axis_gives_the_identity(void) {
  spry_kernel product = new_reduction("T x", "T y", "x", "a * b", "y = 10 * a + _in_ind.size()", "1");
  spry_buffer empty = new_buffer(SPRY_INT32, SHAPE(3, 0)), y = upload(SPRY_INT32, SHAPE(3), (int32_t[]){7, 7, 7});
  OK(spry_reduce(test_stream(), product, ARGS(BUF(empty), BUF(new_slice(y, 0, 0, 0, 1))), AXES(0)));
  CHECK_VALUES(y, int32_t, 7, 7, 7);
  OK(spry_reduce(test_stream(), product, ARGS(BUF(empty), BUF(y)), AXES(1)));
  CHECK_VALUES(y, int32_t, 10, 10, 10);
}

static void scalars_raw_arguments_and_inputs_that_stretch_each_other(void) {
  spry_kernel kernel =
      new_reduction("T p, T q, T scale, raw T table", "T y", "p * q * table[_J]", "a + b", "y = scale * a", "0");
  spry_buffer column = upload(SPRY_INT32, SHAPE(2, 1), (int32_t[]){1, 2}), y = new_buffer(SPRY_INT32, SHAPE(2));
  spry_buffer row = upload(SPRY_INT32, SHAPE(3), (int32_t[]){1, 2, 3});
  spry_buffer table = upload(SPRY_INT32, SHAPE(4), (int32_t[]){100, 10, 1, 0});
  OK(spry_reduce(test_stream(), kernel, ARGS(BUF(column), BUF(row), spry_arg_f64(2), BUF(table), BUF(y)), AXES(1)));
  CHECK_VALUES(y, int32_t, 246, 492);
}

static void an_output_inside_its_input(void) {
  int64_t n = quick() ? 50 : 700;
  array x = packed_array(SPRY_FLOAT32, SHAPE(n, n)), last_row = view_of(&x, SHAPE(n), STRIDES(1), n * (n - 1));
  array before = snapshot(&x);
  for (int64_t row = 0; row < n; row++) {
    double total = 0;
    for (int64_t k = 0; k < n; k++) total += array_get(&before, row * n + k).re;
    array_set(&last_row, row, real_number(total));
  }
  OK(sum(x.buffer, last_row.buffer, AXES(1)));
  CHECK_ARRAY(x);
}

static void packed_outputs(void) {
  spry_kernel kernel = new_reduction("int32 x", "uint4 y", "x & 15", "a ^ b", "y = a", "0");
  array x = packed_array(SPRY_INT32, SHAPE(3001, 50)), y = strided_array(SPRY_UINT4, SHAPE(3001), STRIDES(1), 1);
  for (int64_t row = 0; row < y.size; row++) {
    int parity = 0;
    for (int64_t k = 0; k < 50; k++) parity ^= (int)array_get(&x, row * 50 + k).re & 15;
    array_set(&y, row, real_number(parity));
  }
  OK(spry_reduce(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(y.buffer)), AXES(1)));
  CHECK_ARRAY(y);
}

static double along(const array *matrix, int32_t axis, int64_t output, int64_t position) {
  return array_get(matrix, axis ? output * matrix->shape[1] + position : position * matrix->shape[1] + output).re;
}

static void argmax_finds_the_first_of_equals(void) {
  spry_kernel_options options = kernel_options("argmax",
                                               "struct best { T value; long long index; };\n"
                                               "best better(best a, best b) {\n"
                                               "  bool first = a.value == b.value && a.index < b.index;\n"
                                               "  return a.value > b.value || first ? a : b;\n"
                                               "}");
  options.reduce_type = "best";
  spry_kernel argmax = new_reduction_with("T x", "T most, int64 where", "best{x, _J}", "better(a, b)",
                                          "most = a.value; where = a.index", "best{-1000, -1}", options);
  array x = strided_array(SPRY_FLOAT32, SHAPE(quick() ? 301 : 30011, 7), STRIDES(-7, 1), 0);
  for (int32_t axis = 0; axis < 2; axis++) {
    array most = packed_array(SPRY_FLOAT32, SHAPE(x.shape[1 - axis])), where = packed_array(SPRY_INT64, DIMS(most));
    for (int64_t k = 0; k < most.size; k++) {
      int64_t best = 0;
      for (int64_t j = 1; j < x.shape[axis]; j++) best = along(&x, axis, k, j) > along(&x, axis, k, best) ? j : best;
      array_set(&most, k, real_number(along(&x, axis, k, best)));
      array_set(&where, k, real_number((double)best));
    }
    OK(spry_reduce(test_stream(), argmax, ARGS(BUF(x.buffer), BUF(most.buffer), BUF(where.buffer)), &axis, 1));
    CHECK_ARRAY(most);
    CHECK_ARRAY(where);
  }
}

/* Chan's pairwise update, in an accumulator that has constructors and an odd size. */
static void mean_with_variance(void) {
  spry_kernel_options options = kernel_options(
      "moments",
      "struct moments {\n"
      "  float count, mean, spread;\n"
      "  __device__ moments() : count(0), mean(0), spread(0) {}\n"
      "  __device__ moments(float c, float m, float s) : count(c), mean(m), spread(s) {}\n"
      "};\n"
      "__device__ moments merge(const moments &a, const moments &b) {\n"
      "  float count = a.count + b.count, gap = b.mean - a.mean, share = count ? b.count / count : 0;\n"
      "  return moments(count, a.mean + gap * share, a.spread + b.spread + gap * gap * a.count * share);\n"
      "}");
  options.reduce_type = "moments";
  spry_kernel kernel = new_reduction_with("T x", "T mean, T variance", "moments(1, x + 1000, 0)", "merge(a, b)",
                                          "mean = a.mean; variance = a.spread / a.count", "moments()", options);
  array x = packed_array(SPRY_FLOAT32, SHAPE(37, quick() ? 203 : 20003));
  for (int32_t axis = 0; axis < 2; axis++) {
    array mean = packed_array(SPRY_FLOAT32, SHAPE(x.shape[1 - axis])),
          variance = packed_array(SPRY_FLOAT32, DIMS(mean));
    for (int64_t k = 0; k < mean.size; k++) {
      double total = 0, squares = 0, count = (double)x.shape[axis];
      for (int64_t j = 0; j < x.shape[axis]; j++) {
        total += along(&x, axis, k, j);
        squares += along(&x, axis, k, j) * along(&x, axis, k, j);
      }
      array_set(&mean, k, real_number(total / count + 1000));
      array_set(&variance, k, real_number(squares / count - total * total / count / count));
    }
    OK(spry_reduce(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(mean.buffer), BUF(variance.buffer)), &axis, 1));
    CHECK_ARRAY_NEAR(mean, 1e-5);
    CHECK_ARRAY_NEAR(variance, 1e-4);
  }
}

TEST_MAIN(CASE(outputs_lack_the_reduced_axes_or_keep_them), CASE(bad_axes_and_output_shapes),
          CASE(an_empty_axis_gives_the_identity), CASE(scalars_raw_arguments_and_inputs_that_stretch_each_other),
          CASE(an_output_inside_its_input), CASE(packed_outputs), CASE(argmax_finds_the_first_of_equals),
          CASE(mean_with_variance))
