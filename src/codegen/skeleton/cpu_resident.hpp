// Rows that stay in the cache through several sweeps. An item is a row.
//
// length: elements in a row.
#define SPRY_HOLD(name, ...) \
  __VA_ARGS__ *const name = (__VA_ARGS__ *)__builtin_alloca_with_align(spry_p.length * sizeof(__VA_ARGS__), 512)

namespace spry {

// Independent lanes vectorise without reordering any one sum. The type may have no default constructor.
template <class Sum, int count> union LaneSums {
  Sum at[count];
  SPRY_FN LaneSums() {}
  SPRY_FN Sum &operator[](Index lane) { return at[lane]; }
};

template <class V> struct Row {
  static constexpr bool is_live = true;
  static constexpr Index lanes = V::vector;

  const V &p;
  Offsets<V> origin;

  // Calls `use(place in a hold, lane, elements...)`.
  template <class List, class Use> SPRY_FN void sweep(List, Use use) const {
    Index done = 0;
    for_each_run(p, origin, {0, p.length}, [&](const Offsets<V> row, Index column, Index end) SPRY_LAMBDA {
      const Index shift = done - column;
      const auto visit = [&](Index lane) SPRY_LAMBDA {
        const auto use_one = [&](int, auto &...x) SPRY_LAMBDA { use(shift + column + lane, lane, x...); };
        Group<V, List, 1>().visit(p, {row, column + lane}, use_one);
      };
      done += end - column;
      for (; column + lanes <= end; column += lanes) {
        SPRY_EACH(V, lane, 0, lanes, visit(lane));
      }
      SPRY_EACH(V, lane, 0, end - column, visit(lane));
    });
  }

  template <class Sum> SPRY_FN LaneSums<Sum, lanes> start(Sum identity) const {
    static_assert(sizeof(Sum) <= 64, "the accumulator is too large for a row that stays in the cache");
    LaneSums<Sum, lanes> sums;
    for (Index lane = 0; lane < lanes; lane++) sums[lane] = identity;
    return sums;
  }

  template <int half = lanes / 2, class Sum, class Combine>
  SPRY_FN Sum total(LaneSums<Sum, lanes> &sums, Combine combine) const {
    SPRY_VECTORISE for (Index lane = 0; lane < half; lane++) sums[lane] = combine(sums[lane], sums[half + lane]);
    if constexpr (half > 1) return total<half / 2>(sums, combine);
    else return sums[0];
  }
};

// Calls `use(row, its results...)`.
template <class V, class Use> SPRY_FN void visit_rows(const V &p, Range range, Use use) {
  for (Index item = range.begin; item < range.end; item++) {
    Row<V> row = {p, {}};
    row.origin.template walk<V::column_rank, V::rank>(p, item);
    Results<V, 1>().visit(p, {row.origin, 0}, [&](int, auto &...y) SPRY_LAMBDA { use(row, y...); });
  }
}

}  // namespace spry
