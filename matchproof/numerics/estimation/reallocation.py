"""Spends a nuisance's trace differently among its own eigendirections."""

from typing import Any

import numpy as np

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.water_filling import water_fill

Parts = tuple[Floats, Floats | None]


def axes(factor: Floats) -> tuple[Floats, Floats]:
    """The eigenvectors and eigenvalues of factor·factorᵀ, largest first."""
    directions, spread, _ = np.linalg.svd(factor, full_matrices=False)
    # Factors often arrive in single precision, so that is where rounding ends and rank begins.
    kept = spread > spread.max(initial=0) * 1e-6
    return directions[:, kept], spread[kept] ** 2


def projector(factor: Floats, diagonal: Floats | None) -> Parts:
    """The projector on Σ's range: the coordinates that the diagonal reaches, and what the factor adds to them."""
    if diagonal is None:
        return axes(factor)[0], None
    return axes(factor * (diagonal == 0)[:, None])[0], (diagonal > 0).astype(float)


def water_filled(factor: Floats, diagonal: Floats | None, signal: Any, budget: float, lam: float) -> Parts:
    """The factor and the diagonal with the least drift. A direction weighs its variance times its signal energy."""
    d = len(factor)
    v = None if signal is None else np.atleast_2d(arrays.floats(signal, "signal"))
    if v is not None and (v.ndim != 2 or v.shape[1] != d):
        raise InputError(f"signal must hold a regressor's {d} weights, or one such row an output, not shape {v.shape}")
    directions, values = axes(factor)
    if diagonal is None or not diagonal.any():
        weights = values if v is None else values * np.square(v @ directions).sum(axis=0)
        return directions * np.sqrt(water_fill(weights, budget=budget, lam=lam)), None
    if not values.size:
        weights = diagonal if v is None else diagonal * np.square(v).sum(axis=0)
        return directions, water_fill(weights, budget=budget, lam=lam)
    if v is not None or np.ptp(diagonal):
        raise InputError(
            "a factor plus a diagonal can be water-filled only if the diagonal is constant and no signal is given; "
            "reallocate Nuisance.from_factor(nuisance.factor), then add the diagonal"
        )
    # All the other directions have the eigenvalue diagonal[0], so they get one share, and it is the least.
    shares = water_fill(np.pad(values, (0, d - len(values))) + diagonal[0], budget=budget, lam=lam)
    return directions * np.sqrt(np.maximum(shares[: len(values)] - shares[-1], 0)), np.full(d, shares[-1])
