"""What is known of a function on the whole space, and how sums, multiples, maxima and compositions pass that on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce

from matchproof.numerics.exact.family import Member
from matchproof.numerics.exact.field import Matrix, Number, mapped, multiplied
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.sizes import SCALAR


@dataclass(frozen=True)
class Bounds:
    """Of a function g that is defined everywhere. None and False mean that nothing is known.

    g − xᵀ·lower·x/2 is convex, and g − xᵀ·upper·x/2 concave. With vector values, only an affine g has those two.
    `least_sign` is 0 if g is never negative, and 1 if it is positive.
    """

    lower: Matrix | None = None
    upper: Matrix | None = None
    lipschitz: Number | None = None
    is_differentiable: bool = False
    least_sign: int = -1

    def __add__(self, other: Bounds) -> Bounds:
        pairs = (self.lower, other.lower), (self.upper, other.upper), (self.lipschitz, other.lipschitz)
        lower, upper, lipschitz = (None if a is None or b is None else a + b for a, b in pairs)
        signs = self.least_sign, other.least_sign
        is_differentiable = self.is_differentiable and other.is_differentiable
        return Bounds(lower, upper, lipschitz, is_differentiable, max(signs) if min(signs) >= 0 else -1)

    def times(self, at: Scope, factor: Number) -> Bounds:
        sign = at.sign(factor)
        lower, upper = (None if bound is None else at.scaled(bound, factor) for bound in (self.lower, self.upper))
        lipschitz = None if self.lipschitz is None else self.lipschitz * factor * sign
        if sign < 0:
            return Bounds(upper, lower, lipschitz, self.is_differentiable)
        return Bounds(lower, upper, lipschitz, self.is_differentiable, min(self.least_sign, sign))

    def through(self, lipschitz: Number | None, *, is_differentiable: bool = True) -> Bounds:
        """The bounds of a map with this Lipschitz constant after g."""
        product = None if lipschitz is None or self.lipschitz is None else lipschitz * self.lipschitz
        return Bounds(lipschitz=product, is_differentiable=is_differentiable and self.is_differentiable)

    def is_convex(self, at: Scope) -> bool:
        return self.lower is not None and at.is_positive(self.lower)


def root(at: Scope, x: Number) -> Number:
    return at.power(x, at.number(Fraction(1, 2)))


def gain(at: Scope, a: Matrix) -> Number:
    """The operator norm."""
    if 1 in a.shape:
        return root(at, (a * a).sum())
    return root(at, at.largest_eigenvalue(multiplied(a.T, a), SCALAR))


def below_all(at: Scope, matrices: Sequence[Matrix]) -> Matrix:
    """A symmetric matrix that is below each of these."""
    for a in matrices:
        if all(a is b or at.is_positive(b - a) for b in matrices):
            return a
    largest = reduce(at.larger, (at.largest_eigenvalue(-a, SCALAR) for a in matrices))
    return at.scaled(at.identity(len(matrices[0])), -largest)


def maximum(at: Scope, parts: Sequence[Bounds]) -> Bounds:
    if len(parts) == 1:
        return parts[0]
    lowers = [part.lower for part in parts if part.lower is not None]
    slopes = [part.lipschitz for part in parts if part.lipschitz is not None]
    return Bounds(
        below_all(at, lowers) if len(lowers) == len(parts) else None,
        lipschitz=reduce(at.larger, slopes) if len(slopes) == len(parts) else None,
        least_sign=max(part.least_sign for part in parts),
    )


def absolute(at: Scope, g: Bounds) -> Bounds:
    return g if g.least_sign >= 0 else replace(maximum(at, [g, g.times(at, at.number(-1))]), least_sign=0)


def of_member(at: Scope, f: Member, inner: Matrix) -> Bounds:
    """The bounds of x ↦ f(inner·x + c)."""
    lowers, uppers = ([multiplied(inner.T, mapped(at.number, a), inner) for a in side] for side in f.curvatures())
    slopes = [gain(at, multiplied(inner.T, mapped(at.number, slope))) for slope in f.steepest()]
    at.meter.spent += (len(lowers) + len(uppers) + 4 * len(slopes)) * (2 + inner.size * len(inner) // 3)
    return Bounds(
        below_all(at, lowers) if lowers else None,
        -below_all(at, [-a for a in uppers]) if uppers else None,
        reduce(at.larger, slopes) if slopes else None,
        not f.has_kinks,
    )


def of_log_sum_exp(at: Scope, slopes: Sequence[Matrix]) -> Bounds:
    """The bounds of x ↦ log Σ cₖ·exp(aₖ·x), with each cₖ > 0.

    Its Hessian is a covariance of the aₖ. That is below Σ (aₖ − mean)(aₖ − mean)ᵀ/2, and on a line below range²/4.
    """
    if len(slopes[0]) == 1 and len(slopes) > 2:
        slopes = [slopes[0] * 0 + side * reduce(at.larger, (side * a[0, 0] for a in slopes)) for side in (1, -1)]
    centre = at.scaled(sum(slopes[1:], slopes[0]), at.number(Fraction(1, len(slopes))))
    first, *others = ((a - centre) * (a - centre).T for a in slopes)
    upper, lipschitz = at.scaled(sum(others, first), at.number(Fraction(1, 2))), (gain(at, a) for a in slopes)
    return Bounds(at.scaled(at.identity(len(upper)), at.number(0)), upper, reduce(at.larger, lipschitz), True)
