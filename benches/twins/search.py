"""The twin of go-bindings/examples/internal/corpus/nearest.go."""

from typing import Any


def unit(np: Any, vectors: Any) -> Any:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def nearest(np: Any, queries: Any, embeddings: Any, k: int) -> tuple[Any, Any]:
    scores = unit(np, queries) @ embeddings.T
    best = np.argpartition(-scores, k - 1, axis=1)[:, :k]
    rows = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)
    return np.take_along_axis(scores, rows, 1), rows
