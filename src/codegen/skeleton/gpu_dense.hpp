// The commonest launch: the flat path over arrays that are contiguous and aligned alike, with a vector for each thread.
// It does what gpu_rows.hpp would, but in one function, since every function and class that the compiler has to
// instantiate and inline delays a kernel's first launch.
//
// length: elements. items: vectors, or places for one. edges: slots for the elements before and after the vectors.
namespace spry {

template <class T> union Run {
  Granule<vector * sizeof(T) / 4> words;
  T lane[vector];
};

// SPRY_OPERANDS applies these to each operand. Outputs are loaded like inputs; the compiler drops that load when the
// operation always assigns.
#define SPRY_PHASE(n, T, access, written) +(n == SPRY_ANCHOR ? (Index)((size_t)p.base[n] / sizeof(T)) : 0)
#define SPRY_AT(n, T) ((T *)p.base[n] + (Offset)column)
#define SPRY_LOAD_ONE(n, T, access, written) T x##n = *SPRY_AT(n, T);
#define SPRY_PASS_ONE(n, T, access, written) , x##n
#define SPRY_STORE_ONE(n, T, access, written) if constexpr (written) *SPRY_AT(n, T) = x##n;
#define SPRY_WORDS_AT(n, T) *(decltype(Run<T>::words) *)SPRY_AT(n, T)
#define SPRY_DECLARE_RUN(n, T, access, written) Run<T> x##n;
#define SPRY_LOAD_RUN(n, T, access, written) x##n.words = SPRY_WORDS_AT(n, T);
#define SPRY_PASS_LANE(n, T, access, written) , x##n.lane[k]
#define SPRY_STORE_RUN(n, T, access, written) if constexpr (written) SPRY_WORDS_AT(n, T) = x##n.words;

template <class Op> SPRY_FN void traverse(const Params &p, Op op) {
  const Index item = (Index)block_index() * threads + thread_index();
  const Index first_aligned = (0 - (SPRY_OPERANDS(SPRY_PHASE))) % vector;
  {
    const Index column = first_aligned + item * vector;
    const bool live = item < p.items && column + vector <= p.length;
    SPRY_OPERANDS(SPRY_DECLARE_RUN)
    if (live) {
      SPRY_OPERANDS(SPRY_LOAD_RUN)
    }
    // Keeps the two branches apart, with which ptxas needs fewer registers.
    asm volatile("");
    if (live) {
      SPRY_UNROLL for (int k = 0; k < vector; k++) op(k SPRY_OPERANDS(SPRY_PASS_LANE));
      SPRY_OPERANDS(SPRY_STORE_RUN)
    }
  }
  // The head has `vector` slots and the tail as many; not all hold an element.
  if (item < p.edges) {
    const Index head = first_aligned < p.length ? first_aligned : p.length;
    const Index column = item < vector ? item : p.length - (p.length - head) % vector + item - vector;
    if (column < (item < vector ? head : p.length)) {
      SPRY_OPERANDS(SPRY_LOAD_ONE)
      op(0 SPRY_OPERANDS(SPRY_PASS_ONE));
      SPRY_OPERANDS(SPRY_STORE_ONE)
    }
  }
}

}  // namespace spry
