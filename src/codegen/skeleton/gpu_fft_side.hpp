SPRY_FN void $symbol(const spry::Addresses &spry_addresses, spry::Index spry_index, $port_type &spry_port) {
  const spry::Params spry_p = spry::with_geometry(&spry_addresses);
  $body
}
