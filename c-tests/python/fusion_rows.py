"""A reduction and what follows it as one kernel, against NumPy."""

import re

import numpy as np
import pytest

import spry_array as xp
import spry_ctypes as raw
from namespaces import agree, assert_same, dtypes, hypothesis, laid, launches, seeded, st


def softmax(xp, x, axis=-1):
    e = xp.exp(x - xp.max(x, axis=axis, keepdims=True))
    return e / xp.sum(e, axis=axis, keepdims=True)


def layer_norm(xp, x, gain, bias):
    mean, variance = xp.mean(x, axis=-1, keepdims=True), xp.var(x, axis=-1, keepdims=True)
    return (x - mean) * (1 / xp.sqrt(variance + 1e-5)) * gain + bias


def normal(shape, dtype="float32"):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def steps_of(text, *inputs):
    return launches(xp.compile(lambda *arrays: text(xp, *arrays)), *inputs)


# These cross the sizes of a vector, a warp, a block and the longest row that is kept, with few rows and with many.
@dtypes("float32", full=["float32", "float64"])
@pytest.mark.parametrize("shape", [
    (1, 2), (7, 5), (70_001, 10), (4500, 64), (1100, 67), (33, 1000), (600, 768), (65, 4096), (3, 4097),
    (70, 8000), (70, 8200), (9, 32768), (2, 32769),
])  # fmt: skip
def test_softmax_and_layer_norm(dtype, shape):
    x, gain = normal(shape, dtype), normal(shape[-1], dtype)
    agree(softmax, x, ulps=16, ways=["compiled"], standard=False)
    agree(layer_norm, x, gain, gain[::-1], ulps=16, floor=8, ways=["compiled"], standard=False)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("length", [64, 1001, 32768])
def test_a_row_that_fits_takes_one_kernel(dtype, length):
    x = normal((3, length), dtype)
    assert steps_of(softmax, x) == steps_of(layer_norm, x, x[0], x[1]) == 1
    agree(softmax, x, ulps=4 if dtype == "float16" else 16, ways=["compiled"], standard=False)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_longer_row_takes_three_passes_and_no_copy(axis):
    def text(xp, x):
        return xp.astype(softmax(xp, xp.astype(x, xp.float32), axis) * 1000, x.dtype)

    x = np.moveaxis(normal((9, 40_000), "float16"), 1, axis).copy()
    described = xp.compile(lambda x: text(xp, x)).describe(xp.asarray(x))
    # A CPU is quicker to store the exponentials than to compute them again.
    allowed = 4 * x.size * (xp.asarray(x).device == "cpu") + 1024
    assert steps_of(text, x) == 3 and int(re.search(r"(\d+) bytes of temporaries", described)[1]) <= allowed
    agree(text, x, ulps=2, ways=["compiled"], standard=False)


def test_what_a_later_pass_needs_is_stored_if_its_source_changes():
    def text(xp, x):
        y = x * 2
        total = xp.max(y)
        x += 1
        return x, y - total

    agree(text, np.round(normal(300_000) * 3), ways=["compiled"])


def test_plain_calls_of_several_steps_take_one_kernel():
    x = xp.asarray(normal((30, 100)))
    for operation in xp.softmax, xp.log_softmax, xp.logsumexp, xp.var:
        before = raw.stat("kernel.launches")
        operation(x, axis=1)
        assert raw.stat("kernel.launches") - before == 1


@pytest.mark.parametrize(("shape", "axis"), [((5, 3000), 0), ((100, 70), 0), ((2, 1000, 70), 1), ((2000, 3), 0)])
def test_columns(shape, axis):
    agree(lambda xp, x: softmax(xp, x, axis), normal(shape), ulps=32, ways=["compiled"], standard=False)


@seeded(12)
@hypothesis.given(st.data())
def test_any_layout_and_axes(data):
    shape = data.draw(st.lists(st.sampled_from([1, 2, 3, 8, 68]), min_size=1, max_size=3))
    axes = tuple(data.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1)))
    x, skipped = data.draw(laid("int32", tuple(shape), st.integers(-99, 99))), data.draw(st.integers(0, 1))

    def text(xp, x):
        x = x[..., min(skipped, x.shape[-1] - 1) :]
        least = xp.min(x, axis=axes, keepdims=True)
        shifted = x - least
        return shifted, shifted * (xp.max(shifted, axis=axes, keepdims=True) + least), least

    agree(text, x, ways=["compiled"], standard=False)


def test_one_row_of_any_length_takes_few_variants():
    function, before = xp.compile(lambda x: x * 3 - xp.max(x * 3)), raw.stat("kernel.loads")
    for length in 80, 800, 4000, 6000, 12_000, 24_000:
        x = normal(length)
        assert_same(np.asarray(function(xp.asarray(x))), x * 3 - (x * 3).max())
    assert raw.stat("kernel.loads") - before <= 3


def test_a_bad_row_spoils_no_other():
    x = normal((5, 100))
    x[1, 7], x[3, :2] = np.nan, [1e4, -np.inf]
    agree(softmax, x, ulps=16, ways=["compiled"])


@pytest.mark.parametrize(("shape", "axis"), [((40, 900), 1), ((3, 100_003), 1), ((5000, 70), 0), ((700, 300), None)])
def test_siblings_and_steps_on_their_results_share_a_pass(shape, axis):
    def text(xp, x):
        least, greatest = xp.min(x, axis=axis), xp.max(x, axis=axis)
        return (greatest - least) / xp.sum(x * x, axis=axis), least, xp.argmax(x, axis=axis)

    x = np.round(normal(shape) * 3)
    # A CPU shares only a row that stays in its cache.
    is_shared = xp.asarray(x).device != "cpu" or shape == (40, 900)
    assert (steps_of(text, x) == 1) == is_shared
    agree(text, x, ulps=1, ways=["compiled"])


def test_a_chain_of_small_steps_takes_few_kernels():
    def text(xp, x):
        for _ in range(40):
            x = x * (1 / xp.sqrt(xp.sum(x * x))) + 0.01
        return x

    x = normal((64, 64))
    assert steps_of(text, x) <= 10
    agree(text, x, ulps=16, ways=["compiled"])


def test_arrays_are_updated_in_place():
    def text(xp, x, running):
        x -= running
        running += xp.sum(x, axis=1, keepdims=True)
        x *= running
        return x, running

    x, running = np.round(normal((50, 300)) * 3), np.round(normal((50, 1)) * 3)
    assert steps_of(text, x, running) == 1
    agree(text, x, running)


def test_a_row_that_needs_the_results_of_others_waits_for_them():
    def text(xp, x):
        totals = xp.sum(x, axis=1)
        return x - totals, x - xp.flip(totals)[:, None]

    agree(text, np.round(normal((80, 80)) * 3))


def test_the_bits_do_not_depend_on_alignment():
    function, x = xp.compile(lambda x: softmax(xp, x)), normal((40, 512))
    shifted = xp.reshape(xp.asarray(np.append(np.float32(0), x))[1:], x.shape)
    assert_same(np.asarray(function(shifted)), np.asarray(function(xp.asarray(x))))


def test_a_quotient_by_a_rows_result_has_the_bits_of_a_division():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2**32, (2000, 256), dtype="uint32").view("float32")
    x[:, :6] = [0, -0.0, np.inf, 1e-45, 1.17549435e-38, 3.4028235e38]
    divisors = np.repeat(rng.integers(0, 2**32, (2000, 1), dtype="uint32").view("float32"), 256, axis=1)
    divisors[:6, :] = x[0, :6, None]
    agree(lambda xp, x, y: x / xp.max(y, axis=1, keepdims=True), x, divisors, ways=["compiled"])
