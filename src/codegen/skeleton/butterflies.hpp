// Complex points, and the forward transform of a few of them in registers.
namespace spry::fft {

template <class Real> struct alignas(2 * sizeof(Real)) Point {
  Real x, y;
  SPRY_FN Point operator+(Point b) const { return {x + b.x, y + b.y}; }
  SPRY_FN Point operator-(Point b) const { return {x - b.x, y - b.y}; }
  SPRY_FN Point operator*(Point b) const { return {x * b.x - y * b.y, x * b.y + y * b.x}; }
  SPRY_FN Point operator*(Real b) const { return {x * b, y * b}; }
  SPRY_FN Point conjugate() const { return {x, -y}; }
  // All turns are clockwise, as those of a forward transform are.
  SPRY_FN Point by_quarter() const { return {y, -x}; }
  SPRY_FN Point by_eighth() const { return (*this + by_quarter()) * Real(0.70710678118654752440); }
};

template <class Real> SPRY_FN Point<Real> turn(unsigned parts, unsigned of) {
  Point<Real> unit;
  sincospi(Real(parts) * -2 / Real(of), &unit.y, &unit.x);
  return unit;
}

// The same while compiling: Taylor's series within a quadrant.
template <class Real> SPRY_FN constexpr Point<Real> known_turn(unsigned parts, unsigned of) {
  const double angle = 1.57079632679489661923 * (4 * parts % of) / of;
  double cosine = 1, sine = 1;
  for (int n = 24; n > 0; n -= 2) {
    cosine = 1 - cosine * angle * angle / (n * (n - 1));
    sine = 1 - sine * angle * angle / (n * (n + 1));
  }
  const Real x = Real(cosine), y = Real(-sine * angle);
  const unsigned quadrant = 4 * parts / of % 4;
  return {quadrant == 0 ? x : quadrant == 1 ? y : quadrant == 2 ? -x : -y,
          quadrant == 0 ? y : quadrant == 1 ? -x : quadrant == 2 ? -y : x};
}

template <unsigned parts, unsigned of, class Real> SPRY_FN Point<Real> turned(Point<Real> point) {
  if constexpr (8 * parts % of == 0) {
    constexpr unsigned eighths = 8 * parts / of;
    if (eighths & 1) point = point.by_eighth();
    if (eighths & 2) point = point.by_quarter();
    return eighths & 4 ? point.by_quarter().by_quarter() : point;
  } else {
    constexpr Point<Real> factor = known_turn<Real>(parts, of);
    return point * factor;
  }
}

template <unsigned n> struct Number {
  static constexpr unsigned value = n;
};

// Calls `use(Number<k>)` for each k from `first` up to `end`.
template <unsigned end, unsigned first = 0, class Use> SPRY_FN void for_each_number(Use use) {
  if constexpr (first < end) {
    use(Number<first>());
    for_each_number<end, first + 1>(use);
  }
}

template <unsigned prime, class Real> SPRY_FN void prime_butterfly(Point<Real> *v) {
  const Point<Real> first = v[0];
  if constexpr (prime == 2) {
    v[0] = first + v[1];
    v[1] = first - v[1];
  } else {
    // Outputs k and prime - k share their products.
    constexpr unsigned pairs = prime / 2;
    Point<Real> sum[pairs], difference[pairs];
    SPRY_UNROLL for (unsigned j = 0; j < pairs; j++) {
      sum[j] = v[j + 1] + v[prime - 1 - j];
      difference[j] = (v[j + 1] - v[prime - 1 - j]).by_quarter();
      v[0] = v[0] + sum[j];
    }
    for_each_number<pairs + 1, 1>([&](auto output) SPRY_LAMBDA {
      Point<Real> even = first, odd;
      for_each_number<pairs>([&](auto pair) SPRY_LAMBDA {
        constexpr unsigned j = decltype(pair)::value;
        constexpr Point<Real> factor = known_turn<Real>((j + 1) * decltype(output)::value, prime);
        even = even + sum[j] * factor.x;
        odd = j == 0 ? difference[j] * factor.y : odd + difference[j] * factor.y;
      });
      v[output.value] = even - odd;
      v[prime - output.value] = even + odd;
    });
  }
}

// The transform of `radix` points that lie `apart`, in place and in order.
template <unsigned radix, unsigned apart, class Real> SPRY_FN void butterfly(Point<Real> *v) {
  if constexpr (radix > 1) {
    constexpr unsigned prime = radix % 2 == 0 ? 2 : radix % 3 == 0 ? 3 : radix % 5 == 0 ? 5 : 7, rest = radix / prime;
    SPRY_UNROLL for (unsigned j = 0; j < prime; j++) butterfly<rest, prime * apart>(v + j * apart);
    Point<Real> out[rest][prime];
    for_each_number<radix>([&](auto number) SPRY_LAMBDA {
      constexpr unsigned n = decltype(number)::value;
      out[n / prime][n % prime] = turned<n / prime * (n % prime), radix>(v[n * apart]);
    });
    SPRY_UNROLL for (unsigned k = 0; k < rest; k++) prime_butterfly<prime>(out[k]);
    SPRY_UNROLL for (unsigned k = 0; k < radix; k++) v[k * apart] = out[k % rest][k / rest];
  }
}

}  // namespace spry::fft
