"""Compiles the GPU groups' torch.compile and JAX peers into their caches on disk, a process for each core.

Usage: python -m measure.ahead GROUP...  A group lists what it will compile in `FORMULAS`, or has `REHEARSALS`: whole
benchmarks, which are run here for the caches that they fill.
"""

import contextlib
import importlib
import multiprocessing
import os
import sys
import threading
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from typing import Any

MAX_WORKERS = 16  # each has a CUDA context and its own copy of the data


def listed(groups: list[str], table: str) -> dict[str, Any]:
    modules = (importlib.import_module("measure." + group.replace("-", "_")) for group in groups)
    return {name: entry for module in modules for name, entry in getattr(module, table, {}).items()}


def names_listed(groups: list[str]) -> tuple[list[str], list[str]]:
    return list(listed(groups, "REHEARSALS")), list(listed(groups, "FORMULAS"))


def rehearse(groups: list[str], name: str) -> None:
    """Its figures go to the log alone."""
    with contextlib.redirect_stdout(sys.stderr):
        listed(groups, "REHEARSALS")[name]()
    print(f"rehearsed {name}", flush=True)


def compile_peer(groups: list[str], name: str, peer: str) -> None:
    """A peer that fails here fails again in its group, which reports it."""
    from . import gpu  # only the workers start CUDA

    start = time.monotonic()
    try:
        formula = listed(groups, "FORMULAS")[name]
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
        (rehearsals, formulas), *_ = pool.map(names_listed, [groups] * workers)
        # XLA tunes as it compiles, so it goes first, while the GPU is nearly idle.
        for job in [pool.submit(compile_peer, groups, name, "jax.jit") for name in formulas]:
            job.result()
        jobs = [pool.submit(rehearse, groups, name) for name in rehearsals]
        for job in jobs + [pool.submit(compile_peer, groups, name, "torch.compile") for name in formulas]:
            job.result()


if __name__ == "__main__":
    main()
