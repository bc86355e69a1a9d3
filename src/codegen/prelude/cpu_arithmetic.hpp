// Math functions that come down to a few instructions.
#define SPRY_BUILTIN_1(name)                                             \
  SPRY_DEFAULT float name##f(float x) { return __builtin_##name##f(x); } \
  SPRY_DEFAULT double name(double x) { return __builtin_##name(x); }

SPRY_BUILTIN_1(fabs)
SPRY_BUILTIN_1(sqrt)
SPRY_BUILTIN_1(floor)
SPRY_BUILTIN_1(ceil)
SPRY_BUILTIN_1(trunc)
SPRY_BUILTIN_1(rint)
SPRY_BUILTIN_1(nearbyint)

SPRY_DEFAULT float copysignf(float x, float y) { return __builtin_copysignf(x, y); }
SPRY_DEFAULT double copysign(double x, double y) { return __builtin_copysign(x, y); }
SPRY_DEFAULT float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
SPRY_DEFAULT double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
SPRY_DEFAULT float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
SPRY_DEFAULT double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
SPRY_DEFAULT float fdividef(float x, float y) { return x / y; }

// The builtins for these become library calls. Adding the number just below one half rounds ties away from zero.
SPRY_DEFAULT float roundf(float x) { return __builtin_truncf(x + __builtin_copysignf(0x1.fffffep-2f, x)); }
SPRY_DEFAULT double round(double x) { return __builtin_trunc(x + __builtin_copysign(0x1.fffffffffffffp-2, x)); }
SPRY_DEFAULT float fminf(float x, float y) { return (x < y) | (y != y) ? x : y; }
SPRY_DEFAULT double fmin(double x, double y) { return (x < y) | (y != y) ? x : y; }
SPRY_DEFAULT float fmaxf(float x, float y) { return (x > y) | (y != y) ? x : y; }
SPRY_DEFAULT double fmax(double x, double y) { return (x > y) | (y != y) ? x : y; }

SPRY_DEFAULT bool isnan(float x) { return x != x; }
SPRY_DEFAULT bool isnan(double x) { return x != x; }
SPRY_DEFAULT bool isinf(float x) { return __builtin_fabsf(x) == __builtin_inff(); }
SPRY_DEFAULT bool isinf(double x) { return __builtin_fabs(x) == __builtin_inf(); }
SPRY_DEFAULT bool isfinite(float x) { return __builtin_fabsf(x) < __builtin_inff(); }
SPRY_DEFAULT bool isfinite(double x) { return __builtin_fabs(x) < __builtin_inf(); }
SPRY_DEFAULT bool signbit(float x) { return spry::reinterpreted<int>(x) < 0; }
SPRY_DEFAULT bool signbit(double x) { return spry::reinterpreted<long long>(x) < 0; }

SPRY_DEFAULT float nanf(const char *) { return __builtin_nanf(""); }
SPRY_DEFAULT double nan(const char *) { return __builtin_nan(""); }
SPRY_DEFAULT long labs(long x) { return x < 0 ? -x : x; }
SPRY_DEFAULT long long llabs(long long x) { return x < 0 ? -x : x; }
SPRY_DEFAULT unsigned umin(unsigned x, unsigned y) { return x < y ? x : y; }
SPRY_DEFAULT unsigned umax(unsigned x, unsigned y) { return x > y ? x : y; }
SPRY_DEFAULT long long llmin(long long x, long long y) { return x < y ? x : y; }
SPRY_DEFAULT long long llmax(long long x, long long y) { return x > y ? x : y; }
SPRY_DEFAULT unsigned long long ullmin(unsigned long long x, unsigned long long y) { return x < y ? x : y; }
SPRY_DEFAULT unsigned long long ullmax(unsigned long long x, unsigned long long y) { return x > y ? x : y; }

#define SPRY_TO_INTEGER(Integer, name, rounding)                              \
  SPRY_DEFAULT Integer name##f(float x) { return (Integer)(rounding##f(x)); } \
  SPRY_DEFAULT Integer name(double x) { return (Integer)(rounding(x)); }      \
  SPRY_DEFAULT Integer name(float x) { return name##f(x); }

SPRY_TO_INTEGER(long, lrint, rint)
SPRY_TO_INTEGER(long long, llrint, rint)
SPRY_TO_INTEGER(long, lround, round)
SPRY_TO_INTEGER(long long, llround, round)
