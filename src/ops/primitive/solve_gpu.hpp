// A team of `size` lanes takes one system, padded with the identity. Each lane has a column of the matrix and one of
// the right-hand sides in registers.
namespace spry::solve {

constexpr int threads = 128;

template <int size, class Matrix, class Right, class Out>
SPRY_FN void eliminate(Matrix matrix, Right right, Out out, int64 batch, int64 order, int64 sides, int64 groups) {
  typedef ValueOf<Out> T;
  const int member = thread_index() % size;
  const unsigned first_lane = thread_index() - member;
  int64 system = (int64(block_index()) * threads + thread_index()) / size, side = member;
  if (groups > 1) side += system % groups * size, system /= groups;
  const int rows = system < batch ? int(order) : 0;

  T a[size], b[size];
  SPRY_UNROLL for (int row = 0; row < size; row++) a[row] = T(row == member), b[row] = T(0);
  load<size>(
      matrix,
      [&](int row, int64 &index) SPRY_LAMBDA {
        return index = (system * order + row) * order + member, row < rows && member < rows;
      },
      [&](int row, auto values) SPRY_LAMBDA { a[row] = values.v0; });
  const auto place = [&](int row, int64 &index) SPRY_LAMBDA {
    return index = (system * order + row) * sides + side, row < rows && side < sides;
  };
  load<size>(right, place, [&](int row, auto values) SPRY_LAMBDA { b[row] = values.v0; });

  bool is_singular = false;
  SPRY_UNROLL for (int k = 0; k < size; k++) {
    if (k >= order) break;
    unsigned best = k;
    auto best_size = size_of(a[k]);
    SPRY_UNROLL for (int row = k + 1; row < size; row++) {
      if (size_of(a[row]) > best_size) best = row, best_size = size_of(a[row]);
    }
    best = shuffle(best, first_lane + k);
    SPRY_UNROLL for (int row = k + 1; row < size; row++) {
      const T upper_a = a[k], upper_b = b[k];
      if (row == best) a[k] = a[row], a[row] = upper_a, b[k] = b[row], b[row] = upper_b;
    }
    // Each lane divides for one row, and all then share the quotients.
    const T pivot = from_lane(a[k], first_lane + k);
    T own = T(0);
    SPRY_UNROLL for (int row = k + 1; row < size; row++) {
      const T below = from_lane(a[row], first_lane + k);
      if (row == member) own = below;
    }
    own = own / pivot;
    is_singular |= pivot == T(0);
    SPRY_UNROLL for (int row = k + 1; row < size; row++) {
      const T factor = from_lane(own, first_lane + row);
      if (row < order) a[row] -= factor * a[k], b[row] -= factor * b[k];
    }
  }
  SPRY_UNROLL for (int k = size - 1; k >= 0; k--) {
    if (k >= order) continue;
    b[k] = b[k] / from_lane(a[k], first_lane + k);
    SPRY_UNROLL for (int row = 0; row < k; row++) b[row] -= from_lane(a[row], first_lane + k) * b[k];
  }
  store<size>(out, place, [&](int row) SPRY_LAMBDA { return typename Out::Values{is_singular ? T(1) * NAN : b[row]}; });
}

}  // namespace spry::solve
