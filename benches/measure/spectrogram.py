"""The spectrogram as separate plain steps, for spry and for its peers."""

from typing import Any

import spry_ctypes as spry

LENGTH, BINS = 1024, 513


def record(stream: spry.Stream, frames: spry.Buffer, window: spry.Buffer, decibels: spry.Buffer) -> spry.Program:
    recorder = stream.begin()
    with (
        recorder.empty(frames.shape, "float32") as windowed,
        recorder.empty(decibels.shape, "complex64") as spectrum,
        recorder.empty(decibels.shape, "float32") as power,
    ):
        recorder.launch_text("T x, T w", "T y", "y = x * w", frames, window, windowed)
        recorder.fft(windowed, spectrum)
        recorder.launch_text("complex64 z", "float32 p", "p = norm(z)", spectrum, power)
        recorder.launch_text("float32 p", "float32 d", "d = 10 * log10(p + 1e-10f)", power, decibels)
    return recorder.end()


def with_peer(arrays: Any, fft: Any, frames: Any, window: Any) -> Any:
    return 10 * arrays.log10(arrays.abs(fft.rfft(frames * window)) ** 2 + 1e-10)


def amplitudes(decibels: Any) -> Any:
    """Results are compared in this form: in decibels, rounding in a nearly empty bin looks large."""
    return 10 ** (decibels / 20)
