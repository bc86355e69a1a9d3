/* What the FFT tests share: a transform's description, and its check against the defining sum. */
#ifndef SPRY_TESTS_FFT_REFERENCE_H
#define SPRY_TESTS_FFT_REFERENCE_H

#include "support/array.h"

#include <math.h>

typedef enum { FORWARD, INVERSE, FROM_REAL, TO_REAL, KIND_COUNT } kind;

typedef struct {
  kind kind;
  bool is_double;
  extents logical; /* the real side's shape, if there is one */
  int32_t axes[SPRY_MAX_RANK];
  size_t axis_count;
  uint32_t norm, flags;
} transform;

static inline transform transform_of(kind kind, bool is_double, const int64_t *shape, size_t rank, const int32_t *axes,
                                     size_t axis_count) {
  transform t = {.kind = kind, .is_double = is_double, .logical = extents_of(shape, rank), .axis_count = axis_count};
  for (size_t k = 0; k < axis_count; k++) t.axes[k] = axes[k];
  return t;
}

static inline uint32_t direction_of(const transform *t) {
  return t->kind == INVERSE || t->kind == TO_REAL ? SPRY_FFT_INVERSE : SPRY_FFT_FORWARD;
}

static inline size_t listed_axis(const transform *t, size_t k) {
  return (size_t)(t->axes[k] < 0 ? t->axes[k] + (int32_t)t->logical.rank : t->axes[k]);
}

typedef enum { IN, OUT } side;

static inline spry_dtype dtype_on(const transform *t, side side) {
  if (t->kind == (side == IN ? FROM_REAL : TO_REAL)) return t->is_double ? SPRY_FLOAT64 : SPRY_FLOAT32;
  return t->is_double ? SPRY_COMPLEX128 : SPRY_COMPLEX64;
}

static inline extents shape_on(const transform *t, side side) {
  extents shape = t->logical;
  if (t->kind == (side == IN ? TO_REAL : FROM_REAL)) {
    int64_t *halved = &shape.shape[listed_axis(t, t->axis_count - 1)];
    *halved = *halved / 2 + 1;
  }
  return shape;
}

static inline array packed_on(const transform *t, side side) {
  extents shape = shape_on(t, side);
  return packed_array(dtype_on(t, side), DIMS(shape));
}

static inline spry_error *run_transform(spry_stream stream, const transform *t, spry_buffer in, spry_buffer out) {
  return spry_fft_with(stream, in, out, t->axes, t->axis_count, direction_of(t), t->norm, t->flags);
}

static inline spry_fft_plan plan_transform(const transform *t, spry_buffer in, spry_buffer out) {
  spry_fft_plan plan = {0};
  OK(spry_fft_plan_create(test_stream(), in, out, t->axes, t->axis_count, direction_of(t), t->norm, t->flags, &plan));
  return own_fft_plan(plan);
}

/* The sum along one axis of C-order `values`, which changes that axis of `shape` to `outputs`. If there are fewer
 * inputs than `length`, the others are their mirror images. */
static inline number *sum_along(const number *values, extents *shape, size_t axis, int64_t length, int64_t outputs,
                                int sign) {
  int64_t inputs = shape->shape[axis], inner = element_count(shape->shape + axis + 1, shape->rank - axis - 1);
  shape->shape[axis] = outputs;
  int64_t count = element_count(DIMS(*shape));
  number *sums = scratch((size_t)count * sizeof *sums), *roots = scratch((size_t)length * sizeof *roots);
  for (int64_t k = 0; k < length; k++) {
    long double angle = sign * 2 * acosl(-1) * k / length;
    roots[k] = (number){(double)cosl(angle), (double)sinl(angle)};
  }
  for (int64_t at = 0; at < count; at++) {
    const number *line = values + at / inner / outputs * inputs * inner + at % inner;
    int64_t bin = at / inner % outputs;
    long double re = 0, im = 0;
    for (int64_t k = 0, turn = 0; k < length; k++, turn += bin - (turn + bin >= length ? length : 0)) {
      number x = line[(k < inputs ? k : length - k) * inner], root = roots[turn];
      if (k >= inputs) x.im = -x.im;
      re += x.re * root.re - x.im * root.im;
      im += x.re * root.im + x.im * root.re;
    }
    sums[at] = (number){(double)re, (double)im};
  }
  return sums;
}

/* What NumPy defines the transform of the host's side of `in` to be, in C order. */
static inline const number *expected_result(const transform *t, const array *in) {
  extents shape = shape_on(t, IN), result = shape_on(t, OUT);
  number *values = scratch((size_t)in->size * sizeof *values);
  for (int64_t k = 0; k < in->size; k++) values[k] = array_get(in, k);
  bool inverse = direction_of(t) == SPRY_FFT_INVERSE;
  double points = 1;
  for (size_t k = 0; k < t->axis_count; k++) {
    size_t axis = listed_axis(t, k);
    values = sum_along(values, &shape, axis, t->logical.shape[axis], result.shape[axis], inverse ? 1 : -1);
    points *= (double)t->logical.shape[axis];
  }
  double divisor = t->norm == SPRY_NORM_ORTHO ? sqrt(points) : inverse == (t->norm == SPRY_NORM_BACKWARD) ? points : 1;
  for (int64_t k = element_count(DIMS(shape)); k-- > 0;) {
    values[k] = (number){values[k].re / divisor, t->kind == TO_REAL ? 0 : values[k].im / divisor};
  }
  return values;
}

static inline void randomise(const array *target) {
  for (int64_t k = 0; k < target->size; k++)
    array_set(target, k, (number){random_uniform(-1, 1), random_uniform(-1, 1)});
  push(target);
}

static inline void poison(const array *target) {
  for (int64_t k = 0; k < target->size; k++) array_set(target, k, (number){NAN, NAN});
  push(target);
}

/* The view as it is on the device now. */
static inline array fetched(const array *view) {
  array now = *view;
  now.host = download(view->storage);
  return now;
}

/* Takes the device's values for the view's elements, so that CHECK_ARRAY looks only at the rest of its storage. */
static inline void accept_changes(const array *view) {
  array now = fetched(view);
  for (int64_t k = 0; k < view->size; k++) array_set(view, k, array_get(&now, k));
}

#define CHECK_RESULT(t, out, want) check_result(HERE, (t), (out), (want))
static inline bool check_result(const char *file, int line, const transform *t, const array *out, const number *want) {
  array now = fetched(out);
  double wrong = 0, all = 0;
  for (int64_t k = 0; k < out->size; k++) {
    number got = array_get(&now, k);
    wrong += pow(got.re - want[k].re, 2) + pow(got.im - want[k].im, 2);
    all += pow(want[k].re, 2) + pow(want[k].im, 2);
  }
  double limit = t->is_double ? 1e-14 : 1e-6;
  return check_that(file, line, sqrt(wrong) <= limit * sqrt(all), "the relative error is %g", sqrt(wrong / all));
}

/* Runs the transform twice on random data and a poisoned output. The second run must plan nothing, and neither may
 * change anything but the output, and the input if that is allowed. */
static inline void check_transform(const transform *t, const array *in, const array *out) {
  const char *axes = "";
  for (size_t k = 0; k < t->axis_count; k++) axes = formatted("%s %d", axes, t->axes[k]);
  for (int run = 0; run < 2; run++) {
    context("run %d, kind %d, norm %u, flags %u, axes%s, from %s to %s", run, t->kind, t->norm, t->flags, axes,
            array_text(in), array_text(out));
    poison(out);
    randomise(in);
    const number *want = expected_result(t, in);
    uint64_t plans = counter("fft.plans_created");
    REQUIRE(OK(run_transform(test_stream(), t, in->buffer, out->buffer)));
    if (run == 1) CHECK_EQ(counter("fft.plans_created"), plans);
    REQUIRE(CHECK_RESULT(t, out, want));
    accept_changes(out);
    if (t->flags & SPRY_FFT_OVERWRITE_INPUT) accept_changes(in);
    REQUIRE(CHECK_ARRAY(*in) && CHECK_ARRAY(*out));
  }
}

static inline void check_packed(transform t) {
  size_t mark = owned_mark();
  array in = packed_on(&t, IN), out = packed_on(&t, OUT);
  check_transform(&t, &in, &out);
  free_since(mark);
}

static inline void check_every_length(kind kind, bool is_double) {
  for (int64_t length = 1; length <= 128 && failures() < 5; length += quick() && length > 4 ? 31 : 1) {
    transform t = transform_of(kind, is_double, SHAPE(3, length), AXES(-1));
    t.norm = (uint32_t)(length % 3);
    check_packed(t);
    if (on_gpu()) continue;
    /* The CPU has another method for batches that fill its vectors, along memory or across it. */
    t.logical.shape[0] = 15, check_packed(t);
    t.logical = extents_of(SHAPE(length, 15)), t.axes[0] = 0, check_packed(t);
  }
}

#endif
