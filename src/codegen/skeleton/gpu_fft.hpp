// A transform whose rows stay on the chip from the kernel that makes them to the kernel that takes them: Stockham
// passes of radix 8 over a power-of-two number of points, eight in each thread. A real row is transformed as a complex
// one of half the length, and untangled as it is stored.
//
// F describes the transform and is its argument block, as gpu_fft_entry.hpp shows.
namespace spry::fft {

template <class F> struct alignas(2 * sizeof(typename F::Real)) Point {
  typedef typename F::Real Real;
  static constexpr Real sign = F::sign, root_half = 0.70710678118654752440;
  Real x, y;
  SPRY_FN Point operator+(Point b) const { return {x + b.x, y + b.y}; }
  SPRY_FN Point operator-(Point b) const { return {x - b.x, y - b.y}; }
  SPRY_FN Point operator*(Point b) const { return {x * b.x - y * b.y, x * b.y + y * b.x}; }
  SPRY_FN Point operator*(Real b) const { return {x * b, y * b}; }
  SPRY_FN Point conjugate() const { return {x, -y}; }
  // Turned in the transform's direction.
  SPRY_FN Point by_quarter() const { return {-sign * y, sign * x}; }
  SPRY_FN Point by_eighth() const { return (*this + by_quarter()) * root_half; }
};

template <class F> SPRY_FN Point<F> turn(unsigned parts, unsigned of) {
  Point<F> unit;
  sincospi(typename F::Real(parts) * (2 * F::sign / of), &unit.y, &unit.x);
  return unit;
}

// The transform of `radix` points that lie `apart`, in place and in order.
template <int radix, int apart, class Point> SPRY_FN void butterfly(Point *v) {
  if constexpr (radix > 1) {
    butterfly<radix / 2, 2 * apart>(v);
    butterfly<radix / 2, 2 * apart>(v + apart);
    Point out[radix];
    SPRY_UNROLL for (int k = 0; k < radix / 2; k++) {
      const int eighths = k * 8 / radix;
      Point odd = v[(2 * k + 1) * apart];
      if (eighths & 1) odd = odd.by_eighth();
      if (eighths & 2) odd = odd.by_quarter();
      out[k] = v[2 * k * apart] + odd;
      out[k + radix / 2] = v[2 * k * apart] - odd;
    }
    SPRY_UNROLL for (int k = 0; k < radix; k++) v[k * apart] = out[k];
  }
}

// Padded, so that a pass's stores spread over the banks.
SPRY_FN unsigned place(unsigned point) { return point + point / 8; }

// The passes that remain once runs of `done` points are transformed. Before and after each, thread `t` holds points
// t, t + team, ... Twiddles depend only on the thread, so they stay in its registers for all its rows.
template <class F, unsigned done, bool any = done < F::points> struct Passes {
  static constexpr unsigned points = F::points, team = points / 8;
  static constexpr int radix = points / done < 8 ? points / done : 8, groups = 8 / radix;
  Point<F> twiddle[8];
  Passes<F, done * radix> rest;

  SPRY_FN explicit Passes(unsigned t) : rest(t) {
    if constexpr (done > 1) {
      SPRY_UNROLL for (int k = groups; k < 8; k++) {
        const int power = k / groups, lowest = power & -power, group = k % groups;
        twiddle[k] = power == lowest ? turn<F>((t + group * team) % done * power, done * radix)
                                     : twiddle[lowest * groups + group] * twiddle[k - lowest * groups];
      }
    }
  }

  SPRY_FN void run(Point<F> *v, Point<F> *shared, unsigned t) const {
    if constexpr (done > 1) {
      SPRY_UNROLL for (int k = groups; k < 8; k++) v[k] = v[k] * twiddle[k];
    }
    SPRY_UNROLL for (int group = 0; group < groups; group++) butterfly<radix, groups>(v + group);
    if constexpr (done * radix < points) {
      barrier();
      SPRY_UNROLL for (int k = 0; k < 8; k++) shared[place(t / done * done * 8 + t % done + k * done)] = v[k];
      barrier();
      SPRY_UNROLL for (int k = 0; k < 8; k++) v[k] = shared[place(t + k * team)];
      rest.run(v, shared, t);
    }
  }
};

template <class F, unsigned done> struct Passes<F, done, false> {
  SPRY_FN explicit Passes(unsigned) {}
};

template <class F> constexpr bool is_real = same_type<typename F::Load::Value, typename F::Real>;

template <class F> SPRY_FN Point<F> load(const F &p, typename F::Load::Index point) {
  typename F::Load::Value value[2] = {};
  if constexpr (is_real<F>) {
    F::Load::visit(p.loading, 2 * point, value[0]);
    F::Load::visit(p.loading, 2 * point + 1, value[1]);
    return {value[0], value[1]};
  } else {
    F::Load::visit(p.loading, point, value[0]);
    return {value[0].real(), value[0].imag()};
  }
}

template <class F> SPRY_FN void store(const F &p, typename F::Store::Index bin, Point<F> value) {
  typename F::Store::Value port(value.x, value.y);
  F::Store::visit(p.storing, bin, port);
}

template <class F> SPRY_FN void transform(const F &p) {
  typedef fft::Point<F> Point;
  constexpr unsigned points = F::points, team = points / 8, rows_per_block = F::threads / team;
  constexpr bool from_real = is_real<F>;
  constexpr typename F::Real scale = F::scale;
  SPRY_SHARED Point room[rows_per_block][points + points / 8];
  const unsigned t = thread_index() % team, row_in_block = thread_index() / team % rows_per_block;
  Point *shared = room[row_in_block];
  const Passes<F, 1> passes(t);
  Point untangle[4];
  if constexpr (from_real) {
    untangle[0] = turn<F>(t, 2 * points).by_quarter();
    untangle[1] = turn<F>(t + team, 2 * points).by_quarter();
    SPRY_UNROLL for (int k = 2; k < 4; k++) untangle[k] = untangle[k - 2].by_eighth();
  }

  _Pragma("unroll 1") for (unsigned round = 0; round < (unsigned)p.rounds; round++) {
    const auto row = ((unsigned long long)block_index() * (unsigned)p.rounds + round) * rows_per_block + row_in_block;
    const bool live = row < p.rows;
    Point v[8] = {};
    if (live) {
      SPRY_UNROLL for (int k = 0; k < 8; k++) v[k] = load(p, (typename F::Load::Index)row * points + t + k * team);
    }
    passes.run(v, shared, t);
    const auto first = (typename F::Store::Index)row * (points + from_real);
    if constexpr (from_real) {
      barrier();
      SPRY_UNROLL for (int k = 4; k < 8; k++) shared[place(t + k * team)] = v[k];
      barrier();
      if (!live) continue;
      // Bins b and points - b both come from points b and points - b.
      SPRY_UNROLL for (int k = 0; k < 4; k++) {
        const unsigned bin = t + k * team;
        const Point mirror = (bin == 0 ? v[0] : shared[place(points - bin)]).conjugate();
        const Point even = v[k] + mirror, odd = (v[k] - mirror) * untangle[k];
        store(p, first + bin, (even + odd) * (scale / 2));
        store(p, first + points - bin, (even - odd).conjugate() * (scale / 2));
      }
      if (t == 0) store(p, first + points / 2, v[4].conjugate() * scale);
    } else if (live) {
      SPRY_UNROLL for (int k = 0; k < 8; k++) store(p, first + t + k * team, v[k] * scale);
    }
  }
}

}  // namespace spry::fft
