// One element at a time, for a transform that calls back as it loads or stores. A plan has one shape, so the geometry
// is compiled in, and only the addresses are read from memory.
namespace spry {

SPRY_FN Params with_geometry(const void *addresses) {
  Params p;
  (Addresses &)p = *(const Addresses *)addresses;
  (Geometry &)p = reinterpreted<Geometry>(Words<sizeof(Geometry) / 4>{{SPRY_GEOMETRY}});
#ifdef __CUDACC_RTC__
#define SPRY_GLOBAL(n, T, access, written) if (Cell<T>::bits > 4) __builtin_assume(__isGlobal(p.base[n]));
  SPRY_OPERANDS(SPRY_GLOBAL)
#endif
  return p;
}

template <class Op> SPRY_FN void traverse(const Params &p, Index index, Op op) {
  Elements<1>().visit(p, Spot{{}, index}, op);
}

}  // namespace spry
