/* Whole CUDA kernels, from source and from PTX, on the caller's grid. */
#include "stand-in/stand_in.h"
#include "support/array.h"

static const char SCALE[] =
    "extern \"C\" __global__ void scale(const float *x, short n, double factor, float *y) {\n"
    "  int k = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  if (k < n) y[k] = x[k] * factor;\n"
    "}";

static spry_kernel whole_kernel(const char *code, uint32_t format, const char *entry) {
  spry_kernel kernel = {0};
  OK(spry_cuda_kernel_create(code, format, entry, NULL, &kernel));
  return own_kernel(kernel);
}

static spry_error *launch(spry_kernel kernel, uint32_t blocks, uint32_t threads, uint64_t shared_bytes,
                          const spry_arg *args, size_t count) {
  spry_grid grid = {sizeof grid, {blocks, 0, 0}, {threads, 0, 0}, shared_bytes};
  return spry_launch_grid(test_stream(), kernel, &grid, args, count);
}

static spry_error *scale(spry_kernel kernel, const array *x, const array *y) {
  return launch(
      kernel, 4, 32, 0,
      ARGS(spry_arg_const_buffer(x->buffer), spry_arg_i16((int16_t)x->size), spry_arg_f64(0.5), BUF(y->buffer)));
}

static void the_cpu_refuses_them(void) {
  if (on_gpu()) SKIP("it concerns the CPU");
  array x = packed_array(SPRY_FLOAT32, SHAPE(100)), y = packed_array(SPRY_FLOAT32, SHAPE(100));
  REFUSED(scale(whole_kernel(SCALE, SPRY_CUDA_SOURCE, "scale"), &x, &y), SPRY_ERROR_UNSUPPORTED, "CUDA CPU");
  CHECK_ARRAY(y);
}

static void an_unknown_format_is_refused(void) {
  spry_kernel kernel;
  REFUSED(spry_cuda_kernel_create(SCALE, 7, "scale", NULL, &kernel), SPRY_ERROR_ARGUMENT, "format 7");
}

static void source_runs_on_views_and_loads_once(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  array x = strided_array(SPRY_FLOAT32, SHAPE(100), STRIDES(1), 3),
        y = strided_array(SPRY_FLOAT32, SHAPE(100), STRIDES(1), 1);
  REQUIRE(OK(scale(whole_kernel(SCALE, SPRY_CUDA_SOURCE, "scale"), &x, &y)));
  for (int k = 0; k < 100; k++) array_set(&y, k, real_number(array_get(&x, k).re / 2));
  CHECK_ARRAY(y);
  uint64_t compiles = counter("kernel.compiles"), loads = counter("kernel.loads");
  OK(scale(whole_kernel(SCALE, SPRY_CUDA_SOURCE, "scale"), &x, &y));
  CHECK_EQ(counter("kernel.compiles"), compiles);
  CHECK_EQ(counter("kernel.loads"), loads);
}

static void shared_memory_and_barriers(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  spry_kernel kernel = whole_kernel(
      "extern \"C\" __global__ void reverse(int *x, int skipped) {\n"
      "  extern __shared__ int staged[];\n"
      "  int *mine = x + blockIdx.x * blockDim.x;\n"
      "  staged[skipped + threadIdx.x] = mine[threadIdx.x];\n"
      "  __syncthreads();\n"
      "  mine[threadIdx.x] = staged[skipped + blockDim.x - 1 - threadIdx.x];\n"
      "}",
      SPRY_CUDA_SOURCE, "reverse");
  /* The second round is over the 48 KiB that a kernel gets without asking. */
  for (int32_t skipped = 0; skipped <= 15000; skipped += 15000) {
    array x = packed_array(SPRY_INT32, SHAPE(3, 128)), before = snapshot(&x);
    REQUIRE(OK(launch(kernel, 3, 128, 4 * (skipped + 128), ARGS(BUF(x.buffer), spry_arg_i32(skipped)))));
    for (int k = 0; k < x.size; k++) array_set(&x, k, array_get(&before, k ^ 127));
    CHECK_ARRAY(x);
  }
}

/* Neither kind is over 48 KiB at first, but their sum is. A smaller launch must not lower the function's limit. */
static void static_and_dynamic_shared_memory_add_up(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  spry_kernel kernel = whole_kernel(
      "extern \"C\" __global__ void reverse(int *x, int last) {\n"
      "  __shared__ int fixed[4096];\n"
      "  extern __shared__ int sized[];\n"
      "  fixed[32 * threadIdx.x] = x[threadIdx.x];\n"
      "  __syncthreads();\n"
      "  sized[last - threadIdx.x] = fixed[32 * (threadIdx.x ^ 1)];\n"
      "  __syncthreads();\n"
      "  x[threadIdx.x] = sized[last - (threadIdx.x ^ 126)];\n"
      "}",
      SPRY_CUDA_SOURCE, "reverse");
  const int32_t sizes[] = {40 << 10, 60 << 10, 50 << 10, 1 << 10};
  for (size_t round = 0; round < COUNT(sizes); round++) {
    array x = packed_array(SPRY_INT32, SHAPE(128)), before = snapshot(&x);
    REQUIRE(OK(launch(kernel, 1, 128, sizes[round], ARGS(BUF(x.buffer), spry_arg_i32(sizes[round] / 4 - 1)))));
    for (int k = 0; k < x.size; k++) array_set(&x, k, array_get(&before, k ^ 127));
    CHECK_ARRAY(x);
  }
}

static void three_dimensional_grids(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  spry_kernel kernel = whole_kernel(
      "extern \"C\" __global__ void count(int *y) {\n"
      "  atomicAdd(y + blockIdx.z, blockIdx.y + 10 * threadIdx.y + 100 * threadIdx.z);\n"
      "}",
      SPRY_CUDA_SOURCE, "count");
  spry_buffer y = upload(SPRY_INT32, SHAPE(2), scratch(8));
  spry_grid grid = {sizeof grid, {1, 3, 2}, {1, 2, 4}, 0};
  REQUIRE(OK(spry_launch_grid(test_stream(), kernel, &grid, ARGS(BUF(y)))));
  CHECK_VALUES(y, int32_t, 3744, 3744);
}

static void cupys_headers_bring_the_prelude(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  spry_kernel kernel = whole_kernel(
      "#include <cupy/complex.cuh>\n"
      "extern \"C\" __global__ void turn(complex<float> *z, complex<float> by) { *z *= by; }",
      SPRY_CUDA_SOURCE, "turn");
  spry_buffer z = upload(SPRY_COMPLEX64, SHAPE(1), (const float[]){1, 2});
  REQUIRE(OK(launch(kernel, 1, 1, 0, ARGS(BUF(z), spry_arg_c64(0, 1)))));
  CHECK_VALUES(z, float, -2, 1);
}

static void entries_that_are_templates_or_have_mangled_names(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  const char *code = "template <class T, int by> __global__ void add(T *x) { *x += by; }\n"
                     "namespace maths { __global__ void negate(float *x) { *x = -*x; } }\n"
                     "__global__ void twice(float *x) { *x *= 2; }";
  const char *entries[] = {"add<float, 3>", " maths::negate", "twice"};
  spry_buffer x = upload(SPRY_FLOAT32, SHAPE(1), (const float[]){1});
  for (size_t k = 0; k < COUNT(entries); k++) {
    OK(launch(whole_kernel(code, SPRY_CUDA_SOURCE, entries[k]), 1, 1, 0, ARGS(BUF(x))));
  }
  const char *mixed = "extern \"C\" __global__ void first() {}\n__global__ void next(float *x) { ++*x; }";
  OK(launch(whole_kernel(mixed, SPRY_CUDA_SOURCE, "next"), 1, 1, 0, ARGS(BUF(x))));
  CHECK_VALUES(x, float, -7);
}

static void constant_memory_is_set_in_the_streams_order(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  spry_kernel kernel = whole_kernel(
      "__constant__ int weights[2];\n"
      "extern \"C\" __global__ void weigh(int *y) { y[threadIdx.x] += weights[threadIdx.x]; }",
      SPRY_CUDA_SOURCE, "weigh");
  spry_buffer y = upload(SPRY_INT32, SHAPE(2), scratch(8));
  for (int32_t round = 1; round <= 2; round++) {
    spry_buffer weights = upload(SPRY_INT32, SHAPE(2), (int32_t[]){round, 10 * round});
    OK(spry_cuda_kernel_set(test_stream(), kernel, "weights", weights));
    OK(launch(kernel, 1, 2, 0, ARGS(BUF(y))));
  }
  CHECK_VALUES(y, int32_t, 3, 30);
  REFUSED(spry_cuda_kernel_set(test_stream(), kernel, "wieghts", y), SPRY_ERROR_ARGUMENT, "wieghts");
  spry_buffer large = new_buffer(SPRY_INT32, SHAPE(3));
  REFUSED(spry_cuda_kernel_set(test_stream(), kernel, "weights", large), SPRY_ERROR_ARGUMENT, "12 weights 8");
  REFUSED(spry_cuda_kernel_set(test_stream(), kernel, "weights", new_view(large, SHAPE(2), STRIDES(2), 0)),
          SPRY_ERROR_ARGUMENT, "contiguous");
}

static spry_kernel cooperative_kernel(const char *code, const char *entry) {
  const spry_kernel_options options = {.struct_size = sizeof options, .flags = SPRY_KERNEL_COOPERATIVE};
  spry_kernel kernel = {0};
  REFUSED(spry_kernel_create("", "T y", "y = 1", &options, &kernel), SPRY_ERROR_ARGUMENT, "COOPERATIVE whole");
  OK(spry_cuda_kernel_create(code, SPRY_CUDA_SOURCE, entry, &options, &kernel));
  return own_kernel(kernel);
}

static void a_cooperative_grid_must_fit_the_card(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  spry_kernel kernel = cooperative_kernel("__global__ void count(int *y) { atomicAdd(y, 1); }", "count");
  spry_buffer y = upload(SPRY_INT32, SHAPE(1), scratch(4));
  OK(launch(kernel, 4, 32, 0, ARGS(BUF(y))));
  REFUSED(launch(kernel, 1000000, 32, 0, ARGS(BUF(y))), SPRY_ERROR_DEVICE, "COOPERATIVE_LAUNCH_TOO_LARGE");
  CHECK_VALUES(y, int32_t, 128);
}

static void cooperative_blocks_wait_for_each_other(void) {
  if (!on_gpu() || stand_in()) SKIP("needs a real GPU");
  spry_kernel kernel = cooperative_kernel(
      "#include <cooperative_groups.h>\n"
      "__global__ void tally(int *y) {\n"
      "  atomicAdd(y, 1);\n"
      "  cooperative_groups::this_grid().sync();\n"
      "  atomicAdd(y + 1, *(volatile int *)y);\n"
      "}",
      "tally");
  spry_buffer y = upload(SPRY_INT32, SHAPE(2), scratch(8));
  REQUIRE(OK(launch(kernel, 4, 32, 0, ARGS(BUF(y)))));
  CHECK_VALUES(y, int32_t, 128, 128 * 128);
}

static void ptx(void) {
  if (!on_gpu() || stand_in()) SKIP("needs a real GPU");
  spry_kernel kernel = whole_kernel(
      ".version 7.0\n.target sm_75\n.address_size 64\n"
      ".visible .entry offset(.param .u64 out, .param .u32 first) {\n"
      "  .reg .u32 thread, value;\n"
      "  .reg .u64 address;\n"
      "  ld.param.u64 address, [out];\n"
      "  ld.param.u32 value, [first];\n"
      "  mov.u32 thread, %tid.x;\n"
      "  add.u32 value, value, thread;\n"
      "  mad.wide.u32 address, thread, 4, address;\n"
      "  st.u32 [address], value;\n"
      "  ret;\n"
      "}\n",
      SPRY_CUDA_PTX, "offset");
  spry_buffer y = new_buffer(SPRY_UINT32, SHAPE(3));
  REQUIRE(OK(launch(kernel, 1, 3, 0, ARGS(BUF(y), spry_arg_u32(40)))));
  CHECK_VALUES(y, uint32_t, 40, 41, 42);
}

static void mistakes_are_errors(void) {
  if (!on_gpu()) SKIP("needs a GPU");
  array x = packed_array(SPRY_FLOAT32, SHAPE(100));
  REFUSED(scale(whole_kernel("\nint x = oops;", SPRY_CUDA_SOURCE, "scale"), &x, &x), SPRY_ERROR_COMPILE,
          "code(2)|code:2 oops");
  REFUSED(scale(whole_kernel(SCALE, SPRY_CUDA_SOURCE, "absent"), &x, &x), SPRY_ERROR_COMPILE, "absent");
  REFUSED(scale(whole_kernel("this is not PTX", SPRY_CUDA_PTX, "scale"), &x, &x), SPRY_ERROR_COMPILE, "PTX|refused");
  spry_kernel kernel = whole_kernel(SCALE, SPRY_CUDA_SOURCE, "scale");
  REFUSED(launch(kernel, 1, 1, 0, ARGS(BUF(x.buffer))), SPRY_ERROR_ARGUMENT, "argument|parameter");
  REFUSED(launch(kernel, 1, 4096, 0, ARGS(BUF(x.buffer), spry_arg_i16(1), spry_arg_f64(1), BUF(x.buffer))),
          SPRY_ERROR_ARGUMENT, "4096");
  CHECK_ARRAY(x);
}

TEST_MAIN(CASE(the_cpu_refuses_them), CASE(an_unknown_format_is_refused), CASE(source_runs_on_views_and_loads_once),
          CASE(shared_memory_and_barriers), CASE(static_and_dynamic_shared_memory_add_up),
          CASE(three_dimensional_grids), CASE(cupys_headers_bring_the_prelude),
          CASE(entries_that_are_templates_or_have_mangled_names), CASE(constant_memory_is_set_in_the_streams_order),
          CASE(a_cooperative_grid_must_fit_the_card), CASE(cooperative_blocks_wait_for_each_other),
          CASE(ptx), CASE(mistakes_are_errors))
