"""Factorisations, against NumPy. Factors that are not unique are checked by what defines them."""

import numpy as np
import pytest

import spry_array as xp
from matrices import FLOATS, assert_close, normal
from namespaces import agree, dtypes, strict
from spry_array import linalg

# They reach our own kernels, the libraries' batched routines and their single ones.
STACKS = [(1, 1), (300, 8, 8), (2, 3, 13, 13), (5, 24, 24), (2, 70, 70), (0, 3, 3), (2, 0, 0)]


def well_conditioned(shape, dtype):
    """Its rows are rolled, so that it needs pivoting."""
    return np.roll(
        normal(shape, dtype) + 3 * np.sqrt(shape[-1], dtype="float32") * np.eye(shape[-1], dtype=dtype), 1, -2
    )


@dtypes("float32", "complex128", full=FLOATS)
@pytest.mark.parametrize("shape", STACKS)
def test_square_systems(dtype, shape):
    a, b = well_conditioned(shape, dtype) / max(shape[-1], 1) ** 0.5 / 3, normal((*shape[:-1], 2), dtype, 1)

    def text(xp, a, b):
        positive = a @ xp.conj(a.mT)
        factors = [xp.linalg.cholesky(positive), xp.linalg.cholesky(positive, upper=True)]
        return [xp.linalg.solve(a, b), xp.linalg.inv(a), xp.linalg.det(a), *xp.linalg.slogdet(a), *factors]

    agree(text, a, b, ulps=200, floor=1, ways=["compiled" if len(shape) == 3 else "plain"], standard=False)


@pytest.mark.parametrize("shape", [(3, 128, 128), (2, 512, 512), (2, 513, 513)])
def test_the_largest_batched_orders_and_the_next(shape):
    a = well_conditioned(shape, "complex128")
    hermitian = a @ a.mT.conj()
    assert_close(linalg.inv(xp.asarray(a)), np.linalg.inv(a))
    assert_close(linalg.cholesky(xp.asarray(hermitian)), np.linalg.cholesky(hermitian))
    assert_close(linalg.eigvalsh(xp.asarray(hermitian)), np.linalg.eigvalsh(hermitian))


def test_right_sides_broadcast():
    def text(xp, a, b):
        return [xp.linalg.solve(a, b[0, :, 0]), xp.linalg.solve(a[0, ...], b), xp.linalg.solve(a[:, None, ...], b)]

    for side in 3, 20:
        agree(text, well_conditioned((2, side, side), "float64"), normal((4, side, 3), "float64"), ulps=200, floor=1)


@pytest.mark.parametrize("side", [4, 40])
def test_a_bad_matrix_spoils_only_its_own_result(side):
    a = np.stack([np.eye(side), np.zeros((side, side)), np.full((side, side), np.nan), 4 * np.eye(side)])
    for function, last in (linalg.inv, 0.25), (linalg.cholesky, 2):
        got = np.asarray(function(xp.asarray(a)))
        assert np.isnan(got[1:3]).all() and np.array_equal(got[[0, 3]], [np.eye(side), last * np.eye(side)])
    np.testing.assert_allclose(np.asarray(linalg.det(xp.asarray(a))), [1, 0, np.nan, 4.0**side])
    for function in linalg.eigvalsh, linalg.svdvals:
        np.testing.assert_allclose(np.asarray(function(xp.asarray(a)))[:, 0], [1, 0, np.nan, 4])


@dtypes("float32", "complex128", full=FLOATS)
@pytest.mark.parametrize("shape", [(1, 1), (20, 5, 3), (20, 3, 5), (2, 50, 37), (37, 50), (0, 2, 2), (3, 0)])
def test_decompositions(dtype, shape):
    a, least = normal(shape, dtype), min(shape[-2:])
    for is_full in False, True:
        q, r = map(np.asarray, linalg.qr(xp.asarray(a), "complete" if is_full else "reduced"))
        u, s, vh = map(np.asarray, linalg.svd(xp.asarray(a), is_full))
        want = np.linalg.svd(a, is_full)
        assert (q.shape, u.shape, vh.shape, s.dtype) == (want.U.shape, want.U.shape, want.Vh.shape, want.S.dtype)
        assert_close(q @ r, a)
        assert_close(u[..., :least] * s[..., None, :] @ vh[..., :least, :], a)
        assert np.array_equal(r, np.triu(r))
        for basis in q, u, vh.mT:
            assert_close(basis.mT.conj() @ basis, np.broadcast_to(np.eye(basis.shape[-1]), (basis.mT @ basis).shape))
    assert_close(linalg.svdvals(xp.asarray(a)), want.S)
    hermitian = a @ a.mT.conj()
    values, vectors = map(np.asarray, xp.compile(linalg.eigh)(xp.asarray(np.tril(hermitian))))
    assert_close(values, np.linalg.eigvalsh(hermitian))
    assert_close(vectors * values[..., None, :] @ vectors.mT.conj(), hermitian)


def test_what_is_built_on_the_decompositions():
    def text(xp, a):
        linalg, deficient = xp.linalg, a[..., :2] @ a[..., :2, :]
        norms = [linalg.matrix_norm(a, ord=ord) for ord in ("fro", "nuc", 1, -1, 2, -2, xp.inf, -xp.inf)]
        norms += [linalg.vector_norm(a, axis=(0, 2), ord=ord) for ord in (0, 1, 2, 3, -1.5, xp.inf, -xp.inf)]
        powers = [linalg.matrix_power(a, n) for n in (0, 1, 5, -2)]
        return [
            linalg.pinv(deficient, rtol=1e-9),
            linalg.pinv(a[:, :3, :]),
            linalg.matrix_rank(deficient),
            *norms,
            *powers,
        ]

    agree(text, well_conditioned((2, 4, 4), "float64"), ulps=500, floor=1)


def test_the_part_has_the_standards_names():
    assert [name for name in strict.linalg.__all__ if not hasattr(linalg, name)] == []


def test_shapes_that_do_not_fit_are_named():
    for attempt in xp.matmul, linalg.solve, lambda a, _: linalg.det(a):
        with pytest.raises(xp.ArgumentError, match=r"\[2, 3\]"):
            attempt(xp.ones((2, 3)), xp.ones((2, 3)))
