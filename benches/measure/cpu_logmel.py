"""The peers' log-mel of 30 s of sound, on one thread. spry's side is the Go benchmark."""

import sys
from typing import Any, cast

import numpy as np

from . import cpu, logmel
from .formula import power
from .timing import Contender, case, compare, installed
from .trial import Trial


def with_scipy(filters: Any, sound: Any, window: Any) -> Any:
    padded = np.pad(sound, logmel.LENGTH // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, logmel.LENGTH)[: logmel.SAMPLES : logmel.HOP]
    return logmel.compress(np, filters @ power(cpu.with_scipy.fft.rfft(frames * window)).T)


def run() -> None:
    cast(Any, sys.modules)["torch"] = None  # where it can import PyTorch, the extractor uses that instead
    trial = Trial("logmel", cpu, logmel.FORMULAS["dense"])
    dense, sound, window, *_ = trial.inputs
    calls = {}
    if cpu.with_scipy:
        sparse = installed("scipy.sparse").csr_array(dense)
        calls["NumPy+SciPy, sparse"] = lambda: with_scipy(sparse, sound, window)
        calls["NumPy+SciPy, dense"] = lambda: with_scipy(dense, sound, window)
    if transformers := installed("transformers"):
        extract = transformers.WhisperFeatureExtractor()
        calls["transformers"] = lambda: np.asarray(extract(sound, sampling_rate=logmel.RATE)["input_features"][0])
    contenders = {}
    for by, call in calls.items():
        with case(f"logmel by {by}"):
            trial.check(call())
            contenders[by] = Contender(call)
    compare("logmel", contenders, rounds=7)
