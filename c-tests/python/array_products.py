"""Products of matrices, vectors and tensors, against NumPy."""

import numpy as np
import pytest

import spry_array as xp
import spry_ctypes as raw
from matrices import FLOATS, assert_close, normal
from namespaces import agree, assert_same, dtypes, launches


@dtypes("float32", "int32")
@pytest.mark.parametrize(("left", "right"), [
    ((5,), (5,)), ((5,), (3, 5, 2)), ((3, 4, 5), (5,)), ((1000, 8, 8), (1000, 8, 8)), ((333, 7, 9), (333, 9, 3)),
    ((4, 1, 3, 3), (5, 3, 3)), ((130, 70), (70, 150)), ((3, 65, 40), (3, 40, 33)), ((2, 3, 50, 60), (3, 60, 40)),
    ((3, 0), (0, 4)), ((0, 3), (3, 4)),
])  # fmt: skip
def test_products(dtype, left, right):
    generator = np.random.default_rng(0)
    a, b = (generator.integers(0, 3, shape).astype(dtype) for shape in (left, right))
    agree(lambda xp, a, b: a @ b, a, b, standard=dtype != "bool", ways=["plain"])


@dtypes("float32", "complex128", "float16", full=[*FLOATS, "float16"])
def test_products_of_views(dtype):
    a, b = (np.round(normal((2, 90, 90), dtype, seed)) for seed in (0, 1))

    def text(xp, a, b):
        products = [
            a.mT @ b,
            a @ b.mT,
            a[:, 1:, 1::2] @ b[:, ::-2, :],
            a[0, 1:, 3:] @ b[:, 3:, :],
            a[:, :4, :4].mT @ b[:, :4, :4],
        ]
        return [product + 0 for product in products]

    agree(text, a, b, ulps=1)


@pytest.mark.parametrize(("is_copied", "destination"), [
    (False, lambda a, out: out[0, ...]), (False, lambda a, out: out[1, ...]), (True, lambda a, out: a),
    (True, lambda a, out: out), (True, lambda a, out: out[0, ...].mT), (True, lambda a, out: out[0, ::-1, :]),
])  # fmt: skip
def test_a_product_goes_straight_to_a_dense_array_apart_from_its_factors(is_copied, destination):
    def assign(a, out):
        destination(a, out)[...] = a @ a

    function = xp.compile(assign)
    for is_shared in False, True:
        out = np.round(normal((2, 80, 80), "float32", 1))
        ours = xp.asarray(out)
        a = out[0] if is_shared else out[1].copy()
        arguments = ours[0, ...] if is_shared else xp.asarray(a), ours
        function(*arguments)
        assign(a, out)
        assert_same(np.asarray(arguments[0]), a)
        assert_same(np.asarray(ours), out)
    assert ("copy" in function.describe(xp.asarray(a), ours)) == is_copied


def test_float32_products_keep_all_their_digits():
    a = np.full((256, 256), 1 + 2.0**-15, "float32")
    assert_same(np.asarray(xp.asarray(a) @ xp.eye(256, dtype=xp.float32)), a)


def test_tf32_rounds_a_gpus_factors_when_it_is_asked_for():
    a, unit = xp.full((256, 256), 1 + 2.0**-15, dtype=xp.float32), xp.eye(256, dtype=xp.float32)
    exact = float((a @ unit)[0, 0])
    raw.configure("matmul.tf32", "on")
    try:
        assert float((a @ unit)[0, 0]) == (exact if a.device == "cpu" else 1)
    finally:
        raw.configure("matmul.tf32", None)


def test_sixteen_bit_products_are_summed_in_float32():
    for dtype in xp.float16, xp.bfloat16:
        ones = xp.ones((64, 8192), dtype=dtype)
        assert np.all(np.asarray(ones @ ones.mT) == 8192)


def test_other_products():
    def text(xp, a, b):
        dots = [xp.tensordot(a, b.mT, axes=0), xp.tensordot(a, b), xp.tensordot(a, b, axes=((2, 1), (1, 0)))]
        vectors = [xp.linalg.outer(b[0, :], a[0, :, 0]), xp.linalg.cross(a[..., :3], b[:, 1:])]
        return [
            xp.vecdot(a, b),
            xp.vecdot(a, b, axis=-2),
            *dots,
            *vectors,
            xp.linalg.trace(a, offset=1),
            xp.linalg.diagonal(a, offset=-1),
        ]

    agree(text, normal((2, 3, 4), "complex64"), normal((3, 4), "float64"), ulps=1e9, floor=1)


def test_work_before_and_after_small_products_fuses():
    function, a = xp.compile(lambda a: xp.tanh((a * 2) @ (a + 1))), normal((500, 4, 4), "float32")
    assert launches(function, a) == 1
    assert_close(function(xp.asarray(a)), np.tanh((a * 2) @ (a + 1)))
