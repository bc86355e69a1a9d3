// Conversions of the 16-bit floats, to nearest even. They use integer operations and no branch, so that they vectorise.
namespace spry::sixteen {

SPRY_FN float widen_binary16(unsigned short bits) {
  unsigned moved = (bits & 0x7fffu) << 13;
  unsigned normal = moved + (int(moved) >= 0x0f800000 ? 224u << 23 : 112u << 23);
  unsigned subnormal = bits_of(float_from_bits(moved + (113u << 23)) - 0x1p-14f);
  return float_from_bits((int(moved) < 0x00800000 ? subnormal : normal) | (bits & 0x8000u) << 16);
}

SPRY_FN unsigned short narrow_binary16(float value) {
  int magnitude = int(bits_of(value) & 0x7fffffffu);
  int normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // Beside one half, a float's last bit is worth the least float16.
  int subnormal = int(bits_of(float_from_bits(magnitude) + 0.5f)) - 0x3f000000;
  int rounded = magnitude < 113 << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
  return (unsigned short)((magnitude > 0x7f800000 ? 0x7e00 : rounded) | (bits_of(value) >> 16 & 0x8000u));
}

SPRY_FN unsigned short narrow_brain(float value) {
  unsigned bits = bits_of(value);
  return (unsigned short)((value != value ? 0x7fc00000u : bits + 0x7fffu + (bits >> 16 & 1)) >> 16);
}

}  // namespace spry::sixteen
