"""Transforms join each other and the kernels around them, with NumPy's results."""

import numpy as np
import pytest
import scipy.signal

import spry_array as xp
from namespaces import FULL, agree, hypothesis, laid, launches, seeded, st

ON_CPU = str(xp.zeros(1).device) == "cpu"


def noise(dtype, *shape):
    parts = np.random.default_rng(shape).uniform(-1, 1, (2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def check(text, *inputs, steps=None, size=1.0):
    """`size` is that of a usual result, and `steps` how many a GPU takes and how many the CPU does."""
    agree(text, *inputs, ulps=32, floor=size, ways=["compiled"], standard=False)
    if steps:
        assert launches(xp.compile(lambda *arrays: text(xp, *arrays)), *inputs) == steps[ON_CPU]


def complex_filter(xp, x, h):
    return xp.fft.ifft(xp.fft.fft(x) * h)


def real_filter(xp, x, h):
    return xp.fft.irfft(xp.fft.rfft(x) * h, n=x.shape[-1])


def power(xp, z):
    return xp.real(z * xp.conj(z))


SMOOTH = [n for n in range(16, 8193) if 2**13 * 3**8 * 5**5 * 7**4 % n == 0]


@pytest.mark.parametrize("length", [8, 9, 14, *SMOOTH[::9], 8192] if FULL else [45, 1000, 8192])
def test_a_complex_filter_is_one_step(length):
    check(complex_filter, noise("complex64", 9000 // length + 2, length), noise("complex64", length), steps=(1, 1))


@pytest.mark.parametrize("length", [9, 16, 18, *SMOOTH[4::9], 16384] if FULL else [75, 250, 480, 2048])
def test_a_real_filter_is_one_step(length):
    # The response is complex in the first and last bins too, where only the real part of a product counts.
    x, h = noise("float32", 9000 // length + 2, length), noise("complex64", length // 2 + 1)
    check(real_filter, x, h, steps=(1, 1))


def test_in_double_precision():
    check(complex_filter, noise("complex128", 3, 4096), noise("complex128", 3, 1), steps=(1, 1))
    check(real_filter, noise("float64", 9, 420), noise("float64", 211), steps=(1, 1))


def test_four_transforms_in_a_row():
    def text(xp, x, h):
        return real_filter(xp, xp.abs(xp.fft.irfft(xp.fft.rfft(x))), h) + x

    check(text, noise("float32", 30, 400), noise("complex64", 201), steps=(1, 1))


def test_a_length_with_a_large_factor_is_left_to_the_library():
    check(complex_filter, noise("complex64", 5, 44), noise("complex64", 44), steps=(3, 1))


def test_padding_and_cutting_take_no_step():
    def text(xp, x, h):
        return xp.fft.irfft(xp.fft.rfft(x * x, n=512) * h)[:, 20 : x.shape[1]] * 2

    for length in (300, 511):
        check(text, noise("float32", 40, length), noise("complex64", 257), steps=(1, 1))


@pytest.mark.parametrize(("filler", "steps"), [(0, (1, 1)), (1, None)])
def test_padding_by_hand_is_dropped_only_if_it_is_zero(filler, steps):
    def text(xp, x):
        padded = xp.full((x.shape[0], 64), filler, dtype=x.dtype)
        padded[:, 7:47] = x * 2
        return xp.fft.fft(padded)

    check(text, noise("complex64", 9, 40), steps=steps, size=16)


def test_values_between_the_transforms_that_are_results_too():
    def text(xp, x, h):
        first = xp.fft.fft(x)
        second = first * h
        third = xp.fft.fft(xp.fft.ifft(second))
        return first, second, xp.fft.ifft(third * h), xp.abs(third)

    check(text, noise("complex64", 20, 60), noise("complex64", 60), size=8)


def test_a_filter_in_place():
    def text(xp, x, h):
        spectrum = xp.fft.fft(x)
        spectrum *= h
        x += xp.fft.ifft(spectrum)
        x[...] = xp.fft.ifft(xp.fft.fft(x) * x[0, :])
        return x

    check(text, noise("complex64", 70, 96), noise("complex64", 96))


@pytest.mark.parametrize("real", ["", "r"])
def test_a_filter_of_two_axes_takes_three_passes(real):
    def text(xp, x, h):
        return getattr(xp.fft, f"i{real}fftn")(getattr(xp.fft, f"{real}fftn")(x, axes=(1, 2)) * h, axes=(1, 2))

    x = noise("float32" if real else "complex64", 3, 256, 40)
    check(text, x, noise("complex64", 256, 21 if real else 40), steps=(3, 1))


@pytest.mark.parametrize("axis", [-1, -2, (0, 1), 0], ids=str)
def test_a_reduction_after_a_transform(axis):
    def text(xp, x):
        return xp.mean(power(xp, xp.fft.rfft(x * 2, norm="ortho")), axis=axis)

    check(text, noise("float32", 3, 101, 400), steps=None if ON_CPU or axis == 0 else (1, 1))


def test_a_reduction_over_more_lines_than_there_are_teams():
    check(lambda xp, x: xp.max(xp.abs(xp.fft.fft(x)), axis=0), noise("complex64", 2100, 1024), size=32)


def test_a_reduction_that_uses_its_indices():
    for axis in (0, 1):
        check(lambda xp, x, axis=axis: xp.argmax(xp.abs(xp.fft.fft(x)[:, 5:90]), axis=axis), noise("complex64", 33, 98))


def test_welch_s_method():
    x = noise("float32", 2, 30000)
    _, density = xp.signal.welch(xp.asarray(x), nperseg=1000, nfft=1024)
    np.testing.assert_allclose(np.asarray(density), scipy.signal.welch(x, nperseg=1000, nfft=1024)[1], rtol=1e-4)


@seeded(8)
@hypothesis.given(st.data())
def test_any_axis_of_any_layout(data):
    shape = data.draw(st.lists(st.integers(1, 5), min_size=0, max_size=2))
    axis, length = data.draw(st.integers(0, len(shape))), data.draw(st.sampled_from([9, 16, 18, 35, 64, 100]))
    shape.insert(axis, length + data.draw(st.sampled_from([0, 0, -3, 2])))
    x = data.draw(laid("float32", tuple(shape), st.floats(-1, 1, width=32)))
    real, norm = data.draw(st.sampled_from(["", "r"])), data.draw(st.sampled_from(["backward", "ortho", "forward"]))

    def text(xp, x):
        spectrum = getattr(xp.fft, f"{real}fft")(x + 1, n=length, axis=axis, norm=norm)
        return getattr(xp.fft, f"i{real}fft")(xp.conj(spectrum), n=length, axis=axis, norm=norm) * 2

    check(text, x, size=4)
