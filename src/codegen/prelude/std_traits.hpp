// What cupy/cuda_workaround.h brings of <type_traits> and <limits>. A text may specialise these, and
// may define their short forms such as is_same_v, which that header lacks.
namespace std {

using cupy::type_traits::conditional;
using cupy::type_traits::enable_if;

template <class T, T known> struct integral_constant {
  static constexpr T value = known;
  SPRY_FN constexpr operator T() const { return known; }
};
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;

template <class T> T &&declval();

// The trait `name` leaves a type as it is, but for those that SPRY_MAPS lists.
#define SPRY_MAPPING(name) template <class T> struct name { using type = T; };
#define SPRY_MAPS(name, parameter, From, To) \
  template <parameter> struct name<From> { using type = To; };
SPRY_MAPPING(remove_const) SPRY_MAPS(remove_const, class T, const T, T)
SPRY_MAPPING(remove_reference) SPRY_MAPS(remove_reference, class T, T &, T)
SPRY_MAPS(remove_reference, class T, T &&, T)
SPRY_MAPPING(remove_pointer) SPRY_MAPS(remove_pointer, class T, T *, T) SPRY_MAPS(remove_pointer, class T, T *const, T)
SPRY_MAPPING(remove_cv) SPRY_MAPS(remove_cv, class T, const T, T) SPRY_MAPS(remove_cv, class T, volatile T, T)
SPRY_MAPS(remove_cv, class T, const volatile T, T)
SPRY_MAPPING(make_signed) SPRY_MAPPING(make_unsigned)
#define SPRY_SIGNS(T) SPRY_MAPS(make_signed, , unsigned T, signed T) SPRY_MAPS(make_unsigned, , signed T, unsigned T)
SPRY_SIGNS(char) SPRY_SIGNS(short) SPRY_SIGNS(int) SPRY_SIGNS(long) SPRY_SIGNS(long long)
SPRY_MAPS(make_signed, , char, signed char) SPRY_MAPS(make_unsigned, , char, unsigned char)

template <class A, class B> struct is_same : integral_constant<bool, spry::same_type<A, B>> {};

template <class T> using spry_bare = typename remove_cv<T>::type;
template <class T, class... Listed> constexpr bool spry_is_among = (spry::same_type<spry_bare<T>, Listed> || ...);
#define SPRY_QUALITY(name, ...) template <class T> struct name : integral_constant<bool, (__VA_ARGS__)> {};
SPRY_QUALITY(is_floating_point, spry_is_among<T, float, double, long double>)
SPRY_QUALITY(is_unsigned,
             spry_is_among<T, bool, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)
SPRY_QUALITY(is_integral,
             is_unsigned<T>::value || spry_is_among<T, char, signed char, short, int, long, long long>)
SPRY_QUALITY(is_arithmetic, is_integral<T>::value || is_floating_point<T>::value)
SPRY_QUALITY(is_signed, is_arithmetic<T>::value && !is_unsigned<T>::value)
SPRY_QUALITY(is_pointer, !spry::same_type<typename remove_pointer<spry_bare<T>>::type, spry_bare<T>>)

// The primary template is that of the integers.
template <class T> struct numeric_limits {
  static_assert(is_integral<T>::value, "numeric_limits is for integers, float and double");
  static constexpr bool is_integer = true, is_signed = std::is_signed<T>::value;
  static constexpr bool has_infinity = false, has_quiet_NaN = false;
  static constexpr int digits = spry::same_type<T, bool> ? 1 : 8 * sizeof(T) - is_signed;
  static SPRY_FN constexpr T max() { return T(~0ull >> (64 - digits)); }
  static SPRY_FN constexpr T min() { return is_signed ? T(-1 - max()) : T(0); }
  static SPRY_FN constexpr T lowest() { return min(); }
};
#define SPRY_LIMITS(T, precision, prefix)                                                                  \
  template <> struct numeric_limits<T> {                                                                   \
    static constexpr bool is_integer = false, is_signed = true, has_infinity = true, has_quiet_NaN = true; \
    static constexpr int digits = precision;                                                               \
    static SPRY_FN constexpr T max() { return prefix##_MAX; }                                              \
    static SPRY_FN constexpr T min() { return prefix##_MIN; }                                              \
    static SPRY_FN constexpr T lowest() { return -prefix##_MAX; }                                          \
    static SPRY_FN constexpr T epsilon() { return prefix##_EPSILON; }                                      \
    static SPRY_FN T infinity() { return INFINITY; }                                                       \
    static SPRY_FN T quiet_NaN() { return NAN; }                                                           \
  };
SPRY_LIMITS(float, 24, FLT)
SPRY_LIMITS(double, 53, DBL)

}  // namespace std
