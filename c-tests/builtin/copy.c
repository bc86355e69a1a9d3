/* spry_copy and spry_fill, between any layouts. */
#include <math.h>

#include "support/array.h"

static void copy_and_check(array source, array target) {
  context("%s to %s", array_text(&source), array_text(&target));
  array before = snapshot(&source);
  for (int64_t k = 0; k < target.size; k++) array_set(&target, k, broadcast_get(&before, DIMS(target), k));
  OK(spry_copy(test_stream(), source.buffer, target.buffer));
  CHECK_ARRAY(target);
  CHECK_ARRAY(source);
}

/* A GPU compiles a kernel for each new layout, and the CPU none. */
static int layout_rounds(int on_a_gpu) { return property_rounds(on_gpu() ? on_a_gpu / 3 : 600); }

static void copies_between_random_views(void) {
  uint64_t loads = counter("kernel.loads");
  for (int round = 0; round < layout_rounds(51) && !failures(); round++) {
    size_t mark = owned_mark();
    spry_dtype dtype = DTYPES[round % DTYPE_COUNT].dtype;
    extents to = random_shape((size_t)random_between(0, 5), 5000);
    extents from = random_one_in(3) ? random_broadcast_source(DIMS(to)) : to;
    array source = random_view(dtype, DIMS(from));
    copy_and_check(source, random_view(dtype, DIMS(to)));
    free_since(mark);
  }
  if (!on_gpu()) CHECK_EQ(counter("kernel.loads"), loads);
}

static void large_transposes(void) {
  const spry_dtype dtypes[] = {SPRY_UINT4, SPRY_UINT8, SPRY_INT16, SPRY_FLOAT32, SPRY_COMPLEX128};
  int64_t rows = quick() ? 67 : 517, columns = rows + 256;
  for (size_t k = 0; k < COUNT(dtypes); k++) {
    copy_and_check(strided_array(dtypes[k], SHAPE(rows, columns), STRIDES(1, rows), 0),
                   packed_array(dtypes[k], SHAPE(rows, columns)));
  }
}

static void overlapping_copies_read_first(void) {
  int64_t n = quick() ? 40 : 400;
  array square = packed_array(SPRY_INT32, SHAPE(n, n));
  array flat = view_of(&square, SHAPE(n * n), STRIDES(1), 0), later = view_of(&flat, SHAPE(n * n), STRIDES(1), 3);
  copy_and_check(flat, flat);
  copy_and_check(flat, later);
  copy_and_check(later, flat);
  copy_and_check(view_of(&flat, SHAPE(n * n), STRIDES(-1), n * n - 1), flat);
  copy_and_check(view_of(&square, SHAPE(n, n), STRIDES(1, n), 0), square);
  copy_and_check(view_of(&square, SHAPE(n), STRIDES(n), 1), square);

  array nibbles = packed_array(SPRY_INT4, SHAPE(101));
  copy_and_check(nibbles, view_of(&nibbles, SHAPE(101), STRIDES(1), 1));
}

static void a_copy_keeps_every_bit(void) {
  const uint16_t odd_floats[] = {0x7c01, 0xfe55, 0x8000, 0x0001};
  spry_buffer source = upload(SPRY_FLOAT16, SHAPE(2, 2), odd_floats), target = new_buffer(SPRY_FLOAT16, SHAPE(2, 2));
  OK(spry_copy(test_stream(), new_permuted(source, AXES(1, 0)), target));
  CHECK_VALUES(target, uint16_t, 0x7c01, 0x8000, 0xfe55, 0x0001);
}

static void empty_arrays(void) {
  array empty = packed_array(SPRY_FLOAT32, SHAPE(3, 0));
  copy_and_check(packed_array(SPRY_FLOAT32, SHAPE(3, 1)), empty);
  OK(spry_fill(test_stream(), empty.buffer, spry_arg_f32(99)));
  CHECK_ARRAY(empty);
}

static void bad_copies(void) {
  spry_stream stream = test_stream();
  array x = packed_array(SPRY_FLOAT32, SHAPE(3));
  spry_buffer repeated = new_view(x.buffer, SHAPE(3), STRIDES(0), 0);
  REFUSED(spry_copy(stream, new_buffer(SPRY_INT32, SHAPE(3)), x.buffer), SPRY_ERROR_ARGUMENT, "int32 float32");
  REFUSED(spry_copy(stream, new_buffer(SPRY_FLOAT32, SHAPE(4)), x.buffer), SPRY_ERROR_ARGUMENT, "[4] [3]");
  REFUSED(spry_copy(stream, new_buffer(SPRY_FLOAT32, SHAPE(2, 3)), x.buffer), SPRY_ERROR_ARGUMENT, "[3]");
  REFUSED(spry_copy(stream, new_buffer(SPRY_FLOAT32, SHAPE(3)), repeated), SPRY_ERROR_ARGUMENT, "overlap");
  CHECK_ARRAY(x);
}

static void fill_and_check(array target, spry_arg scalar, number value) {
  context("%s", array_text(&target));
  for (int64_t k = 0; k < target.size; k++) array_set(&target, k, value);
  OK(spry_fill(test_stream(), target.buffer, scalar));
  CHECK_ARRAY(target);
}

static void fills_of_random_views(void) {
  uint64_t loads = counter("kernel.loads");
  for (int round = 0; round < layout_rounds(36) && !failures(); round++) {
    size_t mark = owned_mark();
    spry_dtype dtype = DTYPES[round % DTYPE_COUNT].dtype;
    extents size = random_shape((size_t)random_between(0, 4), 5000);
    number value = random_one_in(4) ? real_number(0) : random_number(dtype);
    array target = random_one_in(3) ? packed_array(dtype, DIMS(size)) : random_view(dtype, DIMS(size));
    fill_and_check(target, scalar_of(dtype, value), value);
    free_since(mark);
  }
  if (!on_gpu()) CHECK_EQ(counter("kernel.loads"), loads);
}

static void a_fill_converts_its_scalar(void) {
  fill_and_check(packed_array(SPRY_FLOAT16, SHAPE(9)), spry_arg_f64(0.1), real_number(0.1));
  fill_and_check(packed_array(SPRY_BFLOAT16, SHAPE(9)), spry_arg_i32(-259), real_number(-259));
  fill_and_check(packed_array(SPRY_FLOAT32, SHAPE(9)), spry_arg_f64(NAN), real_number(NAN));
  fill_and_check(packed_array(SPRY_COMPLEX64, SHAPE(9)), spry_arg_c128(1, -2), (number){1, -2});
  fill_and_check(strided_array(SPRY_INT4, SHAPE(8), STRIDES(1), 1), spry_arg_i64(-8), real_number(-8));
}

static void bad_fills(void) {
  spry_stream stream = test_stream();
  array x = packed_array(SPRY_UINT8, SHAPE(3));
  REFUSED(spry_fill(stream, x.buffer, spry_arg_i32(256)), SPRY_ERROR_ARGUMENT, "256 uint8");
  REFUSED(spry_fill(stream, x.buffer, spry_arg_f64(0.5)), SPRY_ERROR_ARGUMENT, "0.5 uint8");
  REFUSED(spry_fill(stream, x.buffer, BUF(x.buffer)), SPRY_ERROR_ARGUMENT, "scalar");
  REFUSED(spry_fill(stream, new_buffer(SPRY_INT4, SHAPE(3)), spry_arg_i32(8)), SPRY_ERROR_ARGUMENT, "8 int4");
  CHECK_ARRAY(x);
}

TEST_MAIN(CASE(copies_between_random_views), CASE(large_transposes), CASE(overlapping_copies_read_first),
          CASE(a_copy_keeps_every_bit), CASE(empty_arrays), CASE(bad_copies), CASE(fills_of_random_views),
          CASE(a_fill_converts_its_scalar), CASE(bad_fills))
