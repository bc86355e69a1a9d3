"""Accumulators that are structs: the manual's argmax, and large ones up to the limit."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import spry_ctypes as spry
from generated_compilers import compile_cuda, compile_hip

stream = spry.Stream()
random = np.random.default_rng(7)


def argmax_from_the_manual():
    manual = (Path(__file__).parents[2] / "docs/kernel-language.md").read_text()
    (block,) = [block for block in re.findall(r"```text\n(.*?)```", manual, re.DOTALL) if "struct best" in block]
    fields = dict(re.findall(r"^(\S+) +(.*(?:\n .*)*)", block, re.MULTILINE))
    texts = [fields.pop(name) for name in ("inputs", "outputs", "map", "reduce", "post-map", "identity")]
    return spry.Kernel.reduction(*texts, **fields)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int16", "uint64"])
def test_the_manuals_argmax_agrees_with_numpy(dtype):
    x = random.integers(-50, -1, (6, 40_000)).astype(dtype)
    if x.dtype.kind == "f":
        x[0], x[1], x[2, :3], x[3, [30_000, 777, 39_999]], x[3, 5] = -np.inf, np.nan, [9, np.nan, 1], np.nan, np.inf
    else:
        x[0], x[1, -1] = np.iinfo(dtype).min, np.iinfo(dtype).max
    most, where = stream.empty(6, dtype), stream.empty(6, "int64")
    stream.reduce(argmax_from_the_manual(), stream.from_numpy(x), most, where, axes=1)
    np.testing.assert_array_equal(stream.to_numpy(where), x.argmax(1))
    np.testing.assert_array_equal(stream.to_numpy(most), x.max(1))


def histogram(counter, bins):
    preamble = f"""
        constexpr int bins = {bins};
        struct counts {{ {counter} at[bins]; }};
        counts one(int bin) {{ counts made = {{}}; made.at[bin] = 1; return made; }}
        counts add(counts a, const counts &b) {{ for (int k = 0; k < bins; k++) a.at[k] += b.at[k]; return a; }}
    """
    finish = "for (int k = 0; k < bins; k++) all[_i * bins + k] = a.at[k]; first = a.at[0]"
    texts = "int32 x", "int64 first, raw int64 all", "one(x)", "add(a, b)", finish, ""
    return spry.Kernel.reduction(*texts, preamble=preamble, reduce_type="counts")


def histogram_arguments(x, axis, bins):
    outputs = x.shape[1 - axis]
    return stream.from_numpy(x), stream.empty(outputs, "int64"), stream.empty((outputs, bins), "int64")


# Each axis has a shape that is split among blocks, and one that is not.
SHAPES = {0: [(3000, 8), (5, 300)], 1: [(2, 30_001), (37, 61)]}


@pytest.mark.parametrize("axis", SHAPES)
@pytest.mark.parametrize(("counter", "bins"), [("double", 24), ("double", 25), ("short", 301), ("double", 512)])
def test_large_accumulators(counter, bins, axis):
    for shape in SHAPES[axis]:
        x = random.integers(0, bins, shape, dtype=np.int32)
        _, first, counts = arguments = histogram_arguments(x, axis, bins)
        stream.reduce(histogram(counter, bins), *arguments, axes=axis)
        want = np.array([np.bincount(line, minlength=bins) for line in np.moveaxis(x, axis, 1)])
        np.testing.assert_array_equal(stream.to_numpy(counts), want)
        np.testing.assert_array_equal(stream.to_numpy(first), want[:, 0])


def test_the_limit_is_reached_and_named():
    if os.environ.get("SPRY_TEST_TARGETS"):
        # The CPU's largest accumulator does not fit a GPU, so it gets a process that compiles for no other target.
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "limit_is_reached"]
        subprocess.run(command, env=os.environ | {"SPRY_TEST_TARGETS": ""}, check=True)
        return
    limit = 65536 if stream.device == "cpu" else 4096
    x, bins = np.ones((70, 300), np.int32), limit // 4
    *_, counts = arguments = histogram_arguments(x, 0, bins)
    stream.reduce(histogram("int", bins), *arguments, axes=0)
    assert (stream.to_numpy(counts) == 70 * (np.arange(bins) == 1)).all()
    with pytest.raises(spry.Error, match=f"accumulator may have at most {limit} bytes"):
        stream.reduce(histogram("int", bins + 1), *histogram_arguments(x, 0, bins + 1), axes=0)


@pytest.mark.parametrize(
    ("dialect", "compiler", "bins", "axis"),
    [("cuda", compile_cuda, 25, 0), ("cuda", compile_cuda, 512, 1), ("hip", compile_hip, 25, 1)],
)
def test_the_gpu_compilers_accept_large_accumulators(dialect, compiler, bins, axis):
    arguments = histogram_arguments(np.zeros((64, 64), np.int32), axis, bins)
    assert compiler(histogram("double", bins).source(dialect, *arguments, axes=axis)).assembly
