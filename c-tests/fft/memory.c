/* The host memory of transforms on the CPU: running out of it is an error, and a trim gives it back. */
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((int64_t)1 << 20)

typedef enum { MAPPED, RESIDENT } measure;

static int64_t process_bytes(measure measure) {
  long pages[2] = {0, 0};
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%ld %ld", &pages[MAPPED], &pages[RESIDENT]) == 2);
  if (file) fclose(file);
  return pages[measure] * sysconf(_SC_PAGESIZE);
}

/* Lets the process map this much more, or without limit if that is negative. */
static void allow(int64_t bytes) {
  struct rlimit limit;
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = bytes < 0 ? limit.rlim_max : (rlim_t)(process_bytes(MAPPED) + bytes);
  CHECK_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

static spry_buffer ones(const int64_t *shape, size_t rank) {
  spry_buffer x = new_buffer(SPRY_COMPLEX64, shape, rank);
  OK(spry_fill(test_stream(), x, spry_arg_f64(1)));
  return x;
}

static spry_error *in_place(spry_buffer x, const int32_t *axes, size_t count) {
  return spry_fft(test_stream(), x, x, axes, count, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD);
}

/* The limit rises until the transform fits. A failure on the way that changed the data would show in the result. */
static void check_fails_cleanly(const int64_t *shape, size_t rank, int64_t step) {
  spry_buffer x = ones(shape, rank);
  spry_error *error = NULL;
  int64_t room = 0;
  do {
    spry_error_free(error);
    OK(spry_memory_trim(NULL));
    allow(room += step);
    error = in_place(x, ALL_AXES);
    allow(-1);
  } while (error && CHECK_EQ(spry_error_code(error), SPRY_ERROR_OUT_OF_MEMORY) && room < 1024 * MIB);
  OK(error);
  CHECK(room > step);
  CHECK_NEAR(*(float *)download(x), (double)info_of(x).size, 1e-4);
}

static void runs_out_of_memory(void) {
  /* Two primes, for Bluestein's and Rader's algorithms, and two passes of which the second needs far more memory. */
  check_fails_cleanly(SHAPE(280001), MIB);
  check_fails_cleanly(SHAPE(786433), 2 * MIB);
  check_fails_cleanly(SHAPE(1 << 20, 2), MIB);
}

static void has_no_room_for_scratch(void) {
  spry_buffer x = ones(SHAPE(1 << 17));
  spry_fft_plan plan = {0};
  OK(spry_fft_plan_create(test_stream(), x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD, 0, &plan));
  OK(spry_memory_trim(NULL));
  allow(MIB / 4);
  OK(spry_fft_plan_run(test_stream(), own_fft_plan(plan), x, x));
  allow(-1);
  CHECK_NEAR(*(float *)download(x), 1 << 17, 1e-4);
}

static void transforms_and_trims(void) {
  const int64_t lengths[] = {1000003, 1 << 21, 500000, 300007, 1 << 17, 20011};
  OK(in_place(ones(SHAPE(16, 1 << 14)), AXES(1)));
  int64_t before = process_bytes(RESIDENT);
  size_t mark = owned_mark();
  for (size_t k = 0; k < COUNT(lengths); k++)
    OK(in_place(ones(SHAPE(1 + (1 << 21) / lengths[k], lengths[k])), AXES(1)));
  free_since(mark);
  OK(spry_memory_trim(NULL));
  int64_t kept = process_bytes(RESIDENT) - before;
  CHECKF(kept < 6 * MIB, "%d KiB stay resident", (int)(kept >> 10));
}

static bool measures_memory(void) { return !on_gpu() && !quick() && !getenv("SPRY_TEST_SANITIZER"); }

static void too_little_memory_is_an_error_that_changes_nothing(void) {
  if (!measures_memory()) SKIP("it concerns the CPU's own memory");
  RUN_CHILD(runs_out_of_memory, "SPRY_CPU_THREADS=1");
}

static void a_planned_transform_needs_no_new_scratch(void) {
  if (!measures_memory()) SKIP("it concerns the CPU's own memory");
  RUN_CHILD(has_no_room_for_scratch, "SPRY_CPU_THREADS=1");
}

static void a_trim_gives_back_tables_and_scratch(void) {
  if (!measures_memory()) SKIP("it concerns the CPU's own memory");
  RUN_CHILD(transforms_and_trims, "SPRY_CPU_THREADS=8");
}

TEST_MAIN(CASE(too_little_memory_is_an_error_that_changes_nothing), CASE(a_planned_transform_needs_no_new_scratch),
          CASE(a_trim_gives_back_tables_and_scratch), CHILD_CASE(runs_out_of_memory),
          CHILD_CASE(has_no_room_for_scratch), CHILD_CASE(transforms_and_trims))
