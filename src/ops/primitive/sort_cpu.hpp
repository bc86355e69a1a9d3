// A row is split by the highest bits in which its items differ, again and again, until the pieces are short enough for
// a sorting network in vectors.
namespace spry::sort {

constexpr int bucket_bits = 11, buckets = 1 << bucket_bits;

// A bitonic network. An item's index counts the vectors first and then the lanes, so few comparisons cross lanes.
template <class Item> struct Network {
  static constexpr int lanes = vector_bytes / sizeof(Item), capacity = 8192 / sizeof(Item);
  typedef Item Vector __attribute__((vector_size(vector_bytes)));

  static SPRY_FN void put_in_order(Vector &low, Vector &high) {
    const Vector first = low, second = high;
    low = second < first ? second : first;
    high = second < first ? first : second;
  }

  template <int... lane> static SPRY_FN Vector lane_numbers() {
    if constexpr (sizeof...(lane) == lanes) return Vector{Item(lane)...};
    else return lane_numbers<lane..., sizeof...(lane)>();
  }

  // Each lane gets the value of the one whose number differs by `mask`.
  template <int mask> static SPRY_FN Vector crossed(Vector values) {
#ifdef __clang__
    return __builtin_shufflevector(values, lane_numbers() ^ mask);
#else
    return __builtin_shuffle(values, lane_numbers() ^ mask);
#endif
  }

  // The lanes that have the bit `upper` keep the greater item.
  template <int mask, int upper> static SPRY_FN Vector compared(Vector own, Vector other) {
    other = crossed<mask>(other);
    put_in_order(own, other);
    return (lane_numbers() & upper) == 0 ? own : other;
  }

  template <int apart> static SPRY_FN Vector merged_in_lanes(Vector values) {
    if constexpr (apart == 0) return values;
    else return merged_in_lanes<apart / 2>(compared<apart, apart>(values, values));
  }

  // Sorts each piece of `size` vectors, which is bitonic in every lane. Two rounds go together, to halve the stores.
  static SPRY_FN void merge_vectors(Vector *all, int count, int size) {
    for (; size >= 4; size /= 4) {
      const int apart = size / 4;
      for (int k = 0; k < count / 4; k++) {
        Vector *const at = all + k + 3 * (k & -apart);
        Vector a = at[0], b = at[apart], c = at[2 * apart], d = at[3 * apart];
        put_in_order(a, c), put_in_order(b, d), put_in_order(a, b), put_in_order(c, d);
        at[0] = a, at[apart] = b, at[2 * apart] = c, at[3 * apart] = d;
      }
    }
    for (int k = 0; size == 2 && k < count; k += 2) put_in_order(all[k], all[k + 1]);
  }

  template <int half> static SPRY_FN void merge_lanes(Vector *all, int count) {
    if constexpr (half < lanes) {
      for (int k = 0; 2 * k < count; k++) {
        const Vector first = all[k], last = all[count - 1 - k];
        all[k] = merged_in_lanes<half / 2>(compared<2 * half - 1, half>(first, last));
        all[count - 1 - k] = merged_in_lanes<half / 2>(compared<2 * half - 1, half>(last, first));
      }
      merge_vectors(all, count, count);
      merge_lanes<2 * half>(all, count);
    }
  }

  // `to` may be `from`.
  __attribute__((noinline)) static void sort(const Item *from, Item *to, int items) {
    Vector all[capacity / lanes];
    int count = 1;
    while (count * lanes < items) count *= 2;
    for (int k = items / lanes; k < count; k++) all[k] = ~Vector{};
    __builtin_memcpy(all, from, items * sizeof(Item));
    for (int half = 1; half < count; half *= 2) {
      for (int k = 0; k < count / 2; k++) {
        const int low = k + (k & -half);
        put_in_order(all[low], all[low ^ (2 * half - 1)]);
      }
      merge_vectors(all, count, half);
    }
    merge_lanes<1>(all, count);
    for (int lane = 0; lane * count < items; lane++) {
      const int in_lane = least(count, items - lane * count);
      for (int k = 0; k < in_lane; k++) to[lane * count + k] = ((const Item *)all)[k * lanes + lane];
    }
  }
};

// No vector holds these, so they are sorted by insertion.
template <> struct Network<unsigned __int128> {
  static constexpr int capacity = 16;

  static void sort(const unsigned __int128 *from, unsigned __int128 *to, int items) {
    for (int next = 0; next < items; next++) {
      const unsigned __int128 item = from[next];
      int place = next;
      for (; place > 0 && item < to[place - 1]; place--) to[place] = to[place - 1];
      to[place] = item;
    }
  }
};

// The least and the greatest of some items, and the buckets that cut the range between them evenly.
template <class Item> struct Range {
  Item low = ~Item(0), high = 0;

  SPRY_FN void include(const Item *items, int64 count) {
    Item lowest = low, highest = high;
    for (int64 k = 0; k < count; k++) lowest = least(lowest, items[k]), highest = most(highest, items[k]);
    low = lowest, high = highest;
  }

  SPRY_FN int shift_for(int bits) const {
    const Item span = high - low;
    const Word upper = Word((unsigned __int128)span >> 64);
    return most((upper ? 128 - __builtin_clzll(upper) : 64 - __builtin_clzll(Word(span) | 1)) - bits, 0);
  }

  SPRY_FN void count(const Item *items, int64 count, int shift, unsigned *counts) const {
    const Item base = low;
    for (int64 k = 0; k < count; k++) counts[unsigned((items[k] - base) >> shift)]++;
  }

  // `places` has each bucket's next free place.
  SPRY_FN void deal(const Item *items, int64 count, int shift, unsigned *places, Item *to) const {
    const Item base = low;
    for (int64 k = 0; k < count; k++) {
      const Item item = items[k];
      Item *const place = to + places[unsigned((item - base) >> shift)]++;
      *place = item;
      // The processor cannot follow this many streams by itself.
      __builtin_prefetch((char *)place + 64, 1);
    }
  }
};

// Hands `emit(position, items, count)` the first `wanted` items in order, or more. It overwrites `items` and `spare`.
template <class Item, class Emit>
void sort_items(Item *items, Item *spare, int64 count, int64 position, int64 wanted, Emit &emit) {
  constexpr int capacity = Network<Item>::capacity, bucket_size = capacity > 16 ? capacity / 16 : 4;
  if (count <= capacity) {
    Network<Item>::sort(items, items, int(count));
    return emit(position, items, count);
  }
  Range<Item> range;
  range.include(items, count);
  if (range.low == range.high) return emit(position, items, count);
  const int bits = least(64 - __builtin_clzll(count / bucket_size), bucket_bits), shift = range.shift_for(bits);
  unsigned *const ends = (unsigned *)__builtin_alloca(sizeof(unsigned) << bits);
  __builtin_memset(ends, 0, sizeof(unsigned) << bits);
  range.count(items, count, shift, ends);
  for (unsigned bucket = 0, sum = 0; bucket < 1u << bits; bucket++) {
    const unsigned size = ends[bucket];
    ends[bucket] = sum;
    sum += size;
  }
  range.deal(items, count, shift, ends, spare);
  if (shift == 0) return emit(position, spare, count);

  // Small buckets are sorted together, which wastes less of the network on padding.
  for (int64 bucket = 0, start = 0; start < count && position + start < wanted; start = ends[bucket++]) {
    while (bucket + 1 < 1 << bits && (ends[bucket] == start || ends[bucket + 1] - start <= 2 * bucket_size)) bucket++;
    sort_items(spare + start, items + start, ends[bucket] - start, position + start, wanted, emit);
  }
}

// What the threads that share a row know of one piece of it.
template <class Item> struct Piece {
  Range<Item> range;
  unsigned counts[buckets];
};

// In the first stage an item is a row, which one thread sorts. The others share a row's first split among threads.
enum Stage { whole_rows, loading, counting, summing, dealing, finishing };

template <bool positioned, class In, class Out>
SPRY_FN void rows(Items range, In in, Out out, int64 stage, int64 length, int64 kept, bool descending,
                  int64 piece_length, char *first_buffer, char *second_buffer, char *piece_buffer) {
  typedef Order<ValueOf<In>, positioned> Keys;
  typedef typename Keys::Item Item;
  const Keys order(descending);
  const int64 pieces = stage == whole_rows ? 1 : (length + piece_length - 1) / piece_length;
  const int64 per_row = stage == summing ? 1 : stage == finishing ? buckets : pieces;
  Item on_stack[2][8192 / sizeof(Item)];

  for (int64 item = range.begin; item < range.end; item++) {
    const int64 row = item / per_row, part = item % per_row;
    // A thread that has several whole rows keeps to the memory of its first, which is then in its cache.
    const int64 home = (stage == whole_rows ? range.begin : row) * length;
    Item *const items = first_buffer ? (Item *)first_buffer + home : on_stack[0];
    Item *const spare = first_buffer ? (Item *)second_buffer + home : on_stack[1];
    const int64 start = part * piece_length, count = stage == whole_rows ? length : least(piece_length, length - start);
    auto emit = [&](int64 position, const Item *sorted, int64 count) {
      store_span(out, row * kept + position, most<int64>(least(count, kept - position), 0), [&](int64 k) SPRY_LAMBDA {
        return order.template values_of<typename Out::Values>(sorted[k]);
      });
    };
    if (stage <= loading) {
      load_span(in, row * length + start, count, [&](int64 k, auto values) SPRY_LAMBDA {
        items[start + k] = order.item_of(values.v0, unsigned(start + k));
      });
    }
    if (stage == whole_rows) {
      sort_items(items, spare, length, 0, kept, emit);
      continue;
    }

    Piece<Item> *const all = (Piece<Item> *)piece_buffer + row * pieces;
    Range<Item> whole;
    for (int64 k = 0; k < pieces && (stage == counting || stage == dealing); k++) whole.include(&all[k].range.low, 2);
    if (stage == loading) {
      all[part] = {};
      all[part].range.include(items + start, count);
    } else if (stage == counting) {
      whole.count(items + start, count, whole.shift_for(bucket_bits), all[part].counts);
    } else if (stage == summing) {
      for (unsigned bucket = 0, sum = 0; bucket < buckets; bucket++) {
        for (int64 k = 0; k < pieces; k++) {
          const unsigned size = all[k].counts[bucket];
          all[k].counts[bucket] = sum;
          sum += size;
        }
      }
    } else if (stage == dealing) {
      whole.deal(items + start, count, whole.shift_for(bucket_bits), all[part].counts, spare);
    } else {
      const unsigned *const ends = all[pieces - 1].counts, first = part == 0 ? 0 : ends[part - 1];
      if (first < ends[part] && first < kept) {
        sort_items(spare + first, items + first, ends[part] - first, first, kept, emit);
      }
    }
  }
}

}  // namespace spry::sort
