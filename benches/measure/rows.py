"""Softmax and layer norm as array code, on short and long rows. Like the peers' own, they compute in float32.

Welch's method, which reduces over the rows of a transform, is here too.
"""

from __future__ import annotations

import importlib
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .formula import Formula, Function, Random, power
from .steps import Steps
from .workloads import Workload

if TYPE_CHECKING:
    from spry_ctypes import Buffer

ELEMENTS = 2**26
LENGTHS = (64, 1024, 32768)


def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


def layer_norm(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
    centred = x - xp.mean(x, axis=1, keepdims=True)
    return centred * (1 / xp.sqrt(xp.mean(centred * centred, axis=1, keepdims=True) + 1e-5)) * gain + bias


def workload(text: Function, by_torch: Function, vectors: int, dtype: str, length: int) -> Workload:
    def portable(xp: Any, x: Any, *others: Any) -> Any:
        return xp.astype(text(xp, xp.astype(x, xp.float32), *others), x.dtype)

    def recipe(s: Steps, *buffers: Buffer) -> None:
        s.array(portable, *buffers[:-1], out=buffers[-1])

    inputs = [Random((ELEMENTS // length, length), dtype), *[Random((length,), dtype)] * vectors]
    formula = Formula(inputs, portable, torch=by_torch)
    if dtype == "float16":
        formula = replace(formula, tolerance=2e-3, compared_as=lambda y: y.float())
    label = f"{text.__name__.replace('_', ' ')}, {dtype}, {ELEMENTS // length} x {length}"
    return Workload(f"rows.{text.__name__}.{dtype}.{length}", label, recipe, formula)


def cases(lengths: tuple[int, ...] = LENGTHS) -> list[Workload]:
    kinds: list[tuple[Function, Function, int]] = [
        (softmax, lambda torch, x: torch.softmax(x, 1), 0),
        (layer_norm, lambda torch, x, *others: torch.nn.functional.layer_norm(x, x.shape[1:], *others), 2),
    ]
    return [workload(*kind, dtype, length) for kind in kinds for dtype in ("float32", "float16") for length in lengths]


def welch(count: int, length: int) -> Workload:
    def by_signal(xp: Any, x: Any) -> Any:
        return xp.signal.welch(x, nperseg=length)[1]

    def recipe(s: Steps, x: Buffer, out: Buffer) -> None:
        s.array(by_signal, x, out=out)

    def by_torch(torch: Any, x: Any) -> Any:
        window, frames = torch.hann_window(length, device=x.device, dtype=x.dtype), x.unfold(0, length, length // 2)
        spectra = torch.fft.rfft((frames - frames.mean(1, keepdim=True)) * window)
        density = power(spectra).mean(0) / window.square().sum()
        return torch.cat([density[:1], 2 * density[1:-1], density[-1:]])

    def by_jax(jax: Any, x: Any) -> Any:
        return importlib.import_module("jax.scipy.signal").welch(x, nperseg=length)[1]

    formula = Formula([Random((count,))], by_signal, torch=by_torch, jax=by_jax)
    return Workload("welch", f"Welch on 2^{count.bit_length() - 1}, {length} points", recipe, formula)


WELCH = welch(2**24, 4096)
