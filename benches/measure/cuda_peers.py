"""PyTorch, CuPy and JAX on the small work whose spry side is timed from C and Go."""

from typing import Any

import numpy as np
import torch

from . import gpu, peers, spectrogram
from .peers import cupy, jax
from .timing import Contender, case, compare, compare_latency

CHAIN = 100


def compare_with_latency(name: str, contenders: dict[str, Contender]) -> None:
    compare(name, contenders)
    compare_latency(name, contenders)


def define_add() -> Any:
    return cupy.ElementwiseKernel("float32 x, float32 s", "float32 y", "y = x + s", "add_scalar")


def launches(name: str) -> None:
    x, y = gpu.random(1), gpu.random(1)
    contenders = peers.contenders(lambda _, x: x + 1, x)
    # These two can also write into an output that exists, as spry does.
    contenders["PyTorch"] = gpu.by_peer(lambda: torch.add(x, 1, out=y))
    if cupy:
        add, source, destination = define_add(), cupy.from_dlpack(x), cupy.from_dlpack(y)
        contenders["CuPy"] = gpu.by_peer(lambda: add(source, 1, destination))
        compare("launch.define", {"CuPy": gpu.by_peer(lambda: define_add()(source, 1, destination))})
    compare_with_latency(name, contenders)


def chain(name: str) -> None:
    def steps(arrays: Any, x: Any) -> Any:
        for _ in range(CHAIN):
            x = jax.lax.optimization_barrier(x + 1) if jax and arrays is jax.numpy else x + 1
        return x

    contenders = peers.contenders(steps, gpu.random(32))
    for contender in contenders.values():
        contender.parts = CHAIN
    compare_with_latency(name, contenders)


def round_trip(name: str, count: int) -> None:
    host = np.random.default_rng(1).random(count, np.float32)
    tensor = torch.from_numpy(host)
    contenders = {"PyTorch": Contender(lambda: (tensor.to(gpu.DEVICE) + 1).cpu())}
    if cupy:
        add = define_add()
        contenders["CuPy"] = Contender(lambda: add(cupy.asarray(host), 1).get())
    if jax:
        compiled = jax.jit(lambda x: x + 1)
        contenders["jax.jit"] = Contender(lambda: np.asarray(compiled(host)))
    (compare_with_latency if count == 1 else compare)(name, contenders)


def allocation(name: str) -> None:
    device = torch.device(gpu.DEVICE)
    contenders = {"PyTorch": Contender(lambda: torch.empty(1024, device=device))}
    if cupy:
        contenders["CuPy"] = Contender(lambda: cupy.empty(1024, np.float32))
    compare(name, contenders)


def small_fft(name: str) -> None:
    compare(name, peers.contenders(lambda xp, x: xp.fft.fft(x), gpu.random(1024, dtype=torch.complex64)))


def small_spectrogram(name: str) -> None:
    frames, window = gpu.random(16, spectrogram.LENGTH), torch.hann_window(spectrogram.LENGTH, device=gpu.DEVICE)
    contenders = peers.contenders(lambda xp, *arrays: spectrogram.with_peer(xp, xp.fft, *arrays), frames, window)
    compare_with_latency(name, contenders)


def log_mel(name: str) -> None:
    """The filters' values do not change the time of a dense product."""
    samples, filters = gpu.random(480_000) - 0.5, gpu.random(80, 201)
    window, on_host = torch.hann_window(400, device=gpu.DEVICE), samples.cpu()

    def features(sound: Any) -> Any:
        power = torch.stft(sound, 400, 160, window=window, return_complex=True)[:, :-1].abs() ** 2
        level = (filters @ power).clamp(min=1e-10).log10()
        return (torch.maximum(level, level.max() - 8) + 4) / 4

    compare(name, {"PyTorch": gpu.by_peer(lambda: features(samples))})
    compare(name + ".host", {"PyTorch": Contender(lambda: features(on_host.to(gpu.DEVICE)).cpu())})


def run() -> None:
    for name, benchmark in {
        "launch.repeat": launches,
        "chain": chain,
        "allocate": allocation,
        "fft.1024": small_fft,
        "spectrogram.16": small_spectrogram,
        "logmel": log_mel,
    }.items():
        with case(f"{name} by peers"):
            benchmark(name)
    for count in (1, 1024):
        with case(f"roundtrip.{4 * count} by peers"):
            round_trip(f"roundtrip.{4 * count}", count)
