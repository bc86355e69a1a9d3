// An item is a tile of one product, or as many whole products as fit one. Rows are summed in vectors of `width`,
// whatever part of that they really have.
namespace spry::product {

// Neighbouring sums, which need no alignment.
template <class Sum, int count> struct Run {
  typedef Sum Vector __attribute__((vector_size(count * sizeof(Sum)), aligned(1)));
  Vector at;

  SPRY_FN void add(Sum factor, const Run &others) { at += factor * others.at; }
};

template <template <class> class Complex, class T, int count> struct Run<Complex<T>, count> {
  Complex<T> at[count];

  SPRY_FN void add(Complex<T> factor, const Run &others) {
    SPRY_IN_VECTORS for (int k = 0; k < count; k++) at[k] += factor * others.at[k];
  }
};

// Adds a product to `sums`, whose rows are `width` apart. It reads and writes up to three rows past the last.
template <int width, class Sum>
SPRY_FN void add_product(Sum *sums, bool is_first, const Sum *left, const Sum *right, int64 rows, int64 terms,
                         int64 columns) {
  constexpr int lanes = least<int>(width, vector_bytes / sizeof(Sum));
  typedef Run<Sum, lanes> Part;
  for (int64 row = 0; row < rows; row += 4) {
    for (int64 column = 0; column < columns; column += lanes) {
      Part four[4] = {};
      SPRY_WHOLLY_UNROLL for (int k = 0; k < 4; k++) {
        if (!is_first) four[k] = *(Part *)(sums + (row + k) * width + column);
      }
      for (int64 term = 0; term < terms; term++) {
        const Part others = *(const Part *)(right + term * columns + column);
        SPRY_WHOLLY_UNROLL for (int k = 0; k < 4; k++) four[k].add(left[(row + k) * terms + term], others);
      }
      SPRY_WHOLLY_UNROLL for (int k = 0; k < 4; k++) *(Part *)(sums + (row + k) * width + column) = four[k];
    }
  }
}

template <class Sum, int width, class Left, class Right, class Out>
SPRY_FN void tiles(Items items, Left left, Right right, Out out, int64, int64 rows, int64 columns, int64 depth,
                   int64 tiles_down, int64 tiles_across) {
  constexpr int64 height = 32, step = 256 / sizeof(Sum), lanes = least<int>(width, vector_bytes / sizeof(Sum));
  Sum from_left[(height + 3) * step] = {}, from_right[(step + 1) * width] = {};
  Sum sums[(height + 3) * width] = {}, packed[(height + 1) * width];
  const int64 tiles = tiles_down * tiles_across;
  const int64 together = tiles == 1 && depth <= step ? least(height / rows, step / depth) : 1;
  for (int64 item = items.begin; item < items.end; item += together) {
    const int64 matrix = tiles == 1 ? item : item / tiles, tile = item - matrix * tiles;
    const int64 down = tile == 0 ? 0 : tile / tiles_across, top = down * height;
    const int64 side = (tile - down * tiles_across) * width;
    const int64 live_rows = least(rows - top, height), live_columns = least<int64>(columns - side, width);
    const int64 count = least(together, items.end - item), all_rows = count * live_rows;
    for (int64 term = 0; term < depth; term += step) {
      const int64 terms = least(depth - term, step);
      const Patch of_left = {(matrix * rows + top) * depth + term, all_rows, terms, depth};
      const Patch of_right = {(matrix * depth + term) * columns + side, count * terms, live_columns, columns};
      load_patch(left, of_left, [&](int64 k, auto loaded) SPRY_LAMBDA { from_left[k] = Sum(loaded.v0); });
      load_patch(right, of_right, [&](int64 k, auto loaded) SPRY_LAMBDA { from_right[k] = Sum(loaded.v0); });
      for (int64 k = 0; k < count; k++) {
        add_product<width>(sums + k * live_rows * width, term == 0, from_left + k * live_rows * terms,
                           from_right + k * terms * live_columns, live_rows, terms, live_columns);
      }
    }
    // The next row overwrites what one has past its end.
    for (int64 row = 0; row < all_rows; row++) {
      for (int64 column = 0; column < live_columns; column += lanes) {
        *(Run<Sum, lanes> *)(packed + row * live_columns + column) = *(Run<Sum, lanes> *)(sums + row * width + column);
      }
    }
    const Patch of_out = {(matrix * rows + top) * columns + side, all_rows, live_columns, columns};
    store_patch(out, of_out, [&](int64 k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(packed[k])}; });
  }
}

}  // namespace spry::product
