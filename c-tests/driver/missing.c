/* A machine that lacks the driver, a GPU, NVRTC, cuFFT, cuBLAS or cuSOLVER. */
#define _GNU_SOURCE
#include "driver/libraries.h"

#include <spry_array.h>
#include <sys/stat.h>

static void check_only_the_cpu(const char *cause) {
  size_t count = 0;
  spry_stream stream;
  CHECK(!on_gpu());
  CHECK(OK(spry_device_count(&count)) && count == 1);
  REFUSED(spry_stream_create("cuda", &stream), SPRY_ERROR_UNAVAILABLE, cause);
  setenv("SPRY_DEVICE", "cuda", 1);
  REFUSED(spry_stream_create(NULL, &stream), SPRY_ERROR_UNAVAILABLE, cause);
  CHECK_HOLDS(test_stream(), filled_on(test_stream(), 1), 1);
}

static void lacks_the_driver(void) { check_only_the_cpu("libcuda missing"); }
static void lacks_a_gpu(void) { check_only_the_cpu("CUDA_ERROR_NO_DEVICE"); }

static void lacks_the_libraries(void) {
  spry_buffer x = filled_on(test_stream(), 1), y = vector_on(test_stream(), LENGTH);
  spry_buffer spectrum = upload(SPRY_COMPLEX64, SHAPE(4), scratch(32));
  CHECK(on_gpu());
  REFUSED(add(test_stream(), x, 1, x), SPRY_ERROR_UNAVAILABLE, "libnvrtc missing");
  REFUSED(spry_fft(test_stream(), spectrum, spectrum, ALL_AXES, SPRY_FFT_FORWARD, SPRY_NORM_BACKWARD),
          SPRY_ERROR_UNAVAILABLE, "libcufft missing");
  OK(spry_copy(test_stream(), x, y));
  CHECK_HOLDS(test_stream(), y, 1);
}

/* A library in the loader's own folders cannot be hidden from it. */
static bool is_installed(const char *name) {
  size_t bytes = 0;
  const char *listed = access("/etc/ld.so.cache", R_OK) == 0 ? file_contents("/etc/ld.so.cache", &bytes) : "";
  return memmem(listed, bytes, name, strlen(name)) != NULL;
}

static void without_the_driver_the_cpu_is_the_default(void) {
  if (is_installed("libcuda.so")) SKIP("a CUDA driver is installed");
  RUN_CHILD(lacks_the_driver, "LD_LIBRARY_PATH");
}

static void so_it_is_without_a_gpu(void) { RUN_CHILD(lacks_a_gpu, "STAND_IN_DEVICES=0"); }

/* The environment variable for a process that finds the driver and no other library of NVIDIA's. */
static const char *only_the_driver(void) {
  const char *folder = scratch_path("driver");
  const char *path = stand_in_file("libcuda.so.1");
  const char *link = formatted("%s/libcuda.so.1", folder);
  CHECK(access(link, R_OK) == 0 || (mkdir(folder, 0700) == 0 && symlink(path, link) == 0));
  return formatted("LD_LIBRARY_PATH=%s", folder);
}

static void nvrtc_and_cufft_are_missed_only_by_calls_that_need_them(void) {
  if (is_installed("libnvrtc.so") || is_installed("libcufft.so")) SKIP("the CUDA toolkit is installed");
  RUN_CHILD(lacks_the_libraries, only_the_driver());
}

/* The stand-in has a compiler, and neither of these libraries. */
static void lacks_cublas_and_cusolver(void) {
  spry_buffer x, out;
  REQUIRE(OK(spry_array_ones(test_stream(), SHAPE(64, 64), SPRY_FLOAT32, &x)));
  REFUSED(spry_array_matmul(test_stream(), own_buffer(x), x, &out), SPRY_ERROR_UNAVAILABLE, "libcublas missing");
  REFUSED(spry_array_svdvals(test_stream(), x, &out), SPRY_ERROR_UNAVAILABLE, "libcusolver missing");
  OK(spry_array_trace(test_stream(), x, 0, 0, &out));
  CHECK_VALUES(own_buffer(out), float, 64);
}

static void cublas_and_cusolver_are_missed_only_by_calls_that_need_them(void) {
  if (is_installed("libcublas.so") || is_installed("libcusolver.so")) SKIP("the CUDA toolkit is installed");
  RUN_CHILD(lacks_cublas_and_cusolver, only_cuda_13());
}

static void adds_from_a_bundle(void) {
  REQUIRE(OK(spry_bundle_load(getenv("BUNDLE"))));
  adds_one();
  CHECK_EQ(counter("kernel.bundle_hits"), 1);
}

static void a_bundle_needs_no_nvrtc(void) {
  if (is_installed("libnvrtc.so")) SKIP("the CUDA toolkit is installed");
  const char *environment = only_the_driver(), *bundle = scratch_path("add.spry");
  adds_one();
  OK(spry_bundle_save(bundle, NULL));
  RUN_CHILD(adds_from_a_bundle, environment, formatted("BUNDLE=%s", bundle));
}

TEST_MAIN(CASE(a_bundle_needs_no_nvrtc), CHILD_CASE(adds_from_a_bundle),
          CASE(without_the_driver_the_cpu_is_the_default), CASE(so_it_is_without_a_gpu),
          CASE(nvrtc_and_cufft_are_missed_only_by_calls_that_need_them), CHILD_CASE(lacks_the_driver),
          CHILD_CASE(lacks_a_gpu), CHILD_CASE(lacks_the_libraries),
          CASE(cublas_and_cusolver_are_missed_only_by_calls_that_need_them), CHILD_CASE(lacks_cublas_and_cusolver))
