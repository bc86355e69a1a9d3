"""The scoreboard on the GPU."""

from . import gpu, workloads
from .timing import case, compare
from .trial import Trial

FORMULAS = {work.case: work.formula for work in workloads.scoreboard(1)}


def time_all(works: list[workloads.Workload], rounds: int) -> None:
    for work in works:
        with case(work.case) as name:
            trial = Trial(name, gpu, work.formula)
            contenders = {"Python": trial.recorded(work.recipe)} | trial.peers()
            if not work.formula.is_small:
                contenders["copy"] = gpu.copy(trial.bytes_moved)
            compare(name, contenders, rounds)


def run() -> None:
    time_all(workloads.scoreboard(1), rounds=7)
