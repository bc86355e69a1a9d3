"""A formula under jax.jit, on either device."""

import functools
from collections.abc import Sequence
from typing import Any

from .formula import Formula
from .timing import Contender

ROUND_SECONDS = 0.03  # JAX's wait goes through threads of its own, and can take most of a millisecond


def function(jax: Any, formula: Formula) -> Any:
    jax.config.update("jax_default_matmul_precision", "highest")  # the default on a GPU is TF32
    if formula.jax:
        return jax.jit(functools.partial(formula.jax, jax))
    return jax.jit(functools.partial(formula.portable, jax.numpy))


def contender(jax: Any, formula: Formula, arrays: Sequence[Any]) -> Contender:
    call = functools.partial(function(jax, formula), *arrays)
    return Contender(call, lambda result: result.block_until_ready(), round_seconds=ROUND_SECONDS)
