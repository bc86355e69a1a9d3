// Rows whose start or length does not suit whole vectors. Vectors begin where the anchor track is aligned; the few
// elements before the first and after the last are the row's edges, and get a thread each.
namespace spry {

template <class V> constexpr bool has_edges = V::vector > 1 && (V::ragged || V::path == Path::flat);

template <class V, class... A>
SPRY_FN typename V::Index first_aligned_column(const V &p, const Offsets<V> &row, Tracks<A...>) {
  typename V::Index phase = 0;
  if constexpr (has_edges<V>) {
    phase = ((A::n == V::anchor ? Cell<typename A::Element>::phase(p.base[A::n]) + row.at[A::n] : 0) + ...);
  }
  return (0 - phase) % V::vector;
}

// A row has `vector` slots for its head and as many for its tail; not all hold an element.
template <class V, class Op> SPRY_FN void visit_edge(const V &p, const Offsets<V> &row, typename V::Index slot, Op op) {
  constexpr int vector = V::vector;
  const typename V::Index head = least(first_aligned_column(p, row, typename V::Elements{}), p.length);
  const Spot<V> spot = {row, slot < vector ? slot : p.length - (p.length - head) % vector + slot - vector};
  if (spot.column < (slot < vector ? head : p.length)) Elements<V, 1>().visit(p, spot, op);
}

}  // namespace spry
