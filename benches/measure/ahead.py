"""Compiles the GPU groups' torch.compile and JAX peers into their caches on disk, a process for each core.

Usage: python -m measure.ahead GROUP...  A group lists what it will compile in `FORMULAS`.
"""

import importlib
import multiprocessing
import os
import sys
import threading
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

from .formula import Formula

MAX_WORKERS = 16  # each has a CUDA context and its own copy of the data
PEERS = ("jax.jit", "torch.compile")  # XLA tunes as it compiles, so it goes first, while the GPU is nearly idle


def formulas(groups: list[str]) -> dict[str, Formula]:
    modules = (importlib.import_module("measure." + group.replace("-", "_")) for group in groups)
    return {name: formula for module in modules for name, formula in getattr(module, "FORMULAS", {}).items()}


def formula_names(groups: list[str]) -> list[str]:
    return list(formulas(groups))


def compile_peer(groups: list[str], name: str, peer: str) -> None:
    """A peer that fails here fails again in its group, which reports it."""
    from . import gpu  # only the workers start CUDA

    start = time.monotonic()
    try:
        formula = formulas(groups)[name]
        if make := gpu.peers(formula, [gpu.make(recipe) for recipe in formula.inputs]).get(peer):
            make().seconds(1)
    except Exception:
        traceback.print_exc()
    print(f"compiled {name} for {peer} in {time.monotonic() - start:.1f} s", flush=True)


def end_with_parent() -> None:
    """A worker would otherwise wait for ever, once run.py has killed its parent for hanging."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    groups, workers = sys.argv[1:], min(len(os.sched_getaffinity(0)), MAX_WORKERS)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), end_with_parent) as pool:
        # Asking once for each worker starts them all now, so that their slow imports overlap.
        names, *_ = pool.map(formula_names, [groups] * workers)
        for job in [pool.submit(compile_peer, groups, name, peer) for peer in PEERS for name in names]:
            job.result()


if __name__ == "__main__":
    main()
