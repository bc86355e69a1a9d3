/* Launches that repeat, and buffers made right after one is freed, take short cuts. Nothing may show of that. */
#include <sched.h>

#include "support/check.h"

/* Well past the point at which the short cut is taken. */
#define WARM(call) \
  for (int round = 0; round < 10; round++) REQUIRE(OK(call))
#define HOST(data, count) spry_arg_host(SPRY_INT32, (data), (count))

static spry_buffer ints(const int32_t *values, size_t count) {
  const int64_t length = (int64_t)count;
  return upload(SPRY_INT32, &length, 1, values);
}
#define INTS(...) ints(LIST(int32_t, __VA_ARGS__))

static spry_kernel adder(void) { return new_kernel("T a, T b", "T z", "z = a + b"); }

static void a_freed_handle_is_refused(void) {
  spry_stream stream = new_stream(test_device());
  spry_kernel add = adder();
  spry_buffer a = INTS(1, 2, 3), b = INTS(10, 20, 30), z = INTS(0, 0, 0);
  WARM(spry_launch(stream, add, ARGS(BUF(a), BUF(b), BUF(z))));
  OK(spry_buffer_free(b));
  spry_buffer successor = new_buffer(SPRY_INT32, SHAPE(3));
  REFUSED(spry_launch(stream, add, ARGS(BUF(a), BUF(b), BUF(z))), SPRY_ERROR_HANDLE, "args[1] stale");
  CHECK_VALUES(z, int32_t, 11, 22, 33);
  OK(spry_buffer_write(stream, successor, (int32_t[]){5, 5, 5}, 12));
  WARM(spry_launch(stream, add, ARGS(BUF(a), BUF(successor), BUF(z))));
  CHECK_VALUES(z, int32_t, 6, 7, 8);
  OK(spry_stream_free(stream));
  REFUSED(spry_launch(stream, add, ARGS(BUF(a), BUF(successor), BUF(z))), SPRY_ERROR_HANDLE, "stream stale");
  OK(spry_kernel_free(add));
  REFUSED(spry_launch(test_stream(), add, ARGS(BUF(a), BUF(successor), BUF(z))), SPRY_ERROR_HANDLE, "kernel stale");
}

static void a_scalar_that_stops_fitting_is_refused(void) {
  spry_kernel add = adder();
  spry_buffer a = INTS(1, 2, 3), z = INTS(0, 0, 0), other = INTS(0, 0, 0);
  WARM(spry_launch(test_stream(), add, ARGS(BUF(a), spry_arg_i64(round), BUF(z))));
  REFUSED(spry_launch(test_stream(), add, ARGS(BUF(a), spry_arg_i64(1LL << 40), BUF(other))),
          SPRY_ERROR_ARGUMENT, "fit");
  OK(spry_launch(test_stream(), add, ARGS(BUF(a), spry_arg_i64(-1), BUF(other))));
  CHECK_VALUES(z, int32_t, 10, 11, 12);
  CHECK_VALUES(other, int32_t, 0, 1, 2);
}

static void other_buffers_are_judged_afresh(void) {
  spry_kernel add = adder();
  spry_buffer a = INTS(1, 2, 3, 4), b = INTS(10, 20, 30, 40), z = INTS(0, 0, 0, 0), wide = INTS(1, 2, 3, 4, 5, 6, 7, 8);
  spry_buffer low = new_slice(wide, 0, 0, 4, 1), next = new_slice(wide, 0, 1, 5, 1), even = new_slice(wide, 0, 0, 8, 2);
  WARM(spry_launch(test_stream(), add, ARGS(BUF(a), BUF(b), BUF(z))));
  OK(spry_launch(test_stream(), add, ARGS(BUF(even), BUF(b), BUF(z))));
  CHECK_VALUES(z, int32_t, 11, 23, 35, 47);
  OK(spry_launch(test_stream(), add, ARGS(BUF(z), BUF(a), BUF(z))));
  CHECK_VALUES(z, int32_t, 12, 25, 38, 51);
  OK(spry_launch(test_stream(), add, ARGS(BUF(low), BUF(b), BUF(next))));
  CHECK_VALUES(wide, int32_t, 1, 11, 22, 33, 44, 6, 7, 8);
  REFUSED(spry_launch(test_stream(), add, ARGS(BUF(a), BUF(new_buffer(SPRY_FLOAT32, SHAPE(4))), BUF(z))),
          SPRY_ERROR_ARGUMENT, "float32");
  REFUSED(spry_launch(test_stream(), add, ARGS(BUF(a), BUF(b), BUF(INTS(0, 0, 0)))), SPRY_ERROR_ARGUMENT, "shape");
  REFUSED(spry_launch(test_stream(), add, ARGS(BUF(a), BUF(b), spry_arg_const_buffer(z))),
          SPRY_ERROR_ARGUMENT, "const");
  OK(spry_launch(test_stream(), add, ARGS(BUF(a), BUF(b), BUF(z))));
  CHECK_VALUES(z, int32_t, 11, 22, 33, 44);
}

static void sizes_may_change(void) {
  spry_kernel count_up = new_kernel("T a, T b", "T z", "z = a + b + i + _ind.size()");
  OK(spry_stream_sync(test_stream()));
  enum { MOST = 3000 };
  int32_t *zeros = scratch(4 * MOST), *want = scratch(4 * MOST);
  for (int round = 0; round < 40; round++) {
    const size_t mark = owned_mark();
    const int32_t count = round == 20 ? 0 : 4 * (int32_t)random_between(1, MOST / 4);
    spry_buffer a = upload(SPRY_INT32, SHAPE(count), zeros), z = new_buffer(SPRY_INT32, SHAPE(count));
    OK(spry_launch(test_stream(), count_up, ARGS(BUF(a), spry_arg_i32(round), BUF(z))));
    for (int32_t k = 0; k < count; k++) want[k] = round + k + count;
    CHECK_BYTES(z, want, 4 * (size_t)count);
    if (round % 8 == 7)
      REFUSED(spry_launch(test_stream(), count_up, ARGS(BUF(INTS(1, 2, 3)), spry_arg_i32(0), BUF(z))),
              SPRY_ERROR_ARGUMENT, "shape");
    free_since(mark);
  }
}

typedef struct {
  spry_stream stream;
  spry_kernel kernel;
  spry_buffer target;
  int launches;
} race;

/* Thread 0 launches until it is refused. Thread 1 frees the target meanwhile, and at once reuses its memory. */
static void launch_or_free(int thread, void *shared) {
  race *r = shared;
  if (thread == 0) {
    spry_error *error;
    while (!(error = spry_launch(r->stream, r->kernel, ARGS(BUF(r->target)))))
      __atomic_fetch_add(&r->launches, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&r->launches, 1000, __ATOMIC_RELAXED);
    REFUSED(error, SPRY_ERROR_HANDLE, "stale");
    return;
  }
  while (__atomic_load_n(&r->launches, __ATOMIC_RELAXED) < 10) sched_yield();
  OK(spry_buffer_free(r->target));
  int32_t sent[256] = {0}, received[256];
  spry_buffer successor;
  OK(spry_buffer_from_host(test_stream(), SPRY_INT32, SHAPE(256), sent, sizeof sent, &successor));
  OK(spry_buffer_to_host(test_stream(), successor, received, sizeof received));
  CHECK(!memcmp(sent, received, sizeof sent));
  OK(spry_buffer_free(successor));
}

static void a_buffer_may_be_freed_in_mid_launch(void) {
  OK(spry_stream_sync(test_stream()));
  race r = {new_stream(test_device()), new_kernel("", "int32 z", "z = -1"), {0}, 0};
  for (int round = 0; round < (quick() ? 5 : 100) && !failures(); round++) {
    r.launches = 0;
    REQUIRE(OK(spry_buffer_create(r.stream, SPRY_INT32, SHAPE(256), &r.target)));
    in_threads(2, launch_or_free, &r);
  }
}

static void host_arrays_may_move_and_overlap(void) {
  spry_kernel add = adder();
  const spry_arg one = spry_arg_i32(1);
  int32_t x[5] = {10, 20, 30, 40, 50}, y[4] = {0}, z[4] = {0};
  WARM(spry_launch_host(test_stream(), add, ARGS(HOST(x, 4), one, HOST(y, 4))));
  OK(spry_launch_host(test_stream(), add, ARGS(HOST(y, 4), one, HOST(z, 4))));
  OK(spry_launch_host(test_stream(), add, ARGS(HOST(z, 4), one, HOST(z, 4))));
  CHECK(!memcmp(z, (int32_t[]){13, 23, 33, 43}, sizeof z));
  OK(spry_launch_host(test_stream(), add, ARGS(HOST(x, 4), one, HOST(x + 1, 4))));
  OK(spry_launch_host(test_stream(), add, ARGS(HOST(x, 4), one, HOST(x + 1, 4))));
  CHECK(!memcmp(x, (int32_t[]){10, 11, 12, 22, 32}, sizeof x));
  REFUSED(spry_launch_host(test_stream(), add, ARGS(HOST(NULL, 4), one, HOST(y, 4))), SPRY_ERROR_ARGUMENT, "NULL");
  REFUSED(spry_launch(test_stream(), add, ARGS(HOST(x, 4), one, HOST(y, 4))), SPRY_ERROR_ARGUMENT, "host");

  spry_kernel split = new_kernel("T a", "T y, T z", "y = a; z = -a");
  WARM(spry_launch_host(test_stream(), split, ARGS(HOST(x, 4), HOST(y, 4), HOST(z, 4))));
  REFUSED(spry_launch_host(test_stream(), split, ARGS(HOST(x, 4), HOST(y, 4), HOST(y, 4))),
          SPRY_ERROR_ARGUMENT, "overlap");
}

static void another_stream_stays_in_order(void) {
  spry_kernel add = adder();
  const spry_stream streams[] = {test_stream(), new_stream(test_device())};
  spry_buffer step = INTS(1, 2), total = INTS(0, 0);
  for (int round = 0; round < 100; round++)
    OK(spry_launch(streams[round < 20 ? 0 : round % 2], add, ARGS(BUF(total), BUF(step), BUF(total))));
  CHECK_VALUES(total, int32_t, 100, 200);
  if (on_gpu())
    REFUSED(spry_launch(new_stream("cpu"), add, ARGS(BUF(total), BUF(step), BUF(total))),
            SPRY_ERROR_ARGUMENT, "device");
}

static void a_new_buffer_owes_nothing_to_the_last(void) {
  spry_stream stream = new_stream(test_device());
  OK(spry_stream_sync(test_stream()));
  const uint64_t handles = counter("handles.live"), bytes = counter("memory.bytes_in_use");
  spry_buffer base = INTS(1, 2, 3, 4, 5, 6), view = new_view(base, SHAPE(2, 2), STRIDES(-1, 2), 1), made;
  OK(spry_buffer_free(base));
  CHECK_VALUES(view, int32_t, 2, 4, 1, 3);
  OK(spry_buffer_free(view));
  CHECK_EQ(counter("handles.live"), handles);
  CHECK_EQ(counter("memory.bytes_in_use"), bytes);

  OK(spry_buffer_create(stream, SPRY_UINT8, SHAPE(2, 3), &made));
  CHECK(made.id != view.id && made.id != base.id);
  CHECK(info_of(made).flags & SPRY_BUFFER_CONTIGUOUS);
  OK(spry_buffer_write(stream, made, "spry!", 6));
  CHECK_BYTES(made, "spry!", 6);
  OK(spry_buffer_free(made));
  REFUSED(spry_buffer_create(stream, SPRY_UINT8, SHAPE(2, -3), &made), SPRY_ERROR_ARGUMENT, "negative");
  OK(spry_stream_free(stream));
  REFUSED(spry_buffer_create(stream, SPRY_UINT8, SHAPE(2, 3), &made), SPRY_ERROR_HANDLE, "stale");
}

TEST_MAIN(CASE(a_freed_handle_is_refused), CASE(a_scalar_that_stops_fitting_is_refused),
          CASE(other_buffers_are_judged_afresh), CASE(sizes_may_change),
          CASE(a_buffer_may_be_freed_in_mid_launch), CASE(host_arrays_may_move_and_overlap),
          CASE(another_stream_stays_in_order), CASE(a_new_buffer_owes_nothing_to_the_last))
