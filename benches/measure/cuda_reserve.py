"""Peak reserved memory over 100,000 allocations and frees of 1 KiB to 64 MiB, beside PyTorch's allocator."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import spry_ctypes as spry

from . import gpu
from .timing import ALONE, case, emit

ALLOCATIONS, LIVE = 100_000, 256
MIB = 1 << 20


def replay(allocate: Callable[[int], Any]) -> int:
    """Each allocation replaces a random one of those that are live. Returns the most bytes ever live."""
    random = np.random.default_rng(1)
    sizes = (2 ** random.uniform(10, 26, ALLOCATIONS)).astype(int).tolist()
    blocks, held = [None] * LIVE, [0] * LIVE
    live = peak = 0
    for slot, size in zip(random.integers(LIVE, size=ALLOCATIONS).tolist(), sizes, strict=True):
        blocks[slot] = None
        blocks[slot] = allocate(size)
        live += size - held[slot]
        held[slot], peak = size, max(peak, live)
    return peak


def run() -> None:
    with case("reserved") as name:
        spry.memory_trim(gpu.DEVICE)
        live = replay(lambda size: gpu.STREAM.empty(size, "uint8"))
        reserved = spry.stat(f"memory.bytes_reserved_peak@{gpu.DEVICE}")
        if reserved < live:
            raise ValueError(f"{reserved} bytes reserved cannot hold the {live} that were live")
        emit(name, "C", reserved / MIB, "MiB")
        emit(name, "live", live / MIB, "MiB")
        spry.memory_trim(gpu.DEVICE)
        if ALONE:
            return

        device = torch.device(gpu.DEVICE)
        torch.cuda.init()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        replay(lambda size: torch.empty(size, dtype=torch.uint8, device=device))
        emit(name, "PyTorch", torch.cuda.max_memory_reserved() / MIB, "MiB")
        torch.cuda.empty_cache()
