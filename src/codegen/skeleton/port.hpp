// One element at a time, for a transform that loads or stores through a routine.
namespace spry {

// Each 32-bit word of a geometry, or -1 for one that is read from the argument block.
template <class V> struct KnownWords {
  long long at[sizeof(Geometry<V>) / 4];
};

template <class V, class... A> SPRY_FN V with_geometry(const V &block, KnownWords<V> known, Tracks<A...>) {
  constexpr int count = sizeof(Geometry<V>) / 4;
  const unsigned *given = (const unsigned *)&(const Geometry<V> &)block;
  Words<count> geometry;
  SPRY_UNROLL for (int k = 0; k < count; k++) geometry.at[k] = known.at[k] < 0 ? given[k] : (unsigned)known.at[k];
  V p;
  (Addresses<V> &)p = block;
  (Geometry<V> &)p = reinterpreted<Geometry<V>>(geometry);
#ifdef __CUDACC_RTC__
  // A pointer that comes from memory is not known to be to device memory, whose loads are cheaper.
  ((Cell<typename A::Element>::bits > 4 ? __builtin_assume(__isGlobal(p.base[A::n])) : void()), ...);
#endif
  return p;
}

template <class V, class Op> SPRY_FN void visit_index(const V &p, typename V::Index index, Op op) {
  Elements<V, 1>().visit(p, {{}, index}, op);
}

}  // namespace spry
