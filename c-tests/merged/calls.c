/* Calls that do several things in one crossing: launch from text, launch on host data, and batches. */
#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

static void text_is_compiled_once_and_leaves_no_handle(void) {
  spry_buffer x = pair(0, 1);
  OK(spry_launch(test_stream(), subtract(), ARGS(BUF(x), spry_arg_f32(0), BUF(x))));
  uint64_t loads = counter("kernel.loads"), live = counter("handles.live");
  for (int k = 0; k < 1000; k++) {
    OK(spry_launch_text(test_stream(), "T a, T b", "T z", "z = a - b", NULL, ARGS(BUF(x), spry_arg_i32(-1), BUF(x))));
  }
  CHECK(counter("kernel.loads") == loads && counter("handles.live") == live);
  CHECK_VALUES(x, float, 1000, 1001);
}

static void text_is_known_by_content_and_not_by_address(void) {
  char operation[] = "y = y * 10 + DIGIT + 0", preamble[] = "#define DIGIT 1";
  spry_kernel_options options = kernel_options("digits", preamble);
  spry_buffer y = upload(SPRY_INT32, SHAPE(1), &(int32_t){0});
  OK(spry_launch_text(test_stream(), "", "T y", operation, &options, ARGS(BUF(y))));
  preamble[strlen(preamble) - 1] = '2';
  OK(spry_launch_text(test_stream(), "", "T y", operation, &options, ARGS(BUF(y))));
  operation[strlen(operation) - 1] = '1';
  OK(spry_launch_text(test_stream(), "", "T y", operation, &options, ARGS(BUF(y))));
  BAD(spry_launch_text(test_stream(), "", "int y", operation, &options, ARGS(BUF(y))), "int32");
  CHECK_VALUES(y, int32_t, 123);
}

static void host_arrays_small_and_large(void) {
  const size_t counts[] = {0, 1, 3, 1024, 16385, 65536, 300001, quick() ? 7 : 6000001, 2};
  spry_kernel kernel = subtract();
  for (size_t k = 0; k < COUNT(counts) && !failures(); k++) {
    size_t mark = owned_mark(), count = counts[k];
    context("%zu elements", count);
    float *a = (float *)scratch(4 * count + 4) + 1, *b = scratch(4 * count), *z = scratch(4 * count + 4);
    for (size_t at = 0; at < count; at++) a[at] = (float)(at + k), b[at] = (float)(at % 13);
    z[count] = -7;
    OK(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(a, count), FLOATS(b, count), FLOATS(z, count))));
    for (size_t at = 0; at < count && CHECK_EQ(z[at], (int64_t)(at + k) - (int64_t)(at % 13));) at++;
    CHECK(z[count] == -7);
    free_since(mark);
  }
}

static void host_outputs_keep_what_is_not_assigned(void) {
  spry_kernel kernel = new_kernel("", "T y", "if (i % 2) y += 10");
  for (size_t count = 4; count < (quick() ? 5000u : 5000000u); count *= 1024) {
    float *y = scratch(4 * count);
    for (size_t at = 0; at < count; at++) y[at] = (float)at;
    OK(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(y, count))));
    for (size_t at = 0; at < count && CHECK_EQ(y[at], at + at % 2 * 10);) at++;
  }
}

static void host_arrays_may_be_shared_between_arguments(void) {
  float x[] = {1, 4, 9, 16, 25};
  OK(spry_launch_host(test_stream(), subtract(), ARGS(FLOATS(x + 1, 4), FLOATS(x, 4), FLOATS(x + 1, 4))));
  CHECK(x[0] == 1 && x[1] == 3 && x[2] == 5 && x[3] == 7 && x[4] == 9);
  spry_kernel two_outputs = new_kernel("", "T first, T second", "first = 1; second = 2");
  BAD(spry_launch_host(test_stream(), two_outputs, ARGS(FLOATS(x, 4), FLOATS(x + 1, 4))), "overlap");
}

static void host_inputs_are_never_written(void) {
  static const float read_only[] = {5, 6, 7};
  float z[3];
  OK(spry_launch_host(test_stream(), subtract(), ARGS(FLOATS(read_only, 3), FLOATS(read_only, 1), FLOATS(z, 3))));
  CHECK(z[0] == 0 && z[1] == 1 && z[2] == 2);
}

static void host_arrays_mix_with_buffers(void) {
  spry_kernel kernel = subtract();
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(3), (float[]){10, 20, 30});
  float row[] = {1, 2, 3};
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(x), spry_arg_f32(-100), BUF(x))));
  OK(spry_launch_host(test_stream(), kernel, ARGS(BUF(x), FLOATS(row, 3), FLOATS(row, 3))));
  CHECK(row[0] == 109 && row[1] == 118 && row[2] == 127);
  OK(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(row, 3), spry_arg_f32(100), BUF(x))));
  CHECK_VALUES(x, float, 9, 18, 27);
}

static void raw_host_arrays_take_atomics(void) {
  spry_kernel histogram = new_kernel("raw uint4 digits", "raw int32 bins", "atomicAdd(&bins[(int)digits[i]], 1)");
  const uint8_t digits[] = {0x21, 0x22, 0xf0};
  int32_t bins[] = {100, 100, 100};
  OK(spry_launch_host(
      test_stream(), histogram,
      ARGS(spry_arg_host(SPRY_UINT4, digits, 5), spry_arg_host(SPRY_INT32, bins, 3), spry_arg_size(5))));
  CHECK(bins[0] == 101 && bins[1] == 101 && bins[2] == 103);
}

static void bad_host_arrays(void) {
  float a[4] = {0}, z[3] = {7, 7, 7};
  spry_kernel kernel = subtract();
  spry_arg one = spry_arg_f32(1);
  BAD(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(a, 4), one, FLOATS(z, 3))), "[4] [3]");
  BAD(spry_launch_host(test_stream(), kernel, ARGS(spry_arg_host(SPRY_INT32, a, 3), one, FLOATS(z, 3))),
      "int32 float32");
  BAD(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(a, SIZE_MAX), one, FLOATS(z, SIZE_MAX))), "");
  REFUSED(spry_launch_host(begin_recording().stream, kernel, ARGS(FLOATS(a, 3), one, FLOATS(z, 3))),
          SPRY_ERROR_UNSUPPORTED, "recorder");
  CHECK(z[0] == 7 && z[1] == 7 && z[2] == 7);
}

static void check_batch(bool recorded) {
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2, 4), (float[]){2, 2, 2, 2, 4, 1, 1, 1});
  spry_buffer spectrum = new_buffer(SPRY_COMPLEX64, SHAPE(2, 3)), columns = new_buffer(SPRY_COMPLEX64, SHAPE(3));
  spry_buffer total = new_buffer(SPRY_COMPLEX64, RANK_0), kept = new_buffer(SPRY_COMPLEX64, SHAPE(3));
  spry_kernel sum = new_reduction("T x", "T y", "x", "a + b", "y = a", "0");
  /* clang-format off */
  const spry_arg entries[] = {
      spry_command_launch(subtract()), BUF(x), spry_arg_f32(1), BUF(x),
      spry_command_fft(SPRY_FFT_FORWARD, SPRY_NORM_ORTHO), BUF(x), BUF(spectrum), spry_arg_axis(-1),
      spry_command_reduce(sum), BUF(spectrum), BUF(columns), spry_arg_axis(0),
      spry_command_copy(), BUF(columns), BUF(kept),
      spry_command_reduce(sum), BUF(kept), BUF(total), spry_arg_all_axes(),
  };
  /* clang-format on */
  recording recorder = begin_recording();
  OK(spry_batch(recorded ? recorder.stream : test_stream(), entries, COUNT(entries)));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(x, float, 1, 1, 1, 1, 3, 0, 0, 0);
  CHECK_NEAR(*(float *)download(kept), 3.5, 1e-6);
  CHECK_NEAR(*(float *)download(total), 6.5, 1e-6);
}

static void a_batch_runs_in_order(void) { check_batch(false); }

static void a_batch_can_be_recorded(void) { check_batch(true); }

static void a_long_batch(void) {
  enum { COMMANDS = 2000 };
  spry_buffer x = pair(0, 1);
  spry_arg(*commands)[4] = scratch(COMMANDS * sizeof *commands), launch = spry_command_launch(subtract());
  for (int k = 0; k < COMMANDS; k++) {
    memcpy(commands[k], (spry_arg[]){launch, spry_arg_i32(k), BUF(x), BUF(x)}, sizeof commands[k]);
  }
  OK(spry_batch(test_stream(), commands[0], 4 * COMMANDS));
  CHECK_VALUES(x, float, COMMANDS / 2, COMMANDS / 2 + 1);
}

static spry_buffer untouched;

static spry_error *after_a_good_command(spry_stream stream, const spry_arg *entries, size_t count) {
  spry_arg all[16] = {spry_command_launch(subtract()), BUF(untouched), spry_arg_f32(1), BUF(untouched)};
  memcpy(all + 4, entries, count * sizeof *entries);
  spry_error *error = spry_batch(stream, all, 4 + count);
  CHECKF(strncmp(spry_error_message(error), "command 1", 9) == 0, "the message is: %s", spry_error_message(error));
  return error;
}

static void try_bad_batches(spry_stream stream) {
  spry_arg x = BUF(untouched), longer = BUF(new_buffer(SPRY_FLOAT32, SHAPE(3)));
  spry_arg sum = spry_command_reduce(new_reduction("T x", "T y", "x", "a + b", "y = a", "0"));
  BAD(after_a_good_command(stream, ARGS(spry_command_launch(subtract()), x, longer, x)), "(launch): [2] [3]");
  BAD(after_a_good_command(stream, ARGS(spry_command_launch(subtract()))), "(launch):");
  BAD(after_a_good_command(stream, ARGS(spry_command_launch(subtract()), x, x, x, spry_arg_axis(0))), "(launch):");
  BAD(after_a_good_command(stream, ARGS(sum, x, x, spry_arg_axis(5))), "(reduce): 5");
  BAD(after_a_good_command(stream, ARGS(spry_command_fft(0, 0), x, x, spry_arg_axis(0))), "(fft):");
  BAD(after_a_good_command(stream, ARGS(spry_command_copy(), x)), "(copy):");
  BAD(after_a_good_command(stream, ARGS(spry_command_copy(), x, spry_arg_f32(1))), "(copy):");
  REFUSED(after_a_good_command(stream, ARGS(spry_command_copy(), x, BUF((spry_buffer){0}))), SPRY_ERROR_HANDLE,
          "(copy):");
  BAD(spry_batch(stream, ARGS(x, spry_command_copy(), x, x)), "command");
}

static void a_bad_command_is_named_and_nothing_runs(void) {
  untouched = pair(5, 6);
  try_bad_batches(test_stream());
  spry_arg mistaken = spry_command_launch(new_kernel("", "T y", "y = mistake"));
  REFUSED(after_a_good_command(test_stream(), ARGS(mistaken, BUF(untouched))), SPRY_ERROR_COMPILE, "mistake");
  recording recorder = begin_recording();
  try_bad_batches(recorder.stream);
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(untouched, float, 5, 6);
}

TEST_MAIN(CASE(text_is_compiled_once_and_leaves_no_handle), CASE(text_is_known_by_content_and_not_by_address),
          CASE(host_arrays_small_and_large), CASE(host_outputs_keep_what_is_not_assigned),
          CASE(host_arrays_may_be_shared_between_arguments), CASE(host_inputs_are_never_written),
          CASE(host_arrays_mix_with_buffers), CASE(raw_host_arrays_take_atomics), CASE(bad_host_arrays),
          CASE(a_batch_runs_in_order), CASE(a_batch_can_be_recorded), CASE(a_long_batch),
          CASE(a_bad_command_is_named_and_nothing_runs))
