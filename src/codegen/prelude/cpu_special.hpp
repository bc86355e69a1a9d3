// The rest of CUDA's math library: from the C library where it has the function, and otherwise computed in double.
#define SPRY_LIBM_BOTH_1(name) SPRY_LIBM_1(float, name##f) SPRY_LIBM_1(double, name)
#define SPRY_LIBM_BOTH_2(name) SPRY_LIBM_2(float, name##f) SPRY_LIBM_2(double, name)

SPRY_LIBM_BOTH_1(tan)
SPRY_LIBM_BOTH_1(asin)
SPRY_LIBM_BOTH_1(acos)
SPRY_LIBM_BOTH_1(sinh)
SPRY_LIBM_BOTH_1(cosh)
SPRY_LIBM_BOTH_1(asinh)
SPRY_LIBM_BOTH_1(acosh)
SPRY_LIBM_BOTH_1(atanh)
SPRY_LIBM_BOTH_1(cbrt)
SPRY_LIBM_BOTH_1(logb)
SPRY_LIBM_BOTH_1(erfc)
SPRY_LIBM_BOTH_1(tgamma)
SPRY_LIBM_BOTH_1(j0)
SPRY_LIBM_BOTH_1(j1)
SPRY_LIBM_BOTH_1(y0)
SPRY_LIBM_BOTH_1(y1)
SPRY_LIBM_BOTH_2(fmod)
SPRY_LIBM_BOTH_2(remainder)
SPRY_LIBM_BOTH_2(fdim)
SPRY_LIBM_BOTH_2(nextafter)

// Functions with an integer or a pointer among their parameters. Each suffix is f or nothing.
#define SPRY_LIBM_MIXED(T, suffix, symbol_suffix)                                                            \
  SPRY_DEFAULT T ldexp##suffix(T x, int n) { return __builtin_ldexp##symbol_suffix(x, n); }                  \
  SPRY_DEFAULT T scalbn##suffix(T x, int n) { return __builtin_scalbn##symbol_suffix(x, n); }                \
  SPRY_DEFAULT T scalbln##suffix(T x, long n) { return __builtin_scalbln##symbol_suffix(x, n); }             \
  SPRY_DEFAULT T frexp##suffix(T x, int *exponent) { return __builtin_frexp##symbol_suffix(x, exponent); }   \
  SPRY_DEFAULT T modf##suffix(T x, T *whole) { return __builtin_modf##symbol_suffix(x, whole); }             \
  SPRY_DEFAULT T remquo##suffix(T x, T y, int *bits) { return __builtin_remquo##symbol_suffix(x, y, bits); } \
  SPRY_DEFAULT int ilogb##suffix(T x) { return __builtin_ilogb##symbol_suffix(x); }                          \
  SPRY_DEFAULT T jn##suffix(int n, T x) { return T(spry__jn(n, x)); }                                         \
  SPRY_DEFAULT T yn##suffix(int n, T x) { return T(n < 0 ? __builtin_nan("") : spry__yn(n, x)); }

SPRY_IMPORT(double, jn, (int, double), const)
SPRY_IMPORT(double, yn, (int, double), const)
SPRY_LIBM_MIXED(double, , )
SPRY_LIBM_MIXED(float, , f)
SPRY_LIBM_MIXED(float, f, f)

// Plain lgamma would write the application's `signgam`.
SPRY_IMPORT(double, lgamma_r, (double, int *), nothrow)
SPRY_DEFAULT double lgamma(double x) {
  int sign;
  return spry__lgamma_r(x, &sign);
}

namespace spry::special {

constexpr double pi = 3.14159265358979323846, half_root_pi = 0.88622692545275801365;
constexpr double infinity = __builtin_inf(), not_a_number = __builtin_nan("");

// sin(pi x + quarters * pi / 2). Taking whole quarter turns from x is exact.
template <class = void> double sine_of_half_turns(double x, int quarters) {
  if (!isfinite(x)) return not_a_number;
  double within = x - 2 * trunc(x / 2), k = rint(2 * within), r = pi * (within - k / 2);
  int quadrant = int(k) + quarters;
  double value = quadrant & 1 ? cos(r) : sin(r);
  if (value == 0) return quarters ? 0 : copysign(0.0, x);
  return quadrant & 2 ? -value : value;
}

// e^(x^2), with the rounding error of the square put back.
template <class = void> double exp_of_square(double x) {
  double square = x * x;
  return square > 710 ? infinity : exp(square) * (1 + fma(x, x, -square));
}

template <class = void> double scaled_erfc(double x) {
  if (!(x > 25)) return exp_of_square(x) * erfc(x);
  double step = -0.5 / (x * x), sum = 1;
  for (int k = 15; k > 0; k -= 2) sum = 1 + k * step * sum;
  return sum * (0.5 / half_root_pi) / x;
}

// Newton's method on erf, for |y| <= 1/2.
template <class = void> double central_inverse(double y) {
  double x = half_root_pi * y * (1 + pi / 12 * y * y);
  for (int pass = 0; pass < 3; pass++) x -= (erf(x) - y) * half_root_pi * exp(x * x);
  return copysign(x, y);
}

// Newton's method on log(erfc), which is nearly a parabola, for y <= 1/2.
template <class = void> double tail_inverse(double y) {
  if (y == 0) return infinity;
  double target = log(y), x = sqrt(-target - 0.5 * log(1 - 2 * target));
  for (int pass = 0; pass < 4; pass++) {
    double scaled = scaled_erfc(x);
    x += (log(scaled) - fma(x, x, target)) * scaled * half_root_pi;
  }
  return x;
}

// The modified Bessel function of order 0 or 1, for x >= 0: its power series, then its asymptotic one.
template <class = void> double bessel_i(int order, double x) {
  if (x > 720) return infinity;
  double term = 1, sum = 1;
  if (!(x > 19)) {
    for (int k = 1; term > 0x1p-56 * sum; k++) sum += term *= x / (2 * k) * x / (2 * (k + order));
    return order ? sum * x / 2 : sum;
  }
  for (int k = 1; k < 38 && fabs(term) > 0x1p-56; k++) {
    sum += term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
  }
  double root = exp(x / 2);
  return root * (sum / sqrt(2 * pi * x)) * root;
}

template <class T> double length(int count, const T *parts) {
  double total = 0;
  for (int k = 0; k < count; k++) total = hypot(total, double(parts[k]));
  return total;
}

}  // namespace spry::special

SPRY_DEFAULT double sinpi(double x) { return spry::special::sine_of_half_turns(x, 0); }
SPRY_DEFAULT double cospi(double x) { return spry::special::sine_of_half_turns(x, 1); }
SPRY_DEFAULT double rcbrt(double x) { return 1 / cbrt(x); }
SPRY_DEFAULT double erfcx(double x) { return spry::special::scaled_erfc(x); }
SPRY_DEFAULT double erfinv(double y) {
  using namespace spry::special;
  return fabs(y) <= 0.5 ? central_inverse(y) : copysign(tail_inverse(1 - fabs(y)), y);
}
SPRY_DEFAULT double erfcinv(double y) { return y < 0.5 ? spry::special::tail_inverse(y) : erfinv(1 - y); }
SPRY_DEFAULT double normcdf(double x) {
  constexpr double high = 0.70710678118654757, low = -4.8336466567264567e-17;
  double t = -x * high;
  // Far in the tail erfc magnifies the rounding error of its argument, so that is put back.
  double lost = t > 1 && t < 30 ? fma(-x, high, -t) - x * low : 0;
  return 0.5 * erfc(t) * (lost == 0 ? 1 : 1 - 2 * t * lost);
}
SPRY_DEFAULT double normcdfinv(double p) { return -1.41421356237309504880 * erfcinv(2 * p); }
SPRY_DEFAULT double cyl_bessel_i0(double x) { return spry::special::bessel_i(0, fabs(x)); }
SPRY_DEFAULT double cyl_bessel_i1(double x) { return copysign(spry::special::bessel_i(1, fabs(x)), x); }
SPRY_DEFAULT double rhypot(double x, double y) { return 1 / hypot(x, y); }
SPRY_DEFAULT double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
SPRY_DEFAULT double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
SPRY_DEFAULT double norm4d(double x, double y, double z, double w) { return hypot(hypot(x, y), hypot(z, w)); }
SPRY_DEFAULT double rnorm4d(double x, double y, double z, double w) { return 1 / norm4d(x, y, z, w); }
SPRY_DEFAULT double norm(int count, const double *parts) { return spry::special::length(count, parts); }
SPRY_DEFAULT double rnorm(int count, const double *parts) { return 1 / norm(count, parts); }
SPRY_DEFAULT void sincospi(double x, double *sine, double *cosine) { *sine = sinpi(x), *cosine = cospi(x); }

#define SPRY_THROUGH_DOUBLE(name) \
  template <class... A> SPRY_FN float name##f(A... x) { return float(name(double(float(x))...)); }

SPRY_THROUGH_DOUBLE(lgamma)
SPRY_THROUGH_DOUBLE(sinpi)
SPRY_THROUGH_DOUBLE(cospi)
SPRY_THROUGH_DOUBLE(rcbrt)
SPRY_THROUGH_DOUBLE(erfcx)
SPRY_THROUGH_DOUBLE(erfinv)
SPRY_THROUGH_DOUBLE(erfcinv)
SPRY_THROUGH_DOUBLE(normcdf)
SPRY_THROUGH_DOUBLE(normcdfinv)
SPRY_THROUGH_DOUBLE(cyl_bessel_i0)
SPRY_THROUGH_DOUBLE(cyl_bessel_i1)
SPRY_THROUGH_DOUBLE(rhypot)
SPRY_THROUGH_DOUBLE(norm3d)
SPRY_THROUGH_DOUBLE(rnorm3d)
SPRY_THROUGH_DOUBLE(norm4d)
SPRY_THROUGH_DOUBLE(rnorm4d)
SPRY_DEFAULT float normf(int count, const float *parts) { return float(spry::special::length(count, parts)); }
SPRY_DEFAULT float rnormf(int count, const float *parts) { return float(1 / spry::special::length(count, parts)); }
SPRY_DEFAULT void sincospif(float x, float *sine, float *cosine) { *sine = sinpif(x), *cosine = cospif(x); }
SPRY_DEFAULT void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
