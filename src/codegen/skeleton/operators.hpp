// The operators of `min` and `max`, in which a NaN wins, and arithmetic that is never contracted with another step's.
namespace spry {

template <class T> SPRY_FN T least_or_nan(T a, T b) { return b <= a || b != b ? b : a; }
template <class T> SPRY_FN T greatest_or_nan(T a, T b) { return b >= a || b != b ? b : a; }

#if defined(__CUDACC_RTC__) && defined(__CUDA_ARCH__)
#define SPRY_ROUNDED(name, sign, for_float, for_double)                             \
  template <class A, class B> SPRY_FN auto name(A a, B b) {                         \
    if constexpr (same_type<decltype(a sign b), float>) return for_float(a, b);     \
    else if constexpr (same_type<decltype(a sign b), double>) return for_double(a, b); \
    else return a sign b;                                                           \
  }

__device__ __noinline__ inline float plain_quotient(float a, float b) { return a / b; }

// The steps of the card's own division, which rounds correctly. Here the compiler can do all that depends on `b` alone
// once for many `a`. Near the ends of the range the remainder would not be exact, and a NaN also fails the comparison.
SPRY_FN float quotient_by_uniform(float a, float b) {
  const float guess = __fdividef(1, fabsf(b) > 0x1p-100f && fabsf(b) < 0x1p100f ? b : __int_as_float(-1));
  const float inverse = fmaf(guess, fmaf(-b, guess, 1), guess), rough = __fmul_rn(a, inverse);
  const float quotient = fmaf(inverse, fmaf(-b, rough, a), rough);
  return fabsf(quotient) >= fmaf(fabsf(inverse), 0x1p-100f, 0x1p-100f) ? quotient : plain_quotient(a, b);
}
#else
#define SPRY_ROUNDED(name, sign, ...) \
  template <class A, class B> SPRY_FN auto name(A a, B b) { return a sign b; }
#endif

SPRY_ROUNDED(rounded_sum, +, __fadd_rn, __dadd_rn)
SPRY_ROUNDED(rounded_difference, -, __fsub_rn, __dsub_rn)
SPRY_ROUNDED(rounded_product, *, __fmul_rn, __dmul_rn)
template <class A, class B> SPRY_FN auto quotient_by_uniform(A a, B b) { return a / b; }

#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
SPRY_FN float least_or_nan(float a, float b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
SPRY_FN float greatest_or_nan(float a, float b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#endif

}  // namespace spry
