/* Fused elementwise steps give the bits that they give alone, whatever their preambles and dtypes are. */
#include <math.h>

#include "support/array.h"
#include "support/recording.h"
#include "support/samples.h"

static void an_overload_resolves_as_it_does_alone(void) {
  const char *const preambles[] = {
      "int log2(int n) { return 31 - __clz(n); }",
      "#define DECLARE(name) int name(int n) { return 31 - __clz(n); }\nDECLARE(log2)",
      "namespace own { int log2(int n) { return 31 - __clz(n); } }\nusing namespace own;",
      "struct box { int n; };\nint log2(box b) { return b.n; }",
      "template <class I> I log2(I n) { return 7; }",
  };
  for (size_t k = 0; k < COUNT(preambles); k++) {
    spry_kernel logarithm =
        new_kernel_with("float32 x", "float32 y", "y = log2(x)", kernel_options(NULL, preambles[k]));
    spry_buffer x = pair(0.75f, 6), doubled = pair(0, 0), alone = pair(0, 0), fused = pair(0, 0);
    OK(spry_launch(test_stream(), twice(), ARGS(BUF(x), BUF(doubled))));
    OK(spry_launch(test_stream(), logarithm, ARGS(BUF(doubled), BUF(alone))));
    recording recorder = begin_recording();
    spry_buffer between = temporary(&recorder, SPRY_FLOAT32, SHAPE(2));
    RECORD(recorder, twice(), BUF(x), BUF(between));
    RECORD(recorder, logarithm, BUF(between), BUF(fused));
    spry_program program = end_recording(&recorder);
    context("%s\n%s", preambles[k], description_of(program));
    uint64_t launches = run_and_count_launches(program);
    CHECK_BYTES(fused, download(alone), 2 * sizeof(float));
    if (k == 0) {
      CHECK_EQ(launches, 1);
      CHECK_NEAR(*(float *)download(fused), 0.5849625, 1e-6);
    }
  }
}

static void a_product_is_rounded_before_the_next_step(void) {
  const volatile float x = 50003, k = 1000003;
  spry_buffer input = pair(x, x), y = pair(0, 0);
  recording recorder = begin_recording();
  spry_buffer t = temporary(&recorder, SPRY_FLOAT32, SHAPE(2));
  RECORD(recorder, new_kernel("T x, T k", "T t", "t = x * k"), BUF(input), spry_arg_f32(k), BUF(t));
  RECORD(recorder, new_kernel("T t, T top", "T y", "y = exp(t - top)"), BUF(t), spry_arg_f32(x * k), BUF(y));
  CHECK_EQ(run_and_count_launches(end_recording(&recorder)), 1);
  CHECK_VALUES(y, float, 1, 1);
}

enum { WHOLE = 1, REAL = 2, COMPLEX = 4, ANY = 7 };

/* Each takes "T a, T b, T k" and gives "T z". */
static const struct {
  int suits;
  const char *preamble, *operation;
} STEPS[] = {
    {ANY, NULL, "z = a * b"},
    {ANY, "#define f(v) (v)", "z = f(a) + b"},
    {ANY, "T f(T v, T w) { return v - w; }", "z = f(a * k, b)"},
    {ANY, "template <class V> V f(V v) { return -v; }", "z = i % 3 ? f(a) : T(3)"},
    {REAL | COMPLEX, "struct f { static constexpr float third = 1.f / 3; };", "z = a / (b + T(f::third))"},
    {REAL, "int log2(int n) { return 31 - __clz(n); }", "z = log2(fabs(a)) + log2(int(i) + 1)"},
    {REAL, "int sqrt(int n) { return n; }\n#define K 0.1", "z = sqrt(a * a + b * b) * K"},
    {REAL, "#define K 0.7f", "z = sin(a) * K + cos(b)"},
    {REAL, NULL, "if (a > b) z = exp(b - a); else z = pow(fabs(a), k)"},
    {WHOLE, "int min(int a, int b, int c) { return min(a, min(b, c)); }\n#define K 5", "z = min(a, b, k) + (a >> K)"},
    {WHOLE, "typedef unsigned f;", "z = f(a) * 2654435761u / (f(b) | 1)"},
};

static const struct {
  spry_dtype dtype;
  int kind;
} TYPES[] = {{SPRY_FLOAT32, REAL}, {SPRY_FLOAT32, REAL}, {SPRY_FLOAT64, REAL},     {SPRY_FLOAT16, REAL},
             {SPRY_BFLOAT16, REAL}, {SPRY_INT8, WHOLE},  {SPRY_INT32, WHOLE}, {SPRY_COMPLEX64, COMPLEX}};

enum { GIVEN = 2, MAX_VALUES = 12 };

/* One playing of a program, on a stream or on a recorder. */
typedef struct {
  recording recorder;
  uint64_t random;
  size_t type;
  int64_t length;
  spry_buffer values[MAX_VALUES];
  bool survives[MAX_VALUES];
  int count;
} playing;

static int pick(playing *play, size_t choices) { return (int)(random_next(&play->random) % choices); }

static spry_buffer new_value(playing *play, spry_dtype dtype, bool survives) {
  spry_buffer made = {0};
  OK(spry_buffer_create(play->recorder.stream, dtype, SHAPE(play->length), &made));
  return survives ? own_buffer(made) : temporary_handle(&play->recorder, own_buffer(made));
}

static void play_step(playing *play, bool is_last) {
  const spry_dtype dtype = TYPES[play->type].dtype;
  const spry_stream stream = play->recorder.stream;
  spry_buffer a = play->values[play->count - 1], b = play->values[pick(play, (size_t)play->count)];
  bool survives = is_last || pick(play, 4) == 0;
  spry_buffer z = new_value(play, dtype, survives);
  play->survives[play->count] = survives;
  play->values[play->count++] = z;
  if (TYPES[play->type].kind == REAL && pick(play, 10) == 0) {
    spry_buffer narrow = new_value(play, SPRY_FLOAT16, false);
    OK(spry_cast(stream, a, narrow));
    OK(spry_cast(stream, narrow, z));
    return;
  }
  int step;
  do step = pick(play, COUNT(STEPS));
  while (!(STEPS[step].suits & TYPES[play->type].kind));
  spry_kernel_options options = kernel_options(formatted("step%d", step), STEPS[step].preamble);
  spry_arg k = TYPES[play->type].kind == WHOLE ? spry_arg_i32(7) : spry_arg_f32(1.37f);
  OK(spry_launch_text(stream, "T a, T b, T k", "T z", STEPS[step].operation, &options,
                      ARGS(BUF(a), BUF(b), k, BUF(z))));
}

static void play_program(playing *play) {
  for (int steps = 2 + pick(play, 4); steps > 0; steps--) play_step(play, steps == 1);
}

/* The values have all their digits, so that a product which is not rounded shows in a sum. */
static spry_buffer random_values(spry_dtype dtype, int64_t length) {
  void *values = scratch(dtype_bytes(dtype, length));
  for (int64_t at = 0; at < length; at++) {
    double scale = is_integer(dtype) ? 120 : random_one_in(8) ? 1000 : 3;
    store_number(dtype, values, at, (number){random_uniform(-scale, scale), random_uniform(-scale, scale)});
  }
  return upload(dtype, SHAPE(length), values);
}

/* Which NaN comes out of two is the compiler's choice, alone as well as fused. */
static bool same_bits(double one, double other) {
  return isnan(one) ? isnan(other) : !memcmp(&one, &other, sizeof one);
}

static void compare(const playing *plain, const playing *recorded) {
  const spry_dtype dtype = TYPES[plain->type].dtype;
  for (int k = GIVEN; k < plain->count; k++) {
    if (!plain->survives[k]) continue;
    const void *alone = download(plain->values[k]), *fused = download(recorded->values[k]);
    for (int64_t at = 0; at < plain->length; at++) {
      number want = load_number(dtype, alone, at), got = load_number(dtype, fused, at);
      REQUIRE(CHECKF(same_bits(got.re, want.re) && same_bits(got.im, want.im),
                     "value %d, element %d is %a%+ai, and alone %a%+ai", k, (int)at, got.re, got.im, want.re, want.im));
    }
  }
}

static void random_programs(void) {
  /* A GPU plays three times the number given, and each round waits for several compiles. */
  const int rounds = quick() ? 10 : property_rounds(on_gpu() ? 75 : 200);
  int fused = 0;
  for (int round = 0; round < rounds && failures() < 3; round++) {
    size_t mark = owned_mark();
    playing plain = {.recorder = {.stream = test_stream()}, .random = random_bits(), .count = GIVEN};
    plain.type = (size_t)round % COUNT(TYPES);
    plain.length = random_between(40, 300);
    for (int k = 0; k < GIVEN; k++) plain.values[k] = random_values(TYPES[plain.type].dtype, plain.length);
    playing recorded = plain;
    recorded.recorder = begin_recording();
    play_program(&plain);
    play_program(&recorded);
    spry_program program = end_recording(&recorded.recorder);
    context("round %d, %s\n%s", round, name_of(TYPES[plain.type].dtype), description_of(program));
    fused += run_and_count_launches(program) == 1;
    compare(&plain, &recorded);
    free_since(mark);
  }
  CHECK_EQ(fused, rounds);
}

TEST_MAIN(CASE(an_overload_resolves_as_it_does_alone), CASE(a_product_is_rounded_before_the_next_step),
          CASE(random_programs))
