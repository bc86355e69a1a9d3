// Allocation and large transfers, beside the driver's own.
#include <cstring>
#include <ctime>

#include "groups.hpp"
#include "peers.hpp"

namespace {

void allocation(const std::string &name) {
  const Gpu &gpu = Gpu::get();
  Contenders contenders = gpu.in_both_contexts(loop([&](size_t) {
    const int64_t length = 1024;
    spry_buffer buffer;
    ok(spry_buffer_create(gpu.stream, SPRY_FLOAT32, &length, 1, &buffer));
    ok(spry_buffer_free(buffer));
  }));
  const Checked<DevicePointer *, size_t, void *> allocate_async(gpu.driver.library, "cuMemAllocAsync");
  const Checked<DevicePointer, void *> free_async(gpu.driver.library, "cuMemFreeAsync");
  contenders.push_back(gpu.by_driver(loop([&](size_t) {
    DevicePointer address;
    allocate_async(&address, 4096, gpu.driver_stream);
    free_async(address, gpu.driver_stream);
  })));
  // The driver's pool gives unused memory back at each wait. A live block keeps it cached, as spry's is.
  DevicePointer held;
  allocate_async(&held, 4096, gpu.driver_stream);
  compare(name, contenders, {5000});
  free_async(held, gpu.driver_stream);
}

// The time that one call and its wait take from all the process's threads together.
double cpu_milliseconds(const Contender &contender) {
  constexpr size_t kCalls = 4;
  const std::clock_t start = std::clock();
  contender.run(kCalls);
  contender.wait();
  return 1e3 * (std::clock() - start) / CLOCKS_PER_SEC / kCalls;
}

class Transfers {
 public:
  void pageable() {
    const auto up =
        gpu_.by_spry(loop([&](size_t) { ok(spry_buffer_write(gpu_.stream, device_, values_.data(), kBytes)); }));
    const auto down =
        gpu_.by_spry(loop([&](size_t) { ok(spry_buffer_to_host(gpu_.stream, device_, back_.data(), kBytes)); }));
    check_round_trip(up, down, back_.data());
    compare_rates("transfer.pageable", up, down, values_.data(), back_.data());
  }

  void pinned() {
    Buffer shared;
    ok(spry_buffer_create_shared(gpu_.stream, SPRY_FLOAT32, &kCount, 1, shared.out()));
    void *data;
    ok(spry_buffer_data(shared, SPRY_ACCESS_WRITE, &data));
    std::memcpy(data, values_.data(), kBytes);
    const auto up = gpu_.by_spry(loop([&](size_t) { ok(spry_copy(gpu_.stream, shared, device_)); }));
    const auto down = gpu_.by_spry(loop([&](size_t) { ok(spry_copy(gpu_.stream, device_, shared)); }));
    check_round_trip(up, down, data);

    const PageLockedArray locked(kCount);
    std::memcpy(locked.data, values_.data(), kBytes);
    compare_rates("transfer.pinned", up, down, locked.data, locked.data);
  }

 private:
  void check_round_trip(const Contender &up, const Contender &down, void *destination) const {
    poison(gpu_.stream, device_);
    up.run(1);
    up.wait();
    check_results(
        {down}, 1, [&] { std::memset(destination, 0xff, kBytes); },
        [&] { return std::memcmp(destination, values_.data(), kBytes) == 0; });
  }

  void compare_rates(const std::string &name, const Contender &up, const Contender &down, const void *source,
                     void *destination) const {
    const auto driver_up = [&](size_t) { gpu_.driver.upload(peer_.address, source, kBytes, gpu_.driver_stream); };
    const auto driver_down = [&](size_t) {
      gpu_.driver.download(destination, peer_.address, kBytes, gpu_.driver_stream);
    };
    const Contenders contenders = {up, gpu_.by_driver(loop(driver_up)), down, gpu_.by_driver(loop(driver_down))};
    const auto times = measure(contenders, {1, 7});
    for (size_t c = 0; c < contenders.size(); c++) {
      const std::string direction = name + (c < 2 ? ".up" : ".down");
      emit(direction, contenders[c].name, kBytes / times[c] / 1e3, "GB/s");
      emit(direction + ".cpu", contenders[c].name, cpu_milliseconds(contenders[c]), "ms");
    }
  }

  static constexpr int64_t kCount = 1 << 26;
  static constexpr size_t kBytes = kCount * sizeof(float);
  const Gpu &gpu_ = Gpu::get();
  const Floats values_ = random_floats(kCount);
  Floats back_ = Floats(kCount);
  const Buffer device_ = allocate(gpu_.stream, SPRY_FLOAT32, {kCount});
  const DeviceArray peer_{values_};
};

}  // namespace

void cuda_memory() {
  run_case("allocate", allocation);
  Transfers transfers;
  run_case("transfer.pageable", [&](const std::string &) { transfers.pageable(); });
  run_case("transfer.pinned", [&](const std::string &) { transfers.pinned(); });
}
