"""A sample that reaches every skeleton, primitive and part of the prelude, for `try` to run with each compiler.

On the idle stand-in driver nothing runs, so there it shows only that all of it compiles, fused.
"""

import os
import re

import numpy as np
import pytest
import scipy.signal

import spry_array as xp
import spry_ctypes as spry

RUNS = "STAND_IN_IDLE" not in os.environ
stream = spry.Stream()
on_a_gpu = pytest.mark.skipif(stream.device == "cpu", reason="it is for GPUs")
SECTIONS = scipy.signal.butter(4, 0.3, output="sos")


def noise(*shape):
    return np.random.default_rng(shape).uniform(0.1, 0.9, shape).astype("float32")


def signal(xp):
    return scipy.signal if xp is np else xp.signal


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


TEXTS = {
    "dense": (lambda xp, x: x**2 + 1, noise(1024)),
    "tile": (lambda xp, x: xp.astype(x.T + x, xp.float16), noise(99, 99)),
    "across": (lambda xp, x: xp.min(x, axis=0), noise(300, 70)),
    "bricks": (lambda xp, x: xp.max(x, axis=1), noise(9000, 3, 11)),
    "stencil": (lambda xp, x: x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2], noise(600, 600)),
    "resident": (softmax, noise(40, 300)),
    "broadcast": (lambda xp, x: xp.sum(x[:, :, None] * x, axis=1), noise(110, 110)),
    "transforms": (lambda xp, x: xp.sum(xp.fft.irfft(xp.fft.rfft(x) * x[0, :31]), axis=0), noise(9, 60)),
    "scan": (lambda xp, x: xp.cumulative_sum(x), noise(9000)),
    "sort": (lambda xp, x: xp.sort(x)[:50] + xp.sort(x[:50]), noise(20000)),
    "take": (lambda xp, x: xp.take(x, xp.astype(x * 9, xp.int32)), noise(99)),
    "scatter": (
        lambda xp, x: xp.bincount(xp.astype(x * 9, xp.int32), **{"minlength" if xp is np else "length": 9}),
        noise(999),
    ),
    "solve": (lambda xp, x: xp.linalg.solve(x @ x + xp.eye(4, dtype=x.dtype) * 9, x), noise(99, 4, 4)),
    "filter": (lambda xp, x: signal(xp).convolve(x, x[:9], mode="same"), noise(999)),
    "recurrence": (lambda xp, x: signal(xp).sosfilt(SECTIONS if xp is np else xp.asarray(SECTIONS), x), noise(999)),
}


@pytest.mark.parametrize("name", TEXTS)
def test_array_code(name):
    text, x = TEXTS[name]
    function, given = xp.compile(lambda x: text(xp, x)), xp.asarray(x)
    assert not re.search("compile as one|built as one", function.describe(given))
    if RUNS:
        np.testing.assert_allclose(np.asarray(function(given)), text(np, x), rtol=1e-3, atol=1e-5)


def test_selection_and_random_numbers():
    def text(x):
        return xp.extract_padded(x > 0.5, x, 9)[0], xp.random.normal(xp.random.state(1), (9000,))

    function, x = xp.compile(text), noise(999)
    assert "as one:" not in function.describe(xp.asarray(x))
    if RUNS:
        chosen, numbers = map(np.asarray, function(xp.asarray(x)))
        assert chosen.tolist() == x[x > 0.5][:9].tolist()
        assert abs(numbers.std() - 1) < 0.05


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_prelude(dtype):
    preamble = "#include <cupy/cuda_workaround.h>\nT first(const CArray<T, 2> &m) { return m[0]; }"
    operation = """
        static_assert(INFINITY > FLT_MAX);
        constexpr float missing = NAN;
        const complex<T> z(x, signbit(missing) ? 0 : 1);
        const half2 pair = __floats2half2_rn(1, 2);
        int32_t table[] = {0, __popc(7)}, bits = table[0, 1];
        memcpy(&bits, &bits, sizeof bits);
        atomicAdd(&sums[0], conj(z) * T(std::is_floating_point<T>::value));
        y = pow(x, 2) + pow(2, x) + sin(x) * log(x) + erfinv(x) + abs(sin(sqrt(z))) + first(m) + m(0, 1) * M_PI
          + __hmax(pair.x, pair.y) + max(float16(1), float16(2)) + _floor_divide(bits, 2) + _ind.get()[0]"""
    x, m = noise(200).astype(dtype), noise(2, 2).astype(dtype)
    kernel = spry.Kernel("T x, raw T m", "T y, raw C sums", operation, preamble=preamble)
    y, sums = stream.from_numpy(x), stream.from_numpy(np.zeros(1, np.result_type(x, 1j)))
    stream.launch(kernel, stream.from_numpy(x), stream.from_numpy(m), y, sums)
    if RUNS:
        elementary = x**2 + 2**x + np.sin(x) * np.log(x) + scipy.special.erfinv(x) + abs(np.sin(np.sqrt(x + 1j)))
        want = elementary + m[0, 0] + m[0, 1] * np.pi + 5 + np.arange(200)
        np.testing.assert_allclose(stream.to_numpy(y), want, rtol=1e-5)
        np.testing.assert_allclose(stream.to_numpy(sums), x.sum() - 200j, rtol=1e-5)


WHOLE_KERNELS = {
    "cooperative_groups.h": "cooperative_groups::this_grid().sync(); *y = 1;",
    "cuComplex.h": "*y = cuCrealf(cuCmulf(make_cuComplex(*y, 1), make_cuComplex(2, *y)));",
    "cub/block/block_reduce.cuh": "using Sum = cub::BlockReduce<T, 32>; __shared__ typename Sum::TempStorage room;"
    "*y = Sum(room).Sum(*y) + __half2float(__hmax(__float2half(*y), __float2half(2)));",
    "cuda/std/limits": "*y = cuda::std::numeric_limits<T>::max();",
    "cupy/complex.cuh": "*y = abs(complex<T>(*y, 1)) + __low2float(__hadd2(((half2 *)y)[1], ((half2 *)y)[2]));",
}


@on_a_gpu
@pytest.mark.parametrize("header", WHOLE_KERNELS)
def test_a_template_that_includes_the_toolkit_s_headers(header):
    code = f"#include <cuda_fp16.h>\n#include <{header}>\n"
    code += f"template <class T> __global__ void k(T *y) {{ {WHOLE_KERNELS[header]} }}"
    compiles = spry.stat("kernel.compiles")
    stream.warm(spry.Kernel.cuda(code, "k<float>"))
    assert spry.stat("kernel.compiles") == compiles + 1


@on_a_gpu
def test_a_missing_header_is_named():
    with pytest.raises(spry.Error, match=r"(?s)cub/absent\.cuh.*CUDA_HOME"):
        stream.warm(spry.Kernel.cuda("#include <cub/absent.cuh>", "k"))


@on_a_gpu
def test_texture_fetches():
    kernel = spry.Kernel("uint64 texture", "float32 y", "y = tex2D<float>(texture, i, 0.5f)")
    compiles = spry.stat("kernel.compiles")
    stream.warm(kernel, np.uint64(0), stream.empty(9, "float32"))
    assert spry.stat("kernel.compiles") == compiles + 1
