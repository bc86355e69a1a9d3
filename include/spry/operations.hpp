// NumPy's operations on spry::Array. Include <spry_array.hpp>. `make header` writes this file from src/array/table.rs.
#ifndef SPRY_OPERATIONS_HPP
#define SPRY_OPERATIONS_HPP

#include "array.hpp"

namespace spry {

// Arithmetic

// Adds. Integers wrap.
inline Array add(Operand x1, Operand x2) { return detail::one(spry_array_add, x1.raw, x2.raw); }
// Subtracts `x2` from `x1`.
inline Array subtract(Operand x1, Operand x2) { return detail::one(spry_array_subtract, x1.raw, x2.raw); }
// Multiplies.
inline Array multiply(Operand x1, Operand x2) { return detail::one(spry_array_multiply, x1.raw, x2.raw); }
// Divides `x1` by `x2`.
inline Array divide(Operand x1, Operand x2) { return detail::one(spry_array_divide, x1.raw, x2.raw); }
// Divides and rounds down. An integer divided by 0 gives 0.
inline Array floor_divide(Operand x1, Operand x2) { return detail::one(spry_array_floor_divide, x1.raw, x2.raw); }
// Gives what `floor_divide` leaves, with the sign of `x2`. An integer divided by 0 leaves 0.
inline Array remainder(Operand x1, Operand x2) { return detail::one(spry_array_remainder, x1.raw, x2.raw); }
// Negates.
inline Array negative(const Array &x) { return detail::one(spry_array_negative, x.get()); }
// Copies.
inline Array positive(const Array &x) { return detail::one(spry_array_positive, x.get()); }
// Gives the absolute value.
inline Array abs(const Array &x) { return detail::one(spry_array_abs, x.get()); }
// Gives -1, 0 or 1, or a complex number's direction.
inline Array sign(const Array &x) { return detail::one(spry_array_sign, x.get()); }
// Gives `x * x`.
inline Array square(const Array &x) { return detail::one(spry_array_square, x.get()); }
// Gives `1 / x`.
inline Array reciprocal(const Array &x) { return detail::one(spry_array_reciprocal, x.get()); }
// Gives the greater of the two, or NaN if either is.
inline Array maximum(Operand x1, Operand x2) { return detail::one(spry_array_maximum, x1.raw, x2.raw); }
// Gives the lesser of the two, or NaN if either is.
inline Array minimum(Operand x1, Operand x2) { return detail::one(spry_array_minimum, x1.raw, x2.raw); }
// Rounds up.
inline Array ceil(const Array &x) { return detail::one(spry_array_ceil, x.get()); }
// Rounds down.
inline Array floor(const Array &x) { return detail::one(spry_array_floor, x.get()); }
// Rounds toward zero.
inline Array trunc(const Array &x) { return detail::one(spry_array_trunc, x.get()); }
// Rounds to the nearest whole number, and a half to the even one.
inline Array round(const Array &x) { return detail::one(spry_array_round, x.get()); }
// Gives the real part, as a copy.
inline Array real(const Array &x) { return detail::one(spry_array_real, x.get()); }
// Gives the imaginary part, as a copy.
inline Array imag(const Array &x) { return detail::one(spry_array_imag, x.get()); }
// Gives the complex conjugate.
inline Array conj(const Array &x) { return detail::one(spry_array_conj, x.get()); }
// Raises `x1` to the power `x2`, in the promoted dtype. A negative scalar power of an integer is refused, and one from
// an array is rounded toward zero.
inline Array pow(Operand x1, Operand x2) { return detail::one(spry_array_pow, x1.raw, x2.raw); }
// Limits `x` to the bounds that are given, in the promoted dtype. A NaN in any of the three gives NaN.
inline Array clip(Operand x, Operand min = none, Operand max = none) {
  return detail::one(spry_array_clip, x.raw, min.raw, max.raw);
}

// Mathematics

// Gives the square root.
inline Array sqrt(const Array &x) { return detail::one(spry_array_sqrt, x.get()); }
// Gives e to the power `x`.
inline Array exp(const Array &x) { return detail::one(spry_array_exp, x.get()); }
// Gives `exp(x) - 1`, accurately near 0.
inline Array expm1(const Array &x) { return detail::one(spry_array_expm1, x.get()); }
// Gives the natural logarithm.
inline Array log(const Array &x) { return detail::one(spry_array_log, x.get()); }
// Gives `log(1 + x)`, accurately near 0.
inline Array log1p(const Array &x) { return detail::one(spry_array_log1p, x.get()); }
// Gives the logarithm to base 2.
inline Array log2(const Array &x) { return detail::one(spry_array_log2, x.get()); }
// Gives the logarithm to base 10.
inline Array log10(const Array &x) { return detail::one(spry_array_log10, x.get()); }
// Gives `log(exp(x1) + exp(x2))` without overflow.
inline Array logaddexp(Operand x1, Operand x2) { return detail::one(spry_array_logaddexp, x1.raw, x2.raw); }
// Gives the sine.
inline Array sin(const Array &x) { return detail::one(spry_array_sin, x.get()); }
// Gives the cosine.
inline Array cos(const Array &x) { return detail::one(spry_array_cos, x.get()); }
// Gives the tangent.
inline Array tan(const Array &x) { return detail::one(spry_array_tan, x.get()); }
// Gives the inverse sine.
inline Array asin(const Array &x) { return detail::one(spry_array_asin, x.get()); }
// Gives the inverse cosine.
inline Array acos(const Array &x) { return detail::one(spry_array_acos, x.get()); }
// Gives the inverse tangent.
inline Array atan(const Array &x) { return detail::one(spry_array_atan, x.get()); }
// Gives the angle of the point whose ordinate is `x1` and whose abscissa is `x2`.
inline Array atan2(Operand x1, Operand x2) { return detail::one(spry_array_atan2, x1.raw, x2.raw); }
// Gives the hyperbolic sine.
inline Array sinh(const Array &x) { return detail::one(spry_array_sinh, x.get()); }
// Gives the hyperbolic cosine.
inline Array cosh(const Array &x) { return detail::one(spry_array_cosh, x.get()); }
// Gives the hyperbolic tangent.
inline Array tanh(const Array &x) { return detail::one(spry_array_tanh, x.get()); }
// Gives the inverse hyperbolic sine.
inline Array asinh(const Array &x) { return detail::one(spry_array_asinh, x.get()); }
// Gives the inverse hyperbolic cosine.
inline Array acosh(const Array &x) { return detail::one(spry_array_acosh, x.get()); }
// Gives the inverse hyperbolic tangent.
inline Array atanh(const Array &x) { return detail::one(spry_array_atanh, x.get()); }
// Gives `sqrt(x1 * x1 + x2 * x2)` without overflow.
inline Array hypot(Operand x1, Operand x2) { return detail::one(spry_array_hypot, x1.raw, x2.raw); }
// Gives `x1` with the sign of `x2`.
inline Array copysign(Operand x1, Operand x2) { return detail::one(spry_array_copysign, x1.raw, x2.raw); }
// Gives the float next to `x1` in the direction of `x2`.
inline Array nextafter(Operand x1, Operand x2) { return detail::one(spry_array_nextafter, x1.raw, x2.raw); }
// Gives a complex number's angle, in radians.
inline Array angle(const Array &x) { return detail::one(spry_array_angle, x.get()); }
// Gives `sin(pi * x) / (pi * x)`, and 1 at 0.
inline Array sinc(const Array &x) { return detail::one(spry_array_sinc, x.get()); }
// Gives the error function.
inline Array erf(const Array &x) { return detail::one(spry_array_erf, x.get()); }
// Gives the logistic function, `1 / (1 + exp(-x))`.
inline Array expit(const Array &x) { return detail::one(spry_array_expit, x.get()); }

// Logic

// Tells whether the two are equal.
inline Array equal(Operand x1, Operand x2) { return detail::one(spry_array_equal, x1.raw, x2.raw); }
// Tells whether the two differ.
inline Array not_equal(Operand x1, Operand x2) { return detail::one(spry_array_not_equal, x1.raw, x2.raw); }
// Tells whether `x1 < x2`.
inline Array less(Operand x1, Operand x2) { return detail::one(spry_array_less, x1.raw, x2.raw); }
// Tells whether `x1 <= x2`.
inline Array less_equal(Operand x1, Operand x2) { return detail::one(spry_array_less_equal, x1.raw, x2.raw); }
// Tells whether `x1 > x2`.
inline Array greater(Operand x1, Operand x2) { return detail::one(spry_array_greater, x1.raw, x2.raw); }
// Tells whether `x1 >= x2`.
inline Array greater_equal(Operand x1, Operand x2) { return detail::one(spry_array_greater_equal, x1.raw, x2.raw); }
// Tells whether a number is neither infinite nor NaN.
inline Array isfinite(const Array &x) { return detail::one(spry_array_isfinite, x.get()); }
// Tells whether a number is infinite.
inline Array isinf(const Array &x) { return detail::one(spry_array_isinf, x.get()); }
// Tells whether a number is NaN.
inline Array isnan(const Array &x) { return detail::one(spry_array_isnan, x.get()); }
// Tells whether the sign bit is set, as that of -0.0 is.
inline Array signbit(const Array &x) { return detail::one(spry_array_signbit, x.get()); }
// Tells whether both are true.
inline Array logical_and(Operand x1, Operand x2) { return detail::one(spry_array_logical_and, x1.raw, x2.raw); }
// Tells whether either is true.
inline Array logical_or(Operand x1, Operand x2) { return detail::one(spry_array_logical_or, x1.raw, x2.raw); }
// Tells whether just one is true.
inline Array logical_xor(Operand x1, Operand x2) { return detail::one(spry_array_logical_xor, x1.raw, x2.raw); }
// Tells whether `x` is false.
inline Array logical_not(const Array &x) { return detail::one(spry_array_logical_not, x.get()); }
// Gives the bits that both have.
inline Array bitwise_and(Operand x1, Operand x2) { return detail::one(spry_array_bitwise_and, x1.raw, x2.raw); }
// Gives the bits that either has.
inline Array bitwise_or(Operand x1, Operand x2) { return detail::one(spry_array_bitwise_or, x1.raw, x2.raw); }
// Gives the bits that just one has.
inline Array bitwise_xor(Operand x1, Operand x2) { return detail::one(spry_array_bitwise_xor, x1.raw, x2.raw); }
// Inverts every bit.
inline Array bitwise_invert(const Array &x) { return detail::one(spry_array_bitwise_invert, x.get()); }
// Shifts `x1` left by `x2` bits. A count outside the dtype's width shifts all bits out.
inline Array bitwise_left_shift(Operand x1, Operand x2) {
  return detail::one(spry_array_bitwise_left_shift, x1.raw, x2.raw);
}
// Shifts `x1` right by `x2` bits, keeping its sign. A count outside the dtype's width shifts all bits out.
inline Array bitwise_right_shift(Operand x1, Operand x2) {
  return detail::one(spry_array_bitwise_right_shift, x1.raw, x2.raw);
}
// Takes `x1` where the condition holds and `x2` elsewhere, in the dtype that those two promote to.
inline Array where(Operand condition, Operand x1, Operand x2) {
  return detail::one(spry_array_where, condition.raw, x1.raw, x2.raw);
}

// Creation

// Makes an array with undefined contents. The default dtype is float64.
inline Array empty(const Lengths &shape, spry_dtype dtype = 0) {
  return detail::one(spry_array_empty, shape.data(), shape.size(), dtype);
}
// Makes an array of zeros. The default dtype is float64.
inline Array zeros(const Lengths &shape, spry_dtype dtype = 0) {
  return detail::one(spry_array_zeros, shape.data(), shape.size(), dtype);
}
// Makes an array of ones. The default dtype is float64.
inline Array ones(const Lengths &shape, spry_dtype dtype = 0) {
  return detail::one(spry_array_ones, shape.data(), shape.size(), dtype);
}
// Makes an array filled with a value. The default dtype is bool, int64, float64 or complex128, by its kind.
inline Array full(const Lengths &shape, Operand fill_value, spry_dtype dtype = 0) {
  return detail::one(spry_array_full, shape.data(), shape.size(), fill_value.raw, dtype);
}
// Does what `empty` does, with the shape and by default the dtype of `x`.
inline Array empty_like(const Array &x, spry_dtype dtype = 0) {
  return detail::one(spry_array_empty_like, x.get(), dtype);
}
// Does what `zeros` does, with the shape and by default the dtype of `x`.
inline Array zeros_like(const Array &x, spry_dtype dtype = 0) {
  return detail::one(spry_array_zeros_like, x.get(), dtype);
}
// Does what `ones` does, with the shape and by default the dtype of `x`.
inline Array ones_like(const Array &x, spry_dtype dtype = 0) {
  return detail::one(spry_array_ones_like, x.get(), dtype);
}
// Does what `full` does, with the shape and by default the dtype of `x`.
inline Array full_like(const Array &x, Operand fill_value, spry_dtype dtype = 0) {
  return detail::one(spry_array_full_like, x.get(), fill_value.raw, dtype);
}
// Counts from `start` up to `stop`, or from 0 up to `start`. All three are plain numbers. The default dtype is int64,
// or float64 if one of them is a float.
inline Array arange(Operand start, Operand stop = none, Operand step = none, spry_dtype dtype = 0) {
  return detail::one(spry_array_arange, start.raw, stop.raw, step.raw, dtype);
}
// Makes `num` evenly spaced values between two plain numbers. The default dtype is float64 or complex128.
inline Array linspace(Operand start, Operand stop, int64_t num, spry_dtype dtype = 0, bool endpoint = true) {
  return detail::one(spry_array_linspace, start.raw, stop.raw, num, dtype, endpoint);
}
// Makes a matrix with ones on the diagonal `k`, which counts upward. The default dtype is float64.
inline Array eye(int64_t n_rows, MaybeInt n_cols = none, int64_t k = 0, spry_dtype dtype = 0) {
  return detail::one(spry_array_eye, n_rows, n_cols.value_or(SPRY_UNSET), k, dtype);
}
// Copies matrices with zeros above the diagonal `k`.
inline Array tril(const Array &x, int64_t k = 0) { return detail::one(spry_array_tril, x.get(), k); }
// Copies matrices with zeros below the diagonal `k`.
inline Array triu(const Array &x, int64_t k = 0) { return detail::one(spry_array_triu, x.get(), k); }
// Makes a grid of coordinates from each vector. `indexing` is "xy" or "ij".
inline std::vector<Array> meshgrid(const std::vector<Array> &arrays, Text indexing = "xy") {
  return detail::several(spry_array_meshgrid, detail::handles(arrays).data(), arrays.size(), indexing);
}

// Assignment

// Copies into C order.
inline Array copy(const Array &x) { return detail::one(spry_array_copy, x.get()); }
// Converts to a dtype, as `spry_cast` does. Without `copy`, an array that has the dtype is viewed.
inline Array astype(const Array &x, spry_dtype dtype, bool copy = true) {
  return detail::one(spry_array_astype, x.get(), dtype, copy);
}
// Writes a value, which broadcasts and is converted as by `astype`, to an array or a view of one.
inline void assign(const Array &x, Operand value) { detail::perform(spry_array_assign, x.get(), value.raw); }
// Does `x += value` or its kin in place. `operation` is "add", "subtract", "multiply", "divide", "floor_divide",
// "remainder", "pow", "minimum", "maximum" or a binary "bitwise_" function. The result must be of the kind of `x`.
inline void update(const Array &x, Text operation, Operand value) {
  detail::perform(spry_array_update, x.get(), operation, value.raw);
}

// Views

// Gives `x[key]`. With only integers, slices, new axes and at most one ellipsis it is a view. With arrays of integers
// or masks it is a copy, and for a mask it waits.
inline Array index(const Array &x, const std::vector<Index> &key) {
  return detail::one(spry_array_index, x.get(), detail::entries(key).data(), key.size());
}
// Gives the elements, in C order, another shape; one length may be -1. It copies if `copy` is 1, never if that is 0,
// and otherwise only if it must.
inline Array reshape(const Array &x, const Lengths &shape, MaybeInt copy = none) {
  return detail::one(spry_array_reshape, x.get(), shape.data(), shape.size(), copy.value_or(SPRY_UNSET));
}
// Views `x` with its axes in the order given.
inline Array permute_dims(const Array &x, const AxisList &axes) {
  return detail::one(spry_array_permute_dims, x.get(), axes.data(), axes.size());
}
// Views `x` with its last two axes exchanged.
inline Array matrix_transpose(const Array &x) { return detail::one(spry_array_matrix_transpose, x.get()); }
// Views `x` with some axes moved to new places, and the others in their order.
inline Array moveaxis(const Array &x, const AxisList &source, const AxisList &destination) {
  return detail::one(spry_array_moveaxis, x.get(), source.data(), source.size(),
                     destination.data(), destination.size());
}
// Views `x` with new axes of length 1, at these places of the result.
inline Array expand_dims(const Array &x, const AxisList &axis = 0) {
  return detail::one(spry_array_expand_dims, x.get(), axis.data(), axis.size());
}
// Views `x` without some axes of length 1, or without all of them.
inline Array squeeze(const Array &x, const AxisList &axis = none) {
  return detail::one(spry_array_squeeze, x.get(), axis.data(), axis.size());
}
// Views `x` reversed along some axes, or along all.
inline Array flip(const Array &x, const AxisList &axis = none) {
  return detail::one(spry_array_flip, x.get(), axis.data(), axis.size());
}
// Views `x` stretched to a shape.
inline Array broadcast_to(const Array &x, const Lengths &shape) {
  return detail::one(spry_array_broadcast_to, x.get(), shape.data(), shape.size());
}
// Views each array stretched to the shape that they broadcast to.
inline std::vector<Array> broadcast_arrays(const std::vector<Array> &arrays) {
  return detail::several(spry_array_broadcast_arrays, detail::handles(arrays).data(), arrays.size());
}
// Views each position of an axis as an array without that axis.
inline std::vector<Array> unstack(const Array &x, int64_t axis = 0) {
  return detail::several(spry_array_unstack, x.get(), axis);
}
// Views sliding windows of `length`, one every `hop`. `axis` counts them, and a new last axis runs along each.
inline Array windows(const Array &x, int64_t length, int64_t hop = 1, int64_t axis = -1) {
  return detail::one(spry_array_windows, x.get(), length, hop, axis);
}

// Joining

// Joins arrays along an axis, in the promoted dtype. With no axis, it flattens them first.
inline Array concat(const std::vector<Array> &arrays, MaybeInt axis = 0) {
  return detail::one(spry_array_concat, detail::handles(arrays).data(), arrays.size(), axis.value_or(SPRY_UNSET));
}
// Joins arrays of one shape along a new axis, in the promoted dtype.
inline Array stack(const std::vector<Array> &arrays, int64_t axis = 0) {
  return detail::one(spry_array_stack, detail::handles(arrays).data(), arrays.size(), axis);
}
// Rotates the elements along axes, or else in C order. One shift may serve several axes.
inline Array roll(const Array &x, const Lengths &shift, const AxisList &axis = none) {
  return detail::one(spry_array_roll, x.get(), shift.data(), shift.size(), axis.data(), axis.size());
}
// Repeats the whole array along each axis.
inline Array tile(const Array &x, const Lengths &repetitions) {
  return detail::one(spry_array_tile, x.get(), repetitions.data(), repetitions.size());
}
// Repeats each element along an axis, or else in C order. If `repeats` is an array it waits.
inline Array repeat(const Array &x, Operand repeats, MaybeInt axis = none) {
  return detail::one(spry_array_repeat, x.get(), repeats.raw, axis.value_or(SPRY_UNSET));
}
// Does what `repeat` does without waiting. The axis gets `capacity` places, and those past `count` repeat its last
// element. It gives [values, count].
inline std::array<Array, 2> repeat_padded(const Array &x, const Array &repeats, int64_t capacity,
                                          MaybeInt axis = none) {
  return detail::named<2>(spry_array_repeat_padded, x.get(), repeats.get(), capacity, axis.value_or(SPRY_UNSET));
}
// Adds elements at the edges. `pad_width` is one width, a pair for before and after, or a pair for each axis. `mode` is
// "constant", "edge", "reflect", "symmetric" or "wrap". The default constant is 0.
inline Array pad(const Array &x, const Lengths &pad_width, Text mode = "constant", Operand constant_values = none) {
  return detail::one(spry_array_pad, x.get(), pad_width.data(), pad_width.size(), mode, constant_values.raw);
}

// Reductions

// Sums. By default, integers and bools are summed as int64 or uint64.
inline Array sum(const Array &x, const AxisList &axis = none, bool keepdims = false, spry_dtype dtype = 0) {
  return detail::one(spry_array_sum, x.get(), axis.data(), axis.size(), keepdims, dtype);
}
// Multiplies, in the dtype that `sum` would take.
inline Array prod(const Array &x, const AxisList &axis = none, bool keepdims = false, spry_dtype dtype = 0) {
  return detail::one(spry_array_prod, x.get(), axis.data(), axis.size(), keepdims, dtype);
}
// Gives the mean, which is float64 for integers.
inline Array mean(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_mean, x.get(), axis.data(), axis.size(), keepdims);
}
// Gives the variance, dividing by the count less `correction`. It is real, and float64 for integers.
inline Array var(const Array &x, const AxisList &axis = none, bool keepdims = false, double correction = 0.0) {
  return detail::one(spry_array_var, x.get(), axis.data(), axis.size(), keepdims, correction);
}
// Gives the square root of `var`.
inline Array std(const Array &x, const AxisList &axis = none, bool keepdims = false, double correction = 0.0) {
  return detail::one(spry_array_std, x.get(), axis.data(), axis.size(), keepdims, correction);
}
// Gives the least element, or NaN if there is one. An empty axis is refused.
inline Array min(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_min, x.get(), axis.data(), axis.size(), keepdims);
}
// Gives the greatest element, or NaN if there is one. An empty axis is refused.
inline Array max(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_max, x.get(), axis.data(), axis.size(), keepdims);
}
// Gives the position of the first NaN, or else of the first least element, as int64.
inline Array argmin(const Array &x, MaybeInt axis = none, bool keepdims = false) {
  return detail::one(spry_array_argmin, x.get(), axis.value_or(SPRY_UNSET), keepdims);
}
// Gives the position of the first NaN, or else of the first greatest element, as int64.
inline Array argmax(const Array &x, MaybeInt axis = none, bool keepdims = false) {
  return detail::one(spry_array_argmax, x.get(), axis.value_or(SPRY_UNSET), keepdims);
}
// Tells whether no element is 0.
inline Array all(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_all, x.get(), axis.data(), axis.size(), keepdims);
}
// Tells whether some element is not 0.
inline Array any(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_any, x.get(), axis.data(), axis.size(), keepdims);
}
// Counts the elements that are not 0, as int64.
inline Array count_nonzero(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_count_nonzero, x.get(), axis.data(), axis.size(), keepdims);
}
// Gives `exp(x) / sum(exp(x))` without overflow. It is float64 for integers.
inline Array softmax(const Array &x, const AxisList &axis = none) {
  return detail::one(spry_array_softmax, x.get(), axis.data(), axis.size());
}
// Gives the logarithm of `softmax`, without underflow.
inline Array log_softmax(const Array &x, const AxisList &axis = none) {
  return detail::one(spry_array_log_softmax, x.get(), axis.data(), axis.size());
}
// Gives `log(sum(exp(x)))` without overflow. It is float64 for integers.
inline Array logsumexp(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_logsumexp, x.get(), axis.data(), axis.size(), keepdims);
}

// Transforms

// Transforms one axis, cut or padded with zeros to `n`. `norm` is "backward", "ortho" or "forward". In all the
// transforms, 16-bit floats count as float32 and integers as float64.
inline Array fft(const Array &x, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_fft, x.get(), n.value_or(SPRY_UNSET), axis, norm);
}
// Inverts `fft`.
inline Array ifft(const Array &x, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_ifft, x.get(), n.value_or(SPRY_UNSET), axis, norm);
}
// Transforms real data, and gives `n / 2 + 1` bins.
inline Array rfft(const Array &x, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_rfft, x.get(), n.value_or(SPRY_UNSET), axis, norm);
}
// Inverts `rfft`. `n` is the result's length, by default `2 * (bins - 1)`.
inline Array irfft(const Array &x, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_irfft, x.get(), n.value_or(SPRY_UNSET), axis, norm);
}
// Transforms one half of a signal with Hermitian symmetry, and gives `n` real bins.
inline Array hfft(const Array &x, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_hfft, x.get(), n.value_or(SPRY_UNSET), axis, norm);
}
// Inverts `hfft`.
inline Array ihfft(const Array &x, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_ihfft, x.get(), n.value_or(SPRY_UNSET), axis, norm);
}
// Transforms several axes, cut or padded to the lengths `s`, where -1 keeps a length. With no axes, it takes the last
// as many as `s` has, or else all.
inline Array fftn(const Array &x, const Lengths &s = {}, const AxisList &axes = none, Text norm = "backward") {
  return detail::one(spry_array_fftn, x.get(), s.data(), s.size(), axes.data(), axes.size(), norm);
}
// Inverts `fftn`.
inline Array ifftn(const Array &x, const Lengths &s = {}, const AxisList &axes = none, Text norm = "backward") {
  return detail::one(spry_array_ifftn, x.get(), s.data(), s.size(), axes.data(), axes.size(), norm);
}
// Transforms several axes of real data, and halves the last of them.
inline Array rfftn(const Array &x, const Lengths &s = {}, const AxisList &axes = none, Text norm = "backward") {
  return detail::one(spry_array_rfftn, x.get(), s.data(), s.size(), axes.data(), axes.size(), norm);
}
// Inverts `rfftn`. `s` has the result's lengths.
inline Array irfftn(const Array &x, const Lengths &s = {}, const AxisList &axes = none, Text norm = "backward") {
  return detail::one(spry_array_irfftn, x.get(), s.data(), s.size(), axes.data(), axes.size(), norm);
}
// Gives the frequency of each bin of `fft`, for samples that are `d` apart. The default dtype is float64.
inline Array fftfreq(int64_t n, double d = 1.0, spry_dtype dtype = 0) {
  return detail::one(spry_array_fftfreq, n, d, dtype);
}
// Gives the frequency of each bin of `rfft`. The default dtype is float64.
inline Array rfftfreq(int64_t n, double d = 1.0, spry_dtype dtype = 0) {
  return detail::one(spry_array_rfftfreq, n, d, dtype);
}
// Rolls the bin of frequency 0 to the middle.
inline Array fftshift(const Array &x, const AxisList &axes = none) {
  return detail::one(spry_array_fftshift, x.get(), axes.data(), axes.size());
}
// Inverts `fftshift`.
inline Array ifftshift(const Array &x, const AxisList &axes = none) {
  return detail::one(spry_array_ifftshift, x.get(), axes.data(), axes.size());
}

// Products

// Multiplies matrices, or stacks of them that broadcast. A vector counts as a row on the left and as a column on the
// right. 16-bit floats are summed in float32.
inline Array matmul(const Array &x1, const Array &x2) { return detail::one(spry_array_matmul, x1.get(), x2.get()); }
// Sums `conj(x1) * x2` along an axis. The other axes broadcast.
inline Array vecdot(const Array &x1, const Array &x2, int64_t axis = -1) {
  return detail::one(spry_array_vecdot, x1.get(), x2.get(), axis);
}
// Sums products over pairs of axes. `axes` is how many of the last of `x1` go with the first of `x2`, or else lists
// those of `x1` and then those of `x2`.
inline Array tensordot(const Array &x1, const Array &x2, const AxisList &axes = 2) {
  return detail::one(spry_array_tensordot, x1.get(), x2.get(), axes.data(), axes.size());
}
// Multiplies each element of `x1` by each of `x2`, which gives a matrix.
inline Array outer(const Array &x1, const Array &x2) { return detail::one(spry_array_outer, x1.get(), x2.get()); }

// Matrices

// Solves `x1 @ x = x2`, where `x2` is one vector or has matrices. A matrix with a pivot of 0 gives all NaN. Here and in
// the other factorisations, 16-bit floats count as float32 and integers as float64.
inline Array solve(const Array &x1, const Array &x2) { return detail::one(spry_array_solve, x1.get(), x2.get()); }
// Inverts matrices, as `solve` would.
inline Array inv(const Array &x) { return detail::one(spry_array_inv, x.get()); }
// Gives determinants.
inline Array det(const Array &x) { return detail::one(spry_array_det, x.get()); }
// Gives each determinant's sign and the logarithm of its magnitude, which are 0 and minus infinity for 0. It gives
// [sign, logabsdet].
inline std::array<Array, 2> slogdet(const Array &x) { return detail::named<2>(spry_array_slogdet, x.get()); }
// Gives the lower factor from the lower triangle, or the upper from the upper. A matrix that is not positive definite
// gives all NaN.
inline Array cholesky(const Array &x, bool upper = false) { return detail::one(spry_array_cholesky, x.get(), upper); }
// Factorises into orthonormal columns and an upper triangle. `mode` is "reduced" or "complete". It gives [Q, R].
inline std::array<Array, 2> qr(const Array &x, Text mode = "reduced") {
  return detail::named<2>(spry_array_qr, x.get(), mode);
}
// Gives a Hermitian matrix's eigenvalues, from the least, and its eigenvectors as columns. It reads the lower triangle,
// and gives all NaN if that is not finite. It gives [eigenvalues, eigenvectors].
inline std::array<Array, 2> eigh(const Array &x) { return detail::named<2>(spry_array_eigh, x.get()); }
// Gives the eigenvalues of `eigh` alone.
inline Array eigvalsh(const Array &x) { return detail::one(spry_array_eigvalsh, x.get()); }
// Gives the singular value decomposition, from the greatest value. A matrix that is not finite gives all NaN. It gives
// [U, S, Vh].
inline std::array<Array, 3> svd(const Array &x, bool full_matrices = true) {
  return detail::named<3>(spry_array_svd, x.get(), full_matrices);
}
// Gives the singular values alone.
inline Array svdvals(const Array &x) { return detail::one(spry_array_svdvals, x.get()); }
// Gives the pseudo-inverse. Singular values of at most `rtol` times the greatest count as 0. By default that is the
// dtype's epsilon times the longer side.
inline Array pinv(const Array &x, Operand rtol = none) { return detail::one(spry_array_pinv, x.get(), rtol.raw); }
// Counts the singular values that `pinv` would keep.
inline Array matrix_rank(const Array &x, Operand rtol = none) {
  return detail::one(spry_array_matrix_rank, x.get(), rtol.raw);
}
// Raises square matrices to a whole power, which may be negative.
inline Array matrix_power(const Array &x, int64_t n) { return detail::one(spry_array_matrix_power, x.get(), n); }
// Gives each matrix's norm. `ord` is "fro", "nuc", "1", "-1", "2", "-2", "inf" or "-inf".
inline Array matrix_norm(const Array &x, bool keepdims = false, Text ord = "fro") {
  return detail::one(spry_array_matrix_norm, x.get(), keepdims, ord);
}
// Gives the norm of the order `ord`, which may be infinite, over some axes or all.
inline Array vector_norm(const Array &x, const AxisList &axis = none, bool keepdims = false, double ord = 2.0) {
  return detail::one(spry_array_vector_norm, x.get(), axis.data(), axis.size(), keepdims, ord);
}
// Views each matrix's diagonal `offset`, which counts upward.
inline Array diagonal(const Array &x, int64_t offset = 0) { return detail::one(spry_array_diagonal, x.get(), offset); }
// Sums each matrix's diagonal `offset`, as `sum` would.
inline Array trace(const Array &x, int64_t offset = 0, spry_dtype dtype = 0) {
  return detail::one(spry_array_trace, x.get(), offset, dtype);
}
// Gives the cross products of vectors of 3 along an axis.
inline Array cross(const Array &x1, const Array &x2, int64_t axis = -1) {
  return detail::one(spry_array_cross, x1.get(), x2.get(), axis);
}

// Scans

// Gives running sums, in the dtype that `sum` would take. A vector needs no axis. `include_initial` puts a 0 first.
inline Array cumulative_sum(const Array &x, MaybeInt axis = none, spry_dtype dtype = 0, bool include_initial = false) {
  return detail::one(spry_array_cumulative_sum, x.get(), axis.value_or(SPRY_UNSET), dtype, include_initial);
}
// Gives running products, as `cumulative_sum` gives sums.
inline Array cumulative_prod(const Array &x, MaybeInt axis = none, spry_dtype dtype = 0, bool include_initial = false) {
  return detail::one(spry_array_cumulative_prod, x.get(), axis.value_or(SPRY_UNSET), dtype, include_initial);
}
// Takes each element from the next, `n` times over, once `prepend` and `append` are joined on.
inline Array diff(const Array &x, int64_t axis = -1, int64_t n = 1, Operand prepend = none, Operand append = none) {
  return detail::one(spry_array_diff, x.get(), axis, n, prepend.raw, append.raw);
}

// Order

// Sorts along an axis of fewer than 2^32 elements. NaN is the greatest, -0.0 is less than 0.0, and complex numbers go
// by their real parts first.
inline Array sort(const Array &x, int64_t axis = -1, bool descending = false, bool stable = true) {
  return detail::one(spry_array_sort, x.get(), axis, descending, stable);
}
// Gives the positions that would sort `x`, as int64. Equal elements always keep their order.
inline Array argsort(const Array &x, int64_t axis = -1, bool descending = false, bool stable = true) {
  return detail::one(spry_array_argsort, x.get(), axis, descending, stable);
}
// Gives the first `k` elements that a stable sort would, from the greatest or from the least, and their positions. It
// gives [values, indices].
inline std::array<Array, 2> top_k(const Array &x, int64_t k, int64_t axis = -1, bool largest = true) {
  return detail::named<2>(spry_array_top_k, x.get(), k, axis, largest);
}
// Gives the median, or NaN if there is one. It is float64 for integers.
inline Array median(const Array &x, const AxisList &axis = none, bool keepdims = false) {
  return detail::one(spry_array_median, x.get(), axis.data(), axis.size(), keepdims);
}
// Gives the quantiles `q`, from 0 to 1, whose axes come first in the result. `method` is "linear", "lower", "higher",
// "nearest" or "midpoint".
inline Array quantile(const Array &x, Operand q, const AxisList &axis = none, bool keepdims = false,
                      Text method = "linear") {
  return detail::one(spry_array_quantile, x.get(), q.raw, axis.data(), axis.size(), keepdims, method);
}
// Gives the places at which `x2` would go into the sorted rows of `x1`, as int64. `side` is "left" or "right". `sorter`
// has the positions that sort `x1`, if it is not sorted.
inline Array searchsorted(const Array &x1, Operand x2, Text side = "left", const Array &sorter = {}) {
  return detail::one(spry_array_searchsorted, x1.get(), x2.raw, side, sorter.get());
}
// Gives the distinct elements, from the least. Every NaN is distinct. It waits, as the next three do.
inline Array unique_values(const Array &x) { return detail::one(spry_array_unique_values, x.get()); }
// Gives the distinct elements, and how often each occurs. It gives [values, counts].
inline std::array<Array, 2> unique_counts(const Array &x) {
  return detail::named<2>(spry_array_unique_counts, x.get());
}
// Gives the distinct elements, and the place among them of each element. It gives [values, inverse_indices].
inline std::array<Array, 2> unique_inverse(const Array &x) {
  return detail::named<2>(spry_array_unique_inverse, x.get());
}
// Gives all that the others do, and where in C order each distinct element first occurs. It gives [values, indices,
// inverse_indices, counts].
inline std::array<Array, 4> unique_all(const Array &x) { return detail::named<4>(spry_array_unique_all, x.get()); }
// Does what `unique_all` does without waiting. The vectors have `capacity` places, with 0 in those past `count`. It
// gives [values, indices, inverse_indices, counts, count].
inline std::array<Array, 5> unique_padded(const Array &x, int64_t capacity) {
  return detail::named<5>(spry_array_unique_padded, x.get(), capacity);
}

// Indexing

// Picks positions along an axis, or else in C order. For an index that is out of range, `mode` is "raise", "clip" or
// "wrap". With "clip", a negative index picks the first element.
inline Array take(const Array &x, const Array &indices, MaybeInt axis = none, Text mode = "raise") {
  return detail::one(spry_array_take, x.get(), indices.get(), axis.value_or(SPRY_UNSET), mode);
}
// Picks positions from each line along an axis. `indices` has the rank of `x`, and the other axes broadcast.
inline Array take_along_axis(const Array &x, const Array &indices, int64_t axis = -1, Text mode = "raise") {
  return detail::one(spry_array_take_along_axis, x.get(), indices.get(), axis, mode);
}
// Does `x[key] = value`, where the last of equal indices wins. With the `operation` "add", "minimum" or "maximum",
// every value counts. `mode` is as in `take`. It waits for a mask, unless that is the key's only array and the value
// has none of its axes.
inline void scatter(const Array &x, const std::vector<Index> &key, Operand value, Text operation = "assign",
                    Text mode = "raise") {
  detail::perform(spry_array_scatter, x.get(), detail::entries(key).data(), key.size(), value.raw, operation, mode);
}
// Gives the elements where the condition holds, in C order. It waits.
inline Array extract(const Array &condition, const Array &x) {
  return detail::one(spry_array_extract, condition.get(), x.get());
}
// Does what `extract` does without waiting. The values have `capacity` places, with 0 in those past `count`. It gives
// [values, count].
inline std::array<Array, 2> extract_padded(const Array &condition, const Array &x, int64_t capacity) {
  return detail::named<2>(spry_array_extract_padded, condition.get(), x.get(), capacity);
}
// Gives, for each axis, the positions of the elements that are not 0. It waits.
inline std::vector<Array> nonzero(const Array &x) { return detail::several(spry_array_nonzero, x.get()); }
// Does what `nonzero` does without waiting. Each axis has a row of `capacity` places, with 0 in those past `count`. It
// gives [indices, count].
inline std::array<Array, 2> nonzero_padded(const Array &x, int64_t capacity) {
  return detail::named<2>(spry_array_nonzero_padded, x.get(), capacity);
}
// Counts each value from 0 up, as int64, or sums its weights in double precision. It waits for the greatest, unless
// `minlength` covers the dtype or there is a `length`, outside which values are left out.
inline Array bincount(const Array &x, const Array &weights = {}, int64_t minlength = 0, MaybeInt length = none) {
  return detail::one(spry_array_bincount, x.get(), weights.get(), minlength, length.value_or(SPRY_UNSET));
}
// Counts the elements in each bin, or sums their weights. `bins` is a vector of rising edges, or how many equal bins
// cover `range`, by default 10. The last bin has both its edges. The default range is that of the data. If that is not
// finite, a plain call fails, and a function gives edges that are NaN. It gives [counts, edges].
inline std::array<Array, 2> histogram(const Array &x, Operand bins = none, const Reals &range = {},
                                      const Array &weights = {}) {
  return detail::named<2>(spry_array_histogram, x.get(), bins.raw, range.data(), range.size(), weights.get());
}

// Random

// Makes a generator's state, which is uint64 `[seed, 0, sequence]`. Each draw advances the middle number. The sequences
// of one seed are independent.
inline Array random_state(Operand seed, int64_t sequence = 0) {
  return detail::one(spry_array_random_state, seed.raw, sequence);
}
// Draws the generator's own 32-bit words, which are those of Philox4x32-10.
inline Array random_bits(const Array &state, const Lengths &shape) {
  return detail::one(spry_array_random_bits, state.get(), shape.data(), shape.size());
}
// Draws floats from `low` up to `high`, by default 0 and 1. The default dtype is float64.
inline Array random_uniform(const Array &state, const Lengths &shape, Operand low = none, Operand high = none,
                            spry_dtype dtype = 0) {
  return detail::one(spry_array_random_uniform, state.get(), shape.data(), shape.size(), low.raw, high.raw, dtype);
}
// Draws normal floats with the mean `loc` and the deviation `scale`, by default 0 and 1. The default dtype is float64.
inline Array random_normal(const Array &state, const Lengths &shape, Operand loc = none, Operand scale = none,
                           spry_dtype dtype = 0) {
  return detail::one(spry_array_random_normal, state.get(), shape.data(), shape.size(), loc.raw, scale.raw, dtype);
}
// Draws integers from `low` up to `high`, which are plain numbers. The default dtype is int64.
inline Array random_integers(const Array &state, const Lengths &shape, Operand low, Operand high, spry_dtype dtype = 0,
                             bool endpoint = false) {
  return detail::one(spry_array_random_integers, state.get(), shape.data(), shape.size(), low.raw, high.raw, dtype,
                     endpoint);
}

// Signals

// Convolves the last one or two axes: as many as `in2` has, or else `dims`. Any others are a batch. `mode` is "full",
// "same" or "valid". `method` is "direct", "fft", or "auto" for the quicker.
inline Array convolve(const Array &in1, const Array &in2, Text mode = "full", Text method = "auto",
                      MaybeInt dims = none) {
  return detail::one(spry_array_convolve, in1.get(), in2.get(), mode, method, dims.value_or(SPRY_UNSET));
}
// Does what `convolve` does, with `in2` reversed and conjugated.
inline Array correlate(const Array &in1, const Array &in2, Text mode = "full", Text method = "auto",
                       MaybeInt dims = none) {
  return detail::one(spry_array_correlate, in1.get(), in2.get(), mode, method, dims.value_or(SPRY_UNSET));
}
// Puts `up - 1` zeros after each sample, filters with the taps `h`, and keeps one sample in `down`.
inline Array upfirdn(const Array &h, const Array &x, int64_t up = 1, int64_t down = 1, int64_t axis = -1) {
  return detail::one(spry_array_upfirdn, h.get(), x.get(), up, down, axis);
}
// Changes the sample rate by `up / down`, with SciPy's low-pass filter and no delay.
inline Array resample_poly(const Array &x, int64_t up, int64_t down, int64_t axis = 0, Text window = "kaiser(5)") {
  return detail::one(spry_array_resample_poly, x.get(), up, down, axis, window);
}
// Filters from rest with a cascade of second-order sections, each a row `b0, b1, b2, a0, a1, a2`.
inline Array sosfilt(const Array &sos, const Array &x, int64_t axis = -1) {
  return detail::one(spry_array_sosfilt, sos.get(), x.get(), axis);
}
// Does what `sosfilt` does from the state `zi`, and also gives the last state. A state has an axis for the sections,
// and then the shape of `x` with 2 along `axis`. It gives [y, zf].
inline std::array<Array, 2> sosfilt_with_state(const Array &sos, const Array &x, const Array &zi, int64_t axis = -1) {
  return detail::named<2>(spry_array_sosfilt_with_state, sos.get(), x.get(), zi.get(), axis);
}
// Filters from rest with the numerator `b` and the denominator `a`. With feedback, an order above 16 takes one thread
// for each line.
inline Array lfilter(const Array &b, const Array &a, const Array &x, int64_t axis = -1) {
  return detail::one(spry_array_lfilter, b.get(), a.get(), x.get(), axis);
}
// Does what `lfilter` does from the state `zi`, and also gives the last state. A state has the shape of `x`, with the
// filter's order along `axis`. It gives [y, zf].
inline std::array<Array, 2> lfilter_with_state(const Array &b, const Array &a, const Array &x, const Array &zi,
                                               int64_t axis = -1) {
  return detail::named<2>(spry_array_lfilter_with_state, b.get(), a.get(), x.get(), zi.get(), axis);
}
// Designs a filter's taps by the window method. `cutoff` has the bands' edges, and `pass_zero` says whether the first
// band passes. The default dtype is float64.
inline Array firwin(int64_t numtaps, const Reals &cutoff, Text window = "hamming", bool pass_zero = true,
                    bool scale = true, double fs = 2.0, spry_dtype dtype = 0) {
  return detail::one(spry_array_firwin, numtaps, cutoff.data(), cutoff.size(), window, pass_zero, scale, fs, dtype);
}
// Makes a window, which is periodic if `fftbins` says so. It is "boxcar", "triang", "bartlett", "cosine", "hann",
// "hamming", "blackman", "blackmanharris", "nuttall" or "flattop", or with a number "tukey(alpha)", "gaussian(std)" or
// "kaiser(beta)". The default dtype is float64.
inline Array get_window(Text window, int64_t n, bool fftbins = true, spry_dtype dtype = 0) {
  return detail::one(spry_array_get_window, window, n, fftbins, dtype);
}
// Transforms overlapping segments. The result is a view, with frequency in the place of `axis` and time last.
// `boundary` is "zeros", "even", "constant" or "none", and `scaling` is "spectrum" or "psd". It gives [f, t, Zxx].
inline std::array<Array, 3> stft(const Array &x, double fs = 1.0, Text window = "hann", int64_t nperseg = 256,
                                 MaybeInt noverlap = none, MaybeInt nfft = none, bool return_onesided = true,
                                 Text boundary = "zeros", bool padded = true, int64_t axis = -1,
                                 Text scaling = "spectrum") {
  return detail::named<3>(spry_array_stft, x.get(), fs, window, nperseg, noverlap.value_or(SPRY_UNSET),
                          nfft.value_or(SPRY_UNSET), return_onesided, boundary, padded, axis, scaling);
}
// Inverts `stft`. `trim` cuts off what its boundary added. It gives [t, y].
inline std::array<Array, 2> istft(const Array &x, double fs = 1.0, Text window = "hann", MaybeInt nperseg = none,
                                  MaybeInt noverlap = none, MaybeInt nfft = none, bool input_onesided = true,
                                  bool trim = true, int64_t time_axis = -1, int64_t freq_axis = -2,
                                  Text scaling = "spectrum") {
  return detail::named<2>(spry_array_istft, x.get(), fs, window, nperseg.value_or(SPRY_UNSET),
                          noverlap.value_or(SPRY_UNSET), nfft.value_or(SPRY_UNSET), input_onesided, trim, time_axis,
                          freq_axis, scaling);
}
// Estimates a power spectrum from overlapping segments. `detrend` is "constant", "linear" or "none", `scaling` is
// "density" or "spectrum", and `average` is "mean" or "median". It gives [f, Pxx].
inline std::array<Array, 2> welch(const Array &x, double fs = 1.0, Text window = "hann", int64_t nperseg = 256,
                                  MaybeInt noverlap = none, MaybeInt nfft = none, Text detrend = "constant",
                                  bool return_onesided = true, Text scaling = "density", int64_t axis = -1,
                                  Text average = "mean") {
  return detail::named<2>(spry_array_welch, x.get(), fs, window, nperseg, noverlap.value_or(SPRY_UNSET),
                          nfft.value_or(SPRY_UNSET), detrend, return_onesided, scaling, axis, average);
}
// Gives the analytic signal of real data, cut or padded to `n`. Its imaginary part is the Hilbert transform.
inline Array hilbert(const Array &x, MaybeInt n = none, int64_t axis = -1) {
  return detail::one(spry_array_hilbert, x.get(), n.value_or(SPRY_UNSET), axis);
}
// Gives the cosine transform whose type is `kind`, 2 or 3. `norm` is as in `fft`.
inline Array dct(const Array &x, int64_t kind = 2, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_dct, x.get(), kind, n.value_or(SPRY_UNSET), axis, norm);
}
// Inverts `dct`.
inline Array idct(const Array &x, int64_t kind = 2, MaybeInt n = none, int64_t axis = -1, Text norm = "backward") {
  return detail::one(spry_array_idct, x.get(), kind, n.value_or(SPRY_UNSET), axis, norm);
}
// Blurs with a Gaussian, or its derivative of an `order`, in the dtype of `x`. `mode` is SciPy's "reflect", "constant",
// "nearest", "mirror" or "wrap".
inline Array gaussian_filter(const Array &x, const Reals &sigma, const Lengths &order = 0, Text mode = "reflect",
                             double cval = 0.0, double truncate = 4.0, const AxisList &axes = none) {
  return detail::one(spry_array_gaussian_filter, x.get(), sigma.data(), sigma.size(), order.data(), order.size(), mode,
                     cval, truncate, axes.data(), axes.size());
}
// Gives the mean of a box around each element, in the dtype of `x`. `mode` is as in `gaussian_filter`.
inline Array uniform_filter(const Array &x, const Lengths &size = 3, Text mode = "reflect", double cval = 0.0,
                            const AxisList &axes = none) {
  return detail::one(spry_array_uniform_filter, x.get(), size.data(), size.size(), mode, cval,
                     axes.data(), axes.size());
}

} // namespace spry

#endif
