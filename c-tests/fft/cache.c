/* The plan cache, explicit plans, and the ways in which plans go wrong when they are shared or evicted. */
#include "fft/reference.h"
#include "stand-in/fixtures.h"

enum { THREADS = 4 };

/* A transform with its buffers and its answer. */
typedef struct {
  transform t;
  array in, out;
  const number *want;
} job;

static job job_of(kind kind, int64_t length) {
  job made = {.t = transform_of(kind, false, SHAPE(3, length), AXES(1))};
  made.in = packed_on(&made.t, IN), made.out = packed_on(&made.t, OUT);
  randomise(&made.in), poison(&made.out);
  made.want = expected_result(&made.t, &made.in);
  return made;
}

static void submit(spry_stream stream, const job *j) { OK(run_transform(stream, &j->t, j->in.buffer, j->out.buffer)); }

#define CHECK_JOB(j) (CHECK_RESULT(&(j).t, &(j).out, (j).want), poison(&(j).out))

static void use_length(int64_t length) {
  size_t mark = owned_mark();
  spry_buffer x = upload(SPRY_COMPLEX64, SHAPE(length), scratch((size_t)length * 8));
  OK(spry_fft(test_stream(), x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  free_since(mark);
}

typedef struct {
  uint64_t created, hits, misses, evictions;
} tally;

static tally tally_now(void) {
  return (tally){counter("fft.plans_created"), counter("fft.cache_hits"), counter("fft.cache_misses"),
                 counter("fft.cache_evictions")};
}

static tally start_afresh(void) {
  OK(spry_fft_cache_clear());
  return tally_now();
}

#define CHECK_SINCE(start, field, want) CHECK_EQ(tally_now().field - (start).field, want)

static void least_recently_used_goes_first(void) {
  set_setting("fft.cache_plans", "2");
  tally start = start_afresh();
  const int64_t lengths[] = {8, 16, 8, 32, 8, 16};
  for (size_t k = 0; k < COUNT(lengths); k++) use_length(lengths[k]);
  CHECK_SINCE(start, hits, 2);
  CHECK_SINCE(start, misses, 4);
  CHECK_SINCE(start, created, 4);
  CHECK_SINCE(start, evictions, 2);
  CHECK_EQ(counter("fft.plans_cached"), 2);
}

static void resizing_and_clearing(void) {
  tally start = start_afresh();
  for (int64_t length = 8; length <= 64; length *= 2) use_length(length);
  CHECK_EQ(counter("fft.plans_cached"), 4);
  set_setting("fft.cache_plans", "1");
  CHECK_EQ(counter("fft.plans_cached"), 1);
  use_length(64);
  CHECK_SINCE(start, evictions, 3);
  CHECK_SINCE(start, created, 4);
  CHECK(counter("fft.cache_bytes") > 0);
  OK(spry_fft_cache_clear());
  CHECK_EQ(counter("fft.plans_cached") + counter("fft.cache_bytes"), 0);
}

static void check_is_off(void) {
  tally start = start_afresh();
  job j = job_of(FORWARD, 30);
  for (int run = 0; run < 3; run++) submit(test_stream(), &j), CHECK_JOB(j);
  CHECK_SINCE(start, created, 3);
  CHECK_EQ(counter("fft.plans_cached"), 0);
}

static void zero_plans_is_off(void) { set_setting("fft.cache_plans", "0"), check_is_off(); }
static void zero_bytes_is_off(void) { set_setting("fft.cache_bytes", "0"), check_is_off(); }

static void bytes_are_bounded(void) {
  set_setting("fft.cache_bytes", "64 KiB");
  start_afresh();
  for (int64_t length = 1024; length <= 4096; length += 1024) {
    use_length(length);
    CHECK(counter("fft.cache_bytes") <= 64 << 10);
  }
  uint64_t cached = counter("fft.plans_cached");
  CHECK(cached >= 1 && cached < 4);
  use_length(1 << 16);
  CHECKF(counter("fft.plans_cached") == cached, "a plan that is too large to keep pushed others out");
}

static void many_lengths_stay_bounded(void) {
  set_setting("fft.cache_plans", "16");
  const char *in_use = formatted("memory.bytes_in_use@%s", test_device());
  uint64_t before = counter(in_use);
  /* A GPU's library loads or compiles kernels for each new length, so there the batch changes instead. */
  for (int64_t k = 1; k <= (quick() ? 40 : 2000) && !failures(); k++) {
    size_t mark = owned_mark();
    int64_t batch = on_gpu() ? k : 1, length = on_gpu() ? 96 : k;
    spry_buffer x = upload(SPRY_COMPLEX64, SHAPE(batch, length), scratch((size_t)(batch * length) * 8));
    OK(spry_fft(test_stream(), x, x, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
    free_since(mark);
    CHECK(counter("fft.plans_cached") <= 16);
    CHECKF(counter(in_use) == before, "an idle plan holds a work area");
  }
  OK(spry_memory_trim(NULL));
  CHECK_EQ(counter("fft.plans_cached") + counter("fft.cache_bytes"), 0);
}

static void the_key_tells_transforms_apart(void) {
  transform t = transform_of(FORWARD, false, SHAPE(8, 8), AXES(1));
  array in = packed_on(&t, IN), out = packed_on(&t, OUT), turned = view_of(&in, SHAPE(8, 8), STRIDES(1, 8), 0);
  array shifted = view_of(&in, SHAPE(8, 8), STRIDES(8, 1), 1);
  const array *pairs[][2] = {{&in, &out}, {&turned, &out}, {&out, &turned}, {&in, &in}, {&in, &shifted}};
  for (size_t k = 0; k < COUNT(pairs); k++) check_transform(&t, pairs[k][0], pairs[k][1]);
  t.axes[0] = 0, check_transform(&t, &in, &out);
  t.kind = INVERSE, check_transform(&t, &in, &out);
  t.norm = SPRY_NORM_ORTHO, check_transform(&t, &in, &out);
}

typedef struct {
  spry_stream streams[THREADS];
  job jobs[THREADS];
  spry_fft_plan plan;
  int rounds;
  bool clears;
} crew;

static crew *crew_for(kind kind, int64_t length, int rounds) {
  crew *made = scratch(sizeof *made);
  for (int k = 0; k < THREADS; k++) made->streams[k] = new_stream(test_device()), made->jobs[k] = job_of(kind, length);
  made->rounds = rounds;
  return made;
}

static void work_in_crew(int thread, void *shared) {
  const crew *all = shared;
  const job *j = &all->jobs[thread];
  for (int round = 0; round < all->rounds; round++) {
    if (all->clears && thread == 0) OK(spry_fft_cache_clear());
    if (all->plan.id) {
      OK(spry_fft_plan_run(all->streams[thread], all->plan, j->in.buffer, j->out.buffer));
    } else {
      submit(all->streams[thread], j);
    }
  }
}

static void check_crew(crew *all) {
  in_threads(THREADS, work_in_crew, all);
  for (int k = 0; k < THREADS; k++) CHECK_JOB(all->jobs[k]);
}

static void threads_that_miss_together_plan_once(void) {
  crew *all = crew_for(FORWARD, 1009, 1);
  tally start = start_afresh();
  check_crew(all);
  CHECK_SINCE(start, created, 1);
  CHECK_SINCE(start, hits, THREADS - 1);
}

static void one_plan_on_many_streams(void) {
  crew *all = crew_for(TO_REAL, 262, quick() ? 5 : 200);
  check_crew(all);
  all->plan = plan_transform(&all->jobs[0].t, all->jobs[0].in.buffer, all->jobs[0].out.buffer);
  check_crew(all);
}

static void clearing_while_others_transform(void) {
  crew *all = crew_for(FORWARD, 131, quick() ? 5 : 60);
  all->clears = true;
  check_crew(all);
}

static void each_device_has_its_own_cache(void) {
  start_afresh();
  size_t count = 0;
  OK(spry_device_count(&count));
  const float samples[] = {1, 2, 3, 4};
  for (size_t index = 0; index < count; index++) {
    spry_device_info device = {.struct_size = sizeof device};
    REQUIRE(OK(spry_device_describe(index, &device)));
    spry_stream stream = new_stream(device.id);
    spry_buffer in = {0}, out = {0};
    float got[6] = {0};
    OK(spry_buffer_from_host(stream, SPRY_FLOAT32, SHAPE(4), samples, sizeof samples, &in));
    OK(spry_buffer_create(stream, SPRY_COMPLEX64, SHAPE(3), &out));
    OK(spry_fft(stream, own_buffer(in), own_buffer(out), ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
    OK(spry_buffer_to_host(stream, out, got, sizeof got));
    CHECK(got[0] == 10 && got[2] == -2 && got[3] == 2 && got[4] == -2);
    CHECK_EQ(counter(formatted("fft.plans_cached@%s", device.id)), 1);
  }
  CHECK_EQ(counter("fft.plans_cached"), count);
}

GATED(evicted_while_queued) {
  job j = job_of(FORWARD, 262);
  submit(test_stream(), &j), CHECK_JOB(j);
  hold(test_stream());
  submit(test_stream(), &j);
  set_setting("fft.cache_plans", "0");
  CHECK_EQ(counter("fft.plans_cached"), 0);
  OPEN_GATE_LATE();
  CHECK_JOB(j);
  OK(spry_fft_cache_clear());
  set_setting("fft.cache_plans", "128");
}

static void a_plan_skips_the_cache_and_outlives_it(void) {
  job j = job_of(TO_REAL, 60), other = job_of(TO_REAL, 60);
  spry_fft_plan plan = plan_transform(&j.t, j.in.buffer, j.out.buffer);
  CHECK_ARRAY(j.out);
  OK(spry_memory_trim(NULL));
  tally start = tally_now();
  uint64_t loads = counter("kernel.loads");
  OK(spry_fft_plan_run(test_stream(), plan, j.in.buffer, j.out.buffer));
  OK(spry_fft_plan_run(new_stream(test_device()), plan, other.in.buffer, other.out.buffer));
  OK(spry_fft_plan_free(plan));
  CHECK_JOB(j), CHECK_JOB(other);
  CHECK_SINCE(start, created, 0);
  CHECK_SINCE(start, hits, 0);
  CHECK_EQ(counter("kernel.loads"), loads);
}

static void a_plan_takes_any_alignment_and_overlap(void) {
  job j = job_of(FORWARD, 16), real = job_of(FROM_REAL, 16);
  spry_fft_plan plan = plan_transform(&j.t, j.in.buffer, j.out.buffer);
  array shifted = view_of(&j.in, SHAPE(3, 16), STRIDES(16, 1), 1);
  const array *outputs[] = {&j.in, &shifted};
  for (size_t k = 0; k < COUNT(outputs); k++) {
    push(&j.in);
    OK(spry_fft_plan_run(test_stream(), plan, j.in.buffer, outputs[k]->buffer));
    CHECK_RESULT(&j.t, outputs[k], j.want);
  }
  array odd = strided_array(SPRY_FLOAT32, SHAPE(3, 16), STRIDES(16, 1), 1);
  OK(spry_fft_plan_run(test_stream(), plan_transform(&real.t, real.in.buffer, real.out.buffer), odd.buffer,
                       real.out.buffer));
  CHECK_RESULT(&real.t, &real.out, expected_result(&real.t, &odd));
}

static void a_plan_refuses_other_buffers(void) {
  job j = job_of(FORWARD, 16);
  spry_buffer in = j.in.buffer, out = j.out.buffer;
  spry_fft_plan plan = plan_transform(&j.t, in, out);
  spry_buffer longer = new_buffer(SPRY_COMPLEX64, SHAPE(3, 32)), wider = new_buffer(SPRY_COMPLEX128, SHAPE(3, 16));
  REFUSED(spry_fft_plan_run(test_stream(), plan, longer, out), SPRY_ERROR_ARGUMENT, "in 32] 16]");
  REFUSED(spry_fft_plan_run(test_stream(), plan, in, wider), SPRY_ERROR_ARGUMENT, "out complex128 complex64");
  REFUSED(spry_fft_plan_run(test_stream(), plan, in, new_slice(longer, 1, 0, 32, 2)), SPRY_ERROR_ARGUMENT,
          "out strides");
  if (on_gpu()) REFUSED(spry_fft_plan_run(new_stream("cpu"), plan, in, out), SPRY_ERROR_ARGUMENT, "cpu cuda");
  CHECK_ARRAY(j.out);
}

static spry_program recorded(const job *j) {
  spry_stream recorder = {0};
  spry_program program = {0};
  OK(spry_program_begin(test_stream(), &recorder));
  submit(recorder, j);
  OK(spry_program_end(recorder, &program));
  return own_program(program);
}

static void a_program_keeps_its_plan_and_scratch(void) {
  job first = job_of(TO_REAL, 262), second = job_of(TO_REAL, 262);
  spry_program freed = recorded(&first), kept = recorded(&second);
  OK(spry_program_run(test_stream(), freed));
  OK(spry_program_free(freed));
  OK(spry_memory_trim(NULL));
  tally start = tally_now();
  for (int run = 0; run < 3; run++) OK(spry_program_run(test_stream(), kept)), CHECK_JOB(second);
  CHECK_JOB(first);
  CHECK_SINCE(start, created, 0);
}

static void leaves_while_plans_retire(void) {
  set_setting("fft.cache_plans", "0");
  for (int64_t length = 8; length <= 256; length *= 2) use_length(length);
}

static void exit_is_clean(void) { RUN_CHILD(leaves_while_plans_retire, "SPRY_LOG=off"); }

TEST_MAIN(CASE(least_recently_used_goes_first), CASE(resizing_and_clearing), CASE(zero_plans_is_off),
          CASE(zero_bytes_is_off), CASE(bytes_are_bounded), CASE(many_lengths_stay_bounded),
          CASE(the_key_tells_transforms_apart), CASE(threads_that_miss_together_plan_once),
          CASE(one_plan_on_many_streams), CASE(clearing_while_others_transform), CASE(each_device_has_its_own_cache),
          CASE(evicted_while_queued), CASE(a_plan_skips_the_cache_and_outlives_it),
          CASE(a_plan_takes_any_alignment_and_overlap), CASE(a_plan_refuses_other_buffers),
          CASE(a_program_keeps_its_plan_and_scratch), CHILD_CASE(leaves_while_plans_retire), CASE(exit_is_clean))
