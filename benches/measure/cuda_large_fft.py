"""Batched complex64 transforms of 256 MiB, beside bare cuFFT and PyTorch."""

import contextlib
import ctypes as c
from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import gpu
from .timing import case, compare, require_close

SHAPES = {"1d": (32768, 1024), "2d": (32, 1024, 1024), "3d": (2, 256, 256, 256)}
CUFFT_C2C, CUFFT_FORWARD = 0x29, -1


def succeed(status: int) -> None:
    if status:
        raise RuntimeError(f"cuFFT returned {status}")


@contextlib.contextmanager
def bare_cufft(x: Any, z: Any) -> Iterator[Callable[[], None]]:
    """A call that transforms all axes but the first, on the default stream."""
    cufft = c.CDLL("libcufft.so.12" if int(torch.version.cuda.split(".")[0]) >= 13 else "libcufft.so.11")
    batch, *lengths = x.shape
    plan, rank = c.c_int(), len(lengths)
    succeed(
        cufft.cufftPlanMany(c.byref(plan), rank, (c.c_int * rank)(*lengths), None, 1, 0, None, 1, 0, CUFFT_C2C, batch)
    )
    source, destination = c.c_void_p(x.data_ptr()), c.c_void_p(z.data_ptr())
    try:
        yield lambda: succeed(cufft.cufftExecC2C(plan, source, destination, CUFFT_FORWARD))
    finally:
        cufft.cufftDestroy(plan)


def transform(name: str, shape: tuple[int, ...]) -> None:
    x = gpu.random(*shape, dtype=torch.complex64) - (0.5 + 0.5j)
    z, axes = torch.empty_like(x), tuple(range(1, len(shape)))
    source, destination = gpu.share(x), gpu.share(z)
    subject = gpu.by_spry(lambda: gpu.STREAM.fft(source, destination, axes))
    gpu.run_on_poison(subject, z)
    require_close(z, torch.fft.fftn(x, dim=axes), 1e-6)
    with bare_cufft(x, z) as bare:
        peers = {"cuFFT": gpu.by_peer(bare), "PyTorch": gpu.by_peer(lambda: torch.fft.fftn(x, dim=axes))}
        compare(name, {"C": subject} | peers, rounds=15)


def run() -> None:
    for label, shape in SHAPES.items():
        with case(f"fft.{label}") as name:
            transform(name, shape)
