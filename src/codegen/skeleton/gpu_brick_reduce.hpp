// A reduction in the bricks of gpu_brick.hpp. Axis 0 and the first digits are reduced, and the first axes of the grid
// are kept. Each result has 2^share workers, which lie 2^edges threads apart. Unless there are threads for all of a
// brick's results at once, the brick holds all that goes into them.
//
// items: a result's items in a brick. length: its bricks. outputs: places for results, in all bricks.
// piece[0]: results in a brick. piece[1]: blocks in one split.
namespace spry {

template <class V> struct Workers {
  unsigned count, apart, own, slots, slot;

  SPRY_FN explicit Workers(const V &p) : count(1u << p.share), apart(1u << p.edges), slots(V::threads >> p.share) {
    own = thread_index() >> p.edges & (count - 1);
    slot = p.edges == 0 ? thread_index() >> p.share : thread_index() & (apart - 1);
  }

  // The total, in the first worker. The whole block must come here.
  template <class Sum, class Combine> SPRY_FN Sum total(Sum sum, Combine combine) const {
    _Pragma("unroll 1") for (unsigned distance = count / 2 * apart; distance >= apart; distance /= 2) {
      const unsigned other = thread_index() ^ distance;
      sum = combine(sum, distance < 32 ? from_lane(sum, other) : from_thread<V::threads>(sum, other));
    }
    return sum;
  }
};

template <class V, class... A, class Map, class Sum, class Combine, class Finish>
SPRY_FN void reduce_in_bricks(const V &p, Tracks<A...> tracks, Map map, const Sum identity, Combine combine, Finish finish) {
  typedef typename V::Index Index;
  constexpr int kept_digit = 1 + decltype(V::brick)::reduced_digits;
  constexpr int reduced_grid = V::column_rank + decltype(V::brick)::kept_grid;
  const Workers<V> workers(p);
  const Index results = p.piece[0].length;
  Sum *const partials = (Sum *)p.mailbox, total = identity;
  const auto deliver = [&](const Spot<V> &spot) SPRY_LAMBDA {
    Results<V, 1>().visit(p, spot, [&](int, auto &...y) SPRY_LAMBDA { finish(total, y...); });
  };

  Corner<V> kept;
  if (p.finishing) {
    const Index place = (Index)block_index() * workers.slots + workers.slot;
    Index group = place;
    const Index result = p.piece[0].take(group);
    kept.template walk<V::column_rank, reduced_grid>(p, group);
    Spot<V> spot = {kept.offsets, 0};
    const bool is_live = kept.template locate<kept_digit, V::column_rank>(p, result, spot) && place < p.outputs;
    _Pragma("unroll 4") for (Index split = workers.own; is_live && split < p.splits; split += workers.count) {
      total = combine(total, partials[split * p.outputs + place]);
    }
    total = workers.total(total, combine);
    if (is_live && workers.own == 0) deliver(spot);
    return;
  }

  Index split = block_index();
  const Index group = p.piece[1].take(split);
  kept.template walk<V::column_rank, reduced_grid>(p, group);
  _Pragma("unroll 1") for (Index brick = split; brick < p.length; brick += p.splits) {
    Corner<V> corner = kept;
    corner.template walk<reduced_grid, V::rank>(p, brick);
    if (brick != split) barrier();
    const Staged<V> staged(p, corner, tracks);
    _Pragma("unroll 1") for (Index first = 0; first < results; first += workers.slots) {
      const Index result = first + workers.slot;
      Spot<V> spot = {staged.origin, 0};
      const bool is_live = corner.template locate<kept_digit, V::column_rank>(p, result, spot);
      Sum sum = identity;
      _Pragma("unroll 1") for (Index item = workers.own; is_live && item < p.items; item += workers.count) {
        Spot<V> own = spot;
        if (!corner.template locate<1, kept_digit>(p, item, own)) continue;
        staged.loop(own, [&](int k, auto &...x) SPRY_LAMBDA { sum = combine(sum, map(k, x...)); });
      }
      total = combine(total, sum);
      if (brick + p.splits < p.length) break;
      total = workers.total(total, combine);
      if (is_live && workers.own == 0) {
        if (p.splits > 1) partials[split * p.outputs + group * results + result] = total;
        else deliver(spot);
      }
      total = identity;
    }
  }
}

}  // namespace spry
