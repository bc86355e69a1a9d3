#include <spry.h>
#include <stdio.h>

int main(void) {
  const float x[] = {1, 2, 3};
  float y[3] = {0};
  const spry_arg args[] = {spry_arg_f32(2), spry_arg_host(SPRY_FLOAT32, x, 3), spry_arg_host(SPRY_FLOAT32, y, 3)};
  spry_stream stream;
  spry_kernel scale;
  spry_error *error;
  if ((error = spry_stream_create(NULL, &stream)) ||
      (error = spry_kernel_create("T a, T x", "T y", "y = a * x", NULL, &scale)) ||
      (error = spry_launch_host(stream, scale, args, 3))) {
    puts(spry_error_message(error));
    return 1;
  }
  printf("%g %g %g\n", y[0], y[1], y[2]);
  return spry_version() != SPRY_VERSION;
}
