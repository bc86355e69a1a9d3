/* Reductions over random axes of random views, against loops. The values are whole, so any order gives one answer. */
#include <math.h>

#include "support/array.h"

typedef enum { DOT, BY_POSITION, TWO_OUTPUTS, FORM_COUNT } form;

static spry_kernel kernel_of(form kind) {
  spry_kernel_options options = kernel_options(NULL, NULL);
  options.reduce_type = "double";
  const char *inputs = "T x, T w", *outputs = "float64 y, int32 z";
  if (kind == DOT) return new_reduction_with(inputs, outputs, "(double)x * (double)w", "a + b", "y = a", "0", options);
  if (kind == BY_POSITION) {
    return new_reduction_with(inputs, outputs, "(double)x * (_J % 7) + (double)w", "a + b",
                              "y += a; z = _in_ind.size() / _out_ind.size()", "0", options);
  }
  return new_reduction_with(inputs, outputs, "(double)x - (double)w - 100", "max(a, b)", "y = a; z = -a", "-1000",
                            options);
}

typedef struct {
  form kind;
  spry_dtype dtype;
  size_t rank;
  bool reduced[SPRY_MAX_RANK], keep_axes;
  uint64_t patterns[4];
} recipe;

static void reduce_on_host(const recipe *plan, const array *x, const array *w, const array *y, const array *z) {
  double *totals = scratch((size_t)y->size * sizeof *totals);
  for (int64_t k = 0; k < y->size; k++) totals[k] = plan->kind == TWO_OUTPUTS ? -1000 : 0;
  for (int64_t k = 0; k < x->size; k++) {
    int64_t at[SPRY_MAX_RANK], output = 0, position = 0;
    coordinates_of(k, DIMS(*x), at);
    for (size_t axis = 0; axis < x->rank; axis++) {
      int64_t *index = plan->reduced[axis] ? &position : &output;
      *index = *index * x->shape[axis] + at[axis];
    }
    double value = array_get(x, k).re, weight = broadcast_get(w, DIMS(*x), k).re;
    if (plan->kind == DOT) totals[output] += value * weight;
    if (plan->kind == BY_POSITION) totals[output] += value * (double)(position % 7) + weight;
    if (plan->kind == TWO_OUTPUTS) totals[output] = fmax(totals[output], value - weight - 100);
  }
  for (int64_t k = 0; k < y->size; k++) {
    array_set(y, k, real_number(totals[k] + (plan->kind == BY_POSITION ? array_get(y, k).re : 0)));
    if (plan->kind == BY_POSITION) array_set(z, k, real_number((double)(x->size / y->size)));
    if (plan->kind == TWO_OUTPUTS) array_set(z, k, real_number(-totals[k]));
  }
}

static void try_shape(const recipe *plan, extents in) {
  extents out = {.rank = 0};
  int32_t axes[SPRY_MAX_RANK];
  size_t axis_count = 0;
  const char *listed = "";
  for (size_t axis = 0; axis < in.rank; axis++) {
    if (!plan->reduced[axis] || plan->keep_axes) out.shape[out.rank++] = plan->reduced[axis] ? 1 : in.shape[axis];
    if (!plan->reduced[axis]) continue;
    size_t slot = (size_t)random_between(0, (int64_t)axis_count);
    axes[axis_count] = 0;
    axes[axis_count++] = axes[slot];
    axes[slot] = (int32_t)axis - (random_one_in(2) ? (int32_t)in.rank : 0);
    listed = formatted("%s %zu", listed, axis);
  }
  array x = patterned_view(plan->dtype, DIMS(in), plan->patterns[0], false);
  array w = patterned_view(plan->dtype, DIMS(in), plan->patterns[1], true);
  array y = patterned_view(SPRY_FLOAT64, DIMS(out), plan->patterns[2], false);
  array z = patterned_view(SPRY_INT32, DIMS(out), plan->patterns[3], false);
  context("form %d over axes%s: x %s; w %s; y %s", plan->kind, listed, array_text(&x), array_text(&w), array_text(&y));
  reduce_on_host(plan, &x, &w, &y, &z);
  OK(spry_reduce(test_stream(), kernel_of(plan->kind), ARGS(BUF(x.buffer), BUF(w.buffer), BUF(y.buffer), BUF(z.buffer)),
                 axes, axis_count));
  CHECK_ARRAY(y);
  CHECK_ARRAY(z);
}

static void random_axes_views_and_dtypes(void) {
  for (int round = 0; round < property_rounds(12) && failures() < 3; round++) {
    recipe plan = {.kind = (form)(round % FORM_COUNT), .rank = (size_t)(1 + round % 4), .keep_axes = random_one_in(2)};
    do plan.dtype = DTYPES[random_between(0, DTYPE_COUNT - 1)].dtype;
    while (is_complex(plan.dtype));
    for (size_t axis = 0; axis < plan.rank; axis++) plan.reduced[axis] = random_one_in(2);
    if (!random_one_in(8)) plan.reduced[random_between(0, (int64_t)plan.rank - 1)] = true;
    for (size_t k = 0; k < COUNT(plan.patterns); k++) plan.patterns[k] = random_bits();
    if (random_one_in(3)) plan.patterns[1] = plan.patterns[0];

    const int64_t sizes[] = {300, 8000, quick() ? 8000 : 200000};
    for (size_t k = 0; k < COUNT(sizes); k++) {
      size_t mark = owned_mark();
      try_shape(&plan, random_shape(plan.rank, sizes[k]));
      free_since(mark);
    }
  }
}

static void rank_0_and_rank_32(void) {
  recipe plan = {.kind = BY_POSITION, .dtype = SPRY_INT16, .patterns = {1, 2, 3, 4}};
  try_shape(&plan, extents_of(RANK_0));
  extents highest = {.rank = SPRY_MAX_RANK};
  for (size_t axis = 0; axis < SPRY_MAX_RANK; axis++) {
    highest.shape[axis] = axis % 3 == 1 ? 2 : 1;
    plan.reduced[axis] = axis % 2;
  }
  try_shape(&plan, highest);
}

TEST_MAIN(CASE(random_axes_views_and_dtypes), CASE(rank_0_and_rank_32))
