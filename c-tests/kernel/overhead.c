/* A warm launch makes no heap allocation, and only large arrays wake the CPU's threads. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "support/array.h"

static __thread bool watching;
static void *callers[4096];
static size_t caller_count;

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZER_OWNS_THE_HEAP
#endif
#endif
#if !defined(SANITIZER_OWNS_THE_HEAP) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

#define NOTE_CALLER() \
  if (watching && caller_count < COUNT(callers)) callers[caller_count++] = __builtin_return_address(0)

void *malloc(size_t bytes) {
  NOTE_CALLER();
  return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes) {
  NOTE_CALLER();
  return __libc_calloc(count, bytes);
}

void *realloc(void *memory, size_t bytes) {
  NOTE_CALLER();
  return __libc_realloc(memory, bytes);
}

int posix_memalign(void **out, size_t alignment, size_t bytes) {
  NOTE_CALLER();
  *out = __libc_memalign(alignment, bytes);
  return *out ? 0 : ENOMEM;
}
#endif

/* What the CUDA driver allocates for itself is not counted. */
static size_t allocations_of(void (*work)(void)) {
  caller_count = 0;
  watching = true;
  work();
  watching = false;
  size_t count = 0;
  for (size_t k = 0; k < caller_count; k++) {
    Dl_info caller;
    count += !on_gpu() || (dladdr(callers[k], &caller) && strstr(caller.dli_fname, "libspry"));
  }
  return count;
}

static void make_an_error(void) { spry_error_free(spry_stream_sync((spry_stream){0})); }

static spry_stream stream;
static spry_kernel subtract;
static spry_buffer single, matrix, other, row;
static spry_program program;

static void launch_one_element(void) {
  OK(spry_launch(stream, subtract, ARGS(BUF(single), spry_arg_f64(1), BUF(single))));
}

static void launch_with_broadcasting(void) {
  OK(spry_launch(stream, subtract, ARGS(BUF(other), BUF(row), BUF(matrix))));
}

static void launch_from_host(void) {
  float x = 3, z = 0;
  OK(spry_launch_host(stream, subtract,
                      ARGS(spry_arg_host(SPRY_FLOAT32, &x, 1), spry_arg_f32(1), spry_arg_host(SPRY_FLOAT32, &z, 1))));
  CHECK(z == 2);
}

static void run_the_program(void) { OK(spry_program_run(stream, program)); }

static void check_no_allocation(void (*work)(void)) {
  if (allocations_of(make_an_error) == 0) SKIP("another tool has taken over malloc");
  stream = test_stream();
  subtract = new_kernel("T a, T b", "T z", "z = a - b");
  single = packed_array(SPRY_FLOAT32, SHAPE(1)).buffer;
  row = packed_array(SPRY_FLOAT32, SHAPE(12)).buffer;
  matrix = packed_array(SPRY_FLOAT32, SHAPE(8, 12)).buffer;
  other = packed_array(SPRY_FLOAT32, SHAPE(8, 12)).buffer;
  spry_stream recorder = {0};
  OK(spry_program_begin(stream, &recorder));
  OK(spry_launch(recorder, subtract, ARGS(BUF(other), BUF(row), BUF(matrix))));
  OK(spry_program_end(recorder, &program));
  own_program(program);

  for (int k = 0; k < 300; k++) work();
  size_t allocations = 0;
  for (int k = 0; k < 100; k++) allocations += allocations_of(work);
  CHECK_EQ(allocations, 0);
}

static void a_one_element_launch_allocates_nothing(void) { check_no_allocation(launch_one_element); }

static void a_broadcast_launch_allocates_nothing(void) { check_no_allocation(launch_with_broadcasting); }

static void a_launch_on_host_data_allocates_nothing(void) { check_no_allocation(launch_from_host); }

static void a_program_run_allocates_nothing(void) { check_no_allocation(run_the_program); }

static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; tasks && (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  if (CHECK(tasks != NULL)) closedir(tasks);
  return count;
}

static uint64_t parallel_runs_for(int64_t length) {
  spry_buffer x = new_buffer(SPRY_FLOAT32, SHAPE(length)), total = new_buffer(SPRY_FLOAT32, RANK_0);
  OK(spry_fill(test_stream(), x, spry_arg_f32(3)));
  uint64_t before = counter("cpu.parallel_runs");
  OK(spry_launch(test_stream(), new_kernel("T a, T b", "T z", "z = a - b"), ARGS(BUF(x), spry_arg_f32(1), BUF(x))));
  OK(spry_sum(test_stream(), x, total, ALL_AXES));
  CHECK_VALUES(total, float, 2 * (float)length);
  return counter("cpu.parallel_runs") - before;
}

static void counts_its_threads(void) {
  int at_start = thread_count();
  CHECK_EQ(parallel_runs_for(1), 0);
  CHECK_EQ(parallel_runs_for(4096), 0);
  CHECK_EQ(thread_count(), at_start);
  CHECK(parallel_runs_for(1 << 22) >= 2);
  CHECK_EQ(thread_count(), at_start + 3);
  CHECK_EQ(parallel_runs_for(4096), 0);
  set_setting("cpu.threads", "1");
  CHECK_EQ(parallel_runs_for(1 << 22), 0);
}

static void only_large_arrays_wake_threads(void) {
  RUN_CHILD(counts_its_threads, "SPRY_DEVICE=cpu", "SPRY_CPU_THREADS=4");
}

TEST_MAIN(CASE(a_one_element_launch_allocates_nothing), CASE(a_broadcast_launch_allocates_nothing),
          CASE(a_launch_on_host_data_allocates_nothing), CASE(a_program_run_allocates_nothing),
          CHILD_CASE(counts_its_threads), CASE(only_large_arrays_wake_threads))
