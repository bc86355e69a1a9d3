/* Runs the examples as a user does, and checks what they write against independent references. */
#include "support/check.h"

#include <complex.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

extern char **environ;

typedef struct {
  char *data; /* followed by a zero byte */
  size_t bytes;
} contents;

typedef struct {
  int status;
  contents out, err;
} outcome;

static contents read_whole(const char *path) {
  struct stat status = {0};
  FILE *file = fopen(path, "rb");
  if (!CHECKF(file && !stat(path, &status), "%s is missing", path)) return (contents){scratch(1), 0};
  char *data = scratch(status.st_size + 1);
  size_t bytes = fread(data, 1, status.st_size, file);
  fclose(file);
  return (contents){data, bytes};
}

static const char *file_holding(const char *name, const void *data, size_t bytes) {
  const char *path = scratch_path(name);
  FILE *file = fopen(path, "wb");
  CHECK(file && fwrite(data, 1, bytes, file) == bytes && !fclose(file));
  return path;
}

static outcome run_example(const char *input, const char *name, const char *first, const char *second,
                           const char *third) {
  const char *out = scratch_path("out"), *err = scratch_path("err");
  const char *arguments[] = {formatted("build/examples/%s", name), first, second, third, NULL};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 0, input ? input : "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, 1, out, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&files, 2, err, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child;
  int status = -1;
  if (CHECK(!posix_spawn(&child, arguments[0], &files, NULL, (char **)arguments, environ))) waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&files);
  return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_whole(out), read_whole(err)};
}

static bool succeeded(outcome run) { return CHECKF(run.status == 0, "exit status %d: %s", run.status, run.err.data); }

static void spectrogram_of_speech_matches_scipy(void) {
  const char *data = getenv("SPRY_TEST_DATA"), *decibels = scratch_path("speech.f32");
  if (!data) SKIP("SPRY_TEST_DATA is not set");
  REQUIRE(succeeded(
      run_example(NULL, "spectrogram", scratch_path("speech.pgm"), formatted("%s/speech.s16", data), decibels)));
  contents got = read_whole(decibels), want = read_whole(formatted("%s/spectrogram.f32", data));
  REQUIRE(CHECK_EQ(got.bytes, 686 * 257 * sizeof(float)) && CHECK_EQ(want.bytes, got.bytes));
  const float *ours = (float *)got.data, *theirs = (float *)want.data;
  for (size_t k = 0; k < 686 * 257 && !failures(); k++) {
    CHECKF(theirs[k] <= -60 || fabsf(ours[k] - theirs[k]) <= 0.05f, "item %zu is %g, not %g", k, ours[k], theirs[k]);
  }
}

static void spectrogram_of_the_sweep_is_a_rising_line(void) {
  enum { FRAMES = 624, BINS = 257 };
  const char *path = scratch_path("sweep.pgm"), header[] = "P5\n624 257\n255\n";
  outcome run = run_example(NULL, "spectrogram", path, NULL, NULL);
  REQUIRE(succeeded(run) && CHECK_CONTAINS(run.out.data, formatted("device: %s", test_device())));
  contents image = read_whole(path);
  REQUIRE(CHECK_EQ(image.bytes, strlen(header) + FRAMES * BINS) && CHECK(!memcmp(image.data, header, strlen(header))));

  const uint8_t(*pixels)[FRAMES] = (void *)(image.data + strlen(header));
  for (int frame = 0; frame < FRAMES && !failures(); frame++) {
    /* The frequency rises from 0 to half the sample rate over 160,000 samples. */
    int bin = (int)lround(256 * (frame * 256 + 256) / 160000.0);
    context("frame %d", frame);
    CHECK(pixels[BINS - 1 - bin][frame] > 200);
    CHECK(pixels[BINS - 1 - (bin + BINS / 2) % BINS][frame] < 50);
  }
}

static void spectrogram_pays_nothing_twice(void) {
  const char *path = scratch_path("twice.pgm");
  REQUIRE(succeeded(run_example(NULL, "spectrogram", path, NULL, NULL)));
  outcome again = run_example(NULL, "spectrogram", path, NULL, NULL);
  const char *first = strstr(again.out.data, "kernel.compiles=0 "), *second = strstr(again.out.data, "second run");
  REQUIRE(CHECKF(first && second && first < second, "a second process compiled: %s", again.out.data));
  CHECK_CONTAINS(second, formatted("%.*s", (int)strcspn(first, "\n") + 1, first));
}

static void check_spectrogram_refuses(const char *image, const char *input, const char *cause) {
  outcome run = run_example(NULL, "spectrogram", image, input, NULL);
  CHECK_EQ(run.status, 1);
  CHECK_CONTAINS(run.err.data, cause);
}

static void spectrogram_names_what_is_wrong_with_its_input(void) {
  const char *image = scratch_path("refused.pgm"), *zeros = scratch(4096), wav[4096] = "RIFF";
  check_spectrogram_refuses(image, scratch_path("absent.s16"), "absent.s16: No such file");
  check_spectrogram_refuses(image, ".", "not a regular file");
  check_spectrogram_refuses(image, file_holding("short.s16", zeros, 1022), "511 samples");
  check_spectrogram_refuses(image, file_holding("odd.s16", zeros, 4095), "odd number of bytes");
  check_spectrogram_refuses(image, file_holding("sound.wav", wav, sizeof wav), "WAV");

  const char *samples = file_holding("samples.s16", zeros, 4096);
  check_spectrogram_refuses(samples, NULL, "would be overwritten");
  CHECK_EQ(read_whole(samples).bytes, 4096);
}

enum { CHANNELS = 8, ORDER = 128, CHUNK = 32 * (4096 - ORDER) };

/* Mixes each channel down to zero, filters it sample by sample and keeps every eighth. */
static void check_channeliser(size_t count) {
  int16_t(*samples)[2] = scratch(count * sizeof *samples + 1);
  for (size_t k = 0; k < 2 * count; k++) samples[k / 2][k % 2] = (int16_t)random_bits();
  outcome run = run_example(file_holding("iq.cs16", samples, count * sizeof *samples), "channeliser", NULL, NULL, NULL);
  size_t rows = (count + CHANNELS - 1) / CHANNELS;
  context("%zu samples", count);
  REQUIRE(succeeded(run) && CHECK_EQ(run.out.bytes, rows * CHANNELS * sizeof(float complex)));

  double taps[ORDER + 1];
  double complex turns[CHANNELS];
  for (int k = 0; k <= ORDER; k++) {
    double t = M_PI * (k - ORDER / 2) / CHANNELS, sinc = t == 0 ? 1 : sin(t) / t;
    taps[k] = sinc / CHANNELS * (0.42 - 0.5 * cos(2 * M_PI * k / ORDER) + 0.08 * cos(4 * M_PI * k / ORDER));
  }
  for (int k = 0; k < CHANNELS; k++) turns[k] = cexp(-2 * M_PI * I * k / CHANNELS);

  const float complex *got = (float complex *)run.out.data;
  for (size_t item = 0; item < rows * CHANNELS && !failures(); item++) {
    size_t channel = item % CHANNELS, newest = item - channel;
    double complex want = 0;
    for (size_t k = 0; k <= ORDER && k <= newest; k++) {
      size_t at = newest - k;
      want += taps[k] / 32768 * (samples[at][0] + I * samples[at][1]) * turns[channel * at % CHANNELS];
    }
    CHECKF(cabs(got[item] - want) < 2e-6, "row %zu of channel %zu is off by %g", item / CHANNELS, channel,
           cabs(got[item] - want));
  }
}

static void channeliser_matches_a_direct_filter(void) {
  check_channeliser(3 * CHUNK + 1001); /* each slot is used again, and the last chunk is short */
  if (quick()) return;
  check_channeliser(CHUNK);
  check_channeliser(5);
  check_channeliser(0);
}

static void heat_reaches_the_exact_solution(void) {
  outcome run = run_example(NULL, "heat", NULL, NULL, NULL);
  CHECKF(run.status == 0, "%s%s", run.err.data, run.out.data);
  CHECK_CONTAINS(run.out.data, "after 40 steps, at t = 7.344");
}

TEST_MAIN(CASE(spectrogram_of_speech_matches_scipy), CASE(spectrogram_of_the_sweep_is_a_rising_line),
          CASE(spectrogram_pays_nothing_twice), CASE(spectrogram_names_what_is_wrong_with_its_input),
          CASE(channeliser_matches_a_direct_filter), CASE(heat_reaches_the_exact_solution))
