// Lines that stay on the chip from the kernel that makes them, through one transform or several with kernels between,
// to the kernel that takes them. A real line of even length is transformed as a complex one of half the length.
namespace spry::fft {

// The part of each line that a side's kernel has. The rest is zero on the way in, and is dropped on the way out.
struct Span {
  Word start, length;
};

// The last member of the argument block.
struct Batch {
  // Each team takes a new line `rounds` times.
  Word lines, rounds;
  // From one element of a line to the next, in C order.
  Word pitch;
  Span spans[2];
  // For a reduction over lines: how many make one result, among how many teams, and where their sums go.
  Word reduced_lines, splits, partials, finishing;
};

// A real line's spectrum: bins b and points - b in one thread, since both come from the same two points, and last the
// middle bin. Only a bin can be number `points`, and a line of odd length has no bins in the upper half.
template <class S, bool are_bins> struct Mirrored {
  static constexpr unsigned pairs = (S::points + 1) / 2, half = (pairs + S::team - 1) / S::team;
  static constexpr unsigned count = are_bins && S::points == S::length ? half : 2 * half + (S::points % 2 == 0);
  static constexpr unsigned in_order = S::points % (2 * S::team) == 0 ? half : 0;
  static constexpr bool fills_runs = false;

  static SPRY_FN unsigned anchor(unsigned k) { return k / half * half; }
  static SPRY_FN unsigned point(unsigned t, unsigned k) {
    return k < half ? t + k * S::team : k < 2 * half ? S::points - t - (k - half) * S::team : S::points / 2;
  }
  static SPRY_FN bool holds(unsigned t, unsigned k) {
    return k == 2 * half ? t == 0 : t + k % half * S::team < pairs && (are_bins || k != half || t > 0);
  }
};

template <bool condition, class Then, class Else> struct Either {
  typedef Then Type;
};
template <class Then, class Else> struct Either<false, Then, Else> {
  typedef Else Type;
};

// One thread's part in a line.
template <class S> struct Line {
  typedef typename S::Real Real;
  typedef typename S::Passes::First First;
  typedef Inputs<S, S::Passes::last_radix> Last;
  typedef Mirrored<S, false> Pairs;
  static constexpr bool is_halved = S::points < S::length;
  static constexpr unsigned half = Pairs::half;
  static constexpr unsigned registers =
      S::is_real && Pairs::count > S::Passes::registers ? Pairs::count : S::Passes::registers;

  const Batch &batch;
  const Room<S> room;
  const typename S::Passes passes;
  Point<Real> mirror_twiddle, v[registers];
  Word number;
  bool is_live;

  // Neighbouring threads take neighbouring elements, be they of one line or of several.
  SPRY_FN explicit Line(const Batch &batch)
      : batch(batch),
        room{S::is_across ? thread_index() / S::lines % S::team : thread_index() % S::team,
             S::is_across ? thread_index() % S::lines : thread_index() / S::team % S::lines},
        passes(room.t) {
    if constexpr (is_halved) mirror_twiddle = turn<Real>(room.t, S::length).by_quarter();
  }

  SPRY_FN void begin(Word line, bool exists) {
    number = line, is_live = exists;
    SPRY_UNROLL for (unsigned k = 0; k < registers; k++) v[k] = {};
  }

  template <class Use> SPRY_FN void for_each_round(Use use) {
    _Pragma("unroll 1") for (unsigned round = 0; round < (unsigned)batch.rounds; round++) {
      const Word line = ((Word)block_index() * (unsigned)batch.rounds + round) * S::lines + room.line;
      begin(line, line < batch.lines);
      use();
    }
  }

  template <class Side> static constexpr bool has_samples = same_type<typename Side::Value, Real>;

  // How many elements the side's kernel has in each line.
  template <class Side> SPRY_FN unsigned extent() const {
    if (Side::has_span) return batch.spans[!Side::is_first].length;
    return S::is_real && !has_samples<Side> ? S::length / 2 + 1 : S::length;
  }

  // Calls `use(its number in this thread, its place in the line, its index, value)` for each of the side's elements.
  template <class Side, class Use> SPRY_FN void for_each_element(Use use) {
    typedef typename Side::Index Index;
    typedef typename Either<Side::is_first, First, Last>::Type Ordered;
    typedef typename Either<S::is_real && !has_samples<Side>, Mirrored<S, true>, Ordered>::Type Deal;
    constexpr unsigned parts = has_samples<Side> && is_halved ? 2 : 1;
    if (!is_live) return;
    const Index line = number, pitch = S::is_across ? batch.pitch : 1, length = extent<Side>();
    const Index first = line / pitch * pitch * length + line % pitch;
    const unsigned start = Side::has_span ? batch.spans[!Side::is_first].start : 0;
    SPRY_UNROLL for (unsigned element = 0; element < Deal::count * parts; element++) {
      const unsigned k = element / parts, place = Deal::point(room.t, k) * parts + element % parts - start;
      if (!Deal::holds(room.t, k) || (Side::has_span && place >= length)) continue;
      if constexpr (has_samples<Side>) {
        use(element, place, first + place * pitch, element % parts ? v[k].y : v[k].x);
      } else {
        typename Side::Value value(v[k].x, v[k].y);
        use(element, place, first + place * pitch, value);
        v[k] = {value.real(), value.imag()};
      }
    }
  }

  template <class Side> SPRY_FN void visit(const typename Side::Block &block) {
    for_each_element<Side>([&](unsigned, unsigned, auto index, typename Side::Value &value) SPRY_LAMBDA {
      Side::visit(block, index, value);
    });
  }

  // Between the half-length transform's points and a real line's bins, either way. It doubles them.
  template <bool inverse> SPRY_FN void mix_mirrored() {
    const Point<Real> first = recalled<S>(mirror_twiddle);
    if (room.t == 0 && inverse) v[0].y = v[half].y = 0;
    if (room.t == 0 && !inverse) v[half] = v[0];
    for_each_number<half>([&](auto pair) SPRY_LAMBDA {
      constexpr unsigned k = decltype(pair)::value;
      const Point<Real> twiddle = turned<k * S::team, S::length>(first), mirror = v[half + k].conjugate();
      const Point<Real> even = v[k] + mirror, odd = (v[k] - mirror) * (inverse ? twiddle.conjugate() : twiddle);
      v[k] = even + odd;
      v[half + k] = (even - odd).conjugate();
    });
    if constexpr (S::points % 2 == 0) v[2 * half] = v[2 * half].conjugate() * Real(2);
  }

  // An inverse transform is a forward one with the real and imaginary parts swapped before and after.
  template <bool inverse> SPRY_FN void swap_parts() {
    SPRY_UNROLL for (unsigned k = 0; k < registers; k++) v[k] = inverse ? Point<Real>{v[k].y, v[k].x} : v[k];
  }

  template <bool inverse, bool follows_another> SPRY_FN void transform(Real scale) {
    if constexpr (S::is_real && inverse) {
      if constexpr (is_halved) {
        mix_mirrored<true>();
      } else {
        if (room.t == 0) v[0].y = 0;
        SPRY_UNROLL for (unsigned k = 0; k < half; k++) v[half + k] = v[k].conjugate();
      }
      room.template exchange<Pairs, First>(v);
    } else if constexpr (follows_another) {
      room.template exchange<Last, First>(v);
    }
    swap_parts<inverse>();
    passes.run(v, room);
    swap_parts<inverse>();
    if constexpr (S::is_real && !inverse) room.template exchange<Last, Pairs>(v);
    if constexpr (is_halved && !inverse) mix_mirrored<false>();
    SPRY_UNROLL for (unsigned k = 0; k < registers; k++) {
      v[k] = v[k] * (is_halved && !inverse ? scale / 2 : scale);
      if (S::is_real && inverse && !is_halved) v[k].y = 0;
    }
  }
};

}  // namespace spry::fft
