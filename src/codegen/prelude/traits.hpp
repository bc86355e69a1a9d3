// Type arithmetic for the other parts.
namespace spry {

template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;

template <bool condition, class T> struct only_if {};
template <class T> struct only_if<true, T> {
  using type = T;
};

// For use inside decltype only.
template <class T> T &&any_value();

// The type that arithmetic on these gives. Not defined for complex numbers and other structs.
namespace promotion {
int rank(int);
unsigned rank(unsigned);
long rank(long);
unsigned long rank(unsigned long);
long long rank(long long);
unsigned long long rank(unsigned long long);
float rank(float);
double rank(double);

template <class T> struct floating {
  using type = double;
};
template <> struct floating<float> {
  using type = float;
};
}  // namespace promotion
template <class... A> using promoted = decltype((promotion::rank(any_value<A>()) + ...));

// The type that a math function of `count` such arguments computes in: float or double.
template <int count, class... A>
using math_type = typename only_if<sizeof...(A) == count, typename promotion::floating<promoted<A...>>::type>::type;

#if defined(__CUDACC_RTC__) ? __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203 \
                            : __GNUC__ >= 11 || __clang_major__ >= 9
template <class To, class From> SPRY_FN To reinterpreted(From value) { return __builtin_bit_cast(To, value); }
SPRY_FN constexpr float float_infinity() { return __builtin_bit_cast(float, 0x7f800000u); }
SPRY_FN constexpr float float_nan() { return __builtin_bit_cast(float, 0x7fc00000u); }
#else
// Older compilers promise that a union does the same.
template <class To, class From> SPRY_FN To reinterpreted(From value) {
  static_assert(sizeof(To) == sizeof(From));
  const union {
    From from;
    To to;
  } both = {value};
  return both.to;
}
#ifdef __CUDACC_RTC__
SPRY_FN constexpr float float_infinity() { return 1.0f / 0.0f; }
SPRY_FN constexpr float float_nan() { return -(0.0f / 0.0f); }
#else
SPRY_FN constexpr float float_infinity() { return __builtin_inff(); }
SPRY_FN constexpr float float_nan() { return __builtin_nanf(""); }
#endif
#endif
SPRY_FN unsigned bits_of(float value) { return reinterpreted<unsigned>(value); }
SPRY_FN float float_from_bits(unsigned bits) { return reinterpreted<float>(bits); }

}  // namespace spry
