/* Shared buffers, direct access, and memory that the caller owns. */
#include "stand-in/fixtures.h"

static void count_release(void *count) { __atomic_fetch_add((int *)count, 1, __ATOMIC_SEQ_CST); }

/* Memory of the device under test that stands for the caller's own. */
static void *foreign_memory(int32_t value) {
  void *address = address_of(test_stream(), filled_on(test_stream(), value));
  OK(spry_stream_sync(test_stream()));
  return address;
}

static spry_buffer imported(spry_stream stream, void *data, uint32_t flags, spry_release release, void *context) {
  spry_buffer buffer = {0};
  const int64_t length = LENGTH;
  OK(spry_buffer_import(stream, SPRY_INT32, &length, NULL, 1, data, 4 * LENGTH, flags, release, context, &buffer));
  return own_buffer(buffer);
}

static void shared_buffers_are_aligned_and_visible(void) {
  for (int64_t length = 1; length < MIB; length = 7 * length + 2) {
    spry_buffer shared = shared_vector_on(test_stream(), length);
    int32_t *data = data_of(shared, SPRY_ACCESS_WRITE);
    CHECK_EQ((uintptr_t)data % 64, 0);
    CHECK(info_of(shared).flags & SPRY_BUFFER_HOST_VISIBLE);
    memcpy(data, host_vector(length, 9), 4 * (size_t)length);
    CHECK_HOLDS(test_stream(), shared, 9);
    CHECK(data_of(new_slice(shared, 0, -1, INT64_MIN, -1), SPRY_ACCESS_READ) == data + length - 1);
  }
}

static void only_host_memory_is_accessed_directly(void) {
  spry_buffer own = filled_on(test_stream(), 4);
  void *data = &data;
  if (on_gpu()) {
    REFUSED(spry_buffer_data(own, SPRY_ACCESS_READ, &data), SPRY_ERROR_ARGUMENT, "shared|host|cuda");
    CHECK(data == NULL);
  } else {
    CHECK_ALL(data_of(own, SPRY_ACCESS_READ), LENGTH, 4);
  }
}

static void access_beside_the_gate(int thread, void *work) {
  if (thread == 0) OPEN_GATE_LATE();
  if (thread == 1) (*(void (**)(void))work)();
}

static spry_buffer accessed;

static void expect_threes(void) { CHECK_ALL(data_of(accessed, SPRY_ACCESS_READ), LENGTH, 3); }
static void overwrite(void) { memset(data_of(accessed, SPRY_ACCESS_WRITE), 0, 4 * LENGTH); }

GATED(reading_directly_waits_for_the_writer) {
  accessed = set_all(test_stream(), shared_vector_on(test_stream(), LENGTH), 1);
  spry_buffer x = filled_on(test_stream(), 2);
  hold(test_stream());
  OK(add(test_stream(), x, 1, accessed));
  in_threads(2, access_beside_the_gate, &(void (*)(void)){expect_threes});
}

GATED(only_writing_directly_waits_for_readers) {
  accessed = shared_vector_on(test_stream(), LENGTH);
  memcpy(data_of(accessed, SPRY_ACCESS_WRITE), host_vector(LENGTH, 3), 4 * LENGTH);
  spry_buffer y = vector_on(test_stream(), LENGTH);
  hold(test_stream());
  OK(add(test_stream(), accessed, 1, y));
  expect_threes();
  in_threads(2, access_beside_the_gate, &(void (*)(void)){overwrite});
  CHECK_HOLDS(test_stream(), y, 4);
}

static void add_on_the_cpu(void) { OK(add(new_stream("cpu"), accessed, 10, accessed)); }

GATED(a_shared_buffer_passes_between_the_device_and_the_cpu) {
  accessed = set_all(test_stream(), shared_vector_on(test_stream(), LENGTH), 1);
  hold(test_stream());
  OK(add(test_stream(), accessed, 100, accessed));
  in_threads(2, access_beside_the_gate, &(void (*)(void)){add_on_the_cpu});
  OK(add(test_stream(), accessed, 1000, accessed));
  CHECK_HOLDS(test_stream(), accessed, 1111);
}

GATED(copies_of_shared_buffers_do_not_wait) {
  spry_buffer in = shared_vector_on(test_stream(), MIB), out = shared_vector_on(test_stream(), MIB);
  spry_buffer middle = vector_on(test_stream(), MIB);
  memcpy(data_of(in, SPRY_ACCESS_WRITE), host_vector(MIB, 6), 4 * MIB);
  hold(test_stream());
  OK(spry_copy(test_stream(), in, middle));
  OK(spry_copy(test_stream(), middle, out));
  OPEN_GATE();
  CHECK_ALL(data_of(out, SPRY_ACCESS_READ), MIB, 6);
}

GATED(shared_memory_is_not_reused_while_queued_work_reads_it) {
  spry_buffer first = shared_vector_on(test_stream(), LENGTH), y = vector_on(test_stream(), LENGTH);
  memcpy(data_of(first, SPRY_ACCESS_WRITE), host_vector(LENGTH, 5), 4 * LENGTH);
  hold(test_stream());
  OK(add(test_stream(), first, 1, y));
  OK(spry_buffer_free(first));
  for (int k = 0; k < 4; k++)
    memset(data_of(shared_vector_on(test_stream(), LENGTH), SPRY_ACCESS_WRITE), 0, 4 * LENGTH);
  OPEN_GATE();
  CHECK_HOLDS(test_stream(), y, 6);
}

static void an_import_shares_the_callers_memory(void) {
  spry_stream cpu = new_stream("cpu");
  int32_t values[] = {0, 1, 2, 3, 4, 5}, got[6];
  spry_buffer columns = {0};
  uint64_t before = counter("memory.bytes_in_use");
  REQUIRE(OK(spry_buffer_import(cpu, SPRY_INT32, (int64_t[]){3, 2}, STRIDES(1, 3), values, sizeof values, 0, NULL, NULL,
                                &columns)));
  own_buffer(columns);
  CHECK_EQ(counter("memory.bytes_in_use"), before);
  CHECK(data_of(columns, SPRY_ACCESS_WRITE) == values);
  values[5] = 50;
  OK(spry_buffer_to_host(cpu, columns, got, sizeof got));
  CHECK(memcmp(got, (int32_t[]){0, 3, 1, 4, 2, 50}, sizeof got) == 0);
  OK(spry_buffer_write(cpu, columns, (int32_t[]){10, 13, 11, 14, 12, 15}, sizeof got));
  CHECK(memcmp(values, (int32_t[]){10, 11, 12, 13, 14, 15}, sizeof got) == 0);
}

static void an_exported_pointer_comes_back_as_the_same_memory(void) {
  spry_buffer own = filled_on(test_stream(), 1);
  char *address = address_of(test_stream(), own);
  CHECK(address_of(test_stream(), new_slice(own, 0, 3, 9, 2)) == address + 12);
  spry_buffer alias = imported(test_stream(), address, 0, NULL, NULL);
  OK(add(test_stream(), alias, 1, alias));
  CHECK_HOLDS(test_stream(), own, 2);
}

static void release_comes_once_after_the_last_view(void) {
  int releases = 0;
  spry_buffer base = imported(test_stream(), foreign_memory(8), 0, count_release, &releases);
  spry_buffer view = new_slice(base, 0, 10, 20, 1);
  OK(spry_buffer_free(base));
  CHECK_HOLDS(test_stream(), view, 8);
  OK(spry_stream_sync(test_stream()));
  CHECK_EQ(releases, 0);
  OK(spry_buffer_free(view));
  OK(spry_stream_sync(test_stream()));
  CHECK_EQ(releases, 1);
  OK(spry_memory_trim(NULL));
  CHECK_EQ(releases, 1);
}

GATED(release_waits_for_queued_work_but_the_free_does_not) {
  int releases = 0;
  spry_stream other = new_stream(NULL);
  spry_buffer x = imported(test_stream(), foreign_memory(8), 0, count_release, &releases), y = vector_on(other, LENGTH);
  hold(other);
  OK(add(other, x, 1, y));
  OK(spry_buffer_free(x));
  OK(spry_stream_sync(test_stream()));
  if (is_held()) CHECK_EQ(releases, 0);
  OPEN_GATE();
  OK(spry_stream_sync(other));
  CHECK_EQ(releases, 1);
  CHECK_HOLDS(other, y, 9);
}

static void a_program_keeps_an_import(void) {
  int releases = 0;
  spry_buffer x = imported(test_stream(), foreign_memory(8), 0, count_release, &releases);
  spry_buffer y = vector_on(test_stream(), LENGTH);
  spry_stream recorder;
  spry_program program;
  REQUIRE(OK(spry_program_begin(test_stream(), &recorder)));
  OK(add(recorder, x, 1, y));
  REQUIRE(OK(spry_program_end(recorder, &program)));
  OK(spry_buffer_free(x));
  OK(spry_program_run(test_stream(), program));
  CHECK_HOLDS(test_stream(), y, 9);
  CHECK_EQ(releases, 0);
  OK(spry_program_free(program));
  OK(spry_stream_sync(test_stream()));
  CHECK_EQ(releases, 1);
}

static void use_spry(void *stream) {
  spry_buffer buffer = {0};
  OK(spry_buffer_from_host(*(spry_stream *)stream, SPRY_INT32, RANK_0, &(int32_t){1}, 4, &buffer));
  OK(spry_stream_sync(*(spry_stream *)stream));
  OK(spry_buffer_free(buffer));
  ((spry_stream *)stream)->id = 0;
}

static void a_release_callback_may_call_spry(void) {
  spry_stream stream = test_stream();
  spry_buffer x = imported(stream, foreign_memory(1), 0, use_spry, &stream);
  OK(add(stream, x, 1, x));
  OK(spry_buffer_free(x));
  OK(spry_stream_sync(test_stream()));
  CHECK_EQ(stream.id, 0);
}

static void run_program(void *program) { OK(spry_program_run(test_stream(), *(spry_program *)program)); }

/* A checked kernel makes the run wait for the stream, with the program locked, and the release comes due meanwhile. */
GATED(a_release_callback_may_run_the_program_whose_run_made_it_due) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.flags = SPRY_KERNEL_CHECKED;
  spry_buffer runs = filled_on(test_stream(), 0);
  spry_stream recorder;
  spry_program program;
  REQUIRE(OK(spry_program_begin(test_stream(), &recorder)));
  OK(spry_launch_text(recorder, "", "raw int32 x", "x[i] += 1", &options, ARGS(BUF(runs), spry_arg_size(LENGTH))));
  REQUIRE(OK(spry_program_end(recorder, &program)));
  own_program(program);
  spry_buffer x = imported(test_stream(), foreign_memory(1), 0, run_program, &program);
  hold(test_stream());
  OK(add(test_stream(), x, 1, x));
  OK(spry_buffer_free(x));
  OPEN_GATE();
  run_program(&program);
  OK(spry_stream_sync(test_stream()));
  CHECK_HOLDS(test_stream(), runs, 2);
}

static void a_refused_import_is_never_released(void) {
  int releases = 0;
  char *memory = foreign_memory(0);
  spry_buffer out;
#define IMPORT(length, stride, data)                                                                              \
  spry_buffer_import(test_stream(), SPRY_INT32, (int64_t[]){length}, STRIDES(stride), data, 64, 0, count_release, \
                     &releases, &out)
  REFUSED(IMPORT(17, 1, memory), SPRY_ERROR_ARGUMENT, "64");
  REFUSED(IMPORT(9, 2, memory), SPRY_ERROR_ARGUMENT, "64");
  REFUSED(IMPORT(2, -1, memory), SPRY_ERROR_ARGUMENT, "outside");
  REFUSED(IMPORT(4, 1, memory + 1), SPRY_ERROR_ARGUMENT, "align");
  REFUSED(IMPORT(4, 1, NULL), SPRY_ERROR_ARGUMENT, "data");
  if (on_gpu()) REFUSED(IMPORT(4, 1, scratch(64)), SPRY_ERROR_ARGUMENT, "data");
  OK(spry_memory_trim(NULL));
  CHECK_EQ(releases, 0);
}

static void a_read_only_import_refuses_every_writer(void) {
  spry_buffer x = imported(test_stream(), foreign_memory(2), SPRY_BUFFER_READ_ONLY, NULL, NULL);
  spry_buffer y = vector_on(test_stream(), LENGTH), view = new_slice(x, 0, 0, LENGTH, 1);
  void *data;
  CHECK(info_of(view).flags & SPRY_BUFFER_READ_ONLY);
  OK(add(test_stream(), x, 1, y));
  REFUSED(add(test_stream(), y, 1, view), SPRY_ERROR_ARGUMENT, "read-only");
  REFUSED(spry_copy(test_stream(), y, x), SPRY_ERROR_ARGUMENT, "read-only");
  REFUSED(spry_fill(test_stream(), x, spry_arg_i32(0)), SPRY_ERROR_ARGUMENT, "read-only");
  REFUSED(spry_sum(test_stream(), y, x, NO_AXES), SPRY_ERROR_ARGUMENT, "read-only");
  REFUSED(spry_buffer_write(test_stream(), x, scratch(4 * LENGTH), 4 * LENGTH), SPRY_ERROR_ARGUMENT, "read-only");
  if (!on_gpu()) REFUSED(spry_buffer_data(x, SPRY_ACCESS_WRITE, &data), SPRY_ERROR_ARGUMENT, "read-only");
  CHECK_HOLDS(test_stream(), x, 2);
  CHECK_HOLDS(test_stream(), y, 3);
}

TEST_MAIN(CASE(shared_buffers_are_aligned_and_visible), CASE(only_host_memory_is_accessed_directly),
          CASE(reading_directly_waits_for_the_writer), CASE(only_writing_directly_waits_for_readers),
          CASE(a_shared_buffer_passes_between_the_device_and_the_cpu), CASE(copies_of_shared_buffers_do_not_wait),
          CASE(shared_memory_is_not_reused_while_queued_work_reads_it), CASE(an_import_shares_the_callers_memory),
          CASE(an_exported_pointer_comes_back_as_the_same_memory), CASE(release_comes_once_after_the_last_view),
          CASE(release_waits_for_queued_work_but_the_free_does_not), CASE(a_program_keeps_an_import),
          CASE(a_release_callback_may_call_spry), CASE(a_refused_import_is_never_released),
          CASE(a_release_callback_may_run_the_program_whose_run_made_it_due),
          CASE(a_read_only_import_refuses_every_writer))
