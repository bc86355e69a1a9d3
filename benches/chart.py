"""The headline rows as bars: how many times faster spry is than the peer of each one's target."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from results import Run, judge

DEVICES = {"cuda": ("GPU", "#2a78b5"), "cpu": ("CPU, one thread", "#d9822b")}


def draw(runs: Sequence[Run], path: Path) -> None:
    bars = [
        (f"{result.row.headline}, against {first.peer.by}", first.speed, section.device)
        for section, results in judge(runs)
        for result in results
        for first in result.comparisons[:1]
        if result.row.headline and first.beside.has_target
    ]
    if not bars:
        return
    labels, speeds, devices = zip(*bars, strict=True)
    figure = Figure(figsize=(8.5, 1.1 + 0.27 * len(bars)), layout="constrained")
    axes = figure.subplots()
    drawn = axes.barh(range(len(bars)), speeds, color=[DEVICES[device][1] for device in devices], tick_label=labels)
    axes.bar_label(drawn, fmt="%.1f×", padding=3)
    axes.axvline(1, color="0.2", linewidth=1)
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.01)
    axes.set_xlabel("spry's speed, as a multiple of the peer's (the line is 1)")
    axes.spines[["top", "right"]].set_visible(False)
    keys = [Patch(label=label, color=colour) for device, (label, colour) in DEVICES.items() if device in devices]
    figure.legend(handles=keys, loc="outside upper right", ncols=2, frameon=False)
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "spry"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
