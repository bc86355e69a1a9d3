"""Creation, conversion, views, assignment and joining, against NumPy and array-api-strict."""

import numpy as np
import pytest

import spry_array as xp
from namespaces import DTYPES, FULL, agree, assert_same, dtypes, hnp, hypothesis, laid, seeded, st, strict

SHAPES = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)
WITH_AXES = hnp.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=4)
MATRICES = hnp.array_shapes(min_dims=2, max_dims=3, min_side=0, max_side=4)
# These came with the standard of 2025.
LATER_NAMES = {"isin", "broadcast_shapes"}


def axis_of(rank):
    return st.integers(-rank, rank - 1)


def property_of(examples):
    return lambda test: dtypes("int16")(seeded(examples)(hypothesis.given(data=st.data())(test)))


def test_the_namespace_has_the_standards_names():
    wanted = {name for name in strict.__all__ if "strict" not in name.lower()} - LATER_NAMES
    assert {name for name in wanted if not hasattr(xp, name)} <= {"Device", "ModuleType", "__version__"}
    assert all(hasattr(xp.fft, name) for name in strict.fft.__all__)
    x = xp.zeros(2)
    assert x.__array_namespace__() is xp and x.device == xp.__array_namespace_info__().default_device()
    assert xp.finfo(x).eps == 2**-52 and xp.iinfo(xp.int8).min == -128 and xp.isdtype(xp.bfloat16, "real floating")


@dtypes("float32", "int16")
def test_creation(dtype):
    def text(xp, x):
        as_it = {"dtype": x.dtype}
        filled = [xp.zeros((2, 0, 3), **as_it), xp.ones(3, **as_it), xp.full((), 1, **as_it), xp.full_like(x, 1)]
        patterns = [xp.eye(3, **as_it), xp.eye(2, 4, k=-1, **as_it), xp.tril(x), xp.triu(x, k=1), xp.tril(x, k=-9)]
        return [*filled, *patterns, xp.zeros_like(x), xp.ones_like(x), xp.empty_like(x)[:0, ...], xp.empty(0, **as_it)]

    agree(text, np.arange(24).reshape(2, 3, 4).astype(dtype), standard=dtype != "bool")


def test_default_dtypes():
    agree(
        lambda xp: [xp.zeros(2), xp.full(2, 7), xp.full(2, True), xp.full(2, 1.5), xp.full(2, 1j), xp.asarray([1, 2])]
    )


@seeded(30)
@hypothesis.given(st.integers(-20, 20), st.integers(-20, 20), st.integers(-5, 5).filter(bool), st.booleans())
def test_ranges(start, stop, step, endpoint):
    def text(xp):
        whole = [xp.arange(stop), xp.arange(start, stop, step), xp.arange(start / 4, stop / 2, step / 8)]
        return [*whole, xp.linspace(start, stop / 3, abs(step) - 1, endpoint=endpoint)]

    agree(text, ulps=4, floor=20)


def test_ranges_at_the_ends_of_their_dtypes():
    agree(lambda xp: [xp.arange(2**63 - 3, 2**63 - 1), xp.arange(250, 256, dtype=xp.uint8), xp.linspace(1j, 2, 3)])
    for bad in (lambda: xp.arange(0, 1, 0), lambda: xp.arange(257, dtype=xp.uint8), lambda: xp.arange(np.inf)):
        with pytest.raises(xp.ArgumentError, match="arange"):
            bad()


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_meshgrid(indexing):
    agree(lambda xp, *vectors: xp.meshgrid(*vectors, indexing=indexing), np.arange(2), np.arange(3), np.arange(4))


@dtypes("bool", "int64", "float32", "complex64")
def test_astype_to_every_dtype(dtype):
    targets = [to for to in DTYPES if not dtype.startswith("c") or to.startswith(("c", "b"))]
    values = np.array([0, 1, 2.75, 100.5, 127]).astype(dtype)
    ways = ["plain", "compiled"] if FULL else ["compiled"]
    agree(lambda xp, x: [xp.astype(x, np.dtype(to)) for to in targets], values, standard=False, ways=ways)


@property_of(100)
def test_indexing(dtype, data):
    x = data.draw(laid(dtype, SHAPES))
    key = data.draw(hnp.basic_indices(x.values.shape, allow_newaxis=True))
    agree(lambda xp, x: x[key], x, standard=False)


@property_of(40)
def test_assignment(dtype, data):
    x = data.draw(laid(dtype, SHAPES))
    key = data.draw(hnp.basic_indices(x.values.shape))
    shape = x.values[key].shape
    value = data.draw(laid(dtype, shape[data.draw(st.integers(0, len(shape))) :]) | st.just(True))

    def text(xp, x, value):
        x[key] = value
        return x

    agree(text, x, value, standard=False)


@property_of(60)
def test_views(dtype, data):
    x = data.draw(laid(dtype, MATRICES))
    rank, shape = x.values.ndim, x.values.shape
    order, first, second = data.draw(st.tuples(st.permutations(range(rank)), axis_of(rank), axis_of(rank)))

    def text(xp, x):
        moved = [xp.permute_dims(x, tuple(order)), xp.moveaxis(x, first, second), xp.matrix_transpose(x), x.mT]
        flipped = [xp.flip(x), xp.flip(x, axis=first), xp.squeeze(xp.expand_dims(x, axis=first), first)]
        stretched = [xp.broadcast_to(x, (2, *shape)), *xp.broadcast_arrays(x[None, ...], x[..., None, :, :])]
        reshaped = [xp.reshape(x, (-1,)), xp.reshape(x, shape[::-1]), xp.reshape(x, (1, *shape), copy=True)]
        return [*moved, *flipped, *stretched, *reshaped, *xp.unstack(x, axis=second)]

    agree(text, x)


def test_reshape_copies_only_when_it_must_or_is_told_to():
    x = xp.zeros((2, 3), xp.int16)
    xp.reshape(x, (6,))[0] = 1
    xp.reshape(x, (6,), copy=True)[1] = 2
    xp.reshape(x.T, (6,))[2] = 3
    assert np.asarray(x).ravel().tolist() == [1, 0, 0, 0, 0, 0]
    with pytest.raises(ValueError, match="reshape"):
        xp.reshape(x.T, (6,), copy=False)


@property_of(30)
def test_joining(dtype, data):
    x = data.draw(laid(dtype, WITH_AXES))
    rank = x.values.ndim
    axis, shift, count = data.draw(st.tuples(axis_of(rank), st.integers(-9, 9), st.integers(0, 3)))
    repetitions = tuple(data.draw(st.lists(st.integers(0, 2), max_size=4)))

    def text(xp, x, y):
        joined = [xp.concat([x, y, x], axis=axis), xp.concat([x, y], axis=None), xp.stack([x, y], axis=axis)]
        rolled = [xp.roll(x, shift), xp.roll(x, shift, axis=axis), xp.roll(x, shift, axis=tuple(range(rank)))]
        return [*joined, *rolled, xp.tile(x, repetitions), xp.repeat(x, count), xp.repeat(x, count, axis=axis)]

    agree(text, x, data.draw(laid(dtype, x.values.shape)))


def test_joining_promotes_and_repeats_by_an_array():
    x = np.arange(6, dtype="int8").reshape(2, 3)
    agree(lambda xp, a, b: [xp.concat([a, b]), xp.stack([b, a])], x, x.astype("uint8"))
    agree(lambda xp, x, counts: xp.repeat(x, counts, axis=1), x, np.array([2, 0, 3]), ways=["plain"])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@property_of(8)
def test_pad(mode, dtype, data):
    x = data.draw(hnp.arrays(dtype, hnp.array_shapes(min_dims=2, max_dims=2, max_side=4)))
    widths = data.draw(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=2, max_size=2))
    constant = {"constant_values": 1} if mode == "constant" else {}
    agree(lambda xp, x: [xp.pad(x, widths, mode, **constant), xp.pad(x, 2, mode)], x, standard=False)


def test_windows():
    x = np.arange(20).reshape(2, 10)
    assert_same(np.asarray(xp.windows(x, 4, 3)), np.lib.stride_tricks.sliding_window_view(x, 4, -1)[:, ::3])


def test_dlpack_shares_memory():
    x = xp.arange(4)
    shared = xp.from_dlpack(x)
    shared[1] = 7
    # An import is a storage of its own, so only a wait orders its write before another stream's read of `x`.
    assert int(shared[1]) == 7
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 7, 2, 3]


@seeded(150)
@hypothesis.given(
    hnp.arrays(st.sampled_from(DTYPES), hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=12))
)
def test_printing_is_numpys(x):
    assert str(xp.asarray(x)) == str(x)


def test_a_large_array_prints_its_edges():
    x = np.arange(3000.0).reshape(3, 10, 100) / 7
    assert str(xp.asarray(x)) == str(x)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: x[2], "index 2 is out of range for axis 0"),
        (lambda x: x[0, 0, 0], "expected at most 2"),
        (lambda x: x[::0], "step"),
        (lambda x: xp.reshape(x, (4,)), r"reshape\(float64 \[2, 3\]\)"),
        (lambda x: xp.concat([x, x.T]), r"arrays\[1\] has shape \[3, 2\]; expected \[2, 3\]"),
        (lambda x: xp.squeeze(x, 0), "axis 0 has length 2"),
        (lambda x: xp.pad(x, 1, "mirror"), "expected one of constant"),
        (lambda x: xp.pad(x, 2**62), "pad"),
        (lambda x: xp.tile(x, (2**40, 2**40)), "tile"),
        (lambda x: xp.zeros((1,) * 33), "at most 32"),
        (lambda x: xp.broadcast_to(x, (2, 2, 3)).__setitem__(..., 1), "overlaps itself"),
        (lambda x: xp.astype(x * 1j, xp.float64), "astype"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(xp.ArgumentError, match=words):
        call(xp.zeros((2, 3)))
