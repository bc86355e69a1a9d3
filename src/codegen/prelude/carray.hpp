// CuPy's view of an array. A raw argument is one wherever this is declared. Strides are in bytes.
#define SPRY_HAS_CARRAY

template <class T, int dimensions, bool contiguous = false, bool narrow = false> struct CArray {
  typedef ptrdiff_t index_t;
  static constexpr int ndim = dimensions;
  static constexpr bool c_contiguous = contiguous;
  T *first;
  ptrdiff_t elements, extents[ndim + !ndim], pitches[ndim + !ndim];

  // Without strides, the array is in C order.
  template <class Length = ptrdiff_t, class Stride = ptrdiff_t>
  SPRY_FN explicit CArray(T *data = nullptr, const Length *shape = nullptr, const Stride *strides = nullptr)
      : first(data), elements(1), extents{}, pitches{} {
    for (int axis = ndim - 1; axis >= 0 && shape; axis--) {
      extents[axis] = shape[axis];
      pitches[axis] = strides ? ptrdiff_t(strides[axis]) : elements * ptrdiff_t(sizeof(T));
      elements *= extents[axis];
    }
  }
  template <class Length, int count> SPRY_FN CArray(T *data, const Length (&&shape)[count]) : CArray(data, &shape[0]) {}
  template <bool other_contiguous, bool other_narrow>
  SPRY_FN CArray(const CArray<T, ndim, other_contiguous, other_narrow> &other)
      : CArray(other.first, other.extents, other.pitches) {
    static_assert(other_contiguous || !contiguous, "a contiguous CArray cannot be made from a strided array");
  }

  SPRY_FN ptrdiff_t size() const { return elements; }
  SPRY_FN const ptrdiff_t *shape() const { return extents; }
  SPRY_FN const ptrdiff_t *strides() const { return pitches; }

  template <class Coordinate> SPRY_FN T &operator[](const Coordinate (&at)[ndim + !ndim]) const {
    ptrdiff_t bytes = 0;
    for (int axis = 0; axis < ndim; axis++) bytes += at[axis] * pitches[axis];
    return *(T *)((char *)first + bytes);
  }

  SPRY_FN T &operator[](ptrdiff_t index) const {
    if (contiguous) return first[index];
    ptrdiff_t at[ndim + !ndim];
    for (int axis = ndim - 1; axis > 0; index /= extents[axis--]) at[axis] = index % extents[axis];
    at[0] = index;
    return (*this)[at];
  }
};
