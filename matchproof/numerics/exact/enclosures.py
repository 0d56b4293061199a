"""Balls that hold the eigenvalues and the root of a symmetric matrix whose entries are known only as balls.

Jacobi's rotations suggest a decomposition, and are not trusted. The distance from the matrix to it is bounded in ball
arithmetic. That needs no gap between eigenvalues, so repeated and zero ones are no harder than others.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from flint import arb, arb_mat, ctx

from matchproof.numerics.exact.field import Matrix, NeedsSymbols, mapped

MAX_SWEEPS = 30


def eigenvalues(a: Matrix) -> list[arb]:
    """The eigenvalues from the least, each as often as it occurs. By Weyl, they move no further than the matrix."""
    nearby = _Decomposition.near(a)
    error = _within(nearby.distance(a, nearby.values))
    return [value + error for value in sorted(nearby.values)]


def root(a: Matrix) -> Matrix:
    """The root of a matrix that is positive semidefinite.

    For two such, ‖√A − √B‖ ≤ √‖A − B‖, and ‖√A − √B‖ ≤ ‖A − B‖/√λ with λ the least eigenvalue of B.
    """
    nearby = _Decomposition.near(a)
    values = [max(value, arb(0)) for value in nearby.values]
    distance, least = nearby.distance(a, values), min(values)
    error = _within(distance.sqrt().min(distance / least.sqrt()) if least > 0 else distance.sqrt())
    return mapped(lambda x: x + error, nearby.matrix([value.sqrt() for value in values]))


@dataclass(frozen=True)
class _Decomposition:
    """UDUᵀ, where the balls of `frame` hold an orthogonal U, and D has the exact `values` on its diagonal."""

    frame: arb_mat
    values: list[arb]

    @staticmethod
    def near(a: Matrix) -> "_Decomposition":
        if not all(x.is_finite() for x in a.flat):
            raise NeedsSymbols("an entry of a matrix has no finite enclosure")
        values, q = _rotated(mapped(arb.mid, a))
        # Q = UH with U orthogonal and H ⪰ 0, and ‖Q − U‖ = ‖H − I‖ ≤ ‖H² − I‖.
        frame = arb_mat(q.tolist())
        error = _within(_norm(frame.transpose() * frame - _diagonal([arb(1)] * len(a))))
        return _Decomposition(arb_mat(mapped(lambda x: x + error, q).tolist()), values)

    def matrix(self, values: list[arb]) -> Matrix:
        """The matrix with these eigenvalues in place of its own."""
        return np.array((self.frame * _diagonal(values) * self.frame.transpose()).tolist(), dtype=object)

    def distance(self, a: Matrix, values: list[arb]) -> arb:
        return _norm(arb_mat((a - self.matrix(values)).tolist()))


def _diagonal(values: list[arb]) -> arb_mat:
    matrix = arb_mat(len(values), len(values))
    for k, value in enumerate(values):
        matrix[k, k] = value
    return matrix


def _norm(a: arb_mat) -> arb:
    """An exact number that is at least the Frobenius norm."""
    return sum((x.abs_upper() ** 2 for x in a.entries()), arb(0)).upper().sqrt().upper()


def _within(radius: arb) -> arb:
    return radius.union(-radius)


def _rotated(a: Matrix) -> tuple[list[arb], Matrix]:
    """Approximate eigenvalues of an exact matrix, and its eigenvectors as columns."""
    n, a = len(a), a + a.T
    frame = mapped(arb, np.eye(n))
    negligible = _norm(arb_mat(a.tolist())) * arb(2) ** (-3 * ctx.prec // 4)
    for _ in range(MAX_SWEEPS):
        if not any(abs(a[p, q]) > negligible for p, q in combinations(range(n), 2)):
            break
        for p, q in combinations(range(n), 2):
            if abs(a[p, q].mid()) > negligible:
                theta = ((a[q, q] - a[p, p]).mid() / (2 * a[p, q].mid())).mid()
                tangent = (1 if theta >= 0 else -1) / (abs(theta) + (theta * theta + 1).sqrt())
                c = (tangent * tangent + 1).rsqrt().mid()
                s = (tangent * c).mid()
                for rows in (a, a.T, frame.T):
                    rows[p], rows[q] = rows[p] * c - rows[q] * s, rows[p] * s + rows[q] * c
        a = mapped(arb.mid, a)
    return [(x / 2).mid() for x in a.diagonal()], mapped(arb.mid, frame)
