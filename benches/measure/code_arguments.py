"""The bytes of kernel arguments for three operands, read from code compiled for each vendor. Needs no GPU."""

import contextlib

import pytest

import spry_ctypes as spry
from generated_compilers import compile_cuda, compile_hip

from .timing import case, emit


def source_at_rank(dialect: str, rank: int) -> str:
    """One operand has its axes reversed, so that none coalesce."""
    stream, shape = spry.Stream("cpu"), [256 if rank == 2 else 2] * rank
    a, b, z = (stream.empty(shape, "float32") for _ in range(3))
    source = spry.Kernel("T a, T b", "T z", "z = a + b").source(dialect, a, b.permute(range(rank)[::-1]), z)
    variant = source.partition("\n")[0]
    if not {"index=32", f"rank={rank}"} <= set(variant.split()):
        raise ValueError(f"not the variant to measure: {variant}")
    return source


def run() -> None:
    for dialect, compile_source in (("cuda", compile_cuda), ("hip", compile_hip)):
        with contextlib.suppress(pytest.skip.Exception):  # the vendor's compiler is not installed
            for rank in (2, 16):
                with case(f"arguments.{dialect}.{rank}") as name:
                    emit(name, "C", compile_source(source_at_rank(dialect, rank)).argument_bytes, "bytes")
