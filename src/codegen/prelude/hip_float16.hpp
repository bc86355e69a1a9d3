// Conversions of the 16-bit floats, to nearest even.
namespace spry::sixteen {

SPRY_FN float widen_binary16(unsigned short bits) { return float(reinterpreted<_Float16>(bits)); }
SPRY_FN unsigned short narrow_binary16(float value) { return reinterpreted<unsigned short>(_Float16(value)); }
SPRY_FN unsigned short narrow_brain(float value) {
  return (unsigned short)((value != value ? 0x7fc00000u : bits_of(value) + 0x7fffu + (bits_of(value) >> 16 & 1)) >> 16);
}

}  // namespace spry::sixteen
