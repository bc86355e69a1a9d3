// The size from which the GPU, with its copies from and to pageable memory, beats the CPU, which needs none.
#include <algorithm>
#include <cmath>

#include "groups.hpp"
#include "peers.hpp"

namespace {

constexpr int64_t kSmallest = 1 << 10, kLargest = 1 << 24;

struct Workload {
  spry_dtype dtype;
  std::function<void(spry_stream, spry_buffer in, spry_buffer out)> step;
  double tolerance;
};

// Times of the GPU, of all cores and of one thread, on rows of 1024.
std::vector<double> time_size(const std::string &name, const Workload &work, spry_stream cpu, int64_t count) {
  const Gpu &gpu = Gpu::get();
  const Shape shape = {count / 1024, 1024};
  const Floats in = random_floats(work.dtype == SPRY_COMPLEX64 ? 2 * count : count);
  Floats out(in.size(), NAN);
  const Buffer cpu_in = upload(cpu, work.dtype, shape, in), cpu_out = allocate(cpu, work.dtype, shape);
  const Buffer gpu_in = allocate(gpu.stream, work.dtype, shape), gpu_out = allocate(gpu.stream, work.dtype, shape);
  const Program program = record(gpu.stream, [&](spry_stream recorder) {
    ok(spry_program_mark(recorder, spry_arg_buffer(gpu_in), nullptr));
    ok(spry_program_mark(recorder, spry_arg_buffer(gpu_out), nullptr));
    work.step(recorder, gpu_in, gpu_out);
  });
  const spry_arg args[] = {spry_arg_host(work.dtype, in.data(), count), spry_arg_host(work.dtype, out.data(), count)};
  const Contender on_gpu{"GPU", loop([&](size_t) { ok(spry_program_run_host(gpu.stream, program, args, 2)); })};
  const Contender on_cpu{"CPU", loop([&](size_t) { work.step(cpu, cpu_in, cpu_out); })};
  const Contenders contenders = {on_gpu, on_cpu, with_setting(on_cpu, "cpu.threads", "1")};

  const auto times = measure(contenders, {static_cast<size_t>(std::clamp<int64_t>((1 << 21) / count, 1, 64)), 3});
  if (!near(out, download(cpu, cpu_out), work.tolerance)) throw std::runtime_error("the GPU and the CPU disagree");
  for (size_t c = 0; c < times.size(); c++) {
    emit(name + "." + std::to_string(count), contenders[c].name, times[c], "us");
  }
  return times;
}

// Prints the least size from which the GPU wins at every larger one, or 0 if it loses at the largest.
void find_crossover(const std::string &name, const Workload &work) {
  const Stream cpu = open_stream("cpu");
  int64_t beats_all_cores = 0, beats_one_thread = 0;
  for (int64_t count = kSmallest; count <= kLargest; count *= 2) {
    const auto times = time_size(name, work, cpu, count);
    const auto update = [&](int64_t &from, double cpu_time) { from = times[0] > cpu_time ? 0 : from ? from : count; };
    update(beats_all_cores, times[1]);
    update(beats_one_thread, times[2]);
  }
  emit(name, "all cores", beats_all_cores, "elements");
  emit(name, "one thread", beats_one_thread, "elements");
}

}  // namespace

void cuda_crossover() {
  const Kernel kernel = define("T x", "T y", "y = sin(x) * exp(x)");
  const auto sin_exp = [&](spry_stream stream, spry_buffer x, spry_buffer y) {
    launch(stream, kernel, {spry_arg_buffer(x), spry_arg_buffer(y)});
  };
  run_case("crossover.sin_exp", [&](const std::string &name) { find_crossover(name, {SPRY_FLOAT32, sin_exp, 1e-5}); });
  run_case("crossover.fft", [](const std::string &name) { find_crossover(name, {SPRY_COMPLEX64, forward_fft, 1e-3}); });
}
