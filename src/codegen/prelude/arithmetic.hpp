// Overloads for integers, 16-bit floats and mixed arguments. They are variadic templates, which lose to any other
// function that fits as well: the platform's, or one from the user's preamble.
#define SPRY_OVERLOAD(name, count)                                          \
  template <class... A> SPRY_FN spry::math_type<count, A...> name(A... x) { \
    if constexpr (sizeof(spry::math_type<count, A...>) == sizeof(float)) {  \
      return name##f(float(x)...);                                          \
    } else {                                                                \
      return name(double(x)...);                                            \
    }                                                                       \
  }
#define SPRY_PREDICATE(name) \
  template <class... A, class T = spry::math_type<1, A...>> SPRY_FN bool name(A... x) { return name(T(x)...); }

SPRY_OVERLOAD(fabs, 1)
SPRY_OVERLOAD(sqrt, 1)
SPRY_OVERLOAD(rsqrt, 1)
SPRY_OVERLOAD(floor, 1)
SPRY_OVERLOAD(ceil, 1)
SPRY_OVERLOAD(trunc, 1)
SPRY_OVERLOAD(rint, 1)
SPRY_OVERLOAD(nearbyint, 1)
SPRY_OVERLOAD(round, 1)
SPRY_OVERLOAD(fmin, 2)
SPRY_OVERLOAD(fmax, 2)
SPRY_OVERLOAD(fma, 3)
SPRY_PREDICATE(isnan)
SPRY_PREDICATE(isinf)
SPRY_PREDICATE(isfinite)

namespace spry {

template <class T> constexpr bool is_floating = same_type<T, float> || same_type<T, double>;

// As in CUDA, a NaN loses to a number.
template <class T> SPRY_FN T lesser_of(T x, T y) {
  if constexpr (is_floating<T>) return ::fmin(x, y);
  else return x < y ? x : y;
}
template <class T> SPRY_FN T greater_of(T x, T y) {
  if constexpr (is_floating<T>) return ::fmax(x, y);
  else return x > y ? x : y;
}
template <class T> SPRY_FN T magnitude_of(T x) {
  if constexpr (is_floating<T>) return ::fabs(x);
  else return x > 0 ? x : T(0) - x;
}

// A T with the sign of x. A 16-bit float is asked for its sign, since a GPU that widens a NaN drops it.
template <class T, class A> SPRY_FN auto signed_like(A x, int) -> decltype(T(x.sign())) { return x.sign(); }
template <class T, class A> SPRY_FN T signed_like(A x, long) { return T(x); }

template <class T, class A, class B> SPRY_FN T with_sign_of(A x, B y) {
  if constexpr (same_type<T, float>) return ::copysignf(T(x), signed_like<T>(y, 0));
  else return ::copysign(T(x), signed_like<T>(y, 0));
}

template <int count, class... A> using common_type = typename only_if<sizeof...(A) == count, promoted<A...>>::type;

}  // namespace spry

template <class... A, class T = spry::math_type<1, A...>> SPRY_FN bool signbit(A... x) {
  return signbit(spry::signed_like<T>(x..., 0));
}
template <class... A> SPRY_FN spry::math_type<2, A...> copysign(A... x) {
  return spry::with_sign_of<spry::math_type<2, A...>>(x...);
}
template <class... A> SPRY_FN spry::common_type<2, A...> min(A... x) {
  return spry::lesser_of<spry::promoted<A...>>(x...);
}
template <class... A> SPRY_FN spry::common_type<2, A...> max(A... x) {
  return spry::greater_of<spry::promoted<A...>>(x...);
}
template <class... A> SPRY_FN spry::common_type<1, A...> abs(A... x) {
  return spry::magnitude_of<spry::promoted<A...>>(x...);
}
