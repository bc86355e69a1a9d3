// The functions that keep a 16-bit type, as in CuPy. Any other takes and returns float.
namespace spry::sixteen {

template <format kind> SPRY_FN number<kind> min(number<kind> x, number<kind> y) { return ::fminf(x, y); }
template <format kind> SPRY_FN number<kind> max(number<kind> x, number<kind> y) { return ::fmaxf(x, y); }
template <format kind> SPRY_FN number<kind> fmin(number<kind> x, number<kind> y) { return ::fminf(x, y); }
template <format kind> SPRY_FN number<kind> fmax(number<kind> x, number<kind> y) { return ::fmaxf(x, y); }

// On the bits, since a GPU's conversions drop the sign of a NaN.
template <format kind> SPRY_FN number<kind> copysign(number<kind> x, number<kind> y) {
  x.bits = (x.bits & 0x7fff) | (y.bits & 0x8000);
  return x;
}
template <class A, format kind> SPRY_FN float copysignf(A x, number<kind> y) { return ::copysignf(float(x), y.sign()); }

template <format kind> SPRY_FN number<kind> nextafter(number<kind> x, number<kind> toward) {
  if (x == toward) return toward;
  if (x != x || toward != toward) return x + toward;
  if (x == 0) x.bits = (toward.bits & 0x8000) | 1;
  else x.bits += (x < toward) == (x > 0) ? 1 : -1;
  return x;
}

}  // namespace spry::sixteen
