// How threads hold values of any type, and hand them to each other.
namespace spry {

// Room for values whose type may have no default constructor.
template <class T, int count> union Registers {
  T at[count];
  SPRY_FN Registers() {}
  SPRY_FN T &operator[](int place) { return at[place]; }
};

// Shared memory for so many of a type. `Owner` tells two such arrays apart.
template <class T, int count, class Owner = void> SPRY_FN T *shared_array() {
  SPRY_SHARED Granule<4> room[(count * sizeof(T) + 15) / 16];
  return (T *)room;
}

// The value that another lane of the warp has. All 32 lanes must call it.
template <class T> SPRY_FN T from_lane(T value, unsigned lane) {
  constexpr int count = (sizeof(T) + 3) / 4;
  union Parcel {
    T value;
    unsigned words[count];
    SPRY_FN Parcel() : words{} {}
  } parcel;
  parcel.value = value;
  SPRY_UNROLL for (int k = 0; k < count; k++) parcel.words[k] = shuffle(parcel.words[k], lane);
  return parcel.value;
}

}  // namespace spry
