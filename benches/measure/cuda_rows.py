"""Reductions that fuse with what follows them, on the GPU."""

from . import cuda_scoreboard, rows

FORMULAS = {work.case: work.formula for work in rows.cases()}


def run() -> None:
    cuda_scoreboard.time_all(rows.cases(), rounds=3)
