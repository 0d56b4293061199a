"""An evolution strategy that adapts its covariance. It needs only the order of the scores, so kinks do no harm."""

from collections.abc import Callable, Iterator

import numpy as np

from matchproof.theory.operators.stacks import Stack


def generations(
    score: Callable[[Stack], Stack], first: Stack, rng: np.random.Generator, spread: float
) -> Iterator[tuple[Stack, float]]:
    """The best point of each generation, and its score, which is lowered. The rows of `first` are tried first."""
    count, n = first.shape
    scores = score(first)
    mean = first[scores.argmin()]
    yield mean, scores.min()
    if not n:
        return
    weights = np.log(count // 4 + 0.5) - np.log(np.arange(1, count // 4 + 1))
    weights /= weights.sum()
    parents = 1 / (weights @ weights)
    memory, rate = (parents + 2) / (parents + n + 5), min(0.7, parents / (2 * n + 8))
    shape, path = np.eye(n), np.zeros(n)
    while True:
        steps = rng.normal(size=(count, n))
        points = mean + spread * steps @ shape.T
        scores = score(points)
        order = scores.argsort()[: len(weights)]
        yield points[order[0]], scores[order[0]]
        best, mean = steps[order], weights @ points[order]
        path = (1 - memory) * path + (parents * memory * (2 - memory)) ** 0.5 * (weights @ best)
        shape = shape + rate / 2 * shape @ ((best.T * weights) @ best - np.eye(n))
        spread = min(spread * np.exp(memory / 2 * (np.linalg.norm(path) / n**0.5 - 1)), 2.0)
