"""The table's operations. `make header` writes this file from src/array/table.rs."""
# fmt: off

from collections.abc import Sequence
from typing import Any, NamedTuple

from ._array import Array, Axes, Lengths, Operand, call
from ._dtypes import Dtype

__all__ = ["add", "subtract", "multiply", "divide", "floor_divide", "remainder", "negative", "positive", "abs", "sign",
           "square", "reciprocal", "maximum", "minimum", "ceil", "floor", "trunc", "round", "real", "imag", "conj",
           "pow", "clip", "sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "logaddexp", "sin", "cos", "tan",
           "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "hypot", "copysign",
           "nextafter", "angle", "sinc", "erf", "expit", "equal", "not_equal", "less", "less_equal", "greater",
           "greater_equal", "isfinite", "isinf", "isnan", "signbit", "logical_and", "logical_or", "logical_xor",
           "logical_not", "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_invert", "bitwise_left_shift",
           "bitwise_right_shift", "where", "empty", "zeros", "ones", "full", "empty_like", "zeros_like", "ones_like",
           "full_like", "arange", "linspace", "eye", "tril", "triu", "meshgrid", "copy", "astype", "assign", "update",
           "index", "reshape", "permute_dims", "matrix_transpose", "moveaxis", "expand_dims", "squeeze", "flip",
           "broadcast_to", "broadcast_arrays", "unstack", "windows", "concat", "stack", "roll", "tile", "repeat",
           "repeat_padded", "pad", "sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax", "all", "any",
           "count_nonzero", "softmax", "log_softmax", "logsumexp", "matmul", "vecdot", "tensordot", "outer",
           "cumulative_sum", "cumulative_prod", "diff", "sort", "argsort", "top_k", "median", "quantile",
           "searchsorted", "unique_values", "unique_counts", "unique_inverse", "unique_all", "unique_padded", "take",
           "take_along_axis", "scatter", "extract", "extract_padded", "nonzero", "nonzero_padded", "bincount",
           "histogram"]


def add(x1: Operand, x2: Operand) -> Array:
    """Adds. Integers wrap."""
    return call("add", "array", ("operand", x1), ("operand", x2))


def subtract(x1: Operand, x2: Operand) -> Array:
    """Subtracts `x2` from `x1`."""
    return call("subtract", "array", ("operand", x1), ("operand", x2))


def multiply(x1: Operand, x2: Operand) -> Array:
    """Multiplies."""
    return call("multiply", "array", ("operand", x1), ("operand", x2))


def divide(x1: Operand, x2: Operand) -> Array:
    """Divides `x1` by `x2`."""
    return call("divide", "array", ("operand", x1), ("operand", x2))


def floor_divide(x1: Operand, x2: Operand) -> Array:
    """Divides and rounds down. An integer divided by 0 gives 0."""
    return call("floor_divide", "array", ("operand", x1), ("operand", x2))


def remainder(x1: Operand, x2: Operand) -> Array:
    """Gives what `floor_divide` leaves, with the sign of `x2`. An integer divided by 0 leaves 0."""
    return call("remainder", "array", ("operand", x1), ("operand", x2))


def negative(x: Array) -> Array:
    """Negates."""
    return call("negative", "array", ("array", x))


def positive(x: Array) -> Array:
    """Copies."""
    return call("positive", "array", ("array", x))


def abs(x: Array) -> Array:
    """Gives the absolute value."""
    return call("abs", "array", ("array", x))


def sign(x: Array) -> Array:
    """Gives -1, 0 or 1, or a complex number's direction."""
    return call("sign", "array", ("array", x))


def square(x: Array) -> Array:
    """Gives `x * x`."""
    return call("square", "array", ("array", x))


def reciprocal(x: Array) -> Array:
    """Gives `1 / x`."""
    return call("reciprocal", "array", ("array", x))


def maximum(x1: Operand, x2: Operand) -> Array:
    """Gives the greater of the two, or NaN if either is."""
    return call("maximum", "array", ("operand", x1), ("operand", x2))


def minimum(x1: Operand, x2: Operand) -> Array:
    """Gives the lesser of the two, or NaN if either is."""
    return call("minimum", "array", ("operand", x1), ("operand", x2))


def ceil(x: Array) -> Array:
    """Rounds up."""
    return call("ceil", "array", ("array", x))


def floor(x: Array) -> Array:
    """Rounds down."""
    return call("floor", "array", ("array", x))


def trunc(x: Array) -> Array:
    """Rounds toward zero."""
    return call("trunc", "array", ("array", x))


def round(x: Array) -> Array:
    """Rounds to the nearest whole number, and a half to the even one."""
    return call("round", "array", ("array", x))


def real(x: Array) -> Array:
    """Gives the real part, as a copy."""
    return call("real", "array", ("array", x))


def imag(x: Array) -> Array:
    """Gives the imaginary part, as a copy."""
    return call("imag", "array", ("array", x))


def conj(x: Array) -> Array:
    """Gives the complex conjugate."""
    return call("conj", "array", ("array", x))


def pow(x1: Operand, x2: Operand) -> Array:
    """Raises `x1` to the power `x2`, in the promoted dtype. A negative scalar power of an integer is refused, and one
    from an array is rounded toward zero."""
    return call("pow", "array", ("operand", x1), ("operand", x2))


def clip(x: Operand, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Limits `x` to the bounds that are given, in the promoted dtype. A NaN in any of the three gives NaN."""
    return call("clip", "array", ("operand", x), ("maybe_operand", min), ("maybe_operand", max))


def sqrt(x: Array) -> Array:
    """Gives the square root."""
    return call("sqrt", "array", ("array", x))


def exp(x: Array) -> Array:
    """Gives e to the power `x`."""
    return call("exp", "array", ("array", x))


def expm1(x: Array) -> Array:
    """Gives `exp(x) - 1`, accurately near 0."""
    return call("expm1", "array", ("array", x))


def log(x: Array) -> Array:
    """Gives the natural logarithm."""
    return call("log", "array", ("array", x))


def log1p(x: Array) -> Array:
    """Gives `log(1 + x)`, accurately near 0."""
    return call("log1p", "array", ("array", x))


def log2(x: Array) -> Array:
    """Gives the logarithm to base 2."""
    return call("log2", "array", ("array", x))


def log10(x: Array) -> Array:
    """Gives the logarithm to base 10."""
    return call("log10", "array", ("array", x))


def logaddexp(x1: Operand, x2: Operand) -> Array:
    """Gives `log(exp(x1) + exp(x2))` without overflow."""
    return call("logaddexp", "array", ("operand", x1), ("operand", x2))


def sin(x: Array) -> Array:
    """Gives the sine."""
    return call("sin", "array", ("array", x))


def cos(x: Array) -> Array:
    """Gives the cosine."""
    return call("cos", "array", ("array", x))


def tan(x: Array) -> Array:
    """Gives the tangent."""
    return call("tan", "array", ("array", x))


def asin(x: Array) -> Array:
    """Gives the inverse sine."""
    return call("asin", "array", ("array", x))


def acos(x: Array) -> Array:
    """Gives the inverse cosine."""
    return call("acos", "array", ("array", x))


def atan(x: Array) -> Array:
    """Gives the inverse tangent."""
    return call("atan", "array", ("array", x))


def atan2(x1: Operand, x2: Operand) -> Array:
    """Gives the angle of the point whose ordinate is `x1` and whose abscissa is `x2`."""
    return call("atan2", "array", ("operand", x1), ("operand", x2))


def sinh(x: Array) -> Array:
    """Gives the hyperbolic sine."""
    return call("sinh", "array", ("array", x))


def cosh(x: Array) -> Array:
    """Gives the hyperbolic cosine."""
    return call("cosh", "array", ("array", x))


def tanh(x: Array) -> Array:
    """Gives the hyperbolic tangent."""
    return call("tanh", "array", ("array", x))


def asinh(x: Array) -> Array:
    """Gives the inverse hyperbolic sine."""
    return call("asinh", "array", ("array", x))


def acosh(x: Array) -> Array:
    """Gives the inverse hyperbolic cosine."""
    return call("acosh", "array", ("array", x))


def atanh(x: Array) -> Array:
    """Gives the inverse hyperbolic tangent."""
    return call("atanh", "array", ("array", x))


def hypot(x1: Operand, x2: Operand) -> Array:
    """Gives `sqrt(x1 * x1 + x2 * x2)` without overflow."""
    return call("hypot", "array", ("operand", x1), ("operand", x2))


def copysign(x1: Operand, x2: Operand) -> Array:
    """Gives `x1` with the sign of `x2`."""
    return call("copysign", "array", ("operand", x1), ("operand", x2))


def nextafter(x1: Operand, x2: Operand) -> Array:
    """Gives the float next to `x1` in the direction of `x2`."""
    return call("nextafter", "array", ("operand", x1), ("operand", x2))


def angle(x: Array) -> Array:
    """Gives a complex number's angle, in radians."""
    return call("angle", "array", ("array", x))


def sinc(x: Array) -> Array:
    """Gives `sin(pi * x) / (pi * x)`, and 1 at 0."""
    return call("sinc", "array", ("array", x))


def erf(x: Array) -> Array:
    """Gives the error function."""
    return call("erf", "array", ("array", x))


def expit(x: Array) -> Array:
    """Gives the logistic function, `1 / (1 + exp(-x))`."""
    return call("expit", "array", ("array", x))


def equal(x1: Operand, x2: Operand) -> Array:
    """Tells whether the two are equal."""
    return call("equal", "array", ("operand", x1), ("operand", x2))


def not_equal(x1: Operand, x2: Operand) -> Array:
    """Tells whether the two differ."""
    return call("not_equal", "array", ("operand", x1), ("operand", x2))


def less(x1: Operand, x2: Operand) -> Array:
    """Tells whether `x1 < x2`."""
    return call("less", "array", ("operand", x1), ("operand", x2))


def less_equal(x1: Operand, x2: Operand) -> Array:
    """Tells whether `x1 <= x2`."""
    return call("less_equal", "array", ("operand", x1), ("operand", x2))


def greater(x1: Operand, x2: Operand) -> Array:
    """Tells whether `x1 > x2`."""
    return call("greater", "array", ("operand", x1), ("operand", x2))


def greater_equal(x1: Operand, x2: Operand) -> Array:
    """Tells whether `x1 >= x2`."""
    return call("greater_equal", "array", ("operand", x1), ("operand", x2))


def isfinite(x: Array) -> Array:
    """Tells whether a number is neither infinite nor NaN."""
    return call("isfinite", "array", ("array", x))


def isinf(x: Array) -> Array:
    """Tells whether a number is infinite."""
    return call("isinf", "array", ("array", x))


def isnan(x: Array) -> Array:
    """Tells whether a number is NaN."""
    return call("isnan", "array", ("array", x))


def signbit(x: Array) -> Array:
    """Tells whether the sign bit is set, as that of -0.0 is."""
    return call("signbit", "array", ("array", x))


def logical_and(x1: Operand, x2: Operand) -> Array:
    """Tells whether both are true."""
    return call("logical_and", "array", ("operand", x1), ("operand", x2))


def logical_or(x1: Operand, x2: Operand) -> Array:
    """Tells whether either is true."""
    return call("logical_or", "array", ("operand", x1), ("operand", x2))


def logical_xor(x1: Operand, x2: Operand) -> Array:
    """Tells whether just one is true."""
    return call("logical_xor", "array", ("operand", x1), ("operand", x2))


def logical_not(x: Array) -> Array:
    """Tells whether `x` is false."""
    return call("logical_not", "array", ("array", x))


def bitwise_and(x1: Operand, x2: Operand) -> Array:
    """Gives the bits that both have."""
    return call("bitwise_and", "array", ("operand", x1), ("operand", x2))


def bitwise_or(x1: Operand, x2: Operand) -> Array:
    """Gives the bits that either has."""
    return call("bitwise_or", "array", ("operand", x1), ("operand", x2))


def bitwise_xor(x1: Operand, x2: Operand) -> Array:
    """Gives the bits that just one has."""
    return call("bitwise_xor", "array", ("operand", x1), ("operand", x2))


def bitwise_invert(x: Array) -> Array:
    """Inverts every bit."""
    return call("bitwise_invert", "array", ("array", x))


def bitwise_left_shift(x1: Operand, x2: Operand) -> Array:
    """Shifts `x1` left by `x2` bits. A count outside the dtype's width shifts all bits out."""
    return call("bitwise_left_shift", "array", ("operand", x1), ("operand", x2))


def bitwise_right_shift(x1: Operand, x2: Operand) -> Array:
    """Shifts `x1` right by `x2` bits, keeping its sign. A count outside the dtype's width shifts all bits out."""
    return call("bitwise_right_shift", "array", ("operand", x1), ("operand", x2))


def where(condition: Operand, x1: Operand, x2: Operand) -> Array:
    """Takes `x1` where the condition holds and `x2` elsewhere, in the dtype that those two promote to."""
    return call("where", "array", ("operand", condition), ("operand", x1), ("operand", x2))


def empty(shape: Lengths, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Makes an array with undefined contents. The default dtype is float64."""
    return call("empty", "array", ("[ints]", shape), ("maybe_dtype", dtype), device=device)


def zeros(shape: Lengths, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Makes an array of zeros. The default dtype is float64."""
    return call("zeros", "array", ("[ints]", shape), ("maybe_dtype", dtype), device=device)


def ones(shape: Lengths, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Makes an array of ones. The default dtype is float64."""
    return call("ones", "array", ("[ints]", shape), ("maybe_dtype", dtype), device=device)


def full(shape: Lengths, fill_value: Operand, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Makes an array filled with a value. The default dtype is bool, int64, float64 or complex128, by its kind."""
    return call("full", "array", ("[ints]", shape), ("operand", fill_value), ("maybe_dtype", dtype), device=device)


def empty_like(x: Array, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Does what `empty` does, with the shape and by default the dtype of `x`."""
    return call("empty_like", "array", ("array", x), ("maybe_dtype", dtype), device=device)


def zeros_like(x: Array, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Does what `zeros` does, with the shape and by default the dtype of `x`."""
    return call("zeros_like", "array", ("array", x), ("maybe_dtype", dtype), device=device)


def ones_like(x: Array, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Does what `ones` does, with the shape and by default the dtype of `x`."""
    return call("ones_like", "array", ("array", x), ("maybe_dtype", dtype), device=device)


def full_like(x: Array, fill_value: Operand, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Does what `full` does, with the shape and by default the dtype of `x`."""
    return call("full_like", "array", ("array", x), ("operand", fill_value), ("maybe_dtype", dtype), device=device)


def arange(start: Operand, stop: Operand | None = None, step: Operand | None = None, dtype: Dtype | None = None,
           device: str | None = None) -> Array:
    """Counts from `start` up to `stop`, or from 0 up to `start`. All three are plain numbers. The default dtype is
    int64, or float64 if one of them is a float."""
    return call("arange", "array", ("operand", start), ("maybe_operand", stop), ("maybe_operand", step),
                ("maybe_dtype", dtype), device=device)


def linspace(start: Operand, stop: Operand, num: int, dtype: Dtype | None = None, endpoint: bool = True,
             device: str | None = None) -> Array:
    """Makes `num` evenly spaced values between two plain numbers. The default dtype is float64 or complex128."""
    return call("linspace", "array", ("operand", start), ("operand", stop), ("int", num), ("maybe_dtype", dtype),
                ("flag", endpoint), device=device)


def eye(n_rows: int, n_cols: int | None = None, k: int = 0, dtype: Dtype | None = None,
        device: str | None = None) -> Array:
    """Makes a matrix with ones on the diagonal `k`, which counts upward. The default dtype is float64."""
    return call("eye", "array", ("int", n_rows), ("maybe_int", n_cols), ("int", k), ("maybe_dtype", dtype),
                device=device)


def tril(x: Array, k: int = 0) -> Array:
    """Copies matrices with zeros above the diagonal `k`."""
    return call("tril", "array", ("array", x), ("int", k))


def triu(x: Array, k: int = 0) -> Array:
    """Copies matrices with zeros below the diagonal `k`."""
    return call("triu", "array", ("array", x), ("int", k))


def meshgrid(*arrays: Array, indexing: str = "xy") -> Sequence[Array]:
    """Makes a grid of coordinates from each vector. `indexing` is "xy" or "ij"."""
    return call("meshgrid", "arrays", ("[arrays]", arrays), ("word", indexing))


def copy(x: Array) -> Array:
    """Copies into C order."""
    return call("copy", "array", ("array", x))


def astype(x: Array, dtype: Dtype, copy: bool = True, device: str | None = None) -> Array:
    """Converts to a dtype, as `spry_cast` does. Without `copy`, an array that has the dtype is viewed."""
    return call("astype", "array", ("array", x), ("dtype", dtype), ("flag", copy), device=device)


def assign(x: Array, value: Operand) -> None:
    """Writes a value, which broadcasts and is converted as by `astype`, to an array or a view of one."""
    return call("assign", "nothing", ("array", x), ("operand", value))


def update(x: Array, operation: str, value: Operand) -> None:
    """Does `x += value` or its kin in place. `operation` is "add", "subtract", "multiply", "divide", "floor_divide",
    "remainder", "pow", "minimum", "maximum" or a binary "bitwise_" function. The result must be of the kind of `x`."""
    return call("update", "nothing", ("array", x), ("word", operation), ("operand", value))


def index(x: Array, key: Any) -> Array:
    """Gives `x[key]`. With only integers, slices, new axes and at most one ellipsis it is a view. With arrays of
    integers or masks it is a copy, and for a mask it waits."""
    return call("index", "array", ("array", x), ("[indices]", key))


def reshape(x: Array, shape: Lengths, copy: int | None = None) -> Array:
    """Gives the elements, in C order, another shape; one length may be -1. It copies if `copy` is 1, never if that is
    0, and otherwise only if it must."""
    return call("reshape", "array", ("array", x), ("[ints]", shape), ("maybe_int", copy))


def permute_dims(x: Array, axes: Axes) -> Array:
    """Views `x` with its axes in the order given."""
    return call("permute_dims", "array", ("array", x), ("[axes]", axes))


def matrix_transpose(x: Array) -> Array:
    """Views `x` with its last two axes exchanged."""
    return call("matrix_transpose", "array", ("array", x))


def moveaxis(x: Array, source: Axes, destination: Axes) -> Array:
    """Views `x` with some axes moved to new places, and the others in their order."""
    return call("moveaxis", "array", ("array", x), ("[axes]", source), ("[axes]", destination))


def expand_dims(x: Array, axis: Axes = 0) -> Array:
    """Views `x` with new axes of length 1, at these places of the result."""
    return call("expand_dims", "array", ("array", x), ("[axes]", axis))


def squeeze(x: Array, axis: Axes = None) -> Array:
    """Views `x` without some axes of length 1, or without all of them."""
    return call("squeeze", "array", ("array", x), ("[axes]", axis))


def flip(x: Array, axis: Axes = None) -> Array:
    """Views `x` reversed along some axes, or along all."""
    return call("flip", "array", ("array", x), ("[axes]", axis))


def broadcast_to(x: Array, shape: Lengths) -> Array:
    """Views `x` stretched to a shape."""
    return call("broadcast_to", "array", ("array", x), ("[ints]", shape))


def broadcast_arrays(*arrays: Array) -> Sequence[Array]:
    """Views each array stretched to the shape that they broadcast to."""
    return call("broadcast_arrays", "arrays", ("[arrays]", arrays))


def unstack(x: Array, axis: int = 0) -> Sequence[Array]:
    """Views each position of an axis as an array without that axis."""
    return call("unstack", "arrays", ("array", x), ("int", axis))


def windows(x: Array, length: int, hop: int = 1, axis: int = -1) -> Array:
    """Views sliding windows of `length`, one every `hop`. `axis` counts them, and a new last axis runs along each."""
    return call("windows", "array", ("array", x), ("int", length), ("int", hop), ("int", axis))


def concat(arrays: Sequence[Array], axis: int | None = 0) -> Array:
    """Joins arrays along an axis, in the promoted dtype. With no axis, it flattens them first."""
    return call("concat", "array", ("[arrays]", arrays), ("maybe_int", axis))


def stack(arrays: Sequence[Array], axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis, in the promoted dtype."""
    return call("stack", "array", ("[arrays]", arrays), ("int", axis))


def roll(x: Array, shift: Lengths, axis: Axes = None) -> Array:
    """Rotates the elements along axes, or else in C order. One shift may serve several axes."""
    return call("roll", "array", ("array", x), ("[ints]", shift), ("[axes]", axis))


def tile(x: Array, repetitions: Lengths) -> Array:
    """Repeats the whole array along each axis."""
    return call("tile", "array", ("array", x), ("[ints]", repetitions))


def repeat(x: Array, repeats: Operand, axis: int | None = None) -> Array:
    """Repeats each element along an axis, or else in C order. If `repeats` is an array it waits."""
    return call("repeat", "array", ("array", x), ("operand", repeats), ("maybe_int", axis))


class RepeatPaddedResult(NamedTuple):
    values: Array
    count: Array  # type: ignore[assignment]


def repeat_padded(x: Array, repeats: Array, capacity: int, axis: int | None = None) -> RepeatPaddedResult:
    """Does what `repeat` does without waiting. The axis gets `capacity` places, and those past `count` repeat its last
    element."""
    return call("repeat_padded", RepeatPaddedResult, ("array", x), ("array", repeats), ("int", capacity),
                ("maybe_int", axis))


def pad(x: Array, pad_width: Lengths, mode: str = "constant", constant_values: Operand | None = None) -> Array:
    """Adds elements at the edges. `pad_width` is one width, a pair for before and after, or a pair for each axis.
    `mode` is "constant", "edge", "reflect", "symmetric" or "wrap". The default constant is 0."""
    return call("pad", "array", ("array", x), ("[ints]", pad_width), ("word", mode), ("maybe_operand", constant_values))


def sum(x: Array, axis: Axes = None, keepdims: bool = False, dtype: Dtype | None = None) -> Array:
    """Sums. By default, integers and bools are summed as int64 or uint64."""
    return call("sum", "array", ("array", x), ("[axes]", axis), ("flag", keepdims), ("maybe_dtype", dtype))


def prod(x: Array, axis: Axes = None, keepdims: bool = False, dtype: Dtype | None = None) -> Array:
    """Multiplies, in the dtype that `sum` would take."""
    return call("prod", "array", ("array", x), ("[axes]", axis), ("flag", keepdims), ("maybe_dtype", dtype))


def mean(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives the mean, which is float64 for integers."""
    return call("mean", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def var(x: Array, axis: Axes = None, keepdims: bool = False, correction: float = 0.0) -> Array:
    """Gives the variance, dividing by the count less `correction`. It is real, and float64 for integers."""
    return call("var", "array", ("array", x), ("[axes]", axis), ("flag", keepdims), ("real", correction))


def std(x: Array, axis: Axes = None, keepdims: bool = False, correction: float = 0.0) -> Array:
    """Gives the square root of `var`."""
    return call("std", "array", ("array", x), ("[axes]", axis), ("flag", keepdims), ("real", correction))


def min(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives the least element, or NaN if there is one. An empty axis is refused."""
    return call("min", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def max(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives the greatest element, or NaN if there is one. An empty axis is refused."""
    return call("max", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def argmin(x: Array, axis: int | None = None, keepdims: bool = False) -> Array:
    """Gives the position of the first NaN, or else of the first least element, as int64."""
    return call("argmin", "array", ("array", x), ("maybe_int", axis), ("flag", keepdims))


def argmax(x: Array, axis: int | None = None, keepdims: bool = False) -> Array:
    """Gives the position of the first NaN, or else of the first greatest element, as int64."""
    return call("argmax", "array", ("array", x), ("maybe_int", axis), ("flag", keepdims))


def all(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Tells whether no element is 0."""
    return call("all", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def any(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Tells whether some element is not 0."""
    return call("any", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def count_nonzero(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Counts the elements that are not 0, as int64."""
    return call("count_nonzero", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def softmax(x: Array, axis: Axes = None) -> Array:
    """Gives `exp(x) / sum(exp(x))` without overflow. It is float64 for integers."""
    return call("softmax", "array", ("array", x), ("[axes]", axis))


def log_softmax(x: Array, axis: Axes = None) -> Array:
    """Gives the logarithm of `softmax`, without underflow."""
    return call("log_softmax", "array", ("array", x), ("[axes]", axis))


def logsumexp(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives `log(sum(exp(x)))` without overflow. It is float64 for integers."""
    return call("logsumexp", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def fft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Transforms one axis, cut or padded with zeros to `n`. `norm` is "backward", "ortho" or "forward". In all the
    transforms, 16-bit floats count as float32 and integers as float64."""
    return call("fft", "array", ("array", x), ("maybe_int", n), ("int", axis), ("word", norm))


def ifft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Inverts `fft`."""
    return call("ifft", "array", ("array", x), ("maybe_int", n), ("int", axis), ("word", norm))


def rfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Transforms real data, and gives `n / 2 + 1` bins."""
    return call("rfft", "array", ("array", x), ("maybe_int", n), ("int", axis), ("word", norm))


def irfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Inverts `rfft`. `n` is the result's length, by default `2 * (bins - 1)`."""
    return call("irfft", "array", ("array", x), ("maybe_int", n), ("int", axis), ("word", norm))


def hfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Transforms one half of a signal with Hermitian symmetry, and gives `n` real bins."""
    return call("hfft", "array", ("array", x), ("maybe_int", n), ("int", axis), ("word", norm))


def ihfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Inverts `hfft`."""
    return call("ihfft", "array", ("array", x), ("maybe_int", n), ("int", axis), ("word", norm))


def fftn(x: Array, s: Lengths = None, axes: Axes = None, norm: str = "backward") -> Array:
    """Transforms several axes, cut or padded to the lengths `s`, where -1 keeps a length. With no axes, it takes the
    last as many as `s` has, or else all."""
    return call("fftn", "array", ("array", x), ("[ints]", s), ("[axes]", axes), ("word", norm))


def ifftn(x: Array, s: Lengths = None, axes: Axes = None, norm: str = "backward") -> Array:
    """Inverts `fftn`."""
    return call("ifftn", "array", ("array", x), ("[ints]", s), ("[axes]", axes), ("word", norm))


def rfftn(x: Array, s: Lengths = None, axes: Axes = None, norm: str = "backward") -> Array:
    """Transforms several axes of real data, and halves the last of them."""
    return call("rfftn", "array", ("array", x), ("[ints]", s), ("[axes]", axes), ("word", norm))


def irfftn(x: Array, s: Lengths = None, axes: Axes = None, norm: str = "backward") -> Array:
    """Inverts `rfftn`. `s` has the result's lengths."""
    return call("irfftn", "array", ("array", x), ("[ints]", s), ("[axes]", axes), ("word", norm))


def fftfreq(n: int, d: float = 1.0, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Gives the frequency of each bin of `fft`, for samples that are `d` apart. The default dtype is float64."""
    return call("fftfreq", "array", ("int", n), ("real", d), ("maybe_dtype", dtype), device=device)


def rfftfreq(n: int, d: float = 1.0, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Gives the frequency of each bin of `rfft`. The default dtype is float64."""
    return call("rfftfreq", "array", ("int", n), ("real", d), ("maybe_dtype", dtype), device=device)


def fftshift(x: Array, axes: Axes = None) -> Array:
    """Rolls the bin of frequency 0 to the middle."""
    return call("fftshift", "array", ("array", x), ("[axes]", axes))


def ifftshift(x: Array, axes: Axes = None) -> Array:
    """Inverts `fftshift`."""
    return call("ifftshift", "array", ("array", x), ("[axes]", axes))


def matmul(x1: Array, x2: Array) -> Array:
    """Multiplies matrices, or stacks of them that broadcast. A vector counts as a row on the left and as a column on
    the right. 16-bit floats are summed in float32."""
    return call("matmul", "array", ("array", x1), ("array", x2))


def vecdot(x1: Array, x2: Array, axis: int = -1) -> Array:
    """Sums `conj(x1) * x2` along an axis. The other axes broadcast."""
    return call("vecdot", "array", ("array", x1), ("array", x2), ("int", axis))


def tensordot(x1: Array, x2: Array, axes: Axes = 2) -> Array:
    """Sums products over pairs of axes. `axes` is how many of the last of `x1` go with the first of `x2`, or else lists
    those of `x1` and then those of `x2`."""
    return call("tensordot", "array", ("array", x1), ("array", x2), ("[axes]", axes))


def outer(x1: Array, x2: Array) -> Array:
    """Multiplies each element of `x1` by each of `x2`, which gives a matrix."""
    return call("outer", "array", ("array", x1), ("array", x2))


def solve(x1: Array, x2: Array) -> Array:
    """Solves `x1 @ x = x2`, where `x2` is one vector or has matrices. A matrix with a pivot of 0 gives all NaN. Here
    and in the other factorisations, 16-bit floats count as float32 and integers as float64."""
    return call("solve", "array", ("array", x1), ("array", x2))


def inv(x: Array) -> Array:
    """Inverts matrices, as `solve` would."""
    return call("inv", "array", ("array", x))


def det(x: Array) -> Array:
    """Gives determinants."""
    return call("det", "array", ("array", x))


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def slogdet(x: Array) -> SlogdetResult:
    """Gives each determinant's sign and the logarithm of its magnitude, which are 0 and minus infinity for 0."""
    return call("slogdet", SlogdetResult, ("array", x))


def cholesky(x: Array, upper: bool = False) -> Array:
    """Gives the lower factor from the lower triangle, or the upper from the upper. A matrix that is not positive
    definite gives all NaN."""
    return call("cholesky", "array", ("array", x), ("flag", upper))


class QrResult(NamedTuple):
    Q: Array
    R: Array


def qr(x: Array, mode: str = "reduced") -> QrResult:
    """Factorises into orthonormal columns and an upper triangle. `mode` is "reduced" or "complete"."""
    return call("qr", QrResult, ("array", x), ("word", mode))


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


def eigh(x: Array) -> EighResult:
    """Gives a Hermitian matrix's eigenvalues, from the least, and its eigenvectors as columns. It reads the lower
    triangle, and gives all NaN if that is not finite."""
    return call("eigh", EighResult, ("array", x))


def eigvalsh(x: Array) -> Array:
    """Gives the eigenvalues of `eigh` alone."""
    return call("eigvalsh", "array", ("array", x))


class SvdResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def svd(x: Array, full_matrices: bool = True) -> SvdResult:
    """Gives the singular value decomposition, from the greatest value. A matrix that is not finite gives all NaN."""
    return call("svd", SvdResult, ("array", x), ("flag", full_matrices))


def svdvals(x: Array) -> Array:
    """Gives the singular values alone."""
    return call("svdvals", "array", ("array", x))


def pinv(x: Array, rtol: Operand | None = None) -> Array:
    """Gives the pseudo-inverse. Singular values of at most `rtol` times the greatest count as 0. By default that is the
    dtype's epsilon times the longer side."""
    return call("pinv", "array", ("array", x), ("maybe_operand", rtol))


def matrix_rank(x: Array, rtol: Operand | None = None) -> Array:
    """Counts the singular values that `pinv` would keep."""
    return call("matrix_rank", "array", ("array", x), ("maybe_operand", rtol))


def matrix_power(x: Array, n: int) -> Array:
    """Raises square matrices to a whole power, which may be negative."""
    return call("matrix_power", "array", ("array", x), ("int", n))


def matrix_norm(x: Array, keepdims: bool = False, ord: str = "fro") -> Array:
    """Gives each matrix's norm. `ord` is "fro", "nuc", "1", "-1", "2", "-2", "inf" or "-inf"."""
    return call("matrix_norm", "array", ("array", x), ("flag", keepdims), ("word", ord))


def vector_norm(x: Array, axis: Axes = None, keepdims: bool = False, ord: float = 2.0) -> Array:
    """Gives the norm of the order `ord`, which may be infinite, over some axes or all."""
    return call("vector_norm", "array", ("array", x), ("[axes]", axis), ("flag", keepdims), ("real", ord))


def diagonal(x: Array, offset: int = 0) -> Array:
    """Views each matrix's diagonal `offset`, which counts upward."""
    return call("diagonal", "array", ("array", x), ("int", offset))


def trace(x: Array, offset: int = 0, dtype: Dtype | None = None) -> Array:
    """Sums each matrix's diagonal `offset`, as `sum` would."""
    return call("trace", "array", ("array", x), ("int", offset), ("maybe_dtype", dtype))


def cross(x1: Array, x2: Array, axis: int = -1) -> Array:
    """Gives the cross products of vectors of 3 along an axis."""
    return call("cross", "array", ("array", x1), ("array", x2), ("int", axis))


def cumulative_sum(x: Array, axis: int | None = None, dtype: Dtype | None = None,
                   include_initial: bool = False) -> Array:
    """Gives running sums, in the dtype that `sum` would take. A vector needs no axis. `include_initial` puts a 0
    first."""
    return call("cumulative_sum", "array", ("array", x), ("maybe_int", axis), ("maybe_dtype", dtype),
                ("flag", include_initial))


def cumulative_prod(x: Array, axis: int | None = None, dtype: Dtype | None = None,
                    include_initial: bool = False) -> Array:
    """Gives running products, as `cumulative_sum` gives sums."""
    return call("cumulative_prod", "array", ("array", x), ("maybe_int", axis), ("maybe_dtype", dtype),
                ("flag", include_initial))


def diff(x: Array, axis: int = -1, n: int = 1, prepend: Operand | None = None, append: Operand | None = None) -> Array:
    """Takes each element from the next, `n` times over, once `prepend` and `append` are joined on."""
    return call("diff", "array", ("array", x), ("int", axis), ("int", n), ("maybe_operand", prepend),
                ("maybe_operand", append))


def sort(x: Array, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """Sorts along an axis of fewer than 2^32 elements. NaN is the greatest, -0.0 is less than 0.0, and complex numbers
    go by their real parts first."""
    return call("sort", "array", ("array", x), ("int", axis), ("flag", descending), ("flag", stable))


def argsort(x: Array, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """Gives the positions that would sort `x`, as int64. Equal elements always keep their order."""
    return call("argsort", "array", ("array", x), ("int", axis), ("flag", descending), ("flag", stable))


class TopKResult(NamedTuple):
    values: Array
    indices: Array


def top_k(x: Array, k: int, axis: int = -1, largest: bool = True) -> TopKResult:
    """Gives the first `k` elements that a stable sort would, from the greatest or from the least, and their
    positions."""
    return call("top_k", TopKResult, ("array", x), ("int", k), ("int", axis), ("flag", largest))


def median(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives the median, or NaN if there is one. It is float64 for integers."""
    return call("median", "array", ("array", x), ("[axes]", axis), ("flag", keepdims))


def quantile(x: Array, q: Operand, axis: Axes = None, keepdims: bool = False, method: str = "linear") -> Array:
    """Gives the quantiles `q`, from 0 to 1, whose axes come first in the result. `method` is "linear", "lower",
    "higher", "nearest" or "midpoint"."""
    return call("quantile", "array", ("array", x), ("operand", q), ("[axes]", axis), ("flag", keepdims),
                ("word", method))


def searchsorted(x1: Array, x2: Operand, side: str = "left", sorter: Array | None = None) -> Array:
    """Gives the places at which `x2` would go into the sorted rows of `x1`, as int64. `side` is "left" or "right".
    `sorter` has the positions that sort `x1`, if it is not sorted."""
    return call("searchsorted", "array", ("array", x1), ("operand", x2), ("word", side), ("maybe_array", sorter))


def unique_values(x: Array) -> Array:
    """Gives the distinct elements, from the least. Every NaN is distinct. It waits, as the next three do."""
    return call("unique_values", "array", ("array", x))


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


def unique_counts(x: Array) -> UniqueCountsResult:
    """Gives the distinct elements, and how often each occurs."""
    return call("unique_counts", UniqueCountsResult, ("array", x))


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_inverse(x: Array) -> UniqueInverseResult:
    """Gives the distinct elements, and the place among them of each element."""
    return call("unique_inverse", UniqueInverseResult, ("array", x))


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


def unique_all(x: Array) -> UniqueAllResult:
    """Gives all that the others do, and where in C order each distinct element first occurs."""
    return call("unique_all", UniqueAllResult, ("array", x))


class UniquePaddedResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array
    count: Array  # type: ignore[assignment]


def unique_padded(x: Array, capacity: int) -> UniquePaddedResult:
    """Does what `unique_all` does without waiting. The vectors have `capacity` places, with 0 in those past `count`."""
    return call("unique_padded", UniquePaddedResult, ("array", x), ("int", capacity))


def take(x: Array, indices: Array, axis: int | None = None, mode: str = "raise") -> Array:
    """Picks positions along an axis, or else in C order. For an index that is out of range, `mode` is "raise", "clip"
    or "wrap". With "clip", a negative index picks the first element."""
    return call("take", "array", ("array", x), ("array", indices), ("maybe_int", axis), ("word", mode))


def take_along_axis(x: Array, indices: Array, axis: int = -1, mode: str = "raise") -> Array:
    """Picks positions from each line along an axis. `indices` has the rank of `x`, and the other axes broadcast."""
    return call("take_along_axis", "array", ("array", x), ("array", indices), ("int", axis), ("word", mode))


def scatter(x: Array, key: Any, value: Operand, operation: str = "assign", mode: str = "raise") -> None:
    """Does `x[key] = value`, where the last of equal indices wins. With the `operation` "add", "minimum" or "maximum",
    every value counts. `mode` is as in `take`. It waits for a mask, unless that is the key's only array and the value
    has none of its axes."""
    return call("scatter", "nothing", ("array", x), ("[indices]", key), ("operand", value), ("word", operation),
                ("word", mode))


def extract(condition: Array, x: Array) -> Array:
    """Gives the elements where the condition holds, in C order. It waits."""
    return call("extract", "array", ("array", condition), ("array", x))


class ExtractPaddedResult(NamedTuple):
    values: Array
    count: Array  # type: ignore[assignment]


def extract_padded(condition: Array, x: Array, capacity: int) -> ExtractPaddedResult:
    """Does what `extract` does without waiting. The values have `capacity` places, with 0 in those past `count`."""
    return call("extract_padded", ExtractPaddedResult, ("array", condition), ("array", x), ("int", capacity))


def nonzero(x: Array) -> Sequence[Array]:
    """Gives, for each axis, the positions of the elements that are not 0. It waits."""
    return call("nonzero", "arrays", ("array", x))


class NonzeroPaddedResult(NamedTuple):
    indices: Array
    count: Array  # type: ignore[assignment]


def nonzero_padded(x: Array, capacity: int) -> NonzeroPaddedResult:
    """Does what `nonzero` does without waiting. Each axis has a row of `capacity` places, with 0 in those past
    `count`."""
    return call("nonzero_padded", NonzeroPaddedResult, ("array", x), ("int", capacity))


def bincount(x: Array, weights: Array | None = None, minlength: int = 0, length: int | None = None) -> Array:
    """Counts each value from 0 up, as int64, or sums its weights in double precision. It waits for the greatest, unless
    `minlength` covers the dtype or there is a `length`, outside which values are left out."""
    return call("bincount", "array", ("array", x), ("maybe_array", weights), ("int", minlength), ("maybe_int", length))


class HistogramResult(NamedTuple):
    counts: Array
    edges: Array


def histogram(x: Array, bins: Operand | None = None, range: float | Sequence[float] | None = None,
              weights: Array | None = None) -> HistogramResult:
    """Counts the elements in each bin, or sums their weights. `bins` is a vector of rising edges, or how many equal
    bins cover `range`, by default 10. The last bin has both its edges. The default range is that of the data. If that
    is not finite, a plain call fails, and a function gives edges that are NaN."""
    return call("histogram", HistogramResult, ("array", x), ("maybe_operand", bins), ("[reals]", range),
                ("maybe_array", weights))


def random_state(seed: Operand, sequence: int = 0) -> Array:
    """Makes a generator's state, which is uint64 `[seed, 0, sequence]`. Each draw advances the middle number. The
    sequences of one seed are independent."""
    return call("random_state", "array", ("operand", seed), ("int", sequence))


def random_bits(state: Array, shape: Lengths) -> Array:
    """Draws the generator's own 32-bit words, which are those of Philox4x32-10."""
    return call("random_bits", "array", ("array", state), ("[ints]", shape))


def random_uniform(state: Array, shape: Lengths, low: Operand | None = None, high: Operand | None = None,
                   dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Draws floats from `low` up to `high`, by default 0 and 1. The default dtype is float64."""
    return call("random_uniform", "array", ("array", state), ("[ints]", shape), ("maybe_operand", low),
                ("maybe_operand", high), ("maybe_dtype", dtype), device=device)


def random_normal(state: Array, shape: Lengths, loc: Operand | None = None, scale: Operand | None = None,
                  dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Draws normal floats with the mean `loc` and the deviation `scale`, by default 0 and 1. The default dtype is
    float64."""
    return call("random_normal", "array", ("array", state), ("[ints]", shape), ("maybe_operand", loc),
                ("maybe_operand", scale), ("maybe_dtype", dtype), device=device)


def random_integers(state: Array, shape: Lengths, low: Operand, high: Operand, dtype: Dtype | None = None,
                    endpoint: bool = False, device: str | None = None) -> Array:
    """Draws integers from `low` up to `high`, which are plain numbers. The default dtype is int64."""
    return call("random_integers", "array", ("array", state), ("[ints]", shape), ("operand", low), ("operand", high),
                ("maybe_dtype", dtype), ("flag", endpoint), device=device)


def convolve(in1: Array, in2: Array, mode: str = "full", method: str = "auto", dims: int | None = None) -> Array:
    """Convolves the last one or two axes: as many as `in2` has, or else `dims`. Any others are a batch. `mode` is
    "full", "same" or "valid". `method` is "direct", "fft", or "auto" for the quicker."""
    return call("convolve", "array", ("array", in1), ("array", in2), ("word", mode), ("word", method),
                ("maybe_int", dims))


def correlate(in1: Array, in2: Array, mode: str = "full", method: str = "auto", dims: int | None = None) -> Array:
    """Does what `convolve` does, with `in2` reversed and conjugated."""
    return call("correlate", "array", ("array", in1), ("array", in2), ("word", mode), ("word", method),
                ("maybe_int", dims))


def upfirdn(h: Array, x: Array, up: int = 1, down: int = 1, axis: int = -1) -> Array:
    """Puts `up - 1` zeros after each sample, filters with the taps `h`, and keeps one sample in `down`."""
    return call("upfirdn", "array", ("array", h), ("array", x), ("int", up), ("int", down), ("int", axis))


def resample_poly(x: Array, up: int, down: int, axis: int = 0, window: str = "kaiser(5)") -> Array:
    """Changes the sample rate by `up / down`, with SciPy's low-pass filter and no delay."""
    return call("resample_poly", "array", ("array", x), ("int", up), ("int", down), ("int", axis), ("word", window))


def sosfilt(sos: Array, x: Array, axis: int = -1) -> Array:
    """Filters from rest with a cascade of second-order sections, each a row `b0, b1, b2, a0, a1, a2`."""
    return call("sosfilt", "array", ("array", sos), ("array", x), ("int", axis))


class SosfiltWithStateResult(NamedTuple):
    y: Array
    zf: Array


def sosfilt_with_state(sos: Array, x: Array, zi: Array, axis: int = -1) -> SosfiltWithStateResult:
    """Does what `sosfilt` does from the state `zi`, and also gives the last state. A state has an axis for the
    sections, and then the shape of `x` with 2 along `axis`."""
    return call("sosfilt_with_state", SosfiltWithStateResult, ("array", sos), ("array", x), ("array", zi),
                ("int", axis))


def lfilter(b: Array, a: Array, x: Array, axis: int = -1) -> Array:
    """Filters from rest with the numerator `b` and the denominator `a`. With feedback, an order above 16 takes one
    thread for each line."""
    return call("lfilter", "array", ("array", b), ("array", a), ("array", x), ("int", axis))


class LfilterWithStateResult(NamedTuple):
    y: Array
    zf: Array


def lfilter_with_state(b: Array, a: Array, x: Array, zi: Array, axis: int = -1) -> LfilterWithStateResult:
    """Does what `lfilter` does from the state `zi`, and also gives the last state. A state has the shape of `x`, with
    the filter's order along `axis`."""
    return call("lfilter_with_state", LfilterWithStateResult, ("array", b), ("array", a), ("array", x), ("array", zi),
                ("int", axis))


def firwin(numtaps: int, cutoff: float | Sequence[float] | None, window: str = "hamming", pass_zero: bool = True,
           scale: bool = True, fs: float = 2.0, dtype: Dtype | None = None, device: str | None = None) -> Array:
    """Designs a filter's taps by the window method. `cutoff` has the bands' edges, and `pass_zero` says whether the
    first band passes. The default dtype is float64."""
    return call("firwin", "array", ("int", numtaps), ("[reals]", cutoff), ("word", window), ("flag", pass_zero),
                ("flag", scale), ("real", fs), ("maybe_dtype", dtype), device=device)


def get_window(window: str, n: int, fftbins: bool = True, dtype: Dtype | None = None,
               device: str | None = None) -> Array:
    """Makes a window, which is periodic if `fftbins` says so. It is "boxcar", "triang", "bartlett", "cosine", "hann",
    "hamming", "blackman", "blackmanharris", "nuttall" or "flattop", or with a number "tukey(alpha)", "gaussian(std)" or
    "kaiser(beta)". The default dtype is float64."""
    return call("get_window", "array", ("word", window), ("int", n), ("flag", fftbins), ("maybe_dtype", dtype),
                device=device)


class StftResult(NamedTuple):
    f: Array
    t: Array
    Zxx: Array


def stft(x: Array, fs: float = 1.0, window: str = "hann", nperseg: int = 256, noverlap: int | None = None,
         nfft: int | None = None, return_onesided: bool = True, boundary: str = "zeros", padded: bool = True,
         axis: int = -1, scaling: str = "spectrum") -> StftResult:
    """Transforms overlapping segments. The result is a view, with frequency in the place of `axis` and time last.
    `boundary` is "zeros", "even", "constant" or "none", and `scaling` is "spectrum" or "psd"."""
    return call("stft", StftResult, ("array", x), ("real", fs), ("word", window), ("int", nperseg),
                ("maybe_int", noverlap), ("maybe_int", nfft), ("flag", return_onesided), ("word", boundary),
                ("flag", padded), ("int", axis), ("word", scaling))


class IstftResult(NamedTuple):
    t: Array
    y: Array


def istft(x: Array, fs: float = 1.0, window: str = "hann", nperseg: int | None = None, noverlap: int | None = None,
          nfft: int | None = None, input_onesided: bool = True, trim: bool = True, time_axis: int = -1,
          freq_axis: int = -2, scaling: str = "spectrum") -> IstftResult:
    """Inverts `stft`. `trim` cuts off what its boundary added."""
    return call("istft", IstftResult, ("array", x), ("real", fs), ("word", window), ("maybe_int", nperseg),
                ("maybe_int", noverlap), ("maybe_int", nfft), ("flag", input_onesided), ("flag", trim),
                ("int", time_axis), ("int", freq_axis), ("word", scaling))


class WelchResult(NamedTuple):
    f: Array
    Pxx: Array


def welch(x: Array, fs: float = 1.0, window: str = "hann", nperseg: int = 256, noverlap: int | None = None,
          nfft: int | None = None, detrend: str = "constant", return_onesided: bool = True, scaling: str = "density",
          axis: int = -1, average: str = "mean") -> WelchResult:
    """Estimates a power spectrum from overlapping segments. `detrend` is "constant", "linear" or "none", `scaling` is
    "density" or "spectrum", and `average` is "mean" or "median"."""
    return call("welch", WelchResult, ("array", x), ("real", fs), ("word", window), ("int", nperseg),
                ("maybe_int", noverlap), ("maybe_int", nfft), ("word", detrend), ("flag", return_onesided),
                ("word", scaling), ("int", axis), ("word", average))


def hilbert(x: Array, n: int | None = None, axis: int = -1) -> Array:
    """Gives the analytic signal of real data, cut or padded to `n`. Its imaginary part is the Hilbert transform."""
    return call("hilbert", "array", ("array", x), ("maybe_int", n), ("int", axis))


def dct(x: Array, kind: int = 2, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Gives the cosine transform whose type is `kind`, 2 or 3. `norm` is as in `fft`."""
    return call("dct", "array", ("array", x), ("int", kind), ("maybe_int", n), ("int", axis), ("word", norm))


def idct(x: Array, kind: int = 2, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Inverts `dct`."""
    return call("idct", "array", ("array", x), ("int", kind), ("maybe_int", n), ("int", axis), ("word", norm))


def gaussian_filter(x: Array, sigma: float | Sequence[float] | None, order: Lengths = 0, mode: str = "reflect",
                    cval: float = 0.0, truncate: float = 4.0, axes: Axes = None) -> Array:
    """Blurs with a Gaussian, or its derivative of an `order`, in the dtype of `x`. `mode` is SciPy's "reflect",
    "constant", "nearest", "mirror" or "wrap"."""
    return call("gaussian_filter", "array", ("array", x), ("[reals]", sigma), ("[ints]", order), ("word", mode),
                ("real", cval), ("real", truncate), ("[axes]", axes))


def uniform_filter(x: Array, size: Lengths = 3, mode: str = "reflect", cval: float = 0.0, axes: Axes = None) -> Array:
    """Gives the mean of a box around each element, in the dtype of `x`. `mode` is as in `gaussian_filter`."""
    return call("uniform_filter", "array", ("array", x), ("[ints]", size), ("word", mode), ("real", cval),
                ("[axes]", axes))
