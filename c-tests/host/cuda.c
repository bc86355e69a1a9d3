/* spry beside a host that uses CUDA itself: its contexts, streams, memory and captures, and a fault on the device. */
#include "stand-in/cuda_calls.h"
#include "stand-in/fixtures.h"

#define NEEDS_GPU() \
  if (!on_gpu()) SKIP("needs a GPU")

/* Reaches every kind of driver object, and checks the context after each call. */
static void use_everything(int thread, void *context_to_make_current) {
  uintptr_t expected = *(uintptr_t *)context_to_make_current;
#define STEP(...) ((void)(__VA_ARGS__), CHECKF(current_context() == expected, "%s changed the context", #__VA_ARGS__))
  CU(cuCtxSetCurrent, expected);
  size_t mark = owned_mark();
  spry_stream stream, other, recorder = {0};
  spry_buffer x, y, none;
  spry_program program = {0};
  STEP(stream = new_stream(NULL), other = new_stream(NULL));
  STEP(x = filled_on(stream, thread), y = shared_vector_on(other, LENGTH));
  for (int k = 0; k < 50; k++) STEP(OK(add(stream, x, 1, x)));
  STEP(OK(spry_program_begin(other, &recorder)), OK(add(recorder, x, 1, y)), OK(spry_program_end(recorder, &program)));
  STEP(OK(spry_program_run(other, own_program(program))));
  STEP(OK(spry_event_sync(event_on(other))), is_idle(stream));
  STEP(CHECK_HOLDS(stream, y, thread + 51));
  STEP(spry_error_free(spry_buffer_create(stream, SPRY_UINT8, SHAPE((int64_t)1 << 50), &none)));
  STEP(free_since(mark));
  STEP(OK(spry_kernel_cache_clear()));
  STEP(OK(spry_memory_trim(NULL)));
}

static void no_context_stays_none(void) {
  NEEDS_GPU();
  in_threads(1, use_everything, &(uintptr_t){0});
}

static void the_hosts_own_context_stays_current(void) {
  NEEDS_GPU();
  uintptr_t own = 0;
  REQUIRE(CU(cuCtxCreate_v2, &own, 0, test_ordinal()));
  in_threads(1, use_everything, &own);
  CU(cuCtxDestroy_v2, own);
}

static void a_current_primary_context_is_never_switched(void) {
  NEEDS_GPU();
  uintptr_t primary = use_primary_context(test_ordinal());
  uint64_t before = counter("device.context_switches");
  in_threads(1, use_everything, &primary);
  CHECK_EQ(counter("device.context_switches"), before);
}

static uintptr_t host_stream(void) {
  uintptr_t native = 0;
  use_primary_context(test_ordinal());
  CU(cuStreamCreate, &native, CUDA_STREAM_NON_BLOCKING);
  return native;
}

static spry_stream imported(uintptr_t native) {
  spry_stream stream = {0};
  OK(spry_stream_import(test_device(), native, &stream));
  return own_stream(stream);
}

GATED(the_hosts_stream_and_memory_are_shared_and_left_alive) {
  NEEDS_GPU();
  uintptr_t native = host_stream(), exported = 0;
  spry_stream stream = imported(native);
  spry_buffer x = {0};
  int32_t *memory = NULL, *result = data_of(shared_vector_on(stream, LENGTH), SPRY_ACCESS_WRITE);
  CHECK(OK(spry_stream_export(stream, &exported)) && exported == native);
  REQUIRE(CU(cuMemAlloc_v2, &memory, 4 * LENGTH));
  OK(spry_buffer_import(stream, SPRY_INT32, (int64_t[]){LENGTH}, NULL, 1, memory, 4 * LENGTH, 0, NULL, NULL, &x));
  hold(stream);
  CU(cuMemcpyAsync, memory, host_vector(LENGTH, 4), 4 * LENGTH, native);
  OK(add(stream, x, 1, x));
  OK(spry_buffer_free(x));
  OK(spry_stream_free(stream));
  CU(cuMemcpyAsync, result, memory, 4 * LENGTH, native);
  OPEN_GATE();
  CU(cuStreamSynchronize, native);
  CHECK_ALL(result, LENGTH, 5);
  CU(cuStreamDestroy_v2, native);
  CU(cuMemFree_v2, memory);
  OK(spry_memory_trim(NULL));
}

static void the_default_stream_can_be_imported(void) {
  NEEDS_GPU();
  spry_stream stream = imported(0);
  spry_buffer x = filled_on(stream, 1);
  for (int k = 0; k < 50; k++) OK(add(stream, x, 1, x));
  CHECK_HOLDS(test_stream(), x, 51);
}

static void a_stream_of_another_context_is_refused(void) {
  NEEDS_GPU();
  uintptr_t own = 0, native = 0;
  spry_stream stream;
  REQUIRE(CU(cuCtxCreate_v2, &own, 0, test_ordinal()));
  CU(cuStreamCreate, &native, CUDA_STREAM_NON_BLOCKING);
  REFUSED(spry_stream_import(test_device(), native, &stream), SPRY_ERROR_ARGUMENT, "context");
  CU(cuStreamDestroy_v2, native);
  CU(cuCtxDestroy_v2, own);
}

/* Captures what `record` does to a buffer of zeros, in the strictest mode, and runs the graph twice. */
static void check_capture(void (*record)(spry_stream stream, spry_buffer x), int32_t step) {
  NEEDS_GPU();
  spry_stream stream = new_stream(NULL);
  spry_buffer x = filled_on(stream, 0);
  uintptr_t native = 0, graph = 0, instance = 0;
  use_primary_context(test_ordinal());
  OK(spry_stream_export(stream, &native));
  REQUIRE(CU(cuStreamBeginCapture_v2, native, CUDA_CAPTURE_GLOBAL));
  record(stream, x);
  REQUIRE(CU(cuStreamEndCapture, native, &graph));
  CHECK_HOLDS(stream, x, 0);
  REQUIRE(CU(cuGraphInstantiateWithFlags, &instance, graph, 0));
  for (int run = 0; run < 2; run++) CU(cuGraphLaunch, instance, native);
  CHECK_HOLDS(stream, x, 2 * step);
  CU(cuGraphExecDestroy, instance);
  CU(cuGraphDestroy, graph);
}

/* More launches than spry takes to make a graph of its own. */
static void many_launches(spry_stream stream, spry_buffer x) {
  for (int k = 0; k < 100; k++) OK(add(stream, x, 1, x));
}

static void a_first_load_and_allocation(spry_stream stream, spry_buffer x) {
  spry_buffer y = new_slice(vector_on(stream, 16 * MIB), 0, 0, LENGTH, 1);
  OK(spry_launch_text(stream, "int32 x", "int32 y", "y = x + 7", NULL, ARGS(BUF(x), BUF(y))));
  OK(spry_copy(stream, y, x));
}

static void a_program(spry_stream stream, spry_buffer x) {
  spry_stream recorder = {0};
  spry_program program = {0};
  OK(spry_program_begin(stream, &recorder));
  OK(add(recorder, x, 2, x));
  OK(spry_program_end(recorder, &program));
  OK(spry_program_run(stream, own_program(program)));
}

/* The overlap makes the launch read a copy of x from scratch memory, which the graph needs at every run. */
static void work_with_scratch(spry_stream stream, spry_buffer x) {
  const uint64_t before = counter("memory.bytes_in_use");
  OK(add(stream, new_slice(x, 0, -1, INT64_MIN, -1), 4, x));
  CHECK(counter("memory.bytes_in_use") >= before + 4 * LENGTH);
}

static void calls_that_would_wait(spry_stream stream, spry_buffer x) {
  OK(add(stream, x, 1, x));
  REFUSED(spry_stream_sync(stream), SPRY_ERROR_UNSUPPORTED, "captur");
  REFUSED(spry_buffer_to_host(stream, x, scratch(4 * LENGTH), 4 * LENGTH), SPRY_ERROR_UNSUPPORTED, "captur");
  REFUSED(spry_buffer_write(stream, x, scratch(4 * LENGTH), 4 * LENGTH), SPRY_ERROR_UNSUPPORTED, "captur");
  CHECK(!is_idle(stream));
}

static void work_on_another_stream(spry_stream stream, spry_buffer x) {
  spry_stream other = new_stream(NULL);
  spry_buffer y = filled_on(other, 1), large = set_all(other, vector_on(other, 2 * MIB), 1);
  OK(add(other, y, 1, y));
  CHECK_HOLDS(other, large, 1);
  OK(spry_event_sync(event_on(other)));
  OK(add(other, y, 1, y));
  OK(spry_launch_text(stream, "int32 y", "int32 x", "x += y", NULL, ARGS(BUF(y), BUF(x))));
}

static void a_cache_clear_and_a_trim(spry_stream stream, spry_buffer x) {
  spry_stream other = new_stream(NULL);
  spry_buffer y = filled_on(other, 1);
  OK(add(other, y, 1, y));
  OK(spry_kernel_cache_clear());
  spry_error_free(spry_memory_trim(NULL));
  OK(add(stream, x, 1, x));
}

static void a_capture_takes_launches(void) { check_capture(many_launches, 100); }
static void a_capture_takes_a_first_load_and_allocation(void) { check_capture(a_first_load_and_allocation, 7); }
static void a_capture_takes_a_program(void) { check_capture(a_program, 2); }
static void a_capture_keeps_its_scratch(void) { check_capture(work_with_scratch, 4); }
static void a_capture_survives_refused_waits(void) { check_capture(calls_that_would_wait, 1); }
static void a_capture_survives_other_streams(void) { check_capture(work_on_another_stream, 3); }
static void a_capture_survives_housekeeping(void) { check_capture(a_cache_clear_and_a_trim, 1); }

/* cuFFT's planning spoils some captures. spry refuses those plans, and runs the ones that were made before. */
static void check_planning_beside_a_capture(unsigned stream_flags, int64_t length, bool is_refused) {
  spry_buffer known = new_buffer(SPRY_COMPLEX64, SHAPE(2, 16)), unknown = new_buffer(SPRY_COMPLEX64, SHAPE(2, length));
  uintptr_t native = 0, graph = 0;
#define TRANSFORM(x) spry_fft(test_stream(), x, x, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD)
  context("flags %u, length %d", stream_flags, (int)length);
  OK(spry_fft_cache_clear());
  OK(TRANSFORM(known));
  use_primary_context(test_ordinal());
  CU(cuStreamCreate, &native, stream_flags);
  /* Nothing tells spry of a capture on a non-blocking stream that it has never seen. */
  spry_stream shown = stream_flags == CUDA_STREAM_NON_BLOCKING ? imported(native) : new_stream(NULL);
  REQUIRE(CU(cuStreamBeginCapture_v2, native, CUDA_CAPTURE_GLOBAL));
  OK(TRANSFORM(known));
  is_refused ? REFUSED(TRANSFORM(unknown), SPRY_ERROR_UNSUPPORTED, "capturing plan") : OK(TRANSFORM(unknown));
  if (CU(cuStreamEndCapture, native, &graph)) CU(cuGraphDestroy, graph);
  OK(TRANSFORM(unknown));
  OK(spry_stream_free(shown));
  CU(cuStreamDestroy_v2, native);
}

static void a_capture_survives_planning(void) {
  NEEDS_GPU();
  const int64_t small_factors[] = {400, 11 * 13, 127, 2 * 61, 31 * 37};
  check_planning_beside_a_capture(0, 400, true);
  check_planning_beside_a_capture(CUDA_STREAM_NON_BLOCKING, 131, true);
  for (size_t k = 0; k < COUNT(small_factors); k++)
    check_planning_beside_a_capture(CUDA_STREAM_NON_BLOCKING, small_factors[k], false);
}

static void a_capture_of_a_blocking_stream_survives_housekeeping(void) {
  NEEDS_GPU();
  uintptr_t native = 0, graph = 0;
  spry_buffer x = filled_on(imported(0), 1);
  OK(add(test_stream(), x, 1, x));
  use_primary_context(test_ordinal());
  CU(cuStreamCreate, &native, 0);
  REQUIRE(CU(cuStreamBeginCapture_v2, native, CUDA_CAPTURE_GLOBAL));
  OK(spry_kernel_cache_clear());
  OK(spry_memory_trim(NULL));
  if (CU(cuStreamEndCapture, native, &graph)) CU(cuGraphDestroy, graph);
  CU(cuStreamDestroy_v2, native);
}

/* The driver copies within one registered range only. The last quarter is pageable. */
static void a_transfer_may_span_registered_ranges(void) {
  NEEDS_GPU();
  enum { QUARTER = 2 << 20, INTS = QUARTER / 4 };
  int32_t *memory = (int32_t *)(((uintptr_t)scratch(4 * QUARTER + 4096) + 4095) & ~(uintptr_t)4095);
  use_primary_context(test_ordinal());
  for (int part = 0; part < 3; part++) CU(cuMemHostRegister_v2, memory + part * INTS, QUARTER, 0);
  spry_buffer x = vector_on(test_stream(), INTS);
  for (int32_t start = 0; start <= 3 * INTS; start += INTS / 2) {
    context("from element %d", start);
    for (int k = 0; k < INTS; k++) memory[start + k] = start + 1;
    OK(spry_buffer_write(test_stream(), x, memory + start, QUARTER));
    memset(memory + start, 0, QUARTER);
    OK(spry_buffer_to_host(test_stream(), x, memory + start, QUARTER));
    CHECK_ALL(memory + start, INTS, start + 1);
  }
  for (int part = 0; part < 3; part++) CU(cuMemHostUnregister, memory + part * INTS);
}

/* The program holds the last reference to the code, and is freed while its run is queued. */
GATED(dropping_a_kernel_does_not_wait) {
  NEEDS_GPU();
  spry_stream held = new_stream(NULL);
  spry_buffer x = filled_on(held, 0);
  spry_kernel kernel = new_kernel("", "int32 x", "x += 3");
  spry_stream recorder = {0};
  spry_program program = {0};
  OK(spry_program_begin(held, &recorder));
  OK(spry_launch(recorder, kernel, ARGS(BUF(x))));
  OK(spry_program_end(recorder, &program));
  OK(spry_kernel_free(kernel));
  OK(spry_kernel_cache_clear());
  hold(held);
  OK(spry_program_run(held, program));
  OK(spry_program_free(program));
  OPEN_GATE_LATE();
  CHECK_HOLDS(held, x, 3);
  OK(spry_kernel_cache_clear());
}

static void faults_and_goes_on(void) {
  spry_stream gpu = new_stream(NULL), second = new_stream(NULL), cpu = new_stream("cpu"), later = {0};
  spry_buffer x = filled_on(gpu, 1), kept = filled_on(cpu, 1);
  OK(spry_launch_text(gpu, "int64 address", "int32 x", "x = *(volatile int *)address", NULL,
                      ARGS(spry_arg_i64(64), BUF(x))));
  REFUSED(spry_stream_sync(gpu), SPRY_ERROR_DEVICE_LOST, "context lost cuda:");
  REFUSED(spry_buffer_to_host(gpu, x, scratch(4 * LENGTH), 4 * LENGTH), SPRY_ERROR_DEVICE_LOST, "context lost");
  REFUSED(add(second, x, 1, x), SPRY_ERROR_DEVICE_LOST, "context lost");
  REFUSED(spry_copy(cpu, x, filled_on(cpu, 0)), SPRY_ERROR_DEVICE_LOST, "context lost");
  REFUSED(spry_stream_create(NULL, &later), SPRY_ERROR_DEVICE_LOST, "context lost");
  OK(spry_stream_free(later));
  OK(spry_buffer_free(x));
  OK(spry_stream_free(gpu));
  OK(spry_kernel_cache_clear());
  OK(spry_memory_trim(NULL));
  OK(add(cpu, kept, 1, kept));
  CHECK_HOLDS(cpu, kept, 2);
}

static void a_device_fault_is_an_error_and_the_cpu_goes_on(void) {
  NEEDS_GPU();
  if (under_sanitizer()) SKIP("the sanitizer would report the fault");
  run_child("faults_and_goes_on", NULL);
}

TEST_MAIN(CASE(no_context_stays_none), CASE(the_hosts_own_context_stays_current),
          CASE(a_current_primary_context_is_never_switched),
          CASE(the_hosts_stream_and_memory_are_shared_and_left_alive), CASE(the_default_stream_can_be_imported),
          CASE(a_stream_of_another_context_is_refused), CASE(a_capture_takes_launches),
          CASE(a_capture_takes_a_first_load_and_allocation), CASE(a_capture_takes_a_program),
          CASE(a_capture_keeps_its_scratch),
          CASE(a_capture_survives_refused_waits), CASE(a_capture_survives_other_streams),
          CASE(a_capture_survives_housekeeping), CASE(a_device_fault_is_an_error_and_the_cpu_goes_on),
          CASE(a_capture_survives_planning), CASE(a_capture_of_a_blocking_stream_survives_housekeeping),
          CASE(a_transfer_may_span_registered_ranges), CASE(dropping_a_kernel_does_not_wait),
          CHILD_CASE(faults_and_goes_on))
