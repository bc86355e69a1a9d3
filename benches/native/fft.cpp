// Transforms beside bare cuFFT and FFTW, and what the plan cache saves.
#include "groups.hpp"
#include "peers.hpp"

namespace {

class Transform {
 public:
  Transform(spry_stream stream, int64_t rows, int64_t length)
      : signal(random_floats(2 * rows * length)),
        in(upload(stream, SPRY_COMPLEX64, {rows, length}, signal)),
        out(allocate(stream, SPRY_COMPLEX64, {rows, length})),
        stream_(stream),
        length_(length) {}

  void run() const { forward_fft(stream_, in, out); }
  Loop repeated() const {
    return loop([this](size_t) { run(); });
  }
  void check(const Contenders &contenders) const {
    check_results(
        contenders, 2, [&] { poison(stream_, out); },
        [&] { return is_fft_of(download(stream_, out), signal, length_); });
  }

  Floats signal;
  Buffer in, out;

 private:
  spry_stream stream_;
  int64_t length_;
};

void cache_gain(const std::string &name, spry_stream stream) {
  std::vector<Transform> shapes;
  for (const int length : {64, 128, 256, 400, 512, 1000, 1024, 2048, 4096, 8192}) {
    for (const int rows : {1, 4}) shapes.emplace_back(stream, rows, length);
  }
  for (const auto &shape : shapes) shape.check({{"cached", shape.repeated(), sync_of(stream)}});
  const auto all_shapes = [&](size_t) {
    for (const auto &shape : shapes) shape.run();
  };
  const Contender cached{"C", loop(all_shapes), sync_of(stream)};
  // Not in turns: switching the cache off empties it.
  compare(name, {cached}, {20, 9}, shapes.size());
  const Contender uncached = with_setting(cached, "fft.cache_plans", "0");
  shapes.back().check({with_setting({"", shapes.back().repeated(), sync_of(stream)}, "fft.cache_plans", "0")});
  compare(name, {uncached}, {1, 5}, shapes.size());
}

void small_on_gpu(const std::string &name) {
  const Gpu &gpu = Gpu::get();
  const Transform transform(gpu.stream, 1, 1024);
  Plan plan;
  const int32_t last = -1;
  ok(spry_fft_plan_create(gpu.stream, transform.in, transform.out, &last, 1, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD, 0,
                          plan.out()));
  Contenders contenders = gpu.in_both_contexts(transform.repeated());
  contenders.push_back(gpu.by_spry(
      loop([&](size_t) { ok(spry_fft_plan_run(gpu.stream, plan, transform.in, transform.out)); }), "C, plan"));
  transform.check(contenders);

  const DeviceArray in(transform.signal), out(transform.signal);
  const CufftPlan bare(1024);
  contenders.push_back(gpu.by_driver(loop([&](size_t) { bare.run(in.address, out.address); }), "cuFFT"));
  compare(name, contenders, {500});
}

void batch_on_cpu(const std::string &name, spry_stream stream, int length) {
  const int rows = (1 << 18) / length;
  const Transform transform(stream, rows, length);
  Contenders contenders = {{"C", transform.repeated()}};
  transform.check(contenders);
  if (const auto fftw = fftw_contender(transform.signal, length)) contenders.push_back(*fftw);
  compare(name, contenders, {4, 11}, rows);
}

void batch_on_all_cores(const std::string &name, spry_stream stream) {
  const Transform transform(stream, 4096, 1024);
  const Contender all{"C", transform.repeated()};
  transform.check({all});
  compare(name, {all, with_setting(all, "cpu.threads", "1")}, {8, 3});
}

}  // namespace

void cuda_fft() {
  run_case("fft.1024", small_on_gpu);
  run_case("fft.cache", [](const std::string &name) { cache_gain(name, Gpu::get().stream); });
}

void cpu_fft() {
  const Stream stream = open_stream("cpu");
  run_case("fft.cores", [&](const std::string &name) { batch_on_all_cores(name, stream); });
  const Setting one_thread("cpu.threads", "1");
  for (const int length : {400, 1024, 4099, 65536}) {
    run_case("fft." + std::to_string(length), [&](const std::string &name) { batch_on_cpu(name, stream, length); });
  }
  run_case("fft.cache", [&](const std::string &name) { cache_gain(name, stream); });
}
