/* The kernel cache in memory: what tells kernels apart, its bound, and clearing it. */
#include "stand-in/fixtures.h"

static void check_gives(spry_kernel kernel, int32_t want) {
  spry_buffer x = filled_on(test_stream(), -1);
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(x))));
  CHECK_HOLDS(test_stream(), x, want);
}

static spry_kernel constant(int value) { return new_kernel("", "int32 x", formatted("x = %d", value)); }

static void kernels_that_differ_in_one_thing_each_run_their_own_code(void) {
  /* The second round comes from the disk. */
  for (int round = 0; round < 2; round++) {
    for (int value = 1; value <= 2; value++) {
      spry_kernel_options plain = kernel_options("twin", NULL), flags = plain, prep = plain;
      spry_kernel_options preamble = kernel_options("twin", formatted("constexpr int value = %d;", value));
      flags.compiler_flags = formatted("-DFROM_FLAG=%d", value);
      prep.loop_prep = formatted("int value = %d", value);
      check_gives(new_kernel_with("", "int32 x", formatted("x = %d", value), plain), value);
      check_gives(new_kernel_with("", "int32 x", "x = value", preamble), value);
      check_gives(new_kernel_with("", "int32 x", "x = FROM_FLAG", flags), value);
      check_gives(new_kernel_with("", "int32 x", "x = value", prep), value);
    }
    OK(spry_kernel_cache_clear());
  }
}

static void the_flags_setting_is_part_of_the_key(void) {
  spry_kernel kernel = new_kernel("", "int32 x", "x = FROM_SETTING");
  for (int round = 0; round < 3; round++) {
    set_setting(on_gpu() ? "cuda.flags" : "cpu.flags", formatted("-DFROM_SETTING=%d", round % 2));
    check_gives(kernel, round % 2);
  }
}

static void the_cache_is_bounded_and_keeps_the_latest(void) {
  OK(spry_kernel_cache_clear());
  set_setting("kernel.cache_entries", "2");
  const int order[] = {1, 2, 1, 3, 4, 3, 5, 1}, loads[] = {1, 1, 0, 1, 1, 0, 1, 1};
  for (size_t k = 0; k < COUNT(order); k++) {
    context("use %zu", k);
    uint64_t before = counter("kernel.loads");
    spry_kernel kernel = constant(order[k]);
    check_gives(kernel, order[k]);
    OK(spry_kernel_free(kernel));
    CHECK_EQ(counter("kernel.loads") - before, loads[k]);
    CHECK(counter("kernel.cached") <= 2);
  }
  set_setting("kernel.cache_entries", "1");
  CHECK_EQ(counter("kernel.cached"), 1);
}

static void a_bound_of_zero_keeps_nothing(void) {
  set_setting("kernel.cache_entries", "0");
  for (int round = 0; round < 3; round++) check_gives(constant(1), 1);
  CHECK_EQ(counter("kernel.cached"), 0);
}

static void handles_programs_and_queued_work_survive_a_clear(void) {
  spry_kernel kernel = constant(2);
  spry_buffer x = filled_on(test_stream(), 0);
  spry_stream recorder;
  spry_program program;
  check_gives(kernel, 2);
  REQUIRE(OK(spry_program_begin(test_stream(), &recorder)));
  OK(add(recorder, x, 100, x));
  REQUIRE(OK(spry_program_end(recorder, &program)));
  for (int k = 0; k < 50; k++) OK(add(test_stream(), x, 1, x));
  CHECK(counter("kernel.cached") >= 2);
  OK(spry_kernel_cache_clear());
  CHECK_EQ(counter("kernel.cached"), 0);
  OK(spry_program_run(test_stream(), own_program(program)));
  for (int k = 0; k < 50; k++) OK(add(test_stream(), x, 1, x));
  CHECK_HOLDS(test_stream(), x, 200);
  check_gives(kernel, 2);
}

TEST_MAIN(CASE(kernels_that_differ_in_one_thing_each_run_their_own_code), CASE(the_flags_setting_is_part_of_the_key),
          CASE(the_cache_is_bounded_and_keeps_the_latest), CASE(a_bound_of_zero_keeps_nothing),
          CASE(handles_programs_and_queued_work_survive_a_clear))
