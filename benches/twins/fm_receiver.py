"""The twin of examples/fm_receiver.c."""

import math
from typing import Any

RATE, OFFSET, DEVIATION, BLOCK, ORDER = 2_400_000, 250_000, 75_000, 240_000, 120
DECAY, GAIN = math.exp(-10 / (RATE * 75e-6)), 16384 * RATE / 10 / (2 * math.pi * DEVIATION)


class Receiver:
    def __init__(self, np: Any) -> None:
        self.np, self.samples, self.emphasis = np, 0, np.zeros(1, "float32")
        self.b, self.a = np.array([1 - DECAY], "float32"), np.array([1, -DECAY], "float32")
        self.taps = [np.signal.firwin(ORDER + 1, share).astype("float32") for share in (100 / 1200, 15 / 120)]
        self.tails = [np.zeros(ORDER, "complex64"), np.zeros(ORDER, "float32"), np.ones(1, "complex64")]

    def after_tail(self, stage: int, x: Any) -> Any:
        joined = self.np.concatenate([self.tails[stage], x])
        self.tails[stage] = joined[len(x) :]
        return joined

    def decimate(self, stage: int, x: Any, down: int) -> Any:
        y = self.np.signal.upfirdn(self.taps[stage], self.after_tail(stage, x), 1, down)
        return y[ORDER // down : (ORDER + len(x) + down - 1) // down]

    def receive(self, block: Any) -> Any:
        np, signal = self.np, (block.astype("float32") - 127.5).view("complex64")
        turns = (np.arange(len(signal)) + self.samples % RATE) * (OFFSET / RATE)
        self.samples += len(signal)
        channel = self.decimate(0, signal * np.exp((turns - turns.round()).astype("float32") * -2j * math.pi), 10)
        frequency = np.angle(channel * self.after_tail(2, channel)[:-1].conj())
        flat, self.emphasis = np.signal.lfilter(self.b, self.a, frequency, zi=self.emphasis)
        return (self.decimate(1, flat, 5) * GAIN).round().clip(-32768, 32767).astype("int16")
