/* Lets Python interleave a C caller's launches with NumPy's calls: a ctypes call costs more than a small launch. */
#include <spry.h>

spry_error *repeat_launch(spry_stream stream, spry_kernel kernel, const spry_arg *args, size_t count, size_t times) {
  spry_error *error = NULL;
  for (size_t i = 0; i < times && !error; i++) error = spry_launch(stream, kernel, args, count);
  return error;
}
