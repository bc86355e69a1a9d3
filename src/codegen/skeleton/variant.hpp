namespace spry {

template <> struct Addresses<struct $name> {
  $addresses
};

template <> struct Geometry<$name> {
  typedef unsigned $offset Index;
  $geometry
};

struct $name : Addresses<$name>, Geometry<$name> {
  typedef $offset Offset;
  typedef Tracks<$elements> Elements;
  typedef Tracks<$results> Results;
  static constexpr Path path = Path::$path;
  static constexpr int $numbers;
  static constexpr Word reach = $reach;
  static constexpr unsigned threads = $threads;
  // A ragged variant takes misaligned rows. In an independent one, no element writes what another uses.
  static constexpr bool ragged = $ragged, independent = $independent, reduces = $reduces;
};

static_assert(sizeof($name) == $bytes, "the compiler lays out the argument block as the library does");

}  // namespace spry
