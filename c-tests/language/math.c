/* The real math library against the C library's long double functions, or series where it has none. */
#define _GNU_SOURCE
#include <float.h>
#include <math.h>

#include "support/check.h"
#include "support/dtypes.h"

typedef long double wide;

static wide rsqrt_of(wide x) { return 1 / sqrtl(x); }
static wide rcbrt_of(wide x) { return 1 / cbrtl(x); }
static wide rhypot_of(wide x, wide y) { return 1 / hypotl(x, y); }
static wide norm3d_of(wide x, wide y) { return hypotl(hypotl(x, y), 2); }
static wide rnorm4d_of(wide x, wide y) { return 1 / hypotl(hypotl(x, y), 5); }
static wide square_of(wide x) { return x * x; }
static wide times_eight(wide x) { return x * 8; }
static wide j2_of(wide x) { return jnl(2, x); }
static wide normcdf_of(wide x) { return erfcl(-x / M_SQRT2l) / 2; }
static wide is_nan(wide x) { return isnan(x) != 0; }
static wide is_infinite(wide x) { return isinf(x) != 0; }
static wide is_finite(wide x) { return isfinite(x) != 0; }
static wide sign_bit(wide x) { return signbit(x) != 0; }

static wide sinpi_of(wide x) {
  wide whole = rintl(x), value = sinl(M_PIl * (x - whole));
  return fmodl(whole, 2) == 0 ? value : -value;
}
static wide cospi_of(wide x) { return sinpi_of(0.5L - fabsl(fmodl(x, 2))); }

static wide erfcx_of(wide x) {
  if (x < -100) return INFINITY;
  if (!(x > 10)) return expl(x * x) * (1 + fmal(x, x, -(x * x))) * erfcl(x);
  wide fraction = x;
  for (int k = 40; k > 0; k--) fraction = x + k / 2.0L / fraction;
  return M_2_SQRTPIl / 2 / fraction;
}

/* Where a monotonic function crosses `target` in (0, 30), by bisecting the ratio of the bounds. */
static wide crossing(wide (*function)(wide), bool rising, wide target) {
  wide low = 1e-330L, high = 30;
  for (int step = 0; step < 76; step++) {
    wide middle = sqrtl(low * high);
    *((function(middle) < target) == rising ? &low : &high) = middle;
  }
  return low;
}
static wide erfinv_of(wide y) {
  wide size = fabsl(y);
  if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
  return copysignl(size == 0 ? 0 : size < 0.5 ? crossing(erfl, true, size) : crossing(erfcl, false, 1 - size), y);
}
static wide erfcinv_of(wide y) { return y > 0 && y < 0.5 ? crossing(erfcl, false, y) : y < 0 ? NAN : erfinv_of(1 - y); }
static wide normcdfinv_of(wide p) { return -M_SQRT2l * erfcinv_of(2 * p); }

static wide bessel_i(int order, wide x) {
  wide term = order ? x / 2 : 1, sum = term;
  for (int k = 1; k < 200; k++) sum += term *= x * x / 4 / (k * (k + order));
  return sum;
}
static wide bessel_i0(wide x) { return bessel_i(0, x); }
static wide bessel_i1(wide x) { return bessel_i(1, x); }

typedef struct {
  const char *expression; /* of x, and perhaps y */
  wide (*unary)(wide);
  wide (*binary)(wide, wide);
  double ulps;
  double least, most; /* of x, unless both are 0 */
  bool oscillates;    /* then the error is measured against 1, as CUDA states it */
} math_function;

#define UNARY(text, reference, bound) {.expression = text, .unary = reference, .ulps = bound}
#define BINARY(text, reference, bound) {.expression = text, .binary = reference, .ulps = bound}
#define WITHIN(text, reference, bound, low, high) \
  {.expression = text, .unary = reference, .ulps = bound, .least = low, .most = high}
#define BESSEL(text, reference) {.expression = text, .unary = reference, .least = 1e-3, .most = 100, .oscillates = true}

static const double EDGES[] = {0,  -0.0, 1,    -1,   0.5,   -0.5, 1.5,      -2.5,      2,  3,
                               10, 1000, 88.7, -103, 1e-40, 1e30, INFINITY, -INFINITY, NAN};

static double sample(spry_dtype dtype) {
  double exponents = dtype == SPRY_FLOAT32 ? 126 : 1020, sign = random_one_in(2) ? 1 : -1;
  switch (random_between(0, 4)) {
    case 0: return random_uniform(-1, 1);
    case 1: return random_uniform(-6, 6);
    case 2: return random_uniform(-110, 110);
    case 3: return sign * (1 + random_uniform(-1, 1) * exp2(-random_uniform(0, 20)));
    default: return sign * exp2(random_uniform(-exponents, exponents));
  }
}

static bool is_close(const math_function *function, spry_dtype dtype, double got, wide want) {
  bool single = dtype == SPRY_FLOAT32;
  double rounded = single ? (float)want : (double)want;
  if (isnan(want) || isnan(got)) return isnan(want) && isnan(got);
  if (got == rounded) return true;
  if (function->oscillates) return fabsl(got - want) <= (single ? 1e-5 : 1e-11) * fmaxl(1, fabsl(want));
  int exponent = ilogbl(fmaxl(fabsl(want), single ? FLT_MIN : DBL_MIN));
  return isfinite(rounded) &&
         fabsl(got - want) <= function->ulps * ldexpl(single ? FLT_EPSILON : DBL_EPSILON, exponent);
}

static void compare(const math_function *function, spry_dtype dtype, const void *xs, const void *ys,
                    const void *results, int64_t count) {
  for (int64_t k = 0; k < count; k++) {
    double x = load_number(dtype, xs, k).re, y = load_number(dtype, ys, k).re, got = load_number(dtype, results, k).re;
    if (function->least != function->most && !(x >= function->least && x <= function->most)) continue;
    wide want = function->unary ? function->unary(x) : function->binary(x, y);
    if (!CHECKF(is_close(function, dtype, got, want), "%s %s of %.17g, %.17g is %.17g, not %.17Lg", name_of(dtype),
                function->expression, x, y, got, want)) {
      return;
    }
  }
}

/* One kernel with an output for each function, on every pair of edge values and then on random ones. */
static void check_functions(const math_function *functions, size_t count) {
  const char *outputs = "", *operation = "T sine, cosine;";
  for (size_t f = 0; f < count; f++) {
    outputs = formatted("%s%sT z%zu", outputs, f ? ", " : "", f);
    operation = formatted("%s\nz%zu = %s;", operation, f, functions[f].expression);
  }
  spry_kernel kernel = new_kernel("T x, T y", outputs, operation);
  const spry_dtype dtypes[] = {SPRY_FLOAT32, SPRY_FLOAT64};
  const int64_t size = quick() ? 600 : 6000, edges = COUNT(EDGES);
  for (size_t d = 0; d < COUNT(dtypes); d++) {
    spry_dtype dtype = dtypes[d];
    void *xs = scratch(dtype_bytes(dtype, size)), *ys = scratch(dtype_bytes(dtype, size));
    for (int64_t k = 0; k < size; k++) {
      store_number(dtype, xs, k, real_number(k < edges * edges ? EDGES[k % edges] : sample(dtype)));
      store_number(dtype, ys, k, real_number(k < edges * edges ? EDGES[k / edges] : sample(dtype)));
    }
    spry_arg args[SPRY_MAX_PARAMETERS] = {BUF(upload(dtype, SHAPE(size), xs)), BUF(upload(dtype, SHAPE(size), ys))};
    spry_buffer results[SPRY_MAX_PARAMETERS];
    for (size_t f = 0; f < count; f++) args[2 + f] = BUF(results[f] = new_buffer(dtype, SHAPE(size)));
    REQUIRE(OK(spry_launch(test_stream(), kernel, args, count + 2)));
    for (size_t f = 0; f < count; f++) compare(&functions[f], dtype, xs, ys, download(results[f]), size);
  }
}
#define CHECK_FUNCTIONS(...) check_functions(LIST(math_function, __VA_ARGS__))

static void exact_functions(void) {
  CHECK_FUNCTIONS(UNARY("fabs(x)", fabsl, 0), UNARY("abs(x)", fabsl, 0), UNARY("sqrt(x)", sqrtl, 0.51),
                  UNARY("floor(x)", floorl, 0), UNARY("ceil(x)", ceill, 0), UNARY("trunc(x)", truncl, 0),
                  UNARY("rint(x)", rintl, 0), UNARY("nearbyint(x)", rintl, 0), UNARY("round(x)", roundl, 0),
                  WITHIN("llround(x)", roundl, 0, -1e18, 1e18), WITHIN("lrint(x)", rintl, 0, -1e18, 1e18),
                  BINARY("fmin(x, y)", fminl, 0), BINARY("fmax(x, y)", fmaxl, 0), BINARY("min(x, y)", fminl, 0),
                  BINARY("max(x, y)", fmaxl, 0), BINARY("copysign(x, y)", copysignl, 0), UNARY("isnan(x)", is_nan, 0),
                  UNARY("isinf(x)", is_infinite, 0), UNARY("isfinite(x)", is_finite, 0),
                  UNARY("signbit(x) != 0", sign_bit, 0));
}

static void exponentials_and_logarithms(void) {
  CHECK_FUNCTIONS(UNARY("exp(x)", expl, 4), UNARY("exp2(x)", exp2l, 4), UNARY("exp10(x)", exp10l, 4),
                  UNARY("expm1(x)", expm1l, 4), UNARY("log(x)", logl, 4), UNARY("log2(x)", log2l, 4),
                  UNARY("log10(x)", log10l, 4), UNARY("log1p(x)", log1pl, 4), UNARY("tanh(x)", tanhl, 4),
                  UNARY("erf(x)", erfl, 4), BINARY("pow(x, y)", powl, 5), UNARY("pow(x, 2)", square_of, 4),
                  UNARY("rsqrt(x)", rsqrt_of, 3));
}

static void angles(void) {
  CHECK_FUNCTIONS(UNARY("sin(x)", sinl, 4), UNARY("cos(x)", cosl, 4),
                  UNARY("(sincos(x, &sine, &cosine), sine)", sinl, 4), UNARY("cosine", cosl, 4),
                  UNARY("atan(x)", atanl, 4), BINARY("atan2(x, y)", atan2l, 4), BINARY("hypot(x, y)", hypotl, 4));
}

static void rarer_functions(void) {
  CHECK_FUNCTIONS(UNARY("tan(x)", tanl, 5), UNARY("asin(x)", asinl, 5), UNARY("acos(x)", acosl, 5),
                  UNARY("sinh(x)", sinhl, 5), UNARY("cosh(x)", coshl, 5), UNARY("asinh(x)", asinhl, 5),
                  UNARY("acosh(x)", acoshl, 5), UNARY("atanh(x)", atanhl, 5), UNARY("cbrt(x)", cbrtl, 5),
                  UNARY("rcbrt(x)", rcbrt_of, 6), UNARY("sinpi(x)", sinpi_of, 4), UNARY("cospi(x)", cospi_of, 4),
                  UNARY("(sincospi(x, &sine, &cosine), cosine)", cospi_of, 4), BINARY("fmod(x, y)", fmodl, 0),
                  BINARY("remainder(x, y)", remainderl, 0), BINARY("fdim(x, y)", fdiml, 0.51),
                  UNARY("ldexp(x, 3)", times_eight, 0), UNARY("logb(x)", logbl, 0),
                  BINARY("rhypot(x, y)", rhypot_of, 4), BINARY("norm3d(x, y, 2)", norm3d_of, 4),
                  BINARY("rnorm4d(x, y, 3, 4)", rnorm4d_of, 4));
}

static void special_functions(void) {
  CHECK_FUNCTIONS(UNARY("erfc(x)", erfcl, 8), UNARY("erfcx(x)", erfcx_of, 8), UNARY("erfinv(x)", erfinv_of, 8),
                  UNARY("erfcinv(x)", erfcinv_of, 8), UNARY("normcdf(x)", normcdf_of, 8),
                  UNARY("normcdfinv(x)", normcdfinv_of, 10), WITHIN("lgamma(x)", lgammal, 8, 0, 1e30),
                  WITHIN("tgamma(x)", tgammal, 12, -20, 170), WITHIN("cyl_bessel_i0(x)", bessel_i0, 12, -80, 80),
                  WITHIN("cyl_bessel_i1(x)", bessel_i1, 12, -80, 80), BESSEL("j0(x)", j0l), BESSEL("j1(x)", j1l),
                  BESSEL("y0(x)", y0l), BESSEL("y1(x)", y1l), BESSEL("jn(2, x)", j2_of));
}

static void overloads_pick_the_type_that_cuda_does(void) {
  spry_buffer y = new_buffer(SPRY_FLOAT64, SHAPE(16));
  spry_kernel kernel = new_kernel("float32 f, int32 n, float16 h", "raw float64 y",
                                  "double found[] = {sizeof(sqrt(f)), sizeof(sqrt(n)), sizeof(exp(h)),\n"
                                  "  sizeof(pow(f, 2)), sizeof(pow(f, 2.0)), sizeof(max(f, 1)), sizeof(max(h, h)),\n"
                                  "  min(f, n), max(n, 2.5), min(-1, 3LL), max(f, 7u), abs(-n), abs(-f),\n"
                                  "  abs(n - 5000000000LL), floor(n), powf(n, 2)};\n"
                                  "for (int k = 0; k < 16; k++) y[k] = found[k]");
  spry_arg h = scalar_of(SPRY_FLOAT16, real_number(1));
  REQUIRE(
      OK(spry_launch(test_stream(), kernel, ARGS(spry_arg_f32(1.5f), spry_arg_i32(2), h, BUF(y), spry_arg_size(1)))));
  CHECK_VALUES(y, double, 4, 8, 4, 4, 8, 4, 2, 1.5, 2.5, -1, 7, 2, 1.5, 4999999998, 2, 4);
}

static void constants(void) {
  spry_buffer y = new_buffer(SPRY_FLOAT64, SHAPE(12));
  spry_kernel_options options = kernel_options(NULL,
                                               "__constant__ double values[] = {M_PI, M_E, M_SQRT1_2, M_LN10,\n"
                                               "  INFINITY, -CUDART_INF_F, FLT_MAX, FLT_MIN, DBL_EPSILON,\n"
                                               "  INT_MAX, INT_MIN, NAN};");
  spry_kernel kernel = new_kernel_with("", "float64 y", "y = i < 11 ? values[i] : isnan(values[i])", options);
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(y)))));
  CHECK_VALUES(y, double, M_PI, M_E, M_SQRT1_2, M_LN10, INFINITY, -INFINITY, FLT_MAX, FLT_MIN, DBL_EPSILON, INT32_MAX,
               INT32_MIN, 1);
}

static void subnormals_are_kept(void) {
  const float x[] = {0x1p-126f, 0x1p-140f};
  spry_buffer y = new_buffer(SPRY_FLOAT32, SHAPE(2));
  spry_kernel kernel = new_kernel("T x, T scale", "T y", "y = x * scale");
  REQUIRE(OK(
      spry_launch(test_stream(), kernel, ARGS(BUF(upload(SPRY_FLOAT32, SHAPE(2), x)), spry_arg_f32(0.25f), BUF(y)))));
  CHECK_VALUES(y, float, 0x1p-128f, 0x1p-142f);
}

TEST_MAIN(CASE(exact_functions), CASE(exponentials_and_logarithms), CASE(angles), CASE(rarer_functions),
          CASE(special_functions), CASE(overloads_pick_the_type_that_cuda_does), CASE(constants),
          CASE(subnormals_are_kept))
