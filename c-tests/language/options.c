/* A kernel's options, and what happens when its text or its data is at fault. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>

#include "support/array.h"

#define LAUNCH(kernel, ...) spry_launch(test_stream(), (kernel), ARGS(__VA_ARGS__))

/* On a GPU, a fault shows at the next wait. */
static spry_error *waited(spry_error *launched) { return launched ? launched : spry_stream_sync(test_stream()); }

static spry_kernel_options with_flags(const char *name, uint64_t flags) {
  spry_kernel_options options = kernel_options(name, NULL);
  options.flags = flags;
  return options;
}

static void check_division(spry_dtype dtype, const char *operation, double dividend, double divisor) {
  context("%s %s with %g and %g", name_of(dtype), operation, dividend, divisor);
  /* Long enough that the bad element falls to a thread of the pool. */
  const int64_t size = quick() ? 1000 : 1 << 20;
  spry_buffer b = new_buffer(dtype, SHAPE(size)), y = new_buffer(dtype, SHAPE(size));
  void *divisors = scratch(dtype_bytes(dtype, size));
  for (int64_t k = 0; k < size; k++) store_number(dtype, divisors, k, real_number(k == size - 7 ? divisor : 2));
  OK(spry_buffer_write(test_stream(), b, divisors, dtype_bytes(dtype, size)));
  spry_kernel kernel = new_kernel("T a, T b", "T y", operation);
  spry_error *error = waited(LAUNCH(kernel, scalar_of(dtype, real_number(dividend)), BUF(b), BUF(y)));
  if (on_gpu()) {
    OK(error);
  } else {
    REFUSED(error, SPRY_ERROR_KERNEL_FAULT, "division|divide");
  }
  OK(LAUNCH(kernel, scalar_of(dtype, real_number(3)), BUF(b = new_slice(b, 0, 0, 64, 1)),
            BUF(y = new_slice(y, 0, 0, 64, 1))));
  CHECK_EQ(load_number(dtype, download(y), 63).re, 1);
}

static void integer_division_never_raises_a_signal(void) {
  check_division(SPRY_INT32, "y = a / b", 1, 0);
  check_division(SPRY_INT32, "y = a / b", INT32_MIN, -1);
  check_division(SPRY_INT64, "y = a % b", 1, 0);
  check_division(SPRY_INT64, "y = a % b", (double)INT64_MIN, -1);
  check_division(SPRY_UINT8, "y = a; y /= b", 1, 0);
}

static void division_in_a_reduction_never_raises_a_signal(void) {
  if (on_gpu()) SKIP("a GPU's division does not trap");
  spry_buffer x = upload(SPRY_INT32, SHAPE(3), scratch(12)), y = new_buffer(SPRY_INT32, RANK_0);
  spry_kernel kernel = new_reduction("T x", "T y", "x", "a + b", "y = 7 / a", "0");
  REFUSED(spry_reduce(test_stream(), kernel, ARGS(BUF(x), BUF(y)), ALL_AXES), SPRY_ERROR_KERNEL_FAULT,
          "division|divide");
}

static void signed_overflow_is_no_fault(void) {
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(1));
  OK(LAUNCH(new_kernel("T x", "T y", "y = x * x + x"), spry_arg_i32(INT32_MAX), BUF(y)));
  CHECK_VALUES(y, int32_t, INT32_MIN);
}

static void a_failed_assertion_is_an_error(void) {
  if (on_gpu()) SKIP("on a GPU it would lose the context");
  spry_kernel kernel = new_kernel("int32 x", "", "assert(x > 0)");
  OK(LAUNCH(kernel, spry_arg_i32(1), spry_arg_size(1)));
  REFUSED(LAUNCH(kernel, spry_arg_i32(0), spry_arg_size(1)), SPRY_ERROR_KERNEL_FAULT, "assert");
}

static void checked_mode_names_the_kernel_and_the_parameter(void) {
  spry_kernel kernel = new_kernel_with("raw T table, int64 from, int64 to", "raw T target", "target[to] = table[from]",
                                       with_flags("gather", SPRY_KERNEL_CHECKED));
  array table = packed_array(SPRY_FLOAT32, SHAPE(4)), target = packed_array(SPRY_FLOAT32, SHAPE(4));
  const struct {
    int64_t from, to;
    const char *words;
  } rows[] = {{4, 0, "gather table"}, {-1, 0, "gather table"}, {1LL << 32, 0, "gather table"}, {0, 4, "gather target"}};
  for (size_t k = 0; k < COUNT(rows); k++) {
    context("row %zu", k);
    spry_arg from = spry_arg_i64(rows[k].from), to = spry_arg_i64(rows[k].to);
    REFUSED(waited(LAUNCH(kernel, BUF(table.buffer), from, to, BUF(target.buffer), spry_arg_size(1))),
            SPRY_ERROR_KERNEL_FAULT, rows[k].words);
  }
  push(&target);
  OK(waited(LAUNCH(kernel, BUF(table.buffer), spry_arg_i64(3), spry_arg_i64(0), BUF(target.buffer), spry_arg_size(1))));
  array_set(&target, 0, array_get(&table, 3));
  CHECK_ARRAY(target);
}

static void the_setting_checks_every_kernel_and_each_coordinate(void) {
  set_setting("kernel.checked", "on");
  spry_buffer grid = upload(SPRY_INT32, SHAPE(3, 2), scratch(24)), y = new_buffer(SPRY_INT32, SHAPE(1));
  spry_kernel kernel = new_kernel_with("raw T grid, T column", "T y", "int at[] = {0, column}; y = grid[at]",
                                       kernel_options("peek", NULL));
  OK(waited(LAUNCH(kernel, BUF(grid), spry_arg_i32(1), BUF(y))));
  REFUSED(waited(LAUNCH(kernel, BUF(grid), spry_arg_i32(2), BUF(y))), SPRY_ERROR_KERNEL_FAULT, "peek grid");
}

static void check_host_floating_point(void) {
  volatile float least_normal = 0x1p-126f, quarter = least_normal / 4;
  CHECK(quarter * 4 == least_normal);
  CHECK_EQ(fegetround(), FE_TONEAREST);
}

static void check_wave(spry_kernel_options options) {
  array x = packed_array(SPRY_FLOAT32, SHAPE(500)), y = packed_array(SPRY_FLOAT32, SHAPE(500));
  for (int k = 0; k < 500; k++) {
    array_set(&x, k, real_number(random_uniform(-3, 3)));
    double value = array_get(&x, k).re;
    array_set(&y, k, real_number(sin(value) * exp(value) + cos(2 * value) / 3));
  }
  push(&x);
  spry_kernel kernel = new_kernel_with("T x", "T y", "y = sin(x) * exp(x) + cos(2 * x) / 3", options);
  REQUIRE(OK(LAUNCH(kernel, BUF(x.buffer), BUF(y.buffer))));
  CHECK_ARRAY_NEAR(y, 1e-4);
  check_host_floating_point();
}

static void fast_math_is_close_and_leaves_the_host_alone(void) { check_wave(with_flags(NULL, SPRY_KERNEL_FAST_MATH)); }

static void the_compilers_own_fast_math_leaves_the_host_alone(void) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.compiler_flags = on_gpu() ? "--use_fast_math" : "-ffast-math";
  check_wave(options);
}

static void cupys_usual_options_paste_in(void) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.compiler_flags = "-std=c++11 --use_fast_math";
  check_wave(options);
}

static void clang_serves_as_the_cpu_compiler(void) {
  if (on_gpu()) SKIP("it concerns the CPU");
  if (system("command -v clang++ >/dev/null") != 0) SKIP("clang++ is not installed");
  set_setting("cpu.compiler", "clang++");
  check_wave(kernel_options("by_clang", NULL));
  check_division(SPRY_INT32, "y = a / b /* clang */", 1, 0);
  check_division(SPRY_INT32, "y = a / b /* clang */", INT32_MIN, -1);
}

static void after_loop_sees_what_loop_prep_declared(void) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.loop_prep = "long long mine = 0";
  options.after_loop = "atomicAdd(&total[0], mine)";
  spry_kernel kernel = new_kernel_with("T x", "raw int64 total", "mine += x", options);
  array x = packed_array(SPRY_INT16, SHAPE(quick() ? 1001 : 1000001));
  spry_buffer total = upload(SPRY_INT64, SHAPE(1), scratch(8));
  REQUIRE(OK(LAUNCH(kernel, BUF(x.buffer), BUF(total))));
  int64_t want = 0;
  for (int64_t k = 0; k < x.size; k++) want += (int64_t)array_get(&x, k).re;
  CHECK_VALUES(total, int64_t, want);
}

static void compiler_flags_are_words_and_part_of_the_key(void) {
  const char *flags[] = {"-DA=1  -DB=2", "-DA=1 '-DB=(3 + 4)'"};
  const int32_t values[] = {12, 17};
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(1));
  spry_kernel_options options = kernel_options(NULL, NULL);
  for (size_t k = 0; k < COUNT(flags); k++) {
    options.compiler_flags = flags[k];
    OK(LAUNCH(new_kernel_with("", "int32 y", "y = 10 * A + B", options), BUF(y)));
    CHECK_VALUES(y, int32_t, values[k]);
  }
  options.compiler_flags = "--no-such-flag";
  REFUSED(LAUNCH(new_kernel_with("", "int32 y", "y = 1", options), BUF(y)), SPRY_ERROR_COMPILE, "no-such-flag");
}

/* The CPU's compilers write "operation:2", and NVRTC "operation(2)". */
static const char *citing(const char *text, int line) { return formatted("%s:%d|%s(%d) oops", text, line, text, line); }

static void compile_errors_cite_the_callers_line(void) {
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(1));
  REFUSED(LAUNCH(new_kernel("", "T y", "y = 1;\r\n\r\ny = oops;"), BUF(y)), SPRY_ERROR_COMPILE, citing("operation", 3));
  const char *names[] = {"preamble", "loop_prep", "after_loop"};
  for (size_t k = 0; k < COUNT(names); k++) {
    spry_kernel_options options = kernel_options(NULL, NULL);
    const char **fields[] = {&options.preamble, &options.loop_prep, &options.after_loop};
    *fields[k] = "const int fine = 1;\nconst int wrong = oops;";
    REFUSED(LAUNCH(new_kernel_with("", "T y", "y = 1", options), BUF(y)), SPRY_ERROR_COMPILE, citing(names[k], 2));
  }
}

static void compile_errors_cite_the_text_of_a_reduction(void) {
  spry_buffer x = upload(SPRY_INT32, SHAPE(3), scratch(12)), y = new_buffer(SPRY_INT32, RANK_0);
  const char *names[] = {"map", "reduce", "post_map", "identity"};
  for (size_t k = 0; k < COUNT(names); k++) {
    const char *texts[] = {"x", "a + b", "y = a", "0"};
    texts[k] = formatted("%s +\n oops", texts[k]);
    spry_kernel kernel = new_reduction("T x", "T y", texts[0], texts[1], texts[2], texts[3]);
    REFUSED(spry_reduce(test_stream(), kernel, ARGS(BUF(x), BUF(y)), ALL_AXES), SPRY_ERROR_COMPILE,
            citing(names[k], 2));
  }
}

static void an_undefined_function_is_a_compile_error(void) {
  spry_kernel kernel =
      new_kernel_with("", "T y", "y = missing(i)", kernel_options(NULL, "__device__ int missing(int);"));
  REFUSED(LAUNCH(kernel, BUF(new_buffer(SPRY_INT32, SHAPE(1)))), SPRY_ERROR_COMPILE, "missing");
}

TEST_MAIN(CASE(integer_division_never_raises_a_signal), CASE(division_in_a_reduction_never_raises_a_signal),
          CASE(signed_overflow_is_no_fault), CASE(a_failed_assertion_is_an_error),
          CASE(checked_mode_names_the_kernel_and_the_parameter),
          CASE(the_setting_checks_every_kernel_and_each_coordinate), CASE(fast_math_is_close_and_leaves_the_host_alone),
          CASE(the_compilers_own_fast_math_leaves_the_host_alone), CASE(cupys_usual_options_paste_in),
          CASE(clang_serves_as_the_cpu_compiler), CASE(after_loop_sees_what_loop_prep_declared),
          CASE(compiler_flags_are_words_and_part_of_the_key), CASE(compile_errors_cite_the_callers_line),
          CASE(compile_errors_cite_the_text_of_a_reduction), CASE(an_undefined_function_is_a_compile_error))
