// What every variant is built from, and the arithmetic from an index to each track's offset. A skeleton is a template
// over a variant V, which variant.hpp shows.
#define SPRY_LAMBDA __attribute__((always_inline))
#ifdef SPRY_EXPORT
#define SPRY_UNROLL
#else
#define SPRY_UNROLL _Pragma("unroll")
#endif

namespace spry {

typedef unsigned long long Word;

// Stands for an index that the text was not seen to use. It is never defined, so any use fails to compile, and the
// library then compiles the text again with all indices.
struct Unseen;

// What `_in_ind` and `_out_ind` are, and `_ind` unless the text asks it for coordinates.
struct Size {
  ptrdiff_t count;
  SPRY_FN ptrdiff_t size() const { return count; }
};

enum class Path { flat, rows, interleaved, tile, along, across, broadcast, brick, port, side };

// How a track moves from one column to the next.
enum Stepping { unit, reversed, splat, strided, gather, tiled, neighbour };

// An array, or an index, that the traversal steps through. `n` is its place among the bases and the strides.
template <int number, class T, Stepping how, bool is_written> struct Track {
  typedef T Element;
  static constexpr int n = number;
  static constexpr Stepping stepping = how;
  static constexpr bool written = is_written;
};

template <class... A> struct Tracks {};

// The two halves of a variant's argument block, which src/codegen/block.rs describes.
template <class V> struct Addresses;
template <class V> struct Geometry;

template <class Index> struct Divisor {
  Index length, magic;

  // Takes the remainder out of `n`, which becomes the quotient.
  SPRY_FN Index take(Index &n) const {
#ifdef SPRY_EXPORT
    Index quotient = n < length ? 0 : n / length;
#else
    Index quotient = (high_product(n, magic) + n) >> (8 * sizeof(Index) - leading_zeros(length - 1));
#endif
    Index remainder = n - quotient * length;
    n = quotient;
    return remainder;
  }
};

// Offsets count elements. They are unsigned, so that sums may wrap on their way to a signed result.
template <class V> struct Offsets {
  typename V::Index at[V::track_count];

  SPRY_FN void step(const V &p, int axis, typename V::Index times) {
    SPRY_UNROLL for (int n = 0; n < V::track_count; n++) at[n] += times * p.stride[axis][n];
  }

  // Adds the place that `index` names among the axes from `first` up to `end`.
  template <int first, int end> SPRY_FN void walk(const V &p, typename V::Index index) {
    SPRY_UNROLL for (int axis = first; axis < end; axis++) {
      step(p, axis, axis + 1 == end ? index : p.axis[axis].take(index));
    }
  }
};

template <class Index> SPRY_FN constexpr Index least(Index a, Index b) { return a < b ? a : b; }

template <int count> struct Words {
  unsigned at[count];
};

template <int count> struct alignas(4 * count) Granule : Words<count> {};

// A value from the low end of 32-bit words.
template <class T> SPRY_FN T from_words(const unsigned *words) {
  if constexpr (sizeof(T) == 1) {
    return (T)(unsigned char)words[0];
  } else if constexpr (sizeof(T) == 2) {
    return reinterpreted<T>((unsigned short)words[0]);
  } else {
    Words<sizeof(T) / 4> own;
    SPRY_UNROLL for (int k = 0; k < (int)sizeof(T) / 4; k++) own.at[k] = words[k];
    return reinterpreted<T>(own);
  }
}

template <class T> SPRY_FN T scalar(Word low, Word high = 0) {
  const unsigned words[] = {(unsigned)low, (unsigned)(low >> 32), (unsigned)high, (unsigned)(high >> 32)};
  return from_words<T>(words);
}

}  // namespace spry
