// Pieces of `run` elements go side by side, one in each lane of a vector.
namespace spry::recurrence {

template <class C>
SPRY_FN void raise(Items, const typename C::Coefficient *coefficients, int64 steps, int64 levels,
                   typename C::Wide *powers) {
  raise_in_team<C>(coefficients, steps, levels, powers, 0, 1, []() {});
}

// An item is a group of pieces, but a row while the states are carried. `states` has first the state that each piece
// leaves from rest, and then the one that it truly starts with.
enum Stage { from_rest, carrying, filtering };

template <class C> SPRY_FN void carry(typename C::Value *states, int64 pieces, const typename C::Wide *power) {
  typename C::Wide state[C::size] = {};
  for (int64 piece = 0; piece < pieces; piece++, states += C::size) {
    typename C::Value left[C::size];
    for (int k = 0; k < C::size; k++) left[k] = states[k], states[k] = C::narrow(state[k]);
    C::advance(state, power);
    for (int k = 0; k < C::size; k++) state[k] = state[k] + C::widen(left[k]);
  }
}

template <class C, int run, class In, class Out>
SPRY_FN void filter(Items items, In in, Out out, int64 rows, int64 length, int64 pieces,
                    const typename C::Coefficient *coefficients, const typename C::Wide *powers,
                    const typename C::Value *first_states, typename C::Value *last_states, int64 stage,
                    typename C::Value *states) {
  typedef typename C::Value T;
  constexpr int lanes = 16, size = C::size, held = 512 / sizeof(T);
  const C cascade(coefficients);
  T staged[held][lanes] = {}, line[held];
  for (int64 item = items.begin; item < items.end; item++) {
    if (stage == carrying) {
      carry<C>(states + item * pieces * size, pieces, powers);
      continue;
    }
    T state[size][lanes] = {};
    int64 start[lanes], count[lanes] = {};
    for (int64 lane = 0, number = item * lanes; lane < lanes && number < rows * pieces; lane++, number++) {
      const int64 row = number / pieces, piece = number % pieces;
      start[lane] = row * length + piece * run;
      count[lane] = least<int64>(length - piece * run, run);
      const T *const given = piece == 0           ? first_states + row * size
                             : stage == filtering ? states + number * size
                                                  : nullptr;
      for (int k = 0; given && k < size; k++) state[k][lane] = given[k];
    }

    // A round ends where any piece does, so that its state can be taken.
    for (int64 done = 0, round; ; done += round) {
      round = held + 1;
      for (int lane = 0; lane < lanes; lane++) {
        round = count[lane] > done ? least(round, least<int64>(count[lane] - done, held)) : round;
      }
      if (round > held) break;
      for (int lane = 0; lane < lanes; lane++) {
        if (count[lane] <= done) continue;
        load_span(in, start[lane] + done, round, [&](int64 k, auto values) SPRY_LAMBDA { line[k] = T(values.v0); });
        for (int64 k = 0; k < round; k++) staged[k][lane] = line[k];
      }
      for (int64 k = 0; k < round; k++) {
        SPRY_IN_VECTORS for (int lane = 0; lane < lanes; lane++) {
          staged[k][lane] =
              cascade.step(staged[k][lane], [&](int number) SPRY_LAMBDA -> T & { return state[number][lane]; });
        }
      }
      for (int lane = 0; lane < lanes; lane++) {
        const int64 number = item * lanes + lane;
        if (count[lane] > done && stage == filtering) {
          for (int64 k = 0; k < round; k++) line[k] = staged[k][lane];
          store_span(out, start[lane] + done, round,
                     [&](int64 k) SPRY_LAMBDA { return typename Out::Values{ValueOf<Out>(line[k])}; });
        }
        if (count[lane] != done + round) continue;
        T *const kept = stage == from_rest              ? states + number * size
                        : number % pieces == pieces - 1 ? last_states + number / pieces * size
                                                        : nullptr;
        for (int k = 0; kept && k < size; k++) kept[k] = state[k][lane];
      }
    }
  }
}

}  // namespace spry::recurrence
