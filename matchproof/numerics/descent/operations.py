"""The operations of the claim language on stacks of float matrices. What is undefined is NaN."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Stack = NDArray[Any]

# A singular value below this share of the largest is taken for zero.
RANK_TOLERANCE = 1e-11


def norm(a: Stack) -> Stack:
    return np.abs(a) if a.shape[-2:] == (1, 1) else np.sqrt(np.einsum("...ij,...ij->...", a, a))[..., None, None]


def _finite(a: Stack) -> tuple[Stack, Stack]:
    """LAPACK refuses a whole stack for one NaN. This gives a clean stack, and NaN or 0 to add to each result."""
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
    """Of a symmetric matrix, as a column from the least."""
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


def orthonormalised(a: Stack) -> Stack:
    frames, triangle = np.linalg.qr(a)
    return frames * np.sign(np.linalg.diagonal(triangle))[..., None, :]


OPERATIONS: dict[str, Any] = {
    "neg": np.negative, "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "@": np.matmul,
    "**": np.power, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "abs": np.abs,
    "inv": inverse, "pinv": pseudo_inverse, "rank": rank, "norm": norm,
    "T": lambda a: a.mT,
    "dot": lambda a, b: a.mT @ b,
    "outer": lambda a, b: a * b.mT,
    "diag": lambda a: a * np.eye(a.shape[-2]),
    "entry": lambda a, i, j=None: (a * (i if j is None else i * j.mT)).sum(axis=(-2, -1), keepdims=True),
    "trace": lambda a: np.einsum("...ii->...", a)[..., None, None],
    "det": lambda a: np.linalg.det(a)[..., None, None],
    "max": lambda *a: reduce(np.maximum, a),
    "min": lambda *a: reduce(np.minimum, a),
}  # fmt: skip
