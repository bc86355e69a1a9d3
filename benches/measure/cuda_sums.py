"""Sums of float32, beside the peers."""

from . import gpu
from .formula import Formula, Random
from .timing import case
from .trial import Trial

SHAPES = {"square": (8192, 8192), "wide": (3, 1 << 24), "tall": (1 << 24, 3)}
AXES = {"all": (0, 1), "0": (0,), "1": (1,)}


def summing(shape: tuple[int, ...], axes: tuple[int, ...]) -> Formula:
    return Formula([Random(shape, low=0)], lambda _, a: a.sum(axes))


FORMULAS = {
    f"sum.{label}.{over}": summing(shape, axes) for label, shape in SHAPES.items() for over, axes in AXES.items()
}


def sum_over(name: str) -> None:
    trial, axes = Trial(name, gpu, FORMULAS[name]), AXES[name.rpartition(".")[2]]
    x, z = gpu.share(trial.inputs[0]), gpu.share(trial.out)
    gpu.compare_rates(name, {"C": trial.subject(lambda: gpu.STREAM.sum(x, z, axes))} | trial.peers(), trial.bytes_moved)


def run() -> None:
    for name in FORMULAS:
        with case(name):
            sum_over(name)
