// One pass over memory. A thread takes a piece of `run` elements of one row, and the states between pieces are a scan.
namespace spry::recurrence {

template <class C>
SPRY_FN void raise(const typename C::Coefficient *coefficients, int64 steps, int64 levels, typename C::Wide *powers) {
  raise_in_team<C>(coefficients, steps, levels, powers, thread_index(), scan::threads, []() SPRY_LAMBDA { barrier(); });
}

// The state that so many pieces leave.
template <class C> struct Effect {
  typename C::Wide state[C::size];
  int64 pieces;
};

template <class C, int run, class In, class Out>
SPRY_FN void filter(In in, Out out, int64 rows, int64 length, int64 pieces, const typename C::Coefficient *coefficients,
                    const typename C::Wide *powers, const typename C::Value *first_states,
                    typename C::Value *last_states, Word *entries, Effect<C> *spill) {
  typedef typename C::Value T;
  constexpr int threads = scan::threads, size = C::size;
  // The pieces of a tile follow one another in memory, whatever rows they are of.
  const int64 tile_first = int64(block_index()) * threads, all = rows * pieces;
  const int64 own = least(tile_first + thread_index(), all);
  const auto start_of = [&](int64 number) SPRY_LAMBDA { return number / pieces * length + number % pieces * run; };
  const int64 row = own / pieces, piece = own - row * pieces, tile_start = start_of(tile_first);
  const int in_tile = int(start_of(least(tile_first + threads, all)) - tile_start);
  T *const staged = shared_array<T, threads * run>(), *const mine = staged + (row * length + piece * run - tile_start);
  load_span<threads>(in, thread_index(), tile_start, in_tile,
                     [&](int k, auto values) SPRY_LAMBDA { staged[k] = T(values.v0); });
  const int live = own < all ? int(least<int64>(length - piece * run, run)) : 0;
  const C cascade(coefficients);
  T state[size];
  const auto rest = [&]() SPRY_LAMBDA {
    SPRY_UNROLL for (int k = 0; k < size; k++) state[k] = piece == 0 && live ? first_states[row * size + k] : T(0);
  };
  const auto step = [&](T x) SPRY_LAMBDA {
    return cascade.step(x, [&](int k) SPRY_LAMBDA -> T & { return state[k]; });
  };
  rest();
  barrier();

  if (pieces > 1) {
    _Pragma("unroll 2") for (int k = 0; k < live; k++) step(mine[k]);
    const auto combine = [&](Effect<C> earlier, const Effect<C> &later) SPRY_LAMBDA {
      _Pragma("unroll 1") for (Word bits = later.pieces; bits != 0; bits &= bits - 1) {
        C::advance(earlier.state, powers + (63 - leading_zeros(bits & -bits)) * size * size);
      }
      SPRY_UNROLL for (int k = 0; k < size; k++) earlier.state[k] = earlier.state[k] + later.state[k];
      earlier.pieces += later.pieces;
      return earlier;
    };
    Effect<C> effect = {{}, 1};
    SPRY_UNROLL for (int k = 0; k < size; k++) effect.state[k] = C::widen(state[k]);
    const scan::Team<Effect<C>> team(8, spill);
    team.accumulate(effect, unsigned(least<int64>(piece, thread_index())), combine);
    effect = team.worker > 0 ? team.of(team.worker - 1) : Effect<C>{};
    const int64 tile_piece = tile_first % pieces;
    const scan::Chain<Effect<C>> chain = {entries, 1, (all + threads - 1) / threads};
    const bool continues = tile_piece > 0 && tile_piece + threads <= pieces;
    const Effect<C> before = scan::look_back(team, chain, block_index(), (tile_first - tile_piece) / threads, continues,
                                             Effect<C>{}, combine);
    if (piece > thread_index()) effect = combine(before, effect);
    rest();
    SPRY_UNROLL for (int k = 0; k < size; k++) state[k] = piece > 0 ? C::narrow(effect.state[k]) : state[k];
  }

  _Pragma("unroll 2") for (int k = 0; k < live; k++) mine[k] = step(mine[k]);
  if (live && piece == pieces - 1) {
    SPRY_UNROLL for (int k = 0; k < size; k++) last_states[row * size + k] = state[k];
  }
  barrier();
  store_span<threads>(out, thread_index(), tile_start, in_tile,
                      [&](int k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(staged[k])}; });
}

}  // namespace spry::recurrence
