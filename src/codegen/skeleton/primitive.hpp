// What the kernels of all primitives are built from. Such a kernel reaches its arrays only through sides: routines that
// it runs on the elements of its choice, by their indices in C order. primitive_side.hpp shows one.
namespace spry {

typedef long long int64;

// An argument that is a pointer, to whatever the function's parameter says.
struct Pointer {
  Word address;
  template <class T> SPRY_FN operator T *() const {
    T *pointer = (T *)address;
#ifdef __CUDACC_RTC__
    __builtin_assume(__isGlobal(pointer));
#endif
    return pointer;
  }
};

template <class T> SPRY_FN constexpr T most(T a, T b) { return a < b ? b : a; }

// Room for values that may have no default constructor.
template <class T, int count> union Room {
  T at[count];
  SPRY_FN Room() {}
};

// The type of a side's first value.
template <class Side> using ValueOf = decltype(Side::Values::v0);

}  // namespace spry
