// CUDA's intrinsics for one thread. Those of a warp or a block have no meaning on the CPU.
SPRY_DEFAULT float __sinf(float x) { return sinf(x); }
SPRY_DEFAULT float __cosf(float x) { return cosf(x); }
SPRY_DEFAULT float __tanf(float x) { return sinf(x) / cosf(x); }
SPRY_DEFAULT void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
SPRY_DEFAULT float __expf(float x) { return expf(x); }
SPRY_DEFAULT float __exp10f(float x) { return exp10f(x); }
SPRY_DEFAULT float __logf(float x) { return logf(x); }
SPRY_DEFAULT float __log2f(float x) { return log2f(x); }
SPRY_DEFAULT float __log10f(float x) { return log10f(x); }
SPRY_DEFAULT float __tanhf(float x) { return tanhf(x); }
SPRY_DEFAULT float __powf(float x, float y) { return exp2f(y * log2f(x)); }
SPRY_DEFAULT float __fdividef(float x, float y) { return x / y; }
SPRY_DEFAULT float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
SPRY_DEFAULT float __frsqrt_rn(float x) { return float(rsqrt(double(x))); }

namespace spry::intrinsics {

// Hides where a value came from, so that its operation is not fused with another.
template <class T> SPRY_FN T opaque(T x) {
  __asm__("" : "+m"(x));
  return x;
}

}  // namespace spry::intrinsics

#define SPRY_ROUNDED_TO_NEAREST(T, letter)                                                                          \
  SPRY_DEFAULT T __##letter##add_rn(T x, T y) { return spry::intrinsics::opaque(x) + spry::intrinsics::opaque(y); } \
  SPRY_DEFAULT T __##letter##sub_rn(T x, T y) { return __##letter##add_rn(x, -y); }                                 \
  SPRY_DEFAULT T __##letter##mul_rn(T x, T y) { return spry::intrinsics::opaque(x * y); }                           \
  SPRY_DEFAULT T __##letter##div_rn(T x, T y) { return x / spry::intrinsics::opaque(y); }                           \
  SPRY_DEFAULT T __##letter##rcp_rn(T x) { return 1 / x; }                                                          \
  SPRY_DEFAULT T __##letter##sqrt_rn(T x) { return sqrt(x); }

SPRY_ROUNDED_TO_NEAREST(float, f)
SPRY_ROUNDED_TO_NEAREST(double, d)
SPRY_DEFAULT float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
SPRY_DEFAULT double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

#define SPRY_CONVERSIONS(T, Integer, name)                                                    \
  SPRY_DEFAULT Integer __##T##2##name##_rn(T x) { return spry::saturate<Integer>(rint(x)); }  \
  SPRY_DEFAULT Integer __##T##2##name##_rz(T x) { return spry::saturate<Integer>(trunc(x)); } \
  SPRY_DEFAULT Integer __##T##2##name##_rd(T x) { return spry::saturate<Integer>(floor(x)); } \
  SPRY_DEFAULT Integer __##T##2##name##_ru(T x) { return spry::saturate<Integer>(ceil(x)); }  \
  SPRY_DEFAULT T __##name##2##T##_rn(Integer x) { return T(x); }

SPRY_CONVERSIONS(float, int, int)
SPRY_CONVERSIONS(float, unsigned, uint)
SPRY_CONVERSIONS(float, long long, ll)
SPRY_CONVERSIONS(float, unsigned long long, ull)
SPRY_CONVERSIONS(double, int, int)
SPRY_CONVERSIONS(double, unsigned, uint)
SPRY_CONVERSIONS(double, long long, ll)
SPRY_CONVERSIONS(double, unsigned long long, ull)
SPRY_DEFAULT float __double2float_rn(double x) { return float(x); }

SPRY_DEFAULT int __float_as_int(float x) { return spry::reinterpreted<int>(x); }
SPRY_DEFAULT unsigned __float_as_uint(float x) { return spry::bits_of(x); }
SPRY_DEFAULT float __int_as_float(int x) { return spry::reinterpreted<float>(x); }
SPRY_DEFAULT float __uint_as_float(unsigned x) { return spry::float_from_bits(x); }
SPRY_DEFAULT long long __double_as_longlong(double x) { return spry::reinterpreted<long long>(x); }
SPRY_DEFAULT double __longlong_as_double(long long x) { return spry::reinterpreted<double>(x); }
SPRY_DEFAULT int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
SPRY_DEFAULT int __double2loint(double x) { return int(__double_as_longlong(x)); }
SPRY_DEFAULT double __hiloint2double(int high, int low) {
  return spry::reinterpreted<double>((unsigned long long)high << 32 | unsigned(low));
}

SPRY_DEFAULT int __popc(unsigned x) { return __builtin_popcount(x); }
SPRY_DEFAULT int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
SPRY_DEFAULT int __clz(int x) { return x ? __builtin_clz(x) : 32; }
SPRY_DEFAULT int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
SPRY_DEFAULT int __ffs(int x) { return __builtin_ffs(x); }
SPRY_DEFAULT int __ffsll(long long x) { return __builtin_ffsll(x); }
SPRY_DEFAULT unsigned __brev(unsigned x) {
  x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
  x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
  return __builtin_bswap32((x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu));
}
SPRY_DEFAULT unsigned long long __brevll(unsigned long long x) {
  return (unsigned long long)__brev(unsigned(x)) << 32 | __brev(unsigned(x >> 32));
}
SPRY_DEFAULT unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (int k = 0; k < 4; k++) result |= unsigned(bytes >> 8 * (selectors >> 4 * k & 7) & 0xff) << 8 * k;
  return result;
}
SPRY_DEFAULT unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return unsigned(((unsigned long long)high << 32 | low) << (shift & 31) >> 32);
}
SPRY_DEFAULT unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return unsigned(((unsigned long long)high << 32 | low) >> (shift & 31));
}

SPRY_DEFAULT int __mul24(int x, int y) { return (int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8); }
SPRY_DEFAULT unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffffu) * (y & 0xffffffu); }
SPRY_DEFAULT int __mulhi(int x, int y) { return int((long long)x * y >> 32); }
SPRY_DEFAULT unsigned __umulhi(unsigned x, unsigned y) { return unsigned((unsigned long long)x * y >> 32); }
SPRY_DEFAULT long long __mul64hi(long long x, long long y) { return (long long)((__int128)x * y >> 64); }
SPRY_DEFAULT unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned long long)((unsigned __int128)x * y >> 64);
}
SPRY_DEFAULT unsigned __sad(int x, int y, unsigned z) { return (x > y ? unsigned(x) - y : unsigned(y) - x) + z; }
SPRY_DEFAULT unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x > y ? x - y : y - x) + z; }

template <class T> SPRY_FN T __ldg(const T *address) { return *address; }
SPRY_DEFAULT void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
