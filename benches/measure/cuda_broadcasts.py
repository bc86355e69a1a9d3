"""Reductions over broadcast inputs on the GPU, beside cuBLAS's matrix product of the same size."""

from . import broadcasts, gpu
from .timing import case, compare
from .trial import Trial


def run() -> None:
    for work in broadcasts.cases():
        with case(work.case) as name:
            trial = Trial(name, gpu, work.formula)
            library = gpu.by_peer(lambda inputs=trial.inputs: inputs[0] @ inputs[1])  # type: ignore[misc]
            compare(name, {"Python": trial.recorded(work.recipe), "cuBLAS": library}, rounds=3)
