"""What spry has of `scipy.signal`. A window with a parameter is text here, as in "kaiser(5)"."""

from typing import Any

from . import _operations
from ._array import Array
from ._operations import convolve, correlate, firwin, get_window, hilbert, istft, resample_poly, stft, upfirdn, welch


def sosfilt(sos: Array, x: Array, axis: int = -1, zi: Array | None = None) -> Any:
    return _operations.sosfilt(sos, x, axis) if zi is None else _operations.sosfilt_with_state(sos, x, zi, axis)


def lfilter(b: Array, a: Array, x: Array, axis: int = -1, zi: Array | None = None) -> Any:
    return _operations.lfilter(b, a, x, axis) if zi is None else _operations.lfilter_with_state(b, a, x, zi, axis)
