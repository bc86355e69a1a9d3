#include <hip/hip_runtime.h>

// Makes unannotated functions and lambdas device code, as NVRTC's -default-device does. It lasts to the end of the file.
#pragma clang force_cuda_host_device begin

#define SPRY_FN __device__ inline __attribute__((always_inline))

namespace spry {
constexpr bool on_gpu = true;
}
