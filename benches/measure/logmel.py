"""Whisper's log-mel front end as the peers write it, with a dense filter bank as spry's has, and with a sparse one."""

from typing import Any

import numpy as np

import spry_ctypes as spry
from twins import logmel as twin

from .formula import Formula, Random, power
from .workloads import hann

RATE, LENGTH, HOP, FRAMES = twin.RATE, twin.LENGTH, twin.HOP, 3000
SAMPLES = FRAMES * HOP
SOUND = Random((SAMPLES,))


def sparse_filters() -> tuple[spry.Array, spry.Array]:
    """Each band's bins and weights. Arrays must be regular, so all bands are as wide as the widest."""
    dense = twin.mel_filters(np)
    width = np.count_nonzero(dense, axis=1).max()
    bins = np.minimum((dense > 0).argmax(1), dense.shape[1] - width)[:, None] + np.arange(width)
    return bins.astype(np.int32), np.take_along_axis(dense, bins, 1)


def power_by_frame(xp: Any, sound: Any, window: Any, starts: Any, offsets: Any) -> Any:
    """Frames are centred, and the sound is mirrored at both ends."""
    at = abs(starts + offsets)
    return power(xp.fft.rfft(sound[xp.minimum(at, 2 * (SAMPLES - 1) - at)] * window))


def compress(xp: Any, energy: Any) -> Any:
    floor = (energy.max() * 1e-8).clip(1e-10)
    return (xp.log10(xp.maximum(energy, floor)) + 4) / 4


def with_sparse_filters(xp: Any, bins: Any, weights: Any, *framing: Any) -> Any:
    return compress(xp, (power_by_frame(xp, *framing)[:, bins] * weights).sum(2).T)


def with_dense_filters(xp: Any, filters: Any, *framing: Any) -> Any:
    return compress(xp, filters @ power_by_frame(xp, *framing).T)


def as_whisper_has_it(torch: Any, filters: Any, sound: Any, window: Any) -> Any:
    level = filters @ torch.stft(sound, LENGTH, HOP, window=window, return_complex=True)[:, :-1].abs() ** 2
    level = level.clamp(min=1e-10).log10()
    return (torch.maximum(level, level.max() - 8) + 4) / 4


FRAMING: list[Random | spry.Array] = [
    SOUND,
    hann(LENGTH),
    np.arange(0, SAMPLES, HOP, dtype=np.int32)[:, None],
    np.arange(LENGTH, dtype=np.int32) - LENGTH // 2,
]
FORMULAS = {
    "sparse": Formula([*sparse_filters(), *FRAMING], with_sparse_filters, is_small=True, with_cupy=True),
    "dense": Formula([twin.mel_filters(np), *FRAMING], with_dense_filters, is_small=True, with_cupy=True),
}
