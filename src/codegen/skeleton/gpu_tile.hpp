// A tile of rows and columns for each block. An input that runs down the rows is loaded along its own direction and
// turned in shared memory, so that every operand moves in whole vectors.
//
// length: columns in a row. piece[0], piece[1]: tiles across the columns, and down axis 1.
namespace spry {

constexpr int width = SPRY_TILE_WIDTH, height = SPRY_TILE_HEIGHT;
// Ragged rows start their vectors up to one vector late.
constexpr int pitch = width + (has_edges ? vector : 0);

// Each group of rows that one thread stores starts a vector further on, and so in other banks.
SPRY_FN int place_in_tile(int row, int column) { return row * pitch + row / vector * vector + column; }

template <class T> SPRY_FN void fill_tile(const Params &p, int n, char *tile, Index corner, Index rows, Index columns) {
  constexpr int runs = height / vector, rounds = (runs * pitch + threads - 1) / threads;
  const unsigned row = thread_index() % runs * vector, first_column = thread_index() / runs;
  if (row >= rows) return;
  Lanes<T, unit, vector, ragged> run[rounds];
  columns = least(columns, pitch);
  SPRY_UNROLL for (int round = 0; round < rounds; round++) {
    const unsigned column = first_column + round * (threads / runs);
    if (column < columns) run[round].load_run(p.base[n], corner + column * p.stride[0][n] + row, least(rows - row, vector));
  }
  SPRY_UNROLL for (int round = 0; round < rounds; round++) {
    const unsigned column = first_column + round * (threads / runs);
    if (column < columns) {
      run[round].unpack();
      SPRY_UNROLL for (int k = 0; k < vector; k++) {
        Cell<T>::store(tile, place_in_tile(row, column) + k * pitch, run[round].value[k]);
      }
    }
  }
}

template <class Op> SPRY_FN void traverse(const Params &p, Op op) {
  Index rest = block_index();
  const Index across = p.piece[0].take(rest), left = across * width, top = p.piece[1].take(rest) * height;
  const Index rows = p.axis[1].length - top;
  Offsets corner = {};
  corner.step(p, 1, top);
  corner.walk<2, rank>(p, rest);

#define SPRY_TILE(n, T, access, written)                                                                      \
  SPRY_SHARED Granule<4> tile##n[access == tiled ? (height * (pitch + 1) * Cell<T>::bits + 127) / 128 : 1];   \
  if constexpr (access == tiled) {                                                                            \
    fill_tile<T>(p, n, (char *)tile##n, corner.at[n] + left * p.stride[0][n], rows, p.length - left);         \
  }
  SPRY_OPERANDS(SPRY_TILE)

  constexpr int runs = width / vector, rounds = runs * height / threads;
  _Pragma("unroll 1") for (int round = 0; round < rounds; round += unroll) {
    Spot spot[unroll];
    Elements<vector, true> elements[unroll];
    bool live[unroll];
    const unsigned first_row = thread_index() / runs + round * (threads / runs);
    SPRY_UNROLL for (int u = 0; u < unroll; u++) {
      const unsigned row = first_row + u * (threads / runs);
      spot[u].row = corner;
      spot[u].row.step(p, 1, row);
      spot[u].column = first_aligned_column(p, spot[u].row) + left + thread_index() % runs * vector;
      live[u] = row < rows && spot[u].column + vector <= p.length;
      if (live[u]) elements[u].load(p, spot[u]);
    }
    if (round == 0) barrier();
    SPRY_UNROLL for (int u = 0; u < unroll; u++) {
      if (!live[u]) continue;
      const int place = place_in_tile(first_row + u * (threads / runs), spot[u].column - left);
#define SPRY_FETCH(n, T, access, written) \
  if constexpr (access == tiled) elements[u].x##n.load_run((char *)tile##n, place, vector);
      SPRY_OPERANDS(SPRY_FETCH)
      elements[u].apply(p, spot[u], op);
    }
  }

  // The blocks across these rows share their edges.
  if constexpr (has_edges) {
    const Index slots = least(rows, height) * 2 * vector;
    _Pragma("unroll 1") for (Index edge = across * threads + thread_index(); edge < slots; edge += p.piece[0].length * threads) {
      Offsets row = corner;
      row.step(p, 1, edge / (2 * vector));
      visit_edge(p, row, edge % (2 * vector), op);
    }
  }
}

}  // namespace spry
