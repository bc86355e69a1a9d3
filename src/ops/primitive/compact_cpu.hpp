// An item is a piece. A first pass counts what each but the last keeps.
namespace spry::compact {

template <class T, class In>
SPRY_FN void pack(Items items, In in, int64 count, int64 capacity, T *packed, int64 piece, bool is_counting,
                  int64 *counts) {
  constexpr int64 held = 1024;
  bool keeps[held];
  Room<T, held> values;
  int64 place = 0;
  for (int64 item = 0; item < items.begin && !is_counting; item++) place += counts[item];
  for (int64 item = items.begin; item < items.end; item++) {
    const int64 end = least(count, (item + 1) * piece);
    if (is_counting) counts[item] = 0;
    for (int64 first = item * piece; first < end && place < capacity; first += held) {
      const int64 live = least(held, end - first);
      unsigned kept = 0;
      if (is_counting) {
        load_span(in, first, live, [&](int64 k, auto loaded) SPRY_LAMBDA { keeps[k] = loaded.v0; });
        for (int64 k = 0; k < live; k++) kept += keeps[k];
        counts[item] += kept;
        continue;
      }
      load_span(in, first, live, [&](int64 k, auto loaded) SPRY_LAMBDA {
        keeps[k] = loaded.v0;
        values.at[k] = loaded.v1;
      });
      // A CPU could not foresee a branch here, so what is not kept is stored too, and then overwritten.
      for (int64 k = 0; k < live; kept += keeps[k++]) values.at[kept] = values.at[k];
      __builtin_memcpy(packed + place, values.at, least<int64>(kept, capacity - place) * sizeof(T));
      place += kept;
    }
  }
}

}  // namespace spry::compact
