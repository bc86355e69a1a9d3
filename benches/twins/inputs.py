"""Inputs for the examples and their twins, made apart from those that the examples make for themselves."""

from typing import Any

import numpy as np

from .fm_receiver import DEVIATION, OFFSET, RATE

PULSES, SAMPLES, CHIRP_SAMPLES = 128, 9000, 1000


def chirp() -> Any:
    return np.exp(2j * np.pi * 0.4 * (np.arange(CHIRP_SAMPLES) - CHIRP_SAMPLES / 2) ** 2 / CHIRP_SAMPLES).astype(
        "complex64"
    )


def radar_scene(channels: int) -> Any:
    """Noise, clutter, and targets of which two lie at the map's edges."""
    noise = np.random.default_rng(1).standard_normal((channels, PULSES, SAMPLES + CHIRP_SAMPLES, 2), "float32")
    pulses = noise.view("complex64")[..., 0]
    for place, doppler, strength in (2, 40, 0.2), (3097, 64, 0.05), (8999, 90, 0.1), (5000, 0, 30):
        turns = np.arange(PULSES)[:, None] * doppler / PULSES
        pulses[..., place : place + CHIRP_SAMPLES] += strength * np.exp(2j * np.pi * turns) * chirp()
    return np.ascontiguousarray(pulses[..., CHIRP_SAMPLES // 2 : -CHIRP_SAMPLES // 2])


def fm_signal(count: int) -> Any:
    """A station that plays two tones, beside another that must be kept out."""
    times = np.arange(count) / RATE
    audio = 0.6 * np.sin(2 * np.pi * 440 * times) + 0.3 * np.sin(2 * np.pi * 5000 * times)
    wanted = np.exp(2j * np.pi * (OFFSET * times + DEVIATION * audio.cumsum() / RATE))
    signal = 70 * wanted + 40 * np.exp(-2j * np.pi * 400e3 * times)
    return (signal.view("float64") + 127.5).round().astype("uint8")


def charges(side: int) -> Any:
    """The right-hand side of examples/poisson_problem.hpp."""
    y, x = np.mgrid[1 : side + 1, 1 : side + 1] / (side + 1)
    spots = [np.exp(-200 * ((x - across) ** 2 + (y - down) ** 2)) for across, down in ((0.3, 0.4), (0.7, 0.55))]
    return (spots[0] - spots[1]) * 1000 / (side + 1) ** 2
