/* Events, queries, and calls that must not wait. */
#include "stand-in/fixtures.h"

static bool is_done(spry_event event) {
  bool done = false;
  OK(spry_event_query(event, &done));
  return done;
}

GATED(queries_follow_the_work_and_never_wait) {
  spry_event before = event_on(test_stream());
  OK(spry_event_sync(before));
  hold(test_stream());
  spry_event behind = event_on(test_stream());
  CHECK(is_done(before));
  if (is_held()) CHECK(!is_done(behind) && !is_idle(test_stream()));
  OPEN_GATE();
  while (!is_done(behind) && !failures()) usleep(100);
  OK(spry_stream_sync(test_stream()));
  CHECK(is_idle(test_stream()));
}

/* Two imports of one piece of memory are strangers to spry, so only the event orders them. */
GATED(a_stream_waits_for_an_event_that_is_then_freed) {
  spry_stream other = new_stream(NULL);
  spry_buffer x = filled_on(test_stream(), 1), alias = {0}, y = vector_on(other, LENGTH);
  OK(spry_buffer_import(other, SPRY_INT32, (int64_t[]){LENGTH}, NULL, 1, address_of(test_stream(), x), 4 * LENGTH, 0,
                        NULL, NULL, &alias));
  hold(test_stream());
  OK(add(test_stream(), x, 1, x));
  spry_event written = event_on(test_stream());
  OK(spry_stream_wait(other, written));
  OK(spry_event_free(written));
  OK(add(other, own_buffer(alias), 10, y));
  OPEN_GATE_LATE();
  CHECK_HOLDS(other, y, 12);
}

GATED(an_event_outlives_its_stream) {
  spry_stream doomed = new_stream(NULL);
  hold(doomed);
  spry_event event = event_on(doomed);
  OK(spry_stream_free(doomed));
  if (is_held()) CHECK(!is_done(event));
  OPEN_GATE();
  OK(spry_event_sync(event));
  CHECK(is_done(event));
}

static void elapsed_time_is_in_seconds(void) {
  double seconds = -1, none = -1;
  spry_event start = event_on(test_stream());
  OK(spry_event_sync(start));
  usleep(50000);
  OK(spry_event_elapsed(start, event_on(test_stream()), &seconds));
  CHECKF(seconds > 0.04 && seconds < 40, "a pause of 50 ms took %g s", seconds);
  OK(spry_event_elapsed(start, start, &none));
  CHECK(none == 0);
}

static void events_cross_between_the_device_and_the_cpu(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  spry_stream cpu = new_stream("cpu");
  spry_event on_device = event_on(test_stream()), on_cpu = event_on(cpu);
  double seconds;
  OK(spry_stream_wait(test_stream(), on_cpu));
  OK(spry_stream_wait(cpu, on_device));
  CHECK(is_done(on_device));
  REFUSED(spry_event_elapsed(on_device, on_cpu, &seconds), SPRY_ERROR_ARGUMENT, "cpu cuda");
}

GATED(a_thousand_definitions_behind_a_long_kernel_never_wait) {
  spry_buffer x = filled_on(test_stream(), 0);
  uint64_t compiles = counter("kernel.compiles"), loads = counter("kernel.loads");
  for (int round = 0; round < 1000; round++) {
    /* The driver itself blocks the host once about a thousand commands are queued. */
    if (round % 250 == 0) hold(test_stream());
    spry_kernel kernel = new_kernel("", "int32 x", "x += 3");
    OK(spry_launch(test_stream(), kernel, ARGS(BUF(x))));
    OK(spry_kernel_free(kernel));
    if (round % 250 == 249) OPEN_GATE(), CHECK_HOLDS(test_stream(), x, 3 * (round + 1));
  }
  if (!is_held()) return;
  CHECK_EQ(counter("kernel.compiles"), compiles);
  CHECK_EQ(counter("kernel.loads"), loads);
}

GATED(uploads_neither_wait_nor_keep_the_callers_memory) {
  const int64_t lengths[] = {1, LENGTH, 16 * KIB, 256 * KIB, 2 * MIB};
  spry_buffer buffers[COUNT(lengths)];
  for (size_t k = 0; k < COUNT(lengths); k++) buffers[k] = vector_on(test_stream(), lengths[k]);
  /* Enough page-locked memory for all at once. */
  OK(spry_buffer_free(shared_vector_on(test_stream(), 4 * MIB)));
  hold(test_stream());
  for (size_t k = 0; k < COUNT(lengths); k++) {
    int32_t *values = host_vector(lengths[k], 5);
    OK(spry_buffer_write(test_stream(), buffers[k], values, 4 * (size_t)lengths[k]));
    memset(values, 0, 4 * (size_t)lengths[k]);
  }
  OPEN_GATE();
  for (size_t k = 0; k < COUNT(lengths); k++) CHECK_HOLDS(test_stream(), buffers[k], 5);
}

static void an_upload_from_page_locked_memory_is_over_when_it_returns(void) {
  for (int64_t length = 1; length <= 4 * MIB; length *= 8) {
    int32_t *values = data_of(shared_vector_on(test_stream(), length), SPRY_ACCESS_WRITE);
    spry_buffer x = vector_on(test_stream(), length);
    memcpy(values, host_vector(length, 5), 4 * (size_t)length);
    OK(spry_buffer_write(test_stream(), x, values, 4 * (size_t)length));
    memset(values, 0, 4 * (size_t)length);
    OK(spry_buffer_to_host(test_stream(), x, values, 4 * (size_t)length));
    CHECK_ALL(values, (uint64_t)length, 5);
  }
}

TEST_MAIN(CASE(queries_follow_the_work_and_never_wait), CASE(a_stream_waits_for_an_event_that_is_then_freed),
          CASE(an_event_outlives_its_stream), CASE(elapsed_time_is_in_seconds),
          CASE(events_cross_between_the_device_and_the_cpu),
          CASE(a_thousand_definitions_behind_a_long_kernel_never_wait),
          CASE(uploads_neither_wait_nor_keep_the_callers_memory),
          CASE(an_upload_from_page_locked_memory_is_over_when_it_returns))
