"""What the tests of products and of factorisations share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from namespaces import assert_same
from spry_ctypes import Array

FLOATS = ["float32", "float64", "complex64", "complex128"]


def normal(shape: Sequence[int], dtype: str, seed: int = 0) -> Array:
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_close(got: Any, want: Any) -> None:
    got = np.asarray(got)
    assert_same(got, np.asarray(want).astype(got.dtype), ulps=400, floor=float(np.abs(want).max(initial=1)))
