/* Which steps fuse, which must not, and that neither changes a result. */
#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

static spry_kernel named(const char *name, const char *preamble, const char *operation) {
  return new_kernel_with("T x", "T y", operation, kernel_options(name, preamble));
}

/* Each kernel reads the temporary that the one before wrote. */
static spry_program record_chain(spry_buffer x, spry_buffer y, const spry_kernel *kernels, size_t count) {
  spry_buffer_info info = info_of(x);
  recording recorder = begin_recording();
  for (size_t k = 0; k < count; k++) {
    spry_buffer next = k + 1 == count ? y : temporary(&recorder, info.dtype, DIMS(info));
    RECORD(recorder, kernels[k], BUF(x), BUF(next));
    x = next;
  }
  return end_recording(&recorder);
}
#define CHAIN(x, y, ...) record_chain(x, y, LIST(spry_kernel, __VA_ARGS__))

static void run_expecting(spry_program program, uint64_t launches) {
  context("the program\n%s", description_of(program));
  CHECK_EQ(run_and_count_launches(program), launches);
}

static void run_unfused(spry_program program, const char *reason) {
  run_expecting(program, 2);
  CHECK_CONTAINS(description_of(program), "not fused with the next: ");
  CHECK_CONTAINS(description_of(program), reason);
}

static void a_chain_becomes_one_kernel_unless_fusion_is_off(void) {
  spry_kernel first = named("first", NULL, "y = x + 1"), second = named("second", NULL, "y = x * 10");
  spry_buffer x = one_to_four(), y = one_to_four();
  spry_program program = CHAIN(x, y, first, second, first);
  run_expecting(program, 1);
  CHECK_CONTAINS(description_of(program), "1. kernel first + second + first, shape [4]");
  CHECK_VALUES(y, float, 21, 31, 41, 51);

  uint64_t loads = counter("kernel.loads");
  CHAIN(x, y, first, second, first);
  CHECK_EQ(counter("kernel.loads"), loads);

  set_setting("program.fuse", "off");
  program = CHAIN(x, x, first, second, first);
  run_expecting(program, 3);
  CHECK_CONTAINS(description_of(program), "3. kernel first");
  CHECK_VALUES(x, float, 21, 31, 41, 51);
}

static void preambles_and_local_names_do_not_collide(void) {
  const char *operation = "T local = f(x); y = local + box::value + K";
  const char *preamble = "#define K %d\nstruct box { static constexpr int value = %d; };\nT f(T v) { return v * %d; }";
  spry_kernel first = named("same", formatted(preamble, 1, 10, 2), operation);
  spry_kernel second = named("same", formatted(preamble, 2, 20, 3), operation);
  spry_kernel uses_the_macros_name = named(NULL, NULL, "const T K = 1000, f = 2; y = K + f * x");
  spry_buffer x = one_to_four();
  run_expecting(CHAIN(x, x, first, second, first, uses_the_macros_name), 1);
  CHECK_VALUES(x, float, 1266, 1290, 1314, 1338);
}

static void macros_do_not_leak_between_steps(void) {
  spry_kernel defines = named(NULL, "#ifndef GUARD\n  # define GUARD 5\n#endif\n#undef M_PI\n#define M_PI 100",
                              "#define INSIDE 1\ny = x + GUARD + M_PI + INSIDE");
  spry_kernel guarded = named(NULL, "#ifndef GUARD\n#define GUARD 7\n#endif",
                              "#ifdef INSIDE\nreturn;\n#endif\ny = x * GUARD + (int)M_PI");
  spry_buffer x = one_to_four();
  run_expecting(CHAIN(x, x, defines, guarded), 1);
  CHECK_VALUES(x, float, 752, 759, 766, 773);
}

static void a_guarded_constant_keeps_the_librarys_value(void) {
  spry_kernel kernel = named(NULL, "#ifndef M_PI\n#define M_PI 100\n#endif", "y = x + (int)M_PI");
  spry_buffer x = one_to_four();
  run_expecting(CHAIN(x, x, kernel, kernel, kernel), 1);
  CHECK_VALUES(x, float, 10, 11, 12, 13);
}

static void a_macro_of_the_compilers_outlasts_a_step(void) {
  const char *preamble = "#ifdef NULL\n#define AMOUNT 1\n#else\n#define NULL 0\n#define AMOUNT 100\n#endif";
  spry_kernel kernel = named(NULL, preamble, "y = x + AMOUNT");
  spry_buffer x = one_to_four();
  run_unfused(CHAIN(x, x, kernel, kernel), "do not compile as one");
  CHECK_VALUES(x, float, 3, 4, 5, 6);
}

static void preambles_that_need_file_scope_still_work(void) {
  const char *preamble = "extern \"C\" __device__ float helper(float v) { return v + %d; }";
  spry_kernel first = named(NULL, formatted(preamble, 1), "y = ::helper(x)");
  spry_kernel second = named(NULL, formatted(preamble, 20), "y = ::helper(x)");
  spry_buffer x = one_to_four();
  OK(spry_program_run(test_stream(), CHAIN(x, x, first, second)));
  CHECK_VALUES(x, float, 22, 23, 24, 25);
}

static void each_step_keeps_its_own_flags(void) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.compiler_flags = "-DAMOUNT=10";
  spry_kernel first = new_kernel_with("T x", "T y", "y = x + AMOUNT", options);
  options.compiler_flags = "-DAMOUNT=300";
  spry_buffer x = one_to_four();
  OK(spry_program_run(test_stream(), CHAIN(x, x, first, new_kernel_with("T x", "T y", "y = x + AMOUNT", options))));
  CHECK_VALUES(x, float, 311, 312, 313, 314);
}

static void leaving_one_step_early_does_not_skip_the_next(void) {
  spry_kernel returns = named(NULL, NULL, "y = x; if (i == 0) return; y = -x; i = 2");
  spry_kernel continues = named(NULL, NULL, "y = 10 * x; if (i == 1) continue; y += i");
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.loop_prep = "const T count = _ind.size();";
  spry_buffer x = one_to_four();
  run_expecting(CHAIN(x, x, returns, continues, new_kernel_with("T x", "T y", "y = x + count", options)), 1);
  CHECK_VALUES(x, float, 14, -16, -24, -33);
}

static void a_temporary_narrows_as_if_it_were_stored(void) {
  spry_kernel convert = new_kernel("S x", "T y", "y = (T)(int)x");
  spry_buffer x = upload(SPRY_INT32, SHAPE(3), (int32_t[]){2049, 2051, 2060}), value = x;
  const spry_dtype steps[] = {SPRY_FLOAT16, SPRY_UINT8, SPRY_INT4};
  recording recorder = begin_recording();
  for (size_t k = 0; k <= COUNT(steps); k++) {
    spry_buffer next = k < COUNT(steps) ? temporary(&recorder, steps[k], SHAPE(3)) : x;
    RECORD(recorder, convert, BUF(value), BUF(next));
    value = next;
  }
  /* Only a packed value has to pass through memory. */
  CHECK(run_and_count_launches(end_recording(&recorder)) <= 2);
  CHECK_VALUES(x, int32_t, 0, 4, -4);
}

static void values_that_survive_are_still_written(void) {
  spry_buffer x = one_to_four(), middle = one_to_four(), z = one_to_four();
  recording recorder = begin_recording();
  RECORD(recorder, named(NULL, NULL, "if (i % 2) y = 10 * x"), BUF(x), BUF(middle));
  RECORD(recorder, subtract(), BUF(middle), BUF(x), BUF(z));
  RECORD(recorder, twice(), BUF(z), BUF(x));
  run_expecting(end_recording(&recorder), 1);
  CHECK_VALUES(middle, float, 1, 20, 3, 40);
  CHECK_VALUES(z, float, 0, 18, 0, 36);
  CHECK_VALUES(x, float, 0, 36, 0, 72);
}

static void a_chain_longer_than_one_kernel_can_hold(void) {
  spry_buffer total = one_to_four();
  recording recorder = begin_recording();
  for (int k = 0; k < 70; k++) RECORD(recorder, subtract(), BUF(total), BUF(one_to_four()), BUF(total));
  CHECK(run_and_count_launches(end_recording(&recorder)) <= 10);
  CHECK_VALUES(total, float, -69, -138, -207, -276);
}

static void elementwise_steps_feed_a_reduction(void) {
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(2, 3), (float[]){1, 2, 3, 4, 5, 6}),
              y = new_buffer(SPRY_FLOAT32, SHAPE(3));
  spry_kernel scale = named("scale", "#define K 10\nT f(T v) { return v * K; }", "y = f(x) + i");
  spry_kernel sum = new_reduction_with("T x", "T y", "f(x) + _J", "a + b", "y = a * K", "0",
                                       kernel_options("total", "#define K 2\nT f(T v) { return -v; }"));
  recording recorder = begin_recording();
  spry_buffer scaled = temporary(&recorder, SPRY_FLOAT32, SHAPE(2, 3));
  RECORD(recorder, scale, BUF(x), BUF(scaled));
  RECORD(recorder, twice(), BUF(scaled), BUF(scaled));
  OK(spry_reduce(recorder.stream, sum, ARGS(BUF(scaled), BUF(y)), AXES(0)));
  run_expecting(end_recording(&recorder), 1);
  CHECK_VALUES(y, float, -210, -298, -386);
}

static void a_reduction_is_finished_before_its_result_is_used(void) {
  spry_buffer x = one_to_four(), doubled = one_to_four();
  recording recorder = begin_recording();
  spry_buffer total = temporary(&recorder, SPRY_FLOAT32, SHAPE(1));
  RECORD(recorder, twice(), BUF(x), BUF(doubled));
  OK(spry_sum(recorder.stream, doubled, total, ALL_AXES));
  RECORD(recorder, subtract(), BUF(doubled), BUF(total), BUF(x));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(doubled, float, 2, 4, 6, 8);
  CHECK_VALUES(x, float, -18, -16, -14, -12);
}

static void a_reduction_of_values_that_never_reach_memory(void) {
  spry_buffer rows = new_buffer(SPRY_INT64, SHAPE(3)), columns = new_buffer(SPRY_INT64, SHAPE(100000));
  for (int32_t axis = 0; axis < 2; axis++) {
    recording recorder = begin_recording();
    spry_buffer indices = temporary(&recorder, SPRY_INT64, SHAPE(3, 100000));
    RECORD(recorder, new_kernel("", "T y", "y = i"), BUF(indices));
    OK(spry_sum(recorder.stream, indices, axis ? rows : columns, &axis, 1));
    OK(spry_program_run(test_stream(), end_recording(&recorder)));
  }
  CHECK_VALUES(rows, int64_t, 4999950000, 14999950000, 24999950000);
  CHECK_VALUES(new_slice(columns, 0, 1, INT64_MAX, 99998), int64_t, 300003, 599997);
}

static void empty_steps_and_single_values(void) {
  spry_buffer empty = new_buffer(SPRY_FLOAT32, SHAPE(0)), total = upload(SPRY_FLOAT32, RANK_0, &(float){7});
  recording recorder = begin_recording();
  RECORD(recorder, twice(), BUF(empty), BUF(empty));
  OK(spry_sum(recorder.stream, empty, total, ALL_AXES));
  RECORD(recorder, subtract(), BUF(total), spry_arg_f32(1), BUF(total));
  RECORD(recorder, twice(), BUF(total), BUF(total));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(total, float, -2);
}

static void one_memory_seen_as_two_dtypes(void) {
  spry_buffer x = one_to_four(), bits = {0};
  OK(spry_buffer_reinterpret(x, SPRY_UINT32, &bits));
  recording recorder = begin_recording();
  RECORD(recorder, twice(), BUF(x), BUF(x));
  RECORD(recorder, new_kernel("", "T y", "y ^= 1u << 31"), BUF(own_buffer(bits)));
  RECORD(recorder, twice(), BUF(x), BUF(x));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(x, float, -4, -8, -12, -16);
}

static spry_kernel reverse(void) { return new_kernel("raw T x", "T y", "y = x[_ind.size() - 1 - i]"); }

static void raw_access_to_a_value_just_written_is_not_fused(void) {
  spry_buffer x = one_to_four(), y = one_to_four();
  run_unfused(CHAIN(x, y, twice(), reverse()), "raw");
  CHECK_VALUES(y, float, 8, 6, 4, 2);
}

static void a_write_waits_for_raw_reads_of_the_same_buffer(void) {
  spry_buffer x = one_to_four();
  run_unfused(CHAIN(x, x, reverse(), twice()), "raw");
  CHECK_VALUES(x, float, 8, 6, 4, 2);
}

static void raw_access_to_other_data_fuses(void) {
  spry_buffer y = one_to_four();
  run_expecting(CHAIN(one_to_four(), y, reverse(), twice()), 1);
  CHECK_VALUES(y, float, 8, 6, 4, 2);
}

static void another_view_of_a_value_just_written_is_not_fused(void) {
  spry_buffer x = one_to_four(), middle = one_to_four(), y = one_to_four();
  recording recorder = begin_recording();
  RECORD(recorder, twice(), BUF(x), BUF(middle));
  RECORD(recorder, twice(), BUF(new_slice(middle, 0, 3, INT64_MIN, -1)), BUF(y));
  run_unfused(end_recording(&recorder), "");
  CHECK_VALUES(y, float, 16, 12, 8, 4);
}

static void a_write_waits_for_reads_through_another_view(void) {
  spry_buffer x = one_to_four(), y = one_to_four();
  recording recorder = begin_recording();
  RECORD(recorder, twice(), BUF(new_slice(x, 0, 3, INT64_MIN, -1)), BUF(y));
  RECORD(recorder, twice(), BUF(y), BUF(x));
  run_unfused(end_recording(&recorder), "");
  CHECK_VALUES(x, float, 16, 12, 8, 4);
}

static void a_step_is_not_repeated_by_a_later_broadcast(void) {
  spry_buffer row = one_to_four(), matrix = new_buffer(SPRY_FLOAT32, SHAPE(2, 4));
  recording recorder = begin_recording();
  RECORD(recorder, twice(), BUF(row), BUF(row));
  RECORD(recorder, twice(), BUF(row), BUF(matrix));
  OK(spry_program_run(test_stream(), end_recording(&recorder)));
  CHECK_VALUES(row, float, 2, 4, 6, 8);
  CHECK_VALUES(matrix, float, 4, 8, 12, 16, 4, 8, 12, 16);
}

static void a_compile_error_names_its_own_step(void) {
  spry_buffer x = one_to_four();
  recording recorder = begin_recording();
  RECORD(recorder, twice(), BUF(x), BUF(x));
  spry_program program = {0};
  spry_error *error = spry_launch(recorder.stream, named("faulty", NULL, "\ny = mistake"), ARGS(BUF(x), BUF(x)));
  if (!error) error = spry_program_end(recorder.stream, &program);
  own_program(program);
  REFUSED(error, SPRY_ERROR_COMPILE, "faulty mistake operation:2|operation(2)");
}

TEST_MAIN(CASE(a_chain_becomes_one_kernel_unless_fusion_is_off), CASE(preambles_and_local_names_do_not_collide),
          CASE(macros_do_not_leak_between_steps), CASE(a_guarded_constant_keeps_the_librarys_value),
          CASE(a_macro_of_the_compilers_outlasts_a_step), CASE(preambles_that_need_file_scope_still_work),
          CASE(each_step_keeps_its_own_flags), CASE(leaving_one_step_early_does_not_skip_the_next),
          CASE(a_temporary_narrows_as_if_it_were_stored), CASE(values_that_survive_are_still_written),
          CASE(a_chain_longer_than_one_kernel_can_hold), CASE(elementwise_steps_feed_a_reduction),
          CASE(a_reduction_is_finished_before_its_result_is_used), CASE(a_reduction_of_values_that_never_reach_memory),
          CASE(empty_steps_and_single_values), CASE(one_memory_seen_as_two_dtypes),
          CASE(raw_access_to_a_value_just_written_is_not_fused), CASE(a_write_waits_for_raw_reads_of_the_same_buffer),
          CASE(raw_access_to_other_data_fuses), CASE(another_view_of_a_value_just_written_is_not_fused),
          CASE(a_write_waits_for_reads_through_another_view), CASE(a_step_is_not_repeated_by_a_later_broadcast),
          CASE(a_compile_error_names_its_own_step))
