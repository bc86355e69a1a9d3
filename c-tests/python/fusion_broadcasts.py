"""Reductions whose inputs are broadcast, or are sliding windows, against NumPy. Whole numbers keep the sums exact."""

import numpy as np
import pytest

import spry_array as xp
from namespaces import agree, assert_same, dtypes, hypothesis, launches, seeded, st


def whole(shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).integers(0, 4, shape).astype(dtype)


def compiled(text, *inputs):
    agree(text, *inputs, ways=["compiled"], standard=False)


@dtypes("float32", "uint8", "complex128", full=["float16", "float32", "int64", "uint8", "complex128"])
@pytest.mark.parametrize(("rows", "terms", "columns"), [(128, 64, 256), (131, 77, 133), (33, 1001, 37)])
def test_a_product_as_a_broadcast_sum(dtype, rows, terms, columns):
    a, b = whole((rows, terms)), whole((terms, columns), seed=1)
    function = xp.compile(lambda a, b: xp.sum(a[:, :, None] * b, axis=1, dtype=a.dtype))
    got = function(xp.asarray(a.astype(dtype)), xp.asarray(b.astype(dtype)))
    assert_same(np.asarray(got), (a @ b).astype("int64").astype(dtype))


def test_the_largest_tiles():
    a, b = whole((1500, 17)), whole((17, 1403), seed=1)
    compiled(lambda xp, a, b: xp.min(a[:, :, None] + b, axis=1), a, b)


@seeded(8)
@hypothesis.given(st.data())
def test_any_layout_and_batch(data):
    rows, terms, columns = (data.draw(st.integers(66, 90)) for _ in range(3))
    steps = [data.draw(st.sampled_from([1, -1])) for _ in range(3)]
    a, b, bias = whole((4, rows + 1, terms)), whole((columns, terms), seed=1), whole((rows, columns), seed=2)

    def text(xp, a, b, bias):
        a, b = a[:, 1:, ::-1][:, :: steps[0], :: steps[1]], b[:: steps[2], :]
        return xp.max(xp.abs(a[:, :, None, :] - b) * bias[..., None] - b[0, :], axis=-1)

    compiled(text, a, b, bias)


def test_the_nearest_point_and_its_distance_take_one_step():
    def text(xp, a, b):
        dx, dy = (a[:, k, None] - b[:, k] for k in range(2))
        squares = dx * dx + dy * dy
        return xp.argmin(squares, axis=1), xp.sqrt(xp.min(squares, axis=1))

    a, b = (
        np.random.default_rng(seed).integers(0, 999, (count, 2)).astype("float32")
        for seed, count in enumerate([700, 1601])
    )
    a[5, 0] = np.nan
    assert launches(xp.compile(lambda a, b: text(xp, a, b)), a, b) == 1
    compiled(text, a, b)


@pytest.mark.parametrize("order", [1, -1])
def test_points_whose_coordinates_are_interleaved(order):
    def text(xp, a, b):
        a = a[::order, :]
        return xp.sum((a[:, 0, None] - b[:, 0]) * (a[:, 2, None] + b[:, 1]), axis=1)

    compiled(text, whole((301, 3)), whole((530, 2), "int16", seed=1))


def test_the_forces_between_bodies():
    def text(xp, x, y, mass):
        dx, dy = x - x[:, None], y - y[:, None]
        pull = mass / (dx * dx + dy * dy + 1)
        return xp.sum(pull * dx, axis=1), xp.sum(pull * dy, axis=1)

    agree(text, *(whole(1030, "float64", seed) for seed in range(3)), ulps=64, floor=1000, ways=["compiled"])


@pytest.mark.parametrize(("shape", "taps"), [((9001,), 127), ((530_003,), 17), ((3, 2100), 300)])
def test_sums_over_sliding_windows(shape, taps):
    x, h = whole(shape), whole(taps, seed=1)
    function = xp.compile(lambda x, h: xp.sum(xp.windows(x, taps) * h, axis=-1))
    want = np.lib.stride_tricks.sliding_window_view(x, taps, -1) @ h
    assert_same(np.asarray(function(xp.asarray(x), xp.asarray(h))), want)


def test_windows_in_two_dimensions():
    x, h = whole((90, 520)), whole((5, 7), seed=1)
    function = xp.compile(
        lambda x, h: xp.sum(xp.Array(x.buffer.view((86, 514, 5, 7), (520, 1, 520, 1))) * h, axis=(2, 3))
    )
    want = (np.lib.stride_tricks.sliding_window_view(x, (5, 7)) * h).sum((2, 3))
    assert_same(np.asarray(function(xp.asarray(x), xp.asarray(h))), want)
