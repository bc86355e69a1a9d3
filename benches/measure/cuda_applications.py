"""The examples in C and C++, run as a user would, beside their twins in CuPy and compiled PyTorch.

The Go benchmark has spry's side of the vector search. Each call here is timed with its wait, as the examples' are.
"""

import functools
import io
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import twins
from twins import fm_receiver, inputs, poisson, radar, search

from . import compiled_applications as compiled
from . import gpu
from .timing import ALONE, Contender, case, compare, emit, installed, require_close

Calls = dict[str, Callable[[], Any]]
NUMPY = twins.namespace()
CUPY = installed("cupy") and twins.namespace("cupy", "cupyx.scipy")
FM_BLOCKS, POISSON_SIDE, POISSON_TOLERANCE = 30, 512, 1e-8


def run_example(name: str, by: str, *arguments: object) -> str:
    """Reports the time that the example prints last, and gives its standard output."""
    command, environment = [f"build/examples/{name}", *map(str, arguments)], os.environ | {"SPRY_DEVICE": gpu.DEVICE}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    emit(name, by, float(re.findall(r"(\d+) us", run.stdout + run.stderr)[-1]), "us")
    return run.stdout


def compare_peers(name: str, calls: Calls) -> None:
    def waiting(call: Callable[[], Any]) -> Contender:
        return Contender(lambda: (call(), torch.cuda.synchronize()))

    compare(name, {by: waiting(call) for by, call in calls.items()}, rounds=3)


def on_host(array: Any) -> Any:
    return gpu.adopt(array).cpu().numpy()


def time_radar(name: str, folder: Path) -> None:
    scene = inputs.radar_scene(16)
    scene.tofile(folder / "pulses.cf32")
    listed = run_example(name, "C++", folder / "map.png", folder / "pulses.cf32")
    if ALONE:
        return
    ours = {tuple(row) for row in np.loadtxt(io.StringIO(listed), int, delimiter=",", skiprows=1, usecols=range(3))}
    arrays = [
        gpu.make(x)
        for x in (scene, inputs.chirp(), np.pad(np.zeros((5, 5), "float32"), [(1, 1), (4, 4)], constant_values=1))
    ]
    find = gpu.torch_compile(compiled.radar)
    calls: Calls = {"torch.compile": lambda: find(torch, *arrays).nonzero()}
    if CUPY:
        pulses, waveform = map(CUPY.from_dlpack, arrays[:2])
        calls["CuPy"] = lambda: radar.detect(CUPY, pulses, waveform)[1]
    for by, call in calls.items():
        # A cell may lie within rounding of its threshold.
        if len(ours ^ set(map(tuple, on_host(call())))) > len(ours) / 50:
            raise ValueError(f"wrong result: {by} detects other cells")
    compare_peers(name, calls)


def time_fm_receiver(name: str, folder: Path) -> None:
    signal = inputs.fm_signal(FM_BLOCKS * fm_receiver.BLOCK)
    signal.tofile(folder / "signal.cu8")
    run_example(name, "C", folder / "audio.s16", folder / "signal.cu8")
    if ALONE:
        return
    block, (first, last) = signal[: 2 * fm_receiver.BLOCK], fm_receiver.Receiver(NUMPY).taps
    emphasis = (1 - fm_receiver.DECAY) * fm_receiver.DECAY ** np.arange(compiled.EMPHASIS_TAPS)[::-1]
    taps = [gpu.make(x.astype("float32")) for x in (first, emphasis, last)]
    tails = [torch.zeros(rows, len(x) - 1, device=gpu.DEVICE) for rows, x in zip((2, 1, 1), taps, strict=True)]
    tails.append(torch.tensor([[1.0], [0.0]], device=gpu.DEVICE))
    receive, start = gpu.torch_compile(compiled.fm_block), torch.zeros((), dtype=torch.float64, device=gpu.DEVICE)
    calls: Calls = {"torch.compile": lambda: receive(torch, gpu.make(block), start, taps, tails).cpu().numpy()}
    if CUPY:
        radio = fm_receiver.Receiver(CUPY)
        calls["CuPy"] = lambda: radio.receive(CUPY.asarray(block)).get()
    ours = np.fromfile(folder / "audio.s16", "int16").astype(float)
    for call in calls.values():
        audio = call()
        require_close(audio[100:], ours[100 : len(audio)], 1e-3)
    compare_peers(name, calls)


def time_search(name: str, _: Path) -> None:
    if ALONE:
        return
    embeddings = torch.nn.functional.normalize(torch.randn(100_000, 384, device=gpu.DEVICE), dim=1)
    queries = embeddings[: 32 * 999 : 999].cpu().numpy()

    def by_torch(nearest: Any) -> list[Any]:
        return [x.cpu().numpy() for x in nearest(torch, gpu.make(queries), embeddings, 10)]

    forms = {"PyTorch": compiled.nearest, "torch.compile": gpu.torch_compile(compiled.nearest)}
    calls: Calls = {by: functools.partial(by_torch, form) for by, form in forms.items()}
    if CUPY:
        known = CUPY.from_dlpack(embeddings)
        calls["CuPy"] = lambda: [x.get() for x in search.nearest(CUPY, CUPY.asarray(queries), known, 10)]
    for call in calls.values():
        require_close(call()[1][:, 0], np.arange(32) * 999, 0)
    compare_peers(name, calls)


def time_poisson(name: str, folder: Path) -> None:
    run_example(name, "C++", POISSON_SIDE, folder / "u.f64")
    if ALONE:
        return
    f, step = gpu.make(inputs.charges(POISSON_SIDE)), gpu.torch_compile(poisson.step)

    def by_torch() -> Any:
        u, r, p, squares = torch.zeros_like(f), f.clone(), torch.nn.functional.pad(f, [1] * 4), (f * f).sum()
        enough = POISSON_TOLERANCE**2 * squares.item()
        while squares.item() > enough:
            squares = step(u, r, p, squares)
        return u

    calls: Calls = {"torch.compile": by_torch}
    if CUPY:
        calls["CuPy"] = lambda: poisson.solve_poisson(CUPY, CUPY.from_dlpack(f), POISSON_TOLERANCE)
    if jax := installed("jax"):
        solve = jax.jit(functools.partial(compiled.poisson_by_jax, jax, tolerance=POISSON_TOLERANCE))

        def by_jax() -> Any:
            with jax.enable_x64():
                return solve(jax.numpy.from_dlpack(f)).block_until_ready()

        calls["jax.jit"] = by_jax
    for call in calls.values():
        require_close(on_host(call()).ravel(), np.fromfile(folder / "u.f64"), 1e-6)
    compare_peers(name, calls)


BENCHMARKS = {"radar": time_radar, "fm_receiver": time_fm_receiver, "search": time_search, "poisson": time_poisson}


def run_case(name: str) -> None:
    with case(name), tempfile.TemporaryDirectory() as folder:
        BENCHMARKS[name](name, Path(folder))


REHEARSALS = {name: functools.partial(run_case, name) for name in BENCHMARKS}


def run() -> None:
    for name in BENCHMARKS:
        run_case(name)
