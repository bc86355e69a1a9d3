"""transformers' NumPy log-mel of 30 s of sound. spry's side is the Go benchmark."""

import sys
from typing import Any, cast

import numpy as np

from .timing import Contender, compare, installed


def run() -> None:
    cast(Any, sys.modules)["torch"] = None  # where it can import PyTorch, the extractor uses that instead
    if transformers := installed("transformers"):
        extract = transformers.WhisperFeatureExtractor()
        samples = np.random.default_rng(1).random(480_000, np.float32) - 0.5
        compare("logmel", {"transformers": Contender(lambda: extract(samples, sampling_rate=16_000))}, rounds=7)
