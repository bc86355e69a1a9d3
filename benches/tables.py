"""The wording of results, and their compact table for the terminal."""

import re
import statistics
from collections.abc import Sequence

from peer_names import is_rival
from results import Comparison, Figure, Result, Run, judge
from targets import SECTIONS

VERDICTS = {True: "met", False: "MISSED", None: ""}


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def quantity(figure: Figure) -> str:
    if figure.unit == "elements" and not figure.value:
        return "none to 2^24"
    return number(figure.value) + ("" if figure.unit == "count" else " " + figure.unit)


def ratio(comparison: Comparison) -> str:
    """In the terms of its target: a share of the peer's cost, or with an x, a multiple of its speed."""
    return number(comparison.speed) + "x" if comparison.beside.within is None else number(1 / comparison.speed)


def target(comparison: Comparison) -> str:
    within, speed = comparison.beside.within, comparison.beside.speed
    return f"<={within}" if within is not None else f">={speed}" if speed is not None else ""


def peer_name(by: str) -> str:
    """It leaves out what the row's label says already, and puts a library's form in brackets."""
    library, _, form = re.sub(r"^(C|Go), |^\S+ (?=off$)", "", by).partition(", ")
    return f"{library} ({form})" if form else library


def peer(comparison: Comparison) -> str:
    return f"{peer_name(comparison.peer.by)} {number(comparison.peer.value)}"


def featured(result: Result) -> list[Comparison]:
    """Those that are given a ratio: the best rival, and then each peer that has a target."""
    best = [result.best] if result.best else []
    return best + [c for c in result.comparisons if c.met is not None and c not in best] or result.comparisons[:1]


def other_peers(result: Result) -> str:
    """The rivals of a row that continues the one above stand in that one."""
    others = [c for c in result.comparisons if c not in featured(result)]
    return ", ".join(peer(c) for c in others if not (result.row.continues and is_rival(c.peer.by)))


def line(result: Result, usual_unit: str) -> str:
    parts = [f"{result.row.label}: {quantity(result.figure).removesuffix(' ' + usual_unit)}"]
    if result.row.limit is not None:
        parts[0] += f" <={result.row.limit} {VERDICTS[result.within_limit]}"
    parts += [f"{peer(c)} {ratio(c)}{target(c)} {VERDICTS[c.met]}".strip() for c in featured(result)]
    parts += [f"no {name}" for name in result.absent_peers]
    if others := other_peers(result):
        parts.append(others)
    return "|".join(parts).replace("PyTorch", "torch").replace("jax.jit", "jax")


def standing(results: Sequence[Result]) -> str:
    """A scoreboard in one sentence, or nothing if no rival ran."""
    speeds = [result.best.speed for result in results if result.best]
    if not speeds:
        return ""
    mean, behind = statistics.geometric_mean(speeds), sum(speed < 1 for speed in speeds)
    return f"spry is behind the best peer on {behind} of {len(speeds)} workloads, with a geometric mean of {mean:.2f}x."


def summary(results: Sequence[Result]) -> str:
    """A row that only repeats another can miss its target, but does not add to those that are met."""
    counted = [met for result in results if not result.row.is_repeat for met in result.verdicts]
    missed = sum(result.verdicts.count(False) for result in results)
    rows = [row for section in SECTIONS for row in section.rows if not row.is_repeat]
    total = sum(row.target_count for row in rows)
    return f"Targets: {sum(counted)} met, {missed} missed, {total - len(counted)} not measured."


def terminal(runs: Sequence[Run]) -> str:
    sections = judge(runs)
    lines = ["row: spry|peer, its figure, ratio, target|other peers"]
    for section, results in sections:
        unit = statistics.mode(result.figure.unit for result in results)
        lines += [f"== {section.title} ({unit})", *(line(result, unit) for result in results)]
        if section.is_scoreboard:
            lines.append(standing(results))
    lines += [f"FAILED {' '.join(failure.split())[:160]}" for run in runs for failure in run.failures]
    lines.append(summary([result for _, results in sections for result in results]))
    return "\n".join(lines)
