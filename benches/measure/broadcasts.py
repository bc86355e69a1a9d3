"""Reductions over broadcast inputs, written as plain steps, beside the library call that does the same work."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from . import workloads
from .formula import Formula
from .steps import Steps
from .workloads import Workload

if TYPE_CHECKING:
    from spry_ctypes import Buffer


def product(case: str, label: str, expression: str, reduction: str) -> Workload:
    def recipe(s: Steps, a: Buffer, b: Buffer, out: Buffer) -> None:
        s.reduce(reduction, s.map(expression, a=a.reshape((*a.shape, 1)), b=b), [1], out)

    return replace(workloads.matrix_product(2048), case=case, label=label, recipe=recipe)


def min_plus_by_rows(torch: Any, a: Any, b: Any) -> Any:
    """A few rows at a time, since the whole intermediate would not fit."""
    return torch.cat([(rows[:, :, None] + b).amin(1) for rows in a.split(64)])


def cases() -> list[Workload]:
    plain = product("broadcast.product", "2048^3 product as a broadcast sum", "a * b", "sum")
    twin = product("broadcast.min_plus", "- with + and min", "a + b", "min")
    return [plain, replace(twin, formula=Formula(plain.formula.inputs, min_plus_by_rows))]
