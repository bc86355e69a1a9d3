/* A race between two kernels, on purpose: two imports of one memory are not ordered against each other. If the
 * sanitizer misses this one, its silence in the other tests means nothing. */
#include "../stand-in/fixtures.h"

static int32_t memory[LENGTH], ready;

static void increment(int thread, void *unused) {
  (void)thread, (void)unused;
  spry_stream stream = new_stream("cpu");
  spry_kernel kernel = new_kernel("", "int32 x", "x += 1");
  spry_buffer own = filled_on(stream, 0), alias = {0};
  OK(spry_buffer_import(stream, SPRY_INT32, (int64_t[]){LENGTH}, NULL, 1, memory, sizeof memory, 0, NULL, NULL,
                        &alias));
  own_buffer(alias);
  /* Once warm, a launch takes no lock that the other thread takes too. */
  for (int k = 0; k < 10; k++) OK(spry_launch(stream, kernel, ARGS(BUF(own))));
  __atomic_add_fetch(&ready, 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(&ready, __ATOMIC_RELAXED) < 2) usleep(100);
  for (int k = 0; k < 100; k++) OK(spry_launch(stream, kernel, ARGS(BUF(alias))));
  __atomic_add_fetch(&ready, 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(&ready, __ATOMIC_RELAXED) < 4) usleep(100);
}

static void two_kernels_race(void) { in_threads(2, increment, NULL); }

TEST_MAIN(CASE(two_kernels_race))
