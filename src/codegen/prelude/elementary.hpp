// The common transcendental functions, for integers, 16-bit floats and mixed arguments.
SPRY_OVERLOAD(exp, 1)
SPRY_OVERLOAD(exp2, 1)
SPRY_OVERLOAD(exp10, 1)
SPRY_OVERLOAD(expm1, 1)
SPRY_OVERLOAD(log, 1)
SPRY_OVERLOAD(log2, 1)
SPRY_OVERLOAD(log10, 1)
SPRY_OVERLOAD(log1p, 1)
SPRY_OVERLOAD(sin, 1)
SPRY_OVERLOAD(cos, 1)
SPRY_OVERLOAD(tanh, 1)
SPRY_OVERLOAD(erf, 1)
SPRY_OVERLOAD(atan, 1)
SPRY_OVERLOAD(atan2, 2)
SPRY_OVERLOAD(hypot, 2)

// Before 12.3, NVRTC's own pow with a whole exponent does not link, and only another name gets past it.
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1203
template <class = void> SPRY_FN double spry_pow(double x, double y) { return pow(x, y); }
#define pow spry_pow
#define SPRY_RENAMED_pow
#endif
SPRY_OVERLOAD(pow, 2)
