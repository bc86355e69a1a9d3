"""Reductions and transforms, against NumPy, SciPy and array-api-strict."""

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
    traced_dtypes,
)

special = pytest.importorskip("scipy.special")

UNORDERED = ["sum", "prod", "mean", "var", "std", "all", "any", "count_nonzero"]
ORDERED = ["min", "max", "argmin", "argmax"]
EXPONENTIAL = ["softmax", "log_softmax", "logsumexp"]
TRANSFORMS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
NORMS = st.sampled_from(["backward", "ortho", "forward"])


def small_numbers(dtype):
    """These keep products and sums exact, so that their order does not matter."""
    kind = np.dtype(dtype).kind
    return None if kind in "biu" else st.sampled_from([0, 1, -1, 0.5, 2, *([1j] if kind == "c" else [])])


@dtypes("float32", "int16")
@seeded(10)
@hypothesis.given(data=st.data())
def test_every_reduction(dtype, data):
    # Each layout compiles each reduction again, so the quick run keeps to rows.
    if FULL:
        x = data.draw(laid(dtype, hnp.array_shapes(max_dims=3, max_side=3), small_numbers(dtype)))
        axis = data.draw(st.none() | st.integers(-x.values.ndim, x.values.ndim - 1))
    else:
        x, axis = (
            data.draw(
                hnp.arrays(dtype, hnp.array_shapes(min_dims=2, max_dims=2, min_side=2), elements=small_numbers(dtype))
            ),
            -1,
        )
    keepdims, names = data.draw(st.booleans()), UNORDERED + ([] if dtype.startswith("c") else ORDERED)

    def text(xp, x):
        return [getattr(xp, name)(x, axis=axis, keepdims=keepdims) for name in names]

    agree(text, x, ulps=8, floor=1, standard=dtype in ("float32", "float64"))


@dtypes("float32")
@seeded(12)
@hypothesis.given(data=st.data())
def test_any_axes_of_any_layout(dtype, data):
    x = data.draw(laid(dtype, hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3), small_numbers(dtype)))
    axes, keepdims = data.draw(st.tuples(st.none() | hnp.valid_tuple_axes(x.values.ndim), st.booleans()))
    agree(lambda xp, x: xp.sum(x, axis=axes, keepdims=keepdims), x, ulps=1, standard=dtype != "bool")


@pytest.mark.parametrize("name", UNORDERED + ORDERED + TRANSFORMS)
def test_result_dtypes(name):
    takes_complex = name not in [*ORDERED, "rfft", "ihfft"]
    arrays = [np.ones(4, dtype) for dtype in DTYPES if takes_complex or not dtype.startswith("c")]
    find = (lambda xp: getattr(xp.fft, name)) if name in TRANSFORMS else (lambda xp: getattr(xp, name))
    # NumPy alone gives float16 from an inverse real transform.
    widened = [x.astype("float32") if x.dtype == "float16" and name in TRANSFORMS else x for x in arrays]
    assert traced_dtypes(lambda: [find(xp)(x).dtype for x in arrays]) == [find(np)(x).dtype for x in widened]


def test_dtype_and_correction():
    def text(xp, n, x):
        narrow = [xp.sum(n, axis=-1, dtype=xp.int8), xp.prod(n, axis=-1, dtype=xp.int16)]
        return [*narrow, xp.var(x, axis=-1, correction=1), xp.std(x, axis=-1, correction=5)]

    agree(text, np.full((2, 3), 100, "int16"), np.array([[1, 2, 4], [3, 3, 3]], "float32"), ulps=4)


def test_empty_axes():
    agree(lambda xp, x: [getattr(xp, name)(x, axis=-1) for name in UNORDERED], np.zeros((2, 0), "float32"))
    agree(lambda xp, x: [getattr(xp, name)(x, axis=-1) for name in ORDERED], np.zeros((0, 2), "float32"))
    for name in ORDERED:
        with pytest.raises(xp.ArgumentError, match=rf"{name}\(float64 \[2, 0\]\).*empty"):
            getattr(xp, name)(xp.zeros((2, 0)), axis=1)


def test_nan_is_the_extreme_and_no_value_is_an_identity():
    def text(xp, x):
        return [getattr(xp, name)(x, axis=-1) for name in ORDERED]

    agree(text, np.array([[9, np.nan, 1], [-np.inf] * 3, [np.inf] * 3, [np.nan, 2, np.nan], [4, 7, 7]], "float32"))
    agree(text, np.array([[-5, -2, -9], [-32768] * 3, [32767] * 3], "int16"))


def test_the_first_of_equal_extremes_wins_in_a_long_array():
    x = np.zeros((300, 1000), "float32")
    x[[17, 170, 299], [999, 3, 0]] = 1
    agree(lambda xp, x: [xp.argmax(x), xp.argmax(x.T), xp.argmax(x, axis=0)], x, ways=["plain"])


def test_variance_does_not_cancel():
    x = (10_000 + np.random.default_rng(1).standard_normal((2, 100_000))).astype("float32")
    for run in (xp.var, lambda x, axis: xp.compile(lambda x: xp.var(x, axis=axis))(x)):
        assert_same(np.asarray(run(x, -1)), x.astype("float64").var(-1).astype("float32"), 16)


@dtypes("float32", "float16", full=["float16", "float32", "float64", "int16"])
@pytest.mark.parametrize("run", [lambda f: f, xp.compile], ids=["plain", "compiled"])
def test_exponentials_are_scipys(dtype, run):
    rows = [[1e4, -np.inf, 9990], [0, -30, -40], [1, 2, 3], [-np.inf] * 3, [1, np.nan, 2], [1, np.inf, 2], [5, 5, 5]]
    x = np.array(rows[1:3] if dtype == "int16" else rows, dtype)
    results = run(lambda x: [getattr(xp.special, name)(x, axis=-1) for name in EXPONENTIAL])(xp.asarray(x))
    for name, got in zip(EXPONENTIAL, results, strict=True):
        with np.errstate(all="ignore"):
            want = getattr(special, name)(x.astype("float64"), axis=-1).astype("float64" if dtype == "int16" else dtype)
        assert_same(np.asarray(got), want, 32, 1 if name == "log_softmax" else 0, name)


def signal(data, dtype, shapes):
    parts = st.floats(-1, 1, width=16)
    return data.draw(laid(dtype, shapes, st.builds(complex, parts, parts) if dtype.startswith("c") else parts))


@pytest.mark.parametrize("name", TRANSFORMS)
@dtypes("complex64", full=INEXACT[3:])
@seeded(6)
@hypothesis.given(data=st.data())
def test_transforms_of_one_axis(name, dtype, data):
    dtype = np.finfo(dtype).dtype.name if name in ("rfft", "ihfft") else dtype
    x = signal(data, dtype, hnp.array_shapes(max_dims=3, min_side=2, max_side=9))
    rank = x.values.ndim
    n, axis, norm = data.draw(st.tuples(st.none() | st.integers(1, 20), st.integers(-rank, rank - 1), NORMS))
    agree(lambda xp, x: getattr(xp.fft, name)(x, n=n, axis=axis, norm=norm), x, ulps=16, floor=20)


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
@dtypes("complex64", full=INEXACT[3:])
@seeded(6)
@hypothesis.given(data=st.data())
def test_transforms_of_several_axes(name, dtype, data):
    dtype = np.finfo(dtype).dtype.name if name == "rfftn" else dtype
    x = signal(data, dtype, hnp.array_shapes(min_dims=2, max_dims=4, min_side=2, max_side=5))
    axes = tuple(data.draw(st.permutations(range(x.values.ndim)))[: data.draw(st.integers(1, 4))])
    s, norm = data.draw(st.tuples(st.none() | st.tuples(*[st.integers(1, 7)] * len(axes)), NORMS))

    def text(xp, x):
        return getattr(xp.fft, name)(x, s=s, axes=axes, norm=norm), getattr(xp.fft, name)(x)

    agree(text, x, ulps=16, floor=x.values.size)


@pytest.mark.parametrize("n", [1, 4, 7])
def test_shifts_and_frequencies(n):
    def text(xp, x):
        shifted = [xp.fft.fftshift(x), xp.fft.ifftshift(x), xp.fft.fftshift(x, axes=1)]
        return [*shifted, xp.fft.fftfreq(n), xp.fft.rfftfreq(n, d=0.25)]

    agree(text, np.arange(3.0 * n).reshape(3, n), ulps=2)


def test_a_nan_stays_in_its_row():
    x = np.random.default_rng(2).random((5, 64), "float32")
    x[2, 9] = np.nan

    def text(xp, x):
        return xp.var(x, axis=-1), xp.fft.irfft(xp.fft.rfft(x, n=128) * 2)[1::2, :]

    agree(text, x, ulps=64, floor=1)
