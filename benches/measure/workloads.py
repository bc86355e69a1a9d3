"""The scoreboard's workloads. Each is written twice with one algorithm: as spry's steps, and as the peers' formula.

To add one, write a function like these and name it in `scoreboard`. The report takes its rows from there.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .formula import Formula, Random, power
from .steps import Recipe, Steps

if TYPE_CHECKING:  # a report on saved runs takes its labels from here, and has no binding
    import spry_ctypes as spry
    from spry_ctypes import Buffer

CPU_DIVISOR = 16  # the CPU gets this share of the rows of each large workload
TIMED_COMPILES = ("softmax.large", "rounds", "stencil", "fir", "filter.complex", "filter.real", "power")


@dataclass(frozen=True)
class Workload:
    case: str
    label: str
    recipe: Recipe
    formula: Formula


def hann(length: int) -> spry.Array:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def softmax(case: str, rows: int, columns: int, is_small: bool = False) -> Workload:
    def recipe(s: Steps, x: Buffer, out: Buffer) -> None:
        e = s.map("exp(x - top)", x=x, top=s.reduce("max", x, [1]))
        s.map("e / total", e=e, total=s.reduce("sum", e, [1]), out=out)

    def portable(xp: Any, x: Any) -> Any:
        e = xp.exp(x - x.max(1, keepdims=True))
        return e / e.sum(1, keepdims=True)

    formula = Formula(
        [Random((rows, columns))],
        portable,
        torch=lambda torch, x: torch.softmax(x, 1),
        jax=lambda jax, x: jax.nn.softmax(x, 1),
        is_small=is_small,
    )
    return Workload(case, f"Softmax, {rows} x {columns}", recipe, formula)


def layer_norm(rows: int, width: int = 768) -> Workload:
    def recipe(s: Steps, x: Buffer, gain: Buffer, bias: Buffer, out: Buffer) -> None:
        total = s.reduce("sum", x, [1])
        centred = f"(x - total / {width})"
        squares = s.reduce("sum", s.map(f"{centred} * {centred}", x=x, total=total), [1])
        scaled = s.map(f"{centred} * rsqrt(squares / {width} + 1e-5f)", x=x, total=total, squares=squares)
        s.map("x * gain + bias", x=scaled, gain=gain, bias=bias, out=out)

    def portable(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
        centred = x - x.mean(1, keepdims=True)
        return centred * (1 / xp.sqrt((centred * centred).mean(1, keepdims=True) + 1e-5)) * gain + bias

    formula = Formula(
        [Random((rows, width), low=0), Random((width,)), Random((width,))],
        portable,
        torch=lambda torch, x, gain, bias: torch.nn.functional.layer_norm(x, (width,), gain, bias),
    )
    return Workload("layer_norm", f"Layer norm, {rows} x {width}", recipe, formula)


def normalising_rounds(rounds: int = 40, side: int = 64) -> Workload:
    def recipe(s: Steps, x: Buffer, out: Buffer) -> None:
        for number in range(1, rounds + 1):
            total = s.reduce("sum", s.map("x * x", x=x), [0, 1])
            x = s.map("x * rsqrt(total) + 0.01f", x=x, total=total, out=out if number == rounds else None)

    def iterate(rsqrt: Any, x: Any) -> Any:
        for _ in range(rounds):
            x = x * rsqrt((x * x).sum()) + 0.01
        return x

    formula = Formula(
        [Random((side, side))],
        lambda xp, x: iterate(lambda total: 1 / xp.sqrt(total), x),
        torch=lambda torch, x: iterate(torch.rsqrt, x),
        jax=lambda jax, x: iterate(jax.lax.rsqrt, x),
        is_small=True,
    )
    return Workload("rounds", f"{rounds} rounds of x * rsqrt(sum(x * x)) + 0.01, {side} x {side}", recipe, formula)


def stencil(rows: int, columns: int = 8192) -> Workload:
    def recipe(s: Steps, x: Buffer, out: Buffer) -> None:
        corners = {"centre": (1, 1), "north": (0, 1), "south": (2, 1), "west": (1, 0), "east": (1, 2)}
        views = {name: x.view(out.shape, x.strides, row * columns + column) for name, (row, column) in corners.items()}
        s.map("0.2f * (centre + north + south + west + east)", "float32", out, **views)

    def portable(_: Any, x: Any) -> Any:
        return 0.2 * (x[1:-1, 1:-1] + x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:])

    formula = Formula([Random((rows, columns))], portable)
    return Workload("stencil", f"Five-point stencil, {rows} x {columns}", recipe, formula)


def least_distance(points: int, others: int = 8192) -> Workload:
    def recipe(s: Steps, a: Buffer, b: Buffer, out: Buffer) -> None:
        dx, dy, dz = (s.map("a - b", a=a.slice(1, k, k + 1), b=b.slice(1, k, k + 1).permute((1, 0))) for k in range(3))
        squares = s.map("dx * dx + dy * dy + dz * dz", dx=dx, dy=dy, dz=dz)
        s.map("sqrt(least)", least=s.reduce("min", squares, [1]).reshape(points), out=out)

    def portable(xp: Any, a: Any, b: Any) -> Any:
        dx, dy, dz = (a[:, k, None] - b[None, :, k] for k in range(3))
        return xp.sqrt(xp.amin(dx * dx + dy * dy + dz * dz, 1))

    formula = Formula([Random((points, 3)), Random((others, 3))], portable)
    return Workload("distance", f"Least distance from {points} points to {others}, in 3-D", recipe, formula)


def matrix_product(rows: int, side: int = 2048) -> Workload:
    def recipe(s: Steps, a: Buffer, b: Buffer, out: Buffer) -> None:
        s.array(formula.portable, a, b, out=out)

    formula = Formula([Random((rows, side)), Random((side, side))], lambda _, a, b: a @ b)
    return Workload("matmul", f"Matrix product, {rows} x {side} x {side}", recipe, formula)


def fir(count: int, taps: int = 127) -> Workload:
    def recipe(s: Steps, x: Buffer, h: Buffer, out: Buffer) -> None:
        s.reduce("sum", s.map("x * h", x=x.windows(0, taps, 1), h=h), [1], out)

    formula = Formula(
        [Random((count,)), Random((taps,))],
        lambda xp, x, h: xp.correlate(x, h, "valid"),
        torch=lambda torch, x, h: torch.nn.functional.conv1d(x[None, None], h[None, None])[0, 0],
    )
    return Workload("fir", f"FIR of {taps} taps on 2^{count.bit_length() - 1}", recipe, formula)


def byte_counts(count: int) -> Workload:
    def recipe(s: Steps, x: Buffer, out: Buffer) -> None:
        s.array(formula.portable, x, out=out)

    formula = Formula(
        [Random((count,), "uint8")],
        lambda xp, x: xp.bincount(x, minlength=256),
        jax=lambda jax, x: jax.numpy.bincount(x.astype("int32"), length=256),
        tolerance=0,
    )
    return Workload("counts", f"Counts of 2^{count.bit_length() - 1} bytes", recipe, formula)


def spectral_filter(case: str, forward: str, x: Random) -> Workload:
    """`forward` is NumPy's name for the transform of each item along the first axis."""
    batch, *lengths = x.shape
    axes = list(range(1, len(x.shape)))

    def recipe(s: Steps, x: Buffer, h: Buffer, out: Buffer) -> None:
        s.ifft(s.map("z * h", "complex64", z=s.fft(x, axes), h=h), out, axes)

    def portable(xp: Any, x: Any, h: Any) -> Any:
        return getattr(xp.fft, "i" + forward)(getattr(xp.fft, forward)(x) * h)

    # A real filter's response is real in the first and last bins. cuFFT's real inverse is undefined otherwise.
    taps = np.random.default_rng(1).random(lengths) - 0.5
    response = np.ascontiguousarray(getattr(np.fft, forward)(taps, norm="ortho"), np.complex64)
    label = f"i{forward}({forward}(x) * h), {batch} of {' x '.join(map(str, lengths))}"
    return Workload(case, label, recipe, Formula([x, response], portable))


def power_spectrum(frames: int, length: int = 400) -> Workload:
    def recipe(s: Steps, x: Buffer, window: Buffer, out: Buffer) -> None:
        s.map("norm(z)", z=s.fft(s.map("x * w", x=x, w=window)), out=out)

    formula = Formula([Random((frames, length)), hann(length)], lambda xp, x, window: power(xp.fft.rfft(x * window)))
    return Workload("power", f"Windowed power spectrum, {frames} x {length}", recipe, formula)


def spectrogram(frames: int, is_small: bool = False, length: int = 1024) -> Workload:
    def recipe(s: Steps, x: Buffer, window: Buffer, out: Buffer) -> None:
        spectrum = s.fft(s.map("x * w", x=x, w=window))
        s.map("10 * log10(p + 1e-10f)", p=s.map("norm(z)", z=spectrum), out=out)

    formula = Formula(
        [Random((frames, length)), hann(length)],
        lambda xp, x, window: 10 * xp.log10(power(xp.fft.rfft(x * window)) + 1e-10),
        is_small=is_small,
        with_cupy=True,
        # In decibels, rounding in a nearly empty bin looks large.
        compared_as=lambda decibels: 10 ** (decibels / 20),
    )
    return Workload(f"spectrogram.{frames}", f"Spectrogram in dB, {frames} x {length}", recipe, formula)


@functools.cache
def scoreboard(divisor: int) -> list[Workload]:
    """`divisor` divides the rows of each large workload."""
    return [
        softmax("softmax.large", 16384 // divisor, 4096),
        softmax("softmax.small", 32, 1000, is_small=True),
        layer_norm(65536 // divisor),
        normalising_rounds(),
        stencil(8192 // divisor),
        least_distance(16384 // divisor),
        matrix_product(2048 // divisor),
        fir(2**24 // divisor),
        byte_counts(2**26 // divisor),
        spectral_filter("filter.complex", "fft", Random((8192 // divisor, 4096), "complex64")),
        spectral_filter("filter.real", "rfft", Random((32768 // divisor, 2048))),
        spectral_filter("filter.2d", "fft2", Random((256 // divisor, 256, 256), "complex64")),
        power_spectrum(131072 // divisor),
        spectrogram(65536 // divisor),
        spectrogram(16, is_small=True),
    ]
