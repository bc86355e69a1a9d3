/* Marked scalars and buffers are replaced for one run, by other buffers or by host memory. */
#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

#define RUN_WITH(program, ...) spry_program_run_with(test_stream(), program, ARGS(__VA_ARGS__))
#define RUN_HOST(program, ...) spry_program_run_host(test_stream(), program, ARGS(__VA_ARGS__))
#define KEEP spry_arg_none()

/* z = x - k, with marks x, k (1 as recorded) and z. */
static spry_program record_subtraction(spry_buffer x, spry_buffer z) {
  recording recorder = begin_recording();
  spry_arg first = marked(&recorder, BUF(x)), k = marked(&recorder, spry_arg_f32(1));
  CHECK(first.kind == SPRY_ARG_BUFFER && first.bits[0] == x.id && k.kind == SPRY_ARG_MARK);
  RECORD(recorder, subtract(), first, k, BUF(z));
  OK(spry_program_mark(recorder.stream, BUF(z), NULL));
  return end_recording(&recorder);
}

static void a_replacement_lasts_for_one_run(void) {
  spry_buffer x = pair(10, 20), z = pair(0, 0), other_x = pair(50, 60), other_z = pair(0, 0);
  spry_program program = record_subtraction(x, z);
  OK(RUN_WITH(program, BUF(other_x), spry_arg_i32(5), BUF(other_z)));
  CHECK_VALUES(other_z, float, 45, 55);
  CHECK_VALUES(z, float, 0, 0);
  OK(RUN_WITH(program, KEEP, spry_arg_f64(0.5), KEEP));
  CHECK_VALUES(z, float, 9.5, 19.5);
  OK(spry_buffer_free(other_x));
  OK(spry_program_run(test_stream(), program));
  CHECK_VALUES(z, float, 9, 19);
  CHECK_VALUES(other_z, float, 45, 55);
}

static void queued_runs_each_keep_their_own_arguments(void) {
  enum { RUNS = 500 };
  spry_buffer history = new_buffer(SPRY_FLOAT32, SHAPE(4 * RUNS));
  OK(spry_fill(test_stream(), history, spry_arg_f32(0)));
  spry_program program = record_subtraction(pair(0, 1000), pair(0, 0));
  uint64_t loads = counter("kernel.loads");
  float expected[RUNS][4] = {{0}};
  for (int k = 0; k < RUNS; k++) {
    OK(RUN_WITH(program, KEEP, spry_arg_i32(k), BUF(new_slice(history, 0, 4 * k, 4 * k + 2, 1))));
    expected[k][0] = (float)(0 - k), expected[k][1] = (float)(1000 - k);
  }
  CHECK_EQ(counter("kernel.loads"), loads);
  CHECK_BYTES(history, expected, sizeof expected);
}

static void one_scalar_serves_parameters_of_several_types(void) {
  spry_buffer reals = pair(10, 20), bytes = new_buffer(SPRY_INT8, SHAPE(3)), wide = new_buffer(SPRY_FLOAT64, SHAPE(4));
  recording recorder = begin_recording();
  spry_arg k = marked(&recorder, spry_arg_i32(1));
  RECORD(recorder, subtract(), BUF(reals), k, BUF(reals));
  OK(spry_fill(recorder.stream, bytes, k));
  OK(spry_fill(recorder.stream, wide, k));
  spry_program program = end_recording(&recorder);
  OK(RUN_WITH(program, spry_arg_i32(-3)));
  BAD(RUN_WITH(program, spry_arg_i32(300)), "300 int8");
  CHECK_VALUES(reals, float, 13, 23);
  CHECK_VALUES(bytes, int8_t, -3, -3, -3);
  CHECK_VALUES(wide, double, -3, -3, -3, -3);
}

static void a_replacement_may_be_aligned_differently(void) {
  spry_program program =
      record_subtraction(new_buffer(SPRY_FLOAT32, SHAPE(1024)), new_buffer(SPRY_FLOAT32, SHAPE(1024)));
  for (int64_t lead = 0; lead < 5; lead++) {
    array x = strided_array(SPRY_FLOAT32, SHAPE(1024), STRIDES(1), lead);
    array z = strided_array(SPRY_FLOAT32, SHAPE(1024), STRIDES(1), 2 * lead);
    for (int64_t k = 0; k < z.size; k++) array_set(&z, k, real_number(array_get(&x, k).re - 1));
    OK(RUN_WITH(program, BUF(x.buffer), KEEP, BUF(z.buffer)));
    CHECK_ARRAY(z);
  }
}

static void views_inside_a_marked_buffer_follow_it(void) {
  spry_buffer signal = upload(SPRY_FLOAT32, SHAPE(4), scratch(16)), steps = new_buffer(SPRY_FLOAT32, SHAPE(3));
  spry_buffer frames = new_view(signal, SHAPE(2, 2), STRIDES(2, 1), 0),
              spectra = new_buffer(SPRY_COMPLEX64, SHAPE(2, 2));
  spry_buffer last = new_buffer(SPRY_FLOAT32, SHAPE(1)), total = new_buffer(SPRY_FLOAT32, RANK_0);
  recording recorder = begin_recording();
  marked(&recorder, BUF(signal));
  RECORD(recorder, subtract(), BUF(new_slice(signal, 0, 1, 4, 1)), BUF(new_slice(signal, 0, 0, 3, 1)), BUF(steps));
  OK(spry_fft(recorder.stream, frames, spectra, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  OK(spry_copy(recorder.stream, new_slice(signal, 0, 3, 4, 1), last));
  OK(spry_sum(recorder.stream, signal, total, ALL_AXES));
  spry_program program = end_recording(&recorder);

  /* The odd offset is less aligned than cuFFT wants real data. */
  spry_buffer squares = upload(SPRY_FLOAT32, SHAPE(5), (float[]){0, 1, 4, 9, 16});
  OK(RUN_WITH(program, BUF(new_slice(squares, 0, 1, 5, 1))));
  CHECK_VALUES(steps, float, 3, 5, 7);
  CHECK_VALUES(last, float, 16);
  CHECK_VALUES(total, float, 30);
  const float *got = download(spectra), expected[] = {5, 0, -3, 0, 25, 0, -7, 0};
  for (size_t k = 0; k < COUNT(expected); k++) CHECK_NEAR(got[k], expected[k], 1e-6);
}

static void two_marks_can_swap(void) {
  spry_buffer ping = pair(10, 20), pong = pair(0, 0);
  spry_program program = record_subtraction(ping, pong);
  for (int k = 0; k < 3; k++) {
    OK(spry_program_run(test_stream(), program));
    OK(RUN_WITH(program, BUF(pong), KEEP, BUF(ping)));
  }
  CHECK_VALUES(ping, float, 4, 14);
}

static void bad_replacements(void) {
  spry_buffer x = pair(10, 20), z = pair(7, 7), longer = new_buffer(SPRY_FLOAT32, SHAPE(4));
  spry_program program = record_subtraction(x, z);
  BAD(RUN_WITH(program, KEEP, KEEP), "2 3");
  BAD(RUN_WITH(program, KEEP, KEEP, KEEP, KEEP), "4 3");
  BAD(RUN_WITH(program, spry_arg_f32(1), KEEP, KEEP), "buffer");
  BAD(RUN_WITH(program, KEEP, BUF(x), KEEP), "scalar");
  BAD(RUN_WITH(program, KEEP, spry_arg_c64(1, 1), KEEP), "complex");
  BAD(RUN_WITH(program, FLOATS(scratch(8), 2), KEEP, KEEP), "host");
  BAD(RUN_WITH(program, BUF(new_buffer(SPRY_INT32, SHAPE(2))), KEEP, KEEP), "int32 float32");
  BAD(RUN_WITH(program, BUF(longer), KEEP, KEEP), "[4] [2]");
  BAD(RUN_WITH(program, BUF(new_slice(longer, 0, 0, 4, 2)), KEEP, KEEP), "strides");
  BAD(RUN_WITH(program, BUF(new_slice(longer, 0, 0, 2, 1)), KEEP, BUF(new_slice(longer, 0, 1, 3, 1))), "overlap");
  BAD(RUN_WITH(program, BUF(z), KEEP, KEEP), "overlap");
  BAD(RUN_HOST(program, FLOATS(scratch(12), 3), KEEP, KEEP), "3 2");
  BAD(RUN_HOST(program, spry_arg_host(SPRY_INT32, scratch(8), 2), KEEP, KEEP), "int32 float32");
  BAD(RUN_HOST(program, FLOATS(NULL, 2), KEEP, KEEP), "null");
  CHECK_VALUES(z, float, 7, 7);
}

static void a_mark_belongs_to_its_recorder(void) {
  spry_buffer x = pair(1, 2);
  recording recorder = begin_recording(), other = begin_recording();
  spry_arg k = marked(&recorder, spry_arg_f32(1)), out;
  marked(&other, spry_arg_f32(2));
  BAD(spry_launch(test_stream(), subtract(), ARGS(BUF(x), k, BUF(x))), "mark");
  BAD(spry_launch(other.stream, subtract(), ARGS(BUF(x), k, BUF(x))), "mark");
  BAD(spry_program_mark(recorder.stream, spry_arg_size(3), &out), "scalar buffer");
}

static void host_runs_small_and_large(void) {
  const int64_t counts[] = {1, 1024, 70001, quick() ? 5 : 5000000};
  for (size_t k = 0; k < COUNT(counts); k++) {
    size_t count = (size_t)counts[k];
    context("%zu elements", count);
    spry_program program =
        record_subtraction(new_buffer(SPRY_FLOAT32, &counts[k], 1), new_buffer(SPRY_FLOAT32, &counts[k], 1));
    float *x = (float *)scratch(4 * count + 4) + 1, *z = scratch(4 * count + 4);
    for (int lap = 0; lap < 3; lap++) {
      for (size_t at = 0; at < count; at++) x[at] = (float)at + 10 * (float)lap;
      OK(RUN_HOST(program, FLOATS(x, count), spry_arg_i32(lap), FLOATS(z, count)));
      for (size_t at = 0; at < count && CHECK_EQ(z[at], at + 9 * (size_t)lap);) at++;
      CHECK(z[count] == 0);
    }
  }
}

static void a_host_run_leaves_the_recorded_buffers_alone(void) {
  static const float read_only[] = {50, 60};
  float result[2];
  spry_buffer x = pair(10, 20), z = pair(7, 7);
  spry_program program = record_subtraction(x, z);
  OK(RUN_HOST(program, FLOATS(read_only, 2), KEEP, FLOATS(result, 2)));
  CHECK(result[0] == 49 && result[1] == 59);
  CHECK_VALUES(z, float, 7, 7);
  OK(RUN_HOST(program, KEEP, KEEP, FLOATS(result, 2)));
  CHECK(result[0] == 9 && result[1] == 19);
}

static void host_data_that_is_updated_in_part(void) {
  spry_buffer state = new_buffer(SPRY_FLOAT32, SHAPE(4)), partly_filled = new_buffer(SPRY_FLOAT32, SHAPE(4));
  spry_buffer middle = new_slice(state, 0, 1, 3, 1);
  recording recorder = begin_recording();
  marked(&recorder, BUF(state));
  marked(&recorder, BUF(partly_filled));
  RECORD(recorder, subtract(), BUF(middle), spry_arg_f32(10), BUF(middle));
  OK(spry_fill(recorder.stream, new_slice(partly_filled, 0, 0, 1, 1), spry_arg_f32(0)));
  float first[] = {1, 2, 3, 4}, second[] = {5, 6, 7, 8};
  OK(RUN_HOST(end_recording(&recorder), FLOATS(first, 4), FLOATS(second, 4)));
  CHECK(first[0] == 1 && first[1] == -8 && first[2] == -7 && first[3] == 4);
  CHECK(second[0] == 0 && second[1] == 6 && second[2] == 7 && second[3] == 8);
}

static void marks_on_the_recorders_own_buffers_are_not_temporaries(void) {
  recording recorder = begin_recording();
  spry_buffer x = temporary(&recorder, SPRY_FLOAT32, SHAPE(2)), z = temporary(&recorder, SPRY_FLOAT32, SHAPE(2));
  RECORD(recorder, subtract(), marked(&recorder, BUF(x)), spry_arg_f32(1), BUF(z));
  marked(&recorder, BUF(z));
  float in[] = {5, 6}, out[] = {0, 0};
  OK(RUN_HOST(end_recording(&recorder), FLOATS(in, 2), FLOATS(out, 2)));
  CHECK(out[0] == 4 && out[1] == 5);
}

static void run_with_own_data(int thread, void *program) {
  spry_stream stream = new_stream(NULL);
  for (int k = 0; k < (quick() ? 20 : 300); k++) {
    float x[] = {(float)k, 0}, z[2];
    OK(spry_program_run_host(stream, *(spry_program *)program, ARGS(FLOATS(x, 2), spry_arg_i32(thread), FLOATS(z, 2))));
    CHECK(z[0] == k - thread && z[1] == -thread);
  }
}

static void threads_run_one_program_on_their_own_data(void) {
  spry_program program = record_subtraction(pair(0, 0), pair(0, 0));
  in_threads(4, run_with_own_data, &program);
}

static void a_step_in_the_gaps_of_a_mark_is_refused(void) {
  spry_buffer a = packed_array(SPRY_FLOAT32, SHAPE(3, 4)).buffer;
  for (int marks_first = 0; marks_first < 2; marks_first++) {
    recording recorder = begin_recording();
    spry_buffer left = new_slice(a, 1, 0, 2, 1), top = new_slice(a, 0, 0, 1, 1);
    spry_error *error = marks_first ? spry_program_mark(recorder.stream, BUF(left), NULL) : NULL;
    if (!error) error = spry_fill(recorder.stream, top, spry_arg_f32(7));
    if (!error && !marks_first) error = spry_program_mark(recorder.stream, BUF(left), NULL);
    spry_program program = {0};
    if (!error) error = spry_program_end(recorder.stream, &program);
    BAD(error, "mark");
  }
}

static void marks_that_interleave_are_replaced_apart(void) {
  array a = packed_array(SPRY_FLOAT32, SHAPE(3, 4)), b = packed_array(SPRY_FLOAT32, SHAPE(3, 4));
  spry_buffer left = new_slice(a.buffer, 1, 0, 2, 1), right = new_slice(a.buffer, 1, 2, 4, 1);
  recording recorder = begin_recording();
  marked(&recorder, BUF(left));
  marked(&recorder, BUF(right));
  RECORD(recorder, twice(), BUF(left), BUF(right));
  spry_program program = end_recording(&recorder);
  OK(RUN_WITH(program, BUF(new_slice(b.buffer, 1, 2, 4, 1)), BUF(new_slice(b.buffer, 1, 0, 2, 1))));
  OK(RUN_WITH(program, BUF(new_slice(b.buffer, 1, 2, 4, 1)), KEEP));
  for (int64_t at = 0; at < a.size; at++) {
    if (at % 4 < 2) continue;
    array_set(&a, at, real_number(2 * array_get(&b, at).re));
    array_set(&b, at - 2, real_number(2 * array_get(&b, at).re));
  }
  CHECK_ARRAY(a);
  CHECK_ARRAY(b);
}

static void tens_of_thousands_of_marks(void) {
  const int count = quick() ? 300 : 30000;
  spry_buffer all = new_buffer(SPRY_FLOAT32, SHAPE(count)), other = new_buffer(SPRY_FLOAT32, SHAPE(count));
  spry_arg *replacements = scratch((size_t)count * sizeof *replacements);
  OK(spry_fill(test_stream(), other, spry_arg_f32(0)));
  recording recorder = begin_recording();
  for (int k = 0; k < count; k++) {
    spry_buffer element = k % 2 ? new_slice(all, 0, k, k + 1, 1) : new_buffer(SPRY_FLOAT32, SHAPE(1));
    marked(&recorder, BUF(element));
    if (k % 100 < 2) OK(spry_buffer_write(recorder.stream, element, &(float){(float)k}, sizeof(float)));
    replacements[k] = BUF(new_slice(other, 0, count - 1 - k, count - k, 1));
  }
  OK(spry_program_run_with(test_stream(), end_recording(&recorder), replacements, (size_t)count));
  const float *got = download(other);
  for (int k = 0; k < count; k++) REQUIRE(CHECK_EQ(got[count - 1 - k], k % 100 < 2 ? k : 0));
}

TEST_MAIN(CASE(a_replacement_lasts_for_one_run), CASE(queued_runs_each_keep_their_own_arguments),
          CASE(one_scalar_serves_parameters_of_several_types), CASE(a_replacement_may_be_aligned_differently),
          CASE(views_inside_a_marked_buffer_follow_it), CASE(two_marks_can_swap), CASE(bad_replacements),
          CASE(a_mark_belongs_to_its_recorder), CASE(host_runs_small_and_large),
          CASE(a_host_run_leaves_the_recorded_buffers_alone), CASE(host_data_that_is_updated_in_part),
          CASE(marks_on_the_recorders_own_buffers_are_not_temporaries), CASE(threads_run_one_program_on_their_own_data),
          CASE(a_step_in_the_gaps_of_a_mark_is_refused),
          CASE(marks_that_interleave_are_replaced_apart),
          CASE(tens_of_thousands_of_marks))
