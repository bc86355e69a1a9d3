/* Work on one buffer is ordered across streams with no call from the user, and without making the host wait. */
#include "stand-in/fixtures.h"

/* Each way for a call to read `from`, whose elements are equal, and to leave that value in all of `to`. */
typedef void mover(spry_stream stream, spry_buffer from, spry_buffer to);

static void by_kernel(spry_stream stream, spry_buffer from, spry_buffer to) { OK(add(stream, from, 0, to)); }
static void by_copy(spry_stream stream, spry_buffer from, spry_buffer to) { OK(spry_copy(stream, from, to)); }

static void by_views(spry_stream stream, spry_buffer from, spry_buffer to) {
  OK(add(stream, new_slice(from, 0, 0, LENGTH, 1), 0, new_slice(to, 0, 0, LENGTH, 1)));
}

static void by_raw_kernel(spry_stream stream, spry_buffer from, spry_buffer to) {
  OK(spry_launch_text(stream, "raw int32 x", "raw int32 y", "y[i] = x[i]", NULL,
                      ARGS(BUF(from), BUF(to), spry_arg_size(LENGTH))));
}

static void by_reduction(spry_stream stream, spry_buffer from, spry_buffer to) {
  OK(spry_max(stream, new_view(from, SHAPE(LENGTH, 2), STRIDES(1, 0), 0), to, AXES(1)));
}

static void by_batch(spry_stream stream, spry_buffer from, spry_buffer to) {
  OK(spry_batch(stream, ARGS(spry_command_copy(), BUF(from), BUF(to))));
}

/* A transform of length 1 is the identity, and the values used are small floats when reinterpreted. */
static void by_fft(spry_stream stream, spry_buffer from, spry_buffer to) {
  spry_buffer sides[] = {from, to};
  for (int k = 0; k < 2; k++) {
    OK(spry_buffer_reinterpret(new_view(sides[k], SHAPE(LENGTH / 2, 2), STRIDES(2, 1), 0), SPRY_COMPLEX64, &sides[k]));
    own_buffer(sides[k]);
  }
  OK(spry_fft(stream, sides[0], sides[1], AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
}

static void by_program(spry_stream stream, spry_buffer from, spry_buffer to) {
  spry_stream recorder = {0};
  spry_program program = {0};
  OK(spry_program_begin(stream, &recorder));
  by_kernel(recorder, from, to);
  OK(spry_program_end(recorder, &program));
  OK(spry_program_run(stream, own_program(program)));
}

enum { OLD = 0x3f800000, NEW = 0x40000000, NEWER = 0x40400000 };

static mover *move;

static void read_after_write(void) {
  spry_stream first = new_stream(NULL), second = new_stream(NULL);
  spry_buffer source = filled_on(first, NEW), x = filled_on(first, OLD), y = filled_on(second, OLD);
  hold(first);
  move(first, source, x);
  move(second, x, y);
  OPEN_GATE_LATE();
  CHECK_HOLDS(second, y, NEW);
}

static void write_after_read(void) {
  spry_stream first = new_stream(NULL), second = new_stream(NULL);
  spry_buffer x = filled_on(second, NEW), y = filled_on(first, OLD), source = filled_on(second, NEWER);
  hold(first);
  move(first, x, y);
  move(second, source, x);
  OPEN_GATE_LATE();
  CHECK_HOLDS(first, y, NEW);
  CHECK_HOLDS(first, x, NEWER);
}

static void write_after_write(void) {
  spry_stream first = new_stream(NULL), second = new_stream(NULL);
  spry_buffer x = filled_on(first, OLD), earlier = filled_on(first, NEW), later = filled_on(second, NEWER);
  hold(first);
  move(first, earlier, x);
  move(second, later, x);
  OPEN_GATE_LATE();
  OK(spry_stream_sync(first));
  CHECK_HOLDS(second, x, NEWER);
}

#define ORDERS(how)                                                                                            \
  static void orders_##how(void) {                                                                             \
    void (*const hazards[])(void) = {read_after_write, write_after_read, write_after_write};                   \
    move = by_##how;                                                                                           \
    for (size_t k = 0, mark = owned_mark(); k < COUNT(hazards); k++, free_since(mark)) with_gates(hazards[k]); \
  }
ORDERS(kernel)
ORDERS(copy)
ORDERS(views)
ORDERS(raw_kernel)
ORDERS(reduction)
ORDERS(batch)
ORDERS(fft)
ORDERS(program)

GATED(an_upload_waits_for_readers_elsewhere) {
  spry_stream reader = new_stream(NULL);
  spry_buffer x = filled_on(test_stream(), 1), y = vector_on(reader, LENGTH);
  hold(reader);
  OK(add(reader, x, 1, y));
  set_all(test_stream(), x, 10);
  OPEN_GATE_LATE();
  CHECK_HOLDS(test_stream(), y, 2);
  CHECK_HOLDS(reader, x, 10);
}

GATED(a_writer_waits_for_every_reader) {
  spry_stream slow = new_stream(NULL), fast = new_stream(NULL);
  spry_buffer x = filled_on(test_stream(), 1), y = vector_on(slow, LENGTH), z = vector_on(fast, LENGTH);
  hold(slow);
  OK(add(slow, x, 1, y));
  OK(add(fast, x, 2, z));
  OK(add(fast, x, 10, x));
  OPEN_GATE_LATE();
  CHECK_HOLDS(test_stream(), y, 2);
  CHECK_HOLDS(test_stream(), z, 3);
  CHECK_HOLDS(test_stream(), x, 11);
}

static void check_reader_passes(spry_stream writer, spry_stream slow) {
  spry_stream fast = new_stream(NULL);
  spry_buffer x = filled_on(writer, 1), y = vector_on(fast, LENGTH);
  hold_reading(slow, x);
  OK(add(fast, x, 1, y));
  CHECK_HOLDS(fast, y, 2);
  OPEN_GATE();
}

GATED(readers_do_not_wait_for_each_other) { check_reader_passes(test_stream(), new_stream(NULL)); }
GATED(nor_for_a_reader_on_the_writers_stream) { check_reader_passes(test_stream(), test_stream()); }

GATED(unrelated_buffers_do_not_wait) {
  spry_stream slow = new_stream(NULL);
  spry_buffer theirs = filled_on(slow, 1), ours = filled_on(test_stream(), 5);
  hold(slow);
  OK(add(slow, theirs, 1, theirs));
  OK(add(test_stream(), ours, 1, ours));
  CHECK_HOLDS(test_stream(), ours, 6);
  OPEN_GATE();
}

static void check_no_early_reuse(spry_stream maker, spry_stream writer) {
  spry_stream taker = new_stream(NULL);
  spry_buffer source = filled_on(writer, -1), freed = vector_on(maker, LENGTH), taken[8];
  hold(writer);
  OK(add(writer, source, 0, freed));
  OK(spry_buffer_free(freed));
  for (size_t k = 0; k < COUNT(taken); k++) taken[k] = filled_on(k % 2 ? taker : maker, 7);
  OPEN_GATE_LATE();
  OK(spry_stream_sync(writer));
  for (size_t k = 0; k < COUNT(taken); k++) CHECK_HOLDS(taker, taken[k], 7);
}

GATED(memory_is_not_reused_while_its_own_stream_writes_it) { check_no_early_reuse(test_stream(), test_stream()); }
GATED(memory_is_not_reused_while_another_stream_writes_it) { check_no_early_reuse(test_stream(), new_stream(NULL)); }

GATED(a_freed_streams_work_is_still_ordered) {
  spry_stream doomed = new_stream(NULL);
  spry_buffer x = filled_on(doomed, 1);
  hold(doomed);
  OK(add(doomed, x, 1, x));
  OK(spry_stream_free(doomed));
  spry_stream heir = new_stream(NULL);
  CHECK(is_idle(heir));
  OK(add(heir, x, 10, x));
  OPEN_GATE_LATE();
  CHECK_HOLDS(heir, x, 12);
}

GATED(an_export_orders_its_stream) {
  spry_stream writer = new_stream(NULL);
  spry_buffer x = filled_on(writer, 1);
  hold(writer);
  OK(add(writer, x, 1, x));
  address_of(test_stream(), x);
  if (is_held()) CHECK(!is_idle(test_stream()));
  OPEN_GATE();
  CHECK_HOLDS(test_stream(), x, 2);
}

enum { TURN_TAKERS = 4, TURNS = 200 };

static void take_turns(int thread, void *shared) {
  const spry_buffer *pair = shared;
  spry_stream stream = new_stream(NULL);
  for (int turn = 0; turn < TURNS; turn++) {
    OK(spry_launch_text(stream, "", "int32 a, int32 b", "a += 1; b += 1", NULL,
                        ARGS(BUF(pair[thread % 2]), BUF(pair[!(thread % 2)]))));
  }
}

static void threads_that_write_two_buffers_in_either_order_lose_nothing(void) {
  spry_buffer pair[] = {filled_on(test_stream(), 0), filled_on(test_stream(), 0)};
  in_threads(TURN_TAKERS, take_turns, pair);
  CHECK_HOLDS(test_stream(), pair[0], TURN_TAKERS * TURNS);
  CHECK_HOLDS(test_stream(), pair[1], TURN_TAKERS * TURNS);
}

static void one_stream_inserts_no_waits(void) {
  uint64_t before = counter("stream.waits");
  spry_buffer x = filled_on(test_stream(), 0);
  for (int k = 0; k < 100; k++) OK(add(test_stream(), x, 1, x));
  CHECK_HOLDS(test_stream(), x, 100);
  CHECK_EQ(counter("stream.waits"), before);
}

TEST_MAIN(CASE(orders_kernel), CASE(orders_copy), CASE(orders_views), CASE(orders_raw_kernel), CASE(orders_reduction),
          CASE(orders_batch), CASE(orders_fft), CASE(orders_program), CASE(an_upload_waits_for_readers_elsewhere),
          CASE(a_writer_waits_for_every_reader), CASE(readers_do_not_wait_for_each_other),
          CASE(nor_for_a_reader_on_the_writers_stream), CASE(unrelated_buffers_do_not_wait),
          CASE(memory_is_not_reused_while_its_own_stream_writes_it),
          CASE(memory_is_not_reused_while_another_stream_writes_it), CASE(a_freed_streams_work_is_still_ordered),
          CASE(an_export_orders_its_stream), CASE(one_stream_inserts_no_waits),
          CASE(threads_that_write_two_buffers_in_either_order_lose_nothing))
