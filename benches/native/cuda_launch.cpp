// The fixed cost of a launch, of a replayed chain and of a round trip, beside the driver's own calls.
#include <algorithm>
#include <cmath>
#include <future>
#include <thread>

#include "groups.hpp"
#include "peers.hpp"

namespace {

constexpr size_t kCalls = 500;
constexpr const char *kInputs = "float32 x, float32 s", *kOutputs = "float32 y", *kAdd = "y = x + s";

class DriverAdd {
 public:
  void operator()(DevicePointer x, float s, DevicePointer y, int count) const {
    as_node(x, s, y, count, [&](const KernelNode &node) {
      gpu_.driver.launch(kernel_, node.blocks[0], 1, 1, node.threads[0], 1, 1, 0, gpu_.driver_stream, node.arguments,
                         nullptr);
    });
  }

  // The node points at the arguments, so it lasts only as long as the call to `use`.
  template <class Use> void as_node(DevicePointer x, float s, DevicePointer y, int count, Use use) const {
    void *arguments[] = {&x, &s, &y, &count};
    const unsigned threads = count <= 32 ? 32 : 256, blocks = (count + threads - 1) / threads;
    use(KernelNode{kernel_, {blocks, 1, 1}, {threads, 1, 1}, 0, arguments});
  }

  void append_to(DriverGraph &graph, DevicePointer x, float s, DevicePointer y, int count) const {
    as_node(x, s, y, count, [&](const KernelNode &node) { graph.append(node); });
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
  DriverGraph graph;
  DriverAdd::get().append_to(graph, from.address, 1, to.address, 1);
  graph.instantiate();
  const auto replay = [&, &driver_add = DriverAdd::get()](size_t i) {
    const size_t offset = i % sets * sizeof(float);
    const auto replace = [&](const KernelNode &node) { graph.replace_last(node); };
    if (sets > 1) driver_add.as_node(from.address + offset, scalar(i), to.address + offset, 1, replace);
    graph.launch();
  };
  contenders.push_back(gpu.by_driver(loop(replay), "driver, graph"));
  check_results(
      {contenders.back()}, sets, [] {}, [&] { return to.download(sets).back() == values.back() + scalar(sets - 1); });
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

// Launches its kernels in turn, with new buffers and a new scalar at each call. Kernel k adds k as well.
class Rotation {
 public:
  explicit Rotation(size_t kernel_count) {
    for (const float value : values_) {
      x_.push_back(upload(stream_, SPRY_FLOAT32, {1}, {value}));
      y_.push_back(upload(stream_, SPRY_FLOAT32, {1}, {NAN}));
    }
    for (size_t k = 0; k < kernel_count; k++) {
      kernels_.push_back(define(kInputs, kOutputs, (kAdd + (" + " + std::to_string(k))).c_str()));
    }
    compile_on_all_cores();
    for (size_t call = 0; call < kWarmingLaunches * kernel_count; call++) launch_number(call);
    for (size_t k = 0; k < kernel_count; k++) {
      launch_number(k);
      if (!near(download(stream_, y_[k % kSets]), {values_[k % kSets] + 2 * k}, 1e-3)) {
        throw std::runtime_error("wrong result");
      }
    }
  }

  Contender contender(const char *name) const {
    return {name, loop([this](size_t call) { launch_number(call); }), sync_of(stream_)};
  }

 private:
  void launch_number(size_t call) const {
    launch(stream_, kernels_[call % kernels_.size()],
           {spry_arg_buffer(x_[call % kSets]), spry_arg_f32(call), spry_arg_buffer(y_[call % kSets])});
  }

  void compile_on_all_cores() const {
    const spry_arg args[] = {spry_arg_buffer(x_[0]), spry_arg_f32(0), spry_arg_buffer(y_[0])};
    const size_t threads = std::max(1u, std::thread::hardware_concurrency());
    const auto compile_share = [&](size_t first) {
      const Stream own = open_stream("cuda:0");
      for (size_t k = first; k < kernels_.size(); k += threads) {
        ok(spry_kernel_warm(own, kernels_[k], args, 3, nullptr, 0));
      }
    };
    std::vector<std::future<void>> running;
    for (size_t t = 0; t < threads; t++) running.push_back(std::async(std::launch::async, compile_share, t));
    for (auto &thread : running) thread.get();
  }

  // A stream starts to replay a kernel as a graph after some launches of it.
  static constexpr size_t kSets = 4, kWarmingLaunches = 100;
  // A stream keeps only so many graphs, so each contender has its own.
  const Stream stream_ = open_stream("cuda:0");
  const Floats values_ = random_floats(kSets);
  std::vector<Buffer> x_, y_;
  std::vector<Kernel> kernels_;
};

void many_kernels(const std::string &name) {
  constexpr size_t kKernels = 200;
  Gpu::get();  // makes the context current, as it is in the other rows
  const Rotation many(kKernels), one(1);
  compare(name, {many.contender("C"), one.contender("C, one kernel")}, {3 * kKernels});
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
  const auto each_kernel = [&](auto issue) {
    for (int k = 0; k < kKernels; k += 2) {
      issue(odd.address, even.address);
      issue(even.address, odd.address);
    }
  };
  const DriverAdd &driver_add = DriverAdd::get();
  DriverGraph graph;
  each_kernel([&](DevicePointer x, DevicePointer y) { driver_add.append_to(graph, x, 1, y, kLength); });
  graph.instantiate();
  const Contender as_graph = gpu.by_driver(loop([&](size_t) { graph.launch(); }), "driver, graph");
  const Contender one_by_one = gpu.by_driver(
      loop([&](size_t) { each_kernel([&](DevicePointer x, DevicePointer y) { driver_add(x, 1, y, kLength); }); }));
  check_results({as_graph}, 1, [] {}, [&] { return near(odd.download(kLength), plus(values, kKernels), 1e-4); });
  contenders.insert(contenders.end(), {one_by_one, as_graph});
  compare(name, contenders, {24, 9}, kKernels);
  compare_latency(name, {contenders.front(), one_by_one, as_graph});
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

  // Each of the driver's forms starts from the caller's pageable input, and ends in its pageable output.
  const DriverAdd &driver_add = DriverAdd::get();
  const DeviceArray from(in), to(in);
  const PageLockedArray locked_in(count), locked_out(count);
  const auto with_copies = [&](const float *source, float *destination) {
    gpu.driver.upload(from.address, source, bytes, gpu.driver_stream);
    driver_add(from.address, 1, to.address, count);
    gpu.driver.download(destination, to.address, bytes, gpu.driver_stream);
    gpu.driver.sync(gpu.driver_stream);
  };
  const auto page_locked = [&](size_t) {
    std::copy_n(in.data(), count, locked_in.data);
    with_copies(locked_in.data, locked_out.data);
    std::copy_n(locked_out.data, count, out.data());
  };
  const auto mapped = [&](size_t) {
    std::copy_n(in.data(), count, locked_in.data);
    driver_add(locked_in.address(), 1, locked_out.address(), count);
    gpu.driver.sync(gpu.driver_stream);
    std::copy_n(locked_out.data, count, out.data());
  };
  contenders.push_back(gpu.by_driver(loop([&](size_t) { with_copies(in.data(), out.data()); })));
  contenders.push_back(gpu.by_driver(loop(page_locked), "driver, page-locked"));
  contenders.push_back(gpu.by_driver(loop(mapped), "driver, mapped"));
  for (auto &contender : contenders) contender.wait = [] {};  // each call has waited

  const auto poison_outputs = [&] {
    std::fill(out.begin(), out.end(), NAN);
    std::fill_n(locked_out.data, count, NAN);
  };
  check_results(contenders, 100, poison_outputs, [&] { return out == plus(in, 1); });
  compare(name, contenders, {200, 11});
  if (count == 1) {
    Contenders ends = {contenders.front()};
    ends.insert(ends.end(), contenders.end() - 3, contenders.end());
    compare_latency(name, ends);
  }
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
  run_case("launch.many", many_kernels);
}
