"""Values of each type as smooth functions of free parameters, so that descent never leaves the type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from matchproof.numerics.exact.probabilities import PROBABILITY_TYPES
from matchproof.numerics.exact.window import SPECIAL, WINDOW
from matchproof.theory.operators.stacks import Stack, orthonormalised, rank


@dataclass(frozen=True)
class Chart:
    """`build` maps a stack of parameters to a stack of values. A start is `centre` plus noise of size `spread`."""

    build: Callable[[Stack], Stack]
    centre: Stack
    spread: Stack


@dataclass(frozen=True)
class Style:
    """What the charts of one descent share. `magnitudes` are the logarithms of likely scalars."""

    rng: np.random.Generator
    spread: float
    low_rank: float
    diagonal: float
    magnitudes: Sequence[float]
    # In a matrix equation. Newton's method would shrink such a variable to zero if one parameter could do that.
    held: bool = False
    # If not zero, a matrix is diagonal and a vector has only so many entries.
    aligned: int = 0

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def rank(self, full: int) -> int:
        return int(self.rng.integers(1, full)) if full > 1 and self.chance(self.low_rank) else full


def _plain(count: int, build: Callable[[Stack], Stack], spread: float, centre: float = 0) -> Chart:
    return Chart(build, np.full(count, centre), np.full(count, spread))


def _scaled(chart: Chart, style: Style) -> Chart:
    """The chart with a last parameter for its scale, which lets a few steps cross orders of magnitude."""
    if style.held:
        return chart
    return Chart(
        lambda p: chart.build(p[:, :-1]) * np.exp(p[:, -1:, None] / 2),
        np.append(chart.centre, 0),
        np.append(chart.spread, style.spread),
    )


def _placed(shape: tuple[int, int], places: tuple[Stack, Stack], entries: Stack) -> Stack:
    stack = np.zeros((len(entries), *shape))
    stack[:, places[0], places[1]] = entries
    return stack


def chart(kind: str, rows: int, columns: int, style: Style) -> Chart:
    """A parametrisation of the values of a type. `kind` may also be "positive" for a vector of positive entries."""
    shape, least = (rows, columns), min(rows, columns)
    if kind == "index":
        unit = np.eye(rows)[:, [int(style.rng.integers(rows))]]
        return _plain(0, lambda p: np.broadcast_to(unit, (len(p), rows, 1)), 0)
    if kind == "orthonormal":
        return _plain(rows * columns, lambda p: orthonormalised(p.reshape(-1, *shape)), 1)
    if kind in PROBABILITY_TYPES:
        return _probabilities(kind, np.ones(shape), style.spread)
    if kind in ("real", "positive") or (rows == 1 and kind in ("pd", "psd")):
        centre = style.rng.choice(style.magnitudes) if style.chance(0.25) else 0
        if kind == "real":
            centre = np.arcsinh(np.exp(centre)) * style.rng.choice((1, -1)) if centre else 0
        function = np.sinh if kind == "real" else np.exp
        return _plain(rows, lambda p: function(p[:, :, None]), style.spread, centre)
    if kind == "vector" and 0 < style.aligned < rows:
        first = (np.arange(style.aligned), np.zeros(style.aligned, dtype=int))
        return _scaled(_plain(style.aligned, lambda p: _placed(shape, first, p), 1), style)
    if kind == "vector" or least == 1:
        return _scaled(_plain(rows * columns, lambda p: p.reshape(-1, *shape), 1), style)
    k = least if kind == "pd" else style.rank(least)
    if style.aligned or style.chance(style.diagonal):
        places = (style.rng.permutation(least)[:k],) * 2
        function = np.exp if kind in ("pd", "psd") else np.sinh
        if style.held and kind == "psd":
            return _plain(k, lambda p: _placed(shape, places, p * p), 0.3, 1)
        return _plain(k, lambda p: _placed(shape, places, function(p)), style.spread, 0.5 * style.held)
    return _scaled(_general(shape, k, style) if kind == "matrix" else _symmetric(kind, rows, k, style), style)


def alike_chart(kind: str, rows: int, columns: int, style: Style) -> Chart:
    """A parametrisation of the values that stay when the coordinates of a large size, but the first, are permuted."""
    if max(rows, columns) <= WINDOW:
        return chart(kind, rows, columns, style)
    special = SPECIAL - style.chance(0.5)
    i, j = (np.minimum(np.arange(n), special if n > WINDOW else n) for n in (rows, columns))
    classes = i[:, None] * (j[-1] + 1) + j
    if rows == columns:
        classes[range(special, rows), range(special, rows)] = classes.max() + 1
    # Now and then each class starts with the same total weight, however many entries it has.
    shares = np.bincount(classes.ravel()) ** -style.rng.choice((0, 0.5, 1))

    def build(p: Stack) -> Stack:
        if kind in ("positive", *PROBABILITY_TYPES):
            weights = (shares * np.exp(p))[:, classes]
            return weights if kind == "positive" else weights / weights.sum(1 + (kind == "stochastic"), keepdims=True)
        x = (shares * np.sinh(p))[:, classes]
        return x + x.mT if kind == "symmetric" else x @ x.mT if kind in ("psd", "pd") else x

    return _plain(len(shares), build, max(style.spread, 1))


def _probabilities(kind: str, weights: Stack, spread: float) -> Chart:
    """Probabilities in proportion to weights·exp(parameters). A few steps bring an entry very close to 0."""

    def build(p: Stack) -> Stack:
        tilted = weights * np.exp(p.reshape(-1, *weights.shape))
        return tilted / tilted.sum(axis=1 if kind == "simplex" else 2, keepdims=True)

    return _plain(weights.size, build, spread)


def around(kind: str, value: Stack) -> Chart:
    """A chart whose start is a given value. It keeps the rank of a semidefinite or singular matrix."""
    shape, (rows, columns) = value.shape, value.shape
    size = float(np.abs(value).max()) or 1
    if kind == "index":
        return _plain(0, lambda p: np.broadcast_to(value, (len(p), *shape)), 0)
    if kind in PROBABILITY_TYPES:
        return _probabilities(kind, value, 0)
    if kind == "positive":
        return _plain(rows, lambda p: value * np.exp(p[:, :, None]), 0)
    if kind == "orthonormal":
        return _plain(value.size, lambda p: orthonormalised(value + p.reshape(-1, *shape)), 0)
    if min(shape) == 1 and kind not in ("psd", "pd"):
        return _plain(value.size, lambda p: value + size * np.sinh(p.reshape(-1, *shape)), 0)
    if kind in ("psd", "pd") or (value.any() and rank(value) < min(shape)):

        def build(p: Stack) -> Stack:
            left = np.eye(rows) + p[:, : rows * rows].reshape(-1, rows, rows)
            right = np.eye(columns) + p[:, -columns * columns :].reshape(-1, columns, columns)
            return left @ value @ right.mT

        return _plain(rows * rows + columns * columns * (kind == "matrix"), build, 0)
    if kind == "matrix":
        return _plain(value.size, lambda p: value + size * p.reshape(-1, *shape), 0)
    places = np.tril_indices(rows)
    return _plain(len(places[0]), lambda p: value + size * ((lower := _placed(shape, places, p)) + lower.mT), 0)


def _general(shape: tuple[int, int], k: int, style: Style) -> Chart:
    rows, columns = shape
    if k == min(shape):
        # Half way to the identity, a start is as near to a projector of any rank as to zero.
        shift = np.eye(*shape) / 2 * (style.held and style.chance(0.6))
        return _plain(rows * columns, lambda p: p.reshape(-1, *shape) + shift, max(shape) ** -0.5)
    return _plain(
        k * (rows + columns),
        lambda p: p[:, : k * rows].reshape(-1, rows, k) @ p[:, k * rows :].reshape(-1, k, columns),
        (k * max(shape)) ** -0.25,
    )


def _symmetric(kind: str, n: int, k: int, style: Style) -> Chart:
    places = np.tril_indices(n, 0, k)
    count = len(places[0])
    if kind == "symmetric" and k == n:
        shift = np.eye(n) / 2 * (style.held and style.chance(0.8))
        return _plain(count, lambda p: (lower := _placed((n, n), places, p)) + lower.mT + shift, 0.5 * n**-0.5)
    signs = style.rng.choice((1, 1, -1), k) if kind == "symmetric" else np.ones(k)
    diagonal = places[0] == places[1]
    # LLᵀ. Logarithms on the diagonal of L keep it definite, and reach large condition numbers.
    graded = diagonal & (kind == "pd" or (style.chance(0.5) and not style.held))

    def build(p: Stack) -> Stack:
        lower = _placed((n, k), places, np.where(graded, np.exp(p / 2), p))
        return (lower * signs) @ lower.mT

    return Chart(build, 1.0 * (diagonal & ~graded), np.where(graded, style.spread, 0.8 * n**-0.5))
