"""Kernels, sums, a 2-D FFT and a program on one thread, beside NumPy, SciPy and plain C."""

from collections.abc import Callable
from typing import Any

import numpy as np

import spry_ctypes as spry

from . import c_loops, cpu, workloads
from .timing import Contender, case, compare, installed, require_close, setting
from .trial import Trial

COUNT = 16384
RANDOM = np.random.default_rng(1)


def random(*shape: int) -> spry.Array:
    return RANDOM.random(shape, np.float32)


def poisoned(stream: spry.Stream, like: spry.Array) -> spry.Buffer:
    return stream.from_numpy(np.full(like.shape, np.nan, like.dtype))


def elementwise(
    name: str, stream: spry.Stream, operation: str, with_numpy: Callable[..., Any], in_c: str | None = None
) -> None:
    """`in_c` names a plain loop in loops.c, which works on spry's own buffers."""
    a, b = random(COUNT), random(COUNT)
    z = poisoned(stream, a)
    args = spry.Args(stream.from_numpy(a), stream.from_numpy(b), z)
    contenders = {"C": c_loops.launches_in_turn(stream, [(spry.Kernel("T a, T b", "T z", operation), args)], 200)}
    if in_c:
        contenders["plain C"] = c_loops.plain_loop(in_c, args.values, 200)
    for contender in contenders.values():
        stream.fill(z, np.nan)
        contender.call()
        require_close(stream.to_numpy(z), with_numpy(a, b), 1e-6)
    compare(name, contenders | {"NumPy": Contender(lambda: with_numpy(a, b))}, rounds=21)


def transposed_add(name: str, stream: spry.Stream) -> None:
    a, b = random(4096, 4096), random(4096, 4096)
    out, z = np.empty_like(a), poisoned(stream, a)
    add = spry.Kernel("T a, T b", "T z", "z = a + b")
    args = spry.Args(stream.from_numpy(a), stream.from_numpy(b).permute((1, 0)), z)
    stream.launch(add, args)
    require_close(stream.to_numpy(z), a + b.T, 0)
    contenders = {"C": lambda: stream.launch(add, args), "NumPy": lambda: np.add(a, b.T, out=out)}
    compare(name, {by: Contender(call) for by, call in contenders.items()}, rounds=5)


def sum_over(name: str, stream: spry.Stream, a: spry.Array, x: spry.Buffer, axis: int | None) -> None:
    expected = a.sum(axis, np.float64)
    out = np.empty(expected.shape, np.float32)
    z = poisoned(stream, out)
    stream.sum(x, z, axis)
    require_close(stream.to_numpy(z), expected, 1e-5)
    compare(name, {"C": Contender(lambda: stream.sum(x, z, axis)), "NumPy": Contender(lambda: a.sum(axis, out=out))}, 5)


def fft_2d(name: str, stream: spry.Stream, fft: Any) -> None:
    a = random(1024, 2048).view(np.complex64) - np.complex64(0.5 + 0.5j)
    x, z = stream.from_numpy(a), poisoned(stream, a)
    stream.fft(x, z, None)
    require_close(stream.to_numpy(z), np.fft.fft2(a.astype(np.complex128)), 1e-6)
    peers = {"SciPy": Contender(lambda: fft.fft2(a))} if fft else {}
    compare(name, {"C": Contender(lambda: stream.fft(x, z, None))} | peers)


def recorded_spectrogram(name: str) -> None:
    work = workloads.spectrogram(4096)
    trial = Trial(name, cpu, work.formula)
    contenders = {"C": trial.recorded(work.recipe)}
    if cpu.with_scipy:
        contenders["NumPy+SciPy"] = Contender(lambda: work.formula.portable(cpu.with_scipy, *trial.inputs))
    compare(name, contenders)


def run() -> None:
    stream = cpu.STREAM
    fft = installed("scipy") and installed("scipy.fft")
    with setting("cpu.threads", 1):
        with case("polynomial") as name:
            elementwise(name, stream, "z = 2 * a + 3 * b * a", lambda a, b: 2 * a + 3 * b * a, "polynomial")
        with case("sin_exp") as name:
            elementwise(name, stream, "z = sin(a) * exp(b)", lambda a, b: np.sin(a) * np.exp(b))
        with case("transposed") as name:
            transposed_add(name, stream)
        for label, shape in {"square": (4096, 4096), "wide": (3, 1 << 20), "tall": (1 << 20, 3)}.items():
            a = random(*shape)
            x = stream.from_numpy(a)
            for axis in (None, 0, 1):
                with case(f"sum.{label}.{'all' if axis is None else axis}") as name:
                    sum_over(name, stream, a, x, axis)
        with case("fft.2d") as name:
            fft_2d(name, stream, fft)
        with case("spectrogram.4096") as name:
            recorded_spectrogram(name)
