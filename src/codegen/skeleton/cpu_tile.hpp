// An input that runs down the rows is turned a tile at a time, in the first-level cache. An item is a tile.
//
// piece[0], piece[1]: tiles across the columns, and down axis 1.
namespace spry {

template <class V, class A> struct Tile {
  typedef Cell<typename A::Element> C;
  alignas(64) char room[A::stepping == tiled ? V::width * V::height * C::bits / 8 : 1];

  SPRY_FN void turn(const V &p, const Offsets<V> &origin, Index rows, Index columns) {
    if constexpr (A::stepping == tiled) {
      constexpr int ahead = 8, per_line = 512 / C::bits;
      char *base = p.base[A::n];
      const Index step = p.stride[0][A::n];
      for (Index column = 0, corner = origin.at[A::n]; column < columns; column++, corner += step) {
        // The processor does not foresee steps this long.
        for (Index row = 0; row < rows; row += per_line) __builtin_prefetch(C::address(base, corner + ahead * step + row));
        for (Index row = 0; row < rows; row++) C::store(room, row * V::width + column, C::load(base, corner + row));
      }
    }
  }

  SPRY_FN void fetch(Member<V, A, 1> &member, Index place) {
    if constexpr (A::stepping == tiled) member.lanes.load_run(room, place, 1);
  }
};

template <class V, class... A, class Op> SPRY_FN void traverse_tiles(const V &p, Tracks<A...>, Range range, Op op) {
  constexpr Index width = V::width, height = V::height;
  struct Tiles : Tile<V, A>... {
  } tiles;
  for (Index item = range.begin; item < range.end; item++) {
    Index rest = item;
    const Index left = p.piece[0].take(rest) * width, top = p.piece[1].take(rest) * height;
    const Index columns = least(width, p.axis[0].length - left), rows = least(height, p.axis[1].length - top);
    Offsets<V> row = {};
    row.step(p, 0, left);
    row.step(p, 1, top);
    row.template walk<2, V::rank>(p, rest);
    (static_cast<Tile<V, A> &>(tiles).turn(p, row, rows, columns), ...);

    for (Index line = 0; line < rows; line++, row.step(p, 1, 1)) {
      SPRY_EACH(V, column, 0, columns, {
        Elements<V, 1> elements;
        elements.template load<true>(p, {row, column});
        (static_cast<Tile<V, A> &>(tiles).fetch(elements, line * width + column), ...);
        elements.apply(p, {row, column}, op);
      });
    }
  }
}

}  // namespace spry
