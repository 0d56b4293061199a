"""Numbers built from rationals, π and eigenvalues by arithmetic, exp, log and roots, as sums of products of atoms.

Every step here is an identity, so a sum with no terms is zero. A sum with terms may still be zero: nothing here
assumes otherwise, or asks for a sign.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import cached_property, reduce
from math import floor, lcm, prod
from typing import Any

from flint import arb, fmpq, fmpq_mpoly_ctx, fmpq_poly

from matchproof.numerics.exact.field import MAX_BITS, Number, Undecided
from matchproof.numerics.exact.rational import Germ, by_level
from matchproof.numerics.exact.tally import count_term
from matchproof.theory.rationals import to_flint

MAX_PRODUCT, MAX_EXPANDED_POWER = 4_000, 64
# The largest sums that are factored.
MAX_FACTORED_TERMS, MAX_FACTORED_DEGREE = 60, 32


class Kind(IntEnum):
    """What an atom is, what it is `of`, and the exponents that it has in a term."""

    PRIME = 0  # an integer above 1, which is prime unless it was too large to factor; between 0 and 1
    ROOT = 1  # a positive sum; between 0 and 1
    VARIABLE = 2  # the level of a variable that tends to infinity; any
    PI = 3  # nothing; any
    EXP = 4  # a monomial; any
    LOG = 5  # an atom of one of the kinds above, all of which are positive; integers
    INVERSE = 6  # a sum that is not zero; positive integers
    ALGEBRAIC = 7  # an `IsolatedRoot` of degree three or more; positive integers below that degree
    BALL = 8  # a number that is known only by an enclosure; integers


@dataclass(frozen=True)
class Atom:
    kind: Kind
    of: Any

    @cached_property
    def _hash(self) -> int:
        return hash((self.kind, self.of))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def level(self) -> int:
        """The level of the innermost variable in it, or 0 for a constant."""
        if self.kind in (Kind.PRIME, Kind.PI, Kind.ALGEBRAIC, Kind.BALL, Kind.VARIABLE):
            return self.of if self.kind is Kind.VARIABLE else 0
        return max((atom.level for atom, _ in self.of), default=0) if self.kind is Kind.EXP else self.of.level


@dataclass(frozen=True, eq=False)
class Enclosure:
    """Two numbers with the same ball need not be equal."""

    ball: arb

    def __hash__(self) -> int:
        # Not its address, which would change the order of terms from run to run.
        return hash(float(self.ball)) if self.ball.is_finite() else 0


Powers = Mapping[Atom, Fraction]
Monomial = frozenset[tuple[Atom, Fraction]]
ONE = Fraction(1)


class Elementary:
    def __init__(self, terms: dict[Monomial, fmpq]) -> None:
        self.terms = terms

    @cached_property
    def level(self) -> int:
        return max(atom.level for monomial in self.terms for atom, _ in monomial)

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Elementary) and self.terms == other.terms

    def __add__(self, other: Any) -> Number:
        return total((self, other)) if isinstance(other, _OPERANDS) else NotImplemented

    def __mul__(self, other: Any) -> Number:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        theirs = terms_of(other)
        if len(self.terms) * len(theirs) > MAX_PRODUCT:
            raise Undecided("an irrational value has too many terms")
        return total(_product(m, n, a * b) for m, a in self.terms.items() for n, b in theirs.items())

    def __neg__(self) -> Elementary:
        return Elementary({monomial: -c for monomial, c in self.terms.items()})

    def __sub__(self, other: Any) -> Number:
        return self + -other if isinstance(other, _OPERANDS) else NotImplemented

    def __rsub__(self, other: Any) -> Number:
        return -self + other

    def __truediv__(self, other: Any) -> Number:
        return self * reciprocal(other) if isinstance(other, _OPERANDS) else NotImplemented

    def __rtruediv__(self, other: Any) -> Number:
        return reciprocal(self) * other

    def __float__(self) -> float:
        return float(ball(self))

    __radd__, __rmul__ = __add__, __mul__


_OPERANDS = (Elementary, fmpq, int, Germ)


def terms_of(x: Number) -> dict[Monomial, fmpq]:
    if isinstance(x, Germ):
        top, bottom = (
            total(term({Atom(Kind.VARIABLE, level): Fraction(k) for level, k in powers}, c) for powers, c in part)
            for part in (by_level(x.top), by_level(x.bottom))
        )
        x = top * reciprocal(bottom)
    return x.terms if isinstance(x, Elementary) else {frozenset(): fmpq(x)} if x != 0 else {}


def total(parts: Iterable[Number]) -> Number:
    """The sum of the terms, as an fmpq if it is rational."""
    terms: dict[Monomial, fmpq] = {}
    for part in parts:
        for monomial, c in terms_of(part).items():
            terms[monomial] = terms[monomial] + c if monomial in terms else c
    terms = {monomial: c for monomial, c in terms.items() if c != 0}
    return Elementary(terms) if any(terms) else terms.get(frozenset(), fmpq(0))


def _product(m: Iterable[tuple[Atom, Fraction]], n: Iterable[tuple[Atom, Fraction]], coefficient: fmpq) -> Number:
    powers = dict(m)
    for atom, exponent in n:
        powers[atom] = powers[atom] + exponent if atom in powers else exponent
    return term(powers, coefficient)


def term(powers: Powers, coefficient: fmpq | int = 1) -> Number:
    """A product of atoms to any powers. What passes the exponents of `Kind` is multiplied out."""
    count_term()
    kept, sums, c = {}, [], fmpq(coefficient)
    for atom, exponent in powers.items():
        if atom.kind is Kind.ALGEBRAIC and not 0 <= exponent < atom.of.degree:
            sums.append(_at(atom, atom.of.power(fmpq_poly([0, 1]), int(exponent))))
            continue
        if atom.kind in (Kind.PRIME, Kind.ROOT):
            whole = floor(exponent)
            exponent -= whole
        else:
            whole = -int(exponent) if atom.kind is Kind.INVERSE and exponent < 0 else 0
            exponent += whole
        if abs(whole) > (MAX_BITS // atom.of.bit_length() if atom.kind is Kind.PRIME else MAX_EXPANDED_POWER):
            raise Undecided("a power is too large to hold exactly")
        if whole and atom.kind is Kind.PRIME:
            c *= fmpq(atom.of) ** whole
        elif whole:
            sums += [atom.of if whole > 0 else reciprocal(atom.of)] * abs(whole)
        if exponent:
            kept[atom] = exponent
    return reduce(lambda x, y: x * y, sums, Elementary({frozenset(kept.items()): c}) if kept else c)


def _at(atom: Atom, polynomial: fmpq_poly) -> Number:
    return total(term({atom: Fraction(k)}, c) for k, c in enumerate(polynomial.coeffs()))


def holds_atom(x: Number, kind: Kind) -> bool:
    """Whether a term of x has an atom of this kind as a factor."""
    return isinstance(x, Elementary) and any(atom.kind is kind for monomial in x.terms for atom, _ in monomial)


def split(x: Number) -> tuple[dict[Atom, Fraction], Number]:
    """x as a product of atoms and a rest, which has no denominators and no atom in common among its terms."""
    common, x = dict[Atom, Fraction](), total([x])
    while True:
        terms = [(dict(monomial), c) for monomial, c in terms_of(x).items()]
        atoms = dict.fromkeys(atom for powers, _ in terms for atom in powers)
        shared = {a: (max if a.kind is Kind.INVERSE else min)(p.get(a, Fraction(0)) for p, _ in terms) for a in atoms}
        if not (shared := {atom: exponent for atom, exponent in shared.items() if exponent}):
            return common, x
        x = total(_product(p.items(), ((atom, -k) for atom, k in shared.items()), c) for p, c in terms)
        common |= {atom: common.get(atom, 0) + exponent for atom, exponent in shared.items()}


def factored(x: Number) -> tuple[fmpq, dict[Atom, Fraction], list[tuple[Elementary, int]]]:
    """x as a rational, a product of atoms, and powers of sums. Multiples of one sum give the same sum."""
    powers, rest = split(x)
    if not isinstance(rest, Elementary):
        return rest, powers, []
    scale, parts = _as_polynomial(rest)
    sums = []
    for part, multiplicity in parts:
        # The hashes are of integers alone, so every run picks the same term.
        content = reduce(fmpq.gcd, part.terms.values(), fmpq(0)) * (
            1 if part.terms[min(part.terms, key=hash)] > 0 else -1
        )
        scale *= content**multiplicity
        sums.append((part * (1 / content), multiplicity))
    return scale, powers, sums


def _as_polynomial(x: Elementary) -> tuple[fmpq, list[tuple[Elementary, int]]]:
    """Its factors as a polynomial in roots of its atoms."""
    terms = [(dict(monomial), c) for monomial, c in x.terms.items()]
    atoms = list(dict.fromkeys(atom for powers, _ in terms for atom in powers))
    orders = [lcm(*(powers[atom].denominator for powers, _ in terms if atom in powers)) for atom in atoms]
    table = {tuple(int(p.get(a, 0) * n) for a, n in zip(atoms, orders, strict=True)): c for p, c in terms}
    if len(table) > MAX_FACTORED_TERMS or max(map(max, table)) > MAX_FACTORED_DEGREE:
        return fmpq(1), [(x, 1)]
    scale, factors = fmpq_mpoly_ctx.get(("a", len(atoms)), "lex").from_dict(table).factor()

    def number(factor: Any) -> Elementary:
        monomials = (zip(atoms, degrees, orders, strict=True) for degrees in factor.monoms())
        return total(map(term, ({a: Fraction(int(k), n) for a, k, n in each} for each in monomials), factor.coeffs()))

    return scale, [(number(factor), int(multiplicity)) for factor, multiplicity in factors]


def reciprocal(x: Number) -> Number:
    """1/x, for x that is not zero."""
    terms = terms_of(x)
    atoms = list({atom for monomial in terms for atom, _ in monomial})
    if len(atoms) == 1 and atoms[0].kind is Kind.ALGEBRAIC:
        # The polynomials in an algebraic number are a field already.
        polynomial = fmpq_poly([0])
        for monomial, c in terms.items():
            polynomial[int(sum(k for _, k in monomial))] = c
        return _at(atoms[0], atoms[0].of.power(polynomial, -1))
    scale, powers, sums = factored(x)
    inverses = ((Atom(Kind.INVERSE, part), Fraction(multiplicity)) for part, multiplicity in sums)
    return _product(((atom, -exponent) for atom, exponent in powers.items()), inverses, 1 / scale)


def ball(x: Number) -> arb:
    """An enclosure of a constant of any field, at the working precision."""
    if isinstance(x, fmpq | arb | int):
        return arb(x)
    if not isinstance(x, Elementary) or x.level:
        raise Undecided("a function of a bound variable is not evaluated here")
    return sum((c * _monomial_ball(monomial) for monomial, c in x.terms.items()), arb(0))


def _whole_power(x: arb, k: int) -> arb:
    # Arb's own power of a ball that holds zero is no number.
    return prod([x] * k, start=arb(1)) if k > 0 and x.contains(0) else x**k


def _monomial_ball(monomial: Monomial) -> arb:
    product = arb(1)
    for atom, exponent in monomial:
        k = int(exponent) if exponent.denominator == 1 else arb(to_flint(exponent))
        match atom.kind:
            case Kind.PRIME | Kind.ROOT:
                product *= ball(atom.of) ** k
            case Kind.EXP:
                product *= (_monomial_ball(atom.of) * k).exp()
            case Kind.LOG:
                product *= _whole_power(_monomial_ball(frozenset([(atom.of, ONE)])).log(), int(exponent))
            case Kind.INVERSE:
                product /= ball(atom.of) ** k
            case Kind.PI:
                product *= arb.pi() ** k
            case Kind.ALGEBRAIC | Kind.BALL:
                product *= _whole_power(atom.of.ball, int(exponent))
            case Kind.VARIABLE:
                raise Undecided("a variable has no enclosure")
    return product
