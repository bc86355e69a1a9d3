/* Named ways to lay out a matrix, for aiming at one generated path. */
#ifndef SPRY_TESTS_STYLES_H
#define SPRY_TESTS_STYLES_H

#include "array.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  PACKED,
  SHIFTED,        /* packed, from an odd address */
  PADDED,         /* every row aligned, with gaps between */
  ODD_PITCH,      /* rows at every alignment */
  MIRRORED,       /* each row backwards */
  BACKWARDS,      /* all of it backwards */
  STEPPED,        /* every other element */
  ONE_ROW,        /* broadcast down */
  ONE_COLUMN,     /* broadcast across */
  ONE_VALUE,      /* broadcast both ways */
  TURNED,         /* transposed */
  TURNED_SHIFTED, /* transposed, with columns at every alignment */
} matrix_style;

array styled_matrix(spry_dtype dtype, int64_t rows, int64_t columns, matrix_style style);

#ifdef __cplusplus
}
#endif
#endif
