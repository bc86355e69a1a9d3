// Launches on the CPU: heap use, scaling over the caller's threads, and when the pool takes part.
#include <cmath>
#include <future>

#include "groups.hpp"
#include "heap.hpp"
#include "subject.hpp"

namespace {

// A stream with its own arguments for the shared kernel.
class Caller {
 public:
  Caller(spry_kernel kernel, int64_t count)
      : kernel_(kernel),
        values_(random_floats(count)),
        x_(upload(stream_, SPRY_FLOAT32, {count}, values_)),
        y_(upload(stream_, SPRY_FLOAT32, {count}, Floats(count, NAN))) {}

  void run(size_t calls) const {
    const spry_arg args[] = {spry_arg_buffer(x_), spry_arg_buffer(y_)};
    for (size_t i = 0; i < calls; i++) ok(spry_launch(stream_, kernel_, args, 2));
  }

  void check(float (*reference)(float)) const {
    Floats expected = values_;
    for (auto &value : expected) value = reference(value);
    if (!near(download(stream_, y_), expected, 1e-5)) throw std::runtime_error("wrong result");
  }

 private:
  spry_kernel kernel_;
  Stream stream_ = open_stream("cpu");
  Floats values_;
  Buffer x_, y_;
};

Kernel add_one_kernel() { return define("T x", "T y", "y = x + 1"); }
float add_one(float x) { return x + 1; }
Kernel sin_exp_kernel() { return define("T x", "T y", "y = sin(x) * exp(x)"); }
float sin_exp(float x) { return std::sin(x) * std::exp(x); }

void heap_use(const std::string &name) {
  const uint64_t at_start = heap_allocations();
  const Kernel kernel = add_one_kernel();
  if (heap_allocations() == at_start) throw std::runtime_error("the library's allocations are not being counted");
  const Caller caller(kernel, 1);
  caller.run(100);
  const uint64_t before = heap_allocations();
  caller.run(1000);
  const uint64_t made = heap_allocations() - before;
  caller.check(add_one);
  emit(name, "C", made / 1000.0, "count");
}

void thread_scaling(const std::string &name) {
  constexpr size_t kThreads = 8;
  const Kernel kernel = add_one_kernel();
  // Each is made on a thread of its own, as a user's would be.
  std::vector<Caller> callers;
  for (size_t t = 0; t < kThreads; t++) {
    callers.push_back(std::async(std::launch::async, [&] { return Caller(kernel, 1); }).get());
  }
  std::vector<Loop> loops;
  for (const auto &caller : callers) loops.push_back([&caller](size_t calls) { caller.run(calls); });
  // A rate is printed only for launches that give the right result.
  for (const auto &caller : callers) {
    caller.run(100);
    caller.check(add_one);
  }
  compare_threads(name, "C", loops, {300000, 5});
  for (const auto &caller : callers) caller.check(add_one);
}

void small_arrays(const std::string &name) {
  const Kernel kernel = sin_exp_kernel();
  const uint64_t before = counter("cpu.parallel_runs");
  for (const int64_t count : {1, 1024, 16384}) {
    const Caller caller(kernel, count);
    caller.run(100);
    caller.check(sin_exp);
  }
  emit(name, "C", counter("cpu.parallel_runs") - before, "count");
}

void large_array(const std::string &name) {
  const Kernel kernel = sin_exp_kernel();
  const Caller caller(kernel, 1 << 23);
  const Contender all{"C", [&](size_t calls) { caller.run(calls); }};
  caller.run(1);
  caller.check(sin_exp);
  compare(name, {all, with_setting(all, "cpu.threads", "1")}, {8, 3});
}

}  // namespace

void cpu_launch() {
  run_case("launch.allocations", heap_use);
  run_case("launch.threads", thread_scaling);
  run_case("pool.small", small_arrays);
  run_case("pool.large", large_array);
}
