// A filter's inputs pass through shared memory. Each thread has a run of outputs, and slides a window of inputs along
// in registers, so that one load serves the whole run. No tap is padded with zeros, which would spread a NaN.
namespace spry::filter {

// The inputs lie `apart`. The window's registers take turns, so nothing is moved.
template <int run, int apart, class Sum, class Tap>
SPRY_FN void slide(Sum (&sums)[run], const Sum *inputs, const Tap *taps, int count) {
  Sum window[run];
  SPRY_UNROLL for (int k = 0; k + 1 < run; k++) window[k] = inputs[k * apart];
  const auto add_tap = [&](int turn) SPRY_LAMBDA {
    window[(turn + run - 1) % run] = inputs[(turn + run - 1) * apart];
    const Tap tap = taps[turn];
    SPRY_UNROLL for (int k = 0; k < run; k++) sums[k] += tap * window[(turn + k) % run];
  };
  constexpr int rounds_at_once = run > 1 ? 1 : 4;
  _Pragma("unroll rounds_at_once") for (; count >= run; count -= run, inputs += run * apart, taps += run) {
    SPRY_UNROLL for (int turn = 0; turn < run; turn++) add_tap(turn);
  }
  SPRY_UNROLL for (int turn = 0; turn + 1 < run; turn++) {
    if (turn >= count) break;
    add_tap(turn);
  }
}

// Hands `put(k, value)` the `count` positions from `first` on, of a line of `length` elements that lie `step` apart. A
// line that starts below 0 is all constant.
template <int team, class Sum, class Tap, class In, class Put>
SPRY_FN void stage(const Shape<Tap> &shape, In in, int member, int64 line, int64 length, int64 step, int64 first,
                   int count, Put put) {
  const int begin = line < 0 ? count : int(least<int64>(most<int64>(-first, 0), count));
  const int end = int(most<int64>(least<int64>(length - first, count), begin));
  load_span<team>(
      in, member, line + (first + begin) * step, end - begin,
      [&](int k, auto values) SPRY_LAMBDA { put(begin + k, Sum(values.v0)); }, step);
  _Pragma("unroll 1") for (int edge = member; edge < count - (end - begin); edge += team) {
    const int k = edge < begin ? edge : edge + end - begin;
    const int64 source = line < 0 ? -1 : shape.within(first + k, length);
    Sum value = shape.template outside<Sum>();
    load<1>(in, [&](int, int64 &index) SPRY_LAMBDA { return index = line + source * step, source >= 0; },
            [&](int, auto values) SPRY_LAMBDA { value = Sum(values.v0); });
    put(k, value);
  }
}

// Where a row of the input starts, or -1 if it is all constant.
template <class Tap> SPRY_FN int64 line_of(const Shape<Tap> &shape, int64 image, int64 row) {
  row = shape.within(row, shape.input_rows);
  return row < 0 ? -1 : (image * shape.input_rows + row) * shape.input_columns;
}

// A warp takes a tile of one row, and `tile` counts the rows. Inputs and taps are dealt to `down` phases, each of which
// is a filter that skips nothing.
template <class Sum, class Tap, int run, int down, class In, class Out, class... Numbers>
SPRY_FN void along(In in, Out out, Numbers... numbers) {
  const Shape<Tap> shape = {numbers...};
  constexpr int warps = 4, outputs = 32 * run, phase_taps = down == 1 ? 128 : 32;
  constexpr int pitch = outputs + phase_taps + (down > 1 ? 31 / down + 1 : 0);
  const int lane = thread_index() % 32, warp = thread_index() / 32;
  Sum *const inputs = shared_array<Sum, warps * down * pitch>() + warp * down * pitch;
  Tap *const taps = shared_array<Tap, warps * down * phase_taps, Tap>() + warp * down * phase_taps;
  int64 tile = int64(block_index()) * warps + warp, line = 0, image = 0;
  if (shape.tile > 1) {
    line = tile / shape.tiles, tile -= line * shape.tiles, image = shape.rows > 1 ? line / shape.rows : line;
  }
  if (line >= shape.tile || tile >= shape.tiles) return;
  const int live = int(least<int64>(shape.columns - tile * outputs, outputs));

  Sum sums[run];
  SPRY_UNROLL for (int k = 0; k < run; k++) sums[k] = Sum(0);
  _Pragma("unroll 1") for (int64 tap_row = 0; tap_row < shape.tap_rows; tap_row++) {
    const int64 source = line_of(shape, image, line - image * shape.rows + tap_row - shape.top);
    const Tap *const given = shape.taps + image * shape.batch_step + tap_row * shape.row_step;
    _Pragma("unroll 1") for (int64 first = 0; first < shape.tap_columns; first += down * phase_taps) {
      const int count = int(least<int64>(shape.tap_columns - first, down * phase_taps));
      _Pragma("unroll 4") for (unsigned k = lane; k < count; k += 32) {
        taps[k % down * phase_taps + k / down] = given[(first + k) * shape.column_step];
      }
      stage<32, Sum>(shape, in, lane, source, shape.input_columns, 1, tile * outputs * down + first - shape.left,
                     (live - 1) * down + count,
                     [&](unsigned k, Sum value) SPRY_LAMBDA { inputs[k % down * pitch + k / down] = value; });
      warp_barrier();
      _Pragma("unroll 1") for (int phase = 0; phase < least(down, count); phase++) {
        slide<run, 1>(sums, inputs + phase * pitch + lane * run, taps + phase * phase_taps,
                      (count - phase + down - 1) / down);
      }
      warp_barrier();
    }
  }
  SPRY_UNROLL for (int k = 0; k < run; k++) inputs[lane * run + k] = sums[k];
  warp_barrier();
  store_span<32>(out, lane, line * shape.columns + tile * outputs, live,
                 [&](int k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(inputs[k])}; });
}

// The taps are one column. A block takes 32 columns, and `tile` counts those of all the images.
template <class Sum, class Tap, int run, class In, class Out, class... Numbers>
SPRY_FN void across(In in, Out out, Numbers... numbers) {
  const Shape<Tap> shape = {numbers...};
  constexpr int warps = 8, held_taps = 32;
  const int lane = thread_index() % 32, warp = thread_index() / 32;
  Sum *const inputs = shared_array<Sum, (warps * run + held_taps) * 32>() + lane;
  Tap *const taps = shared_array<Tap, held_taps, Tap>();
  const unsigned strips = unsigned((shape.tile + 31) / 32);
  const int64 line = int64(block_index() % strips) * 32 + lane, top = int64(block_index() / strips) * warps * run;
  const int64 image = line < shape.columns ? 0 : line / shape.columns, column = line - image * shape.columns;
  const int64 source = line < shape.tile ? image * shape.input_rows * shape.columns + column : -1;
  const int live = int(least<int64>(shape.rows - top, warps * run));

  Sum sums[run];
  SPRY_UNROLL for (int k = 0; k < run; k++) sums[k] = Sum(0);
  _Pragma("unroll 1") for (int64 first = 0; first < shape.tap_rows; first += held_taps) {
    const int count = int(least<int64>(shape.tap_rows - first, held_taps));
    if (first > 0) barrier();
    if (thread_index() < count) taps[thread_index()] = shape.taps[(first + thread_index()) * shape.row_step];
    stage<warps, Sum>(shape, in, warp, source, shape.input_rows, shape.columns, top + first - shape.top,
                      live - 1 + count, [&](int k, Sum value) SPRY_LAMBDA { inputs[k * 32] = value; });
    barrier();
    slide<run, 32>(sums, inputs + warp * run * 32, taps, count);
  }
  const int64 start = (image * shape.rows + top + warp * run) * shape.columns + column;
  store<run>(
      out,
      [&](int k, int64 &index) SPRY_LAMBDA {
        return index = start + k * shape.columns, source >= 0 && warp * run + k < live;
      },
      [&](int k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(sums[k])}; });
}

// Any rates. A thread takes one output, and reads its taps where they are.
template <class Sum, class Tap, class In, class Out, class... Numbers>
SPRY_FN void resample(In in, Out out, Numbers... numbers) {
  const Shape<Tap> shape = {numbers...};
  constexpr int threads = 256, held = 16384 / sizeof(Sum);
  Sum *const inputs = shared_array<Sum, held>(), sum = Sum(0);
  const int64 line = block_index() / unsigned(shape.tiles), image = line / shape.rows;
  const int64 left = block_index() % unsigned(shape.tiles) * int64(threads);
  const int live = int(least<int64>(shape.columns - left, threads));
  // An output takes the inputs from `first_of` up to `end_of`.
  const auto first_of = [&](int64 column) SPRY_LAMBDA {
    return -floor_divide(shape.left - column * shape.down, shape.up);
  };
  const auto end_of = [&](int64 column) SPRY_LAMBDA {
    return floor_divide(column * shape.down - shape.left + shape.tap_columns - 1, shape.up) + 1;
  };
  const int64 column = left + thread_index(), own_first = first_of(column), own_end = end_of(column);
  const int64 end = end_of(left + live - 1);
  for (int64 tap_row = 0; tap_row < shape.tap_rows; tap_row++) {
    const int64 source = line_of(shape, image, line - image * shape.rows + tap_row - shape.top);
    const Tap *const taps = shape.taps + image * shape.batch_step + tap_row * shape.row_step;
    for (int64 first = first_of(left); first < end; first += held) {
      const int count = int(least<int64>(end - first, held));
      barrier();
      stage<threads, Sum>(shape, in, thread_index(), source, shape.input_columns, 1, first, count,
                          [&](int k, Sum value) SPRY_LAMBDA { inputs[k] = value; });
      barrier();
      const int from = int(least<int64>(most<int64>(own_first - first, 0), count));
      const int to = int(most<int64>(least<int64>(own_end - first, count), 0));
      const Tap *tap = taps + ((first + from) * shape.up - column * shape.down + shape.left) * shape.column_step;
      _Pragma("unroll 4") for (int k = from; k < to; k++, tap += shape.up * shape.column_step) sum += *tap * inputs[k];
    }
  }
  store<1>(
      out, [&](int, int64 &index) SPRY_LAMBDA { return index = line * shape.columns + column, thread_index() < live; },
      [&](int) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(sum)}; });
}

}  // namespace spry::filter
