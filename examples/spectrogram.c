/* The spectrogram of raw 16-bit mono samples, or of a generated sweep, as a grey image.
 *
 *   spectrogram IMAGE.pgm [SAMPLES.s16 [DECIBELS.f32]]
 */
#include "must.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>

enum { LENGTH = 512, HOP = 256, BINS = LENGTH / 2 + 1, SWEEP_SAMPLES = 160000 };

static spry_buffer make_sweep(spry_stream stream) {
  spry_buffer samples;
  must(spry_buffer_create(stream, SPRY_INT16, SPRY_SHAPE(SWEEP_SAMPLES), &samples));
  must(spry_launch_text(stream, "", "int16 sample", "sample = 16000 * sin(M_PI / 2 * i * i / _ind.size())", NULL,
                        SPRY_ARGS(spry_arg_buffer(samples))));
  return samples;
}

static spry_buffer read_samples(spry_stream stream, const char *path) {
  struct stat status;
  FILE *file = fopen(path, "rb");
  if (!file || stat(path, &status)) FAIL("%s: %s", path, strerror(errno));
  if (!S_ISREG(status.st_mode)) FAIL("%s is not a regular file", path);
  size_t bytes = status.st_size;
  if (bytes < 2 * LENGTH) FAIL("%s has %zu samples, but one frame needs %d", path, bytes / 2, LENGTH);
  char *data = malloc(bytes);
  if (!data || fread(data, 1, bytes, file) != bytes) FAIL("%s could not be read whole", path);
  if (!memcmp(data, "RIFF", 4)) FAIL("%s is a WAV file; give raw 16-bit samples, or use the Go example", path);
  if (bytes % 2) FAIL("%s has an odd number of bytes, so it is not 16-bit samples", path);

  spry_buffer samples;
  must(spry_buffer_from_host(stream, SPRY_INT16, SPRY_SHAPE(bytes / 2), data, bytes, &samples));
  free(data);
  fclose(file);
  return samples;
}

static void write_file(spry_stream stream, const char *path, const char *header, spry_buffer buffer) {
  spry_buffer_info info = {.struct_size = sizeof info};
  must(spry_buffer_describe(buffer, &info));
  void *data = malloc(info.bytes);
  must(spry_buffer_to_host(stream, buffer, data, info.bytes));
  FILE *file = fopen(path, "wb");
  if (!file || fputs(header, file) < 0 || fwrite(data, 1, info.bytes, file) != info.bytes || fclose(file))
    FAIL("%s: %s", path, strerror(errno));
  free(data);
}

/* Kernels, the plan and the memory are all cached, so a second call pays only for the work. */
static spry_buffer spectrogram(spry_stream stream, spry_buffer samples, int64_t count) {
  spry_buffer frames, window, windowed, spectrum, decibels;
  must(spry_buffer_windows(samples, 0, LENGTH, HOP, &frames)); /* a view: the frames overlap in memory */
  must(spry_buffer_create(stream, SPRY_FLOAT32, SPRY_SHAPE(LENGTH), &window));
  must(spry_buffer_create(stream, SPRY_FLOAT32, SPRY_SHAPE(count, LENGTH), &windowed));
  must(spry_buffer_create(stream, SPRY_COMPLEX64, SPRY_SHAPE(count, BINS), &spectrum));
  must(spry_buffer_create(stream, SPRY_FLOAT32, SPRY_SHAPE(count, BINS), &decibels));

  must(spry_launch_text(stream, "", "float32 hann", "hann = 0.5 - 0.5 * cos(2 * M_PI * i / _ind.size())", NULL,
                        SPRY_ARGS(spry_arg_buffer(window))));
  must(spry_launch_text(stream, "int16 x, float32 w", "float32 y", "y = x / 32768.f * w", NULL,
                        SPRY_ARGS(spry_arg_buffer(frames), spry_arg_buffer(window), spry_arg_buffer(windowed))));
  must(spry_fft(stream, windowed, spectrum, SPRY_AXES(-1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  must(spry_launch_text(stream, "complex64 z", "float32 db", "db = 10 * log10(norm(z) + 1e-10f)", NULL,
                        SPRY_ARGS(spry_arg_buffer(spectrum), spry_arg_buffer(decibels))));

  must(spry_buffer_free(frames));
  must(spry_buffer_free(window));
  must(spry_buffer_free(windowed));
  must(spry_buffer_free(spectrum));
  return decibels;
}

/* Time runs to the right and frequency upwards: a transposed, flipped view. Black is -60 dB and white 40 dB. */
static void write_image(spry_stream stream, const char *path, spry_buffer decibels, int64_t count) {
  spry_buffer upright, pixels;
  must(spry_buffer_view(decibels, (int64_t[]){BINS, count}, (int64_t[]){-1, BINS}, 2, BINS - 1, &upright));
  must(spry_buffer_create(stream, SPRY_UINT8, SPRY_SHAPE(BINS, count), &pixels));
  must(spry_launch_text(stream, "float32 db", "uint8 grey", "grey = min(max((db + 60) * 2.55f, 0), 255)", NULL,
                        SPRY_ARGS(spry_arg_buffer(upright), spry_arg_buffer(pixels))));
  char header[64];
  snprintf(header, sizeof header, "P5\n%" PRId64 " %d\n255\n", count, BINS);
  write_file(stream, path, header, pixels);
  must(spry_buffer_free(upright));
  must(spry_buffer_free(pixels));
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void print_counters(void) {
  const char *names[] = {"kernel.compiles", "kernel.disk_hits", "kernel.loads", "fft.plans_created",
                         "memory.backend_allocations"};
  for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
    uint64_t value;
    must(spry_stat(names[k], &value));
    printf("  %s=%" PRIu64, names[k], value);
  }
  printf("\n");
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 4) FAIL("usage: %s IMAGE.pgm [SAMPLES.s16 [DECIBELS.f32]]", argv[0]);
  const char *extension = strrchr(argv[1], '.');
  if (!extension || strcmp(extension, ".pgm")) FAIL("%s would be overwritten: name a .pgm file first", argv[1]);

  spry_stream stream;
  spry_device_info device = {.struct_size = sizeof device};
  must(spry_stream_create(NULL, &stream));
  must(spry_stream_device(stream, &device));
  printf("device: %s (%s)\n", device.id, device.name);

  spry_buffer samples = argc > 2 ? read_samples(stream, argv[2]) : make_sweep(stream), decibels = {0};
  spry_buffer_info input = {.struct_size = sizeof input};
  must(spry_buffer_describe(samples, &input));
  int64_t count = (input.size - LENGTH) / HOP + 1;

  for (int run = 0; run < 2; run++) {
    must(spry_buffer_free(decibels));
    double start = milliseconds();
    decibels = spectrogram(stream, samples, count);
    must(spry_stream_sync(stream));
    printf("%s run: %.3f ms\n", run ? "second" : "first", milliseconds() - start);
    print_counters();
  }

  write_image(stream, argv[1], decibels, count);
  if (argc > 3) write_file(stream, argv[3], "", decibels);
  printf("wrote %s: %" PRId64 " frames of %d bins\n", argv[1], count, BINS);
  must(spry_buffer_free(decibels));
  must(spry_buffer_free(samples));
  must(spry_stream_free(stream));
}
