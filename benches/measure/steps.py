"""Records plain steps through the C API. A result is a temporary unless `out` names its buffer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import spry_ctypes as spry
    from spry_ctypes import Buffer


class Steps:
    def __init__(self, recorder: spry.Recorder) -> None:
        self.recorder = recorder

    def map(self, expression: str, dtype: str = "float32", out: Buffer | None = None, **inputs: Buffer) -> Buffer:
        out = out or self.recorder.empty(np.broadcast_shapes(*(buffer.shape for buffer in inputs.values())), dtype)
        parameters = ", ".join(f"{buffer.dtype} {name}" for name, buffer in inputs.items())
        self.recorder.launch_text(parameters, f"{out.dtype} y", f"y = {expression}", *inputs.values(), out)
        return out

    def reduce(self, name: str, x: Buffer, axes: Sequence[int], out: Buffer | None = None) -> Buffer:
        """`name` is sum, min or max. A temporary result keeps the axes, with length 1."""
        out = out or self.recorder.empty([1 if axis in axes else n for axis, n in enumerate(x.shape)], x.dtype)
        getattr(self.recorder, name)(x, out, axes)
        return out

    def array(self, text: Callable[..., Any], *inputs: Buffer, out: Buffer) -> None:
        """`text` takes the array namespace and the inputs."""
        import spry_array as xp

        with xp.use_stream(self.recorder):
            xp.Array(out)[...] = text(xp, *map(xp.Array, inputs))

    def fft(self, x: Buffer, axes: spry.Axes = -1) -> Buffer:
        """Of real input, the half spectrum."""
        *batch, length = x.shape
        out = self.recorder.empty([*batch, length // 2 + 1 if x.dtype == "float32" else length], "complex64")
        self.recorder.fft(x, out, axes)
        return out

    def ifft(self, x: Buffer, out: Buffer, axes: spry.Axes = -1) -> None:
        self.recorder.fft(x, out, axes, inverse=True)


Recipe = Callable[..., object]
"""Takes a `Steps`, the inputs and the output."""


def record(stream: spry.Stream, recipe: Recipe, *buffers: Buffer) -> spry.Program:
    """The recipe's own buffers are freed as it returns, which makes them temporaries."""
    recorder = stream.begin()
    recipe(Steps(recorder), *buffers)
    return recorder.end()
