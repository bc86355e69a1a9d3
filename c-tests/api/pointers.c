/* A null pointer is an error that names the argument, and no pointer is kept after a call returns. */
#include "support/check.h"

#define NULL_REFUSED(call, argument) REFUSED(call, SPRY_ERROR_ARGUMENT, "null " argument)

static void library_calls(void) {
  uint64_t value;
  char *text;
  NULL_REFUSED(spry_stat(NULL, &value), "name");
  NULL_REFUSED(spry_stat("handles.live", NULL), "value|out");
  NULL_REFUSED(spry_configure(NULL, "1"), "name");
  NULL_REFUSED(spry_setting(NULL, &text), "name");
  NULL_REFUSED(spry_setting("cpu.threads", NULL), "out");
  NULL_REFUSED(spry_report(NULL), "out");
  NULL_REFUSED(spry_device_count(NULL), "out");
  NULL_REFUSED(spry_device_describe(0, NULL), "out");
  NULL_REFUSED(spry_bundle_save(NULL, NULL), "path");
  NULL_REFUSED(spry_bundle_load(NULL), "path");
  CHECK_EQ(spry_error_code(NULL), 0);
  CHECK(strcmp(spry_error_message(NULL), "") == 0);
}

static void stream_and_event_calls(void) {
  spry_stream stream = test_stream();
  spry_event event = {0};
  OK(spry_event_record(stream, &event));
  own_event(event);
  NULL_REFUSED(spry_stream_create(NULL, NULL), "out");
  NULL_REFUSED(spry_stream_import(NULL, 0, NULL), "out");
  NULL_REFUSED(spry_stream_export(stream, NULL), "out");
  NULL_REFUSED(spry_stream_device(stream, NULL), "out");
  NULL_REFUSED(spry_stream_query(stream, NULL), "idle|out");
  NULL_REFUSED(spry_event_record(stream, NULL), "out");
  NULL_REFUSED(spry_event_query(event, NULL), "done|out");
  NULL_REFUSED(spry_event_elapsed(event, event, NULL), "seconds|out");
}

static void buffer_calls(void) {
  spry_stream stream = test_stream(), cpu = new_stream("cpu");
  float host[4] = {0};
  const int64_t four = 4;
  spry_buffer x = new_buffer(SPRY_FLOAT32, SHAPE(4)), out;
  NULL_REFUSED(spry_buffer_create(stream, SPRY_FLOAT32, NULL, 1, &out), "shape");
  NULL_REFUSED(spry_buffer_create(stream, SPRY_FLOAT32, SHAPE(4), NULL), "out");
  NULL_REFUSED(spry_buffer_create_shared(stream, SPRY_FLOAT32, NULL, 1, &out), "shape");
  NULL_REFUSED(spry_buffer_create_shared(stream, SPRY_FLOAT32, SHAPE(4), NULL), "out");
  NULL_REFUSED(spry_buffer_from_host(stream, SPRY_FLOAT32, NULL, 1, host, 16, &out), "shape");
  NULL_REFUSED(spry_buffer_from_host(stream, SPRY_FLOAT32, SHAPE(4), NULL, 16, &out), "data");
  NULL_REFUSED(spry_buffer_from_host(stream, SPRY_FLOAT32, SHAPE(4), host, 16, NULL), "out");
  NULL_REFUSED(spry_buffer_write(stream, x, NULL, 16), "data");
  NULL_REFUSED(spry_buffer_to_host(stream, x, NULL, 16), "data");
  NULL_REFUSED(spry_buffer_describe(x, NULL), "out");
  NULL_REFUSED(spry_buffer_data(x, SPRY_ACCESS_READ, NULL), "out");
  NULL_REFUSED(spry_buffer_export(stream, x, NULL), "out");
  NULL_REFUSED(spry_buffer_import(cpu, SPRY_FLOAT32, NULL, NULL, 1, host, 16, 0, NULL, NULL, &out), "shape");
  NULL_REFUSED(spry_buffer_import(cpu, SPRY_FLOAT32, &four, NULL, 1, NULL, 16, 0, NULL, NULL, &out), "data");
  NULL_REFUSED(spry_buffer_import(cpu, SPRY_FLOAT32, &four, NULL, 1, host, 16, 0, NULL, NULL, NULL), "out");
  NULL_REFUSED(spry_buffer_from_dlpack(stream, NULL, &out), "tensor");
  NULL_REFUSED(spry_buffer_to_dlpack(stream, x, NULL), "out");
}

static void view_calls(void) {
  const int64_t one = 1;
  spry_buffer x = new_buffer(SPRY_FLOAT32, SHAPE(4)), out;
  NULL_REFUSED(spry_buffer_view(x, NULL, &one, 1, 0, &out), "shape");
  NULL_REFUSED(spry_buffer_view(x, &one, NULL, 1, 0, &out), "strides");
  NULL_REFUSED(spry_buffer_view(x, &one, &one, 1, 0, NULL), "out");
  NULL_REFUSED(spry_buffer_slice(x, 0, 0, 1, 1, NULL), "out");
  NULL_REFUSED(spry_buffer_permute(x, NULL, 1, &out), "axes");
  NULL_REFUSED(spry_buffer_permute(x, AXES(0), NULL), "out");
  NULL_REFUSED(spry_buffer_reshape(x, NULL, 1, &out), "shape");
  NULL_REFUSED(spry_buffer_reshape(x, SHAPE(4), NULL), "out");
  NULL_REFUSED(spry_buffer_broadcast(x, NULL, 1, &out), "shape");
  NULL_REFUSED(spry_buffer_broadcast(x, SHAPE(4), NULL), "out");
  NULL_REFUSED(spry_buffer_windows(x, 0, 2, 1, NULL), "out");
  NULL_REFUSED(spry_buffer_reinterpret(x, SPRY_INT32, NULL), "out");
}

static void definition_calls(void) {
  spry_kernel out;
  NULL_REFUSED(spry_kernel_create(NULL, "T y", "y = 1", NULL, &out), "inputs");
  NULL_REFUSED(spry_kernel_create("T x", NULL, "", NULL, &out), "outputs");
  NULL_REFUSED(spry_kernel_create("T x", "T y", NULL, NULL, &out), "operation");
  NULL_REFUSED(spry_kernel_create("T x", "T y", "y = x", NULL, NULL), "out");
  NULL_REFUSED(spry_reduction_create(NULL, "T y", "x", "a + b", "y = a", "0", NULL, &out), "inputs");
  NULL_REFUSED(spry_reduction_create("T x", NULL, "x", "a + b", "y = a", "0", NULL, &out), "outputs");
  NULL_REFUSED(spry_reduction_create("T x", "T y", NULL, "a + b", "y = a", "0", NULL, &out), "map");
  NULL_REFUSED(spry_reduction_create("T x", "T y", "x", NULL, "y = a", "0", NULL, &out), "reduce");
  NULL_REFUSED(spry_reduction_create("T x", "T y", "x", "a + b", NULL, "0", NULL, &out), "post_map");
  NULL_REFUSED(spry_reduction_create("T x", "T y", "x", "a + b", "y = a", NULL, NULL, &out), "identity");
  NULL_REFUSED(spry_reduction_create("T x", "T y", "x", "a + b", "y = a", "0", NULL, NULL), "out");
  NULL_REFUSED(spry_cuda_kernel_create(NULL, SPRY_CUDA_SOURCE, "f", NULL, &out), "code");
  NULL_REFUSED(spry_cuda_kernel_create("", SPRY_CUDA_SOURCE, NULL, NULL, &out), "entry");
  NULL_REFUSED(spry_cuda_kernel_create("", SPRY_CUDA_SOURCE, "f", NULL, NULL), "out");
}

static void launch_calls(void) {
  spry_stream stream = test_stream();
  spry_buffer x = new_buffer(SPRY_FLOAT32, SHAPE(4)), total = new_buffer(SPRY_FLOAT32, RANK_0);
  spry_kernel twice = new_kernel("T x", "T y", "y = x + x");
  spry_kernel sum = new_reduction("T x", "T y", "x", "a + b", "y = a", "0"), whole = {0};
  OK(spry_cuda_kernel_create("extern \"C\" __global__ void f() {}", SPRY_CUDA_SOURCE, "f", NULL, &whole));
  own_kernel(whole);
  char *text;
  NULL_REFUSED(spry_launch(stream, twice, NULL, 2), "args");
  NULL_REFUSED(spry_reduce(stream, sum, NULL, 2, ALL_AXES), "args");
  NULL_REFUSED(spry_reduce(stream, sum, ARGS(BUF(x), BUF(total)), NULL, 1), "axes");
  NULL_REFUSED(spry_sum(stream, x, total, NULL, 1), "axes");
  NULL_REFUSED(spry_min(stream, x, total, NULL, 1), "axes");
  NULL_REFUSED(spry_max(stream, x, total, NULL, 1), "axes");
  NULL_REFUSED(spry_launch_grid(stream, whole, NULL, NULL, 0), "grid");
  NULL_REFUSED(spry_kernel_warm(stream, twice, NULL, 2, NO_AXES), "args");
  NULL_REFUSED(spry_kernel_source(NULL, twice, ARGS(BUF(x), BUF(x)), NO_AXES, &text), "dialect");
  NULL_REFUSED(spry_kernel_source("cpu", twice, NULL, 2, NO_AXES, &text), "args");
  NULL_REFUSED(spry_kernel_source("cpu", twice, ARGS(BUF(x), BUF(x)), NO_AXES, NULL), "out");
  NULL_REFUSED(spry_launch_text(stream, NULL, "T y", "y = 1", NULL, ARGS(BUF(x))), "inputs");
  NULL_REFUSED(spry_launch_text(stream, "", NULL, "y = 1", NULL, ARGS(BUF(x))), "outputs");
  NULL_REFUSED(spry_launch_text(stream, "", "T y", NULL, NULL, ARGS(BUF(x))), "operation");
  NULL_REFUSED(spry_launch_text(stream, "", "T y", "y = 1", NULL, NULL, 1), "args");
  NULL_REFUSED(spry_launch_host(stream, twice, NULL, 2), "args");
  NULL_REFUSED(spry_launch_host(stream, twice, ARGS(spry_arg_host(SPRY_FLOAT32, NULL, 4), BUF(x))), "");
  NULL_REFUSED(spry_batch(stream, NULL, 3), "entries");
}

static void fft_calls(void) {
  spry_stream stream = test_stream();
  spry_buffer x = new_buffer(SPRY_COMPLEX64, SHAPE(4));
  spry_fft_plan plan;
  NULL_REFUSED(spry_fft(stream, x, x, NULL, 1, 0, 0), "axes");
  NULL_REFUSED(spry_fft_with(stream, x, x, NULL, 1, 0, 0, 0), "axes");
  NULL_REFUSED(spry_fft_plan_create(stream, x, x, NULL, 1, 0, 0, 0, &plan), "axes");
  NULL_REFUSED(spry_fft_plan_create(stream, x, x, ALL_AXES, 0, 0, 0, NULL), "plan|out");
}

static void program_calls(void) {
  spry_stream stream = test_stream(), recorder = {0};
  spry_program program = {0};
  NULL_REFUSED(spry_program_begin(stream, NULL), "recorder|out");
  OK(spry_program_begin(stream, &recorder));
  NULL_REFUSED(spry_program_mark(recorder, spry_arg_f32(1), NULL), "out");
  NULL_REFUSED(spry_program_end(recorder, NULL), "out");
  REFUSED(spry_stream_free(recorder), SPRY_ERROR_HANDLE, "");

  OK(spry_program_begin(stream, &recorder));
  OK(spry_program_end(recorder, &program));
  own_program(program);
  NULL_REFUSED(spry_program_run_with(stream, program, NULL, 1), "args");
  NULL_REFUSED(spry_program_run_host(stream, program, NULL, 1), "args");
  NULL_REFUSED(spry_program_describe(program, NULL), "out");
}

static void null_with_a_count_of_zero_is_fine(void) {
  spry_buffer empty = {0};
  OK(spry_buffer_from_host(test_stream(), SPRY_FLOAT32, SHAPE(0), NULL, 0, &empty));
  own_buffer(empty);
  OK(spry_buffer_write(test_stream(), empty, NULL, 0));
  OK(spry_buffer_to_host(test_stream(), empty, NULL, 0));
  OK(spry_batch(test_stream(), NULL, 0));
}

static void no_pointer_is_kept(void) {
  struct {
    char inputs[16], outputs[16], operation[32], name[16], preamble[32], loop_prep[32];
    int64_t shape[1];
    float values[3];
    spry_kernel_options options;
    spry_arg args[2];
  } lent = {.inputs = "T x",
            .outputs = "T y",
            .operation = "y = x * FACTOR + shift",
            .name = "lent",
            .preamble = "#define FACTOR 3",
            .loop_prep = "T shift = 1;",
            .shape = {3},
            .values = {1, 2, 3}};
  lent.options = kernel_options(lent.name, lent.preamble);
  lent.options.loop_prep = lent.loop_prep;
  spry_kernel kernel = {0};
  OK(spry_kernel_create(lent.inputs, lent.outputs, lent.operation, &lent.options, &kernel));
  spry_buffer x = upload(SPRY_FLOAT32, lent.shape, 1, lent.values);
  memset(&lent, '?', sizeof lent);

  lent.args[0] = lent.args[1] = BUF(x);
  OK(spry_launch(test_stream(), own_kernel(kernel), lent.args, 2));
  memset(&lent, '?', sizeof lent);
  CHECK_VALUES(x, float, 4, 7, 10);
}

TEST_MAIN(CASE(library_calls), CASE(stream_and_event_calls), CASE(buffer_calls), CASE(view_calls),
          CASE(definition_calls), CASE(launch_calls), CASE(fft_calls), CASE(program_calls),
          CASE(null_with_a_count_of_zero_is_fine), CASE(no_pointer_is_kept))
