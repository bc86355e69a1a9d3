/* Launches of many kernels, dtypes and layouts in turn each get their own plan from the launch cache. */
#include "support/array.h"
#include "support/samples.h"

static void subtract_and_check(spry_kernel kernel, array *x, int k, array *y) {
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(x->buffer), spry_arg_i32(k), BUF(y->buffer))));
  for (int64_t at = 0; at < y->size; at++) array_set(y, at, real_number(broadcast_get(x, DIMS(*y), at).re - k));
  context("%s to %s", array_text(x), array_text(y));
  CHECK_ARRAY(*y);
}

static void dtypes_and_layouts_in_turn(void) {
  const spry_dtype dtypes[] = {SPRY_FLOAT32, SPRY_FLOAT64, SPRY_INT32};
  array x[6], y[6];
  for (size_t k = 0; k < COUNT(x); k++) {
    x[k] = strided_array(dtypes[k % 3], SHAPE(3, 3), STRIDES(k < 3 ? 3 : 1, k < 3 ? 1 : 3), 0);
    y[k] = packed_array(dtypes[k % 3], SHAPE(3, 3));
  }
  spry_kernel kernel = subtract();
  uint64_t loads = 0;
  for (int lap = 0; lap < 50 && !failures(); lap++) {
    for (size_t k = 0; k < COUNT(x); k++) subtract_and_check(kernel, &x[k], lap, &y[k]);
    if (lap == 0) loads = counter("kernel.loads");
  }
  CHECK_EQ(counter("kernel.loads"), loads);
}

static void more_sizes_than_the_cache_holds(void) {
  enum { SIZES = 1500 };
  spry_kernel kernel = subtract();
  array x = packed_array(SPRY_FLOAT32, SHAPE(SIZES)), y = packed_array(SPRY_FLOAT32, SHAPE(SIZES));
  for (int round = 0; round < (quick() ? 100 : 3 * SIZES) && !failures(); round++) {
    size_t mark = owned_mark();
    int64_t size = random_between(2, SIZES);
    array source = view_of(&x, SHAPE(size), STRIDES(1), 0), target = view_of(&y, SHAPE(size), STRIDES(1), 0);
    subtract_and_check(kernel, &source, round, &target);
    free_since(mark);
  }
}

static void a_cached_launch_refuses_what_a_first_one_does(void) {
  spry_kernel kernel = twice();
  spry_buffer x = one_to_four(), y = one_to_four(), freed = one_to_four();
  for (int lap = 0; lap < 3; lap++) OK(spry_launch(test_stream(), kernel, ARGS(BUF(freed), BUF(y))));
  OK(spry_buffer_free(freed));
  REFUSED(spry_launch(test_stream(), kernel, ARGS(BUF(freed), BUF(y))), SPRY_ERROR_HANDLE, "args[0] stale");
  BAD(spry_launch(test_stream(), kernel, ARGS(BUF(x), spry_arg_const_buffer(y))), "const output");
  BAD(spry_reduce(test_stream(), kernel, ARGS(BUF(x), BUF(y)), NO_AXES), "elementwise spry_launch");
  OK(spry_kernel_free(kernel));
  REFUSED(spry_launch(test_stream(), kernel, ARGS(BUF(x), BUF(y))), SPRY_ERROR_HANDLE, "kernel stale");
}

static void a_cached_launch_still_reads_an_overlapping_input_first(void) {
  spry_kernel kernel = new_kernel("T x", "T y", "y = x + 10");
  spry_buffer all = upload(SPRY_FLOAT64, SHAPE(12), (double[]){1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0});
  spry_buffer head = new_slice(all, 0, 0, 8, 1), tail = new_slice(all, 0, 4, 12, 1);
  for (int lap = 0; lap < 3; lap++)
    OK(spry_launch(test_stream(), kernel, ARGS(BUF(head), BUF(new_buffer(SPRY_FLOAT64, SHAPE(8))))));
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(head), BUF(tail))));
  CHECK_VALUES(tail, double, 11, 12, 13, 14, 15, 16, 17, 18);
}

/* Between two calls with the very same arguments, their plan may have run on others, by either way in. */
static void a_plan_that_ran_on_other_arguments_is_filled_in_again(void) {
  spry_kernel kernel = new_kernel("T k", "T y", "y += k");
  spry_buffer y = upload(SPRY_INT32, SHAPE(1), (int32_t[]){0}), z = upload(SPRY_INT32, SHAPE(1), (int32_t[]){0});
  for (int lap = 0; lap < 4; lap++) {
    for (int again = 0; again < 3; again++) OK(spry_launch(test_stream(), kernel, ARGS(spry_arg_i32(1), BUF(y))));
    if (lap % 2) OK(spry_launch(test_stream(), kernel, ARGS(spry_arg_i32(100), BUF(z))));
    else OK(spry_batch(test_stream(), ARGS(spry_command_launch(kernel), spry_arg_i32(100), BUF(z))));
  }
  CHECK_VALUES(y, int32_t, 12);
  CHECK_VALUES(z, int32_t, 400);
}

TEST_MAIN(CASE(a_plan_that_ran_on_other_arguments_is_filled_in_again), CASE(dtypes_and_layouts_in_turn),
          CASE(more_sizes_than_the_cache_holds), CASE(a_cached_launch_refuses_what_a_first_one_does),
          CASE(a_cached_launch_still_reads_an_overlapping_input_first))
