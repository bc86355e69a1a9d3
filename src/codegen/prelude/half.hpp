// The names that CUDA's headers give the 16-bit floats.
using __half = float16;
using __nv_bfloat16 = bfloat16;

// A struct, unlike an alias, lets a preamble have a variable or function of the same name.
struct half : float16 {
  half() = default;
  template <class A, class = spry::promoted<A>> SPRY_FN half(A value) : float16(value) {}
};

SPRY_FN float16 __float2half(float x) { return x; }
SPRY_FN float16 __float2half_rn(float x) { return x; }
SPRY_FN float __half2float(float16 x) { return x; }
SPRY_FN bfloat16 __float2bfloat16(float x) { return x; }
SPRY_FN bfloat16 __float2bfloat16_rn(float x) { return x; }
SPRY_FN float __bfloat162float(bfloat16 x) { return x; }
SPRY_FN unsigned short __half_as_ushort(float16 x) { return x.bits; }
SPRY_FN float16 __ushort_as_half(unsigned short bits) { return spry::reinterpreted<float16>(bits); }
