"""The twin of go-bindings/examples/internal/whisper/features.go."""

import math
from typing import Any

RATE, LENGTH, HOP, BANDS = 16_000, 400, 160, 80


def mel_filters(np: Any) -> Any:
    mel_per_log = 27 / math.log(6.4)
    mels = np.linspace(0, 15 + mel_per_log * math.log(RATE / 2 / 1000), BANDS + 2)[:, None]
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) / mel_per_log))
    low, centre, high, hertz = edges[:-2], edges[1:-1], edges[2:], np.fft.rfftfreq(LENGTH, 1 / RATE)
    heights = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre)).clip(0)
    return (heights * 2 / (high - low)).astype("float32")


def log_mel(np: Any, sound: Any, rate: int, filters: Any, window: Any) -> Any:
    if rate != RATE:
        sound = np.signal.resample_poly(sound, RATE, rate)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, LENGTH // 2, "reflect"), LENGTH)[::HOP][:-1]
    energy = filters @ (abs(np.fft.rfft(frames * window)) ** 2).T
    level = np.log10(np.maximum(energy, 1e-10))
    return (np.maximum(level, level.max() - 8) + 4) / 4
