#include "array.h"

#include <inttypes.h>
#include <math.h>

enum { SPARE_ELEMENTS_AFTER = 34 };

extents extents_of(const int64_t *shape, size_t rank) {
  extents result = {.rank = rank};
  for (size_t axis = 0; axis < rank; axis++) result.shape[axis] = shape[axis];
  return result;
}

int64_t element_count(const int64_t *shape, size_t rank) {
  int64_t count = 1;
  for (size_t axis = 0; axis < rank; axis++) count *= shape[axis];
  return count;
}

void c_order_strides(const int64_t *shape, size_t rank, int64_t *strides) {
  for (size_t axis = 0; axis < rank; axis++) strides[axis] = element_count(shape + axis + 1, rank - axis - 1);
}

void coordinates_of(int64_t index, const int64_t *shape, size_t rank, int64_t *coordinates) {
  for (size_t axis = rank; axis-- > 0; index /= shape[axis]) coordinates[axis] = index % shape[axis];
}

static void random_order(size_t rank, size_t *order) {
  for (size_t k = 0; k < rank; k++) {
    size_t other = (size_t)random_between(0, (int64_t)k);
    order[k] = k;
    order[k] = order[other];
    order[other] = k;
  }
}

extents random_shape(size_t rank, int64_t most) {
  extents result = {.rank = rank};
  size_t order[SPRY_MAX_RANK];
  random_order(rank, order);
  for (size_t k = 0; k < rank; k++) {
    int64_t fair_share = (int64_t)(2 * pow((double)most, 1.0 / (double)(rank - k)));
    int64_t length = random_one_in(8) ? 1 : random_between(1, fair_share < most ? fair_share : most);
    if (length >= 16 && random_one_in(3)) length -= length % 16;
    result.shape[order[k]] = length;
    most /= length;
  }
  return result;
}

extents random_broadcast_source(const int64_t *shape, size_t rank) {
  size_t dropped = random_one_in(3) ? (size_t)random_between(0, (int64_t)rank) : 0;
  extents result = extents_of(shape + dropped, rank - dropped);
  for (size_t axis = 0; axis < result.rank; axis++) {
    if (random_one_in(3)) result.shape[axis] = 1;
  }
  return result;
}

void random_strides(const int64_t *shape, size_t rank, int64_t *strides) {
  size_t order[SPRY_MAX_RANK];
  random_order(rank, order);
  bool permuted = random_one_in(2);
  /* Gaps are rarer at a high rank, or the storage would grow exponentially. */
  int64_t rarity = 2 + (int64_t)rank, span = 1;
  for (size_t k = rank; k-- > 0;) {
    size_t axis = permuted ? order[k] : k;
    if (random_one_in(rarity)) span *= random_between(2, 3);
    strides[axis] = random_one_in(4) ? -span : span;
    span = span * (shape[axis] ? shape[axis] : 1) + (random_one_in(rarity) ? random_between(1, 5) : 0);
  }
}

array view_of(const array *base, const int64_t *shape, size_t rank, const int64_t *strides, size_t stride_count,
              int64_t offset) {
  array view = *base;
  view.rank = rank;
  view.size = element_count(shape, rank);
  view.offset += offset;
  for (size_t axis = 0; axis < rank; axis++) {
    view.shape[axis] = shape[axis];
    view.strides[axis] = strides[axis];
  }
  view.buffer = new_view(view.storage, shape, rank, strides, stride_count, view.offset);
  return view;
}

array strided_array(spry_dtype dtype, const int64_t *shape, size_t rank, const int64_t *strides, size_t stride_count,
                    int64_t lead) {
  int64_t below = 0, above = 0;
  for (size_t axis = 0; axis < rank; axis++) {
    int64_t reach = shape[axis] ? (shape[axis] - 1) * strides[axis] : 0;
    *(reach < 0 ? &below : &above) += reach;
  }
  array whole = {.dtype = dtype, .storage_size = lead - below + above + 1 + SPARE_ELEMENTS_AFTER};
  whole.host = scratch(dtype_bytes(dtype, whole.storage_size));
  for (int64_t k = 0; k < whole.storage_size; k++) store_number(dtype, whole.host, k, random_number(dtype));
  whole.storage = upload(dtype, &whole.storage_size, 1, whole.host);
  return view_of(&whole, shape, rank, strides, stride_count, lead - below);
}

array packed_array(spry_dtype dtype, const int64_t *shape, size_t rank) {
  int64_t strides[SPRY_MAX_RANK];
  c_order_strides(shape, rank, strides);
  return strided_array(dtype, shape, rank, strides, rank, 0);
}

array patterned_view(spry_dtype dtype, const int64_t *shape, size_t rank, uint64_t pattern, bool may_broadcast) {
  uint64_t resume = random_bits();
  random_seed(pattern);
  extents own = may_broadcast && random_one_in(2) ? random_broadcast_source(shape, rank) : extents_of(shape, rank);
  int64_t strides[SPRY_MAX_RANK], lead = random_one_in(2) ? 32 : random_between(0, 19);
  random_strides(DIMS(own), strides);
  random_seed(resume);
  return strided_array(dtype, DIMS(own), strides, own.rank, lead);
}

array random_view(spry_dtype dtype, const int64_t *shape, size_t rank) {
  return patterned_view(dtype, shape, rank, random_bits(), false);
}

array snapshot(const array *source) {
  array copy = *source;
  size_t bytes = dtype_bytes(source->dtype, source->storage_size);
  copy.host = memcpy(scratch(bytes), source->host, bytes);
  return copy;
}

static int64_t position(const array *view, const int64_t *shape, size_t rank, int64_t index) {
  int64_t at = view->offset;
  for (size_t from_end = 1; from_end <= view->rank; index /= shape[rank - from_end], from_end++) {
    size_t axis = view->rank - from_end;
    if (view->shape[axis] != 1) at += index % shape[rank - from_end] * view->strides[axis];
  }
  return at;
}

number broadcast_get(const array *source, const int64_t *shape, size_t rank, int64_t index) {
  return load_number(source->dtype, source->host, position(source, shape, rank, index));
}

number array_get(const array *source, int64_t index) { return broadcast_get(source, DIMS(*source), index); }

void array_set(const array *target, int64_t index, number value) {
  store_number(target->dtype, target->host, position(target, DIMS(*target), index), value);
}

void push(const array *source) {
  OK(spry_buffer_write(test_stream(), source->storage, source->host, dtype_bytes(source->dtype, source->storage_size)));
}

static const char *list_text(const int64_t *values, size_t count) {
  const char *text = "";
  for (size_t k = 0; k < count; k++) text = formatted("%s%s%" PRId64, text, k ? ", " : "", values[k]);
  return text;
}

const char *array_text(const array *source) {
  return formatted("%s [%s] strides [%s] at %" PRId64, name_of(source->dtype), list_text(DIMS(*source)),
                   list_text(source->strides, source->rank), source->offset);
}

static bool matches(double got, double want, double tolerance) {
  if (!isfinite(want)) return got == want || (isnan(got) && isnan(want));
  return fabs(got - want) <= tolerance * fmax(1, fabs(want));
}

static const char *place_text(const array *view, int64_t at) {
  for (int64_t index = 0; index < view->size; index++) {
    if (position(view, DIMS(*view), index) == at) return formatted("element %" PRId64, index);
  }
  return formatted("storage element %" PRId64 ", outside the view,", at);
}

bool check_array(const char *file, int line, const char *what, const array *expected, double tolerance) {
  const void *device = download(expected->storage);
  if (memcmp(device, expected->host, dtype_bytes(expected->dtype, expected->storage_size)) == 0) return true;
  int64_t wrong = 0, first = 0;
  for (int64_t at = expected->storage_size; at-- > 0;) {
    number got = load_number(expected->dtype, device, at), want = load_number(expected->dtype, expected->host, at);
    if (!matches(got.re, want.re, tolerance) || !matches(got.im, want.im, tolerance)) wrong++, first = at;
  }
  if (wrong == 0) return true;
  number got = load_number(expected->dtype, device, first), want = load_number(expected->dtype, expected->host, first);
  return check_that(file, line, false, "%s, %s: %" PRId64 " wrong; %s is %.9g%+gi, expected %.9g%+gi", what,
                    array_text(expected), wrong, place_text(expected, first), got.re, got.im, want.re, want.im);
}
