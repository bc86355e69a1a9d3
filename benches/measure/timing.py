"""Times contenders in turn, and prints each figure as a line of JSON for run.py."""

import contextlib
import importlib
import importlib.util
import json
import os
import statistics
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import spry_ctypes as spry
from peer_names import is_spry

ALONE = "BENCH_ALONE" in os.environ  # run.py's --alone


@dataclass
class Contender:
    call: Callable[[], Any]
    wait: Callable[[Any], Any] = lambda _result: None
    """Takes the last call's result."""
    parts: int = 1
    """How many timed things one call does."""
    round_seconds: float = 0.008
    """A round is long enough to hide the one wait at its end."""

    def seconds(self, calls: int) -> float:
        call, result = self.call, None
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        self.wait(result)
        return time.perf_counter() - start

    def calls_per_round(self) -> int:
        """A slow call must be slow twice: the first of several in flight may have to find more memory."""
        calls = 1
        while (elapsed := min(self.seconds(calls), self.seconds(calls))) < self.round_seconds / 4:
            calls *= 4
        return max(1, round(calls * self.round_seconds / elapsed))


def emit_line(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def emit(name: str, by: str, value: float, unit: str) -> None:
    emit_line(case=name, by=by, value=value, unit=unit)


@contextlib.contextmanager
def case(name: str) -> Iterator[str]:
    """Prints an exception as the case's failure, so that the other cases still run."""
    try:
        yield name
    except Exception as error:
        traceback.print_exc()
        emit_line(case=name, error=f"{type(error).__name__}: {error}")


@contextlib.contextmanager
def setting(name: str, value: object) -> Iterator[None]:
    spry.configure(name, value)
    try:
        yield
    finally:
        spry.configure(name, None)


def is_wanted(by: str) -> bool:
    return not ALONE or is_spry(by)


def installed(peer: str) -> Any:
    """The module, or None if it is absent or spry is timed alone."""
    return importlib.import_module(peer) if not ALONE and importlib.util.find_spec(peer) else None


def require_close(value: Any, expected: Any, tolerance: float) -> None:
    """In relative L2 error, of NumPy or PyTorch arrays. NaN never passes."""
    if (value == expected).all():
        return
    if not tolerance:
        raise ValueError("wrong result")
    error = float((abs(value - expected) ** 2).sum() / (abs(expected) ** 2).sum()) ** 0.5
    if not error <= tolerance:
        raise ValueError(f"wrong result: relative error {error:.2g}")


def wait_for_idle_cores(glance_seconds: float = 0.02, most_glances: int = 25) -> None:
    """OpenMP's and OpenBLAS's threads spin after a call, on the cores of the contender whose turn is next."""
    for _ in range(most_glances):
        used = time.process_time()
        time.sleep(glance_seconds)
        if time.process_time() - used < glance_seconds / 4:
            return


def measure(
    name: str, contenders: Mapping[str, Contender], rounds: int = 9, before_turn: Callable[[], None] = lambda: None
) -> dict[str, float]:
    """Median microseconds: many calls and one wait, a round of each contender in turn. One that fails drops out."""
    calls = {}
    for by in filter(is_wanted, contenders):
        with case(f"{name} by {by}"):
            calls[by] = contenders[by].calls_per_round()
    samples: dict[str, list[float]] = {by: [] for by in calls}
    for done in range(rounds):
        for by, count in calls.items():
            if len(samples[by]) == done:
                with case(f"{name} by {by}"):
                    before_turn()
                    contenders[by].seconds(1 + count // 8)  # its threads have gone to sleep since its last turn
                    samples[by].append(contenders[by].seconds(count) / count / contenders[by].parts * 1e6)
    return {by: statistics.median(times) for by, times in samples.items() if len(times) == rounds}


def compare(
    name: str, contenders: Mapping[str, Contender], rounds: int = 9, before_turn: Callable[[], None] = lambda: None
) -> None:
    for by, microseconds in measure(name, contenders, rounds, before_turn).items():
        emit(name, by, microseconds, "us")


def compare_latency(name: str, contenders: Mapping[str, Contender]) -> None:
    """The median and the 99th percentile of one call and its wait."""
    for by, contender in contenders.items():
        with case(f"{name} by {by}"):
            percentiles = statistics.quantiles((contender.seconds(1) * 1e6 for _ in range(300)), n=100)
            emit(name + ".median", by, percentiles[49], "us")
            emit(name + ".p99", by, percentiles[98], "us")
