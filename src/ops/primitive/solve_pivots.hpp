// How pivots are compared, which is as in LAPACK.
namespace spry::solve {

template <class T> SPRY_FN T size_of(T x) { return x < 0 ? -x : x; }
template <template <class> class Complex, class T> SPRY_FN T size_of(Complex<T> z) {
  return size_of(z.real()) + size_of(z.imag());
}

}  // namespace spry::solve
