// Counts heap allocations, by standing in front of glibc's allocator.
#pragma once
#include <cstdint>

// Of this thread, so far.
uint64_t heap_allocations();
