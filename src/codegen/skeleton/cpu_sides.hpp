// How the CPU runs a side: on `count` elements from the index `first` on, in a loop that the compiler may vectorise. So
// `take(k, values)` and `give(k)` must touch nothing that those of another k do.
#define SPRY_WHOLLY_UNROLL _Pragma("GCC unroll 16")
// A short loop that is to become a few vectors. Unrolled first, as compilers would have it, it often stays scalar.
#ifdef __clang__
#define SPRY_IN_VECTORS SPRY_VECTORISE
#else
#define SPRY_IN_VECTORS SPRY_VECTORISE _Pragma("GCC unroll 4")
#endif

namespace spry {

template <class Side, class Exchange> SPRY_FN void visit(Side side, int64 first, int64 count, Exchange exchange) {
  typedef typename Side::Block V;
  side.run([&](const V &p, auto op) SPRY_LAMBDA {
    Index done = 0;
    for_each_run(p, {}, {Index(first), Index(first + count)},
                 [&](const Offsets<V> row, Index begin, Index end) SPRY_LAMBDA {
                   const Index shift = done - begin;
                   visit_run(p, row, begin, end,
                             [&](Index column, auto &...x) SPRY_LAMBDA { exchange(int64(shift + column), op, x...); });
                   done += end - begin;
                 });
  });
}

template <class Side, class Take> SPRY_FN void load_span(Side side, int64 first, int64 count, Take take) {
  visit(side, first, count, [&](int64 k, auto op, auto &...x) SPRY_LAMBDA {
    typename Side::Values values = {};
    op(values, x...);
    take(k, values);
  });
}

template <class Side, class Give> SPRY_FN void store_span(Side side, int64 first, int64 count, Give give) {
  visit(side, first, count, [&](int64 k, auto op, auto &...x) SPRY_LAMBDA {
    typename Side::Values values = give(k);
    op(values, x...);
  });
}

// A block of an array whose rows are `pitch` long. These two number its elements in C order.
struct Patch {
  int64 first, rows, columns, pitch;

  template <class Run> SPRY_FN void for_each_span(Run run) const {
    const bool is_one_span = columns == pitch;
    for (int64 row = 0; row < (is_one_span ? least<int64>(rows, 1) : rows); row++) {
      run(first + row * pitch, is_one_span ? rows * columns : columns, row * columns);
    }
  }
};

template <class Side, class Take> SPRY_FN void load_patch(Side side, Patch patch, Take take) {
  patch.for_each_span([&](int64 first, int64 count, int64 before) SPRY_LAMBDA {
    load_span(side, first, count, [&](int64 k, auto values) SPRY_LAMBDA { take(before + k, values); });
  });
}

template <class Side, class Give> SPRY_FN void store_patch(Side side, Patch patch, Give give) {
  patch.for_each_span([&](int64 first, int64 count, int64 before) SPRY_LAMBDA {
    store_span(side, first, count, [&](int64 k) SPRY_LAMBDA { return give(before + k); });
  });
}

// The items that one call takes.
struct Items {
  int64 begin, end;
};

// The bytes of the widest vector.
#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

}  // namespace spry
