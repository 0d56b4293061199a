"""Irrational numbers in the form that a point holds them: SymPy constants in π, roots, exp and log."""

from typing import Any

from flint import fmpq

from matchproof.numerics.exact.elementary import ONE, Atom, Kind, Monomial, terms_of
from matchproof.numerics.exact.field import Number, Undecided
from matchproof.theory.rationals import to_fraction

# The most terms in a sum, and bits in a coefficient or an exponent.
MAX_TERMS, MAX_BITS = 6, 24


def formula(x: Number, room: int = 1) -> Any:
    """A Fraction, or a SymPy constant. Raises Undecided if it is long, or if a report could not hold it.

    `room` multiplies the length that the outermost sum may have.
    """
    return to_fraction(x) if isinstance(x, fmpq) else _sum(x, room)


def _sum(x: Number, room: int = 1) -> Any:
    if len(terms := terms_of(x)) > MAX_TERMS * room:
        raise Undecided("a formula is too long")
    return sum(_rational(to_fraction(c), room) * _product(monomial) for monomial, c in terms.items())


def _rational(x: Any, room: int = 1) -> Any:
    import sympy as sp

    if max(abs(x.numerator), x.denominator).bit_length() > MAX_BITS * room:
        raise Undecided("a formula is too long")
    return sp.Rational(x.numerator, x.denominator)


def _product(monomial: Monomial) -> Any:
    import sympy as sp

    return sp.Mul(*(_power(atom, _rational(exponent)) for atom, exponent in monomial))


def _power(atom: Atom, exponent: Any) -> Any:
    import sympy as sp

    match atom.kind:
        case Kind.PRIME:
            return _rational(atom.of) ** exponent
        case Kind.ROOT | Kind.INVERSE:
            return _sum(atom.of) ** (exponent if atom.kind is Kind.ROOT else -exponent)
        case Kind.PI:
            return sp.pi**exponent
        case Kind.EXP:
            return sp.exp(_product(atom.of) * exponent)
        case Kind.LOG:
            return sp.log(_product(frozenset([(atom.of, ONE)]))) ** exponent
    raise Undecided("a number has no formula in π, roots, exp and log")
