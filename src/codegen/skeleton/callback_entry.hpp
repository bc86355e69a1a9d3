// cuFFT's own types, which the linker goes by.
#if SPRY_LOADS
__device__ $wire_type spry_load(void *, unsigned long long spry_index, void *spry_addresses, void *) {
  $port_type spry_port{};
#else
__device__ void spry_store(void *, unsigned long long spry_index, $wire_type spry_value, void *spry_addresses, void *) {
  $port_type spry_port = spry::reinterpreted<$port_type>(spry_value) * SPRY_SCALE;
#endif
  const spry::Params spry_p = spry::with_geometry(spry_addresses);
  $body
#if SPRY_LOADS
  return spry::reinterpreted<$wire_type>($port_type(spry_port * SPRY_SCALE));
#endif
}
