#include <hip/hip_runtime.h>

// From here on, unannotated functions and lambdas are device code, as with NVRTC's -default-device.
#pragma clang force_cuda_host_device begin

#define SPRY_FN __device__ inline __attribute__((always_inline))

namespace spry {
constexpr bool on_gpu = true;
}
