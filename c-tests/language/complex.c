/* complex<T> in kernels, against C's long double complex functions. */
#include <complex.h>
#include <math.h>

#include "support/check.h"
#include "support/dtypes.h"

typedef long double complex wide;

/* Each row is the kernel's text and the same in C, of z and w. */
#define ARITHMETIC(ROW)                                               \
  ROW("z + w", z + w)                                                 \
  ROW("z - w", z - w)                                                 \
  ROW("z * w", z * w)                                                 \
  ROW("z / w", z / w)                                                 \
  ROW("2 * z - 0.5", 2 * z - 0.5)                                     \
  ROW("1.0f / w + z / 4", 1 / w + z / 4)                              \
  ROW("-conj(z)", -conjl(z))                                          \
  ROW("norm(z)", z * conjl(z))                                        \
  ROW("T(imag(z), z.real())", CMPLXL(cimagl(z), creall(z)))           \
  ROW("z * thrust::complex<double>(0, 1)", z * I)                     \
  ROW("(t = z, t *= w, t += 1, t /= 2, t -= w)", (z * w + 1) / 2 - w) \
  ROW("(t = 0, t.imag(3), t)", 3 * I)                                 \
  ROW("(z == w) + 2 * (z != 0)", (z == w) + 2 * (z != 0))
#define FUNCTIONS(ROW)                 \
  ROW("abs(z)", cabsl(z))              \
  ROW("arg(z)", cargl(z))              \
  ROW("exp(z)", cexpl(z))              \
  ROW("log(w)", clogl(w))              \
  ROW("log10(w)", clogl(w) / logl(10)) \
  ROW("log2(w)", clogl(w) / logl(2))   \
  ROW("expm1(z)", cexpl(z) - 1)        \
  ROW("log1p(w)", clogl(w + 1))        \
  ROW("thrust::sqrt(z)", csqrtl(z))    \
  ROW("pow(w, z)", cpowl(w, z))        \
  ROW("pow(z, 2)", z * z)              \
  ROW("pow(2.0f, z)", cpowl(2, z))     \
  ROW("thrust::polar(abs(z), arg(z))", z)
#define TRIGONOMETRY(ROW)     \
  ROW("sin(z)", csinl(z))     \
  ROW("cos(z)", ccosl(z))     \
  ROW("tan(z)", ctanl(z))     \
  ROW("sinh(z)", csinhl(z))   \
  ROW("cosh(z)", ccoshl(z))   \
  ROW("tanh(z)", ctanhl(z))   \
  ROW("asin(z)", casinl(z))   \
  ROW("acos(z)", cacosl(z))   \
  ROW("atan(z)", catanl(z))   \
  ROW("asinh(z)", casinhl(z)) \
  ROW("acosh(z)", cacoshl(z)) \
  ROW("atanh(z)", catanhl(z))

#define TEXT(text, reference) text,
#define VALUE(text, reference) *results++ = (reference);

static void arithmetic_reference(wide z, wide w, wide *results) { ARITHMETIC(VALUE) }
static void functions_reference(wide z, wide w, wide *results) { FUNCTIONS(VALUE) }
static void trigonometry_reference(wide z, wide w, wide *results) {
  (void)w;
  TRIGONOMETRY(VALUE)
}

static wide element(spry_dtype dtype, const void *data, int64_t index) {
  number value = load_number(dtype, data, index);
  return CMPLXL(value.re, value.im);
}

/* Zero, and both sides of each branch cut. */
static const number CUTS[] = {{0, 0},   {-2, 0.0}, {-2, -0.0}, {2, 0.0},   {2, -0.0},
                              {0.0, 2}, {-0.0, 2}, {0.0, -2},  {-0.0, -2}, {0.5, 0}};
enum { SIZE = 500, MAX_ROWS = 16 };

static void check_dtype(spry_kernel kernel, spry_dtype dtype, void (*reference)(wide, wide, wide *),
                        const char *const *texts, size_t count) {
  void *zs = scratch(dtype_bytes(dtype, SIZE)), *ws = scratch(dtype_bytes(dtype, SIZE));
  for (size_t k = 0; k < SIZE; k++) {
    store_number(dtype, zs, k, k < COUNT(CUTS) ? CUTS[k] : (number){random_uniform(-3, 3), random_uniform(-3, 3)});
    store_number(dtype, ws, k, (number){random_uniform(-3, 3), random_uniform(-3, 3)});
  }
  spry_arg args[2 + MAX_ROWS] = {BUF(upload(dtype, SHAPE(SIZE), zs)), BUF(upload(dtype, SHAPE(SIZE), ws))};
  spry_buffer outputs[MAX_ROWS];
  for (size_t row = 0; row < count; row++) args[2 + row] = BUF(outputs[row] = new_buffer(dtype, SHAPE(SIZE)));
  REQUIRE(OK(spry_launch(test_stream(), kernel, args, count + 2)));
  /* pow magnifies the error of a logarithm about thirteen times. */
  double tolerance = dtype == SPRY_COMPLEX64 ? 8e-6 : 2e-14;
  const void *results[MAX_ROWS];
  for (size_t row = 0; row < count; row++) results[row] = download(outputs[row]);
  for (size_t k = 0; k < SIZE && failures() < 10; k++) {
    wide z = element(dtype, zs, k), want[MAX_ROWS];
    reference(z, element(dtype, ws, k), want);
    for (size_t row = 0; row < count; row++) {
      wide got = element(dtype, results[row], k);
      CHECKF(cabsl(got - want[row]) <= tolerance * fmaxl(1, cabsl(want[row])),
             "%s %s at %Lg%+Lgi is %Lg%+Lgi, not %Lg%+Lgi", name_of(dtype), texts[row], creall(z), cimagl(z),
             creall(got), cimagl(got), creall(want[row]), cimagl(want[row]));
    }
  }
}

static void check_rows(void (*reference)(wide, wide, wide *), const char *const *texts, size_t count) {
  const char *outputs = "", *operation = "T t;";
  for (size_t row = 0; row < count; row++) {
    outputs = formatted("%s%sT y%zu", outputs, row ? ", " : "", row);
    operation = formatted("%s\ny%zu = %s;", operation, row, texts[row]);
  }
  spry_kernel kernel = new_kernel("T z, T w", outputs, operation);
  check_dtype(kernel, SPRY_COMPLEX64, reference, texts, count);
  check_dtype(kernel, SPRY_COMPLEX128, reference, texts, count);
}

typedef const char *text;
static void arithmetic(void) { check_rows(arithmetic_reference, LIST(text, ARITHMETIC(TEXT))); }
static void functions(void) { check_rows(functions_reference, LIST(text, FUNCTIONS(TEXT))); }
static void trigonometry(void) { check_rows(trigonometry_reference, LIST(text, TRIGONOMETRY(TEXT))); }

static void large_and_small_parts_do_not_overflow(void) {
  const float parts[] = {0x3p100f, 0x4p100f, 0x3p-100f, 0x4p-100f};
  spry_buffer z = upload(SPRY_COMPLEX64, SHAPE(2), parts), y = new_buffer(SPRY_FLOAT32, SHAPE(2));
  spry_kernel kernel = new_kernel("complex64 z", "float32 y",
                                  "y = (z / conj(z)).imag() + abs(z) / z.real() + sqrt(z).real() / sqrt(z).imag()");
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(z), BUF(y)))));
  const float *got = download(y);
  for (int k = 0; k < 2; k++) CHECK_NEAR(got[k], 24.0 / 25 + 5.0 / 3 + 2, 1e-6);
}

static void complex_numbers_inside_a_real_kernel(void) {
  spry_buffer y = new_buffer(SPRY_FLOAT64, SHAPE(3));
  spry_kernel kernel = new_kernel("", "T y", "complex<T> z(i, 2); y = (z * z).imag() + (z < complex<T>(1, 3))");
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(y)))));
  CHECK_VALUES(y, double, 1, 5, 8);
}

TEST_MAIN(CASE(arithmetic), CASE(functions), CASE(trigonometry), CASE(large_and_small_parts_do_not_overflow),
          CASE(complex_numbers_inside_a_real_kernel))
