"""Kernels that CuPy accepts as they stand, with arguments to run them on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import spry_ctypes as spry


@dataclass
class Example:
    """`texts` is an operation, or a reduction's map, reduce, post-map and identity. Outputs come last in `values`."""

    name: str
    inputs: str
    outputs: str
    texts: list[str]
    values: list[Any]
    options: dict[str, Any] = field(default_factory=dict)
    axes: tuple[int, ...] = ()
    tolerance: float = 1e-5

    @property
    def is_reduction(self) -> bool:
        return len(self.texts) > 1

    @property
    def output_count(self) -> int:
        return len(self.outputs.split(","))

    def kernel(self) -> spry.Kernel:
        create: Any = spry.Kernel.reduction if self.is_reduction else spry.Kernel
        kernel: spry.Kernel = create(self.inputs, self.outputs, *self.texts, name=self.name, **self.options)
        return kernel

    def arguments(self, upload: Any, permute: Any) -> list[Any]:
        """The values on a device, with each array's axes in the same order in memory as here."""

        def moved(array: Any) -> Any:
            order = np.argsort([-stride for stride in array.strides], kind="stable")
            return permute(upload(array.transpose(order)), np.argsort(order).tolist())

        return [moved(value) if isinstance(value, np.ndarray) else value for value in self.values]


_random = np.random.default_rng(3)


def _uniform(shape: Any, dtype: Any = "float32", low: float = -1, high: float = 1) -> Any:
    values: Any = _random.uniform(low, high, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * _random.uniform(low, high, shape)
    return values.astype(dtype)


def _optimiser_step(dtype: str, tolerance: float) -> Example:
    operation = """
        T g = static_cast<T>(grad) + decay * static_cast<T>(param);
        velocity = momentum * velocity + g;
        squares += (T)0.01 * (g * g - squares);
        param -= rate * velocity * rsqrt(squares + (T)1e-8);"""
    scalars = [np.float32(value) for value in (0.01, 0.9, 0.1)]
    state = [_uniform(5003, dtype), _uniform(5003), _uniform(5003, low=0.1)]
    parameters = "P grad, T rate, T momentum, T decay", "P param, T velocity, T squares"
    values = [_uniform(5003, dtype), *scalars, *state]
    return Example(f"optimiser_{dtype}", *parameters, [operation], values, tolerance=tolerance)


def _im2col() -> Example:
    operation = """
        const ptrdiff_t *at = _ind.get();
        ptrdiff_t from[] = {at[0], at[1] + at[3] * step - pad, at[2] + at[4] * step - pad};
        bool inside = from[1] >= 0 && from[1] < img.shape()[1] && from[2] >= 0 && from[2] < img.shape()[2];
        col = inside ? img[from] : (T)0;"""
    values = [_uniform((11, 14, 3)).transpose(2, 0, 1), np.int32(2), np.int32(1), _uniform((3, 3, 3, 6, 7))]
    return Example("im2col", "raw T img, int32 step, int32 pad", "T col", [operation], values, tolerance=0)


def _histogram() -> Example:
    operation = """
        int bin = __float2int_rd(x * 16);
        if (bin < 0 || bin >= counts.size()) continue;
        atomicAdd(&counts[bin], 1)"""
    values = [_uniform(100_000, high=1.2), np.zeros(16, "int32")]
    return Example("histogram", "float32 x", "raw int32 counts", [operation], values, tolerance=0)


def _stencil() -> Example:
    operation = """
        if (i < width || i + width >= _ind.size() || i % width == 0 || i % width == width - 1) continue;
        next = u[i] + alpha * (u[i - 1] + u[i + 1] + u[i - width] + u[i + width] - 4 * u[i])"""
    values = [_uniform((67, 45), "float64").T, np.float64(0.2), _uniform((45, 67), "float64")]
    options = {"loop_prep": "const int width = u.shape()[1];"}
    return Example("stencil", "raw T u, T alpha", "T next", [operation], values, options, tolerance=1e-14)


def _colour_conversion() -> Example:
    preamble = """
        __device__ float3 to_hsv(float r, float g, float b) {
          float most = fmaxf(r, fmaxf(g, b)), range = most - min(r, min(g, b));
          if (range == 0) return make_float3(0, 0, most);
          float hue = most == r ? (g - b) / range : most == g ? 2 + (b - r) / range : 4 + (r - g) / range;
          return make_float3(fmodf(hue + 6, 6) / 6, range / most, most);
        }"""
    operation = "float3 c = to_hsv(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]); h = c.x; s = c.y; v = c.z / 255"
    values = [_uniform((31, 45, 3), "uint8", 0, 256), *(_uniform((31, 45)) for _ in "hsv")]
    return Example("hsv", "raw uint8 rgb", "T h, T s, T v", [operation], values, {"preamble": preamble})


def _chirp() -> Example:
    operation = "const T phase { 2 * M_PI * (f0 + rate * t) * t }; z = exp(C(0, phase))"
    values = [np.linspace(0, 1, 4001), np.float64(20), np.float64(900), _uniform(4001, "complex128")]
    options = {"loop_prep": "const T rate { 0.5 * (f1 - f0) };"}
    return Example("chirp", "T t, T f0, T f1", "C z", [operation], values, options, tolerance=1e-11)


def _hash_noise() -> Example:
    operation = """
        unsigned int h = (unsigned int)i * 0x9e3779b9u ^ seed;
        h ^= __brev(h) >> __popc(h) % 16;
        h = __umulhi(h, 0x85ebca6bu) + __clz(h) + __byte_perm(h, seed, 0x4051);
        y = __uint_as_float(0x3f800000u | h >> 9) - 1"""
    return Example("noise", "uint32 seed", "float32 y", [operation], [np.uint32(7), _uniform((50, 70)).T], tolerance=0)


def _functions(name: str, dtype: str, tolerance: float, calls: list[str]) -> Example:
    outputs = ", ".join(f"T out{k}" for k in range(len(calls)))
    operation = "".join(f"out{k} = {call};\n" for k, call in enumerate(calls))
    values = [_uniform(301, dtype, 0.05, 0.95) for _ in range(2 + len(calls))]
    return Example(f"{name}_{dtype}", "T x, T w", outputs, [operation], values, tolerance=tolerance)


def _calls(unary: str, binary: str) -> list[str]:
    return [f"{name}(x)" for name in unary.split()] + [f"{name}(x, w)" for name in binary.split()]


_REAL = _calls(
    "abs sqrt rsqrt cbrt round exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh "
    "asinh atanh sinpi cospi erf erfc erfcx erfinv erfcinv normcdf normcdfinv lgamma tgamma j0 y1 cyl_bessel_i0",
    "min max pow atan2 hypot fmod copysign",
)
_COMPLEX = ["x * w", "x / w", *_calls("abs arg norm conj sqrt exp log sin cos tanh asin acosh atan", "pow")]


def _argmax(axes: tuple[int, ...], shape: tuple[int, ...]) -> Example:
    preamble = """
        struct best {
          float value;
          int index;
          __device__ best() : value(-1e30f), index(-1) {}
          __device__ best(float value, int index) : value(value), index(index) {}
        };
        __device__ best better(const best &a, const best &b) { return a.value > b.value ? a : b; }"""
    texts = ["best(x, _J)", "better(a, b)", "where = a.index", ""]
    distinct = _random.permutation(7 * 50 * 90).astype("float32").reshape(7, 50, 90)
    options = {"preamble": preamble, "reduce_type": "best"}
    name = "argmax_" + "_".join(map(str, axes))
    return Example(name, "float32 x", "int32 where", texts, [distinct, np.zeros(shape, "int32")], options, axes, 0)


def _reduction_indices() -> Example:
    texts = ["x * (_J + 1000 * _j)", "a + b", "y = a + 7 * _in_ind.size() + 11 * _out_ind.size()", "0"]
    values = [_uniform((3, 5, 4), "int64", -99, 99), np.zeros(5, "int64")]
    return Example("indices", "T x", "T y", texts, values, axes=(0, 2), tolerance=0)


def _distance() -> Example:
    texts = ["(a - b) * (a - b)", "a + b", "y = sqrt(a)", "0"]
    return Example("distance", "T a, T b", "T y", texts, [_uniform((40, 900)), _uniform(900), _uniform(40)], axes=(1,))


EXAMPLES = [
    _optimiser_step("float32", 1e-5),
    _optimiser_step("float16", 2e-3),
    _im2col(),
    _histogram(),
    _stencil(),
    _colour_conversion(),
    _chirp(),
    _hash_noise(),
    _functions("real", "float32", 1e-5, _REAL),
    _functions("real", "float64", 1e-11, _REAL),
    _functions("complex", "complex64", 1e-5, _COMPLEX),
    _argmax((2,), (7, 50)),
    _argmax((0, 2), (50,)),
    _reduction_indices(),
    _distance(),
]
