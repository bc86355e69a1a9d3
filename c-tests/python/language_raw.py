"""Raw arguments: a comma in a subscript is refused, and any byte but 0 is a true bool."""

import numpy as np
import pytest

import spry_ctypes as spry
from generated_compilers import compile_cuda, compile_hip

stream = spry.Stream()
MATRIX = np.arange(12, dtype=np.int32).reshape(3, 4)
BYTES = np.resize(np.array([0, 1, 2, 3, 128, 254, 255], np.uint8), 1024)
TRUTH = BYTES != 0

COMMAS = {
    "an input": ("y = m[1, i]", {}),
    "an output": ("int row = 1, column = i; w[row, column] = 1", {}),
    "packed and checked": ("y = p[1, i]", {"flags": spry.KERNEL_CHECKED}),
    "nested": ("y = m[m[0, i]]", {}),
    "comparisons and shifts": ("y = m[i < 2 ? i << 1 : 0, i >= 1 ? i >> 1 : 0]", {}),
    "a helper": ("y = at(m, i)", {"preamble": "template <class M> int at(M grid, int k) { return grid[1, k]; }"}),
    "a macro": ("y = AT(m, 1, i)", {"preamble": "#define AT(a, r, c) (a)[(r), (c)]"}),
    "loop_prep": ("y = first", {"loop_prep": "int first = m [1, 0]"}),
}


def launch_on_matrices(operation, **options):
    kernel = spry.Kernel("raw int32 m, raw int4 p", "int32 y, raw int32 w", operation, **options)
    y = stream.empty(4, "int32")
    stream.launch(kernel, stream.from_numpy(MATRIX), stream.empty((3, 4), "int4"), y, stream.from_numpy(MATRIX))
    return stream.to_numpy(y)


@pytest.mark.parametrize("case", COMMAS)
def test_a_comma_in_a_raw_subscript_is_a_compile_error_that_names_the_right_form(case):
    operation, options = COMMAS[case]
    with pytest.raises(spry.Error, match=r"array of coordinates") as refusal:
        launch_on_matrices(operation, **options)
    assert refusal.value.code == spry.Code.COMPILE


def test_a_comma_in_a_reduction_is_refused_too():
    kernel = spry.Kernel.reduction("int32 x, raw int32 m", "int32 y", "m[1, x]", "a + b", "y = a", "0")
    with pytest.raises(spry.Error, match=r"array of coordinates"):
        stream.reduce(kernel, stream.from_numpy(MATRIX[0]), stream.from_numpy(MATRIX), stream.empty((), "int32"))


def test_other_commas_keep_their_meaning():
    preamble = """
        template <int a, int b> int pick(int k = 0) { return a + b + k; }
        template <int a, int b> constexpr int total = a + b;
        int flat(int row, int column) { return 4 * row + column; }
        struct pair { int m[2], second; };
        #define UNUSED m[1, 2]
        #define CAPTURE [k, row]
    """
    operation = """
        int k = i, row = 1, table[total<1, 1>] = {5, 6};
        ptrdiff_t at[] = {row, k};
        pair both{{7, 8}, 9};
        auto [left, right] = both;
        auto first = [k, row] { return k + row; };
        auto second = CAPTURE() { return k - row; };
        #if 0
        y = m[1, i];
        #endif
        { int m[] = {3, 4}; y = m[k++, 1]; }  // m[1, i]
        y += m[flat(1, i)] + m[(k--, k)] + m[pick<1, 2>(i)] + m[total<2, 3>] + m[at] + m[row * m.shape()[1] + k];
        y += table[0, 1] + both.m[0, 1] + left[0] + right + first() + second();
    """
    k = np.arange(4)
    want = 4 + (4 + k) + k + (3 + k) + 5 + 2 * (4 + k) + 6 + 8 + 7 + 9 + 2 * k
    np.testing.assert_array_equal(launch_on_matrices(operation, preamble=preamble), want)


READS = [
    "x[i]", "x[_ind.get()]", "!!x[i]", "x[i] == true", "(x[i] + x[i]) / 2", "i < 0 ? 0 : x[i]", "max(x[i], false)",
    "copy", "seen", "w[i]", "i < 0 ? x[i] : w[i]", "float(x[i])", "plain", "*&bound", "(&x[i] - &x[0] == i) * x[i]",
    "atomicOr(&u[i], false)", "atomicCAS(&v[i], true, false)",
]  # fmt: skip
BOOL_KERNEL = (
    "raw bool x, bool plain",
    "raw bool w, raw bool r, raw bool u, raw bool v, raw bool copied, raw bool flipped, raw int32 y",
    "auto copy = x[i]; const bool &seen = x[i]; bool &bound = r[i];"
    + "".join(f"y[{row} * x.size() + i] = {text};" for row, text in enumerate(READS))
    + "auto own = w[i]; own = false; copied[i] = w[i]; auto &place = flipped[i]; place ^= true;",
)


def bools(data=BYTES):
    return stream.from_numpy(data, "bool")


def bool_arguments():
    return [*(bools() for _ in range(8)), stream.empty((len(READS), len(BYTES)), "int32")]


@pytest.mark.parametrize("flags", [0, spry.KERNEL_CHECKED])
def test_a_raw_bool_reads_any_byte_but_zero_as_one(flags):
    *_, swapped, copied, flipped, y = arguments = bool_arguments()
    stream.launch(spry.Kernel(*BOOL_KERNEL, flags=flags), *arguments)
    wrong = [text for text, row in zip(READS, stream.to_numpy(y), strict=True) if (row != TRUTH).any()]
    assert not wrong
    np.testing.assert_array_equal(stream.to_numpy(copied).view(np.uint8), TRUTH)
    np.testing.assert_array_equal(stream.to_numpy(flipped).view(np.uint8), ~TRUTH)
    assert not stream.to_numpy(swapped).any()


def test_a_bool_is_one_on_every_other_path():
    square = np.resize(BYTES, (128, 128))
    source, y = bools(square), stream.empty(square.shape, "int32")
    for view, want in [
        (source, square),
        (source.permute([1, 0]), square.T),
        (source.slice(1, step=-1), square[:, ::-1]),
    ]:
        stream.cast(view, y)
        np.testing.assert_array_equal(stream.to_numpy(y), want != 0)
    counts = stream.empty(128, "int32")
    for axis in (0, 1):
        stream.sum(source, counts, axis)
        np.testing.assert_array_equal(stream.to_numpy(counts), (square != 0).sum(axis))
    two = spry.Arg(spry.ARG_SCALAR, spry.dtype_code("bool"), 2, 0)
    stream.launch_text("bool scalar", "bool output, int32 y", "y = 2 * scalar + output", two, source, y)
    np.testing.assert_array_equal(stream.to_numpy(y), 2 + (square != 0))


@pytest.mark.parametrize(("dialect", "compiler"), [("cuda", compile_cuda), ("hip", compile_hip)])
def test_the_gpu_compilers_agree(dialect, compiler):
    assert compiler(spry.Kernel(*BOOL_KERNEL).source(dialect, *bool_arguments())).assembly
    comma = spry.Kernel("raw T m", "T y", "y = m[1, i]").source(dialect, bools(), bools())
    with pytest.raises(AssertionError, match="array of coordinates"):
        compiler(comma)
