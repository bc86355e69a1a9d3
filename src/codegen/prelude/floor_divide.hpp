// CuPy's division that rounds down. A whole number divided by zero gives zero.
template <class... A> SPRY_FN spry::common_type<2, A...> _floor_divide(A... operands) {
  typedef spry::promoted<A...> T;
  const T both[] = {T(operands)...}, x = both[0], y = both[1];
  if constexpr (spry::is_floating<T>) {
    return floor(x / y);
  } else {
    if (y == 0) return 0;
    if (T(-1) < 0 && y == T(-1)) return T(0) - x;
    return x / y - (x % y != 0 && (x < 0) != (y < 0));
  }
}
