/* Counts and byte spans beyond 32 bits. Only a few elements of each array come to the host. */
#include "support/elementwise.h"

#define NEEDS_LARGE_MEMORY() \
  if (!large_allowed()) SKIP("needs a GPU or SPRY_TEST_LARGE=1")

static double element(spry_buffer vector, int64_t index) {
  return load_number(info_of(vector).dtype, download(new_view(vector, SHAPE(1), STRIDES(1), index)), 0).re;
}

static void the_count_alone_widens_the_index(void) {
  spry_buffer one = new_buffer(SPRY_UINT8, SHAPE(1));
  spry_kernel kernel = new_kernel("T x", "", "");
  CHECK_CONTAINS(variant_line("cuda", kernel, ARGS(BUF(new_view(one, SHAPE(1 << 20), STRIDES(0), 0))), NO_AXES),
                 "index=32");
  CHECK_CONTAINS(variant_line("cuda", kernel, ARGS(BUF(new_view(one, SHAPE(1ll << 32), STRIDES(0), 0))), NO_AXES),
                 "index=64");
}

static void a_size_beyond_32_bits_reaches_i(void) {
  if (quick()) SKIP("too long for quick mode");
  int64_t count = (1ll << 31) + 3;
  spry_buffer last = upload(SPRY_INT64, SHAPE(2), (int64_t[]){0, 0});
  spry_kernel kernel =
      new_kernel("", "raw int64 last", "if (i == _ind.size() - 1) { last[0] = i; last[1] = _ind.get()[0]; }");
  OK(spry_launch(test_stream(), kernel, ARGS(BUF(last), spry_arg_size((uint64_t)count))));
  CHECK_VALUES(last, int64_t, count - 1, count - 1);
}

static void more_than_2_to_the_31_bytes(void) {
  NEEDS_LARGE_MEMORY();
  int64_t count = (1 << 29) + 1;
  spry_kernel number_them = new_kernel("", "int32 y", "y = i");
  spry_buffer y = new_buffer(SPRY_INT32, SHAPE(count)), twice_as_many = new_buffer(SPRY_INT32, SHAPE(2 * count));
  OK(spry_launch(test_stream(), number_them, ARGS(BUF(y))));
  CHECK_EQ(element(y, count - 1), 1 << 29);

  OK(spry_launch(test_stream(), number_them, ARGS(BUF(twice_as_many))));
  spry_kernel halve = new_kernel("int32 x", "int32 y", "y = -x / 2");
  OK(spry_launch(test_stream(), halve, ARGS(BUF(new_slice(twice_as_many, 0, 0, INT64_MAX, 2)), BUF(y))));
  CHECK_EQ(element(y, count - 1), -(1 << 29));
  CHECK_EQ(element(y, count / 2), -(1 << 28));
}

/* Only the few pages that the view touches take memory on the CPU. */
static void few_elements_with_a_wide_span(void) {
  if (quick()) SKIP("too large for quick mode");
  int64_t pitch = (1ll << 26) + 16;
  spry_buffer storage = new_buffer(SPRY_UINT8, SHAPE(33 * pitch));
  spry_buffer sparse = new_view(storage, SHAPE(33, 48), STRIDES(-pitch, 1), 32 * pitch);
  array z = packed_array(SPRY_UINT8, SHAPE(48, 33));
  for (int64_t k = 0; k < z.size; k++) array_set(&z, k, real_number((double)((k % 33 * 48 + k / 33) % 251)));
  OK(spry_launch(test_stream(), new_kernel("", "uint8 y", "y = i % 251"), ARGS(BUF(sparse))));
  CHECK_EQ(element(storage, 32 * pitch + 47), 47);
  spry_kernel move = new_kernel("T x", "T y", "y = x");
  OK(spry_launch(test_stream(), move, ARGS(BUF(new_permuted(sparse, AXES(1, 0))), BUF(z.buffer))));
  CHECK_ARRAY(z);

  spry_buffer total = new_buffer(SPRY_INT64, RANK_0);
  OK(spry_sum(test_stream(), sparse, total, ALL_AXES));
  int64_t expected = 0;
  for (int k = 0; k < 33 * 48; k++) expected += k % 251;
  CHECK_VALUES(total, int64_t, expected);
}

/* Counts, on the device, the elements that differ from an expression of their index. */
static void check_everywhere(spry_buffer x, const char *expected) {
  spry_buffer wrong = upload(SPRY_INT32, SHAPE(1), &(int32_t){0});
  spry_kernel check = new_kernel("T x", "raw int32 wrong", formatted("if (x != (%s)) wrong[0] = 1", expected));
  OK(spry_launch(test_stream(), check, ARGS(BUF(x), BUF(wrong))));
  CHECK_VALUES(wrong, int32_t, 0);
}

static void more_than_2_to_the_32_elements(void) {
  NEEDS_LARGE_MEMORY();
  const int64_t rows = 65537, columns = 65539, count = rows * columns;
  spry_buffer x = new_buffer(SPRY_UINT8, SHAPE(rows, columns)), y = new_buffer(SPRY_UINT8, SHAPE(columns, rows));
  OK(spry_launch(test_stream(), new_kernel("", "uint8 y", "y = i % 251"), ARGS(BUF(x))));
  const int64_t probes[] = {0, INT32_MAX, 1ll << 31, 1ll << 32, count - 1};
  for (size_t k = 0; k < COUNT(probes); k++) CHECK_EQ(element(x, probes[k]), probes[k] % 251);

  OK(spry_fill(test_stream(), y, spry_arg_u8(255)));
  CHECK_EQ(element(y, count - 1), 255);
  spry_kernel add = new_kernel("T a, T b", "T z", "z = a + b");
  spry_buffer first_row = new_view(x, SHAPE(rows), STRIDES(1), 0);
  OK(spry_launch(test_stream(), add, ARGS(BUF(new_permuted(x, AXES(1, 0))), BUF(first_row), BUF(y))));
  check_everywhere(y, "((i % 65537 * 65539 + i / 65537) % 251 + i % 65537 % 251) % 256");
  OK(spry_copy(test_stream(), new_permuted(x, AXES(1, 0)), y));
  check_everywhere(y, "(i % 65537 * 65539 + i / 65537) % 251");

  int64_t left_over = count % 251, expected = count / 251 * (250 * 251 / 2) + left_over * (left_over - 1) / 2;
  spry_buffer total = new_buffer(SPRY_INT64, RANK_0);
  OK(spry_sum(test_stream(), x, total, ALL_AXES));
  CHECK_VALUES(total, int64_t, expected);
  for (int32_t axis = 0; axis < 2; axis++) {
    spry_buffer partial = new_buffer(SPRY_INT64, SHAPE(axis ? rows : columns));
    OK(spry_sum(test_stream(), x, partial, &axis, 1));
    OK(spry_sum(test_stream(), partial, total, ALL_AXES));
    CHECK_VALUES(total, int64_t, expected);
  }
}

TEST_MAIN(CASE(the_count_alone_widens_the_index), CASE(a_size_beyond_32_bits_reaches_i),
          CASE(more_than_2_to_the_31_bytes), CASE(few_elements_with_a_wide_span), CASE(more_than_2_to_the_32_elements))
