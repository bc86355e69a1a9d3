namespace spry_visitors {

struct $name {
  typedef spry::$name Block;
  typedef spry::$name::Index Index;
  typedef $port_type Value;
  static constexpr bool is_first = $is_first, has_span = $has_span;

  $function {
    const spry::$name spry_p = spry::with_geometry(spry_block, {{$geometry}}, spry::$name::Elements{});
    $body
  }
};

}  // namespace spry_visitors
