// How a GPU thread runs a side. `place(k, index)` sets the index of its element k, and says whether it has one.
#define SPRY_WHOLLY_UNROLL SPRY_UNROLL

namespace spry {

// All loads are in flight before the first is needed.
template <int count, class Side, class Place, class Exchange>
SPRY_FN void visit(Side side, Place place, Exchange exchange) {
  typedef typename Side::Block V;
  side.run([&](const V &p, auto op) SPRY_LAMBDA {
    Elements<V, 1> elements[count];
    Spot<V> spot[count];
    bool live[count];
    SPRY_UNROLL for (int k = 0; k < count; k++) {
      int64 index = 0;
      live[k] = place(k, index);
      spot[k] = {{}, (typename V::Index)index};
      if (live[k]) elements[k].load(p, spot[k]);
    }
    SPRY_UNROLL for (int k = 0; k < count; k++) {
      if (live[k]) elements[k].apply(p, spot[k], [&](int, auto &...x) SPRY_LAMBDA { exchange(k, op, x...); });
    }
  });
}

// These two are unrolled, so `take(k, values)` and `give(k)` may index registers.
template <int count, class Side, class Place, class Take> SPRY_FN void load(Side side, Place place, Take take) {
  visit<count>(side, place, [&](int k, auto op, auto &...x) SPRY_LAMBDA {
    typename Side::Values values = {};
    op(values, x...);
    take(k, values);
  });
}

template <int count, class Side, class Place, class Give> SPRY_FN void store(Side side, Place place, Give give) {
  visit<count>(side, place, [&](int k, auto op, auto &...x) SPRY_LAMBDA {
    typename Side::Values values = give(k);
    op(values, x...);
  });
}

// These two deal `count` elements to a team of threads, a batch at a time. Element k has the index `first + k * step`.
template <int team, class Side, class Take>
SPRY_FN void load_span(Side side, int member, int64 first, int count, Take take, int64 step = 1) {
  constexpr int batch = Side::Block::batch;
  _Pragma("unroll 1") for (int at = member; at < count; at += batch * team) {
    const int64 start = first + at * step;
    const auto place = [&](int k, int64 &index) SPRY_LAMBDA {
      return index = start + k * team * step, k * team < count - at;
    };
    load<batch>(side, place, [&](int k, auto values) SPRY_LAMBDA { take(at + k * team, values); });
  }
}

template <int team, class Side, class Give>
SPRY_FN void store_span(Side side, int member, int64 first, int count, Give give) {
  constexpr int batch = Side::Block::batch;
  _Pragma("unroll 1") for (int at = member; at < count; at += batch * team) {
    const int64 start = first + at;
    const auto place = [&](int k, int64 &index) SPRY_LAMBDA { return index = start + k * team, k * team < count - at; };
    store<batch>(side, place, [&](int k) SPRY_LAMBDA { return give(at + k * team); });
  }
}

}  // namespace spry
