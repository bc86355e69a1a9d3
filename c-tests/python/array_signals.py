"""Filters and spectra, against SciPy in double precision."""

import numpy as np
import pytest
import scipy.fft
from scipy import ndimage, signal

import spry_array as xp
from namespaces import dtypes, launches

FLOATS = ["float32", "float64", "complex64", "complex128"]


def noise(shape, dtype="float32", seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def wide(x):
    return x.astype(np.result_type(x, "float64"))


def assert_close(got, want, ulps=50):
    for one, wanted in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        values = np.asarray(one)
        assert values.shape == wanted.shape
        np.testing.assert_allclose(values, wanted, 0, ulps * np.finfo(values.dtype).eps * np.abs(wanted).max(initial=0))


@dtypes("float32", full=FLOATS)
@pytest.mark.parametrize("method", ["direct", "fft", "auto"])
@pytest.mark.parametrize(("long", "short"), [((50,), (4,)), ((4,), (50,)), ((30_001,), (127,)), ((40, 37), (5, 4))])
def test_convolutions(dtype, method, long, short):
    x, h = noise(long, dtype), noise(short, dtype, 1)
    for mode in "full", "same", "valid":
        for name in "convolve", "correlate":
            got = getattr(xp.signal, name)(xp.asarray(x), xp.asarray(h), mode, method)
            assert got.dtype == dtype
            assert_close(got, getattr(signal, name)(wide(x), wide(h), mode))


def test_convolutions_of_batches_complex_numbers_and_integers():
    x, h = noise((3, 5000), "complex64"), noise((3, 9), "complex64", 1)
    each = np.array([signal.correlate(wide(row), wide(taps)) for row, taps in zip(x, h, strict=True)])
    assert_close(xp.signal.correlate(xp.asarray(x), xp.asarray(h), dims=1), each)
    assert_close(xp.signal.convolve(xp.asarray(x), xp.asarray(h[0].real)), signal.convolve(wide(x), wide(h[:1].real)))
    large = np.arange(3000) * 2**40 + 1
    np.testing.assert_array_equal(
        np.asarray(xp.signal.convolve(xp.asarray(large), xp.asarray(large))), np.convolve(large, large)
    )


@pytest.mark.parametrize(("dtype", "long", "short"), [
    ("complex64", (2, 3, 9000), (1000,)), ("float32", (20_011,), (2, 4096)), ("float64", (3, 600), (1, 9001)),
])  # fmt: skip
def test_a_long_convolution_in_blocks(dtype, long, short):
    x, h = noise(long, dtype), noise(short, dtype, 1)
    full = signal.fftconvolve(*(wide(each).reshape((1,) * (3 - each.ndim) + each.shape) for each in (x, h)), axes=-1)
    reversed_x = xp.flip(xp.asarray(x[..., ::-1].copy()), axis=-1)
    fewest = min(long[-1], short[-1])
    for mode, part in {"full": full, "valid": full[..., fewest - 1 : 1 - fewest]}.items():
        got = xp.signal.convolve(reversed_x, xp.asarray(h), mode, dims=1)
        assert_close(got, part.reshape(got.shape))


def test_nan_reaches_only_the_samples_under_the_taps():
    x = noise((2, 3000))
    x[0, 1500] = x[0, -1] = np.nan
    got = np.asarray(xp.signal.convolve(xp.asarray(x), xp.ones(5, dtype=xp.float32), "same", "direct"))
    assert np.argwhere(np.isnan(got)).tolist() == [[0, place] for place in (*range(1498, 1503), 2997, 2998, 2999)]


@pytest.mark.parametrize(("up", "down", "taps", "axis"), [(1, 8, 127, 1), (1, 3, 10, 0), (3, 2, 31, 1), (5, 1, 3, 0),
                                                          (160, 441, 2001, 1), (1, 1, 20_000, 1)])  # fmt: skip
def test_resampling(up, down, taps, axis):
    x, h = noise((3, 9001)), noise((taps,), seed=1)
    assert_close(
        xp.signal.upfirdn(xp.asarray(h), xp.asarray(x), up, down, axis),
        signal.upfirdn(wide(h), wide(x), up, down, axis),
    )
    assert_close(xp.signal.resample_poly(xp.asarray(x), up, down, axis), signal.resample_poly(wide(x), up, down, axis))


@dtypes("float32", full=FLOATS)
@pytest.mark.parametrize(("shape", "axis", "order"), [((200_003,), 0, 4), ((70, 4099), 1, 4), ((300, 50), 0, 2),
                                                      ((3, 1), 1, 2), ((2, 9000), 1, 20)])  # fmt: skip
def test_sections_carry_their_state(dtype, shape, axis, order):
    sos, x = signal.butter(order, 0.2, output="sos").astype(np.finfo(dtype).dtype), noise(shape, dtype)
    state = noise((len(sos), *(2 if place == axis else length for place, length in enumerate(shape))), dtype, 1) * 1e-6
    assert_close(xp.signal.sosfilt(xp.asarray(sos), xp.asarray(x), axis), signal.sosfilt(wide(sos), wide(x), axis), 300)
    got = xp.compile(lambda sos, x, zi: xp.signal.sosfilt(sos, x, axis, zi))(*map(xp.asarray, (sos, x, state)))
    assert_close(got, signal.sosfilt(wide(sos), wide(x), axis, wide(state)), 300)


@pytest.mark.parametrize(("b", "a"), [([1], [1, -0.99]), ([1, 2, 3], [2]), signal.butter(5, 0.3), ([1] * 30, [4, 1, 1]),
                                      ([1], [1, -1]), ([1, 0.5], [1] + [0] * 19 + [0.5])])  # fmt: skip
def test_lfilter_in_blocks_is_lfilter_whole(b, a):
    x, coefficients = noise((3, 20_001), "float64"), [xp.asarray(np.array(each, float)) for each in (b, a)]
    assert_close(xp.signal.lfilter(*coefficients, xp.asarray(x)), signal.lfilter(b, a, x), 1000)
    state, blocks = xp.zeros((3, max(len(a), len(b)) - 1)), []
    for block in np.split(x, [1, 7000], 1):
        filtered, state = xp.signal.lfilter(*coefficients, xp.asarray(block), zi=state)
        blocks.append(np.asarray(filtered))
    assert_close((np.hstack(blocks), state), signal.lfilter(b, a, x, zi=np.zeros(state.shape)), 1000)


def test_a_narrow_filter_is_as_accurate_as_a_loop():
    sos, x = signal.butter(4, 0.002, output="sos").astype("float32"), noise((300_000,))
    exact = signal.sosfilt(wide(sos), wide(x))
    error = np.abs(np.asarray(xp.signal.sosfilt(xp.asarray(sos), xp.asarray(x))) - exact).max()
    assert error < 3 * np.abs(signal.sosfilt(sos, x) - exact).max()


def test_windows_and_taps():
    plain = "boxcar triang bartlett cosine hann hamming blackman blackmanharris nuttall flattop".split()
    windows = {name: name for name in plain} | {" Tukey( 0.3 )": ("tukey", 0.3), "gaussian(4)": ("gaussian", 4)}
    for name, theirs in (windows | {"kaiser(8.6)": ("kaiser", 8.6)}).items():
        for length, is_periodic in (1, True), (16, True), (16, False), (33, False):
            assert_close(
                xp.signal.get_window(name, length, is_periodic), signal.get_window(theirs, length, is_periodic)
            )
    for cutoff, passes in ([100], True), ([100], False), ([100, 300], False), ([50, 200, 400], True):
        assert_close(
            xp.signal.firwin(63, cutoff, pass_zero=passes, fs=1000),
            signal.firwin(63, cutoff, pass_zero=passes, fs=1000),
        )
    with pytest.raises(xp.ArgumentError, match="hann"):
        xp.signal.get_window("han", 4)


@pytest.mark.parametrize("options", [{}, {"nperseg": 100, "noverlap": 75, "nfft": 128, "scaling": "psd", "fs": 8.0}])
def test_short_time_transforms(options):
    x = noise((2, 3001))
    got, want = xp.signal.stft(xp.asarray(x), **options), signal.stft(wide(x), **options)
    assert_close(got, want)
    # SciPy counts the times along the first axis, so only those of one signal are right.
    times, signals = signal.istft(want[2][0], **options)[0], signal.istft(want[2], **options)[1]
    assert_close(xp.signal.istft(got.Zxx, **options), (times, signals))
    for more in {"boundary": "even", "padded": False}, {"boundary": "constant", "return_onesided": False}:
        assert_close(
            xp.signal.stft(xp.asarray(x.T), axis=0, **options, **more),
            signal.stft(wide(x.T), axis=0, **options, **more),
        )


@pytest.mark.parametrize("options", [
    {}, {"nperseg": 101, "detrend": "linear", "scaling": "spectrum", "average": "median"},
    {"nfft": 512, "return_onesided": False, "fs": 3.0},
])  # fmt: skip
def test_welch(options):
    x = noise((2, 5000)) + 1
    assert_close(xp.compile(lambda x: xp.signal.welch(x, **options))(xp.asarray(x)), signal.welch(wide(x), **options))


@pytest.mark.parametrize("length", [1, 30, 31])
def test_hilbert_and_cosine_transforms(length):
    x = noise((length, 3))
    assert_close(xp.signal.hilbert(xp.asarray(x), axis=0), signal.hilbert(wide(x), axis=0))
    for name in "dct", "idct":
        for kind, norm in (2, "backward"), (2, "ortho"), (3, "forward"), (3, "ortho"):
            got = getattr(xp.fft, name)(xp.asarray(x), kind, axis=0, norm=norm)
            assert_close(got, getattr(scipy.fft, name)(wide(x), kind, axis=0, norm=norm))


@pytest.mark.parametrize("mode", ["reflect", "constant", "nearest", "mirror", "wrap"])
def test_smoothing(mode):
    options = {"mode": mode, "cval": 0.5}
    for x in noise((150, 333)), noise((3, 1, 5)):
        assert_close(
            xp.ndimage.gaussian_filter(xp.asarray(x), 2.0, **options), ndimage.gaussian_filter(wide(x), 2, **options)
        )
        assert_close(
            xp.ndimage.uniform_filter(xp.asarray(x), 4, **options), ndimage.uniform_filter(wide(x), 4, **options)
        )


def test_derivatives_and_pixels():
    x = noise((40, 50, 3))
    got = xp.ndimage.gaussian_filter(xp.asarray(x), (1.5, 3), (1, 2), axes=(0, 1))
    assert_close(got, ndimage.gaussian_filter(wide(x), (1.5, 3), (1, 2), axes=(0, 1)), 200)
    pixels = (np.abs(x) * 60).astype("uint8")
    got = np.asarray(xp.ndimage.gaussian_filter(xp.asarray(pixels), (1, 1, 0)))
    assert got.dtype == "uint8" and np.abs(got.astype(int) - ndimage.gaussian_filter(pixels, (1, 1, 0))).max() <= 1


def test_work_before_and_after_filters_fuses():
    x, h, sos = map(xp.asarray, (noise((4, 9000)), noise((9,)), signal.butter(2, 0.2, output="sos").astype("float32")))
    for bare in lambda x, h, sos: xp.signal.upfirdn(h, x), lambda x, h, sos: xp.signal.sosfilt(sos, x):
        function = xp.compile(lambda x, h, sos, bare=bare: xp.abs(bare(x * x, h, sos)))
        assert launches(function, x, h, sos) == launches(xp.compile(bare), x, h, sos)
        np.testing.assert_array_equal(np.asarray(function(x, h, sos)), np.asarray(xp.abs(bare(x * x, h, sos))))
