/* The layouts that people use, each chosen to take another path, against the defining sum. */
#include "fft/reference.h"

#define EACH_KIND(name) for (kind name = FORWARD; name < KIND_COUNT; name++)

static void several_axes(void) {
  EACH_KIND(kind) {
    check_packed(transform_of(kind, false, SHAPE(3, 12, 10), AXES(1, 2)));
    check_packed(transform_of(kind, true, SHAPE(2, 6, 5, 9), AXES(1, 2, 3)));
    check_packed(transform_of(kind, false, SHAPE(6, 4, 8), AXES(0, 2)));
    check_packed(transform_of(kind, false, SHAPE(6, 8, 5), AXES(0, 1)));
  }
}

static void more_than_three_axes(void) {
  EACH_KIND(kind) {
    check_packed(transform_of(kind, false, SHAPE(3, 4, 5, 6), AXES(0, 1, 2, 3)));
    check_packed(transform_of(kind, false, SHAPE(2, 3, 2, 4, 2, 3, 2, 4), AXES(0, 1, 2, 3, 4, 5, 6, 7)));
  }
}

static void the_last_axis_listed_is_halved(void) {
  for (kind kind = FROM_REAL; kind <= TO_REAL; kind++) {
    check_packed(transform_of(kind, false, SHAPE(8, 6), AXES(1, 0)));
    check_packed(transform_of(kind, false, SHAPE(7, 1), AXES(0, 1)));
    check_packed(transform_of(kind, false, SHAPE(6, 2), AXES(0, 1)));
  }
}

static void outer_and_middle_axes(void) {
  EACH_KIND(kind) {
    check_packed(transform_of(kind, false, SHAPE(70, 37), AXES(0)));
    check_packed(transform_of(kind, false, SHAPE(2, 12, 6), AXES(1)));
    check_packed(transform_of(kind, false, SHAPE(9, 12, 20), AXES(1)));
  }
}

static void the_highest_rank(void) {
  transform t = {.kind = FROM_REAL, .logical.rank = SPRY_MAX_RANK, .axis_count = SPRY_MAX_RANK};
  for (int32_t axis = 0; axis < SPRY_MAX_RANK; axis++) {
    t.logical.shape[axis] = axis % 8 == 7 ? 3 : 1;
    t.axes[axis] = axis;
  }
  check_packed(t);
}

static void check_input_view(transform t, const int64_t *strides, size_t rank, int64_t lead) {
  extents shape = shape_on(&t, IN);
  array in = strided_array(dtype_on(&t, IN), DIMS(shape), strides, rank, lead), out = packed_on(&t, OUT);
  check_transform(&t, &in, &out);
}

static void check_output_view(transform t, const int64_t *strides, size_t rank, int64_t lead) {
  extents shape = shape_on(&t, OUT);
  array in = packed_on(&t, IN), out = strided_array(dtype_on(&t, OUT), DIMS(shape), strides, rank, lead);
  check_transform(&t, &in, &out);
}

static void overlapping_frames(void) {
  EACH_KIND(kind) {
    for (int64_t hop = 0; hop <= 3; hop++)
      check_input_view(transform_of(kind, false, SHAPE(9, 64), AXES(1)), STRIDES(hop, 1), 0);
  }
  check_input_view(transform_of(FROM_REAL, false, SHAPE(20, 400), AXES(1)), STRIDES(160, 1), 0);
}

/* Real data that starts on an odd element is not aligned as complex, which a GPU's library wants. */
static void odd_starts_and_pitches(void) {
  for (kind kind = FROM_REAL; kind <= TO_REAL; kind++) {
    for (int64_t lead = 0; lead < 2; lead++) {
      transform t = transform_of(kind, false, SHAPE(5, 64), AXES(1));
      check_input_view(t, STRIDES(67, 1), lead);
      check_output_view(t, STRIDES(67, 1), lead);
    }
  }
}

/* The library gets these strides as they are, and must leave the gaps alone. */
static void gaps(void) {
  EACH_KIND(kind) {
    transform lines = transform_of(kind, false, SHAPE(5, 30), AXES(1)),
              planes = transform_of(kind, false, SHAPE(5, 6, 8), AXES(1, 2));
    check_input_view(lines, STRIDES(100, 3), 0);
    check_output_view(lines, STRIDES(100, 3), 0);
    check_input_view(planes, STRIDES(150, 20, 2), 0);
    check_output_view(planes, STRIDES(150, 20, 2), 0);
  }
}

static void reversed_and_transposed(void) {
  EACH_KIND(kind) {
    transform t = transform_of(kind, false, SHAPE(6, 10), AXES(1));
    check_input_view(t, STRIDES(-1, 6), 0);
    check_input_view(t, STRIDES(10, -1), 0);
    check_output_view(t, STRIDES(1, 6), 0);
  }
}

/* Real rows padded to the length of their spectra, and beyond. */
static void check_real_in_place(transform t, int64_t spare_bins) {
  size_t mark = owned_mark(), rank = t.logical.rank;
  side complex_side = t.kind == FROM_REAL ? OUT : IN;
  extents bins = shape_on(&t, complex_side), room = bins;
  room.shape[rank - 1] += spare_bins;
  int64_t strides[SPRY_MAX_RANK];
  c_order_strides(DIMS(room), strides);
  array sides[2], spectrum = strided_array(dtype_on(&t, complex_side), DIMS(bins), strides, rank, 0), reals = spectrum;
  reals.dtype = dtype_on(&t, !complex_side), reals.storage_size *= 2;
  REQUIRE(OK(spry_buffer_reinterpret(spectrum.storage, reals.dtype, &reals.storage)));
  own_buffer(reals.storage);
  for (size_t axis = 0; axis + 1 < rank; axis++) strides[axis] *= 2;
  sides[complex_side] = spectrum, sides[!complex_side] = view_of(&reals, DIMS(t.logical), strides, rank, 0);
  /* The padding of a real output is part of the input, which is the output's memory and so may change. */
  t.flags = t.kind == TO_REAL ? SPRY_FFT_OVERWRITE_INPUT : 0;
  check_transform(&t, &sides[IN], &sides[OUT]);
  free_since(mark);
}

static void real_in_place(void) {
  for (kind kind = FROM_REAL; kind <= TO_REAL; kind++) {
    for (int64_t spare_bins = 0; spare_bins <= 2; spare_bins += 2) {
      check_real_in_place(transform_of(kind, false, SHAPE(30), AXES(0)), spare_bins);
      check_real_in_place(transform_of(kind, false, SHAPE(5, 15), AXES(1)), spare_bins);
      check_real_in_place(transform_of(kind, false, SHAPE(6, 16), AXES(0, 1)), spare_bins);
      check_real_in_place(transform_of(kind, false, SHAPE(4, 3, 6, 8), AXES(1, 2, 3)), spare_bins);
    }
  }
}

static void allowing_overwrites_saves_the_copy(void) {
  transform t = transform_of(TO_REAL, false, SHAPE(512, 64), AXES(1));
  t.flags = SPRY_FFT_OVERWRITE_INPUT;
  array in = packed_on(&t, IN), out = packed_on(&t, OUT);
  check_transform(&t, &in, &out);
  OK(spry_memory_trim(NULL));
  OK(run_transform(test_stream(), &t, in.buffer, out.buffer));
  const char *peak = formatted("memory.bytes_peak@%s", test_device()),
             *used = formatted("memory.bytes_in_use@%s", test_device());
  CHECK(counter(peak) - counter(used) < dtype_bytes(in.dtype, in.size));
}

TEST_MAIN(CASE(several_axes), CASE(more_than_three_axes), CASE(the_last_axis_listed_is_halved),
          CASE(outer_and_middle_axes), CASE(the_highest_rank), CASE(overlapping_frames), CASE(odd_starts_and_pitches),
          CASE(gaps), CASE(reversed_and_transposed), CASE(real_in_place), CASE(allowing_overwrites_saves_the_copy))
