/* spry takes the libraries that the driver and the card can run, and no GPU that it cannot use. */
#define _GNU_SOURCE
#include "driver/libraries.h"

#include <sys/stat.h>

static void is_refused_a_kernel(void) {
  spry_buffer x = filled_on(test_stream(), 1);
  REFUSED(add(test_stream(), x, 1, x), SPRY_ERROR_UNAVAILABLE, getenv("WORDS"));
}

static bool has_real_cuda_12(void) { return dlopen("libnvrtc.so.12", RTLD_LAZY) != NULL; }

static void a_driver_for_cuda_12_gets_that_version_even_behind_13(void) {
  const char *folder = scratch_path("cuda 12");
  REQUIRE(CHECK(mkdir(folder, 0700) == 0));
  REQUIRE(CHECK(symlink(stand_in_file("libnvrtc.so.13"), formatted("%s/libnvrtc.so.12", folder)) == 0));
  RUN_CHILD(adds_one, "STAND_IN_VERSION=12090", formatted("%s:%s", only_cuda_13(), folder));
}

static void cuda_13_is_not_taken_where_it_cannot_run(void) {
  if (has_real_cuda_12()) SKIP("CUDA 12 is installed");
  RUN_CHILD(is_refused_a_kernel, "STAND_IN_VERSION=12090", only_cuda_13(), "WORDS=libnvrtc.so.12 driver nvrtc-cu12");
  RUN_CHILD(is_refused_a_kernel, "STAND_IN_CAPABILITY=61", only_cuda_13(), "WORDS=libnvrtc.so.12 sm_61 nvrtc-cu12");
}

static void a_setting_names_a_library_outright(void) {
  const char *named = formatted("SPRY_CUDA_NVRTC=%s", stand_in_file("libnvrtc.so.13"));
  RUN_CHILD(adds_one, "STAND_IN_VERSION=12090", named);
  RUN_CHILD(is_refused_a_kernel, "STAND_IN_CAPABILITY=61", named, "WORDS=sm_61 nvrtc-cu12 cuda.nvrtc");
  RUN_CHILD(is_refused_a_kernel, "SPRY_CUDA_NVRTC=/nonexistent/nvrtc", "WORDS=cuda.nvrtc /nonexistent/nvrtc");
}

static void a_card_newer_than_nvrtc_gets_ptx(void) { RUN_CHILD(adds_one, "STAND_IN_CAPABILITY=150"); }

static void passes_over_the_first_gpu(void) {
  spry_stream stream;
  char *report = NULL;
  REFUSED(spry_stream_create("cuda:0", &stream), SPRY_ERROR_UNAVAILABLE, getenv("WORDS"));
  CHECK_EQ(on_gpu(), getenv("HAS_ANOTHER") != NULL);
  CHECK_HOLDS(test_stream(), filled_on(test_stream(), 1), 1);
  CHECK(OK(spry_report(&report)) && strstr(report, "or later"));
  spry_string_free(report);
}

static void an_unusable_gpu_is_not_the_default_and_says_why(void) {
  RUN_CHILD(passes_over_the_first_gpu, "STAND_IN_CAPABILITY=52", "WORDS=5.2 6.0", "HAS_ANOTHER=1");
  RUN_CHILD(passes_over_the_first_gpu, "STAND_IN_VERSION=11080", "WORDS=11.8 install 12.1");
}

TEST_MAIN(CHILD_CASE(adds_one), CHILD_CASE(is_refused_a_kernel), CHILD_CASE(passes_over_the_first_gpu),
          CASE(a_driver_for_cuda_12_gets_that_version_even_behind_13), CASE(cuda_13_is_not_taken_where_it_cannot_run),
          CASE(a_setting_names_a_library_outright), CASE(a_card_newer_than_nvrtc_gets_ptx),
          CASE(an_unusable_gpu_is_not_the_default_and_says_why))
