/* How many driver calls each operation makes, and which of them wait. */
#include "stand-in/cuda_calls.h"
#include "stand-in/fixtures.h"
#include "stand-in/stand_in.h"

#define CHECK_CALLS(function, want)                                                                              \
  CHECKF(stand_in()->calls(function) == (uint64_t)(want), "expected %d calls of %s: %s", (int)(want), #function, \
         stand_in()->call_summary())
#define ANY NULL

static uint64_t launch_calls(void) {
  return stand_in()->calls("cuLaunchKernelEx") + stand_in()->calls("cuGraphLaunch");
}

static spry_buffer warmed(spry_stream stream) {
  spry_buffer x = filled_on(stream, -1);
  OK(add(stream, x, 1, x));
  OK(spry_stream_sync(stream));
  stand_in()->reset_counts();
  return x;
}

static void cpu_work_makes_none(void) {
  spry_stream cpu = new_stream("cpu");
  CHECK_HOLDS(cpu, filled_on(cpu, 1), 1);
  OK(spry_memory_trim(NULL));
  CHECK_CALLS(ANY, 0);
}

static void only_the_cpu_starts_no_driver(void) { run_child("cpu_work_makes_none", NULL); }

static void a_cached_allocation_its_views_and_its_free_make_none(void) {
  for (int64_t length = 1; length <= 16 * MIB; length *= 16) {
    for (int round = 0; round < 3; round++) {
      size_t mark = owned_mark();
      test_stream();
      stand_in()->reset_counts();
      new_slice(vector_on(test_stream(), length), 0, 0, 1, 1);
      shared_vector_on(test_stream(), length);
      free_since(mark);
      if (round > 0) CHECK_CALLS(ANY, 0);
    }
  }
}

static void a_temporary_is_reused_behind_its_own_queued_work(void) {
  spry_stream stream = new_stream(NULL);
  spry_buffer x = warmed(stream);
  uintptr_t native = 0;
  OK(spry_stream_export(stream, &native));
  stand_in()->hold(native);
  for (int round = 0; round < 1000; round++) {
    stand_in()->reset_counts();
    spry_buffer temporary = vector_on(stream, LENGTH);
    CHECK_CALLS(ANY, 0);
    OK(add(stream, x, 1, temporary));
    OK(add(stream, temporary, 1, x));
    stand_in()->reset_counts();
    OK(spry_buffer_free(temporary));
    CHECK_CALLS(ANY, 0);
  }
  CHECK(stand_in()->open_gates());
  CHECK_HOLDS(stream, x, 2000);
}

static void a_launch_sets_the_context_only_when_it_differs(void) {
  spry_buffer x = warmed(test_stream());
  uint64_t switches = counter("device.context_switches");
  use_primary_context(0);
  stand_in()->reset_counts();
  for (int k = 0; k < 100; k++) OK(add(test_stream(), x, 1, x));
  CHECK_CALLS("cuCtxSetCurrent", 0);
  CHECK_EQ(launch_calls(), 100);
  CHECK_EQ(counter("device.context_switches"), switches);

  stand_in()->reset_counts();
  OK(add(test_stream(), x, 1, x));
  CHECK_CALLS("cuCtxGetCurrent", 1);
  CHECK_CALLS(ANY, 2);

  CU(cuCtxSetCurrent, 0);
  stand_in()->reset_counts();
  OK(add(test_stream(), x, 1, x));
  CHECK_CALLS("cuCtxSetCurrent", 2);
  CHECK_EQ(counter("device.context_switches"), switches + 1);
  CHECK_HOLDS(test_stream(), x, 102);
}

static void replayed_launches_keep_their_own_arguments(void) {
  spry_stream stream = new_stream(NULL);
  spry_buffer x = warmed(stream);
  uintptr_t native = 0;
  OK(spry_stream_export(stream, &native));
  stand_in()->hold(native);
  for (int step = 1; step <= 100; step++) OK(add(stream, x, step, x));
  CHECK(stand_in()->open_gates());
  CHECK(stand_in()->calls("cuGraphLaunch") > 0);
  CHECK_HOLDS(stream, x, 5050);
  set_setting("launch.replay", "off");
  stand_in()->reset_counts();
  for (int k = 0; k < 100; k++) OK(add(stream, x, 1, x));
  CHECK_CALLS("cuLaunchKernelEx", 100);
}

static void one_stream_records_no_event(void) {
  spry_buffer x = warmed(test_stream());
  for (int round = 0; round < 50; round++) {
    size_t mark = owned_mark();
    spry_buffer y = filled_on(test_stream(), round), z = vector_on(test_stream(), LENGTH);
    OK(add(test_stream(), y, 1, z));
    OK(spry_copy(test_stream(), z, x));
    if (round % 8 == 0) CHECK_HOLDS(test_stream(), x, round + 1);
    free_since(mark);
  }
  CHECK_CALLS("cuEventRecord", 0);
  CHECK_CALLS("cuStreamWaitEvent", 0);
}

static void a_handover_costs_one_wait_on_the_device(void) {
  spry_stream writer = new_stream(NULL), reader = new_stream(NULL);
  spry_buffer x = warmed(writer), y = warmed(reader);
  uintptr_t native = 0;
  OK(spry_stream_export(writer, &native));
  stand_in()->hold(native);
  OK(add(writer, x, 1, x));
  for (int k = 0; k < 100; k++) OK(add(reader, x, 1, y));
  CHECK_CALLS("cuStreamWaitEvent", 1);
  CHECK_EQ(stand_in()->host_waits(), 0);
  CHECK(stand_in()->open_gates());
  CHECK_HOLDS(reader, y, 2);
}

static void defines_a_thousand_times(void) {
  spry_buffer x = filled_on(test_stream(), 0);
  stand_in()->hold(stand_in()->last_stream());
  stand_in()->reset_counts();
  for (int round = 0; round < 1000; round++) {
    spry_kernel kernel = new_kernel("", "int32 x", "x += 3");
    OK(spry_launch(test_stream(), kernel, ARGS(BUF(x))));
    OK(spry_kernel_free(kernel));
  }
  CHECK_EQ(stand_in()->host_waits(), 0);
  CHECK_CALLS("cuModuleLoadData", 1);
  CHECK_CALLS("cuModuleUnload", 0);
  CHECK_EQ(counter("kernel.compiles"), 1);
  CHECK(stand_in()->open_gates());
  CHECK_HOLDS(test_stream(), x, 3000);
}

static void a_thousand_definitions_hide_no_wait(void) {
  RUN_CHILD(defines_a_thousand_times, "SPRY_CACHE_DISK_BYTES=0");
}

static void calls_that_queue_work_never_wait(void) {
  spry_stream stream = new_stream(NULL), recorder = {0};
  spry_buffer x = warmed(stream);
  spry_program program = {0};
  size_t mark = owned_mark();
  spry_buffer large = set_all(stream, vector_on(stream, 4 * MIB), 1), shared = shared_vector_on(stream, 4 * MIB);
  OK(spry_copy(stream, large, shared));
  OK(spry_fill(stream, x, spry_arg_i32(1)));
  OK(spry_sum(stream, new_slice(large, 0, 0, 64 * KIB, 1), new_buffer(SPRY_INT32, RANK_0), ALL_AXES));
  OK(spry_program_begin(stream, &recorder));
  OK(add(recorder, x, 1, x));
  OK(spry_program_end(recorder, &program));
  OK(spry_program_run(test_stream(), own_program(program)));
  OK(spry_stream_wait(stream, event_on(test_stream())));
  free_since(mark);
  OK(spry_stream_free(stream));
  CHECKF(stand_in()->host_waits() == 0, "the host waited: %s", stand_in()->call_summary());
  CHECK_HOLDS(test_stream(), x, 2);
}

static void a_program_run_is_one_graph_launch(void) {
  spry_buffer x = warmed(test_stream()), y = vector_on(test_stream(), LENGTH);
  spry_stream recorder;
  spry_program program;
  REQUIRE(OK(spry_program_begin(test_stream(), &recorder)));
  for (int k = 0; k < 10; k++) {
    OK(spry_launch_text(recorder, "raw int32 x", "int32 y", "y = x[1023 - i] + 1", NULL, ARGS(BUF(x), BUF(y))));
    OK(spry_copy(recorder, y, x));
  }
  REQUIRE(OK(spry_program_end(recorder, &program)));
  for (int run = 0; run < 2; run++) OK(spry_program_run(test_stream(), program));
  stand_in()->reset_counts();
  OK(spry_program_run(test_stream(), own_program(program)));
  CHECK_CALLS("cuGraphLaunch", 1);
  CHECK_CALLS("cuLaunchKernelEx", 0);
  CHECK_HOLDS(test_stream(), x, 30);
}

static void each_size_of_transfer_takes_its_route(void) {
  spry_buffer small = warmed(test_stream()), large = vector_on(test_stream(), 16 * MIB);
  int32_t *locked = data_of(shared_vector_on(test_stream(), 16 * MIB), SPRY_ACCESS_WRITE);
  stand_in()->reset_counts();
  set_all(test_stream(), small, 1);
  CHECK_CALLS("cuMemcpyAsync", 1);
  CHECK_CALLS("cuEventRecord", 0);

  stand_in()->reset_counts();
  set_all(test_stream(), large, 2);
  CHECK(stand_in()->calls("cuMemcpyAsync") > 1);

  stand_in()->reset_counts();
  OK(spry_buffer_to_host(test_stream(), large, locked, 64 * MIB));
  CHECK_CALLS("cuMemcpyAsync", 1);
  CHECK_ALL(locked, 16 * MIB, 2);
  CHECK_HOLDS(test_stream(), large, 2);
}

TEST_MAIN(CASE(only_the_cpu_starts_no_driver), CASE(a_cached_allocation_its_views_and_its_free_make_none),
          CASE(a_launch_sets_the_context_only_when_it_differs), CASE(a_temporary_is_reused_behind_its_own_queued_work),
          CASE(replayed_launches_keep_their_own_arguments), CASE(one_stream_records_no_event),
          CASE(a_handover_costs_one_wait_on_the_device), CASE(a_thousand_definitions_hide_no_wait),
          CASE(calls_that_queue_work_never_wait), CASE(a_program_run_is_one_graph_launch),
          CASE(each_size_of_transfer_takes_its_route), CHILD_CASE(cpu_work_makes_none),
          CHILD_CASE(defines_a_thousand_times))
