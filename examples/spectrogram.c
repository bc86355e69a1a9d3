/* The spectrogram of raw 16-bit mono samples, or of a generated sweep, as a picture.
 *
 *   spectrogram [PICTURE.png [SAMPLES.s16]]
 */
#include "picture.h"
#include <math.h>
#include <sys/stat.h>

enum { LENGTH = 512, HOP = 256, BINS = LENGTH / 2 + 1, SWEEP_SAMPLES = 160000 };

/* Time runs to the right and frequency upwards. Black is -60 dB, and white is 40 dB. */
static spry_error *draw(void *context, spry_stream s, const spry_buffer *in, size_t count, spry_buffer *results) {
  (void)context, (void)count;
  spry_buffer window = OP(s, divide, A(OP(s, get_window, "hann", LENGTH, true, SPRY_FLOAT32)), N(32768));
  spry_buffer frames = OP(s, multiply, A(OP(s, windows, in[0], LENGTH, HOP, 0)), A(window));
  spry_buffer power = OP(s, square, OP(s, abs, OP(s, rfft, frames, SPRY_UNSET, -1, "backward")));
  spry_buffer grey = OP(s, multiply, A(OP(s, add, A(OP(s, log10, power)), N(6))), N(25.5));
  spry_buffer upright = OP(s, flip, OP(s, matrix_transpose, grey), SPRY_AXES(0));
  return spry_array_astype(s, upright, SPRY_UINT8, true, &results[0]); /* the conversion saturates */
}

static int16_t *make_sweep(size_t *count) {
  int16_t *samples = malloc((*count = SWEEP_SAMPLES) * sizeof *samples);
  for (size_t k = 0; k < *count; k++) samples[k] = 16000 * sin(M_PI / 2 * k * k / *count);
  return samples;
}

static int16_t *read_samples(const char *path, size_t *count) {
  struct stat status;
  FILE *file = fopen(path, "rb");
  if (!file || stat(path, &status)) FAIL("%s: %s", path, strerror(errno));
  if (!S_ISREG(status.st_mode)) FAIL("%s is not a regular file", path);
  *count = status.st_size / 2;
  if (*count < LENGTH) FAIL("%s has %zu samples, but one frame needs %d", path, *count, LENGTH);
  int16_t *samples = malloc(status.st_size);
  if (!samples || fread(samples, 2, *count, file) != *count) FAIL("%s could not be read whole", path);
  if (!memcmp(samples, "RIFF", 4)) FAIL("%s is a WAV file; give raw 16-bit samples", path);
  if (status.st_size % 2) FAIL("%s has an odd number of bytes, so it is not 16-bit samples", path);
  fclose(file);
  return samples;
}

int main(int argc, char **argv) {
  if (argc > 3) FAIL("usage: %s [PICTURE.png [SAMPLES.s16]]", argv[0]);
  const char *picture = argc > 1 ? argv[1] : "spectrogram.png";
  require_extension(picture, ".png");
  size_t count;
  int16_t *samples = argc > 2 ? read_samples(argv[2], &count) : make_sweep(&count);
  const size_t frames = (count - LENGTH) / HOP + 1;
  uint8_t *pixels = malloc(BINS * frames);

  spry_stream stream;
  spry_function function;
  spry_device_info device = {.struct_size = sizeof device};
  must(spry_stream_create(NULL, &stream));
  must(spry_stream_device(stream, &device));
  must(spry_function_create(draw, NULL, NULL, &function));
  printf("device: %s (%s)\n", device.id, device.name);
  for (int run = 0; run < 2; run++) {
    const double start = microseconds();
    must(spry_function_call_host(stream, function, SPRY_ARGS(spry_arg_host(SPRY_INT16, samples, count)),
                                 SPRY_ARGS(spry_arg_host(SPRY_UINT8, pixels, BINS * frames))));
    uint64_t compiles;
    must(spry_stat("kernel.compiles", &compiles));
    printf("call %d: %.0f us, %d kernels compiled so far\n", run + 1, microseconds() - start, (int)compiles);
  }
  write_picture(picture, pixels, BINS, frames);
  printf("wrote %s: %zu frames of %d bins\n", picture, frames, BINS);
  free(pixels);
  free(samples);
}
