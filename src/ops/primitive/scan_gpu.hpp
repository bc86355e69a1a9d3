// A scan in one pass. Each thread takes a run of one line's elements twice: for their total, and then for the results.
namespace spry::scan {

// Rows that follow one another are taken as one long line, which starts afresh where a row does. So rows of any length
// fill the tiles, which pass through shared memory to let each thread have a run.
template <int run, class Text, class In, class Out>
SPRY_FN void along(Text text, In in, Out out, int64 count, int64 length, Word *entries, typename Text::Sum *spill) {
  typedef typename Text::Sum Sum;
  union Staged {
    typename In::Values inputs;
    typename Out::Values outputs;
  };
  constexpr int tile_size = threads * run, unrolled = sizeof(Sum) <= 8 ? run : 1;
  Room<Staged, 1> only;
  const auto staged = [&](int k) SPRY_LAMBDA -> Staged & {
    if constexpr (run == 1) return only.at[0];
    else return shared_array<Staged, tile_size>()[k];
  };
  const int64 tile_start = int64(block_index()) * tile_size;
  const int in_tile = int(least<int64>(count - tile_start, tile_size)), own = thread_index() * run;
  load_span<threads>(in, thread_index(), tile_start, in_tile,
                     [&](int k, auto values) SPRY_LAMBDA { staged(k).inputs = values; });

  const int64 tile_row = tile_start / length, tile_column = tile_start - tile_row * length;
  // A division of 32 bits is much the quicker, and serves wherever a row may start twice in a tile.
  const int64 past = tile_column + own;
  const int rows_on = length > tile_size ? past >= length : int(past) / int(length);
  const int64 first_column = past - rows_on * length;
  const int live = least(run, in_tile - own), period = int(least<int64>(length, run));
  const int first_start = first_column == 0 ? 0 : int(least<int64>(length - first_column, run));
  barrier();

  text.run([&](auto map, Sum identity, auto combine, auto post) SPRY_LAMBDA {
    // Gives the column of the run's last element.
    const auto fold = [&](Sum &sum, auto visit) SPRY_LAMBDA {
      int64 row = tile_row + rows_on - (first_column == 0), column = first_column - 1;
      int next_start = first_start;
      _Pragma("unroll unrolled") for (int k = 0; k < run; k++) {
        if (k >= live) break;
        const bool starts = k == next_start;
        next_start += starts ? period : 0;
        row += starts;
        column = starts ? 0 : column + 1;
        const Sum value = staged(own + k).inputs.spread([&](auto &...x) SPRY_LAMBDA { return map(row, column, x...); });
        sum = starts ? value : combine(sum, value);
        visit(k, row);
      }
    };
    Sum sum = identity;
    fold(sum, [](int, int64) {});
    const Team<Sum> team(8, spill);
    const bool starts_a_row = first_start < run;
    team.accumulate(sum, starts_a_row ? 0 : unsigned(least<int64>(first_column + run - 1, own + run - 1)) / run,
                    combine);

    sum = team.worker > 0 ? team.of(team.worker - 1) : identity;
    const Chain<Sum> chain = {entries, 1, (count + tile_size - 1) / tile_size};
    const bool continues = tile_column > 0 && tile_column + tile_size <= length;
    const Sum before =
        look_back(team, chain, block_index(), (tile_start - tile_column) / tile_size, continues, identity, combine);
    if (first_column > own) sum = combine(before, sum);
    fold(sum, [&](int k, int64 row) SPRY_LAMBDA {
      typename Out::Values outputs = {};
      outputs.spread([&](auto &...y) SPRY_LAMBDA { post(sum, row, y...); });
      staged(own + k).outputs = outputs;
    });
  });
  barrier();
  store_span<threads>(out, thread_index(), tile_start, in_tile, [&](int k) SPRY_LAMBDA { return staged(k).outputs; });
}

// Neighbouring threads take neighbouring lines, whose elements lie `inner` apart. A block is a strip of lines.
template <int run, class Text, class In, class Out>
SPRY_FN void across(Text text, In in, Out out, int64 lines, int64 length, int64 inner, int64 worker_bits, int64 strips,
                    int64 tiles, Word *entries, typename Text::Sum *spill) {
  typedef typename Text::Sum Sum;
  const Team<Sum> team(unsigned(worker_bits), spill);
  const unsigned tile = block_index() / unsigned(strips), strip = block_index() % unsigned(strips);
  const int64 line = int64(strip) * team.apart + (thread_index() & (team.apart - 1));
  const int64 first = ((int64(tile) << worker_bits) + team.worker) * run, outer = line < inner ? 0 : line / inner;
  const int64 start = line + (outer * (length - 1) + first) * inner;
  const int live = line < lines ? int(most<int64>(least<int64>(length - first, run), 0)) : 0;
  const auto place = [&](int k, int64 &index) SPRY_LAMBDA { return index = start + k * inner, k < live; };
  typename In::Values inputs[run];
  load<run>(in, place, [&](int k, auto values) SPRY_LAMBDA { inputs[k] = values; });

  text.run([&](auto map, Sum identity, auto combine, auto post) SPRY_LAMBDA {
    Sum sum = identity;
    const auto add = [&](int k) SPRY_LAMBDA {
      const Sum value = inputs[k].spread([&](auto &...x) SPRY_LAMBDA { return map(line, first + k, x...); });
      sum = k == 0 && first == 0 ? value : combine(sum, value);
    };
    SPRY_UNROLL for (int k = 0; k < run; k++) {
      if (k < live) add(k);
    }
    team.accumulate(sum, team.worker, combine);
    sum = team.worker > 0 ? team.of(team.worker - 1) : identity;
    const Chain<Sum> chain = {line < lines ? entries + line : nullptr, lines, tiles};
    const Sum before = look_back(team, chain, tile, 0, tile > 0, identity, combine);
    if (tile > 0) sum = combine(before, sum);
    store<run>(out, place, [&](int k) SPRY_LAMBDA {
      typename Out::Values outputs = {};
      add(k);
      outputs.spread([&](auto &...y) SPRY_LAMBDA { post(sum, line, y...); });
      return outputs;
    });
  });
}

}  // namespace spry::scan
