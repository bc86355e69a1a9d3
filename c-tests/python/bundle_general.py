"""A bundle that was saved after one shape serves any shape and layout, in a process that has no compiler."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal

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


def signal(xp):
    return scipy.signal if xp is np else xp.signal


def greatest_three(xp, x):
    return -np.sort(-x)[:, :3] if xp is np else xp.top_k(x, min(3, x.shape[1]))[0]


def counts(xp, x):
    return xp.bincount(xp.astype(x[0, :] + 3, xp.int32), **{"minlength" if xp is np else "length": 7})


def solved(xp, x):
    square = x[:, :40] @ x[:, :40].T
    return xp.linalg.solve(square + xp.eye(x.shape[0], dtype=x.dtype) * 999, x * 999)


SECTIONS = scipy.signal.butter(2, 0.3, output="sos").astype("float32")
# Each of these has a primitive, or takes other steps at other sizes.
OPERATIONS = [
    lambda xp, x: xp.cumulative_sum(x * 2, axis=1) + xp.cumulative_sum(x, axis=0),
    lambda xp, x: xp.sort(x, axis=1),
    greatest_three,
    lambda xp, x: xp.astype(x, xp.int32) @ xp.astype(x.T, xp.int32),
    counts,
    lambda xp, x: xp.pad(x, 2, "edge") + xp.pad(x, 2),
    lambda xp, x: signal(xp).convolve(x[0, :], x[-1, :]) / x.shape[1],
    lambda xp, x: signal(xp).sosfilt(xp.asarray(SECTIONS), x),
]
# The stand-in driver has no cuBLAS.
if "stand-in" not in os.environ["LD_LIBRARY_PATH"]:
    OPERATIONS += [lambda xp, x: x @ x.T, solved]


def check_operations(x):
    laid_out = upload(x)
    for text in OPERATIONS:
        for got in text(xp, laid_out), xp.compile(lambda x, text=text: text(xp, x))(laid_out):
            np.testing.assert_allclose(np.asarray(got), text(np, x.values), atol=1e-3)
    np.testing.assert_array_equal(np.asarray(laid_out[laid_out > 0]), x.values[x.values > 0])


def save_operations():
    check_operations(Laid(np.ones((4, 300), "float32"), range(2), [1] * 2))


def load_operations():
    random = np.random.default_rng(0)
    for shape in (1, 1), (1, 50), (3, 2), (40, 70), (5, 9000), (20, 257):
        values = random.integers(-3, 3, shape).astype("float32")
        check_operations(Laid(values, random.permutation(2), random.choice([1, 1, -1, 2], 2).tolist()))


def save_kernels():
    check(Laid(np.ones((4, 5, 300), "float32"), range(3), [1] * 3), (2,))


def load_kernels():
    random = np.random.default_rng(0)
    for _ in range(40):
        shape = random.choice([1, 2, 3, 7, 40], random.integers(1, 5))
        shape[random.integers(len(shape))] = random.choice([1, 5, 600]) if shape.prod() < 2000 else 2
        axes = tuple(random.permutation(len(shape))[: random.integers(1, len(shape) + 1)].tolist())
        values = random.integers(-3, 3, shape).astype("float32")
        check(Laid(values, random.permutation(len(shape)), random.choice([1, 1, -1, 2], len(shape)).tolist()), axes)


@pytest.mark.parametrize("kind", ["kernels", "operations"])
def test_any_shape_and_layout_with_no_compiler(tmp_path, kind):
    def in_a_process(stage, **changes):
        command = [sys.executable, __file__, stage, kind, tmp_path / "app.spry"]
        subprocess.run(command, env=os.environ | changes, check=True)

    in_a_process("save")
    in_a_process("load", SPRY_CPU_COMPILER="/nonexistent/c++", SPRY_CUDA_NVRTC="/nonexistent/nvrtc")


if __name__ == "__main__":
    _, stage, kind, path = sys.argv
    if stage == "save":
        globals()[f"save_{kind}"]()
        spry.library().bundle_save(path.encode(), None)
    else:
        spry.library().bundle_load(path.encode())
        globals()[f"load_{kind}"]()
        assert spry.stat("kernel.compiles") == 0
