// Rows that stay in registers through several sweeps. A team of 2^share threads has a row, and each of them a batch of
// its vectors. Along, a team's threads are neighbours; across, those of 2^splits teams take turns.
//
// The threads of those teams are their span, of which the variant's width and height are the least and the most.
// outputs: rows. length: vectors in a row. piece[0]: vectors in the innermost axis.
#define SPRY_HOLD(name, ...) spry::Registers<__VA_ARGS__, spry::variant::batch * spry::variant::vector> name

namespace spry {

// A block of this size has a multiprocessor to itself, so memory would be idle while it computes. It has the cache
// fetch the row of the block that will take its place.
constexpr unsigned lone_block_threads = 1024;
// Longer rows would push each other out of the cache before their turn.
constexpr unsigned max_prefetched_vectors = 4096;

template <class V, class... A> SPRY_FN void prefetch_later_row(const V &p, typename V::Index kept, Tracks<A...>) {
  if (kept >= p.outputs || p.length > max_prefetched_vectors) return;
  const auto fetch = [&](auto track, const Spot<V> &spot) SPRY_LAMBDA {
    typedef decltype(track) T;
    typedef Cell<typename T::Element> C;
    if constexpr (!T::written && T::stepping == unit && C::bits >= 8) {
      if (p.stride[V::column_rank][T::n] != 0) prefetch(C::address(p.base[T::n], spot.template offset<unit>(p, T::n, 0)));
    }
  };
  // A vector has at most 16 bytes, so this asks for every 64.
  _Pragma("unroll 1") for (typename V::Index item = 4 * thread_index(); item < p.length; item += 4 * V::threads) {
    const Spot<V> spot = locate(p, kept, item);
    (fetch(A(), spot), ...);
  }
}

template <class V> struct Row {
  typedef typename V::Index Index;
  static constexpr unsigned max_sum_bytes = 16, max_turns = V::path == Path::along ? 1 : 32;

  const V &p;
  unsigned share, turns, span, member, totals_taken = 0;
  Index kept;
  bool is_live;

  SPRY_FN explicit Row(const V &p) : p(p) {
    const unsigned turn_bits = V::path == Path::along ? 0 : p.splits;
    share = V::width == V::height ? log2_of<V::width> - turn_bits : p.share;
    turns = 1u << turn_bits, span = V::width == V::height ? V::width : turns << share;
    member = (thread_index() & (span - 1)) >> turn_bits;
    const unsigned first = V::width == V::threads ? 0 : thread_index() >> share & -turns;
    kept = (Index)block_index() * (V::threads >> share) + first + thread_index() % turns;
    is_live = (V::width == V::threads && max_turns == 1) || kept < p.outputs;
  }

  // Calls `use(place in a hold, 0, elements...)`. The loads of a group are all in flight before the first is needed.
  template <class... A, class Use> SPRY_FN void sweep(Tracks<A...>, Use use) const {
    constexpr int loads = (0 + ... + (!A::written && A::stepping != splat && Cell<typename A::Element>::bits > 0));
    constexpr int group = least(V::batch, (V::vector == 1 ? 16 : 4) >> (loads > 1));
    const Index items = is_live ? p.length : 0;
    SPRY_UNROLL for (int first = 0; first < V::batch; first += group) {
      Spot<V> spot[group];
      Group<V, Tracks<A...>, V::vector> elements[group];
      SPRY_UNROLL for (int u = 0; u < group; u++) {
        const Index item = member + (Index(first + u) << share);
        spot[u] = locate(p, kept, item);
        if (first + u < V::batch && item < items) elements[u].load(p, spot[u]);
      }
      SPRY_UNROLL for (int u = 0; u < group; u++) {
        if (first + u >= V::batch || member + (Index(first + u) << share) >= items) break;
        elements[u].apply(p, spot[u],
                          [&](int k, auto &...x) SPRY_LAMBDA { use((first + u) * V::vector + k, 0, x...); });
      }
    }
  }

  template <class Sum> SPRY_FN Registers<Sum, 1> start(Sum identity) const {
    Registers<Sum, 1> sum;
    sum[0] = identity;
    return sum;
  }

  // Combines the sums of a team's threads among each `width` lanes, into that of the first.
  template <class Sum, class Combine> SPRY_FN Sum within_warp(Sum sum, unsigned width, Combine combine) const {
    SPRY_UNROLL for (unsigned distance = 1; distance < 32; distance *= 2) {
      if (distance >= width) break;
      if (distance >= turns) sum = combine(sum, from_lane(sum, thread_index() ^ distance));
    }
    return sum;
  }

  // The whole block must call it. Every thread of a team gets the same bits.
  template <class Sum, class Combine> SPRY_FN Sum total(Registers<Sum, 1> own, Combine combine) {
    static_assert(sizeof(Sum) <= max_sum_bytes, "the accumulator is too large for a row that stays in registers");
    const unsigned lane = thread_index() % 32, warps = span / 32, turn = lane & (turns - 1);
    Sum sum = within_warp(own[0], V::width >= 32 ? 32 : least(span, 32u), combine);
    // It also keeps a row's results from being stored before all its threads have loaded them.
    warp_barrier();
    if constexpr (V::width == lone_block_threads && max_turns == 1) {
      if (totals_taken == 0) prefetch_later_row(p, kept + multiprocessors(), typename V::Elements{});
    }
    if (V::height <= 32 || (V::width <= 32 && warps <= 1)) return from_lane(sum, (lane & -span) + turn);

    // Two rooms are used in turn, so one barrier is enough for each total.
    constexpr unsigned room_bytes = V::threads / 32 * max_turns * max_sum_bytes;
    Sum *const room = (Sum *)(shared_array<char, 2 * room_bytes>() + totals_taken++ % 2 * room_bytes);
    if (lane < turns) room[thread_index() / 32 * turns + lane] = sum;
    barrier();
    const Sum *const partials = room + (V::width == V::threads ? 0 : (thread_index() & -span) / 32 * turns);
    if constexpr (max_turns == 1 && V::height <= 256) {
      // A few loads take less time than a chain of shuffles.
      sum = partials[0];
      SPRY_UNROLL for (unsigned k = 1; k < V::height / 32; k++) {
        if (k < warps) sum = combine(sum, partials[k]);
      }
      return sum;
    }
    sum = partials[lane & (warps * turns - 1)];
    if constexpr (max_turns > 1) {
      _Pragma("unroll 1") for (unsigned k = lane + 32; k < warps * turns; k += 32) sum = combine(sum, partials[k]);
    }
    return from_lane(within_warp(sum, least(warps * turns, 32u), combine), turn);
  }
};

// Calls `use(row, its results...)`.
template <class V, class Use> SPRY_FN void visit_rows(const V &p, Use use) {
  Row<V> row(p);
  const Spot<V> spot = locate(p, row.kept, 0);
  Results<V, 1> results;
  if (row.is_live) results.load(p, spot);
  results.hand_to([&](int, auto &...y) SPRY_LAMBDA { use(row, y...); });
  if (row.is_live && row.member == 0) results.store(p, spot);
}

}  // namespace spry
