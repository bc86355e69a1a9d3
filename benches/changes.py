"""How spry's own figures moved between two sets of saved runs."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from peer_names import is_spry
from results import RATES, Figure, Run
from tables import number
from targets import SECTIONS

MAX_WORSENING = 0.05


@dataclass(frozen=True)
class Change:
    old: Figure
    new: Figure | None

    @property
    def worsening(self) -> float:
        """The share by which the time or the size grew. A figure that has gone is endlessly worse."""
        if not self.new:
            return math.inf
        before, after = self.old.value, self.new.value
        if self.old.unit in RATES:
            before, after = after, before
        if before == 0:
            return math.inf if after else 0
        return after / before - 1

    @property
    def is_worse(self) -> bool:
        return self.worsening > MAX_WORSENING


def own_figures(runs: Sequence[Run]) -> Iterator[Figure]:
    """spry's figures in the report, each as its median over the runs."""
    keys = (
        (section.device, row.case, by)
        for section in SECTIONS
        for row in section.rows
        for by in (row.by, *(beside.peer for beside in row.peers))
        if is_spry(by)
    )
    for key in dict.fromkeys(keys):
        found = [figure for run in runs if (figure := run.find(*key))]
        # A crossover compares spry with itself, so neither direction is worse.
        if found and found[0].unit != "elements":
            yield Figure(*key, statistics.median(figure.value for figure in found), found[0].unit)


def between(old: Sequence[Run], new: Sequence[Run]) -> list[Change]:
    after = Run({}, list(own_figures(new)))
    return [Change(figure, after.find(figure.device, figure.case, figure.by)) for figure in own_figures(old)]


def line(change: Change) -> str:
    old, new = change.old, change.new
    start = f"{old.device} {old.case} by {old.by}: {number(old.value)}"
    if not new:
        return f"{start} {old.unit}, MISSING"
    return f"{start} -> {number(new.value)} {old.unit}, {change.worsening:+.1%}" + (" WORSE" if change.is_worse else "")


def report(changes: Sequence[Change]) -> str:
    """The worst come last, where a terminal keeps them."""
    lines = [line(change) for change in sorted(changes, key=lambda change: change.worsening)]
    worse = sum(change.is_worse for change in changes)
    return "\n".join([*lines, f"{worse} of {len(changes)} figures are missing or more than {MAX_WORSENING:.0%} worse."])
