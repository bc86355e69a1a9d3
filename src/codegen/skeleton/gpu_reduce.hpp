// A reduction. Columns are reduced (along) or kept (across). A block is 2^share lanes for each of its outputs; when
// several blocks split one output's work, a second, finishing launch combines their partial results.
//
// outputs, length: kept and reduced items; an item is a vector in the group that has the columns.
// edges: reduced elements after the last whole vector. piece[0]: vectors in a row. piece[1]: blocks in one split.
namespace spry {

constexpr unsigned threads = 256;
constexpr bool along = SPRY_ALONG;
constexpr int kept_lanes = along ? 1 : vector;
// Sums go to a running total after this many batches, which keeps their rounding error low.
constexpr int batches_per_block = 16;

SPRY_FN Spot locate(const Params &p, Index kept, Index reduced) {
  Index rest = along ? reduced : kept;
  Spot spot = {};
  spot.column = (column_rank == 1 ? rest : p.piece[0].take(rest)) * vector;
  spot.row.walk<1, column_rank>(p, rest);
  spot.row.walk<column_rank, rank>(p, along ? kept : reduced);
  return spot;
}

// The accumulator may be a struct with no default constructor.
template <class Sum> union Slot {
  Sum sum;
  SPRY_FN Slot() {}
};

template <class Map, class Sum, class Combine, class Finish>
SPRY_FN void traverse(const Params &p, Map map, const Sum identity, Combine combine, Finish finish) {
  const unsigned lanes = 1u << p.share, apart = along ? 1 : threads >> p.share;
  const unsigned lane = along ? thread_index() & (lanes - 1) : thread_index() >> (8 - p.share);
  Index split = block_index();
  const Index kept = p.piece[1].take(split) * (threads >> p.share) + (along ? thread_index() >> p.share : thread_index() & (apart - 1));
  const Index step = p.splits << p.share;
  Sum *partials = (Sum *)p.extra[0];
  Slot<Sum> total[kept_lanes], block[kept_lanes];
  SPRY_UNROLL for (int k = 0; k < kept_lanes; k++) total[k].sum = identity;

  Index item = (split << p.share) + lane;
  const Index end = kept < p.outputs ? p.length : 0;
  if (p.finishing) {
    _Pragma("unroll 4") for (; item < end; item += step) {
      SPRY_UNROLL for (int k = 0; k < kept_lanes; k++) {
        total[k].sum = combine(total[k].sum, partials[(item * p.outputs + kept) * kept_lanes + k]);
      }
    }
  } else {
    if constexpr (along && ragged) {
      _Pragma("unroll 1") for (Index edge = item; edge < p.edges && kept < p.outputs; edge += step) {
        Spot spot = locate(p, kept, p.length);
        spot.column += edge;
        Elements<1>().visit(p, spot, [&](int k, auto &...x) SPRY_LAMBDA { total[0].sum = combine(total[0].sum, map(k, x...)); });
      }
    }
    _Pragma("unroll 1") while (item < end) {
      SPRY_UNROLL for (int k = 0; k < kept_lanes; k++) block[k].sum = identity;
      _Pragma("unroll 1") for (int batch = 0; batch < batches_per_block && item < end; batch++, item += unroll * step) {
        Spot spot[unroll];
        Elements<vector> elements[unroll];
        SPRY_UNROLL for (int u = 0; u < unroll; u++) {
          spot[u] = locate(p, kept, item + u * step);
          if (item + u * step < end) elements[u].load(p, spot[u]);
        }
        SPRY_UNROLL for (int u = 0; u < unroll; u++) {
          if (item + u * step >= end) continue;
          elements[u].apply(p, spot[u], [&](int k, auto &...x) SPRY_LAMBDA {
            block[along ? 0 : k].sum = combine(block[along ? 0 : k].sum, map(k, x...));
          });
        }
      }
      SPRY_UNROLL for (int k = 0; k < kept_lanes; k++) total[k].sum = combine(total[k].sum, block[k].sum);
    }
  }

  SPRY_SHARED Granule<4> room[(threads * sizeof(Sum) + 15) / 16];
  Sum *own = (Sum *)room + thread_index();
  SPRY_UNROLL for (int k = 0; k < kept_lanes; k++) {
    // A round reads only upper lanes and writes only lower ones, so one barrier a round is enough.
    _Pragma("unroll 1") for (unsigned half = lanes / 2; half > 0; half /= 2) {
      if (lane >= half && lane < 2 * half) *own = total[k].sum;
      barrier();
      if (lane < half) total[k].sum = combine(total[k].sum, own[half * apart]);
    }
    if (k + 1 < kept_lanes && lanes > 1) barrier();
  }

  if (lane != 0 || kept >= p.outputs) return;
  if (p.splits > 1) {
    SPRY_UNROLL for (int k = 0; k < kept_lanes; k++) partials[(split * p.outputs + kept) * kept_lanes + k] = total[k].sum;
  } else {
    Results<kept_lanes>().visit(p, locate(p, kept, 0), [&](int k, auto &...y) SPRY_LAMBDA { finish(total[k].sum, y...); });
  }
}

SPRY_FN void announce_end(const Params &) {}

}  // namespace spry
