// A reduction. Columns are reduced (along) or kept (across). A block is 2^share workers for each of its outputs; when
// several blocks split one output's work, a second, finishing launch combines their partial results.
//
// outputs, length: kept and reduced items; an item is a vector in the group that has the columns.
// edges: reduced elements after the last whole vector. piece[0]: vectors in a row. piece[1]: blocks in one split.
namespace spry {

// How many outputs a thread takes together.
template <class V> constexpr int kept_columns = V::path == Path::along ? 1 : V::vector;
// Sums go to a running total after this many batches, which keeps their rounding error low.
constexpr int batches_per_block = 16;

// The accumulator may be a struct with no default constructor.
template <class Sum> union Slot {
  Sum sum;
  SPRY_FN Slot() {}
};

// A block's accumulators of this size fill the 48 KiB of static shared memory. A larger one is bulky: a thread holds
// only one, takes one element at a time, and hands it to another thread in pieces.
constexpr unsigned max_compact_bytes = 192;

// Combines the totals of an output's workers, which are `apart` threads from each other, into that of worker 0.
template <unsigned threads, class Sum, class Combine>
SPRY_FN void combine_in_pieces(Sum &total, unsigned worker, unsigned workers, unsigned apart, Combine combine) {
  constexpr unsigned piece_words = 32, words = (sizeof(Sum) + 3) / 4;
  SPRY_SHARED unsigned room[piece_words][threads];
  union Parcel {
    Sum sum;
    unsigned at[words];
    SPRY_FN Parcel() {}
  } parcel;
  _Pragma("unroll 1") for (unsigned half = workers / 2; half > 0; half /= 2) {
    parcel.sum = total;
    _Pragma("unroll 1") for (unsigned first = 0; first < words; first += piece_words) {
      const unsigned count = least(piece_words, words - first);
      if (worker >= half && worker < 2 * half) {
        for (unsigned k = 0; k < count; k++) room[k][thread_index()] = parcel.at[first + k];
      }
      barrier();
      if (worker < half) {
        for (unsigned k = 0; k < count; k++) parcel.at[first + k] = room[k][thread_index() + half * apart];
      }
      barrier();
    }
    if (worker < half) total = combine(total, parcel.sum);
  }
}

// Reduces `held` of each thread's kept columns, from its column `first` on.
template <bool bulky, int held, class V, class Map, class Sum, class Combine, class Finish>
SPRY_FN void reduce_columns(const V &p, int first, Map map, const Sum &identity, Combine combine, Finish finish) {
  typedef typename V::Index Index;
  constexpr bool along = V::path == Path::along;
  constexpr unsigned threads = V::threads, thread_bits = log2_of<threads>;
  constexpr int vector = V::vector, unroll = V::batch, kept_count = kept_columns<V>;
  const unsigned workers = 1u << p.share, apart = along ? 1 : threads >> p.share;
  const unsigned worker = along ? thread_index() & (workers - 1) : thread_index() >> (thread_bits - p.share);
  Index split = block_index();
  const Index kept = p.piece[1].take(split) * (threads >> p.share) + (along ? thread_index() >> p.share : thread_index() & (apart - 1));
  const Index step = p.splits << p.share;
  Sum *partials = (Sum *)p.mailbox;
  Slot<Sum> total[held], block[held];
  SPRY_UNROLL for (int k = 0; k < held; k++) total[k].sum = identity;

  Index item = (split << p.share) + worker;
  const Index end = kept < p.outputs ? p.length : 0;
  if (p.finishing) {
    constexpr int in_flight = bulky ? 1 : 4;
    _Pragma("unroll in_flight") for (; item < end; item += step) {
      SPRY_UNROLL for (int k = 0; k < held; k++) {
        total[k].sum = combine(total[k].sum, partials[(item * p.outputs + kept) * kept_count + first + k]);
      }
    }
  } else {
    if constexpr (along && V::ragged) {
      _Pragma("unroll 1") for (Index edge = item; edge < p.edges && kept < p.outputs; edge += step) {
        Spot<V> spot = locate(p, kept, p.length);
        spot.column += edge;
        Elements<V, 1>().visit(p, spot, [&](int k, auto &...x) SPRY_LAMBDA { total[0].sum = combine(total[0].sum, map(k, x...)); });
      }
    }
    _Pragma("unroll 1") while (item < end) {
      SPRY_UNROLL for (int k = 0; k < held; k++) block[k].sum = identity;
      const auto add = [&](int k, auto &...x) SPRY_LAMBDA {
        block[along ? 0 : k].sum = combine(block[along ? 0 : k].sum, map(k, x...));
      };
      if constexpr (bulky) {
        _Pragma("unroll 1") for (int taken = 0; taken < batches_per_block * unroll && item < end; taken++, item += step) {
          const Spot<V> spot = locate(p, kept, item);
          _Pragma("unroll 1") for (int k = 0; k < vector / kept_count; k++) {
            Elements<V, 1>().visit(p, {spot.row, spot.column + first + k}, add);
          }
        }
      } else {
        _Pragma("unroll 1") for (int batch = 0; batch < batches_per_block && item < end; batch++, item += unroll * step) {
          Spot<V> spot[unroll];
          Elements<V, vector> elements[unroll];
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
    combine_in_pieces<threads>(total[0].sum, worker, workers, apart, combine);
  } else {
    SPRY_SHARED Granule<4> room[(threads * sizeof(Sum) + 15) / 16];
    Sum *own = (Sum *)room + thread_index();
    SPRY_UNROLL for (int k = 0; k < held; k++) {
      // A round reads only upper workers and writes only lower ones, so one barrier a round is enough.
      _Pragma("unroll 1") for (unsigned half = workers / 2; half > 0; half /= 2) {
        if (worker >= half && worker < 2 * half) *own = total[k].sum;
        barrier();
        if (worker < half) total[k].sum = combine(total[k].sum, own[half * apart]);
      }
      if (k + 1 < held && workers > 1) barrier();
    }
  }

  if (worker != 0 || kept >= p.outputs) return;
  if (p.splits > 1) {
    SPRY_UNROLL for (int k = 0; k < held; k++) partials[(split * p.outputs + kept) * kept_count + first + k] = total[k].sum;
  } else {
    Spot<V> spot = locate(p, kept, 0);
    spot.column += first;
    Results<V, held>().visit(p, spot, [&](int k, auto &...y) SPRY_LAMBDA { finish(total[k].sum, y...); });
  }
}

template <class V, class Map, class Sum, class Combine, class Finish>
SPRY_FN void reduce(const V &p, Map map, const Sum identity, Combine combine, Finish finish) {
  // The driver reserves several accumulators of local memory for every thread that the card can hold.
  constexpr bool fits = sizeof(Sum) <= 4096;
  static_assert(fits, "reduce_type: an accumulator may have at most 4096 bytes on a GPU");
  if constexpr (sizeof(Sum) <= max_compact_bytes) {
    reduce_columns<false, kept_columns<V>>(p, 0, map, identity, combine, finish);
  } else if constexpr (fits) {
    _Pragma("unroll 1") for (int k = 0; k < kept_columns<V>; k++) reduce_columns<true, 1>(p, k, map, identity, combine, finish);
  }
}

}  // namespace spry
