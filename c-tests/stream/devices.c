/* Listing the devices present, and work that involves two of them. */
#include "stand-in/fixtures.h"

static size_t device_count(void) {
  size_t count = 0;
  OK(spry_device_count(&count));
  return count;
}

static spry_device_info device_at(size_t index) {
  spry_device_info info = {.struct_size = sizeof info};
  OK(spry_device_describe(index, &info));
  return info;
}

static spry_stream stream_at(size_t index) { return new_stream(formatted("%s", device_at(index).id)); }

static void devices_are_listed_with_name_and_memory(void) {
  size_t count = device_count();
  REQUIRE(CHECK(count >= 1u + on_gpu()));
  for (size_t index = 0; index < count; index++) {
    spry_device_info listed = device_at(index), opened = {.struct_size = sizeof opened};
    CHECK(strcmp(listed.id, index + 1 == count ? "cpu" : formatted("cuda:%zu", index)) == 0);
    CHECK(*listed.name && listed.memory_bytes >= 64 * MIB);
    OK(spry_stream_device(stream_at(index), &opened));
    CHECK(strcmp(opened.id, listed.id) == 0 && strcmp(opened.name, listed.name) == 0);
  }
  spry_stream none;
  REFUSED(spry_stream_create(formatted("cuda:%zu", count - 1), &none), SPRY_ERROR_UNAVAILABLE, "cuda");
}

/* With two GPUs and the CPU that is every kind of pair. */
static void for_each_pair(void (*check)(spry_stream from, spry_stream to)) {
  size_t count = device_count(), first = count > 3 ? count - 3 : 0;
  if (count == 1) SKIP("needs a GPU");
  for (size_t from = first; from < count; from++) {
    for (size_t to = first; to < count; to++) {
      context("from device %zu to device %zu", from, to);
      if (from != to) check(stream_at(from), stream_at(to));
    }
  }
}

static void check_copies(spry_stream from, spry_stream to) {
  const spry_stream either[] = {from, to};
  const int64_t lengths[] = {LENGTH, MIB + 1};
  for (size_t k = 0; k < COUNT(either) * COUNT(lengths); k++) {
    spry_buffer source = set_all(from, vector_on(from, lengths[k / 2]), 3), destination = vector_on(to, lengths[k / 2]);
    OK(spry_copy(either[k % 2], source, destination));
    set_all(from, source, 0);
    CHECK_HOLDS(to, destination, 3);
  }
}

static void check_strided_copies(spry_stream from, spry_stream to) {
  const spry_stream either[] = {from, to};
  for (size_t k = 0; k < COUNT(either); k++) {
    spry_buffer source = vector_on(from, 3), destination = set_all(to, vector_on(to, 12), 0);
    int32_t got[12];
    OK(spry_buffer_write(from, source, (int32_t[]){1, 2, 3}, 12));
    OK(spry_copy(either[k], new_slice(source, 0, -1, INT64_MIN, -1),
                 new_view(destination, SHAPE(2, 3), STRIDES(1, 4), 0)));
    OK(spry_buffer_to_host(to, destination, got, sizeof got));
    CHECK(memcmp(got, (int32_t[]){3, 3, 0, 0, 2, 2, 0, 0, 1, 1, 0, 0}, sizeof got) == 0);
  }
}

static void check_strangers_are_refused(spry_stream owner, spry_stream stranger) {
  spry_buffer theirs = filled_on(owner, 1), ours = filled_on(stranger, 2);
  const char *both = formatted("%s %s", info_of(theirs).device, info_of(ours).device);
  void *address;
  REFUSED(add(stranger, theirs, 1, ours), SPRY_ERROR_ARGUMENT, both);
  REFUSED(add(stranger, ours, 1, theirs), SPRY_ERROR_ARGUMENT, both);
  REFUSED(spry_fill(stranger, theirs, spry_arg_i32(0)), SPRY_ERROR_ARGUMENT, both);
  REFUSED(spry_sum(stranger, theirs, ours, NO_AXES), SPRY_ERROR_ARGUMENT, both);
  REFUSED(spry_copy(stranger, theirs, filled_on(owner, 0)), SPRY_ERROR_ARGUMENT, both);
  REFUSED(spry_buffer_write(stranger, theirs, scratch(4 * LENGTH), 4 * LENGTH), SPRY_ERROR_ARGUMENT, both);
  REFUSED(spry_buffer_to_host(stranger, theirs, scratch(4 * LENGTH), 4 * LENGTH), SPRY_ERROR_ARGUMENT, both);
  REFUSED(spry_buffer_export(stranger, theirs, &address), SPRY_ERROR_ARGUMENT, both);
  CHECK_HOLDS(owner, theirs, 1);
  CHECK_HOLDS(stranger, ours, 2);
}

static void copies_go_between_any_two_on_a_stream_of_either(void) { for_each_pair(check_copies); }
static void such_copies_take_any_layouts(void) { for_each_pair(check_strided_copies); }
static void another_devices_buffer_is_a_clear_error(void) { for_each_pair(check_strangers_are_refused); }

static void a_cpu_stream_has_no_native_handle(void) {
  uintptr_t native;
  spry_stream imported;
  REFUSED(spry_stream_export(new_stream("cpu"), &native), SPRY_ERROR_UNSUPPORTED, "cpu");
  REFUSED(spry_stream_import("cpu", 0, &imported), SPRY_ERROR_UNSUPPORTED, "cpu");
}

TEST_MAIN(CASE(devices_are_listed_with_name_and_memory), CASE(copies_go_between_any_two_on_a_stream_of_either),
          CASE(such_copies_take_any_layouts), CASE(another_devices_buffer_is_a_clear_error),
          CASE(a_cpu_stream_has_no_native_handle))
