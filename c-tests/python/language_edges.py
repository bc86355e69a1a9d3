"""Complex functions and operators against NumPy at zeros, infinities, NaNs and extreme values; the sign of a NaN."""

import itertools

import numpy as np
import pytest

import spry_ctypes as spry
from generated_compilers import compile_cuda, compile_hip

stream = spry.Stream()
both_precisions = pytest.mark.parametrize("dtype", ["complex64", "complex128"])


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def joined(real, imag):
    """Unlike real + 1j * imag, this keeps each part as it is."""
    return np.stack(np.broadcast_arrays(real, imag), axis=-1).view(np.result_type(real, np.complex64))[..., 0]


def grid(dtype, magnitudes):
    parts = np.array([*magnitudes, *(-magnitude for magnitude in magnitudes), np.nan], np.finfo(dtype).dtype)
    return joined(parts[:, None], parts).ravel()


def edges(dtype):
    limits = np.finfo(dtype)
    top = np.log(limits.max)
    small = [0.0, limits.smallest_subnormal, limits.tiny, np.sqrt(limits.tiny) / 8, 1e-10]
    ordinary = [0.5, 1 - limits.epsneg, 1, 1 + limits.eps, np.pi / 2, 2, 3, 25, 50]
    large = [top + 0.5, 2.1 * top, 1e10, 2.0**60, 2.0**61, 8 * np.sqrt(limits.max), 0.6 * limits.max, limits.max]
    return grid(dtype, [*small, *ordinary, *large, np.inf])


def kernel_of(texts):
    operation = "".join(f"y[{row} * _ind.size() + i] = {text};\n" for row, text in enumerate(texts))
    return spry.Kernel("T z, T w", "raw T y", operation)


def evaluate(texts, z, w):
    y = stream.empty((len(texts), len(z)), z.dtype)
    stream.launch(kernel_of(texts), stream.from_numpy(z), stream.from_numpy(w), y)
    return dict(zip(texts, stream.to_numpy(y), strict=True))


def agrees(got, want, ulps=8, size=None, signed_zeros=True):
    """Each part on its own, unless `size` says what the error is relative to."""
    limits = np.finfo(got.dtype)
    want = want.astype(got.dtype)
    # C leaves the sign of a zero or an infinity open beside a NaN.
    any_sign = np.isnan(want)
    right = np.ones(got.shape, bool)
    for mine, theirs in (got.real, want.real), (got.imag, want.imag):
        mine, theirs = (np.where(any_sign, abs(part), part) for part in (mine, theirs))
        allowed = ulps * (limits.eps * (abs(theirs) if size is None else size) + limits.smallest_subnormal)
        close = (mine == theirs) | (np.isfinite(mine) & np.isfinite(theirs) & (abs(mine - theirs) <= allowed))
        if signed_zeros:
            close &= (theirs != 0) | (np.signbit(mine) == np.signbit(theirs))
        right &= close | (np.isnan(mine) & np.isnan(theirs))
    return right


def disagreements(text, right, got, want, *arguments):
    wrong = np.flatnonzero(~right)
    return [
        f"{text} at {', '.join(str(x[k]) for x in arguments)} is {got[k]!s}, not {want[k]!s} ({len(wrong)} such)"
        for k in wrong[:: len(wrong) // 4 + 1]
    ]


def near_zero_or(direct, shifted):
    """NumPy's expm1 and log1p are plain formulas, which overflow early and make NaNs of infinities."""
    return lambda z: np.where(abs(z) < 4, direct(z), shifted(z))


def log1p(z):
    x, y = z.real, z.imag
    plain = np.log(joined(x + 1, y))
    return joined(np.where(abs(z) < 0.5, np.log1p(2 * x + (x * x + y * y)) / 2, plain.real), plain.imag)


FUNCTIONS = {
    **{f"{name}(z)": getattr(np, name) for name in "sqrt exp log log2 log10 sin cos tan sinh cosh tanh".split()},
    **{f"a{name}(z)": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh".split()},
    **{f"{name}(z)": getattr(np, name) for name in "abs conj real imag rint isnan isinf isfinite".split()},
    "expm1(z)": near_zero_or(np.expm1, lambda z: np.exp(z) - 1),
    "log1p(z)": log1p,
    "arg(z)": np.angle,
    "norm(z)": lambda z: z.real**2 + z.imag**2,
    "proj(z)": lambda z: np.where(np.isinf(z), joined(abs(z), np.copysign(0, z.imag)), z),
    "-z": np.negative,
    "bool(z)": lambda z: z != 0,
}


@both_precisions
def test_functions(dtype):
    z, wrong = edges(dtype), []
    for text, got in evaluate(FUNCTIONS, z, z).items():
        want = FUNCTIONS[text](z.astype(np.clongdouble))
        right = agrees(got, want)
        if text in ("expm1(z)", "log1p(z)"):
            # The real part is a difference, so it is accurate only beside the whole.
            right |= np.isfinite(got) & agrees(got, want, size=abs(want), signed_zeros=False)
        wrong += disagreements(text, right, got, want, z)
    assert not wrong, "\n".join(wrong)


def on_parts(operation):
    return lambda z, w: joined(operation(z.real, w.real), operation(z.imag, w.real))


OPERATORS = {
    "z + w": np.add,
    "z - w": np.subtract,
    "z * w": np.multiply,
    "z / w": np.divide,
    "z + w.real()": lambda z, w: joined(z.real + w.real, z.imag),
    "w.real() - z": lambda z, w: joined(w.real - z.real, -z.imag),
    "z * w.real()": on_parts(np.multiply),
    "z / w.real()": on_parts(np.divide),
    "w.real() / z": lambda z, w: w.real / z,
    "z == w": np.equal,
    "z != w": np.not_equal,
    "z < w": np.less,
    "z <= w": np.less_equal,
    "z > w": np.greater,
    "z >= w": np.greater_equal,
    "min(z, w)": np.fmin,
    "max(z, w)": np.fmax,
}


def pairs(first, second):
    return np.repeat(first, len(second)), np.tile(second, len(first))


@both_precisions
def test_operators(dtype):
    limits = np.finfo(dtype)
    values = grid(dtype, [0.0, limits.tiny * 16, 1, 3, limits.max / 16, np.inf])
    (z, w), wrong = pairs(values, values), []
    for text, got in evaluate(OPERATORS, z, w).items():
        want = OPERATORS[text](z, w)
        right = agrees(got, want)
        if text == "z * w":
            # Where a product overflows, the result depends on which of the two is fused with the sum, in NumPy too.
            overflows = [np.isinf(a * b) & np.isfinite(a) & np.isfinite(b) for a, b in products(z, w)]
            right |= np.any(overflows, axis=0) & ~np.isfinite(got)
        if text in ("z * w", "z / w", "w.real() / z"):
            inexact = np.isfinite(want) & (z != 0) & (w != 0)
            right |= inexact & agrees(got, want, size=abs(want), signed_zeros=False)
        if text.startswith("m"):
            right |= (got == want) | (np.isnan(got) & np.isnan(want))
        wrong += disagreements(text, right, got, want, z, w)
    assert not wrong, "\n".join(wrong)


def products(z, w):
    return itertools.product((z.real, z.imag), (w.real, w.imag))


POWERS = {
    "pow(z, w)": np.power,
    "pow(z, w.real())": lambda z, w: np.power(z, w.real.astype(w.dtype)),
    "pow(z.real(), w)": lambda z, w: np.power(z.real.astype(z.dtype), w),
}


@both_precisions
def test_powers(dtype):
    bases = grid(dtype, [0.0, 1e-7, 0.5, 1, 3, 1e7, np.inf])
    (z, w), wrong = pairs(bases, grid(dtype, [0.0, 0.75, 1, 2, 3, np.inf])), []
    for text, got in evaluate(POWERS, z, w).items():
        want = POWERS[text](z, w)
        # The error of the logarithm is multiplied by the exponent.
        right = agrees(got, want, ulps=200, size=abs(want), signed_zeros=False)
        wrong += disagreements(text, right, got, want, z, w)
    assert not wrong, "\n".join(wrong)


@both_precisions
def test_whole_powers_are_exact(dtype):
    cases = [(-3, n) for n in range(16)]
    cases += [(-2, -5), (1j, 99), (1 + 1j, 20), (-1, 101), (-1, 1000), (1e30 + 1e30j, -20)]
    z, w = np.array(cases, dtype).T
    want = [base**exponent if exponent > 0 else (1 / base) ** -exponent for base, exponent in cases]
    results = evaluate(POWERS, z, w)
    np.testing.assert_array_equal(results["pow(z, w)"], want)
    np.testing.assert_array_equal(results["pow(z, w.real())"], want)


def sign_kernel():
    outputs = "T same, bool negative, float32 single, float32 suffixed, float64 wide"
    operation = """
        same = copysign(other, x); negative = signbit(x);
        single = copysign(1.0f, x); suffixed = copysignf(1, x); wide = copysign(1.0, x);
    """
    return spry.Kernel("T x, T other", outputs, operation)


def sign_arguments(dtype, x, other):
    outputs = [stream.empty(len(x), name) for name in (dtype, "bool", "float32", "float32", "float64")]
    return [stream.from_numpy(x, dtype), stream.from_numpy(other, dtype), *outputs]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_16_bit_float_shows_its_sign(dtype):
    x = np.arange(2**16, dtype=np.uint16)
    other = x ^ np.uint16(0x8000)
    arguments = sign_arguments(dtype, x, other)
    stream.launch(sign_kernel(), *arguments)
    same, negative, *ones = map(stream.to_numpy, arguments[2:])
    np.testing.assert_array_equal(same.view(np.uint16), x)
    np.testing.assert_array_equal(negative, x >= 0x8000)
    np.testing.assert_array_equal(ones, [np.where(x >= 0x8000, -1, 1)] * 3)


@pytest.mark.parametrize(("dialect", "compiler"), [("cuda", compile_cuda), ("hip", compile_hip)])
def test_the_gpu_compilers_accept_them(dialect, compiler):
    z, halves = stream.empty(1, "complex64"), np.zeros(1, np.uint16)
    assert compiler(kernel_of([*FUNCTIONS, *OPERATORS, *POWERS]).source(dialect, z, z, z)).assembly
    assert compiler(sign_kernel().source(dialect, *sign_arguments("float16", halves, halves))).assembly
