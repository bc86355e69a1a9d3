"""PyTorch, CuPy and JAX on the small work whose spry side is timed from C and Go."""

import functools
from typing import Any

import numpy as np
import torch

from . import gpu, jitted, logmel, workloads
from .formula import Formula, Random
from .timing import Contender, case, compare, compare_latency, installed
from .trial import Trial

cupy, jax = installed("cupy"), installed("jax")
CHAIN = 100


def chained(x: Any, barrier: Any = lambda x: x) -> Any:
    for _ in range(CHAIN):
        x = barrier(x + 1)
    return x


FORMULAS = {
    "launch.repeat": Formula([Random((1,), low=0)], lambda _, x: x + 1),
    "fft.1024": Formula([Random((1024,), "complex64")], lambda xp, x: xp.fft.fft(x), is_small=True, with_cupy=True),
    "spectrogram.16": workloads.spectrogram(16, is_small=True).formula,
} | {f"logmel, {bank}": formula for bank, formula in logmel.FORMULAS.items()}


def compare_with_latency(name: str, contenders: dict[str, Contender]) -> None:
    compare(name, contenders)
    compare_latency(name, contenders)


def define_add() -> Any:
    return cupy.ElementwiseKernel("float32 x, float32 s", "float32 y", "y = x + s", "add_scalar")


def launches(name: str) -> None:
    trial = Trial(name, gpu, FORMULAS[name])
    (x,), y = trial.inputs, trial.out
    # These two can also write into an output that exists, as spry does.
    own_forms = {"PyTorch": lambda: gpu.by_peer(lambda: torch.add(x, 1, out=y))}
    if cupy:
        add, source, destination = define_add(), cupy.from_dlpack(x), cupy.from_dlpack(y)
        own_forms["CuPy"] = lambda: gpu.by_peer(lambda: add(source, 1, destination))
        compare("launch.define", {"CuPy": gpu.by_peer(lambda: define_add()(source, 1, destination))})
    compare_with_latency(name, trial.peers(own_forms))


def chain(name: str) -> None:
    """The work is 100 kernels, so torch.compile, which would fuse them, gives way to a graph of PyTorch's own."""
    formula = Formula(
        [Random((32,))],
        lambda _, x: chained(x),
        jax=lambda jax, x: chained(x, jax.lax.optimization_barrier),
        with_cupy=True,
    )
    trial = Trial(name, gpu, formula)
    graph = {"PyTorch, graph": lambda: gpu.in_graph(lambda: chained(*trial.inputs))}
    contenders = trial.peers(graph, without="torch.compile")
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
        contenders["jax.jit"] = Contender(lambda: np.asarray(compiled(host)), round_seconds=jitted.ROUND_SECONDS)
    (compare_with_latency if count == 1 else compare)(name, contenders)


def allocation(name: str) -> None:
    device = torch.device(gpu.DEVICE)
    contenders = {"PyTorch": Contender(lambda: torch.empty(1024, device=device))}
    if cupy:
        contenders["CuPy"] = Contender(lambda: cupy.empty(1024, np.float32))
    compare(name, contenders)


def array_sum(name: str) -> None:
    a, b = gpu.random(1024), gpu.random(1024)
    contenders = {"PyTorch": gpu.by_peer(lambda: a + b)}
    if cupy:
        first, second = cupy.from_dlpack(a), cupy.from_dlpack(b)
        contenders["CuPy"] = gpu.by_peer(lambda: first + second)
    compare(name, contenders)


def small_fft(name: str) -> None:
    trial = Trial(name, gpu, FORMULAS[name])
    compare(name, trial.peers())


def small_spectrogram(name: str) -> None:
    """The scoreboard has the time of many calls."""
    trial = Trial(name, gpu, FORMULAS[name])
    compare_latency(name, trial.peers())


def with_copies(peer: Contender, sound: Any) -> Contender:
    """From pageable memory and back, for a peer of PyTorch's that reads `sound`."""
    on_host = sound.cpu()

    def call() -> Any:
        sound.copy_(on_host)
        return peer.call().cpu()

    return Contender(call)


def log_mel(name: str) -> None:
    trials = {bank: Trial(f"{name}, {bank}", gpu, formula) for bank, formula in logmel.FORMULAS.items()}
    resident, from_host = {}, {}
    for bank, trial in trials.items():
        sound = trial.inputs[-len(logmel.FRAMING)]
        for by, peer in trial.peers().items():
            resident[f"{by}, {bank}"] = peer
            if by not in ("jax.jit", "CuPy"):
                from_host[f"{by}, {bank}"] = with_copies(peer, sound)
    filters, sound, window, *_ = trials["dense"].inputs
    resident["PyTorch"] = gpu.by_peer(functools.partial(logmel.as_whisper_has_it, torch, filters, sound, window))
    trials["dense"].check(resident["PyTorch"].call())
    from_host["PyTorch"] = with_copies(resident["PyTorch"], sound)
    compare(name, resident)
    compare(name + ".host", from_host)


def run() -> None:
    for name, benchmark in {
        "launch.repeat": launches,
        "chain": chain,
        "allocate": allocation,
        "array.add": array_sum,
        "fft.1024": small_fft,
        "spectrogram.16": small_spectrogram,
        "logmel": log_mel,
    }.items():
        with case(f"{name} by peers"):
            benchmark(name)
    for count in (1, 1024):
        with case(f"roundtrip.{4 * count} by peers"):
            round_trip(f"roundtrip.{4 * count}", count)
