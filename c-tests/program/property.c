/* Random programs, recorded and unrecorded, leave the same values in every buffer that survives. */
#include "support/array.h"
#include "support/recording.h"

enum { GIVEN = 3, MAX_MATRICES = 24 };

/* One playing of a program. Every matrix is a float32 square, and every step keeps values near their first size. */
typedef struct {
  recording recorder; /* a plain stream, when the playing is not recorded */
  uint64_t random;
  int64_t side;
  spry_arg factor;
  spry_buffer matrices[MAX_MATRICES];
  bool survives[MAX_MATRICES];
  int count, latest;
} playing;

static int pick(playing *play, int choices) { return (int)(random_next(&play->random) % (uint64_t)choices); }

static spry_buffer view(playing *play, spry_buffer matrix, int64_t rows, int64_t row_stride, int64_t column_stride,
                        int64_t offset) {
  spry_buffer made = new_view(matrix, SHAPE(rows, play->side), STRIDES(row_stride, column_stride), offset);
  return temporary_handle(&play->recorder, made);
}

static spry_buffer perhaps_rearranged(playing *play, spry_buffer matrix) {
  int64_t n = play->side;
  switch (pick(play, 14)) {
    case 0: return view(play, matrix, n, 1, n, 0);
    case 1: return view(play, matrix, n, -n, 1, n * (n - 1));
    default: return matrix;
  }
}

/* Often the value just written, so that there is something to fuse. */
static spry_buffer source(playing *play) {
  return perhaps_rearranged(play, play->matrices[pick(play, 2) ? play->latest : pick(play, play->count)]);
}

static spry_buffer old_target(playing *play) {
  play->latest = pick(play, 2) ? play->latest : pick(play, play->count);
  return perhaps_rearranged(play, play->matrices[play->latest]);
}

/* For a step that writes every element. */
static spry_buffer target(playing *play) {
  if (pick(play, 3) == 0) return old_target(play);
  spry_buffer made = {0};
  OK(spry_buffer_create(play->recorder.stream, SPRY_FLOAT32, SHAPE(play->side, play->side), &made));
  play->latest = play->count++;
  play->survives[play->latest] = pick(play, 4) == 0;
  if (!play->survives[play->latest]) temporary_handle(&play->recorder, made);
  return play->matrices[play->latest] = own_buffer(made);
}

static void launch(playing *play, const char *inputs, const char *operation, const spry_arg *args, size_t count) {
  spry_kernel_options options =
      kernel_options(NULL, formatted("#define SIZE %zu\nint f() { return SIZE; }", strlen(operation)));
  OK(spry_launch_text(play->recorder.stream, inputs, "T z", operation, &options, args, count));
}

static void difference(playing *play, spry_buffer a, spry_buffer b) {
  launch(play, "T a, T b", "T half = 0.5f; z = half * (a - b) + f()", ARGS(BUF(a), BUF(b), BUF(target(play))));
}

static void subtract_a_mean(playing *play, spry_buffer a) {
  int32_t axis = pick(play, 2);
  spry_buffer mean = temporary(&play->recorder, SPRY_FLOAT32, SHAPE(axis ? play->side : 1, axis ? 1 : play->side));
  spry_kernel kernel = new_reduction("T x", "T y", "x", "a + b", "y = a * _out_ind.size() / _in_ind.size()", "0");
  OK(spry_reduce(play->recorder.stream, kernel, ARGS(BUF(a), BUF(mean)), &axis, 1));
  difference(play, play->matrices[pick(play, play->count)], mean);
}

static void filter_rows(playing *play, spry_buffer a) {
  spry_stream stream = play->recorder.stream;
  spry_buffer spectra = temporary(&play->recorder, SPRY_COMPLEX64, SHAPE(play->side, play->side / 2 + 1));
  OK(spry_fft(stream, a, spectra, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_ORTHO));
  launch(play, "", "if (i % 3 == 0) z = -z", ARGS(BUF(spectra)));
  OK(spry_fft(stream, spectra, target(play), AXES(1), SPRY_FFT_INVERSE, SPRY_NORM_ORTHO));
}

static void mirror_through_raw(playing *play, spry_buffer a) {
  spry_buffer mirrored = temporary(&play->recorder, SPRY_FLOAT32, SHAPE(play->side, play->side));
  launch(play, "raw T a", "z = a[_ind.size() - 1 - i]", ARGS(BUF(a), BUF(mirrored)));
  difference(play, mirrored, source(play));
}

static void random_step(playing *play) {
  spry_stream stream = play->recorder.stream;
  spry_buffer a = source(play), b = source(play);
  switch (pick(play, 14)) {
    case 0: OK(spry_copy(stream, a, target(play))); break;
    case 1: OK(spry_fill(stream, view(play, play->matrices[play->latest], 1, 0, 1, 0), play->factor)); break;
    case 2: subtract_a_mean(play, a); break;
    case 3: filter_rows(play, a); break;
    case 4: mirror_through_raw(play, a); break;
    case 5: difference(play, a, view(play, play->matrices[play->latest], 1, 0, 1, 0)); break;
    case 6:
    case 7: launch(play, "T a", "if (i % 3 == 1) return; z = (z + a) / 2", ARGS(BUF(a), BUF(old_target(play)))); break;
    case 8:
    case 9:
      launch(play, "T a, T k", "z = k * a + _ind.get()[1] % 7", ARGS(BUF(a), play->factor, BUF(target(play))));
      break;
    default: difference(play, a, b);
  }
}

static void play_steps(playing *play, spry_stream stream, uint64_t seed, spry_arg factor) {
  play->recorder = (recording){.stream = stream};
  play->random = seed;
  play->factor = factor;
  play->count = GIVEN;
  play->latest = 0;
  for (int steps = 3 + pick(play, 6); steps > 0; steps--) random_step(play);
}

static void compare(const playing *plain, const playing *recorded) {
  for (int k = 0; k < plain->count; k++) {
    if (k >= GIVEN && !plain->survives[k]) continue;
    const float *want = download(plain->matrices[k]), *got = download(recorded->matrices[k]);
    int64_t at = 0, size = plain->side * plain->side;
    while (at < size && got[at] - want[at] < 1e-3f && want[at] - got[at] < 1e-3f) at++;
    if (at < size) CHECKF(false, "matrix %d, element %d is %g, expected %g", k, (int)at, got[at], want[at]);
  }
}

static void give_both(playing *plain, playing *recorded, int k) {
  array values = packed_array(SPRY_FLOAT32, SHAPE(plain->side, plain->side));
  plain->matrices[k] = upload(SPRY_FLOAT32, DIMS(values), values.host);
  recorded->matrices[k] = values.buffer;
}

static void try_program(uint64_t seed, int64_t side) {
  playing plain = {.side = side}, recorded = {.side = side};
  for (int k = 0; k < GIVEN; k++) give_both(&plain, &recorded, k);
  recording recorder = begin_recording();
  spry_arg factor = marked(&recorder, spry_arg_f32(0.5f));
  marked(&recorder, BUF(recorded.matrices[0]));
  play_steps(&recorded, recorder.stream, seed, factor);
  spry_program program = end_recording(&recorded.recorder);
  context("seed %llu, side %d\n%s", (unsigned long long)seed, (int)side, description_of(program));

  play_steps(&plain, test_stream(), seed, spry_arg_f32(0.5f));
  OK(spry_program_run(test_stream(), program));
  compare(&plain, &recorded);

  give_both(&plain, &recorded, 0);
  play_steps(&plain, test_stream(), seed, spry_arg_f32(-1));
  OK(spry_program_run_with(test_stream(), program, ARGS(spry_arg_f32(-1), BUF(recorded.matrices[0]))));
  compare(&plain, &recorded);
}

static void random_programs(void) {
  for (int round = 0; round < property_rounds(10) && failures() < 3; round++) {
    size_t mark = owned_mark();
    set_setting("program.fft_callbacks", round % 4 == 3 ? "on" : "auto");
    /* A GPU joins transforms whose length is a power of two in a way of their own. */
    const int64_t sides[] = {64, 48, 400, 48, 256};
    try_program(random_bits(), sides[round % (quick() ? 2 : COUNT(sides))]);
    free_since(mark);
  }
}

TEST_MAIN(CASE(random_programs))
