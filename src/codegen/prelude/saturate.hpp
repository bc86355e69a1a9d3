// The conversion that spry_cast makes of a float to an integer.
namespace spry {

// Rounds toward zero and clamps to the range of an integer of `bits` bits. A NaN gives 0.
template <class Integer, int bits = 8 * sizeof(Integer), class A> SPRY_FN Integer saturate(A value) {
  using Float = math_type<1, A>;
  constexpr bool is_signed = Integer(-1) < Integer(0);
  constexpr Integer most = Integer(~0ull >> (64 - bits + is_signed)), least = is_signed ? ~most : 0;
  // A float cannot hold every `most`, but it holds the power of two above.
  constexpr Float above = Float(most / 2 + 1) * 2, bottom = least;
  const Float x = value;
  const Integer inside = Integer((x > bottom) & (x < above) ? x : Float(0));
  return inside | (x >= above ? most : Integer(0)) | (x <= bottom ? least : Integer(0));
}

}  // namespace spry
