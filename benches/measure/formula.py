"""A piece of work as the peers write it. Nothing here imports a peer: each function is handed its library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import spry_ctypes as spry

Function = Callable[..., Any]


@dataclass(frozen=True)
class Random:
    """An input of seeded values. Floats are uniform from `low` to `low + 1`, and uint8 takes every value."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    low: float = -0.5


@dataclass(frozen=True)
class Formula:
    inputs: Sequence[Random | spry.Array]
    portable: Function
    """Takes an array module, such as numpy, torch or jax.numpy, and then the inputs."""
    torch: Function | None = None
    """The form for a library that has a better one than the portable one. It takes `torch`, and then the inputs."""
    jax: Function | None = None
    """The same, taking `jax`."""
    is_small: bool = False
    """Launches are most of its cost, so it is also timed as a CUDA graph."""
    with_cupy: bool = False
    tolerance: float = 1e-5
    """The relative L2 error allowed beside the result in float64."""
    compared_as: Function = lambda result: result


def power(spectrum: Any) -> Any:
    """What `norm` is in a kernel: it takes no square root, as `abs` would."""
    return spectrum.real * spectrum.real + spectrum.imag * spectrum.imag
