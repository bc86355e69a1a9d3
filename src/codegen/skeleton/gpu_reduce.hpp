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

// A block's accumulators of this size fill the 48 KiB of static shared memory. A larger one is bulky: a thread holds
// only one, takes one element at a time, and hands it to another thread in pieces.
constexpr unsigned max_compact_bytes = 192;

// Combines the totals of an output's lanes, which are `apart` threads from each other, into that of lane 0.
template <class Sum, class Combine>
SPRY_FN void combine_in_pieces(Sum &total, unsigned lane, unsigned lanes, unsigned apart, Combine combine) {
  constexpr unsigned piece_words = 32, words = (sizeof(Sum) + 3) / 4;
  SPRY_SHARED unsigned room[piece_words][threads];
  union Parcel {
    Sum sum;
    unsigned at[words];
    SPRY_FN Parcel() {}
  } parcel;
  _Pragma("unroll 1") for (unsigned half = lanes / 2; half > 0; half /= 2) {
    parcel.sum = total;
    _Pragma("unroll 1") for (unsigned first = 0; first < words; first += piece_words) {
      const unsigned count = least(piece_words, words - first);
      if (lane >= half && lane < 2 * half) {
        for (unsigned k = 0; k < count; k++) room[k][thread_index()] = parcel.at[first + k];
      }
      barrier();
      if (lane < half) {
        for (unsigned k = 0; k < count; k++) parcel.at[first + k] = room[k][thread_index() + half * apart];
      }
      barrier();
    }
    if (lane < half) total = combine(total, parcel.sum);
  }
}

// Reduces `held` of each thread's kept columns, from its column `first` on.
template <bool bulky, int held, class Map, class Sum, class Combine, class Finish>
SPRY_FN void reduce_columns(const Params &p, int first, Map map, const Sum &identity, Combine combine, Finish finish) {
  const unsigned lanes = 1u << p.share, apart = along ? 1 : threads >> p.share;
  const unsigned lane = along ? thread_index() & (lanes - 1) : thread_index() >> (8 - p.share);
  Index split = block_index();
  const Index kept = p.piece[1].take(split) * (threads >> p.share) + (along ? thread_index() >> p.share : thread_index() & (apart - 1));
  const Index step = p.splits << p.share;
  Sum *partials = (Sum *)p.extra[0];
  Slot<Sum> total[held], block[held];
  SPRY_UNROLL for (int k = 0; k < held; k++) total[k].sum = identity;

  Index item = (split << p.share) + lane;
  const Index end = kept < p.outputs ? p.length : 0;
  if (p.finishing) {
    constexpr int in_flight = bulky ? 1 : 4;
    _Pragma("unroll in_flight") for (; item < end; item += step) {
      SPRY_UNROLL for (int k = 0; k < held; k++) {
        total[k].sum = combine(total[k].sum, partials[(item * p.outputs + kept) * kept_lanes + first + k]);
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
      SPRY_UNROLL for (int k = 0; k < held; k++) block[k].sum = identity;
      const auto add = [&](int k, auto &...x) SPRY_LAMBDA {
        block[along ? 0 : k].sum = combine(block[along ? 0 : k].sum, map(k, x...));
      };
      if constexpr (bulky) {
        _Pragma("unroll 1") for (int taken = 0; taken < batches_per_block * unroll && item < end; taken++, item += step) {
          const Spot spot = locate(p, kept, item);
          _Pragma("unroll 1") for (int k = 0; k < vector / kept_lanes; k++) {
            Elements<1>().visit(p, {spot.row, spot.column + first + k}, add);
          }
        }
      } else {
        _Pragma("unroll 1") for (int batch = 0; batch < batches_per_block && item < end; batch++, item += unroll * step) {
          Spot spot[unroll];
          Elements<vector> elements[unroll];
          SPRY_UNROLL for (int u = 0; u < unroll; u++) {
            spot[u] = locate(p, kept, item + u * step);
            if (item + u * step < end) elements[u].load(p, spot[u]);
          }
          SPRY_UNROLL for (int u = 0; u < unroll; u++) {
            if (item + u * step < end) elements[u].apply(p, spot[u], add);
          }
        }
      }
      SPRY_UNROLL for (int k = 0; k < held; k++) total[k].sum = combine(total[k].sum, block[k].sum);
    }
  }

  if constexpr (bulky) {
    combine_in_pieces(total[0].sum, lane, lanes, apart, combine);
  } else {
    SPRY_SHARED Granule<4> room[(threads * sizeof(Sum) + 15) / 16];
    Sum *own = (Sum *)room + thread_index();
    SPRY_UNROLL for (int k = 0; k < held; k++) {
      // A round reads only upper lanes and writes only lower ones, so one barrier a round is enough.
      _Pragma("unroll 1") for (unsigned half = lanes / 2; half > 0; half /= 2) {
        if (lane >= half && lane < 2 * half) *own = total[k].sum;
        barrier();
        if (lane < half) total[k].sum = combine(total[k].sum, own[half * apart]);
      }
      if (k + 1 < held && lanes > 1) barrier();
    }
  }

  if (lane != 0 || kept >= p.outputs) return;
  if (p.splits > 1) {
    SPRY_UNROLL for (int k = 0; k < held; k++) partials[(split * p.outputs + kept) * kept_lanes + first + k] = total[k].sum;
  } else {
    Spot spot = locate(p, kept, 0);
    spot.column += first;
    Results<held>().visit(p, spot, [&](int k, auto &...y) SPRY_LAMBDA { finish(total[k].sum, y...); });
  }
}

template <class Map, class Sum, class Combine, class Finish>
SPRY_FN void traverse(const Params &p, Map map, const Sum identity, Combine combine, Finish finish) {
  // The driver reserves several accumulators of local memory for every thread that the card can hold.
  constexpr bool fits = sizeof(Sum) <= 4096;
  static_assert(fits, "reduce_type: an accumulator may have at most 4096 bytes on a GPU");
  if constexpr (sizeof(Sum) <= max_compact_bytes) {
    reduce_columns<false, kept_lanes>(p, 0, map, identity, combine, finish);
  } else if constexpr (fits) {
    _Pragma("unroll 1") for (int k = 0; k < kept_lanes; k++) reduce_columns<true, 1>(p, k, map, identity, combine, finish);
  }
}

SPRY_FN void announce_end(const Params &) {}

}  // namespace spry
