"""Finds the rational vectors in the range of a singular solution, by Newton's method and lattice reduction.

A rational solution lies in their span. It is all of the range unless the worst case is irrational.
"""

from collections.abc import Hashable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq_mat, fmpz_mat
from numpy.typing import NDArray
from scipy import linalg

from matchproof.theory.rationals import to_flint, to_fraction
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity.semidefinite import Face, Floats, Vector

MAX_UNKNOWNS = 700
DIGITS = 64
# An array of FLINT's rationals.
Exact = NDArray[Any]
_exact = np.vectorize(lambda x: to_flint(Fraction(x)), otypes=[object])


def sharpened(
    faces: list[Face], rows: dict[Hashable, int], tensors: list[Floats], halves: list[Floats], y: Floats, fuel: Fuel
) -> list[Exact] | None:
    """Halves R near these with A(RRᵀ) = 0 and (Aᵀy)R = 0 to DIGITS digits, where A has these tensors; or None."""
    size = sum(half.size for half in halves) + len(y)
    if size > MAX_UNKNOWNS:
        return None
    point, cuts = np.concatenate([*(half.ravel() for half in halves), y]), np.cumsum([half.size for half in halves])

    def parts(x: NDArray[Any]) -> tuple[list[NDArray[Any]], NDArray[Any]]:
        *flat, last = np.split(x, cuts)
        return [each.reshape(half.shape) for each, half in zip(flat, halves, strict=True)], last

    for _ in range(5):
        fuel.burn(20 + size**2 // 300 + size**3 // 200_000)
        current, y = parts(point)
        pairs = [(a, r) for a, r in zip(tensors, current, strict=True) if r.size]
        slopes = np.hstack([(a @ r).reshape(len(y), -1) for a, r in pairs])
        duals = linalg.block_diag(*(np.kron(np.tensordot(y, a, 1), np.eye(r.shape[1])) for a, r in pairs))
        jacobian = np.block([[2 * slopes, np.zeros((len(y), len(y)))], [duals, slopes.T]])
        errors = np.concatenate([slopes @ point[: -len(y)], slopes.T @ y])
        if not 1e-12 < abs(errors).max() < 1:
            break
        point = point - linalg.lstsq(jacobian, errors, cond=1e-8, lapack_driver="gelsy")[0]
    if not abs(errors).max() <= 1e-12:
        return None
    # From here the errors are exact, and each step with the same Jacobian gains about ten digits.
    fuel.burn(size**2 // 150 + size**3 // 100_000)
    try:
        inverse, exact, before = linalg.pinv(jacobian, rtol=1e-8), _exact(point), 1.0
    except linalg.LinAlgError:
        return None
    while True:
        fuel.burn(size // 2 + sum(len(row) for face in faces for row in face.entries.values()) // 12)
        errors = _errors(faces, rows, *parts(exact))
        if (error := abs(errors).max()) < 10.0**-DIGITS:
            return parts(exact)[0]
        if error > before / 1000:
            return None
        exact, before = exact - _exact(inverse @ errors), error


def _errors(faces: list[Face], rows: dict[Hashable, int], halves: list[Exact], y: Exact) -> Floats:
    """A(RRᵀ) and each (Aᵀy)R, rounded only at the end."""
    primal, duals = y * 0, []
    for face, half in zip(faces, halves, strict=True):
        if half.size:
            x = half @ half.T
            z = x * 0
            for (i, j), row in face.entries.items():
                for key, c in row.items():
                    primal[rows[key]] += (weight := to_flint(c)) * x[i, j]
                    z[i, j] += weight * y[rows[key]]
            duals.append(((z + z.T) @ half).ravel() / 2)
    return np.concatenate([primal, *duals]).astype(float)


def rational_span(half: Exact) -> list[Vector]:
    """A basis in echelon form of the rational vectors of modest height that are in the span of the columns."""
    k, rank = half.shape
    order = linalg.qr(half.T.astype(float), pivoting=True, mode="r")[1].tolist()
    rest = fmpq_mat(half.T[:, order].tolist()).rref()[0].tolist()
    # A vector v is in the span just when v @ normal = 0.
    normal = np.vstack([np.array(rest)[:, rank:], _exact(-np.eye(k - rank))])
    scaled = [[int((c * 10**DIGITS).floor()) for c in row] for row in normal]
    short = fmpz_mat([[10**20 * (i == j) for j in range(k)] + row for i, row in enumerate(scaled)]).lll().tolist()
    inside = [row[:k] for row in short if max(map(abs, row[k:])) * 10**10 < max(map(abs, row[:k]))]
    found, count = fmpq_mat(fmpz_mat(inside)).rref() if inside else (fmpq_mat(0, 0), 0)
    return [{order[j]: to_fraction(c) for j, c in enumerate(row) if c} for row in found.tolist()[:count]]
