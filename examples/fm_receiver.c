/* A receiver of broadcast FM. Its twin in NumPy is benches/twins/fm_receiver.py.
 *
 *   fm_receiver [AUDIO.s16 [SIGNAL.cu8]]
 *   rtl_sdr -s 2.4M -f 99.75M - | fm_receiver - - | aplay -f S16_LE -r 48000
 *
 * The signal is pairs of unsigned bytes at 2.4 MHz, with the station 250 kHz above their centre. Without one, the
 * station plays a rising tone. The audio is raw 16-bit mono at 48 kHz. A "-" is the standard input or output.
 */
#include "support.h"
#include <math.h>

enum { RATE = 2400000, OFFSET = 250000, DEVIATION = 75000, BLOCK = RATE / 10 };
enum { CHANNEL_DOWN = 10, AUDIO_DOWN = 5, DOWN = CHANNEL_DOWN * AUDIO_DOWN, ORDER = 120 };

/* A filter that keeps one sample in `down`. It carries the last ORDER inputs from block to block. */
typedef struct {
  spry_buffer taps, tail;
  int down;
} decimator;

typedef struct {
  decimator channel, audio;
  spry_buffer last_sample, emphasis_b, emphasis_a, emphasis_state;
} receiver;

static spry_buffer part(spry_stream s, spry_buffer x, int64_t start, int64_t stop, int64_t step) {
  return OP(s, index, x, SPRY_LIST(spry_index, spry_index_slice(start, stop, step)));
}

/* The carried samples and then the block's. The last of them are carried on. */
static spry_buffer after_tail(spry_stream s, spry_buffer tail, spry_buffer x) {
  spry_buffer joined = OP(s, concat, SPRY_LIST(spry_buffer, tail, x), 0);
  must(spry_array_assign(s, tail, A(part(s, joined, -size_of(tail), SPRY_UNSET, 1))));
  return joined;
}

static spry_buffer decimate(spry_stream s, const decimator *filter, spry_buffer x) {
  spry_buffer y = OP(s, upfirdn, filter->taps, after_tail(s, filter->tail, x), 1, filter->down, 0);
  return part(s, y, ORDER / filter->down, (ORDER + size_of(x) + filter->down - 1) / filter->down, 1);
}

/* Its arguments are a block's bytes, and how many turns the oscillator has made at the block's start. */
static spry_error *receive(void *context, spry_stream s, const spry_buffer *in, size_t count, spry_buffer *results) {
  (void)count;
  const receiver *radio = context;
  spry_buffer centred = OP(s, subtract, A(OP(s, astype, in[0], SPRY_FLOAT32, false)), N(127.5));
  spry_buffer quadrature = OP(s, multiply, A(part(s, centred, 1, SPRY_UNSET, 2)), spry_arg_c64(0, 1));
  spry_buffer signal = OP(s, add, A(part(s, centred, 0, SPRY_UNSET, 2)), A(quadrature));

  spry_buffer times = OP(s, arange, N(size_of(signal)), spry_arg_none(), spry_arg_none(), SPRY_FLOAT64);
  spry_buffer turns = OP(s, add, A(OP(s, multiply, A(times), N((double)OFFSET / RATE))), A(in[1]));
  spry_buffer phase = OP(s, astype, OP(s, subtract, A(turns), A(OP(s, round, turns))), SPRY_FLOAT32, false);
  spry_buffer oscillator = OP(s, exp, OP(s, multiply, A(phase), spry_arg_c64(0, -2 * M_PI)));
  spry_buffer channel = decimate(s, &radio->channel, OP(s, multiply, A(signal), A(oscillator)));

  spry_buffer earlier = part(s, after_tail(s, radio->last_sample, channel), 0, -1, 1);
  spry_buffer frequency = OP(s, angle, OP(s, multiply, A(channel), A(OP(s, conj, earlier)))), flat, state;
  must(spry_array_lfilter_with_state(s, radio->emphasis_b, radio->emphasis_a, frequency, radio->emphasis_state, 0,
                                     &flat, &state));
  must(spry_array_assign(s, radio->emphasis_state, A(state)));

  const double half_scale_at_deviation = 16384.0 * RATE / CHANNEL_DOWN / (2 * M_PI * DEVIATION);
  spry_buffer audio = OP(s, multiply, A(decimate(s, &radio->audio, flat)), N(half_scale_at_deviation));
  return spry_array_astype(s, OP(s, round, audio), SPRY_INT16, false, &results[0]);
}

static decimator new_decimator(spry_stream s, double cutoff, double rate, int down, spry_dtype dtype) {
  spry_buffer taps = OP(s, firwin, ORDER + 1, &cutoff, 1, "hamming", true, true, rate, SPRY_FLOAT32);
  return (decimator){taps, OP(s, zeros, SPRY_SHAPE(ORDER), dtype), down};
}

static receiver new_receiver(spry_stream s) {
  const float decay = exp(-CHANNEL_DOWN / (RATE * 75e-6)), b[] = {1 - decay}, a[] = {1, -decay};
  receiver radio = {.channel = new_decimator(s, 100e3, RATE, CHANNEL_DOWN, SPRY_COMPLEX64),
                    .audio = new_decimator(s, 15e3, RATE / CHANNEL_DOWN, AUDIO_DOWN, SPRY_FLOAT32),
                    .last_sample = OP(s, ones, SPRY_SHAPE(1), SPRY_COMPLEX64),
                    .emphasis_state = OP(s, zeros, SPRY_SHAPE(1), SPRY_FLOAT32)};
  must(spry_buffer_from_host(s, SPRY_FLOAT32, SPRY_SHAPE(1), b, sizeof b, &radio.emphasis_b));
  must(spry_buffer_from_host(s, SPRY_FLOAT32, SPRY_SHAPE(2), a, sizeof a, &radio.emphasis_a));
  return radio;
}

/* A tone that rises by 1 kHz each second, for a little more than two. */
static FILE *make_signal(void) {
  FILE *file = tmpfile();
  double phase = 0;
  for (int k = 0; file && k < 2 * RATE + BLOCK / 2; k++) {
    const double time = (double)k / RATE;
    phase += 2 * M_PI * (OFFSET + DEVIATION * sin(M_PI * 1000 * time * time)) / RATE;
    fputc(lround(127.5 + 100 * cos(phase)), file), fputc(lround(127.5 + 100 * sin(phase)), file);
  }
  return file && !fseek(file, 0, SEEK_SET) ? file : NULL;
}

int main(int argc, char **argv) {
  if (argc > 3) FAIL("usage: %s [AUDIO.s16 [SIGNAL.cu8]]", argv[0]);
  const char *sink = argc > 1 ? argv[1] : "audio.s16", *source = argc > 2 ? argv[2] : "the generated signal";
  if (strcmp(sink, "-")) require_extension(sink, ".s16");
  FILE *input = argc < 3 ? make_signal() : strcmp(source, "-") ? fopen(source, "rb") : stdin;
  if (!input) FAIL("%s: %s", source, strerror(errno));
  FILE *output = strcmp(sink, "-") ? fopen(sink, "wb") : stdout;
  if (!output) FAIL("%s: %s", sink, strerror(errno));

  spry_stream stream;
  spry_function function;
  spry_device_info device = {.struct_size = sizeof device};
  must(spry_stream_create(NULL, &stream));
  must(spry_stream_device(stream, &device));
  receiver radio = new_receiver(stream);
  must(spry_function_create(receive, &radio, NULL, &function));

  /* The first calls also trace, compile and make a graph, so they are not timed. */
  enum { UNTIMED_BLOCKS = 4 };
  static uint8_t bytes[2 * BLOCK];
  static int16_t audio[BLOCK / DOWN];
  double busy = 0;
  int64_t samples = 0, timed = 0;
  for (size_t count; (count = fread(bytes, 2, BLOCK, input)) > 0; samples += count) {
    const size_t made = (count + DOWN - 1) / DOWN;
    const double start = microseconds(), turns = (double)(samples % RATE * OFFSET % RATE) / RATE;
    must(spry_function_call_host(stream, function, SPRY_ARGS(spry_arg_host(SPRY_UINT8, bytes, 2 * count), N(turns)),
                                 SPRY_ARGS(spry_arg_host(SPRY_INT16, audio, made))));
    if (count == BLOCK && samples >= UNTIMED_BLOCKS * BLOCK) busy += microseconds() - start, timed++;
    if (fwrite(audio, 2, made, output) != made || fflush(output)) FAIL("%s: %s", sink, strerror(errno));
  }
  if (ferror(input)) FAIL("%s: %s", source, strerror(errno));
  fprintf(stderr, "%s: %.2f s of audio in %s", device.id, (double)samples / RATE, sink);
  fprintf(stderr, timed ? "; each block in %.0f us\n" : "\n", busy / timed);
}
