/* How spry uses cuFFT, seen from the stand-ins for it and for the driver. */
#include "fft_reference.h"
#include "stand-in/cuda_calls.h"
#include "stand-in/cufft_controls.h"
#include "stand-in/stand_in.h"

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

static void the_hosts_graph_keeps_its_plan(void) { RUN_CHILD(captures_a_miss, "SPRY_DEVICE=cuda:0"); }

TEST_MAIN(CASE(a_hit_is_one_call), CASE(strides_that_fit_are_not_copied), CASE(eviction_does_not_wait),
          CASE(planning_blocks_no_other_transform), CASE(failures_are_reported_and_not_kept),
          CASE(idle_plans_make_room_for_a_new_one), CHILD_CASE(loses_the_device), CASE(a_fault_is_not_blamed_on_cufft),
          CHILD_CASE(captures_a_miss), CASE(the_hosts_graph_keeps_its_plan))
