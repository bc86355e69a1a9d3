/* Data goes to a buffer and back unchanged, for every dtype, view and size, with no compiler on the CPU. */
#include "support/array.h"

static void *random_bytes(size_t count) {
  uint64_t *words = scratch(count + sizeof *words);
  for (size_t k = 0; k <= count / sizeof *words; k++) words[k] = random_bits();
  return words;
}

static void every_dtype_is_described_and_returned(void) {
  for (size_t k = 0; k < DTYPE_COUNT; k++) {
    spry_dtype dtype = DTYPES[k].dtype;
    context("%s", DTYPES[k].name);
    size_t bytes = dtype_bytes(dtype, 30);
    const void *data = dtype == SPRY_BOOL ? packed_array(dtype, SHAPE(30)).host : random_bytes(bytes);
    spry_buffer buffer = upload(dtype, SHAPE(2, 3, 5), data);
    spry_buffer_info info = info_of(buffer);
    CHECK(info.dtype == dtype && info.rank == 3 && info.size == 30 && info.bytes == bytes);
    CHECK(info.shape[0] == 2 && info.shape[1] == 3 && info.shape[2] == 5);
    CHECK(info.strides[0] == 15 && info.strides[1] == 5 && info.strides[2] == 1);
    CHECK(strcmp(info.device, test_device()) == 0);
    CHECK_EQ(info.flags, SPRY_BUFFER_CONTIGUOUS | (on_gpu() ? 0 : SPRY_BUFFER_HOST_VISIBLE));
    CHECK_BYTES(buffer, data, bytes);
  }
}

static void transfer_both_ways(array view) {
  context("%s", array_text(&view));
  size_t bytes = dtype_bytes(view.dtype, view.size);
  uint8_t *packed = scratch(bytes + 1);
  for (int64_t k = 0; k < view.size; k++) store_number(view.dtype, packed, k, array_get(&view, k));
  CHECK_BYTES(view.buffer, packed, bytes);

  packed[bytes] = 0x5a;
  OK(spry_buffer_to_host(test_stream(), view.buffer, packed, bytes));
  CHECK_EQ(packed[bytes], 0x5a);

  for (int64_t k = 0; k < view.size; k++) {
    store_number(view.dtype, packed, k, random_number(view.dtype));
    array_set(&view, k, load_number(view.dtype, packed, k));
  }
  OK(spry_buffer_write(test_stream(), view.buffer, packed, bytes));
  memset(packed, 0, bytes);
  CHECK_ARRAY(view);
}

static void random_views(void) {
  /* A GPU compiles a kernel for each new layout. */
  int rounds = on_gpu() ? property_rounds(17) : property_rounds(600);
  uint64_t loads = counter("kernel.loads");
  for (int round = 0; round < rounds && !failures(); round++) {
    size_t mark = owned_mark();
    extents size = random_shape((size_t)random_between(0, 5), 3000);
    transfer_both_ways(random_view(DTYPES[round % DTYPE_COUNT].dtype, DIMS(size)));
    free_since(mark);
  }
  if (!on_gpu()) CHECK_EQ(counter("kernel.loads"), loads);
}

static void a_flipped_transposed_view(void) {
  const int32_t values[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  spry_buffer flipped = new_slice(upload(SPRY_INT32, SHAPE(3, 4), values), 0, INT64_MAX, INT64_MIN, -1);
  CHECK_VALUES(new_permuted(flipped, AXES(1, 0)), int32_t, 8, 4, 0, 9, 5, 1, 10, 6, 2, 11, 7, 3);
}

static void repeating_views_can_be_read_but_not_written(void) {
  spry_buffer base = upload(SPRY_INT32, SHAPE(3), (int32_t[]){1, 2, 3});
  spry_buffer frames = new_view(base, SHAPE(2, 2), STRIDES(1, 1), 0), same = new_view(base, SHAPE(3), STRIDES(0), 1);
  CHECK_VALUES(frames, int32_t, 1, 2, 2, 3);
  CHECK_VALUES(same, int32_t, 2, 2, 2);
  REFUSED(spry_buffer_write(test_stream(), frames, scratch(16), 16), SPRY_ERROR_ARGUMENT, "overlap");
  REFUSED(spry_buffer_write(test_stream(), same, scratch(12), 12), SPRY_ERROR_ARGUMENT, "overlap");
  CHECK_VALUES(base, int32_t, 1, 2, 3);
}

static void packed_nibbles_go_low_bits_first(void) {
  spry_buffer five = upload(SPRY_UINT4, SHAPE(5), (uint8_t[]){0x21, 0x43, 0xf5});
  CHECK_EQ(info_of(five).bytes, 3);
  CHECK_VALUES(five, uint8_t, 0x21, 0x43, 0x05);
  CHECK_VALUES(new_slice(five, 0, 1, 5, 1), uint8_t, 0x32, 0x54);
  CHECK_VALUES(new_slice(five, 0, 4, INT64_MIN, -2), uint8_t, 0x35, 0x01);
  spry_buffer out;
  REFUSED(spry_buffer_from_host(test_stream(), SPRY_INT4, SHAPE(5), scratch(5), 5, &out), SPRY_ERROR_ARGUMENT, "3 5");
  REFUSED(spry_buffer_from_host(test_stream(), SPRY_INT4, SHAPE(5), scratch(5), 2, &out), SPRY_ERROR_ARGUMENT, "3 2");
}

static void odd_nibbles_spare_their_neighbours(void) {
  for (int64_t lead = 0; lead < 3; lead++) {
    for (int64_t length = 0; length < 6; length++) {
      transfer_both_ways(strided_array(SPRY_INT4, SHAPE(length), STRIDES(1), lead));
    }
  }
  transfer_both_ways(strided_array(SPRY_UINT4, SHAPE(7, 3), STRIDES(5, 1), 1));
}

static void empty_arrays(void) {
  transfer_both_ways(packed_array(SPRY_FLOAT32, SHAPE(0)));
  transfer_both_ways(strided_array(SPRY_FLOAT32, SHAPE(3, 0, 2), STRIDES(-7, 0, 2), 1));
  spry_buffer_info info = info_of(new_buffer(SPRY_FLOAT64, SHAPE(5, 0, 1ll << 40)));
  CHECK(info.size == 0 && info.bytes == 0 && info.shape[2] == 1ll << 40);
}

static void rank_0_and_rank_32(void) {
  spry_buffer single = upload(SPRY_FLOAT64, RANK_0, &(double){2.5});
  CHECK(info_of(single).rank == 0 && info_of(single).size == 1);
  CHECK_VALUES(single, double, 2.5);

  int64_t shape[SPRY_MAX_RANK];
  for (int axis = 0; axis < SPRY_MAX_RANK; axis++) shape[axis] = axis % 3 == 1 ? 2 : 1;
  transfer_both_ways(packed_array(SPRY_INT16, shape, SPRY_MAX_RANK));
  transfer_both_ways(random_view(SPRY_INT16, shape, SPRY_MAX_RANK));
}

/* Each route has its range of sizes, so every power of two is tried from both sides, at odd addresses. */
static void sizes_from_one_byte_to_staged(void) {
  int largest = quick() ? 21 : on_gpu() ? 27 : 24;
  const uint8_t *source = random_bytes(((size_t)1 << largest) + 64);
  for (int power = 0; power <= largest; power++) {
    for (int64_t bytes = (1ll << power) - 1; bytes <= (1ll << power) + 1; bytes++) {
      context("%lld bytes", (long long)bytes);
      size_t mark = owned_mark();
      uint8_t *lent = memcpy((uint8_t *)scratch((size_t)bytes + 4) + 3, source + power, (size_t)bytes);
      spry_buffer buffer = upload(SPRY_UINT8, &bytes, 1, lent);
      memset(lent, 0, (size_t)bytes);
      OK(spry_buffer_to_host(test_stream(), buffer, lent, (size_t)bytes));
      CHECK(memcmp(lent, source + power, (size_t)bytes) == 0 && lent[-1] == 0 && lent[bytes] == 0);
      free_since(mark);
    }
  }
}

static void a_large_transposed_view(void) {
  int64_t rows = quick() ? 203 : 1203, columns = rows + 298;
  transfer_both_ways(strided_array(SPRY_FLOAT32, SHAPE(rows, columns), STRIDES(1, rows + 1), 1));
}

static void writes_keep_their_order(void) {
  enum { WRITES = 3000 };
  spry_buffer cell = new_buffer(SPRY_INT32, SHAPE(1)), history = new_buffer(SPRY_INT32, SHAPE(WRITES));
  int32_t expected[WRITES];
  for (int32_t k = 0; k < WRITES; k++) {
    expected[k] = k;
    OK(spry_buffer_write(test_stream(), cell, &k, sizeof k));
    OK(spry_copy(test_stream(), cell, new_slice(history, 0, k, k + 1, 1)));
  }
  CHECK_BYTES(history, expected, sizeof expected);
}

TEST_MAIN(CASE(every_dtype_is_described_and_returned), CASE(random_views), CASE(a_flipped_transposed_view),
          CASE(repeating_views_can_be_read_but_not_written), CASE(packed_nibbles_go_low_bits_first),
          CASE(odd_nibbles_spare_their_neighbours), CASE(empty_arrays), CASE(rank_0_and_rank_32),
          CASE(sizes_from_one_byte_to_staged), CASE(a_large_transposed_view), CASE(writes_keep_their_order))
