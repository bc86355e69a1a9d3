// One track's elements in consecutive columns, moved as one access of up to 16 bytes where its layout allows.
namespace spry {

// A column of a row.
template <class V> struct Spot {
  typedef typename V::Index Index;
  Offsets<V> row;
  Index column;

  template <Stepping stepping> SPRY_FN typename V::Offset offset(const V &p, int n, int lane) const {
    if constexpr (stepping == gather) {
      Offsets<V> place = {};
      place.template walk<0, V::rank>(p, column + lane);
      return place.at[n];
    } else {
      Index step = stepping == unit ? 1 : stepping == reversed ? ~Index(0) : stepping == splat ? 0 : p.stride[0][n];
      return row.at[n] + (column + lane) * step;
    }
  }
};

// Outputs are loaded like inputs; the compiler drops that load when the operation always assigns.
template <class T, Stepping stepping, int lanes, bool shifted, bool written> struct Lanes {
  typedef Cell<T> C;
  static constexpr bool adjacent = stepping == unit || stepping == tiled || (stepping == reversed && C::bits > 4);
  static constexpr bool whole = adjacent && lanes > 1 && lanes * C::bits >= 32 && !(shifted && C::bits == 4);
  static constexpr int words = whole ? lanes * C::bits / 32 : 1;

  typename C::Value value[lanes];
  Granule<words> low, high;
  unsigned shift;

  // A shifted run is cut from the two aligned granules around it. Only those that hold a valid lane are touched.
  template <class Offset> SPRY_FN void load_run(char *base, Offset first, unsigned valid) {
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

  template <bool has_tiles, class V> SPRY_FN void load(const V &p, int n, const Spot<V> &spot) {
    if constexpr (has_tiles && stepping == tiled) {
      return;
    } else if constexpr (whole) {
      load_run(p.base[n], spot.template offset<stepping>(p, n, stepping == reversed ? lanes - 1 : 0), lanes);
    } else {
      SPRY_UNROLL for (int k = 0; k < lanes; k++) value[k] = C::load(p.base[n], spot.template offset<stepping>(p, n, k));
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
        const int bit = (stepping == reversed ? lanes - 1 - k : k) * C::bits;
        const unsigned part = w[bit / 32] >> bit % 32;
        if constexpr (C::bits == 4) value[k] = C::widen(part);
        else value[k] = from_words<typename C::Value>(C::bits < 32 ? &part : w + bit / 32);
      }
    }
#endif
  }

  // Outputs that are stored whole are never shifted or reversed.
  template <class V> SPRY_FN void store(const V &p, int n, const Spot<V> &spot) {
    if constexpr (!written) {
      return;
    } else if constexpr (whole) {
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
      *(Granule<words> *)C::address(p.base[n], spot.template offset<stepping>(p, n, 0)) = out;
    } else {
      SPRY_UNROLL for (int k = 0; k < lanes; k++) C::store(p.base[n], spot.template offset<stepping>(p, n, k), value[k]);
    }
  }
};

template <class V, class A, int count> struct Member {
  Lanes<typename A::Element, A::stepping, count, V::ragged && !A::written, A::written> lanes;
};

// The lanes of several tracks.
template <class V, class List, int count> struct Group;
template <class V, class... A, int count> struct Group<V, Tracks<A...>, count> : Member<V, A, count>... {
  // A skeleton with tiles fetches the tiled tracks itself.
  template <bool has_tiles = false> SPRY_FN void load(const V &p, const Spot<V> &spot) {
    (Member<V, A, count>::lanes.template load<has_tiles>(p, A::n, spot), ...);
  }

  template <class Use> SPRY_FN void hand_to(Use use) {
    (Member<V, A, count>::lanes.unpack(), ...);
    SPRY_UNROLL for (int k = 0; k < count; k++) use(k, Member<V, A, count>::lanes.value[k]...);
  }

  SPRY_FN void store(const V &p, const Spot<V> &spot) { (Member<V, A, count>::lanes.store(p, A::n, spot), ...); }

  template <class Use> SPRY_FN void apply(const V &p, const Spot<V> &spot, Use use) {
    hand_to(use);
    store(p, spot);
  }

  template <class Use> SPRY_FN void visit(const V &p, const Spot<V> &spot, Use use) {
    load(p, spot);
    apply(p, spot, use);
  }
};

template <class V, int count> using Elements = Group<V, typename V::Elements, count>;
template <class V, int count> using Results = Group<V, typename V::Results, count>;

}  // namespace spry
