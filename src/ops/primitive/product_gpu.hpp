// A team of threads takes a tile of one product, `step` terms at a time. Each thread has a run of one column's rows.
namespace spry::product {

constexpr int threads = 256;

// A team's share of a block of a matrix, which is zero past `rows` and `columns`.
template <class Sum, int height, int width, int team> struct Share {
  static constexpr int count = (height * width + team - 1) / team;
  Sum values[count];

  template <class Side> SPRY_FN Share(Side side, unsigned member, int64 corner, int64 pitch, int rows, int columns) {
    SPRY_UNROLL for (int k = 0; k < count; k++) values[k] = Sum(0);
    const auto place = [&](int k, int64 &index) SPRY_LAMBDA {
      const int row = (member + k * team) / width, column = (member + k * team) % width;
      return index = corner + row * pitch + column, row < rows && column < columns;
    };
    load<count>(side, place, [&](int k, auto loaded) SPRY_LAMBDA { values[k] = Sum(loaded.v0); });
  }

  SPRY_FN void put(Sum *shared, unsigned member, int row_step, int column_step) const {
    SPRY_UNROLL for (int k = 0; k < count; k++) {
      const unsigned at = member + k * team;
      if (at < height * width) shared[at / width * row_step + at % width * column_step] = values[k];
    }
  }
};

template <class Sum, int height, int width, int step, int run, class Left, class Right, class Out>
SPRY_FN void tiles(Left left, Right right, Out out, int64 batch, int64 rows, int64 columns, int64 depth,
                   int64 tiles_down, int64 tiles_across) {
  // The left block is kept turned, so that a thread's rows are neighbours. Its padding spreads that over the banks.
  constexpr int team = height * width / run, pitch = height + 4, room = step * (pitch + width);
  const unsigned member = thread_index() % team;
  Sum *const turned = shared_array<Sum, threads / team * room>() + thread_index() / team * room, *const straight =
                                                                                                     turned +
                                                                                                     step * pitch;
  int64 matrix = int64(block_index()) * (threads / team) + thread_index() / team, top = 0, side = 0;
  if (tiles_down * tiles_across > 1) {
    side = matrix % tiles_across * width;
    top = matrix / tiles_across % tiles_down * height;
    matrix /= tiles_across * tiles_down;
  }
  const int live_rows = matrix < batch ? int(least<int64>(rows - top, height)) : 0;
  const int live_columns = matrix < batch ? int(least<int64>(columns - side, width)) : 0;
  const int column = member % width, first_row = member / width * run;
  const auto meet = []() SPRY_LAMBDA { team > 32 ? barrier() : warp_barrier(); };

  Sum sums[run];
  SPRY_UNROLL for (int k = 0; k < run; k++) sums[k] = Sum(0);
  _Pragma("unroll 1") for (int64 term = 0; term < depth; term += step) {
    const int terms = int(least<int64>(depth - term, step));
    const Share<Sum, height, step, team> from_left(left, member, (matrix * rows + top) * depth + term, depth, live_rows,
                                                   terms);
    const Share<Sum, step, width, team> from_right(right, member, (matrix * depth + term) * columns + side, columns,
                                                   terms, live_columns);
    if (term > 0) meet();
    from_left.put(turned, member, 1, pitch);
    from_right.put(straight, member, width, 1);
    meet();
    SPRY_UNROLL for (int t = 0; t < step; t++) {
      struct alignas(16) Run {
        Sum at[run];
      };
      const Run factors = *(const Run *)(turned + t * pitch + first_row);
      SPRY_UNROLL for (int k = 0; k < run; k++) {
        sums[k] = multiply_add(factors.at[k], straight[t * width + column], sums[k]);
      }
    }
  }
  const int64 start = (matrix * rows + top + first_row) * columns + side + column;
  store<run>(
      out,
      [&](int k, int64 &index) SPRY_LAMBDA {
        return index = start + k * columns, first_row + k < live_rows && column < live_columns;
      },
      [&](int k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(sums[k])}; });
}

}  // namespace spry::product
