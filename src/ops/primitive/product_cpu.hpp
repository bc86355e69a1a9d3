// An item is a tile of one product. A row of it is summed in vectors of `width`, whatever part of that it really has.
namespace spry::product {

template <class Sum, int width, class Left, class Right, class Out>
SPRY_FN void tiles(Items items, Left left, Right right, Out out, int64, int64 rows, int64 columns, int64 depth, int64 tiles_down,
                   int64 tiles_across) {
  constexpr int64 height = 32, step = 256 / sizeof(Sum);
  Sum from_left[height * step], from_right[(step + 1) * width] = {}, sums[height][width], packed[(height + 1) * width];
  int64 across = items.begin % tiles_across, down = items.begin / tiles_across % tiles_down, matrix = items.begin / tiles_across / tiles_down;
  for (int64 item = items.begin; item < items.end; item++) {
    const int64 top = down * height, side = across * width;
    const int64 live_rows = least(rows - top, height), live_columns = least<int64>(columns - side, width);
    for (int64 term = 0; term < depth; term += step) {
      const int64 terms = least(depth - term, step);
      load_patch(left, {(matrix * rows + top) * depth + term, live_rows, terms, depth}, [&](int64 k, auto loaded) SPRY_LAMBDA {
        from_left[k] = Sum(loaded.v0);
      });
      load_patch(right, {(matrix * depth + term) * columns + side, terms, live_columns, columns}, [&](int64 k, auto loaded) SPRY_LAMBDA {
        from_right[k] = Sum(loaded.v0);
      });
      for (int64 row = 0; row < live_rows; row++) {
        Sum line[width];
        for (int k = 0; k < width; k++) line[k] = term == 0 ? Sum(0) : sums[row][k];
        for (int64 t = 0; t < terms; t++) {
          const Sum factor = from_left[row * terms + t], *const others = from_right + t * live_columns;
          SPRY_IN_VECTORS for (int k = 0; k < width; k++) line[k] = multiply_add(factor, others[k], line[k]);
        }
        // The next row overwrites what this one has past its end.
        __builtin_memcpy(term + step < depth ? sums[row] : packed + row * live_columns, line, sizeof line);
      }
    }
    store_patch(out, {(matrix * rows + top) * columns + side, live_rows, live_columns, columns}, [&](int64 k) SPRY_LAMBDA {
      return typename Out::Values{ValueOf<Out>(packed[k])};
    });
    if (++across < tiles_across) continue;
    across = 0;
    if (++down == tiles_down) down = 0, matrix++;
  }
}

}  // namespace spry::product
