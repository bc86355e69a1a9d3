// A filter's geometry, as filter.rs defines it, and what lies beyond an array's edges.
namespace spry::filter {

enum Boundary { constant, nearest, mirror, reflect, wrap };

template <class Tap> struct Shape {
  int64 input_rows, input_columns, rows, columns, tap_rows, tap_columns, top, left, up, down, boundary, constant_bits;
  int64 batch_step, row_step, column_step, tile, tiles;
  const Tap *taps;

  template <class Sum> SPRY_FN Sum outside() const { return Sum(reinterpreted<double>(constant_bits)); }

  // The position that stands for any other along an axis of length n, or -1 for the constant.
  SPRY_FN int64 within(int64 position, int64 n) const {
    if (Word(position) < Word(n)) return position;
    if (boundary == constant) return -1;
    if (boundary == nearest || n == 1) return position < 0 ? 0 : n - 1;
    const int64 period = boundary == wrap ? n : boundary == mirror ? 2 * n - 2 : 2 * n;
    position %= period;
    if (position < 0) position += period;
    return position < n ? position : period - position - (boundary == reflect);
  }
};

SPRY_FN int64 floor_divide(int64 a, int64 b) { return a >= 0 ? a / b : -((b - 1 - a) / b); }

}  // namespace spry::filter
