// Device and page-locked memory, and copies.
#include "driver.hpp"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>

namespace emulated {
namespace {

constexpr size_t page = 4096;
// Filling more would only make large pools resident.
constexpr size_t most_poisoned = 256 << 10;
// The driver takes a pageable upload of up to this size without waiting for the stream.
constexpr size_t most_inline_bytes = 64 << 10;

size_t with_guard_page(size_t bytes) { return (bytes + page - 1) / page * page + page; }

Address allocate(size_t bytes, bool page_locked) {
  int ordinal = healthy(current_context()).device;
  Device &device = driver.devices[ordinal];
  require_no_strict_capture();
  require(bytes > 0, invalid_value);
  uint64_t room = page_locked ? uint64_t{64} << 30 : device.capacity - std::min(device.used, device.capacity);
  require(bytes <= room && !(page_locked && driver.refuses_page_locking), out_of_memory);
  size_t mapped = with_guard_page(bytes);
  void *start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, out_of_memory);
  mprotect((char *)start + mapped - page, page, PROT_NONE);
  memset(start, 0xa5, std::min(bytes, most_poisoned));
  device.used += page_locked ? 0 : bytes;
  driver.allocations[Address(start)] = {bytes, ordinal, page_locked};
  return Address(start);
}

void release(Address start, bool page_locked) {
  Handle context = current_context();
  require_no_strict_capture();
  auto found = driver.allocations.find(start);
  bool is_known = found != driver.allocations.end() && found->second.page_locked == page_locked;
  require_proper_use(is_known, invalid_value, "the address is not that of a live allocation of this kind");
  Allocation allocation = found->second;
  auto is_inside = [&](Address address) { return address - start < allocation.bytes; };
  auto uses_it = [&](const Work &work) { return std::any_of(work.addresses.begin(), work.addresses.end(), is_inside); };
  if (any_queued(uses_it)) report_misuse("queued work refers to the memory");
  driver.allocations.erase(found);
  driver.devices[allocation.device].used -= page_locked ? 0 : allocation.bytes;
  wait_for_context(context);
  munmap((void *)start, with_guard_page(allocation.bytes));
}

enum class Memory { pageable, page_locked, device };

Memory kind_of(Address address, size_t bytes) {
  const Allocation *allocation = allocation_at(address);
  if (!allocation) return Memory::pageable;
  require_proper_use(allocation_at(address, bytes), invalid_value, "the copy leaves the allocation where it starts");
  return allocation->page_locked ? Memory::page_locked : Memory::device;
}

void copy(Address to, Address from, size_t bytes, Handle handle) {
  Shared<Stream> stream = stream_of(handle);
  require_current(stream->context);
  if (bytes == 0) return;
  Memory source = kind_of(from, bytes), destination = kind_of(to, bytes);
  require_proper_use(to + bytes <= from || from + bytes <= to, invalid_value, "source and destination overlap");
  bool is_upload = source == Memory::pageable && destination == Memory::device;
  Shared<std::vector<char>> staged;
  if (is_upload && bytes <= most_inline_bytes && !stream->capture) {
    staged = std::make_shared<std::vector<char>>((const char *)from, (const char *)from + bytes);
    from = Address(staged->data());
  }
  Work work;
  work.addresses = {to, from};
  work.run = [to, from, bytes, staged] {
    return run_catching_traps([&] { memcpy((void *)to, (const void *)from, bytes); });
  };
  submit(stream, std::move(work));
  bool is_pageable = source == Memory::pageable || destination == Memory::pageable;
  bool stays_on_host = source != Memory::device && destination != Memory::device;
  if ((is_pageable || stays_on_host) && !staged && !stream->capture) wait_for(mark(stream), stream->context);
}

}  // namespace

const Allocation *allocation_at(Address address, size_t bytes) {
  auto after = driver.allocations.upper_bound(address);
  if (after == driver.allocations.begin()) return nullptr;
  const auto &[start, allocation] = *--after;
  return address - start < allocation.bytes && bytes <= allocation.bytes - (address - start) ? &allocation : nullptr;
}

std::vector<Address> words_of(const void *data, size_t bytes) {
  std::vector<Address> words(bytes / sizeof(Address));
  std::copy_n((const char *)data, words.size() * sizeof(Address), (char *)words.data());
  return words;
}

EXPORT int cuMemAlloc_v2(Address *start, size_t bytes) { DRIVER_CALL({ *start = allocate(bytes, false); }); }
EXPORT int cuMemHostAlloc(Address *start, size_t bytes, unsigned) { DRIVER_CALL({ *start = allocate(bytes, true); }); }
EXPORT int cuMemFree_v2(Address start) { DRIVER_CALL({ release(start, false); }); }
EXPORT int cuMemFreeHost(Address start) { DRIVER_CALL({ release(start, true); }); }

EXPORT int cuMemAllocManaged(Address *start, size_t bytes, unsigned) {
  DRIVER_CALL({
    *start = allocate(bytes, false);
    driver.allocations[*start].is_managed = true;
  });
}

EXPORT int cuMemHostRegister_v2(Address start, size_t bytes, unsigned) {
  DRIVER_CALL({ driver.allocations[start] = {bytes, healthy(current_context()).device, true}; });
}

EXPORT int cuMemHostUnregister(Address start) {
  DRIVER_CALL({ require(driver.allocations.erase(start), invalid_value); });
}

EXPORT int cuMemGetInfo_v2(size_t *free, size_t *total) {
  DRIVER_CALL({
    const Device &device = driver.devices[healthy(current_context()).device];
    *free = device.capacity - std::min(device.used, device.capacity);
    *total = device.capacity;
  });
}

EXPORT int cuMemcpyAsync(Address to, Address from, size_t bytes, Handle stream) {
  DRIVER_CALL({ copy(to, from, bytes, stream); });
}

EXPORT int cuPointerGetAttributes(unsigned count, const unsigned *attributes, void **values, Address address) {
  enum { memory_type = 2, is_managed = 8, device_ordinal = 9, range_start = 11, range_size = 12 };
  enum { unknown_memory, host_memory, device_memory };
  DRIVER_CALL({
    const Allocation *allocation = allocation_at(address);
    for (unsigned k = 0; k < count; k++) {
      int &word = *(int *)values[k];
      switch (attributes[k]) {
        case memory_type:
          word = !allocation ? unknown_memory : allocation->page_locked ? host_memory : device_memory;
          break;
        case is_managed:
          word = allocation && allocation->is_managed;
          break;
        case device_ordinal:
          word = allocation ? allocation->device : -2;
          break;
        case range_start:
          if (allocation) *(Address *)values[k] = std::prev(driver.allocations.upper_bound(address))->first;
          break;
        case range_size:
          if (allocation) *(size_t *)values[k] = allocation->bytes;
          break;
        default:
          require_proper_use(false, invalid_value, "the stand-in lacks this attribute");
      }
    }
  });
}

}  // namespace emulated
