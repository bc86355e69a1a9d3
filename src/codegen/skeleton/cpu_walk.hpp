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

// Calls `use(column, elements...)` along part of a row. The compiler cannot know that no store changes an element which
// the whole row shares, so that is loaded beforehand.
template <class V, class... A, class Use>
SPRY_FN void visit_tracks(const V &p, Tracks<A...>, const Offsets<V> row, Index first, Index end, Use use) {
#define SPRY_LANES(group) static_cast<Member<V, A, 1> &>(group).lanes
#define SPRY_IS_SHARED (V::independent && A::stepping == splat && !A::written)
  if (first >= end) return;
  Elements<V, 1> shared;
  ((SPRY_IS_SHARED ? SPRY_LANES(shared).template load<false>(p, A::n, Spot<V>{row, first}) : void()), ...);
  SPRY_EACH(V, column, first, end, {
    const Spot<V> spot = {row, column};
    Elements<V, 1> own;
    ((SPRY_IS_SHARED ? void(SPRY_LANES(own).value[0] = SPRY_LANES(shared).value[0])
                     : SPRY_LANES(own).template load<false>(p, A::n, spot)), ...);
    own.apply(p, spot, [&](int, auto &...x) SPRY_LAMBDA { use(column, x...); });
  });
}

template <class V, class Use>
SPRY_FN void visit_run(const V &p, const Offsets<V> row, Index first, Index end, Use use) {
  visit_tracks(p, typename V::Elements(), row, first, end, use);
}

}  // namespace spry
