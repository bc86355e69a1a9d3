/* Both generated reduction paths are reached, whole and split over blocks, with each kind of access. */
#include "support/elementwise.h"
#include "support/styles.h"

typedef struct {
  matrix_style x, w;
  int32_t axis;
  bool uneven;
  const char *path, *cuda_access;
} aim;

static const aim AIMS[] = {
    {PACKED, ONE_ROW, 1, false, "path=along", "access=unit,unit"},
    {ODD_PITCH, MIRRORED, 1, true, "path=along", "access=unit,reversed"},
    {TURNED_SHIFTED, ONE_ROW, 0, false, "path=along", "access=unit,splat"},
    {PADDED, ONE_COLUMN, 0, false, "path=across", "access=unit,splat"},
    {SHIFTED, MIRRORED, 0, false, "path=across", "access=unit,reversed"},
    {STEPPED, PACKED, 0, true, "path=across", "access=strided,unit"},
};

static void try_lengths(const aim *target, spry_dtype dtype, int64_t outputs, int64_t reduced, uint64_t launches) {
  size_t mark = owned_mark();
  int32_t axis = target->axis;
  int64_t rows = axis ? outputs : reduced, columns = axis ? reduced : outputs;
  array x = styled_matrix(dtype, rows, columns, target->x), w = styled_matrix(dtype, rows, columns, target->w);
  array y = packed_array(SPRY_INT64, &outputs, 1);
  for (int64_t k = 0; k < outputs; k++) {
    double total = 0;
    for (int64_t j = 0; j < reduced; j++) {
      int64_t at = axis ? k * columns + j : j * columns + k;
      total += array_get(&x, at).re * array_get(&w, at).re * (double)(1 + j % 5);
    }
    array_set(&y, k, real_number(total));
  }

  spry_kernel kernel = new_reduction("T x, T w", "int64 y", "(int)x * (int)w * (1 + _J % 5)", "a + b", "y = a", "0");
  const spry_arg args[] = {BUF(x.buffer), BUF(w.buffer), BUF(y.buffer)};
  const char *cuda = variant_line("cuda", kernel, args, COUNT(args), &axis, 1);
  context("axis %d: x %s; w %s\n  %s", axis, array_text(&x), array_text(&w), cuda);
  CHECK_CONTAINS(cuda, target->path);
  CHECK_CONTAINS(cuda, target->cuda_access);
  CHECK_CONTAINS(variant_line("cpu", kernel, args, COUNT(args), &axis, 1), target->path);
  uint64_t before = counter("kernel.launches");
  OK(spry_reduce(test_stream(), kernel, args, COUNT(args), &axis, 1));
  CHECK_EQ(counter("kernel.launches") - before, launches);
  CHECK_ARRAY(y);
  free_since(mark);
}

static void whole_and_split(void) {
  const spry_dtype dtypes[] = {SPRY_FLOAT32, SPRY_INT8, SPRY_FLOAT16, SPRY_INT4, SPRY_FLOAT64};
  for (size_t lap = 0; lap < (size_t)property_rounds(1); lap++) {
    for (size_t k = 0; k < COUNT(AIMS) && failures() < 6; k++) {
      spry_dtype dtype = dtypes[(k + lap) % COUNT(dtypes)];
      int64_t extra = AIMS[k].uneven ? 2 * random_between(0, 7) + 1 : 0;
      bool along = strstr(AIMS[k].path, "along");
      try_lengths(&AIMS[k], dtype, 16 * random_between(2, 40) + extra, 16 * random_between(4, 7) + extra, 1);
      /* A larger array of such short rows would go in bricks. */
      int64_t outputs = along ? 2 : 16 + extra % 8;
      try_lengths(&AIMS[k], dtype, outputs, 16 * random_between(600, 700) * (along ? 16 : 1) + extra, 2);
    }
  }
}

TEST_MAIN(CASE(whole_and_split))
