"""How much of what predicts the label lies in the nuisance's directions."""

from typing import Any

import numpy as np

from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.summaries.spectrum import principal_axes

# The most rows that are fitted, and the ridge weights that are tried, against the mean eigenvalue.
ROWS = 1000
_RIDGES = np.logspace(-6, 2, 9)


def signal_lost(basis: Floats, inputs: Any, labels: Any, rng: np.random.Generator) -> float | None:
    """The share of a ridge regression's leave-one-out R² that goes when `basis` is projected out of the inputs.

    The inputs are a batch of the same width. None if the regression finds no clear signal to lose.
    """
    labels = arrays.tags(labels, len(inputs), "labels")
    chosen = np.zeros(len(inputs), dtype=bool)
    chosen[rng.permutation(len(inputs))[: max(min(ROWS, 2**24 // len(basis)), 100)]] = True
    x = np.vstack([arrays.rows(inputs, "inputs", span)[chosen[span]] for span in arrays.spans(inputs)])
    y = _targets(labels[chosen])
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    if len(x) < 10 or not y.any() or not x.any():
        return None
    # Both fits use the scales from before the projection. New ones would blow up what is left of a removed column.
    scale = np.where(x.any(axis=0), x.std(axis=0), np.inf)
    unit = np.square(x / scale).sum() / min(x.shape)
    whole = _leave_one_out_r2(x / scale, y, unit)
    # With no signal, N·R² is of order 1.
    if whole < 10 / len(x):
        return None
    return float(np.clip(1 - _leave_one_out_r2((x - (x @ basis) @ basis.T) / scale, y, unit) / whole, 0, 1))


def is_quantity(labels: Any, distinct: Any) -> bool:
    """Whether labels with these distinct values are no classes: they are fractions, or numbers that seldom repeat."""
    return labels.dtype.kind in "iuf" and bool((distinct % 1).any() or 4 * len(distinct) > len(labels))


def _targets(labels: Any) -> Floats:
    """The labels as one column if they are a quantity, and else as an indicator column for each class."""
    classes, codes = np.unique(labels, return_inverse=True)
    if is_quantity(labels, classes):
        return labels.astype(float)[:, None]
    return (codes[:, None] == np.arange(len(classes))).astype(float)


def _leave_one_out_r2(x: Floats, y: Floats, unit: float) -> float:
    values, vectors = principal_axes(x.T, floor=1e-13)
    errors = []
    for ridge in _RIDGES * unit:
        # The fit is Hy with H = U·diag(kept)·Uᵀ + 11ᵀ/N, and leaving row i out divides its residual by 1 − Hᵢᵢ.
        kept = values / (values + ridge)
        residuals = y - vectors @ (kept[:, None] * (vectors.T @ y))
        errors.append(np.square(residuals / (1 - 1 / len(x) - vectors**2 @ kept)[:, None]).sum())
    return float(1 - min(errors) / np.square(y).sum())
