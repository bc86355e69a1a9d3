"""spry.h through ctypes, for the tests and benchmarks. $SPRY_LIBRARY is the path of libspry.so.

`library()` has the C functions, less their `spry_` prefix, and raises `Error` for a returned error. The classes wrap
the common calls. A handle is freed by `free()`, by leaving a `with` block, or when it is collected.
"""

from __future__ import annotations

import ctypes as c
import enum
import functools
import os
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Axes = int | Sequence[int] | None  # None is all of them

DTYPES = {
    "bool": 0x10806, "int4": 0x10400, "int8": 0x10800, "int16": 0x11000, "int32": 0x12000, "int64": 0x14000,
    "uint4": 0x10401, "uint8": 0x10801, "uint16": 0x11001, "uint32": 0x12001, "uint64": 0x14001,
    "float16": 0x11002, "bfloat16": 0x11004, "float32": 0x12002, "float64": 0x14002,
    "complex64": 0x14005, "complex128": 0x18005,
}  # fmt: skip
_DTYPE_NAMES = {code: name for name, code in DTYPES.items()}
_STORED_AS = {"bfloat16": "uint16", "int4": "uint8", "uint4": "uint8"}  # NumPy lacks these

MAX_RANK, MAX_RESULTS = 32, 256
ALL_AXES = c.c_size_t(-1).value
ARG_NONE, ARG_BUFFER, ARG_SCALAR, ARG_SIZE, ARG_HOST, ARG_CONST_BUFFER, ARG_MARK, ARG_AXIS, ARG_ALL_AXES = range(9)
COMMAND_LAUNCH, COMMAND_REDUCE, COMMAND_FFT, COMMAND_COPY = range(16, 20)
NORMS = {"backward": 0, "ortho": 1, "forward": 2}
FFT_OVERWRITE_INPUT = 1
KERNEL_FAST_MATH, KERNEL_CHECKED = 1, 2
CUDA_SOURCE, CUDA_PTX = 0, 1
BUFFER_CONTIGUOUS, BUFFER_READ_ONLY, BUFFER_HOST_VISIBLE = 1, 2, 4
ACCESS_READ, ACCESS_WRITE = 0, 1

Code = enum.IntEnum(
    "Code", "ARGUMENT HANDLE COMPILE OUT_OF_MEMORY UNAVAILABLE UNSUPPORTED KERNEL_FAULT DEVICE DEVICE_LOST INTERNAL"
)


class Error(Exception):
    def __init__(self, code: int, message: str) -> None:
        self.code, self.message = Code(code), message
        super().__init__(f"{self.code.name}: {message}")


class Arg(c.Structure):
    _fields_ = (("kind", c.c_uint32), ("dtype", c.c_uint32), ("low", c.c_uint64), ("high", c.c_uint64))


class KernelOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t), ("name", c.c_char_p), ("preamble", c.c_char_p), ("loop_prep", c.c_char_p),
        ("after_loop", c.c_char_p), ("reduce_type", c.c_char_p), ("compiler_flags", c.c_char_p), ("flags", c.c_uint64),
    )  # fmt: skip


class DeviceInfo(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t), ("id", c.c_char * 16), ("name", c.c_char * 128), ("memory_bytes", c.c_uint64),
    )  # fmt: skip


class BufferInfo(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t), ("dtype", c.c_uint32), ("flags", c.c_uint32), ("rank", c.c_size_t),
        ("size", c.c_uint64), ("bytes", c.c_uint64), ("shape", c.c_int64 * MAX_RANK),
        ("strides", c.c_int64 * MAX_RANK), ("device", c.c_char * 16),
    )  # fmt: skip


class Grid(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t), ("blocks", c.c_uint32 * 3), ("threads", c.c_uint32 * 3),
        ("shared_bytes", c.c_uint64),
    )  # fmt: skip


Release = c.CFUNCTYPE(None, c.c_void_p)

# A handle is a struct of one uint64_t, and is passed as that integer is.
_PARAMETER_TYPES: dict[str, Any] = {
    "h": c.c_uint64, "p": c.c_void_p, "s": c.c_char_p, "z": c.c_size_t, "u": c.c_uint32, "i": c.c_int32,
    "l": c.c_int64, "a": Arg,
}  # fmt: skip
_FALLIBLE = {
    "stat": "sp", "configure": "ss", "setting": "sp", "report": "p", "memory_trim": "s", "kernel_cache_clear": "",
    "fft_cache_clear": "", "device_count": "p", "device_describe": "zp",
    "stream_create": "sp", "stream_import": "szp", "stream_export": "hp", "stream_device": "hp", "stream_query": "hp",
    "stream_wait": "hh", "stream_sync": "h", "stream_free": "h",
    "event_record": "hp", "event_query": "hp", "event_sync": "h", "event_elapsed": "hhp", "event_free": "h",
    "buffer_create": "hupzp", "buffer_create_shared": "hupzp", "buffer_from_host": "hupzpzp", "buffer_write": "hhpz",
    "buffer_to_host": "hhpz", "buffer_describe": "hp", "buffer_data": "hup", "buffer_export": "hhp",
    "buffer_import": "huppzpzuppp", "buffer_from_dlpack": "hpp", "buffer_to_dlpack": "hhp", "buffer_view": "hppzlp",
    "buffer_slice": "hilllp", "buffer_permute": "hpzp", "buffer_reshape": "hpzp", "buffer_broadcast": "hpzp",
    "buffer_windows": "hillp", "buffer_reinterpret": "hup", "buffer_free": "h",
    "copy": "hhh", "cast": "hhh", "fill": "hha", "sum": "hhhpz", "min": "hhhpz", "max": "hhhpz",
    "kernel_create": "ssspp", "reduction_create": "sssssspp", "cuda_kernel_create": "suspp", "kernel_free": "h",
    "launch": "hhpz", "reduce": "hhpzpz", "launch_grid": "hhppz", "kernel_warm": "hhpzpz", "kernel_source": "shpzpzp",
    "bundle_save": "ss", "bundle_load": "s", "launch_text": "hsssppz", "launch_host": "hhpz", "batch": "hpz",
    "fft": "hhhpzuu", "fft_with": "hhhpzuuu", "fft_plan_create": "hhhpzuuup", "fft_plan_run": "hhhh",
    "fft_plan_free": "h",
    "program_begin": "hp", "program_mark": "hap", "program_end": "hp", "program_run": "hh",
    "program_run_with": "hhpz", "program_run_host": "hhpz", "program_describe": "hp", "program_free": "h",
    "result_type": "pzpzp", "buffer_format": "hhp", "function_create": "pppp", "function_free": "h",
}  # fmt: skip
_INFALLIBLE: dict[str, tuple[Any, str]] = {
    "version": (c.c_uint32, ""), "error_code": (c.c_int32, "p"), "error_message": (c.c_char_p, "p"),
    "error_free": (None, "p"), "string_free": (None, "p"), "dtype_name": (c.c_char_p, "u"),
    "stat_name": (c.c_char_p, "z"), "setting_name": (c.c_char_p, "z"), "error_create": (c.c_void_p, "is"),
}  # fmt: skip


def raise_if_error(error: Any, _function: Any, _arguments: Any) -> Any:
    if error:
        failure = Error(library().error_code(error), library().error_message(error).decode())
        library().error_free(error)
        raise failure


@functools.cache
def shared_library() -> c.CDLL:
    return c.CDLL(os.environ["SPRY_LIBRARY"])


@functools.cache
def library() -> SimpleNamespace:
    functions = {}
    for name, (result, parameters) in ({n: (c.c_void_p, p) for n, p in _FALLIBLE.items()} | _INFALLIBLE).items():
        function = functions[name] = shared_library()["spry_" + name]
        function.restype, function.argtypes = result, [_PARAMETER_TYPES[letter] for letter in parameters]
        if name in _FALLIBLE:
            function.errcheck = raise_if_error
    return SimpleNamespace(**functions)


def _result(kind: Any, function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter receives a plain value."""
    out = kind()
    function(*arguments, c.byref(out))
    return out.value


def _described(kind: Any, function: Any, subject: Any) -> Any:
    info = kind(c.sizeof(kind))
    function(subject, c.byref(info))
    return info


def fetch_text(function: Any, *arguments: Any) -> str:
    address = _result(c.c_void_p, function, *arguments)
    text = c.string_at(address).decode()
    library().string_free(address)
    return text


def _utf8(text: str | None) -> bytes | None:
    return None if text is None else text.encode()


def _counted(kind: Any, values: int | Sequence[int]) -> tuple[Any, int]:
    items = [int(value) for value in np.ravel(values)]
    return (kind * len(items))(*items), len(items)


def _axes(axes: Axes) -> tuple[Any, int]:
    return (None, ALL_AXES) if axes is None else _counted(c.c_int32, axes)


def _options(flags: int = 0, **texts: str | None) -> Any:
    fields = {name: _utf8(text) for name, text in texts.items()}
    if unknown := fields.keys() - {field[0] for field in KernelOptions._fields_}:
        raise TypeError(f"unknown kernel options: {sorted(unknown)}")
    return c.byref(KernelOptions(struct_size=c.sizeof(KernelOptions), flags=flags, **fields))


def dtype_code(dtype: Any) -> int:
    """The spry_dtype of a name in DTYPES or of a NumPy dtype."""
    return DTYPES[dtype if isinstance(dtype, str) and dtype in DTYPES else np.dtype(dtype).name]


def stat(name: str) -> int:
    return int(_result(c.c_uint64, library().stat, name.encode()))


def configure(name: str, value: object) -> None:
    """None restores the default."""
    library().configure(name.encode(), None if value is None else str(value).encode())


def setting(name: str) -> str:
    return fetch_text(library().setting, name.encode())


def report() -> str:
    return fetch_text(library().report)


def memory_trim(device: str | None = None) -> None:
    library().memory_trim(_utf8(device))


def devices() -> list[DeviceInfo]:
    count = _result(c.c_size_t, library().device_count)
    return [_described(DeviceInfo, library().device_describe, index) for index in range(count)]


def arg(value: Any) -> Arg:
    """A Buffer, a Python or NumPy scalar, a contiguous NumPy array (host memory), None, or an Arg as it is."""
    if isinstance(value, Arg):
        return value
    if value is None:
        return Arg(ARG_NONE)
    if isinstance(value, Buffer):
        return Arg(ARG_BUFFER, 0, value.id)
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("a host argument must be contiguous")
        return Arg(ARG_HOST, dtype_code(value.dtype), value.ctypes.data, value.size)
    scalar = np.asarray(value)
    low, high = np.frombuffer(scalar.tobytes().ljust(16, b"\0"), np.uint64).tolist()
    return Arg(ARG_SCALAR, dtype_code(scalar.dtype), low, high)


def size(count: int) -> Arg:
    return Arg(ARG_SIZE, 0, count)


class Args:
    """An argument array built once: pass it alone wherever a call takes `*values`."""

    def __init__(self, *values: Any) -> None:
        self.values = values  # keeps the buffers alive
        self.array, self.count = (Arg * len(values))(*map(arg, values)), len(values)


def _args(values: Sequence[Any]) -> tuple[Any, int]:
    built = values[0] if len(values) == 1 and isinstance(values[0], Args) else Args(*values)
    return built.array, built.count


class Handle:
    _noun: ClassVar[str]
    id = 0

    def __init__(self, create: Any, *arguments: Any) -> None:
        self._free = getattr(library(), self._noun + "_free")
        self.id = _result(c.c_uint64, create, *arguments)

    @classmethod
    def _made_by(cls, create: Any, *arguments: Any) -> Self:
        handle = cls.__new__(cls)
        Handle.__init__(handle, create, *arguments)
        return handle

    @classmethod
    def adopt(cls, raw_id: int) -> Self:
        handle = cls.__new__(cls)
        handle._free, handle.id = getattr(library(), cls._noun + "_free"), raw_id
        return handle

    def release(self) -> int:
        """Gives the handle up without freeing it."""
        held, self.id = self.id, 0
        return held

    @property
    def _as_parameter_(self) -> int:
        return self.id

    def free(self) -> None:
        if held := self.release():
            self._free(held)

    def __del__(self) -> None:
        try:
            self.free()
        except Error as error:
            # A trace frees the buffers that were made in it.
            if error.code != Code.HANDLE:
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.free()


class Kernel(Handle):
    """Options are the fields of spry_kernel_options, by name."""

    _noun = "kernel"

    def __init__(self, inputs: str, outputs: str, operation: str, **options: Any) -> None:
        super().__init__(library().kernel_create, *map(_utf8, (inputs, outputs, operation)), _options(**options))

    @classmethod
    def reduction(
        cls, inputs: str, outputs: str, map_: str, reduce: str, post_map: str, identity: str, **options: Any
    ) -> Self:
        texts = map(_utf8, (inputs, outputs, map_, reduce, post_map, identity))
        return cls._made_by(library().reduction_create, *texts, _options(**options))

    @classmethod
    def cuda(cls, code: str, entry: str, code_format: int = CUDA_SOURCE, **options: Any) -> Self:
        create = library().cuda_kernel_create
        return cls._made_by(create, code.encode(), code_format, entry.encode(), _options(**options))

    def source(self, dialect: str, *values: Any, axes: Axes = ()) -> str:
        return fetch_text(library().kernel_source, dialect.encode(), self, *_args(values), *_axes(axes))


class Event(Handle):
    _noun = "event"

    def done(self) -> bool:
        return bool(_result(c.c_bool, library().event_query, self))

    def sync(self) -> None:
        library().event_sync(self)

    def seconds_until(self, end: Event) -> float:
        return float(_result(c.c_double, library().event_elapsed, self, end))


class FftPlan(Handle):
    _noun = "fft_plan"


class Program(Handle):
    _noun = "program"

    def describe(self) -> str:
        return fetch_text(library().program_describe, self)


class Buffer(Handle):
    """Made by a Stream's methods, or as a view of another."""

    _noun = "buffer"

    @property
    def info(self) -> Any:
        return _described(BufferInfo, library().buffer_describe, self)

    @property
    def dtype(self) -> str:
        return _DTYPE_NAMES[self.info.dtype]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.info.shape[: self.info.rank])

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(self.info.strides[: self.info.rank])

    @property
    def device(self) -> str:
        return str(self.info.device.decode())

    def view(self, shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> Self:
        lengths, rank = _counted(c.c_int64, shape)
        return self._made_by(library().buffer_view, self, lengths, _counted(c.c_int64, strides)[0], rank, offset)

    def slice(self, axis: int, start: int | None = None, stop: int | None = None, step: int = 1) -> Self:
        first, last = (-(2**63), 2**63 - 1) if step > 0 else (2**63 - 1, -(2**63))
        bounds = first if start is None else start, last if stop is None else stop
        return self._made_by(library().buffer_slice, self, axis, *bounds, step)

    def permute(self, axes: Sequence[int]) -> Self:
        return self._made_by(library().buffer_permute, self, *_counted(c.c_int32, axes))

    def reshape(self, shape: int | Sequence[int]) -> Self:
        return self._made_by(library().buffer_reshape, self, *_counted(c.c_int64, shape))

    def broadcast(self, shape: Sequence[int]) -> Self:
        return self._made_by(library().buffer_broadcast, self, *_counted(c.c_int64, shape))

    def windows(self, axis: int, length: int, step: int) -> Self:
        return self._made_by(library().buffer_windows, self, axis, length, step)

    def reinterpret(self, dtype: Any) -> Self:
        return self._made_by(library().buffer_reinterpret, self, dtype_code(dtype))

    def data(self, access: int = ACCESS_READ) -> int:
        return int(_result(c.c_void_p, library().buffer_data, self, access) or 0)


# DLPack's capsule protocol. The destructor sees a dying object, so it takes a plain address.
_CAPSULE, _USED_CAPSULE = b"dltensor_versioned", b"used_dltensor_versioned"
_capsule_new = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, Release)(("PyCapsule_New", c.pythonapi))
_capsule_valid = c.PYFUNCTYPE(c.c_int, c.c_void_p, c.c_char_p)(("PyCapsule_IsValid", c.pythonapi))
_capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.c_void_p, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))
_capsule_rename = c.PYFUNCTYPE(c.c_int, c.c_void_p, c.c_char_p)(("PyCapsule_SetName", c.pythonapi))
_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class _ManagedTensorHead(c.Structure):
    _fields_ = (("version", c.c_uint32 * 2), ("context", c.c_void_p), ("deleter", Release))


def _delete_unconsumed(capsule: int) -> None:
    if _capsule_valid(capsule, _CAPSULE):
        tensor = _capsule_pointer(capsule, _CAPSULE)
        _ManagedTensorHead.from_address(tensor).deleter(tensor)


_capsule_destructor = Release(_delete_unconsumed)


class Exported:
    """What `from_dlpack` of NumPy, PyTorch or CuPy takes. It waits, so the data is ready on any consumer's stream."""

    def __init__(self, stream: Stream, buffer: Buffer) -> None:
        self.stream, self.buffer = stream, buffer

    def __dlpack__(self, **_: Any) -> Any:
        capsule = self.stream.to_capsule(self.buffer)
        self.stream.sync()
        return capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, _, ordinal = self.buffer.device.partition(":")
        return (_DLPACK_CPU, 0) if kind == "cpu" else (_DLPACK_CUDA, int(ordinal))


class Stream(Handle):
    """`*values` are what `arg` takes, or one Args."""

    _noun = "stream"

    def __init__(self, device: str | None = None) -> None:
        super().__init__(library().stream_create, _utf8(device))

    @classmethod
    def imported(cls, device: str, cuda_stream: int) -> Self:
        return cls._made_by(library().stream_import, device.encode(), cuda_stream)

    @property
    def device(self) -> str:
        return str(_described(DeviceInfo, library().stream_device, self).id.decode())

    def export(self) -> int:
        return int(_result(c.c_size_t, library().stream_export, self))

    def idle(self) -> bool:
        return bool(_result(c.c_bool, library().stream_query, self))

    def sync(self) -> None:
        library().stream_sync(self)

    def record(self) -> Event:
        return Event(library().event_record, self)

    def wait(self, event: Event) -> None:
        library().stream_wait(self, event)

    def empty(self, shape: int | Sequence[int], dtype: Any, shared: bool = False) -> Buffer:
        create = library().buffer_create_shared if shared else library().buffer_create
        return Buffer(create, self, dtype_code(dtype), *_counted(c.c_int64, shape))

    def from_numpy(self, array: npt.ArrayLike, dtype: Any = None, shape: Sequence[int] | None = None) -> Buffer:
        """A C-order copy. `dtype` and `shape` relabel the bytes, for the types that NumPy lacks."""
        packed = np.asarray(array, order="C")
        code = dtype_code(packed.dtype if dtype is None else dtype)
        lengths = _counted(c.c_int64, packed.shape if shape is None else shape)
        return Buffer(library().buffer_from_host, self, code, *lengths, packed.ctypes.data, packed.nbytes)

    def write(self, buffer: Buffer, array: npt.ArrayLike) -> None:
        packed = np.asarray(array, order="C")
        library().buffer_write(self, buffer, packed.ctypes.data, packed.nbytes)

    def to_numpy(self, buffer: Buffer) -> Array:
        """bfloat16 comes back as uint16, and the 4-bit types as flat packed bytes."""
        dtype = buffer.dtype
        array = np.empty(buffer.info.bytes if dtype.endswith("int4") else buffer.shape, _STORED_AS.get(dtype, dtype))
        library().buffer_to_host(self, buffer, array.ctypes.data, array.nbytes)
        return array

    def address(self, buffer: Buffer) -> int:
        return int(_result(c.c_void_p, library().buffer_export, self, buffer) or 0)

    def import_memory(
        self,
        dtype: Any,
        shape: Sequence[int],
        address: int,
        byte_count: int,
        strides: Sequence[int] | None = None,
        flags: int = 0,
        release: Any = None,
    ) -> Buffer:
        """`release` is a Release, which the caller keeps alive until it has run."""
        lengths, rank = _counted(c.c_int64, shape)
        steps = None if strides is None else _counted(c.c_int64, strides)[0]
        layout = dtype_code(dtype), lengths, steps, rank
        return Buffer(library().buffer_import, self, *layout, address, byte_count, flags, release, None)

    def from_capsule(self, capsule: Any) -> Buffer:
        buffer = Buffer(library().buffer_from_dlpack, self, _capsule_pointer(id(capsule), _CAPSULE))
        _capsule_rename(id(capsule), _USED_CAPSULE)
        return buffer

    def to_capsule(self, buffer: Buffer) -> Any:
        return _capsule_new(
            _result(c.c_void_p, library().buffer_to_dlpack, self, buffer), _CAPSULE, _capsule_destructor
        )

    def from_dlpack(self, tensor: Any) -> Buffer:
        """Shares the memory of a NumPy, PyTorch or CuPy array."""
        consumer = None if self.device == "cpu" else self.export() or 1  # DLPack's name for the default stream
        return self.from_capsule(tensor.__dlpack__(stream=consumer, max_version=(1, 0)))

    def to_dlpack(self, buffer: Buffer) -> Exported:
        return Exported(self, buffer)

    def copy(self, source: Buffer, destination: Buffer) -> None:
        library().copy(self, source, destination)

    def cast(self, source: Buffer, destination: Buffer) -> None:
        library().cast(self, source, destination)

    def fill(self, buffer: Buffer, scalar: Any) -> None:
        library().fill(self, buffer, arg(scalar))

    def sum(self, source: Buffer, out: Buffer, axes: Axes = None) -> None:
        library().sum(self, source, out, *_axes(axes))

    def min(self, source: Buffer, out: Buffer, axes: Axes = None) -> None:
        library().min(self, source, out, *_axes(axes))

    def max(self, source: Buffer, out: Buffer, axes: Axes = None) -> None:
        library().max(self, source, out, *_axes(axes))

    def launch(self, kernel: Kernel, *values: Any) -> None:
        library().launch(self, kernel, *_args(values))

    def launch_host(self, kernel: Kernel, *values: Any) -> None:
        library().launch_host(self, kernel, *_args(values))

    def launch_text(self, inputs: str, outputs: str, operation: str, *values: Any, **options: Any) -> None:
        library().launch_text(self, *map(_utf8, (inputs, outputs, operation)), _options(**options), *_args(values))

    def launch_grid(
        self, kernel: Kernel, blocks: Sequence[int], threads: Sequence[int], *values: Any, shared_bytes: int = 0
    ) -> None:
        grid = Grid(c.sizeof(Grid), tuple(blocks), tuple(threads), shared_bytes)
        library().launch_grid(self, kernel, c.byref(grid), *_args(values))

    def reduce(self, kernel: Kernel, *values: Any, axes: Axes = None) -> None:
        library().reduce(self, kernel, *_args(values), *_axes(axes))

    def warm(self, kernel: Kernel, *values: Any, axes: Axes = ()) -> None:
        library().kernel_warm(self, kernel, *_args(values), *_axes(axes))

    def batch(self, *entries: Any) -> None:
        library().batch(self, *_args(entries))

    def fft(
        self,
        source: Buffer,
        out: Buffer,
        axes: Axes = -1,
        inverse: bool = False,
        norm: str = "backward",
        flags: int = 0,
    ) -> None:
        library().fft_with(self, source, out, *_axes(axes), inverse, NORMS[norm], flags)

    def fft_plan(
        self,
        source: Buffer,
        out: Buffer,
        axes: Axes = -1,
        inverse: bool = False,
        norm: str = "backward",
        flags: int = 0,
    ) -> FftPlan:
        return FftPlan(library().fft_plan_create, self, source, out, *_axes(axes), inverse, NORMS[norm], flags)

    def run_plan(self, plan: FftPlan, source: Buffer, out: Buffer) -> None:
        library().fft_plan_run(self, plan, source, out)

    def begin(self) -> Recorder:
        return Recorder._made_by(library().program_begin, self)

    def run(self, program: Program, *values: Any) -> None:
        if values:
            library().program_run_with(self, program, *_args(values))
        else:
            library().program_run(self, program)

    def run_host(self, program: Program, *values: Any) -> None:
        library().program_run_host(self, program, *_args(values))


class Recorder(Stream):
    def mark(self, value: Any) -> Arg:
        marked = Arg()
        library().program_mark(self, arg(value), c.byref(marked))
        return marked

    def end(self) -> Program:
        return Program(library().program_end, self.release())
