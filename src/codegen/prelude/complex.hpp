// Complex numbers and their arithmetic. Mixed operands are promoted as real ones are.
namespace thrust {

template <class T> struct alignas(spry::on_gpu || sizeof(T) == 4 ? 2 * sizeof(T) : sizeof(T)) complex {
  using value_type = T;
  T _real, _imag;

  complex() = default;
  SPRY_FN constexpr complex(T real, T imag) : _real(real), _imag(imag) {}
  template <class A, class = spry::promoted<A>> SPRY_FN constexpr complex(A real) : _real(T(real)), _imag(0) {}
  template <class U> SPRY_FN constexpr complex(complex<U> other) : _real(T(other._real)), _imag(T(other._imag)) {}

  SPRY_FN constexpr T real() const { return _real; }
  SPRY_FN constexpr T imag() const { return _imag; }
  SPRY_FN void real(T value) { _real = value; }
  SPRY_FN void imag(T value) { _imag = value; }
  SPRY_FN explicit operator bool() const { return _real != 0 || _imag != 0; }

  template <class A> SPRY_FN complex &operator+=(A other) { return *this = *this + other; }
  template <class A> SPRY_FN complex &operator-=(A other) { return *this = *this - other; }
  template <class A> SPRY_FN complex &operator*=(A other) { return *this = *this * other; }
  template <class A> SPRY_FN complex &operator/=(A other) { return *this = *this / other; }
};

template <class T> SPRY_FN T real(complex<T> z) { return z._real; }
template <class T> SPRY_FN T imag(complex<T> z) { return z._imag; }
template <class T> SPRY_FN T norm(complex<T> z) { return spry::multiply_add(z._real, z._real, z._imag * z._imag); }
template <class T> SPRY_FN complex<T> conj(complex<T> z) { return {z._real, -z._imag}; }
template <class T> SPRY_FN complex<T> operator+(complex<T> z) { return z; }
template <class T> SPRY_FN complex<T> operator-(complex<T> z) { return {-z._real, -z._imag}; }

// These begin an operator on complex operands z and w, or on z and a real x. P is the promoted real type.
#define SPRY_COMPLEX_OPERATOR(Result, op, Left, left, Right, right) \
  template <class T, class U, class P = spry::promoted<T, U>> SPRY_FN Result operator op(Left left, Right right)
#define SPRY_COMPLEX_COMPLEX(Result, op) SPRY_COMPLEX_OPERATOR(Result, op, complex<T>, z, complex<U>, w)
#define SPRY_COMPLEX_REAL(Result, op) SPRY_COMPLEX_OPERATOR(Result, op, complex<T>, z, U, x)
#define SPRY_REAL_COMPLEX(Result, op) SPRY_COMPLEX_OPERATOR(Result, op, U, x, complex<T>, z)

SPRY_COMPLEX_COMPLEX(complex<P>, +) { return {z._real + w._real, z._imag + w._imag}; }
SPRY_COMPLEX_COMPLEX(complex<P>, -) { return {z._real - w._real, z._imag - w._imag}; }
SPRY_COMPLEX_COMPLEX(complex<P>, *) {
  return {spry::multiply_add(P(z._real), P(w._real), -(z._imag * w._imag)),
          spry::multiply_add(P(z._real), P(w._imag), z._imag * w._real)};
}
SPRY_COMPLEX_COMPLEX(complex<P>, /) {
  // Smith's method, which squares neither part of w and so does not overflow early.
  bool wide = (w._real < 0 ? -w._real : w._real) >= (w._imag < 0 ? -w._imag : w._imag);
  P large = wide ? w._real : w._imag, small = wide ? w._imag : w._real;
  P first = wide ? z._real : z._imag, second = wide ? z._imag : z._real;
  P ratio = small / large, scale = spry::multiply_add(small, ratio, large);
  P real = spry::multiply_add(second, ratio, first);
  P imag = spry::multiply_add(wide ? -first : first, ratio, wide ? second : -second);
  // As in NumPy, a zero of any sign divides each part by +0.
  bool zero = wide & (large == 0);
  scale = zero ? P(0) : scale;
  return {(zero ? first : real) / scale, (zero ? second : imag) / scale};
}
SPRY_COMPLEX_REAL(complex<P>, +) { return {z._real + P(x), z._imag}; }
SPRY_COMPLEX_REAL(complex<P>, -) { return {z._real - P(x), z._imag}; }
SPRY_COMPLEX_REAL(complex<P>, *) { return {z._real * P(x), z._imag * P(x)}; }
SPRY_COMPLEX_REAL(complex<P>, /) { return {z._real / P(x), z._imag / P(x)}; }
SPRY_REAL_COMPLEX(complex<P>, +) { return z + x; }
SPRY_REAL_COMPLEX(complex<P>, -) { return -z + x; }
SPRY_REAL_COMPLEX(complex<P>, *) { return z * x; }
SPRY_REAL_COMPLEX(complex<P>, /) { return complex<P>(x) / z; }

// As in NumPy, the order is by real part and then by imaginary part, and a NaN in either leaves a number unordered.
#define SPRY_COMPLEX_COMPARISON(op)                                                     \
  SPRY_COMPLEX_COMPLEX(bool, op) {                                                      \
    bool by_imag = (z._real == w._real) | (z._imag != z._imag) | (w._imag != w._imag);  \
    return by_imag ? z._imag op w._imag : z._real op w._real;                           \
  }                                                                                     \
  SPRY_COMPLEX_REAL(bool, op) { return z op complex<P>(x); }                            \
  SPRY_REAL_COMPLEX(bool, op) { return complex<P>(x) op z; }

SPRY_COMPLEX_COMPARISON(==)
SPRY_COMPLEX_COMPARISON(!=)
SPRY_COMPLEX_COMPARISON(<)
SPRY_COMPLEX_COMPARISON(<=)
SPRY_COMPLEX_COMPARISON(>)
SPRY_COMPLEX_COMPARISON(>=)

}  // namespace thrust

using thrust::complex;
