/* Inputs are read as they were before the launch, and outputs may not overlap. */
#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

static void subtract_and_check(array a, array b, array z) {
  context("%s - %s to %s", array_text(&a), array_text(&b), array_text(&z));
  array old_a = snapshot(&a), old_b = snapshot(&b);
  for (int64_t k = 0; k < z.size; k++) {
    array_set(&z, k, real_number(broadcast_get(&old_a, DIMS(z), k).re - broadcast_get(&old_b, DIMS(z), k).re));
  }
  OK(spry_launch(test_stream(), subtract(), ARGS(BUF(a.buffer), BUF(b.buffer), BUF(z.buffer))));
  CHECK_ARRAY(z);
}

static void a_matrix_plus_its_own_transpose(void) {
  int32_t values[10000];
  for (int k = 0; k < 10000; k++) values[k] = k;
  spry_buffer a = upload(SPRY_INT32, SHAPE(100, 100), values), transposed = new_permuted(a, AXES(1, 0));
  OK(spry_launch(test_stream(), new_kernel("T a, T b", "T z", "z = a + b"), ARGS(BUF(a), BUF(transposed), BUF(a))));
  const int32_t *got = download(a);
  int64_t sum = 0;
  for (int k = 0; k < 10000; k++) sum += got[k];
  CHECK_EQ(sum, 99990000);
  CHECK_EQ(got[100], 101);
}

static void shifted_reversed_and_broadcast_inputs(void) {
  int64_t n = quick() ? 1000 : 300000;
  array x = packed_array(SPRY_FLOAT32, SHAPE(n)), next = view_of(&x, SHAPE(n), STRIDES(1), 1);
  subtract_and_check(x, next, next);
  subtract_and_check(next, x, x);
  subtract_and_check(x, view_of(&x, SHAPE(n), STRIDES(-1), n - 1), x);
  subtract_and_check(x, view_of(&x, SHAPE(1), STRIDES(1), 0), x);
  subtract_and_check(view_of(&x, SHAPE(n / 2), STRIDES(2), 0), view_of(&x, SHAPE(n / 2), STRIDES(1), n / 2),
                     view_of(&x, SHAPE(n / 2), STRIDES(1), 0));
  array rows = view_of(&x, SHAPE(n / 100, 100), STRIDES(100, 1), 0);
  subtract_and_check(rows, view_of(&x, SHAPE(100), STRIDES(1), 0), rows);
}

static void an_input_keeps_its_value_after_the_output_is_assigned(void) {
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(3), (float[]){1, 2, 3});
  OK(spry_launch(test_stream(), new_kernel("T x", "T y", "y = 10; y += x"), ARGS(BUF(x), BUF(x))));
  CHECK_VALUES(x, float, 11, 12, 13);
}

static void in_place_and_side_by_side_need_no_copy(void) {
  array x = packed_array(SPRY_FLOAT32, SHAPE(2000)), other = packed_array(SPRY_FLOAT32, SHAPE(1000));
  array left = view_of(&x, SHAPE(1000), STRIDES(1), 0), right = view_of(&x, SHAPE(1000), STRIDES(1), 1000);
  uint64_t launches = counter("kernel.launches");
  subtract_and_check(left, other, left);
  subtract_and_check(left, right, right);
  CHECK_EQ(counter("kernel.launches") - launches, 2);
}

static void an_output_that_overlaps_itself(void) {
  array x = packed_array(SPRY_FLOAT32, SHAPE(20));
  const spry_buffer outputs[] = {
      new_view(x.buffer, SHAPE(3), STRIDES(0), 0), new_view(x.buffer, SHAPE(3, 4), STRIDES(3, 1), 0),
      new_view(x.buffer, SHAPE(2, 2), STRIDES(1, -1), 1), new_view(x.buffer, SHAPE(3, 4), STRIDES(3, 2), 0)};
  spry_kernel kernel = new_kernel("", "T result", "result = 1");
  for (size_t k = 0; k < COUNT(outputs); k++) {
    context("output %zu", k);
    REFUSED(spry_launch(test_stream(), kernel, ARGS(BUF(outputs[k]))), SPRY_ERROR_ARGUMENT, "result overlap");
  }
  CHECK_ARRAY(x);
}

static spry_kernel two_outputs(void) { return new_kernel("", "T first, T second", "first = 1; second = 2"); }

static void write_both(array first, array second) {
  context("%s and %s", array_text(&first), array_text(&second));
  for (int64_t k = 0; k < first.size; k++) array_set(&first, k, real_number(1)), array_set(&second, k, real_number(2));
  OK(spry_launch(test_stream(), two_outputs(), ARGS(BUF(first.buffer), BUF(second.buffer))));
  CHECK_ARRAY(first);
}

static void interleaved_and_side_by_side_outputs_do_not_overlap(void) {
  array x = packed_array(SPRY_FLOAT32, SHAPE(4000)), nibbles = packed_array(SPRY_UINT4, SHAPE(400000));
  write_both(view_of(&x, SHAPE(2000), STRIDES(2), 0), view_of(&x, SHAPE(2000), STRIDES(2), 1));
  write_both(view_of(&x, SHAPE(40, 50), STRIDES(100, 1), 0), view_of(&x, SHAPE(40, 50), STRIDES(100, 1), 50));
  write_both(view_of(&nibbles, SHAPE(200000), STRIDES(2), 0), view_of(&nibbles, SHAPE(200000), STRIDES(2), 1));
}

/* A recorder makes the same checks as a launch, and compiles nothing. */
static void the_overlap_of_random_outputs_is_judged_exactly(void) {
  spry_buffer base = new_buffer(SPRY_FLOAT32, SHAPE(256));
  spry_kernel kernel = two_outputs();
  for (int round = 0; round < (quick() ? 200 : 3000) && !failures(); round++) {
    size_t mark = owned_mark();
    const int64_t shape[] = {random_between(1, 4), random_between(1, 4)};
    bool taken[256] = {false}, collides = false;
    spry_arg args[2];
    const char *described = formatted("shape [%d, %d]", (int)shape[0], (int)shape[1]);
    for (int k = 0; k < 2; k++) {
      const int64_t strides[] = {random_between(-12, 12), random_between(-4, 4)}, offset = random_between(100, 115);
      args[k] = BUF(new_view(base, shape, 2, strides, 2, offset));
      described = formatted("%s; [%d, %d] at %d", described, (int)strides[0], (int)strides[1], (int)offset);
      for (int64_t at = 0; at < shape[0] * shape[1]; at++) {
        bool *cell = &taken[offset + at / shape[1] * strides[0] + at % shape[1] * strides[1]];
        collides = collides || *cell;
        *cell = true;
      }
    }
    context("%s", described);
    spry_error *error = spry_launch(begin_recording().stream, kernel, args, 2);
    collides ? REFUSED(error, SPRY_ERROR_ARGUMENT, "overlap first|second") : OK(error);
    free_since(mark);
  }
}

static void outputs_of_different_dtypes_overlap_by_bytes(void) {
  spry_buffer words = new_buffer(SPRY_INT32, SHAPE(4)), bytes = {0};
  OK(spry_buffer_reinterpret(words, SPRY_INT8, &bytes));
  spry_buffer last_bytes = new_slice(own_buffer(bytes), 0, 12, 16, 1);
  REFUSED(spry_launch(test_stream(), new_kernel("", "int32 a, int8 b", ""), ARGS(BUF(words), BUF(last_bytes))),
          SPRY_ERROR_ARGUMENT, "overlap");
}

static void outputs_in_different_columns_are_apart_at_any_size(void) {
  const int64_t rows = quick() ? 600 : 600000;
  array m = packed_array(SPRY_INT8, SHAPE(rows, 4));
  array left = view_of(&m, SHAPE(rows / 3, 2), STRIDES(8, 1), 0),
        right = view_of(&m, SHAPE(rows / 3, 2), STRIDES(12, 1), 2);
  spry_kernel kernel = new_kernel("", "T a, T b", "a = 1; b = 2");
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(left.buffer), BUF(right.buffer))));
  for (int64_t at = 0; at < left.size; at++) {
    array_set(&left, at, real_number(1));
    array_set(&right, at, real_number(2));
  }
  CHECK_ARRAY(m);
  array meeting = view_of(&m, SHAPE(rows / 3, 2), STRIDES(12, 1), 1);
  BAD(spry_launch(test_stream(), kernel, ARGS(BUF(left.buffer), BUF(meeting.buffer))), "overlap");
}

TEST_MAIN(CASE(a_matrix_plus_its_own_transpose), CASE(shifted_reversed_and_broadcast_inputs),
          CASE(an_input_keeps_its_value_after_the_output_is_assigned), CASE(in_place_and_side_by_side_need_no_copy),
          CASE(an_output_that_overlaps_itself), CASE(interleaved_and_side_by_side_outputs_do_not_overlap),
          CASE(the_overlap_of_random_outputs_is_judged_exactly), CASE(outputs_of_different_dtypes_overlap_by_bytes),
          CASE(outputs_in_different_columns_are_apart_at_any_size))
