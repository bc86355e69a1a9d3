// The stand-in driver's objects. One lock guards them all; work runs outside it.
#pragma once

#include "kernel/interface.hpp"

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#define EXPORT extern "C" __attribute__((visibility("default")))
// Defines a driver function. Its body runs under the lock, and fails by throwing a Status.
#define DRIVER_CALL(...) return emulated::driver_call(__func__, [&] __VA_ARGS__)

namespace emulated {

using Handle = uintptr_t;
using Address = uintptr_t;
using Clock = std::chrono::steady_clock;
template <class T> using Shared = std::shared_ptr<T>;
template <class T> using Table = std::map<Handle, Shared<T>>;

enum Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  launch_out_of_resources = 701,
  misaligned_address = 716,
  launch_failed = 719,
  cooperative_launch_too_large = 720,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
};

// The devices differ, so that code built for one is refused by the other.
long number_from_environment(const char *name, long otherwise);
inline unsigned capability_of(int device) {
  return device == 0 ? number_from_environment("STAND_IN_CAPABILITY", 90) : 80;
}

// A block's static and dynamic shared memory together, without and with opting in.
constexpr unsigned plain_shared_bytes = 48 << 10, max_shared_bytes = 227 << 10;

// A point in a stream's work.
struct Marker {
  bool reached = false;
  Clock::time_point time;
  bool is_gate = false;
};

struct Module {
  Handle context;
  void *library;
  unsigned static_shared_bytes = 0;
  bool unloaded = false;
  // Those of its variables that count as device memory, since their addresses were asked for.
  std::vector<Address> variables = {};
  ~Module();
};

struct Work {
  std::function<Status()> run;
  // Every word of its arguments that may be an address.
  std::vector<Address> addresses;
  Shared<Module> module;
  Shared<Marker> awaits, reaches;
  // Unlike `run`, this is called after a fault too.
  std::function<void()> notifies;
};

struct Graph {
  std::vector<std::pair<Handle, Work>> nodes;
};

enum CaptureMode : unsigned { global, thread_local_only, relaxed };

struct Capture {
  Graph graph;
  Handle context, origin;
  CaptureMode mode;
  pthread_t thread;
  bool invalidated = false, ended = false;
};

struct Stream {
  Handle context;
  // The first is running.
  std::deque<Work> queue;
  std::condition_variable_any wake;
  Shared<Capture> capture;
  // A blocking stream is ordered with the default one.
  bool is_blocking = false, has_worker = false, destroyed = false;
};

struct Event {
  Handle context;
  bool timed;
  Shared<Marker> marker;
  Shared<Capture> capture;
};

struct Context {
  int device;
  Status fault = success;
  Shared<Stream> default_stream;
};

struct Device {
  uint64_t capacity = uint64_t{2} << 30, used = 0;
  Handle primary_context = 0;
};

struct Allocation {
  size_t bytes;
  int device;
  bool page_locked;
  bool is_managed = false;
};

struct Function {
  Shared<Module> module;
  const Entry *entry;
  unsigned static_shared_bytes, max_dynamic_shared_bytes;
};

struct Instance {
  Graph graph;
  Shared<Marker> last_launch;
};

struct Driver {
  std::mutex lock;
  std::condition_variable_any progress;
  Handle last_handle = 0x1000, last_stream = 0;
  std::vector<Device> devices;
  std::map<Address, Allocation> allocations;
  Table<Context> contexts;
  Table<Stream> streams;
  Table<Event> events;
  Table<Module> modules;
  Table<Function> functions;
  Table<Graph> graphs;
  Table<Instance> instances;
  // Streams with a worker, destroyed ones included.
  std::vector<Shared<Stream>> working;
  std::vector<Shared<Capture>> captures;
  uint64_t host_waits = 0;
  bool gate_gave_way = false, refuses_page_locking = false;
};

// control.cpp
extern Driver &driver;
int driver_call(const char *name, const std::function<void()> &body);
void report_misuse(const char *what);

inline void require(bool condition, Status otherwise) {
  if (!condition) throw otherwise;
}

inline void require_proper_use(bool condition, Status otherwise, const char *what) {
  if (!condition) report_misuse(what);
  require(condition, otherwise);
}

inline Handle new_handle() { return driver.last_handle += 16; }

template <class T> Handle add(Table<T> &table, Shared<T> object) {
  return table.emplace(new_handle(), std::move(object)).first->first;
}

template <class T> Shared<T> find(const Table<T> &table, Handle handle) {
  auto found = table.find(handle);
  require_proper_use(found != table.end(), invalid_handle, "a handle is freed, unknown or of another kind");
  return found->second;
}

template <class T> Shared<T> take(Table<T> &table, Handle handle) {
  Shared<T> object = find(table, handle);
  table.erase(handle);
  return object;
}

// contexts.cpp. The first two throw the context's fault.
Context &healthy(Handle context);
Handle current_context();
void require_current(Handle context);

// memory.cpp
const Allocation *allocation_at(Address address, size_t bytes = 1);
std::vector<Address> words_of(const void *data, size_t bytes);

// streams.cpp
Shared<Stream> stream_of(Handle stream);
// Queues the work, or adds it to the stream's capture.
void submit(const Shared<Stream> &stream, Work work);
Shared<Marker> mark(const Shared<Stream> &stream);
void await_marker(const Shared<Stream> &stream, Shared<Marker> marker);
void wait_for(const Shared<Marker> &marker, Handle context);
void wait_for_context(Handle context);
bool any_queued(const std::function<bool(const Work &)> &test);

// capture.cpp
// For the calls that a capture's mode may forbid.
void require_no_strict_capture();
// The capture that a use of this stream would spoil, if it is a default stream.
Shared<Capture> capture_behind(const Stream &stream);
[[noreturn]] void spoil(Capture &capture, Status status);

// modules.cpp
struct Launch {
  Triple blocks, threads;
  unsigned shared_bytes;
};
Work kernel_work(Handle function, const Launch &launch, void **each, void **packed);

// blocks.cpp
Status run_kernel(const Entry &entry, const Launch &launch, const char *arguments);

// traps.cpp
Status run_catching_traps(const std::function<void()> &body);

}  // namespace emulated
