// A reduction's text, which hands a primitive its map, identity, operator and post-map.
struct spry_text {
  typedef _type_reduce Sum;

  const spry::text &spry_p;

  template <class spry_Use> SPRY_FN void run(spry_Use spry_use) const {
    $body
  }
};
