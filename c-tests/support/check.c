/* Runs cases and reports failed checks. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "harness.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PRINTED_FAILURES_PER_CASE = 12 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *case_name = "";
static const char *skip_reason;
static char case_context[2048];
static int case_failures;

bool check_that(const char *file, int line, bool condition, const char *format, ...) {
  if (condition) return true;
  pthread_mutex_lock(&lock);
  if (++case_failures <= PRINTED_FAILURES_PER_CASE) {
    va_list values;
    va_start(values, format);
    printf("FAIL %s, %s:%d: ", case_name, file, line);
    vprintf(format, values);
    printf("%s%s\n", *case_context ? "\n  in " : "", case_context);
    va_end(values);
  }
  pthread_mutex_unlock(&lock);
  return false;
}

void context(const char *format, ...) {
  va_list values;
  va_start(values, format);
  pthread_mutex_lock(&lock);
  vsnprintf(case_context, sizeof case_context, format, values);
  pthread_mutex_unlock(&lock);
  va_end(values);
}

int failures(void) {
  pthread_mutex_lock(&lock);
  int count = case_failures;
  pthread_mutex_unlock(&lock);
  return count;
}

bool check_equal(const char *file, int line, const char *what, int64_t got, int64_t want) {
  return check_that(file, line, got == want, "%s is %" PRId64 ", expected %" PRId64, what, got, want);
}

bool check_near(const char *file, int line, const char *what, double got, double want, double tolerance) {
  bool near = isfinite(want) ? fabs(got - want) <= tolerance * (fabs(want) > 1 ? fabs(want) : 1)
                             : got == want || (isnan(got) && isnan(want));
  return check_that(file, line, near, "%s is %.17g, expected %.17g within %g", what, got, want, tolerance);
}

bool check_contains(const char *file, int line, const char *what, const char *text, const char *words) {
  if (!text) return check_that(file, line, false, "%s is NULL", what);
  return check_that(file, line, strstr(text, words) != NULL, "%s lacks \"%s\": %.1500s", what, words, text);
}

bool check_buffer(const char *file, int line, const char *what, spry_buffer buffer, const void *want, size_t count,
                  size_t item_bytes) {
  size_t bytes = count * item_bytes, at = 0;
  unsigned char *got = calloc(bytes + 1, 1);
  const unsigned char *expected = want;
  bool same = check_ok(file, line, what, spry_buffer_to_host(test_stream(), buffer, got, bytes));
  while (same && at < bytes && got[at] == expected[at]) at++;
  if (same && at < bytes) {
    same = check_that(file, line, false, "%s differs at item %zu (byte %zu is 0x%02x, expected 0x%02x)", what,
                      at / item_bytes, at, got[at], expected[at]);
  }
  free(got);
  return same;
}

bool check_ok(const char *file, int line, const char *call, spry_error *error) {
  if (!error) return true;
  check_that(file, line, false, "%.200s: error %d: %.1500s", call, spry_error_code(error), spry_error_message(error));
  spry_error_free(error);
  return false;
}

static bool has_words(const char *message, const char *words) {
  char *copy = strdup(words), *more_words = NULL;
  bool all = true;
  for (char *word = strtok_r(copy, " ", &more_words); word; word = strtok_r(NULL, " ", &more_words)) {
    char *more_choices = NULL;
    bool any = false;
    for (char *choice = strtok_r(word, "|", &more_choices); choice; choice = strtok_r(NULL, "|", &more_choices)) {
      any = any || strcasestr(message, choice);
    }
    all = all && any;
  }
  free(copy);
  return all;
}

bool check_refused(const char *file, int line, const char *call, spry_error *error, int32_t code, const char *words) {
  if (!error) return check_that(file, line, false, "%.200s succeeded, expected error %d", call, code);
  const char *message = spry_error_message(error);
  bool as_expected = spry_error_code(error) == code && *message && has_words(message, words);
  check_that(file, line, as_expected, "%.200s: expected error %d with \"%s\", got %d: %.1500s", call, code, words,
             spry_error_code(error), message);
  spry_error_free(error);
  return as_expected;
}

void skip_case(const char *reason) { skip_reason = reason; }

bool environment_flag(const char *name) {
  const char *value = getenv(name);
  return value && *value && strcmp(value, "0") != 0;
}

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

/* Names the case that crashed or was stopped, then lets the signal take its course. */
static void name_the_case(int number) {
  const char *parts[] = {"FAIL ", case_name, ": ended by a signal. ", case_context, "\n"};
  for (size_t k = 0; k < COUNT(parts); k++) {
    if (write(STDOUT_FILENO, parts[k], strlen(parts[k])) < 0) break;
  }
  signal(number, SIG_DFL);
  raise(number);
}

static void watch_signals(void) {
  const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTERM};
  for (size_t k = 0; k < COUNT(fatal); k++) {
    struct sigaction current;
    /* A sanitizer's handler says more than this one. */
    if (sigaction(fatal[k], NULL, &current) == 0 && current.sa_handler == SIG_DFL) signal(fatal[k], name_the_case);
  }
}

static void run_case(const test_case *test) {
  static uint64_t leaked_before;
  case_name = test->name;
  case_failures = 0;
  skip_reason = NULL;
  *case_context = 0;
  seed_from_name(test->name);
  double start = seconds_now();
  test->run();
  *case_context = 0;
  release_case();
  uint64_t live = counter("handles.live");
  CHECKF(live <= leaked_before, "%" PRIu64 " handles are still alive", live - leaked_before);
  leaked_before = live;
  if (case_failures > PRINTED_FAILURES_PER_CASE) printf("FAIL %s: %d checks in all\n", case_name, case_failures);
  if (skip_reason && !case_failures) printf("skipped %s: %s\n", case_name, skip_reason);
  if (environment_flag("SPRY_TEST_VERBOSE")) printf("%6.2f s %s\n", seconds_now() - start, case_name);
}

static bool selected(const test_case *test, int argc, char **argv) {
  bool named = argc <= 1;
  for (int k = 1; k < argc; k++) named = named || strstr(test->name, argv[k]);
  return named && !test->child_only;
}

static void kernels_compile_for_other_targets(void) {
  OK(spry_bundle_save(scratch_path("every kernel.spry"), getenv("SPRY_TEST_TARGETS")));
}

int run_cases(int argc, char **argv, const test_case *cases, size_t count) {
  bool child = argc == 3 && strcmp(argv[1], CHILD_OPTION) == 0;
  int passed = 0, failed = 0, skipped = 0;
  setvbuf(stdout, NULL, _IOLBF, 0);
  remember_program(argv[0]);
  watch_signals();
  for (const test_case *test = cases; test < cases + count; test++) {
    if (child ? strcmp(test->name, argv[2]) != 0 : !selected(test, argc, argv)) continue;
    run_case(test);
    *(case_failures ? &failed : skip_reason ? &skipped : &passed) += 1;
  }
  if (!child && environment_flag("SPRY_TEST_TARGETS")) {
    run_case(&(test_case)CASE(kernels_compile_for_other_targets));
    *(case_failures ? &failed : &passed) += 1;
  }
  remove_scratch_folder();
  bool none = passed + failed + skipped == 0;
  if (none) printf("FAIL: no case has such a name\n");
  if (!child) printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  return failed || none ? EXIT_FAILURE : EXIT_SUCCESS;
}
