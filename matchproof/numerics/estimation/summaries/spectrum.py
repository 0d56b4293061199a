"""Eigenvalues and eigenvectors of XᵀX, from the shorter side of X, so that wide rows never give a d×d matrix."""

import numpy as np

from matchproof.numerics.arrays import Floats

# An eigenvalue below this share of the largest is taken for rounding.
FLOOR = 1e-10


def principal_axes(rows: Floats, floor: float = FLOOR) -> tuple[Floats, Floats]:
    """The eigenvalues of XᵀX above `floor` times the largest, largest first, and their eigenvectors as columns."""
    is_tall = len(rows) >= rows.shape[1]
    values, vectors = np.linalg.eigh(rows.T @ rows if is_tall else rows @ rows.T)
    kept = np.flatnonzero(values > floor * values.max(initial=0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, vectors if is_tall else rows.T @ (vectors / np.sqrt(values))


def principal_scores(rows: Floats) -> Floats:
    """The rows in the coordinates of those eigenvectors."""
    if len(rows) >= rows.shape[1]:
        return rows @ principal_axes(rows)[1]
    values, vectors = principal_axes(rows.T)
    return vectors * np.sqrt(values)
