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
// "remainder", "pow" or a binary "bitwise_" function. The result must be of the kind of `x`.
inline void update(const Array &x, Text operation, Operand value) {
  detail::perform(spry_array_update, x.get(), operation, value.raw);
}

// Views

// Views `x[key]`, where the key has integers, slices, new axes and at most one ellipsis.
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
// Repeats each element along an axis, or else in C order. If `repeats` is an array it waits, and so cannot be part of a
// function.
inline Array repeat(const Array &x, Operand repeats, MaybeInt axis = none) {
  return detail::one(spry_array_repeat, x.get(), repeats.raw, axis.value_or(SPRY_UNSET));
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

} // namespace spry

#endif
