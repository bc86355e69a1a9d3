"""Sums of float32, beside PyTorch."""

from typing import Any

import torch

from . import gpu
from .timing import case, require_close

SHAPES = {"square": (8192, 8192), "wide": (3, 1 << 24), "tall": (1 << 24, 3)}


def sum_over(name: str, a: Any, axis: int | None) -> None:
    axes = (0, 1) if axis is None else (axis,)
    expected = a.sum(axes, dtype=torch.float64)
    out = torch.empty_like(expected, dtype=torch.float32)
    x, z = gpu.share(a), gpu.share(out)
    subject = gpu.by_spry(lambda: gpu.STREAM.sum(x, z, axis))
    gpu.run_on_poison(subject, out)
    require_close(out, expected, 1e-5)
    peer = gpu.by_peer(lambda: torch.sum(a, axes, out=out))
    gpu.compare_rates(name, {"C": subject, "PyTorch": peer}, a.nbytes + out.nbytes)


def run() -> None:
    for label, shape in SHAPES.items():
        a = gpu.random(*shape)
        for axis in (None, 0, 1):
            with case(f"sum.{label}.{'all' if axis is None else axis}") as name:
                sum_over(name, a, axis)
