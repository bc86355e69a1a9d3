/* What the tests of memory, streams and faults share, on any device: int32 vectors, and a gate that holds a stream. */
#ifndef SPRY_FIXTURES_H
#define SPRY_FIXTURES_H

#include "../support/check.h"

#include <stdlib.h>
#include <unistd.h>

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)

/* One length for most vectors, so that few kernel variants are compiled. */
enum { LENGTH = 1024 };

static inline spry_buffer vector_on(spry_stream stream, int64_t length) {
  spry_buffer buffer = {0};
  OK(spry_buffer_create(stream, SPRY_INT32, SHAPE(length), &buffer));
  return own_buffer(buffer);
}

static inline spry_buffer shared_vector_on(spry_stream stream, int64_t length) {
  spry_buffer buffer = {0};
  OK(spry_buffer_create_shared(stream, SPRY_INT32, SHAPE(length), &buffer));
  return own_buffer(buffer);
}

static inline int32_t *host_vector(int64_t length, int32_t value) {
  int32_t *values = scratch((size_t)length * sizeof *values);
  for (int64_t k = 0; k < length; k++) values[k] = value;
  return values;
}

/* Uploads, so it needs no compiler. */
static inline spry_buffer set_all(spry_stream stream, spry_buffer buffer, int32_t value) {
  spry_buffer_info info = info_of(buffer);
  OK(spry_buffer_write(stream, buffer, host_vector((int64_t)info.size, value), info.bytes));
  return buffer;
}

static inline spry_buffer filled_on(spry_stream stream, int32_t value) {
  return set_all(stream, vector_on(stream, LENGTH), value);
}

#define CHECK_ALL(values, count, want) check_all(HERE, #values, (values), (count), (want))
static inline bool check_all(const char *file, int line, const char *what, const int32_t *values, uint64_t count,
                             int32_t want) {
  uint64_t k = 0;
  while (k < count && values[k] == want) k++;
  return k == count || check_that(file, line, false, "%s[%d] is %d, expected %d", what, (int)k, values[k], want);
}

/* Every element, downloaded through this stream, is `want`. */
#define CHECK_HOLDS(stream, buffer, want) check_holds(HERE, #buffer, (stream), (buffer), (want))
static inline bool check_holds(const char *file, int line, const char *what, spry_stream stream, spry_buffer buffer,
                               int32_t want) {
  spry_buffer_info info = info_of(buffer);
  int32_t *values = scratch(info.bytes);
  return check_ok(file, line, what, spry_buffer_to_host(stream, buffer, values, info.bytes)) &&
         check_all(file, line, what, values, info.size, want);
}

/* y = x + step. Each call takes the kernel from the process-wide cache. */
static inline spry_error *add(spry_stream stream, spry_buffer x, int32_t step, spry_buffer y) {
  return spry_launch_text(stream, "int32 x, int32 step", "int32 y", "y = x + step", NULL,
                          ARGS(BUF(x), spry_arg_i32(step), BUF(y)));
}

static inline void *address_of(spry_stream stream, spry_buffer buffer) {
  void *address = NULL;
  OK(spry_buffer_export(stream, buffer, &address));
  return address;
}

/* Ends the program on failure, since the caller goes on to use the memory. */
static inline int32_t *data_of(spry_buffer buffer, uint32_t access) {
  void *data = NULL;
  if (!OK(spry_buffer_data(buffer, access, &data))) exit(EXIT_FAILURE);
  return data;
}

static inline spry_event event_on(spry_stream stream) {
  spry_event event = {0};
  OK(spry_event_record(stream, &event));
  return own_event(event);
}

static inline bool is_idle(spry_stream stream) {
  bool idle = false;
  OK(spry_stream_query(stream, &idle));
  return idle;
}

static inline bool under_sanitizer(void) { return getenv("SPRY_TEST_SANITIZER") != NULL; }

/* Gates. A GPU stream is held by a kernel that spins on shared memory, and gives up after some seconds. A CPU stream
 * has no queue to hold. */

static struct {
  bool are_shut;
  spry_buffer buffer;
  struct gate_flags {
    volatile int32_t open, gave_way;
  } *flags;
} gates;

/* Whether the work behind a gate is certain not to have run. */
static inline bool is_held(void) { return gates.are_shut; }

/* The gate counts as a reader of `x`. One stream is held at a time. */
static inline void hold_reading(spry_stream stream, spry_buffer x) {
  if (!on_gpu()) return;
  gates.buffer = shared_vector_on(stream, 2);
  gates.flags = (struct gate_flags *)data_of(gates.buffer, SPRY_ACCESS_WRITE);
  *gates.flags = (struct gate_flags){!gates.are_shut, false};
  OK(spry_launch_text(stream, "raw int32 x", "raw int32 flags",
                      "volatile int *open = &flags[0];"
                      "for (long long start = clock64(); !*open && clock64() - start < 10000000000;) {}"
                      "flags[1] = !*open;",
                      NULL, ARGS(BUF(x), BUF(gates.buffer), spry_arg_size(1))));
}

static inline void hold(spry_stream stream) { hold_reading(stream, vector_on(stream, 1)); }

/* Fails if the host has waited for the held stream. */
#define OPEN_GATE() open_gate(HERE)
static inline void open_gate(const char *file, int line) {
  if (!gates.flags) return;
  check_that(file, line, !gates.flags->gave_way, "the host waited for the stream that was held");
  gates.flags->open = true;
  gates.flags = NULL;
}

/* Gives work that wrongly ignores the gate time to run first. */
#define OPEN_GATE_LATE() (usleep(is_held() ? 20000 : 0), OPEN_GATE())

/* Runs a case with its gates open, which loads its kernels and fills the pools, since a driver may wait for the device
 * in either. Then runs it with them shut, unless compute-sanitizer is making each launch wait. */
static inline void with_gates(void (*run)(void)) {
  size_t mark = owned_mark();
  run();
  if (!on_gpu() || under_sanitizer() || failures()) return;
  free_since(mark);
  gates.are_shut = true;
  run();
  gates.are_shut = false;
}

#define GATED(name)                                   \
  static void name##_once(void);                      \
  static void name(void) { with_gates(name##_once); } \
  static void name##_once(void)

#endif
