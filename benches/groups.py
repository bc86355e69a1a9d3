"""The groups of benchmarks, and the running of the programs that hold them."""

import importlib.util
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from results import Figure, Run

SILENCE_SECONDS = 60  # a program that prints nothing for so long is taken to hang
SAVE_SECONDS = 1


@dataclass(frozen=True)
class Program:
    """One process runs all its chosen groups, since starting CUDA or importing PyTorch takes seconds."""

    command: Sequence[str]
    groups: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    needs: str | None = None
    """A Python module."""
    takes_groups: bool = True
    ahead: "Program | None" = None
    """Runs first, with the same groups, and compiles their peers into caches on disk."""

    def lacks(self) -> str | None:
        if self.needs and not importlib.util.find_spec(self.needs):
            return self.needs
        return None if Path(self.command[0]).exists() else self.command[0]


NATIVE, GO, PYTHON = ["build/benches/native"], "build/go/bench", [sys.executable, "-m", "measure"]
PEER_CACHE = Path(__file__).resolve().parent.parent / "build/bench-cache"
PEER_COMPILERS = {
    "TORCHINDUCTOR_CACHE_DIR": str(PEER_CACHE / "torch"),
    "TORCHINDUCTOR_COMPILE_THREADS": "1",  # a pool of compilers would start while something is being timed
    "JAX_COMPILATION_CACHE_DIR": str(PEER_CACHE / "jax"),
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
}
COMPILE_AHEAD = Program(
    [sys.executable, "-m", "measure.ahead"],
    ["compile-peers"],
    PEER_COMPILERS | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
)
PROGRAMS = [
    Program(NATIVE, ["cuda-launch", "cuda-memory", "cuda-small-fft", "cuda-programs", "cuda-crossover"]),
    Program(NATIVE, ["cuda-functions"]),
    Program([GO, "cuda"], ["cuda-go"], takes_groups=False),
    Program(
        PYTHON,
        ["cuda-reserve", "cuda-scoreboard", "cuda-fusion", "cuda-peers", "cuda-layouts", "cuda-sums"]
        + ["cuda-large-fft", "cuda-primitives", "cuda-rows", "cuda-broadcasts", "cuda-random-layouts"]
        + ["cuda-applications", "cuda-compile", "cuda-first-call"],
        PEER_COMPILERS | {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.25"},
        needs="torch",
        ahead=COMPILE_AHEAD,
    ),
    Program(NATIVE, ["cpu-launch", "cpu-fft", "cpu-functions"]),
    Program([GO, "cpu"], ["cpu-go"], takes_groups=False),
    Program(
        PYTHON,
        ["cpu-calls", "cpu-arrays", "cpu-primitives", "cpu-variants", "cpu-logmel"],
        {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    ),
    # By default OpenBLAS's threads spin for 2^28 cycles after a call, which the next contender would wait out.
    Program(PYTHON, ["cpu-scoreboard"], {"JAX_PLATFORMS": "cpu", "OPENBLAS_THREAD_TIMEOUT": "20"}),
    Program(PYTHON, ["code-arguments"], needs="pytest"),
]
ONLY_PEERS = {"cuda-peers", "cpu-logmel"}
NAMES = [group for program in PROGRAMS for group in program.groups]


class Runner:
    """Adds what programs print to a run. Their other output goes to the log."""

    def __init__(self, run: Run, log: IO[str], save: Callable[[], None]) -> None:
        self.run, self.log, self.save = run, log, save
        self.started = self.heard = self.saved = time.monotonic()

    def compile_ahead(self, program: Program, groups: Sequence[str]) -> None:
        """A failure here costs only time, since a group compiles whatever its caches lack."""
        self.run_process(program, list(groups))
        self.finish(program.groups[0])

    def run_groups(self, program: Program, groups: Sequence[str]) -> None:
        """A crash or a hang costs the group that it happens in, and a new process takes the rest."""
        pending = list(groups)
        while pending:
            status = self.run_process(program, pending)
            if status:
                self.run.failures.append(f"{(pending or groups[-1:])[0]}: ended with status {status}; see log.txt")
            if pending:
                self.finish(pending.pop(0))

    def run_process(self, program: Program, pending: list[str]) -> int:
        """Takes groups off `pending` as they finish."""
        command = [*program.command, *(pending if program.takes_groups else [])]
        search_path = os.pathsep.join(["benches", "c-tests/python"])
        environment = {**os.environ, **program.environment, "PYTHONPATH": search_path}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self.log, env=environment, text=True) as process:
            assert process.stdout
            self.heard = time.monotonic()
            threading.Thread(target=self.watch, args=[process], daemon=True).start()
            for line in process.stdout:
                self.heard = time.monotonic()
                self.log.write(line)
                if pending and line.startswith('{"'):
                    self.take(json.loads(line, strict=False), pending)
        return process.returncode

    def watch(self, process: "subprocess.Popen[str]") -> None:
        while process.poll() is None:
            if time.monotonic() - self.heard > SILENCE_SECONDS:
                process.kill()
            time.sleep(1)

    def take(self, message: dict[str, str], pending: list[str]) -> None:
        group = pending[0]
        if "finished" in message:
            self.finish(pending.pop(0))
        elif "error" in message:
            self.run.failures.append(f"{group} {message['case']}: {message['error']}")
        else:
            device = group.partition("-")[0]
            self.run.figures.append(
                Figure(device, message["case"], message["by"], float(message["value"]), message["unit"])
            )
        if time.monotonic() - self.saved > SAVE_SECONDS:
            self.save()
            self.saved = time.monotonic()

    def finish(self, group: str) -> None:
        now = time.monotonic()
        self.run.seconds[group], self.started = round(now - self.started, 1), now
        self.save()
        print(f"{group} {self.run.seconds[group]} s", file=sys.stderr, flush=True)
