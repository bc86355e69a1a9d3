"""Random numbers, against the published Philox vectors and the distributions themselves."""

import numpy as np
import pytest
from scipy import stats

import spry_array as xp
from spry_array import random

# These are the counters, keys and results of Philox4x32-10 in Random123's kat_vectors, by D. E. Shaw Research.
KNOWN_ANSWERS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]


@pytest.mark.parametrize("line", KNOWN_ANSWERS)
def test_published_vectors(line):
    words = np.array([int(word, 16) for word in line.split()], "uint32")
    counter, sequence, key = words[:6].view("uint64")
    bits = random.bits(xp.asarray(np.array([key, counter, sequence])), 4)
    np.testing.assert_array_equal(np.asarray(bits), words[6:])


def test_uniform_numbers_are_the_leading_bits_on_any_device_fused_or_not():
    bits = np.asarray(random.bits(random.state(5).to_device("cpu"), 100_004))
    for dtype, want in (xp.float32, (bits >> 8) * 2.0**-24), (xp.float64, (bits.view("uint64") >> 11) * 2.0**-53):
        for shape in (want.size,), (7, 333):

            def draw(state, shape=shape, dtype=dtype):
                return xp.permute_dims(random.uniform(state, shape, dtype=dtype), range(len(shape))[::-1]) * 2

            for run in draw, xp.compile(draw):
                np.testing.assert_array_equal(np.asarray(run(random.state(5))).T.ravel(), want[: np.prod(shape)] * 2)


def test_a_replayed_function_draws_what_plain_calls_would():
    def draw(state):
        return random.normal(state, 1001, dtype=xp.float32) + random.uniform(state, 1001, dtype=xp.float32)

    function, replayed, plain = xp.compile(draw), random.state(1), random.state(1)
    draws = [np.asarray(function(replayed)) for _ in range(4)]
    for got in draws:
        np.testing.assert_array_equal(got, np.asarray(draw(plain)))
    assert np.unique(draws).size > 3990


@pytest.mark.parametrize("dtype", [xp.float32, xp.float64])
def test_distributions(dtype):
    state = random.state(2)
    normal = np.asarray(random.normal(state, 400_001, 3.0, 2.0, dtype=dtype))
    assert normal.dtype == dtype and stats.kstest(normal, stats.norm(3, 2).cdf).pvalue > 0.001
    assert all(abs(np.corrcoef(normal[:-lag], normal[lag:])[0, 1]) < 0.01 for lag in (1, 2, 3, 4))
    uniform = np.asarray(random.uniform(state, 400_001, -1.0, 3.0, dtype=dtype))
    assert stats.kstest(uniform, stats.uniform(-1, 4).cdf).pvalue > 0.001


def test_integers_are_even_and_within_their_bounds():
    state = random.state(3)
    counts = np.bincount(np.asarray(random.integers(state, 70_000, -3, 3, xp.int8, endpoint=True)) + 3)
    assert counts.size == 7 and stats.chisquare(counts).pvalue > 0.001
    whole = np.asarray(random.integers(state, 1000, 0, 2**64 - 1, xp.uint64, endpoint=True))
    assert 400 < (whole >> 63).sum() < 600
    with pytest.raises(xp.ArgumentError, match="high above low"):
        random.integers(state, 1, 2, 2)


def test_sixteen_bits_never_round_up_to_one():
    assert 0.99 < float(xp.max(random.uniform(random.state(4), 100_000, dtype=xp.float16))) < 1


def test_seeds_and_sequences_differ():
    draws = [np.asarray(random.bits(random.state(*seed), 100)) for seed in ((0, 0), (1, 0), (0, 1))]
    assert np.unique(draws).size == 300


def test_a_fused_draw_makes_no_array():
    function = xp.compile(lambda state: xp.sum(random.normal(state, 1 << 22, dtype=xp.float32) ** 2))
    text = function.describe(random.state(0))
    assert "random_normal" in text and "sum" in next(line for line in text.splitlines() if "random_normal" in line)
    assert abs(float(function(random.state(0))) / (1 << 22) - 1) < 0.005
