// One operand's elements in consecutive columns, moved as one access of up to 16 bytes where its layout allows.
namespace spry {

// How an operand moves from one column to the next.
enum Access { unit, reversed, splat, strided, gather, tiled };

// A column of a row.
struct Spot {
  Offsets row;
  Index column;

  template <Access access> SPRY_FN Offset offset(const Params &p, int n, int lane) const {
    if constexpr (access == gather) {
      Offsets place = {};
      place.walk<0, rank>(p, column + lane);
      return place.at[n];
    } else {
      Index step = access == unit ? 1 : access == reversed ? ~Index(0) : access == splat ? 0 : p.stride[0][n];
      return row.at[n] + (column + lane) * step;
    }
  }
};

// Outputs are loaded like inputs; the compiler drops that load when the operation always assigns.
template <class T, Access access, int lanes, bool shifted> struct Lanes {
  typedef Cell<T> C;
  static constexpr bool adjacent = access == unit || access == tiled || (access == reversed && C::bits > 4);
  static constexpr bool whole = adjacent && lanes > 1 && lanes * C::bits >= 32 && !(shifted && C::bits == 4);
  static constexpr int words = whole ? lanes * C::bits / 32 : 1;

  typename C::Value value[lanes];
  Granule<words> low, high;
  unsigned shift;

  // A shifted run is cut from the two aligned granules around it. Only those that hold a valid lane are touched.
  SPRY_FN void load_run(char *base, Offset first, unsigned valid) {
    if constexpr (!whole) {
      SPRY_UNROLL for (int k = 0; k < lanes; k++) {
        if (k < valid) value[k] = C::load(base, first + k);
      }
    } else {
      const char *at = C::address(base, first);
      shift = shifted ? (size_t)at % (4 * words) : 0;
      const Granule<words> *granules = (const Granule<words> *)(at - shift);
      low = granules[0];
      high = {};
      if (shift + valid * C::bits / 8 > 4 * words) high = granules[1];
    }
  }

  SPRY_FN void load(const Params &p, int n, const Spot &spot) {
    if constexpr (whole) {
      load_run(p.base[n], spot.offset<access>(p, n, access == reversed ? lanes - 1 : 0), lanes);
    } else {
      SPRY_UNROLL for (int k = 0; k < lanes; k++) value[k] = C::load(p.base[n], spot.offset<access>(p, n, k));
    }
  }

  // Apart from loading, so that all loads are in flight before the first is needed.
  SPRY_FN void unpack() {
#ifndef SPRY_EXPORT
    if constexpr (whole) {
      unsigned w[2 * words];
      SPRY_UNROLL for (int j = 0; j < words; j++) w[j] = low.at[j], w[words + j] = high.at[j];
      if constexpr (shifted) {
        SPRY_UNROLL for (int by = words / 2; by > 0; by /= 2) {
          SPRY_UNROLL for (int j = 0; j < words + by; j++) w[j] = shift & 4 * by ? w[j + by] : w[j];
        }
        if constexpr (C::bits < 32) {
          SPRY_UNROLL for (int j = 0; j < words; j++) w[j] = funnel_right(w[j], w[j + 1], shift % 4 * 8);
        }
      }
      SPRY_UNROLL for (int k = 0; k < lanes; k++) {
        const int bit = (access == reversed ? lanes - 1 - k : k) * C::bits;
        const unsigned part = w[bit / 32] >> bit % 32;
        if constexpr (C::bits == 4) value[k] = C::widen(part);
        else value[k] = from_words<typename C::Value>(C::bits < 32 ? &part : w + bit / 32);
      }
    }
#endif
  }

  // Outputs that are stored whole are never shifted or reversed.
  SPRY_FN void store(const Params &p, int n, const Spot &spot) {
    if constexpr (whole) {
      Granule<words> out = {};
      SPRY_UNROLL for (int k = 0; k < lanes; k++) {
        const int bit = k * C::bits;
        if constexpr (C::bits <= 8) {
          out.at[bit / 32] |= ((unsigned)value[k] & ((1 << C::bits) - 1)) << bit % 32;
        } else if constexpr (C::bits == 16) {
          out.at[bit / 32] |= (unsigned)reinterpreted<unsigned short>(value[k]) << bit % 32;
        } else {
          const auto own = reinterpreted<Words<C::bits / 32>>(value[k]);
          SPRY_UNROLL for (int j = 0; j < C::bits / 32; j++) out.at[bit / 32 + j] = own.at[j];
        }
      }
      *(Granule<words> *)C::address(p.base[n], spot.offset<access>(p, n, 0)) = out;
    } else {
      SPRY_UNROLL for (int k = 0; k < lanes; k++) C::store(p.base[n], spot.offset<access>(p, n, k), value[k]);
    }
  }
};

// A list of operands is a macro that applies X(number, cell, access, written) to each.
#define SPRY_MEMBER(n, T, access, written) Lanes<T, access, lanes, ragged && !written> x##n;
#define SPRY_LOAD(n, T, access, written) if constexpr (access != tiled || !from_tiles) x##n.load(p, n, spot);
#define SPRY_UNPACK(n, T, access, written) x##n.unpack();
#define SPRY_PASS(n, T, access, written) , x##n.value[k]
#define SPRY_STORE(n, T, access, written) if constexpr (written) x##n.store(p, n, spot);
#define SPRY_GROUP(Name, LIST)                                                     \
  template <int lanes, bool from_tiles = false> struct Name {                      \
    LIST(SPRY_MEMBER)                                                              \
    SPRY_FN void load(const Params &p, const Spot &spot) { LIST(SPRY_LOAD) }       \
    template <class Use> SPRY_FN void apply(const Params &p, const Spot &spot, Use use) { \
      LIST(SPRY_UNPACK)                                                            \
      SPRY_UNROLL for (int k = 0; k < lanes; k++) use(k LIST(SPRY_PASS));          \
      LIST(SPRY_STORE)                                                             \
    }                                                                              \
    template <class Use> SPRY_FN void visit(const Params &p, const Spot &spot, Use use) { \
      load(p, spot);                                                               \
      apply(p, spot, use);                                                         \
    }                                                                              \
  };

SPRY_GROUP(Elements, SPRY_OPERANDS)
#ifdef SPRY_RESULTS
SPRY_GROUP(Results, SPRY_RESULTS)
#endif

}  // namespace spry
