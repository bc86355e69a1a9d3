/* Every generated elementwise path and kind of access is reached, as the first line of its source shows, and is right
 * on random shapes. The lines of both dialects are checked on any device. */
#include "support/elementwise.h"
#include "support/styles.h"

/* A multiple of `step`, from `least` to `most`. */
typedef struct {
  int64_t least, most, step;
} side;

#define ROUND {32, 288, 16}
#define UNEVEN {130, 300, 1}
#define SHORT {2, 7, 1}
#define LONG {4100, 9000, 1}

typedef struct {
  side rows, columns;
  matrix_style a, b, z;
  const char *cuda_path, *cuda_access, *cpu_path, *cpu_access;
} aim;

#define ALIGNED(path) "path=" path " index=32 ragged=0"
#define RAGGED(path) "path=" path " index=32 ragged=1"

static const aim FLAT[] = {
    {UNEVEN, UNEVEN, PACKED, PACKED, PACKED, ALIGNED("flat"), "unit,unit,unit", "rows", "unit,unit,unit"},
    {UNEVEN, UNEVEN, SHIFTED, ONE_VALUE, PACKED, RAGGED("flat"), "unit,splat,unit", "rows", "unit,splat,unit"},
    {ROUND, ROUND, BACKWARDS, STEPPED, PACKED, ALIGNED("flat"), "reversed,gather,unit", "rows",
     "reversed,strided,unit"},
    {UNEVEN, UNEVEN, BACKWARDS, PACKED, SHIFTED, RAGGED("flat"), "reversed,unit,unit", "rows", "reversed,unit,unit"},
    {LONG, {3, 3, 1}, PACKED, ONE_ROW, PACKED, ALIGNED("flat"), "unit,gather,unit", "rows", "unit,unit,unit"},
    {LONG, SHORT, TURNED, PACKED, PACKED, ALIGNED("flat"), "gather,unit,unit", "rows", "strided,unit,unit"},
    {UNEVEN, UNEVEN, PACKED, PACKED, STEPPED, ALIGNED("flat"), "unit,unit,gather", "rows", "unit,unit,strided"},
};

static const aim ROWS[] = {
    {UNEVEN, ROUND, PADDED, ONE_ROW, PACKED, ALIGNED("rows"), "unit,unit,unit", "rows", "unit,unit,unit"},
    {UNEVEN, ROUND, MIRRORED, ONE_COLUMN, PADDED, ALIGNED("rows"), "reversed,splat,unit", "rows",
     "reversed,splat,unit"},
    {UNEVEN, UNEVEN, ODD_PITCH, ONE_ROW, ODD_PITCH, RAGGED("rows"), "unit,unit,unit", "rows", "unit,unit,unit"},
    {UNEVEN, UNEVEN, MIRRORED, STEPPED, ODD_PITCH, RAGGED("rows"), "reversed,strided,unit", "rows", "reversed,strided"},
    {UNEVEN, UNEVEN, ODD_PITCH, ONE_COLUMN, MIRRORED, RAGGED("rows"), "reversed,splat,unit", "rows", "reversed,splat"},
};

static const aim INTERLEAVED[] = {
    {SHORT, LONG, TURNED, PACKED, PACKED, RAGGED("interleaved"), "strided,unit,unit", "rows", "strided,unit,unit"},
    {SHORT, LONG, TURNED_SHIFTED, ONE_COLUMN, ODD_PITCH, RAGGED("interleaved"), "strided,splat", "rows",
     "strided,splat"},
};

static const aim TILE[] = {
    {ROUND, ROUND, PACKED, TURNED, PACKED, ALIGNED("tile"), "unit,tiled,unit", "tile", "unit,tiled,unit"},
    {ROUND, {32, 64, 16}, TURNED, ONE_ROW, PADDED, ALIGNED("tile"), "tiled,unit,unit", "tile", "tiled,unit,unit"},
    {UNEVEN, UNEVEN, SHIFTED, TURNED_SHIFTED, ODD_PITCH, RAGGED("tile"), "unit,tiled,unit", "tile", "unit,tiled,unit"},
    {{32, 70, 1}, {32, 70, 1}, TURNED_SHIFTED, TURNED, SHIFTED, RAGGED("tile"), "tiled,tiled", "tile", "tiled,tiled"},
    {UNEVEN, UNEVEN, ODD_PITCH, TURNED, TURNED_SHIFTED, RAGGED("tile"), "tiled,unit,unit", "tile", "tiled,unit,unit"},
};

/* One for each vector length. The others are never tiled or never ragged, so they may take another path. */
static const spry_dtype AIMED_DTYPES[] = {SPRY_UINT8, SPRY_FLOAT32, SPRY_FLOAT16, SPRY_COMPLEX64};
static const spry_dtype OTHER_DTYPES[] = {SPRY_INT4, SPRY_COMPLEX128, SPRY_BOOL};

static int64_t random_side(side range) {
  return range.step * random_between(range.least / range.step, range.most / range.step);
}

static void try_aim(const aim *target, spry_dtype dtype, test_operation operation, bool must_hit) {
  for (int shape = 0; shape < (quick() ? 1 : 5) && failures() < 6; shape++) {
    size_t mark = owned_mark();
    int64_t rows = random_side(target->rows), columns = random_side(target->columns);
    array a = styled_matrix(dtype, rows, columns, target->a), b = styled_matrix(dtype, rows, columns, target->b);
    array z = styled_matrix(dtype, rows, columns, target->z);
    launch_and_check(operation, &a, &b, &z);
    if (must_hit) {
      const char *cuda = operation_variant("cuda", operation, &a, &b, &z);
      const char *cpu = operation_variant("cpu", operation, &a, &b, &z);
      CHECK_CONTAINS(cuda, target->cuda_path);
      CHECK_CONTAINS(cuda, formatted("access=%s", target->cuda_access));
      CHECK_CONTAINS(cpu, formatted("path=%s", target->cpu_path));
      CHECK_CONTAINS(cpu, formatted("access=%s", target->cpu_access));
    }
    free_since(mark);
  }
}

static void try_aims(const aim *targets, size_t count) {
  for (size_t lap = 0; lap < (size_t)property_rounds(1); lap++) {
    for (size_t k = 0; k < count; k++) {
      test_operation operation = (test_operation)random_between(0, OPERATION_COUNT - 1);
      try_aim(&targets[k], AIMED_DTYPES[(k + lap) % COUNT(AIMED_DTYPES)], operation, true);
      if (on_gpu() || lap > 0) try_aim(&targets[k], OTHER_DTYPES[(k + lap) % COUNT(OTHER_DTYPES)], operation, false);
    }
  }
}

static void flat(void) { try_aims(FLAT, COUNT(FLAT)); }

static void rows(void) { try_aims(ROWS, COUNT(ROWS)); }

static void interleaved(void) { try_aims(INTERLEAVED, COUNT(INTERLEAVED)); }

static void tile(void) { try_aims(TILE, COUNT(TILE)); }

static void batches_of_images_change_their_channel_order(void) {
  const int64_t images = 2, pixels = 1100, many = 48, few = 3;
  array planar = packed_array(SPRY_FLOAT32, SHAPE(images, few, pixels)),
        mean = packed_array(SPRY_FLOAT32, SHAPE(few, 1));
  array photo = strided_array(SPRY_UINT8, DIMS(planar), STRIDES(few * pixels, 1, few), 0);
  launch_and_check(DIFFERENCE, &photo, &mean, &planar);
  CHECK_CONTAINS(operation_variant("cuda", DIFFERENCE, &photo, &mean, &planar), "path=interleaved");

  array last = packed_array(SPRY_FLOAT32, SHAPE(images, pixels, many)), bias = packed_array(SPRY_FLOAT32, SHAPE(many));
  array first = strided_array(SPRY_FLOAT32, DIMS(last), STRIDES(many * pixels, 1, pixels), 0);
  launch_and_check(USES_I, &first, &bias, &last);
  CHECK_CONTAINS(operation_variant("cuda", USES_I, &first, &bias, &last), "path=tile");
}

/* The second output cannot share the first one's alignment or direction. */
static void outputs_with_different_layouts(void) {
  const matrix_style styles[][3] = {{PACKED, PACKED, SHIFTED}, {PACKED, ODD_PITCH, MIRRORED}, {TURNED, PACKED, TURNED}};
  spry_kernel kernel = new_kernel("T x", "T y, T z", "y = -x; z += x");
  for (size_t k = 0; k < COUNT(styles); k++) {
    array x = styled_matrix(SPRY_INT16, 80, 144, styles[k][0]), y = styled_matrix(SPRY_INT16, 80, 144, styles[k][1]);
    array z = styled_matrix(SPRY_INT16, 80, 144, styles[k][2]);
    for (int64_t at = 0; at < x.size; at++) {
      array_set(&y, at, real_number(-array_get(&x, at).re));
      array_set(&z, at, real_number(array_get(&z, at).re + array_get(&x, at).re));
    }
    OK(spry_launch(test_stream(), kernel, ARGS(BUF(x.buffer), BUF(y.buffer), BUF(z.buffer))));
    CHECK_ARRAY(y);
    CHECK_ARRAY(z);
  }
}

TEST_MAIN(CASE(flat), CASE(rows), CASE(interleaved), CASE(tile), CASE(batches_of_images_change_their_channel_order),
          CASE(outputs_with_different_layouts))
