"""Running sums and products, differences, and scans of a user's own, against NumPy."""

import numpy as np
import pytest

import spry_array as xp
import spry_ctypes as raw
from namespaces import agree, dtypes, hnp, hypothesis, laid, launches, seeded, st

# These cross the sizes of a thread's share, a warp's, a tile and a CPU thread's part, along and across.
SHAPES_AND_AXES = [
    ((1,), 0), ((33,), 0), ((4097,), 0), ((700_001,), 0), ((5000, 3), 1), ((301, 257), 1), ((3, 70_001), 1),
    ((301, 257), 0), ((70_001, 3), 0), ((3, 1025, 68), 1), ((2100, 512), 0),
]  # fmt: skip


def running(xp, x, axis):
    return xp.cumulative_sum(x, axis=axis)


@dtypes("int16")
@seeded(12)
@hypothesis.given(data=st.data())
def test_small_arrays_in_any_layout(dtype, data):
    shape = data.draw(hnp.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=5))
    x = data.draw(laid(dtype, shape, st.booleans() if dtype == "bool" else st.integers(0, 2)))
    options = {"axis": data.draw(st.integers(-len(shape), len(shape) - 1)), "include_initial": data.draw(st.booleans())}
    agree(lambda xp, x: [xp.cumulative_sum(x, **options), xp.cumulative_prod(x, **options)], x, standard=False)


@pytest.mark.parametrize(("shape", "axis"), SHAPES_AND_AXES)
def test_sums_of_every_schedule(shape, axis):
    x = np.random.default_rng(0).integers(-9, 9, shape).astype("float32")
    agree(lambda xp, x: running(xp, x + 0.0, axis) + 0.0, x, ways=["compiled"])


def test_long_sums_are_accurate_and_repeat():
    x = np.random.default_rng(1).random(3_000_001, "float32")
    first, *others = (np.asarray(xp.cumulative_sum(xp.asarray(x))) for _ in range(4))
    np.testing.assert_allclose(first, np.cumsum(x, dtype="float64"), rtol=2e-5)
    assert all(np.array_equal(first, other) for other in others)


def test_other_dtypes():
    x = np.random.default_rng(2).integers(0, 3, (3, 5000))
    agree(lambda xp, x: [running(xp, x > 0, 1), running(xp, x * (1 + 2j), 1)], x, standard=False, ways=["plain"])
    halves = xp.cumulative_sum(xp.ones(5000, dtype=xp.float16))
    np.testing.assert_array_equal(np.asarray(halves), np.arange(1, 5001).astype("float16"))


def test_rows_stay_apart():
    x = np.ones((4, 3000), "float32")
    x[1, 5], x[2, 2999] = np.nan, np.inf
    agree(lambda xp, x: [running(xp, x, 0), running(xp, x, 1)], x, ways=["plain"])


def test_differences():
    x = np.arange(24).reshape(4, 6) ** 2

    def text(xp, x):
        joined = xp.diff(x, axis=0, prepend=x[:1, :], append=x[1:3, :])
        return [xp.diff(x), xp.diff(x, n=3), xp.diff(x, n=9), xp.diff(x, n=0), joined]

    agree(text, x)
    agree(lambda xp, x: [xp.diff(x % 3 == 0), xp.diff(x, prepend=0)], x, standard=False)


@pytest.mark.parametrize(("shape", "axis"), [((200_003,), 0), ((70, 130), 1), ((1300, 70), 0)])
def test_a_scan_of_structs_keeps_the_order(shape, axis):
    # Affine maps do not commute, and in integers that wrap they compose exactly.
    affine = raw.Kernel.reduction(
        "uint32 m, uint32 c", "uint32 y", "Map{m, c}", "Map{a.m * b.m, a.c * b.m + b.c}", "y = a.c", "Map{1, 0}",
        name="affine", reduce_type="Map", preamble="struct Map { unsigned m, c; };",
    )  # fmt: skip
    m, c = np.random.default_rng(3).integers(0, 2**31, (2, *shape), "uint32") * np.uint32(2) + np.uint32(1)
    want, state = np.empty_like(c), np.uint32(0)
    with np.errstate(over="ignore"):
        for place, (factor, term) in enumerate(zip(np.moveaxis(m, axis, 0), np.moveaxis(c, axis, 0), strict=True)):
            np.moveaxis(want, axis, 0)[place] = state = state * factor + term
    np.testing.assert_array_equal(np.asarray(xp.scan(affine, xp.asarray(m), xp.asarray(c), axis=axis)), want)


def test_work_before_and_after_fuses():
    function = xp.compile(lambda x: xp.sqrt(xp.cumulative_sum(x * x, axis=1)) + x)
    x = np.random.default_rng(4).random((9, 3000), "float32")
    assert launches(function, x) == 1
    np.testing.assert_allclose(np.asarray(function(xp.asarray(x))), np.sqrt(np.cumsum(x * x, 1)) + x, rtol=1e-5)


def test_a_matrix_needs_an_axis():
    with pytest.raises(xp.ArgumentError, match="axis"):
        xp.cumulative_sum(xp.ones((2, 2)))
