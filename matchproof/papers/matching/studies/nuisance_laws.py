"""A law for each of the assumptions A₂ to A₇, and the paper's estimator applied to samples from it.

Every law has the covariance diag(spectrum), so the truth is known exactly. A `mean` moves it off centre.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.streaming.deltas import Block, Deltas, Isotropic, Pairs, Styles
from matchproof.numerics.estimation.streaming.grouped import Increments
from matchproof.papers.matching.studies.estimates import of_each

RANK, LENGTH, MEMORY, SHIFT = 2, 3, 0.5, 0.5

# The estimates from `repeats` data sets of `count` samples, given (repeats, count), the spectrum and the mean.
Family = Callable[[tuple[int, int], Floats, Floats, np.random.Generator], Floats]


def acquisition(size: tuple[int, int], spectrum: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    return of_each(Isotropic, rng.standard_normal((*size, len(spectrum))) * np.sqrt(spectrum) + mean)


def modes(size: tuple[int, int], spectrum: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    """2d modes in opposite pairs, along the rows of a cosine basis."""
    d = len(spectrum)
    basis = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(d) + 0.5, np.arange(d) + 0.5) / d)
    table = np.vstack([basis, -basis]) * np.sqrt(spectrum) + mean
    return of_each(partial(Deltas, rank=RANK), table[rng.integers(2 * d, size=size)])


@cache
def _spread_of_tanh() -> float:
    """The deviation of tanh(x + SHIFT + n) − tanh(x) for standard normal x and n, by Gauss-Hermite quadrature."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(120)
    moved, mass = np.tanh(nodes[:, None] + SHIFT + nodes) - np.tanh(nodes[:, None]), np.outer(weights, weights)
    return float(np.sqrt(np.average((moved - np.average(moved, weights=mass)) ** 2, weights=mass)))


def domains(size: tuple[int, int], spectrum: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    """The features are a scaled tanh of the input, which is Lipschitz."""
    source, noise = rng.standard_normal((2, *size, len(spectrum)))
    scale = np.sqrt(spectrum) / _spread_of_tanh()
    features = scale * np.tanh(source), scale * np.tanh(source + SHIFT + noise) + mean
    return of_each(partial(Pairs, centre=True), *features)


def coordinates(size: tuple[int, int], spectrum: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    """Uniform noise on a block. Two signal coordinates follow it, and are masked."""
    d = len(spectrum)
    rows = rng.uniform(-np.sqrt(3), np.sqrt(3), (*size, d + 2)) * np.sqrt([*spectrum, 1, 1]) + [*mean, 0, 0]
    return of_each(partial(Block, np.arange(d)), rows)[..., :d, :d]


def sequences(size: tuple[int, int], spectrum: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    """A stationary autoregression, so that a sequence's increments depend on each other. The mean is a trend."""
    states = rng.standard_normal((*size, LENGTH, len(spectrum)))
    for t in range(1, LENGTH):
        states[:, :, t] = MEMORY * states[:, :, t - 1] + np.sqrt(1 - MEMORY**2) * states[:, :, t]
    return of_each(Increments, states * np.sqrt(spectrum / (2 - 2 * MEMORY)) + np.outer(range(LENGTH), mean))


def attacks(size: tuple[int, int], spectrum: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    """The loss ‖x + δ‖² is greatest at the corner of the box that sign(x) picks, which PGD reaches."""
    x = rng.uniform(-1, 1, (*size, len(spectrum)))
    return of_each(Deltas, np.sign(x) * np.sqrt(spectrum) + mean)


def styles(size: tuple[int, int], spectrum: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
    """Bounded and skewed: each feature of style is switched on one time in four."""
    switched = (rng.random((*size, len(spectrum))) < 0.25) - 0.25
    rewrites = switched * np.sqrt(spectrum * 16 / 3) + mean
    # Lemma A.14 has no shrinkage.
    return of_each(partial(Styles, shrinkage=0), np.zeros_like(rewrites), rewrites)


# Each name's law, and the claim of its rate.
FAMILIES: dict[str, tuple[Family, str]] = {
    "D2": (acquisition, "d2-rate"),
    "D3": (modes, "d3-rate"),
    "D4": (domains, "d4-rate"),
    "D5": (coordinates, "d5-rate"),
    "D6": (sequences, "d6-rate"),
    "D7, PGD": (attacks, "d7-rate"),
    "D7, style": (styles, "d7-rate"),
}
