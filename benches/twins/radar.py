"""The twin of examples/radar.hpp."""

from typing import Any


def detect(np: Any, pulses: Any, waveform: Any) -> tuple[Any, Any]:
    echo = np.signal.fftconvolve(pulses, waveform[None, None, ::-1].conj(), "same", axes=-1)
    moving = echo[:, 2:] - 2 * echo[:, 1:-1] + echo[:, :-2]
    window = np.hamming(moving.shape[1]).astype("float32")[:, None]
    power = abs(np.fft.fft(moving * window, pulses.shape[1], axis=1)) ** 2
    ring = np.pad(np.zeros((1, 5, 5), "float32"), [(0, 0), (1, 1), (4, 4)], constant_values=1)
    total, cells = (np.ndimage.correlate(x, ring, mode="constant") for x in (power, np.ones_like(power[:1])))
    return power, np.argwhere(power > 30 * (total / cells))
