// An input that runs down the rows is turned a tile at a time, in the first-level cache. An item is a tile.
//
// piece[0], piece[1]: tiles across the columns, and down axis 1.
namespace spry {

constexpr int width = SPRY_TILE_WIDTH, height = SPRY_TILE_HEIGHT;

template <class T> SPRY_FN void turn(char *tile, char *base, Index corner, Index step, Index rows, Index columns) {
  constexpr int ahead = 8, per_line = 512 / Cell<T>::bits;
  for (Index column = 0; column < columns; column++, corner += step) {
    // The processor does not foresee steps this long.
    for (Index row = 0; row < rows; row += per_line) __builtin_prefetch(Cell<T>::address(base, corner + ahead * step + row));
    for (Index row = 0; row < rows; row++) Cell<T>::store(tile, row * width + column, Cell<T>::load(base, corner + row));
  }
}

template <class Op> SPRY_FN void traverse(const Params &p, Range range, Op op) {
#define SPRY_TILE(n, T, access, written) alignas(64) char tile##n[access == tiled ? width * height * Cell<T>::bits / 8 : 1];
  SPRY_OPERANDS(SPRY_TILE)
  for (Index item = range.begin; item < range.end; item++) {
    Index rest = item;
    const Index left = p.piece[0].take(rest) * width, top = p.piece[1].take(rest) * height;
    const Index columns = least(width, p.axis[0].length - left), rows = least(height, p.axis[1].length - top);
    Offsets row = {};
    row.step(p, 0, left);
    row.step(p, 1, top);
    row.walk<2, rank>(p, rest);

#define SPRY_TURN(n, T, access, written) \
  if constexpr (access == tiled) turn<T>(tile##n, p.base[n], row.at[n], p.stride[0][n], rows, columns);
    SPRY_OPERANDS(SPRY_TURN)

    for (Index line = 0; line < rows; line++, row.step(p, 1, 1)) {
      SPRY_INDEPENDENT for (Index column = 0; column < columns; column++) {
        Elements<1, true> elements;
        elements.load(p, {row, column});
#define SPRY_FETCH(n, T, access, written) \
  if constexpr (access == tiled) elements.x##n.load_run(tile##n, line * width + column, 1);
        SPRY_OPERANDS(SPRY_FETCH)
        elements.apply(p, {row, column}, op);
      }
    }
  }
}

}  // namespace spry
