// What CUDA has built in for threads and blocks, and the way into a kernel.
#include "interface.hpp"

namespace emulated {

static __thread const Position *here;

template <class... P> constexpr Entry layout() {
  Entry entry{nullptr, sizeof...(P), {}, {}};
  const unsigned sizes[] = {sizeof(P)..., 0}, alignments[] = {alignof(P)..., 0};
  for (unsigned k = 0, end = 0; k < sizeof...(P); k++) {
    entry.offsets[k] = (end + alignments[k] - 1) / alignments[k] * alignments[k];
    entry.sizes[k] = sizes[k];
    end = entry.offsets[k] + sizes[k];
  }
  return entry;
}

template <auto kernel, class... P> constexpr Entry entry_of(void (*)(P...)) {
  Entry entry = layout<P...>();
  entry.run = [](const Position *position, const char *arguments) {
    static constexpr Entry parameters = layout<P...>();
    // Braces fix the order in which the offsets are taken.
    struct Call {
      Call(const P &...values) { kernel(values...); }
    };
    unsigned next = 0;
    here = position;
    Call{*(const P *)(arguments + parameters.offsets[next++])...};
  };
  return entry;
}

}  // namespace emulated

#define STAND_IN_EXPORT __attribute__((visibility("default")))
#define STAND_IN_ENTRY(name) STAND_IN_ENTRY_AS(name, name)
#define STAND_IN_ENTRY_AS(name, ...)                                           \
  extern "C" STAND_IN_EXPORT constexpr emulated::Entry stand_in_entry_##name = \
      emulated::entry_of<__VA_ARGS__>(__VA_ARGS__);

#define __global__ STAND_IN_EXPORT
#define __launch_bounds__(...)
#define __shared__ static __thread
#define threadIdx (emulated::here->thread)
#define blockIdx (emulated::here->block)
#define blockDim (emulated::here->threads)
#define gridDim (emulated::here->blocks)

inline void __syncthreads() { emulated::here->barrier(); }
inline long long clock64() { return emulated::here->clock(); }
inline void __trap() { __builtin_trap(); }
