/* The stream under test, and makers whose results last until the case ends. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "harness.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { STREAM, BUFFER, KERNEL, EVENT, FFT_PLAN, PROGRAM, TEXT, MEMORY, SETTING } owned_kind;

typedef struct {
  owned_kind kind;
  uint64_t id;
  void *pointer;
  const char *setting;
} owned_item;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static owned_item *owned;
static size_t owned_count, owned_room;
static spry_stream case_stream;

static void *or_exit(void *memory) {
  if (!CHECKF(memory != NULL, "the test is out of host memory")) exit(EXIT_FAILURE);
  return memory;
}

static void own(owned_item item) {
  pthread_mutex_lock(&lock);
  if (owned_count == owned_room) {
    owned_room = 2 * owned_room + 64;
    owned = or_exit(realloc(owned, owned_room * sizeof *owned));
  }
  owned[owned_count++] = item;
  pthread_mutex_unlock(&lock);
}

static spry_error *release(owned_item item) {
  switch (item.kind) {
    case STREAM: return spry_stream_free((spry_stream){item.id});
    case BUFFER: return spry_buffer_free((spry_buffer){item.id});
    case KERNEL: return spry_kernel_free((spry_kernel){item.id});
    case EVENT: return spry_event_free((spry_event){item.id});
    case FFT_PLAN: return spry_fft_plan_free((spry_fft_plan){item.id});
    case PROGRAM: return spry_program_free((spry_program){item.id});
    case SETTING: return spry_configure(item.setting, item.pointer);
    case TEXT: spry_string_free(item.pointer); break;
    case MEMORY: free(item.pointer); break;
  }
  return NULL;
}

size_t owned_mark(void) { return owned_count; }

void free_since(size_t mark) {
  pthread_mutex_lock(&lock);
  while (owned_count > mark) {
    spry_error *error = release(owned[--owned_count]);
    bool freed_early = spry_error_code(error) == SPRY_ERROR_HANDLE;
    CHECKF(!error || freed_early, "while freeing: %s", spry_error_message(error));
    spry_error_free(error);
  }
  pthread_mutex_unlock(&lock);
}

void release_case(void) {
  if (case_stream.id) OK(spry_stream_sync(case_stream));
  free_since(0);
  OK(spry_stream_free(case_stream));
  case_stream.id = 0;
}

#define DEFINE_OWN(noun, owned_kind)                        \
  spry_##noun own_##noun(spry_##noun handle) {              \
    own((owned_item){.kind = owned_kind, .id = handle.id}); \
    return handle;                                          \
  }
DEFINE_OWN(stream, STREAM)
DEFINE_OWN(buffer, BUFFER)
DEFINE_OWN(kernel, KERNEL)
DEFINE_OWN(event, EVENT)
DEFINE_OWN(fft_plan, FFT_PLAN)
DEFINE_OWN(program, PROGRAM)

const char *own_text(char *text) {
  own((owned_item){.kind = TEXT, .pointer = text});
  return text ? text : "";
}

void *scratch(size_t bytes) {
  void *memory = or_exit(calloc(bytes ? bytes : 1, 1));
  own((owned_item){.kind = MEMORY, .pointer = memory});
  return memory;
}

const char *formatted(const char *format, ...) {
  char *text = NULL;
  va_list values;
  va_start(values, format);
  int length = vasprintf(&text, format, values);
  va_end(values);
  own((owned_item){.kind = MEMORY, .pointer = or_exit(length < 0 ? NULL : text)});
  return text;
}

spry_stream test_stream(void) {
  pthread_mutex_lock(&lock);
  if (!case_stream.id) OK(spry_stream_create(NULL, &case_stream));
  spry_stream stream = case_stream;
  pthread_mutex_unlock(&lock);
  return stream;
}

static spry_device_info device = {.struct_size = sizeof device};

static void find_device(void) { OK(spry_stream_device(test_stream(), &device)); }

const char *test_device(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_device);
  return device.id;
}

bool on_gpu(void) { return strncmp(test_device(), "cuda", 4) == 0; }

bool quick(void) { return environment_flag("SPRY_TEST_QUICK"); }

bool large_allowed(void) { return !quick() && (on_gpu() || environment_flag("SPRY_TEST_LARGE")); }

int property_rounds(int on_cpu) {
  const char *factor = getenv("SPRY_TEST_ROUNDS");
  int rounds = quick() ? (on_cpu + 3) / 4 : on_gpu() ? 3 * on_cpu : on_cpu;
  return factor && atoi(factor) > 0 ? rounds * atoi(factor) : rounds;
}

uint64_t counter(const char *name) {
  uint64_t value = 0;
  OK(spry_stat(name, &value));
  return value;
}

void set_setting(const char *name, const char *value) {
  char *before = NULL;
  REQUIRE(OK(spry_setting(name, &before)));
  own_text(before);
  own((owned_item){.kind = SETTING, .pointer = before, .setting = formatted("%s", name)});
  OK(spry_configure(name, value));
}

spry_stream new_stream(const char *name) {
  spry_stream stream = {0};
  OK(spry_stream_create(name, &stream));
  return own_stream(stream);
}

spry_buffer new_buffer(spry_dtype dtype, const int64_t *shape, size_t rank) {
  spry_buffer buffer = {0};
  OK(spry_buffer_create(test_stream(), dtype, shape, rank, &buffer));
  return own_buffer(buffer);
}

spry_buffer upload(spry_dtype dtype, const int64_t *shape, size_t rank, const void *data) {
  size_t bits = (dtype >> 8) & 0xff;
  for (size_t axis = 0; axis < rank; axis++) bits *= (size_t)shape[axis];
  spry_buffer buffer = {0};
  OK(spry_buffer_from_host(test_stream(), dtype, shape, rank, data, (bits + 7) / 8, &buffer));
  return own_buffer(buffer);
}

spry_buffer new_view(spry_buffer base, const int64_t *shape, size_t rank, const int64_t *strides, size_t stride_count,
                     int64_t offset) {
  spry_buffer view = {0};
  if (CHECK_EQ(stride_count, rank)) OK(spry_buffer_view(base, shape, strides, rank, offset, &view));
  return own_buffer(view);
}

spry_buffer new_slice(spry_buffer base, int32_t axis, int64_t start, int64_t stop, int64_t step) {
  spry_buffer view = {0};
  OK(spry_buffer_slice(base, axis, start, stop, step, &view));
  return own_buffer(view);
}

spry_buffer new_permuted(spry_buffer base, const int32_t *axes, size_t rank) {
  spry_buffer view = {0};
  OK(spry_buffer_permute(base, axes, rank, &view));
  return own_buffer(view);
}

spry_kernel_options kernel_options(const char *name, const char *preamble) {
  return (spry_kernel_options){.struct_size = sizeof(spry_kernel_options), .name = name, .preamble = preamble};
}

spry_kernel new_kernel_with(const char *inputs, const char *outputs, const char *operation,
                            spry_kernel_options options) {
  spry_kernel kernel = {0};
  OK(spry_kernel_create(inputs, outputs, operation, &options, &kernel));
  return own_kernel(kernel);
}

spry_kernel new_kernel(const char *inputs, const char *outputs, const char *operation) {
  return new_kernel_with(inputs, outputs, operation, kernel_options(NULL, NULL));
}

spry_kernel new_reduction_with(const char *inputs, const char *outputs, const char *map, const char *reduce,
                               const char *post_map, const char *identity, spry_kernel_options options) {
  spry_kernel kernel = {0};
  OK(spry_reduction_create(inputs, outputs, map, reduce, post_map, identity, &options, &kernel));
  return own_kernel(kernel);
}

spry_kernel new_reduction(const char *inputs, const char *outputs, const char *map, const char *reduce,
                          const char *post_map, const char *identity) {
  return new_reduction_with(inputs, outputs, map, reduce, post_map, identity, kernel_options(NULL, NULL));
}

spry_buffer_info info_of(spry_buffer buffer) {
  spry_buffer_info info = {.struct_size = sizeof info};
  OK(spry_buffer_describe(buffer, &info));
  return info;
}

void *download(spry_buffer buffer) {
  size_t bytes = (size_t)info_of(buffer).bytes;
  void *data = scratch(bytes);
  OK(spry_buffer_to_host(test_stream(), buffer, data, bytes));
  return data;
}

bool check_buffer(const char *file, int line, const char *what, spry_buffer buffer, const void *want, size_t count,
                  size_t item_bytes) {
  size_t bytes = count * item_bytes, at = 0;
  unsigned char *got = calloc(bytes + 1, 1);
  const unsigned char *expected = want;
  bool same = check_ok(file, line, what, spry_buffer_to_host(test_stream(), buffer, got, bytes));
  while (same && at < bytes && got[at] == expected[at]) at++;
  if (same && at < bytes) {
    same = check_that(file, line, false, "%s differs at item %zu (byte %zu is 0x%02x, expected 0x%02x)", what,
                      at / item_bytes, at, got[at], expected[at]);
  }
  free(got);
  return same;
}
