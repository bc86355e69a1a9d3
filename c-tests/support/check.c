/* Reports failed checks, and keeps the state of the case that is running. */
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

/* Names the case that crashed or was stopped, then lets the signal take its course. */
void name_the_case(int number) {
  const char *parts[] = {"FAIL ", case_name, ": ended by a signal. ", case_context, "\n"};
  for (size_t k = 0; k < COUNT(parts); k++) {
    if (write(STDOUT_FILENO, parts[k], strlen(parts[k])) < 0) break;
  }
  signal(number, SIG_DFL);
  raise(number);
}

void begin_case(const char *name) {
  case_name = name;
  case_failures = 0;
  skip_reason = NULL;
  *case_context = 0;
}

case_outcome end_case(void) {
  if (case_failures > PRINTED_FAILURES_PER_CASE) printf("FAIL %s: %d checks in all\n", case_name, case_failures);
  if (case_failures) return CASE_FAILED;
  if (!skip_reason) return CASE_PASSED;
  printf("skipped %s: %s\n", case_name, skip_reason);
  return CASE_SKIPPED;
}
