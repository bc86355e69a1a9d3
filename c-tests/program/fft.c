/* Elementwise work that joins an FFT gives what the plain steps and a direct DFT give. */
#include <math.h>

#include "support/array.h"
#include "support/recording.h"

static const char *const CALLBACK_MODES[] = {"off", "on", "auto"};

typedef struct {
  array signal, window, power;
  int64_t frames, length, hop;
} spectrogram;

static spectrogram make_spectrogram(int64_t frames, int64_t length, int64_t hop) {
  spectrogram data = {.frames = frames, .length = length, .hop = hop};
  data.signal = packed_array(SPRY_INT16, SHAPE((frames - 1) * hop + length));
  data.window = packed_array(SPRY_FLOAT32, SHAPE(length));
  data.power = packed_array(SPRY_FLOAT32, SHAPE(frames, length / 2 + 1));
  return data;
}

/* Marks: the signal, the gain and the result. */
static spry_program record_spectrogram(const spectrogram *data) {
  spry_kernel taper = new_kernel_with("int16 sample, float32 weight", "float32 y", "y = f(sample * weight)",
                                      kernel_options("taper", "float f(float v) { return v / 512; }"));
  spry_kernel power = new_kernel_with("complex64 x, float32 gain", "float32 y", "y = f(x) * gain",
                                      kernel_options("power", "float f(complex<float> v) { return norm(v); }"));
  spry_kernel level = new_kernel_with("T x", "T y", "y = sqrt(x) + i % 5", kernel_options("level", NULL));
  spry_buffer framed = new_view(data->signal.buffer, SHAPE(data->frames, data->length), STRIDES(data->hop, 1), 0);

  recording recorder = begin_recording();
  marked(&recorder, BUF(data->signal.buffer));
  spry_arg gain = marked(&recorder, spry_arg_f32(1));
  marked(&recorder, BUF(data->power.buffer));
  spry_buffer tapered = temporary(&recorder, SPRY_FLOAT32, SHAPE(data->frames, data->length));
  spry_buffer spectra = temporary(&recorder, SPRY_COMPLEX64, DIMS(data->power));
  spry_buffer powers = temporary(&recorder, SPRY_FLOAT32, DIMS(data->power));
  RECORD(recorder, taper, BUF(framed), BUF(data->window.buffer), BUF(tapered));
  OK(spry_fft(recorder.stream, tapered, spectra, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_ORTHO));
  RECORD(recorder, power, BUF(spectra), gain, BUF(powers));
  RECORD(recorder, level, BUF(powers), BUF(data->power.buffer));
  return end_recording(&recorder);
}

static void spectrogram_on_host(const spectrogram *data, double gain) {
  int64_t length = data->length, bins = data->power.shape[1];
  number *turns = scratch((size_t)length * sizeof *turns);
  for (int64_t k = 0; k < length; k++) {
    turns[k] = (number){cos(2 * M_PI * (double)k / (double)length), sin(2 * M_PI * (double)k / (double)length)};
  }
  const int16_t *signal = data->signal.host;
  const float *window = data->window.host;
  for (int64_t at = 0; at < data->power.size; at++) {
    double re = 0, im = 0;
    for (int64_t k = 0; k < length; k++) {
      double sample = signal[at / bins * data->hop + k] * window[k] / 512.0;
      re += sample * turns[k * (at % bins) % length].re;
      im += sample * turns[k * (at % bins) % length].im;
    }
    array_set(&data->power, at, real_number(sqrt((re * re + im * im) / (double)length * gain) + (double)(at % 5)));
  }
}

static void check_spectrogram(int64_t frames, int64_t length, int64_t hop) {
  for (size_t mode = 0; mode < COUNT(CALLBACK_MODES); mode++) {
    set_setting("program.fft_callbacks", CALLBACK_MODES[mode]);
    spectrogram data = make_spectrogram(frames, length, hop), other = make_spectrogram(frames, length, hop);
    spry_program program = record_spectrogram(&data);
    context("callbacks %s\n%s", CALLBACK_MODES[mode], description_of(program));
    if (mode > 0 && length == 64) CHECKF(!strstr(description_of(program), "\n2. "), "it is more than one step");

    other.window = data.window;
    spectrogram_on_host(&other, 4);
    OK(spry_program_run_with(test_stream(), program,
                             ARGS(BUF(other.signal.buffer), spry_arg_f32(4), BUF(other.power.buffer))));
    OK(spry_program_run(test_stream(), program));
    spectrogram_on_host(&data, 1);
    CHECK_ARRAY_NEAR(data.power, 1e-5);
    CHECK_ARRAY_NEAR(other.power, 1e-5);
  }
}

static void a_spectrogram_of_many_frames(void) { check_spectrogram(quick() ? 37 : 3001, 64, 16); }

static void a_spectrogram_with_an_odd_length_and_hop(void) { check_spectrogram(5, 75, 33); }

/* Steps that take a stream are run once plainly and once recorded, on equal data. */
typedef struct {
  spry_stream stream;
  spry_buffer x, y, weights, first, second; /* complex64 squares, of which the last two are temporaries if recorded */
} workspace;

static void compare_with_plain_calls(void (*steps)(const workspace *)) {
  const int64_t shape[] = {48, 48};
  for (size_t mode = 0; mode < COUNT(CALLBACK_MODES); mode++) {
    set_setting("program.fft_callbacks", CALLBACK_MODES[mode]);
    array x = packed_array(SPRY_COMPLEX64, shape, 2), y = packed_array(SPRY_COMPLEX64, shape, 2);
    spry_buffer weights = packed_array(SPRY_COMPLEX64, shape, 2).buffer;
    workspace plain = {test_stream(), upload(x.dtype, shape, 2, x.host),    upload(y.dtype, shape, 2, y.host),
                       weights,       new_buffer(SPRY_COMPLEX64, shape, 2), new_buffer(SPRY_COMPLEX64, shape, 2)};
    steps(&plain);
    OK(spry_buffer_to_host(test_stream(), plain.x, x.host, dtype_bytes(x.dtype, x.size)));
    OK(spry_buffer_to_host(test_stream(), plain.y, y.host, dtype_bytes(y.dtype, y.size)));

    recording recorder = begin_recording();
    steps(&(workspace){recorder.stream, x.buffer, y.buffer, weights, temporary(&recorder, SPRY_COMPLEX64, shape, 2),
                       temporary(&recorder, SPRY_COMPLEX64, shape, 2)});
    spry_program program = end_recording(&recorder);
    context("callbacks %s\n%s", CALLBACK_MODES[mode], description_of(program));
    OK(spry_program_run(test_stream(), program));
    CHECK_ARRAY_NEAR(x, 2e-4);
    CHECK_ARRAY_NEAR(y, 2e-4);
  }
}

static void weigh(const workspace *w, spry_buffer in, spry_buffer out) {
  spry_kernel kernel = new_kernel("T x, T weight", "T y", "y = x * weight / 32.0f");
  OK(spry_launch(w->stream, kernel, ARGS(BUF(in), BUF(w->weights), BUF(out))));
}

static void transform(const workspace *w, spry_buffer in, spry_buffer out, const int32_t *axes, size_t axis_count) {
  OK(spry_fft(w->stream, in, out, axes, axis_count, SPRY_FFT_FORWARD, SPRY_NORM_ORTHO));
}

static void filter_in_place(const workspace *w) {
  transform(w, w->x, w->first, ALL_AXES);
  weigh(w, w->first, w->first);
  OK(spry_fft(w->stream, w->first, w->second, ALL_AXES, SPRY_FFT_INVERSE, SPRY_NORM_BACKWARD));
  OK(spry_launch(w->stream, new_kernel("T x", "T y", "y += x"), ARGS(BUF(w->second), BUF(w->x))));
}

static void overwrite_what_other_rows_read(const workspace *w) {
  weigh(w, new_permuted(w->x, AXES(1, 0)), w->first);
  transform(w, w->first, w->second, AXES(1));
  weigh(w, w->second, w->x);
}

static void use_the_input_again(const workspace *w) {
  weigh(w, w->x, w->first);
  transform(w, w->first, w->y, AXES(0));
  weigh(w, w->y, w->second);
  OK(spry_launch(w->stream, new_kernel("T a, T b", "T z", "z = a - b"),
                 ARGS(BUF(w->first), BUF(w->second), BUF(w->x))));
}

static void a_two_dimensional_filter_in_place(void) { compare_with_plain_calls(filter_in_place); }

static void a_result_that_overwrites_what_other_rows_read(void) {
  compare_with_plain_calls(overwrite_what_other_rows_read);
}

static void values_on_both_sides_that_are_used_again(void) { compare_with_plain_calls(use_the_input_again); }

/* A kernel, a transform and a kernel, or only the first or last two. The data is one column in from its storage. */
static void around_a_transform(spry_stream stream, spry_buffer x, spry_buffer y, spry_buffer before, spry_buffer after,
                               uint32_t direction) {
  if (before.id) OK(spry_launch(stream, new_kernel("T x", "T y", "y = x * T(i % 3 + 1)"), ARGS(BUF(x), BUF(before))));
  OK(spry_fft(stream, before.id ? before : x, after.id ? after : y, AXES(-1), direction, SPRY_NORM_ORTHO));
  if (after.id) OK(spry_launch(stream, new_kernel("T x", "T y", "y += x * T(i % 2 + 1)"), ARGS(BUF(after), BUF(y))));
}

static void every_power_of_two_is_one_step(void) {
  const spry_dtype inputs[] = {SPRY_FLOAT32, SPRY_COMPLEX64, SPRY_FLOAT64, SPRY_COMPLEX128};
  for (int64_t length = 16, round = 0; length <= 4096; length *= 2) {
    for (int whole = 0; whole < 2 && (!whole || length < 4096); whole++, round++) {
      const spry_dtype in = inputs[whole + (round % 6 >= 4) * 2], out = inputs[1 + (round % 6 >= 4) * 2];
      const int64_t rows = round == 0 && on_gpu() && !quick() ? 2100001 : 4096 / length + 3;
      const int64_t bins = whole ? length : length / 2 + 1;
      const uint32_t direction = whole && round % 4 == 1 ? SPRY_FFT_INVERSE : SPRY_FFT_FORWARD;
      const bool has_before = round % 5 != 3, has_after = round % 5 != 4;
      const spry_buffer none = {0}, padded = packed_array(in, SHAPE(rows, length + 1)).buffer;
      const spry_buffer x = new_view(padded, SHAPE(rows, length), STRIDES(length + 1, 1), 1);
      array y = packed_array(out, SHAPE(rows, bins));
      spry_buffer plain = upload(out, DIMS(y), y.host);
      around_a_transform(test_stream(), x, plain, has_before ? new_buffer(in, SHAPE(rows, length)) : none,
                         has_after ? new_buffer(out, DIMS(y)) : none, direction);
      OK(spry_buffer_to_host(test_stream(), plain, y.host, dtype_bytes(out, y.size)));

      recording recorder = begin_recording();
      around_a_transform(recorder.stream, x, y.buffer,
                         has_before ? temporary(&recorder, in, SHAPE(rows, length)) : none,
                         has_after ? temporary(&recorder, out, DIMS(y)) : none, direction);
      spry_program program = end_recording(&recorder);
      context("%s of %s", description_of(program), spry_dtype_name(in));
      CHECKF(!strstr(description_of(program), "\n2. "), "it is more than one step");
      OK(spry_program_run(test_stream(), program));
      CHECK_ARRAY_NEAR(y, out == SPRY_COMPLEX64 ? 2e-4 : 1e-11);
    }
  }
}

static void copies_and_transforms_without_a_compiler(void) {
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2, 2), (float[]){1, 2, 3, 5}), y = new_buffer(SPRY_COMPLEX64, SHAPE(2, 2));
  recording recorder = begin_recording();
  spry_buffer copy = temporary(&recorder, SPRY_FLOAT32, SHAPE(2, 2));
  OK(spry_copy(recorder.stream, x, copy));
  OK(spry_fft(recorder.stream, copy, y, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(y, float, 3, 0, -1, 0, 8, 0, -2, 0);
}

static void a_recorded_copy_and_transform_need_no_compiler(void) {
  RUN_CHILD(copies_and_transforms_without_a_compiler, "SPRY_DEVICE=cpu", "SPRY_CPU_COMPILER=/nonexistent/c++");
}

static void transform_a_temporary_in_place(const workspace *w) {
  weigh(w, w->x, w->first);
  transform(w, w->first, w->first, AXES(1));
  weigh(w, w->first, w->y);
}

static void work_in_place_throughout(const workspace *w) {
  weigh(w, w->x, w->x);
  transform(w, w->x, w->x, AXES(1));
  weigh(w, w->x, w->x);
}

static void steps_in_place(void) {
  compare_with_plain_calls(transform_a_temporary_in_place);
  compare_with_plain_calls(work_in_place_throughout);
}

static void a_transform_in_place_joins_its_neighbours(void) {
  for (int is_temporary = 0; is_temporary < 2; is_temporary++) {
    array y = packed_array(SPRY_COMPLEX64, SHAPE(300, 256));
    spry_buffer x = packed_array(SPRY_COMPLEX64, DIMS(y)).buffer, plain = upload(y.dtype, DIMS(y), y.host);
    spry_buffer t = new_buffer(y.dtype, DIMS(y));
    around_a_transform(test_stream(), x, plain, t, t, SPRY_FFT_FORWARD);
    OK(spry_buffer_to_host(test_stream(), plain, y.host, dtype_bytes(y.dtype, y.size)));
    array kept = packed_array(y.dtype, DIMS(y));
    OK(spry_buffer_to_host(test_stream(), t, kept.host, dtype_bytes(y.dtype, y.size)));

    recording recorder = begin_recording();
    t = is_temporary ? temporary(&recorder, y.dtype, DIMS(y)) : kept.buffer;
    around_a_transform(recorder.stream, x, y.buffer, t, t, SPRY_FFT_FORWARD);
    spry_program program = end_recording(&recorder);
    context("%s", description_of(program));
    OK(spry_program_run(test_stream(), program));
    CHECK_ARRAY_NEAR(y, 2e-4);
    if (is_temporary) CHECKF(!strstr(description_of(program), "\n2. "), "it is more than one step");
    else CHECK_ARRAY_NEAR(kept, 2e-4);
  }
}

static void a_broadcast_input_that_may_be_overwritten_serves_every_batch(void) {
  array plane = packed_array(SPRY_COMPLEX64, SHAPE(128, 129)), y = packed_array(SPRY_FLOAT32, SHAPE(3, 128, 256));
  spry_buffer repeated = new_view(plane.buffer, SHAPE(3, 128, 129), STRIDES(0, 129, 1), 0);
  spry_buffer plain = new_buffer(y.dtype, DIMS(y));
  spry_kernel doubling = new_kernel("T x", "T y", "y = x * 2");
  OK(spry_fft(test_stream(), repeated, plain, AXES(1, 2), SPRY_FFT_INVERSE, SPRY_NORM_ORTHO));
  OK(spry_launch(test_stream(), doubling, ARGS(BUF(plain), BUF(plain))));
  OK(spry_buffer_to_host(test_stream(), plain, y.host, dtype_bytes(y.dtype, y.size)));

  recording recorder = begin_recording();
  spry_buffer t = temporary(&recorder, y.dtype, DIMS(y));
  OK(spry_fft_with(recorder.stream, repeated, t, AXES(1, 2), SPRY_FFT_INVERSE, SPRY_NORM_ORTHO,
                   SPRY_FFT_OVERWRITE_INPUT));
  RECORD(recorder, doubling, BUF(t), BUF(y.buffer));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_ARRAY_NEAR(y, 2e-4);
}

TEST_MAIN(CASE(a_recorded_copy_and_transform_need_no_compiler), CHILD_CASE(copies_and_transforms_without_a_compiler),
          CASE(every_power_of_two_is_one_step), CASE(a_spectrogram_of_many_frames),
          CASE(a_spectrogram_with_an_odd_length_and_hop), CASE(a_two_dimensional_filter_in_place),
          CASE(a_result_that_overwrites_what_other_rows_read), CASE(values_on_both_sides_that_are_used_again),
          CASE(steps_in_place),
          CASE(a_transform_in_place_joins_its_neighbours),
          CASE(a_broadcast_input_that_may_be_overwritten_serves_every_batch))
