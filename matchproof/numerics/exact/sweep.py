"""Goes through all values of a real variable, in finitely many cases.

The variable is kept as a symbol while signs are read at one value. If none of the polynomials whose sign was asked
for has a root in an interval, an evaluation takes the same branches all over it. So the roots, and one value between
each two, stand for the whole line.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from flint import arb, fmpq, fmpq_mpoly_ctx, fmpq_poly

from matchproof.numerics.exact.field import Extension, Field, Number, Undecided
from matchproof.numerics.exact.rational import Germ
from matchproof.theory.rationals import simplest, to_flint, to_fraction

MAX_CASES, MAX_DEGREE = 60, 40


@dataclass(frozen=True)
class Place:
    """A real algebraic number: its irreducible polynomial, and itself or a ball that holds no other root."""

    polynomial: fmpq_poly
    value: Any

    @staticmethod
    def rational(value: fmpq) -> Place:
        return Place(fmpq_poly([-value, 1]), value)

    @property
    def ends(self) -> tuple[fmpq, fmpq]:
        if isinstance(self.value, fmpq):
            return self.value, self.value
        return self.value.lower().fmpq(), self.value.upper().fmpq()

    def sign(self, polynomial: fmpq_poly) -> int:
        value: Any = 0
        for c in reversed((rest := polynomial % self.polynomial).coeffs()):
            value = value * self.value + c
        if rest.is_zero() or value > 0 or value < 0:
            return 0 if rest.is_zero() else 1 if value > 0 else -1
        raise Undecided("two roots are too close to tell apart")


class Sweep(Extension):
    """Iterating sets `place` to each case in turn. Evaluate in this field at each, so that it learns of new roots."""

    def __init__(self, outer: Field, depth: int, *, positive: bool = False) -> None:
        super().__init__(outer)
        self._ring, self._positive = fmpq_mpoly_ctx.get((f"s{depth}",), "lex"), positive
        self.variable, self.place = Germ(self._ring.gen(0), self._ring.constant(1)), Place.rational(fmpq(0))
        self._roots: list[Place] = [self.place] * positive
        self._watched: list[fmpq_poly] = [root.polynomial for root in self._roots]

    def varies(self, x: Number) -> bool:
        return isinstance(x, Germ) and x.top.context() is self._ring

    def sign(self, x: Number) -> int:
        if not self.varies(x):
            return self.outer.sign(x)
        return self._sign(x.top) * self._sign(x.bottom)

    def _sign(self, part: Any) -> int:
        if part.total_degree() > MAX_DEGREE:
            raise Undecided("a polynomial in a bound variable has too high a degree")
        polynomial = fmpq_poly([part[(k,)] for k in range(part.total_degree() + 1)])
        for factor, _ in polynomial.factor()[1]:
            if (factor := factor / factor.leading_coefficient()) not in self._watched:
                self._watched.append(factor)
                if factor.degree() == 1:
                    self._roots.append(Place.rational(-factor[0]))
                else:
                    self._roots += [Place(factor, arb(z.real)) for z, _ in factor.complex_roots() if z.imag == 0]
        return self.place.sign(polynomial)

    def __iter__(self) -> Iterator[Place]:
        visited: list[Place] = []
        while place := next(self._unvisited(visited), None):
            if len(visited) == MAX_CASES:
                raise Undecided("a bound variable has too many cases")
            visited.append(place)
            self.place = place
            yield place

    def cells(self) -> list[Place]:
        """Once all cases are through: from the left, a place in each interval, with the roots between them."""
        roots = self._sorted_roots()
        ends = [None, *(end for root in roots for end in root.ends), None]
        inside = [Place.rational(_between(low, high)) for low, high in zip(ends[::2], ends[1::2], strict=True)]
        return [inside[0], *(place for pair in zip(roots, inside[1:], strict=True) for place in pair)]

    def _sorted_roots(self) -> list[Place]:
        roots = sorted(self._roots, key=lambda root: root.ends)
        if any(a.ends[1] >= b.ends[0] for a, b in pairwise(roots)):
            raise Undecided("two roots are too close to tell apart")
        return roots

    def _unvisited(self, visited: list[Place]) -> Iterator[Place]:
        rationals = [place.value for place in visited if isinstance(place.value, fmpq)]
        roots = self._sorted_roots()
        ends = [None, *(end for root in roots for end in root.ends), None]
        for low, high in zip(ends[::2], ends[1::2], strict=True):
            is_wanted = not self._positive or (low is not None and low >= 0)
            if is_wanted and not any((low is None or low < x) and (high is None or x < high) for x in rationals):
                yield Place.rational(_between(low, high))
        for root in roots:
            is_seen = root.value in rationals if isinstance(root.value, fmpq) else any(root is p for p in visited)
            if not is_seen and (not self._positive or root.ends[0] > 0):
                yield root


def _between(low: fmpq | None, high: fmpq | None) -> fmpq:
    if low is None or high is None:
        return fmpq(low.floor() + 1 if low is not None else high.ceil() - 1 if high is not None else 0)
    margin = (high - low) / 4
    return to_flint(simplest(to_fraction(low + margin), to_fraction(high - margin)))
