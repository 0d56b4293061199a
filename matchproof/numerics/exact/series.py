"""Asymptotic expansions of elementary functions, as a variable t tends to infinity.

An expansion carries its own error term, as a ball carries its radius. It never takes a coefficient to be zero, or
not zero, or one scale to be above another, without asking the field for a certified sign.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cmp_to_key, reduce
from math import factorial, prod

from flint import fmpq

from matchproof.numerics.exact.elementary import ONE, Atom, Elementary, Kind, Powers, term, terms_of
from matchproof.numerics.exact.field import Field, Number, Undecided, Undefined
from matchproof.theory.rationals import to_flint


class TooFewTerms(Undecided):
    """What matters lies within the error term. A longer expansion may show it."""


@dataclass(frozen=True, eq=False)
class Scale:
    """The exponential of a sum of scales that tend to infinity, largest first and with no zero coefficient.

    With a `depth` it is instead the logarithm of t, taken that many times.
    """

    exponent: tuple[Term, ...] = ()
    depth: int | None = None

    @property
    def log(self) -> tuple[Term, ...]:
        return self.exponent if self.depth is None else ((_iterated(self.depth + 1), fmpq(1)),)


Term = tuple[Scale, Number]
UNIT = Scale()


@cache
def _iterated(depth: int) -> Scale:
    return Scale(depth=depth)


@dataclass(frozen=True)
class Series:
    """Σ coefficient·scale + O(error), largest first and all above the error. With no error it is exact."""

    terms: tuple[Term, ...]
    error: Scale | None = None

    @property
    def size(self) -> Scale | None:
        """A scale that bounds it, unless it is zero."""
        return self.terms[0][0] if self.terms else self.error


class Expansion:
    """Expands in the variable of one level, to `order` terms. Outer variables count as constants."""

    def __init__(self, field: Field, level: int, order: int) -> None:
        self.field, self.level, self.order, self.work = field, level, order, 0
        self._atoms: dict[tuple[Atom, Fraction], Series] = {}

    def sign(self, x: Number) -> int:
        series = self._trimmed(self._of(x))
        return self.field.sign(series.terms[0][1]) if series.terms else 0

    def limit(self, powers: Powers, rest: Number) -> Number:
        """The limit of a product of atoms and a sum."""
        large, constant, _ = self._parts(self._times(self._of_powers(powers), self._of(rest)), diverging=True)
        if large:
            raise Undefined("a limit has no finite value")
        return constant

    def _compare(self, a: Scale, b: Scale) -> int:
        """The sign of log a − log b for large t."""
        if a is b:
            return 0
        if a.depth is not None and b.depth is not None:
            return 1 if a.depth < b.depth else -1
        for (m, c), (n, d) in zip(a.log, b.log, strict=False):
            order = self._compare(m, n)
            if found := self.field.sign(c if order > 0 else -d if order < 0 else c - d):
                return found
        shared = min(len(a.log), len(b.log))
        return sum(side * self.field.sign(c) for side, s in ((1, a), (-1, b)) for _, c in s.log[shared : shared + 1])

    def _collected(self, terms: Iterable[Term]) -> list[Term]:
        merged: list[Term] = []
        rank = cmp_to_key(self._compare)
        for scale, c in sorted(terms, key=lambda each: rank(each[0]), reverse=True):
            self.work += 1
            if merged and not self._compare(merged[-1][0], scale):
                c = c + merged.pop()[1]
            merged.append((scale, c))
        return [(scale, c) for scale, c in merged if isinstance(c, Elementary) or c != 0]

    def _scale(self, exponent: Iterable[Term]) -> Scale:
        return Scale(tuple((scale, c) for scale, c in self._collected(exponent) if self.field.sign(c)))

    def _raised(self, scale: Scale, exponent: Number) -> Scale:
        return self._scale((m, c * exponent) for m, c in scale.log)

    def _series(self, terms: Iterable[Term], *errors: Scale | None) -> Series:
        kept = self._collected(terms)
        bounds = [*(error for error in errors if error), *(scale for scale, _ in kept[self.order :][:1])]
        if not bounds:
            return Series(tuple(kept))
        error = max(bounds, key=cmp_to_key(self._compare))
        return Series(tuple(each for each in kept if self._compare(each[0], error) > 0), error)

    def _sum(self, parts: list[Series]) -> Series:
        return self._series((each for part in parts for each in part.terms), *(part.error for part in parts))

    def _times(self, a: Series, b: Series) -> Series:
        terms = ((self._scale(m.log + n.log), c * d) for m, c in a.terms for n, d in b.terms)
        errors = (self._scale(x.error.log + y.size.log) for x, y in ((a, b), (b, a)) if x.error and y.size)
        return self._series(terms, *errors)

    def _trimmed(self, series: Series) -> Series:
        """The same series, starting with a coefficient that is certainly not zero."""
        for k, (_, c) in enumerate(series.terms):
            if self.field.sign(c):
                return Series(series.terms[k:], series.error)
        if series.error:
            raise TooFewTerms("the leading term of an expansion could not be found")
        return Series(())

    def _factored(self, series: Series) -> tuple[Scale, Number, Series]:
        """m, c and ε → 0 with series = c·m·(1 + ε)."""
        series = self._trimmed(series)
        (scale, c), *rest = series.terms
        lead = Series(((self._raised(scale, -1), fmpq(1) / c),))
        return scale, c, self._times(Series(tuple(rest), series.error), lead)

    def _parts(self, series: Series, *, diverging: bool = False) -> tuple[list[Term], Number, Series]:
        """The terms that tend to infinity, the constant, and the rest. With `diverging`, one large term will do."""
        large, constant, small = list[Term](), fmpq(0), list[Term]()
        for scale, c in series.terms:
            if (order := self._compare(scale, UNIT)) > 0:
                large += [(scale, c)] * abs(self.field.sign(c))
            elif order < 0:
                small.append((scale, c))
            else:
                constant = c
            if large and diverging:
                return large, constant, Series(())
        if series.error and self._compare(series.error, UNIT) >= 0:
            raise TooFewTerms("a limit needs too long an expansion")
        return large, constant, Series(tuple(small), series.error)

    def _taylor(self, coefficient: Callable[[int], Number], small: Series) -> Series:
        """Σ coefficient(k)·εᵏ, for a function that is analytic at 0."""
        parts, power = [], _constant(fmpq(1))
        for k in range(self.order):
            parts.append(self._times(power, _constant(coefficient(k))))
            power = self._times(power, small)
        return self._sum([*parts, Series((), power.size)])

    def _power(self, series: Series, exponent: Fraction) -> Series:
        """A power of a series. One that may be zero takes only positive whole exponents."""
        if exponent.denominator == 1 and exponent > 0:
            return reduce(self._times, [series] * int(exponent))
        (scale, c, small), p = self._factored(series), to_flint(exponent)
        c = prod([fmpq(1) / c] * -int(exponent)) if exponent.denominator == 1 else self.field.power(c, p)
        binomial = self._taylor(lambda k: prod((p - j for j in range(k)), start=fmpq(1, factorial(k))), small)
        return self._times(Series(((self._raised(scale, p), c),)), binomial)

    def _log(self, series: Series) -> Series:
        scale, c, small = self._factored(series)
        first = self.field.log(c)
        return self._sum([Series(scale.log), self._taylor(lambda k: fmpq((-1) ** (k + 1), k) if k else first, small)])

    def _exp(self, series: Series) -> Series:
        large, constant, small = self._parts(series)
        lead = Series(((Scale(tuple(large)), self.field.exp(constant)),))
        return self._times(lead, self._taylor(lambda k: fmpq(1, factorial(k)), small))

    def _of(self, x: Number) -> Series:
        return self._sum([self._times(_constant(c), self._of_powers(dict(m))) for m, c in terms_of(x).items()])

    def _of_powers(self, powers: Powers) -> Series:
        outer = term({atom: exponent for atom, exponent in powers.items() if atom.level < self.level})
        inner = (self._of_atom(atom, exponent) for atom, exponent in powers.items() if atom.level == self.level)
        return reduce(self._times, inner, _constant(outer))

    def _of_atom(self, atom: Atom, exponent: Fraction) -> Series:
        if (atom, exponent) not in self._atoms:
            match atom.kind:
                case Kind.VARIABLE:
                    found = Series(((self._raised(_iterated(0), to_flint(exponent)), fmpq(1)),))
                case Kind.EXP:
                    found = self._exp(self._of(term(dict(atom.of), to_flint(exponent))))
                case Kind.LOG:
                    found = self._power(self._log(self._of_atom(atom.of, ONE)), exponent)
                case Kind.ROOT | Kind.INVERSE:
                    found = self._power(self._of(atom.of), exponent if atom.kind is Kind.ROOT else -exponent)
                case Kind.PRIME | Kind.PI | Kind.ALGEBRAIC | Kind.BALL:
                    found = _constant(term({atom: exponent}))
            self._atoms[atom, exponent] = found
        return self._atoms[atom, exponent]


def _constant(c: Number) -> Series:
    return Series(((UNIT, c),))
