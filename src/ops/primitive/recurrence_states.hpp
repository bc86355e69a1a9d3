// A cascade of filter sections, and the arithmetic of twice its precision that carries its state over many steps.
namespace spry::recurrence {

// The sum of two doubles, the second of which is what the first had to round off.
struct Pair {
  double high, low;

  Pair() = default;
  SPRY_FN Pair(double high, double low = 0) : high(high), low(low) {}
  SPRY_FN explicit operator double() const { return high; }

  static SPRY_FN Pair normalised(double high, double low) {
    const double sum = high + low;
    return sum - sum == 0 ? Pair(sum, low - (sum - high)) : Pair(high);
  }
  SPRY_FN Pair operator+(Pair other) const {
    const double sum = high + other.high, part = sum - high;
    return normalised(sum, (high - (sum - part)) + (other.high - part) + (low + other.low));
  }
  SPRY_FN Pair operator-(Pair other) const { return *this + Pair(-other.high, -other.low); }
  SPRY_FN Pair operator*(Pair other) const {
    // As a fused sum, the product cannot be contracted into the sum that follows it.
    const double product = fma(high, other.high, 0.0);
    return normalised(product, fma(high, other.high, -product) + (high * other.low + low * other.high));
  }
};

template <class Part> struct WideComplex {
  Part re, im;

  WideComplex() = default;
  SPRY_FN WideComplex(Part re, Part im = Part(0.0)) : re(re), im(im) {}
  SPRY_FN WideComplex operator+(WideComplex z) const { return {re + z.re, im + z.im}; }
  SPRY_FN WideComplex operator-(WideComplex z) const { return {re - z.re, im - z.im}; }
  SPRY_FN WideComplex operator*(WideComplex z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
};

template <class T> struct Widening {
  typedef Pair Wide;
  static SPRY_FN Wide widen(double x) { return x; }
  static SPRY_FN double narrow(Wide x) { return x.high; }
};
template <> struct Widening<float> {
  typedef double Wide;
  static SPRY_FN Wide widen(float x) { return x; }
  static SPRY_FN float narrow(Wide x) { return float(x); }
};
template <template <class> class Complex, class T> struct Widening<Complex<T>> {
  typedef Widening<T> Part;
  typedef WideComplex<typename Part::Wide> Wide;
  static SPRY_FN Wide widen(Complex<T> z) { return {Part::widen(z.real()), Part::widen(z.imag())}; }
  static SPRY_FN Complex<T> narrow(Wide z) { return {Part::narrow(z.re), Part::narrow(z.im)}; }
};

template <class T, class Factor, int sections, int order> struct Cascade : Widening<T> {
  typedef T Value;
  typedef Factor Coefficient;
  typedef typename Widening<T>::Wide Wide;
  static constexpr int size = sections * order;
  Factor of[sections][2][order + 1];

  SPRY_FN explicit Cascade(const Factor *given) {
    SPRY_UNROLL for (int k = 0; k < sections * 2 * (order + 1); k++) (&of[0][0][0])[k] = given[k];
  }

  // `state(k)` is a reference to one of the state's numbers, and `factor` converts a coefficient.
  template <class V, class State, class Convert> SPRY_FN V step(V x, State state, Convert factor) const {
    SPRY_WHOLLY_UNROLL for (int section = 0; section < sections; section++) {
      const Factor *const b = of[section][0], *const a = of[section][1];
      const V y = factor(b[0]) * x + state(section * order);
      SPRY_WHOLLY_UNROLL for (int k = 1; k <= order; k++) {
        const V fed = k < order ? factor(b[k]) * x + state(section * order + k) : factor(b[k]) * x;
        state(section * order + k - 1) = fed - factor(a[k]) * y;
      }
      x = y;
    }
    return x;
  }

  template <class State> SPRY_FN T step(T x, State state) const {
    return step(x, state, [](Factor factor) SPRY_LAMBDA { return factor; });
  }

  // Replaces a state by its product with a matrix. A zero stays one, even where an unstable filter's matrix overflows.
  static SPRY_FN void advance(Wide (&state)[size], const Wide *matrix) {
    constexpr int unrolled = size <= 8 ? size : 1;
    Wide result[size] = {};
    _Pragma("unroll unrolled") for (int column = 0; column < size; column++) {
      if (Cascade::narrow(state[column]) == T(0)) continue;
      SPRY_UNROLL for (int row = 0; row < size; row++) {
        result[row] = result[row] + matrix[row * size + column] * state[column];
      }
    }
    SPRY_UNROLL for (int k = 0; k < size; k++) state[k] = result[k];
  }
};

// Fills `powers` with the matrices that take a state `steps` steps on, twice as many, and so on. It uses the room of
// two more. `member` is one of a `team` that shares the work, and `meet` waits for them all.
template <class C, class Meet>
SPRY_FN void raise_in_team(const typename C::Coefficient *coefficients, int64 steps, int64 levels,
                           typename C::Wide *powers, int member, int team, Meet meet) {
  typedef typename C::Wide Wide;
  typedef typename C::Value T;
  constexpr int size = C::size, entries = size * size;
  const auto square = [&](const Wide *from, Wide *to) SPRY_LAMBDA {
    meet();
    for (int entry = member; entry < entries; entry += team) {
      Wide sum = C::widen(T(0));
      for (int k = 0; k < size; k++) sum = sum + from[entry / size * size + k] * from[k * size + entry % size];
      to[entry] = sum;
    }
  };
  // The odd part of the steps is taken one by one, from each state that has a single 1.
  int doublings = 0;
  for (; steps % 2 == 0; steps /= 2) doublings++;
  const auto place = [&](int left) SPRY_LAMBDA { return powers + (left == 0 ? 0 : levels + left % 2) * entries; };
  const C cascade(coefficients);
  for (int column = member; column < size; column += team) {
    Wide state[size];
    SPRY_UNROLL for (int k = 0; k < size; k++) state[k] = C::widen(T(k == column));
    _Pragma("unroll 1") for (int64 step = 0; step < steps; step++) {
      cascade.step(
          C::widen(T(0)), [&](int k) SPRY_LAMBDA -> Wide & { return state[k]; },
          [](auto factor) SPRY_LAMBDA { return C::widen(T(factor)); });
    }
    SPRY_UNROLL for (int k = 0; k < size; k++) place(doublings)[k * size + column] = state[k];
  }
  for (; doublings > 0; doublings--) square(place(doublings), place(doublings - 1));
  for (int64 level = 1; level < levels; level++) square(powers + (level - 1) * entries, powers + level * entries);
}

}  // namespace spry::recurrence
