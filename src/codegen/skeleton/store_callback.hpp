// The linker goes by cuFFT's own types.
__device__ void spry_store(void *, unsigned long long index, $wire_type stored, void *addresses, void *) {
  typedef spry_visitors::storing Side;
  Side::Value value = spry::reinterpreted<Side::Value>(stored) * $scale;
  Side::visit(*(const Side::Block *)addresses, index, value);
}
