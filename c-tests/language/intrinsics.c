/* CUDA's intrinsics, short vectors and atomics, and preambles that define names of their own. */
#include <math.h>

#include "support/check.h"
#include "support/dtypes.h"

typedef struct {
  const char *expression;
  double value;
} fact;

/* `zero` is a scalar argument, so that the compiler cannot work everything out itself. */
static void check_facts(const char *preamble, double tolerance, const fact *facts, size_t count) {
  const char *operation = "";
  for (size_t k = 0; k < count; k++) operation = formatted("%sy[%zu] = %s;\n", operation, k, facts[k].expression);
  spry_kernel kernel = new_kernel_with("int32 zero", "raw float64 y", operation, kernel_options(NULL, preamble));
  spry_buffer y = new_buffer(SPRY_FLOAT64, SHAPE((int64_t)count));
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(spry_arg_i32(0), BUF(y), spry_arg_size(1)))));
  const double *got = download(y);
  for (size_t k = 0; k < count; k++) {
    context("%s", facts[k].expression);
    CHECK_NEAR(got[k], facts[k].value, tolerance);
  }
}

static void bit_intrinsics(void) {
  const fact facts[] = {
      {"__popc(0xf0f1 + zero)", 9},
      {"__popcll(zero - 1LL)", 64},
      {"__clz(zero)", 32},
      {"__clz(256 + zero)", 23},
      {"__clzll(1 + zero)", 63},
      {"__ffs(zero)", 0},
      {"__ffsll((1LL << 40) + zero)", 41},
      {"__brev(0x12345678 + zero)", 0x1e6a2c48},
      {"__brevll(6 + zero) >> 56", 0x60},
      {"__byte_perm(0x33221100 + zero, 0x77665544, 0x0275)", 0x00227755},
      {"__funnelshift_l(0xf0000000u, 1 + zero, 36)", 0x1f},
      {"__funnelshift_r(0x10, 1 + zero, 4)", 0x10000001},
      {"__mul24(0x1ffffff + zero, 3)", -3},
      {"__umul24(0x1000002 + zero, 3)", 6},
      {"__mulhi(zero - 0x10000, 0x30000)", -3},
      {"__umulhi(0x80000000u, 6 + zero)", 3},
      {"__umul64hi(1ULL << 63, 10 + zero)", 5},
      {"__mul64hi(-(1LL << 62), 8 + zero)", -2},
      {"__sad(zero - 3, 4, 1)", 8},
      {"__float_as_int(zero - 2.0f)", -0x40000000},
      {"__float_as_uint(zero + 1.0f)", 0x3f800000},
      {"__int_as_float(0x7f800000 + zero)", INFINITY},
      {"__uint_as_float(0x40400000u + zero)", 3},
      {"__double_as_longlong(zero + 1.0) >> 52", 1023},
      {"__longlong_as_double(0x4000000000000000LL + zero)", 2},
      {"__hiloint2double(__double2hiint(0.1 + zero), __double2loint(0.1))", 0.1},
  };
  check_facts(NULL, 0, facts, COUNT(facts));
}

static void rounding_intrinsics(void) {
  const fact facts[] = {
      {"__float2int_rn(zero + 2.5f)", 2},
      {"__float2int_rd(zero - 2.5f)", -3},
      {"__float2int_ru(zero + 2.25f)", 3},
      {"__float2int_rz(zero + 1e20f)", INT32_MAX},
      {"__float2uint_rn(zero - 5.0f)", 0},
      {"__double2int_rz(zero - 1e20)", INT32_MIN},
      {"__double2ll_rn(zero + 5e9)", 5e9},
      {"__int2float_rn(zero + 16777217)", 16777216},
      {"__saturatef(zero + 1.5f) + __saturatef(zero - 1.5f) + __saturatef(zero + 0.25f)", 1.25},
      /* The product's last bit survives only in a fused operation. */
      {"__fadd_rn(__fmul_rn(zero + 4097.f, 4097.f), -16785408.f)", 0},
      {"__fmaf_rn(zero + 4097.f, 4097.f, -16785408.f)", 1},
      {"__fdiv_rn(1, zero + 3.f)", 1.f / 3},
      {"__dsqrt_rn(zero + 2.0)", M_SQRT2},
      {"__half2float(__float2half(zero + 2049.f))", 2048},
      {"half(zero + 1.5f) * half(2)", 3},
      {"nextafter(float16(zero + 1), float16(0))", 1 - 0x1p-11},
      {"nextafter(zero + 1.0f, 2.0f)", 1 + 0x1p-23},
  };
  check_facts(NULL, 0, facts, COUNT(facts));
}

static void fast_intrinsics(void) {
  const fact facts[] = {
      {"__sinf(zero + 0.5f)", sin(0.5)},      {"__cosf(zero + 0.5f)", cos(0.5)},
      {"__tanf(zero + 0.5f)", tan(0.5)},      {"__expf(zero + 2.f)", exp(2)},
      {"__exp10f(zero + 2.f)", 100},          {"__logf(zero + 3.f)", log(3)},
      {"__log2f(zero + 3.f)", log2(3)},       {"__log10f(zero + 3.f)", log10(3)},
      {"__powf(zero + 3.f, 1.5f)", sqrt(27)}, {"__fdividef(zero + 3.f, 7.f)", 3.0 / 7},
      {"__frsqrt_rn(zero + 2.f)", M_SQRT1_2},
  };
  check_facts(NULL, 1e-5, facts, COUNT(facts));
}

static void preambles_may_reuse_common_names(void) {
  const char *preamble =
      "#include <cupy/complex.cuh>\n"
      "#include <cupy/math_constants.h>\n"
      "typedef unsigned long long uint64_t;\n"
      "typedef unsigned int uint;\n"
      "#define M_PI 3.14159265358979323846\n"
      "#ifndef FLT_MAX\n#define FLT_MAX 3.402823466e+38f\n#endif\n"
      "__constant__ float half = 0.5f, gamma = 2;\n"
      "__device__ __forceinline__ float3 max(float3 a, float3 b) { return make_float3(max(a.x, b.x), a.y, a.z); }\n"
      "static inline __device__ int min(int a, int b, int c) { return min(a, min(b, c)); }\n"
      "__host__ __device__ float norm(float2 v) { return sqrtf(v.x * v.x + v.y * v.y); }\n"
      "template <typename U> __device__ U clamp(U x, U low, U high) { return min(max(x, low), high); }\n"
      "template <typename U> __device__ U abs(U x) { return x < 0 ? -x : x; }\n"
      "float lerp(float a, float b, float t) { return a + t * (b - a); }\n"
      "__device__ int index(int row, int column) { return 10 * row + column; }\n"
      "__device__ uint punned(float x) { return *(uint *)&x; }\n"
      "#if __CUDA_ARCH__ < 600\n"
      "__device__ double atomicAdd(double *address, double x) { return *address += x; }\n"
      "#endif\n";
  const fact facts[] = {
      {"half * gamma", 1},
      {"max(make_float3(1, 2, 3), make_float3(4, 5, 6)).x", 4},
      {"min(5, 3 + zero, 4)", 3},
      {"norm(make_float2(3, 4 + zero))", 5},
      {"clamp(7 + zero, 0, 5)", 5},
      {"abs((short)(zero - 3))", 3},
      {"lerp(2, 4, half)", 3},
      {"index(4, 2)", 42},
      {"punned(zero + 1.f)", 0x3f800000},
      {"sizeof(uint64_t) + sizeof(int16_t) + sizeof(size_t) + sizeof(uchar4)", 22},
      {"(FLT_MAX > 1e38) + (CUDART_INF > M_PI)", 2},
      {"[&] { float x = 2; int bits; memcpy(&bits, &x, 4); return bits; }()", 0x40000000},
  };
  check_facts(preamble, 0, facts, COUNT(facts));
}

/* Enough elements that several threads meet on each cell. On a GPU, compare-and-swap takes quadratic time. */
static int64_t contenders(void) { return quick() ? 4096 : on_gpu() ? 1 << 14 : 1 << 19; }

static void atomics_lose_no_update(void) {
  spry_kernel kernel = new_kernel("", "raw T y",
                                  "atomicAdd(&y[0], 1); atomicSub(&y[1], 2); atomicMax(&y[2], i);\n"
                                  "atomicMin(&y[3], -i); atomicExch(&y[4], 7)");
  const spry_dtype dtypes[] = {SPRY_INT32, SPRY_INT64, SPRY_FLOAT32, SPRY_FLOAT64};
  for (size_t d = 0; d < COUNT(dtypes); d++) {
    context("%s", name_of(dtypes[d]));
    const double n = (double)contenders(), want[] = {n, -2 * n, n - 1, 1 - n, 7};
    spry_buffer y = upload(dtypes[d], SHAPE(5), scratch(40));
    REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(y), spry_arg_size(contenders())))));
    const void *got = download(y);
    for (int k = 0; k < 5; k++) CHECK_NEAR(load_number(dtypes[d], got, k).re, want[k], 0);
  }
}

static void atomics_on_bits_and_counters(void) {
  const uint32_t start[] = {0, UINT32_MAX, 0, 0, 0, 0, 0};
  spry_buffer y = upload(SPRY_UINT32, SHAPE(7), start);
  spry_kernel kernel = new_kernel("", "raw uint32 y",
                                  "atomicOr(&y[0], 1 << i % 20); atomicAnd(&y[1], ~(1u << i % 8));\n"
                                  "atomicXor(&y[2], i + 1); atomicInc(&y[3], 9); atomicDec(&y[4], 9);\n"
                                  "if (atomicCAS(&y[5], 0, 5) == 0) atomicAdd(&y[6], 1)");
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(y), spry_arg_size(4096)))));
  CHECK_VALUES(y, uint32_t, 0xfffff, 0xffffff00, 4096, 6, 4, 5, 1);
}

static void narrow_atomics_leave_their_neighbours(void) {
  spry_buffer halves = upload(SPRY_FLOAT16, SHAPE(4), scratch(8)), bytes = upload(SPRY_INT8, SHAPE(4), scratch(4));
  spry_kernel kernel = new_kernel("", "raw float16 h, raw int8 b",
                                  "atomicAdd(&h[1 + i % 2], 0.5f); atomicAdd(&b[1 + i % 2], i % 2 ? 1 : -1)");
  REQUIRE(OK(spry_launch(test_stream(), kernel, ARGS(BUF(halves), BUF(bytes), spry_arg_size(200)))));
  CHECK_VALUES(halves, uint16_t, 0, to_float16(50), to_float16(50), 0);
  CHECK_VALUES(bytes, int8_t, 0, -100, 100, 0);
}

TEST_MAIN(CASE(bit_intrinsics), CASE(rounding_intrinsics), CASE(fast_intrinsics),
          CASE(preambles_may_reuse_common_names), CASE(atomics_lose_no_update), CASE(atomics_on_bits_and_counters),
          CASE(narrow_atomics_leave_their_neighbours))
