/* Kernels saved in a bundle run in a process that has no compiler. Each stage is a process of its own. */
#include <stdlib.h>

#include "support/check.h"
#include "support/recording.h"
#include "support/samples.h"

#ifdef __x86_64__
#define BASELINE_TARGET "X86-64"
#define HAS_NEWEST_TARGET __builtin_cpu_supports("avx512f")
#else
#define BASELINE_TARGET "AArch64"
#define HAS_NEWEST_TARGET true
#endif

#define NO_COMPILER "SPRY_CPU_COMPILER=/nonexistent/c++"
#define NO_DISK_CACHE "SPRY_CACHE_DISK_BYTES=0"

static const char *variable(const char *name, const char *file) { return formatted("%s=%s", name, scratch_path(file)); }

static spry_kernel scale(void) {
  return new_kernel_with("T x, T k", "T y", "y = k * x + BIAS", kernel_options("scale", "#define BIAS 1"));
}

static spry_kernel sum_of_squares(void) { return new_reduction("T x", "T y", "x * x", "a + b", "y = a", "0"); }

static spry_program fused_program(spry_buffer x, spry_buffer total) {
  recording recorder = begin_recording();
  spry_buffer scaled = temporary(&recorder, SPRY_FLOAT32, SHAPE(4));
  RECORD(recorder, scale(), BUF(x), spry_arg_f32(10), BUF(scaled));
  OK(spry_sum(recorder.stream, scaled, total, ALL_AXES));
  return end_recording(&recorder);
}

static void warms_and_saves(void) {
  spry_buffer x = one_to_four(), y = one_to_four(), total = new_buffer(SPRY_FLOAT32, RANK_0);
  size_t mark = owned_mark();
  OK(spry_kernel_warm(test_stream(), scale(), ARGS(BUF(x), spry_arg_f32(0), BUF(y)), NO_AXES));
  OK(spry_kernel_warm(test_stream(), sum_of_squares(), ARGS(BUF(x), BUF(total)), ALL_AXES));
  fused_program(x, total);
  free_since(mark);
  CHECK_EQ(counter("kernel.launches"), 0);
  OK(spry_bundle_save(getenv("BUNDLE"), getenv("TARGETS")));
}

static void run_the_application(void) {
  spry_buffer x = one_to_four(), y = one_to_four(), total = new_buffer(SPRY_FLOAT32, RANK_0);
  OK(spry_launch(test_stream(), scale(), ARGS(BUF(x), spry_arg_f64(3), BUF(y))));
  CHECK_VALUES(y, float, 4, 7, 10, 13);
  OK(spry_reduce(test_stream(), sum_of_squares(), ARGS(BUF(x), BUF(total)), ALL_AXES));
  CHECK_VALUES(total, float, 30);
  CHECK_EQ(run_and_count_launches(fused_program(x, total)), 1);
  CHECK_VALUES(total, float, 104);
}

static void loads_and_runs(void) {
  REQUIRE(OK(spry_bundle_load(getenv("BUNDLE"))));
  run_the_application();
  CHECK_EQ(counter("kernel.bundle_hits"), 3);
  OK(spry_kernel_cache_clear());
  run_the_application();
  CHECK_EQ(counter("kernel.compiles"), 0);
}

static void loads_and_compiles(void) {
  REQUIRE(OK(spry_bundle_load(getenv("BUNDLE"))));
  run_the_application();
  CHECK_EQ(counter("kernel.bundle_hits"), 0);
}

static void loads_and_saves(void) {
  REQUIRE(OK(spry_bundle_load(getenv("BUNDLE"))));
  test_stream();
  OK(spry_bundle_save(getenv("REBUILT"), NULL));
}

static void lacks_a_kernel(void) {
  REQUIRE(OK(spry_bundle_load(getenv("BUNDLE"))));
  spry_buffer x = new_buffer(SPRY_FLOAT64, SHAPE(4));
  REFUSED(spry_launch(test_stream(), scale(), ARGS(BUF(x), spry_arg_f64(3), BUF(x))), SPRY_ERROR_UNAVAILABLE,
          "scale /nonexistent/c++ spry_kernel_warm spry_bundle_save");
}

/* The bundle for the device under test, made on first use. */
static const char *saved_bundle(void) {
  static bool made;
  if (!made) made = RUN_CHILD(warms_and_saves, variable("BUNDLE", "my app.spry"), "TARGETS");
  return variable("BUNDLE", "my app.spry");
}

static void a_bundle_runs_with_no_compiler_and_an_empty_cache(void) {
  RUN_CHILD(loads_and_runs, saved_bundle(), NO_COMPILER, variable("SPRY_CACHE_DIR", "empty cache"));
}

static void an_older_instruction_set_runs_and_a_missing_kernel_says_how_to_add_it(void) {
  const char *bundle = variable("BUNDLE", "baseline.spry");
  REQUIRE(RUN_CHILD(warms_and_saves, bundle, "SPRY_DEVICE=cpu", "TARGETS= " BASELINE_TARGET " "));
  RUN_CHILD(loads_and_runs, bundle, "SPRY_DEVICE=cpu", NO_COMPILER, NO_DISK_CACHE);
  RUN_CHILD(lacks_a_kernel, bundle, "SPRY_DEVICE=cpu", NO_COMPILER, NO_DISK_CACHE);
}

static void cannot_load(void) {
  REFUSED(spry_bundle_load(getenv("BUNDLE")), SPRY_ERROR_UNSUPPORTED, "x86-64-v4 compiler");
}

static void a_newer_instruction_set_is_refused_or_rebuilt(void) {
  if (HAS_NEWEST_TARGET) SKIP("this CPU has every instruction set");
  const char *bundle = variable("BUNDLE", "avx512.spry");
  REQUIRE(RUN_CHILD(warms_and_saves, bundle, "SPRY_DEVICE=cpu", "TARGETS=x86-64-v4"));
  RUN_CHILD(cannot_load, bundle, "SPRY_DEVICE=cpu", NO_COMPILER);
  RUN_CHILD(loads_and_compiles, bundle, "SPRY_DEVICE=cpu");
}

static void a_bundle_for_another_card_is_rebuilt_from_its_text(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  const char *foreign = variable("BUNDLE", "turing.spry");
  REQUIRE(RUN_CHILD(warms_and_saves, foreign, "TARGETS=sm_75"));
  REQUIRE(RUN_CHILD(loads_and_saves, foreign, variable("REBUILT", "this card.spry")));
  RUN_CHILD(loads_and_runs, variable("BUNDLE", "this card.spry"), NO_DISK_CACHE);
}

static void a_loaded_bundle_can_be_saved_again(void) {
  REQUIRE(RUN_CHILD(loads_and_saves, saved_bundle(), variable("REBUILT", "rebuilt.spry")));
  RUN_CHILD(loads_and_runs, variable("BUNDLE", "rebuilt.spry"), NO_COMPILER, NO_DISK_CACHE);
}

static void other_flags_do_not_get_the_bundles_code(void) {
  RUN_CHILD(loads_and_compiles, saved_bundle(), "SPRY_CPU_FLAGS=-DOTHER", "SPRY_CUDA_FLAGS=-DOTHER");
}

/* A file starts with 8 bytes of magic and a 32-bit format version. */
enum { VERSION_AT = 8 };

static void check_refused_as(const void *data, size_t bytes, const char *words) {
  put_file(scratch_path("bad.spry"), data, bytes);
  REFUSED(spry_bundle_load(scratch_path("bad.spry")), SPRY_ERROR_ARGUMENT, formatted("bad.spry %s", words));
}

static void damaged_files_are_refused(void) {
  size_t bytes = 0;
  saved_bundle();
  char *good = file_contents(scratch_path("my app.spry"), &bytes);
  REQUIRE(CHECK(bytes > 100));
  const size_t cuts[] = {0, 3, 20, bytes / 2, bytes - 1, bytes + 1};
  for (size_t k = 0; k < COUNT(cuts); k++) check_refused_as(good, cuts[k], "");
  for (size_t k = 0; k < 200; k++) {
    size_t at = k < 64 ? k : (size_t)random_between(64, (int64_t)bytes - 1);
    if (at >= VERSION_AT && at < VERSION_AT + 4) continue;
    context("byte %zu changed", at);
    good[at] ^= 0x10;
    check_refused_as(good, bytes, "");
    good[at] ^= 0x10;
  }
  check_refused_as("a shopping list, and longer than any header that a bundle might have\n", 69, "bundle");
  REFUSED(spry_bundle_load(scratch_path("absent.spry")), SPRY_ERROR_ARGUMENT, "absent.spry");
  REFUSED(spry_bundle_load(scratch_path("")), SPRY_ERROR_ARGUMENT, "directory");
}

static void a_newer_format_is_refused(void) {
  size_t bytes = 0;
  saved_bundle();
  char *contents = file_contents(scratch_path("my app.spry"), &bytes);
  REQUIRE(CHECK(bytes > VERSION_AT));
  contents[VERSION_AT] = 99;
  put_file(scratch_path("future.spry"), contents, bytes);
  REFUSED(spry_bundle_load(scratch_path("future.spry")), SPRY_ERROR_UNSUPPORTED, "future.spry newer version 99");
}

static void a_failed_save_keeps_the_old_file(void) {
  const char *path = scratch_path("precious.spry");
  put_file(path, "old", 3);
  REFUSED(spry_bundle_save(path, "x86-64,pentium"), SPRY_ERROR_ARGUMENT, "pentium x86-64 sm_");
  REFUSED(spry_bundle_save(scratch_path("absent/app.spry"), BASELINE_TARGET), SPRY_ERROR_ARGUMENT, "absent/app.spry");
  CHECK(strcmp(file_contents(path, NULL), "old") == 0);
}

TEST_MAIN(CHILD_CASE(warms_and_saves), CHILD_CASE(loads_and_runs), CHILD_CASE(loads_and_compiles),
          CHILD_CASE(loads_and_saves), CHILD_CASE(lacks_a_kernel), CHILD_CASE(cannot_load),
          CASE(a_newer_instruction_set_is_refused_or_rebuilt),
          CASE(a_bundle_runs_with_no_compiler_and_an_empty_cache),
          CASE(an_older_instruction_set_runs_and_a_missing_kernel_says_how_to_add_it),
          CASE(a_bundle_for_another_card_is_rebuilt_from_its_text), CASE(a_loaded_bundle_can_be_saved_again),
          CASE(other_flags_do_not_get_the_bundles_code), CASE(damaged_files_are_refused),
          CASE(a_newer_format_is_refused), CASE(a_failed_save_keeps_the_old_file))
