/* A launch that has been made many times alike skips work, but none that its next arguments need. */
#include "support/array.h"
#include "support/samples.h"

enum { REPEATS = 50 };

static void repeat(spry_kernel kernel, const spry_arg *args, size_t count) {
  for (int k = 0; k < REPEATS; k++) OK(spry_launch(test_stream(), kernel, args, count));
}

static void freed_handles_are_still_refused(void) {
  spry_kernel kernel = subtract();
  spry_buffer x = pair(1, 1), z = pair(0, 0);
  const spry_arg args[] = {BUF(z), BUF(x), BUF(z)};
  repeat(kernel, args, 3);
  OK(spry_buffer_free(x));
  pair(9, 9);
  REFUSED(spry_launch(test_stream(), kernel, args, 3), SPRY_ERROR_HANDLE, "buffer");
  CHECK_VALUES(z, float, -REPEATS, -REPEATS);
  repeat(kernel, ARGS(BUF(z), BUF(z), BUF(z)));
  OK(spry_kernel_free(kernel));
  REFUSED(spry_launch(test_stream(), kernel, ARGS(BUF(z), BUF(z), BUF(z))), SPRY_ERROR_HANDLE, "kernel");
}

static void scalars_are_still_converted_and_checked(void) {
  spry_kernel kernel = new_kernel("T amount, int4 small, complex128 wide", "T y", "y += amount + small + wide.imag()");
  spry_buffer y = upload(SPRY_INT16, SHAPE(1), &(int16_t){0});
  repeat(kernel, ARGS(spry_arg_i32(1), spry_arg_i32(0), spry_arg_c128(0, 0), BUF(y)));
  BAD(spry_launch(test_stream(), kernel, ARGS(spry_arg_i32(40000), spry_arg_i32(0), spry_arg_c128(0, 0), BUF(y))),
      "amount 40000");
  OK(spry_launch(test_stream(), kernel, ARGS(spry_arg_i32(1000), spry_arg_i32(-3), spry_arg_c128(0, 200), BUF(y))));
  CHECK_VALUES(y, int16_t, REPEATS + 1197);
}

static void sizes_still_count(void) {
  spry_kernel kernel = new_kernel("", "raw T y", "y[i] += 1");
  spry_buffer y = pair(0, 0);
  repeat(kernel, ARGS(BUF(y), spry_arg_size(1)));
  repeat(kernel, ARGS(BUF(y), spry_arg_size(0)));
  repeat(kernel, ARGS(BUF(y), spry_arg_size(2)));
  CHECK_VALUES(y, float, 2 * REPEATS, REPEATS);
}

static void an_overlapping_input_is_still_read_first(void) {
  array x = packed_array(SPRY_FLOAT32, SHAPE(1000)), later = view_of(&x, SHAPE(999), STRIDES(1), 1);
  for (int k = 0; k < REPEATS; k++) {
    for (int64_t at = 999; at > 0; at--) array_set(&x, at, real_number(array_get(&x, at - 1).re - 1));
  }
  repeat(subtract(), ARGS(BUF(new_slice(x.buffer, 0, 0, 999, 1)), spry_arg_f32(1), BUF(later.buffer)));
  CHECK_ARRAY(x);
}

static void streams_are_still_ordered(void) {
  spry_stream streams[] = {new_stream(NULL), new_stream(NULL), test_stream()};
  spry_kernel kernel = subtract();
  int64_t count = quick() ? 1000 : 1000000;
  spry_buffer z = upload(SPRY_FLOAT32, &count, 1, scratch(4 * (size_t)count));
  for (int k = 0; k < 2 * REPEATS; k++) OK(spry_launch(streams[k % 3], kernel, ARGS(BUF(z), spry_arg_f32(1), BUF(z))));
  CHECK_VALUES(new_slice(z, 0, 0, count, count - 1), float, -2 * REPEATS, -2 * REPEATS);
}

static void a_new_setting_takes_effect(void) {
  spry_kernel kernel = new_kernel("raw T x, int32 k", "T y", "y = x[k]");
  spry_buffer x = new_slice(one_to_four(), 0, 0, 2, 1), y = pair(0, 0);
  repeat(kernel, ARGS(BUF(x), spry_arg_i32(1), BUF(y)));
  set_setting("kernel.checked", "on");
  repeat(kernel, ARGS(BUF(x), spry_arg_i32(1), BUF(y)));
  spry_error *error = spry_launch(test_stream(), kernel, ARGS(BUF(x), spry_arg_i32(2), BUF(y)));
  REFUSED(error ? error : spry_stream_sync(test_stream()), SPRY_ERROR_KERNEL_FAULT, "");
}

static void host_data_may_move_and_overlap(void) {
  enum { LENGTH = 100 };
  spry_kernel kernel = subtract();
  float memory[3 * LENGTH], expected[3 * LENGTH];
  for (int at = 0; at < 3 * LENGTH; at++) memory[at] = expected[at] = (float)at;
  for (int k = 0; k < 4 * REPEATS && !failures(); k++) {
    int64_t from = k < REPEATS ? 0 : random_between(0, 2 * LENGTH);
    int64_t to = k < REPEATS ? LENGTH : random_one_in(5) ? from : random_between(0, 2 * LENGTH);
    context("launch %d, from %d to %d", k, (int)from, (int)to);
    for (int at = 0; at < LENGTH; at++) expected[to + at] = memory[from + at] - 1;
    OK(spry_launch_host(test_stream(), kernel,
                        ARGS(FLOATS(memory + from, LENGTH), spry_arg_f32(1), FLOATS(memory + to, LENGTH))));
    CHECK(memcmp(memory, expected, sizeof memory) == 0);
  }
  const spry_arg in = FLOATS(memory, LENGTH), one = spry_arg_f32(1), out = FLOATS(memory + LENGTH, LENGTH);
  BAD(spry_launch_host(test_stream(), kernel, ARGS(FLOATS(NULL, LENGTH), one, out)), "null");
  BAD(spry_launch(test_stream(), kernel, ARGS(in, one, out)), "host");
}

TEST_MAIN(CASE(freed_handles_are_still_refused), CASE(scalars_are_still_converted_and_checked), CASE(sizes_still_count),
          CASE(an_overlapping_input_is_still_read_first), CASE(streams_are_still_ordered),
          CASE(a_new_setting_takes_effect), CASE(host_data_may_move_and_overlap))
