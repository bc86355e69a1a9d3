// Where a reduction's item lies. Columns are reduced (along) or kept (across), and are counted in vectors.
namespace spry {

template <unsigned power> constexpr int log2_of = 1 + log2_of<power / 2>;
template <> constexpr int log2_of<1> = 0;

template <class V> SPRY_FN Spot<V> locate(const V &p, typename V::Index kept, typename V::Index reduced) {
  constexpr bool along = V::path == Path::along;
  typename V::Index rest = along ? reduced : kept;
  Spot<V> spot = {};
  spot.column = (V::column_rank == 1 ? rest : p.piece[0].take(rest)) * V::vector;
  spot.row.template walk<1, V::column_rank>(p, rest);
  spot.row.template walk<V::column_rank, V::rank>(p, along ? kept : reduced);
  return spot;
}

}  // namespace spry
