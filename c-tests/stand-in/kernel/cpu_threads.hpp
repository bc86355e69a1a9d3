// Takes the place of the generated source's cuda_threads.hpp.
#define SPRY_KERNEL(name, Block) SPRY_KERNEL_NAMED(name, Block)
#define SPRY_KERNEL_NAMED(name, Block)          \
  extern "C" __global__ void name(const Block); \
  STAND_IN_ENTRY(name)                          \
  extern "C" void name(const Block spry_p)
#define SPRY_LEAN_KERNEL SPRY_KERNEL
#define SPRY_SHARED __shared__
#define SPRY_REPORT_ACCUMULATOR(...)                           \
  extern "C" {                                                 \
  STAND_IN_EXPORT char spry__accumulator[sizeof(__VA_ARGS__)]; \
  }

namespace spry {

SPRY_FN unsigned thread_index() { return threadIdx.x; }
SPRY_FN unsigned block_index() { return blockIdx.x; }
SPRY_FN void barrier() { __syncthreads(); }
SPRY_FN void await_predecessor() {}
SPRY_FN void publish(unsigned *flag) { __atomic_store_n(flag, 1, __ATOMIC_SEQ_CST); }

template <class T> SPRY_FN T pinned(T x) { return x; }
template <class T> SPRY_FN T pinned_complex(T z) { return z; }

SPRY_FN unsigned high_product(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
SPRY_FN unsigned long long high_product(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
SPRY_FN int leading_zeros(unsigned x) { return x ? __builtin_clz(x) : 32; }
SPRY_FN int leading_zeros(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }
SPRY_FN unsigned funnel_right(unsigned low, unsigned high, unsigned bits) {
  return ((unsigned long long)high << 32 | low) >> (bits & 31);
}
SPRY_FN void flip_bits(unsigned char *byte, unsigned mask) { __atomic_fetch_xor(byte, mask, __ATOMIC_RELAXED); }

// Sets a word that is still 0, and says whether this thread was the one that did.
SPRY_FN bool claim(unsigned long long *word, unsigned long long value) { return __sync_bool_compare_and_swap(word, 0ull, value); }

}  // namespace spry
