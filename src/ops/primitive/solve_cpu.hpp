// A row of the matrix and the same row of `size` right-hand sides are updated together, as vectors.
namespace spry::solve {

template <int size, class Matrix, class Right, class Out>
SPRY_FN void eliminate(Items items, Matrix matrix, Right right, Out out, int64, int64 order, int64 sides,
                       int64 groups) {
  typedef ValueOf<Out> T;
  struct Row {
    T at[2 * size];
  } rows[size];
  T packed[2][size * (size + 1)] = {};
  for (int64 item = items.begin; item < items.end; item++) {
    const int64 system = item / groups, side = item % groups * size;
    const Patch patch = {system * order * sides + side, order, least<int64>(size, sides - side), sides};
    load_span(matrix, system * order * order, order * order,
              [&](int64 k, auto values) SPRY_LAMBDA { packed[0][k] = values.v0; });
    load_patch(right, patch, [&](int64 k, auto values) SPRY_LAMBDA { packed[1][k] = values.v0; });
    for (int64 row = 0; row < order; row++) {
      __builtin_memcpy(rows[row].at, packed[0] + row * order, size * sizeof(T));
      __builtin_memcpy(rows[row].at + size, packed[1] + row * patch.columns, size * sizeof(T));
    }

    bool is_singular = false;
    for (int64 k = 0; k < order; k++) {
      int64 best = k;
      for (int64 row = k + 1; row < order; row++) {
        best = size_of(rows[row].at[k]) > size_of(rows[best].at[k]) ? row : best;
      }
      const Row upper = rows[best];
      rows[best] = rows[k];
      rows[k] = upper;
      const T pivot = rows[k].at[k];
      is_singular |= pivot == T(0);
      for (int64 row = k + 1; row < order; row++) {
        const T factor = rows[row].at[k] / pivot;
        SPRY_IN_VECTORS for (int column = 0; column < 2 * size; column++) {
          rows[row].at[column] -= factor * upper.at[column];
        }
      }
    }
    for (int64 k = order - 1; k >= 0; k--) {
      T solution[size];
      const T pivot = is_singular ? T(1) * NAN : rows[k].at[k];
      SPRY_IN_VECTORS for (int column = 0; column < size; column++) {
        rows[k].at[size + column] = solution[column] = rows[k].at[size + column] / pivot;
      }
      for (int64 row = 0; row < k; row++) {
        const T factor = rows[row].at[k];
        SPRY_IN_VECTORS for (int column = 0; column < size; column++) {
          rows[row].at[size + column] -= factor * solution[column];
        }
      }
    }
    for (int64 row = 0; row < order; row++) {
      __builtin_memcpy(packed[1] + row * patch.columns, rows[row].at + size, size * sizeof(T));
    }
    store_patch(out, patch, [&](int64 k) SPRY_LAMBDA { return typename Out::Values{packed[1][k]}; });
  }
}

}  // namespace spry::solve
