"""Reductions that fuse with what follows them, on the GPU."""

from . import cuda_scoreboard, rows

WORKS = [*rows.cases(), rows.WELCH]
FORMULAS = {work.case: work.formula for work in WORKS}


def run() -> None:
    cuda_scoreboard.time_all(WORKS, rounds=3)
