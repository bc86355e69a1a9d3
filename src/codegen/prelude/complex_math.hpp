// Functions of complex numbers, on the principal branches. The sign of a zero picks the side of a cut.
namespace thrust {

template <class T> SPRY_FN bool isnan(complex<T> z) { return ::isnan(z.real()) || ::isnan(z.imag()); }
template <class T> SPRY_FN bool isinf(complex<T> z) { return ::isinf(z.real()) || ::isinf(z.imag()); }
template <class T> SPRY_FN bool isfinite(complex<T> z) { return ::isfinite(z.real()) && ::isfinite(z.imag()); }
template <class T> SPRY_FN complex<T> min(complex<T> z, complex<T> w) {
  return isnan(z) || (!isnan(w) && w < z) ? w : z;
}
template <class T> SPRY_FN complex<T> max(complex<T> z, complex<T> w) {
  return isnan(z) || (!isnan(w) && w > z) ? w : z;
}
template <class T> SPRY_FN complex<T> rint(complex<T> z) { return {::rint(z.real()), ::rint(z.imag())}; }
template <class T> SPRY_FN T abs(complex<T> z) { return ::hypot(z.real(), z.imag()); }
template <class T> SPRY_FN T arg(complex<T> z) { return ::atan2(z.imag(), z.real()); }
template <class T> SPRY_FN complex<T> proj(complex<T> z) {
  return isinf(z) ? complex<T>(spry::float_from_bits(0x7f800000u), ::copysign(T(0), z.imag())) : z;
}

template <class A, class B = A, class T = spry::math_type<2, A, B>> SPRY_FN complex<T> polar(A length, B angle = 0) {
  T sine, cosine;
  ::sincos(T(angle), &sine, &cosine);
  // An infinite length on the real axis has no imaginary part.
  return {T(length) * cosine, sine == 0 ? sine : T(length) * sine};
}

template <class T> SPRY_FN complex<T> exp(complex<T> z) { return polar(::exp(z.real()), z.imag()); }
template <class T> SPRY_FN complex<T> expm1(complex<T> z) {
  T half_sine = ::sin(z.imag() / 2);
  return {::expm1(z.real()) * ::cos(z.imag()) - 2 * half_sine * half_sine, exp(z).imag()};
}

template <class T> SPRY_FN complex<T> log(complex<T> z) {
  T large = ::fmax(::fabs(z.real()), ::fabs(z.imag())), small = ::fmin(::fabs(z.real()), ::fabs(z.imag()));
  T length = abs(z);
  // Near the unit circle, rounding the length would lose all the digits of its logarithm.
  bool near_one = length > T(0.75) && length < T(1.5);
  return {near_one ? ::log1p((large - 1) * (large + 1) + small * small) / 2 : ::log(length), arg(z)};
}
template <class T> SPRY_FN complex<T> log2(complex<T> z) { return log(z) * T(1.4426950408889634074); }
template <class T> SPRY_FN complex<T> log10(complex<T> z) { return log(z) * T(0.43429448190325182765); }
template <class T> SPRY_FN complex<T> log1p(complex<T> z) {
  if (norm(z) > T(0.25)) return log(z + 1);
  return {::log1p(2 * z.real() + norm(z)) / 2, arg(z + 1)};
}

template <class T> SPRY_FN complex<T> sqrt(complex<T> z) {
  if (::isinf(z.imag())) return {::fabs(z.imag()), z.imag()};
  if (z == 0) return {0, z.imag()};
  // Scaled by a power of four, so that the sum can neither overflow nor be subnormal.
  bool large = ::fabs(z.real()) > 1 || ::fabs(z.imag()) > 1;
  complex<T> scaled = z * T(large ? 0x1p-2 : 0x1p62);
  T root = ::sqrt((::fabs(scaled.real()) + abs(scaled)) / 2) * T(large ? 2 : 0x1p-31);
  T other = ::fabs(z.imag()) / (2 * root);
  return z.real() < 0 ? complex<T>(other, ::copysign(root, z.imag())) : complex<T>(root, ::copysign(other, z.imag()));
}

template <class T, class U, class P = spry::promoted<T, U>> SPRY_FN complex<P> pow(complex<T> z, complex<U> w) {
  if (w == 0) return 1;
  if (z == 0 && w.real() > 0) return 0;
  return exp(log(complex<P>(z)) * w);
}
template <class T, class U, class P = spry::promoted<T, U>> SPRY_FN complex<P> pow(complex<T> z, U x) {
  return x == 2 ? complex<P>(z) * z : pow(z, complex<P>(x));
}
template <class T, class U, class P = spry::promoted<T, U>> SPRY_FN complex<P> pow(U x, complex<T> z) {
  return pow(complex<P>(x), z);
}

}  // namespace thrust
