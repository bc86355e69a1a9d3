// What a compiled kernel and the stand-in driver know of each other.
#pragma once

namespace emulated {

struct Triple {
  unsigned x, y, z;
};

// The GPU thread that is running.
struct Position {
  Triple thread, block, threads, blocks;
  void *dynamic_shared;
  void (*barrier)();
  void (*warp_barrier)();
  long long (*clock)();
};

constexpr unsigned most_parameters = 128;

// Exported as stand_in_entry_<name>.
struct Entry {
  void (*run)(const Position *position, const char *arguments);
  unsigned parameter_count;
  unsigned offsets[most_parameters], sizes[most_parameters];
};

// Precedes the shared object in what stands for a CUBIN.
struct ImageHeader {
  char magic[8];
  unsigned capability;
  unsigned bytes;
};

constexpr char image_magic[8] = {'s', 't', 'a', 'n', 'd', '-', 'i', 'n'};

}  // namespace emulated
