// The common transcendental functions, in forms that vectorise. In float most are inline and branch-free, within
// 4 ulp; the polynomials are minimax fits on the stated ranges. The rest come from the C library.
namespace spry::elementary {

constexpr float infinity = __builtin_inff();
// A small float plus this is rounded to an integer, which the sum holds in its low bits.
constexpr float rounder = 0x1.8p23f;

// For low < 0 < high. A NaN becomes a bound. Done on the bits, since g++ turns comparisons of floats into branches.
SPRY_FN float clamp(float x, float low, float high) {
  unsigned bits = bits_of(x), least = bits_of(low);
  bits = bits < least ? bits : least;
  int above_low = int(bits), most = int(bits_of(high));
  int within = above_low < most ? above_low : most;
  return float_from_bits(within);
}

// `result`, or a NaN if x is one.
SPRY_FN float keep_nan(float x, float result) { return float_from_bits(bits_of(result) | -unsigned(x != x)); }

// Horner's rule, with the constant term first.
SPRY_FN float polynomial(float, float constant) { return constant; }
template <class... Higher> SPRY_FN float polynomial(float x, float constant, Higher... higher) {
  return multiply_add(x, polynomial(x, higher...), constant);
}

// (e^r - 1) / r for |r| <= ln(2) / 2. The terms are paired to shorten the chain of dependent operations.
SPRY_FN float expm1_over(float r) {
  return polynomial(r * r, polynomial(r, 1, 0.49999997f), polynomial(r, 0.16666543f, 0.0416672f),
                    polynomial(r, 0.008366538f, 0.0013882515f));
}

// 2^k for the integer k nearest to x * factor, as two factors so that results overflow and underflow gradually.
struct power_of_two {
  float k, first, second;
  SPRY_FN power_of_two(float x, float factor) {
    float biased = multiply_add(x, factor, rounder + 254);
    unsigned half = bits_of(biased) >> 1 << 23;
#if defined(__ASSOCIATIVE_MATH__) || defined(__clang__)
    // Under a user's -ffast-math, or flags that clang does not announce, the subtraction would cancel the addition.
    k = float(int(bits_of(biased) - bits_of(rounder + 254)));
#else
    k = biased - (rounder + 254);
#endif
    first = float_from_bits(half);
    second = float_from_bits((bits_of(biased) << 23) - half);
  }
  SPRY_FN float times_exp(float r) const { return multiply_add(r * first, expm1_over(r), first) * second; }
};

// x - k (high + low). `high` is short, so that its product with k is exact.
SPRY_FN float minus_multiple(float x, float k, float high, float low) {
  return multiply_add(k, -low, multiply_add(k, -high, x));
}
SPRY_FN float minus_ln2_times(float x, float k) { return minus_multiple(x, k, 0.693145752f, 1.42860677e-6f); }

// x = 2^k (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), and log(1 + f) = f + f^2 quadratic.
struct logarithm {
  float x, k, f, quadratic;
  SPRY_FN explicit logarithm(float value) : x(value) {
    bool subnormal = x < 0x1p-126f;
    unsigned shifted = bits_of(subnormal ? x * 0x1p24f : x) - 0x3f3504f3u;
    k = float(int(shifted) >> 23) - (subnormal ? 24.f : 0.f);
    f = float_from_bits((shifted & 0x7fffffu) + 0x3f3504f3u) - 1;
    float tail = polynomial(f, 0.14201748f, -0.1316022f, 0.12761673f, -0.07634518f);
    quadratic = polynomial(f, -0.5f, 0.3333333f, -0.25000823f, 0.20001227f, -0.16623352f, tail);
  }
  // log(1 + f) - f + other.
  SPRY_FN float rest_plus(float other) const { return multiply_add(f * f, quadratic, other); }
  SPRY_FN float or_special(float usual) const {
    float special = x == 0 ? -infinity : x < 0 ? __builtin_nanf("") : x;
    return (x > 0) & (x < infinity) ? usual : special;
  }
};

// For x in [0, 1].
SPRY_FN float small_atan(float x) {
  float z = x * x;
  float tail = polynomial(z, -0.075521894f, 0.043211564f, -0.016367745f, 0.002920646f);
  return multiply_add(x * z, polynomial(z, -0.33333153f, 0.19993773f, -0.14211053f, 0.106659934f, tail), x);
}

}  // namespace spry::elementary

SPRY_DEFAULT float expf(float given) {
  using namespace spry::elementary;
  float x = clamp(given, -105, 89);
  power_of_two scale(x, 1.44269504f);
  return keep_nan(given, scale.times_exp(minus_ln2_times(x, scale.k)));
}
SPRY_DEFAULT float exp2f(float given) {
  using namespace spry::elementary;
  float x = clamp(given, -152, 129);
  power_of_two scale(x, 1);
  return keep_nan(given, scale.times_exp((x - scale.k) * 0.693147181f));
}
SPRY_DEFAULT float exp10f(float given) {
  using namespace spry::elementary;
  float x = clamp(given, -46, 39);
  power_of_two scale(x, 3.32192809f);
  return keep_nan(given, scale.times_exp(minus_multiple(x, scale.k, 0.301025391f, 4.60503898e-6f) * 2.30258509f));
}
SPRY_DEFAULT float expm1f(float given) {
  using namespace spry::elementary;
  float x = clamp(given, -20, 89);
  power_of_two scale(x, 1.44269504f);
  float r = minus_ln2_times(x, scale.k);
  // 2^k (e^r - 1) + (2^k - 1), with the second factor of 2^k taken out.
  float inverse = spry::float_from_bits(0x7f000000u - spry::bits_of(scale.second));
  float result = spry::multiply_add(r * expm1_over(r), scale.first, scale.first - inverse) * scale.second;
  return keep_nan(given, __builtin_copysignf(result, x));
}

SPRY_DEFAULT float logf(float x) {
  spry::elementary::logarithm of(x);
  return of.or_special(spry::multiply_add(of.k, 0.693145752f, of.rest_plus(of.k * 1.42860677e-6f) + of.f));
}
SPRY_DEFAULT float log2f(float x) {
  spry::elementary::logarithm of(x);
  return of.or_special(of.rest_plus(of.rest_plus(of.f) * 0.442695041f) + of.f + of.k);
}
SPRY_DEFAULT float log10f(float x) {
  spry::elementary::logarithm of(x);
  float low = spry::multiply_add(of.rest_plus(of.f), 0.434294482f, of.k * 4.60503898e-6f);
  return of.or_special(spry::multiply_add(of.k, 0.301025391f, low));
}
SPRY_DEFAULT float log1pf(float x) {
  spry::elementary::logarithm of(1 + x);
  float lost = (x - (of.x - 1)) / of.x;
  float low = of.rest_plus(spry::multiply_add(of.k, 1.42860677e-6f, lost));
  float usual = spry::multiply_add(of.k, 0.693145752f, low + of.f);
  return of.or_special(__builtin_copysignf(usual, x));
}

SPRY_DEFAULT float tanhf(float x) {
  float t = expm1f(2 * spry::elementary::clamp(__builtin_fabsf(x), -1, 10));
  return spry::elementary::keep_nan(x, __builtin_copysignf(t / (t + 2), x));
}
SPRY_DEFAULT float erff(float x) {
  using namespace spry::elementary;
  float a = clamp(__builtin_fabsf(x), -1, 4), z = a * a, u = a - 1;
  // erf(a) / a - 1 on [0, 1], and log(erfc(a)) on [1, 4].
  float near_tail = polynomial(z, -0.026854444f, 0.005189535f, -0.0008020841f, 7.889119e-05f);
  float near = polynomial(z, 0.12837917f, -0.37612626f, 0.112836f, near_tail);
  float far_tail = polynomial(u, -0.04150069f, 0.009890896f, -0.0018261664f, 0.0001855749f);
  float far = 1 - expf(polynomial(u, -1.8496056f, -2.6389668f, -0.8431183f, far_tail));
  return keep_nan(x, __builtin_copysignf(a < 1 ? spry::multiply_add(a, near, a) : far, x));
}

SPRY_DEFAULT float atan2f(float y, float x) {
  float across = __builtin_fabsf(x), up = __builtin_fabsf(y);
  bool steep = up > across;
  float ratio = (steep ? across : up) / (steep ? up : across);
  // Zero by zero, and infinity by infinity.
  ratio = up == across ? (up == 0 ? 0.f : 1.f) : ratio;
  float angle = spry::elementary::small_atan(ratio);
  angle = steep ? 1.57079633f - angle : angle;
  return __builtin_copysignf(signbit(x) ? 3.14159265f - angle : angle, y);
}
SPRY_DEFAULT float atanf(float x) { return atan2f(x, 1); }
SPRY_DEFAULT float hypotf(float x, float y) {
  float length = float(__builtin_sqrt(spry::multiply_add(double(x), double(x), double(y) * y)));
  return isinf(x) | isinf(y) ? spry::elementary::infinity : length;
}

namespace spry::elementary {
// sin(x + phase * pi). Like a GPU's fast sine, it loses accuracy as x grows.
SPRY_FN float fast_sine(float x, float phase) {
  float whole = __builtin_rintf(multiply_add(x, 0.318309886f, phase)), turns = whole - phase;
  float r = clamp(minus_multiple(x, turns, 3.140625f, 9.67653590e-4f), -1.6f, 1.6f), z = r * r;
  float sine = multiply_add(r * z, polynomial(z, -0.1666666f, 0.008333055f, -0.00019808782f, 2.6038708e-06f), r);
  return keep_nan(x - x, float_from_bits(bits_of(sine) ^ bits_of(whole + rounder) << 31));
}
}  // namespace spry::elementary

#ifdef SPRY_FAST_MATH
SPRY_DEFAULT float sinf(float x) { return spry::elementary::fast_sine(x, 0); }
SPRY_DEFAULT float cosf(float x) { return spry::elementary::fast_sine(x, 0.5f); }
#else
// Reducing a large argument needs a branch, which only the library's vector code can take.
SPRY_LIBMVEC_1(float, sinf)
SPRY_LIBMVEC_1(float, cosf)
SPRY_SINCOS(float, sincosf, sinf, cosf)
#endif

SPRY_LIBMVEC_1(double, sin)
SPRY_LIBMVEC_1(double, cos)
SPRY_SINCOS(double, sincos, sin, cos)
SPRY_LIBMVEC_1(double, exp)
SPRY_LIBMVEC_1(double, log)
SPRY_LIBM_1(double, exp2)
SPRY_LIBM_1(double, exp10)
SPRY_LIBM_1(double, expm1)
SPRY_LIBM_1(double, log2)
SPRY_LIBM_1(double, log10)
SPRY_LIBM_1(double, log1p)
SPRY_LIBM_1(double, tanh)
SPRY_LIBM_1(double, erf)
SPRY_LIBM_1(double, atan)
SPRY_LIBM_2(double, atan2)
SPRY_LIBM_2(double, hypot)

// Small whole exponents that are known when compiling become products.
#define SPRY_POWER(T, name)                                                                  \
  SPRY_IMPORT_VECTOR(T, name, vv)                                                            \
  template <class Lazy = void> SPRY_FN T name(T x, T y) {                                    \
    SPRY_NEEDS_FORMS(name);                                                                  \
    if (__builtin_constant_p(y)) {                                                           \
      if (y == 1) return x;                                                                  \
      if (y == 2) return x * x;                                                              \
      if (y == 3) return x * x * x;                                                          \
      if (y == -1) return 1 / x;                                                             \
    }                                                                                        \
    return SPRY_CALL_VECTOR(name, __builtin_constant_p(x) && __builtin_constant_p(y), x, y); \
  }
SPRY_POWER(float, powf)
SPRY_POWER(double, pow)

SPRY_DEFAULT void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
SPRY_DEFAULT void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
SPRY_DEFAULT void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
