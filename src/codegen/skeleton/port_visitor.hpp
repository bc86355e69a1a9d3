namespace spry_visitors {

struct $name {
  typedef spry::$name Block;
  typedef spry::$name::Index Index;
  typedef $port_type Value;

  static SPRY_FN void visit(const Block &spry_block, Index spry_index, Value &spry_port) {
    const spry::$name spry_p = spry::with_geometry(spry_block, {{$geometry}}, spry::$name::Elements{});
    $body
  }
};

}  // namespace spry_visitors
