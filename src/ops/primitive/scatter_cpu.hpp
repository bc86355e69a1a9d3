// A scatter without atomic operations. Its order depends on the sizes alone, so its bits do too.
namespace spry::scatter {

template <Rule rule, class T, class In>
SPRY_FN void combine_into(T *target, int64 entries, In in, int64 first, int64 end) {
  constexpr int64 capacity = 4096 / sizeof(typename In::Values);
  typename In::Values loaded[capacity];
  for (; first < end; first += capacity) {
    const int64 count = least(capacity, end - first);
    load_span(in, first, count, [&](int64 k, auto values) SPRY_LAMBDA { loaded[k] = values; });
    for (int64 k = 0; k < count; k++) {
      if (Word(loaded[k].v0) < Word(entries)) {
        target[loaded[k].v0] = combined<rule>(target[loaded[k].v0], value_of<rule, T>(loaded[k]));
      }
    }
  }
}

// An item of an assignment is a value. Any other rule has just one item.
template <Rule rule, class T, class In>
SPRY_FN void directly(Items items, In in, int64 count, int64 entries, T *target) {
  combine_into<rule>(target, entries, in, items.begin, rule == Assign ? items.end : count);
}

// An item is first a split of the values, which has a table of its own, and then an entry of all the tables.
template <Rule rule, class T, class Sum, class In>
SPRY_FN void through_tables(Items items, In in, int64 count, int64 entries, T *target, int64 splits, bool merges,
                            Sum *tables) {
  const int64 share = (count + splits - 1) / splits;
  for (int64 item = items.begin; item < items.end; item++) {
    if (merges) {
      T sum = T(0);
      for (int64 split = 0; split < splits; split++) sum = T(sum + T(tables[split * entries + item]));
      if (sum != T(0)) target[item] = T(target[item] + sum);
    } else {
      for (int64 k = 0; k < entries; k++) tables[item * entries + k] = Sum(0);
      combine_into<rule>(tables + item * entries, entries, in, item * share, least(count, (item + 1) * share));
    }
  }
}

}  // namespace spry::scatter
