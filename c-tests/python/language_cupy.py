"""What CuPy's public kernels use beyond the math library, on every back end."""

import numpy as np
import pytest

import spry_ctypes as spry

stream = spry.Stream()
MATRIX = np.arange(12, dtype=np.int32).reshape(3, 4)


def run(inputs, outputs, operation, *arrays, **options):
    """The last array's contents afterwards."""
    buffers = [stream.from_numpy(array) if isinstance(array, np.ndarray) else array for array in arrays]
    stream.launch(spry.Kernel(inputs, outputs, operation, **options), *buffers)
    return stream.to_numpy(buffers[-1])


def test_a_raw_argument_takes_one_index_for_each_axis():
    turned, y = stream.from_numpy(MATRIX).permute((1, 0)), np.zeros(4, np.int32)
    operation = "decltype(m)::index_t column = 2; y = m(i, column) + one()"
    got = run("raw T m, raw T one", "T y", operation, turned, np.ones((), np.int32), y)
    np.testing.assert_array_equal(got, MATRIX[2] + 1)
    with pytest.raises(spry.Error, match="one index for each axis"):
        run("raw T m", "T y", "y = m(i)", MATRIX, y)
    with pytest.raises(spry.Error, match="out of"):
        run("raw T m", "T y", "y = m(i, 0)", MATRIX, y, flags=spry.KERNEL_CHECKED)


def test_a_preamble_takes_raw_arguments_as_carrays_and_makes_its_own():
    preamble = """
        template <class E, int rank, bool dense, bool narrow> E last(const CArray<E, rank, dense, narrow> &x) {
          return x[x.size() - 1];
        }
        int corner(CArray<int, 2> x) { const int at[] = {1, 2}; return x[at] + x.strides()[1]; }
        void put(CArray<int, 1, true, true> &y, int k, int value) { y[k] = value; }"""
    operation = """
        int pair[] = {5, 7};
        CArray<int, 1, true, true> own(pair, {2});
        put(y, i, k == 0 ? last(m) : k == 1 ? corner(m) : last(own))"""
    turned = stream.from_numpy(MATRIX).permute((1, 0))
    got = run("raw int32 m, int32 k", "raw int32 y", operation, turned, MATRIX[0, :3], MATRIX[0, :3], preamble=preamble)
    assert got.tolist() == [11, MATRIX[2, 1] + 16, 7]


@pytest.mark.parametrize("dtype", ["int32", "uint8", "float32"])
def test_floor_divide(dtype):
    x, y = np.array([[7, -7, 7, -7, 6, 5], [2, 2, -2, -2, -1, 0]]).astype(dtype)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(run("T x, T y", "T z", "z = _floor_divide(x, y)", x, y, x), x // y)


def test_type_traits():
    preamble = """
        #include <cupy/cuda_workaround.h>
        template <> struct std::is_floating_point<float16> : std::true_type {};
        template <class B, class A> typename std::enable_if<std::is_signed<B>::value, B>::type cast(A a) { return a; }
        template <class B, class A> typename std::enable_if<!std::is_signed<B>::value, B>::type cast(A) { return 9; }
        namespace std { template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value; }
        using namespace cupy::type_traits;"""
    operation = """
        const long long all[] = {
            std::is_floating_point<float16>::value, std::is_same_v<T, float>, cast<int>(-2.5), cast<unsigned>(1),
            std::numeric_limits<short>::min(), sizeof(std::make_unsigned<long long>::type),
            sizeof(conditional<is_same<T, long long>::value, short, char>::type),
            std::numeric_limits<float>::lowest() < -3e38};
        y = all[i]"""
    got = run("", "T y", operation, np.zeros(8, np.int64), preamble=preamble)
    assert got.tolist() == [1, 0, -2, 9, -32768, 8, 2, 1]


def test_half_intrinsics_and_pairs():
    a, b = np.random.default_rng(0).uniform(-4, 4, (2, 100)).astype(np.float16)
    operation = """
        const half2 pair = __hfma2(__halves2half2(a, b), __float2half2_rn(2), make_half2(b, __habs(a)));
        const float2 wide = __half22float2(pair * pair);
        y = __hlt(a, b) ? __hmax(__low2half(pair), half(pair.y)) : __hsub(__float2half(wide.x), hsqrt(__habs(b)))"""
    low, high = (2 * a.astype(float) + b).astype(np.float16), (2 * b.astype(float) + abs(a)).astype(np.float16)
    want = np.where(a < b, np.maximum(low, high), low * low - np.sqrt(abs(b)))
    np.testing.assert_array_equal(run("float16 a, float16 b", "float16 y", operation, a, b, a), want)


def test_a_text_that_declares_these_names_itself_keeps_its_own():
    preamble = """
        struct half2 { int x, y; };
        template <class E> struct CArray { E only; };
        int __hadd2(half2 pair) { return pair.x + pair.y; }
        int _floor_divide(int, int) { return 100; }"""
    operation = "y = __hadd2(half2{1, 2}) + CArray<int>{10}.only + _floor_divide(1, 1)"
    assert run("", "int32 y", operation, np.zeros(1, np.int32), preamble=preamble) == 113


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_atomic_add_on_complex_values(dtype):
    x = (np.arange(3000) % 7 + 1j * (np.arange(3000) % 5)).astype(dtype)
    got = run("T x", "raw T sums", "atomicAdd(&sums[i % 3], x); atomicAdd(&sums[3], 1)", x, np.zeros(4, dtype))
    np.testing.assert_array_equal(got, [*x.reshape(-1, 3).sum(0), 3000])


def test_complex64_is_aligned_as_on_a_gpu():
    assert run("", "int32 y", "y = alignof(complex<float>)", np.zeros(1, np.int32)) == 8


@pytest.mark.skipif(stream.device != "cpu", reason="a GPU refuses such memory")
def test_complex64_data_need_not_be():
    x = np.arange(4001, dtype=np.float32)[1:].view(np.complex64)
    want = x * 2 + x
    stream.launch(spry.Kernel("raw T x", "T y", "y = y * 2 + x[i]"), stream.from_numpy(x), stream.from_dlpack(x))
    np.testing.assert_array_equal(x, want)
