#include "styles.h"

array styled_matrix(spry_dtype dtype, int64_t rows, int64_t columns, matrix_style style) {
  const struct {
    int64_t strides[2], lead;
  } layouts[] = {
      [PACKED] = {{columns, 1}, 32},
      [SHIFTED] = {{columns, 1}, 2 * random_between(0, 7) + 1},
      [PADDED] = {{(columns / 32 + 1) * 32, 1}, 32},
      [ODD_PITCH] = {{(columns + 2) | 1, 1}, random_between(0, 15)},
      [MIRRORED] = {{columns, -1}, 32},
      [BACKWARDS] = {{-columns, -1}, 32},
      [STEPPED] = {{2 * columns, 2}, 32},
      [ONE_ROW] = {{0, 1}, 32},
      [ONE_COLUMN] = {{1, 0}, 32},
      [ONE_VALUE] = {{0, 0}, 3},
      [TURNED] = {{1, rows}, 32},
      [TURNED_SHIFTED] = {{1, (rows + 2) | 1}, random_between(0, 15)},
  };
  return strided_array(dtype, SHAPE(rows, columns), layouts[style].strides, 2, layouts[style].lead);
}
