/* How spry uses cuFFT, seen from the stand-ins for it and for the driver. */
#include "fft/reference.h"
#include "stand-in/cuda_calls.h"
#include "stand-in/cufft_controls.h"
#include "stand-in/stand_in.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define FORWARDS AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD
#define CALLS(function) stand_in_cufft()->calls(#function)

static spry_buffer rows_of(int64_t length) { return packed_array(SPRY_COMPLEX64, SHAPE(4, length)).buffer; }

static spry_error *in_place(spry_stream stream, spry_buffer x) { return spry_fft(stream, x, x, FORWARDS); }

static void start_afresh(void) {
  OK(spry_fft_cache_clear());
  CHECK_EQ(stand_in_cufft()->live_plans(), 0);
  stand_in_cufft()->reset_counts();
}

static void a_hit_is_one_call(void) {
  spry_buffer x = rows_of(100);
  OK(in_place(test_stream(), x));
  stand_in_cufft()->reset_counts(), stand_in()->reset_counts();
  for (int run = 0; run < 10; run++) OK(in_place(test_stream(), x));
  CHECK_EQ(CALLS(cufftExec), 10);
  CHECK_EQ(CALLS(cufftSetStream) + CALLS(cufftSetWorkArea) + CALLS(cufftCreate), 0);
  CHECK_EQ(stand_in()->host_waits() + stand_in()->calls("cuMemAlloc") + stand_in()->calls("cuEventRecord"), 0);
}

/* The transform takes this many calls of cuFFT, and no copy. */
static void check_is_direct(transform t, const int64_t *strides, size_t rank, uint64_t calls) {
  array in = strided_array(dtype_on(&t, IN), DIMS(t.logical), strides, rank, 0), out = packed_on(&t, OUT);
  check_transform(&t, &in, &out);
  uint64_t launches = counter("kernel.launches");
  stand_in_cufft()->reset_counts(), stand_in()->reset_counts();
  OK(run_transform(test_stream(), &t, in.buffer, out.buffer));
  CHECK_EQ(CALLS(cufftExec), calls);
  CHECK_EQ(counter("kernel.launches") - launches + stand_in()->calls("cuMemcpyAsync"), 0);
}

static void strides_that_fit_are_not_copied(void) {
  check_is_direct(transform_of(FROM_REAL, false, SHAPE(9, 400), AXES(1)), STRIDES(160, 1), 1);
  check_is_direct(transform_of(FORWARD, false, SHAPE(9, 12), AXES(0)), STRIDES(12, 1), 1);
  check_is_direct(transform_of(FORWARD, false, SHAPE(9, 12), AXES(1)), STRIDES(1, 9), 1);
  check_is_direct(transform_of(FORWARD, true, SHAPE(5, 4, 6, 8), AXES(3, 1, 2)), STRIDES(300, 70, 10, 1), 1);
  check_is_direct(transform_of(FORWARD, false, SHAPE(5, 4, 6), AXES(0, 2)), STRIDES(24, 6, 1), 1);
  check_is_direct(transform_of(FROM_REAL, false, SHAPE(5, 4, 6, 8), AXES(0, 1, 2, 3)), STRIDES(192, 48, 8, 1), 2);
  check_is_direct(transform_of(FORWARD, false, SHAPE(2, 8, 5), AXES(1)), STRIDES(40, 5, 1), 2);
}

static void eviction_does_not_wait(void) {
  start_afresh();
  spry_buffer first = rows_of(16), second = rows_of(32);
  uintptr_t native = 0;
  OK(spry_stream_export(test_stream(), &native));
  set_setting("fft.cache_plans", "1");
  stand_in()->hold(native);
  for (int round = 0; round < 3; round++) OK(in_place(test_stream(), first)), OK(in_place(test_stream(), second));
  usleep(20000);
  CHECK_EQ(stand_in_cufft()->live_plans(), 6);
  CHECK(stand_in()->open_gates());
  for (int tries = 0; tries < 5000 && stand_in_cufft()->live_plans() > 1; tries++) usleep(1000);
  CHECK_EQ(stand_in_cufft()->live_plans(), 1);
}

typedef struct {
  spry_buffer cached, fresh;
} two_buffers;

static void plan_or_transform(int thread, void *shared) {
  const two_buffers *buffers = shared;
  if (thread > 0) return (void)OK(in_place(test_stream(), buffers->fresh));
  while (CALLS(cufftMakePlanMany64) == 0) usleep(1000);
  OK(in_place(test_stream(), buffers->cached));
  OK(spry_stream_sync(test_stream()));
  usleep(20000);
  stand_in_cufft()->stall_planning(false);
}

/* If it did, this would never end. */
static void planning_blocks_no_other_transform(void) {
  start_afresh();
  two_buffers buffers = {rows_of(16), rows_of(32)};
  OK(in_place(test_stream(), buffers.cached));
  stand_in_cufft()->reset_counts(), stand_in_cufft()->stall_planning(true);
  in_threads(4, plan_or_transform, &buffers);
  CHECK_EQ(CALLS(cufftMakePlanMany64), 1);
}

static void failures_are_reported_and_not_kept(void) {
  const char *functions[] = {"cufftCreate",    "cufftSetAutoAllocation", "cufftMakePlanMany64",
                             "cufftSetStream", "cufftSetWorkArea",       "cufftExec"};
  transform t = transform_of(FORWARD, false, SHAPE(4, 100), AXES(1));
  array in = packed_on(&t, IN), out = packed_on(&t, OUT);
  for (size_t k = 0; k < COUNT(functions); k++) {
    start_afresh();
    stand_in_cufft()->fail(functions[k], CUFFT_INTERNAL_ERROR);
    REFUSED(run_transform(test_stream(), &t, in.buffer, out.buffer), SPRY_ERROR_DEVICE,
            formatted("%s INTERNAL_ERROR", functions[k]));
    check_transform(&t, &in, &out);
  }
  start_afresh();
  stand_in_cufft()->fail("cufftMakePlanMany64", CUFFT_INVALID_SIZE);
  REFUSED(in_place(test_stream(), in.buffer), SPRY_ERROR_UNSUPPORTED, "INVALID_SIZE [100]");
  CHECK_EQ(counter("fft.plans_cached") + stand_in_cufft()->live_plans(), 0);
}

/* The kernel that scales comes after cuFFT's call. With an empty disk cache, a refused load is not tried again. */
static void cannot_load_its_scaling(void) {
  transform t = transform_of(INVERSE, false, SHAPE(4, 16), AXES(1));
  array x = packed_on(&t, IN);
  randomise(&x);
  stand_in()->fail("cuModuleLoadData", 1, CUDA_UNKNOWN);
  REFUSED(run_transform(test_stream(), &t, x.buffer, x.buffer), SPRY_ERROR_DEVICE, "cuModuleLoadData");
  CHECK_ARRAY(x);
  OK(run_transform(test_stream(), &t, x.buffer, x.buffer));
  CHECK_RESULT(&t, &x, expected_result(&t, &x));
}

static void a_failed_transform_has_changed_nothing(void) {
  RUN_CHILD(cannot_load_its_scaling, "SPRY_DEVICE=cuda:0", formatted("SPRY_CACHE_DIR=%s", scratch_path("empty")));
}

/* Callers repeat a call that lacked memory, so one that may have begun must not say so. */
static void a_transform_that_has_begun_is_not_out_of_memory(void) {
  transform t = transform_of(INVERSE, false, SHAPE(4, 16), AXES(1));
  spry_buffer x = rows_of(16);
  stand_in()->fail("cuLaunchKernelEx", 1, CUDA_OUT_OF_MEMORY);
  REFUSED(run_transform(test_stream(), &t, x, x), SPRY_ERROR_DEVICE, "OUT_OF_MEMORY part");
}

static void *open_gates_later(void *unused) {
  usleep(300000);
  stand_in()->open_gates();
  return unused;
}

static void waiting_plans_are_bounded(void) {
  enum { MAX_WAITING = 256 };
  start_afresh();
  spry_buffer x = rows_of(2);
  uintptr_t native = 0;
  pthread_t holder;
  uint64_t peak = 0;
  OK(spry_stream_export(test_stream(), &native));
  set_setting("fft.cache_plans", "0");
  stand_in()->hold(native);
  pthread_create(&holder, NULL, open_gates_later, NULL);
  for (int round = 0; round < 2 * MAX_WAITING; round++) {
    OK(in_place(test_stream(), x));
    if (stand_in_cufft()->live_plans() > peak) peak = stand_in_cufft()->live_plans();
  }
  pthread_join(holder, NULL);
  CHECKF(peak <= MAX_WAITING + 2, "%d plans were alive at once", (int)peak);
}

static void idle_plans_make_room_for_a_new_one(void) {
  start_afresh();
  OK(in_place(test_stream(), rows_of(16)));
  stand_in_cufft()->fail("cufftMakePlanMany64", CUFFT_ALLOC_FAILED);
  check_packed(transform_of(FORWARD, false, SHAPE(4, 32), AXES(1)));
  CHECK_EQ(stand_in_cufft()->live_plans(), 1);
}

static void loses_the_device(void) {
  spry_buffer x = rows_of(16);
  OK(in_place(test_stream(), x));
  stand_in()->fault(0, CUDA_ILLEGAL_ADDRESS);
  REFUSED(in_place(test_stream(), x), SPRY_ERROR_DEVICE_LOST, "ILLEGAL_ADDRESS");
  OK(spry_fft_cache_clear());
  fflush(stdout);
  _exit(failures() ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void a_fault_is_not_blamed_on_cufft(void) { RUN_CHILD(loses_the_device, "SPRY_DEVICE=cuda:0"); }

static void captures_a_miss(void) {
  transform t = transform_of(FORWARD, false, SHAPE(4, 64), AXES(1));
  array in = packed_on(&t, IN), out = packed_on(&t, OUT);
  uintptr_t native = 0, graph = 0, instance = 0;
  OK(spry_stream_export(test_stream(), &native));
  OK(spry_stream_sync(test_stream()));
  use_primary_context(0);
  CU(cuStreamBeginCapture_v2, native, CUDA_CAPTURE_GLOBAL);
  OK(run_transform(test_stream(), &t, in.buffer, out.buffer));
  CU(cuStreamEndCapture, native, &graph);
  CU(cuGraphInstantiateWithFlags, &instance, graph, 0);
  OK(spry_fft_cache_clear());
  CHECK_EQ(stand_in_cufft()->live_plans(), 1);
  CU(cuGraphLaunch, instance, native);
  CHECK_RESULT(&t, &out, expected_result(&t, &in));
}

static void linger(void) { usleep(200000); }

static void *plan_slowly(void *x) {
  spry_error_free(in_place(test_stream(), *(spry_buffer *)x));
  return NULL;
}

static void *resume_planning_later(void *unused) {
  usleep(100000);
  stand_in_cufft()->stall_planning(false);
  return unused;
}

/* The stand-in registers an exit handler in its first plan, later than any that spry can have. */
static void exits_during_the_first_plan(void) {
  spry_buffer x = rows_of(16);
  pthread_t planner, resumer;
  atexit(linger);
  stand_in_cufft()->stall_planning(true);
  pthread_create(&planner, NULL, plan_slowly, &x);
  while (CALLS(cufftMakePlanMany64) == 0) usleep(1000);
  usleep(10000);
  pthread_create(&resumer, NULL, resume_planning_later, NULL);
  exit(EXIT_SUCCESS);
}

static void exit_waits_for_planning(void) { RUN_CHILD(exits_during_the_first_plan, "SPRY_DEVICE=cuda:0"); }

static void the_hosts_graph_keeps_its_plan(void) { RUN_CHILD(captures_a_miss, "SPRY_DEVICE=cuda:0"); }

TEST_MAIN(CASE(a_hit_is_one_call), CASE(strides_that_fit_are_not_copied), CASE(eviction_does_not_wait),
          CASE(planning_blocks_no_other_transform), CASE(failures_are_reported_and_not_kept),
          CASE(idle_plans_make_room_for_a_new_one), CHILD_CASE(loses_the_device), CASE(a_fault_is_not_blamed_on_cufft),
          CHILD_CASE(captures_a_miss), CASE(the_hosts_graph_keeps_its_plan),
          CASE(a_failed_transform_has_changed_nothing), CHILD_CASE(cannot_load_its_scaling),
          CASE(a_transform_that_has_begun_is_not_out_of_memory), CASE(waiting_plans_are_bounded),
          CHILD_CASE(exits_during_the_first_plan), CASE(exit_waits_for_planning))
