/* Seeded random transforms of random views, against the defining sum. */
#include "fft/reference.h"

/* On a GPU most rounds compile a copy or two; on the CPU none does. */
static int rounds(int on_cpu) { return on_gpu() ? property_rounds(on_cpu / 100) : property_rounds(on_cpu); }

static transform random_transform(kind kind) {
  size_t rank = (size_t)random_between(1, random_one_in(4) ? 6 : 3);
  transform t = {.kind = kind, .is_double = random_one_in(2), .logical = random_shape(rank, 700)};
  for (size_t k = 0; k < rank; k++) {
    size_t other = (size_t)random_between(0, (int64_t)k);
    t.axes[k] = t.axes[other];
    t.axes[other] = (int32_t)k - (random_one_in(2) ? (int32_t)rank : 0);
  }
  t.axis_count = (size_t)random_between(1, (int64_t)rank);
  t.norm = (uint32_t)random_between(0, 2);
  t.flags = random_one_in(4) ? SPRY_FFT_OVERWRITE_INPUT : 0;
  return t;
}

static array random_side(const transform *t, side side) {
  extents shape = shape_on(t, side);
  return random_one_in(3) ? packed_on(t, side) : random_view(dtype_on(t, side), DIMS(shape));
}

static void repeat(int count, void (*round)(void)) {
  for (int k = 0; k < count && failures() < 3; k++) {
    size_t mark = owned_mark();
    round();
    free_since(mark);
  }
}

static void apart_once(void) {
  transform t = random_transform((kind)random_between(0, KIND_COUNT - 1));
  array in = random_side(&t, IN), out = random_side(&t, OUT);
  check_transform(&t, &in, &out);
}

/* Any strides at all: zero, negative, or so small that the input overlaps itself. */
static void repeating_input_once(void) {
  transform t = random_transform((kind)random_between(0, KIND_COUNT - 1));
  extents shape = shape_on(&t, IN);
  int64_t strides[SPRY_MAX_RANK];
  for (size_t axis = 0; axis < shape.rank; axis++) strides[axis] = random_between(-1, 4);
  array in = strided_array(dtype_on(&t, IN), DIMS(shape), strides, shape.rank, random_between(0, 1));
  array out = random_side(&t, OUT);
  check_transform(&t, &in, &out);
}

static void in_place_once(void) {
  transform t = random_transform(random_one_in(2) ? FORWARD : INVERSE);
  array both = random_side(&t, IN);
  check_transform(&t, &both, &both);
}

static void overlapping_once(void) {
  transform t = random_transform(random_one_in(2) ? FORWARD : INVERSE);
  int64_t strides[2][SPRY_MAX_RANK], starts[2] = {0, 0}, room = 0;
  for (side side = IN; side <= OUT; side++) {
    random_strides(DIMS(t.logical), strides[side]);
    starts[side] = random_between(0, 2);
    for (size_t axis = 0; axis < t.logical.rank; axis++) {
      int64_t reach = (t.logical.shape[axis] - 1) * strides[side][axis];
      starts[side] -= reach < 0 ? reach : 0;
      room += reach < 0 ? -reach : reach;
    }
  }
  array storage = packed_array(dtype_on(&t, IN), SHAPE(room + 3));
  array in = view_of(&storage, DIMS(t.logical), strides[IN], t.logical.rank, starts[IN]);
  array out = view_of(&storage, DIMS(t.logical), strides[OUT], t.logical.rank, starts[OUT]);
  check_transform(&t, &in, &out);
}

static void apart(void) { repeat(rounds(1200), apart_once); }
static void repeating_input(void) { repeat(rounds(300), repeating_input_once); }
static void in_place(void) { repeat(rounds(300), in_place_once); }
static void overlapping(void) { repeat(rounds(300), overlapping_once); }

TEST_MAIN(CASE(apart), CASE(repeating_input), CASE(in_place), CASE(overlapping))
