"""Functions: what they cache, what they must not confuse, and the loops and branches in them."""

import concurrent.futures
import gc
import os

import numpy as np
import pytest

import spry_array as xp
import spry_ctypes as spry
from namespaces import agree, assert_same, hypothesis, seeded, st, upload

RAMP = np.arange(12, dtype="float32").reshape(3, 4)
RUNS = pytest.mark.parametrize("run", [lambda f: f, xp.compile], ids=["plain", "compiled"])
CONDITIONS = pytest.mark.parametrize("nodes", [spry.setting("program.conditional_nodes"), "off"], ids=["as set", "off"])


@pytest.fixture(autouse=True)
def nothing_leaks():
    xp.zeros(0)
    gc.collect()
    before = [spry.stat(name) for name in ("handles.live", "function.cached")]
    yield
    gc.collect()
    assert [spry.stat(name) for name in ("handles.live", "function.cached")] == before


@pytest.fixture
def configure():
    earlier = {}
    yield lambda name, value: (earlier.setdefault(name, spry.setting(name)), spry.configure(name, value))
    for name, value in earlier.items():
        spry.configure(name, value)


class Rise:
    """How far some counters have risen."""

    def __init__(self, *names):
        self.start = {name: spry.stat(name) for name in names}

    def now(self):
        return [spry.stat(name) - start for name, start in self.start.items()]


def same(got, want, ulps=0):
    assert_same(np.asarray(got), np.asarray(want), ulps, 1)


def test_scalars_are_run_time_values_and_shapes_compile_nothing_new():
    f = xp.compile(lambda x, k: xp.abs(x * k - 1) + k)
    f(RAMP, 1.0)
    rise = Rise("function.traces", "function.cache_hits", "kernel.compiles", "kernel.launches")
    for k in range(10):
        same(f(RAMP, float(k)), abs(RAMP * k - 1) + k)
    assert rise.now() == [0, 10, 0, 10]
    same(f(RAMP.ravel()[:7], 2.0), abs(RAMP.ravel()[:7] * 2 - 1) + 2)
    assert rise.now() == [1, 10, 0, 11]


def test_a_scalar_argument_serves_as_an_array_of_rank_0():
    def text(xp, k):
        return xp.sum(k), xp.full((2,), k), xp.broadcast_to(k, (2,)), xp.stack([k, k])

    agree(text, 2.5, standard=False, ways=["compiled"])


def test_a_new_batch_size_compiles_no_transform():
    def text(xp, x, h):
        return xp.abs(xp.fft.ifft(xp.fft.fft(x * 2) * h))

    f, random = xp.compile(lambda x, h: text(xp, x, h)), np.random.default_rng(0)
    h = random.random(256).astype("complex64")
    for batch in (40, 3, 17, 1000, 41):
        x = random.random((batch, 256)).astype("complex64")
        rise = Rise("kernel.compiles")
        same(f(x, h), text(np, x, h), 64)
        assert batch == 40 or rise.now() == [0]


def test_the_cache_is_bounded_and_keeps_the_recent(configure):
    configure("function.cache_entries", 3)
    f, rise = xp.compile(lambda x: x + x), Rise("function.traces", "function.cache_evictions", "function.cached")
    for length in (2, 3, 4, 2, 5, 2, 4):
        same(f(xp.ones(length, xp.float32)), np.full(length, 2, "float32"))
    assert rise.now() == [4, 1, 3]
    configure("function.cache_entries", 0)
    same(f(xp.ones(9, xp.float32)), np.full(9, 2, "float32"))
    assert rise.now()[2] == 0


def test_no_trace_is_stale():
    def text(a, b):
        a += b
        return a * b

    f = xp.compile(text)
    pairs = [
        lambda x: (x[0], x[0]), lambda x: (x[0], x[1]), lambda x: (x[1], x[1]), lambda x: (x[:, 0], x[:, 1]),
        lambda x: (x[0, 1:], x[0, :-1]), lambda x: (x[0, 1:], x[1, 1:]), lambda x: (x[0, :-1], x[0, 1:]),
        lambda x: (x[0, :0], x[1, :0]), lambda x: (x[0], x[0, ::-1]), lambda x: (x[0], x[2, ::-1]),
    ]  # fmt: skip
    for pair in pairs * 4:
        want, got = RAMP.copy(), xp.asarray(RAMP)
        same(f(*pair(got)), text(*pair(want)))
        same(got, want)


def test_results_are_the_callers():
    f = xp.compile(lambda x: (xp.sum(x, axis=-1, keepdims=True) + x, xp.zeros(2)))
    results = [f(RAMP + k) for k in range(6)]
    results[0][1][...] = 5
    for k, (total, zeros) in enumerate(results):
        same(total, (RAMP + k).sum(-1, keepdims=True) + (RAMP + k))
        same(zeros, np.full(2, 0.0 if k else 5.0))


def test_a_result_may_be_a_view_of_an_argument_or_come_twice():
    x = xp.asarray(RAMP)
    row, first, second, scalar = xp.compile(lambda x, k: (x[1, ::-1], *[x + x] * 2, k))(x, 2.5)
    row[0] = first[0, 0] = -1
    assert float(x[1, 3]) == float(second[0, 0]) == -1 and float(scalar) == 2.5


def test_arrays_from_outside_are_read_and_written_at_every_call():
    weight, total = xp.ones(4, xp.float32), xp.zeros(4, xp.float32)

    def step(x):
        total[...] += x * (weight + weight)
        fresh = xp.asarray(RAMP[0])
        fresh += x
        return fresh

    f = xp.compile(step)
    for k in range(1, 7):
        weight[...] = k
        same(f(RAMP[1]), RAMP[0] + RAMP[1])
    same(total, RAMP[1] * 42)


def test_an_escaped_temporary_is_an_error():
    kept = []
    xp.compile(lambda x: kept.extend([x, x + x, x[0]]))(RAMP)
    for escaped in kept:
        for use in (np.asarray, xp.negative, xp.compile(lambda x: x), lambda x: xp.compile(lambda: x + 1)()):
            with pytest.raises(spry.Error, match="HANDLE"):
                use(escaped)


def test_a_failure_reaches_the_caller_and_is_not_cached():
    failures = [KeyError("mine"), KeyboardInterrupt()]

    def text(x):
        doubled = x + x
        if failures:
            raise failures.pop(0)
        return doubled

    inner = xp.compile(text)
    outer = xp.compile(lambda x: inner(x))
    for kind in (KeyError, KeyboardInterrupt):
        with pytest.raises(kind):
            outer(RAMP)
    same(outer(RAMP), RAMP + RAMP)
    with pytest.raises(spry.Error, match="UNSUPPORTED"):
        xp.compile(lambda x: x if x[0, 0] else -x)(RAMP)
    with pytest.raises(xp.ArgumentError, match="nested too deeply"):
        (endless := xp.compile(lambda x: endless(x)))(RAMP)
    endless.free()


def test_functions_programs_and_kernels_fuse_with_each_other():
    stream, square = spry.Stream(), spry.Kernel("T x", "T y", "y = x * x", name="own_square")
    source, result = xp.asarray(RAMP), xp.empty_like(RAMP)
    recorder = stream.begin()
    recorder.mark(source.buffer), recorder.mark(result.buffer)
    recorder.launch(square, source.buffer, result.buffer)
    program, inner = recorder.end(), xp.compile(lambda x, k: x + k)

    def text(x, k):
        squared = xp.empty_like(x)
        xp.current_stream().run(program, inner(x, k).buffer, squared.buffer)
        return xp.apply(square, squared - 1)

    f = xp.compile(text)
    f.warm(RAMP, 1.0)
    rise = Rise("kernel.launches", "kernel.compiles", "function.traces")
    same(f(RAMP + 1, 2.0), ((RAMP + 3) ** 2 - 1) ** 2)
    assert rise.now() == [1, 0, 0] and "own_square" in f.describe(RAMP, 1.0)


@RUNS
def test_a_users_kernel_makes_its_own_outputs(run):
    split = spry.Kernel("T x, T k", "T y, int32 n", "y = x * k; n += x > k")
    norm = spry.Kernel.reduction("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0")
    scaled, above, lengths = run(lambda x: (*xp.apply(split, x, 2), xp.apply(norm, x, axis=-1, keepdims=True)))(
        upload(RAMP)
    )
    same(scaled, RAMP * 2), same(above, (RAMP > 2).astype("int32"))
    same(lengths, np.linalg.norm(RAMP, axis=-1, keepdims=True), 2)
    with pytest.raises(xp.ArgumentError, match=r"float32 \[3, 4\].*expected 2"):
        xp.apply(split, RAMP)


def solve(matrix, b, tolerance):
    """Conjugate gradients."""

    def step(count, x, r, p, size):
        q = xp.sum(matrix * p, axis=-1)
        alpha = size / xp.sum(p * q)
        r = r - alpha * q
        new_size = xp.sum(r * r)
        return count + 1, x + alpha * p, r, r + new_size / size * p, new_size

    return xp.while_loop(lambda *state: state[-1] > tolerance, step, 0, xp.zeros_like(b), b, b, xp.sum(b * b))[:2]


@RUNS
@CONDITIONS
def test_a_solver_loops_until_its_data_says_so(run, nodes, configure):
    configure("program.conditional_nodes", nodes)
    matrix, f = 2.5 * np.eye(40) - np.eye(40, k=1) - np.eye(40, k=-1), run(solve)
    for seed in range(5):
        b = np.random.default_rng(seed).random(40)
        count, x = f(upload(matrix), upload(b), 1e-24)
        np.testing.assert_allclose(x, np.linalg.solve(matrix, b), 1e-9)
        assert 20 <= int(count) <= 45
    count, x = f(upload(matrix), upload(b), 1e9)
    assert int(count) == 0 and not np.asarray(x).any()


@RUNS
@CONDITIONS
def test_branches_nest_in_loops_and_only_one_runs(run, nodes, configure):
    configure("program.conditional_nodes", nodes)
    odd_steps = xp.zeros((), xp.int64)

    def odd(n):
        odd_steps[...] += 1
        return 3 * n + 1

    def collatz(start):
        step = lambda n, steps: (xp.cond(n % 2, odd, lambda n: n // 2, n), steps + 1)  # noqa: E731
        return xp.while_loop(lambda n, _: n > 1, step, start, 0)[1]

    f = run(collatz)
    assert [int(f(xp.asarray(start))) for start in (1, 6, 27, 7, 2)] == [0, 8, 111, 16, 1]
    assert int(odd_steps) == 2 + 41 + 5


def test_queued_calls_of_a_loop_keep_their_own_arrays_and_scalars():
    def climb(x, rise, rounds):
        step = lambda i, y: (i + 1, xp.cond(i % 2, lambda y: y + rise, lambda y: y + x, y))  # noqa: E731
        return xp.while_loop(lambda i, _: i < rounds, step, 0, x)[1]

    f, inputs = xp.compile(climb), [upload(RAMP + k) for k in range(40)]
    results = [f(x, k, 2 * (100 - k)) for k, x in enumerate(inputs)]
    for k, result in enumerate(results):
        same(result, (101 - k) * (RAMP + k) + (100 - k) * k)


def test_a_loop_may_exchange_its_state_and_transform_it():
    def step(i, a, b):
        return i + 1, b, xp.fft.irfft(xp.fft.rfft(a)) + b

    f, one = xp.compile(lambda a, n: xp.while_loop(lambda i, *_: i < n, step, 0, a, a)[1]), np.ones((3, 64), "float32")
    assert [round(float(f(one, n)[2, 5])) for n in range(8)] == [1, 1, 2, 3, 5, 8, 13, 21]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: xp.while_loop(lambda x: x > 0, lambda x: x, x), r"shape \[3, 4\]; expected one element"),
        (lambda x: xp.while_loop(xp.any, lambda x: x[0], x), r"float32 \[4\]; expected float32 \[3, 4\]"),
        (lambda x: xp.cond(xp.any(x), lambda x: x, lambda x: (x, x), x), "gave 2 results; expected 1"),
    ],
)
def test_bad_loops_and_branches(call, words):
    with pytest.raises(xp.ArgumentError, match=words):
        call(xp.asarray(RAMP))


def test_threads_share_a_function_and_its_traces():
    f, rise = xp.compile(lambda x: x - xp.max(x, axis=-1, keepdims=True)), Rise("function.traces")

    def work(thread):
        with spry.Stream() as stream, xp.use_stream(stream):
            for k in range(60):
                x = RAMP[: 2 + k % 2] * (thread + k)
                same(f(x), x - x.max(-1, keepdims=True))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert rise.now() == [2]


def test_many_arguments_results_and_axes():
    arrays = [RAMP[0] + k for k in range(300)]
    results = xp.compile(lambda *all_of: [a + b for a, b in zip(all_of[:256], all_of[44:], strict=True)])(*arrays)
    same(xp.stack(results), np.add(arrays[:256], arrays[44:]))
    deep = RAMP.reshape(3, *[1] * 30, 4)
    agree(lambda xp, x: xp.max(x + x, axis=-1), deep)


def test_a_fault_in_a_checked_loop_is_an_error():
    pick = spry.Kernel("raw T x, int64 k", "T y", "y = x[k]", flags=spry.KERNEL_CHECKED)

    def text(x, n):
        return xp.while_loop(lambda k, _: k < n, lambda k, total: (k + 1, total + xp.apply(pick, x, k)), 0, 0.0)[1]

    f = xp.compile(text)
    assert float(f(RAMP, 12)) == 66
    with pytest.raises(spry.Error, match="KERNEL_FAULT"):
        f(RAMP, 13)


def test_kernels_compile_side_by_side(tmp_path, configure):
    """The compiler that this names goes on only once a second one has started."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    compiler = tmp_path / "compiler"
    compiler.write_text("""#!/bin/sh
touch "$0.$$"
for _ in $(seq 200); do
  [ "$(ls "$0".* | wc -l)" -ge 2 ] && exec c++ "$@"
  sleep 0.1
done
exit 1
""")
    compiler.chmod(0o755)
    configure("cpu.compiler", compiler)
    with spry.Stream("cpu") as stream, xp.use_stream(stream):
        agree(lambda xp, x: (xp.max(x, axis=-1), x[0, :] + 1), RAMP, ways=["compiled"])


STEPS = {
    "add": lambda xp, a, b: a + b,
    "scale": lambda xp, a, b: a * 3 - b,
    "transpose": lambda xp, a, b: a.T,
    "flip": lambda xp, a, b: a[::-1, :],
    "roll": lambda xp, a, b: xp.roll(a, 1, axis=1),
    "centre": lambda xp, a, b: a - xp.max(b, axis=-1, keepdims=True),
    "splice": lambda xp, a, b: xp.concat([a[:1, :], b[1:, :]]),
    "update": lambda xp, a, b: a.__iadd__(b),
    "assign": lambda xp, a, b: (a.__setitem__((slice(1, 3), ...), b[:2, :]), a)[1],
    "clear": lambda xp, a, b: (a.__setitem__((..., 0), 7), a)[1],
}


@seeded(10)
@hypothesis.given(st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(0, 9), st.integers(0, 9)), min_size=6))
def test_random_code_with_views_and_updates(steps):
    def text(xp, *inputs):
        values = list(inputs)
        for name, first, second in steps:
            values.append(STEPS[name](xp, values[-1 - first % len(values)], values[second % len(values)]))
        return [*inputs, *values[-2:]]

    x = np.arange(16, dtype="int32").reshape(4, 4)
    agree(text, x, x * x, standard=False, ways=["compiled"])
