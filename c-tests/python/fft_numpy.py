"""Large transforms against NumPy in float64."""

from __future__ import annotations

import os

import numpy as np
import pytest

import spry_ctypes as spry

QUICK = os.environ.get("SPRY_TEST_QUICK") == "1"
KINDS = ["fftn", "ifftn", "rfftn", "irfftn"]
LIMITS = {"float32": 1e-6, "float64": 1e-14}

# The shape of the real side, and the axes.
SHAPES = [
    ((300, 400), (1,)),
    ((300, 1024), (1,)),
    ((4096, 70), (0,)),
    ((20, 4099), (1,)),
    ((3, 65536), (1,)),
    ((2, 8198), (1,)),
    ((100_003,), (0,)),
    ((600, 500), (0, 1)),
    ((512, 301), (1, 0)),
    ((40, 50, 66), (0, 1, 2)),
    ((12, 10, 14, 9, 16), (0, 1, 2, 3, 4)),
    # On a GPU, a call for each index of the first axis. On the CPU, tiles too large for a thread to keep.
    ((4, 1024, 520), (1,)),
    ((32768, 20), (0,)),
]


@pytest.fixture(scope="module")
def stream():
    with spry.Stream() as made:
        yield made


def relative_error(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)


def bare_cufft_error(kind, data, sizes, axes, norm):
    """PyTorch hands these straight to cuFFT. Complex to real gets the Hermitian part, which is all that counts."""
    torch = pytest.importorskip("torch", reason="the error is over the plain limit, and cuFFT's own needs PyTorch")
    if kind == "irfftn":
        data = np.fft.rfftn(np.fft.irfftn(data, sizes, axes), sizes, axes).astype(data.dtype)
    got = getattr(torch.fft, kind)(torch.from_numpy(data).cuda(), sizes, axes, norm).cpu().numpy()
    return relative_error(got, reference(kind, data, sizes, axes, norm))


def reference(kind, data, sizes, axes, norm):
    return getattr(np.fft, kind)(data.astype(np.result_type(data, np.float64)), sizes, axes, norm)


def check(stream, kind, precision, shape, axes):
    if QUICK and np.prod(shape) > 100_000:
        pytest.skip("too large for a quick run")
    random = np.random.default_rng([KINDS.index(kind), *shape])
    norm = str(random.choice(list(spry.NORMS)))
    sizes, stored = [shape[axis] for axis in axes], list(shape)
    if kind == "irfftn":
        stored[axes[-1]] = shape[axes[-1]] // 2 + 1
    complex_dtype = np.result_type(precision, np.complex64)
    if kind == "rfftn":
        data = random.standard_normal(stored, precision)
    else:
        data = random.standard_normal([*stored, 2], precision).view(complex_dtype)[..., 0]
    want = reference(kind, data, sizes, axes, norm)
    poison = np.full(want.shape, np.nan, precision if kind == "irfftn" else complex_dtype)

    spry.library().fft_cache_clear()
    with stream.from_numpy(data) as source, stream.from_numpy(poison) as out:
        for hits in range(2):
            stream.write(out, poison)
            before = spry.stat("fft.cache_hits")
            stream.fft(source, out, axes, inverse=kind.startswith("i"), norm=norm)
            assert spry.stat("fft.cache_hits") - before == hits
            error = relative_error(stream.to_numpy(out), want)
            if stream.device == "cpu" or not LIMITS[precision] < error < 100 * LIMITS[precision]:
                assert error <= LIMITS[precision]
            else:
                assert error <= 2 * bare_cufft_error(kind, data, sizes, axes, norm)
        assert np.array_equal(stream.to_numpy(source), data)


@pytest.mark.parametrize(("shape", "axes"), SHAPES, ids=lambda value: "x".join(map(str, value)))
@pytest.mark.parametrize("precision", LIMITS)
@pytest.mark.parametrize("kind", KINDS)
def test_matches_numpy(stream, kind, precision, shape, axes):
    check(stream, kind, precision, shape, axes)


@pytest.mark.parametrize(("kind", "precision"), list(zip(KINDS, ["float32", "float64"] * 2, strict=True)))
def test_three_million_points(stream, kind, precision):
    check(stream, kind, precision, (3_240_000,), (0,))
