/* saved_by_0.1.0.bundle is what that release saved of `the_application`, for x86-64 and sm_90, through the case
 * `saves`. Every later release must load it, and build its kernels again with no word from the application. */
#include <stdlib.h>

#include "support/check.h"
#include "support/recording.h"
#include "support/samples.h"

#define RELEASED "c-tests/bundle/saved_by_0.1.0.bundle"

static void use_kernels(void) {
  spry_buffer x = one_to_four(), y = one_to_four(), total = new_buffer(SPRY_FLOAT64, RANK_0);
  spry_kernel_options options = kernel_options("scale", "T biased(T v) { return v + BIAS; }");
  options.compiler_flags = "-DBIAS=1";
  spry_kernel scale = new_kernel_with("T x, T k", "T y", "y = biased(k * x)", options);
  OK(spry_launch(test_stream(), scale, ARGS(BUF(x), spry_arg_f32(3), BUF(y))));
  CHECK_VALUES(y, float, 4, 7, 10, 13);

  options = kernel_options("reverse", NULL);
  options.flags = SPRY_KERNEL_CHECKED;
  spry_kernel reverse = new_kernel_with("raw T x", "T y", "y = x[_ind.size() - 1 - i]", options);
  OK(spry_launch(test_stream(), reverse, ARGS(BUF(x), BUF(y))));
  CHECK_VALUES(y, float, 4, 3, 2, 1);

  spry_buffer transposed = new_view(x, SHAPE(2, 2), STRIDES(1, 2), 0), square = new_buffer(SPRY_INT16, SHAPE(2, 2));
  OK(spry_launch(test_stream(), new_kernel("S x", "T y", "y = x + _ind.get()[0]"), ARGS(BUF(transposed), BUF(square))));
  CHECK_VALUES(square, int16_t, 1, 3, 3, 5);

  spry_kernel squares = new_reduction("S x", "T y", "x * x", "a + b", "y = a", "0");
  OK(spry_reduce(test_stream(), squares, ARGS(BUF(x), BUF(total)), ALL_AXES));
  CHECK_VALUES(total, double, 30);
}

static void use_a_fused_program(void) {
  spry_buffer total = new_buffer(SPRY_FLOAT32, RANK_0);
  recording recorder = begin_recording();
  spry_buffer doubled = temporary(&recorder, SPRY_FLOAT32, SHAPE(4));
  RECORD(recorder, twice(), BUF(one_to_four()), BUF(doubled));
  OK(spry_sum(recorder.stream, doubled, total, ALL_AXES));
  CHECK_EQ(run_and_count_launches(end_recording(&recorder)), 1);
  CHECK_VALUES(total, float, 20);
}

static void the_application(void) {
  use_kernels();
  use_a_fused_program();
}

static void saves(void) {
  the_application();
  OK(spry_bundle_save(getenv("BUNDLE"), "x86-64,sm_90"));
}

static void rebuilds(void) {
  REQUIRE(OK(spry_bundle_load(RELEASED)));
  test_stream();
  OK(spry_bundle_save(getenv("BUNDLE"), NULL));
}

static void runs_from_the_bundle_alone(void) {
  REQUIRE(OK(spry_bundle_load(getenv("BUNDLE"))));
  the_application();
  CHECK_EQ(counter("kernel.bundle_hits"), 5);
  CHECK_EQ(counter("kernel.compiles"), 0);
}

static void it_loads_and_the_application_runs(void) {
  REQUIRE(OK(spry_bundle_load(RELEASED)));
  the_application();
}

static void it_is_rebuilt_whole(void) {
  const char *bundle = formatted("BUNDLE=%s", scratch_path("rebuilt"));
  REQUIRE(RUN_CHILD(rebuilds, bundle));
  RUN_CHILD(runs_from_the_bundle_alone, bundle, "SPRY_CPU_COMPILER=/nonexistent/c++", "SPRY_CACHE_DISK_BYTES=0");
}

TEST_MAIN(CASE(it_loads_and_the_application_runs), CASE(it_is_rebuilt_whole), CHILD_CASE(saves), CHILD_CASE(rebuilds),
          CHILD_CASE(runs_from_the_bundle_alone))
