"""The time from a kernel's text to its first result, beside CuPy, and the variants that shapes cause."""

import os
import random
import tempfile
import time
from typing import Any
from unittest import mock

import numpy as np

import spry_ctypes as spry

from . import gpu, workloads
from .steps import record
from .timing import Contender, case, emit, installed, require_close, setting
from .trial import Trial
from .variants import count_variants

ROUNDS = 3


def first_launch(name: str, dtype: str, cupy: Any) -> None:
    values = np.random.default_rng(1).random(2048)
    host = (values.view(np.complex128) if dtype == "complex64" else values).astype(dtype)
    x, y = gpu.STREAM.from_numpy(host), gpu.STREAM.from_numpy(np.full_like(host, np.nan))
    arrays = [cupy.asarray(host), cupy.asarray(host)] if cupy else []
    times: dict[str, list[float]] = {}

    def compile_in_both(constant: float) -> None:
        text = "T x", "T y", f"y = x * x + T({constant:.9f}f)"
        contenders: dict[str, Contender] = {"C": gpu.by_spry(lambda: gpu.STREAM.launch(spry.Kernel(*text), x, y))}
        if cupy:
            contenders["CuPy"] = gpu.by_peer(lambda: cupy.ElementwiseKernel(*text, "first")(*arrays))
        for by, contender in contenders.items():
            times.setdefault(by, []).append(contender.seconds(1))
        require_close(gpu.STREAM.to_numpy(y).astype(np.complex128), host.astype(np.complex128) ** 2 + constant, 2e-3)

    # An unseeded constant makes text that no cache has seen, the driver's included.
    for _ in range(1 + ROUNDS):
        compile_in_both(random.SystemRandom().uniform(1, 2))
    for by, samples in times.items():
        emit(name, by, float(np.median(samples[1:])) * 1e3, "ms")  # the first may also load the compiler


def first_recording(name: str, work: workloads.Workload) -> None:
    trial, times = Trial(name, gpu, work.formula), []
    buffers = [gpu.share(array) for array in (*trial.inputs, trial.out)]
    for _ in range(ROUNDS):
        # A new flag gets past spry's caches. NVRTC's own, from 12.9 on, would see that the code is the same.
        with setting("cuda.flags", f"-DUNSEEN={random.SystemRandom().getrandbits(60)} --no-cache"):
            start = time.perf_counter()
            record(gpu.STREAM, work.recipe, *buffers)
            times.append(time.perf_counter() - start)
    emit(name, "Python", float(np.median(times)) * 1e3, "ms")


def run() -> None:
    with tempfile.TemporaryDirectory() as folder, setting("cache.dir", folder):
        with mock.patch.dict(os.environ, CUPY_CACHE_DIR=os.path.join(folder, "cupy")):
            for dtype in ("float32", "float16", "complex64"):
                with case(f"compile.{dtype}") as name:
                    first_launch(name, dtype, installed("cupy"))
        for work in workloads.scoreboard(1):
            if work.case in workloads.TIMED_COMPILES:
                with case(f"compile.{work.case}") as name:
                    first_recording(name, work)
    count_variants(gpu.DEVICE)
