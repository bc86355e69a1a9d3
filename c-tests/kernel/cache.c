/* Nothing is paid for twice: one compile and one load for a definition, however it is used. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/array.h"

/* With the disk cache off, a definition that is new to this process must be compiled. */
static void start_cold(void) { set_setting("cache.disk_bytes", "0"); }

static spry_buffer zeros(int64_t count) { return upload(SPRY_INT32, &count, 1, scratch(4 * (size_t)count)); }

static void define_launch_and_free(spry_stream stream, const char *operation, spry_buffer y) {
  spry_kernel kernel = {0};
  OK(spry_kernel_create("", "T y", operation, NULL, &kernel));
  OK(spry_launch(stream, kernel, ARGS(BUF(y))));
  OK(spry_kernel_free(kernel));
}

static void a_thousand_definitions_compile_and_load_once(void) {
  start_cold();
  spry_buffer y = zeros(2);
  uint64_t compiles = counter("kernel.compiles"), loads = counter("kernel.loads");
  for (int k = 0; k < 1000; k++) define_launch_and_free(test_stream(), "y += 3", y);
  CHECK_EQ(counter("kernel.compiles") - compiles, 1);
  CHECK_EQ(counter("kernel.loads") - loads, 1);
  CHECK_VALUES(y, int32_t, 3000, 3000);
}

static void define_on_own_stream(int thread, void *buffers) {
  define_launch_and_free(new_stream(NULL), "y += 5", ((spry_buffer *)buffers)[thread]);
}

static void threads_that_miss_together_share_one_compile(void) {
  start_cold();
  spry_buffer buffers[8];
  for (size_t k = 0; k < COUNT(buffers); k++) buffers[k] = zeros(2);
  uint64_t compiles = counter("kernel.compiles"), loads = counter("kernel.loads");
  in_threads(COUNT(buffers), define_on_own_stream, buffers);
  CHECK_EQ(counter("kernel.compiles") - compiles, 1);
  CHECK_EQ(counter("kernel.loads") - loads, 1);
  for (size_t k = 0; k < COUNT(buffers); k++) CHECK_VALUES(buffers[k], int32_t, 5, 5);
}

static void launch_a_mistake(int thread, void *buffers) {
  spry_arg y = BUF(((spry_buffer *)buffers)[thread]);
  REFUSED(spry_launch(new_stream(NULL), new_kernel("", "T y", "y = mistake"), &y, 1), SPRY_ERROR_COMPILE, "mistake");
}

static void threads_that_share_a_failed_compile_all_hear_of_it(void) {
  spry_buffer buffers[] = {zeros(2), zeros(2), zeros(2), zeros(2)};
  in_threads(COUNT(buffers), launch_a_mistake, buffers);
}

/* One compile is held up for as long as the test likes: its preamble includes a named pipe. */
typedef struct {
  const char *pipe;
  int held, others_done, slow_done;
} stall;

static bool becomes_set(const int *flag, const int *unless) {
  for (int waits = 0; waits < 6000 && !__atomic_load_n(flag, __ATOMIC_SEQ_CST); waits++) {
    if (unless && __atomic_load_n(unless, __ATOMIC_SEQ_CST)) break;
    usleep(10000);
  }
  return __atomic_load_n(flag, __ATOMIC_SEQ_CST);
}

static void compile_slowly(stall *state) {
  spry_stream cpu = new_stream("cpu");
  int32_t y = 0;
  spry_kernel_options options = kernel_options(NULL, formatted("#include \"%s\"", state->pipe));
  OK(spry_launch_host(cpu, new_kernel_with("", "T y", "y = 7", options), ARGS(spry_arg_host(SPRY_INT32, &y, 1))));
  CHECK_EQ(y, 7);
  __atomic_store_n(&state->slow_done, 1, __ATOMIC_SEQ_CST);
}

static void hold_the_compiler(stall *state) {
  int writer = -1;
  while (writer < 0 && !__atomic_load_n(&state->slow_done, __ATOMIC_SEQ_CST)) {
    writer = open(state->pipe, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    usleep(1000);
  }
  REQUIRE(CHECKF(writer >= 0, "the compiler never opened the pipe"));
  __atomic_store_n(&state->held, 1, __ATOMIC_SEQ_CST);
  CHECKF(becomes_set(&state->others_done, NULL), "other kernels waited for the slow compile");
  close(writer);
}

static void run_other_kernels(stall *state) {
  REQUIRE(becomes_set(&state->held, &state->slow_done));
  spry_buffer y = zeros(2);
  for (int k = 0; k < 2; k++) define_launch_and_free(test_stream(), "y += 11", y);
  CHECK_VALUES(y, int32_t, 22, 22);
  __atomic_store_n(&state->others_done, 1, __ATOMIC_SEQ_CST);
}

static void play_a_part(int thread, void *state) {
  void (*const parts[])(stall *) = {compile_slowly, hold_the_compiler, run_other_kernels};
  parts[thread](state);
}

static void a_slow_compile_holds_up_no_other_kernel(void) {
  start_cold();
  stall state = {.pipe = scratch_path("slow.h")};
  REQUIRE(CHECK(mkfifo(state.pipe, 0600) == 0));
  in_threads(3, play_a_part, &state);
}

static void warming_compiles_and_runs_nothing(void) {
  start_cold();
  spry_buffer y = zeros(2);
  spry_kernel kernel = new_kernel("", "T y", "y += 13");
  uint64_t compiles = counter("kernel.compiles"), loads = counter("kernel.loads"), runs = counter("kernel.launches");
  OK(spry_kernel_warm(test_stream(), kernel, ARGS(BUF(y)), NO_AXES));
  CHECK(counter("kernel.compiles") == compiles + 1 && counter("kernel.loads") == loads + 1);
  CHECK_EQ(counter("kernel.launches"), runs);
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(y))));
  CHECK(counter("kernel.compiles") == compiles + 1 && counter("kernel.loads") == loads + 1);
  CHECK_VALUES(y, int32_t, 13, 13);
}

static void a_warm_loop_makes_no_plan_compile_or_allocation(void) {
  const char *names[] = {"kernel.compiles", "kernel.loads", "fft.plans_created", "memory.backend_allocations"};
  uint64_t after_warming[COUNT(names)];
  array signal = packed_array(SPRY_FLOAT32, SHAPE(16, 256));
  for (int lap = 0; lap < 50; lap++) {
    for (size_t k = 0; lap == 2 && k < COUNT(names); k++) after_warming[k] = counter(names[k]);
    size_t mark = owned_mark();
    spry_buffer x = upload(SPRY_FLOAT32, DIMS(signal), signal.host), total = new_buffer(SPRY_COMPLEX64, RANK_0);
    spry_buffer spectrum = new_buffer(SPRY_COMPLEX64, SHAPE(16, 129));
    OK(spry_launch(test_stream(), new_kernel("T x", "T y", "y = x + x"), ARGS(BUF(x), BUF(x))));
    OK(spry_fft(test_stream(), x, spectrum, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
    OK(spry_sum(test_stream(), spectrum, total, ALL_AXES));
    download(total);
    free_since(mark);
  }
  for (size_t k = 0; k < COUNT(names); k++) CHECKF(counter(names[k]) == after_warming[k], "%s grew", names[k]);
}

TEST_MAIN(CASE(a_thousand_definitions_compile_and_load_once), CASE(threads_that_miss_together_share_one_compile),
          CASE(threads_that_share_a_failed_compile_all_hear_of_it), CASE(a_slow_compile_holds_up_no_other_kernel),
          CASE(warming_compiles_and_runs_nothing), CASE(a_warm_loop_makes_no_plan_compile_or_allocation))
