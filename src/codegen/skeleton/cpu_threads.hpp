// What the traversals need from the CPU, where a block is a run of items and one call runs a range of blocks.
#define SPRY_EXPORT extern "C" __attribute__((visibility("default")))
#define SPRY_REPORT_ACCUMULATOR(type) SPRY_EXPORT const unsigned long long spry__accumulator = sizeof(type);

// Elements are independent unless a raw argument is written.
#if SPRY_WRITES_RAW
#define SPRY_INDEPENDENT
#elif defined(__clang__)
#define SPRY_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define SPRY_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace spry {

SPRY_FN void flip_bits(unsigned char *byte, unsigned mask) { __atomic_fetch_xor(byte, mask, __ATOMIC_RELAXED); }

}  // namespace spry
