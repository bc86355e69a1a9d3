/* Every entry point that takes a handle refuses none, a freed one, one of another kind and a made-up one. */
#include "support/check.h"

static spry_stream stream, recorder;
static spry_buffer x, y;
static spry_kernel twice, sum;
static spry_event event;
static spry_fft_plan plan;
static spry_program program;

static union {
  uint64_t bits;
  uintptr_t address;
  void *pointer;
  char *text;
  struct DLManagedTensorVersioned *tensor;
  spry_stream stream;
  spry_buffer buffer;
  spry_event event;
  spry_fft_plan plan;
  spry_program program;
} out;

static const char *noun;

#define BAD(call) REFUSED(call, SPRY_ERROR_HANDLE, noun)
#define BAD_WITH_OUT(call)                                   \
  do {                                                       \
    out.bits = 0x5555;                                       \
    BAD(call);                                               \
    CHECKF(!out.bits, "%s did not clear its result", #call); \
  } while (0)
#define FORWARD ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD

static const spry_grid ONE_THREAD = {sizeof(spry_grid), {1, 1, 1}, {1, 1, 1}, 0};
static float host[8];

static void make_valid_handles(void) {
  stream = test_stream();
  x = upload(SPRY_COMPLEX64, SHAPE(4), host);
  y = upload(SPRY_COMPLEX64, SHAPE(4), host);
  twice = new_kernel("T x", "T y", "y = x + x");
  sum = new_reduction("T x", "T y", "x", "a + b", "y = a", "0");
  OK(spry_event_record(stream, &event));
  OK(spry_fft_plan_create(stream, x, y, FORWARD, 0, &plan));
  OK(spry_program_begin(stream, &recorder));
  OK(spry_program_mark(recorder, BUF(x), NULL));
  OK(spry_copy(recorder, x, y));
  OK(spry_program_end(recorder, &program));
  OK(spry_program_begin(stream, &recorder));
  own_event(event), own_fft_plan(plan), own_program(program), own_stream(recorder);
}

static void with_bad_ids(const char *kind, uint64_t freed, uint64_t valid, void (*try_calls)(uint64_t id)) {
  const uint64_t ids[] = {0,    freed,    UINT64_MAX, 0x123456789abcdef, stream.id,
                          x.id, twice.id, event.id,   plan.id,           program.id};
  noun = kind;
  uint64_t live = counter("handles.live"), launches = counter("kernel.launches");
  for (size_t k = 0; k < COUNT(ids); k++) {
    context("bad id number %zu", k);
    if (ids[k] != valid) try_calls(ids[k]);
  }
  CHECK_EQ(counter("handles.live"), live);
  CHECK_EQ(counter("kernel.launches"), launches);
}

static void try_stream(uint64_t id) {
  spry_stream bad = {id};
  spry_device_info device = {.struct_size = sizeof device};
  spry_arg mark;
  bool idle;
  if (id) BAD(spry_stream_free(bad));
  BAD_WITH_OUT(spry_stream_export(bad, &out.address));
  BAD(spry_stream_device(bad, &device));
  BAD(spry_stream_query(bad, &idle));
  BAD(spry_stream_wait(bad, event));
  BAD(spry_stream_sync(bad));
  BAD_WITH_OUT(spry_event_record(bad, &out.event));
  BAD_WITH_OUT(spry_buffer_create(bad, SPRY_FLOAT32, SHAPE(8), &out.buffer));
  BAD_WITH_OUT(spry_buffer_create_shared(bad, SPRY_FLOAT32, SHAPE(8), &out.buffer));
  BAD_WITH_OUT(spry_buffer_from_host(bad, SPRY_FLOAT32, SHAPE(8), host, sizeof host, &out.buffer));
  BAD_WITH_OUT(spry_buffer_import(bad, SPRY_FLOAT32, NULL, RANK_0, host, sizeof host, 0, NULL, NULL, &out.buffer));
  BAD(spry_buffer_write(bad, x, host, sizeof host));
  BAD(spry_buffer_to_host(bad, x, host, sizeof host));
  BAD_WITH_OUT(spry_buffer_export(bad, x, &out.pointer));
  BAD_WITH_OUT(spry_buffer_to_dlpack(bad, x, &out.tensor));
  BAD(spry_copy(bad, x, y));
  BAD(spry_cast(bad, x, y));
  BAD(spry_fill(bad, y, spry_arg_f32(1)));
  BAD(spry_sum(bad, x, y, NO_AXES));
  BAD(spry_min(bad, x, y, NO_AXES));
  BAD(spry_max(bad, x, y, NO_AXES));
  BAD(spry_launch(bad, twice, ARGS(BUF(x), BUF(y))));
  BAD(spry_reduce(bad, sum, ARGS(BUF(x), BUF(y)), NO_AXES));
  BAD(spry_launch_grid(bad, twice, &ONE_THREAD, ARGS(BUF(x))));
  BAD(spry_kernel_warm(bad, twice, ARGS(BUF(x), BUF(y)), NO_AXES));
  BAD(spry_launch_text(bad, "T x", "T y", "y = x + x", NULL, ARGS(BUF(x), BUF(y))));
  BAD(spry_launch_host(bad, twice, ARGS(BUF(x), BUF(y))));
  BAD(spry_batch(bad, ARGS(spry_command_copy(), BUF(x), BUF(y))));
  BAD(spry_fft(bad, x, y, FORWARD));
  BAD(spry_fft_with(bad, x, y, FORWARD, 0));
  BAD_WITH_OUT(spry_fft_plan_create(bad, x, y, FORWARD, 0, &out.plan));
  BAD(spry_fft_plan_run(bad, plan, x, y));
  BAD_WITH_OUT(spry_program_begin(bad, &out.stream));
  BAD(spry_program_mark(bad, spry_arg_f32(1), &mark));
  BAD_WITH_OUT(spry_program_end(bad, &out.program));
  BAD(spry_program_run(bad, program));
  BAD(spry_program_run_with(bad, program, ARGS(BUF(x))));
  BAD(spry_program_run_host(bad, program, ARGS(BUF(x))));
}

static void streams(void) {
  make_valid_handles();
  spry_stream freed = new_stream(NULL);
  OK(spry_stream_free(freed));
  new_stream(NULL);
  with_bad_ids("stream|recorder", freed.id, stream.id, try_stream);
}

static void try_buffer_pair(spry_buffer in, spry_buffer result) {
  BAD(spry_copy(stream, in, result));
  BAD(spry_cast(stream, in, result));
  BAD(spry_sum(stream, in, result, NO_AXES));
  BAD(spry_min(stream, in, result, NO_AXES));
  BAD(spry_max(stream, in, result, NO_AXES));
  BAD(spry_launch(stream, twice, ARGS(BUF(in), BUF(result))));
  BAD(spry_launch(recorder, twice, ARGS(BUF(in), BUF(result))));
  BAD(spry_reduce(stream, sum, ARGS(BUF(in), BUF(result)), NO_AXES));
  BAD(spry_kernel_warm(stream, twice, ARGS(BUF(in), BUF(result)), NO_AXES));
  BAD_WITH_OUT(spry_kernel_source("cpu", twice, ARGS(BUF(in), BUF(result)), NO_AXES, &out.text));
  BAD(spry_launch_text(stream, "T x", "T y", "y = x + x", NULL, ARGS(BUF(in), BUF(result))));
  BAD(spry_launch_host(stream, twice, ARGS(BUF(in), BUF(result))));
  BAD(spry_batch(stream, ARGS(spry_command_copy(), BUF(in), BUF(result))));
  BAD(spry_fft(stream, in, result, FORWARD));
  BAD(spry_fft_with(stream, in, result, FORWARD, 0));
  BAD_WITH_OUT(spry_fft_plan_create(stream, in, result, FORWARD, 0, &out.plan));
  BAD(spry_fft_plan_run(stream, plan, in, result));
}

static void try_buffer(uint64_t id) {
  spry_buffer bad = {id};
  spry_buffer_info info = {.struct_size = sizeof info};
  if (id) BAD(spry_buffer_free(bad));
  BAD(spry_buffer_write(stream, bad, host, sizeof host));
  BAD(spry_buffer_to_host(stream, bad, host, sizeof host));
  BAD(spry_buffer_describe(bad, &info));
  BAD_WITH_OUT(spry_buffer_data(bad, SPRY_ACCESS_READ, &out.pointer));
  BAD_WITH_OUT(spry_buffer_export(stream, bad, &out.pointer));
  BAD_WITH_OUT(spry_buffer_to_dlpack(stream, bad, &out.tensor));
  BAD_WITH_OUT(spry_buffer_view(bad, NULL, RANK_0, 0, &out.buffer));
  BAD_WITH_OUT(spry_buffer_slice(bad, 0, 0, 1, 1, &out.buffer));
  BAD_WITH_OUT(spry_buffer_permute(bad, AXES(0), &out.buffer));
  BAD_WITH_OUT(spry_buffer_reshape(bad, SHAPE(-1), &out.buffer));
  BAD_WITH_OUT(spry_buffer_broadcast(bad, SHAPE(4), &out.buffer));
  BAD_WITH_OUT(spry_buffer_windows(bad, 0, 2, 1, &out.buffer));
  BAD_WITH_OUT(spry_buffer_reinterpret(bad, SPRY_INT8, &out.buffer));
  BAD(spry_fill(stream, bad, spry_arg_f32(1)));
  BAD(spry_program_mark(recorder, BUF(bad), NULL));
  BAD(spry_program_run_with(stream, program, ARGS(BUF(bad))));
  BAD(spry_program_run_host(stream, program, ARGS(BUF(bad))));
  try_buffer_pair(bad, y);
  try_buffer_pair(x, bad);
}

static void buffers(void) {
  make_valid_handles();
  spry_buffer freed = new_buffer(SPRY_COMPLEX64, SHAPE(4));
  OK(spry_buffer_free(freed));
  new_buffer(SPRY_COMPLEX64, SHAPE(4));
  with_bad_ids("buffer", freed.id, x.id, try_buffer);
}

static void try_kernel(uint64_t id) {
  spry_kernel bad = {id};
  if (id) BAD(spry_kernel_free(bad));
  BAD(spry_launch(stream, bad, ARGS(BUF(x), BUF(y))));
  BAD(spry_reduce(stream, bad, ARGS(BUF(x), BUF(y)), NO_AXES));
  BAD(spry_launch_grid(stream, bad, &ONE_THREAD, ARGS(BUF(x))));
  BAD(spry_kernel_warm(stream, bad, ARGS(BUF(x), BUF(y)), NO_AXES));
  BAD_WITH_OUT(spry_kernel_source("cpu", bad, ARGS(BUF(x), BUF(y)), NO_AXES, &out.text));
  BAD(spry_launch_host(stream, bad, ARGS(BUF(x), BUF(y))));
  BAD(spry_batch(stream, ARGS(spry_command_launch(bad), BUF(x), BUF(y))));
  BAD(spry_batch(stream, ARGS(spry_command_reduce(bad), BUF(x), BUF(y))));
}

static void kernels(void) {
  make_valid_handles();
  spry_kernel freed = new_kernel("T x", "T y", "y = x + x");
  OK(spry_kernel_free(freed));
  new_kernel("T x", "T y", "y = x + x");
  with_bad_ids("kernel", freed.id, twice.id, try_kernel);
}

static void try_event(uint64_t id) {
  spry_event bad = {id};
  bool done;
  double seconds;
  if (id) BAD(spry_event_free(bad));
  BAD(spry_stream_wait(stream, bad));
  BAD(spry_event_query(bad, &done));
  BAD(spry_event_sync(bad));
  BAD(spry_event_elapsed(bad, event, &seconds));
  BAD(spry_event_elapsed(event, bad, &seconds));
}

static void events(void) {
  make_valid_handles();
  spry_event freed = {0};
  OK(spry_event_record(stream, &freed));
  OK(spry_event_free(freed));
  with_bad_ids("event", freed.id, event.id, try_event);
}

static void try_plan(uint64_t id) {
  if (id) BAD(spry_fft_plan_free((spry_fft_plan){id}));
  BAD(spry_fft_plan_run(stream, (spry_fft_plan){id}, x, y));
}

static void fft_plans(void) {
  make_valid_handles();
  spry_fft_plan freed = {0};
  OK(spry_fft_plan_create(stream, x, y, FORWARD, 0, &freed));
  OK(spry_fft_plan_free(freed));
  with_bad_ids("plan", freed.id, plan.id, try_plan);
}

static void try_program(uint64_t id) {
  spry_program bad = {id};
  if (id) BAD(spry_program_free(bad));
  BAD(spry_program_run(stream, bad));
  BAD(spry_program_run_with(stream, bad, ARGS(BUF(x))));
  BAD(spry_program_run_host(stream, bad, ARGS(BUF(x))));
  BAD_WITH_OUT(spry_program_describe(bad, &out.text));
}

static void programs(void) {
  make_valid_handles();
  spry_program freed = {0};
  OK(spry_program_end(recorder, &freed));
  OK(spry_program_free(freed));
  with_bad_ids("program", freed.id, program.id, try_program);
}

static void freeing_nothing_does_nothing(void) {
  OK(spry_stream_free((spry_stream){0}));
  OK(spry_buffer_free((spry_buffer){0}));
  OK(spry_kernel_free((spry_kernel){0}));
  OK(spry_event_free((spry_event){0}));
  OK(spry_fft_plan_free((spry_fft_plan){0}));
  OK(spry_program_free((spry_program){0}));
  spry_error_free(NULL);
  spry_string_free(NULL);
}

static void the_message_says_what_is_wrong_with_the_handle(void) {
  spry_buffer freed = new_buffer(SPRY_INT8, SHAPE(1));
  OK(spry_buffer_free(freed));
  REFUSED(spry_buffer_free(freed), SPRY_ERROR_HANDLE, "buffer freed|stale");
  REFUSED(spry_buffer_free((spry_buffer){test_stream().id}), SPRY_ERROR_HANDLE, "buffer stream");
}

static void a_freed_handle_never_returns(void) {
  spry_buffer base = new_buffer(SPRY_INT8, SHAPE(4)), first = new_slice(base, 0, 0, 4, 1);
  OK(spry_buffer_free(first));
  /* More reuses of one slot than a 16-bit generation could tell apart. */
  for (int k = 0; k < (quick() ? 1000 : 200000) && !failures(); k++) {
    spry_buffer view = {0};
    OK(spry_buffer_slice(base, 0, 0, 4, 1, &view));
    CHECK(view.id != first.id && view.id != 0);
    OK(spry_buffer_free(view));
  }
}

static void each_kind_is_counted(void) {
  const char *names[] = {"handles.streams",   "handles.buffers",  "handles.kernels", "handles.events",
                         "handles.fft_plans", "handles.programs", "handles.live"};
  const uint64_t made[] = {2, 2, 2, 1, 1, 1, 9};
  uint64_t before[COUNT(names)];
  for (size_t k = 0; k < COUNT(names); k++) before[k] = counter(names[k]);
  make_valid_handles();
  for (size_t k = 0; k < COUNT(names); k++) {
    context("%s", names[k]);
    CHECK_EQ(counter(names[k]) - before[k], made[k]);
  }
}

TEST_MAIN(CASE(streams), CASE(buffers), CASE(kernels), CASE(events), CASE(fft_plans), CASE(programs),
          CASE(freeing_nothing_does_nothing), CASE(the_message_says_what_is_wrong_with_the_handle),
          CASE(a_freed_handle_never_returns), CASE(each_kind_is_counted))
