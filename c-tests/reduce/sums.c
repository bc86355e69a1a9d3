/* Long sums are accurate and repeatable, whatever their shape and however the work is shared out. */
#include "support/array.h"

static spry_kernel sum(void) { return new_reduction("T x", "T y", "x", "a + b", "y = a", "0"); }

static float *fractions(int64_t count) {
  float *values = scratch((size_t)count * sizeof *values);
  for (int64_t k = 0; k < count; k++) values[k] = (float)random_uniform(0, 1);
  return values;
}

static void check_sums(const float *values, int64_t rows, int64_t columns, int32_t axis) {
  context("%lld x %lld, axis %d", (long long)rows, (long long)columns, axis);
  size_t mark = owned_mark();
  int64_t outputs = axis ? rows : columns;
  double *expected = scratch((size_t)outputs * sizeof *expected);
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t column = 0; column < columns; column++)
      expected[axis ? row : column] += values[row * columns + column];
  }
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(rows, columns), values), y = new_buffer(SPRY_FLOAT32, &outputs, 1);
  OK(spry_fill(test_stream(), y, spry_arg_f32(-1)));
  OK(spry_reduce(test_stream(), sum(), ARGS(BUF(x), BUF(y)), &axis, 1));
  const float *first = download(y);
  for (int64_t k = 0; k < outputs && CHECK_NEAR(first[k], expected[k], 1e-6);) k++;

  const char *threads[] = {"1", "3", "16"};
  for (size_t k = 0; k < COUNT(threads); k++) {
    set_setting("cpu.threads", threads[k]);
    OK(spry_reduce(test_stream(), sum(), ARGS(BUF(x), BUF(y)), &axis, 1));
    CHECK_BYTES(y, first, (size_t)outputs * sizeof *first);
  }
  free_since(mark);
}

static void tall_wide_and_square(void) {
  int64_t n = quick() ? 1 << 14 : on_gpu() ? 1 << 24 : 1 << 21;
  const float *values = fractions(3 * n + 3);
  const int64_t shapes[][2] = {{3, n}, {n, 3}, {3, n + 1}, {1024, n / 512}, {1023, n / 512 + 1}, {n / 32, 33}};
  for (size_t k = 0; k < 2 * COUNT(shapes); k++) check_sums(values, shapes[k / 2][0], shapes[k / 2][1], (int32_t)k % 2);
}

static void lengths_around_every_power_of_two(void) {
  int largest = quick() ? 11 : 18;
  const float *values = fractions(5 * ((1 << largest) + 1));
  for (int power = 2; power <= largest; power++) {
    for (int64_t length = (1 << power) - 1; length <= (1 << power) + 1; length++) {
      check_sums(values, 5, length, 1);
      check_sums(values, length, 5, 0);
    }
  }
}

/* One running float32 total of ones would stop at 2^24, and one of tenths drifts long before. */
static void a_long_sum_does_not_stall_or_drift(void) {
  int64_t count = quick() ? 1 << 18 : 1 << 26;
  spry_buffer tenths = new_buffer(SPRY_FLOAT32, SHAPE(count));
  OK(spry_fill(test_stream(), tenths, spry_arg_f32(0.1f)));
  for (int64_t columns = 1; columns <= 64; columns *= 8) {
    context("%d columns", (int)columns);
    spry_buffer x = new_view(tenths, SHAPE(count / columns, columns), STRIDES(columns, 1), 0);
    spry_buffer y = new_buffer(SPRY_FLOAT32, SHAPE(columns));
    OK(spry_reduce(test_stream(), sum(), ARGS(BUF(x), BUF(y)), AXES(0)));
    CHECK_NEAR(*(float *)download(y), (double)0.1f * (double)(count / columns), 1e-5);
  }
}

static void sixteen_bit_floats_accumulate_in_float(void) {
  const spry_dtype dtypes[] = {SPRY_FLOAT16, SPRY_BFLOAT16};
  for (size_t k = 0; k < COUNT(dtypes); k++) {
    /* Any partial sum of the first half is beyond float16, and beyond what bfloat16 can add 1 to. */
    array x = packed_array(dtypes[k], SHAPE(20001)), y = packed_array(dtypes[k], RANK_0);
    for (int64_t at = 0; at < x.size; at++) array_set(&x, at, real_number(at == 77 ? 1 : at <= 10000 ? 1024 : -1024));
    push(&x);
    array_set(&y, 0, real_number(1));
    OK(spry_reduce(test_stream(), sum(), ARGS(BUF(x.buffer), BUF(y.buffer)), ALL_AXES));
    CHECK_ARRAY(y);
  }
}

static void sum_on_own_stream(int thread, void *unused) {
  (void)unused;
  int64_t count = quick() ? 1 << 14 : 1 << 20;
  spry_stream stream = new_stream(NULL);
  spry_buffer x = new_buffer(SPRY_FLOAT32, &count, 1), y = new_buffer(SPRY_FLOAT32, RANK_0);
  OK(spry_fill(stream, x, spry_arg_i32(thread + 1)));
  for (int lap = 0; lap < 20; lap++) {
    float total = 0;
    OK(spry_reduce(stream, sum(), ARGS(BUF(x), BUF(y)), ALL_AXES));
    OK(spry_buffer_to_host(stream, y, &total, sizeof total));
    CHECK_EQ(total, (thread + 1) * count);
  }
}

static void streams_do_not_share_partial_sums(void) { in_threads(4, sum_on_own_stream, NULL); }

TEST_MAIN(CASE(tall_wide_and_square), CASE(lengths_around_every_power_of_two), CASE(a_long_sum_does_not_stall_or_drift),
          CASE(sixteen_bit_floats_accumulate_in_float), CASE(streams_do_not_share_partial_sums))
