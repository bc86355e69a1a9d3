"""The scoreboard on all the CPU's cores."""

from . import cpu, workloads
from .timing import case, compare, wait_for_idle_cores
from .trial import Trial


def run() -> None:
    for work in workloads.scoreboard(workloads.CPU_DIVISOR):
        with case(work.case) as name:
            trial = Trial(name, cpu, work.formula)
            contenders = {"Python": trial.recorded(work.recipe)} | trial.peers()
            compare(name, contenders, rounds=5, before_turn=wait_for_idle_cores)
