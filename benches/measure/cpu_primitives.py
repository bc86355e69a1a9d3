"""The primitives on one thread of the CPU, beside NumPy and SciPy, and then on all its cores."""

import functools
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import ndimage, signal

import spry_array as xp

from . import cpu, primitives
from .primitives import Input, Primitive
from .timing import Contender, case, compare, require_close, setting

NUMPY_WITH_SCIPY = SimpleNamespace(
    **vars(np) | {"random": np.random, "signal": signal, "ndimage": ndimage}, is_host=True
)


def make(recipe: Input | Any) -> Any:
    if not isinstance(recipe, Input):
        return recipe
    x = cpu.empty(recipe.shape, recipe.dtype)
    x[...] = cpu.GENERATOR.integers(recipe.top, size=x.shape) if recipe.top else cpu.GENERATOR.standard_normal(x.shape)
    if recipe.is_dominant:
        x += 8 * np.eye(x.shape[-1])
    return x


def time_case(work: Primitive, on_all_cores: bool) -> None:
    assert work.numpy
    inputs = list(map(make, work.inputs))
    own = functools.partial(work.spry, xp, *(xp.Array(cpu.share(x)) for x in inputs))
    peer = functools.partial(work.numpy, NUMPY_WITH_SCIPY, *inputs)
    result, expected = (work.compared_as(np.asarray(call(), "float64")) for call in (own, peer))
    require_close(result, expected, work.tolerance)
    with setting("cpu.threads", 1):
        compare(work.case, {"Python": Contender(own), "NumPy+SciPy": Contender(peer)}, rounds=3)
    if on_all_cores:
        compare(work.case, {"Python, all cores": Contender(own)}, rounds=3)


def run() -> None:
    with xp.use_stream(cpu.STREAM):
        for is_odd in False, True:
            for work in primitives.cases(primitives.CPU_DIVISOR, is_odd):
                with case(work.case):
                    time_case(work, on_all_cores=not is_odd)
