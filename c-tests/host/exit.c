/* A process that exits while another of its threads is inside NVRTC or cuFFT ends cleanly. */
#include "support/check.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static spry_stream stream;
static spry_buffer x;
static int calls_done;

static spry_error *compile_or_plan(int round) {
  if (atoi(getenv("ROUND")) % 2) {
    char text[64];
    snprintf(text, sizeof text, "y += T(%d.%d)", (int)getpid(), round);
    return spry_launch_text(stream, "", "T y", text, NULL, ARGS(BUF(x)));
  }
  spry_buffer part = {0};
  spry_error *error = spry_buffer_slice(x, 0, 0, 2 + round % 1000, 1, &part);
  if (!error) error = spry_fft(stream, part, part, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD);
  spry_error_free(spry_buffer_free(part));
  return error;
}

static void *work_forever(void *unused) {
  for (int round = 0;; round++) {
    spry_error_free(compile_or_plan(round));
    __atomic_store_n(&calls_done, round + 1, __ATOMIC_RELEASE);
  }
  return unused;
}

/* Exits during the worker's first call, or after its second. */
static void *exit_soon(void *unused) {
  int round = atoi(getenv("ROUND"));
  while (round % 8 < 6 && __atomic_load_n(&calls_done, __ATOMIC_ACQUIRE) < 2) usleep(100);
  usleep(1000 + 3000 * round);
  exit(failures() ? EXIT_FAILURE : EXIT_SUCCESS);
  return unused;
}

static void exits_beside_a_worker(void) {
  pthread_t worker, leaver;
  alarm(100);
  set_setting("fft.cache_plans", "1");
  stream = test_stream();
  x = new_buffer(SPRY_COMPLEX64, SHAPE(1024));
  pthread_create(&worker, NULL, work_forever, NULL);
  if (atoi(getenv("ROUND")) / 2 % 4 != 1) exit_soon(NULL);
  pthread_create(&leaver, NULL, exit_soon, NULL);
  pthread_join(leaver, NULL);
}

static void exit_waits_for_the_libraries(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  for (int round = 0; round < (quick() ? 4 : 8); round++) {
    context("ROUND=%d", round);
    RUN_CHILD(exits_beside_a_worker, formatted("ROUND=%d", round));
  }
}

TEST_MAIN(CASE(exit_waits_for_the_libraries), CHILD_CASE(exits_beside_a_worker))
