// How the threads of a block, and then the blocks, combine all that came before them in one pass over memory.
//
// Each tile publishes its total. The last tile of each group publishes the group's, and so on upward, and a tile joins
// the totals that precede it at each level. That tree is fixed, so the bits do not depend on which blocks were
// quickest. Blocks start in the order of their indices, and wait only for earlier ones.
namespace spry::scan {

constexpr unsigned threads = 256;

// The threads that share a line, and a place for one Sum of each.
template <class Sum> struct Team {
  unsigned worker, worker_bits, apart;
  Sum *first;

  // Workers that follow one another are `threads >> worker_bits` threads apart.
  SPRY_FN Team(unsigned worker_bits, Sum *spill)
      : worker(thread_index() >> (8 - worker_bits)), worker_bits(worker_bits), apart(threads >> worker_bits) {
    if constexpr (sizeof(Sum) <= 64) first = shared_array<Sum, threads, Team>();
    else first = spill + int64(block_index()) * threads;
    first += thread_index() & (apart - 1);
  }

  SPRY_FN Sum &of(unsigned other) const { return first[other * apart]; }
  SPRY_FN unsigned last() const { return (1u << worker_bits) - 1; }

  // Leaves each worker's total, combined with those of the `reach` workers before it, in its place.
  template <class Combine> SPRY_FN void accumulate(Sum total, unsigned reach, Combine combine) const {
    _Pragma("unroll 1") for (unsigned step = 1; step <= last(); step *= 2) {
      of(worker) = total;
      barrier();
      if (step <= reach) total = combine(of(worker - step), total);
      barrier();
    }
    of(worker) = total;
    barrier();
  }
};

// One line's published totals. Each word holds 32 bits of a Sum and a flag, so that no fence is needed.
template <class Sum> struct Chain {
  static constexpr int words = (sizeof(Sum) + 3) / 4;
  union Parcel {
    Sum sum;
    unsigned at[words];
    SPRY_FN Parcel() : at{} {}
  };

  // Null for a thread that has no line.
  volatile Word *entries;
  // The chains that lie side by side, and the tiles in each.
  int64 chains, tiles;

  SPRY_FN void publish(int64 entry, Sum sum) const {
    Parcel parcel;
    parcel.sum = sum;
    for (int k = 0; k < words; k++) entries[(entry * words + k) * chains] = Word(1) << 32 | parcel.at[k];
  }

  SPRY_FN Sum await(int64 entry) const {
    Parcel parcel;
    for (Word all = 0; all >> 32 == 0;) {
      all = ~Word(0);
      for (int k = 0; k < words; k++) {
        const Word word = entries[(entry * words + k) * chains];
        parcel.at[k] = unsigned(word);
        all &= word;
      }
    }
    return parcel.sum;
  }
};

// Follows `accumulate`, and gives all that the tiles from `first_tile` up to this one hold of the line that this one
// begins with. `continues` says that the tile also ends in that line. The whole block must call it.
template <class Sum, class Combine>
SPRY_FN Sum look_back(Team<Sum> team, Chain<Sum> chain, int64 tile, int64 first_tile, bool continues, Sum identity,
                      Combine combine) {
  if (chain.tiles == 1) return identity;
  const unsigned radix_bits = least(team.worker_bits, 5u), radix = 1u << radix_bits;
  const bool leads = team.worker == 0 && chain.entries;
  const Sum total = team.of(team.last());
  if (leads) chain.publish(tile, total);
  barrier();

  Sum before = identity;
  bool ends_group = true;
  _Pragma("unroll 1") for (int64 level = 0, count = chain.tiles; tile > 0;
                           tile >>= radix_bits, first_tile >>= radix_bits) {
    const int64 from = most(tile & -int64(radix), first_tile);
    const unsigned wanted = unsigned(tile - from);
    if (wanted > 0) {
      if (team.worker < wanted && chain.entries) team.of(team.worker) = chain.await(level + from + team.worker);
      barrier();
      _Pragma("unroll 1") for (unsigned step = 1; step < wanted; step *= 2) {
        if ((team.worker & (2 * step - 1)) == 0 && team.worker + step < wanted && chain.entries) {
          team.of(team.worker) = combine(team.of(team.worker), team.of(team.worker + step));
        }
        barrier();
      }
      if (leads) before = combine(team.of(0), before);
      barrier();
    }
    level += count;
    count = (count + radix - 1) >> radix_bits;
    ends_group = ends_group && (tile & (radix - 1)) == radix - 1;
    if (leads && ends_group) chain.publish(level + (tile >> radix_bits), continues ? combine(before, total) : total);
  }
  if (team.worker == 0) team.of(0) = before;
  barrier();
  return team.of(0);
}

}  // namespace spry::scan
