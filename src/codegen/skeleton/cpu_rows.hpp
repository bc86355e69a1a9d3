// A plain loop along each row, for the compiler to vectorise. An item is an element.
namespace spry {

template <class Op> SPRY_FN void traverse(const Params &p, Range range, Op op) {
  for_each_run(p, {}, range, [&](const Offsets row, Index first, Index end) SPRY_LAMBDA {
    SPRY_INDEPENDENT for (Index column = first; column < end; column++) Elements<1>().visit(p, {row, column}, op);
  });
}

}  // namespace spry
