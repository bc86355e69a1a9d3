// float16 and bfloat16: storage types that turn into float for all arithmetic.
namespace spry::sixteen {

// Rounds to the float with an odd last bit, after which a second rounding gives what a single one would have.
template <class T> SPRY_FN float round_to_odd(T value) {
  float nearest = float(value);
  T back = nearest;
  unsigned truncated = bits_of(nearest) - (value < 0 ? back < value : back > value);
  return float_from_bits(back != value ? truncated | 1 : truncated);
}

enum format { binary16, brain };

template <format kind> struct number {
  unsigned short bits;

  number() = default;
  template <class A, class T = promoted<A>> SPRY_FN number(A value) {
    // Any integer within float16's range is a float.
    constexpr bool exact = same_type<T, float> || (!same_type<T, double> && (kind == binary16 || sizeof(A) < 4));
    float single;
    if constexpr (exact) single = float(value);
    else single = round_to_odd(double(value));
    bits = kind == binary16 ? narrow_binary16(single) : narrow_brain(single);
  }
  SPRY_FN operator float() const {
    return kind == binary16 ? widen_binary16(bits) : float_from_bits(unsigned(bits) << 16);
  }
  SPRY_FN float sign() const { return bits & 0x8000 ? -1 : 1; }

  template <class A> SPRY_FN number &operator+=(A other) { return *this = *this + other; }
  template <class A> SPRY_FN number &operator-=(A other) { return *this = *this - other; }
  template <class A> SPRY_FN number &operator*=(A other) { return *this = *this * other; }
  template <class A> SPRY_FN number &operator/=(A other) { return *this = *this / other; }
};

}  // namespace spry::sixteen

using float16 = spry::sixteen::number<spry::sixteen::binary16>;
using bfloat16 = spry::sixteen::number<spry::sixteen::brain>;
