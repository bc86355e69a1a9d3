namespace spry_visitors {

struct $name {
  typedef spry::$name Block;
  // What the routine gives to the primitive for one element, or takes from it.
  struct Values {
    $members
    template <class spry_Use> SPRY_FN auto spread(spry_Use spry_use) { return spry_use($names); }
  };

  const Block &spry_p;

  template <class spry_Walk> SPRY_FN void run(spry_Walk spry_walk) const {
    $body
  }
};

}  // namespace spry_visitors
