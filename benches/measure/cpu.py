"""The CPU as a trial's device. NumPy makes the data, and spry and the peers work on the same memory."""

import functools
import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

import spry_ctypes as spry

from . import jitted
from .formula import Formula, Random
from .timing import Contender, installed
from .trial import Makers

STREAM = spry.Stream("cpu")
GENERATOR = np.random.default_rng(1)
ALIGNMENT = 64  # as spry's, PyTorch's and JAX's own arrays have; NumPy's have less
WIDER = {"float32": "float64", "complex64": "complex128"}
NARROWER = {"float64": "float32", "complex128": "complex64", "int64": "int32"}

# NumPy as an array module, with SciPy's faster transforms.
with_scipy = installed("scipy") and SimpleNamespace(**vars(np) | {"fft": installed("scipy.fft")})


def empty(shape: Sequence[int], dtype: str) -> spry.Array:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.empty(size + ALIGNMENT, np.uint8)
    return block[-block.ctypes.data % ALIGNMENT :][:size].view(dtype).reshape(shape)


def make(recipe: Random | spry.Array) -> Any:
    if not isinstance(recipe, Random):
        return recipe
    array = empty(recipe.shape, recipe.dtype)
    if recipe.dtype == "uint8":
        array[...] = GENERATOR.integers(256, size=recipe.shape, dtype=np.uint8)
    else:
        parts = GENERATOR.random(dtype=np.float32, out=array.view(np.float32))
        parts += recipe.low
    return array


def reference(formula: Formula, inputs: Sequence[Any]) -> Any:
    return formula.portable(np, *(array.astype(WIDER.get(array.dtype.name, array.dtype)) for array in inputs))


def output_for(expected: Any) -> Any:
    return empty(expected.shape, NARROWER[expected.dtype.name])


def share(array: Any) -> spry.Buffer:
    return STREAM.from_dlpack(array)


def adopt(result: Any) -> Any:
    return np.asarray(result)


def by_spry(call: Callable[[], Any]) -> Contender:
    return Contender(call)


def run_on_poison(subject: Contender, out: Any) -> None:
    out.fill(255 if out.dtype.kind in "iu" else np.nan)
    subject.call()


def peers(formula: Formula, inputs: Sequence[Any]) -> Makers:
    makers = {"NumPy": lambda: Contender(functools.partial(formula.portable, with_scipy or np, *inputs))}
    if torch := installed("torch"):
        function = formula.torch or formula.portable
        makers["PyTorch"] = lambda: Contender(functools.partial(function, torch, *map(torch.from_numpy, inputs)))
    if jax := installed("jax"):
        makers["jax.jit"] = lambda: jitted.contender(jax, formula, [jax.device_put(array) for array in inputs])
    return makers
