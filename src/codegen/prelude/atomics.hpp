// Atomics for every real type. Where the platform has no function of its own, they go through compare-and-swap.
namespace spry::atomics {

template <int bytes> struct unsigned_of;
template <> struct unsigned_of<1> { using type = unsigned char; };
template <> struct unsigned_of<2> { using type = unsigned short; };
template <> struct unsigned_of<4> { using type = unsigned; };
template <> struct unsigned_of<8> { using type = unsigned long long; };
template <class T> using word = typename unsigned_of<sizeof(T)>::type;

template <class Word> SPRY_FN Word compare_and_swap(Word *address, Word expected, Word desired) {
  if constexpr (on_gpu && sizeof(Word) < 4) {
    // A GPU swaps the 32-bit word around a smaller one.
    unsigned *outer = (unsigned *)((size_t)address & ~size_t(3));
    unsigned shift = unsigned((size_t)address & 3) * 8, seen = *(volatile unsigned *)outer;
    while (Word(seen >> shift) == expected) {
      unsigned before = seen;
      seen = atomicCAS(outer, before, before ^ unsigned(expected ^ desired) << shift);
      if (seen == before) break;
    }
    return Word(seen >> shift);
  } else {
    return atomicCAS(address, expected, desired);
  }
}

// As a bool, any byte but 0 is true.
template <class T> SPRY_FN T value_of(word<T> bits) {
  if constexpr (same_type<T, bool>) return bits != 0;
  else return reinterpreted<T>(bits);
}

// Replaces the value by change(value), and returns the old one.
template <class T, class Change> SPRY_FN T update(T *address, Change change) {
  word<T> *bits = (word<T> *)address, seen = *(volatile word<T> *)bits;
  for (;;) {
    word<T> before = seen, after = reinterpreted<word<T>>(T(change(value_of<T>(before))));
    if (after != before) seen = compare_and_swap(bits, before, after);
    if (seen == before) return value_of<T>(before);
  }
}

template <class T> constexpr bool is_integer = !same_type<T, bool> && !same_type<math_type<1, T>, promoted<T>>;

}  // namespace spry::atomics

// The value is converted first, so that the second call finds the platform's own function if there is one.
#define SPRY_ATOMIC(name, result)                                                                 \
  template <class T, class V, class = spry::promoted<T, V>> SPRY_FN T name(T *address, V value) { \
    if constexpr (!spry::same_type<T, V>) return name(address, T(value));                         \
    else return spry::atomics::update(address, [=](T old) { return result; });                    \
  }

SPRY_ATOMIC(atomicExch, ((void)old, value))
SPRY_ATOMIC(atomicMin, value < old || old != old ? value : old)
SPRY_ATOMIC(atomicMax, value > old || old != old ? value : old)
SPRY_ATOMIC(atomicAnd, old & value)
SPRY_ATOMIC(atomicOr, old | value)
SPRY_ATOMIC(atomicXor, old ^ value)
SPRY_ATOMIC(atomicInc, old >= value ? T(0) : T(old + 1))
SPRY_ATOMIC(atomicDec, old == 0 || old > value ? value : T(old - 1))

template <class T, class V, class = spry::promoted<T, V>> SPRY_FN T atomicAdd(T *address, V value) {
  using Word = spry::atomics::word<T>;
  if constexpr (!spry::same_type<T, V>) {
    return atomicAdd(address, T(value));
  } else if constexpr (spry::atomics::is_integer<T> && !spry::same_type<T, Word>) {
    return T(atomicAdd((Word *)address, Word(value)));
  } else {
    return spry::atomics::update(address, [=](T old) { return old + value; });
  }
}

template <class T, class V, class = spry::promoted<T, V>> SPRY_FN T atomicSub(T *address, V value) {
  return atomicAdd(address, T(T(0) - T(value)));
}

template <class T, class E, class D, class = spry::promoted<T, E, D>>
SPRY_FN T atomicCAS(T *address, E expected, D desired) {
  using Word = spry::atomics::word<T>;
  if constexpr (spry::same_type<T, bool>) {
    return spry::atomics::update(address, [=](bool old) { return old == bool(expected) ? bool(desired) : old; });
  } else {
    Word from = spry::reinterpreted<Word>(T(expected)), to = spry::reinterpreted<Word>(T(desired));
    return spry::reinterpreted<T>(spry::atomics::compare_and_swap((Word *)address, from, to));
  }
}
