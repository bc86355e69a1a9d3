/* CPU streams on several threads: they share the workers, but neither their waits nor their floating-point modes. */
#include "stand-in/fixtures.h"

#include <fenv.h>
#include <float.h>

enum { THREADS = 3, LARGE = 1 << 20 };

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_SEQ_CST)

/* Each thread that runs the kernel below stops at the barrier, until `needed` have arrived or the test opens it. */
static struct {
  int32_t open, arrived, needed;
} barrier;

static struct {
  spry_stream stream;
  spry_kernel kernel;
  spry_buffer y;
} held;

static spry_buffer floats_on(spry_stream stream, int64_t length) {
  spry_buffer buffer = {0};
  OK(spry_buffer_create(stream, SPRY_FLOAT32, SHAPE(length), &buffer));
  return own_buffer(buffer);
}

static void launch_quarter(float x) {
  OK(spry_launch(held.stream, held.kernel, ARGS(spry_arg_u64((uintptr_t)&barrier), spry_arg_f32(x), BUF(held.y))));
}

static void prepare_held(int64_t length) {
  set_setting("cpu.threads", formatted("%d", THREADS));
  held.stream = new_stream("cpu");
  held.y = floats_on(held.stream, length);
  held.kernel = new_kernel("uint64 address, float32 x", "float32 y",
                           "int *barrier = (int *)address;"
                           "if (!__atomic_load_n(barrier, __ATOMIC_SEQ_CST)) {"
                           "  if (__atomic_add_fetch(barrier + 1, 1, __ATOMIC_SEQ_CST) == barrier[2])"
                           "    __atomic_store_n(barrier, 1, __ATOMIC_SEQ_CST);"
                           "  while (!__atomic_load_n(barrier, __ATOMIC_SEQ_CST)) {}"
                           "}"
                           "y = x * 0.25f;");
  barrier.open = true, barrier.arrived = barrier.needed = 0;
  launch_quarter(1);
}

static void shut_barrier(int32_t needed) { barrier.open = false, barrier.arrived = 0, barrier.needed = needed; }

/* False if that takes so long that only a hang explains it. */
static bool reaches(const int32_t *place, int32_t value) {
  for (int naps = 0; LOAD(*place) < value && naps < 20000; naps++) usleep(1000);
  return LOAD(*place) >= value;
}

static struct {
  spry_stream cpu;
  spry_buffer on_cpu, on_device;
} other;

static void work_on_other_streams(void) {
  OK(add(other.cpu, other.on_cpu, 1, other.on_cpu));
  CHECK_HOLDS(test_stream(), set_all(test_stream(), other.on_device, 5), 5);
}

static void hold_or_pass(int thread, void *unused) {
  (void)unused;
  if (thread == 0) launch_quarter(1);
  if (thread == 1 && CHECK(reaches(&barrier.arrived, THREADS))) work_on_other_streams();
  if (thread == 2) CHECKF(reaches(&barrier.open, 1), "a stream waited for another stream's kernel");
  if (thread != 0) STORE(barrier.open, true);
}

static void launches_and_transfers_pass_a_kernel_that_has_every_worker(void) {
  prepare_held(LARGE);
  other.cpu = new_stream("cpu");
  other.on_cpu = set_all(other.cpu, vector_on(other.cpu, LARGE), 0);
  other.on_device = vector_on(test_stream(), LARGE);
  work_on_other_streams();
  shut_barrier(0);
  in_threads(3, hold_or_pass, NULL);
  CHECK_HOLDS(other.cpu, other.on_cpu, 2);
}

/* Every thread takes part, and all give these bits. */
static void check_quarter(uint32_t x_bits, int32_t want_bits) {
  float x;
  memcpy(&x, &x_bits, sizeof x);
  shut_barrier(THREADS);
  launch_quarter(x);
  CHECK_EQ(barrier.arrived, THREADS);
  CHECK_HOLDS(held.stream, held.y, want_bits);
}

static void flush_subnormals(bool is_on) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x8000u) | (is_on ? 0x8000u : 0));
#else
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  __asm__ volatile("msr fpcr, %0" : : "r"((control & ~(1ull << 24)) | (uint64_t)is_on << 24));
#endif
}

static void workers_use_the_callers_floating_point_mode(void) {
  enum { MIN_NORMAL = 0x00800000 };
  prepare_held(LARGE);
  for (int round = 0; round < 2; round++) {
    flush_subnormals(true);
    /* Valgrind has neither mode. */
    if (!under_sanitizer()) check_quarter(MIN_NORMAL, 0);
    flush_subnormals(false);
    fesetround(FE_UPWARD);
    if (!under_sanitizer()) check_quarter(MIN_NORMAL + 1, MIN_NORMAL / 4 + 1);
    fesetround(FE_TONEAREST);
    check_quarter(MIN_NORMAL + 1, MIN_NORMAL / 4);
  }
}

static struct {
  spry_kernel kernel;
  spry_buffer x;
  int32_t has_begun;
} checked;

static void launch_checked(void) {
  OK(spry_launch(held.stream, checked.kernel, ARGS(BUF(checked.x), spry_arg_size(LENGTH))));
}

static void hold_or_free(int thread, void *unused) {
  (void)unused;
  if (thread == 0) {
    /* A launch that its thread has often repeated does not keep its buffers from being freed. */
    for (int k = 0; k < 10; k++) launch_quarter(1);
    STORE(barrier.open, false);
    launch_quarter(1);
  }
  if (thread == 1 && CHECK(reaches(&barrier.arrived, 1))) {
    OK(spry_buffer_free(held.y));
    STORE(checked.has_begun, true);
    launch_checked();
  }
  if (thread == 2) {
    CHECKF(reaches(&checked.has_begun, 1), "a free waited for another thread's kernel");
    usleep(50000);
    STORE(barrier.open, true);
  }
}

/* A checked launch clears a record of the freed buffer's size, which the held kernel must not then overwrite. */
static void memory_that_a_kernel_still_writes_is_not_reused(void) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.flags = SPRY_KERNEL_CHECKED;
  prepare_held(64);
  checked.kernel = new_kernel_with("", "raw int32 x", "x[i] += 1", options);
  checked.x = filled_on(held.stream, 0);
  launch_checked();
  in_threads(3, hold_or_free, NULL);
  CHECK_HOLDS(held.stream, checked.x, 2);
}

enum { HANDOVERS = 200 };

static struct {
  spry_stream streams[2];
  spry_buffer views[2];
  spry_kernel increment;
  int32_t count;
} relay;

/* The threads share no handle but the kernel's, and their count orders no memory. So under ThreadSanitizer only spry's
 * own ordering stands between their kernels. */
static void increment_in_turn(int thread, void *unused) {
  (void)unused;
  for (int32_t count = thread; count < HANDOVERS; count += 2) {
    while (__atomic_load_n(&relay.count, __ATOMIC_RELAXED) != count) usleep(10);
    OK(spry_launch(relay.streams[thread], relay.increment, ARGS(BUF(relay.views[thread]))));
    __atomic_store_n(&relay.count, count + 1, __ATOMIC_RELAXED);
  }
}

static void a_storage_passes_between_threads_that_share_nothing_else(void) {
  spry_buffer x = filled_on(new_stream("cpu"), 0);
  relay.increment = new_kernel("", "int32 x", "x += 1");
  for (int k = 0; k < 2; k++) relay.streams[k] = new_stream("cpu"), relay.views[k] = new_slice(x, 0, 0, LENGTH, 1);
  in_threads(2, increment_in_turn, NULL);
  CHECK_HOLDS(relay.streams[0], x, HANDOVERS);
}

/* At a cost that grew with their number, this many would outlast the runner's time limit. */
static void streams_are_made_in_linear_time(void) {
  for (int k = 0; k < (quick() ? 1000 : 400000) && !failures(); k++) new_stream("cpu");
  CHECK(counter("handles.streams") >= (quick() ? 1000 : 400000));
}

TEST_MAIN(CASE(launches_and_transfers_pass_a_kernel_that_has_every_worker),
          CASE(workers_use_the_callers_floating_point_mode), CASE(memory_that_a_kernel_still_writes_is_not_reused),
          CASE(a_storage_passes_between_threads_that_share_nothing_else), CASE(streams_are_made_in_linear_time))
