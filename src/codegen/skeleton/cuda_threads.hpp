// What the traversals need from CUDA.
#define SPRY_BOUNDS(threads) __launch_bounds__(threads)
#define SPRY_KERNEL(name, Block) extern "C" __global__ void SPRY_BOUNDS(Block::threads) name(const Block spry_p)
// A kernel with few enough registers that `resident_blocks` run on a multiprocessor at once.
#define SPRY_LEAN_KERNEL(name, Block) \
  extern "C" __global__ void __launch_bounds__(Block::threads, Block::resident_blocks) name(const Block spry_p)
#define SPRY_SHARED __shared__
#define SPRY_REPORT_ACCUMULATOR(type) __device__ char spry__accumulator[sizeof(type)];

namespace spry {

SPRY_FN unsigned thread_index() { return threadIdx.x; }
SPRY_FN unsigned block_index() { return blockIdx.x; }
SPRY_FN void barrier() { __syncthreads(); }

// Lets the next kernel be set up while this one runs, and waits until the one before has ended.
SPRY_FN void await_predecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;\n\tgriddepcontrol.wait;" ::: "memory");
#endif
}

// Sets a flag in host memory, behind all that this block has written.
SPRY_FN void publish(unsigned *flag) {
#if __CUDA_ARCH__ >= 700
  asm volatile("st.release.sys.u32 [%0], 1;" ::"l"(flag) : "memory");
#else
  __threadfence_system();
  *(volatile unsigned *)flag = 1;
#endif
}

// The same value, as the result of a statement that the compiler neither moves nor looks into.
SPRY_FN float pinned(float x) { asm volatile("" : "+f"(x)); return x; }
SPRY_FN double pinned(double x) { asm volatile("" : "+d"(x)); return x; }
template <class T> SPRY_FN T pinned(T x) { asm volatile("" : "+h"(x.bits)); return x; }
template <class T> SPRY_FN T pinned_complex(T z) { return {pinned(z.real()), pinned(z.imag())}; }

SPRY_FN unsigned high_product(unsigned a, unsigned b) { return __umulhi(a, b); }
SPRY_FN unsigned long long high_product(unsigned long long a, unsigned long long b) { return __umul64hi(a, b); }
SPRY_FN int leading_zeros(unsigned x) { return __clz(x); }
SPRY_FN int leading_zeros(unsigned long long x) { return __clzll(x); }
SPRY_FN unsigned funnel_right(unsigned low, unsigned high, unsigned bits) { return __funnelshift_r(low, high, bits); }

SPRY_FN void flip_bits(unsigned char *byte, unsigned mask) {
  unsigned within = (size_t)byte & 3;
  atomicXor((unsigned *)(byte - within), mask << 8 * within);
}

// Sets a word that is still 0, and says whether this thread was the one that did.
SPRY_FN bool claim(unsigned long long *word, unsigned long long value) { return atomicCAS(word, 0ull, value) == 0; }

}  // namespace spry
