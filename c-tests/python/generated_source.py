"""Generated GPU source compiles with NVRTC and hipcc, and its kernels take few bytes of arguments."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import spry_ctypes as spry
from cupy_examples import EXAMPLES
from generated_compilers import compile_cuda, compile_hip

COMPILERS = {"cuda": compile_cuda, "hip": compile_hip}
both_vendors = pytest.mark.parametrize("dialect", COMPILERS)
SOURCES = Path("src/codegen")
stream = spry.Stream("cpu")


def empty(*shape, dtype="float32"):
    return stream.empty(shape, dtype)


def turned(rows, columns, dtype="float32"):
    return empty(columns, rows, dtype=dtype).permute([1, 0])


def compiled(dialect, kernel, *values, axes=(), expected=""):
    """`expected` holds words of the source's first line, to show that the case reaches the code it is meant for."""
    source = kernel.source(dialect, *values, axes=axes)
    assert set(expected.split()) <= set(source.partition("\n")[0].split())
    result = COMPILERS[dialect](source)
    assert re.search(r"st\.global|atom\.|red\.|global_store|flat_store|_atomic_", result.assembly), "stores nothing"
    return result


def add():
    return spry.Kernel("A a, B b", "Z z", "z = a + b")


RANK_2 = {
    "path=rows ragged=0 access=unit,splat,unit": lambda: (empty(64, 256), empty(64, 1), empty(64, 256)),
    "path=rows ragged=1": lambda: (empty(64, 257).slice(1, step=-1), empty(257), empty(64, 257)),
    "path=flat access=unit,gather,unit": lambda: (empty(64, 3), empty(3), empty(64, 3)),
    "path=tile ragged=1": lambda: (empty(99, 101, dtype="float16"), turned(99, 101, "float16"), empty(99, 101)),
    "path=interleaved": lambda: (turned(3, 4096, "uint8"), empty(3, 1), empty(3, 4096)),
}


@both_vendors
@pytest.mark.parametrize("expected", RANK_2)
def test_each_path_at_rank_2_takes_at_most_128_bytes(dialect, expected):
    kernel = compiled(dialect, add(), *RANK_2[expected](), expected=f"{expected} index=32 rank=2")
    assert kernel.argument_bytes <= 128


@both_vendors
def test_rank_16_takes_at_most_424_bytes(dialect):
    a, b, z = (empty(*[2] * 16) for _ in range(3))
    kernel = compiled(dialect, add(), a, b.permute(range(15, -1, -1)), z, expected="index=32 rank=16")
    assert kernel.argument_bytes <= 424


@both_vendors
def test_64_bit_indices(dialect):
    # Nothing touches this memory.
    large = empty(2**15 + 16, 2**15, dtype="uint8")
    compiled(dialect, add(), empty(2**15, dtype="uint8"), np.uint8(1), large, expected="index=64")


@both_vendors
def test_every_dtype(dialect):
    inputs, outputs = (", ".join(f"{dtype} {side}_{dtype}" for dtype in spry.DTYPES) for side in "xy")
    operation = "".join(f"y_{dtype} += x_{dtype} * x_float16;" for dtype in spry.DTYPES)
    buffers = [empty(1000, dtype=dtype) for _ in "xy" for dtype in spry.DTYPES]
    compiled(dialect, spry.Kernel(inputs, outputs, operation), *buffers, expected="path=flat")


@both_vendors
def test_a_reduction_across_columns(dialect):
    kernel = spry.Kernel.reduction("T x", "T y", "x", "max(a, b)", "y = a", "-INFINITY")
    buffers = empty(5000, 64, dtype="bfloat16"), empty(64, dtype="bfloat16")
    compiled(dialect, kernel, *buffers, axes=0, expected="path=across")


@both_vendors
def test_a_reduction_over_broadcast_inputs(dialect):
    kernel = spry.Kernel.reduction("T x, T y", "T z", "x * y", "a + b", "z = a", "0")
    compiled(dialect, kernel, empty(99, 200, 1), empty(200, 99), empty(99, 99), axes=1, expected="path=broadcast")


@both_vendors
def test_checked_mode_atomics_and_unannotated_functions(dialect):
    options = {
        "preamble": "const float weights[] = {1, 2}; float weight(int k) { return weights[k % 2]; }",
        "loop_prep": "auto twice = [](float x) { return 2 * x; }; int seen = 0",
        "after_loop": "atomicAdd(&counts[0], seen)",
        "flags": spry.KERNEL_CHECKED,
    }
    operation = "seen++; atomicMax(&most[i % 3], twice(weight(i))); packed[i] = __float2int_rn(most[_ind.get()])"
    kernel = spry.Kernel("", "raw float16 most, raw int64 counts, raw int4 packed", operation, **options)
    buffers = empty(3, dtype="float16"), empty(1, dtype="int64"), empty(3, dtype="int4")
    compiled(dialect, kernel, *buffers, spry.size(3))


# hipcc takes seconds for each, so it gets those that differ most.
FOR_HIP = {"hsv", "noise", "real_float32", "complex_complex64", "argmax_2"}


@pytest.mark.parametrize(
    ("dialect", "example"),
    [
        pytest.param(dialect, example, id=f"{dialect}-{example.name}")
        for example in EXAMPLES
        for dialect in (COMPILERS if example.name in FOR_HIP else ["cuda"])
    ],
)
def test_cupy_examples(dialect, example):
    arguments = example.arguments(stream.from_numpy, spry.Buffer.permute)
    expected = "path=along" if example.is_reduction else ""
    compiled(dialect, example.kernel(), *arguments, axes=example.axes, expected=expected)


def test_a_card_without_bfloat16_instructions():
    buffers = [empty(1000, dtype="bfloat16") for _ in range(3)]
    assert "bf16" not in compile_cuda(add().source("cuda", *buffers), "sm_75").assembly


def as_hip(source):
    """The source with HIP's parts in the place of CUDA's. Only CUDA's has pins."""
    for name in re.findall(r'^#line 1 "spry/cuda_(\w+)\.hpp"', source, re.MULTILINE):
        part = "".join(path.read_text() for path in SOURCES.glob(f"*/hip_{name}.hpp"))
        pattern = rf'^#line 1 "spry/cuda_{name}\.hpp".*?(?=^#line )'
        source = re.sub(pattern, lambda _, part=part: part, source, count=1, flags=re.MULTILINE | re.DOTALL)
    return re.sub(r"spry::pinned(_complex)?\(", "(", source)


@pytest.mark.parametrize("name", ["resident", "transforms", "bricks", "stencil"])
def test_the_skeletons_of_programs_compile_as_hip_and_fit_sm_75(name, tmp_path):
    if not SOURCES.exists():
        pytest.skip("needs the sources")
    environment = os.environ | {
        "LD_LIBRARY_PATH": f"build/stand-in:{os.environ['LD_LIBRARY_PATH']}",
        "STAND_IN_IDLE": "1",
        "SPRY_DEVICE": "cuda",
        "SPRY_KERNEL_SOURCE_DIR": str(tmp_path / "sources"),
        "SPRY_CACHE_DIR": str(tmp_path / "cache"),
        "SPRY_TEST_TARGETS": "",
    }
    case = f"c-tests/compilers/sample.py::test_array_code[{name}]"
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", case], env=environment, check=True)
    sources = [path.read_text() for path in (tmp_path / "sources").iterdir()]
    assert sources
    for source in sources:
        # The assembler refuses a kernel whose static shared memory the card lacks.
        assert "st.global" in compile_cuda(source, "sm_75").assembly
        assert "_store" in compile_hip(as_hip(source)).assembly
