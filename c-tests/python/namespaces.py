"""Runs one text on NumPy, on array-api-strict and on spry, plain and compiled, and compares what they give."""

import os
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytest

import spry_array
from spry_ctypes import Array


def _needed(module: str) -> Any:
    return __import__(module) if os.environ.get("CI") else pytest.importorskip(module)


hypothesis, strict = _needed("hypothesis"), _needed("array_api_strict")
strict.set_array_api_strict_flags(api_version="2024.12")

from hypothesis import strategies as st  # noqa: E402
from hypothesis.extra import numpy as hnp  # noqa: E402

# Each new dtype or layout costs a compile, so only `make test-dtypes` tries them all.
FULL = os.environ.get("SPRY_TEST_FULL") == "1"
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *INEXACT]

Text = Callable[..., Any]


def seeded(examples: int) -> Any:
    settings = hypothesis.settings(
        max_examples=examples * (5 if FULL else 1),
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    return lambda test: hypothesis.seed(os.environ.get("SPRY_TEST_SEED", "0"))(settings(test))


def dtypes(*quick: str, full: Sequence[str] = DTYPES) -> Any:
    """The test's `dtype` parameter."""
    return pytest.mark.parametrize("dtype", full if FULL else quick)


class Laid:
    """Values, and a layout for spry to hold them in."""

    def __init__(self, values: Array, order: Sequence[int], steps: Sequence[int]) -> None:
        self.values, self.order, self.steps = values, order, steps

    def __repr__(self) -> str:
        return f"Laid({self.values!r}, {self.order}, {self.steps})"

    def upload(self) -> spry_array.Array:
        stored = self.values.transpose(self.order)
        base = np.zeros(
            [length * abs(step) for length, step in zip(stored.shape, self.steps, strict=True)], stored.dtype
        )
        key = tuple(slice(None, None, step) for step in self.steps)
        base[key] = stored
        return spry_array.permute_dims(spry_array.asarray(base)[key], np.argsort(self.order).tolist())


@st.composite
def laid(draw: Any, dtype: str, shape: Any, elements: Any = None) -> Laid:
    values = draw(hnp.arrays(dtype, shape, elements=elements))
    steps = st.lists(st.sampled_from([1, 1, -1, 2]), min_size=values.ndim, max_size=values.ndim)
    return Laid(values, draw(st.permutations(range(values.ndim))), draw(steps))


def _listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, (tuple, list)) else [results]


def _run(namespace: Any, text: Text, inputs: Sequence[Any]) -> list[Array]:
    arrays = [x.values if isinstance(x, Laid) else x for x in inputs]
    given = [namespace.asarray(x.copy()) if isinstance(x, np.ndarray) else x for x in arrays]
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return [np.asarray(result) for result in _listed(text(namespace, *given))]


def upload(x: Any) -> Any:
    return x.upload() if isinstance(x, Laid) else spry_array.asarray(x) if isinstance(x, np.ndarray) else x


def assert_same(got: Array, want: Array, ulps: float = 0, floor: float = 0, name: str = "") -> None:
    """Without `ulps`, even the signs of zeros agree. Below `floor`, errors count as they would at that magnitude."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape), name
    if want.dtype.kind not in "fc" or not ulps:
        np.testing.assert_array_equal(got, want, err_msg=name)
        if want.dtype.kind == "f":
            np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]), err_msg=name)
        return
    info, wide = np.finfo(want.dtype), np.result_type(want.dtype, np.float64)
    tolerance = ulps * float(info.eps)
    least = tolerance * max(floor, float(info.tiny))
    np.testing.assert_allclose(got.astype(wide), want.astype(wide), rtol=tolerance, atol=least, err_msg=name)


def agree(text: Text, *inputs: Any, ulps: float = 0, floor: float = 0, ways: Sequence[str] = ("plain", "compiled"),
          standard: bool = True) -> None:  # fmt: skip
    """`text` takes a namespace and the inputs. `standard` says that it keeps to what array-api-strict allows."""
    references = [_run(np, text, inputs)]
    if standard and not any(np.asarray(getattr(x, "values", x)).dtype == np.float16 for x in inputs):
        references.append(_run(strict, text, inputs))
    plain = lambda *arrays: text(spry_array, *arrays)  # noqa: E731
    for way in ways:
        results = _listed((plain if way == "plain" else spry_array.compile(plain))(*map(upload, inputs)))
        for reference in references:
            for number, (got, want) in enumerate(zip(results, reference, strict=True)):
                assert_same(np.asarray(got), want, ulps, floor, f"result {number}, {way}")


def launches(function: Any, *inputs: Any) -> int:
    """How many steps are left of a compiled function."""
    return len(re.findall(r"^\d+\. ", function.describe(*map(upload, inputs)), re.MULTILINE))


def traced_dtypes(steps: Callable[[], Any]) -> Any:
    """Runs steps in a trace that keeps none of them, so that they are checked and nothing is compiled."""
    outcome = []
    spry_array.compile(lambda: outcome.append(steps()))()
    return outcome[0]
