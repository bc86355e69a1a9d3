// Stockham passes over a line of complex points, which a team of threads holds in its registers.
//
// S is the line's shape, as gpu_fft_entry.hpp shows. A deal says which point register `k` of thread `t` holds, if any.
// Its first `in_order` registers hold points t, t + team, ... in every thread. Register `k` has a point at the same
// distance from that of register `anchor(k)` in every thread, so the two can share an address.
namespace spry::fft {

// The inputs of a pass: a thread has several groups of points, each for one butterfly.
template <class S, unsigned radix> struct Inputs {
  static constexpr unsigned butterflies = S::points / radix, groups = (butterflies + S::team - 1) / S::team;
  static constexpr unsigned count = groups * radix, in_order = butterflies % S::team == 0 ? count : 0;
  static constexpr bool fills_runs = false;

  static SPRY_FN unsigned anchor(unsigned k) { return S::team % S::run == 0 ? 0 : k % groups; }
  static SPRY_FN unsigned butterfly(unsigned t, unsigned k) { return t + k % groups * S::team; }
  static SPRY_FN bool holds(unsigned t, unsigned k) { return butterfly(t, k) < butterflies; }
  static SPRY_FN unsigned point(unsigned t, unsigned k) { return butterfly(t, k) + k / groups * butterflies; }
};

// Its outputs, if runs of `done` points were transformed before. Those of the last pass lie as its inputs do.
template <class S, unsigned radix, unsigned done> struct Outputs : Inputs<S, radix> {
  static constexpr unsigned in_order = 0;
  static constexpr bool fills_runs = done == 1;

  static SPRY_FN unsigned anchor(unsigned k) { return k % Outputs::groups; }
  static SPRY_FN unsigned point(unsigned t, unsigned k) {
    const unsigned own = Outputs::butterfly(t, k);
    return own / done * done * radix + own % done + k / Outputs::groups * done;
  }
};

// A line's share of the block's shared memory.
template <class S> struct Room {
  typedef typename S::Real Real;
  static constexpr unsigned pitch = S::points + S::points / S::run;
  // Points that would not fit together pass as their real parts, and then as their imaginary parts.
  static constexpr bool is_split = S::lines * pitch * sizeof(Point<Real>) > 40960;

  unsigned t, line;

  // A gap after each run spreads the first pass's stores over the banks.
  template <class Deal> SPRY_FN int place(unsigned k) const {
    constexpr int run = S::run, step = S::is_across ? S::lines : 1;
    constexpr bool has_gaps = S::run < S::points;
    const int distance = Deal::point(0, k) - Deal::point(0, Deal::anchor(k));
    const bool is_anchored = !has_gaps || Deal::fills_runs || distance % run == 0;
    const unsigned point = Deal::point(t, is_anchored ? Deal::anchor(k) : k);
    const int start = (point + has_gaps * (point / S::run)) * step + line * (S::is_across ? 1 : pitch);
    return start + is_anchored * (distance + has_gaps * (distance / run)) * step;
  }

  static SPRY_FN Point<Real> *memory() {
    SPRY_SHARED Point<Real> points[(S::lines * pitch + is_split) >> is_split];
    return points;
  }

  template <class From, class To> SPRY_FN void exchange(Point<Real> *v) const {
    constexpr unsigned kept = least(From::in_order, To::in_order);
    const auto pass = [&](auto *shared, auto part) SPRY_LAMBDA {
      barrier();
      SPRY_UNROLL for (unsigned k = kept; k < From::count; k++) {
        if (From::holds(t, k)) shared[place<From>(k)] = part(v[k]);
      }
      barrier();
      SPRY_UNROLL for (unsigned k = kept; k < To::count; k++) {
        if (To::holds(t, k)) part(v[k]) = shared[place<To>(k)];
      }
    };
    if constexpr (kept * S::team == S::points) {
      return;
    } else if constexpr (is_split) {
      pass((Real *)memory(), [](Point<Real> &point) SPRY_LAMBDA -> Real & { return point.x; });
      pass((Real *)memory(), [](Point<Real> &point) SPRY_LAMBDA -> Real & { return point.y; });
    } else {
      pass(memory(), [](Point<Real> &point) SPRY_LAMBDA -> Point<Real> & { return point; });
    }
  }
};

// What is computed from a twiddle stays in registers for all the thread's lines, if there are registers to spare. A pin
// has it computed again instead.
template <class S, class Point> SPRY_FN Point recalled(Point twiddle) {
  return S::keeps_twiddles ? twiddle : Point{pinned(twiddle.x), pinned(twiddle.y)};
}

// The passes that remain once runs of `done` points are transformed.
template <class S, unsigned done, unsigned... radices> struct Passes {
  static constexpr unsigned registers = 0, last_radix = 0;
  SPRY_FN explicit Passes(unsigned) {}
};

template <class S, unsigned done, unsigned radix, unsigned... later> struct Passes<S, done, radix, later...> {
  typedef Point<typename S::Real> Twiddle;
  typedef Passes<S, done * radix, later...> Rest;
  typedef Inputs<S, radix> First;
  static constexpr unsigned groups = First::groups, last_radix = sizeof...(later) > 0 ? Rest::last_radix : radix;
  static constexpr unsigned registers = First::count > Rest::registers ? First::count : Rest::registers;

  // Only the powers of two are set. The others are their products.
  Twiddle twiddles[groups][radix];
  Rest rest;

  SPRY_FN explicit Passes(unsigned t) : rest(t) {
    if constexpr (done > 1) {
      SPRY_UNROLL for (unsigned group = 0; group < groups; group++) {
        SPRY_UNROLL for (unsigned power = 1; power < radix; power *= 2) {
          twiddles[group][power] = turn<typename S::Real>(First::butterfly(t, group) % done * power, done * radix);
        }
      }
    }
  }

  SPRY_FN void run(Twiddle *v, const Room<S> &room) const {
    SPRY_UNROLL for (unsigned group = 0; group < groups; group++) {
      if constexpr (done > 1) {
        Twiddle powers[radix];
        SPRY_UNROLL for (unsigned power = 1; power < radix; power++) {
          const unsigned lowest = power & -power;
          powers[power] =
              power == lowest ? recalled<S>(twiddles[group][power]) : powers[lowest] * powers[power - lowest];
          v[group + power * groups] = v[group + power * groups] * powers[power];
        }
      }
      butterfly<radix, groups>(v + group);
    }
    if constexpr (sizeof...(later) > 0) {
      room.template exchange<Outputs<S, radix, done>, typename Rest::First>(v);
      rest.run(v, room);
    }
  }
};

}  // namespace spry::fft
