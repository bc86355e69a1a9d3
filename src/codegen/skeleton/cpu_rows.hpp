// A plain loop along each row, for the compiler to vectorise. An item is an element.
namespace spry {

template <class V, class Op> SPRY_FN void traverse_rows(const V &p, Range range, Op op) {
  for_each_run(p, {}, range, [&](const Offsets<V> row, Index first, Index end) SPRY_LAMBDA {
    visit_run(p, row, first, end, [&](Index, auto &...x) SPRY_LAMBDA { op(0, x...); });
  });
}

}  // namespace spry
