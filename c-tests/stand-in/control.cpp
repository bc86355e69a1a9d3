// Counts, injected failures and reports of misuse.
#include "driver.hpp"
#include "stand_in.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
#include <utility>

namespace emulated {

// Never destroyed: streams go on working while the process exits.
Driver &driver = *new Driver{};

namespace {

struct Records {
  std::map<std::string, uint64_t> calls;
  std::string summary, running, failing, failed;
  uint64_t calls_to_failure = 0, misuses = 0;
  int failure = 0;
  std::vector<Shared<Marker>> gates;
};

Records &records = *new Records{};

__attribute__((destructor)) void fail_after_misuse() {
  if (records.misuses == 0) return;
  fflush(nullptr);
  _exit(70);
}

int status_of(const std::function<void()> &body) {
  try {
    body();
    return success;
  } catch (Status status) {
    return status;
  }
}

#define LOCKED std::lock_guard guard(driver.lock)

uint64_t calls(const char *function) {
  LOCKED;
  uint64_t total = 0;
  for (const auto &[name, count] : records.calls) total += !function || name == function ? count : 0;
  return total;
}

const char *call_summary() {
  LOCKED;
  records.summary.clear();
  for (const auto &[name, count] : records.calls) records.summary += name + "=" + std::to_string(count) + " ";
  return records.summary.c_str();
}

uint64_t host_waits() {
  LOCKED;
  return driver.host_waits;
}

void reset_counts() {
  LOCKED;
  records.calls.clear();
  driver.host_waits = 0;
}

void fail(const char *function, uint64_t nth, int status) {
  LOCKED;
  records.failing = function ? function : "";
  records.failed.clear();
  records.calls_to_failure = nth;
  records.failure = status;
}

const char *failed_function() {
  LOCKED;
  return records.failed.empty() ? nullptr : records.failed.c_str();
}

void fault(int device, int status) {
  LOCKED;
  driver.contexts.at(driver.devices.at(device).primary_context)->fault = Status(status);
}

void set_capacity(int device, uint64_t bytes) {
  LOCKED;
  driver.devices.at(device).capacity = bytes;
}

Handle last_stream() {
  LOCKED;
  return driver.last_stream;
}

void hold(Handle stream) {
  LOCKED;
  records.gates.push_back(std::make_shared<Marker>(Marker{false, {}, true}));
  await_marker(stream_of(stream), records.gates.back());
}

bool open_gates() {
  LOCKED;
  for (const auto &gate : std::exchange(records.gates, {})) gate->reached = true;
  driver.progress.notify_all();
  return !std::exchange(driver.gate_gave_way, false);
}

int enqueue(Handle handle, void (*run)(void *), const void *data, size_t bytes) {
  return driver_call("enqueue", [&] {
    Shared<Stream> stream = stream_of(handle);
    require_current(stream->context);
    Work work;
    work.addresses = words_of(data, bytes);
    work.run = [run, copy = std::vector<char>((const char *)data, (const char *)data + bytes)]() mutable {
      return run_catching_traps([&] { run(copy.data()); });
    };
    submit(stream, std::move(work));
  });
}

stand_in_objects live_objects() {
  LOCKED;
  uint64_t page_locked = 0;
  for (const auto &[start, allocation] : driver.allocations) page_locked += allocation.page_locked;
  return {driver.contexts.size(), driver.allocations.size() - page_locked,
          page_locked,            driver.streams.size(),
          driver.events.size(),   driver.modules.size(),
          driver.graphs.size(),   driver.instances.size()};
}

uint64_t take_misuses() {
  LOCKED;
  return std::exchange(records.misuses, 0);
}

void refuse_page_locking(bool refuses) {
  LOCKED;
  driver.refuses_page_locking = refuses;
}

const bool devices_made = (driver.devices.resize(number_from_environment("STAND_IN_DEVICES", 2)), true);

}  // namespace

long number_from_environment(const char *name, long otherwise) {
  const char *text = getenv(name);
  return text && *text ? atol(text) : otherwise;
}

void report_misuse(const char *what) {
  fprintf(stderr, "FAIL stand-in driver: %s: %s\n", records.running.c_str(), what);
  records.misuses++;
}

int driver_call(const char *name, const std::function<void()> &body) {
  LOCKED;
  records.running.assign(name, strcspn(name, "_"));
  records.calls[records.running]++;
  bool is_chosen = records.failing.empty() || records.failing == records.running;
  if (is_chosen && records.calls_to_failure > 0 && --records.calls_to_failure == 0) {
    records.failed = records.running;
    // A library hides the status, so as on a card its caller must be able to learn of the fault from the next call.
    if (records.running == "enqueue" && records.failure == illegal_address) {
      status_of([] { find(driver.contexts, current_context())->fault = illegal_address; });
    }
    return records.failure;
  }
  return status_of(body);
}

EXPORT const stand_in_control stand_in_controls = {
    calls,       call_summary, host_waits, reset_counts, fail,         failed_function, fault, set_capacity,
    last_stream, hold,         open_gates, enqueue,      live_objects, take_misuses,    refuse_page_locking};

}  // namespace emulated
