"""The scoreboard on the GPU."""

from . import gpu, workloads
from .timing import case, compare
from .trial import Trial

FORMULAS = {work.case: work.formula for work in workloads.scoreboard(1)}


def run() -> None:
    for work in workloads.scoreboard(1):
        with case(work.case) as name:
            trial = Trial(name, gpu, work.formula)
            contenders = {"Python": trial.recorded(work.recipe)} | trial.peers()
            if not work.formula.is_small:
                contenders["copy"] = gpu.copy(trial.bytes_moved)
            compare(name, contenders, rounds=7)
