"""A float that becomes an integer in spry_cast or spry::saturate is clamped, and NaN gives 0."""

import math

import numpy as np
import pytest

import spry_ctypes as spry
from generated_compilers import compile_cuda, compile_hip

stream = spry.Stream()
FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = [f"{sign}int{bits}" for bits in (4, 8, 16, 32, 64) for sign in ("", "u")]


def bits_of(integer):
    return int(integer.partition("int")[2])


def samples(dtype):
    """A buffer and its values: every 16-bit float, or those around each limit."""
    if dtype.endswith("16"):
        patterns = np.arange(2**16, dtype=np.uint16)
        values = patterns.view(np.float16) if dtype == "float16" else (patterns.astype(np.uint32) << 16).view("float32")
        return stream.from_numpy(patterns, dtype), values.tolist()
    limits = np.array([2.0**power + step for power in range(66) for step in (-1, -0.5, 0, 0.5, 1)], dtype)
    values = np.concatenate([limits, np.nextafter(limits, 0), np.array([40000, 3e38, np.inf, np.nan], dtype)])
    values = np.concatenate([values, -values])
    return stream.from_numpy(values), values.tolist()


def saturated(values, integer):
    least = 0 if integer.startswith("u") else -(2 ** (bits_of(integer) - 1))
    most = least + 2 ** bits_of(integer) - 1
    return [0 if math.isnan(value) else int(min(max(value, least), most)) for value in values]


def integers_in(buffer):
    data = stream.to_numpy(buffer)
    if bits_of(buffer.dtype) > 4:
        return data.tolist()
    halves = np.stack([data << 4, data], axis=1).ravel()
    return (halves.view(buffer.dtype.replace("4", "8")) >> 4).tolist()


def to_every_integer():
    outputs = ", ".join(f"{integer} y_{integer}" for integer in INTEGERS)
    lines = [f"y_{name} = spry::saturate<decltype(own(y_{name})), {bits_of(name)}>(x);" for name in INTEGERS]
    return spry.Kernel("F x", outputs, "\n".join(lines), preamble="template <class T> T own(T);")


@pytest.mark.parametrize("dtype", FLOATS)
def test_saturate_from_every_float_to_every_integer(dtype):
    source, values = samples(dtype)
    outputs = [stream.empty(len(values), integer) for integer in INTEGERS]
    stream.launch(to_every_integer(), source, *outputs)
    assert [y.dtype for y in outputs if integers_in(y) != saturated(values, y.dtype)] == []


@pytest.mark.parametrize(("dtype", "integer"), list(zip(FLOATS * 3, INTEGERS, strict=False)))
def test_cast_saturates(dtype, integer):
    source, values = samples(dtype)
    y = stream.empty(len(values), integer)
    stream.cast(source, y)
    assert np.array_equal(integers_in(y), saturated(values, integer))


def test_a_sum_converts_its_elements_as_a_cast_does():
    y = stream.empty((), "int16")
    stream.sum(stream.from_numpy(np.array([40000, np.nan, -7.5], np.float32)), y)
    assert stream.to_numpy(y) == 32767 - 7


@pytest.mark.parametrize(("dialect", "compiler"), [("cuda", compile_cuda), ("hip", compile_hip)])
def test_the_gpu_compilers_accept_it(dialect, compiler):
    buffers = [stream.empty(8, dtype) for dtype in ["float16", *INTEGERS]]
    assert compiler(to_every_integer().source(dialect, *buffers)).assembly
