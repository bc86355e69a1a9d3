/* The stand-in driver itself: the other tests mean little unless it runs kernels and catches what it claims to. */
#include "stand-in/cuda_calls.h"
#include "stand-in/stand_in.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define NVRTC(name, ...) check_equal(HERE, #name, CALL_LIBRARY("libnvrtc.so.13", name, __VA_ARGS__), 0)

static const char source[] =
    "extern \"C\" __global__ void reverse(char step, int *x) {\n"
    "  __shared__ int tile[256];\n"
    "  tile[threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x];\n"
    "  __syncthreads();\n"
    "  x[blockIdx.x * 256 + threadIdx.x] = tile[255 - threadIdx.x] / step;\n"
    "}\n";

static uintptr_t load_reverse(void) {
  static char image[1 << 20];
  uintptr_t program = 0, module = 0, function = 0;
  const char *options[] = {"-arch=sm_90"};
  if (!*image) {
    NVRTC(nvrtcCreateProgram, &program, source, "code", 0, NULL, NULL);
    NVRTC(nvrtcCompileProgram, program, 1, options);
    NVRTC(nvrtcGetCUBIN, program, image);
    NVRTC(nvrtcDestroyProgram, &program);
  }
  CU(cuModuleLoadData, &module, image);
  CU(cuModuleGetFunction, &function, module, "reverse");
  return function;
}

static int launch_reverse(uintptr_t function, uintptr_t stream, char step, void *x) {
  struct {
    unsigned blocks[3], threads[3], shared_bytes;
    uintptr_t stream, attributes, attribute_count;
  } config = {{2, 1, 1}, {256, 1, 1}, 0, stream, 0, 0};
  void *arguments[] = {&step, &x};
  return CU_STATUS(cuLaunchKernelEx, &config, function, arguments, NULL);
}

static uintptr_t raw_stream(void) {
  uintptr_t stream = 0;
  CU(cuStreamCreate, &stream, CUDA_STREAM_NON_BLOCKING);
  return stream;
}

static int *counting_memory(void) {
  int *x = NULL;
  CU(cuMemHostAlloc, &x, 512 * sizeof *x, 0);
  for (int k = 0; k < 512; k++) x[k] = k;
  return x;
}

static void runs_barriers_behind_a_gate(void) {
  use_primary_context(0);
  uintptr_t stream = raw_stream(), reverse = load_reverse();
  int *x = counting_memory();
  stand_in()->hold(stream);
  CHECK_EQ(launch_reverse(reverse, stream, 1, x), 0);
  CHECK_EQ(CU_STATUS(cuStreamQuery, stream), CUDA_NOT_READY);
  CHECK_EQ(x[0], 0);
  CHECK(stand_in()->open_gates());
  CU(cuStreamSynchronize, stream);
  for (int k = 0; k < 512; k++) REQUIRE(CHECK_EQ(x[k], k ^ 255));
  CHECK_EQ(launch_reverse(reverse, stream, 0, x), 0);
  CU(cuStreamSynchronize, stream);
}

static void captures_and_guards_a_capture(void) {
  use_primary_context(0);
  uintptr_t stream = raw_stream(), reverse = load_reverse(), graph, instance, memory;
  int *x = counting_memory();
  CU(cuStreamBeginCapture_v2, stream, CUDA_CAPTURE_GLOBAL);
  CHECK_EQ(launch_reverse(reverse, stream, 1, x), 0);
  CU(cuStreamEndCapture, stream, &graph);
  CU(cuGraphInstantiateWithFlags, &instance, graph, 0);
  CU(cuGraphLaunch, instance, stream);
  CU(cuStreamSynchronize, stream);
  CHECK_EQ(x[0], 255);

  CU(cuStreamBeginCapture_v2, stream, CUDA_CAPTURE_GLOBAL);
  CHECK(CU_STATUS(cuMemAlloc_v2, &memory, 64) != 0);
  CHECK(CU_STATUS(cuStreamEndCapture, stream, &graph) != 0);
}

static void *open_gates_soon(void *unused) {
  while (stand_in()->calls("cuMemFreeHost") == 0) usleep(1000);
  stand_in()->open_gates();
  return unused;
}

static void catches_misuse(void) {
  /* The reports would read as failures. */
  REQUIRE(CHECK(freopen("/dev/null", "w", stderr) != NULL));
  use_primary_context(0);
  uintptr_t stream = raw_stream(), reverse = load_reverse();
  int *x = counting_memory();
  use_primary_context(1);
  CHECK(launch_reverse(reverse, stream, 1, x) != 0);
  CHECK_EQ(stand_in()->take_misuses(), 1);

  use_primary_context(0);
  pthread_t opener;
  stand_in()->hold(stream);
  CHECK_EQ(launch_reverse(reverse, stream, 1, x), 0);
  pthread_create(&opener, NULL, open_gates_soon, NULL);
  CU(cuMemFreeHost, x);
  pthread_join(opener, NULL);
  CHECK_EQ(stand_in()->take_misuses(), 1);

  CU(cuStreamDestroy_v2, stream);
  CHECK(CU_STATUS(cuStreamQuery, stream) != 0);
  CHECK_EQ(stand_in()->take_misuses(), 1);
}

static void keeps_faults(void) {
  const int misaligned_address = 716;
  CU(cuInit, 0);
  for (int misaligned = 0; misaligned < 2; misaligned++) {
    uintptr_t own_context, memory;
    CU(cuCtxCreate_v2, &own_context, 0, 0);
    uintptr_t stream = raw_stream();
    int want = misaligned ? misaligned_address : CUDA_ILLEGAL_ADDRESS;
    void *x = misaligned ? (char *)counting_memory() + 1 : (char *)64;
    CHECK_EQ(launch_reverse(load_reverse(), stream, 1, x), 0);
    CHECK_EQ(CU_STATUS(cuStreamSynchronize, stream), want);
    CHECK_EQ(CU_STATUS(cuMemAlloc_v2, &memory, 64), want);
  }
}

static void reports_misuse_and_faults(void) {
  run_child("catches_misuse", NULL);
  run_child("keeps_faults", NULL);
}

TEST_MAIN(CASE(runs_barriers_behind_a_gate), CASE(captures_and_guards_a_capture), CASE(reports_misuse_and_faults),
          CHILD_CASE(catches_misuse), CHILD_CASE(keeps_faults))
