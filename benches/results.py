"""Runs as they are saved, and their figures judged against the targets."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from peer_names import is_rival
from targets import SECTIONS, Beside, Row, Section

RATES = {"GB/s", "M/s"}  # in other units, less is better


@dataclass(frozen=True)
class Figure:
    device: str
    case: str
    by: str
    value: float
    unit: str


@dataclass
class Run:
    hardware: dict[str, str]
    figures: list[Figure] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    """What each group took."""

    def find(self, device: str, case: str, by: str) -> Figure | None:
        return next((f for f in self.figures if (f.device, f.case, f.by) == (device, case, by)), None)


def save(runs: Iterable[Run], path: Path) -> None:
    """The file is renamed into place, so that a run which is cut short leaves it whole."""
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps([asdict(run) for run in runs], indent=1) + "\n")
    draft.replace(path)


def load(path: Path) -> list[Run]:
    runs = json.loads(path.read_text())
    return [Run(**run | {"figures": [Figure(**figure) for figure in run["figures"]]}) for run in runs]


@dataclass(frozen=True)
class Comparison:
    beside: Beside
    peer: Figure
    speed: float
    """How many times faster, or smaller, spry is."""

    @property
    def met(self) -> bool | None:
        if self.beside.within is not None:
            return 1 / self.speed <= self.beside.within
        return None if self.beside.speed is None else self.speed >= self.beside.speed


@dataclass(frozen=True)
class Result:
    """A row, with a figure and peers that all come from one run."""

    row: Row
    run: Run
    figure: Figure
    comparisons: list[Comparison]
    absent_peers: list[str]
    """Those that a target needs."""

    @property
    def best(self) -> Comparison | None:
        """The comparison with the fastest rival, which is the one to quote."""
        return min((c for c in self.comparisons if is_rival(c.peer.by)), key=lambda c: c.speed, default=None)

    @property
    def within_limit(self) -> bool | None:
        return None if self.row.limit is None else self.figure.value <= self.row.limit

    @property
    def verdicts(self) -> list[bool]:
        return [met for met in (self.within_limit, *(c.met for c in self.comparisons)) if met is not None]


def judge_row(row: Row, device: str, run: Run) -> Result | None:
    figure = run.find(device, row.case, row.by)
    if not figure:
        return None
    comparisons, absent = [], []
    for beside in row.peers:
        if peer := run.find(device, row.case, beside.peer):
            speed = figure.value / peer.value if figure.unit in RATES else peer.value / figure.value
            comparisons.append(Comparison(beside, peer, speed))
        elif beside.has_target:
            absent.append(beside.peer)
    result = Result(row, run, figure, comparisons, absent)
    if row.lead is not None and (best := result.best):
        comparisons[comparisons.index(best)] = replace(best, beside=Beside(best.beside.peer, speed=row.lead))
    return result


def judge(runs: Sequence[Run]) -> list[tuple[Section, list[Result]]]:
    """Each row comes from the last run that measured it, unless an earlier one has more of the peers it needs."""
    sections = []
    for section in SECTIONS:
        results = []
        for row in section.rows:
            if candidates := [result for run in reversed(runs) if (result := judge_row(row, section.device, run))]:
                results.append(min(candidates, key=lambda result: (len(result.absent_peers), not result.best)))
        if results:
            sections.append((section, results))
    return sections
