"""What the GPU groups share. PyTorch makes their data, and spry and the other peers work on the same memory."""

from collections.abc import Callable, Mapping
from typing import Any

import torch

import spry_ctypes as spry

from .timing import Contender, emit, measure

DEVICE = "cuda:0"
STREAM = spry.Stream(DEVICE)
torch.manual_seed(1)


def random(*shape: int, dtype: Any = torch.float32) -> Any:
    return torch.rand(shape, dtype=dtype, device=DEVICE)


def share(tensor: Any) -> spry.Buffer:
    """A buffer over the tensor's memory. The caller keeps the tensor alive."""
    storage, dtype = tensor.untyped_storage(), str(tensor.dtype).removeprefix("torch.")
    count = storage.nbytes() // tensor.element_size()
    whole = STREAM.import_memory(dtype, [count], storage.data_ptr(), storage.nbytes())
    return whole.view(tuple(tensor.shape), tensor.stride(), tensor.storage_offset())


def by_spry(call: Callable[[], Any]) -> Contender:
    return Contender(call, lambda _: STREAM.sync())


def by_peer(call: Callable[[], Any], parts: int = 1) -> Contender:
    return Contender(call, lambda _: torch.cuda.synchronize(), parts)


def by_jax(call: Callable[[], Any], parts: int = 1) -> Contender:
    return Contender(call, lambda result: result.block_until_ready(), parts)


def run_on_poison(subject: Contender, out: Any) -> None:
    """One call, into an output that holds no right value."""
    out.fill_(255 if out.dtype == torch.uint8 else float("nan"))
    torch.cuda.synchronize()
    subject.seconds(1)


def compare_rates(name: str, contenders: Mapping[str, Contender], moved: int, beside_copy: bool = False) -> None:
    """In GB/s of the `moved` bytes that must be read or written."""
    everyone, bytes_of = dict(contenders), dict.fromkeys(contenders, moved)
    if beside_copy:
        source = random(1 << 26)
        destination = torch.empty_like(source)
        everyone["copy"], bytes_of["copy"] = by_peer(lambda: destination.copy_(source)), 2 * source.nbytes
    torch.cuda.synchronize()
    for by, microseconds in measure(name, everyone, rounds=7).items():
        emit(name, by, bytes_of[by] / microseconds / 1e3, "GB/s")
