// A tile of rows and columns for each block. An input that runs down the rows is loaded along its own direction and
// turned in shared memory, so that every track moves in whole vectors.
//
// length: columns in a row. piece[0], piece[1]: tiles across the columns, and down axis 1.
namespace spry {

// Ragged rows start their vectors up to one vector late.
template <class V> constexpr int pitch = V::width + (has_edges<V> ? V::vector : 0);

// Each group of rows that one thread stores starts a vector further on, and so in other banks.
template <class V> SPRY_FN int place_in_tile(int row, int column) {
  return row * pitch<V> + row / V::vector * V::vector + column;
}

template <class V, class A> SPRY_FN char *tile_of() {
  SPRY_SHARED Granule<4> tile[(V::height * (pitch<V> + 1) * Cell<typename A::Element>::bits + 127) / 128];
  return (char *)tile;
}

template <class A, class V, class Index>
SPRY_FN void fill_tile(const V &p, const Offsets<V> &corner, Index left, Index rows) {
  if constexpr (A::stepping == tiled) {
    constexpr int vector = V::vector, runs = V::height / vector;
    constexpr int rounds = (runs * pitch<V> + V::threads - 1) / V::threads;
    const unsigned row = thread_index() % runs * vector, first_column = thread_index() / runs;
    if (row >= rows) return;
    Lanes<typename A::Element, unit, vector, V::ragged, false> run[rounds];
    const Index step = p.stride[0][A::n], start = corner.at[A::n] + left * step;
    const Index columns = least<Index>(p.length - left, pitch<V>);
    SPRY_UNROLL for (int round = 0; round < rounds; round++) {
      const unsigned column = first_column + round * (V::threads / runs);
      if (column < columns) {
        run[round].load_run(p.base[A::n], typename V::Offset(start + column * step + row), least<Index>(rows - row, vector));
      }
    }
    SPRY_UNROLL for (int round = 0; round < rounds; round++) {
      const unsigned column = first_column + round * (V::threads / runs);
      if (column < columns) {
        run[round].unpack();
        SPRY_UNROLL for (int k = 0; k < vector; k++) {
          Cell<typename A::Element>::store(tile_of<V, A>(), place_in_tile<V>(row, column) + k * pitch<V>, run[round].value[k]);
        }
      }
    }
  }
}

template <class A, class V> SPRY_FN void fetch_from_tile(Member<V, A, V::vector> &member, int place) {
  if constexpr (A::stepping == tiled) member.lanes.load_run(tile_of<V, A>(), place, V::vector);
}

template <class V, class... A, class Op> SPRY_FN void traverse_tiles(const V &p, Tracks<A...> tracks, Op op) {
  typedef typename V::Index Index;
  constexpr int vector = V::vector, batch = V::batch;
  constexpr unsigned threads = V::threads;
  Index rest = block_index();
  const Index across = p.piece[0].take(rest), left = across * V::width, top = p.piece[1].take(rest) * V::height;
  const Index rows = p.axis[1].length - top;
  Offsets<V> corner = {};
  corner.step(p, 1, top);
  corner.template walk<2, V::rank>(p, rest);
  (fill_tile<A>(p, corner, left, rows), ...);

  constexpr int runs = V::width / vector, rounds = runs * V::height / threads;
  _Pragma("unroll 1") for (int round = 0; round < rounds; round += batch) {
    Spot<V> spot[batch];
    Elements<V, vector> elements[batch];
    bool live[batch];
    const unsigned first_row = thread_index() / runs + round * (threads / runs);
    SPRY_UNROLL for (int u = 0; u < batch; u++) {
      const unsigned row = first_row + u * (threads / runs);
      spot[u].row = corner;
      spot[u].row.step(p, 1, row);
      spot[u].column = first_aligned_column(p, spot[u].row, tracks) + left + thread_index() % runs * vector;
      live[u] = row < rows && spot[u].column + vector <= p.length;
      if (live[u]) elements[u].template load<true>(p, spot[u]);
    }
    if (round == 0) barrier();
    SPRY_UNROLL for (int u = 0; u < batch; u++) {
      if (!live[u]) continue;
      const int place = place_in_tile<V>(first_row + u * (threads / runs), spot[u].column - left);
      (fetch_from_tile<A, V>(elements[u], place), ...);
      elements[u].apply(p, spot[u], op);
    }
  }

  // The blocks across these rows share their edges.
  if constexpr (has_edges<V>) {
    const Index slots = least<Index>(rows, V::height) * 2 * vector;
    _Pragma("unroll 1") for (Index edge = across * threads + thread_index(); edge < slots; edge += p.piece[0].length * threads) {
      Offsets<V> row = corner;
      row.step(p, 1, edge / (2 * vector));
      visit_edge(p, row, edge % (2 * vector), op);
    }
  }
}

}  // namespace spry
