"""How many variants one kernel needs for 1,000 random 2-D shapes."""

import numpy as np

import spry_ctypes as spry

from .timing import case, emit

LONGEST = 2048


def count_variants(device: str) -> None:
    stream = spry.Stream(device)
    a, b, z = (stream.empty(LONGEST * LONGEST, "float32") for _ in range(3))
    shapes = np.random.default_rng(1).integers(1, LONGEST, (1000, 2), endpoint=True).tolist()
    for layout in ("contiguous", "row", "transposed"):
        with case(f"variants.{layout}") as name:
            kernel = spry.Kernel("T a, T b", "T z", "z = a + b", name=f"variants_{layout}")
            before = spry.stat("kernel.loads")
            for shape in shapes:
                rows, columns = shape
                packed = (columns, 1)
                strides = {"contiguous": packed, "row": (0, 1), "transposed": (1, rows)}[layout]
                stream.warm(kernel, a.view(shape, packed), b.view(shape, strides), z.view(shape, packed))
            loaded = spry.stat("kernel.loads") - before
            if loaded == 0:
                raise ValueError("the kernel was loaded already, so its variants cannot be counted")
            emit(name, "C", loaded, "count")
