"""Recorded programs on large arrays, where passes over memory are the cost."""

import functools
from typing import Any

from spry_ctypes import Buffer

from . import gpu, workloads
from .formula import Formula, Function, Random
from .steps import Steps
from .timing import case, compare, installed, setting
from .trial import Trial

STEPS: dict[str, Function] = {
    "x * 3": lambda _, x: x * 3,
    "x + 1": lambda _, x: x + 1,
    "x * x": lambda _, x: x * x,
    "x - 2": lambda _, x: x - 2,
    "abs(x)": lambda xp, x: xp.abs(x),
    "x / 4": lambda _, x: x / 4,
    "5 - x": lambda _, x: 5 - x,
    "x * (x + 1)": lambda _, x: x * (x + 1),
    "x + 7": lambda _, x: x + 7,
    "x * 2": lambda _, x: x * 2,
}


def first_steps(count: int) -> Formula:
    functions = tuple(STEPS.values())[:count]

    def portable(xp: Any, x: Any) -> Any:
        for function in functions:
            x = function(xp, x)
        return x

    return Formula([Random((1 << 26,), low=0)], portable, with_cupy=True, tolerance=1e-6)


FORMULAS = {
    "steps": first_steps(len(STEPS)),
    "in_place": Formula(
        [Random((32768, 1024), "complex64"), workloads.hann(1024), Random((1024,), "complex64")],
        lambda xp, x, window, h: xp.fft.fft(x * window) * h,
    ),
}


def record_steps(count: int, s: Steps, x: Buffer, out: Buffer) -> None:
    for number, expression in enumerate(list(STEPS)[:count], 1):
        x = s.map(expression, x=x, out=out if number == count else None)


def ten_steps(name: str) -> None:
    ten, one = Trial(name, gpu, FORMULAS[name]), Trial(name, gpu, first_steps(1))
    subjects = {
        "C": ten.recorded(functools.partial(record_steps, len(STEPS))),
        "C, one step": one.recorded(functools.partial(record_steps, 1)),
    }
    fused = {}
    if cupy := installed("cupy"):
        kernel = cupy.fuse(kernel_name="steps")(lambda x: ten.formula.portable(cupy, x))
        fused["cupy.fuse"] = lambda: gpu.by_peer(functools.partial(kernel, cupy.from_dlpack(ten.inputs[0])))
    compare(name, subjects | ten.peers(fused))


def transform_in_place(name: str) -> None:
    def in_place(s: Steps, x: Buffer, window: Buffer, h: Buffer, out: Buffer) -> None:
        t = s.map("x * w", "complex64", x=x, w=window)
        s.recorder.fft(t, t)
        s.map("z * h", z=t, h=h, out=out)

    def apart(s: Steps, x: Buffer, window: Buffer, h: Buffer, out: Buffer) -> None:
        s.map("z * h", z=s.fft(s.map("x * w", "complex64", x=x, w=window)), h=h, out=out)

    trial = Trial(name, gpu, FORMULAS[name])
    compare(name, {"C": trial.recorded(in_place), "C, second temporary": trial.recorded(apart)} | trial.peers())


def spectrogram_with_callbacks(name: str) -> None:
    work = workloads.spectrogram(65536)
    trial, contenders = Trial(name, gpu, work.formula), {}
    for callbacks in ("on", "off"):
        by = f"program.fft_callbacks {callbacks}"
        with case(f"{name} by {by}"), setting("program.fft_callbacks", callbacks):
            contenders[by] = trial.recorded(work.recipe)
    compare(name, contenders)


def run() -> None:
    with case("steps") as name:
        ten_steps(name)
    with case("in_place") as name:
        transform_in_place(name)
    with case("spectrogram.65536") as name:
        spectrogram_with_callbacks(name)
