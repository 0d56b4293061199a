"""The slow numbers, for irrational values that must be shown equal, and for their limits.

A number is zero only by identities or by Liouville's bound. It has another sign only by a ball, or by the leading
term of an expansion.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from fractions import Fraction
from math import prod
from typing import Any

from flint import arb, ctx, fmpq

from matchproof.numerics.exact import algebraic, isolated
from matchproof.numerics.exact.elementary import (
    ONE,
    Atom,
    Elementary,
    Enclosure,
    Kind,
    ball,
    factored,
    split,
    term,
    terms_of,
    total,
)
from matchproof.numerics.exact.field import Number, Undecided
from matchproof.numerics.exact.rational import PRECISION, Germ, RationalField
from matchproof.numerics.exact.series import Expansion, TooFewTerms
from matchproof.theory.rationals import to_flint, to_fraction

HIGH_PRECISION = 2_000
# The lengths of the expansions that are tried in turn.
ORDERS = (3, 6, 12)
# Prime factors are sought up to about this many bits.
SMOOTH_BITS = 20


class SymbolicField(RationalField):
    """Rationals and rational functions stay as they are. `work` counts the terms of expansions."""

    def __init__(self) -> None:
        super().__init__()
        self.work = 0
        self._signs: dict[Elementary, int] = {}
        self._enclosed: dict[Hashable, list[Number]] = {}

    def number(self, value: Any) -> Number:
        return term({Atom(Kind.BALL, Enclosure(value)): ONE}) if isinstance(value, arb) else super().number(value)

    def pi(self) -> Number:
        return term({Atom(Kind.PI, 0): ONE})

    def real_roots(self, irreducible: Any) -> list[Number]:
        if irreducible.degree() > 2:
            return [term({Atom(Kind.ALGEBRAIC, root): ONE}) for root in isolated.real_roots(irreducible)]
        if irreducible.degree() == 1:
            return super().real_roots(irreducible)
        c, b, a = irreducible.coeffs()
        radius = self.power((b * b - 4 * a * c) / (4 * a * a), fmpq(1, 2))
        return [radius * side - b / (2 * a) for side in (-1, 1)]

    def enclosed(self, key: Hashable, find: Callable[[], list[Any]]) -> list[Number]:
        if key not in self._enclosed:
            self._enclosed[key] = list(map(self.number, find()))
        return self._enclosed[key]

    def sign(self, x: Number) -> int:
        if not isinstance(x, Elementary):
            return super().sign(x)
        if x not in self._signs:
            self._signs[x] = _enclosed_sign(x, PRECISION) or self._sign_by_factors(x)
        return self._signs[x]

    def _sign_by_factors(self, x: Elementary) -> int:
        powers, rest = split(x)
        signed = {atom: exponent for atom, exponent in powers.items() if atom.kind > Kind.EXP and exponent}
        sign = prod(self._atom_sign(atom) ** abs(int(exponent)) for atom, exponent in signed.items())
        if not sign or not isinstance(rest, Elementary):
            return sign and sign * self.sign(rest)
        if found := _enclosed_sign(rest, HIGH_PRECISION):
            return sign * found
        if algebraic.is_zero(rest):
            return 0
        if not rest.level:
            raise Undecided("two irrational values could not be told apart")
        return sign * self._expanded(rest.level, lambda expansion: expansion.sign(rest))

    def _atom_sign(self, atom: Atom) -> int:
        if atom.kind not in (Kind.ALGEBRAIC, Kind.BALL):
            return self.sign(term({atom.of: ONE}) - 1 if atom.kind is Kind.LOG else atom.of)
        if found := _enclosed_sign(term({atom: ONE}), PRECISION):
            return found
        raise Undecided("a value that is only enclosed could not be told from zero")

    def _expanded(self, level: int, question: Callable[[Expansion], Number]) -> Number:
        for order in ORDERS:
            expansion = Expansion(self, level, order)
            try:
                return question(expansion)
            except TooFewTerms as error:
                reason = str(error)
            finally:
                self.work += expansion.work
        raise Undecided(reason)

    def integer(self, x: Number) -> int | None:
        if isinstance(x, fmpq):
            return super().integer(x)
        if isinstance(x, Germ) or x.level:
            raise Undecided("an exponent varies")
        if not ball(x).contains_integer():
            return None
        if (nearest := ball(x).unique_fmpz()) is None:
            raise Undecided("an exponent may be an integer")
        return None if self.sign(x - int(nearest)) else int(nearest)

    def _positive_factors(self, x: Number) -> dict[Atom, Fraction]:
        """A positive x as a product of powers of positive atoms."""
        scale, powers, sums = factored(x)
        found: Any = Counter({atom: exponent for atom, exponent in powers.items() if atom.kind <= Kind.EXP})
        for whole, side in ((abs(scale.p), 1), (scale.q, -1)):
            for prime, multiplicity in whole.factor_smooth(SMOOTH_BITS, 0):
                found[Atom(Kind.PRIME, int(prime))] += side * Fraction(multiplicity)
        for atom, exponent in powers.items():
            if atom.kind > Kind.EXP and exponent:
                base, side = (atom.of, -1) if atom.kind is Kind.INVERSE else (term({atom: ONE}), 1)
                sums.append((base, side * int(exponent)))
        for part, multiplicity in sums:
            found[Atom(Kind.ROOT, part * self.sign(part))] += Fraction(multiplicity)
        return found

    def power(self, base: Number, exponent: Number) -> Number:
        if not isinstance(exponent, fmpq):
            return self.exp(exponent * self.log(base))
        return term({atom: k * to_fraction(exponent) for atom, k in self._positive_factors(base).items()})

    def exp(self, x: Number) -> Number:
        powers = {}
        for monomial, c in terms_of(x).items():
            logs = [atom.of for atom, k in monomial if atom.kind is Kind.LOG and k == 1 == len(monomial)]
            powers[logs[0] if logs else Atom(Kind.EXP, monomial)] = to_fraction(c)
        return term(powers)

    def log(self, x: Number) -> Number:
        return total(
            term(dict(atom.of) if atom.kind is Kind.EXP else {Atom(Kind.LOG, atom): ONE}, to_flint(exponent))
            for atom, exponent in self._positive_factors(x).items()
            if exponent
        )

    def limit(self, x: Number) -> Number:
        if not isinstance(x, Elementary):
            return super().limit(x)
        if x.level < self.level:
            return x
        # Over one denominator, terms that cancel do so exactly.
        powers, rest = split(x)
        return fmpq(0) if algebraic.is_zero(rest) else self._expanded(self.level, lambda e: e.limit(powers, rest))


def _enclosed_sign(x: Elementary, precision: int) -> int:
    """The sign of a constant, or 0 if a ball does not show it."""
    if x.level:
        return 0
    with ctx.workprec(precision):
        value = ball(x)
    return 1 if value > 0 else -1 if value < 0 else 0
