// Stepping through axes without dividing.
//
// items: units of work in all, as each traversal defines them. share: items in a block.
namespace spry {

// Every CPU variant is wide.
typedef Word Index;

struct Range {
  Index begin, end;
};

template <class V> SPRY_FN Range items_of_blocks(const V &p, Index first, Index last) {
  return {first * p.share, least(last * p.share, p.items)};
}

template <class V, int first, int end> struct Odometer {
  Offsets<V> place;
  Index digit[end - first + 1];

  SPRY_FN Odometer(const V &p, const Offsets<V> &origin, Index index) : place(origin) {
    for (int axis = first; axis < end; axis++) place.step(p, axis, digit[axis - first] = p.axis[axis].take(index));
  }

  SPRY_FN void advance(const V &p) {
    for (int axis = first; axis < end; axis++) {
      place.step(p, axis, 1);
      if (++digit[axis - first] < p.axis[axis].length) return;
      place.step(p, axis, -digit[axis - first]);
      digit[axis - first] = 0;
    }
  }
};

// Calls `run(row, first column, end column)` for each part of a row in a range of the column group's elements.
template <class V, class Run> SPRY_FN void for_each_run(const V &p, const Offsets<V> &origin, Range range, Run run) {
  if constexpr (V::column_rank == 1) {
    run(origin, range.begin, range.end);
  } else {
    Index rest = range.begin, column = p.axis[0].take(rest);
    Odometer<V, 1, V::column_rank> row(p, origin, rest);
    for (Index left = range.end - range.begin; left > 0; column = 0, row.advance(p)) {
      const Index end = least(p.axis[0].length, column + left);
      run(row.place, column, end);
      left -= end - column;
    }
  }
}

}  // namespace spry
