"""The GPU as a trial's device. PyTorch makes the data, and spry and the other peers work on the same memory."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

import spry_ctypes as spry

from . import jitted
from .formula import Formula, Function, Random
from .timing import Contender, emit, installed, measure
from .trial import Makers

DEVICE = "cuda:0"
STREAM = spry.Stream(DEVICE)
WIDER = {torch.float32: torch.float64, torch.complex64: torch.complex128}
NARROWER = {torch.float64: torch.float32, torch.complex128: torch.complex64, torch.int64: torch.int32}
MAX_FORMS = 100  # of one function; past its limit, torch.compile would quietly run it uncompiled

torch.manual_seed(1)
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False


def random(*shape: int, dtype: Any = torch.float32) -> Any:
    return torch.rand(shape, dtype=dtype, device=DEVICE)


def make(recipe: Random | spry.Array) -> Any:
    if not isinstance(recipe, Random):
        return torch.from_numpy(recipe).to(DEVICE)
    if recipe.dtype == "uint8":
        return torch.randint(256, recipe.shape, dtype=torch.uint8, device=DEVICE)
    tensor = random(*recipe.shape, dtype=getattr(torch, recipe.dtype))
    return tensor.add_(complex(recipe.low, recipe.low) if tensor.is_complex() else recipe.low)


def reference(formula: Formula, inputs: Sequence[Any]) -> Any:
    return (formula.torch or formula.portable)(torch, *(x.to(WIDER.get(x.dtype, x.dtype)) for x in inputs))


def output_for(expected: Any) -> Any:
    return torch.empty(expected.shape, dtype=NARROWER.get(expected.dtype, expected.dtype), device=DEVICE)


def share(array: Any) -> spry.Buffer:
    """A buffer over the tensor's memory. The caller keeps the tensor alive."""
    storage, dtype = array.untyped_storage(), str(array.dtype).removeprefix("torch.")
    count = storage.nbytes() // array.element_size()
    whole = STREAM.import_memory(dtype, [count], storage.data_ptr(), storage.nbytes())
    return whole.view(tuple(array.shape), array.stride(), array.storage_offset())


def adopt(result: Any) -> Any:
    return result if torch.is_tensor(result) else torch.from_dlpack(result)


def by_spry(call: Callable[[], Any]) -> Contender:
    return Contender(call, lambda _: STREAM.sync())


def by_peer(call: Callable[[], Any]) -> Contender:
    return Contender(call, lambda _: torch.cuda.synchronize())


def run_on_poison(subject: Contender, out: Any) -> None:
    """One call, into an output that holds no right value."""
    out.fill_(float("nan") if out.is_floating_point() or out.is_complex() else 255)
    torch.cuda.synchronize()
    subject.seconds(1)


def torch_compile(function: Function) -> Any:
    from torch._dynamo import config as tracing  # these take seconds to import, which spry alone need not wait for
    from torch._inductor import config as inductor

    tracing.recompile_limit = MAX_FORMS
    inductor.autotune_local_cache = False  # block sizes are chosen here on an idle GPU, not while compiling ahead
    return torch.compile(function, dynamic=False)


def in_graph(call: Callable[[], Any]) -> Contender:
    """The call is warmed on the stream that then captures it, so that nothing is set up during the capture."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        call()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        result = call()

    def replay() -> Any:
        graph.replay()
        return result

    return by_peer(replay)


def peers(formula: Formula, inputs: Sequence[Any]) -> Makers:
    function = formula.torch or formula.portable
    compiled = functools.cache(lambda: functools.partial(torch_compile(function), torch, *inputs))
    makers = {
        "PyTorch": lambda: by_peer(functools.partial(function, torch, *inputs)),
        "torch.compile": lambda: by_peer(compiled()),
    }
    if formula.is_small:
        makers["torch.compile, graph"] = lambda: in_graph(compiled())
    if jax := installed("jax"):
        makers["jax.jit"] = lambda: jitted.contender(jax, formula, [jax.numpy.from_dlpack(x) for x in inputs])
    if formula.with_cupy and (cupy := installed("cupy")):
        makers["CuPy"] = lambda: by_peer(functools.partial(formula.portable, cupy, *map(cupy.from_dlpack, inputs)))
    return makers


def copy(moved: int) -> Contender:
    """A copy that reads half of `moved` bytes and writes the other half."""
    source = random(moved // 8)
    destination = torch.empty_like(source)
    return by_peer(lambda: destination.copy_(source))


def compare_rates(name: str, contenders: Mapping[str, Contender], moved: int, beside_copy: bool = False) -> None:
    """In GB/s of the `moved` bytes that must be read or written."""
    everyone, bytes_of = dict(contenders), dict.fromkeys(contenders, moved)
    if beside_copy:
        bytes_of["copy"] = 2 << 28
        everyone["copy"] = copy(bytes_of["copy"])
    torch.cuda.synchronize()
    for by, microseconds in measure(name, everyone, rounds=5).items():
        emit(name, by, bytes_of[by] / microseconds / 1e3, "GB/s")
