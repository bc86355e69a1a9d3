// Rows that fit a block, padded to `size` items and sorted by a bitonic network. Each thread has a run of them in
// registers, so most comparisons need no exchange.
namespace spry::sort {

template <class Item> SPRY_FN void put_in_order(Item &low, Item &high) {
  const Item first = low, second = high;
  low = second < first ? second : first;
  high = second < first ? first : second;
}

// Sorts each piece of `size` items, which is bitonic.
template <int size, int run, class Item> SPRY_FN void merge_in_thread(Item (&items)[run]) {
  SPRY_UNROLL for (int apart = size / 2; apart > 0; apart /= 2) {
    SPRY_UNROLL for (int k = 0; k < run; k++) {
      if (!(k & apart)) put_in_order(items[k], items[k | apart]);
    }
  }
}

template <int size, int run, class Item> SPRY_FN void sort_in_thread(Item (&items)[run]) {
  if constexpr (size > 1) {
    sort_in_thread<size / 2>(items);
    SPRY_UNROLL for (int k = 0; k < run; k++) {
      if (!(k & size / 2)) put_in_order(items[k], items[k ^ (size - 1)]);
    }
    merge_in_thread<size / 2>(items);
  }
}

// Compares each item with one of the thread whose index differs by `mask`: the same one, or its mirror image.
template <bool mirrored, int team, int threads, int run, class Item>
SPRY_FN void compare_across(Item (&items)[run], unsigned mask, bool is_lower, Item *shared) {
  const unsigned partner = thread_index() ^ mask;
  const auto keep = [&](Item &own, Item other) SPRY_LAMBDA { own = (other < own) == is_lower ? other : own; };
  if (team > 32 && mask >= 32) {
    barrier();
    SPRY_UNROLL for (int k = 0; k < run; k++) shared[k * threads + thread_index()] = items[k];
    barrier();
    SPRY_UNROLL for (int k = 0; k < run; k++) keep(items[k], shared[(mirrored ? run - 1 - k : k) * threads + partner]);
  } else if constexpr (mirrored && run > 1) {
    SPRY_UNROLL for (int k = 0; k < run / 2; k++) {
      const Item first = from_lane(items[k], partner), last = from_lane(items[run - 1 - k], partner);
      keep(items[k], last);
      keep(items[run - 1 - k], first);
    }
  } else {
    SPRY_UNROLL for (int k = 0; k < run; k++) keep(items[k], from_lane(items[k], partner));
  }
}

template <bool positioned, int size, int run, int threads, class In, class Out>
SPRY_FN void bitonic(In in, Out out, int64 rows, int64 length, int64 kept, bool descending) {
  typedef Order<ValueOf<In>, positioned> Keys;
  typedef typename Keys::Item Item;
  constexpr int team = size / run, padding = sizeof(Item) < 16 || threads * run < 2048;
  const Keys order(descending);
  const int member = thread_index() % team;
  const int64 row = int64(block_index()) * (threads / team) + thread_index() / team;
  Item *const shared = shared_array<Item, threads * run + padding * threads * run / 32>();

  Item items[run];
  SPRY_UNROLL for (int k = 0; k < run; k++) items[k] = Keys::greatest();
  const int64 start = row * length + member;
  const int left = row < rows ? int(length) - member : 0;
  load<run>(in, [&](int k, int64 &index) SPRY_LAMBDA { return index = start + k * team, k * team < left; },
            [&](int k, auto values) SPRY_LAMBDA { items[k] = order.item_of(values.v0, member + k * team); });

  sort_in_thread<run>(items);
  _Pragma("unroll 1") for (unsigned half = 1; half < team; half *= 2) {
    compare_across<true, team, threads>(items, 2 * half - 1, !(member & half), shared);
    _Pragma("unroll 1") for (unsigned apart = half / 2; apart > 0; apart /= 2) {
      compare_across<false, team, threads>(items, apart, !(member & apart), shared);
    }
    merge_in_thread<run>(items);
  }

  // Neighbouring threads must store neighbouring elements, so the runs pass through shared memory.
  const auto place = [](unsigned k) SPRY_LAMBDA { return k + padding * (k / 32); };
  const auto meet = []() SPRY_LAMBDA { team > 32 ? barrier() : warp_barrier(); };
  meet();
  SPRY_UNROLL for (int k = 0; k < run; k++) shared[place(thread_index() * run + k)] = items[k];
  meet();
  store_span<team>(out, member, row * kept, row < rows ? int(kept) : 0, [&](int k) SPRY_LAMBDA {
    return order.template values_of<typename Out::Values>(shared[place(thread_index() / team * size + k)]);
  });
}

}  // namespace spry::sort
