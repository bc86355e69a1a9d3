// What is sorted in an element's place: an unsigned key that has the element's order, and perhaps its position below.
namespace spry::sort {

template <int bytes> struct Unsigned { typedef unsigned Type; };
template <> struct Unsigned<8> { typedef Word Type; };

// A GPU has no type of 128 bits that every compiler takes.
struct alignas(16) LongItem {
  Word key, position;
  SPRY_FN bool operator<(LongItem other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

#ifdef SPRY_EXPORT
template <> struct Unsigned<16> { typedef unsigned __int128 Type; };
#else
template <> struct Unsigned<16> { typedef LongItem Type; };
#endif

// `exponent` is a float's bits for infinity.
template <class T> struct Format { static constexpr Word exponent = 0; };
template <> struct Format<float> { static constexpr Word exponent = 0x7f800000; };
template <> struct Format<double> { static constexpr Word exponent = 0x7ff0000000000000; };
template <template <auto> class Sixteen, auto kind> struct Format<Sixteen<kind>> {
  static constexpr Word exponent = int(kind) == 0 ? 0x7c00 : 0x7f80;
};

template <class T, bool positioned> struct Order {
  typedef typename Unsigned<sizeof(T)>::Type Key;
  typedef typename Unsigned<sizeof(Key) << positioned>::Type Item;
  static constexpr Key sign = Key(1) << (8 * sizeof(T) - 1), all = sign | (sign - 1);
  static constexpr Key infinity = Key(Format<T>::exponent);
  // So many keys lie below that of minus infinity. They are NaNs, which wrap round to the top.
  static constexpr Key negative_nans = sign - 1 - infinity;

  // All ones for a descending order.
  Key flip;

  SPRY_FN explicit Order(bool descending) : flip(descending ? all : 0) {}

  // All ones if the sign bit is set. A CPU could not foresee a branch on it.
  static SPRY_FN Key spread_sign(Key key) { return all & -(key >> (8 * sizeof(T) - 1)); }

  static SPRY_FN Item greatest() {
    if constexpr (same_type<Item, LongItem>) return {~Word(0), ~Word(0)};
    else return ~Item(0);
  }

  SPRY_FN Item item_of(T value, unsigned position) const {
    Key key;
    if constexpr (sizeof(T) == 1) key = (unsigned char)value;
    else if constexpr (sizeof(T) == 2) key = reinterpreted<unsigned short>(value);
    else key = reinterpreted<Key>(value);
    if constexpr (infinity != 0) {
      // Positions tell apart what compares as equal, so both zeros get one key, and so do all NaNs.
      const Key magnitude = key & ~sign;
      if (positioned) key = magnitude == 0 ? 0 : magnitude > infinity ? infinity | (infinity >> 1) : key;
      key = ((key ^ (sign | spread_sign(key))) - negative_nans) & all;
    } else if constexpr (!same_type<T, bool> && T(-1) < T(0)) {
      key ^= sign;
    }
    key ^= flip;
    if constexpr (!positioned) return key;
    else if constexpr (same_type<Item, LongItem>) return {key, position};
    else return Item(key) << 32 | position;
  }

  static SPRY_FN Key key_of(Item item) {
    if constexpr (same_type<Item, LongItem>) return item.key;
    else return Key(item >> (positioned ? 32 : 0));
  }

  // An item's position if it has one, and otherwise its value.
  template <class Values> SPRY_FN Values values_of(Item item) const {
    if constexpr (same_type<Item, LongItem>) return {int64(item.position)};
    else if constexpr (positioned) return {unsigned(item)};
    else return {value_of(item ^ flip)};
  }

  static SPRY_FN T value_of(Key key) {
    if constexpr (infinity != 0) {
      key = (key + negative_nans) & all;
      key ^= sign | spread_sign(key ^ sign);
    } else if constexpr (!same_type<T, bool> && T(-1) < T(0)) {
      key ^= sign;
    }
    if constexpr (sizeof(T) == 1) return T(key);
    else if constexpr (sizeof(T) == 2) return reinterpreted<T>((unsigned short)key);
    else return reinterpreted<T>(key);
  }
};

}  // namespace spry::sort
