// The fixed cost of a launch, of a replayed chain and of a round trip, beside the driver's own calls.
#include <algorithm>
#include <cmath>

#include "groups.hpp"
#include "peers.hpp"

namespace {

constexpr size_t kCalls = 500;
constexpr const char *kInputs = "float32 x, float32 s", *kOutputs = "float32 y", *kAdd = "y = x + s";

class DriverAdd {
 public:
  void operator()(DevicePointer x, float s, DevicePointer y, int count) const {
    void *arguments[] = {&x, &s, &y, &count};
    const unsigned threads = count <= 32 ? 32 : 256, blocks = (count + threads - 1) / threads;
    gpu_.driver.launch(kernel_, blocks, 1, 1, threads, 1, 1, 0, gpu_.driver_stream, arguments, nullptr);
  }

  static const DriverAdd &get() {
    static const DriverAdd add;
    return add;
  }

 private:
  const Gpu &gpu_ = Gpu::get();
  void *kernel_ = gpu_.compile(R"(
    extern "C" __global__ void entry(const float *x, float s, float *y, int count) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < count) y[i] = x[i] + s;
    })");
};

Floats plus(Floats values, float s) {
  for (auto &value : values) value += s;
  return values;
}

void add_on_and_off(Contenders &contenders, const char *setting) {
  for (const char *value : {"on", "off"}) contenders.push_back(with_setting(contenders.front(), setting, value));
}

// One element. With more than one `sets` of buffers, they and the scalar change at each call.
template <size_t sets> void one_element(const std::string &name) {
  const Gpu &gpu = Gpu::get();
  const Kernel add = define(kInputs, kOutputs, kAdd);
  const Floats values = random_floats(sets);
  std::vector<Buffer> x, y;
  for (const float value : values) {
    x.push_back(upload(gpu.stream, SPRY_FLOAT32, {1}, {value}));
    y.push_back(allocate(gpu.stream, SPRY_FLOAT32, {1}));
  }
  const auto scalar = [](size_t call) { return sets == 1 ? 1.0f : static_cast<float>(call); };
  Contenders contenders = gpu.in_both_contexts(loop([&](size_t i) {
    launch(gpu.stream, add, {spry_arg_buffer(x[i % sets]), spry_arg_f32(scalar(i)), spry_arg_buffer(y[i % sets])});
  }));
  if (sets > 1) {
    add_on_and_off(contenders, "launch.replay");
    add_on_and_off(contenders, "launch.overlap");
  }
  const auto poison_all = [&] {
    for (const auto &output : y) poison(gpu.stream, output);
  };
  check_results(contenders, kCalls, poison_all, [&] {
    for (size_t i = kCalls - sets; i < kCalls; i++) {
      if (download(gpu.stream, y[i % sets])[0] != values[i % sets] + scalar(i)) return false;
    }
    return true;
  });

  const DeviceArray from(values), to(values);
  contenders.push_back(gpu.by_driver(loop([&, &driver_add = DriverAdd::get()](size_t i) {
    const size_t offset = i % sets * sizeof(float);
    driver_add(from.address + offset, scalar(i), to.address + offset, 1);
  })));
  compare(name, contenders, {kCalls});
  if (sets > 1) compare_latency(name, contenders);
}

void changing_sizes(const std::string &name) {
  constexpr int kLongest = 65536;
  const Gpu &gpu = Gpu::get();
  const Kernel add = define(kInputs, kOutputs, kAdd);
  const Floats values = random_floats(kLongest);
  const Buffer x = upload(gpu.stream, SPRY_FLOAT32, {kLongest}, values);
  const Buffer y = allocate(gpu.stream, SPRY_FLOAT32, {kLongest});
  std::vector<int> lengths;
  for (const float draw : random_floats(kCalls)) lengths.push_back(1 + static_cast<int>((draw + 1) / 2 * kLongest));
  std::vector<Buffer> x_views(kCalls), y_views(kCalls);
  for (size_t i = 0; i < kCalls; i++) {
    ok(spry_buffer_slice(x, 0, 0, lengths[i], 1, x_views[i].out()));
    ok(spry_buffer_slice(y, 0, 0, lengths[i], 1, y_views[i].out()));
  }
  Contenders contenders = gpu.in_both_contexts(loop([&](size_t i) {
    launch(gpu.stream, add, {spry_arg_buffer(x_views[i]), spry_arg_f32(i), spry_arg_buffer(y_views[i])});
  }));
  add_on_and_off(contenders, "launch.replay");

  // Each element holds the result of the last launch that reached it.
  Floats expected;
  for (size_t i = kCalls; i-- > 0;) {
    for (int k = expected.size(); k < lengths[i]; k++) expected.push_back(values[k] + i);
  }
  const size_t longest = std::max_element(lengths.begin(), lengths.end()) - lengths.begin();
  check_results(
      contenders, kCalls, [&] { poison(gpu.stream, y); },
      [&] { return download(gpu.stream, y_views[longest]) == expected; });

  const DeviceArray from(values), to(values);
  contenders.push_back(gpu.by_driver(
      loop([&, &driver_add = DriverAdd::get()](size_t i) { driver_add(from.address, i, to.address, lengths[i]); })));
  compare(name, contenders, {kCalls});
}

void define_again(const std::string &name) {
  const Gpu &gpu = Gpu::get();
  const Floats values = random_floats(1);
  const Buffer x = upload(gpu.stream, SPRY_FLOAT32, {1}, values), y = allocate(gpu.stream, SPRY_FLOAT32, {1});
  const spry_arg args[] = {spry_arg_buffer(x), spry_arg_f32(1), spry_arg_buffer(y)};
  const auto separate = [&](size_t) { ok(spry_launch(gpu.stream, define(kInputs, kOutputs, kAdd), args, 3)); };
  const auto merged = [&](size_t) { ok(spry_launch_text(gpu.stream, kInputs, kOutputs, kAdd, nullptr, args, 3)); };
  const Contenders contenders = {gpu.by_spry(loop(merged)), gpu.by_spry(loop(separate), "C, separate calls")};
  check_results(
      contenders, kCalls, [&] { poison(gpu.stream, y); }, [&] { return download(gpu.stream, y) == plus(values, 1); });
  compare(name, contenders, {kCalls});
}

// Each kernel reads another element of what the one before wrote, so none can fuse.
void chain(const std::string &name) {
  constexpr int kKernels = 100, kLength = 32;
  const Gpu &gpu = Gpu::get();
  const Kernel step = define("raw float32 x", kOutputs, "y = x[31 - i] + 1");
  const Floats values = random_floats(kLength);
  const Buffer start = upload(gpu.stream, SPRY_FLOAT32, {kLength}, values);
  const Buffer turns[] = {allocate(gpu.stream, SPRY_FLOAT32, {kLength}), allocate(gpu.stream, SPRY_FLOAT32, {kLength})};
  const auto record_chain = [&](const char *overlap) {
    const Setting setting("launch.overlap", overlap);
    return record(gpu.stream, [&](spry_stream recorder) {
      for (int k = 0; k < kKernels; k++) {
        launch(recorder, step, {spry_arg_buffer(k ? turns[(k + 1) % 2] : start), spry_arg_buffer(turns[k % 2])});
      }
    });
  };
  const Program usual = record_chain(nullptr), overlapped = record_chain("on"), serial = record_chain("off");
  const auto replay = [&](spry_program program) {
    return loop([&gpu, program](size_t) { ok(spry_program_run(gpu.stream, program)); });
  };
  Contenders contenders = gpu.in_both_contexts(replay(usual));
  contenders.push_back(with_setting(gpu.by_spry(replay(overlapped)), "launch.overlap", "on"));
  contenders.push_back(with_setting(gpu.by_spry(replay(serial)), "launch.overlap", "off"));

  uint64_t launches = 0;
  const auto reset = [&] {
    for (const auto &buffer : turns) poison(gpu.stream, buffer);
    launches = counter("kernel.launches");
  };
  check_results(contenders, 1, reset, [&] {
    return counter("kernel.launches") - launches == kKernels &&
           near(download(gpu.stream, turns[1]), plus(values, kKernels), 1e-4);
  });

  const DeviceArray even(values), odd(values);
  contenders.push_back(gpu.by_driver(loop([&, &driver_add = DriverAdd::get()](size_t) {
    for (int k = 0; k < kKernels; k += 2) {
      driver_add(odd.address, 1, even.address, kLength);
      driver_add(even.address, 1, odd.address, kLength);
    }
  })));
  compare(name, contenders, {24, 9}, kKernels);
  compare_latency(name, {contenders.front(), contenders.back()});
}

template <int count> void round_trip(const std::string &name) {
  constexpr size_t bytes = count * sizeof(float);
  const Gpu &gpu = Gpu::get();
  const Kernel add = define(kInputs, kOutputs, kAdd);
  const Floats in = random_floats(count);
  Floats out(count);
  const Buffer x = upload(gpu.stream, SPRY_FLOAT32, {count}, Floats(count));
  const Buffer y = allocate(gpu.stream, SPRY_FLOAT32, {count});
  const spry_arg host_in = spry_arg_host(SPRY_FLOAT32, in.data(), count);
  const spry_arg host_out = spry_arg_host(SPRY_FLOAT32, out.data(), count);
  const Program program = record(gpu.stream, [&](spry_stream recorder) {
    ok(spry_program_mark(recorder, spry_arg_buffer(x), nullptr));
    ok(spry_program_mark(recorder, spry_arg_buffer(y), nullptr));
    launch(recorder, add, {spry_arg_buffer(x), spry_arg_f32(1), spry_arg_buffer(y)});
  });

  const auto merged = [&](size_t) {
    const spry_arg args[] = {host_in, spry_arg_f32(1), host_out};
    ok(spry_launch_host(gpu.stream, add, args, 3));
  };
  const auto recorded = [&](size_t) {
    const spry_arg args[] = {host_in, host_out};
    ok(spry_program_run_host(gpu.stream, program, args, 2));
  };
  const auto separate = [&](size_t) {
    ok(spry_buffer_write(gpu.stream, x, in.data(), bytes));
    launch(gpu.stream, add, {spry_arg_buffer(x), spry_arg_f32(1), spry_arg_buffer(y)});
    ok(spry_buffer_to_host(gpu.stream, y, out.data(), bytes));
  };
  Contenders contenders = gpu.in_both_contexts(loop(merged));
  contenders.push_back({"C, program", loop(recorded)});
  contenders.push_back({"C, separate calls", loop(separate)});
  add_on_and_off(contenders, "launch.replay");
  check_results(contenders, 100, [&] { std::fill(out.begin(), out.end(), NAN); }, [&] { return out == plus(in, 1); });

  const DeviceArray from(in), to(in);
  contenders.push_back(gpu.by_driver(loop([&, &driver_add = DriverAdd::get()](size_t) {
    gpu.driver.upload(from.address, in.data(), bytes, gpu.driver_stream);
    driver_add(from.address, 1, to.address, count);
    gpu.driver.download(out.data(), to.address, bytes, gpu.driver_stream);
    gpu.driver.sync(gpu.driver_stream);
  })));
  for (auto &contender : contenders) contender.wait = [] {};  // each call has waited
  compare(name, contenders, {200, 11});
  if (count == 1) compare_latency(name, {contenders.front(), contenders.back()});
}

}  // namespace

void cuda_launch() {
  run_case("launch.same", one_element<1>);
  run_case("launch.repeat", one_element<4>);
  run_case("launch.sizes", changing_sizes);
  run_case("launch.define", define_again);
  run_case("chain", chain);
  run_case("roundtrip.4", round_trip<1>);
  run_case("roundtrip.4096", round_trip<1024>);
}
