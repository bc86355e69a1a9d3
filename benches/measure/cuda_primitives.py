"""The primitives on the GPU, beside PyTorch and CuPy."""

import functools
import importlib
from types import SimpleNamespace
from typing import Any

import torch

import spry_array as xp

from . import gpu, primitives
from .primitives import Input, Primitive
from .timing import case, compare, installed, is_wanted, require_close


def make(recipe: Input | Any) -> Any:
    if not isinstance(recipe, Input):
        return gpu.make(recipe)
    dtype = getattr(torch, recipe.dtype)
    if recipe.top:
        return torch.randint(recipe.top, recipe.shape, device=gpu.DEVICE).to(dtype)
    x = torch.randn(recipe.shape, dtype=dtype, device=gpu.DEVICE)
    return x + 8 * torch.eye(recipe.shape[-1], device=gpu.DEVICE) if recipe.is_dominant else x


@functools.cache
def cupy_with_scipy() -> Any:
    parts = {name: importlib.import_module("cupyx.scipy." + name) for name in ("signal", "ndimage")}
    return SimpleNamespace(**vars(installed("cupy")) | parts | {"is_host": False})


def time_case(work: Primitive) -> None:
    inputs = list(map(make, work.inputs))
    torch.cuda.synchronize()
    own = functools.partial(work.spry, xp, *(xp.Array(gpu.share(x)) for x in inputs))
    result = own()
    gpu.STREAM.sync()
    result = work.compared_as(gpu.adopt(result).double())
    contenders, peers = {"Python": gpu.by_spry(own)}, {}
    if work.torch and is_wanted("PyTorch"):
        peers["PyTorch"] = functools.partial(work.torch, torch, *inputs)
    if work.numpy and work.is_in_cupy and (cupy := installed("cupy")):
        peers["CuPy"] = functools.partial(work.numpy, cupy_with_scipy(), *map(cupy.from_dlpack, inputs))
    for by, call in peers.items():
        require_close(result, work.compared_as(gpu.adopt(call()).double()), work.tolerance)
        contenders[by] = gpu.by_peer(call)
    if work.is_beside_copy:
        contenders["copy"] = gpu.copy(2 * inputs[0].nbytes)
    compare(work.case, contenders, rounds=3)


def run() -> None:
    with xp.use_stream(gpu.STREAM):
        for work in primitives.cases(1) + primitives.cases(1, is_odd=True):
            with case(work.case):
                time_case(work)
