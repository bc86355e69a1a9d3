// The operators of `min` and `max`, in which a NaN wins, and a sum that is never contracted with a product.
namespace spry {

template <class T> SPRY_FN T least_or_nan(T a, T b) { return b <= a || b != b ? b : a; }
template <class T> SPRY_FN T greatest_or_nan(T a, T b) { return b >= a || b != b ? b : a; }

#if defined(__CUDACC_RTC__) && defined(__CUDA_ARCH__)
SPRY_FN float rounded_sum(float a, float b) { return __fadd_rn(a, b); }
SPRY_FN double rounded_sum(double a, double b) { return __dadd_rn(a, b); }
#else
template <class T> SPRY_FN T rounded_sum(T a, T b) { return a + b; }
#endif

#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
SPRY_FN float least_or_nan(float a, float b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
SPRY_FN float greatest_or_nan(float a, float b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#endif

}  // namespace spry
