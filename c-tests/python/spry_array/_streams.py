"""Which stream a call goes to."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from spry_ctypes import Stream

_chosen = threading.local()


@functools.cache
def _shared(device: str | None) -> tuple[Stream, str]:
    """The process's own stream on a device, and that device's full name."""
    stream = Stream(device)
    return (stream, device) if device == stream.device else _shared(stream.device)


def default_device() -> str:
    return _shared(None)[1]


def current_stream(device: str | None = None) -> Stream:
    """The stream that the thread has chosen, unless the call is for another device."""
    stream, its_device = getattr(_chosen, "stream", None) or _shared(device)
    if device in (None, its_device) or _shared(device)[1] == its_device:
        return stream
    return _shared(device)[0]


@contextlib.contextmanager
def use_stream(stream: Stream) -> Iterator[None]:
    """Sends the thread's calls to a stream or a recorder."""
    outer, _chosen.stream = getattr(_chosen, "stream", None), (stream, stream.device)
    try:
        yield
    finally:
        _chosen.stream = outer
