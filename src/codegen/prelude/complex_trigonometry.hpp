// Circular and hyperbolic functions of complex numbers. The inverses use Kahan's products of square roots. Infinities
// and NaNs give what Annex G of the C standard lists, as in NumPy.
namespace spry {

// i * conj(z). An odd circular function is its hyperbolic one between two of these.
template <class T> SPRY_FN complex<T> swapped(complex<T> z) { return {z.imag(), z.real()}; }

// (cosh x * a, sinh x * b) for the parts a and b of `direction`.
template <class T> SPRY_FN complex<T> times_cosh_and_sinh(complex<T> direction, T x) {
  if (!(::fabs(x) > exp_bound<T>)) return {::cosh(x) * direction.real(), ::sinh(x) * direction.imag()};
  return times_exp(x < 0 ? conj(direction) : direction, ::fabs(x), T(0.5));
}

// Whether 1 is lost beside z. Below this bound, squares do not overflow.
template <class T> SPRY_FN bool is_far(complex<T> z) {
  return ::fabs(z.real()) > T(0x1p60) || ::fabs(z.imag()) > T(0x1p60);
}

// The imaginary part of asin(z), and the negative of that of acos(z). The roots are of 1 - z and 1 + z.
template <class T> SPRY_FN T height_of_arc(complex<T> z, complex<T> below, complex<T> above) {
  T height = is_far(z) ? log_length(z) + T(0.69314718055994530942) : ::asinh((conj(below) * above).imag());
  return ::copysign(height, z.imag());
}

}  // namespace spry

namespace thrust {

template <class T> SPRY_FN complex<T> sinh(complex<T> z) {
  T x = z.real(), y = z.imag();
  if (!::isfinite(y) && (x == 0 || ::isinf(x))) return {x, y - y};
  complex<T> usual = spry::swapped(spry::times_cosh_and_sinh(spry::swapped(polar(T(1), y)), x));
  return {usual.real(), y == 0 ? y : usual.imag()};
}
template <class T> SPRY_FN complex<T> cosh(complex<T> z) {
  T x = z.real(), y = z.imag();
  if (!::isfinite(y) && x == 0) return {y - y, 0};
  if (!::isfinite(y) && ::isinf(x)) return {::fabs(x), y - y};
  complex<T> usual = spry::times_cosh_and_sinh(polar(T(1), y), x);
  return {usual.real(), y == 0 ? y * ::copysign(T(1), x) : usual.imag()};
}
template <class T> SPRY_FN complex<T> tanh(complex<T> z) {
  T x = z.real(), y = z.imag();
  if (!::isfinite(y) && ::isinf(x)) return {::copysign(T(1), x), ::copysign(T(0), y)};
  T sine = ::sin(y), cosine = ::cos(y);
  if (::fabs(x) > 20 && ::isfinite(y)) return {::copysign(T(1), x), 4 * sine * cosine * ::exp(-2 * ::fabs(x))};
  T rising = ::sinh(x);
  complex<T> usual = complex<T>(rising * ::cosh(x), sine * cosine) / norm(complex<T>(rising, cosine));
  return {x == 0 ? x : usual.real(), y == 0 ? y : usual.imag()};
}

template <class T> SPRY_FN complex<T> asin(complex<T> z) {
  complex<T> below = sqrt(1 - z), above = sqrt(1 + z);
  T angle = ::atan2(z.real(), spry::is_far(z) ? ::fabs(z.imag()) : (below * above).real());
  return {z.real() == 0 ? z.real() : angle, spry::height_of_arc(z, below, above)};
}
template <class T> SPRY_FN complex<T> acos(complex<T> z) {
  complex<T> below = sqrt(1 - z), above = sqrt(1 + z);
  bool far = spry::is_far(z);
  T angle = ::atan2(far ? ::fabs(z.imag()) : below.real(), far ? z.real() : above.real()) * (far ? 1 : 2);
  return {z.real() == 0 ? T(1.57079632679489661923) : angle, -spry::height_of_arc(z, below, above)};
}
template <class T> SPRY_FN complex<T> acosh(complex<T> z) {
  complex<T> arc = acos(z);
  return {::fabs(arc.imag()), ::copysign(arc.real(), z.imag())};
}
template <class T> SPRY_FN complex<T> atanh(complex<T> z) {
  T x = ::fabs(z.real()), y = z.imag();
  if (spry::is_far(z)) {
    // The real part is that of 1 / z.
    T half_length = abs(z / 2), real_part = isinf(z) ? T(0) : x / 4 / half_length / half_length;
    bool has_angle = !::isnan(y) && (!::isnan(x) || ::isinf(y));
    return {::copysign(real_part, z.real()), has_angle ? ::copysign(T(1.57079632679489661923), y) : x + y};
  }
  // Beside the pole, the square of y would underflow.
  bool near_pole = x == 1 && ::fabs(y) < T(0x1p-60);
  T real_part = near_pole ? (T(0.69314718055994530942) - ::log(::fabs(y))) / 2
                          : ::log1p(4 * (x / norm(complex<T>(1 - x, y)))) / 4;
  return {::copysign(x == 0 ? x : real_part, z.real()), ::atan2(2 * y, spry::multiply_add(1 - x, 1 + x, -y * y)) / 2};
}

template <class T> SPRY_FN complex<T> sin(complex<T> z) { return spry::swapped(sinh(spry::swapped(z))); }
template <class T> SPRY_FN complex<T> cos(complex<T> z) { return cosh(complex<T>(-z.imag(), z.real())); }
template <class T> SPRY_FN complex<T> tan(complex<T> z) { return spry::swapped(tanh(spry::swapped(z))); }
template <class T> SPRY_FN complex<T> asinh(complex<T> z) { return spry::swapped(asin(spry::swapped(z))); }
template <class T> SPRY_FN complex<T> atan(complex<T> z) { return spry::swapped(atanh(spry::swapped(z))); }

}  // namespace thrust
