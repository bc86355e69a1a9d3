"""The scoreboard as bars: spry's speed as a multiple of the best peer's."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from results import Run, judge
from tables import peer_name

AHEAD, BEHIND = "#2a78b5", "#d9822b"


def draw(runs: Sequence[Run], path: Path) -> None:
    """Draws the GPU's scoreboard, or else the CPU's."""
    boards = [(section, results) for section, results in judge(runs) if section.is_scoreboard]
    bars = [(result.row.label, result.best) for _, results in boards[:1] for result in results if result.best]
    if not bars:
        return
    bars.sort(key=lambda bar: bar[1].speed)
    speeds = [best.speed for _, best in bars]
    figure = Figure(figsize=(9.5, 1.1 + 0.27 * len(bars)), layout="constrained")
    axes = figure.subplots()
    colours = [BEHIND if speed < 1 else AHEAD for speed in speeds]
    labels = [label for label, _ in bars]
    axes.barh(range(len(bars)), [speed - 1 for speed in speeds], left=1, color=colours, tick_label=labels)
    for place, (_, best) in enumerate(bars):
        note = f" {best.speed:#.2g}× {peer_name(best.peer.by)}"
        axes.text(max(1, best.speed), place, note, verticalalignment="center")
    axes.axvline(1, color="0.2", linewidth=1)
    axes.set_xscale("log")
    axes.set_xlim(min(*speeds, 1) / 1.5, max(*speeds, 1) * 15)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(y=0.01)
    axes.set_xlabel(f"{boards[0][0].title}. spry's speed, as a multiple of the best peer's")
    axes.spines[["top", "right"]].set_visible(False)
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "spry"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
