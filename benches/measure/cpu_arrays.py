"""Kernels, sums, a 2-D FFT and a program on one thread, beside NumPy and SciPy."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

import spry_ctypes as spry

from . import spectrogram
from .timing import Contender, case, compare, installed, require_close, setting

RANDOM = np.random.default_rng(1)


def random(*shape: int) -> spry.Array:
    return RANDOM.random(shape, np.float32)


def poisoned(stream: spry.Stream, like: spry.Array) -> spry.Buffer:
    return stream.from_numpy(np.full(like.shape, np.nan, like.dtype))


def launched_from_c(stream: spry.Stream, kernel: spry.Kernel, args: spry.Args, times: int) -> Contender:
    repeat = ctypes.CDLL("build/benches/librepeat.so").repeat_launch
    repeat.argtypes = [*spry.library().launch.argtypes, ctypes.c_size_t]
    repeat.restype, repeat.errcheck = ctypes.c_void_p, spry.library().launch.errcheck
    return Contender(lambda: repeat(stream, kernel, args.array, args.count, times), parts=times)


def elementwise(name: str, stream: spry.Stream, count: int, operation: str, with_numpy: Callable[..., Any]) -> None:
    """`with_numpy(a, b, z)` makes the call to time, so that no wrapper is timed with it."""
    a, b = random(count), random(count)
    peer = with_numpy(a, b, np.empty_like(a))
    z = poisoned(stream, a)
    args = spry.Args(stream.from_numpy(a), stream.from_numpy(b), z)
    subject = launched_from_c(stream, spry.Kernel("T a, T b", "T z", operation), args, 5000 if count == 1 else 200)
    subject.call()
    require_close(stream.to_numpy(z), peer(), 1e-6)
    compare(name, {"C": subject, "NumPy": Contender(peer)}, rounds=21)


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


def recorded_spectrogram(name: str, stream: spry.Stream, fft: Any) -> None:
    frames, window = random(4096, spectrogram.LENGTH) - 0.5, np.hanning(spectrogram.LENGTH + 1)[:-1].astype(np.float32)
    expected = spectrogram.with_peer(np, np.fft, frames, window)
    z = poisoned(stream, expected)
    program = spectrogram.record(stream, stream.from_numpy(frames), stream.from_numpy(window), z)
    stream.run(program)
    require_close(spectrogram.amplitudes(stream.to_numpy(z)), spectrogram.amplitudes(expected), 1e-5)
    peers = {"NumPy+SciPy": Contender(lambda: spectrogram.with_peer(np, fft, frames, window))} if fft else {}
    compare(name, {"C": Contender(lambda: stream.run(program))} | peers)


def run() -> None:
    stream = spry.Stream("cpu")
    fft = installed("scipy") and installed("scipy.fft")
    add = np.add
    with setting("cpu.threads", 1):
        with case("launch.one") as name:
            elementwise(name, stream, 1, "z = a + b", lambda a, b, z: lambda: add(a, b, out=z))
        with case("polynomial") as name:
            elementwise(name, stream, 16384, "z = 2 * a + 3 * b * a", lambda a, b, _: lambda: 2 * a + 3 * b * a)
        with case("sin_exp") as name:
            elementwise(name, stream, 16384, "z = sin(a) * exp(b)", lambda a, b, _: lambda: np.sin(a) * np.exp(b))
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
            recorded_spectrogram(name, stream, fft)
