// Conversions of the 16-bit floats, to nearest even.
namespace spry::sixteen {

SPRY_FN float widen_binary16(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

SPRY_FN unsigned short narrow_binary16(float value) {
#if __CUDA_ARCH__ >= 800
  // The conversion of a pair has four times the throughput of that of one value.
  unsigned pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(0.f), "f"(value));
  return (unsigned short)pair;
#else
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#endif
}

SPRY_FN unsigned short narrow_brain(float value) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  unsigned bits = bits_of(value);
  return (unsigned short)((value != value ? 0x7fc00000u : bits + 0x7fffu + (bits >> 16 & 1)) >> 16);
#endif
}

}  // namespace spry::sixteen
