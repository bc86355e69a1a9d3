// A reduction. Columns are reduced (along) or kept (across). An item covers one split of the reduced elements, for one
// output along or for a run of them across. Splits are fixed by the shape, so the threads do not change the result;
// when there are several, a second, finishing launch combines their partial results.
//
// outputs, length: kept and reduced elements. edges: reduced elements in a split.
// piece[0]: runs in a row. piece[1]: items in one split.
namespace spry {

// The accumulator may be a struct with no default constructor.
template <class Sum, int count> union Sums {
  Sum at[count];
  SPRY_FN Sums(Sum each, Index used = count) {
    for (Index k = 0; k < used; k++) at[k] = each;
  }
};

// How many accumulators are kept side by side. They are on the stack of a thread that may be the application's.
template <class V, class Sum> constexpr int held() {
  int count = V::vector;
  while (count > 1 && count * sizeof(Sum) > 32768) count /= 2;
  return count;
}

template <class V, class Map, class Sum, class Combine>
SPRY_FN Sum reduce_along(const V &p, const Offsets<V> &origin, Range part, Map map, Sum identity, Combine combine) {
  constexpr Index width = held<V, Sum>();
  const auto add = [&](Sum &sum, const Spot<V> &spot) SPRY_LAMBDA {
    Elements<V, 1>().visit(p, spot, [&](int k, auto &...x) SPRY_LAMBDA { sum = combine(sum, map(k, x...)); });
  };
  Sum total = identity;
  if (part.end - part.begin < 2 * width) {
    for_each_run(p, origin, part, [&](const Offsets<V> row, Index column, Index end) SPRY_LAMBDA {
      // A few lanes shorten the chain of dependent steps. GCC vectorises their loop only if it stays a loop.
      constexpr Index few = least<Index>(width, 8);
      if (column + 2 * few <= end) {
        Sums<Sum, few> run(identity);
        for (; column + few <= end; column += few) {
          _Pragma("GCC unroll 1") for (Index k = 0; k < few; k++) add(run.at[k], {row, column + k});
        }
        _Pragma("GCC unroll 1") for (Index k = 0; k < few; k++) total = combine(total, run.at[k]);
      }
      for (; column < end; column++) add(total, {row, column});
    });
    return total;
  }
  // Independent lanes vectorise without reordering any one sum, and keep each sum short.
  Sums<Sum, width> lanes(identity);
  Index next = 0;
  for_each_run(p, origin, part, [&](const Offsets<V> row, Index column, Index end) SPRY_LAMBDA {
    if (column + width <= end) {
      Sums<Sum, width> run(identity);
      for (; column + width <= end; column += width) {
        SPRY_EACH(V, k, 0, width, add(run.at[k], {row, column + k}));
      }
      for (Index k = 0; k < width; k++) lanes.at[k] = combine(lanes.at[k], run.at[k]);
    }
    for (; column < end; column++) add(lanes.at[next++ % width], {row, column});
  });
  for (Index half = width / 2; half > 0; half /= 2) {
    for (Index k = 0; k < half; k++) lanes.at[k] = combine(lanes.at[k], lanes.at[half + k]);
  }
  return lanes.at[0];
}

// A strided track that stays as it is while the rows go by, as one set of points does in their distances to another.
template <class A, int width> struct Strip {
  typedef Cell<typename A::Element> C;
  Sums<typename C::Value, A::stepping == tiled ? width : 1> values{typename C::Value(), 0};

  template <class V> SPRY_FN void fill(const V &p, const Offsets<V> &origin, Index columns) {
    for (Index k = 0; A::stepping == tiled && k < columns; k++) {
      values.at[k] = C::load(p.base[A::n], origin.at[A::n] + k * p.stride[0][A::n]);
    }
  }

  template <class V> SPRY_FN void fetch(Member<V, A, 1> &member, Index k) const {
    if constexpr (A::stepping == tiled) member.lanes.value[0] = values.at[k];
  }
};

template <class List, int width> struct Strips;
template <class... A, int width> struct Strips<Tracks<A...>, width> : Strip<A, width>... {
  template <class V> SPRY_FN Strips(const V &p, const Offsets<V> &origin, Index columns) {
    (Strip<A, width>::fill(p, origin, columns), ...);
  }

  template <class V, class Use> SPRY_FN void visit(const V &p, const Spot<V> &spot, Use use) const {
    Elements<V, 1> elements;
    elements.template load<true>(p, spot);
    (Strip<A, width>::template fetch<V>(elements, spot.column), ...);
    elements.apply(p, spot, use);
  }
};

// Combines one output's partial results in blocks.
template <class V, class Sum, class Combine> SPRY_FN Sum gather_splits(const V &p, Index output, Sum identity, Combine combine) {
  constexpr Index per_block = 64;
  Sum total = identity;
  for (Index first = 0; first < p.length; first += per_block) {
    Sum block = identity;
    for (Index split = first; split < least(first + per_block, p.length); split++) {
      block = combine(block, ((Sum *)p.mailbox)[output * p.length + split]);
    }
    total = combine(total, block);
  }
  return total;
}

template <class V, class Map, class Sum, class Combine, class Finish>
SPRY_FN void reduce(const V &p, Range range, Map map, const Sum identity, Combine combine, Finish finish) {
  static_assert(sizeof(Sum) <= 65536, "reduce_type: an accumulator may have at most 65536 bytes on the CPU");
  const auto keep = [&](Index output, Index split, Sum sum) SPRY_LAMBDA { ((Sum *)p.mailbox)[output * p.splits + split] = sum; };
  const auto deliver = [&](const Spot<V> &spot, Sum sum) SPRY_LAMBDA {
    Results<V, 1>().visit(p, spot, [&](int, auto &...y) SPRY_LAMBDA { finish(sum, y...); });
  };
  for (Index item = range.begin; item < range.end; item++) {
    Index split = item, kept = p.piece[1].take(split);
    const Range part = {split * p.edges, least((split + 1) * p.edges, p.length)};
    Offsets<V> origin = {};
    if constexpr (V::path == Path::along) {
      origin.template walk<V::column_rank, V::rank>(p, kept);
      const Sum sum = p.finishing ? gather_splits(p, kept, identity, combine) : reduce_along(p, origin, part, map, identity, combine);
      if (p.splits > 1) keep(kept, split, sum);
      else deliver({origin, 0}, sum);
    } else {
      constexpr Index width = held<V, Sum>();
      const Index run = p.piece[0].take(kept) * V::vector;
      origin.step(p, 0, run);
      origin.template walk<1, V::column_rank>(p, kept);
      for (Index strip = 0; strip < V::vector / width; strip++, origin.step(p, 0, width)) {
        const Index left = run + strip * width;
        if (strip > 0 && left >= p.axis[0].length) break;
        const Index columns = least(width, p.axis[0].length - left), output = kept * p.axis[0].length + left;
        Sums<Sum, width> sums(identity, columns);
        if (p.finishing) {
          for (Index k = 0; k < columns; k++) sums.at[k] = gather_splits(p, output + k, identity, combine);
        } else {
          Odometer<V, V::column_rank, V::rank> row(p, origin, part.begin);
          const Strips<typename V::Elements, width> strips(p, origin, columns);
          const auto add = [&](const Offsets<V> &place, Index k) SPRY_LAMBDA {
            strips.visit(p, {place, k}, [&](int, auto &...x) SPRY_LAMBDA { sums.at[k] = combine(sums.at[k], map(0, x...)); });
          };
          const auto next_row = [&]() SPRY_LAMBDA {
            const Offsets<V> place = row.place;
            row.advance(p);
            return place;
          };
          // Several rows at once keep more of memory's streams going, and touch the sums less often.
          Index rows = part.end - part.begin;
          for (; rows >= 3; rows -= 3) {
            const Offsets<V> first = next_row(), second = next_row(), third = next_row();
            SPRY_EACH(V, k, 0, columns, add(first, k), add(second, k), add(third, k));
          }
          for (; rows > 0; rows--) {
            const Offsets<V> only = next_row();
            SPRY_EACH(V, k, 0, columns, add(only, k));
          }
        }
        if (p.splits > 1) {
          for (Index k = 0; k < columns; k++) keep(output + k, split, sums.at[k]);
        } else {
          SPRY_EACH(V, k, 0, columns, deliver({origin, k}, sums.at[k]));
        }
      }
    }
  }
}

}  // namespace spry
