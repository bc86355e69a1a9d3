/* Splits a stream of 16-bit I/Q samples into 8 channels, each at an eighth of the rate, by overlap-save.
 *
 *   channeliser < SAMPLES.cs16 > CHANNELS.cf32
 *
 * Channel c is centred on c/8 of the sample rate. The output has a row of 8 complex floats for every 8 samples.
 * Each block of input is transformed once. A channel is that spectrum shifted by whole bins, times the filter's
 * response, folded to an eighth of its length (which decimates) and transformed back.
 *
 * Two slots take turns, so that one chunk is read and uploaded while the one before is worked on. spry orders the
 * two streams by the buffers they share: there is no event or wait here but spry_buffer_data.
 */
#include "must.h"

enum {
  CHANNELS = 8,
  BLOCK = 4096,
  OVERLAP = 128, /* the filter has one tap more */
  HOP = BLOCK - OVERLAP,
  BLOCKS = 32,
  CHUNK = BLOCKS * HOP,
};

typedef int16_t sample[2];
typedef float row[CHANNELS][2];

typedef struct {
  spry_buffer host_in, device_in, host_out;
  spry_program program;
  size_t rows;
} slot;

static spry_buffer complex_buffer(spry_stream stream, const int64_t *shape, size_t rank) {
  spry_buffer buffer;
  must(spry_buffer_create(stream, SPRY_COMPLEX64, shape, rank, &buffer));
  return buffer;
}

/* The spectrum of a Blackman-windowed sinc that cuts off at half a channel's width. */
static spry_buffer filter_response(spry_stream stream) {
  spry_buffer response = complex_buffer(stream, SPRY_SHAPE(BLOCK));
  must(spry_launch_text(stream, "float64 order, float64 channels", "complex64 tap",
                        "double t = M_PI * (i - order / 2), angle = 2 * M_PI * i / order;"
                        "double window = 0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle);"
                        "tap = float(i > order ? 0 : window * (t == 0 ? 1 / channels : sin(t / channels) / t))",
                        NULL, SPRY_ARGS(spry_arg_i32(OVERLAP), spry_arg_i32(CHANNELS), spry_arg_buffer(response))));
  must(spry_fft(stream, response, response, NULL, SPRY_ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  return response;
}

static spry_program record(spry_stream stream, spry_buffer response, spry_buffer in, spry_buffer out) {
  spry_stream recorder;
  spry_buffer real, imaginary, valid;
  must(spry_program_begin(stream, &recorder));
  must(spry_buffer_view(in, (int64_t[]){BLOCKS, BLOCK}, (int64_t[]){2 * HOP, 2}, 2, 0, &real));
  must(spry_buffer_view(in, (int64_t[]){BLOCKS, BLOCK}, (int64_t[]){2 * HOP, 2}, 2, 1, &imaginary));
  spry_buffer blocks = complex_buffer(recorder, SPRY_SHAPE(BLOCKS, BLOCK));
  spry_buffer folded = complex_buffer(recorder, SPRY_SHAPE(BLOCKS, BLOCK / CHANNELS, CHANNELS));
  must(spry_buffer_slice(folded, 1, OVERLAP / CHANNELS, INT64_MAX, 1, &valid)); /* the start has wrapped round */

  must(spry_launch_text(recorder, "int16 re, int16 im", "complex64 z", "z = complex<float>(re, im) / 32768.f", NULL,
                        SPRY_ARGS(spry_arg_buffer(real), spry_arg_buffer(imaginary), spry_arg_buffer(blocks))));
  must(spry_fft(recorder, blocks, blocks, SPRY_AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD));
  must(spry_launch_text(
      recorder, "raw T spectra, raw T response, int32 channels", "T y",
      "int length = response.size(), width = length / channels;"
      "int block = _ind.get()[0], bin = _ind.get()[1], shift = _ind.get()[2] * width;"
      "T sum(0);"
      "for (int k = bin; k < length; k += width) sum += response[k] * spectra[block * length + (k + shift) % length];"
      "y = sum / float(channels)",
      NULL,
      SPRY_ARGS(spry_arg_buffer(blocks), spry_arg_buffer(response), spry_arg_i32(CHANNELS), spry_arg_buffer(folded))));
  must(spry_fft(recorder, folded, folded, SPRY_AXES(1), SPRY_FFT_INVERSE, SPRY_NORM_BACKWARD));
  must(spry_copy(recorder, valid, out));

  const spry_buffer temporaries[] = {real, imaginary, blocks, folded, valid};
  for (size_t k = 0; k < sizeof temporaries / sizeof *temporaries; k++) must(spry_buffer_free(temporaries[k]));
  spry_program program;
  must(spry_program_end(recorder, &program));
  return program;
}

/* Reads a chunk behind the end of the one before, and returns how many samples came. */
static size_t read_chunk(slot *into) {
  static sample history[OVERLAP];
  void *data;
  must(spry_buffer_data(into->host_in, SPRY_ACCESS_WRITE, &data));
  sample *samples = memcpy(data, history, sizeof history);
  size_t bytes = fread(samples + OVERLAP, 1, CHUNK * sizeof(sample), stdin);
  if (ferror(stdin)) FAIL("the input could not be read");
  if (bytes % sizeof(sample)) fprintf(stderr, "the input ends in the middle of a sample, which is left out\n");
  size_t count = bytes / sizeof(sample);
  memset(samples + OVERLAP + count, 0, (CHUNK - count) * sizeof(sample));
  memcpy(history, samples + CHUNK, sizeof history);
  into->rows = (count + CHANNELS - 1) / CHANNELS;
  return count;
}

static void write_rows(const slot *from) {
  void *rows;
  must(spry_buffer_data(from->host_out, SPRY_ACCESS_READ, &rows));
  if (fwrite(rows, sizeof(row), from->rows, stdout) != from->rows || fflush(stdout)) FAIL("the output was cut short");
}

int main(int argc, char **argv) {
  if (argc > 1) FAIL("usage: %s < SAMPLES.cs16 > CHANNELS.cf32", argv[0]);
  spry_stream upload, work;
  must(spry_stream_create(NULL, &upload));
  must(spry_stream_create(NULL, &work));
  spry_buffer response = filter_response(work);

  slot slots[2] = {0};
  const int64_t in_shape[] = {OVERLAP + CHUNK, 2}, out_shape[] = {BLOCKS, HOP / CHANNELS, CHANNELS};
  for (slot *s = slots; s < slots + 2; s++) {
    must(spry_buffer_create_shared(upload, SPRY_INT16, in_shape, 2, &s->host_in));
    must(spry_buffer_create(upload, SPRY_INT16, in_shape, 2, &s->device_in));
    must(spry_buffer_create_shared(work, SPRY_COMPLEX64, out_shape, 3, &s->host_out));
    s->program = record(work, response, s->device_in, s->host_out);
  }

  int turn = 0;
  for (; read_chunk(&slots[turn]) > 0; turn = !turn) {
    must(spry_copy(upload, slots[turn].host_in, slots[turn].device_in));
    must(spry_program_run(work, slots[turn].program));
    write_rows(&slots[!turn]);
  }
  write_rows(&slots[!turn]);

  for (slot *s = slots; s < slots + 2; s++) {
    must(spry_program_free(s->program));
    must(spry_buffer_free(s->host_in));
    must(spry_buffer_free(s->device_in));
    must(spry_buffer_free(s->host_out));
  }
  must(spry_buffer_free(response));
  must(spry_stream_free(upload));
  must(spry_stream_free(work));
}
