"""Recorded programs on large arrays, where passes over memory are the cost."""

import sys
from collections.abc import Callable
from typing import Any

import torch

import spry_ctypes as spry

from . import gpu, peers, spectrogram
from .timing import Contender, case, compare, emit, measure, require_close, setting

COUNT, FRAMES = 1 << 26, 65536
STEPS: dict[str, Callable[[Any], Any]] = {
    "x * 3": lambda x: x * 3,
    "x + 1": lambda x: x + 1,
    "x * x": lambda x: x * x,
    "x - 2": lambda x: x - 2,
    "abs(x)": abs,
    "x / 4": lambda x: x / 4,
    "5 - x": lambda x: 5 - x,
    "x * (x + 1)": lambda x: x * (x + 1),
    "x + 7": lambda x: x + 7,
    "x * 2": lambda x: x * 2,
}


def replay(program: spry.Program) -> Contender:
    print(program.describe(), file=sys.stderr)  # the log shows what fused
    return gpu.by_spry(lambda: gpu.STREAM.run(program))


def apply_steps(x: Any, count: int) -> Any:
    for step in list(STEPS.values())[:count]:
        x = step(x)
    return x


def recorded_steps(x: Any, z: Any, count: int) -> Contender:
    recorder, value = gpu.STREAM.begin(), gpu.share(x)
    for number, expression in enumerate(list(STEPS)[:count], 1):
        result = gpu.share(z) if number == count else recorder.empty(COUNT, "float32")
        recorder.launch_text("T x", "T y", f"y = {expression}", value, result)
        value.free()
        value = result
    subject = replay(recorder.end())
    gpu.run_on_poison(subject, z)
    require_close(z, apply_steps(x, count), 1e-6)
    return subject


def ten_steps(name: str) -> None:
    x, z = gpu.random(COUNT), gpu.random(COUNT)
    subjects = {"C": recorded_steps(x, z, len(STEPS)), "C, one step": recorded_steps(x, z, 1)}
    compare(name, subjects | peers.contenders(lambda _, x: apply_steps(x, len(STEPS)), x))


def large_spectrogram(name: str) -> None:
    frames = gpu.random(FRAMES, spectrogram.LENGTH) - 0.5
    window, z = torch.hann_window(spectrogram.LENGTH, device=gpu.DEVICE), gpu.random(FRAMES, spectrogram.BINS)
    expected = spectrogram.amplitudes(spectrogram.with_peer(torch, torch.fft, frames, window))
    contenders = {}
    for callbacks in (None, "on", "off"):
        by = f"program.fft_callbacks {callbacks}" if callbacks else "C"
        with case(f"{name} by {by}"), setting("program.fft_callbacks", callbacks):
            subject = replay(spectrogram.record(gpu.STREAM, *map(gpu.share, (frames, window, z))))
            gpu.run_on_poison(subject, z)
            require_close(spectrogram.amplitudes(z), expected, 1e-5)
            contenders[by] = subject
    contenders |= peers.contenders(lambda xp, *arrays: spectrogram.with_peer(xp, xp.fft, *arrays), frames, window)
    compare(name, contenders)

    # The least that any version can take: its input and output, at the rate of a copy.
    spare = torch.empty_like(frames)
    copy = measure(name, {"copy": gpu.by_peer(lambda: spare.copy_(frames))})["copy"]
    emit(name, "memory limit", copy * (frames.nbytes + z.nbytes) / (2 * frames.nbytes), "us")


def run() -> None:
    with case("steps") as name:
        ten_steps(name)
    with case(f"spectrogram.{FRAMES}") as name:
        large_spectrogram(name)
