"""Promotion, and what the namespace says of itself."""

import ctypes as c
from typing import Any

import numpy as np

import spry_ctypes as raw

from ._array import counted
from ._dtypes import BY_CODE, Dtype, OwnDtype, code_of, dtype_of, isdtype
from ._streams import default_device


def result_type(*arrays_and_dtypes: Any) -> Dtype:
    strong, weak = [], []
    for subject in arrays_and_dtypes:
        if type(subject) in (bool, int, float, complex):
            weak.append(code_of(type(subject)))
        else:
            strong.append(code_of(dtype_of(subject)))
    out = c.c_uint32()
    raw.library().result_type(*counted(c.c_uint32, strong), *counted(c.c_uint32, weak), c.byref(out))
    return BY_CODE[out.value]


def can_cast(from_: Any, to: Dtype, /) -> bool:
    return code_of(result_type(from_, to)) == code_of(to)


class __array_namespace_info__:
    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": raw.MAX_RANK}

    def default_device(self) -> str:
        return default_device()

    def devices(self) -> list[str]:
        return [device.id.decode() for device in raw.devices()]

    def default_dtypes(self, *, device: str | None = None) -> dict[str, Dtype]:
        kinds = {"real floating": float, "complex floating": complex, "integral": int, "indexing": int}
        return {kind: np.dtype(python_type) for kind, python_type in kinds.items()}

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, Dtype]:
        """These are the standard's own, so the 16-bit floats are left out."""
        standard = (dtype for dtype in BY_CODE.values() if not isinstance(dtype, OwnDtype) and dtype.name != "float16")
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}
