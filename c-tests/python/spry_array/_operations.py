"""The table's operations. `make header` writes this file from src/array/table.rs."""
# fmt: off

from collections.abc import Sequence
from typing import Any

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
           "broadcast_to", "broadcast_arrays", "unstack", "windows", "concat", "stack", "roll", "tile", "repeat", "pad",
           "sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax", "all", "any", "count_nonzero",
           "softmax", "log_softmax", "logsumexp"]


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
    "remainder", "pow" or a binary "bitwise_" function. The result must be of the kind of `x`."""
    return call("update", "nothing", ("array", x), ("word", operation), ("operand", value))


def index(x: Array, key: Any) -> Array:
    """Views `x[key]`, where the key has integers, slices, new axes and at most one ellipsis."""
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
    """Repeats each element along an axis, or else in C order. If `repeats` is an array it waits, and so cannot be part
    of a function."""
    return call("repeat", "array", ("array", x), ("operand", repeats), ("maybe_int", axis))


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
