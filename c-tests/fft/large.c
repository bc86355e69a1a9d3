/* Transforms of more than 2^31 elements. */
#include "fft/reference.h"

/* The frames overlap, so only the spectra take memory. The rows checked lie either side of each 2^30 samples. */
static void a_batch_of_over_2_31_elements(void) {
  if (!large_allowed()) SKIP("needs 9 GiB");
  enum { LENGTH = 1024, HOP = 2, PART = 1 << 20, FRAMES = 2 * PART + 3 };
  array signal = packed_array(SPRY_FLOAT32, SHAPE((int64_t)FRAMES * HOP + LENGTH));
  spry_buffer frames = new_view(signal.buffer, SHAPE(FRAMES, LENGTH), STRIDES(HOP, 1), 0);
  spry_buffer spectra = new_buffer(SPRY_COMPLEX64, SHAPE(FRAMES, LENGTH / 2 + 1));
  OK(spry_fill(test_stream(), spectra, spry_arg_c64(NAN, NAN)));
  REQUIRE(OK(spry_fft(test_stream(), frames, spectra, AXES(1), SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD)));
  transform t = transform_of(FROM_REAL, false, SHAPE(1, LENGTH), AXES(1));
  const int64_t rows[] = {0, PART - 1, PART, 2 * PART - 1, 2 * PART, FRAMES - 1};
  for (size_t k = 0; k < COUNT(rows); k++) {
    context("row %d", (int)rows[k]);
    array frame = view_of(&signal, SHAPE(1, LENGTH), STRIDES(0, 1), rows[k] * HOP), spectrum = packed_on(&t, OUT);
    OK(spry_copy(test_stream(), new_slice(spectra, 0, rows[k], rows[k] + 1, 1), spectrum.buffer));
    CHECK_RESULT(&t, &spectrum, expected_result(&t, &frame));
  }
}

/* An impulse past 2^31 becomes a tone. */
static void one_transform_of_over_2_31_points(void) {
  const int64_t length = (int64_t)9 << 28, impulse = length - 5, step = length / 1000 + 1;
  spry_device_info device = {.struct_size = sizeof device};
  OK(spry_stream_device(test_stream(), &device));
  if (!large_allowed() || !on_gpu() || device.memory_bytes < (uint64_t)64 << 30) SKIP("needs a GPU of 64 GiB");
  OK(spry_memory_trim(NULL));
  spry_buffer x = new_buffer(SPRY_COMPLEX64, SHAPE(length));
  OK(spry_fill(test_stream(), x, spry_arg_c64(0, 0)));
  OK(spry_fill(test_stream(), new_slice(x, 0, impulse, impulse + 1, 1), spry_arg_c64(1, 0)));
  REQUIRE(OK(spry_fft(test_stream(), x, x, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD)));
  const float *got = download(new_slice(x, 0, 0, length, step));
  double wrong = 0;
  for (int64_t k = 0; k < 1000; k++) {
    double angle = 2 * M_PI * (double)((length - impulse) * k * step % length) / (double)length;
    wrong += pow(got[2 * k] - cos(angle), 2) + pow(got[2 * k + 1] - sin(angle), 2);
  }
  CHECKF(sqrt(wrong / 1000) <= 1e-6, "the relative error is %g", sqrt(wrong / 1000));
}

TEST_MAIN(CASE(a_batch_of_over_2_31_elements), CASE(one_transform_of_over_2_31_points))
