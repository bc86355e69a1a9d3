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

// A value as words.
template <class T> union Parcel {
  static constexpr int count = (sizeof(T) + 3) / 4;
  T value;
  unsigned words[count];
  SPRY_FN explicit Parcel(const T &given) : words{} { value = given; }
};

// The value that another lane of the warp has. All 32 lanes must call it.
template <class T> SPRY_FN T from_lane(T value, unsigned lane) {
  Parcel<T> parcel(value);
  SPRY_UNROLL for (int k = 0; k < parcel.count; k++) parcel.words[k] = shuffle(parcel.words[k], lane);
  return parcel.value;
}

// The value that another thread of the block has. All its threads must call it.
template <unsigned threads, class T> SPRY_FN T from_thread(T value, unsigned thread) {
  unsigned *const room = shared_array<unsigned, threads, Parcel<T>>();
  Parcel<T> parcel(value);
  SPRY_UNROLL for (int k = 0; k < parcel.count; k++) {
    barrier();
    room[thread_index()] = parcel.words[k];
    barrier();
    parcel.words[k] = room[thread];
  }
  return parcel.value;
}

}  // namespace spry
