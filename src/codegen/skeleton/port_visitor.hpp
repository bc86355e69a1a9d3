namespace spry_visitors {

struct $name {
  typedef spry::Addresses<spry::$name> Addresses;
  typedef spry::$name::Index Index;
  typedef $port_type Value;

  static SPRY_FN void visit(const Addresses &spry_addresses, Index spry_index, Value &spry_port) {
    const spry::$name spry_p = spry::with_geometry(spry_addresses, {{$geometry}}, spry::$name::Elements{});
    $body
  }
};

}  // namespace spry_visitors
