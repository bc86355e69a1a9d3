"""The examples' computing parts in NumPy and SciPy. They are the tests' references, and CuPy runs them as peers.

Each takes `np`, a namespace that has NumPy's or CuPy's names, and SciPy's `signal` and `ndimage` or CuPy's.
"""

import importlib
from types import SimpleNamespace
from typing import Any


def namespace(arrays: str = "numpy", science: str = "scipy") -> Any:
    parts = {name: importlib.import_module(f"{science}.{name}") for name in ("signal", "ndimage")}
    return SimpleNamespace(**vars(importlib.import_module(arrays)) | parts)
