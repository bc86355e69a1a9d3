// Sixteen threads call shared functions on changing shapes, and check every result. Host and device memory must level
// off. SPRY_STRESS_SECONDS says for how long (default 2).
#include "support/check.hpp"

#include <spry_array.hpp>

#include <atomic>
#include <chrono>
#include <fstream>
#include <malloc.h>
#include <random>
#include <thread>
#include <unistd.h>

using spry::Array;
using Functions = std::vector<spry::Function<Array>>;
using Clock = std::chrono::steady_clock;

constexpr int threads = 16, phases = 10;
constexpr int64_t widths[] = {64, 400};

// Each gives back its input, which holds whole numbers that rise along each row, by a route of its own.
static Functions identities() {
  return {
      spry::compile([](Array x) { return log(softmax(x / 64, -1)) * 64 + logsumexp(x / 64, -1, true) * 64; }),
      spry::compile([](Array x) { return irfft(rfft(x * 2) * 0.5); }),
      spry::compile([](Array x) { return sort(flip(x, -1)); }),
      spry::compile([](Array x) { return diff(cumulative_sum(x, -1), -1, 1, 0); }),
      spry::compile([](Array x) {
        return spry::while_loop([&](Array y) { return any(y < x); }, [](Array y) { return y + 1; }, x - 3);
      }),
  };
}

static bool call_once(const spry::Function<Array> &function, int64_t rows, int64_t width) {
  std::vector<float> values(rows * width);
  for (size_t k = 0; k < values.size(); k++) values[k] = float(k % width + k / width % 7);
  const auto got = function(spry::asarray(values, {rows, width})).to_vector<float>();
  const auto is_near = [](float a, float b) { return std::abs(a - b) < 0.01f; };
  return std::equal(got.begin(), got.end(), values.begin(), values.end(), is_near);
}

// There are more shapes than a function keeps traces, so those keep coming and going.
static int64_t most_rows() { return quick() ? 12 : 300; }

static long run_phase(const Functions &functions, double seconds) {
  std::atomic<long> calls = 0;
  std::vector<std::thread> all;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  const auto work = [&](std::mt19937 random) {
    try {
      const spry::Stream stream;
      const spry::UseStream use(stream);
      do {
        const size_t function = random() % functions.size();
        const int64_t rows = 2 + random() % most_rows(), width = widths[random() % std::size(widths)];
        CHECKF(call_once(functions[function], rows, width), "function %zu on %d x %d", function, int(rows), int(width));
      } while (calls++, Clock::now() < end && !failures());
    } catch (const std::exception &error) {
      CHECKF(false, "exception: %s", error.what());
    }
  };
  for (int k = 0; k < threads; k++) all.emplace_back(work, std::mt19937(random_bits()));
  for (auto &thread : all) thread.join();
  return calls;
}

static int64_t resident_bytes() {
  malloc_trim(0);
  int64_t size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

static void sixteen_threads_on_changing_shapes() {
  const char *chosen = getenv("SPRY_STRESS_SECONDS");
  const double seconds = chosen && *chosen ? atof(chosen) : 2;
  const spry::Stream stream;
  const spry::UseStream use(stream);
  const Functions functions = identities();
  // This compiles the kernels, and fills each function's cache of traces.
  for (int64_t rows = 2; rows < most_rows() + 2; rows += quick() ? 1 : 4) {
    for (const auto &function : functions) {
      for (const int64_t width : widths) CHECK(call_once(function, rows, width));
    }
  }
  int64_t host[phases], device[phases];
  for (int phase = 0; phase < phases && !failures(); phase++) {
    const long calls = run_phase(functions, seconds / phases);
    host[phase] = resident_bytes(), device[phase] = counter("memory.bytes_reserved");
    printf("%ld calls; KiB resident %ld, reserved %ld\n", calls, long(host[phase] >> 10), long(device[phase] >> 10));
  }
  // A sanitizer holds freed memory back.
  if (failures() || getenv("SPRY_TEST_SANITIZER") || getenv("SPRY_TEST_EMULATOR")) return;
  CHECK(host[phases - 1] - host[phases / 2] < 48 << 20);
  CHECK(device[phases - 1] - device[phases / 2] < 48 << 20);
}

TEST_MAIN(GUARDED(sixteen_threads_on_changing_shapes))
