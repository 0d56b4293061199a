"""Ranks within columns. SciPy has them too, but importing scipy.stats would slow every start."""

import numpy as np

from matchproof.numerics.arrays import Floats


def ranks(x: Floats) -> Floats:
    """Each entry's rank in its column, from 0. Equal entries share the mean of their ranks."""
    order = np.argsort(x.T, axis=1)
    steps, places = np.diff(np.take_along_axis(x.T, order, axis=1), axis=1) > 0, np.arange(len(x))
    first = np.maximum.accumulate(np.where(np.pad(steps, ((0, 0), (1, 0))), places, 0), axis=1)
    last = np.minimum.accumulate(np.where(np.pad(steps, ((0, 0), (0, 1))), places, len(x) - 1)[:, ::-1], axis=1)
    found = np.empty(order.shape)
    np.put_along_axis(found, order, (first + last[:, ::-1]) / 2, axis=1)
    return found.T


def rank_correlations(x: Floats) -> Floats:
    """Spearman's correlation of each two columns. A constant column has none."""
    places = ranks(x) - (len(x) - 1) / 2
    places /= np.maximum(np.linalg.norm(places, axis=0), 0.1)
    return places.T @ places
