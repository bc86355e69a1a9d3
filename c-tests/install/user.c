#include <spry_array.h>
#include <stdio.h>

static spry_error *scale(void *context, spry_stream s, const spry_buffer *in, size_t count, spry_buffer *results) {
  (void)context, (void)count;
  return spry_array_multiply(s, spry_arg_buffer(in[0]), spry_arg_buffer(in[1]), &results[0]);
}

int main(void) {
  const float x[] = {1, 2, 3};
  float y[3] = {0};
  spry_stream stream;
  spry_function function;
  spry_error *error = spry_stream_create(NULL, &stream);
  if (!error) error = spry_function_create(scale, NULL, NULL, &function);
  if (!error) {
    error = spry_function_call_host(stream, function, SPRY_ARGS(spry_arg_f32(2), spry_arg_host(SPRY_FLOAT32, x, 3)),
                                    SPRY_ARGS(spry_arg_host(SPRY_FLOAT32, y, 3)));
  }
  if (error) return puts(spry_error_message(error)), 1;
  printf("%g %g %g\n", y[0], y[1], y[2]);
  return spry_version() != SPRY_VERSION;
}
