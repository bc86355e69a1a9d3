/* Each way of making a view gives NumPy's shape and elements, shares the storage, and refuses what cannot be. */
#include "support/array.h"

static spry_buffer out;

#define MADE(call) (OK(call), own_buffer(out))
#define BAD(call, words)                       \
  do {                                         \
    out.id = 1;                                \
    REFUSED(call, SPRY_ERROR_ARGUMENT, words); \
    CHECK_EQ(out.id, 0);                       \
  } while (0)
#define CHECK_SHAPE(buffer, ...) CHECK(has_shape(buffer, SHAPE(__VA_ARGS__)))

static bool has_shape(spry_buffer buffer, const int64_t *shape, size_t rank) {
  spry_buffer_info info = info_of(buffer);
  return info.rank == rank && memcmp(info.shape, shape, rank * sizeof *shape) == 0;
}

static spry_buffer counting(const int64_t *shape, size_t rank) {
  int64_t count = element_count(shape, rank);
  int32_t *values = scratch((size_t)count * sizeof *values);
  for (int32_t k = 0; k < count; k++) values[k] = k;
  return upload(SPRY_INT32, shape, rank, values);
}

static void offsets_are_from_the_base_and_bounds_are_the_storages(void) {
  spry_buffer middle = new_view(counting(SHAPE(10)), SHAPE(2), STRIDES(1), 4);
  CHECK_VALUES(new_view(middle, SHAPE(2), STRIDES(9), -4), int32_t, 0, 9);
  CHECK_VALUES(new_view(middle, SHAPE(2, 2), STRIDES(-1, -8), 5), int32_t, 9, 1, 8, 0);
  spry_buffer_info info = info_of(new_view(middle, SHAPE(2, 3), STRIDES(-1, 2), 0));
  CHECK(info.strides[0] == -1 && info.strides[1] == 2 && !(info.flags & SPRY_BUFFER_CONTIGUOUS));
}

static void views_outside_the_storage(void) {
  const struct {
    int64_t shape[2], strides[2], offset;
  } views[] = {
      {{1, 11}, {0, 1}, 0},
      {{1, 10}, {0, 1}, 1},
      {{1, 1}, {0, 0}, 10},
      {{1, 1}, {0, 0}, -1},
      {{1, 2}, {0, -1}, 0},
      {{2, 5}, {6, 1}, 0},
      {{2, 2}, {5, -5}, 4},
      {{1, 1}, {0, 0}, INT64_MAX},
      {{1, 1}, {0, 0}, INT64_MIN},
      {{1, 1}, {0, 0}, 1ll << 62},
      {{1, 5}, {0, 1ll << 62}, 0},
      {{1, 3}, {0, INT64_MIN}, 0},
      {{2, 2}, {INT64_MAX, INT64_MAX}, 2},
      {{2, 2}, {INT64_MAX, -INT64_MAX}, 0},
      {{1ll << 32, 1ll << 32}, {0, 0}, 0},
  };
  spry_buffer base = counting(SHAPE(10));
  for (size_t k = 0; k < COUNT(views); k++) {
    context("view %zu", k);
    BAD(spry_buffer_view(base, views[k].shape, views[k].strides, 2, views[k].offset, &out), "storage|overflow|large");
  }
  BAD(spry_buffer_view(base, (int64_t[]){-2}, STRIDES(1), 5, &out), "-2");
  BAD(spry_buffer_view(new_buffer(SPRY_INT4, SHAPE(5)), (int64_t[]){7}, STRIDES(1), 0, &out), "storage");
  BAD(spry_buffer_view(new_buffer(SPRY_INT32, SHAPE(0)), NULL, RANK_0, 0, &out), "storage");
}

static void the_stride_of_a_single_element_is_never_used(void) {
  spry_buffer view = new_view(counting(SHAPE(10)), SHAPE(1, 2, 1), STRIDES(INT64_MAX, 1, INT64_MIN), 3);
  CHECK_VALUES(view, int32_t, 3, 4);
  CHECK_VALUES(new_slice(view, 2, INT64_MAX, INT64_MIN, -3), int32_t, 3, 4);
  CHECK(info_of(view).flags & SPRY_BUFFER_CONTIGUOUS);
}

/* Python's rule, by walking. */
static size_t python_slice(int64_t length, int64_t start, int64_t stop, int64_t step, int32_t *picked) {
  int64_t ends[] = {start, stop}, least = step < 0 ? -1 : 0, most = step < 0 ? length - 1 : length;
  for (int k = 0; k < 2; k++) {
    if (ends[k] < 0) ends[k] += length;
    ends[k] = ends[k] < least ? least : ends[k] > most ? most : ends[k];
  }
  size_t count = 0;
  for (__int128 at = ends[0]; step > 0 ? at < ends[1] : at > ends[1]; at += step) picked[count++] = (int32_t)at;
  return count;
}

static void slices_follow_python(void) {
  const int64_t ends[] = {INT64_MIN, -7, -6, -5, -2, -1, 0, 1, 4, 5, 6, INT64_MAX};
  const int64_t steps[] = {INT64_MIN, -3, -1, 1, 2, 7, INT64_MAX};
  spry_buffer base = counting(SHAPE(5));
  for (size_t k = 0; k < COUNT(ends) * COUNT(ends) * COUNT(steps); k++) {
    int64_t start = ends[k % COUNT(ends)], stop = ends[k / COUNT(ends) % COUNT(ends)];
    int64_t step = steps[k / COUNT(ends) / COUNT(ends)];
    context("[%lld:%lld:%lld]", (long long)start, (long long)stop, (long long)step);
    int32_t picked[5];
    size_t count = python_slice(5, start, stop, step, picked);
    spry_buffer view = new_slice(base, 0, start, stop, step);
    if (CHECK_SHAPE(view, (int64_t)count)) CHECK_BYTES(view, picked, count * sizeof *picked);
  }
}

static void slices_take_any_axis(void) {
  spry_buffer base = counting(SHAPE(3, 4));
  CHECK_VALUES(new_slice(new_slice(base, -1, 1, INT64_MAX, 2), -2, -1, 0, -1), int32_t, 9, 11, 5, 7);
  BAD(spry_buffer_slice(base, 0, 0, 3, 0, &out), "step");
  BAD(spry_buffer_slice(base, 2, 0, 3, 1, &out), "axis 2");
  BAD(spry_buffer_slice(base, -3, 0, 3, 1, &out), "axis -3");
  BAD(spry_buffer_slice(base, INT32_MIN, 0, 3, 1, &out), "axis");
  BAD(spry_buffer_slice(counting(RANK_0), 0, 0, 1, 1, &out), "axis");
}

static void permute(void) {
  spry_buffer base = counting(SHAPE(2, 1, 3)), rolled = new_permuted(base, AXES(-1, 0, 1));
  CHECK_SHAPE(rolled, 3, 2, 1);
  CHECK_VALUES(rolled, int32_t, 0, 3, 1, 4, 2, 5);
  BAD(spry_buffer_permute(base, AXES(0, 1), &out), "axes rank 3");
  BAD(spry_buffer_permute(base, AXES(0, 1, -2), &out), "repeat|twice|once");
  BAD(spry_buffer_permute(base, AXES(0, 1, 3), &out), "axis|axes 3");
}

static void reshape(void) {
  spry_buffer base = counting(SHAPE(2, 6)), transposed = new_permuted(base, AXES(1, 0));
  CHECK_SHAPE(MADE(spry_buffer_reshape(base, SHAPE(3, -1, 2), &out)), 3, 2, 2);
  CHECK_VALUES(MADE(spry_buffer_reshape(new_slice(base, 1, 0, 6, 2), SHAPE(-1), &out)), int32_t, 0, 2, 4, 6, 8, 10);
  CHECK_VALUES(MADE(spry_buffer_reshape(counting(SHAPE(1, 1)), RANK_0, &out)), int32_t, 0);
  CHECK_SHAPE(MADE(spry_buffer_reshape(counting(SHAPE(0, 3)), SHAPE(5, -1), &out)), 5, 0);
  BAD(spry_buffer_reshape(transposed, SHAPE(12), &out), "copy");
  BAD(spry_buffer_reshape(base, SHAPE(5, 2), &out), "5");
  BAD(spry_buffer_reshape(base, SHAPE(5, -1), &out), "5");
  BAD(spry_buffer_reshape(base, SHAPE(-1, -1), &out), "-1");
  BAD(spry_buffer_reshape(base, SHAPE(-3, -4), &out), "-3");
  BAD(spry_buffer_reshape(counting(SHAPE(0)), SHAPE(0, -1), &out), "-1");
  BAD(spry_buffer_reshape(base, SHAPE((1ll << 62) + 3, 4), &out), "");
}

/* A view can be reshaped exactly when the offsets of its elements are affine in the new coordinates. */
static bool affine_strides(const array *view, const extents *wanted, int64_t *strides) {
  int64_t *offsets = scratch((size_t)view->size * sizeof *offsets), at[SPRY_MAX_RANK];
  for (int64_t k = 0; k < view->size; k++) {
    coordinates_of(k, DIMS(*view), at);
    for (size_t axis = 0; axis < view->rank; axis++) offsets[k] += at[axis] * view->strides[axis];
  }
  c_order_strides(DIMS(*wanted), strides);
  for (size_t axis = 0; axis < wanted->rank; axis++)
    strides[axis] = wanted->shape[axis] > 1 ? offsets[strides[axis]] : 0;
  for (int64_t k = 0; k < view->size; k++) {
    coordinates_of(k, DIMS(*wanted), at);
    for (size_t axis = 0; axis < wanted->rank; axis++) offsets[k] -= at[axis] * strides[axis];
    if (offsets[k]) return false;
  }
  return true;
}

static extents random_factors_of_72(void) {
  const int64_t primes[] = {2, 2, 2, 3, 3};
  extents result = extents_of((int64_t[]){1, 1, 1, 1}, (size_t)random_between(1, 4));
  for (size_t k = 0; k < COUNT(primes); k++) result.shape[random_between(0, (int64_t)result.rank - 1)] *= primes[k];
  return result;
}

static void reshape_succeeds_whenever_no_copy_is_needed(void) {
  for (int round = 0; round < (quick() ? 100 : 2000) && !failures(); round++) {
    size_t mark = owned_mark();
    extents from = random_factors_of_72(), to = random_factors_of_72();
    array view = random_view(SPRY_INT32, DIMS(from));
    context("round %d: %s", round, array_text(&view));
    int64_t strides[SPRY_MAX_RANK];
    if (affine_strides(&view, &to, strides)) {
      spry_buffer_info info = info_of(MADE(spry_buffer_reshape(view.buffer, DIMS(to), &out)));
      for (size_t axis = 0; axis < to.rank; axis++) CHECK(to.shape[axis] == 1 || info.strides[axis] == strides[axis]);
    } else {
      BAD(spry_buffer_reshape(view.buffer, DIMS(to), &out), "copy");
    }
    free_since(mark);
  }
}

static void broadcast(void) {
  spry_buffer column = counting(SHAPE(2, 1)), wide = MADE(spry_buffer_broadcast(column, SHAPE(2, 2, 3), &out));
  CHECK_SHAPE(wide, 2, 2, 3);
  CHECK_VALUES(wide, int32_t, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1);
  CHECK_SHAPE(MADE(spry_buffer_broadcast(column, SHAPE(2, 0), &out)), 2, 0);
  BAD(spry_buffer_broadcast(column, SHAPE(3, 3), &out), "broadcast 2 3");
  BAD(spry_buffer_broadcast(column, SHAPE(1, 1), &out), "broadcast");
  BAD(spry_buffer_broadcast(column, SHAPE(2), &out), "broadcast");
  BAD(spry_buffer_broadcast(column, SHAPE(2, -1), &out), "-1");
  BAD(spry_buffer_broadcast(column, SHAPE(1ll << 40, 2, 1ll << 40), &out), "overflow|large");
}

static void windows(void) {
  spry_buffer signal = counting(SHAPE(8)), frames = MADE(spry_buffer_windows(signal, 0, 3, 2, &out));
  CHECK_SHAPE(frames, 3, 3);
  CHECK_VALUES(frames, int32_t, 0, 1, 2, 2, 3, 4, 4, 5, 6);
  CHECK_SHAPE(MADE(spry_buffer_windows(signal, -1, 8, INT64_MAX, &out)), 1, 8);
  spry_buffer pairs_of_rows = MADE(spry_buffer_windows(counting(SHAPE(3, 2)), 0, 2, 1, &out));
  CHECK_SHAPE(pairs_of_rows, 2, 2, 2);
  CHECK_VALUES(pairs_of_rows, int32_t, 0, 2, 1, 3, 2, 4, 3, 5);
  BAD(spry_buffer_windows(signal, 0, 9, 1, &out), "9 8");
  BAD(spry_buffer_windows(signal, 0, -1, 1, &out), "length -1");
  BAD(spry_buffer_windows(signal, 0, 2, 0, &out), "step");
  BAD(spry_buffer_windows(signal, 1, 2, 1, &out), "axis");

  extents highest = random_shape(SPRY_MAX_RANK, 1);
  BAD(spry_buffer_windows(counting(DIMS(highest)), 0, 1, 1, &out), "32");
}

static void reinterpret(void) {
  spry_buffer reals = upload(SPRY_FLOAT32, SHAPE(2, 4), (float[]){1, 2, 3, 4, 5, 6, 7, 8});
  spry_buffer pairs = MADE(spry_buffer_reinterpret(reals, SPRY_COMPLEX64, &out));
  CHECK_SHAPE(pairs, 2, 2);
  CHECK_VALUES(new_slice(pairs, 1, 1, 2, 1), float, 3, 4, 7, 8);
  spry_buffer bits = MADE(spry_buffer_reinterpret(new_slice(reals, 1, 0, 4, 4), SPRY_UINT32, &out));
  CHECK_VALUES(bits, uint32_t, 0x3f800000, 0x40a00000);
  spry_buffer nibbles = MADE(spry_buffer_reinterpret(new_slice(reals, 0, 1, 2, 1), SPRY_UINT4, &out));
  CHECK_SHAPE(nibbles, 1, 32);
  CHECK_VALUES(new_slice(nibbles, 1, 5, 7, 1), uint8_t, 0x0a);

  BAD(spry_buffer_reinterpret(new_slice(reals, 1, 0, 3, 1), SPRY_FLOAT64, &out), "axis");
  BAD(spry_buffer_reinterpret(new_slice(reals, 1, 0, 4, 2), SPRY_INT8, &out), "contiguous|stride");
  BAD(spry_buffer_reinterpret(new_slice(reals, 1, 1, 3, 1), SPRY_FLOAT64, &out), "align|offset|start");
  BAD(spry_buffer_reinterpret(new_view(reals, SHAPE(2, 2), STRIDES(3, 1), 0), SPRY_FLOAT64, &out), "align|stride");
  BAD(spry_buffer_reinterpret(counting(RANK_0), SPRY_INT8, &out), "rank|axis");
}

static void a_view_shares_its_storage_and_keeps_it_alive(void) {
  spry_buffer base = counting(SHAPE(4));
  uint64_t in_use = counter("memory.bytes_in_use");
  spry_buffer tail = new_slice(base, 0, 2, 4, 1);
  CHECK_EQ(counter("memory.bytes_in_use"), in_use);
  OK(spry_buffer_write(test_stream(), tail, (int32_t[]){20, 30}, 8));
  CHECK_VALUES(base, int32_t, 0, 1, 20, 30);
  OK(spry_buffer_free(base));
  counting(SHAPE(4));
  CHECK_VALUES(new_view(tail, SHAPE(4), STRIDES(1), -2), int32_t, 0, 1, 20, 30);
}

TEST_MAIN(CASE(offsets_are_from_the_base_and_bounds_are_the_storages), CASE(views_outside_the_storage),
          CASE(the_stride_of_a_single_element_is_never_used), CASE(slices_follow_python), CASE(slices_take_any_axis),
          CASE(permute), CASE(reshape), CASE(reshape_succeeds_whenever_no_copy_is_needed), CASE(broadcast),
          CASE(windows), CASE(reinterpret), CASE(a_view_shares_its_storage_and_keeps_it_alive))
