// NumPy's operations for spry. `make header` writes this file from src/array/table.rs.
//
// Names and meanings are those of the Python array API standard, and where that is silent, of NumPy 2 and SciPy. An
// array is a `spry_buffer`. Each call takes a stream or a recorder, and writes a new handle for its result, which the
// caller frees. The rules of spry.h hold, and a call waits only as `spry_launch` does unless its comment says so.
//
//   spry_arg            is a buffer or a scalar, which takes the arrays' dtype where its kind allows.
//   None                is `spry_arg_none()`, the dtype 0, `SPRY_UNSET` for an integer, an empty list of lengths, or
//                       `SPRY_ALL_AXES` as the count of a list of axes. A NULL text stands for its default.
//   Several results     are handed over as those of `spry_function_call` are.

#ifndef SPRY_ARRAY_H
#define SPRY_ARRAY_H

#include "spry.h"

#ifdef __cplusplus
extern "C" {
#endif

// =====================================================================================================================
// Arithmetic
// =====================================================================================================================

// Adds. Integers wrap.
spry_error *spry_array_add(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Subtracts `x2` from `x1`.
spry_error *spry_array_subtract(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Multiplies.
spry_error *spry_array_multiply(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Divides `x1` by `x2`.
spry_error *spry_array_divide(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Divides and rounds down. An integer divided by 0 gives 0.
spry_error *spry_array_floor_divide(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives what `floor_divide` leaves, with the sign of `x2`. An integer divided by 0 leaves 0.
spry_error *spry_array_remainder(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Negates.
spry_error *spry_array_negative(spry_stream stream, spry_buffer x, spry_buffer *out);

// Copies.
spry_error *spry_array_positive(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the absolute value.
spry_error *spry_array_abs(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives -1, 0 or 1, or a complex number's direction.
spry_error *spry_array_sign(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives `x * x`.
spry_error *spry_array_square(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives `1 / x`.
spry_error *spry_array_reciprocal(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the greater of the two, or NaN if either is.
spry_error *spry_array_maximum(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives the lesser of the two, or NaN if either is.
spry_error *spry_array_minimum(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Rounds up.
spry_error *spry_array_ceil(spry_stream stream, spry_buffer x, spry_buffer *out);

// Rounds down.
spry_error *spry_array_floor(spry_stream stream, spry_buffer x, spry_buffer *out);

// Rounds toward zero.
spry_error *spry_array_trunc(spry_stream stream, spry_buffer x, spry_buffer *out);

// Rounds to the nearest whole number, and a half to the even one.
spry_error *spry_array_round(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the real part, as a copy.
spry_error *spry_array_real(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the imaginary part, as a copy.
spry_error *spry_array_imag(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the complex conjugate.
spry_error *spry_array_conj(spry_stream stream, spry_buffer x, spry_buffer *out);

// Raises `x1` to the power `x2`, in the promoted dtype. A negative scalar power of an integer is refused, and one from
// an array is rounded toward zero.
spry_error *spry_array_pow(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Limits `x` to the bounds that are given, in the promoted dtype. A NaN in any of the three gives NaN. NumPy's defaults
// are min=None, max=None.
spry_error *spry_array_clip(spry_stream stream, spry_arg x, spry_arg min, spry_arg max, spry_buffer *out);

// =====================================================================================================================
// Mathematics
// =====================================================================================================================

// Gives the square root.
spry_error *spry_array_sqrt(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives e to the power `x`.
spry_error *spry_array_exp(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives `exp(x) - 1`, accurately near 0.
spry_error *spry_array_expm1(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the natural logarithm.
spry_error *spry_array_log(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives `log(1 + x)`, accurately near 0.
spry_error *spry_array_log1p(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the logarithm to base 2.
spry_error *spry_array_log2(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the logarithm to base 10.
spry_error *spry_array_log10(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives `log(exp(x1) + exp(x2))` without overflow.
spry_error *spry_array_logaddexp(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives the sine.
spry_error *spry_array_sin(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the cosine.
spry_error *spry_array_cos(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the tangent.
spry_error *spry_array_tan(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the inverse sine.
spry_error *spry_array_asin(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the inverse cosine.
spry_error *spry_array_acos(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the inverse tangent.
spry_error *spry_array_atan(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the angle of the point whose ordinate is `x1` and whose abscissa is `x2`.
spry_error *spry_array_atan2(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives the hyperbolic sine.
spry_error *spry_array_sinh(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the hyperbolic cosine.
spry_error *spry_array_cosh(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the hyperbolic tangent.
spry_error *spry_array_tanh(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the inverse hyperbolic sine.
spry_error *spry_array_asinh(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the inverse hyperbolic cosine.
spry_error *spry_array_acosh(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the inverse hyperbolic tangent.
spry_error *spry_array_atanh(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives `sqrt(x1 * x1 + x2 * x2)` without overflow.
spry_error *spry_array_hypot(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives `x1` with the sign of `x2`.
spry_error *spry_array_copysign(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives the float next to `x1` in the direction of `x2`.
spry_error *spry_array_nextafter(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives a complex number's angle, in radians.
spry_error *spry_array_angle(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives `sin(pi * x) / (pi * x)`, and 1 at 0.
spry_error *spry_array_sinc(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the error function.
spry_error *spry_array_erf(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the logistic function, `1 / (1 + exp(-x))`.
spry_error *spry_array_expit(spry_stream stream, spry_buffer x, spry_buffer *out);

// =====================================================================================================================
// Logic
// =====================================================================================================================

// Tells whether the two are equal.
spry_error *spry_array_equal(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether the two differ.
spry_error *spry_array_not_equal(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether `x1 < x2`.
spry_error *spry_array_less(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether `x1 <= x2`.
spry_error *spry_array_less_equal(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether `x1 > x2`.
spry_error *spry_array_greater(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether `x1 >= x2`.
spry_error *spry_array_greater_equal(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether a number is neither infinite nor NaN.
spry_error *spry_array_isfinite(spry_stream stream, spry_buffer x, spry_buffer *out);

// Tells whether a number is infinite.
spry_error *spry_array_isinf(spry_stream stream, spry_buffer x, spry_buffer *out);

// Tells whether a number is NaN.
spry_error *spry_array_isnan(spry_stream stream, spry_buffer x, spry_buffer *out);

// Tells whether the sign bit is set, as that of -0.0 is.
spry_error *spry_array_signbit(spry_stream stream, spry_buffer x, spry_buffer *out);

// Tells whether both are true.
spry_error *spry_array_logical_and(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether either is true.
spry_error *spry_array_logical_or(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether just one is true.
spry_error *spry_array_logical_xor(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Tells whether `x` is false.
spry_error *spry_array_logical_not(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the bits that both have.
spry_error *spry_array_bitwise_and(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives the bits that either has.
spry_error *spry_array_bitwise_or(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Gives the bits that just one has.
spry_error *spry_array_bitwise_xor(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Inverts every bit.
spry_error *spry_array_bitwise_invert(spry_stream stream, spry_buffer x, spry_buffer *out);

// Shifts `x1` left by `x2` bits. A count outside the dtype's width shifts all bits out.
spry_error *spry_array_bitwise_left_shift(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Shifts `x1` right by `x2` bits, keeping its sign. A count outside the dtype's width shifts all bits out.
spry_error *spry_array_bitwise_right_shift(spry_stream stream, spry_arg x1, spry_arg x2, spry_buffer *out);

// Takes `x1` where the condition holds and `x2` elsewhere, in the dtype that those two promote to.
spry_error *spry_array_where(spry_stream stream, spry_arg condition, spry_arg x1, spry_arg x2, spry_buffer *out);

// =====================================================================================================================
// Creation
// =====================================================================================================================

// Makes an array with undefined contents. The default dtype is float64. NumPy's defaults are dtype=None.
spry_error *spry_array_empty(spry_stream stream, const int64_t *shape, size_t shape_count, spry_dtype dtype,
                             spry_buffer *out);

// Makes an array of zeros. The default dtype is float64. NumPy's defaults are dtype=None.
spry_error *spry_array_zeros(spry_stream stream, const int64_t *shape, size_t shape_count, spry_dtype dtype,
                             spry_buffer *out);

// Makes an array of ones. The default dtype is float64. NumPy's defaults are dtype=None.
spry_error *spry_array_ones(spry_stream stream, const int64_t *shape, size_t shape_count, spry_dtype dtype,
                            spry_buffer *out);

// Makes an array filled with a value. The default dtype is bool, int64, float64 or complex128, by its kind. NumPy's
// defaults are dtype=None.
spry_error *spry_array_full(spry_stream stream, const int64_t *shape, size_t shape_count, spry_arg fill_value,
                            spry_dtype dtype, spry_buffer *out);

// Does what `empty` does, with the shape and by default the dtype of `x`. NumPy's defaults are dtype=None.
spry_error *spry_array_empty_like(spry_stream stream, spry_buffer x, spry_dtype dtype, spry_buffer *out);

// Does what `zeros` does, with the shape and by default the dtype of `x`. NumPy's defaults are dtype=None.
spry_error *spry_array_zeros_like(spry_stream stream, spry_buffer x, spry_dtype dtype, spry_buffer *out);

// Does what `ones` does, with the shape and by default the dtype of `x`. NumPy's defaults are dtype=None.
spry_error *spry_array_ones_like(spry_stream stream, spry_buffer x, spry_dtype dtype, spry_buffer *out);

// Does what `full` does, with the shape and by default the dtype of `x`. NumPy's defaults are dtype=None.
spry_error *spry_array_full_like(spry_stream stream, spry_buffer x, spry_arg fill_value, spry_dtype dtype,
                                 spry_buffer *out);

// Counts from `start` up to `stop`, or from 0 up to `start`. All three are plain numbers. The default dtype is int64,
// or float64 if one of them is a float. NumPy's defaults are stop=None, step=None, dtype=None.
spry_error *spry_array_arange(spry_stream stream, spry_arg start, spry_arg stop, spry_arg step, spry_dtype dtype,
                              spry_buffer *out);

// Makes `num` evenly spaced values between two plain numbers. The default dtype is float64 or complex128. NumPy's
// defaults are dtype=None, endpoint=true.
spry_error *spry_array_linspace(spry_stream stream, spry_arg start, spry_arg stop, int64_t num, spry_dtype dtype,
                                bool endpoint, spry_buffer *out);

// Makes a matrix with ones on the diagonal `k`, which counts upward. The default dtype is float64. NumPy's defaults are
// n_cols=None, k=0, dtype=None.
spry_error *spry_array_eye(spry_stream stream, int64_t n_rows, int64_t n_cols, int64_t k, spry_dtype dtype,
                           spry_buffer *out);

// Copies matrices with zeros above the diagonal `k`. NumPy's defaults are k=0.
spry_error *spry_array_tril(spry_stream stream, spry_buffer x, int64_t k, spry_buffer *out);

// Copies matrices with zeros below the diagonal `k`. NumPy's defaults are k=0.
spry_error *spry_array_triu(spry_stream stream, spry_buffer x, int64_t k, spry_buffer *out);

// Makes a grid of coordinates from each vector. `indexing` is "xy" or "ij". NumPy's defaults are indexing="xy".
spry_error *spry_array_meshgrid(spry_stream stream, const spry_buffer *arrays, size_t arrays_count,
                                const char *indexing, spry_buffer *out, size_t capacity, size_t *result_count);

// =====================================================================================================================
// Assignment
// =====================================================================================================================

// Copies into C order.
spry_error *spry_array_copy(spry_stream stream, spry_buffer x, spry_buffer *out);

// Converts to a dtype, as `spry_cast` does. Without `copy`, an array that has the dtype is viewed. NumPy's defaults are
// copy=true.
spry_error *spry_array_astype(spry_stream stream, spry_buffer x, spry_dtype dtype, bool copy, spry_buffer *out);

// Writes a value, which broadcasts and is converted as by `astype`, to an array or a view of one.
spry_error *spry_array_assign(spry_stream stream, spry_buffer x, spry_arg value);

// Does `x += value` or its kin in place. `operation` is "add", "subtract", "multiply", "divide", "floor_divide",
// "remainder", "pow" or a binary "bitwise_" function. The result must be of the kind of `x`.
spry_error *spry_array_update(spry_stream stream, spry_buffer x, const char *operation, spry_arg value);

// =====================================================================================================================
// Views
// =====================================================================================================================

// Views `x[key]`, where the key has integers, slices, new axes and at most one ellipsis.
spry_error *spry_array_index(spry_stream stream, spry_buffer x, const spry_index *key, size_t key_count,
                             spry_buffer *out);

// Gives the elements, in C order, another shape; one length may be -1. It copies if `copy` is 1, never if that is 0,
// and otherwise only if it must. NumPy's defaults are copy=None.
spry_error *spry_array_reshape(spry_stream stream, spry_buffer x, const int64_t *shape, size_t shape_count,
                               int64_t copy, spry_buffer *out);

// Views `x` with its axes in the order given.
spry_error *spry_array_permute_dims(spry_stream stream, spry_buffer x, const int32_t *axes, size_t axes_count,
                                    spry_buffer *out);

// Views `x` with its last two axes exchanged.
spry_error *spry_array_matrix_transpose(spry_stream stream, spry_buffer x, spry_buffer *out);

// Views `x` with some axes moved to new places, and the others in their order.
spry_error *spry_array_moveaxis(spry_stream stream, spry_buffer x, const int32_t *source, size_t source_count,
                                const int32_t *destination, size_t destination_count, spry_buffer *out);

// Views `x` with new axes of length 1, at these places of the result. NumPy's defaults are axis=0.
spry_error *spry_array_expand_dims(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                                   spry_buffer *out);

// Views `x` without some axes of length 1, or without all of them. NumPy's defaults are axis=None.
spry_error *spry_array_squeeze(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                               spry_buffer *out);

// Views `x` reversed along some axes, or along all. NumPy's defaults are axis=None.
spry_error *spry_array_flip(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                            spry_buffer *out);

// Views `x` stretched to a shape.
spry_error *spry_array_broadcast_to(spry_stream stream, spry_buffer x, const int64_t *shape, size_t shape_count,
                                    spry_buffer *out);

// Views each array stretched to the shape that they broadcast to.
spry_error *spry_array_broadcast_arrays(spry_stream stream, const spry_buffer *arrays, size_t arrays_count,
                                        spry_buffer *out, size_t capacity, size_t *result_count);

// Views each position of an axis as an array without that axis. NumPy's defaults are axis=0.
spry_error *spry_array_unstack(spry_stream stream, spry_buffer x, int64_t axis, spry_buffer *out, size_t capacity,
                               size_t *result_count);

// Views sliding windows of `length`, one every `hop`. `axis` counts them, and a new last axis runs along each. NumPy's
// defaults are hop=1, axis=-1.
spry_error *spry_array_windows(spry_stream stream, spry_buffer x, int64_t length, int64_t hop, int64_t axis,
                               spry_buffer *out);

// =====================================================================================================================
// Joining
// =====================================================================================================================

// Joins arrays along an axis, in the promoted dtype. With no axis, it flattens them first. NumPy's defaults are axis=0.
spry_error *spry_array_concat(spry_stream stream, const spry_buffer *arrays, size_t arrays_count, int64_t axis,
                              spry_buffer *out);

// Joins arrays of one shape along a new axis, in the promoted dtype. NumPy's defaults are axis=0.
spry_error *spry_array_stack(spry_stream stream, const spry_buffer *arrays, size_t arrays_count, int64_t axis,
                             spry_buffer *out);

// Rotates the elements along axes, or else in C order. One shift may serve several axes. NumPy's defaults are
// axis=None.
spry_error *spry_array_roll(spry_stream stream, spry_buffer x, const int64_t *shift, size_t shift_count,
                            const int32_t *axis, size_t axis_count, spry_buffer *out);

// Repeats the whole array along each axis.
spry_error *spry_array_tile(spry_stream stream, spry_buffer x, const int64_t *repetitions, size_t repetitions_count,
                            spry_buffer *out);

// Repeats each element along an axis, or else in C order. If `repeats` is an array it waits, and so cannot be part of a
// function. NumPy's defaults are axis=None.
spry_error *spry_array_repeat(spry_stream stream, spry_buffer x, spry_arg repeats, int64_t axis, spry_buffer *out);

// Adds elements at the edges. `pad_width` is one width, a pair for before and after, or a pair for each axis. `mode` is
// "constant", "edge", "reflect", "symmetric" or "wrap". The default constant is 0. NumPy's defaults are
// mode="constant", constant_values=None.
spry_error *spry_array_pad(spry_stream stream, spry_buffer x, const int64_t *pad_width, size_t pad_width_count,
                           const char *mode, spry_arg constant_values, spry_buffer *out);

// =====================================================================================================================
// Reductions
// =====================================================================================================================

// Sums. By default, integers and bools are summed as int64 or uint64. NumPy's defaults are axis=None, keepdims=false,
// dtype=None.
spry_error *spry_array_sum(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                           spry_dtype dtype, spry_buffer *out);

// Multiplies, in the dtype that `sum` would take. NumPy's defaults are axis=None, keepdims=false, dtype=None.
spry_error *spry_array_prod(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                            spry_dtype dtype, spry_buffer *out);

// Gives the mean, which is float64 for integers. NumPy's defaults are axis=None, keepdims=false.
spry_error *spry_array_mean(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                            spry_buffer *out);

// Gives the variance, dividing by the count less `correction`. It is real, and float64 for integers. NumPy's defaults
// are axis=None, keepdims=false, correction=0.0.
spry_error *spry_array_var(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                           double correction, spry_buffer *out);

// Gives the square root of `var`. NumPy's defaults are axis=None, keepdims=false, correction=0.0.
spry_error *spry_array_std(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                           double correction, spry_buffer *out);

// Gives the least element, or NaN if there is one. An empty axis is refused. NumPy's defaults are axis=None,
// keepdims=false.
spry_error *spry_array_min(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                           spry_buffer *out);

// Gives the greatest element, or NaN if there is one. An empty axis is refused. NumPy's defaults are axis=None,
// keepdims=false.
spry_error *spry_array_max(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                           spry_buffer *out);

// Gives the position of the first NaN, or else of the first least element, as int64. NumPy's defaults are axis=None,
// keepdims=false.
spry_error *spry_array_argmin(spry_stream stream, spry_buffer x, int64_t axis, bool keepdims, spry_buffer *out);

// Gives the position of the first NaN, or else of the first greatest element, as int64. NumPy's defaults are axis=None,
// keepdims=false.
spry_error *spry_array_argmax(spry_stream stream, spry_buffer x, int64_t axis, bool keepdims, spry_buffer *out);

// Tells whether no element is 0. NumPy's defaults are axis=None, keepdims=false.
spry_error *spry_array_all(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                           spry_buffer *out);

// Tells whether some element is not 0. NumPy's defaults are axis=None, keepdims=false.
spry_error *spry_array_any(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                           spry_buffer *out);

// Counts the elements that are not 0, as int64. NumPy's defaults are axis=None, keepdims=false.
spry_error *spry_array_count_nonzero(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                                     bool keepdims, spry_buffer *out);

// Gives `exp(x) / sum(exp(x))` without overflow. It is float64 for integers. NumPy's defaults are axis=None.
spry_error *spry_array_softmax(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                               spry_buffer *out);

// Gives the logarithm of `softmax`, without underflow. NumPy's defaults are axis=None.
spry_error *spry_array_log_softmax(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                                   spry_buffer *out);

// Gives `log(sum(exp(x)))` without overflow. It is float64 for integers. NumPy's defaults are axis=None,
// keepdims=false.
spry_error *spry_array_logsumexp(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                                 bool keepdims, spry_buffer *out);

// =====================================================================================================================
// Transforms
// =====================================================================================================================

// Transforms one axis, cut or padded with zeros to `n`. `norm` is "backward", "ortho" or "forward". In all the
// transforms, 16-bit floats count as float32 and integers as float64. NumPy's defaults are n=None, axis=-1,
// norm="backward".
spry_error *spry_array_fft(spry_stream stream, spry_buffer x, int64_t n, int64_t axis, const char *norm,
                           spry_buffer *out);

// Inverts `fft`. NumPy's defaults are n=None, axis=-1, norm="backward".
spry_error *spry_array_ifft(spry_stream stream, spry_buffer x, int64_t n, int64_t axis, const char *norm,
                            spry_buffer *out);

// Transforms real data, and gives `n / 2 + 1` bins. NumPy's defaults are n=None, axis=-1, norm="backward".
spry_error *spry_array_rfft(spry_stream stream, spry_buffer x, int64_t n, int64_t axis, const char *norm,
                            spry_buffer *out);

// Inverts `rfft`. `n` is the result's length, by default `2 * (bins - 1)`. NumPy's defaults are n=None, axis=-1,
// norm="backward".
spry_error *spry_array_irfft(spry_stream stream, spry_buffer x, int64_t n, int64_t axis, const char *norm,
                             spry_buffer *out);

// Transforms one half of a signal with Hermitian symmetry, and gives `n` real bins. NumPy's defaults are n=None,
// axis=-1, norm="backward".
spry_error *spry_array_hfft(spry_stream stream, spry_buffer x, int64_t n, int64_t axis, const char *norm,
                            spry_buffer *out);

// Inverts `hfft`. NumPy's defaults are n=None, axis=-1, norm="backward".
spry_error *spry_array_ihfft(spry_stream stream, spry_buffer x, int64_t n, int64_t axis, const char *norm,
                             spry_buffer *out);

// Transforms several axes, cut or padded to the lengths `s`, where -1 keeps a length. With no axes, it takes the last
// as many as `s` has, or else all. NumPy's defaults are s=None, axes=None, norm="backward".
spry_error *spry_array_fftn(spry_stream stream, spry_buffer x, const int64_t *s, size_t s_count,
                            const int32_t *axes, size_t axes_count, const char *norm, spry_buffer *out);

// Inverts `fftn`. NumPy's defaults are s=None, axes=None, norm="backward".
spry_error *spry_array_ifftn(spry_stream stream, spry_buffer x, const int64_t *s, size_t s_count,
                             const int32_t *axes, size_t axes_count, const char *norm, spry_buffer *out);

// Transforms several axes of real data, and halves the last of them. NumPy's defaults are s=None, axes=None,
// norm="backward".
spry_error *spry_array_rfftn(spry_stream stream, spry_buffer x, const int64_t *s, size_t s_count,
                             const int32_t *axes, size_t axes_count, const char *norm, spry_buffer *out);

// Inverts `rfftn`. `s` has the result's lengths. NumPy's defaults are s=None, axes=None, norm="backward".
spry_error *spry_array_irfftn(spry_stream stream, spry_buffer x, const int64_t *s, size_t s_count,
                              const int32_t *axes, size_t axes_count, const char *norm, spry_buffer *out);

// Gives the frequency of each bin of `fft`, for samples that are `d` apart. The default dtype is float64. NumPy's
// defaults are d=1.0, dtype=None.
spry_error *spry_array_fftfreq(spry_stream stream, int64_t n, double d, spry_dtype dtype, spry_buffer *out);

// Gives the frequency of each bin of `rfft`. The default dtype is float64. NumPy's defaults are d=1.0, dtype=None.
spry_error *spry_array_rfftfreq(spry_stream stream, int64_t n, double d, spry_dtype dtype, spry_buffer *out);

// Rolls the bin of frequency 0 to the middle. NumPy's defaults are axes=None.
spry_error *spry_array_fftshift(spry_stream stream, spry_buffer x, const int32_t *axes, size_t axes_count,
                                spry_buffer *out);

// Inverts `fftshift`. NumPy's defaults are axes=None.
spry_error *spry_array_ifftshift(spry_stream stream, spry_buffer x, const int32_t *axes, size_t axes_count,
                                 spry_buffer *out);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // SPRY_ARRAY_H
