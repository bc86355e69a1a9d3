"""A bundle that was saved after one shape serves any shape and layout, in a process that has no compiler."""

import os
import subprocess
import sys

import numpy as np

import spry_array as xp
import spry_ctypes as spry
from namespaces import Laid, upload

PICK = spry.Kernel("T x, raw T table", "T y", "y = x + table[i % table.size()]")


def steps(xp, x, axes):
    centred = x * 3 - xp.max(x, axis=axes, keepdims=True)
    return centred, xp.sum(centred * x, axis=axes)


def smoothed(xp, x):
    return xp.fft.irfft(xp.fft.rfft(x * 2) * 0.5, n=x.shape[-1])


def check(x, axes):
    laid_out = upload(x)
    for results in xp.compile(lambda x: steps(xp, x, axes))(laid_out), steps(xp, laid_out, axes):
        for got, want in zip(results, steps(np, x.values, axes), strict=True):
            np.testing.assert_array_equal(np.asarray(got), want)
    np.testing.assert_array_equal(np.asarray(xp.asarray(laid_out, copy=True)), x.values)
    # A raw argument's rank is a part of its type, and a GPU's real transforms have one.
    if x.values.ndim == 3:
        filtered = xp.compile(lambda x: smoothed(xp, x))(laid_out)
        np.testing.assert_allclose(np.asarray(filtered), smoothed(np, x.values), atol=1e-4)
        picked = xp.empty_like(laid_out)
        xp.current_stream().launch(PICK, laid_out.buffer, laid_out.buffer, picked.buffer)
        np.testing.assert_array_equal(np.asarray(picked), 2 * x.values)


def save(path):
    check(Laid(np.ones((4, 5, 300), "float32"), range(3), [1] * 3), (2,))
    spry.library().bundle_save(path.encode(), None)


def load(path):
    spry.library().bundle_load(path.encode())
    random = np.random.default_rng(0)
    for _ in range(40):
        shape = random.choice([1, 2, 3, 7, 40], random.integers(1, 5))
        shape[random.integers(len(shape))] = random.choice([1, 5, 600]) if shape.prod() < 2000 else 2
        axes = tuple(random.permutation(len(shape))[: random.integers(1, len(shape) + 1)].tolist())
        values = random.integers(-3, 3, shape).astype("float32")
        check(Laid(values, random.permutation(len(shape)), random.choice([1, 1, -1, 2], len(shape)).tolist()), axes)
    assert spry.stat("kernel.compiles") == 0


def test_any_shape_and_layout_with_no_compiler(tmp_path):
    def in_a_process(stage, **changes):
        subprocess.run([sys.executable, __file__, stage, tmp_path / "app.spry"], env=os.environ | changes, check=True)

    in_a_process("save")
    in_a_process("load", SPRY_CPU_COMPILER="/nonexistent/c++", SPRY_CUDA_NVRTC="/nonexistent/nvrtc")


if __name__ == "__main__":
    {"save": save, "load": load}[sys.argv[1]](sys.argv[2])
