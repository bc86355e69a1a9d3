"""The first softmax of a process whose caches are all empty. Its clock starts once the input is on the GPU."""

import os
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np

from .timing import case, emit, is_wanted, require_close

CACHES = ("SPRY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH")


def softmax(xp: Any, x: Any) -> Any:
    greatest = xp.amax if hasattr(xp, "amax") else xp.max
    powers = xp.exp(x - greatest(x, -1, keepdims=True))
    return powers / xp.sum(powers, -1, keepdims=True)


def first_call_seconds(by: str) -> float:
    xp = __import__("torch" if by == "torch.compile" else "spry_array")
    host = np.random.default_rng(1).random((256, 1024), np.float32)
    x = xp.asarray(host, device="cuda:0")
    start = time.perf_counter()
    result = xp.compile(lambda x: softmax(xp, x))(x)
    on_host = np.asarray(result.cpu() if by == "torch.compile" else result)
    seconds = time.perf_counter() - start
    require_close(on_host, softmax(np, host), 1e-5)
    return seconds


def run() -> None:
    for by in filter(is_wanted, ("Python", "torch.compile")):
        with case("function.first") as name, tempfile.TemporaryDirectory() as folder:
            environment = {**os.environ, **{cache: os.path.join(folder, cache) for cache in CACHES}}
            environment.pop("TORCHINDUCTOR_COMPILE_THREADS", None)
            seconds = subprocess.check_output([sys.executable, "-m", __name__, by], env=environment)
            emit(name, by, float(seconds) * 1e3, "ms")


if __name__ == "__main__":
    print(first_call_seconds(sys.argv[1]))
