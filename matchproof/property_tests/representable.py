"""Matrices that a floating-point type holds with no rounding: small enough integers, times powers of two.

So a matrix built as FFᵀ is exactly positive semidefinite, and exactly singular if F is thin.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from hypothesis import strategies as st

from matchproof.numerics.arrays import Floats
from matchproof.numerics.rounding.format import Format

# Beyond this many, entries come from a seeded generator, since Hypothesis limits the choices in one example.
_DRAWN_ONE_BY_ONE = 49
_SMALL = 3


@dataclass(frozen=True)
class Drawing:
    """The draws for one example. The first option of every choice is the simplest, which is where shrinking leads.

    Entries are drawn for at least `padded` rows and the last are kept. Hypothesis moves what matters to the end, so
    it can then lower a size without disturbing the entries that make a test fail.
    """

    draw: st.DrawFn
    form: Format
    extreme: bool
    padded: int

    @property
    def _room(self) -> int:
        """The largest integer up to which integers, and sums of two of them, are exact."""
        return 2 ** (self.form.bits - 1)

    @property
    def _span(self) -> int:
        return min(self.form.exponent // 8, 40) if self.extreme else 0

    def choose(self, n: int) -> int:
        return self.draw(st.integers(0, n - 1))

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self.choose(2**32))

    def small(self, rows: int, columns: int, top: int, low: int | None = None) -> Floats:
        low = -top if low is None else low
        if rows * columns > _DRAWN_ONE_BY_ONE:
            return self._generator().integers(low, top + 1, (rows, columns)).astype(np.float64)
        height = max(rows, self.padded)
        entries = [self.draw(st.integers(low, top)) for _ in range(height * columns)]
        return np.array(entries, dtype=np.float64).reshape(height, columns)[height - rows :]

    def factor(self, rows: int, columns: int, top: int) -> tuple[Floats, float]:
        """Integers up to `top`, and the power of two that brings them near 1. They are small, or else generic."""
        # Hypothesis shrinks towards fewer draws first, so generic entries must not take fewer than small ones.
        style = self.choose(3)
        small = self.small(rows, columns, min(top, _SMALL if style else 1))
        if style < 2 or top <= _SMALL:
            return small, 1.0
        entries = self._generator().integers(-top, top + 1, (rows, columns))
        return entries.astype(np.float64), 2.0 ** (1 - top.bit_length())

    def rank(self, n: int) -> int:
        """Any rank: the full one often, and 0 seldom."""
        rank = min(1 + self.choose(n + 1 + n // 2), n)
        return rank if self.choose(12) < 11 else 0

    def scale(self) -> float:
        return 2.0 ** self.draw(st.integers(-self._span, self._span)) if self._span and self.choose(4) == 3 else 1.0

    def grading(self, n: int) -> Floats:
        """A column of powers of two that, now and then, gives the rows very different sizes."""
        if self._span and self.choose(6) == 5:
            return 2.0 ** -self.small(n, 1, min(self._span, self.form.bits // 2), low=0)
        return np.ones((n, 1))

    def entries(self, rows: int, columns: int) -> Floats:
        integers, unit = self.factor(rows, columns, self._room)
        return integers * unit

    def low_rank(self, rows: int, columns: int) -> Floats:
        k = min(self.choose(min(rows, columns) + 1), self._room)
        left, unit = self.factor(rows, k, self._room // max(k, 1))
        return left @ self.small(k, columns, 1) * unit

    def grams(self, n: int, count: int) -> tuple[list[Floats], float]:
        """Integer matrices FFᵀ, whose entries are at most k·top² for k columns, and the unit that they share."""
        ranks = [min(self.rank(n), self._room) for _ in range(count)]
        factor, unit = self.factor(n, sum(ranks), isqrt(self._room // max(*ranks, 1)))
        return [part @ part.T for part in np.split(factor, np.cumsum(ranks)[:-1], axis=1)], unit**2

    def definite(self, n: int) -> Floats:
        (gram,), unit = self.grams(n, 1)
        # No eigenvalue of the Gram matrix exceeds its trace, so the condition number is at most 1 + 2**digits.
        digits = 2 * self.form.bits // 3
        digits = digits if self.extreme and self.choose(3) == 2 else min(digits, 6)
        ridge = min(max(np.ceil(np.trace(gram) / 2.0**digits), 1), self._room)
        return (gram + ridge * np.eye(n)) * unit

    def nested(self, n: int) -> tuple[Floats, Floats]:
        """FFᵀ and (FC)(FC)ᵀ. With C in {−1, 0, 1}, of at most k columns, entries are at most k³·top²."""
        k = min(self.rank(n), int(self._room ** (1 / 3)))
        factor, unit = self.factor(n, k, isqrt(self._room // max(k, 1) ** 3))
        inner = factor @ self.small(k, self.rank(k), 1)
        return factor @ factor.T * unit**2, inner @ inner.T * unit**2

    def probabilities(self, rows: int, n: int) -> Floats:
        """Rows of multiples of one power of two, no finer than the type's precision, so that each sums to exactly 1."""
        integers, unit = self.factor(rows, n, min(self._room, 2**20))
        weights = np.abs(integers + 1 if unit == 1 else integers) * self.grading(n).T
        weights[~weights.any(axis=1), 0] = 1
        total = 2.0 ** (self.form.bits if self.extreme else min(self.form.bits, 4 + n.bit_length()))
        counts = np.floor(weights / weights.sum(axis=1, keepdims=True) * total).astype(np.int64)
        counts[range(rows), counts.argmax(axis=1)] += int(total) - counts.sum(axis=1)
        return counts / total

    def _reflections(self, n: int, room: int) -> tuple[Floats, int]:
        """An integer Q with QᵀQ = c²I and c² ≤ room, and c. Each factor is uᵀu·I − 2uuᵀ."""
        q, c = np.eye(n), 1
        for _ in range(self.choose(3)):
            u = self.small(n, 1, 2)
            length = int((u * u).sum())
            if 0 < (c * length) ** 2 <= room:
                q, c = length * q - 2 * (q @ u) @ u.T, c * length
        return q, c

    def spectral(self, n: int, count: int, least: int = -_SMALL) -> list[Floats]:
        """Symmetric matrices with one eigenbasis. Their eigenvalues take so few values that ties are common."""
        q, c = self._reflections(n, self._room // _SMALL)
        unit = 2.0 ** (1 - (c * c).bit_length())
        return [(q * self.small(n, 1, _SMALL, low=least).T) @ q.T * unit for _ in range(count)]

    def frame(self, n: int, columns: int) -> Floats:
        """Orthonormal columns. These alone are rounded."""
        q, c = self._reflections(n, 2**52)
        frame = np.roll(q / c, self.choose(n), axis=1)[:, :columns]
        if self.choose(3) < 2:
            return frame
        q, r = np.linalg.qr(frame + self._generator().standard_normal((n, columns)))
        return q * np.where(np.diagonal(r) < 0, -1, 1)
