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

template <class To, class From> SPRY_FN constexpr To reinterpreted(From value) { return __builtin_bit_cast(To, value); }
SPRY_FN constexpr unsigned bits_of(float value) { return reinterpreted<unsigned>(value); }
SPRY_FN constexpr float float_from_bits(unsigned bits) { return reinterpreted<float>(bits); }

}  // namespace spry
