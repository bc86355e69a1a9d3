#define SPRY_FN __device__ __forceinline__

namespace spry {
constexpr bool on_gpu = true;
}
