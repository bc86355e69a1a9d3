/* Primitives as C calls them: named results, keys with arrays, scans, faults and bundles. Python tests their values. */
#include "support/check.h"

#include <spry_array.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static spry_buffer four_floats(void) { return upload(SPRY_FLOAT32, SHAPE(4), (float[]){3, 1, 4, 2}); }
static spry_buffer two_indices(int64_t a, int64_t b) { return upload(SPRY_INT64, SHAPE(2), (int64_t[]){a, b}); }

static void each_named_result_has_a_pointer(void) {
  spry_buffer x = four_floats(), values, positions;
  OK(spry_array_top_k(test_stream(), x, 2, -1, true, &values, &positions));
  CHECK_VALUES(own_buffer(values), float, 4, 3);
  CHECK_VALUES(own_buffer(positions), int64_t, 2, 0);
  OK(spry_array_top_k(test_stream(), x, 2, -1, false, NULL, &positions));
  CHECK_VALUES(own_buffer(positions), int64_t, 1, 3);
  REFUSED(spry_array_top_k(test_stream(), x, 5, -1, true, &values, &positions), SPRY_ERROR_ARGUMENT, "top_k 5");
  CHECK_EQ(values.id + positions.id, 0);
}

static void a_key_holds_an_array(void) {
  spry_buffer x = four_floats(), twice = two_indices(-1, 3), picked;
  OK(spry_array_scatter(test_stream(), x, LIST(spry_index, spry_index_array(twice)), spry_arg_f32(1), "add", NULL));
  OK(spry_array_index(test_stream(), x, LIST(spry_index, spry_index_array(twice)), &picked));
  CHECK_VALUES(own_buffer(picked), float, 4, 4);
  REFUSED(spry_array_index(test_stream(), x, LIST(spry_index, spry_index_array((spry_buffer){0})), &picked),
          SPRY_ERROR_HANDLE, "index key");
}

static void a_reduction_runs_as_a_scan(void) {
  spry_kernel greatest;
  spry_buffer running;
  OK(spry_reduction_create("T x", "T y", "x", "max(a, b)", "y = a", "0", NULL, &greatest));
  OK(spry_scan(test_stream(), greatest, ARGS(BUF(four_floats())), 0, &running, 1, NULL));
  CHECK_VALUES(own_buffer(running), float, 3, 3, 4, 4);
  OK(spry_kernel_free(greatest));
}

/* The CPU reports a bad index at once, and a GPU when the stream is next waited for. */
static spry_error *take_and_wait(spry_stream stream, spry_buffer x, spry_buffer indices) {
  spry_buffer picked;
  spry_error *error = spry_array_take(stream, x, indices, 0, NULL, &picked);
  if (error) return error;
  OK(spry_buffer_free(picked));
  OK(spry_stream_sync(test_stream()));
  return spry_stream_sync(stream);
}

static void a_bad_index_is_reported_once_and_on_its_own_stream(void) {
  spry_stream other;
  spry_buffer x = four_floats();
  REQUIRE(OK(spry_stream_create(test_device(), &other)));
  REFUSED(take_and_wait(other, x, two_indices(0, 4)), SPRY_ERROR_KERNEL_FAULT, "holds 4, length");
  OK(take_and_wait(other, x, two_indices(0, -4)));
  OK(spry_stream_free(other));
}

static spry_error *take_from_sorted(void *context, spry_stream s, const spry_buffer *in, size_t count,
                                    spry_buffer *results) {
  spry_buffer sorted, sums;
  (void)context, (void)count;
  spry_error *error = spry_array_sort(s, in[0], -1, false, true, &sorted);
  if (!error) error = spry_array_cumulative_sum(s, sorted, 0, 0, false, &sums);
  return error ? error : spry_array_take(s, sums, in[1], 0, NULL, results);
}

static void calls_primitives(void) {
  spry_function f;
  spry_buffer picked;
  REQUIRE(OK(spry_function_create(take_from_sorted, NULL, NULL, &f)));
  OK(spry_function_call(test_stream(), f, ARGS(BUF(four_floats()), BUF(two_indices(1, -1))), &picked, 1, NULL));
  CHECK_VALUES(own_buffer(picked), float, 3, 10);
  OK(spry_function_free(f));
}

static void calls_primitives_from_the_bundle(void) {
  REQUIRE(OK(spry_bundle_load(getenv("BUNDLE"))));
  calls_primitives();
  CHECK_EQ(counter("kernel.compiles") + counter("kernel.disk_hits"), 0);
}

static void primitives_go_into_a_bundle(void) {
  const char *path = scratch_path("primitives.spry");
  calls_primitives();
  OK(spry_bundle_save(path, NULL));
  RUN_CHILD(calls_primitives_from_the_bundle, formatted("BUNDLE=%s", path), "SPRY_CPU_COMPILER=/no/compiler");
}

static void small_matrices_load_neither_cublas_nor_cusolver(void) {
  spry_buffer square = upload(SPRY_FLOAT32, SHAPE(2, 2), (float[]){2, 0, 0, 4}), product, solution;
  OK(spry_array_matmul(test_stream(), square, square, &product));
  OK(spry_array_solve(test_stream(), square, own_buffer(product), &solution));
  CHECK_VALUES(own_buffer(solution), float, 2, 0, 0, 4);
  FILE *maps = fopen("/proc/self/maps", "r");
  REQUIRE(maps);
  for (char line[4096]; fgets(line, sizeof line, maps);) CHECK(!strstr(line, "cublas") && !strstr(line, "cusolver"));
  fclose(maps);
}

TEST_MAIN(CASE(each_named_result_has_a_pointer), CASE(a_key_holds_an_array), CASE(a_reduction_runs_as_a_scan),
          CASE(a_bad_index_is_reported_once_and_on_its_own_stream), CASE(primitives_go_into_a_bundle),
          CHILD_CASE(calls_primitives_from_the_bundle), CASE(small_matrices_load_neither_cublas_nor_cusolver))
