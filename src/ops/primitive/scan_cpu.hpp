// A scan of a strip of `width` lines at a time, whose elements lie `inner` apart. A line is cut into splits of `span`
// elements, and each result joins what came before its split with the running value within it.
//
// An item is a strip, or if there are `totals`, one split of a strip. A first pass then finds those.
namespace spry::scan {

template <class T> constexpr int64 held = most<int64>(8192 / sizeof(T), 1);

template <bool along, class Text, class In, class Out>
SPRY_FN void lines(Items items, Text text, In in, Out out, int64 length, int64 inner, int64 width, int64 span,
                   bool finds_totals, typename Text::Sum *totals) {
  typedef typename Text::Sum Sum;
  constexpr int64 capacity = least(held<typename In::Values>, held<typename Out::Values>);
  const int64 strips = (inner + width - 1) / width, splits = (length + span - 1) / span;
  if (!totals) items = {items.begin * splits, items.end * splits};
  typename In::Values inputs[capacity];
  typename Out::Values outputs[capacity];

  text.run([&](auto map, Sum identity, auto combine, auto post) SPRY_LAMBDA {
    Room<Sum, along ? 1 : held<Sum>> before, running;
    int64 split = items.begin % splits, strip = items.begin / splits % strips, outer = items.begin / splits / strips;
    for (int64 item = items.begin; item < items.end; item++) {
      const int64 left = strip * width, columns = along ? 1 : least(width, inner - left);
      const int64 first_line = outer * inner + left;
      const auto totals_of = [&](int64 split) SPRY_LAMBDA { return totals + (outer * splits + split) * inner + left; };
      if (item == items.begin && !finds_totals) {
        for (int64 earlier = 0; earlier < split; earlier++) {
          for (int64 k = 0; k < columns; k++) {
            before.at[k] = earlier == 0 ? totals_of(0)[k] : combine(before.at[k], totals_of(earlier)[k]);
          }
        }
      }

      const int64 top = split * span, bottom = least(top + span, length), rows_held = capacity / columns;
      for (int64 first = top; first < bottom; first += rows_held) {
        const Patch patch = {(outer * length + first) * inner + left, least(rows_held, bottom - first), columns,
                             along ? 1 : inner};
        load_patch(in, patch, [&](int64 k, auto values) SPRY_LAMBDA { inputs[k] = values; });
        const auto fold = [&](auto visit) SPRY_LAMBDA {
          const auto take_row = [&](int64 row, auto join) SPRY_LAMBDA {
            for (int64 k = 0; k < columns; k++) {
              const auto mapped = [&](auto &...x) SPRY_LAMBDA { return map(first_line + k, first + row, x...); };
              running.at[k] = join(running.at[k], inputs[row * columns + k].spread(mapped));
              visit(row * columns + k, k);
            }
          };
          if (first == top) take_row(0, [](const Sum &, Sum value) SPRY_LAMBDA { return value; });
          for (int64 row = first == top; row < patch.rows; row++) take_row(row, combine);
        };
        const auto deliver = [&](int64 place, int64 k, Sum sum) SPRY_LAMBDA {
          outputs[place] = {};
          outputs[place].spread([&](auto &...y) SPRY_LAMBDA { post(sum, first_line + k, y...); });
        };
        if (finds_totals) fold([](int64, int64) SPRY_LAMBDA {});
        else if (split == 0) fold([&](int64 place, int64 k) SPRY_LAMBDA { deliver(place, k, running.at[k]); });
        else fold([&](int64 place, int64 k) SPRY_LAMBDA { deliver(place, k, combine(before.at[k], running.at[k])); });
        if (!finds_totals) store_patch(out, patch, [&](int64 k) SPRY_LAMBDA { return outputs[k]; });
      }

      for (int64 k = 0; k < columns; k++) {
        if (finds_totals) totals_of(split)[k] = running.at[k];
        else before.at[k] = split == 0 ? running.at[k] : combine(before.at[k], running.at[k]);
      }
      if (++split < splits) continue;
      split = 0;
      if (++strip == strips) strip = 0, outer++;
    }
  });
}

}  // namespace spry::scan
