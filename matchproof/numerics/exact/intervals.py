"""Cuts the range of one unknown into the open intervals on which an evaluation takes the same branches.

The ends are numbers of the enclosing scope. So they may be irrational, or affine in the unknown of an enclosing cut.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

from flint import fmpq, fmpq_poly

from matchproof.numerics.exact.field import Number, Undecided, is_plain_zero
from matchproof.numerics.exact.polynomial import NoPolynomial, Polynomial, Unknown, terms_of
from matchproof.numerics.exact.scope import Region, Scope

MAX_WORK = 30_000


class Intervals(Region):
    """Iterating takes each interval in turn. Asking for a sign may lower `high`, and leaves the rest for later.

    An end that is None is infinite.
    """

    def __init__(self, at: Scope, low: Number | None, high: Number | None) -> None:
        super().__init__(at)
        self.unknown: Unknown = (at.depth, "", 0, 0)
        self.variable = Polynomial({(self.unknown,): at.number(1)})
        self.low, self.high = low, high
        self._waiting, self._end = [(low, high)], at.meter.spent + MAX_WORK

    def __iter__(self) -> Iterator[Intervals]:
        while self._waiting:
            self.at.meter.spent += 10
            if self.at.meter.spent > self._end:
                raise Undecided("a mean has too many pieces")
            self.low, self.high = self._waiting.pop()
            yield self

    def coefficients(self, x: Number) -> list[Number]:
        """Those of x as a polynomial in the unknown, from the constant."""
        found: list[Number] = [self.at.number(0)]
        for monomial, c in terms_of(x).items():
            if not is_plain_zero(c):
                k, rest = monomial.count(self.unknown), tuple(u for u in monomial if u != self.unknown)
                found += [self.at.number(0)] * (k + 1 - len(found))
                found[k] = (Polynomial({rest: c}) if rest else c) + found[k]
        return found

    def integral(self, x: Number, moment: Callable[[int], Number]) -> Number:
        """x with each power of the unknown replaced by its moment."""
        terms = (c * moment(k) for k, c in enumerate(self.coefficients(x)) if not is_plain_zero(c))
        return sum(terms, self.at.number(0))

    def sign(self, x: Polynomial, *, weakly: bool = False) -> int:
        at, coefficients = self.at, self.coefficients(x)
        at.meter.spent += 6
        if any(u[0] >= at.depth for c in coefficients for monomial in terms_of(c) for u in monomial):
            raise NoPolynomial(x)
        while len(coefficients) > 1 and not at.sign(coefficients[-1]):
            coefficients.pop()
        for root in _roots(at, coefficients):
            is_above = self.low is None or at.sign(root - self.low) > 0
            if is_above and (self.high is None or at.sign(self.high - root) > 0):
                self._waiting.append((root, self.high))
                self.high = root
        inside, value = self._inside(), coefficients[-1]
        for c in reversed(coefficients[:-1]):
            value = value * inside + c
        return at.sign(value)

    def _inside(self) -> Number:
        if self.low is None:
            return self.at.number(0) if self.high is None else self.high - self.at.number(1)
        return self.low + self.at.number(1) if self.high is None else (self.low + self.high) * fmpq(1, 2)


def _roots(at: Scope, coefficients: list[Number]) -> list[Number]:
    """The real roots of a polynomial whose last coefficient is not zero."""
    if len(coefficients) <= 2:
        return [-coefficients[0] * at.reciprocal(lead) for lead in coefficients[1:]]
    if is_plain_zero(coefficients[0]):
        return [at.number(0), *_roots(at, coefficients[1:])]
    if len(coefficients) == 3:
        c, b, a = coefficients
        centre = -b * at.reciprocal(a + a)
        square = centre * centre - c * at.reciprocal(a)
        if (sign := at.sign(square)) <= 0:
            return [centre] * (sign == 0)
        radius = at.power(square, at.number(Fraction(1, 2)))
        return [centre - radius, centre + radius]
    if not all(isinstance(c, fmpq) for c in coefficients):
        raise Undecided("the roots of a polynomial with irrational coefficients are not found")
    factors = (factor for factor, _ in fmpq_poly(coefficients).factor()[1])
    return [r for f in factors for r in (_roots(at, f.coeffs()) if f.degree() <= 2 else at.field.real_roots(f))]
