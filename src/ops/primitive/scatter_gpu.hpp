// A scatter by atomic operations, on the array itself or first on a block's own table in shared memory.
namespace spry::scatter {

constexpr unsigned threads = 256;

template <class T> SPRY_FN void add_atomically(T *place, T value) { atomicAdd(place, value); }
template <template <class> class Complex, class T> SPRY_FN void add_atomically(Complex<T> *place, Complex<T> value) {
  atomicAdd((T *)place, value.real());
  atomicAdd((T *)place + 1, value.imag());
}

template <Rule rule, class T, class In> SPRY_FN void directly(In in, int64 count, int64 entries, T *target) {
  constexpr int run = 4;
  const int64 first = int64(block_index()) * threads * run + thread_index();
  typename In::Values loaded[run];
  const auto place = [&](int k, int64 &index) SPRY_LAMBDA {
    return index = first + k * threads, first + k * threads < count;
  };
  load<run>(in, place, [&](int k, auto values) SPRY_LAMBDA { loaded[k] = values; });
  SPRY_UNROLL for (int k = 0; k < run; k++) {
    if (first + k * threads >= count || Word(loaded[k].v0) >= Word(entries)) continue;
    const T value = value_of<rule, T>(loaded[k]);
    if constexpr (rule == Assign) target[loaded[k].v0] = value;
    else if constexpr (rule == Add || rule == Count) add_atomically(target + loaded[k].v0, value);
    else atomics::update(target + loaded[k].v0, [=](T old) { return combined<rule>(old, value); });
  }
}

// A block takes `share` values. Its table has 2^copy_bits copies of each entry, side by side.
template <Rule rule, class T, class Sum, int room, class In>
SPRY_FN void through_table(In in, int64 count, int64 entries, T *target, int64 share, int64 copy_bits) {
  Sum *const table = shared_array<Sum, room>();
  const unsigned bits = unsigned(copy_bits), size = unsigned(entries), copies = 1u << bits;
  for (unsigned k = thread_index(); k < size << bits; k += threads) table[k] = Sum(0);
  barrier();
  Sum *const own = table + (thread_index() & (copies - 1));
  const int64 first = block_index() * share;
  load_span<threads>(in, thread_index(), first, int(least(count - first, share)), [&](int, auto values) SPRY_LAMBDA {
    if (Word(values.v0) < size) add_atomically(own + (unsigned(values.v0) << bits), value_of<rule, Sum>(values));
  });
  barrier();
  for (unsigned entry = thread_index(); entry < size; entry += threads) {
    Sum sum = Sum(0);
    // Each thread starts at another copy, and so in another bank.
    for (unsigned k = 0; k < copies; k++) sum += table[(entry << bits) + ((entry + k) & (copies - 1))];
    if (sum != Sum(0)) add_atomically(target + entry, T(sum));
  }
}

}  // namespace spry::scatter
