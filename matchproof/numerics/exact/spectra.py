"""Eigenvalues and roots of symmetric matrices: exact where the characteristic polynomial allows, and else enclosed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from math import prod

import numpy as np
from flint import arb, fmpq, fmpq_mat, fmpq_poly

from matchproof.numerics.exact import elimination, enclosures
from matchproof.numerics.exact.duals import Dual, Duals
from matchproof.numerics.exact.elementary import Elementary, Kind, ball, holds_atom, terms_of
from matchproof.numerics.exact.field import (
    Field,
    Matrix,
    Number,
    Undecided,
    Undefined,
    filled,
    is_plain_zero,
    mapped,
    multiplied,
)
from matchproof.numerics.exact.tally import allow_at_most

# The largest matrix of symbols whose characteristic polynomial is written out, and whose root is differentiated.
MAX_EXPANDED, MAX_DIFFERENTIATED = 3, 6
# The terms that symbols may still make once they hold the root of a matrix. More seldom settle a tie.
TERMS_AFTER_A_ROOT = 6_000
HALF = fmpq(1, 2)

# Each distinct eigenvalue, and how often it occurs.
Spectrum = list[tuple[Number, int]]


@dataclass(frozen=True)
class SelfAdjoint:
    """A matrix in an orthogonal basis with the squared lengths `weights`, a column. So weights·matrix is symmetric.

    `spend` is told of work that the size of a result does not show.
    """

    field: Field
    matrix: Matrix
    weights: Matrix
    spend: Callable[[int], None]

    def largest_eigenvalue(self) -> Number:
        return reduce(self.field.larger, (block._largest_eigenvalue() for _, block in self._blocks()))

    def root(self) -> Matrix:
        """The root, if the matrix is positive semidefinite."""
        whole = np.full_like(self.matrix, fmpq(0))
        for places, block in self._blocks():
            whole[np.ix_(places, places)] = block._root()
        return whole

    def trace_of_root(self) -> Number:
        """The sum of the roots of the eigenvalues, if none is negative."""
        return sum((block._trace_of_root() for _, block in self._blocks()), fmpq(0))

    def spectrum(self) -> Spectrum | None:
        """The exact eigenvalues, or None if only enclosures can be had."""
        a, field = self.matrix, self.field
        if all(isinstance(x, fmpq) for x in a.flat):
            self.spend(4 + a.size + a.size * len(a) * max(x.height_bits() for x in a.flat) // 1000)
            return _rational_roots(field, fmpq_mat(a.tolist()).charpoly())
        if len(a) > MAX_EXPANDED or any(isinstance(x, arb) or holds_atom(x, Kind.BALL) for x in a.flat):
            return None
        self.spend(a.size**2)
        coefficients, _ = elimination.characteristic(field, a)
        if all(isinstance(c, fmpq) for c in coefficients):
            return _rational_roots(field, fmpq_poly(coefficients))
        try:
            return _roots_by_formula(field, coefficients)
        except Undecided:
            if self._is_constant:
                return None
            raise

    @property
    def _is_constant(self) -> bool:
        return all(isinstance(x, fmpq | arb) or (isinstance(x, Elementary) and not x.level) for x in self.matrix.flat)

    def _blocks(self) -> Iterator[tuple[list[int], SelfAdjoint]]:
        """The blocks on the diagonal that have only plain zeros between them, each with its positions."""
        rest = list(range(len(self.matrix)))
        while rest:
            places = [rest.pop(0)]
            for i in places:
                places += (joined := [j for j in rest if not is_plain_zero(self.matrix[i, j])])
                rest = [j for j in rest if j not in joined]
            yield places, replace(self, matrix=self.matrix[np.ix_(places, places)], weights=self.weights[places])

    def _at_the_point(self, field: Duals) -> SelfAdjoint:
        return replace(self, field=field.outer, matrix=mapped(field.value, self.matrix))

    def _changes(self, field: Duals) -> Matrix:
        """The matrix less its value at the point."""
        return mapped(lambda x: Dual(x.level, fmpq(0), x.slopes, x.is_kinked) if field.varies(x) else 0, self.matrix)

    def _largest_eigenvalue(self) -> Number:
        a, field = self.matrix, self.field
        if len(a) == 1:
            return a[0, 0]
        if isinstance(field, Duals):
            return self._moving_eigenvalue(field)
        if spectrum := self.spectrum():
            return reduce(field.larger, (value for value, _ in spectrum))
        return self._enclosed("largest", lambda balls: enclosures.eigenvalues(balls)[-1:])[0]

    def _moving_eigenvalue(self, field: Duals) -> Number:
        """A simple eigenvalue is smooth, and moves by tr(P dA). Its projector P is a multiple of adj(λI − A)."""
        still = self._at_the_point(field)
        value = still.largest_eigenvalue()
        if not any(map(field.varies, self.matrix.flat)):
            return value
        self.spend(self.matrix.size**2 // 6)
        shifted = elimination.identity(field, len(self.matrix)) * filled(1, 1, value) - still.matrix
        _, adjugate = elimination.characteristic(field.outer, -shifted)
        if not field.outer.sign(trace := adjugate.trace()):
            raise Undecided("the largest eigenvalue is repeated at the point of a derivative")
        return (adjugate.T * self._changes(field)).sum() * (fmpq(1) / trace) + field.moving(value)

    def _trace_of_root(self) -> Number:
        field = self.field
        if len(self.matrix) == 1 or isinstance(field, Duals):
            return self._root().trace()
        if spectrum := self.spectrum():
            return sum((_root_of(field, value) * count for value, count in spectrum), fmpq(0))
        return self._enclosed("nuclear", lambda balls: [sum(map(_ball_root, enclosures.eigenvalues(balls)))])[0]

    def _root(self) -> Matrix:
        a, field = self.matrix, self.field
        if len(a) == 1:
            return filled(1, 1, _root_of(field, a[0, 0]))
        if isinstance(field, Duals):
            return self._moving_root(field)
        allow_at_most(TERMS_AFTER_A_ROOT)
        # Written out, the root of a matrix with other eigenvalues has too many terms to be of use.
        values = [value for value, _ in self.spectrum() or ()]
        if values and not any(isinstance(x, arb) or holds_atom(x, Kind.ALGEBRAIC) for x in values):
            return self._interpolated(values)
        upper = np.triu_indices(len(a))

        def entries(balls: Matrix) -> list[arb]:
            return list((enclosures.root(balls) / (self._lengths * self._lengths.T))[upper])

        # An entry and its mirror image are one number, so that the root is known to be self-adjoint.
        symmetric = np.empty_like(a)
        symmetric[upper] = symmetric.T[upper] = self._enclosed("root", entries)
        return symmetric * self.weights.T

    def _interpolated(self, values: list[Number]) -> Matrix:
        """p(A), for Lagrange's polynomial p that takes each of these distinct eigenvalues to its root."""
        field, total = self.field, filled(1, len(values), fmpq(0))
        self.spend(len(values) * (len(values) + self.matrix.size * len(self.matrix) // 6))
        for k, value in enumerate(values):
            others, basis = values[:k] + values[k + 1 :], filled(1, 1, fmpq(1))
            for other in others:
                zero = filled(1, 1, fmpq(0))
                basis = np.hstack([basis, zero]) - np.hstack([zero, basis]) * filled(1, 1, other)
            gaps = prod((value - other for other in others), start=fmpq(1))
            total = total + basis * filled(1, 1, _reciprocal(gaps) * _root_of(field, value))
        identity = power = elimination.identity(field, len(self.matrix))
        result = identity * total[:, -1:]
        for k in reversed(range(len(values) - 1)):
            power = multiplied(power, self.matrix)
            result = result + power * total[:, [k]]
        return result

    def _moving_root(self, field: Duals) -> Matrix:
        """The root S of a definite matrix is smooth, and S·dS + dS·S = dA."""
        n, value = len(self.matrix), self._at_the_point(field).root()
        if not any(map(field.varies, self.matrix.flat)):
            return value
        if n > MAX_DIFFERENTIATED:
            raise Undecided("the root of so large a matrix is not differentiated")
        self.spend(n**6 // 3)
        identity = elimination.identity(field, n)
        system = value[:, None, :, None] * identity[:, None] + identity[:, None, :, None] * value.T[:, None]
        try:
            inverse = elimination.inv(field.outer, system.reshape(n * n, n * n))
        except Undefined:
            raise Undecided("a matrix under a root is singular at the point of a derivative") from None
        return multiplied(inverse, self._changes(field).reshape(-1, 1)).reshape(n, n) + mapped(field.moving, value)

    @property
    def _lengths(self) -> Matrix:
        return mapped(lambda weight: arb(weight).sqrt(), self.weights)

    def _enclosed(self, name: str, find: Callable[[Matrix], list[arb]]) -> list[Number]:
        """What `find` gives for the symmetric matrix of balls that is similar to this one."""

        def found() -> list[arb]:
            balls = mapped(ball, self.matrix) * self._lengths / self._lengths.T
            self.spend(2 * balls.size * len(balls))
            return find(balls)

        if not self._is_constant:
            raise Undecided("the spectrum of this function of a bound variable is not evaluated")
        return self.field.enclosed((name, *self.matrix.flat, *self.weights.flat), found)


def _rational_roots(field: Field, polynomial: fmpq_poly) -> Spectrum:
    return [(value, count) for factor, count in polynomial.factor()[1] for value in field.real_roots(factor)]


def _roots_by_formula(field: Field, coefficients: list[Number]) -> Spectrum | None:
    """The roots of a monic polynomial, lowest power first, if all are real and at most two of them are not zero."""
    zeros = next(k for k, c in enumerate(coefficients) if field.sign(c))
    found: Spectrum = [(fmpq(0), zeros)] * bool(zeros)
    match coefficients[zeros:-1]:
        case []:
            return found
        case [c]:
            return [*found, (-c, 1)]
        case [c, b]:
            middle = -b * HALF
            if not field.sign(square := middle * middle - c):
                return [*found, (middle, 2)]
            return [*found, *((middle + field.power(square, HALF) * side, 1) for side in (-1, 1))]
    return None


def _ball_root(x: arb) -> arb:
    return x.nonnegative_part().sqrt() if x.is_finite() else x


def _root_of(field: Field, x: Number) -> Number:
    """The root of a number that is known not to be negative, though its ball may reach below zero."""
    return _ball_root(x) if isinstance(x, arb) else field.root(x, HALF)


def _reciprocal(x: Number) -> Number:
    """1/x, with no root in the denominator if x is a + b√d."""
    if isinstance(x, Elementary) and len(x.terms) == 2:
        conjugate = 2 * terms_of(x).get(frozenset(), fmpq(0)) - x
        if isinstance(norm := x * conjugate, fmpq) and norm != 0:
            return conjugate * (1 / norm)
    return fmpq(1) / x
