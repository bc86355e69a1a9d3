// The linker goes by cuFFT's own types.
__device__ $wire_type spry_load(void *, unsigned long long index, void *addresses, void *) {
  typedef spry_visitors::loading Side;
  Side::Value value{};
  Side::visit(*(const Side::Block *)addresses, index, value);
  return spry::reinterpreted<$wire_type>(Side::Value(value * $scale));
}
