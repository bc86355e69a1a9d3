"""The array object, and how a call's parameters reach C."""

from __future__ import annotations

import ctypes as c
import functools
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import spry_ctypes as raw

from ._dtypes import BY_CODE, Dtype, OwnDtype, code_of
from ._streams import current_stream

Axes = int | Sequence[int] | None
Lengths = int | Sequence[Any] | None
UNSET = -(2**63)
INDEX_AT, INDEX_SLICE, INDEX_NEW_AXIS, INDEX_ELLIPSIS, INDEX_ARRAY = range(5)


class ArgumentError(raw.Error, ValueError, TypeError, IndexError):
    """The C ABI has one code for what Python tells apart."""


class Index(c.Structure):
    _fields_ = (("kind", c.c_uint32), ("start", c.c_int64), ("stop", c.c_int64), ("step", c.c_int64))


def _operators(name: str) -> tuple[Callable[..., Array], ...]:
    """The plain, the reflected and the in-place operator of a binary function."""

    def plain(x1: Operand, x2: Operand) -> Array:
        return call(name, "array", ("operand", x1), ("operand", x2))

    def reflected(x2: Array, x1: Operand) -> Array:
        return plain(x1, x2)

    def in_place(x: Array, value: Operand) -> Array:
        call("update", "nothing", ("array", x), ("word", name), ("operand", value))
        return x

    return plain, reflected, in_place


def _unary(name: str) -> Callable[[Array], Array]:
    return lambda x: call(name, "array", ("array", x))


class Array:
    dtype: Dtype
    shape: tuple[int, ...]
    ndim: int
    size: int
    device: str
    __array_ufunc__ = None  # NumPy then leaves `ndarray + Array` to the reflected operator.

    def __init__(self, buffer: raw.Buffer) -> None:
        self.buffer = buffer

    def __getattr__(self, name: str) -> Any:
        """Describing a buffer costs as much as a call, so it waits until something is asked."""
        if name in Array.__annotations__:
            info = self.buffer.info
            self.dtype, self.device = BY_CODE[info.dtype], info.device.decode()
            self.shape, self.ndim, self.size = tuple(info.shape[: info.rank]), info.rank, info.size
        return object.__getattribute__(self, name)

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("bitwise_right_shift")
    __eq__: Any = _operators("equal")[0]
    __ne__: Any = _operators("not_equal")[0]
    __lt__, __le__ = _operators("less")[0], _operators("less_equal")[0]
    __gt__, __ge__ = _operators("greater")[0], _operators("greater_equal")[0]
    __abs__, __invert__ = _unary("abs"), _unary("bitwise_invert")
    __neg__, __pos__ = _unary("negative"), _unary("positive")
    mT, real, imag = property(_unary("matrix_transpose")), property(_unary("real")), property(_unary("imag"))

    @property
    def T(self) -> Array:
        if self.ndim != 2:
            raise ValueError(f"the array has rank {self.ndim}; expected 2, or else use mT")
        return self.mT

    def __getitem__(self, key: Any) -> Array:
        return call("index", "array", ("array", self), ("[indices]", key))

    def __setitem__(self, key: Any, value: Operand) -> None:
        parameters = ("array", self), ("[indices]", key), ("operand", value), ("word", None), ("word", None)
        call("scatter", "nothing", *parameters)

    def __matmul__(self, other: Array) -> Array:
        return call("matmul", "array", ("array", self), ("array", other))

    def __rmatmul__(self, other: Array) -> Array:
        return call("matmul", "array", ("array", other), ("array", self))

    def __imatmul__(self, other: Array) -> Array:
        self[...] = self @ other
        return self

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[position] for position in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> raw.Array:
        """A dtype that NumPy lacks comes as a wider one."""
        if copy is False:
            raise ValueError("an array reaches NumPy as a copy; from_dlpack shares it")
        if dtype is None and isinstance(self.dtype, OwnDtype):
            dtype = {"f": "float32", "i": "int8", "u": "uint8"}[self.dtype.kind]
        source = self if dtype is None else asarray(self, dtype=dtype)
        return current_stream(self.device).to_numpy(source.buffer)

    def item(self) -> Any:
        return self.__array__().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError(f"the array is {self.dtype} {self.shape}; expected an integer of rank 0")
        return int(self)

    def __str__(self) -> str:
        return raw.fetch_text(raw.library().buffer_format, current_stream(self.device), self.buffer)

    def __repr__(self) -> str:
        return f"Array({self.dtype}, {self.shape}, {self.device})"

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12"):
            raise ValueError(f"api_version is {api_version!r}; expected 2024.12 or an earlier one")
        return sys.modules[__name__.partition(".")[0]]

    def __dlpack__(self, /, *, stream: Any = None, max_version: Any = None, dl_device: Any = None,
                   copy: bool | None = None) -> Any:  # fmt: skip
        if max_version is None or max_version < (1, 0):
            raise BufferError("spry exports DLPack 1.0 or later")
        device = None if dl_device is None else "cpu" if dl_device[0] == 1 else f"cuda:{dl_device[1]}"
        exported = asarray(self, device=device, copy=copy)
        return current_stream(exported.device).to_dlpack(exported.buffer).__dlpack__()

    def __dlpack_device__(self) -> tuple[int, int]:
        return current_stream(self.device).to_dlpack(self.buffer).__dlpack_device__()

    def to_device(self, device: str, /, *, stream: Any = None) -> Array:
        target = current_stream(device)
        if target.device == self.device:
            return self
        moved = target.empty(self.shape, self.dtype.name)
        target.copy(self.buffer, moved)
        return Array(moved)


Operand = Array | bool | int | float | complex


def asarray(obj: Any, /, *, dtype: Any = None, device: str | None = None, copy: bool | None = None) -> Array:
    if isinstance(obj, Array):
        moved = obj.to_device(device or obj.device)
        code = code_of(moved.dtype if dtype is None else dtype)
        is_kept = moved is obj and code == code_of(obj.dtype)
        if copy is False and not is_kept:
            raise ValueError("another dtype or device needs a copy")
        return obj if is_kept and not copy else _astype(moved, BY_CODE[code], bool(copy))
    if copy is False:
        raise ValueError("host data needs a copy")
    # Python's numbers have no dtype of their own, so they are packed straight into the one that is asked for.
    packs_as = (
        None if dtype is None or hasattr(obj, "dtype") or isinstance(BY_CODE[code_of(dtype)], OwnDtype) else dtype
    )
    packed = np.asarray(obj, packs_as)
    native = packed.astype(packed.dtype.newbyteorder("="), copy=False)
    return asarray(Array(current_stream(device).from_numpy(native, BY_CODE[code_of(native.dtype)])), dtype=dtype)


def _astype(x: Array, dtype: Dtype, copy: bool) -> Array:
    return call("astype", "array", ("array", x), ("dtype", dtype), ("flag", copy))


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    kind, ordinal = x.__dlpack_device__()
    shared = Array(current_stream("cpu" if kind == 1 else f"cuda:{ordinal}").from_dlpack(x))
    return asarray(shared, device=device, copy=copy)


def _integer(value: Any, bits: int = 64) -> int:
    """ctypes would wrap a number that is too large, perhaps to a valid one."""
    most = 2 ** (bits - 1) - 1
    return max(-most, min(operator.index(value), most))


def _integers(values: Any) -> list[Any]:
    if isinstance(values, Sequence) or getattr(values, "ndim", 0) > 0:
        return [integer for value in values for integer in _integers(value)]
    return [values]


def _index(entry: Any) -> Index:
    if entry is None or entry is ...:
        return Index(INDEX_NEW_AXIS if entry is None else INDEX_ELLIPSIS)
    if isinstance(entry, slice):
        start, stop = (UNSET if end is None else _integer(end) for end in (entry.start, entry.stop))
        return Index(INDEX_SLICE, start, stop, 1 if entry.step is None else _integer(entry.step))
    if isinstance(entry, Array):
        return Index(INDEX_ARRAY, entry.buffer.id)
    return Index(INDEX_AT, _integer(entry))


def _key(key: Any, device: str | None) -> list[Any]:
    """Lists, NumPy's arrays and bools become arrays."""
    entries = key if isinstance(key, tuple) else (key,)
    return [
        asarray(entry, device=device) if isinstance(entry, (list, bool, np.ndarray)) else entry for entry in entries
    ]


def counted(kind: Any, items: Sequence[Any]) -> list[Any]:
    return [(kind * len(items))(*items), c.c_size_t(len(items))]


def operand(value: Any) -> raw.Arg:
    if isinstance(value, Array):
        return raw.arg(value.buffer)
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise OverflowError(f"{value} fits no integer dtype")
    return raw.arg(value)


def as_operand(value: Any, device: str | None) -> Any:
    """Only Python's numbers are weak. NumPy's, and all other host data, become arrays."""
    is_plain = value is None or type(value) in (bool, int, float, complex)
    return value if is_plain or isinstance(value, Array) else asarray(value, device=device)


C_FORMS: dict[str, Callable[[Any], list[Any]]] = {
    "array": lambda x: [c.c_uint64(0 if x is None else x.buffer.id)],
    "operand": lambda x: [operand(x)],
    "int": lambda number: [c.c_int64(UNSET if number is None else _integer(number))],
    "real": lambda number: [c.c_double(number)],
    "flag": lambda flag: [c.c_bool(flag)],
    "dtype": lambda dtype: [c.c_uint32(0 if dtype is None else code_of(dtype))],
    "word": lambda word: [c.c_char_p(word and word.encode())],
    "[ints]": lambda given: counted(c.c_int64, [] if given is None else list(map(_integer, _integers(given)))),
    "[reals]": lambda given: counted(c.c_double, [] if given is None else np.ravel(given).tolist()),
    "[axes]": lambda given: (
        [None, c.c_size_t(raw.ALL_AXES)]
        if given is None
        else counted(c.c_int32, [_integer(axis, 32) for axis in _integers(given)])
    ),
    "[arrays]": lambda arrays: counted(c.c_uint64, [x.buffer.id for x in arrays]),
    "[indices]": lambda key: counted(Index, list(map(_index, key))),
}


@functools.cache
def _function(name: str) -> Any:
    function = raw.shared_library()[name]
    function.restype, function.errcheck = c.c_void_p, raw.raise_if_error
    return function


def invoke(name: str, stream: raw.Stream, *parameters: Any) -> None:
    """Calls a C function whose parameters are all in their C forms."""
    try:
        _function(name)(c.c_uint64(stream.id), *parameters)
    except raw.Error as error:
        raise (ArgumentError(error.code, error.message) if error.code == raw.Code.ARGUMENT else error) from None


def adopt(handle: int) -> Array:
    return Array(raw.Buffer.adopt(handle))


def invoke_for_list(name: str, stream: raw.Stream, *parameters: Any, room: int = raw.MAX_RESULTS) -> list[Array]:
    out, count = (c.c_uint64 * room)(), c.c_size_t()
    try:
        invoke(name, stream, *parameters, out, c.c_size_t(room), c.byref(count))
    except ArgumentError:
        if count.value <= room:
            raise
        return invoke_for_list(name, stream, *parameters, room=count.value)
    return list(map(adopt, out[: count.value]))


def device_of(values: Sequence[Any]) -> str | None:
    """The device of the first array, which may be in a list."""
    flat = (each for value in values for each in (value if isinstance(value, (list, tuple)) else [value]))
    return next((value.device for value in flat if isinstance(value, Array)), None)


def call(name: str, result: Any, *parameters: tuple[str, Any], device: str | None = None) -> Any:
    """Calls one of the table's operations. Each parameter comes with its kind, and named results with their class."""
    home = device_of([value for _, value in parameters]) or device
    kept, forms = [], []
    for kind, value in parameters:
        kind = kind.removeprefix("maybe_")
        if kind == "operand":
            value = as_operand(value, home)
        elif kind == "[indices]":
            value = _key(value, home)
        elif kind == "array" and value is not None and not isinstance(value, Array):
            value = asarray(value, device=home)
        elif kind == "[arrays]":
            value = list(map(asarray, value))
        kept.append(value)
        forms += C_FORMS[kind](value)
    function, stream = "spry_array_" + name, current_stream(home)
    if result == "nothing":
        return invoke(function, stream, *forms)
    if result == "arrays":
        # The standard gives a tuple for the parts of one array, and a list for several arrays.
        return (tuple if parameters[0][0] == "array" else list)(invoke_for_list(function, stream, *forms))
    if result != "array":
        outs = [c.c_uint64() for _ in result._fields]
        invoke(function, stream, *forms, *map(c.byref, outs))
        return result(*(adopt(out.value) for out in outs))
    out = c.c_uint64()
    invoke(function, stream, *forms, c.byref(out))
    made = adopt(out.value)
    return made.to_device(device) if device else made
