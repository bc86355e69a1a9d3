"""Large arrays with short axes, and neighbouring views of one array, which a GPU takes in bricks, against NumPy."""

import math
import random

import numpy as np
import pytest

import spry_array as xp
import spry_ctypes as raw
from namespaces import FULL, Laid, agree, assert_same

# Smaller arrays take the other paths.
COUNT = 300_000
SEEDS = range(100 if FULL else 10)


def whole(shape, dtype):
    return np.random.default_rng(0).integers(0, 9, shape).astype(dtype)


def short_axes(rng):
    shape = [rng.choice([2, 3, 5, 8, 12, 17, 33]) for _ in range(rng.randint(1, 3))]
    shape.insert(rng.randint(0, len(shape)), COUNT // math.prod(shape) + 1)
    return shape


def shuffled(rng, rank):
    return rng.sample(range(rank), rank)


def misaligned(xp, x, skipped):
    """The same values, in memory that starts `skipped` elements after an aligned address."""
    flat = xp.reshape(x, (-1,))
    return xp.reshape(xp.concat([flat[:skipped], flat])[skipped:], x.shape)


@pytest.mark.parametrize("seed", SEEDS)
def test_permutations_into_a_misaligned_output(seed):
    rng = random.Random(seed)
    dtype, shape = ["uint8", "float16", "float32", "int16", "complex128"][seed % 5], short_axes(rng)
    order, skipped = tuple(shuffled(rng, len(shape))), [rng.randrange(16), rng.randrange(16)]

    def text(xp, x):
        turned = xp.permute_dims(misaligned(xp, x, skipped[0]), order)
        padded = xp.ones(x.size + 32, dtype=x.dtype)
        out = xp.reshape(padded[skipped[1] : skipped[1] + x.size], turned.shape)
        if seed % 2:
            out += turned
        else:
            out[...] = turned
        return padded

    agree(text, whole(shape, dtype), ways=["plain"], standard=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_inputs_that_are_broadcast_reversed_and_sliced(seed):
    rng = random.Random(seed)
    shape = short_axes(rng)
    x = Laid(whole(shape, "uint8"), shuffled(rng, len(shape)), [rng.choice([1, 1, 1, -1, 2]) for _ in shape])
    y = whole([rng.choice([1, length]) for length in shape], rng.choice(["uint8", "float32"]))
    z = whole([*shape[:-1], shape[-1] + 1], "uint8")
    agree(lambda xp, x, y, z: x * y + z[..., 1:], x, y, z, ways=["compiled"], standard=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_reductions_over_any_axes(seed):
    rng = random.Random(seed)
    dtype, shape = ["int16", "float32", "uint8", "float64"][seed % 4], short_axes(rng)
    axes, skipped = tuple(rng.sample(range(len(shape)), rng.randint(1, len(shape) - 1))), rng.randrange(16)

    def text(xp, x):
        x = misaligned(xp, x, skipped)
        return xp.sum(x, axis=axes), xp.argmax(x, axis=axes[0])

    agree(text, whole(shape, dtype), ways=["plain", "compiled"][seed % 2 :][:1], standard=False)


def test_the_bits_of_a_sum_do_not_depend_on_alignment():
    x = xp.asarray(np.random.default_rng(0).standard_normal((3001, 7, 15), "float32"))
    assert_same(*(np.asarray(xp.sum(misaligned(xp, x, skipped), axis=(0, 2))) for skipped in (0, 3)))


STENCILS = {
    "five points": ((601, 523), [(1, 1), (0, 1), (2, 1), (1, 0), (1, 2)]),
    "one-sided": ((40, 8001), [(3, 0), (0, 5), (1, 2), (2, 2)]),
    "seven points": ((67, 70, 75), [(1, 1, 1), (0, 1, 1), (2, 1, 1), (1, 0, 1), (1, 2, 1), (1, 1, 0), (1, 1, 2)]),
    "channels": ((400, 300, 3), [(0, 0, 0), (0, 2, 0), (2, 0, 0), (2, 2, 0)]),
    "one axis": ((COUNT,), [(0,), (1,), (2,), (7,), (30,)]),
}


def views(x, corners):
    sides = [length - max(along) for length, *along in zip(x.shape, *corners, strict=True)]
    return [x[tuple(slice(start, start + side) for start, side in zip(at, sides, strict=True))] for at in corners]


def weighted(*terms):
    return sum(term * weight for weight, term in enumerate(terms, 1))


@pytest.mark.parametrize("name", STENCILS)
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_stencils(name, dtype):
    shape, corners = STENCILS[name]
    agree(lambda xp, x: weighted(*views(x, corners)), whole(shape, dtype), ways=["compiled"])


def test_a_kernel_serves_views_that_are_no_longer_neighbours():
    kernel = raw.Kernel("T a, T b, T c, T d", "T y", "y = a + 2 * b + 3 * c + 4 * d")
    x, y = whole((604, 604), "float32"), whole((604, 604), "float32")[::-1].copy()
    given = [xp.asarray(x), xp.asarray(y)]
    # Each call has the layouts and the alignment of the one before.
    for corners, last in ([(0, 0), (4, 0), (0, 4), (4, 4)], 0), ([(4, 0), (2, 4), (0, 0), (1, 4)], 0), (None, 1):
        corners = corners or [(4, 0), (2, 4), (0, 0), (1, 4)]
        got = xp.apply(kernel, *views(given[0], corners)[:3], views(given[last], corners)[3])
        assert_same(np.asarray(got), weighted(*views(x, corners)[:3], views([x, y][last], corners)[3]))
