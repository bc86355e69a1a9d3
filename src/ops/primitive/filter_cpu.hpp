// An item is a tile of outputs, whose inputs are gathered in the first-level cache for a few taps at a time.
namespace spry::filter {

template <class Sum> constexpr int64 tile_size = 8192 / sizeof(Sum);
// So many sums stay in registers while the taps go by. A tile's arrays have room for that many more.
template <class Sum> constexpr int64 block_size = 4 * vector_bytes / sizeof(Sum);

// Adds to `count` sums the products of each tap with the inputs that lie `apart` further on for each.
template <class Sum, class Tap>
SPRY_FN void slide(Sum *sums, int64 count, const Sum *inputs, int64 apart, const Tap *taps, int64 tap_step,
                   int64 tap_count) {
  for (int64 first = 0; first < count; first += block_size<Sum>) {
    Sum block[block_size<Sum>];
    __builtin_memcpy(block, sums + first, sizeof block);
    for (int64 t = 0; t < tap_count; t++) {
      const Tap tap = taps[t * tap_step];
      const Sum *const shifted = inputs + first + t * apart;
      SPRY_IN_VECTORS for (int k = 0; k < block_size<Sum>; k++) block[k] += tap * shifted[k];
    }
    __builtin_memcpy(sums + first, block, sizeof block);
  }
}

// Gathers `count` positions from `first` on, of one row of an image.
template <class Sum, class Tap, class In>
SPRY_FN void stage(const Shape<Tap> &shape, In in, int64 image, int64 row, int64 first, int64 count, Sum *to) {
  row = shape.within(row, shape.input_rows);
  for (int64 k = 0; k < count;) {
    const int64 source = row < 0 ? -1 : shape.within(first + k, shape.input_columns);
    const int64 length = source >= 0 && source == first + k ? least(count - k, shape.input_columns - source) : 1;
    Sum *const place = to + k;
    *place = shape.template outside<Sum>();
    if (source >= 0) {
      load_span(in, (image * shape.input_rows + row) * shape.input_columns + source, length,
                [&](int64 at, auto values) SPRY_LAMBDA { place[at] = Sum(values.v0); });
    }
    k += length;
  }
}

// Calls `add(sums, count, image, row, left, taps)` for each tile and each row of taps.
template <class Sum, class Tap, class Out, class Add>
SPRY_FN void for_each_tile(Items items, const Shape<Tap> &shape, Out out, Add add) {
  Sum sums[tile_size<Sum> + block_size<Sum>];
  for (int64 item = items.begin; item < items.end; item++) {
    const int64 line = item / shape.tiles, image = line / shape.rows, left = item % shape.tiles * shape.tile;
    const int64 count = least(shape.columns - left, shape.tile);
    for (int64 k = 0; k < count + block_size<Sum>; k++) sums[k] = Sum(0);
    for (int64 tap_row = 0; tap_row < shape.tap_rows; tap_row++) {
      add(sums, count, image, line - image * shape.rows + tap_row - shape.top, left,
          shape.taps + image * shape.batch_step + tap_row * shape.row_step);
    }
    store_span(out, line * shape.columns + left, count,
               [&](int64 k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(sums[k])}; });
  }
}

// Inputs and taps are dealt to `down` phases, each of which is a filter that skips nothing.
template <class Sum, class Tap, int down, class In, class Out, class... Numbers>
SPRY_FN void along(Items items, In in, Out out, Numbers... numbers) {
  const Shape<Tap> shape = {numbers...};
  constexpr int64 held_taps = tile_size<Sum> / 2, room = tile_size<Sum> + held_taps + block_size<Sum>;
  Sum inputs[room] = {}, dealt[down > 1 ? room : 1] = {};
  for_each_tile<Sum>(
      items, shape, out, [&](Sum *sums, int64 count, int64 image, int64 row, int64 left, const Tap *taps) SPRY_LAMBDA {
        for (int64 first = 0; first < shape.tap_columns; first += held_taps) {
          const int64 tap_count = least(shape.tap_columns - first, held_taps);
          stage(shape, in, image, row, left * down + first - shape.left, (count - 1) * down + tap_count, inputs);
          for (int64 phase = 0; phase < least<int64>(down, tap_count); phase++) {
            const int64 in_phase = (tap_count - phase + down - 1) / down;
            for (int64 k = 0; down > 1 && k < count + in_phase - 1; k++) dealt[k] = inputs[k * down + phase];
            slide(sums, count, down > 1 ? dealt : inputs, 1, taps + (first + phase) * shape.column_step,
                  down * shape.column_step, in_phase);
          }
        }
      });
}

// Any rates.
template <class Sum, class Tap, class In, class Out, class... Numbers>
SPRY_FN void resample(Items items, In in, Out out, Numbers... numbers) {
  const Shape<Tap> shape = {numbers...};
  Sum inputs[tile_size<Sum>];
  const int64 whole_step = shape.down / shape.up, rest_step = shape.down % shape.up;
  const int64 tap_step = shape.up * shape.column_step;
  const int64 whole_taps = shape.tap_columns / shape.up, longer_phases = shape.tap_columns % shape.up;
  for_each_tile<Sum>(
      items, shape, out, [&](Sum *sums, int64 count, int64 image, int64 row, int64 left, const Tap *taps) SPRY_LAMBDA {
        // An output's first input, which meets the tap `phase`.
        int64 source = -floor_divide(shape.left - left * shape.down, shape.up),
              phase = source * shape.up - left * shape.down + shape.left;
        const int64 end =
            floor_divide((left + count - 1) * shape.down - shape.left + shape.tap_columns - 1, shape.up) + 1;
        int64 held_first = source, held_end = source;
        for (int64 k = 0; k < count; k++) {
          const int64 terms = whole_taps + (phase < longer_phases);
          for (int64 done = 0; done < terms;) {
            const int64 next = source + done, wanted = least(terms - done, tile_size<Sum>);
            if (next < held_first || next + wanted > held_end) {
              held_first = next, held_end = least(end, next + tile_size<Sum>);
              stage(shape, in, image, row, held_first, held_end - held_first, inputs);
            }
            const Tap *const tap = taps + phase * shape.column_step + done * tap_step;
            const Sum *const input = inputs + (next - held_first);
            // Four sums hide the latency of the additions.
            Sum part[4] = {Sum(0), Sum(0), Sum(0), Sum(0)};
            int64 t = 0;
            for (; t + 4 <= wanted; t += 4) {
              for (int u = 0; u < 4; u++) part[u] += tap[(t + u) * tap_step] * input[t + u];
            }
            for (; t < wanted; t++) part[0] += tap[t * tap_step] * input[t];
            sums[k] += (part[0] + part[1]) + (part[2] + part[3]);
            done += wanted;
          }
          source += whole_step, phase -= rest_step;
          if (phase < 0) source++, phase += shape.up;
        }
      });
}

// The taps are one column. A tile has `tile` columns, and its rows follow one another as one line.
template <class Sum, class Tap, class In, class Out, class... Numbers>
SPRY_FN void across(Items items, In in, Out out, Numbers... numbers) {
  const Shape<Tap> shape = {numbers...};
  constexpr int64 capacity = 2 * tile_size<Sum>;
  Sum sums[capacity + block_size<Sum>], inputs[2 * capacity + block_size<Sum>] = {};
  const int64 strips = (shape.columns + shape.tile - 1) / shape.tile, height = capacity / shape.tile;
  for (int64 item = items.begin; item < items.end; item++) {
    const int64 left = item % strips * shape.tile, top = item / strips % shape.tiles * height;
    const int64 image = item / strips / shape.tiles;
    const int64 width = least(shape.columns - left, shape.tile), rows = least(shape.rows - top, height);
    for (int64 k = 0; k < rows * width + block_size<Sum>; k++) sums[k] = Sum(0);
    for (int64 first = 0; first < shape.tap_rows; first += height) {
      const int64 tap_count = least(shape.tap_rows - first, height);
      for (int64 row = 0; row < rows + tap_count - 1; row++) {
        stage(shape, in, image, top + first + row - shape.top, left, width, inputs + row * width);
      }
      slide(sums, rows * width, inputs, width, shape.taps + first * shape.row_step, shape.row_step, tap_count);
    }
    store_patch(out, {(image * shape.rows + top) * shape.columns + left, rows, width, shape.columns},
                [&](int64 k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(sums[k])}; });
  }
}

}  // namespace spry::filter
