"""The loops of loops.c, as contenders."""

import ctypes as c
import functools
from collections.abc import Sequence

import spry_ctypes as spry

from .timing import Contender


class Launch(c.Structure):
    _fields_ = (("kernel", c.c_uint64), ("args", c.c_void_p), ("arg_count", c.c_size_t))


@functools.cache
def library() -> c.CDLL:
    spry.library()  # loaded first, so that the loops call the same build
    return c.CDLL("build/benches/libloops.so")


def launches_in_turn(stream: spry.Stream, launches: Sequence[tuple[spry.Kernel, spry.Args]], times: int) -> Contender:
    """Goes through the launches `times` times at each call."""
    loop = library().launch_in_turn
    loop.argtypes = [c.c_uint64, c.c_void_p, c.c_size_t, c.c_size_t]
    loop.restype, loop.errcheck = c.c_void_p, spry.library().launch.errcheck
    table = (Launch * len(launches))(*(Launch(kernel.id, c.addressof(a.array), a.count) for kernel, a in launches))
    # Naming `launches` in the call keeps its kernels and arguments alive.
    return Contender(lambda: loop(stream, table, len(launches), times), parts=times * len(launches))


def plain_loop(name: str, buffers: Sequence[spry.Buffer], times: int) -> Contender:
    """The function takes each buffer's data, their length and `times`. The caller keeps the buffers alive."""
    loop = library()[name]
    loop.argtypes, loop.restype = [*[c.c_void_p] * len(buffers), c.c_size_t, c.c_size_t], None
    addresses = [buffer.data(spry.ACCESS_WRITE) for buffer in buffers]
    return Contender(functools.partial(loop, *addresses, buffers[0].shape[0], times), parts=times)
