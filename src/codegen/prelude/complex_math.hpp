// Functions of complex numbers, on the principal branches. The sign of a zero picks the side of a cut. Infinities
// and NaNs give what Annex G of the C standard lists, as in NumPy.
namespace spry {

// Up to this, e^x is finite.
template <class T> constexpr T exp_bound = sizeof(T) == 4 ? 80 : 700;

// direction * factor * e^x, whose parts may be finite where e^x is not.
template <class T> SPRY_FN complex<T> times_exp(complex<T> direction, T x, T factor = 1) {
  // e^bound is taken out up to twice. Where the rest overflows, so does any part that is not zero.
  constexpr T bound = exp_bound<T>, at_bound = sizeof(T) == 4 ? 5.5406223843935101e34 : 1.0142320547350045e304;
  T steps = T(x > bound) + T(x > 2 * bound);
  T first = steps > 0 ? at_bound : T(1), second = steps > 1 ? at_bound : T(1);
  return direction * (first * factor) * second * ::exp(x - steps * bound);
}

// log |z|, also where that length would overflow or be subnormal.
template <class T> SPRY_FN T log_length(complex<T> z) {
  T large = ::fmax(::fabs(z.real()), ::fabs(z.imag()));
  bool huge = large > T(sizeof(T) == 4 ? 0x1p126 : 0x1p1022), tiny = large < T(sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022);
  complex<T> scaled = z * (huge ? T(0x1p-60) : tiny ? T(0x1p60) : T(1));
  constexpr T log_of_scale = 41.588830833596718565;
  return ::log(::hypot(scaled.real(), scaled.imag())) + (huge ? log_of_scale : tiny ? -log_of_scale : T(0));
}

// By repeated squaring, which is exact where the result can be. The products are NumPy's, so infinities end alike.
template <class T> SPRY_FN complex<T> whole_power(complex<T> z, int exponent) {
  if (exponent >= 1 && exponent <= 3) return exponent == 1 ? z : exponent == 2 ? z * z : z * (z * z);
  complex<T> product = 1;
  for (int count = exponent < 0 ? -exponent : exponent; count > 0; count /= 2, z *= z) {
    if (count % 2) product *= z;
  }
  return exponent < 0 ? 1 / product : product;
}

// A product in which an infinite factor gives an infinite result, even beside a NaN.
template <class T> SPRY_FN complex<T> product_keeping_infinity(complex<T> z, complex<T> w) {
  const complex<T> plain = z * w;
  if (!::isnan(plain.real()) || !::isnan(plain.imag())) return plain;
  const auto direction = [](complex<T> v) {
    bool infinite = ::isinf(v.real()) || ::isinf(v.imag());
    const auto part = [=](T x) { return infinite ? ::copysign(T(::isinf(x)), x) : ::isnan(x) ? T(0) : x; };
    return complex<T>(part(v.real()), part(v.imag()));
  };
  bool infinite = ::isinf(z.real()) || ::isinf(z.imag()) || ::isinf(w.real()) || ::isinf(w.imag());
  return infinite ? direction(z) * direction(w) * float_from_bits(0x7f800000u) : plain;
}

}  // namespace spry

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
template <class T> SPRY_FN T abs(complex<T> z) {
  T length = ::hypot(z.real(), z.imag());
  // CUDA's hypot rounds the greatest double up to infinity. No length is more than the sum of its parts.
  if constexpr (spry::on_gpu && sizeof(T) == 8) return ::fmin(length, ::fabs(z.real()) + ::fabs(z.imag()));
  else return length;
}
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

template <class T> SPRY_FN complex<T> exp(complex<T> z) {
  T x = z.real(), sine, cosine;
  ::sincos(z.imag(), &sine, &cosine);
  // A length of zero or infinity holds at any angle. Only the direction is changed, so that loops stay vectorised.
  bool any_angle = ::isinf(x) & ::isnan(cosine);
  complex<T> direction(any_angle ? T(1) : cosine, any_angle & (x < 0) ? ::copysign(T(1), z.imag()) : sine);
  complex<T> usual = spry::times_exp(direction, x);
  return {usual.real(), sine == 0 ? sine : usual.imag()};
}
template <class T> SPRY_FN complex<T> expm1(complex<T> z) {
  T half_sine = ::sin(z.imag() / 2);
  T near_zero = spry::multiply_add(::expm1(z.real()), ::cos(z.imag()), -2 * half_sine * half_sine);
  complex<T> power = exp(z);
  return {::fabs(z.real()) > 2 ? power.real() - 1 : near_zero, power.imag()};
}

template <class T> SPRY_FN complex<T> log(complex<T> z) {
  T large = ::fmax(::fabs(z.real()), ::fabs(z.imag())), small = ::fmin(::fabs(z.real()), ::fabs(z.imag()));
  // Near the unit circle, rounding the length would lose all the digits of its logarithm.
  bool near_one = norm(z) > T(0.5625) && norm(z) < T(2.25);
  T excess = spry::multiply_add(small, small, (large - 1) * (large + 1));
  return {near_one ? ::log1p(excess) / 2 : spry::log_length(z), arg(z)};
}
template <class T> SPRY_FN complex<T> log2(complex<T> z) { return log(z) * T(1.4426950408889634074); }
template <class T> SPRY_FN complex<T> log10(complex<T> z) { return log(z) * T(0.43429448190325182765); }
template <class T> SPRY_FN complex<T> log1p(complex<T> z) {
  if (norm(z) <= T(0.25)) return {::log1p(2 * z.real() + norm(z)) / 2, arg(z + 1)};
  return log(z + 1);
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
  const P not_a_number = spry::float_from_bits(0x7fc00000u);
  if (z == 0) return w.real() > 0 ? complex<P>(0) : complex<P>(not_a_number, not_a_number);
  if (w.imag() == 0 && w.real() == ::rint(w.real())) {
    // NumPy has the same bound. Past it, only a real base keeps an exact angle.
    if (::fabs(w.real()) < 100) {
      complex<P> power = spry::whole_power(complex<P>(z), int(w.real()));
      bool overflowed_before_inverting = w.real() < 0 && isfinite(z) && (isnan(power) || power == 0);
      if (!overflowed_before_inverting) return power;
    }
    if (z.imag() == 0 && isfinite(z) && isfinite(w)) return ::pow(P(z.real()), P(w.real()));
  }
  return exp(spry::product_keeping_infinity(log(complex<P>(z)), complex<P>(w)));
}
template <class T, class U, class P = spry::promoted<T, U>> SPRY_FN complex<P> pow(complex<T> z, U x) {
  return x == 2 ? complex<P>(z) * z : pow(z, complex<P>(x));
}
template <class T, class U, class P = spry::promoted<T, U>> SPRY_FN complex<P> pow(U x, complex<T> z) {
  return pow(complex<P>(x), z);
}

}  // namespace thrust
