// What `_ind` is in a kernel that asks for coordinates.
namespace spry {

template <int dimensions, class Index> struct Indexer {
  static constexpr int ndim = dimensions;
  ptrdiff_t count, lengths[ndim + !ndim], coordinates[ndim + !ndim];

  SPRY_FN ptrdiff_t size() const { return count; }
  SPRY_FN const ptrdiff_t *shape() const { return lengths; }
  SPRY_FN const ptrdiff_t *get() const { return coordinates; }
  SPRY_FN void set(ptrdiff_t position) {
    Index rest = position;
    SPRY_UNROLL for (int axis = ndim - 1; axis > 0; axis--) {
      coordinates[axis] = rest % (Index)lengths[axis];
      rest /= (Index)lengths[axis];
    }
    coordinates[0] = rest;
  }
  SPRY_FN Indexer at(ptrdiff_t position) const {
    Indexer placed = *this;
    placed.set(position);
    return placed;
  }
};

}  // namespace spry
