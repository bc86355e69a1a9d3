#include <hip/hip_runtime.h>

// From here on, unannotated functions and lambdas are device code, as with NVRTC's -default-device.
#pragma clang force_cuda_host_device begin

#define SPRY_FN __device__ inline __attribute__((always_inline))

namespace spry {

constexpr bool on_gpu = true;

// a * b + c in one instruction, whether or not the compiler may contract expressions.
template <class T> SPRY_FN T multiply_add(T a, T b, T c) { return a * b + c; }
SPRY_FN float multiply_add(float a, float b, float c) { return ::fmaf(a, b, c); }
SPRY_FN double multiply_add(double a, double b, double c) { return ::fma(a, b, c); }

}  // namespace spry
