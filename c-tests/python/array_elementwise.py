"""Every elementwise function, against NumPy, SciPy and array-api-strict."""

import functools
import itertools
import warnings

import numpy as np
import pytest

import spry_array as xp
from namespaces import (
    DTYPES,
    FULL,
    INEXACT,
    agree,
    assert_same,
    dtypes,
    hnp,
    hypothesis,
    laid,
    seeded,
    st,
    strict,
    traced_dtypes,
)

special = pytest.importorskip("scipy.special")

EXACT_UNARY = """abs bitwise_invert ceil conj floor imag isfinite isinf isnan logical_not negative positive real round
    sign signbit square trunc reciprocal sqrt""".split()
ROUNDED_UNARY = """acos acosh asin asinh atan atanh cos cosh exp expm1 log log1p log2 log10 sin sinh tan tanh angle
    sinc erf expit""".split()
EXACT_BINARY = """add subtract multiply divide floor_divide remainder bitwise_and bitwise_or bitwise_xor
    bitwise_left_shift bitwise_right_shift copysign nextafter equal not_equal less less_equal greater greater_equal
    logical_and logical_or logical_xor""".split()
ROUNDED_BINARY = "atan2 hypot logaddexp pow maximum minimum".split()
UNARY, BINARY = EXACT_UNARY + ROUNDED_UNARY, EXACT_BINARY + ROUNDED_BINARY
ORDERED = {"less", "less_equal", "greater", "greater_equal", "maximum", "minimum", "erf", "expit"}
NOT_FOR_BOOLS = {
    "floor_divide",
    "remainder",
    "pow",
    "square",
    "conj",
    "round",
    "bitwise_left_shift",
    "bitwise_right_shift",
}


def is_defined(name, dtype):
    """NumPy takes more than the standard does, and spry leaves these out."""
    kind = np.dtype(dtype).kind
    if (kind == "c" and name in ORDERED) or (kind == "b" and name in NOT_FOR_BOOLS):
        return False
    return name != "reciprocal" or kind in "fc"


def reference(name, *operands):
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        if name not in ("erf", "expit"):
            return np.asarray(getattr(np, name)(*operands))
        (x,) = operands
        return getattr(special, name)(x.astype(np.float64)).astype(x.dtype if x.dtype.kind == "f" else np.float64)


def reference_dtype(name, *operands):
    try:
        return reference(name, *operands).dtype if is_defined(name, np.result_type(*operands)) else None
    except TypeError:
        return None


def operands_of(name, x1, x2):
    if name in UNARY:
        return [x1]
    # NumPy refuses a negative power of an integer.
    return [x1, x2 & 63 if name == "pow" and x1.dtype.kind == x2.dtype.kind == "i" else x2]


def names_for(dtype):
    one = np.ones(1, dtype)
    return [name for name in UNARY + BINARY if reference_dtype(name, *operands_of(name, one, one)) is not None]


def edges(dtype):
    """Two arrays that hold every pair of awkward values. Those of complex functions are in language_edges.py."""
    kind = np.dtype(dtype).kind
    if kind == "f":
        info = np.finfo(dtype)
        values = [0, 0.5, 1, 1.5, 2.5, 7, info.max, info.tiny, info.smallest_subnormal, np.inf]
        values = [*values, *(-value for value in map(np.dtype(dtype).type, values)), np.nan]
    elif kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, info.bits - 1, info.bits, info.max, info.min, *([-1, -2, -7] if kind == "i" else [])]
    else:
        values = [False, True] if kind == "b" else [2, -3, 0.5 + 2j, -1.5 - 0.25j]
    return [grid.ravel() for grid in np.meshgrid(*[np.array(values, dtype)] * 2)]


def samples(dtype):
    parts = st.floats(0.125, 4, width=32) | st.floats(-4, -0.125, width=32)
    elements = st.builds(complex, parts, parts) if np.dtype(dtype).kind == "c" else None
    drawn = hnp.arrays(dtype, (2, 16), elements=elements, fill=st.nothing())
    return drawn.map(lambda pair: [np.concatenate(both) for both in zip(pair, edges(dtype), strict=True)])


def check(name, got, operands):
    want = reference(name, *operands)
    is_complex = any(np.iscomplexobj(x) for x in operands)
    if name == "sinc":
        # Far from 0 the rounding of pi * x decides, and near overflow NumPy's steps in float16 fail first.
        near = abs(operands[0].astype(np.complex128)) < 100
        return assert_same(got[near], want[near], 64 if is_complex else 8, 1, name)
    if name == "nextafter" and want.dtype == np.float16:
        # Only in float16 does NumPy keep the first of two zeros, where the standard takes the second.
        want = np.where(operands[0] == operands[1], operands[1], want).astype(want.dtype)
    if name == "logaddexp":
        return assert_same(got, want, 8, 1, name)
    if is_complex:
        return assert_same(got, want, 64, 1, name)
    # Below the least normal number, SciPy's expit goes on where 1 / (1 + exp(-x)) has reached 0.
    floor = 8 * float(np.finfo(want.dtype).tiny / np.finfo(want.dtype).eps) if name == "expit" else 0
    return assert_same(got, want, 0 if name in EXACT_UNARY + EXACT_BINARY else 8, floor, name)


def results_of(names, x1, x2):
    return [getattr(xp, name)(*operands_of(name, x1, x2)) for name in names]


@functools.cache
def compiled(*names):
    return xp.compile(functools.partial(results_of, names))


@dtypes("bool", "int8", "uint32", "int64", "float16", "float32", "float64", "complex64")
@seeded(5)
@hypothesis.given(data=st.data())
def test_all_functions_in_one(dtype, data):
    x1, x2 = data.draw(samples(dtype))
    names = names_for(dtype)
    for name, got in zip(names, compiled(*names)(x1, x2), strict=True):
        check(name, np.asarray(got), operands_of(name, x1, x2))


@dtypes("float32")
@seeded(2)
@hypothesis.given(data=st.data())
def test_plain_calls_give_the_compiled_bits(dtype, data):
    x1, x2 = map(xp.asarray, data.draw(samples(dtype)))
    names = names_for(dtype)
    for name, plain, fused in zip(names, results_of(names, x1, x2), compiled(*names)(x1, x2), strict=True):
        assert_same(np.asarray(plain), np.asarray(fused), name=name)


@pytest.mark.parametrize("name", [name for name in UNARY + BINARY if name.startswith("bitwise")])
def test_plain_bitwise_functions(name):
    agree(lambda xp, *pair: getattr(xp, name)(*pair[: 1 + (name in BINARY)]), *edges("uint16"), ways=["plain"])


@dtypes("float64", "int64", full=[dtype for dtype in DTYPES if dtype != "float16"])
def test_all_that_the_strict_namespace_allows_agrees_with_it(dtype):
    x1, x2 = edges(dtype)
    names, compared = names_for(dtype), 0
    for name, got in zip(names, compiled(*names)(x1, x2), strict=True):
        try:
            with np.errstate(all="ignore"):
                want = getattr(strict, name)(*map(strict.asarray, operands_of(name, x1, x2)))
        except (TypeError, AttributeError, ValueError):
            continue
        assert_same(np.asarray(got), np.asarray(want), 64, 1, name)
        compared += 1
    assert compared >= 10


def test_bfloat16_computes_as_float32_and_rounds_once():
    x1, x2 = (xp.asarray(x, dtype=xp.bfloat16) for x in edges("float32"))
    names = [name for name in names_for("float32") if name != "nextafter"]
    wide = compiled(*names_for("float32"))(np.asarray(x1), np.asarray(x2))
    wide = dict(zip(names_for("float32"), wide, strict=True))
    for name, got in zip(names, compiled(*names)(x1, x2), strict=True):
        assert got.dtype == (xp.bool if wide[name].dtype == xp.bool else xp.bfloat16), name
        assert_same(np.asarray(got), np.asarray(xp.astype(wide[name], got.dtype)), name=name)
    assert float(xp.nextafter(xp.asarray(1, dtype=xp.bfloat16), 2)) == 1 + 2**-7


def test_4_bit_integers_compute_as_8_bit_ones():
    x = xp.asarray([-8, 7, 3], dtype="int4")
    assert_same(np.asarray(x[1:] * x[:-1] + 100), np.array([44, 121], "int8"))
    assert_same(np.asarray(xp.concat([x, xp.flip(x)])), np.array([-8, 7, 3, 3, 7, -8], "int8"))
    assert int(xp.sum(x)) == 2 and int(xp.argmax(x)) == 1


def dtype_or_none(name, *operands):
    try:
        return getattr(xp, name)(*operands).dtype
    except xp.ArgumentError:
        return None


@pytest.mark.parametrize("name", UNARY + BINARY)
def test_every_mixture_of_dtypes_promotes_as_in_numpy(name):
    arrays = [np.ones(1, dtype) for dtype in DTYPES]
    cases = [(x,) for x in arrays]
    if name in BINARY:
        beside_scalars = list(itertools.product(arrays, [True, 1, 1.0, 1j]))
        cases = [*itertools.product(arrays, arrays), *beside_scalars, *(pair[::-1] for pair in beside_scalars)]
    got = traced_dtypes(lambda: [dtype_or_none(name, *case) for case in cases])
    wrong = [(case, one) for case, one in zip(cases, got, strict=True) if str(one) != str(reference_dtype(name, *case))]
    assert not wrong


def test_result_type_and_can_cast():
    for first, second in itertools.product(map(np.dtype, DTYPES), repeat=2):
        assert xp.result_type(first, second) == np.result_type(first, second)
        assert xp.can_cast(first, second) == np.can_cast(first, second)
    assert xp.result_type(xp.float32, 1j, 2) == xp.complex64
    assert xp.result_type(xp.bfloat16, xp.float16) == xp.result_type(xp.bfloat16, xp.int16) == xp.float32
    assert xp.result_type(xp.bfloat16, xp.int8, 1.0) is xp.bfloat16


MIXTURES = [("int8", "uint8"), ("int64", "uint64"), ("float16", "int32"), ("complex64", "float64")]


@pytest.mark.parametrize("pair", list(itertools.combinations(DTYPES, 2)) if FULL else MIXTURES, ids="-".join)
def test_mixed_dtypes_are_converted_before_they_meet(pair):
    x1, x2 = np.unique(edges(pair[0])[0])[:, None], np.unique(edges(pair[1])[0])
    is_real = not any(dtype.startswith("complex") for dtype in pair)

    def text(xp, a, b):
        return [a + b, a == b, xp.where(a != 0, a, b), xp.logical_and(a, b), *([a < b, b >= a] if is_real else [])]

    agree(text, x1, x2, standard=False, ways=["compiled"])


def test_scalars_take_the_arrays_dtype_as_constants_and_as_arguments():
    def text(xp, x, n, k, whole):
        return x * 0.1 + 2, 1 / x, x**2, (k * 3) * x, 2**n, n // whole - whole, n * k, n < 300, n == -129, x * 1j

    agree(text, np.array([1, -2.5, 0.1], "float32"), np.array([0, 3, 6], "int8"), 0.7, -2, standard=False)


@pytest.mark.parametrize("run", [lambda f: f, xp.compile], ids=["plain", "compiled"])
def test_an_integer_that_does_not_fit_is_refused(run):
    add, x = run(lambda x, k: x + k), xp.zeros(2, xp.uint8)
    assert np.asarray(add(x, 255)).tolist() == [255, 255]
    for too_far in (256, -1):
        with pytest.raises(xp.ArgumentError, match="uint8"):
            add(x, too_far)


@dtypes("float32", "int16", full=[dtype for dtype in DTYPES if dtype[0] in "fiu"])
def test_where_and_clip(dtype):
    def text(xp, a, b):
        return (
            xp.where(a < b, a, 3),
            xp.where(a < b, 0, b),
            xp.clip(a, 1, 7),
            xp.clip(a, max=b),
            xp.clip(a, min=b),
            xp.clip(a),
        )

    agree(text, *edges(dtype), ulps=0.1, standard=False, ways=["compiled"])


@dtypes("float32", full=INEXACT)
@seeded(12)
@hypothesis.given(data=st.data())
def test_any_layouts_broadcast(dtype, data):
    shapes = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=4))
    agree(lambda xp, a, b: a - b, *(data.draw(laid(dtype, shape)) for shape in shapes.input_shapes))


def test_operators_in_place_write_through_views_and_read_overlaps_first():
    def text(xp, x):
        x[1:] += x[:-1]
        x[::2] *= 3
        view = x[::-1]
        view -= x
        return x

    agree(text, np.arange(9, dtype="float32"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: xp.ones((2, 3)) + xp.ones(4, xp.int8), ["add", "float64 [2, 3]", "int8 [4]", "broadcast"]),
        (lambda: xp.bitwise_and(xp.ones(2), 1), ["bitwise_and", "float64 [2]", "expected bool, signed integers"]),
        (lambda: xp.ones(2, xp.int32).__itruediv__(2), ["int32 [2]", "float64", "expected a kind that fits"]),
        (lambda: xp.ones(2).__iadd__(xp.ones((3, 2))), ["[3, 2]", "expected [2]"]),
        (lambda: xp.ones(2, xp.int32) ** -1, ["pow", "negative"]),
    ],
)
def test_a_bad_call_says_what_was_given_and_expected(call, words):
    with pytest.raises(xp.ArgumentError) as raised:
        call()
    assert all(word in str(raised.value) for word in words), raised.value
