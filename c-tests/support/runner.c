/* Runs a program's cases. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "harness.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void seed_from_name(const char *name) {
  const char *chosen = getenv("SPRY_TEST_SEED");
  uint64_t seed = chosen ? strtoull(chosen, NULL, 0) : 0;
  while (*name) seed = random_next(&seed) + (unsigned char)*name++;
  random_seed(seed);
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void watch_signals(void) {
  const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTERM};
  for (size_t k = 0; k < COUNT(fatal); k++) {
    struct sigaction current;
    /* A sanitizer's handler says more than this one. */
    if (sigaction(fatal[k], NULL, &current) == 0 && current.sa_handler == SIG_DFL) signal(fatal[k], name_the_case);
  }
}

static case_outcome run_case(const test_case *test) {
  static uint64_t leaked_before;
  begin_case(test->name);
  seed_from_name(test->name);
  double start = seconds_now();
  test->run();
  context("%s", "");
  release_case();
  uint64_t live = counter("handles.live");
  CHECKF(live <= leaked_before, "%" PRIu64 " handles are still alive", live - leaked_before);
  leaked_before = live;
  case_outcome outcome = end_case();
  if (environment_flag("SPRY_TEST_VERBOSE")) printf("%6.2f s %s\n", seconds_now() - start, test->name);
  return outcome;
}

static bool selected(const test_case *test, int argc, char **argv) {
  bool named = argc <= 1;
  for (int k = 1; k < argc; k++) named = named || strstr(test->name, argv[k]);
  return named && !test->child_only;
}

static void kernels_compile_for_other_targets(void) {
  OK(spry_configure("bundle.general", "off"));
  OK(spry_bundle_save(scratch_path("every kernel.spry"), getenv("SPRY_TEST_TARGETS")));
}

int run_cases(int argc, char **argv, const test_case *cases, size_t count) {
  bool child = argc == 3 && strcmp(argv[1], CHILD_OPTION) == 0;
  int totals[CASE_OUTCOMES] = {0};
  setvbuf(stdout, NULL, _IOLBF, 0);
  remember_program(argv[0]);
  watch_signals();
  for (const test_case *test = cases; test < cases + count; test++) {
    if (child ? strcmp(test->name, argv[2]) != 0 : !selected(test, argc, argv)) continue;
    totals[run_case(test)]++;
  }
  if (!child && environment_flag("SPRY_TEST_TARGETS")) {
    totals[run_case(&(test_case)CASE(kernels_compile_for_other_targets))]++;
  }
  remove_scratch_folder();
  int passed = totals[CASE_PASSED], failed = totals[CASE_FAILED], skipped = totals[CASE_SKIPPED];
  bool none = passed + failed + skipped == 0;
  if (none) printf("FAIL: no case has such a name\n");
  if (!child) printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  return failed || none ? EXIT_FAILURE : EXIT_SUCCESS;
}
