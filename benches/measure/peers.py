"""One function of arrays, as each installed GPU library would run it."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from . import gpu
from .timing import Contender, installed

cupy, jax = installed("cupy"), installed("jax")


def to_jax(tensor: Any) -> Any:
    return jax.numpy.asarray(tensor.cpu().numpy())


def contenders(function: Callable[..., Any], *tensors: Any) -> dict[str, Contender]:
    """`function` takes the library's array module, and then the arrays."""
    peers = {"PyTorch": gpu.by_peer(functools.partial(function, torch, *tensors))}
    if cupy:
        peers["CuPy"] = gpu.by_peer(functools.partial(function, cupy, *map(cupy.from_dlpack, tensors)))
    if jax:
        compiled = jax.jit(functools.partial(function, jax.numpy))
        peers["jax.jit"] = gpu.by_jax(functools.partial(compiled, *map(to_jax, tensors)))
    return peers
