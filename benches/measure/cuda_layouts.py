"""z = a + b in each layout, beside a copy, PyTorch and CuPy."""

from typing import Any

import torch

import spry_ctypes as spry

from . import gpu
from .timing import case, installed

SIDE = 8192


def operands(dtype: Any, rows: int, columns: int) -> dict[str, tuple[Any, Any, Any]]:
    a, b = ((gpu.random(rows, columns) * 100).to(dtype) for _ in range(2))
    z = torch.empty_like(a)
    layouts = {
        "contiguous": (a, b, z),
        "row": (a, b[0], z),
        "column": (a, b[:, :1].contiguous(), z),
        "transposed": (a, b.view(columns, rows).T, z),
    }
    if rows == columns:
        layouts["offset"] = (a.view(-1)[1:], b.view(-1)[:-1], z.view(-1)[:-1])
        layouts["nhwc"] = (a.view(-1, 64, 128, 128).permute(0, 2, 3, 1), b[0, :64], z.view(-1, 128, 128, 64))
    return layouts


def add(name: str, a: Any, b: Any, z: Any, cupy: Any) -> None:
    kernel, args = spry.Kernel("T a, T b", "T z", "z = a + b"), spry.Args(*map(gpu.share, (a, b, z)))
    subject = gpu.by_spry(lambda: gpu.STREAM.launch(kernel, args))
    gpu.run_on_poison(subject, z)
    if not torch.equal(z, a + b):
        raise ValueError("wrong result")
    contenders = {"C": subject, "PyTorch": gpu.by_peer(lambda: torch.add(a, b, out=z))}
    if cupy:
        peer = cupy.ElementwiseKernel("T a, T b", "T z", "z = a + b", "add")
        arrays = [cupy.from_dlpack(tensor) for tensor in (a, b, z)]
        contenders["CuPy"] = gpu.by_peer(lambda: peer(*arrays))
    gpu.compare_rates(name, contenders, a.nbytes + b.nbytes + z.nbytes, beside_copy=True)


def image(name: str) -> None:
    side = SIDE // 2
    pixels = (gpu.random(side, side, 3) * 254).to(torch.uint8).permute(2, 0, 1)
    planes = torch.empty(3, side, side, device=gpu.DEVICE)
    kernel = spry.Kernel("uint8 x", "float32 y", "y = x * (1.0f / 255)")
    args = spry.Args(gpu.share(pixels), gpu.share(planes))
    subject = gpu.by_spry(lambda: gpu.STREAM.launch(kernel, args))
    gpu.run_on_poison(subject, planes)
    if not torch.allclose(planes, pixels / 255):
        raise ValueError("wrong result")
    contenders = {"C": subject, "PyTorch": gpu.by_peer(lambda: torch.mul(pixels, 1 / 255, out=planes))}
    gpu.compare_rates(name, contenders, pixels.nbytes + planes.nbytes, beside_copy=True)


def run() -> None:
    for family, shape, cupy in (("add", (SIDE, SIDE), installed("cupy")), ("odd", (SIDE - 1, SIDE + 1), None)):
        for dtype in ("float32", "float16", "uint8"):
            for layout, (a, b, z) in operands(getattr(torch, dtype), *shape).items():
                with case(f"{family}.{dtype}.{layout}") as name:
                    add(name, a, b, z, cupy)
    with case("image") as name:
        image(name)
