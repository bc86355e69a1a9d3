/* What may pile up behind a GPU that is slow, and who may be made to wait for it. */
#include "stand-in/fixtures.h"
#include "stand-in/stand_in.h"

static spry_stream held_stream(const char *device) {
  spry_stream stream = new_stream(device);
  spry_buffer x = filled_on(stream, 0);
  uintptr_t native = 0;
  OK(add(stream, x, 1, x));
  OK(spry_stream_export(stream, &native));
  stand_in()->hold(native);
  stand_in()->reset_counts();
  return stream;
}

static void copies_between_gpus_share_one_helping_stream(void) {
  spry_stream second = new_stream("cuda:1"), first = held_stream("cuda:0");
  spry_buffer source = filled_on(first, 7), destination = filled_on(second, 0);
  /* A reversed destination gives the other GPU a share of each copy. */
  spry_buffer reversed = new_slice(destination, 0, -1, INT64_MIN, -1);
  for (int k = 0; k < 100; k++) OK(spry_copy(first, source, reversed));
  CHECK(stand_in()->calls("cuStreamCreate") <= 2);
  CHECK(stand_in()->open_gates());
  CHECK_HOLDS(second, destination, 7);
}

static void streams_that_were_freed_with_work_queued_are_given_back(void) {
  enum { STREAMS = 100 };
  uint64_t before = stand_in()->live_objects().streams;
  spry_buffer x = filled_on(held_stream("cuda:0"), 0);
  for (int k = 0; k < STREAMS; k++) {
    spry_stream brief = new_stream("cuda:0");
    OK(add(brief, x, 1, x));
    OK(spry_stream_free(brief));
  }
  CHECK(stand_in()->calls("cuStreamQuery") + stand_in()->calls("cuEventQuery") <= 6 * STREAMS);
  CHECK(stand_in()->open_gates());
  CHECK_HOLDS(test_stream(), x, STREAMS);
  OK(spry_memory_trim(NULL));
  CHECK(stand_in()->live_objects().streams < before + STREAMS / 2);
}

static void a_growing_buffer_neither_waits_nor_keeps_every_size(void) {
  for (int shared = 0; shared < 2; shared++) {
    OK(spry_memory_trim(NULL));
    spry_stream stream = held_stream("cuda:0");
    spry_buffer source = filled_on(stream, 1);
    for (int64_t mib = 500; mib <= 600; mib += 2) {
      spry_buffer x = (shared ? shared_vector_on : vector_on)(stream, mib * MIB / 4);
      spry_buffer start = new_slice(x, 0, 0, LENGTH, 1);
      /* Page-locked memory with work queued cannot be reused at all. */
      if (!shared) OK(spry_copy(stream, source, start));
      OK(spry_buffer_free(start));
      OK(spry_buffer_free(x));
    }
    CHECKF(stand_in()->host_waits() == 0, "the host waited: %s", stand_in()->call_summary());
    CHECK(counter("memory.bytes_reserved_peak") < 1200 * MIB);
    CHECK(stand_in()->open_gates());
  }
}

static struct {
  spry_stream stream;
  spry_buffer large, small;
  void (*upload)(void);
} contended;

static void upload_or_launch(int thread, void *unused) {
  (void)unused;
  if (thread == 0) return contended.upload();
  for (int naps = 0; stand_in()->host_waits() == 0 && naps < 20000; naps++) usleep(1000);
  CHECK(stand_in()->host_waits() > 0);
  OK(add(contended.stream, contended.small, 1, contended.small));
  CHECKF(stand_in()->open_gates(), "the launch waited for the other thread's wait");
}

static void check_the_stream_is_free_during(void (*upload)(void), const char *limit) {
  OK(spry_memory_trim(NULL));
  contended.large = vector_on(test_stream(), 12 * MIB);
  vector_on(test_stream(), 1);
  set_setting("memory.limit_bytes", limit);
  contended.stream = held_stream("cuda:0");
  contended.small = filled_on(contended.stream, 1);
  contended.upload = upload;
  in_threads(2, upload_or_launch, NULL);
  set_setting("memory.limit_bytes", "0");
  CHECK_HOLDS(contended.stream, contended.small, 2);
}

static void upload_without_room(void) {
  REFUSED(spry_buffer_write(contended.stream, contended.large, scratch(48 * MIB), 48 * MIB), SPRY_ERROR_OUT_OF_MEMORY,
          "page-locked");
}

static void upload_past_the_staging_limit(void) {
  const void *zeroes = scratch(48 * MIB);
  for (int k = 0; k < 3; k++) OK(spry_buffer_write(contended.stream, contended.large, zeroes, 48 * MIB));
}

static void waiting_for_memory_holds_no_stream(void) { check_the_stream_is_free_during(upload_without_room, "8 MiB"); }
static void nor_does_waiting_for_staging(void) { check_the_stream_is_free_during(upload_past_the_staging_limit, "0"); }

TEST_MAIN(CASE(copies_between_gpus_share_one_helping_stream),
          CASE(streams_that_were_freed_with_work_queued_are_given_back),
          CASE(a_growing_buffer_neither_waits_nor_keeps_every_size), CASE(waiting_for_memory_holds_no_stream),
          CASE(nor_does_waiting_for_staging))
