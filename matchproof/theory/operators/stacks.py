"""Linear algebra on stacks of float matrices. What is undefined is NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Stack = NDArray[Any]

# A singular value below this share of the largest is taken for zero.
RANK_TOLERANCE = 1e-11
# A fault below this share of a matrix's norm is put down to rounding.
ROUNDING = 1e-9


def norm(a: Stack) -> Stack:
    return np.abs(a) if a.shape[-2:] == (1, 1) else np.sqrt(np.einsum("...ij,...ij->...", a, a))[..., None, None]


def _finite(a: Stack) -> tuple[Stack, Stack]:
    """A stack without NaN, for one of which LAPACK would refuse it all; and NaN or 0 to add to each result."""
    flaw = 0 * norm(a)
    return (np.where(flaw == 0, a, 0) if flaw.any() else a), flaw


def inverse(a: Stack) -> Stack:
    try:
        return np.linalg.inv(a)
    except np.linalg.LinAlgError:
        regular = (np.abs(np.linalg.slogdet(a).sign) == 1)[..., None, None]
        return np.where(regular, np.linalg.inv(np.where(regular, a, np.eye(a.shape[-1]))), np.nan)


def pseudo_inverse(a: Stack) -> Stack:
    clean, flaw = _finite(a)
    return np.linalg.pinv(clean, RANK_TOLERANCE) + flaw


def rank(a: Stack) -> Stack:
    clean, flaw = _finite(a)
    return np.asarray(np.linalg.matrix_rank(clean, rtol=RANK_TOLERANCE))[..., None, None] + flaw


def eigenvalues(a: Stack) -> Stack:
    """The eigenvalues of a symmetric matrix, as a column from the least."""
    if a.shape[-1] == 1:
        return a
    clean, flaw = _finite(a)
    return np.linalg.eigvalsh(clean)[..., None] + flaw


def least_eigenvalue(a: Stack) -> Stack:
    return eigenvalues(a)[..., :1, :]


def spectral(function: Callable[[Stack], Stack], a: Stack) -> Stack:
    """f(A) for a symmetric A."""
    if a.shape[-1] == 1:
        return function(a)
    clean, flaw = _finite(a)
    values, frame = np.linalg.eigh(clean)
    return (frame * function(values[..., None, :])) @ frame.mT + flaw


def singular_values(a: Stack) -> Stack:
    """The singular values, as a column from the largest."""
    clean, flaw = _finite(a)
    return np.linalg.svd(clean, compute_uv=False)[..., None] + flaw


def unless_symmetric(a: Stack) -> Stack:
    """0 for each matrix that is symmetric up to rounding, and NaN for any other."""
    return np.where(norm(a - a.mT) <= ROUNDING * norm(a), 0, np.nan)


def root(a: Stack) -> Stack:
    """The root of a matrix that is positive semidefinite up to rounding."""
    flaw = unless_symmetric(a) + np.where(least_eigenvalue(a) >= -ROUNDING * norm(a), 0, np.nan)
    return spectral(lambda values: np.sqrt(np.maximum(values, 0)), a) + flaw


def orthonormalised(a: Stack) -> Stack:
    frames, triangle = np.linalg.qr(a)
    return frames * np.sign(np.linalg.diagonal(triangle))[..., None, :]
