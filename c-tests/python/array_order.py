"""Sorts and what is built on them, against NumPy."""

import numpy as np
import pytest

import spry_array as xp
from namespaces import agree, assert_same, dtypes, hnp, hypothesis, laid, launches, seeded, st

SHAPES = [(1,), (2000, 3), (500, 33), (37, 1024), (9, 1025), (3, 4097), (2, 70_001), (600_011,)]


def samples(shape, dtype="float32", seed=0):
    """They have ties, and floats have NaN and infinities."""
    generator = np.random.default_rng(seed)
    x = np.round(generator.standard_normal(shape) * 40 * (1 + 99 * (generator.random(shape) < 0.5))) + 0.0
    if np.dtype(dtype).kind not in "fc":
        return x.astype("int64").astype(dtype)
    x.flat[generator.integers(0, x.size, 3 * (x.size // 100))] = [np.nan, np.inf, -np.inf] * (x.size // 100)
    return x.astype(dtype)


def stable_order(x, descending, axis=-1):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def check_sorts(x, descending, axis=-1):
    given, order = xp.asarray(x), stable_order(x, descending, axis)
    assert_same(np.asarray(xp.argsort(given, axis, descending)), order)
    assert_same(np.asarray(xp.sort(given, axis, descending)), np.take_along_axis(x, order, axis))


@pytest.mark.parametrize("shape", SHAPES)
def test_sorts_of_every_schedule(shape):
    check_sorts(samples(shape), descending=shape[-1] % 3 == 0)


@dtypes("uint8", "float64")
def test_sorts_of_other_dtypes(dtype):
    check_sorts(samples((70, 5), dtype), descending=True, axis=0)
    check_sorts(samples(20_000, dtype), descending=False)


@seeded(6)
@hypothesis.given(data=st.data())
def test_small_sorts_in_any_layout(data):
    shape = data.draw(hnp.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=5))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    x = data.draw(laid("int16", shape))
    agree(lambda xp, x: [xp.sort(x, axis=axis), xp.argsort(x, axis=axis, stable=True)], x)


def test_zeros_of_both_signs_are_ties():
    x = np.array([0.0, -0.0, 1, -np.nan, 0.0, -0.0, -1], "float32")
    assert_same(np.asarray(xp.argsort(xp.asarray(x))), np.argsort(x, kind="stable"))
    assert np.signbit(np.asarray(xp.sort(xp.asarray(x))))[:5].tolist() == [True, True, True, False, False]


def test_complex_numbers_go_by_their_real_parts_first():
    parts = np.random.default_rng(0).integers(0, 4, (2, 3, 40))
    check_sorts((parts[0] + 1j * parts[1]).astype("complex64"), descending=False)


@pytest.mark.parametrize(("shape", "k"), [((5, 40), 40), ((5, 40), 0), ((3, 100_003), 10), ((3, 50_001), 100),
                                          ((2, 9000), 3000), ((1_000_003,), 1)])  # fmt: skip
def test_top_k(shape, k):
    for x, largest in (samples(shape), True), (samples(shape), False), (np.zeros(shape, "float32"), True):
        values, indices = xp.top_k(xp.asarray(x), k, largest=largest)
        order = stable_order(x, largest)[..., :k]
        assert_same(np.asarray(indices), order)
        assert_same(np.asarray(values), np.take_along_axis(x, order, -1))


@pytest.mark.parametrize("shape", [(7, 1), (300, 32), (11, 1024), (11, 1023), (2, 30_001)])
def test_medians(shape):
    x = np.random.default_rng(1).standard_normal(shape, "float32")
    x[1, 0] = np.nan
    agree(lambda xp, x: xp.median(x, axis=1), x, ulps=1, floor=1, standard=False, ways=["compiled"])


def test_quantiles():
    x, q = np.random.default_rng(2).integers(0, 99, (4, 5, 6)), np.array([0, 0.25, 0.3, 0.5, 1])

    def text(xp, x, q):
        methods = ["linear", "midpoint", "lower", "higher", "nearest"]
        each = [xp.quantile(x * 1.0, q, axis=1, method=method) for method in methods]
        return [*each, xp.quantile(x, 0.9), xp.median(x, axis=(0, 2), keepdims=True), xp.median(x)]

    agree(text, x, q, ulps=8, standard=False)
    with pytest.raises(xp.ArgumentError, match="expected 0 to 1"):
        xp.quantile(xp.ones(3), 1.5)


def test_searchsorted():
    x, needles = samples(1000), samples((7, 90), seed=1)

    def text(xp, x, needles):
        sides = [xp.searchsorted(xp.sort(x), needles, side=side) for side in ("left", "right")]
        return [*sides, xp.searchsorted(x, needles, sorter=xp.argsort(x)), xp.searchsorted(x[:0], needles)]

    agree(text, x, needles)


@pytest.mark.parametrize("shape", [(0,), (), (30, 700)])
def test_unique(shape):
    x = samples(shape) if shape else np.array(1, "float32")
    values, indices, inverse, counts = np.unique(x, True, True, True, equal_nan=False)
    got = xp.unique_all(xp.asarray(x))
    for name, want in ("values", values), ("counts", counts), ("indices", indices), ("inverse_indices", inverse):
        assert_same(np.asarray(getattr(got, name)), want, name=name)
    assert_same(np.asarray(xp.unique_values(xp.asarray(x))), values)
    assert_same(np.asarray(xp.unique_counts(xp.asarray(x)).counts), counts)
    assert_same(np.asarray(xp.unique_inverse(xp.asarray(x)).inverse_indices), inverse)


def test_unique_in_a_function_has_a_capacity():
    x = xp.asarray([5, 3, 5, 9, 3, 5])
    values, _, inverse, counts, count = xp.compile(lambda x: xp.unique_padded(x, 4))(x)
    assert [np.asarray(each).tolist() for each in (values, inverse, counts, count)] == [
        [3, 5, 9, 0], [1, 0, 1, 2, 0, 1], [2, 3, 1, 0], 3,
    ]  # fmt: skip
    with pytest.raises(Exception, match="unique_padded"):
        xp.compile(xp.unique_values)(x)


def test_work_before_and_after_a_sort_fuses():
    function, x = xp.compile(lambda x: xp.sort(xp.abs(x)) * 2), samples((9, 300))
    assert launches(function, x) == 1
    assert_same(np.asarray(function(xp.asarray(x))), np.sort(np.abs(x)) * 2)
