// What the traversals need from the CPU, where a block is a run of items and one call runs a range of blocks.
#define SPRY_EXPORT extern "C" __attribute__((visibility("default")))
#define SPRY_REPORT_ACCUMULATOR(type) SPRY_EXPORT const unsigned long long spry__accumulator = sizeof(type);

#ifdef __clang__
#define SPRY_VECTORISE _Pragma("clang loop vectorize(assume_safety)")
#else
#define SPRY_VECTORISE _Pragma("GCC ivdep")
#endif

// A loop over elements, which the compiler may vectorise without a proof if the variant says that they are independent.
#define SPRY_EACH(V, k, first, end, ...)                            \
  if constexpr (V::independent) {                                   \
    SPRY_VECTORISE for (Index k = first; k < end; k++) __VA_ARGS__; \
  } else {                                                          \
    for (Index k = first; k < end; k++) __VA_ARGS__;                \
  }

namespace spry {

SPRY_FN void flip_bits(unsigned char *byte, unsigned mask) { __atomic_fetch_xor(byte, mask, __ATOMIC_RELAXED); }

// Sets a word that is still 0, and says whether this thread was the one that did.
SPRY_FN bool claim(unsigned long long *word, unsigned long long value) { return __sync_bool_compare_and_swap(word, 0ull, value); }

}  // namespace spry
