// Circular and hyperbolic functions of complex numbers. The inverses use Kahan's products of square roots.
namespace spry {
template <class T> SPRY_FN complex<T> times_i(complex<T> z) { return {-z.imag(), z.real()}; }
template <class T> SPRY_FN complex<T> over_i(complex<T> z) { return {z.imag(), -z.real()}; }
}  // namespace spry

namespace thrust {

template <class T> SPRY_FN complex<T> sinh(complex<T> z) {
  return {::sinh(z.real()) * ::cos(z.imag()), z.imag() == 0 ? z.imag() : ::cosh(z.real()) * ::sin(z.imag())};
}
template <class T> SPRY_FN complex<T> cosh(complex<T> z) {
  return {::cosh(z.real()) * ::cos(z.imag()), z.imag() == 0 ? z.imag() : ::sinh(z.real()) * ::sin(z.imag())};
}
template <class T> SPRY_FN complex<T> tanh(complex<T> z) {
  T sine = ::sin(z.imag()), cosine = ::cos(z.imag());
  if (::fabs(z.real()) > 20) return {::copysign(T(1), z.real()), 4 * sine * cosine * ::exp(-2 * ::fabs(z.real()))};
  T rising = ::sinh(z.real());
  return complex<T>(rising * ::cosh(z.real()), sine * cosine) / (rising * rising + cosine * cosine);
}

template <class T> SPRY_FN complex<T> asin(complex<T> z) {
  complex<T> below = sqrt(1 - z), above = sqrt(1 + z);
  return {::atan2(z.real(), (below * above).real()), ::asinh((conj(below) * above).imag())};
}
template <class T> SPRY_FN complex<T> acos(complex<T> z) {
  complex<T> below = sqrt(1 - z), above = sqrt(1 + z);
  return {2 * ::atan2(below.real(), above.real()), ::asinh((conj(above) * below).imag())};
}
template <class T> SPRY_FN complex<T> acosh(complex<T> z) {
  complex<T> below = sqrt(z - 1), above = sqrt(z + 1);
  return {::asinh((conj(below) * above).real()), 2 * ::atan2(below.imag(), above.real())};
}
template <class T> SPRY_FN complex<T> atanh(complex<T> z) {
  T x = ::fabs(z.real()), y = z.imag();
  T real_part = ::log1p(4 * (x / ((1 - x) * (1 - x) + y * y))) / 4;
  return {::copysign(real_part, z.real()), ::atan2(y, ((1 - x) * (1 + x) - y * y) / 2) / 2};
}

template <class T> SPRY_FN complex<T> sin(complex<T> z) { return spry::over_i(sinh(spry::times_i(z))); }
template <class T> SPRY_FN complex<T> cos(complex<T> z) { return cosh(spry::times_i(z)); }
template <class T> SPRY_FN complex<T> tan(complex<T> z) { return spry::over_i(tanh(spry::times_i(z))); }
template <class T> SPRY_FN complex<T> asinh(complex<T> z) { return spry::over_i(asin(spry::times_i(z))); }
template <class T> SPRY_FN complex<T> atan(complex<T> z) { return spry::over_i(atanh(spry::times_i(z))); }

}  // namespace thrust
