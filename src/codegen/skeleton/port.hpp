// One element at a time, for a transform that loads or stores through a routine. A plan has one shape, so the geometry
// is compiled in, and only the addresses are read from memory.
namespace spry {

template <class V, class... A>
SPRY_FN V with_geometry(const Addresses<V> &addresses, Words<sizeof(Geometry<V>) / 4> geometry, Tracks<A...>) {
  V p;
  (Addresses<V> &)p = addresses;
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
