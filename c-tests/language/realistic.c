/* Kernels as people write them for CuPy, against plain C. */
#include <math.h>

#include "support/array.h"

#define LAUNCH(kernel, ...) spry_launch(test_stream(), (kernel), ARGS(__VA_ARGS__))

static array uniform_array(spry_dtype dtype, double low, double high, const int64_t *shape, size_t rank) {
  array result = packed_array(dtype, shape, rank);
  for (int64_t k = 0; k < result.size; k++) array_set(&result, k, real_number(random_uniform(low, high)));
  push(&result);
  return result;
}

static double get(const array *source, int64_t index) { return array_get(source, index).re; }
static void set(const array *target, int64_t index, double value) { array_set(target, index, real_number(value)); }

static void optimiser_step(void) {
  spry_kernel kernel = new_kernel("P grad, T rate, T beta1, T beta2, T eps", "P param, T m, T v",
                                  "T g = static_cast<T>(grad);\n"
                                  "m += (1 - beta1) * (g - m);\n"
                                  "v += (1 - beta2) * (g * g - v);\n"
                                  "param -= rate * m / (sqrt(v) + eps);");
  const spry_dtype dtypes[] = {SPRY_FLOAT32, SPRY_FLOAT16};
  for (size_t d = 0; d < COUNT(dtypes); d++) {
    array grad = uniform_array(dtypes[d], -1, 1, SHAPE(5003)), param = uniform_array(dtypes[d], -1, 1, SHAPE(5003));
    array m = uniform_array(SPRY_FLOAT32, -1, 1, SHAPE(5003)), v = uniform_array(SPRY_FLOAT32, 0.1, 1, SHAPE(5003));
    REQUIRE(OK(LAUNCH(kernel, BUF(grad.buffer), spry_arg_f64(0.1), spry_arg_f64(0.9), spry_arg_f64(0.999),
                      spry_arg_f64(1e-8), BUF(param.buffer), BUF(m.buffer), BUF(v.buffer))));
    for (int k = 0; k < grad.size; k++) {
      set(&m, k, 0.9 * get(&m, k) + 0.1 * get(&grad, k));
      set(&v, k, 0.999 * get(&v, k) + 0.001 * pow(get(&grad, k), 2));
      set(&param, k, get(&param, k) - 0.1 * get(&m, k) / (sqrt(get(&v, k)) + 1e-8));
    }
    CHECK_ARRAY_NEAR(m, 1e-6);
    CHECK_ARRAY_NEAR(v, 1e-6);
    CHECK_ARRAY_NEAR(param, dtypes[d] == SPRY_FLOAT16 ? 1e-3 : 1e-6);
  }
}

static void im2col(void) {
  enum { CHANNELS = 3, HEIGHT = 11, WIDTH = 14, TAPS = 3, STEP = 2, PAD = 1, OUT_HEIGHT = 6, OUT_WIDTH = 7 };
  spry_kernel kernel =
      new_kernel("raw T img, int32 h, int32 w, int32 out_h, int32 out_w, int32 taps, int32 step, int32 pad", "T col",
                 "int rest = i;\n"
                 "int column = rest % out_w * step - pad; rest /= out_w;\n"
                 "int row = rest % out_h * step - pad; rest /= out_h;\n"
                 "column += rest % taps; rest /= taps;\n"
                 "row += rest % taps; rest /= taps;\n"
                 "if (row < 0 || row >= h || column < 0 || column >= w) {\n"
                 "  col = 0;\n"
                 "} else {\n"
                 "  col = img[(rest * h + row) * w + column];\n"
                 "}");
  array image = strided_array(SPRY_FLOAT32, SHAPE(CHANNELS, HEIGHT, WIDTH), STRIDES(1, WIDTH * CHANNELS, CHANNELS), 0);
  array col = packed_array(SPRY_FLOAT32, SHAPE(CHANNELS, TAPS, TAPS, OUT_HEIGHT, OUT_WIDTH));
  REQUIRE(
      OK(LAUNCH(kernel, BUF(image.buffer), spry_arg_i32(HEIGHT), spry_arg_i32(WIDTH), spry_arg_i32(OUT_HEIGHT),
                spry_arg_i32(OUT_WIDTH), spry_arg_i32(TAPS), spry_arg_i32(STEP), spry_arg_i32(PAD), BUF(col.buffer))));
  for (int64_t k = 0, at[5]; k < col.size; k++) {
    coordinates_of(k, DIMS(col), at);
    int64_t row = at[1] + at[3] * STEP - PAD, column = at[2] + at[4] * STEP - PAD;
    bool inside = row >= 0 && row < HEIGHT && column >= 0 && column < WIDTH;
    set(&col, k, inside ? get(&image, (at[0] * HEIGHT + row) * WIDTH + column) : 0);
  }
  CHECK_ARRAY(col);
}

static void histogram(void) {
  spry_kernel kernel = new_kernel("S x, raw S edges, int32 n", "raw U counts",
                                  "if (x < edges[0] or x >= edges[n]) return;\n"
                                  "int low = 0, high = n;\n"
                                  "while (high - low > 1) {\n"
                                  "  int middle = (low + high) / 2;\n"
                                  "  (edges[middle] <= x ? low : high) = middle;\n"
                                  "}\n"
                                  "atomicAdd(&counts[low], U(1));");
  const float edges[] = {-2, -1, -0.25f, 0, 0.5f, 3};
  array x = uniform_array(SPRY_FLOAT32, -3, 4, SHAPE(quick() ? 3000 : 300000));
  spry_buffer counts = upload(SPRY_INT64, SHAPE(5), scratch(40));
  REQUIRE(OK(LAUNCH(kernel, BUF(x.buffer), BUF(upload(SPRY_FLOAT32, SHAPE(6), edges)), spry_arg_i32(5), BUF(counts))));
  int64_t want[5] = {0};
  for (int64_t k = 0; k < x.size; k++) {
    for (int bin = 0; bin < 5; bin++) want[bin] += get(&x, k) >= edges[bin] && get(&x, k) < edges[bin + 1];
  }
  CHECK_BYTES(counts, want, sizeof want);
}

static void stencil(void) {
  enum { HEIGHT = 45, WIDTH = 67 };
  spry_kernel_options options =
      kernel_options("heat",
                     "template <typename Grid> __device__ T clamped(const Grid &u, ptrdiff_t row, ptrdiff_t column) {\n"
                     "  ptrdiff_t at[] = {min(max(row, 0), u.shape()[0] - 1), min(max(column, 0), u.shape()[1] - 1)};\n"
                     "  return u[at];\n"
                     "}");
  spry_kernel kernel = new_kernel_with("raw T u, T alpha", "T next",
                                       "const ptrdiff_t r = _ind.get()[0], c = _ind.get()[1];\n"
                                       "T around = clamped(u, r - 1, c) + clamped(u, r + 1, c)\n"
                                       "         + clamped(u, r, c - 1) + clamped(u, r, c + 1);\n"
                                       "next = u[i] + alpha * (around - 4 * u[i]);",
                                       options);
  array u = packed_array(SPRY_FLOAT64, SHAPE(HEIGHT, WIDTH)), next = packed_array(SPRY_FLOAT64, DIMS(u));
  REQUIRE(OK(LAUNCH(kernel, BUF(u.buffer), spry_arg_f64(0.125), BUF(next.buffer))));
  for (int k = 0; k < u.size; k++) {
    double vertical = get(&u, k < WIDTH ? k : k - WIDTH) + get(&u, k + WIDTH < u.size ? k + WIDTH : k);
    double horizontal = get(&u, k % WIDTH ? k - 1 : k) + get(&u, (k + 1) % WIDTH ? k + 1 : k);
    set(&next, k, get(&u, k) / 2 + (vertical + horizontal) / 8);
  }
  CHECK_ARRAY(next);
}

static void colour_conversion(void) {
  enum { HEIGHT = 31, WIDTH = 45 };
  spry_kernel_options options =
      kernel_options("luminance",
                     "__constant__ float weights[3] = {0.2126f, 0.7152f, 0.0722f};\n"
                     "__device__ __forceinline__ float linear(unsigned char level) {\n"
                     "  float c = level / 255.0f;\n"
                     "  return c <= 0.04045f ? c / 12.92f : powf((c + 0.055f) / 1.055f, 2.4f);\n"
                     "}");
  spry_kernel kernel = new_kernel_with("uint8 r, uint8 g, uint8 b", "float32 y",
                                       "float3 c = make_float3(linear(r), linear(g), linear(b));\n"
                                       "y = __saturatef(weights[0] * c.x + weights[1] * c.y + weights[2] * c.z)",
                                       options);
  array image = uniform_array(SPRY_UINT8, 0, 255.9, SHAPE(HEIGHT, WIDTH, 3)),
        y = packed_array(SPRY_FLOAT32, SHAPE(HEIGHT, WIDTH));
  spry_buffer planes[3];
  for (int c = 0; c < 3; c++) planes[c] = new_view(image.buffer, DIMS(y), STRIDES(3 * WIDTH, 3), c);
  REQUIRE(OK(LAUNCH(kernel, BUF(planes[0]), BUF(planes[1]), BUF(planes[2]), BUF(y.buffer))));
  const double weights[] = {0.2126, 0.7152, 0.0722};
  for (int k = 0; k < y.size; k++) {
    double total = 0;
    for (int c = 0; c < 3; c++) {
      double level = get(&image, 3 * k + c) / 255;
      total += weights[c] * (level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4));
    }
    set(&y, k, total);
  }
  CHECK_ARRAY_NEAR(y, 2e-6);
}

static void chirp(void) {
  spry_kernel kernel = new_kernel("float64 f0, float64 f1", "T y",
                                  "const double t = double(i) / _ind.size();\n"
                                  "y = exp(complex<double>(0, 2 * M_PI) * (f0 * t + 0.5 * (f1 - f0) * t * t))");
  array y = packed_array(SPRY_COMPLEX64, SHAPE(4001));
  REQUIRE(OK(LAUNCH(kernel, spry_arg_i32(20), spry_arg_i32(900), BUF(y.buffer))));
  for (int k = 0; k < y.size; k++) {
    double t = k / 4001.0, phase = 2 * M_PI * (20 + 440 * t) * t;
    array_set(&y, k, (number){cos(phase), sin(phase)});
  }
  CHECK_ARRAY_NEAR(y, 1e-6);
}

TEST_MAIN(CASE(optimiser_step), CASE(im2col), CASE(histogram), CASE(stencil), CASE(colour_conversion), CASE(chirp))
