/* What a transform refuses, and the edges of what it takes. */
#include "fft/reference.h"

#include <stdlib.h>

#define FORWARDS SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD
#define BACKWARDS SPRY_FFT_INVERSE, SPRY_NORM_BACKWARD
#define BAD(in, out, ...) refused_with(HERE, spry_fft(test_stream(), in, out, __VA_ARGS__))

static const char *refused_with(const char *file, int line, spry_error *error) {
  check_equal(file, line, "the code", spry_error_code(error), SPRY_ERROR_ARGUMENT);
  const char *message = formatted("%s", spry_error_message(error));
  spry_error_free(error);
  return message;
}

static void errors_state_the_expected_output(void) {
  spry_buffer real = new_buffer(SPRY_FLOAT32, SHAPE(4, 10)), full = new_buffer(SPRY_COMPLEX64, SHAPE(4, 10));
  spry_buffer half = new_buffer(SPRY_COMPLEX64, SHAPE(4, 6)), flat = new_buffer(SPRY_COMPLEX64, SHAPE(40));
  CHECK_CONTAINS(BAD(real, full, AXES(1), FORWARDS), "expected complex64 of shape [4, 6]");
  CHECK_CONTAINS(BAD(real, half, AXES(1, 0), FORWARDS), "expected complex64 of shape [3, 10]");
  CHECK_CONTAINS(BAD(full, half, AXES(1), FORWARDS), "expected complex64 of shape [4, 10]");
  CHECK_CONTAINS(BAD(full, flat, AXES(1), FORWARDS), "expected complex64 of shape [4, 10]");
  CHECK_CONTAINS(BAD(full, real, AXES(1), BACKWARDS), "expected float32 of shape [4, 18] or [4, 19]");
  CHECK_CONTAINS(BAD(real, real, AXES(1), FORWARDS), "expected complex64 of shape [4, 6]");
  CHECK_CONTAINS(BAD(real, new_buffer(SPRY_COMPLEX128, SHAPE(4, 6)), AXES(1), FORWARDS),
                 "expected complex64 of shape [4, 6]");
  CHECK_CONTAINS(BAD(half, new_buffer(SPRY_FLOAT64, SHAPE(4, 10)), AXES(1), BACKWARDS),
                 "float32 of shape [4, 10] or [4, 11]");
  spry_buffer one_bin = new_buffer(SPRY_COMPLEX64, SHAPE(1));
  CHECK_CONTAINS(BAD(one_bin, new_buffer(SPRY_FLOAT32, SHAPE(0)), AXES(0), BACKWARDS), "float32 of shape [1]");
}

static void other_refusals(void) {
  spry_buffer real = new_buffer(SPRY_FLOAT32, SHAPE(4, 10)), half = new_buffer(SPRY_COMPLEX64, SHAPE(4, 6));
  spry_buffer empty = new_buffer(SPRY_COMPLEX64, SHAPE(4, 0));
  uint64_t plans = counter("fft.plans_created");
  CHECK_CONTAINS(BAD(real, half, AXES(1), BACKWARDS), "direction is inverse");
  CHECK_CONTAINS(BAD(half, real, AXES(1), FORWARDS), "direction is forward");
  CHECK_CONTAINS(BAD(real, half, NO_AXES, FORWARDS), "axes is empty");
  CHECK_CONTAINS(BAD(half, half, AXES(1, -1), FORWARDS), "axis -1 is repeated");
  CHECK_CONTAINS(BAD(half, half, AXES(2), FORWARDS), "axis 2 is out of range");
  CHECK_CONTAINS(BAD(half, half, AXES(INT32_MIN), FORWARDS), "out of range");
  CHECK_CONTAINS(BAD(empty, empty, AXES(1), FORWARDS), "at least 1 on axis 1");
  CHECK_CONTAINS(BAD(new_buffer(SPRY_INT32, SHAPE(4, 10)), half, AXES(1), FORWARDS), "in is int32; expected float32");
  CHECK_CONTAINS(BAD(new_buffer(SPRY_FLOAT16, SHAPE(4, 10)), half, AXES(1), FORWARDS),
                 "in is float16; expected float32");
  CHECK_CONTAINS(BAD(half, new_view(half, SHAPE(4, 6), STRIDES(0, 1), 0), AXES(1), FORWARDS), "out overlaps");
  CHECK_EQ(counter("fft.plans_created"), plans);
}

static void empty_batches_plan_nothing(void) {
  spry_buffer real = new_buffer(SPRY_FLOAT32, SHAPE(0, 10)), half = new_buffer(SPRY_COMPLEX64, SHAPE(0, 6));
  uint64_t plans = counter("fft.plans_created");
  OK(spry_fft(test_stream(), real, half, AXES(1), FORWARDS));
  OK(spry_fft(test_stream(), half, real, AXES(1), BACKWARDS));
  OK(spry_fft(test_stream(), half, half, AXES(1), BACKWARDS));
  transform t = transform_of(FROM_REAL, false, SHAPE(0, 10), AXES(1));
  OK(spry_fft_plan_run(test_stream(), plan_transform(&t, real, half), real, half));
  CHECK_EQ(counter("fft.plans_created"), plans);
}

static void no_axes_is_a_copy(void) {
  check_packed(transform_of(INVERSE, false, SHAPE(3, 4), NO_AXES));
  check_packed(transform_of(FORWARD, false, RANK_0, NO_AXES));
}

static void all_axes(void) {
  transform t = transform_of(FROM_REAL, false, SHAPE(3, 4, 6), AXES(0, 1, 2));
  array in = packed_on(&t, IN), out = packed_on(&t, OUT);
  OK(spry_fft(test_stream(), in.buffer, out.buffer, ALL_AXES, FORWARDS));
  CHECK_RESULT(&t, &out, expected_result(&t, &in));
}

static void each_normalisation(void) {
  for (kind kind = FORWARD; kind < KIND_COUNT; kind++) {
    transform t = transform_of(kind, false, SHAPE(2, 6, 10), AXES(1, 2));
    for (t.norm = SPRY_NORM_BACKWARD; t.norm <= SPRY_NORM_FORWARD; t.norm++) check_packed(t);
  }
}

static void ignored_imaginary_parts_may_be_anything(void) {
  const float bins[] = {4, NAN, 0, 0, 8, INFINITY};
  spry_buffer samples = new_buffer(SPRY_FLOAT32, SHAPE(4));
  OK(spry_fft(test_stream(), upload(SPRY_COMPLEX64, SHAPE(3), bins), samples, AXES(0), BACKWARDS));
  CHECK_VALUES(samples, float, 3, -1, 3, -1);
}

static void read_only_memory_is_kept(void) {
  transform t = transform_of(TO_REAL, false, SHAPE(6, 8), AXES(0, 1));
  array in = packed_on(&t, IN), out = packed_on(&t, OUT);
  void *address = NULL;
  spry_buffer locked = {0};
  OK(spry_buffer_export(test_stream(), in.buffer, &address));
  REQUIRE(OK(spry_buffer_import(test_stream(), in.dtype, in.shape, NULL, in.rank, address,
                                dtype_bytes(in.dtype, in.size), SPRY_BUFFER_READ_ONLY, NULL, NULL, &locked)));
  own_buffer(locked);
  CHECK_CONTAINS(BAD(in.buffer, locked, AXES(1), FORWARDS), "read-only");
  OK(run_transform(test_stream(), &t, locked, out.buffer));
  CHECK_RESULT(&t, &out, expected_result(&t, &in));
  t.flags = SPRY_FFT_OVERWRITE_INPUT;
  REFUSED(run_transform(test_stream(), &t, locked, out.buffer), SPRY_ERROR_ARGUMENT, "read-only");
  REFUSED(spry_fft_plan_run(test_stream(), plan_transform(&t, in.buffer, out.buffer), locked, out.buffer),
          SPRY_ERROR_ARGUMENT, "read-only");
  CHECK_ARRAY(in);
}

static void transforms_without_a_compiler(void) {
  for (kind kind = FORWARD; kind < KIND_COUNT; kind++) {
    transform t = transform_of(kind, false, SHAPE(6, 6), AXES(0, 1));
    t.norm = SPRY_NORM_ORTHO;
    check_packed(t);
  }
  transform t = transform_of(INVERSE, false, SHAPE(6, 6), AXES(1));
  array in = packed_on(&t, IN), transposed = view_of(&in, SHAPE(6, 6), STRIDES(1, 6), 0);
  check_transform(&t, &in, &transposed);
  CHECK_EQ(counter("kernel.compiles") + counter("kernel.loads"), 0);
}

static void the_cpu_needs_no_compiler(void) {
  RUN_CHILD(transforms_without_a_compiler, "SPRY_DEVICE=cpu", "SPRY_CPU_COMPILER=/no/such/compiler");
}

static void batches_use_the_cpu_threads(void) {
  if (on_gpu()) SKIP("for the CPU");
  set_setting("cpu.threads", "3");
  uint64_t runs = counter("cpu.parallel_runs");
  check_packed(transform_of(FROM_REAL, false, SHAPE(12, 32, 300), AXES(1)));
  CHECK(counter("cpu.parallel_runs") >= runs + 2);
}

static void transform_at_exit(void) {
  static const float samples[] = {1, 2, 3, 4}, want[] = {10, 0, -2, 2, -2, 0};
  float got[6];
  spry_stream stream = {0};
  spry_buffer in = {0}, out = {0};
  bool failed = spry_stream_create(NULL, &stream) ||
                spry_buffer_from_host(stream, SPRY_FLOAT32, SHAPE(4), samples, sizeof samples, &in) ||
                spry_buffer_create(stream, SPRY_COMPLEX64, SHAPE(3), &out) ||
                spry_fft(stream, in, out, AXES(0), FORWARDS) || spry_buffer_to_host(stream, out, got, sizeof got);
  for (size_t k = 0; k < COUNT(want); k++) failed = failed || got[k] != want[k];
  if (failed) _Exit(EXIT_FAILURE);
}

static void transforms_from_an_exit_handler(void) {
  check_packed(transform_of(FROM_REAL, false, SHAPE(4), AXES(0)));
  atexit(transform_at_exit);
}

/* By then the thread's own scratch is gone. */
static void the_cpu_works_in_an_exit_handler(void) { RUN_CHILD(transforms_from_an_exit_handler, "SPRY_DEVICE=cpu"); }

TEST_MAIN(CASE(errors_state_the_expected_output), CASE(other_refusals), CASE(empty_batches_plan_nothing),
          CASE(no_axes_is_a_copy), CASE(all_axes), CASE(each_normalisation),
          CASE(ignored_imaginary_parts_may_be_anything), CASE(read_only_memory_is_kept),
          CHILD_CASE(transforms_without_a_compiler), CASE(the_cpu_needs_no_compiler), CASE(batches_use_the_cpu_threads),
          CHILD_CASE(transforms_from_an_exit_handler), CASE(the_cpu_works_in_an_exit_handler))
