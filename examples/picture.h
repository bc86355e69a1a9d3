/* A grey picture as a PNG file. */
#ifndef SPRY_EXAMPLES_PICTURE_H
#define SPRY_EXAMPLES_PICTURE_H

#include "support.h"
#include <png.h>

static inline void write_picture(const char *path, const uint8_t *pixels, int64_t rows, int64_t columns) {
  png_image image = {NULL, PNG_IMAGE_VERSION, (png_uint_32)columns, (png_uint_32)rows, PNG_FORMAT_GRAY, 0, 0, 0, ""};
  if (!png_image_write_to_file(&image, path, 0, pixels, 0, NULL)) FAIL("%s: %s", path, image.message);
}

#endif
