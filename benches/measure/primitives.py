"""The primitives' cases. Each has spry's plain call, and the same work for each peer that has it.

A function is handed its library and then the inputs. SciPy's stands for CuPy's too, which has the same names.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .formula import Function

CPU_DIVISOR = 16  # the CPU gets this share of each case's elements
TAPS = np.random.default_rng(1).standard_normal(127, "float32")
SECTIONS = np.array([[0.2, 0.4, 0.2, 1, -0.5, 0.3]] * 2, "float32")


@dataclass(frozen=True)
class Input:
    """Floats are standard normal, unless `is_dominant` adds to their diagonals. Integers are even below `top`."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    top: int = 0
    is_dominant: bool = False


@dataclass(frozen=True)
class Primitive:
    case: str
    label: str
    target: float
    """On a GPU, spry's speed is at least this times that of the best peer, or of a copy if `is_beside_copy`."""
    inputs: Sequence[Input | Any]
    spry: Function
    torch: Function | None = None
    numpy: Function | None = None
    """It takes NumPy or CuPy, with SciPy's `signal` and `ndimage` or CuPy's as attributes."""
    cpu_target: float = 1
    is_beside_copy: bool = False
    is_in_cupy: bool = True
    tolerance: float = 1e-4
    compared_as: Function = lambda result: result


def named(*shape: int) -> str:
    powers = len(shape) == 1 and shape[0].bit_count() == 1
    return f"2^{shape[0].bit_length() - 1}" if powers else " x ".join(map(str, shape))


def scans(long: int, side: int) -> Iterator[Primitive]:
    def running(case: str, label: str, target: float, shape: tuple[int, ...], axis: int) -> Primitive:
        return Primitive(
            case, label, target, [Input(shape)], lambda xp, x: xp.cumulative_sum(x, axis),
            lambda _, x: x.cumsum(axis), lambda _, x: x.cumsum(axis), is_beside_copy=len(shape) > 1, tolerance=1e-3,
        )  # fmt: skip

    yield running("cumsum", f"running sum of {named(long)}", 1.1, (long,), 0)
    for axis in 0, 1:
        yield running(f"cumsum.{axis}", f"running sum of {named(side, side)}, axis {axis}", 0.7, (side, side), axis)
    inputs = [Input((long,)), Input((long,), "bool", 2)]
    masked: Function = lambda _, x, mask: x[mask]  # noqa: E731
    yield Primitive("select", f"half of {named(long)} by a mask", 1.8, inputs, masked, masked, masked)


def orders(long: int, rows: int, width: int, scores: tuple[int, int]) -> Iterator[Primitive]:
    vector, matrix = [Input((long,))], [Input((rows, width))]
    in_order: Function = lambda xp, x: xp.sort(x)  # noqa: E731
    sorts: tuple[Function, Function, Function] = in_order, lambda _, x: x.sort().values, in_order
    yield Primitive("sort", f"sort of {named(long)}", 0.8, vector, *sorts, cpu_target=0.5)
    yield Primitive(
        "argsort", f"stable argsort of {named(long)}", 0.8, vector, lambda xp, x: xp.argsort(x),
        lambda _, x: x.argsort(stable=True), lambda xp, x: xp.argsort(x, kind="stable"), cpu_target=0.5,
    )  # fmt: skip
    yield Primitive("sort.rows", f"sort of {rows} rows of {width}", 1.3, matrix, *sorts, cpu_target=0.5)
    # PyTorch gives the lower of two middle elements.
    yield Primitive(
        "median", "their median", 3, matrix, lambda xp, x: xp.median(x, 1), lambda _, x: x.median(1).values,
        lambda xp, x: xp.median(x, 1), tolerance=0.1,
    )  # fmt: skip
    for k in 10, 100:
        yield Primitive(
            f"top.{k}", f"top {k} of {scores[0]} rows of {scores[1]}", 2, [Input(scores)],
            lambda xp, x, k=k: xp.top_k(x, k).values, lambda _, x, k=k: x.topk(k).values,
            lambda xp, x, k=k: greatest(xp, x, k), is_in_cupy=False,
        )  # fmt: skip


def greatest(xp: Any, x: Any, k: int) -> Any:
    """It finds the positions too, as the others do."""
    return xp.sort(xp.take_along_axis(x, xp.argpartition(x, -k)[:, -k:], 1))[:, ::-1]


def indexings(long: int, rows: int, width: int) -> Iterator[Primitive]:
    indexed: Function = lambda _, x, order: x[order]  # noqa: E731
    inputs = [Input((rows, width)), Input((rows,), "int64", rows)]
    yield Primitive("take", f"take {rows} rows of {width}", 0.95, inputs, indexed, indexed, indexed)

    def sum_by_keys(xp: Any, keys: Any, x: Any) -> Any:
        sums = xp.zeros(1000, dtype=x.dtype)
        xp.scatter(sums, keys, x, "add")
        return sums

    inputs = [Input((long,), "int64", 1000), Input((long,))]
    yield Primitive(
        "scatter", f"sum of {named(long)} by 1000 keys", 8, inputs, sum_by_keys,
        lambda _, keys, x: x.new_zeros(1000).index_add_(0, keys, x), lambda xp, keys, x: xp.bincount(keys, x),
    )  # fmt: skip
    histogram: Function = lambda xp, x: xp.histogram(x, 256, (-4, 4))[0]  # noqa: E731
    label = f"histogram of {named(long)}, 256 bins"
    yield Primitive("histogram", label, 2, [Input((long,))], histogram, lambda _, x: x.histc(256, -4, 4), histogram)
    counts: Function = lambda xp, x: xp.bincount(x, minlength=256)  # noqa: E731
    inputs = [Input((long,), "uint8", 256)]
    yield Primitive("bincount", f"counts of {named(long)} bytes", 5, inputs, counts, counts, counts)


def draws(long: int) -> Iterator[Primitive]:
    generators: dict[int, Any] = {}

    def kept(library: Any, make: Function) -> Any:
        if id(library) not in generators:
            generators[id(library)] = make(1)
        return generators[id(library)]

    yield Primitive(
        "normal", f"{named(long)} normal numbers", 0.9, [],
        lambda xp: xp.random.normal(kept(xp, xp.random.state), long, dtype=xp.float32),
        lambda torch: torch.randn(long, device="cuda"),
        lambda xp: kept(xp, xp.random.default_rng).standard_normal(long, dtype="float32"),
        tolerance=0.01, compared_as=lambda x: (x * x).mean(),
    )  # fmt: skip


def products(side: int, batch: int, is_cpu: bool) -> Iterator[Primitive]:
    def product(case: str, label: str, target: float, inputs: list[Input], text: Function) -> Primitive:
        return Primitive(case, label, target, inputs, text, text, text, tolerance=1e-3)

    forms: dict[str, Function] = {"a @ b": lambda _, a, b: a @ b}
    if is_cpu:
        forms |= {"a.T @ b": lambda _, a, b: a.T @ b, "a @ b.T": lambda _, a, b: a @ b.T}
    for dtype in ["float32"] if is_cpu else ["float32", "float16"]:
        for number, (form, text) in enumerate(forms.items()):
            inputs, label = [Input((side, side), dtype)] * 2, f"{form}, {side}^3 in {dtype}"
            yield replace(product(f"matmul.{dtype}.{number}", label, 0.97, inputs, text), cpu_target=0.8)
    small = Input((batch, 8, 8))
    yield product("matmul.small", f"{named(batch)} products of 8 x 8", 4, [small] * 2, forms["a @ b"])
    inputs = [replace(small, is_dominant=True), small]
    yield product("solve", f"{named(batch)} solves of 8 x 8", 2, inputs, lambda xp, a, b: xp.linalg.solve(a, b))


def filters(long: int, side: int) -> Iterator[Primitive]:
    def by_torch(down: int, padding: int) -> Function:
        return lambda torch, x, h: torch.nn.functional.conv1d(x[None, None], h[None, None], None, down, padding)[0, 0]

    # PyTorch correlates, so taps that read alike both ways serve all.
    inputs, valid = [Input((long,)), TAPS + TAPS[::-1]], long - 126
    yield Primitive(
        "fir", f"FIR of 127 taps on {named(long)}", 4, inputs, lambda xp, x, h: xp.signal.convolve(x, h, "valid"),
        by_torch(1, 0),
        lambda xp, x, h: xp.convolve(x, h, "valid") if xp.is_host else xp.signal.upfirdn(h, x)[126:][:valid],
    )  # fmt: skip
    decimated: Function = lambda xp, x, h: xp.signal.upfirdn(h, x, 1, 8)  # noqa: E731
    yield Primitive("fir.down", "the same, keeping one in 8", 4, inputs, decimated, by_torch(8, 126), decimated)
    biquads: Function = lambda xp, x, sections: xp.signal.sosfilt(sections, x)  # noqa: E731
    yield Primitive("biquads", f"two biquads on {named(long)}", 15, [Input((long,)), SECTIONS], biquads, None, biquads)
    blur: Function = lambda xp, x: xp.ndimage.gaussian_filter(x, 2)  # noqa: E731
    yield Primitive(
        "blur", f"Gaussian blur of {named(side, side)}, sigma 2", 8, [Input((side, side))], blur, None, blur
    )


def cases(divisor: int, is_odd: bool = False) -> list[Primitive]:
    """With `is_odd`, each size is a little off its power of two."""
    off, is_cpu = int(is_odd), divisor > 1
    long, side = 2**26 // divisor + 3 * off, 8192 // math.isqrt(divisor) - off
    rows, width, part = 65536 // divisor + off, 1024 - off, 2**24 // divisor + 3 * off
    found = [
        *scans(long, side), *orders(part, rows, width, (64 // math.isqrt(divisor) - off, 100_000 + off)),
        *indexings(long, rows, width), *draws(long),
        *products((1024 if is_cpu else 8192) - off, 2**18 // divisor + off, is_cpu), *filters(part, side),
    ]  # fmt: skip
    return [replace(each, case="primitive." + each.case + ".odd" * off) for each in found]
