/* Arrays and functions as C calls them: handles, results, host data, errors and bundles. */
#include "support/check.h"

#include <spry_array.h>
#include <stdlib.h>

#define TRY(call)                 \
  do {                            \
    spry_error *error = (call);   \
    if (error) return error;      \
  } while (0)

static const float VALUES[] = {1, 2, 3, 6, 5, 4};
static spry_buffer matrix(void) { return upload(SPRY_FLOAT32, SHAPE(2, 3), VALUES); }

/* It gives x * k less each row's greatest, and those greatest. It frees nothing, since the trace does. */
static spry_error *centre(void *context, spry_stream s, const spry_buffer *in, size_t count, spry_buffer *results) {
  spry_buffer scaled;
  (void)context;
  if (count != 2) return spry_error_create(SPRY_ERROR_UNSUPPORTED, "centre takes two");
  TRY(spry_array_multiply(s, BUF(in[0]), BUF(in[1]), &scaled));
  TRY(spry_array_max(s, scaled, AXES(-1), true, &results[1]));
  return spry_array_subtract(s, BUF(scaled), BUF(results[1]), &results[0]);
}

static spry_function new_function(spry_body body) {
  spry_function function = {0};
  OK(spry_function_create(body, NULL, NULL, &function));
  return function;
}

static void operations_make_their_results(void) {
  spry_stream s = test_stream();
  spry_buffer x = matrix(), column, spectrum, parts[3];
  size_t count;
  OK(spry_array_index(s, x, LIST(spry_index, spry_index_slice(SPRY_UNSET, SPRY_UNSET, -1), spry_index_at(-1)),
                      &column));
  CHECK_VALUES(own_buffer(column), float, 4, 3);
  OK(spry_array_rfft(s, column, SPRY_UNSET, -1, NULL, &spectrum));
  CHECK_NEAR(*(float *)download(own_buffer(spectrum)), 7, 1e-6);
  OK(spry_array_rfft(s, column, SPRY_UNSET, -1, " Forward\n", &spectrum));
  CHECK_NEAR(*(float *)download(own_buffer(spectrum)), 3.5, 1e-6);
  REFUSED(spry_array_unstack(s, x, 1, parts, 2, &count), SPRY_ERROR_ARGUMENT, "3 results room 2");
  CHECK_EQ(count, 3);
  OK(spry_array_unstack(s, x, 1, parts, 3, NULL));
  for (int k = 0; k < 3; k++) CHECK_VALUES(own_buffer(parts[k]), float, VALUES[k], VALUES[3 + k]);
}

static void bad_parameters_are_refused_and_leave_no_result(void) {
  spry_stream s = test_stream();
  spry_buffer x = matrix(), out = x, stale = matrix();
  OK(spry_buffer_free(stale));
  REFUSED(spry_array_exp(s, stale, &out), SPRY_ERROR_HANDLE, "exp x");
  CHECK_EQ(out.id, 0);
  REFUSED(spry_array_add(s, BUF(x), spry_arg_size(3), &out), SPRY_ERROR_ARGUMENT, "add x2 buffer scalar");
  REFUSED(spry_array_exp(s, x, NULL), SPRY_ERROR_ARGUMENT, "NULL");
  REFUSED(spry_array_zeros(s, NULL, 2, 0, &out), SPRY_ERROR_ARGUMENT, "zeros shape NULL");
  REFUSED(spry_array_zeros(s, SHAPE(2), 77, &out), SPRY_ERROR_ARGUMENT, "zeros dtype");
  REFUSED(spry_array_concat(s, LIST(spry_buffer, x, stale), 0, &out), SPRY_ERROR_HANDLE, "concat arrays[1]");
  REFUSED(spry_array_index(s, x, LIST(spry_index, spry_index_make(9, 0, 0, 0)), &out), SPRY_ERROR_ARGUMENT, "kind 9");
  REFUSED(spry_array_update(s, x, NULL, BUF(x)), SPRY_ERROR_ARGUMENT, "operation NULL");
  REFUSED(spry_array_sum(s, x, AXES(0, -2), false, 0, &out), SPRY_ERROR_ARGUMENT, "sum float32 [2, 3]");
  REFUSED(spry_function_create(NULL, NULL, NULL, &(spry_function){0}), SPRY_ERROR_ARGUMENT, "body NULL");
}

static void a_function_hands_over_its_results(void) {
  spry_function f = new_function(centre);
  spry_buffer x = matrix(), out[3];
  size_t count;
  for (int k = 1; k <= 6; k++) {
    OK(spry_function_call(test_stream(), f, ARGS(BUF(x), spry_arg_i32(k)), out, 3, &count));
    CHECK_EQ(count, 2);
    CHECK_VALUES(own_buffer(out[0]), float, -2 * k, -k, 0, 0, -k, -2 * k);
    CHECK_VALUES(own_buffer(out[1]), float, 3 * k, 6 * k);
  }
  const uint64_t launches = counter("kernel.launches");
  REFUSED(spry_function_call(test_stream(), f, ARGS(BUF(x), spry_arg_i32(1)), out, 1, NULL), SPRY_ERROR_ARGUMENT,
          "2 results expected 1");
  CHECK_EQ(counter("kernel.launches"), launches);
  REFUSED(spry_function_call(test_stream(), f, ARGS(BUF(x)), out, 2, NULL), SPRY_ERROR_UNSUPPORTED, "centre takes two");
  OK(spry_function_free(f));
  REFUSED(spry_function_call(test_stream(), f, ARGS(BUF(x), spry_arg_i32(1)), out, 2, NULL), SPRY_ERROR_HANDLE, "");
}

static void host_data_goes_in_and_out_in_one_call(void) {
  spry_function f = new_function(centre);
  float centred[6] = {0}, top = 0;
  const spry_arg in = spry_arg_host(SPRY_FLOAT32, VALUES, 6), first = spry_arg_host(SPRY_FLOAT32, centred, 6);
  REFUSED(spry_function_call_host(test_stream(), f, ARGS(in, spry_arg_f64(2)), ARGS(first, first)), SPRY_ERROR_ARGUMENT,
          "results[1] 6 expected 1");
  CHECK(centred[0] == 0);
  OK(spry_function_call_host(test_stream(), f, ARGS(in, spry_arg_f64(2)),
                             ARGS(first, spry_arg_host(SPRY_FLOAT32, &top, 1))));
  CHECK(centred[0] == -10 && centred[5] == -4 && top == 12);
  OK(spry_function_free(f));
}

/* Each result is the argument again: as a kernel stores it, as a sort does, as a view, and as it was given. */
static spry_error *echo(void *context, spry_stream s, const spry_buffer *in, size_t count, spry_buffer *results) {
  spry_buffer reversed;
  (void)count;
  TRY(spry_array_flip(s, in[0], ALL_AXES, &reversed));
  TRY(spry_array_abs(s, in[0], &results[0]));
  TRY(spry_array_sort(s, reversed, -1, false, true, &results[1]));
  if (!context) return NULL;
  TRY(spry_array_abs(s, reversed, &reversed));
  TRY(spry_array_flip(s, reversed, ALL_AXES, &results[2]));
  results[3] = in[0];
  return NULL;
}

static void results_of_every_kind_and_size_reach_the_host(void) {
  const size_t lengths[] = {0, 5, 10001, 100003};
  for (size_t count = 2; count <= 4; count += 2) {
    spry_function f;
    REQUIRE(OK(spry_function_create(echo, count == 4 ? &f : NULL, NULL, &f)));
    for (int round = 0; round < 20; round++) {
      const size_t length = lengths[round % 4];
      int32_t *in = scratch(5 * (length + 1) * sizeof *in), *out = in + length;
      spry_arg rooms[4];
      for (size_t k = 0; k < length; k++) in[k] = (int32_t)k + round;
      for (size_t k = 0; k < count; k++) rooms[k] = spry_arg_host(SPRY_INT32, out + k * length, length);
      OK(spry_function_call_host(test_stream(), f, ARGS(spry_arg_host(SPRY_INT32, in, length)), rooms, count));
      for (size_t k = 0; k < count; k++) {
        CHECKF(!memcmp(out + k * length, in, length * sizeof *in), "result %zu of %zu elements", k, length);
      }
    }
    OK(spry_function_free(f));
  }
}

static void a_program_may_call_a_function_with_a_mark(void) {
  spry_function f = new_function(centre);
  spry_stream recorder;
  spry_program program;
  spry_arg k;
  spry_buffer out[2];
  REQUIRE(OK(spry_program_begin(test_stream(), &recorder)));
  OK(spry_program_mark(recorder, spry_arg_f32(1), &k));
  OK(spry_function_call(recorder, f, ARGS(BUF(matrix()), k), out, 2, NULL));
  OK(spry_buffer_free(out[0]));
  OK(spry_program_end(recorder, &program));
  OK(spry_function_free(f));
  OK(spry_program_run_with(test_stream(), own_program(program), ARGS(spry_arg_f32(10))));
  CHECK_VALUES(own_buffer(out[1]), float, 30, 60);
}

static void call_from_the_bundle(void) {
  spry_function f = new_function(centre);
  spry_buffer out[2];
  OK(spry_bundle_load(getenv("BUNDLE")));
  OK(spry_function_call(test_stream(), f, ARGS(BUF(matrix()), spry_arg_f32(2)), out, 2, NULL));
  own_buffer(out[0]);
  CHECK_VALUES(own_buffer(out[1]), float, 6, 12);
  CHECK_EQ(counter("kernel.compiles") + counter("kernel.disk_hits"), 0);
  OK(spry_function_free(f));
}

static void a_warmed_function_goes_into_a_bundle(void) {
  spry_function f = new_function(centre);
  const char *path = scratch_path("function.spry");
  const uint64_t launches = counter("kernel.launches");
  OK(spry_function_warm(test_stream(), f, ARGS(BUF(matrix()), spry_arg_f32(0))));
  CHECK_EQ(counter("kernel.launches"), launches);
  OK(spry_bundle_save(path, NULL));
  OK(spry_function_free(f));
  RUN_CHILD(call_from_the_bundle, formatted("BUNDLE=%s", path), "SPRY_CPU_COMPILER=/no/compiler");
}

static void call_from_a_thread(int thread, void *function) {
  spry_stream stream;
  REQUIRE(OK(spry_stream_create(test_device(), &stream)));
  for (int round = 0; round < 100; round++) {
    const size_t length = 2 + (size_t)(thread + round) % 5;
    float centred[6] = {0}, top = 0;
    OK(spry_function_call_host(
        stream, *(spry_function *)function, ARGS(spry_arg_host(SPRY_FLOAT32, VALUES, length), spry_arg_i32(round)),
        ARGS(spry_arg_host(SPRY_FLOAT32, centred, length), spry_arg_host(SPRY_FLOAT32, &top, 1))));
    CHECK_EQ(top, (length < 4 ? (int)length : 6) * round);
  }
  OK(spry_stream_free(stream));
}

static void threads_call_while_traces_are_evicted(void) {
  set_setting("function.cache_entries", "3");
  spry_function f = new_function(centre);
  in_threads(6, call_from_a_thread, &f);
  OK(spry_function_free(f));
}

TEST_MAIN(CASE(operations_make_their_results), CASE(bad_parameters_are_refused_and_leave_no_result),
          CASE(a_function_hands_over_its_results), CASE(host_data_goes_in_and_out_in_one_call),
          CASE(results_of_every_kind_and_size_reach_the_host), CASE(a_program_may_call_a_function_with_a_mark),
          CASE(a_warmed_function_goes_into_a_bundle), CHILD_CASE(call_from_the_bundle),
          CASE(threads_call_while_traces_are_evicted))
