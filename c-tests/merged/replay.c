/* A launch that repeats may be replayed, which must change neither order nor results. */
#include "support/array.h"

enum { BUFFERS = 3, LENGTH = 4096 };

/* The result depends on the order of all the steps. */
static const char *STEP = "y = y * 31 + x + k";

static void random_steps(const char *replay, bool sizes_change) {
  set_setting("launch.replay", replay);
  spry_kernel kernels[] = {new_kernel("T x, T k", "T y", STEP), new_kernel("T x, T k", "T y", "y = y * 7 - x - k")};
  uint32_t (*host)[LENGTH] = scratch(BUFFERS * sizeof *host);
  spry_buffer buffers[BUFFERS];
  for (int b = 0; b < BUFFERS; b++) buffers[b] = upload(SPRY_UINT32, SHAPE(LENGTH), host[b]);

  uint64_t replays = counter("kernel.replays");
  for (int step = 0; step < (quick() ? 600 : 20000); step++) {
    size_t mark = owned_mark();
    int64_t to = random_between(0, BUFFERS - 1), from = (to + random_between(1, BUFFERS - 1)) % BUFFERS;
    int64_t length = sizes_change ? 64 * random_between(1, LENGTH / 64) : 256;
    spry_buffer x = new_slice(buffers[from], 0, 0, length, 1), y = new_slice(buffers[to], 0, 0, length, 1);
    uint32_t k = (uint32_t)random_bits();
    bool other = random_one_in(20);
    OK(spry_launch(test_stream(), kernels[other], ARGS(BUF(x), spry_arg_u32(k), BUF(y))));
    for (int64_t at = 0; at < length; at++) {
      host[to][at] = other ? host[to][at] * 7 - host[from][at] - k : host[to][at] * 31 + host[from][at] + k;
    }
    if (random_one_in(100)) {
      OK(spry_copy(test_stream(), y, x));
      memcpy(host[from], host[to], (size_t)length * sizeof k);
    }
    free_since(mark);
  }
  for (int b = 0; b < BUFFERS; b++) CHECK_BYTES(buffers[b], host[b], sizeof host[b]);

  replays = counter("kernel.replays") - replays;
  if (strcmp(replay, "off") == 0) CHECK_EQ(replays, 0);
  if (strcmp(replay, "on") == 0 && on_gpu() && !sizes_change) CHECK(replays > 0);
}

static void changing_arguments(void) { random_steps("on", false); }

static void changing_sizes(void) { random_steps("on", true); }

static void with_replay_off(void) { random_steps("off", false); }

static void with_overlap_off(void) {
  set_setting("launch.overlap", "off");
  random_steps("on", false);
}

static void repeat_on_own_stream(int thread, void *kernel) {
  spry_stream stream = new_stream(NULL);
  uint32_t expected = 0, got = 0, one = 1;
  spry_buffer x = upload(SPRY_UINT32, SHAPE(1), &one), y = upload(SPRY_UINT32, SHAPE(1), &expected);
  for (uint32_t step = 0; step < (quick() ? 200 : 3000); step++) {
    uint32_t k = step * 8 + (uint32_t)thread;
    OK(spry_launch(stream, *(spry_kernel *)kernel, ARGS(BUF(x), spry_arg_u32(k), BUF(y))));
    expected = expected * 31 + 1 + k;
  }
  OK(spry_buffer_to_host(stream, y, &got, sizeof got));
  CHECK_EQ(got, expected);
}

static void threads_repeat_one_kernel(void) {
  spry_kernel kernel = new_kernel("T x, T k", "T y", STEP);
  in_threads(4, repeat_on_own_stream, &kernel);
}

static void a_repeating_kernel_survives_the_cache_being_cleared(void) {
  uint32_t expected = 0;
  spry_buffer y = upload(SPRY_UINT32, SHAPE(1), &expected);
  for (int lap = 0; lap < 3; lap++) {
    spry_kernel kernel = new_kernel("T x, T k", "T y", STEP);
    for (uint32_t k = 0; k < 300; k++) {
      OK(spry_launch(test_stream(), kernel, ARGS(BUF(y), spry_arg_u32(k), BUF(y))));
      expected = expected * 32 + k;
      if (k == 297) OK(spry_kernel_cache_clear());
    }
    OK(spry_kernel_free(kernel));
  }
  CHECK_VALUES(y, uint32_t, expected);
}

static void hundreds_of_kernels_in_turn_are_all_replayed(void) {
  if (!on_gpu()) SKIP("only a GPU replays launches");
  enum { KERNELS = 200, LAPS = 40 };
  const uint32_t kernel_count = quick() ? 8 : KERNELS;
  spry_kernel kernels[KERNELS];
  for (uint32_t k = 0; k < kernel_count; k++) kernels[k] = new_kernel("", "T y", formatted("y = y * 3 + %u", k));
  uint32_t expected = 0;
  spry_buffer y = upload(SPRY_UINT32, SHAPE(1), &expected);
  uint64_t replays = 0;
  for (int lap = 0; lap < LAPS; lap++) {
    replays = counter("kernel.replays");
    for (uint32_t k = 0; k < kernel_count; k++) {
      OK(spry_launch(test_stream(), kernels[k], ARGS(BUF(y))));
      expected = expected * 3 + k;
    }
  }
  CHECK_EQ(counter("kernel.replays") - replays, kernel_count);
  CHECK_VALUES(y, uint32_t, expected);
}

TEST_MAIN(CASE(changing_arguments), CASE(changing_sizes), CASE(with_replay_off), CASE(with_overlap_off),
          CASE(threads_repeat_one_kernel), CASE(a_repeating_kernel_survives_the_cache_being_cleared),
          CASE(hundreds_of_kernels_in_turn_are_all_replayed))
