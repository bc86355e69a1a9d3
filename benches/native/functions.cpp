// Arrays and functions from C++: the fixed cost of a call, and the cost of new shapes.
#include <chrono>
#include <future>
#include <memory>
#include <random>
#include <spry_array.hpp>

#include "groups.hpp"
#include "peers.hpp"

namespace {

using spry::Array;

constexpr int64_t kSmall = 1024;

bool on_gpu() { return std::string(spry::current_stream().device().id) != "cpu"; }
Schedule small_calls() { return {on_gpu() ? 500u : 20000u}; }
Contender by_cpp(Loop run) { return {"C++", std::move(run), sync_of(spry::current_stream().get())}; }
uint64_t code_obtained() { return counter("kernel.compiles") + counter("kernel.disk_hits"); }

void require_near(const Floats &values, const Floats &expected, double tolerance) {
  if (!near(values, expected, tolerance)) throw std::runtime_error("wrong result");
}

// Of one call and its wait.
double milliseconds(const Action &call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  spry::current_stream().sync();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

Floats times(Floats values, float factor) {
  for (auto &value : values) value *= factor;
  return values;
}

void array_sum(const std::string &name) {
  const Floats values = random_floats(kSmall);
  const Array a = spry::asarray(values), b = spry::asarray(values);
  require_near((a + b).to_vector<float>(), times(values, 2), 0);
  compare(name, {by_cpp(loop([&](size_t) { a + b; }))}, small_calls());
}

spry::Function<Array> halve_and_add(int steps) {
  return spry::compile([steps](Array x, const Array &y) {
    for (int step = 0; step < steps; step += 2) x = x * 0.5 + y;
    return x;
  });
}

// It calls a function of ten steps with other arrays each time.
Loop warm_calls(const spry::Function<Array> &ten_steps) {
  const Floats values = random_floats(kSmall);
  std::array<Array, 4> arrays;
  for (auto &array : arrays) array = spry::asarray(values);
  require_near(ten_steps(arrays[0], arrays[1]).to_vector<float>(), times(values, 63.0f / 32), 1e-6);
  return loop([ten_steps, arrays](size_t i) { ten_steps(arrays[i % 4], arrays[(i + 1) % 4]); });
}

Contender driver_launches() {
  const Gpu &gpu = Gpu::get();
  void *kernel = gpu.compile(R"(
    extern "C" __global__ void entry(const float *x, const float *y, float *z) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      float value = x[i];
      for (int step = 0; step < 5; step++) value = value * 0.5f + y[i];
      z[i] = value;
    })");
  const auto memory = std::make_shared<DeviceArray>(random_floats(5 * kSmall));
  return gpu.by_driver(loop([&gpu, kernel, memory](size_t i) {
    const auto array = [&](size_t number) { return memory->address + number * kSmall * sizeof(float); };
    DevicePointer x = array(i % 4), y = array((i + 1) % 4), z = array(4);
    void *arguments[] = {&x, &y, &z};
    gpu.driver.launch(kernel, kSmall / 256, 1, 1, 256, 1, 1, 0, gpu.driver_stream, arguments, nullptr);
  }));
}

void warm_call(const std::string &name) {
  Contenders contenders{by_cpp(warm_calls(halve_and_add(10)))};
  if (on_gpu()) contenders.push_back(driver_launches());
  compare(name, contenders, small_calls());
}

void thread_scaling(const std::string &name) {
  constexpr size_t kThreads = 8;
  const auto shared = halve_and_add(10);
  std::vector<std::pair<spry::Stream, Loop>> callers;
  // Each is made on a thread of its own, as a user's would be.
  for (size_t t = 0; t < kThreads; t++) {
    callers.push_back(std::async(std::launch::async, [&] {
                        spry::Stream stream("cpu");
                        const spry::UseStream use(stream);
                        Loop calls = warm_calls(shared);
                        return std::pair(std::move(stream), std::move(calls));
                      }).get());
  }
  std::vector<Loop> loops;
  for (const auto &caller : callers) {
    loops.push_back([&caller](size_t calls) {
      const spry::UseStream use(caller.first);
      caller.second(calls);
    });
  }
  compare_threads(name, "C++", loops, {50000, 5});
}

Array hann(int64_t length) { return 0.5 - 0.5 * cos(spry::arange(0, length, 1, SPRY_FLOAT32) * (2 * M_PI / length)); }

void new_batch_sizes(const std::string &name) {
  const auto twenty_steps = spry::compile([](Array x, const Array &window) {
    x = (x - mean(x, -1, spry::keepdims)) * 2;
    const Array spectrum = rfft(tanh(x * 0.5 + 0.1) * window);
    const Array power = square(real(spectrum)) + square(imag(spectrum));
    const Array level = 10 * log10(power + 1e-10);
    return (maximum(level - max(level, -1, spry::keepdims), -80) + 80) / 80;
  });
  const Array rows = spry::asarray(random_floats(64 * kSmall), {64, kSmall}), window = hann(kSmall);
  const Floats first_row = twenty_steps(rows, window)[0].to_vector<float>();
  const uint64_t before = code_obtained();
  std::vector<double> samples;
  for (int64_t batch = 63; batch > 32; batch--) {
    const Array x = rows[spry::slice(batch)];
    samples.push_back(milliseconds([&] { twenty_steps(x, window); }));
    require_near(twenty_steps(x, window)[0].to_vector<float>(), first_row, 1e-3);
  }
  emit(name, "C++", quantile(samples, 0.5), "ms");
  emit(name + ".compiles", "C++", code_obtained() - before, "count");
}

void clip_lengths(const std::string &name) {
  constexpr int64_t kRate = 16000, kLength = 400, kHop = 160, kBands = 80, kClips = 1000;
  const int64_t longest = (on_gpu() ? 30 : 3) * kRate;
  const Array window = hann(kLength), sound = spry::asarray(random_floats(longest));
  const Array filters = abs(spry::asarray(random_floats(kBands * (kLength / 2 + 1)), {kBands, -1}));
  const auto steps = [&](const Array &clip) {
    const Array power = square(abs(rfft(windows(pad(clip, kLength / 2, "reflect"), kLength, kHop) * window)));
    const Array level = log10(maximum(sum(power(spry::slice(), spry::newaxis) * filters, -1), 1e-10));
    return (maximum(level, max(level) - 8) + 4) / 4;
  };
  const auto log_mel = spry::compile(steps);
  const std::string device = spry::current_stream().device().id;
  spry::trim_memory(device);
  std::mt19937 random(1);
  const uint64_t before = code_obtained();
  std::vector<double> samples;
  Array clip;
  for (int count = 0; count < kClips; count++) {
    clip = sound[spry::slice(std::uniform_int_distribution<int64_t>(1, longest)(random))];
    samples.push_back(milliseconds([&] { log_mel(clip); }));
  }
  emit(name + ".compiles", "C++", code_obtained() - before, "count");
  emit(name + ".memory", "C++", spry::stat("memory.bytes_reserved@" + device) / 1048576.0, "MiB");
  require_near(log_mel(clip).to_vector<float>(), steps(clip).to_vector<float>(), 1e-4);
  emit(name, "C++", quantile(samples, 0.5), "ms");
}

// The first round compiles, and the median leaves it out.
void long_traces(const std::string &name) {
  const Floats values = random_floats(kSmall);
  const Array x = spry::asarray(values);
  std::vector<double> samples[2];
  for (int round = 0; round < 7; round++) {
    for (const int steps : {10000, 1000}) {
      const auto function = halve_and_add(steps);
      samples[steps == 1000].push_back(milliseconds([&] { function(x, x); }));
      require_near(function(x, x).to_vector<float>(), times(values, 2), 1e-5);
    }
  }
  emit(name, "C++", quantile(samples[0], 0.5), "ms");
  emit(name, "1000 steps", quantile(samples[1], 0.5), "ms");
}

void on_any_device(spry_stream stream) {
  const spry::UseStream use(stream);
  run_case("array.add", array_sum);
  run_case("function.warm", warm_call);
  run_case("function.batch", new_batch_sizes);
  run_case("function.clips", clip_lengths);
  run_case("function.trace", long_traces);
}

}  // namespace

void cuda_functions() { on_any_device(Gpu::get().stream); }

void cpu_functions() {
  const Setting one_thread("cpu.threads", "1");
  on_any_device(open_stream("cpu"));
  run_case("function.threads", thread_scaling);
}
