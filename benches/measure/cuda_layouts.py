"""z = a + b in each layout, and an image's change of layout, beside a copy and the peers."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

import spry_ctypes as spry

from . import gpu
from .formula import Formula, Random
from .timing import case, installed
from .trial import Trial

SIDE = 8192


@dataclass(frozen=True)
class Add:
    """JAX has no views, so the operands are made from contiguous arrays inside each formula."""

    a: Random
    b: Random
    views: Callable[[Any, Any, Any], tuple[Any, Any]] = lambda _, a, b: (a, b)

    @property
    def formula(self) -> Formula:
        views = self.views
        return Formula(
            [self.a, self.b],
            lambda xp, a, b: xp.add(*views(xp, a, b)),
            torch=lambda torch, a, b: torch.add(*views(torch, a, b)).contiguous(),
            tolerance=1e-7 if self.a.dtype == "float32" else 0,
        )


def layouts(dtype: str, rows: int, columns: int) -> dict[str, Add]:
    def array(*shape: int) -> Random:
        return Random(shape, dtype)

    matrix, flat = array(rows, columns), array(rows * columns)
    adds = {
        "contiguous": Add(matrix, matrix),
        "row": Add(matrix, array(columns)),
        "column": Add(matrix, array(rows, 1)),
        "transposed": Add(matrix, array(columns, rows), lambda _, a, b: (a, b.T)),
    }
    if rows == columns:
        adds["offset"] = Add(flat, flat, lambda _, a, b: (a[1:], b[:-1]))
        adds["nhwc"] = Add(
            array(rows * columns >> 20, 64, 128, 128), array(64), lambda xp, a, b: (xp.moveaxis(a, 1, 3), b)
        )
    return adds


ADDS = {
    f"{family}.{dtype}.{layout}": add
    for family, shape in (("add", (SIDE, SIDE)), ("odd", (SIDE - 1, SIDE + 1)))
    for dtype in ("float32", "float16", "uint8")
    for layout, add in layouts(dtype, *shape).items()
}
FORMULAS = {name: add.formula for name, add in ADDS.items()} | {
    "image": Formula(
        [Random((SIDE // 2, SIDE // 2, 3), "uint8")],
        lambda xp, pixels: xp.moveaxis(pixels, 2, 0) * (1 / 255),
        torch=lambda _, pixels: (pixels.permute(2, 0, 1) * (1 / 255)).contiguous(),
    )
}


def add(name: str) -> None:
    trial = Trial(name, gpu, FORMULAS[name])
    operands = (*ADDS[name].views(torch, *trial.inputs), trial.out)
    kernel, args = spry.Kernel("T a, T b", "T z", "z = a + b"), spry.Args(*map(gpu.share, operands))
    subject = trial.subject(lambda: gpu.STREAM.launch(kernel, args))
    # These two write into the output that exists, and so get its layout in one pass.
    own_forms = {"PyTorch": lambda: gpu.by_peer(functools.partial(torch.add, *operands[:2], out=trial.out))}
    if name.startswith("add") and (cupy := installed("cupy")):
        peer = cupy.ElementwiseKernel("T a, T b", "T z", "z = a + b", "add")
        own_forms["CuPy"] = lambda: gpu.by_peer(functools.partial(peer, *map(cupy.from_dlpack, operands)))
    gpu.compare_rates(name, {"C": subject} | trial.peers(own_forms), trial.bytes_moved, beside_copy=True)


def image(name: str) -> None:
    trial = Trial(name, gpu, FORMULAS[name])
    pixels, planes = trial.inputs[0].permute(2, 0, 1), trial.out
    kernel = spry.Kernel("uint8 x", "float32 y", "y = x * (1.0f / 255)")
    args = spry.Args(gpu.share(pixels), gpu.share(planes))
    subject = trial.subject(lambda: gpu.STREAM.launch(kernel, args))
    peers = trial.peers({"PyTorch": lambda: gpu.by_peer(lambda: torch.mul(pixels, 1 / 255, out=planes))})
    gpu.compare_rates(name, {"C": subject} | peers, trial.bytes_moved, beside_copy=True)


def run() -> None:
    for name in ADDS:
        with case(name):
            add(name)
    with case("image") as name:
        image(name)
