// The argument block, as src/kernel/plan.rs fills it, and the arithmetic from an index to each operand's offset.
#define SPRY_LAMBDA __attribute__((always_inline))
#ifdef SPRY_EXPORT
#define SPRY_UNROLL
#else
#define SPRY_UNROLL _Pragma("unroll")
#endif

namespace spry {

typedef unsigned long long Word;
#if SPRY_WIDE
typedef unsigned long long Index;
typedef long long Offset;
#else
typedef unsigned Index;
typedef int Offset;
#endif

constexpr int operands = SPRY_OPERAND_COUNT;
constexpr int rank = SPRY_RANK;
// The first axes are those that items count through; a reduction's other group of axes follows them.
constexpr int column_rank = SPRY_COLUMN_RANK;
constexpr int vector = SPRY_VECTOR;
constexpr int unroll = SPRY_BATCH;
constexpr bool ragged = SPRY_RAGGED;

struct Divisor {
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

struct Addresses {
  char *base[operands];
  // The first is the traversal's own; scalars, raw arguments and sizes follow.
  Word extra[SPRY_EXTRA_WORDS];
};

// Axis 0 is the innermost, and is called the column. Each traversal says what it keeps in the other fields.
struct Geometry {
  Divisor axis[rank], piece[2];
  Index stride[rank][operands];
  Index length, items, edges, share;
#ifdef SPRY_RESULTS
  Index outputs, splits, finishing;
#endif
};

struct Params : Addresses, Geometry {};

// In elements. Unsigned, so that sums may wrap on their way to a signed result.
struct Offsets {
  Index at[operands];

  SPRY_FN void step(const Params &p, int axis, Index times) {
    SPRY_UNROLL for (int n = 0; n < operands; n++) at[n] += times * p.stride[axis][n];
  }

  // Adds the place that `index` names among the axes from `first` up to `end`.
  template <int first, int end> SPRY_FN void walk(const Params &p, Index index) {
    SPRY_UNROLL for (int axis = first; axis < end; axis++) {
      step(p, axis, axis + 1 == end ? index : p.axis[axis].take(index));
    }
  }
};

SPRY_FN Index least(Index a, Index b) { return a < b ? a : b; }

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
