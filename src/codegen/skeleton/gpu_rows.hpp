// A vector of columns for each thread. Flat, all elements are one row; interleaved, neighbouring blocks take the same
// columns of neighbouring rows, so that an input which runs across those rows is fetched from memory once.
//
// length: columns in a row. items: vectors, or places for one, in all. edges: edge slots in all.
// piece[0]: vectors in a row, or when interleaved, blocks along a row.
namespace spry {

template <class V> SPRY_FN bool locate_vector(const V &p, typename V::Index item, Spot<V> &spot) {
  constexpr bool interleaved = V::path == Path::interleaved;
  typename V::Index rest = item, place = item;
  spot.row = {};
  if constexpr (interleaved) {
    rest /= V::threads;
    spot.row.step(p, 1, p.axis[1].take(rest));
    place = p.piece[0].take(rest) * V::threads + item % V::threads;
    spot.row.template walk<2, V::rank>(p, rest);
  } else if constexpr (V::path != Path::flat) {
    place = p.piece[0].take(rest);
    spot.row.template walk<1, V::rank>(p, rest);
  }
  spot.column = first_aligned_column(p, spot.row, typename V::Elements{}) + place * V::vector;
  return item < p.items && (!has_edges<V> && !interleaved || spot.column + V::vector <= p.length);
}

template <class V, class Op> SPRY_FN void traverse_rows(const V &p, Op op) {
  typedef typename V::Index Index;
  constexpr int vector = V::vector, batch = V::batch;
  Spot<V> spot[batch];
  Elements<V, vector> elements[batch];
  bool live[batch];
  SPRY_UNROLL for (int u = 0; u < batch; u++) {
    live[u] = locate_vector(p, ((Index)block_index() * batch + u) * V::threads + thread_index(), spot[u]);
    if (live[u]) elements[u].load(p, spot[u]);
  }
  SPRY_UNROLL for (int u = 0; u < batch; u++) {
    if (live[u]) elements[u].apply(p, spot[u], op);
  }
  if constexpr (has_edges<V>) {
    const Index edge = (Index)block_index() * V::threads + thread_index();
    if (edge < p.edges) {
      Offsets<V> row = {};
      row.template walk<1, V::column_rank>(p, edge / (2 * vector));
      visit_edge(p, row, edge % (2 * vector), op);
    }
  }
}

}  // namespace spry
