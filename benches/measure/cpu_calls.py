"""A warm launch on one element from C, beside NumPy's add from Python, and the peer of spry's own a + b."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import spry_ctypes as spry

from . import c_loops
from .timing import Contender, case, compare, require_close, setting

KERNELS, DTYPES = 100, ("float32", "float64", "int32")
LAUNCHES_PER_CALL = 6000


def compile_variant(launch: tuple[spry.Kernel, spry.Args]) -> None:
    spry.Stream("cpu").warm(*launch)
    sys.stdout.write("compiled a variant\n")  # run.py takes a long silence for a hang
    sys.stdout.flush()


def in_turn(name: str, kernel_count: int, dtypes: Sequence[str]) -> None:
    """Each launch differs from the one before in kernel and in dtype, and they cover every pair of the two."""
    stream = spry.Stream("cpu")
    kernels = [spry.Kernel("T a, T b", "T z", f"z = a + b + {k}" if k else "z = a + b") for k in range(kernel_count)]
    arguments = [spry.Args(*(stream.from_numpy(np.full(1, value, dtype)) for value in (3, 4, 0))) for dtype in dtypes]
    turns = range(kernel_count * len(dtypes))
    launches = [(kernels[turn % kernel_count], arguments[turn % len(dtypes)]) for turn in turns]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(compile_variant, launches))
    for turn, (kernel, args) in enumerate(launches):
        stream.fill(args.values[-1], 0)
        c_loops.launches_in_turn(stream, [(kernel, args)], 1).call()
        require_close(stream.to_numpy(args.values[-1]), np.array([7 + turn % kernel_count]), 0)

    add, (a, b, z) = np.add, (np.ones(1, np.float32) for _ in range(3))
    subject = c_loops.launches_in_turn(stream, launches, LAUNCHES_PER_CALL // len(launches))
    compare(name, {"C": subject, "NumPy": Contender(lambda: add(a, b, out=z))}, rounds=21)


def run() -> None:
    with setting("cpu.threads", 1):
        with case("launch.one") as name:
            in_turn(name, 1, DTYPES[:1])
        with case("launch.many") as name:
            in_turn(name, KERNELS, DTYPES)
    a, b = np.ones((2, 1024), np.float32)
    compare("array.add", {"NumPy": Contender(lambda: a + b)}, rounds=21)
