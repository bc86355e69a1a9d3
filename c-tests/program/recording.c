/* What a recorder accepts, what a program owns, and where it may run. */
#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

static void calls_are_checked_and_recorded_but_not_run(void) {
  spry_buffer x = pair(10, 20);
  recording recorder = begin_recording();
  uint64_t launches = counter("kernel.launches");
  RECORD(recorder, subtract(), BUF(x), spry_arg_f32(1), BUF(x));
  BAD(spry_copy(recorder.stream, new_buffer(SPRY_FLOAT32, SHAPE(3)), x), "[3] [2]");
  BAD(spry_launch(recorder.stream, subtract(), ARGS(BUF(x), spry_arg_c64(1, 1), BUF(x))), "complex");
  spry_program program = end_recording(&recorder);
  CHECK_EQ(counter("kernel.launches"), launches);
  CHECK_VALUES(x, float, 10, 20);
  for (int k = 0; k < 3; k++) CHECK_EQ(run_and_count_launches(program), 1);
  CHECK_VALUES(x, float, 7, 17);
}

static void calls_that_need_results_are_refused(void) {
  spry_buffer x = pair(1, 2);
  recording recorder = begin_recording(), other = begin_recording();
  spry_program empty = end_recording(&other), out;
  float host[2];
  spry_event event = {0};
  REFUSED(spry_buffer_to_host(recorder.stream, x, host, sizeof host), SPRY_ERROR_UNSUPPORTED, "recorder");
  REFUSED(spry_stream_sync(recorder.stream), SPRY_ERROR_UNSUPPORTED, "recorder");
  REFUSED(spry_event_record(recorder.stream, &event), SPRY_ERROR_UNSUPPORTED, "recorder");
  REFUSED(spry_program_run_host(recorder.stream, empty, NULL, 0), SPRY_ERROR_UNSUPPORTED, "recorder");
  BAD(spry_program_end(test_stream(), &out), "record");
  BAD(spry_program_mark(test_stream(), BUF(x), NULL), "record");
  CHECK_EQ(run_and_count_launches(empty), 0);
}

static void host_data_is_a_snapshot_that_each_run_starts_from(void) {
  float host[] = {10, 20};
  spry_buffer constant = {0}, written = pair(0, 0), y = pair(0, 0);
  recording recorder = begin_recording();
  OK(spry_buffer_from_host(recorder.stream, SPRY_FLOAT32, SHAPE(2), host, sizeof host, &constant));
  host[0] = 3;
  OK(spry_buffer_write(recorder.stream, written, host, sizeof host));
  host[0] = host[1] = -1;
  RECORD(recorder, subtract(), BUF(temporary_handle(&recorder, constant)), BUF(written), BUF(constant));
  OK(spry_copy(recorder.stream, constant, y));
  spry_program program = end_recording(&recorder);
  CHECK_VALUES(written, float, 0, 0);
  for (int k = 0; k < 2; k++) {
    OK(spry_program_run(test_stream(), program));
    CHECK_VALUES(y, float, 7, 0);
    OK(spry_fill(test_stream(), written, spry_arg_f32(99)));
  }
}

static void the_end_consumes_the_recorder_even_when_it_fails(void) {
  spry_buffer x = pair(1, 2);
  recording recorder = begin_recording();
  end_recording(&recorder);
  REFUSED(spry_copy(recorder.stream, x, x), SPRY_ERROR_HANDLE, "");

  /* The compile error may come at either call. */
  recorder = begin_recording();
  spry_program program = {1};
  spry_error *early = spry_launch(recorder.stream, new_kernel("", "T y", "y = mistake"), ARGS(BUF(x)));
  spry_error *late = spry_program_end(recorder.stream, &program);
  own_program(program);
  CHECK(early ? !late : program.id == 0);
  REFUSED(early ? early : late, SPRY_ERROR_COMPILE, "mistake operation:1|operation(1)");
  REFUSED(spry_stream_free(recorder.stream), SPRY_ERROR_HANDLE, "");
}

static void an_abandoned_recorder_runs_nothing(void) {
  spry_buffer x = pair(1, 2);
  recording recorder = begin_recording();
  spry_buffer never_made = temporary(&recorder, SPRY_FLOAT32, SHAPE(2));
  OK(spry_fill(recorder.stream, x, spry_arg_f32(9)));
  OK(spry_stream_free(recorder.stream));
  BAD(spry_copy(test_stream(), never_made, x), "record");
  CHECK_VALUES(x, float, 1, 2);
}

static void a_recorders_buffer_becomes_real_at_the_end(void) {
  spry_buffer x = pair(10, 20), result = {0};
  recording recorder = begin_recording(), other = begin_recording();
  OK(spry_buffer_create(recorder.stream, SPRY_FLOAT32, SHAPE(2), &result));
  spry_buffer second = new_slice(temporary_handle(&recorder, result), 0, 1, 2, 1);
  RECORD(recorder, subtract(), BUF(x), spry_arg_f32(1), BUF(result));
  void *data;
  BAD(spry_copy(test_stream(), result, x), "record");
  BAD(spry_copy(other.stream, result, x), "record");
  BAD(spry_buffer_to_host(test_stream(), second, scratch(4), 4), "record");
  BAD(spry_buffer_export(test_stream(), second, &data), "record");
  BAD(spry_buffer_data(second, SPRY_ACCESS_READ, &data), "");

  spry_program program = end_recording(&recorder);
  OK(spry_program_run(test_stream(), program));
  OK(spry_program_free(program));
  CHECK_VALUES(second, float, 19);
}

static void fused_temporaries_never_exist(void) {
  int64_t count = quick() ? 1 << 16 : 1 << 22;
  spry_buffer x = new_buffer(SPRY_FLOAT32, &count, 1), value = x;
  OK(spry_fill(test_stream(), x, spry_arg_f32(10)));
  OK(spry_memory_trim(NULL));
  uint64_t peak = counter("memory.bytes_peak");
  recording recorder = begin_recording();
  for (int step = 0; step < 10; step++) {
    spry_buffer next = step == 9 ? x : temporary(&recorder, SPRY_FLOAT32, &count, 1);
    RECORD(recorder, subtract(), BUF(value), spry_arg_i32(step), BUF(next));
    value = next;
  }
  CHECK_EQ(run_and_count_launches(end_recording(&recorder)), 1);
  CHECK_VALUES(new_slice(x, 0, -1, count, 1), float, -35);
  CHECK(counter("memory.bytes_peak") - peak < (uint64_t)count);
}

/* Adds the sum of a signal's spectrum to `total`, through temporaries, an FFT's work area and partial sums. */
static spry_program record_with_scratch(spry_buffer total, float first_sample) {
  const int64_t length = 4099;
  float *samples = scratch(8 * (size_t)length);
  samples[0] = first_sample;
  spry_buffer signal = upload(SPRY_COMPLEX64, &length, 1, samples);
  spry_kernel accumulate = new_reduction("complex64 x", "float32 y", "x.real()", "a + b", "y += a / 4099", "0");
  recording recorder = begin_recording();
  spry_buffer spectrum = temporary(&recorder, SPRY_COMPLEX64, &length, 1);
  OK(spry_fft(recorder.stream, signal, spectrum, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  OK(spry_reduce(recorder.stream, accumulate, ARGS(BUF(spectrum), BUF(total)), ALL_AXES));
  OK(spry_buffer_free(signal));
  OK(spry_kernel_free(accumulate));
  return end_recording(&recorder);
}

static spry_buffer zero(void) { return upload(SPRY_FLOAT32, RANK_0, &(float){0}); }

static void a_program_owns_all_that_it_refers_to(void) {
  spry_buffer total = zero();
  uint64_t in_use = counter("memory.bytes_in_use");
  spry_program first = record_with_scratch(total, 100), second = record_with_scratch(total, 3);
  OK(spry_program_run(test_stream(), first));
  OK(spry_program_free(first));
  OK(spry_kernel_cache_clear());
  OK(spry_fft_cache_clear());
  OK(spry_memory_trim(NULL));

  size_t mark = owned_mark();
  array bystanders[4];
  for (size_t k = 0; k < COUNT(bystanders); k++) bystanders[k] = packed_array(SPRY_COMPLEX64, SHAPE(4065));
  uint64_t loads = counter("kernel.loads"), plans = counter("fft.plans_created");
  OK(spry_program_run(test_stream(), second));
  OK(spry_program_free(second));
  CHECK(counter("kernel.loads") == loads && counter("fft.plans_created") == plans);
  CHECK_NEAR(*(float *)download(total), 103, 1e-5);
  for (size_t k = 0; k < COUNT(bystanders); k++) CHECK_ARRAY(bystanders[k]);
  free_since(mark);
  OK(spry_memory_trim(NULL));
  CHECK(counter("memory.bytes_in_use") <= in_use);
}

static void run_on_own_stream(int thread, void *program) {
  (void)thread;
  spry_stream stream = new_stream(NULL);
  for (int k = 0; k < 25; k++) OK(spry_program_run(stream, *(spry_program *)program));
}

static void runs_from_several_threads_and_streams_take_turns(void) {
  spry_buffer total = zero();
  spry_program program = record_with_scratch(total, 1);
  in_threads(4, run_on_own_stream, &program);
  CHECK_NEAR(*(float *)download(total), 100, 1e-5);
}

static void runs_are_ordered_with_work_on_other_streams(void) {
  int64_t count = quick() ? 1 << 10 : 1 << 21;
  spry_stream maker = new_stream(NULL), writer = new_stream(NULL), runner = new_stream(NULL), recorder = {0};
  spry_buffer x = new_buffer(SPRY_FLOAT32, &count, 1), y = new_buffer(SPRY_FLOAT32, &count, 1);
  spry_program program = {0};
  OK(spry_fill(writer, y, spry_arg_f32(0)));
  OK(spry_program_begin(maker, &recorder));
  OK(spry_stream_free(maker));
  OK(spry_launch(recorder, subtract(), ARGS(BUF(y), BUF(x), BUF(y))));
  OK(spry_program_end(recorder, &program));
  own_program(program);
  for (int k = 1; k <= 20; k++) {
    OK(spry_fill(writer, x, spry_arg_i32(k)));
    OK(spry_program_run(runner, program));
  }
  CHECK_VALUES(new_slice(y, 0, 0, count, count - 1), float, -210, -210);
}

static void a_program_stays_on_its_device(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  REFUSED(spry_program_run(new_stream("cpu"), record_with_scratch(zero(), 1)), SPRY_ERROR_ARGUMENT, "cpu cuda");
}

typedef struct {
  spry_stream recorder;
  spry_buffer x;
} shared_recording;

static void record_steps(int thread, void *shared) {
  const shared_recording *target = shared;
  for (int k = 0; k < 25; k++) {
    OK(spry_launch(target->recorder, subtract(), ARGS(BUF(target->x), spry_arg_i32(thread + 1), BUF(target->x))));
  }
}

static void several_threads_record_a_chain_of_100(void) {
  set_setting("program.fuse", "off");
  recording recorder = begin_recording();
  shared_recording shared = {recorder.stream, pair(0, 1000)};
  in_threads(4, record_steps, &shared);
  spry_program program = end_recording(&recorder);
  for (int k = 0; k < 4; k++) CHECK_EQ(run_and_count_launches(program), 100);
  CHECK_VALUES(shared.x, float, -1000, 0);
}

static void every_built_in_can_be_recorded(void) {
  spry_buffer bytes = upload(SPRY_INT8, SHAPE(2, 2), (int8_t[]){1, 2, 3, 4}),
              results = new_buffer(SPRY_FLOAT32, SHAPE(3));
  recording recorder = begin_recording();
  spry_buffer reals = temporary(&recorder, SPRY_FLOAT32, SHAPE(2, 2));
  spry_buffer corner = temporary_handle(&recorder, new_view(reals, SHAPE(1), STRIDES(1), 0));
  OK(spry_copy(recorder.stream, new_permuted(bytes, AXES(1, 0)), bytes));
  OK(spry_cast(recorder.stream, bytes, reals));
  OK(spry_fill(recorder.stream, corner, spry_arg_i32(-20)));
  OK(spry_sum(recorder.stream, reals, new_view(results, RANK_0, NULL, 0, 0), ALL_AXES));
  OK(spry_min(recorder.stream, reals, new_view(results, RANK_0, NULL, 0, 1), ALL_AXES));
  OK(spry_max(recorder.stream, reals, new_view(results, RANK_0, NULL, 0, 2), ALL_AXES));
  OK(spry_launch_text(recorder.stream, "T x", "T y", "y = x + x", NULL, ARGS(BUF(results), BUF(results))));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(bytes, int8_t, 1, 3, 2, 4);
  CHECK_VALUES(results, float, -22, -40, 8);
}

TEST_MAIN(CASE(calls_are_checked_and_recorded_but_not_run), CASE(calls_that_need_results_are_refused),
          CASE(host_data_is_a_snapshot_that_each_run_starts_from),
          CASE(the_end_consumes_the_recorder_even_when_it_fails), CASE(an_abandoned_recorder_runs_nothing),
          CASE(a_recorders_buffer_becomes_real_at_the_end), CASE(fused_temporaries_never_exist),
          CASE(a_program_owns_all_that_it_refers_to), CASE(runs_from_several_threads_and_streams_take_turns),
          CASE(runs_are_ordered_with_work_on_other_streams), CASE(a_program_stays_on_its_device),
          CASE(several_threads_record_a_chain_of_100), CASE(every_built_in_can_be_recorded))
