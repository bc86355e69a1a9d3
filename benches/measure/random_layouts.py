"""Seeded random layouts: a permuted input, a broadcast input and a maximum over some axes, each beside a copy."""

import functools
import math
import random
from collections.abc import Callable
from typing import Any

import spry_ctypes as spry

from .timing import Contender, emit, measure

CASES_OF_EACH_KIND = 100
GOOD_SHARE = 0.8
ITEM_BYTES = {"float32": 4, "float16": 2, "uint8": 1}

Call = tuple[Callable[[], Any], int]
"""What to time, and how many elements it reads and writes."""


def draw_shape(rng: random.Random, count: int) -> list[int]:
    """About `count` elements in 2 to 5 axes, of which one is long and the others have 2 to 384."""
    while True:
        shape = [round(2 * 192 ** rng.random()) for _ in range(rng.randint(1, 4))]
        if math.prod(shape) * 8 <= count:
            shape.insert(rng.randint(0, len(shape)), count // math.prod(shape))
            return shape


def permuted(stream: spry.Stream, rng: random.Random, x: spry.Buffer) -> Call:
    order = list(range(len(x.shape)))
    while order == sorted(order):
        rng.shuffle(order)
    turned, kernel = x.permute(order), spry.Kernel("T x", "T y", "y = x + T(1)")
    args = spry.Args(turned, stream.empty(turned.shape, x.dtype))
    return lambda: stream.launch(kernel, args), 2 * math.prod(x.shape)


def broadcast(stream: spry.Stream, rng: random.Random, x: spry.Buffer) -> Call:
    kept = rng.sample(range(len(x.shape)), rng.randint(1, len(x.shape) - 1))
    other = stream.empty([length if axis in kept else 1 for axis, length in enumerate(x.shape)], x.dtype)
    stream.fill(other, 1)
    args, kernel = spry.Args(x, other, stream.empty(x.shape, x.dtype)), spry.Kernel("T a, T b", "T z", "z = a + b")
    return lambda: stream.launch(kernel, args), 2 * math.prod(x.shape) + math.prod(other.shape)


def greatest(stream: spry.Stream, rng: random.Random, x: spry.Buffer) -> Call:
    axes = sorted(rng.sample(range(len(x.shape)), rng.randint(1, len(x.shape) - 1)))
    out = stream.empty([length for axis, length in enumerate(x.shape) if axis not in axes], x.dtype)
    return lambda: stream.max(x, out, axes), math.prod(x.shape) + math.prod(out.shape)


def run_on(stream: spry.Stream, count: int) -> None:
    """The copy moves as many bytes as the case does. The property tests check the results of such layouts."""
    rng, shares = random.Random(1), []
    source, destination = (stream.empty(8 * count, "uint8") for _ in range(2))
    for kind in permuted, broadcast, greatest:
        for _ in range(CASES_OF_EACH_KIND):
            dtype = rng.choice(list(ITEM_BYTES)[: 2 if kind is greatest else 3])
            x = stream.empty(draw_shape(rng, count), dtype)
            stream.fill(x, 1)
            call, elements = kind(stream, rng, x)
            halves = [buffer.slice(0, 0, elements * ITEM_BYTES[dtype] // 2) for buffer in (source, destination)]
            calls: dict[str, Callable[[], Any]] = {
                "Python": call,
                "Python, copy": functools.partial(stream.copy, *halves),
            }
            timed = {by: Contender(each, lambda _: stream.sync(), round_seconds=0.002) for by, each in calls.items()}
            times = measure("layouts.random", timed, rounds=3)
            shares.append(times["Python, copy"] / times["Python"])
            print(f"{kind.__name__} {dtype} {list(x.shape)}: {shares[-1]:.0%} of a copy's rate")
    emit("layouts.slow", "Python", sum(share < GOOD_SHARE for share in shares), "count")
    emit("layouts.worst", "Python", 100 / min(shares), "%")
