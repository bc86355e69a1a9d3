// How one element of each kind is loaded and stored.
namespace spry {

template <class T> struct Cell {
  typedef T Value;
  static constexpr int bits = 8 * sizeof(T);
  // The address, counted in elements.
  static SPRY_FN size_t phase(const char *base) { return (size_t)base / sizeof(T); }
  static SPRY_FN char *address(char *base, long long at) { return (char *)((T *)base + at); }
  static SPRY_FN T load(char *base, long long at) {
    // Any byte but 0 is true.
    if constexpr (same_type<T, bool>) return ((unsigned char *)base)[at] != 0;
    else return ((T *)base)[at];
  }
  static SPRY_FN void store(char *base, long long at, T value) { ((T *)base)[at] = value; }
};

// An index, which travels through the traversal like an array that holds its own offsets.
struct Position;
template <> struct Cell<Position> {
  typedef long long Value;
  static constexpr int bits = 0;
  static SPRY_FN size_t phase(const char *) { return 0; }
  static SPRY_FN long long load(char *base, long long at) { return (long long)base + at; }
};

// An array whose elements the text takes the address of. It gets them where they lie, and no copy is loaded or stored.
template <class T> struct Addressed;
template <class T> struct Cell<Addressed<T>> {
  typedef T *Value;
  static constexpr int bits = 0;
  static SPRY_FN size_t phase(const char *) { return 0; }
  static SPRY_FN T *load(char *base, long long at) {
    // A compiler takes the byte behind a `bool &` to be 0 or 1.
    if constexpr (same_type<T, bool>) {
      if (((unsigned char *)base)[at] > 1) base[at] = 1;
    }
    return (T *)base + at;
  }
};

// Four bits that a kernel sees as a T. The base counts half-bytes.
template <class T> struct Packed;
template <class T> struct Cell<Packed<T>> {
  typedef T Value;
  static constexpr int bits = 4;
  static SPRY_FN size_t phase(const char *base) { return (size_t)base; }
  static SPRY_FN char *address(char *base, long long at) { return (char *)(((size_t)base + at) / 2); }
  static SPRY_FN unsigned shift(char *base, long long at) { return ((size_t)base + at) % 2 * 4; }
  static SPRY_FN T widen(unsigned low) { return (T)((T)(low << 4) >> 4); }
  static SPRY_FN T load(char *base, long long at) { return widen(*(unsigned char *)address(base, at) >> shift(base, at)); }
  // Another thread may be storing the byte's other half.
  static SPRY_FN void store(char *base, long long at, T value) {
    flip_bits((unsigned char *)address(base, at), ((load(base, at) ^ value) & 15) << shift(base, at));
  }
};

}  // namespace spry
