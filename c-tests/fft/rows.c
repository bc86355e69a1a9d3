/* The transforms of a batch stay apart: a NaN or a huge value in one changes no bit of the others. */
#include "fft/reference.h"

typedef enum { PLAIN, PLANNED, RECORDED } way;

/* A recorded transform gets a kernel behind it, which a device may build into the transform. */
static void run(way way, const transform *t, const array *in, const array *out) {
  if (way == PLAIN) return (void)OK(run_transform(test_stream(), t, in->buffer, out->buffer));
  if (way == PLANNED) {
    OK(spry_fft_plan_run(test_stream(), plan_transform(t, in->buffer, out->buffer), in->buffer, out->buffer));
    return;
  }
  spry_stream recorder = {0};
  spry_program program = {0};
  spry_buffer spectrum = {0};
  extents shape = shape_on(t, OUT);
  REQUIRE(OK(spry_program_begin(test_stream(), &recorder)));
  OK(spry_buffer_create(recorder, dtype_on(t, OUT), DIMS(shape), &spectrum));
  OK(run_transform(recorder, t, in->buffer, spectrum));
  OK(spry_launch_text(recorder, "T x", "T y", "y = x", NULL, ARGS(BUF(spectrum), BUF(out->buffer))));
  OK(spry_buffer_free(spectrum));
  REQUIRE(OK(spry_program_end(recorder, &program)));
  OK(spry_program_run(test_stream(), own_program(program)));
}

/* Axis 0 is the batch. Its second and last transforms are spoiled. */
static void check_apart(way way, const transform *t, const array *in, const array *out) {
  int64_t rows = t->logical.shape[0], in_row = in->size / rows, out_row = out->size / rows;
  context("way %d, kind %d, from %s to %s", way, t->kind, array_text(in), array_text(out));
  randomise(in);
  run(way, t, in, out);
  if (in->size * in_row < 100000) CHECK_RESULT(t, out, expected_result(t, in));
  array clean = fetched(out);
  array_set(in, in_row + in_row / 2, (number){NAN, NAN});
  array_set(in, in->size - 1, (number){1e30, 0});
  push(in);
  run(way, t, in, out);
  array spoiled = fetched(out);
  int64_t changed = 0;
  for (int64_t k = 0; k < out->size - out_row; k++) {
    number before = array_get(&clean, k), after = array_get(&spoiled, k);
    changed += k / out_row != 1 && (before.re != after.re || before.im != after.im);
  }
  CHECK_EQ(changed, 0);
  CHECK(isnan(array_get(&spoiled, out_row).re) || isnan(array_get(&spoiled, out_row).im));
}

static void check_packed_apart(way way, transform t) {
  size_t mark = owned_mark();
  array in = packed_on(&t, IN), out = packed_on(&t, OUT);
  check_apart(way, &t, &in, &out);
  free_since(mark);
}

static void at_every_kind_of_length(void) {
  const int64_t lengths[] = {75, 1021, 400, 39, 3, 131, 262, 1000, 1024, 1125, 2042};
  for (size_t k = 0; k < (quick() ? 3 : COUNT(lengths)); k++) {
    for (kind kind = INVERSE; kind < KIND_COUNT; kind++) {
      check_packed_apart(PLAIN, transform_of(kind, false, SHAPE(18, lengths[k]), AXES(1)));
      check_packed_apart(PLAIN, transform_of(kind, true, SHAPE(5, lengths[k]), AXES(1)));
    }
  }
}

static void over_several_axes_and_in_a_plan(void) {
  for (kind kind = FROM_REAL; kind <= TO_REAL; kind++) {
    check_packed_apart(PLANNED, transform_of(kind, false, SHAPE(5, 3, 39), AXES(1, 2)));
    check_packed_apart(PLAIN, transform_of(kind, false, SHAPE(5, 39, 4), AXES(2, 1)));
  }
}

static void in_a_batch_that_lies_across_memory(void) {
  for (kind kind = FROM_REAL; kind <= TO_REAL; kind++) {
    transform t = transform_of(kind, false, SHAPE(18, 75), AXES(1));
    extents from = shape_on(&t, IN), to = shape_on(&t, OUT);
    array in = strided_array(dtype_on(&t, IN), DIMS(from), STRIDES(1, 18), 0);
    array out = strided_array(dtype_on(&t, OUT), DIMS(to), STRIDES(1, 18), 0);
    check_apart(PLAIN, &t, &in, &out);
  }
}

static void joined_with_a_kernel(void) {
  check_packed_apart(RECORDED, transform_of(FROM_REAL, false, SHAPE(18, 64), AXES(1)));
  set_setting("program.fft_callbacks", "on");
  check_packed_apart(RECORDED, transform_of(FROM_REAL, false, SHAPE(18, 75), AXES(1)));
  check_packed_apart(RECORDED, transform_of(FROM_REAL, false, SHAPE(18, 400), AXES(1)));
}

TEST_MAIN(CASE(at_every_kind_of_length), CASE(over_several_axes_and_in_a_plan),
          CASE(in_a_batch_that_lies_across_memory), CASE(joined_with_a_kernel))
