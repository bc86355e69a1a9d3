/* Adapters that make calls from Go cheap. cgo checks every void * and every struct that holds pointers at run time,
   which takes as long as the call itself; it does not check a uint8_t *. */
#ifndef SPRY_GO_SHIM_H
#define SPRY_GO_SHIM_H

#include <errno.h>
#include <spry_array.h>
#include <string.h>
#include <unistd.h>

static inline spry_error *go_buffer_from_host(spry_stream stream, spry_dtype dtype, const int64_t *shape, size_t rank,
                                              const uint8_t *data, size_t bytes, spry_buffer *out) {
  return spry_buffer_from_host(stream, dtype, shape, rank, data, bytes, out);
}

static inline spry_error *go_buffer_write(spry_stream stream, spry_buffer buffer, const uint8_t *data, size_t bytes) {
  return spry_buffer_write(stream, buffer, data, bytes);
}

static inline spry_error *go_buffer_to_host(spry_stream stream, spry_buffer buffer, uint8_t *data, size_t bytes) {
  return spry_buffer_to_host(stream, buffer, data, bytes);
}

/* A slice may live on a goroutine's stack, which can move until the call has begun. So its address travels as a
   parameter, and is stored in its argument only here. Host arguments after the first GO_HOST_SLOTS hold C memory. */
enum { GO_HOST_SLOTS = 6 };

static inline spry_error *go_call_host(spry_stream stream, uint64_t target, bool is_program, spry_arg *args,
                                       size_t count, uint8_t *h0, uint8_t *h1, uint8_t *h2, uint8_t *h3, uint8_t *h4,
                                       uint8_t *h5) {
  uint8_t *const hosts[GO_HOST_SLOTS] = {h0, h1, h2, h3, h4, h5};
  for (size_t i = 0, slot = 0; i < count && slot < GO_HOST_SLOTS; i++) {
    if (args[i].kind == SPRY_ARG_HOST) args[i].bits[0] = (uintptr_t)hosts[slot++];
  }
  return is_program ? spry_program_run_host(stream, (spry_program){target}, args, count)
                    : spry_launch_host(stream, (spry_kernel){target}, args, count);
}

/* A kernel's text and options, from the NUL-terminated strings that packDefinition wrote one after another. */
enum { GO_MAX_TEXTS = 6 };

typedef struct {
  spry_kernel_options options;
  const char *text[GO_MAX_TEXTS];
} go_definition;

static inline const char *go_next_text(const char **cursor) {
  const char *text = *cursor;
  *cursor += strlen(text) + 1;
  return text;
}

static inline const char *go_next_option(const char **cursor) {
  const char *text = go_next_text(cursor);
  return *text ? text : NULL;
}

static inline go_definition go_unpack(const char *packed, size_t texts, uint64_t flags) {
  go_definition d = {.options = {.struct_size = sizeof d.options, .flags = flags}};
  for (size_t i = 0; i < texts; i++) d.text[i] = go_next_text(&packed);
  d.options.name = go_next_option(&packed);
  d.options.preamble = go_next_option(&packed);
  d.options.loop_prep = go_next_option(&packed);
  d.options.after_loop = go_next_option(&packed);
  d.options.reduce_type = go_next_option(&packed);
  d.options.compiler_flags = go_next_option(&packed);
  return d;
}

static inline spry_error *go_kernel_create(const char *packed, uint64_t flags, spry_kernel *out) {
  const go_definition d = go_unpack(packed, 3, flags);
  return spry_kernel_create(d.text[0], d.text[1], d.text[2], &d.options, out);
}

static inline spry_error *go_reduction_create(const char *packed, uint64_t flags, spry_kernel *out) {
  const go_definition d = go_unpack(packed, 6, flags);
  return spry_reduction_create(d.text[0], d.text[1], d.text[2], d.text[3], d.text[4], d.text[5], &d.options, out);
}

static inline spry_error *go_cuda_kernel_create(const char *packed, uint64_t flags, uint32_t format, spry_kernel *out) {
  const go_definition d = go_unpack(packed, 2, flags);
  return spry_cuda_kernel_create(d.text[0], format, d.text[1], &d.options, out);
}

static inline spry_error *go_launch_text(spry_stream stream, const char *packed, uint64_t flags, const spry_arg *args,
                                         size_t count) {
  const go_definition d = go_unpack(packed, 3, flags);
  return spry_launch_text(stream, d.text[0], d.text[1], d.text[2], &d.options, args, count);
}

/* The library may call this inside any call, and most calls promise cgo never to re-enter Go. So it only writes its
   context, which is a pipe in the high half and a ticket in the low, to that pipe. */
static inline void go_release(void *context) {
  const uint32_t ticket = (uint32_t)(uintptr_t)context;
  while (write((int)((uintptr_t)context >> 32), &ticket, sizeof ticket) < 0 && errno == EINTR) {
  }
}

static inline spry_error *go_stream_notify(spry_stream stream, uintptr_t context) {
  return spry_stream_notify(stream, go_release, (void *)context);
}

/* These call an elementwise function of spry_array.h by its address. */
static inline spry_error *go_unary(uintptr_t function, spry_stream stream, spry_buffer x, spry_buffer *out) {
  return ((spry_error * (*)(spry_stream, spry_buffer, spry_buffer *)) function)(stream, x, out);
}

static inline spry_error *go_binary(uintptr_t function, spry_stream stream, const spry_arg *x, spry_buffer *out) {
  return ((spry_error * (*)(spry_stream, spry_arg, spry_arg, spry_buffer *)) function)(stream, x[0], x[1], out);
}

/* A trace has already freed the buffers that were made in it, so errors are dropped. */
static inline void go_free_buffers(const spry_buffer *buffers, size_t count) {
  for (size_t i = 0; i < count; i++) spry_error_free(spry_buffer_free(buffers[i]));
}

/* body.go exports this. It runs one of the bodies that are registered under a context. */
spry_error *spry_go_run_body(uintptr_t context, int which, spry_stream stream, spry_buffer *inputs, size_t count,
                             spry_buffer *results);

static inline spry_error *go_first_body(void *context, spry_stream stream, const spry_buffer *inputs, size_t count,
                                        spry_buffer *results) {
  return spry_go_run_body((uintptr_t)context, 0, stream, (spry_buffer *)inputs, count, results);
}

static inline spry_error *go_second_body(void *context, spry_stream stream, const spry_buffer *inputs, size_t count,
                                         spry_buffer *results) {
  return spry_go_run_body((uintptr_t)context, 1, stream, (spry_buffer *)inputs, count, results);
}

static inline spry_error *go_function_create(uintptr_t context, spry_function *out) {
  return spry_function_create(go_first_body, (void *)context, go_release, out);
}

static inline spry_error *go_while_loop(spry_stream stream, uintptr_t context, const spry_arg *state, size_t count,
                                        spry_buffer *out) {
  return spry_while_loop(stream, go_first_body, go_second_body, (void *)context, state, count, out);
}

static inline spry_error *go_cond(spry_stream stream, spry_buffer predicate, uintptr_t context,
                                  const spry_arg *operands, size_t count, spry_buffer *out, size_t capacity,
                                  size_t *result_count) {
  return spry_cond(stream, predicate, go_first_body, go_second_body, (void *)context, operands, count, out, capacity,
                   result_count);
}

#endif
