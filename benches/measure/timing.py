"""Times contenders in turn, and prints each figure as a line of JSON for run.py."""

import contextlib
import importlib
import importlib.util
import json
import statistics
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import spry_ctypes as spry


@dataclass
class Contender:
    call: Callable[[], Any]
    wait: Callable[[Any], Any] = lambda _result: None
    """Takes the last call's result."""
    parts: int = 1
    """How many timed things one call does."""

    def seconds(self, calls: int) -> float:
        call, result = self.call, None
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        self.wait(result)
        return time.perf_counter() - start

    def calls_lasting(self, seconds: float) -> int:
        calls = 1
        while (elapsed := self.seconds(calls)) < seconds / 2:
            calls *= 2
        return max(1, round(calls * seconds / elapsed))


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


def installed(peer: str) -> Any:
    """The module, or None."""
    return importlib.import_module(peer) if importlib.util.find_spec(peer) else None


def require_close(value: Any, expected: Any, tolerance: float) -> None:
    """In relative L2 error, of NumPy or PyTorch arrays. NaN never passes."""
    error = float((abs(value - expected) ** 2).sum() / (abs(expected) ** 2).sum()) ** 0.5
    if not error <= tolerance:
        raise ValueError(f"wrong result: relative error {error:.2g}")


def measure(name: str, contenders: Mapping[str, Contender], rounds: int = 9) -> dict[str, float]:
    """Median microseconds: many calls and one wait, a round of each contender in turn. One that fails drops out."""
    calls = {}
    for by, contender in contenders.items():
        with case(f"{name} by {by}"):
            contender.seconds(1)
            calls[by] = contender.calls_lasting(0.004)
    samples: dict[str, list[float]] = {by: [] for by in calls}
    for _ in range(rounds):
        for by, count in calls.items():
            samples[by].append(contenders[by].seconds(count) / count / contenders[by].parts * 1e6)
    return {by: statistics.median(times) for by, times in samples.items()}


def compare(name: str, contenders: Mapping[str, Contender], rounds: int = 9) -> None:
    for by, microseconds in measure(name, contenders, rounds).items():
        emit(name, by, microseconds, "us")


def compare_latency(name: str, contenders: Mapping[str, Contender]) -> None:
    """The median and the 99th percentile of one call and its wait."""
    for by, contender in contenders.items():
        with case(f"{name} by {by}"):
            percentiles = statistics.quantiles((contender.seconds(1) * 1e6 for _ in range(300)), n=100)
            emit(name + ".median", by, percentiles[49], "us")
            emit(name + ".p99", by, percentiles[98], "us")
