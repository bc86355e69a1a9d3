/* What the passes make of a recording, and what a program says of itself. */
#include <string.h>

#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

static void run_expecting(spry_program program, uint64_t launches) {
  context("the program\n%s", description_of(program));
  CHECK_EQ(run_and_count_launches(program), launches);
}

static void a_step_that_nothing_reads_is_not_run(void) {
  spry_buffer x = one_to_four(), y = one_to_four();
  recording recorder = begin_recording();
  spry_buffer unread = temporary(&recorder, SPRY_FLOAT32, RANK_0);
  OK(spry_sum(recorder.stream, x, unread, ALL_AXES));
  RECORD(recorder, twice(), BUF(x), BUF(y));
  spry_program program = end_recording(&recorder);
  run_expecting(program, 1);
  CHECK(!strstr(description_of(program), "sum"));
  CHECK_VALUES(y, float, 2, 4, 6, 8);
}

static void a_repeated_step_runs_once_unless_its_input_has_changed(void) {
  for (int changes = 0; changes < 2; changes++) {
    spry_buffer x = one_to_four(), y = new_buffer(SPRY_FLOAT32, RANK_0);
    recording recorder = begin_recording();
    spry_buffer first = temporary(&recorder, SPRY_FLOAT32, RANK_0), second = temporary(&recorder, SPRY_FLOAT32, RANK_0);
    OK(spry_sum(recorder.stream, x, first, ALL_AXES));
    if (changes) RECORD(recorder, twice(), BUF(new_slice(x, 0, 0, 2, 1)), BUF(new_slice(x, 0, 0, 2, 1)));
    OK(spry_sum(recorder.stream, x, second, ALL_AXES));
    RECORD(recorder, subtract(), BUF(second), BUF(first), BUF(y));
    spry_program program = end_recording(&recorder);
    run_expecting(program, changes ? 3 : 1);
    CHECK(strstr(description_of(program), "sum + sum") == NULL);
    CHECK_VALUES(y, float, changes ? 3 : 0);
  }
}

static void interleaved_chains_fuse_each_with_its_own(void) {
  spry_buffer four = one_to_four(), two = pair(5, 6), long_result = one_to_four(), short_result = pair(0, 0);
  recording recorder = begin_recording();
  spry_buffer a = temporary(&recorder, SPRY_FLOAT32, SHAPE(4)), b = temporary(&recorder, SPRY_FLOAT32, SHAPE(2));
  RECORD(recorder, twice(), BUF(four), BUF(a));
  RECORD(recorder, twice(), BUF(two), BUF(b));
  RECORD(recorder, twice(), BUF(a), BUF(long_result));
  RECORD(recorder, twice(), BUF(b), BUF(short_result));
  run_expecting(end_recording(&recorder), 2);
  CHECK_VALUES(long_result, float, 4, 8, 12, 16);
  CHECK_VALUES(short_result, float, 20, 24);
}

static void no_step_passes_one_that_it_depends_on(void) {
  spry_buffer x = one_to_four(), head = new_slice(x, 0, 0, 2, 1), y = one_to_four();
  recording recorder = begin_recording();
  spry_buffer before = temporary(&recorder, SPRY_FLOAT32, SHAPE(4));
  RECORD(recorder, twice(), BUF(x), BUF(before));
  RECORD(recorder, twice(), BUF(head), BUF(head));
  RECORD(recorder, subtract(), BUF(before), BUF(x), BUF(y));
  run_expecting(end_recording(&recorder), 3);
  CHECK_VALUES(y, float, 0, 0, 3, 4);
}

static void a_mark_that_no_step_uses_is_named(void) {
  spry_buffer x = pair(1, 2), spare = pair(3, 4);
  recording recorder = begin_recording();
  marked(&recorder, BUF(x));
  marked(&recorder, spry_arg_f32(1));
  spry_arg k = marked(&recorder, spry_arg_f32(2));
  marked(&recorder, BUF(spare));
  RECORD(recorder, subtract(), BUF(x), k, BUF(x));
  const char *description = description_of(end_recording(&recorder));
  CHECK_CONTAINS(description, "mark 1 is unused");
  CHECK_CONTAINS(description, "mark 3 is unused");
  CHECK(!strstr(description, "mark 0") && !strstr(description, "mark 2"));
}

static void a_compile_error_names_its_step(void) {
  spry_buffer x = one_to_four();
  recording recorder = begin_recording();
  RECORD(recorder, twice(), BUF(x), BUF(x));
  RECORD(recorder, twice(), BUF(x), BUF(x));
  RECORD(recorder, new_kernel_with("T x", "T y", "y = no_such_name", kernel_options("broken", NULL)), BUF(x), BUF(x));
  RECORD(recorder, twice(), BUF(x), BUF(x));
  spry_program program = {0};
  spry_error *error = spry_program_end(recorder.stream, &program);
  REQUIRE(CHECK(error != NULL));
  CHECK_CONTAINS(spry_error_message(error), "step 3: ");
  REFUSED(error, SPRY_ERROR_COMPILE, "broken no_such_name");
}

TEST_MAIN(CASE(a_step_that_nothing_reads_is_not_run), CASE(a_repeated_step_runs_once_unless_its_input_has_changed),
          CASE(interleaved_chains_fuse_each_with_its_own), CASE(no_step_passes_one_that_it_depends_on),
          CASE(a_mark_that_no_step_uses_is_named), CASE(a_compile_error_names_its_step))
