// The conversion that spry_cast makes of a float to an integer.
namespace spry {

// Rounds toward zero and clamps to the range of an integer of `bits` bits. A NaN gives 0.
template <class Integer, int bits = 8 * sizeof(Integer), class A> SPRY_FN Integer saturate(A value) {
  using Float = math_type<1, A>;
  constexpr bool is_signed = Integer(-1) < Integer(0);
  constexpr Integer most = Integer(~0ull >> (64 - bits + is_signed)), least = is_signed ? ~most : 0;
  const Float x = value == value ? Float(value) : Float(0), raised = x > Float(least) ? x : Float(least);
  if constexpr (bits <= 16) {
    return Integer(int(raised < Float(most) ? raised : Float(most)));
  } else {
    // A float may not hold `most`, but it holds the power of two above.
    return raised < Float(most / 2 + 1) * 2 ? Integer(raised) : most;
  }
}

}  // namespace spry
