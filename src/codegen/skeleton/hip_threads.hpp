// What the traversals need from HIP. The builtins, unlike threadIdx, add no hidden kernel arguments.
#define SPRY_KERNEL(name, Block) extern "C" __global__ void __launch_bounds__(Block::threads) name(const Block spry_p)
#define SPRY_LEAN_KERNEL SPRY_KERNEL
#define SPRY_SHARED __shared__
#define SPRY_REPORT_ACCUMULATOR(type) __device__ char spry__accumulator[sizeof(type)];

namespace spry {

SPRY_FN unsigned thread_index() { return __builtin_amdgcn_workitem_id_x(); }
SPRY_FN unsigned block_index() { return __builtin_amdgcn_workgroup_id_x(); }
SPRY_FN void barrier() { __syncthreads(); }
SPRY_FN void await_predecessor() {}
SPRY_FN void publish(unsigned *flag) { __atomic_store_n(flag, 1u, __ATOMIC_RELEASE); }

template <class T> SPRY_FN T pinned(T x) { asm volatile("" : "+v"(x)); return x; }

SPRY_FN unsigned high_product(unsigned a, unsigned b) { return __umulhi(a, b); }
SPRY_FN unsigned long long high_product(unsigned long long a, unsigned long long b) { return __umul64hi(a, b); }
SPRY_FN int leading_zeros(unsigned x) { return __clz(x); }
SPRY_FN int leading_zeros(unsigned long long x) { return __clzll(x); }
SPRY_FN unsigned funnel_right(unsigned low, unsigned high, unsigned bits) {
  return __builtin_amdgcn_alignbit(high, low, bits);
}

SPRY_FN void flip_bits(unsigned char *byte, unsigned mask) {
  unsigned within = (size_t)byte & 3;
  atomicXor((unsigned *)(byte - within), mask << 8 * within);
}

// Sets a word that is still 0, and says whether this thread was the one that did.
SPRY_FN bool claim(unsigned long long *word, unsigned long long value) { return atomicCAS(word, 0ull, value) == 0; }

}  // namespace spry
