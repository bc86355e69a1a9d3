// The commonest launch: the flat path over arrays that are contiguous and aligned alike, with a vector for each thread.
// It does what gpu_rows.hpp would, but in one function, since every function and class that the compiler has to
// instantiate and inline delays a kernel's first launch.
//
// length: elements. items: vectors, or places for one. edges: slots for the elements before and after the vectors.
namespace spry {

template <class A, int vector> struct Run {
  typedef Granule<vector * sizeof(typename A::Element) / 4> Whole;
  union {
    Whole words;
    typename A::Element lane[vector];
  };
};

// Outputs are loaded like inputs; the compiler drops that load when the operation always assigns.
template <class V, class... A, class Op> SPRY_FN void traverse_dense(const V &p, Tracks<A...>, Op op) {
#define SPRY_RUN(runs) static_cast<Run<A, vector> &>(runs)
#define SPRY_ELEMENT ((typename A::Element *)p.base[A::n])[(typename V::Offset)column]
#define SPRY_WORDS (typename Run<A, vector>::Whole &)SPRY_ELEMENT
  typedef typename V::Index Index;
  constexpr int vector = V::vector;
  struct Runs : Run<A, vector>... {};
  const Index item = (Index)block_index() * V::threads + thread_index();
  const Index phase = ((A::n == V::anchor ? (Index)((size_t)p.base[A::n] / sizeof(typename A::Element)) : 0) + ...);
  const Index first_aligned = (0 - phase) % vector;
  {
    const Index column = first_aligned + item * vector;
    const bool live = item < p.items && column + vector <= p.length;
    Runs runs;
    if (live) ((SPRY_RUN(runs).words = SPRY_WORDS), ...);
    // This keeps the two branches apart, with which ptxas needs fewer registers.
    asm volatile("");
    if (live) {
      SPRY_UNROLL for (int k = 0; k < vector; k++) op(k, SPRY_RUN(runs).lane[k]...);
      ((A::written ? void(SPRY_WORDS = SPRY_RUN(runs).words) : void()), ...);
    }
  }
  // The head has `vector` slots and the tail as many; not all hold an element.
  if (item < p.edges) {
    const Index head = first_aligned < p.length ? first_aligned : p.length;
    const Index column = item < vector ? item : p.length - (p.length - head) % vector + item - vector;
    if (column < (item < vector ? head : p.length)) {
      Runs single;
      ((SPRY_RUN(single).lane[0] = SPRY_ELEMENT), ...);
      op(0, SPRY_RUN(single).lane[0]...);
      ((A::written ? void(SPRY_ELEMENT = SPRY_RUN(single).lane[0]) : void()), ...);
    }
  }
}

}  // namespace spry
