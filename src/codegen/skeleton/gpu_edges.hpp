// Rows whose start or length does not suit whole vectors. Vectors begin where the anchor operand is aligned; the few
// elements before the first and after the last are the row's edges, and get a thread each.
namespace spry {

constexpr bool has_edges = vector > 1 && (ragged || SPRY_FLAT);

template <class T> SPRY_FN Index phase_of(const char *base) {
  if constexpr (same_type<T, Position>) return 0;
  else return Cell<T>::phase(base);
}

SPRY_FN Index first_aligned_column(const Params &p, const Offsets &row) {
  Index phase = 0;
#define SPRY_PHASE(n, T, access, written) \
  if constexpr (has_edges && n == SPRY_ANCHOR) phase = phase_of<T>(p.base[n]) + row.at[n];
  SPRY_OPERANDS(SPRY_PHASE)
  return (0 - phase) % vector;
}

// A row has `vector` slots for its head and as many for its tail; not all hold an element.
template <class Op> SPRY_FN void visit_edge(const Params &p, const Offsets &row, Index slot, Op op) {
  const Index head = least(first_aligned_column(p, row), p.length);
  const Spot spot = {row, slot < vector ? slot : p.length - (p.length - head) % vector + slot - vector};
  if (spot.column < (slot < vector ? head : p.length)) Elements<1>().visit(p, spot, op);
}

}  // namespace spry
