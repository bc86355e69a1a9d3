"""A kernel that is read through views is computed inside its readers, with NumPy's results."""

import numpy as np
import pytest

import spry_array as xp
from namespaces import agree, hypothesis, laid, launches, seeded, st


def whole(*shape):
    return np.random.default_rng(0).integers(-9, 9, shape).astype("float32")


def stencil(xp, x):
    y = x * x + 1
    return y[1:-1, 1:-1] + y[:-2, 1:-1] + y[2:, 1:-1] + y[1:-1, :-2] + y[1:-1, 2:]


TEXTS = {
    "slice": (1, lambda xp, x: (x / (x * x + 1))[::-2, 3:] * 2),
    "transpose": (1, lambda xp, x: (x * x[0, :]).T + 1),
    "reshape": (1, lambda xp, x: xp.reshape(x * 2, (-1,)) + 1),
    "small broadcast": (1, lambda xp, x: x[:50, :] * (x[0, :] + 1)),
    "reduction": (1, lambda xp, x: xp.max((x * 2)[:, 1:], axis=1)),
    "stencil": (1, stencil),
    "roll": (2, lambda xp, x: xp.roll(x * 2, 3, axis=1)),
    "large broadcast": (2, lambda xp, x: x * (x[0, :] / 4)),
    "costly steps": (2, lambda xp, x: (lambda y: y[1:, :] + y[:-1, :])(x / 4)),
}


@pytest.mark.parametrize("name", TEXTS)
def test_what_is_cheap_to_repeat_takes_no_kernel_of_its_own(name):
    (kernels, text), x = TEXTS[name], whole(300, 200)
    assert launches(xp.compile(lambda x: text(xp, x)), x) == kernels
    agree(text, x, ways=["compiled"])


def laplacian(xp, x):
    y = x * x
    return xp.roll(y, 1, axis=0) + xp.roll(y, -1, axis=0) + xp.roll(y, 1, axis=1) + xp.roll(y, -1, axis=1) - 4 * y


def padded_differences(mode):
    return lambda xp, x: (lambda y: y[2:, 1:-1] - y[:-2, 2:])(xp.pad(x + 1, 1, mode))


IN_PIECES = {
    "rolls": laplacian,
    "concat": lambda xp, x: xp.flip(xp.concat([x[:, :100] * 2, x[:, 100:] + 1], axis=1)) * x,
    "stack": lambda xp, x: xp.stack([x, x * 2], axis=-1)[::3, ...] - 1,
    **{mode: padded_differences(mode) for mode in ("constant", "edge", "reflect", "wrap")},
}


@pytest.mark.parametrize("name", IN_PIECES)
def test_an_array_that_is_put_together_for_a_kernel_never_exists(name):
    text, x = IN_PIECES[name], whole(400, 300)
    assert "with 0 bytes of temporaries" in xp.compile(lambda x: text(xp, x)).describe(xp.asarray(x))
    agree(text, x, ways=["compiled"], standard=False)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_a_large_array_is_padded_as_a_small_one_is(mode):
    agree(lambda xp, x: xp.pad(x, [(3, 0), (0, 0), (199, 2)], mode), whole(100, 2, 200), ways=["plain"], standard=False)


@seeded(10)
@hypothesis.given(st.data())
def test_any_views_of_any_pieces(data):
    shape = tuple(data.draw(st.lists(st.integers(2, 6), min_size=1, max_size=2)))
    x = data.draw(laid("int32", shape, st.integers(-99, 99)))
    axis, shift = data.draw(st.integers(0, len(shape) - 1)), data.draw(st.integers(-3, 3))
    key = tuple(data.draw(st.slices(length * (1 + (number == axis)))) for number, length in enumerate(shape))

    def text(xp, x):
        result = xp.concat([xp.roll(x, shift, axis=0), x + 1], axis=axis)[key] * 3
        x[...] = xp.roll(x, shift, axis=axis) - x
        return result, x

    agree(text, x, ways=["compiled"], standard=False)


def test_an_input_that_changes_before_the_reader_is_read_in_time():
    def text(xp, x):
        y = x * 2
        x[1:, :] += y[:-1, :]
        z = x + 1
        x *= 3
        return x, z[::-1, :] - x

    agree(text, whole(40, 30))


@seeded(20)
@hypothesis.given(st.data())
def test_any_views_of_any_layouts(data):
    shape = tuple(data.draw(st.lists(st.integers(2, 6), min_size=1, max_size=3)))
    x = data.draw(laid("int32", shape, st.integers(-99, 99)))
    other = data.draw(laid("int32", shape[data.draw(st.integers(0, len(shape))) :], st.integers(-99, 99)))
    recut = data.draw(st.sampled_from([shape, shape[::-1], (int(np.prod(shape)),)]))
    key = tuple(data.draw(st.slices(length)) for length in recut)
    order = tuple(data.draw(st.permutations(range(len(recut)))))

    def text(xp, x, other):
        view = xp.permute_dims(xp.reshape(x - other, recut)[key], order)
        return view * 3 + xp.flip(view)

    agree(text, x, other, ways=["compiled"], standard=False)
