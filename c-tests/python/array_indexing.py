"""Gathers, scatters, masks and counts, against NumPy."""

import numpy as np
import pytest

import spry_array as xp
import spry_ctypes as raw
from namespaces import agree, assert_same, dtypes, launches

CUBE = np.arange(120, dtype="float32").reshape(4, 5, 6)
ROWS, PAIRS = np.array([3, -1, 0]), np.array([[1], [-2]], "int8")
MASK = CUBE % 7 < 3
KEYS = [
    (ROWS,), (slice(None), ROWS), (..., PAIRS), (ROWS, PAIRS), (ROWS, slice(1, None, 2), PAIRS), (1, slice(None), ROWS),
    (slice(None), 2, ROWS), (None, ROWS, None, ROWS), (np.array(2),), (ROWS[:0],), (MASK,), (MASK[:, 0, 0],),
    (slice(None), MASK[0]), (MASK[:, :, 0], 1), (np.array(True),), (np.array(False), ...),
]  # fmt: skip


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_keys_read_and_write(key):
    x, want = xp.asarray(CUBE), CUBE.copy()
    assert_same(np.asarray(x[key]), CUBE[key])
    values = -np.arange(CUBE[key].size, dtype="float32").reshape(CUBE[key].shape) - 1
    x[key] = want[key] = values
    assert_same(np.asarray(x), want)
    x[key] = want[key] = 7
    assert_same(np.asarray(x), want)


@dtypes("int16")
def test_takes(dtype):
    x, order = CUBE.astype(dtype).transpose(2, 0, 1), np.argsort(-CUBE.transpose(2, 0, 1) % 5, 1)

    def text(xp, x, rows, order):
        far = [xp.take(x, rows * 9, axis=1, mode=mode) for mode in ("clip", "wrap")]
        along = [xp.take_along_axis(x, order, axis=1), xp.take_along_axis(x, order[:1, :2], axis=1)]
        return [xp.take(x, rows, axis=0), xp.take(x, rows, axis=-1), xp.take(x, rows), *far, *along]

    agree(text, x, ROWS, order, standard=False)


def test_wide_rows_are_taken_whole():
    generator = np.random.default_rng(0)
    for width in 256, 257:
        x, rows = generator.random((900, width), "float32"), generator.integers(0, 900, 3001)
        agree(lambda xp, x, rows: xp.take(x, rows, axis=0), x, rows, ways=["plain"])


@pytest.mark.parametrize("bad", [6, -7, 2**40, -(2**63)])
def test_an_index_out_of_range_is_an_error_that_loses_nothing(bad):
    x, indices = xp.arange(6.0), xp.asarray([1, bad])

    def write():
        x[indices] = 1.0
        return x

    for attempt in lambda: xp.take(x, indices), lambda: xp.compile(lambda x, at: x[at] + 1)(x, indices), write:
        with pytest.raises(raw.Error, match=f"holds {bad}, which is out of range for an axis of length 6"):
            np.asarray(attempt())
        assert np.asarray(x).tolist() == [0, 1, 2, 3, 4, 5]


def test_indices_must_be_integers():
    with pytest.raises(xp.ArgumentError, match="integers"):
        xp.take(xp.ones(3), xp.ones(2))
    with pytest.raises(xp.ArgumentError, match="mask has shape"):
        xp.ones(3)[np.ones(4, bool)]


@dtypes("float32", "int16", full=["uint8", "int16", "int32", "int64", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize(("slots", "count"), [(7, 60), (1000, 200_003), (300_000, 100_001)])
def test_scatters(dtype, slots, count):
    generator = np.random.default_rng(1)
    keys, values = generator.integers(0, slots, count), generator.integers(0, 9, count).astype(dtype)
    for operation in "assign", "add", "minimum", "maximum":
        want = np.full(slots, 4, dtype)
        x = xp.asarray(want)
        xp.scatter(x, xp.asarray(keys), xp.asarray(values), operation)
        if operation == "assign":
            want[keys] = values
        else:
            getattr(np, operation).at(want, keys, values)
        assert_same(np.asarray(x), want, name=operation)


def test_scatters_of_rows_of_nan_and_of_an_array_into_itself():
    def text(x, rows, values):
        xp.scatter(x, rows, values, "add")
        xp.scatter(x, (rows, 0), values[:, 0] * np.nan, "maximum")
        x[rows * 0 + xp.arange(3)] = x[1:]

    want, rows, values = CUBE[:, 0].copy(), np.array([2, 0, 2]), CUBE[1, :3]
    np.add.at(want, rows, values)
    want[rows, 0] = np.nan
    want[:3] = want[1:].copy()
    for run in text, xp.compile(text):
        x = xp.asarray(CUBE[:, 0])
        run(x, xp.asarray(rows), xp.asarray(values))
        assert_same(np.asarray(x), want)


@pytest.mark.parametrize("shape", [(0,), (1,), (700_001,), (31, 5, 77)])
def test_selection_by_a_mask(shape):
    x = np.random.default_rng(2).standard_normal(shape, "float32")
    agree(lambda xp, x: [x[x > 0], x[x > 9], x[x < 9], *xp.nonzero(x > 1)], x, ways=["plain"])


def test_selection_in_a_function_has_a_capacity():
    def text(x):
        return [*xp.extract_padded(x > 2, x, 4), *xp.extract_padded(x > 0, x, 2), *xp.nonzero_padded(x > 3, 3)]

    got = xp.compile(text)(xp.asarray([[1, 5, 2], [4, 0, 3]]))
    assert [np.asarray(each).tolist() for each in got] == [[5, 4, 3, 0], 3, [1, 5], 5, [[0, 1, 0], [1, 0, 0]], 2]
    with pytest.raises(raw.Error, match="extract_padded"):
        xp.compile(lambda x: x[x > 0])(xp.ones(3))


def test_a_mask_takes_a_number_in_a_function():
    def text(xp, x):
        y = x + 1
        y[y % 3 == 0] = -1
        return y

    agree(text, CUBE)


def test_repeats_in_a_function_have_a_capacity():
    values, count = xp.compile(lambda x, n: xp.repeat_padded(x, n, 5))(xp.asarray([7, 8, 9]), xp.asarray([2, 0, 1]))
    assert (np.asarray(values).tolist(), int(count)) == ([7, 7, 9, 9, 9], 3)


@pytest.mark.parametrize(("dtype", "top"), [("uint8", 256), ("int64", 1000), ("int32", 200_000)])
def test_bincount(dtype, top):
    generator = np.random.default_rng(3)
    x, weights = generator.integers(0, top, 300_007).astype(dtype), generator.integers(0, 9, 300_007) / 4

    def text(xp, x, weights):
        return [xp.bincount(x), xp.bincount(x[1:], weights[1:]), xp.bincount(x[:0], minlength=3)]

    agree(text, x, weights, ways=["plain"], standard=False)
    fixed = xp.compile(lambda x: xp.bincount(x, length=100))(xp.asarray(x))
    assert_same(np.asarray(fixed), np.bincount(x)[:100])


def test_bincount_refuses_a_negative_value():
    with pytest.raises(raw.Error, match="element -1"):
        np.asarray(xp.bincount(xp.asarray([2, -1])))


@dtypes("float32", "int32", full=["uint8", "int32", "float32", "float64"])
def test_histograms(dtype):
    # Multiples of a tenth lie on the edges, where rounding decides.
    x = (np.random.default_rng(4).integers(0, 700, 200_003) / 10).astype(dtype)

    def text(xp, x, edges):
        weighed = xp.histogram(x, 7, weights=xp.ones(x.shape) / 2)
        flat = xp.histogram(x[:3] * 0, 4)
        return [*xp.histogram(x), *xp.histogram(x, 300, (3.0, 33.0)), *xp.histogram(x, edges), *weighed, *flat]

    agree(text, x, np.array([1, 2, 2, 30.5, 69]), ulps=2, standard=False)


def test_a_histogram_leaves_out_nan():
    x = np.array([0.5, np.nan, np.inf, 1, -0.0], "float32")
    assert np.asarray(xp.histogram(xp.asarray(x), 2, (0, 1)).counts).tolist() == [1, 2]
    with pytest.raises(raw.Error, match="finite"):
        np.asarray(xp.histogram(xp.asarray(x)).counts)


def test_work_before_a_count_and_after_a_take_fuses():
    x, at = xp.arange(9000.0), xp.arange(5000)
    assert launches(xp.compile(lambda x, at: xp.take(x, at + 1) * 2), x, at) == 1
    plain, fused = (
        xp.compile(lambda at, f=f: xp.bincount(f(at), length=8)) for f in (lambda at: at, lambda at: at % 8)
    )
    assert launches(fused, at) == launches(plain, at)


def test_a_selection_is_a_count_a_fill_and_one_pass():
    x = xp.arange(9000.0)
    assert launches(xp.compile(lambda mask, x: xp.extract_padded(mask, x, 100)), x > 5, x) == 3
