// A vector of columns for each thread. Flat, all elements are one row; interleaved, neighbouring blocks take the same
// columns of neighbouring rows, so that an input which runs across those rows is fetched from memory once.
//
// length: columns in a row. items: vectors, or places for one, in all. edges: edge slots in all.
// piece[0]: vectors in a row, or when interleaved, blocks along a row.
namespace spry {

SPRY_FN bool locate(const Params &p, Index item, Spot &spot) {
  Index rest = item, place = item;
  spot.row = {};
  if constexpr (SPRY_INTERLEAVED) {
    rest /= threads;
    spot.row.step(p, 1, p.axis[1].take(rest));
    place = p.piece[0].take(rest) * threads + item % threads;
    spot.row.walk<2, rank>(p, rest);
  } else if constexpr (!SPRY_FLAT) {
    place = p.piece[0].take(rest);
    spot.row.walk<1, rank>(p, rest);
  }
  spot.column = first_aligned_column(p, spot.row) + place * vector;
  return item < p.items && (!has_edges && !SPRY_INTERLEAVED || spot.column + vector <= p.length);
}

template <class Op> SPRY_FN void traverse(const Params &p, Op op) {
  Spot spot[unroll];
  Elements<vector> elements[unroll];
  bool live[unroll];
  SPRY_UNROLL for (int u = 0; u < unroll; u++) {
    live[u] = locate(p, ((Index)block_index() * unroll + u) * threads + thread_index(), spot[u]);
    if (live[u]) elements[u].load(p, spot[u]);
  }
  SPRY_UNROLL for (int u = 0; u < unroll; u++) {
    if (live[u]) elements[u].apply(p, spot[u], op);
  }
  if constexpr (has_edges) {
    const Index edge = (Index)block_index() * threads + thread_index();
    if (edge < p.edges) {
      Offsets row = {};
      row.walk<1, column_rank>(p, edge / (2 * vector));
      visit_edge(p, row, edge % (2 * vector), op);
    }
  }
}

}  // namespace spry
