/* Each driver call of some scenes fails in turn. The call that met the failure works when it is tried again, the
 * results are right, and nothing is left behind. */
#include "stand-in/cuda_calls.h"
#include "stand-in/fixtures.h"
#include "stand-in/stand_in.h"

#include <spry_array.h>
#include <stdio.h>

static int injected_status;
static int32_t expected_code;

static bool needs_another_try(const char *call, spry_error *error) {
  if (!error) return false;
  const char *failed = stand_in()->failed_function(), *message = spry_error_message(error);
  bool is_explained = failed && spry_error_code(error) == expected_code && strstr(message, "cuda:0");
  CHECKF(is_explained, "%.60s, after %s failed: error %d: %s", call, failed, spry_error_code(error), message);
  spry_error_free(error);
  return expected_code != SPRY_ERROR_DEVICE_LOST;
}

/* The scenes use only calls that can be repeated. A scene ends when its device is lost. */
#define TRY(call)                                                            \
  do {                                                                       \
    spry_error *error = (call);                                              \
    if (needs_another_try(#call, error) ? !OK(call) : error != NULL) return; \
  } while (0)
#define MAKE(noun, name, call) \
  spry_##noun name = {0};      \
  TRY(call);                   \
  own_##noun(name)
#define MAKE_STREAM(name) MAKE(stream, name, spry_stream_create("cuda:0", &name))
#define MAKE_FILLED(name, stream, length, value) \
  MAKE(buffer, name,                             \
       spry_buffer_from_host(stream, SPRY_INT32, SHAPE(length), host_vector(length, value), 4 * (length), &name))

static void expect(spry_stream stream, spry_buffer x, int32_t want) {
  spry_buffer_info info = info_of(x);
  int32_t *values = scratch(info.bytes);
  TRY(spry_buffer_to_host(stream, x, values, info.bytes));
  CHECK_ALL(values, info.size, want);
}

static void transfers(void) {
  MAKE_STREAM(stream);
  MAKE_FILLED(small, stream, LENGTH, 1);
  MAKE_FILLED(large, stream, MIB + 1, 2);
  MAKE(buffer, shared, spry_buffer_create_shared(stream, SPRY_INT32, SHAPE(LENGTH), &shared));
  TRY(spry_copy(stream, small, shared));
  void *data;
  TRY(spry_buffer_data(shared, SPRY_ACCESS_READ, &data));
  CHECK_ALL(data, LENGTH, 1);
  expect(stream, large, 2);
}

static void kernels_on_two_streams(void) {
  MAKE_STREAM(first);
  MAKE_STREAM(second);
  MAKE_FILLED(x, first, LENGTH, 1);
  MAKE_FILLED(y, second, LENGTH, 0);
  MAKE(buffer, sum, spry_buffer_create(first, SPRY_INT32, RANK_0, &sum));
  MAKE(event, start, spry_event_record(first, &start));
  TRY(add(second, x, 1, y));
  TRY(add(first, y, 1, x));
  TRY(spry_buffer_free(y));
  TRY(spry_sum(second, x, sum, ALL_AXES));
  MAKE(event, end, spry_event_record(second, &end));
  TRY(spry_stream_wait(first, end));
  double seconds;
  TRY(spry_event_elapsed(start, end, &seconds));
  expect(first, sum, 3 * LENGTH);
}

static void repeated_launches(void) {
  MAKE_STREAM(stream);
  MAKE_FILLED(x, stream, LENGTH, 1);
  MAKE_FILLED(y, stream, LENGTH, 0);
  /* An exported stream is not kept for the next one, so its graphs go with it. */
  uintptr_t native;
  TRY(spry_stream_export(stream, &native));
  for (int step = 1; step <= 35; step++) TRY(add(stream, x, step, y));
  expect(stream, y, 36);
}

/* A failed end consumes the recorder, so all of it is repeated. */
static spry_error *record(spry_stream stream, spry_buffer x, spry_buffer y, spry_buffer z, spry_program *program) {
  spry_stream recorder;
  spry_arg step;
  spry_error *error = spry_program_begin(stream, &recorder);
  if (!error) error = spry_program_mark(own_stream(recorder), spry_arg_i32(1), &step);
  if (!error)
    error =
        spry_launch_text(recorder, "int32 x, int32 step", "int32 y", "y = x + step", NULL, ARGS(BUF(x), step, BUF(y)));
  if (!error) error = spry_launch_text(recorder, "raw int32 y", "int32 z", "z = 2 * y[0]", NULL, ARGS(BUF(y), BUF(z)));
  return error ? error : spry_program_end(recorder, program);
}

static void a_program(void) {
  MAKE_STREAM(stream);
  MAKE_FILLED(x, stream, LENGTH, 1);
  MAKE_FILLED(y, stream, LENGTH, 0);
  MAKE_FILLED(z, stream, LENGTH, 0);
  MAKE(program, program, record(stream, x, y, z, &program));
  for (int run = 0; run < 2; run++) TRY(spry_program_run(stream, program));
  TRY(spry_program_run_with(stream, program, ARGS(spry_arg_i32(5))));
  expect(stream, z, 12);
  TRY(spry_program_run(stream, program));
  expect(stream, z, 4);
}

static void a_transform(void) {
  enum { ONE = 0x3f800000 };
  MAKE_STREAM(stream);
  MAKE(buffer, x, spry_buffer_from_host(stream, SPRY_COMPLEX64, SHAPE(4), (float[8]){1, 1}, 32, &x));
  MAKE(buffer, y, spry_buffer_create(stream, SPRY_COMPLEX64, SHAPE(4), &y));
  MAKE(buffer, bits, spry_buffer_reinterpret(y, SPRY_INT32, &bits));
  TRY(spry_fft(stream, x, y, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  expect(stream, bits, ONE);
}

static void (*const scenes[])(void) = {transfers, kernels_on_two_streams, repeated_launches, a_program, a_transform};

/* Says which function failed, or NULL if the scene has fewer calls. */
static const char *play(void (*scene)(void), uint64_t nth) {
  size_t mark = owned_mark();
  stand_in()->fail(NULL, nth, injected_status);
  scene();
  free_since(mark);
  const char *failed = stand_in()->failed_function();
  failed = failed ? formatted("%s", failed) : NULL;
  stand_in()->fail(NULL, 0, 0);
  OK(spry_kernel_cache_clear());
  OK(spry_memory_trim(NULL));
  CHECK_EQ(counter("handles.live"), 0);
  CHECK_EQ(counter("memory.bytes_in_use"), 0);
  return failed;
}

/* The driver keeps an object if it refuses to destroy it, or to say which context is current beforehand. */
static bool may_strand_an_object(const char *failed) {
  return strstr(failed, "Destroy") || strstr(failed, "cuCtx") || strstr(failed, "CaptureMode");
}

static void each_call_fails_in_turn(void) {
  uint64_t most_streams = 3;
  injected_status = CUDA_UNKNOWN, expected_code = SPRY_ERROR_DEVICE;
  use_primary_context(0);
  for (size_t scene = 0; scene < COUNT(scenes); scene++) {
    play(scenes[scene], 0);
    uint64_t nth = 1;
    for (; !failures(); nth += quick() ? 7 : 1) {
      context("scene %zu, call %d", scene, (int)nth);
      stand_in_objects before = stand_in()->live_objects();
      const char *failed = play(scenes[scene], nth);
      stand_in_objects after = stand_in()->live_objects();
      if (!failed) break;
      context("scene %zu, call %d, %s", scene, (int)nth, failed);
      CHECK_EQ(counter("memory.bytes_reserved"), 0);
      CHECK_EQ(after.allocations + after.page_locked_allocations, 0);
      /* Built-in kernels stay loaded. */
      CHECK_EQ(after.modules, before.modules);
      bool keeps_a_graph = after.graphs > before.graphs || after.graph_instances > before.graph_instances;
      CHECK(!keeps_a_graph || may_strand_an_object(failed));
      /* Idle streams are kept for reuse, each with its last 32 events and a few spare ones. */
      most_streams += may_strand_an_object(failed) && after.streams > before.streams;
      CHECKF(after.streams <= most_streams && after.events <= 40 * 4, "%d streams, %d events", (int)after.streams,
             (int)after.events);
    }
    CHECK(nth > 20 || failures());
  }
}

static void loses_the_device_at_one_call(void) {
  injected_status = CUDA_ILLEGAL_ADDRESS, expected_code = SPRY_ERROR_DEVICE_LOST;
  size_t count;
  OK(spry_device_count(&count));
  int choice = atoi(getenv("CHOICE"));
  play(scenes[choice % COUNT(scenes)], (uint64_t)choice / COUNT(scenes));
  spry_stream cpu = new_stream("cpu");
  CHECK_HOLDS(cpu, filled_on(cpu, 1), 1);
}

/* Go repeats a call that lacked memory, so the download must not fail once the kernel has counted. */
static void a_launch_on_host_data_needs_no_memory_after_its_kernel(void) {
  spry_stream stream = new_stream("cuda:0");
  spry_buffer count = set_all(stream, vector_on(stream, MIB), 0);
  int32_t *result = scratch(4 * MIB);
  spry_kernel kernel = new_kernel("", "int32 count, int32 y", "y = ++count");
  OK(spry_memory_trim(NULL));
  stand_in()->refuse_page_locking(true);
  OK(spry_launch_host(stream, kernel, ARGS(BUF(count), spry_arg_host(SPRY_INT32, result, MIB))));
  stand_in()->refuse_page_locking(false);
  CHECK_ALL(result, MIB, 1);
}

static spry_error *negate(void *context, spry_stream s, const spry_buffer *in, size_t count, spry_buffer *results) {
  (void)context, (void)count;
  return spry_array_negative(s, in[0], &results[0]);
}

static void a_functions_results_reach_the_host_with_or_without_mapped_memory(void) {
  const spry_buffer x = filled_on(test_stream(), 3);
  spry_function function;
  REQUIRE(OK(spry_function_create(negate, NULL, NULL, &function)));
  for (int refuses = 0; refuses < 2; refuses++) {
    int32_t *result = host_vector(LENGTH, 0);
    OK(spry_memory_trim(NULL));
    stand_in()->reset_counts();
    stand_in()->refuse_page_locking(refuses);
    OK(spry_function_call_host(test_stream(), function, ARGS(BUF(x)), ARGS(spry_arg_host(SPRY_INT32, result, LENGTH))));
    stand_in()->refuse_page_locking(false);
    CHECK_EQ(stand_in()->calls("cuMemcpyAsync"), refuses);
    CHECK_ALL(result, LENGTH, -3);
  }
  OK(spry_function_free(function));
}

static void meets_a_sticky_error(void) {
  spry_buffer x = vector_on(test_stream(), LENGTH);
  stand_in()->fail("cuMemcpyAsync", 1, atoi(getenv("STATUS")));
  for (int call = 0; call < 2; call++)
    REFUSED(spry_buffer_write(test_stream(), x, scratch(4 * LENGTH), 4 * LENGTH), SPRY_ERROR_DEVICE_LOST, "lost");
  fflush(stdout);
  _exit(failures() ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void every_sticky_error_loses_the_device(void) {
  const int statuses[] = {214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
  for (size_t k = 0; k < COUNT(statuses); k++) {
    context("STATUS=%d", statuses[k]);
    RUN_CHILD(meets_a_sticky_error, "SPRY_DEVICE=cuda:0", formatted("STATUS=%d", statuses[k]));
  }
}

static void the_device_is_lost_at_any_call(void) {
  for (int round = 0; round < (quick() ? 5 : 60) && !failures(); round++) {
    int choice = (int)random_between(COUNT(scenes), 150 * COUNT(scenes));
    context("CHOICE=%d", choice);
    RUN_CHILD(loses_the_device_at_one_call, formatted("CHOICE=%d", choice));
  }
}

static void fails_while_starting(void) {
  spry_stream gpu = {1};
  stand_in()->fail(NULL, (uint64_t)atoi(getenv("CHOICE")), CUDA_UNKNOWN);
  spry_error *error = spry_stream_create("cuda:1", &gpu);
  if (error) CHECK(gpu.id == 0 && strstr(spry_error_message(error), "CUDA_ERROR_UNKNOWN"));
  CHECK(stand_in()->failed_function() != NULL);
  spry_error_free(error);
  OK(spry_stream_free(gpu));
  spry_stream cpu = new_stream("cpu");
  CHECK_HOLDS(cpu, filled_on(cpu, 1), 1);
}

static void each_call_of_the_start_fails_in_turn(void) {
  for (int nth = 1; nth <= 18; nth += quick() ? 6 : 1) RUN_CHILD(fails_while_starting, formatted("CHOICE=%d", nth));
}

static void a_full_device_gives_up_its_cache_and_then_an_error(void) {
  spry_stream stream = new_stream("cuda:1");
  spry_buffer refused;
  stand_in()->set_capacity(1, 64 * MIB);
  OK(spry_buffer_free(vector_on(stream, 8 * MIB)));
  spry_buffer held = vector_on(stream, 12 * MIB);
  REFUSED(spry_buffer_create(stream, SPRY_INT32, SHAPE(8 * MIB), &refused), SPRY_ERROR_OUT_OF_MEMORY,
          "cuda:1 33554432 50331648");
  OK(spry_buffer_free(held));
  vector_on(stream, 16 * MIB);
}

static void an_allocation_that_fails_once_is_retried(void) {
  OK(spry_memory_trim(NULL));
  stand_in()->fail("cuMemAlloc", 1, CUDA_OUT_OF_MEMORY);
  spry_buffer x = filled_on(test_stream(), 1);
  CHECK(stand_in()->failed_function() != NULL);
  stand_in()->fail("cuMemHostAlloc", 1, CUDA_OUT_OF_MEMORY);
  CHECK_HOLDS(test_stream(), x, 1);
  CHECK(stand_in()->failed_function() != NULL);
}

static void a_load_gets_the_memory_that_the_pool_holds_idle(void) {
  spry_buffer x = filled_on(test_stream(), 1);
  OK(spry_buffer_free(vector_on(test_stream(), 16 * MIB)));
  OK(spry_kernel_cache_clear());
  stand_in()->fail("cuModuleLoadData", 1, CUDA_OUT_OF_MEMORY);
  OK(add(test_stream(), x, 1, x));
  CHECK(stand_in()->failed_function() != NULL);
  CHECK(counter("memory.bytes_reserved@cuda:0") < 64 * MIB);
}

static void a_cached_file_that_the_driver_refuses_is_compiled_again(void) {
  spry_buffer x = filled_on(test_stream(), 0);
  OK(add(test_stream(), x, 1, x));
  OK(spry_kernel_cache_clear());
  uint64_t before = counter("kernel.compiles");
  stand_in()->fail("cuModuleLoadData", 1, CUDA_INVALID_IMAGE);
  OK(add(test_stream(), x, 1, x));
  CHECK_EQ(counter("kernel.compiles"), before + 1);
  CHECK_HOLDS(test_stream(), x, 2);
}

static void a_status_from_a_later_driver_is_reported_by_number(void) {
  test_stream();
  stand_in()->fail("cuStreamSynchronize", 1, 31337);
  REFUSED(spry_stream_sync(test_stream()), SPRY_ERROR_DEVICE, "cuStreamSynchronize 31337");
}

TEST_MAIN(CASE(each_call_fails_in_turn), CASE(the_device_is_lost_at_any_call),
          CASE(each_call_of_the_start_fails_in_turn), CASE(a_full_device_gives_up_its_cache_and_then_an_error),
          CASE(an_allocation_that_fails_once_is_retried), CASE(a_load_gets_the_memory_that_the_pool_holds_idle),
          CASE(a_cached_file_that_the_driver_refuses_is_compiled_again),
          CASE(a_status_from_a_later_driver_is_reported_by_number), CHILD_CASE(loses_the_device_at_one_call),
          CASE(a_launch_on_host_data_needs_no_memory_after_its_kernel),
          CASE(a_functions_results_reach_the_host_with_or_without_mapped_memory),
          CASE(every_sticky_error_loses_the_device), CHILD_CASE(meets_a_sticky_error),
          CHILD_CASE(fails_while_starting))
