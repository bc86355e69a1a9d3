// NumPy's operations for spry. `make header` writes this file from src/array/table.rs.
//
// Names and meanings are those of the Python array API standard, and where that is silent, of NumPy 2 and SciPy. An
// array is a `spry_buffer`. Each call takes a stream or a recorder, and writes a new handle for its result, which the
// caller frees. The rules of spry.h hold, and a call waits only as `spry_launch` does unless its comment says so.
//
//   spry_arg            is a buffer or a scalar, which takes the arrays' dtype where its kind allows.
//   None                is `spry_arg_none()`, the handle 0, the dtype 0, `SPRY_UNSET` for an integer, an empty list of
//                       numbers, or `SPRY_ALL_AXES` as the count of a list of axes. A NULL text stands for its default.
//   A list of results   is handed over as that of `spry_function_call` is.
//   Named results       each have a pointer, which may be NULL to do without that result.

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
// "remainder", "pow", "minimum", "maximum" or a binary "bitwise_" function. The result must be of the kind of `x`.
spry_error *spry_array_update(spry_stream stream, spry_buffer x, const char *operation, spry_arg value);

// =====================================================================================================================
// Views
// =====================================================================================================================

// Gives `x[key]`. With only integers, slices, new axes and at most one ellipsis it is a view. With arrays of integers
// or masks it is a copy, and for a mask it waits.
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

// Repeats each element along an axis, or else in C order. If `repeats` is an array it waits. NumPy's defaults are
// axis=None.
spry_error *spry_array_repeat(spry_stream stream, spry_buffer x, spry_arg repeats, int64_t axis, spry_buffer *out);

// Does what `repeat` does without waiting. The axis gets `capacity` places, and those past `count` repeat its last
// element. NumPy's defaults are axis=None.
spry_error *spry_array_repeat_padded(spry_stream stream, spry_buffer x, spry_buffer repeats, int64_t capacity,
                                     int64_t axis, spry_buffer *out_values, spry_buffer *out_count);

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

// =====================================================================================================================
// Products
// =====================================================================================================================

// Multiplies matrices, or stacks of them that broadcast. A vector counts as a row on the left and as a column on the
// right. 16-bit floats are summed in float32.
spry_error *spry_array_matmul(spry_stream stream, spry_buffer x1, spry_buffer x2, spry_buffer *out);

// Sums `conj(x1) * x2` along an axis. The other axes broadcast. NumPy's defaults are axis=-1.
spry_error *spry_array_vecdot(spry_stream stream, spry_buffer x1, spry_buffer x2, int64_t axis, spry_buffer *out);

// Sums products over pairs of axes. `axes` is how many of the last of `x1` go with the first of `x2`, or else lists
// those of `x1` and then those of `x2`. NumPy's defaults are axes=2.
spry_error *spry_array_tensordot(spry_stream stream, spry_buffer x1, spry_buffer x2,
                                 const int32_t *axes, size_t axes_count, spry_buffer *out);

// Multiplies each element of `x1` by each of `x2`, which gives a matrix.
spry_error *spry_array_outer(spry_stream stream, spry_buffer x1, spry_buffer x2, spry_buffer *out);

// =====================================================================================================================
// Matrices
// =====================================================================================================================

// Solves `x1 @ x = x2`, where `x2` is one vector or has matrices. A matrix with a pivot of 0 gives all NaN. Here and in
// the other factorisations, 16-bit floats count as float32 and integers as float64.
spry_error *spry_array_solve(spry_stream stream, spry_buffer x1, spry_buffer x2, spry_buffer *out);

// Inverts matrices, as `solve` would.
spry_error *spry_array_inv(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives determinants.
spry_error *spry_array_det(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives each determinant's sign and the logarithm of its magnitude, which are 0 and minus infinity for 0.
spry_error *spry_array_slogdet(spry_stream stream, spry_buffer x, spry_buffer *out_sign, spry_buffer *out_logabsdet);

// Gives the lower factor from the lower triangle, or the upper from the upper. A matrix that is not positive definite
// gives all NaN. NumPy's defaults are upper=false.
spry_error *spry_array_cholesky(spry_stream stream, spry_buffer x, bool upper, spry_buffer *out);

// Factorises into orthonormal columns and an upper triangle. `mode` is "reduced" or "complete". NumPy's defaults are
// mode="reduced".
spry_error *spry_array_qr(spry_stream stream, spry_buffer x, const char *mode, spry_buffer *out_q, spry_buffer *out_r);

// Gives a Hermitian matrix's eigenvalues, from the least, and its eigenvectors as columns. It reads the lower triangle,
// and gives all NaN if that is not finite.
spry_error *spry_array_eigh(spry_stream stream, spry_buffer x, spry_buffer *out_eigenvalues,
                            spry_buffer *out_eigenvectors);

// Gives the eigenvalues of `eigh` alone.
spry_error *spry_array_eigvalsh(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the singular value decomposition, from the greatest value. A matrix that is not finite gives all NaN. NumPy's
// defaults are full_matrices=true.
spry_error *spry_array_svd(spry_stream stream, spry_buffer x, bool full_matrices, spry_buffer *out_u,
                           spry_buffer *out_s, spry_buffer *out_vh);

// Gives the singular values alone.
spry_error *spry_array_svdvals(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the pseudo-inverse. Singular values of at most `rtol` times the greatest count as 0. By default that is the
// dtype's epsilon times the longer side. NumPy's defaults are rtol=None.
spry_error *spry_array_pinv(spry_stream stream, spry_buffer x, spry_arg rtol, spry_buffer *out);

// Counts the singular values that `pinv` would keep. NumPy's defaults are rtol=None.
spry_error *spry_array_matrix_rank(spry_stream stream, spry_buffer x, spry_arg rtol, spry_buffer *out);

// Raises square matrices to a whole power, which may be negative.
spry_error *spry_array_matrix_power(spry_stream stream, spry_buffer x, int64_t n, spry_buffer *out);

// Gives each matrix's norm. `ord` is "fro", "nuc", "1", "-1", "2", "-2", "inf" or "-inf". NumPy's defaults are
// keepdims=false, ord="fro".
spry_error *spry_array_matrix_norm(spry_stream stream, spry_buffer x, bool keepdims, const char *ord, spry_buffer *out);

// Gives the norm of the order `ord`, which may be infinite, over some axes or all. NumPy's defaults are axis=None,
// keepdims=false, ord=2.0.
spry_error *spry_array_vector_norm(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count,
                                   bool keepdims, double ord, spry_buffer *out);

// Views each matrix's diagonal `offset`, which counts upward. NumPy's defaults are offset=0.
spry_error *spry_array_diagonal(spry_stream stream, spry_buffer x, int64_t offset, spry_buffer *out);

// Sums each matrix's diagonal `offset`, as `sum` would. NumPy's defaults are offset=0, dtype=None.
spry_error *spry_array_trace(spry_stream stream, spry_buffer x, int64_t offset, spry_dtype dtype, spry_buffer *out);

// Gives the cross products of vectors of 3 along an axis. NumPy's defaults are axis=-1.
spry_error *spry_array_cross(spry_stream stream, spry_buffer x1, spry_buffer x2, int64_t axis, spry_buffer *out);

// =====================================================================================================================
// Scans
// =====================================================================================================================

// Gives running sums, in the dtype that `sum` would take. A vector needs no axis. `include_initial` puts a 0 first.
// NumPy's defaults are axis=None, dtype=None, include_initial=false.
spry_error *spry_array_cumulative_sum(spry_stream stream, spry_buffer x, int64_t axis, spry_dtype dtype,
                                      bool include_initial, spry_buffer *out);

// Gives running products, as `cumulative_sum` gives sums. NumPy's defaults are axis=None, dtype=None,
// include_initial=false.
spry_error *spry_array_cumulative_prod(spry_stream stream, spry_buffer x, int64_t axis, spry_dtype dtype,
                                       bool include_initial, spry_buffer *out);

// Takes each element from the next, `n` times over, once `prepend` and `append` are joined on. NumPy's defaults are
// axis=-1, n=1, prepend=None, append=None.
spry_error *spry_array_diff(spry_stream stream, spry_buffer x, int64_t axis, int64_t n, spry_arg prepend,
                            spry_arg append, spry_buffer *out);

// =====================================================================================================================
// Order
// =====================================================================================================================

// Sorts along an axis of fewer than 2^32 elements. NaN is the greatest, -0.0 is less than 0.0, and complex numbers go
// by their real parts first. NumPy's defaults are axis=-1, descending=false, stable=true.
spry_error *spry_array_sort(spry_stream stream, spry_buffer x, int64_t axis, bool descending, bool stable,
                            spry_buffer *out);

// Gives the positions that would sort `x`, as int64. Equal elements always keep their order. NumPy's defaults are
// axis=-1, descending=false, stable=true.
spry_error *spry_array_argsort(spry_stream stream, spry_buffer x, int64_t axis, bool descending, bool stable,
                               spry_buffer *out);

// Gives the first `k` elements that a stable sort would, from the greatest or from the least, and their positions.
// NumPy's defaults are axis=-1, largest=true.
spry_error *spry_array_top_k(spry_stream stream, spry_buffer x, int64_t k, int64_t axis, bool largest,
                             spry_buffer *out_values, spry_buffer *out_indices);

// Gives the median, or NaN if there is one. It is float64 for integers. NumPy's defaults are axis=None, keepdims=false.
spry_error *spry_array_median(spry_stream stream, spry_buffer x, const int32_t *axis, size_t axis_count, bool keepdims,
                              spry_buffer *out);

// Gives the quantiles `q`, from 0 to 1, whose axes come first in the result. `method` is "linear", "lower", "higher",
// "nearest" or "midpoint". NumPy's defaults are axis=None, keepdims=false, method="linear".
spry_error *spry_array_quantile(spry_stream stream, spry_buffer x, spry_arg q, const int32_t *axis, size_t axis_count,
                                bool keepdims, const char *method, spry_buffer *out);

// Gives the places at which `x2` would go into the sorted rows of `x1`, as int64. `side` is "left" or "right". `sorter`
// has the positions that sort `x1`, if it is not sorted. NumPy's defaults are side="left", sorter=None.
spry_error *spry_array_searchsorted(spry_stream stream, spry_buffer x1, spry_arg x2, const char *side,
                                    spry_buffer sorter, spry_buffer *out);

// Gives the distinct elements, from the least. Every NaN is distinct. It waits, as the next three do.
spry_error *spry_array_unique_values(spry_stream stream, spry_buffer x, spry_buffer *out);

// Gives the distinct elements, and how often each occurs.
spry_error *spry_array_unique_counts(spry_stream stream, spry_buffer x, spry_buffer *out_values,
                                     spry_buffer *out_counts);

// Gives the distinct elements, and the place among them of each element.
spry_error *spry_array_unique_inverse(spry_stream stream, spry_buffer x, spry_buffer *out_values,
                                      spry_buffer *out_inverse_indices);

// Gives all that the others do, and where in C order each distinct element first occurs.
spry_error *spry_array_unique_all(spry_stream stream, spry_buffer x, spry_buffer *out_values, spry_buffer *out_indices,
                                  spry_buffer *out_inverse_indices, spry_buffer *out_counts);

// Does what `unique_all` does without waiting. The vectors have `capacity` places, with 0 in those past `count`.
spry_error *spry_array_unique_padded(spry_stream stream, spry_buffer x, int64_t capacity, spry_buffer *out_values,
                                     spry_buffer *out_indices, spry_buffer *out_inverse_indices,
                                     spry_buffer *out_counts, spry_buffer *out_count);

// =====================================================================================================================
// Indexing
// =====================================================================================================================

// Picks positions along an axis, or else in C order. For an index that is out of range, `mode` is "raise", "clip" or
// "wrap". With "clip", a negative index picks the first element. NumPy's defaults are axis=None, mode="raise".
spry_error *spry_array_take(spry_stream stream, spry_buffer x, spry_buffer indices, int64_t axis, const char *mode,
                            spry_buffer *out);

// Picks positions from each line along an axis. `indices` has the rank of `x`, and the other axes broadcast. NumPy's
// defaults are axis=-1, mode="raise".
spry_error *spry_array_take_along_axis(spry_stream stream, spry_buffer x, spry_buffer indices, int64_t axis,
                                       const char *mode, spry_buffer *out);

// Does `x[key] = value`, where the last of equal indices wins. With the `operation` "add", "minimum" or "maximum",
// every value counts. `mode` is as in `take`. It waits for a mask, unless that is the key's only array and the value
// has none of its axes. NumPy's defaults are operation="assign", mode="raise".
spry_error *spry_array_scatter(spry_stream stream, spry_buffer x, const spry_index *key, size_t key_count,
                               spry_arg value, const char *operation, const char *mode);

// Gives the elements where the condition holds, in C order. It waits.
spry_error *spry_array_extract(spry_stream stream, spry_buffer condition, spry_buffer x, spry_buffer *out);

// Does what `extract` does without waiting. The values have `capacity` places, with 0 in those past `count`.
spry_error *spry_array_extract_padded(spry_stream stream, spry_buffer condition, spry_buffer x, int64_t capacity,
                                      spry_buffer *out_values, spry_buffer *out_count);

// Gives, for each axis, the positions of the elements that are not 0. It waits.
spry_error *spry_array_nonzero(spry_stream stream, spry_buffer x, spry_buffer *out, size_t capacity,
                               size_t *result_count);

// Does what `nonzero` does without waiting. Each axis has a row of `capacity` places, with 0 in those past `count`.
spry_error *spry_array_nonzero_padded(spry_stream stream, spry_buffer x, int64_t capacity, spry_buffer *out_indices,
                                      spry_buffer *out_count);

// Counts each value from 0 up, as int64, or sums its weights in double precision. It waits for the greatest, unless
// `minlength` covers the dtype or there is a `length`, outside which values are left out. NumPy's defaults are
// weights=None, minlength=0, length=None.
spry_error *spry_array_bincount(spry_stream stream, spry_buffer x, spry_buffer weights, int64_t minlength,
                                int64_t length, spry_buffer *out);

// Counts the elements in each bin, or sums their weights. `bins` is a vector of rising edges, or how many equal bins
// cover `range`, by default 10. The last bin has both its edges. The default range is that of the data. If that is not
// finite, a plain call fails, and a function gives edges that are NaN. NumPy's defaults are bins=None, range=None,
// weights=None.
spry_error *spry_array_histogram(spry_stream stream, spry_buffer x, spry_arg bins,
                                 const double *range, size_t range_count, spry_buffer weights, spry_buffer *out_counts,
                                 spry_buffer *out_edges);

// =====================================================================================================================
// Random
// =====================================================================================================================

// Makes a generator's state, which is uint64 `[seed, 0, sequence]`. Each draw advances the middle number. The sequences
// of one seed are independent. NumPy's defaults are sequence=0.
spry_error *spry_array_random_state(spry_stream stream, spry_arg seed, int64_t sequence, spry_buffer *out);

// Draws the generator's own 32-bit words, which are those of Philox4x32-10.
spry_error *spry_array_random_bits(spry_stream stream, spry_buffer state, const int64_t *shape, size_t shape_count,
                                   spry_buffer *out);

// Draws floats from `low` up to `high`, by default 0 and 1. The default dtype is float64. NumPy's defaults are
// low=None, high=None, dtype=None.
spry_error *spry_array_random_uniform(spry_stream stream, spry_buffer state, const int64_t *shape, size_t shape_count,
                                      spry_arg low, spry_arg high, spry_dtype dtype, spry_buffer *out);

// Draws normal floats with the mean `loc` and the deviation `scale`, by default 0 and 1. The default dtype is float64.
// NumPy's defaults are loc=None, scale=None, dtype=None.
spry_error *spry_array_random_normal(spry_stream stream, spry_buffer state, const int64_t *shape, size_t shape_count,
                                     spry_arg loc, spry_arg scale, spry_dtype dtype, spry_buffer *out);

// Draws integers from `low` up to `high`, which are plain numbers. The default dtype is int64. NumPy's defaults are
// dtype=None, endpoint=false.
spry_error *spry_array_random_integers(spry_stream stream, spry_buffer state, const int64_t *shape, size_t shape_count,
                                       spry_arg low, spry_arg high, spry_dtype dtype, bool endpoint, spry_buffer *out);

// =====================================================================================================================
// Signals
// =====================================================================================================================

// Convolves the last one or two axes: as many as `in2` has, or else `dims`. Any others are a batch. `mode` is "full",
// "same" or "valid". `method` is "direct", "fft", or "auto" for the quicker. NumPy's defaults are mode="full",
// method="auto", dims=None.
spry_error *spry_array_convolve(spry_stream stream, spry_buffer in1, spry_buffer in2, const char *mode,
                                const char *method, int64_t dims, spry_buffer *out);

// Does what `convolve` does, with `in2` reversed and conjugated. NumPy's defaults are mode="full", method="auto",
// dims=None.
spry_error *spry_array_correlate(spry_stream stream, spry_buffer in1, spry_buffer in2, const char *mode,
                                 const char *method, int64_t dims, spry_buffer *out);

// Puts `up - 1` zeros after each sample, filters with the taps `h`, and keeps one sample in `down`. NumPy's defaults
// are up=1, down=1, axis=-1.
spry_error *spry_array_upfirdn(spry_stream stream, spry_buffer h, spry_buffer x, int64_t up, int64_t down, int64_t axis,
                               spry_buffer *out);

// Changes the sample rate by `up / down`, with SciPy's low-pass filter and no delay. NumPy's defaults are axis=0,
// window="kaiser(5)".
spry_error *spry_array_resample_poly(spry_stream stream, spry_buffer x, int64_t up, int64_t down, int64_t axis,
                                     const char *window, spry_buffer *out);

// Filters from rest with a cascade of second-order sections, each a row `b0, b1, b2, a0, a1, a2`. NumPy's defaults are
// axis=-1.
spry_error *spry_array_sosfilt(spry_stream stream, spry_buffer sos, spry_buffer x, int64_t axis, spry_buffer *out);

// Does what `sosfilt` does from the state `zi`, and also gives the last state. A state has an axis for the sections,
// and then the shape of `x` with 2 along `axis`. NumPy's defaults are axis=-1.
spry_error *spry_array_sosfilt_with_state(spry_stream stream, spry_buffer sos, spry_buffer x, spry_buffer zi,
                                          int64_t axis, spry_buffer *out_y, spry_buffer *out_zf);

// Filters from rest with the numerator `b` and the denominator `a`. With feedback, an order above 16 takes one thread
// for each line. NumPy's defaults are axis=-1.
spry_error *spry_array_lfilter(spry_stream stream, spry_buffer b, spry_buffer a, spry_buffer x, int64_t axis,
                               spry_buffer *out);

// Does what `lfilter` does from the state `zi`, and also gives the last state. A state has the shape of `x`, with the
// filter's order along `axis`. NumPy's defaults are axis=-1.
spry_error *spry_array_lfilter_with_state(spry_stream stream, spry_buffer b, spry_buffer a, spry_buffer x,
                                          spry_buffer zi, int64_t axis, spry_buffer *out_y, spry_buffer *out_zf);

// Designs a filter's taps by the window method. `cutoff` has the bands' edges, and `pass_zero` says whether the first
// band passes. The default dtype is float64. NumPy's defaults are window="hamming", pass_zero=true, scale=true, fs=2.0,
// dtype=None.
spry_error *spry_array_firwin(spry_stream stream, int64_t numtaps, const double *cutoff, size_t cutoff_count,
                              const char *window, bool pass_zero, bool scale, double fs, spry_dtype dtype,
                              spry_buffer *out);

// Makes a window, which is periodic if `fftbins` says so. It is "boxcar", "triang", "bartlett", "cosine", "hann",
// "hamming", "blackman", "blackmanharris", "nuttall" or "flattop", or with a number "tukey(alpha)", "gaussian(std)" or
// "kaiser(beta)". The default dtype is float64. NumPy's defaults are fftbins=true, dtype=None.
spry_error *spry_array_get_window(spry_stream stream, const char *window, int64_t n, bool fftbins, spry_dtype dtype,
                                  spry_buffer *out);

// Transforms overlapping segments. The result is a view, with frequency in the place of `axis` and time last.
// `boundary` is "zeros", "even", "constant" or "none", and `scaling` is "spectrum" or "psd". NumPy's defaults are
// fs=1.0, window="hann", nperseg=256, noverlap=None, nfft=None, return_onesided=true, boundary="zeros", padded=true,
// axis=-1, scaling="spectrum".
spry_error *spry_array_stft(spry_stream stream, spry_buffer x, double fs, const char *window, int64_t nperseg,
                            int64_t noverlap, int64_t nfft, bool return_onesided, const char *boundary, bool padded,
                            int64_t axis, const char *scaling, spry_buffer *out_f, spry_buffer *out_t,
                            spry_buffer *out_zxx);

// Inverts `stft`. `trim` cuts off what its boundary added. NumPy's defaults are fs=1.0, window="hann", nperseg=None,
// noverlap=None, nfft=None, input_onesided=true, trim=true, time_axis=-1, freq_axis=-2, scaling="spectrum".
spry_error *spry_array_istft(spry_stream stream, spry_buffer x, double fs, const char *window, int64_t nperseg,
                             int64_t noverlap, int64_t nfft, bool input_onesided, bool trim, int64_t time_axis,
                             int64_t freq_axis, const char *scaling, spry_buffer *out_t, spry_buffer *out_y);

// Estimates a power spectrum from overlapping segments. `detrend` is "constant", "linear" or "none", `scaling` is
// "density" or "spectrum", and `average` is "mean" or "median". NumPy's defaults are fs=1.0, window="hann",
// nperseg=256, noverlap=None, nfft=None, detrend="constant", return_onesided=true, scaling="density", axis=-1,
// average="mean".
spry_error *spry_array_welch(spry_stream stream, spry_buffer x, double fs, const char *window, int64_t nperseg,
                             int64_t noverlap, int64_t nfft, const char *detrend, bool return_onesided,
                             const char *scaling, int64_t axis, const char *average, spry_buffer *out_f,
                             spry_buffer *out_pxx);

// Gives the analytic signal of real data, cut or padded to `n`. Its imaginary part is the Hilbert transform. NumPy's
// defaults are n=None, axis=-1.
spry_error *spry_array_hilbert(spry_stream stream, spry_buffer x, int64_t n, int64_t axis, spry_buffer *out);

// Gives the cosine transform whose type is `kind`, 2 or 3. `norm` is as in `fft`. NumPy's defaults are kind=2, n=None,
// axis=-1, norm="backward".
spry_error *spry_array_dct(spry_stream stream, spry_buffer x, int64_t kind, int64_t n, int64_t axis, const char *norm,
                           spry_buffer *out);

// Inverts `dct`. NumPy's defaults are kind=2, n=None, axis=-1, norm="backward".
spry_error *spry_array_idct(spry_stream stream, spry_buffer x, int64_t kind, int64_t n, int64_t axis, const char *norm,
                            spry_buffer *out);

// Blurs with a Gaussian, or its derivative of an `order`, in the dtype of `x`. `mode` is SciPy's "reflect", "constant",
// "nearest", "mirror" or "wrap". NumPy's defaults are order=0, mode="reflect", cval=0.0, truncate=4.0, axes=None.
spry_error *spry_array_gaussian_filter(spry_stream stream, spry_buffer x, const double *sigma, size_t sigma_count,
                                       const int64_t *order, size_t order_count, const char *mode, double cval,
                                       double truncate, const int32_t *axes, size_t axes_count, spry_buffer *out);

// Gives the mean of a box around each element, in the dtype of `x`. `mode` is as in `gaussian_filter`. NumPy's defaults
// are size=3, mode="reflect", cval=0.0, axes=None.
spry_error *spry_array_uniform_filter(spry_stream stream, spry_buffer x, const int64_t *size, size_t size_count,
                                      const char *mode, double cval, const int32_t *axes, size_t axes_count,
                                      spry_buffer *out);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // SPRY_ARRAY_H
