/* Two GPUs of different kinds. */
#include "stand-in/cuda_calls.h"
#include "stand-in/fixtures.h"
#include "stand-in/stand_in.h"

static const char *const gpus[] = {"cuda:0", "cuda:1"};

static void check_works(spry_stream stream) {
  spry_buffer x = filled_on(stream, 1);
  OK(add(stream, x, 1, x));
  CHECK_HOLDS(stream, x, 2);
}

static void check_transforms(spry_stream stream) {
  float values[4][2] = {{0, 0}, {1, 0}};
  spry_buffer x = {0};
  OK(spry_buffer_from_host(stream, SPRY_COMPLEX64, SHAPE(4), values, sizeof values, &x));
  OK(spry_fft(stream, own_buffer(x), x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  OK(spry_buffer_to_host(stream, x, values, sizeof values));
  CHECK_NEAR(values[1][1], -1, 1e-6);
  CHECK_NEAR(values[2][0], -1, 1e-6);
}

static void uses_only_the_second(void) {
  size_t count = 0;
  OK(spry_device_count(&count));
  CHECK_EQ(count, 3);
  char *report = NULL;
  OK(spry_report(&report));
  CHECK_CONTAINS(own_text(report), "Stand-in GPU 1");
  CHECK_EQ(counter("memory.bytes_in_use@cuda:0"), 0);
  CHECK_EQ(stand_in()->live_objects().contexts, 0);

  spry_stream second = new_stream("cuda:1");
  check_works(second);
  check_transforms(second);
  CHECK_HOLDS(second, set_all(second, vector_on(second, MIB), 3), 3);
  OK(spry_copy(new_stream("cpu"), filled_on(second, 1), shared_vector_on(second, LENGTH)));
  OK(spry_kernel_cache_clear());
  OK(spry_memory_trim("cuda:0"));
  OK(spry_memory_trim(NULL));
  unsigned flags;
  int active = -1;
  CU(cuDevicePrimaryCtxGetState, 0, &flags, &active);
  CHECK_EQ(active, 0);
  CHECK_EQ(current_context(), 0);
}

static void no_context_appears_on_an_unused_gpu(void) { run_child("uses_only_the_second", NULL); }

static void the_other_gpus_context_stays_current(void) {
  uintptr_t second = use_primary_context(1);
  check_works(new_stream("cuda:0"));
  CHECK_EQ(current_context(), second);
  CU(cuCtxSetCurrent, 0);
}

static void one_kernel_gets_code_for_each(void) {
  set_setting("cache.dir", scratch_path("cache"));
  for (int from_disk = 0; from_disk < 2; from_disk++) {
    size_t mark = owned_mark();
    uint64_t compiles = counter("kernel.compiles");
    spry_kernel kernel = new_kernel("", "int32 x", "x *= 3");
    stand_in()->reset_counts();
    for (int turn = 0; turn < 6; turn++) {
      spry_stream stream = new_stream(gpus[turn % 2]);
      spry_buffer x = filled_on(stream, turn);
      OK(spry_launch(stream, kernel, ARGS(BUF(x))));
      CHECK_HOLDS(stream, x, 3 * turn);
    }
    CHECK_EQ(stand_in()->calls("cuModuleLoadData"), 2);
    CHECK_EQ(counter("kernel.compiles") - compiles, from_disk ? 0 : 2);
    free_since(mark);
    OK(spry_kernel_cache_clear());
  }
}

static void one_fft_shape_gets_a_plan_on_each(void) {
  OK(spry_fft_cache_clear());
  for (int turn = 0; turn < 4; turn++) check_transforms(new_stream(gpus[turn % 2]));
  CHECK_EQ(counter("fft.plans_cached@cuda:0"), 1);
  CHECK_EQ(counter("fft.plans_cached@cuda:1"), 1);
}

static void each_has_its_own_pool_and_limit(void) {
  OK(spry_memory_trim(NULL));
  set_setting("memory.limit_bytes", "16 MiB");
  vector_on(new_stream("cuda:0"), 4 * MIB);
  OK(spry_buffer_free(vector_on(new_stream("cuda:1"), 3 * MIB)));
  CHECK_EQ(counter("memory.bytes_in_use@cuda:0"), 16 * MIB);
  CHECK_EQ(counter("memory.bytes_in_use@cuda:1"), 0);
  OK(spry_memory_trim("cuda:0"));
  CHECK_EQ(counter("memory.bytes_reserved@cuda:1"), 12 * MIB);
  CHECK_EQ(counter("memory.bytes_reserved"), 28 * MIB);
  OK(spry_memory_trim("cuda:1"));
  CHECK_EQ(counter("memory.bytes_reserved"), 16 * MIB);
}

static void a_copy_between_them_is_ordered_and_does_not_wait(void) {
  spry_stream streams[] = {new_stream("cuda:0"), new_stream("cuda:1")};
  uintptr_t native = 0;
  OK(spry_stream_export(streams[0], &native));
  for (int copier = 0; copier < 2; copier++) {
    spry_buffer source = filled_on(streams[0], 1), destination = filled_on(streams[1], 0);
    stand_in()->hold(native);
    stand_in()->reset_counts();
    OK(add(streams[0], source, 1, source));
    OK(spry_copy(streams[copier], source, destination));
    OK(add(streams[1], destination, 10, destination));
    OK(add(streams[0], source, 100, source));
    CHECK_EQ(stand_in()->host_waits(), 0);
    CHECK(stand_in()->open_gates());
    CHECK_HOLDS(streams[1], destination, 12);
  }
}

static void the_other_gpus_things_are_refused(void) {
  spry_stream first = new_stream("cuda:0"), second = new_stream("cuda:1"), recorder, imported;
  spry_buffer x = filled_on(first, 1), out;
  spry_program program;
  uintptr_t native = 0;
  double seconds;
  OK(spry_stream_export(first, &native));
  REFUSED(spry_stream_import("cuda:1", native, &imported), SPRY_ERROR_ARGUMENT, "cuda:1");
  REFUSED(spry_buffer_import(second, SPRY_INT32, NULL, NULL, 0, address_of(first, x), 4, 0, NULL, NULL, &out),
          SPRY_ERROR_ARGUMENT, "cuda:0 cuda:1");
  REFUSED(spry_event_elapsed(event_on(first), event_on(second), &seconds), SPRY_ERROR_ARGUMENT, "cuda:0 cuda:1");
  REQUIRE(OK(spry_program_begin(first, &recorder)));
  OK(add(recorder, x, 1, x));
  REQUIRE(OK(spry_program_end(recorder, &program)));
  REFUSED(spry_program_run(second, own_program(program)), SPRY_ERROR_ARGUMENT, "cuda:0 cuda:1");
}

static void loses_the_first(void) {
  spry_stream first = new_stream("cuda:0"), second = new_stream("cuda:1");
  spry_buffer lost = filled_on(first, 1), kept = filled_on(second, 2);
  OK(spry_stream_sync(first));
  stand_in()->fault(0, CUDA_ILLEGAL_ADDRESS);
  REFUSED(spry_stream_sync(first), SPRY_ERROR_DEVICE_LOST, "cuda:0 context lost CUDA_ERROR_ILLEGAL_ADDRESS");
  REFUSED(spry_copy(second, lost, kept), SPRY_ERROR_DEVICE_LOST, "cuda:0");
  OK(spry_memory_trim(NULL));
  CHECK_HOLDS(second, kept, 2);
  check_works(second);
}

static void a_fault_on_one_spares_the_other(void) { run_child("loses_the_first", NULL); }

TEST_MAIN(CASE(no_context_appears_on_an_unused_gpu), CASE(the_other_gpus_context_stays_current),
          CASE(one_kernel_gets_code_for_each), CASE(one_fft_shape_gets_a_plan_on_each),
          CASE(each_has_its_own_pool_and_limit), CASE(a_copy_between_them_is_ordered_and_does_not_wait),
          CASE(the_other_gpus_things_are_refused), CASE(a_fault_on_one_spares_the_other),
          CHILD_CASE(uses_only_the_second), CHILD_CASE(loses_the_first))
