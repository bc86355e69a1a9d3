// A raw argument: a strided view that the kernel indexes itself.
namespace spry {

// Where a checked kernel reports its first bad index, as src/kernel/checked.rs reads it.
struct Fault {
  long long slot, index, limit, axis;
  // Stands in for the element that was out of bounds.
  Word spare[2];
};

// A bool in memory, where any byte but 0 is true. A compiler takes the byte behind a `bool &` to be 0 or 1.
template <class Bool> struct StoredBool {
  unsigned char byte;
  StoredBool(const StoredBool &) = default;
  SPRY_FN explicit StoredBool(bool value = false) : byte(value) {}
  SPRY_FN operator bool() const { return byte != 0; }
  SPRY_FN StoredBool &operator=(bool value) { return byte = value, *this; }
  SPRY_FN StoredBool &operator=(const StoredBool &other) { return *this = bool(other); }
  SPRY_FN Bool *operator&() { return (Bool *)this; }
  SPRY_FN const Bool *operator&() const { return (const Bool *)this; }
  // Binds a `bool &`, once the byte is fit for one.
  template <class B, class = typename only_if<same_type<B, Bool>, B>::type> SPRY_FN operator B &() const {
    if (byte > 1) *(Bool *)this = true;
    return *(Bool *)this;
  }
#define SPRY_COMPOUND(op) \
  template <class A> SPRY_FN StoredBool &operator op##=(A other) { return *this = bool(bool(*this) op other); }
  SPRY_COMPOUND(|) SPRY_COMPOUND(&) SPRY_COMPOUND(^) SPRY_COMPOUND(+) SPRY_COMPOUND(-) SPRY_COMPOUND(*) SPRY_COMPOUND(/)
};

template <class T> struct Stored { typedef T Type; };
template <> struct Stored<bool> { typedef StoredBool<bool> Type; };
template <> struct Stored<const bool> { typedef const StoredBool<bool> Type; };

template <class T> struct Reference {
  static SPRY_FN auto &to(char *base, long long at) { return ((typename Stored<T>::Type *)base)[at]; }
};

template <class T> struct Reference<const Packed<T>> {
  static SPRY_FN T to(char *base, long long at) { return Cell<Packed<T>>::load(base, at); }
};

template <class T> struct Reference<Packed<T>> {
  char *base;
  long long at;
  static SPRY_FN Reference to(char *base, long long at) { return {base, at}; }
  SPRY_FN operator T() const { return Cell<Packed<T>>::load(base, at); }
  SPRY_FN T operator=(T value) const { return Cell<Packed<T>>::store(base, at, value), value; }
  SPRY_FN T operator=(const Reference &other) const { return *this = (T)other; }
  SPRY_FN T operator+=(int value) const { return *this = (T)(*this + value); }
  SPRY_FN T operator-=(int value) const { return *this = (T)(*this - value); }
};

// Where a text names CArray, a raw argument of whole bytes is one. Through that it checks no index.
#ifdef SPRY_HAS_CARRAY
template <class T, int dimensions, bool contiguous> struct RawBase : CArray<T, dimensions, contiguous, true> {
  SPRY_FN explicit RawBase(const Word *words) : CArray<T, dimensions, contiguous, true>((T *)words[0], words + 2) {
    for (int axis = 0; axis < dimensions; axis++) this->pitches[axis] = words[2 + dimensions + axis] * sizeof(T);
  }
};
template <class T, int dimensions, bool contiguous>
struct RawBase<const T, dimensions, contiguous> : RawBase<T, dimensions, contiguous> {
  using RawBase<T, dimensions, contiguous>::RawBase;
};
template <class T, int dimensions, bool contiguous> struct RawBase<Packed<T>, dimensions, contiguous> {
#else
template <class T, int dimensions, bool contiguous> struct RawBase {
#endif
  SPRY_FN explicit RawBase(const Word *) {}
};

// T is const for an input.
template <class T, int bits, int dimensions, bool contiguous, bool checked>
struct Raw : RawBase<T, dimensions, contiguous> {
  typedef ptrdiff_t index_t;
  // The prelude's spry_one_index knows a raw argument by this name.
  typedef void RawArgument;
  static constexpr int ndim = dimensions;
  char *base;
  ptrdiff_t count, lengths[ndim + !ndim], steps[ndim + !ndim], byte_steps[ndim + !ndim];
  Fault *fault;
  int slot;

  SPRY_FN Raw(const Word *words, Word fault, int slot)
      : RawBase<T, dimensions, contiguous>(words), base(global((char *)words[0])), count(words[1]),
        lengths{}, steps{}, byte_steps{}, fault((Fault *)fault), slot(slot) {
    SPRY_UNROLL for (int axis = 0; axis < ndim; axis++) {
      lengths[axis] = words[2 + axis];
      steps[axis] = words[2 + ndim + axis];
      byte_steps[axis] = bits == 4 ? steps[axis] / 2 : steps[axis] * (bits / 8);
    }
  }
  SPRY_FN ptrdiff_t size() const { return count; }
  SPRY_FN const ptrdiff_t *shape() const { return lengths; }
  SPRY_FN const ptrdiff_t *strides() const { return byte_steps; }
  SPRY_FN T *data() const { return (T *)base; }

  SPRY_FN decltype(auto) operator[](long long index) const {
    if (checked && (Word)index >= (Word)count) return outside(index, count, -1);
    long long at = 0;
    if constexpr (!contiguous) {
      SPRY_UNROLL for (int axis = ndim - 1; axis > 0; axis--) {
        at += index % lengths[axis] * steps[axis];
        index /= lengths[axis];
      }
    }
    return Reference<T>::to(base, contiguous ? index : at + index * steps[0]);
  }

  template <class Coordinate> SPRY_FN decltype(auto) operator[](const Coordinate *coordinates) const {
    long long at = 0;
    SPRY_UNROLL for (int axis = 0; axis < ndim; axis++) {
      const long long index = coordinates[axis];
      if (checked && (Word)index >= (Word)lengths[axis]) return outside(index, lengths[axis], axis);
      at += index * steps[axis];
    }
    return Reference<T>::to(base, at);
  }

  template <class... Coordinate> SPRY_FN decltype(auto) operator()(Coordinate... coordinates) const {
    static_assert(sizeof...(Coordinate) == ndim, "x(...) takes one index for each axis of the raw argument");
    const long long at[] = {(long long)coordinates..., 0};
    return (*this)[+at];
  }

 private:
  // Tells the compiler that a pointer made from an integer is to device memory, which makes its loads cheaper.
  static SPRY_FN char *global(char *pointer) {
#ifdef __CUDACC_RTC__
    if (bits > 4) __builtin_assume(__isGlobal(pointer));
#endif
    return pointer;
  }

  SPRY_FN decltype(auto) outside(long long index, long long limit, int axis) const {
    if (checked && claim((Word *)&fault->slot, slot + 1)) fault->index = index, fault->limit = limit, fault->axis = axis;
    return Reference<T>::to((char *)((size_t)fault->spare * (bits == 4 ? 2 : 1)), 0);
  }
};

}  // namespace spry
