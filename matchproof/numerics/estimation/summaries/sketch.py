"""The Gram matrix XᵀX of a stream of rows, in memory that does not grow with the stream.

This is Frequent Directions (Liberty, 2013), in the form that shrinks only the weaker directions (Ghashami, Desai and
Phillips, 2014). It keeps rows B with 0 ⪯ XᵀX − BᵀB ⪯ error·I.
"""

import math
from typing import Any

import numpy as np

from matchproof.numerics.arrays import CHUNK, Floats

# An eigenvalue below this share of the largest is rounding. It is the square of the limit in `Nuisance.basis`.
ROUNDING = 1e-12


class Sketch:
    """Rows B, exact while the stream spans at most `size` directions. The `unshrunk` strongest are never shrunk.

    For every k ≤ size − unshrunk, error ≤ (the sum of XᵀX's eigenvalues after the first k) / (size − unshrunk + 1 − k).
    """

    def __init__(self, dimension: int, size: int, unshrunk: int) -> None:
        self.dimension, self.size, self.unshrunk = dimension, size, unshrunk
        self.error = 0.0
        self._used = 0
        self._rows = np.empty((0, dimension))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_rows": self.rows}

    @property
    def rows(self) -> Floats:
        return self._rows[: self._used]

    def add(self, rows: Floats) -> None:
        if self.dimension <= self.size and self._used + len(rows) > self.dimension:
            # Every direction fits, so a batch of any length is folded in at once.
            values, vectors = np.linalg.eigh(self.rows.T @ self.rows + rows.T @ rows)
            self._rows, self._used = (vectors * np.sqrt(np.maximum(values, 0))).T, self.dimension
            return
        if len(self._rows) < 2 * self.size:
            held, self._rows = self.rows, np.empty((2 * self.size, self.dimension))
            self._rows[: self._used] = held
        while len(rows):
            if self._used == len(self._rows):
                self._shrink()
            taken, rows = np.split(rows, [len(self._rows) - self._used])
            self._rows[self._used : self._used + len(taken)] = taken
            self._used += len(taken)

    def scale(self, factor: float) -> None:
        self._rows[: self._used] *= math.sqrt(factor)
        self.error *= factor

    def merge(self, other: "Sketch") -> None:
        self.add(other.rows)
        self.error += other.error

    def leading(self, count: int) -> tuple[Floats, Floats]:
        """The eigenvalues of BᵀB that are not rounding, largest first, and a (d, ≤ count) factor of the first."""
        rows = self.rows
        tall = len(rows) >= self.dimension
        values, vectors = descending(rows.T @ rows if tall else rows @ rows.T)
        values = values[values > ROUNDING * values.max(initial=0)]
        vectors = vectors[:, : min(count, len(values))]
        return values, vectors * np.sqrt(values[:count]) if tall else rows.T @ vectors

    def _shrink(self) -> None:
        """Frees half of the rows, by taking as much from each weaker direction as the strongest dropped one had."""
        values, vectors = descending(self._rows @ self._rows.T)
        # With δ the first eigenvalue that has no room, BᵀB loses at most δ in any direction, and its trace loses at
        # least (size − unshrunk + 1)·δ. The bound in the class's docstring follows.
        loss = values[self.size] if values[self.size] > np.finfo(float).eps * len(values) * values[0] else 0.0
        kept = np.ones(self.size)
        if loss:
            kept[self.unshrunk :] = np.sqrt(1 - loss / values[self.unshrunk : self.size])
        mixing = (vectors[:, : self.size] * kept).T
        step = max(CHUNK // self.size, 1)
        for start in range(0, self.dimension, step):
            self._rows[: self.size, start : start + step] = mixing @ self._rows[:, start : start + step]
        self._used = self.size
        self.error += loss


def descending(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of a symmetric matrix, largest first, and their eigenvectors."""
    values, vectors = np.linalg.eigh(gram)
    return values[::-1], vectors[:, ::-1]
