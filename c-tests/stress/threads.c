/* Sixteen threads create, launch, transfer and free in a seeded random order, and check every result.
 * SPRY_STRESS_SECONDS says for how long (default 2). */
#include "stand-in/fixtures.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 16, SLOTS = 6, COMMON_STREAMS = 4, STALE_HANDLES = 64, PHASES = 4, WARMING_STEPS = 150 };

/* A uint32 vector whose element k should be slope * k + offset. */
typedef struct {
  spry_buffer buffer;
  int64_t length;
  uint32_t slope, offset;
  bool shared;
} ramp;

typedef struct {
  uint64_t random, steps;
  spry_stream own, cpu;
  ramp slots[SLOTS];
} worker;

/* Any thread may replace a common stream or kernel while others use it, or take over the ramp in the mailbox. */
static struct {
  pthread_mutex_t lock;
  ramp mailbox;
  uint64_t streams[COMMON_STREAMS], kernel, stale[STALE_HANDLES];
  spry_buffer constant;
  double deadline;
} common = {.lock = PTHREAD_MUTEX_INITIALIZER};

static worker workers[THREADS];

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define EXCHANGE(place, value) __atomic_exchange_n(&(place), (value), __ATOMIC_SEQ_CST)
/* Repeats a call that another thread's free has made stale. Such a call must have changed nothing. */
#define RETRIED(call) \
  for (int tries = 0; was_stale(#call, (call), tries); tries++) continue

static bool was_stale(const char *call, spry_error *error, int tries) {
  if (spry_error_code(error) != SPRY_ERROR_HANDLE || tries == 100) return check_ok(HERE, call, error), false;
  spry_error_free(error);
  return true;
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static uint32_t below(worker *self, uint64_t end) { return (uint32_t)(random_next(&self->random) % end); }
static spry_kernel common_kernel(void) { return (spry_kernel){LOAD(common.kernel)}; }

static spry_stream any_stream(worker *self) {
  return below(self, 2) ? self->own : (spry_stream){LOAD(common.streams[below(self, COMMON_STREAMS)])};
}

static void remember_stale(worker *self, uint64_t id) { EXCHANGE(common.stale[below(self, STALE_HANDLES)], id); }

static void release(worker *self, ramp *x) {
  OK(spry_buffer_free(x->buffer));
  if (x->buffer.id) remember_stale(self, x->buffer.id);
  *x = (ramp){0};
}

static ramp like(worker *self, ramp x) {
  x.shared = below(self, 8) == 0;
  RETRIED((x.shared ? spry_buffer_create_shared : spry_buffer_create)(any_stream(self), SPRY_UINT32, SHAPE(x.length),
                                                                      &x.buffer));
  return x;
}

static void replace(worker *self, ramp *x, ramp with) {
  release(self, x);
  *x = with;
}

static void check_values(const ramp *x, const uint32_t *values) {
  int64_t k = 0;
  while (values && k < x->length && values[k] == x->slope * (uint32_t)k + x->offset) k++;
  CHECKF(k == x->length, "element %lld of %lld is wrong", (long long)k, (long long)x->length);
}

/* The steps. Each gets a live ramp. */

static void upload_anew(worker *self, ramp *x) {
  /* Multiples of 64 keep the kernel variants few. The largest are staged. */
  int64_t length = 64 * (1 + (int64_t)below(self, below(self, 32) ? 64 : quick() ? 256 : 8192));
  replace(self, x, like(self, (ramp){{0}, length, below(self, 1000), below(self, 1000), false}));
  uint32_t *values = malloc(4 * (size_t)length);
  for (int64_t k = 0; k < length; k++) values[k] = x->slope * (uint32_t)k + x->offset;
  RETRIED(spry_buffer_write(any_stream(self), x->buffer, values, 4 * (size_t)length));
  free(values);
}

static void check(worker *self, ramp *x) {
  if (x->shared && below(self, 2)) return check_values(x, (uint32_t *)data_of(x->buffer, SPRY_ACCESS_READ));
  uint32_t *values = calloc((size_t)x->length, 4);
  RETRIED(spry_buffer_to_host(any_stream(self), x->buffer, values, 4 * (size_t)x->length));
  check_values(x, values);
  free(values);
}

#define SCALING "uint32 x, uint32 factor", "uint32 y", "y = x * factor + 1"
#define SCALING_ARGS(x, factor, y) ARGS(BUF((x).buffer), spry_arg_u32(factor), BUF((y).buffer))

static void expect_scaled(ramp *y, uint32_t factor) { y->slope *= factor, y->offset = y->offset * factor + 1; }

static void scale_in_place(worker *self, ramp *x) {
  uint32_t factor = 2 * below(self, 100) + 1;
  RETRIED(spry_launch(any_stream(self), common_kernel(), SCALING_ARGS(*x, factor, *x)));
  expect_scaled(x, factor);
}

static void scale_into_new(worker *self, ramp *x) {
  ramp y = like(self, *x);
  RETRIED(spry_launch_text(any_stream(self), SCALING, NULL, SCALING_ARGS(*x, 3, y)));
  expect_scaled(&y, 3);
  replace(self, x, y);
}

static void reverse_through_a_view(worker *self, ramp *x) {
  ramp y = like(self, *x);
  spry_buffer reversed = {0};
  OK(spry_buffer_slice(x->buffer, 0, -1, INT64_MIN, -1, &reversed));
  y.offset += y.slope * (uint32_t)(y.length - 1), y.slope = -y.slope;
  replace(self, x, y);
  RETRIED(spry_copy(any_stream(self), reversed, y.buffer));
  OK(spry_buffer_free(reversed));
}

/* Every thread reads the constant, whose elements are 5. */
static void add_the_constant(worker *self, ramp *x) {
  RETRIED(spry_launch_text(any_stream(self), "raw uint32 fives", "uint32 y", "y += fives[i % 64]", NULL,
                           ARGS(BUF(common.constant), BUF(x->buffer))));
  x->offset += 5;
}

static void check_the_sum(worker *self, ramp *x) {
  spry_buffer sum = {0};
  uint32_t got = 0;
  RETRIED(spry_buffer_create(any_stream(self), SPRY_UINT32, RANK_0, &sum));
  RETRIED(spry_sum(any_stream(self), x->buffer, sum, ALL_AXES));
  RETRIED(spry_buffer_to_host(any_stream(self), sum, &got, sizeof got));
  CHECK_EQ(got, x->slope * (uint32_t)(x->length * (x->length - 1) / 2) + x->offset * (uint32_t)x->length);
  OK(spry_buffer_free(sum));
}

static void pass_through_the_cpu(worker *self, ramp *x) {
  ramp y = like(self, *x);
  spry_buffer on_cpu = {0};
  OK(spry_buffer_create(self->cpu, SPRY_UINT32, SHAPE(x->length), &on_cpu));
  RETRIED(spry_copy(below(self, 2) ? self->cpu : any_stream(self), x->buffer, on_cpu));
  RETRIED(spry_copy(any_stream(self), on_cpu, y.buffer));
  OK(spry_buffer_free(on_cpu));
  replace(self, x, y);
}

static void run_a_program(worker *self, ramp *x) {
  spry_stream recorder = {0};
  spry_program program = {0};
  RETRIED(spry_program_begin(any_stream(self), &recorder));
  RETRIED(spry_launch(recorder, common_kernel(), SCALING_ARGS(*x, 7, *x)));
  OK(spry_program_end(recorder, &program));
  for (int run = 0; run < 3; run++) {
    RETRIED(spry_program_run(any_stream(self), program));
    expect_scaled(x, 7);
  }
  OK(spry_program_free(program));
  remember_stale(self, program.id);
}

static void check_a_transform(worker *self, ramp *unused) {
  (void)unused;
  int64_t length = 8 << below(self, 3);
  float values[32][2] = {{(float)below(self, 1000), 0}}, height = values[0][0];
  spry_buffer x = {0};
  RETRIED(spry_buffer_from_host(any_stream(self), SPRY_COMPLEX64, SHAPE(length), values, 8 * (size_t)length, &x));
  RETRIED(spry_fft(any_stream(self), x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  RETRIED(spry_buffer_to_host(any_stream(self), x, values, 8 * (size_t)length));
  for (int64_t k = 0; k < length; k++) CHECK_NEAR(values[k][0], height, 1e-6);
  OK(spry_buffer_free(x));
}

static void use_an_event(worker *self, ramp *unused) {
  (void)unused;
  spry_event event = {0};
  bool done;
  RETRIED(spry_event_record(any_stream(self), &event));
  RETRIED(spry_stream_wait(any_stream(self), event));
  RETRIED(spry_stream_query(any_stream(self), &done));
  OK(below(self, 2) ? spry_event_sync(event) : spry_event_query(event, &done));
  OK(spry_event_free(event));
  remember_stale(self, event.id);
}

static void trade(worker *self, ramp *x) {
  pthread_mutex_lock(&common.lock);
  ramp theirs = common.mailbox;
  common.mailbox = *x;
  pthread_mutex_unlock(&common.lock);
  *x = theirs;
  if (x->buffer.id) scale_in_place(self, x);
}

static void use_a_stale_handle(worker *self, ramp *x) {
  uint64_t id = LOAD(common.stale[below(self, STALE_HANDLES)]);
  if (id == 0) return;
  ramp stale = {.buffer = {id}};
  REFUSED(spry_buffer_free(stale.buffer), SPRY_ERROR_HANDLE, "");
  REFUSED(spry_stream_sync((spry_stream){id}), SPRY_ERROR_HANDLE, "");
  REFUSED(spry_event_free((spry_event){id}), SPRY_ERROR_HANDLE, "");
  REFUSED(spry_program_run(self->own, (spry_program){id}), SPRY_ERROR_HANDLE, "");
  REFUSED(spry_launch(self->own, (spry_kernel){id}, SCALING_ARGS(*x, 3, *x)), SPRY_ERROR_HANDLE, "");
  REFUSED(spry_launch(self->own, common_kernel(), SCALING_ARGS(stale, 3, *x)), SPRY_ERROR_HANDLE, "");
}

static void renew_stream(worker *self, uint64_t *place) {
  spry_stream stream = {0};
  OK(spry_stream_create(NULL, &stream));
  stream.id = EXCHANGE(*place, stream.id);
  OK(spry_stream_free(stream));
  remember_stale(self, stream.id);
}

static void renew_kernel(worker *self) {
  spry_kernel kernel = {0};
  OK(spry_kernel_create(SCALING, NULL, &kernel));
  kernel.id = EXCHANGE(common.kernel, kernel.id);
  OK(spry_kernel_free(kernel));
  remember_stale(self, kernel.id);
}

static void keep_house(worker *self, ramp *unused) {
  (void)unused;
  uint32_t choice = below(self, 100);
  if (choice < 30) renew_stream(self, &common.streams[below(self, COMMON_STREAMS)]);
  else if (choice < 60) renew_stream(self, &self->own.id);
  else if (choice < 94) renew_kernel(self);
  else if (choice < 96) OK(spry_memory_trim(NULL));
  else if (choice < 98) OK(spry_fft_cache_clear());
  else OK(spry_kernel_cache_clear());
}

static void (*const steps[])(worker *, ramp *) = {upload_anew,
                                                  check,
                                                  check,
                                                  scale_in_place,
                                                  scale_in_place,
                                                  scale_into_new,
                                                  check_the_sum,
                                                  run_a_program,
                                                  add_the_constant,
                                                  reverse_through_a_view,
                                                  pass_through_the_cpu,
                                                  check_a_transform,
                                                  use_an_event,
                                                  trade,
                                                  keep_house,
                                                  use_a_stale_handle};

/* Under compute-sanitizer, and only there, the driver deadlocks if cuFFT loads code while another thread does. */
static void take_step(worker *self, ramp *x, void (*step)(worker *, ramp *)) {
  static pthread_rwlock_t loading = PTHREAD_RWLOCK_INITIALIZER;
  if (!under_sanitizer() || strcmp(getenv("SPRY_TEST_SANITIZER"), "valgrind") == 0) return step(self, x);
  (step == check_a_transform || step == keep_house ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&loading);
  step(self, x);
  pthread_rwlock_unlock(&loading);
}

static void check_and_release(worker *self, ramp *x) {
  if (x->buffer.id) check(self, x);
  release(self, x);
}

static void work(int thread, void *least_steps) {
  worker *self = &workers[thread];
  renew_stream(self, &self->own.id);
  OK(spry_stream_create("cpu", &self->cpu));
  for (int taken = 0; (taken < *(int *)least_steps || seconds_now() < common.deadline) && !failures(); taken++) {
    ramp *x = &self->slots[below(self, SLOTS)];
    if (!x->buffer.id) upload_anew(self, x);
    else if (below(self, 16) == 0) check_and_release(self, x);
    else take_step(self, x, steps[below(self, COUNT(steps))]);
    self->steps++;
  }
  for (int k = 0; k < SLOTS; k++) check_and_release(self, &self->slots[k]);
  OK(spry_stream_free((spry_stream){EXCHANGE(self->own.id, 0)}));
  OK(spry_stream_free(self->cpu));
}

static void run_phase(double seconds, int least_steps) {
  worker *first = &workers[0];
  for (int k = 0; k < COMMON_STREAMS; k++) renew_stream(first, &common.streams[k]);
  renew_kernel(first);
  OK(spry_buffer_from_host((spry_stream){common.streams[0]}, SPRY_UINT32, SHAPE(64), host_vector(64, 5), 4 * 64,
                           &common.constant));
  common.deadline = seconds_now() + seconds;
  in_threads(THREADS, work, &least_steps);

  first->own.id = common.streams[0];
  check_and_release(first, &common.mailbox);
  first->own.id = 0;
  for (int k = 0; k < COMMON_STREAMS; k++) OK(spry_stream_free((spry_stream){EXCHANGE(common.streams[k], 0)}));
  OK(spry_kernel_free((spry_kernel){EXCHANGE(common.kernel, 0)}));
  OK(spry_buffer_free(common.constant));
  CHECK_EQ(counter("handles.live"), 0);
  CHECK_EQ(counter("memory.bytes_in_use"), 0);
  OK(spry_memory_trim(NULL));
  CHECK_EQ(counter("memory.bytes_reserved"), 0);
}

static int64_t resident_bytes(void) {
  long pages = 0;
  malloc_trim(0);
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%*d %ld", &pages) == 1 && fclose(file) == 0);
  return pages * sysconf(_SC_PAGESIZE);
}

static void sixteen_threads(void) {
  const char *chosen = getenv("SPRY_STRESS_SECONDS");
  double seconds = chosen && *chosen ? atof(chosen) : 2;
  int64_t resident[PHASES];
  uint64_t total = 0;
  /* Otherwise the C library keeps more and more of what this test itself has freed. */
  mallopt(M_TRIM_THRESHOLD, 128 * KIB);
  for (int k = 0; k < THREADS; k++) workers[k].random = random_bits();
  /* Compiling takes most of the first phase, so it goes by steps and not by time. */
  run_phase(0, quick() ? WARMING_STEPS / 3 : WARMING_STEPS);
  for (int phase = 0; phase < PHASES; phase++) {
    run_phase(seconds / PHASES, 1);
    resident[phase] = resident_bytes();
  }
  for (int k = 0; k < THREADS; k++) total += workers[k].steps;
  printf("%llu steps; resident KiB after each phase:", (unsigned long long)total);
  for (int phase = 0; phase < PHASES; phase++) printf(" %lld", (long long)(resident[phase] / KIB));
  printf("\n");
  /* A sanitizer holds freed memory back. */
  if (!under_sanitizer() && !getenv("SPRY_TEST_EMULATOR")) CHECK(resident[PHASES - 1] - resident[0] < 16 * MIB);
}

TEST_MAIN(CASE(sixteen_threads))
