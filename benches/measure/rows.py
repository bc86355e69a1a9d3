"""Softmax and layer norm as array code, on short and long rows. Like the peers' own, they compute in float32."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .formula import Formula, Function, Random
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
