// The check that src/codegen/subscripts.rs puts into each subscript that holds a comma operator.
namespace spry {
template <class T, class = void> constexpr bool is_raw_argument = false;
template <class T> constexpr bool is_raw_argument<T, typename T::RawArgument> = true;
}  // namespace spry

template <class T> SPRY_FN constexpr void spry_one_index(const T &) {
  static_assert(!spry::is_raw_argument<T>,
                "a raw argument takes one index, and the comma in m[row, column] would drop the row: write "
                "m(row, column), m[row * m.shape()[1] + column], or an array of coordinates: "
                "ptrdiff_t at[] = {row, column}; m[at]");
}
