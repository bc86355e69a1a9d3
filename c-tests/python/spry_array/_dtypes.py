"""The dtypes, and the facts about each."""

import builtins
from dataclasses import dataclass
from typing import Any

import numpy as np

from spry_ctypes import DTYPES

__all__ = ["bfloat16", "bool", "complex64", "complex128", "finfo", "float16", "float32", "float64", "iinfo", "int8",
           "int16", "int32", "int64", "isdtype", "uint8", "uint16", "uint32", "uint64"]  # fmt: skip


@dataclass(frozen=True)
class OwnDtype:
    """A dtype that NumPy lacks."""

    name: str
    kind: str

    def __str__(self) -> str:
        return self.name


Dtype = np.dtype[Any] | OwnDtype

bool = np.dtype("bool")
int8, int16, int32, int64 = (np.dtype(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, float32, float64 = (np.dtype(f"float{bits}") for bits in (16, 32, 64))
complex64, complex128 = np.dtype("complex64"), np.dtype("complex128")
bfloat16 = OwnDtype("bfloat16", "f")

OWN = {dtype.name: dtype for dtype in (bfloat16, OwnDtype("int4", "i"), OwnDtype("uint4", "u"))}
BY_CODE: dict[int, Dtype] = {code: OWN[name] if name in OWN else np.dtype(name) for name, code in DTYPES.items()}
KINDS = {
    "bool": "b", "signed integer": "i", "unsigned integer": "u", "integral": "iu", "real floating": "f",
    "complex floating": "c", "numeric": "iufc",
}  # fmt: skip


def code_of(dtype: Any) -> int:
    """The spry_dtype of a dtype, or of anything that NumPy takes for one."""
    name = str(dtype) if str(dtype) in OWN else np.dtype(dtype).name
    if name not in DTYPES:
        raise TypeError(f"spry has no dtype {name}")
    return DTYPES[name]


def dtype_of(subject: Any) -> Dtype:
    """The dtype of an array, or the one that is named."""
    return BY_CODE[
        code_of(subject.dtype if hasattr(subject, "__dlpack__") and hasattr(subject.dtype, "kind") else subject)
    ]


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: Dtype


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: Dtype


def finfo(subject: Any, /) -> FloatInfo:
    dtype = dtype_of(subject)
    if dtype is bfloat16:
        largest = float.fromhex("0x1.fep127")
        return FloatInfo(16, 2.0**-7, largest, -largest, 2.0**-126, bfloat16)
    info = np.finfo(dtype.name)
    return FloatInfo(info.bits, float(info.eps), float(info.max), float(info.min), float(info.tiny), info.dtype)


def iinfo(subject: Any, /) -> IntegerInfo:
    info = np.iinfo(dtype_of(subject).name)
    return IntegerInfo(info.bits, info.max, info.min, dtype_of(subject))


def isdtype(dtype: Dtype, kind: Any) -> builtins.bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return code_of(dtype) == code_of(kind)
    if kind not in KINDS:
        raise ValueError(f"kind is {kind!r}; expected one of {list(KINDS)}")
    return dtype_of(dtype).kind in KINDS[kind]
