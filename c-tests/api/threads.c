/* Any thread may make any call, and handles may be freed in any order. */
#include "support/check.h"

enum { LENGTH = 1000 };

static spry_buffer counting_from(float first) {
  float *values = scratch(LENGTH * sizeof *values);
  for (int k = 0; k < LENGTH; k++) values[k] = first + (float)k;
  return upload(SPRY_FLOAT32, SHAPE(LENGTH), values);
}

static void handles_are_freed_in_every_order_with_work_queued(void) {
  enum { HANDLES = 4, ORDERS = 24 };
  for (int order = 0; order < ORDERS; order++) {
    context("order %d", order);
    spry_buffer base = counting_from(0), y = counting_from(-5), view = new_slice(base, 0, 0, LENGTH, 1);
    spry_stream stream = new_stream(NULL);
    spry_kernel twice = new_kernel("T x", "T y", "y = x + x");
    OK(spry_launch(stream, twice, ARGS(BUF(view), BUF(y))));
    int left[HANDLES] = {0, 1, 2, 3};
    for (int count = HANDLES, digits = order; count > 0; digits /= count--) {
      int chosen = left[digits % count];
      left[digits % count] = left[count - 1];
      OK(chosen == 0   ? spry_stream_free(stream)
         : chosen == 1 ? spry_kernel_free(twice)
                       : spry_buffer_free(chosen == 2 ? base : view));
    }
    counting_from(7);
    const float *got = download(y);
    CHECK(got[0] == 0 && got[LENGTH - 1] == 2 * (LENGTH - 1));
  }
}

typedef struct {
  spry_stream stream;
  spry_kernel kernel;
  spry_buffer buffer;
  spry_error *error;
} relay;

static void make(int thread, void *shared) {
  relay *baton = shared;
  (void)thread;
  *baton = (relay){new_stream(NULL), new_kernel("T x", "T y", "y = x + x"), counting_from(1), NULL};
  baton->error = spry_stream_sync((spry_stream){baton->buffer.id});
}

static void launch(int thread, void *shared) {
  relay *baton = shared;
  (void)thread;
  OK(spry_launch(baton->stream, baton->kernel, ARGS(BUF(baton->buffer), BUF(baton->buffer))));
}

static void each_step_on_a_new_thread(void) {
  relay baton;
  in_threads(1, make, &baton);
  for (int k = 0; k < 3; k++) in_threads(1, launch, &baton);
  CHECK(((float *)download(baton.buffer))[2] == 24);
  REFUSED(baton.error, SPRY_ERROR_HANDLE, "stream");
}

static void add_one_repeatedly(int thread, void *shared) {
  relay *baton = shared;
  (void)thread;
  for (int k = 0; k < 200; k++) OK(spry_launch(baton->stream, baton->kernel, ARGS(BUF(baton->buffer))));
}

static void threads_share_one_stream(void) {
  relay baton = {test_stream(), new_kernel("", "T y", "y += 1"), counting_from(0), NULL};
  in_threads(4, add_one_repeatedly, &baton);
  const float *got = download(baton.buffer);
  for (int k = 0; k < LENGTH; k++) CHECK_EQ(got[k], 800 + k);
}

static void launch_or_free(int thread, void *shared) {
  relay *baton = shared;
  for (int k = 0; k < 50; k++) {
    spry_error *error = thread > 2 || k < 25 ? spry_launch(baton->stream, baton->kernel, ARGS(BUF(baton->buffer)))
                        : thread == 0        ? spry_buffer_free(baton->buffer)
                        : thread == 1        ? spry_kernel_free(baton->kernel)
                                             : spry_stream_free(baton->stream);
    if (error) REFUSED(error, SPRY_ERROR_HANDLE, "");
  }
}

static void handles_are_freed_while_others_use_them(void) {
  for (int round = 0; round < (quick() ? 3 : 50); round++) {
    relay baton = {new_stream(NULL), new_kernel("", "T y", "y += 1"), counting_from(0), NULL};
    in_threads(5, launch_or_free, &baton);
  }
}

static void fail_in_its_own_words(int thread, void *shared) {
  (void)shared;
  const char *name = formatted("counter.of.thread.%d", thread);
  uint64_t value;
  for (int k = 0; k < 200; k++) REFUSED(spry_stat(name, &value), SPRY_ERROR_ARGUMENT, name);
}

static void errors_do_not_mix_between_threads(void) { in_threads(4, fail_in_its_own_words, NULL); }

TEST_MAIN(CASE(handles_are_freed_in_every_order_with_work_queued), CASE(each_step_on_a_new_thread),
          CASE(threads_share_one_stream), CASE(handles_are_freed_while_others_use_them),
          CASE(errors_do_not_mix_between_threads))
