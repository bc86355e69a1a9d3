// Long rows, sorted by one byte of the key after another, from the lowest. For each byte, tiles count their digits, the
// counts are summed along the row, and tiles move their items to the places that the sums give.
//
// `counts` has a chain of tiles for each row and digit. The first round loads through the side, and so has no `from`;
// the last stores through the other, and so has no `to`.
namespace spry::sort {

constexpr unsigned threads = 256, digits = 256, warps = threads / 32;

// Each warp has a stretch of the tile, in which a lane takes every 32nd item.
template <bool positioned, int run, class In> struct Tile {
  typedef Order<ValueOf<In>, positioned> Keys;
  typedef typename Keys::Item Item;
  unsigned row, number, size, own, shift;
  Item items[run];

  SPRY_FN Tile(In in, Keys order, int64 length, unsigned tiles, unsigned shift, const Item *from)
      : row(block_index() / tiles),
        number(block_index() % tiles),
        own(thread_index() / 32 * 32 * run + thread_index() % 32),
        shift(shift) {
    const int64 first = int64(number) * threads * run, start = row * length + first + own;
    size = unsigned(least<int64>(length - first, threads * run));
    SPRY_UNROLL for (int k = 0; k < run; k++) items[k] = Keys::greatest();
    if (from) {
      SPRY_UNROLL for (int k = 0; k < run; k++) {
        if (has(k)) items[k] = from[start + 32 * k];
      }
    } else {
      load<run>(
          in, [&](int k, int64 &index) SPRY_LAMBDA { return index = start + 32 * k, has(k); },
          [&](int k, auto values) SPRY_LAMBDA { items[k] = order.item_of(values.v0, unsigned(first) + own + 32 * k); });
    }
  }

  SPRY_FN bool has(int k) const { return 32 * k < int(size - own); }
  SPRY_FN unsigned digit_of(Item item) const { return unsigned(Keys::key_of(item) >> shift) % digits; }
  SPRY_FN int64 count_of_own_digit(int64 tiles) const {
    return (int64(row) * digits + thread_index()) * tiles + number;
  }
};

template <bool positioned, int run, class In>
SPRY_FN void count_digits(In in, int64 length, int64 tiles, bool descending, int64 shift,
                          const typename Tile<positioned, run, In>::Item *from, unsigned *counts) {
  unsigned *const tally = shared_array<unsigned, digits>();
  tally[thread_index()] = 0;
  const Tile<positioned, run, In> tile(in, Order<ValueOf<In>, positioned>(descending), length, unsigned(tiles),
                                       unsigned(shift), from);
  barrier();
  SPRY_UNROLL for (int k = 0; k < run; k++) {
    if (tile.has(k)) atomicAdd(tally + tile.digit_of(tile.items[k]), 1u);
  }
  barrier();
  counts[tile.count_of_own_digit(tiles)] = tally[thread_index()];
}

// The sum of the values of the threads before this one. The whole block must call it.
template <class Owner> SPRY_FN unsigned sum_before(unsigned value) {
  unsigned *const totals = shared_array<unsigned, warps, Owner>();
  const unsigned lane = thread_index() % 32;
  unsigned sum = value;
  SPRY_UNROLL for (unsigned step = 1; step < 32; step *= 2) {
    const unsigned earlier = shuffle(sum, lane - step);
    if (lane >= step) sum += earlier;
  }
  if (lane == 31) totals[thread_index() / 32] = sum;
  barrier();
  SPRY_UNROLL for (unsigned warp = 0; warp + 1 < warps; warp++) sum += warp < thread_index() / 32 ? totals[warp] : 0;
  return sum - value;
}

// Replaces each count by the sum of those before it in its chain. A `team` of threads shares a chain.
template <int run> SPRY_FN void sum_counts(int64 chains, int64 tiles, int64 team, unsigned *counts, unsigned *totals) {
  const unsigned member = thread_index() % unsigned(team), leader = thread_index() - member;
  const int64 chain = (int64(block_index()) * threads + thread_index()) / team;
  unsigned *const starts = shared_array<unsigned, threads + 1>(), total = 0;
  _Pragma("unroll 1") for (int64 first = member * run; first < tiles + member * run; first += team * run) {
    const int live = chain < chains ? int(least<int64>(tiles - first, run)) : 0;
    unsigned *const own = counts + chain * tiles + first, held[run], sum = 0;
    SPRY_UNROLL for (int k = 0; k < run; k++) sum += held[k] = k < live ? own[k] : 0;
    const unsigned before = sum_before<int>(sum);
    starts[thread_index() + 1] = before + sum;
    if (thread_index() == 0) starts[0] = 0;
    barrier();
    sum = total + before - starts[leader];
    total += starts[leader + team] - starts[leader];
    SPRY_UNROLL for (int k = 0; k < run; sum += held[k++]) {
      if (k < live) own[k] = sum;
    }
  }
  if (chain < chains && member == 0) totals[chain] = total;
}

// The lanes whose digit is this lane's.
SPRY_FN unsigned lanes_with(unsigned digit) {
  unsigned lanes = ~0u;
  SPRY_UNROLL for (unsigned bit = 1; bit < digits; bit *= 2) {
    const unsigned set = ballot(digit & bit);
    lanes &= digit & bit ? set : ~set;
  }
  return lanes;
}

template <bool positioned, int run, class In, class Out>
SPRY_FN void move_items(In in, Out out, int64 length, int64 tiles, bool descending, int64 shift,
                        const typename Tile<positioned, run, In>::Item *from, const unsigned *counts,
                        const unsigned *totals, typename Tile<positioned, run, In>::Item *to, int64 kept) {
  typedef typename Tile<positioned, run, In>::Item Item;
  unsigned *const tallies = shared_array<unsigned, warps * digits>();
  unsigned *const tally = tallies + thread_index() / 32 * digits;
  SPRY_UNROLL for (unsigned warp = 0; warp < warps; warp++) tallies[warp * digits + thread_index()] = 0;
  const Order<ValueOf<In>, positioned> order(descending);
  const Tile<positioned, run, In> tile(in, order, length, unsigned(tiles), unsigned(shift), from);
  const unsigned in_earlier_tiles = counts[tile.count_of_own_digit(tiles)];
  const unsigned total = totals[int64(tile.row) * digits + thread_index()];
  barrier();

  // The places past the tile's end have the greatest digit, and so stay behind all others.
  unsigned rank[run];
  const unsigned lanes_before = (1u << thread_index() % 32) - 1;
  SPRY_UNROLL for (int k = 0; k < run; k++) {
    const unsigned digit = tile.digit_of(tile.items[k]), lanes = lanes_with(digit), seen = tally[digit];
    rank[k] = seen + count_ones(lanes & lanes_before);
    warp_barrier();
    if (!(lanes & lanes_before)) tally[digit] = seen + count_ones(lanes);
    warp_barrier();
  }
  barrier();

  // Each thread now sees to one digit.
  unsigned in_tile = 0, in_warp[warps];
  SPRY_UNROLL for (unsigned warp = 0; warp < warps; warp++) {
    in_tile += in_warp[warp] = tallies[warp * digits + thread_index()];
  }
  unsigned place = sum_before<int>(in_tile), *const moves = shared_array<unsigned, digits>();
  moves[thread_index()] = sum_before<char>(total) + in_earlier_tiles - place;
  SPRY_UNROLL for (unsigned warp = 0; warp < warps; place += in_warp[warp++]) {
    tallies[warp * digits + thread_index()] = place;
  }
  barrier();

  // In order within the tile, the items of a digit are neighbours, and so are stored together.
  Item *const ordered = shared_array<Item, threads * run, Item>();
  SPRY_UNROLL for (int k = 0; k < run; k++) ordered[tally[tile.digit_of(tile.items[k])] + rank[k]] = tile.items[k];
  barrier();
  const auto column_of = [&](unsigned k) SPRY_LAMBDA { return moves[tile.digit_of(ordered[k])] + k; };
  if (to) {
    SPRY_UNROLL for (int k = 0; k < run; k++) {
      const unsigned at = k * threads + thread_index();
      if (at < tile.size) to[tile.row * length + column_of(at)] = ordered[at];
    }
    return;
  }
  constexpr int batch = 4;
  _Pragma("unroll 1") for (unsigned first = thread_index(); first < tile.size; first += batch * threads) {
    const auto where = [&](int k, int64 &index) SPRY_LAMBDA {
      const unsigned at = first + k * threads, column = column_of(at);
      return index = tile.row * kept + column, at < tile.size && column < kept;
    };
    store<batch>(out, where, [&](int k) SPRY_LAMBDA {
      return order.template values_of<typename Out::Values>(ordered[first + k * threads]);
    });
  }
}

}  // namespace spry::sort
