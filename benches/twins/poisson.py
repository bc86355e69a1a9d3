"""The twin of examples/poisson.hpp."""

from typing import Any


def inner(x: Any, down: int = 0, right: int = 0) -> Any:
    return x[1 + down : x.shape[0] - 1 + down, 1 + right : x.shape[1] - 1 + right]


def step(u: Any, r: Any, p: Any, squares: Any) -> Any:
    q = 4 * inner(p) - inner(p, -1, 0) - inner(p, 1, 0) - inner(p, 0, -1) - inner(p, 0, 1)
    alpha = squares / (inner(p) * q).sum()
    u += alpha * inner(p)
    r -= alpha * q
    following = (r * r).sum()
    inner(p)[...] = r + following / squares * inner(p)
    return following


def solve_poisson(np: Any, f: Any, tolerance: float) -> Any:
    u, r, p, squares = np.zeros_like(f), f.copy(), np.pad(f, 1), (f * f).sum()
    enough = tolerance * tolerance * squares
    while squares > enough:
        squares = step(u, r, p, squares)
    return u
