"""Shows that a sum of nested roots and eigenvalues is zero, by Liouville's bound.

The conjugates of an algebraic integer that is not zero multiply to a whole number that is not zero. So if there are at
most D of them, each at most H ≥ 1 in size, then it is at least H¹⁻ᴰ in size. A ball below that holds only zero.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from math import lcm, prod

from flint import arb, ctx

from matchproof.numerics.exact.elementary import Atom, Kind, Monomial, ball, term, terms_of, total
from matchproof.numerics.exact.field import Number

MAX_PRECISION = 30_000


def is_zero(x: Number) -> bool:
    """Whether x is certainly zero: as a polynomial in its other atoms, each coefficient is."""
    groups: dict[Monomial, list[Number]] = {}
    for monomial, c in terms_of(x).items():
        others = frozenset(pair for pair in monomial if not _is_radical(pair[0]))
        groups.setdefault(others, []).append(term(dict(monomial - others), c))
    return all(_vanishes(total(parts)) for parts in groups.values())


@lru_cache(maxsize=1024)
def _is_radical(atom: Atom) -> bool:
    if atom.kind is Kind.ROOT:
        return all(_is_radical(inner) for monomial in atom.of.terms for inner, _ in monomial)
    return atom.kind in (Kind.PRIME, Kind.ALGEBRAIC)


def _radicals(x: Number) -> Iterator[tuple[Atom, Fraction]]:
    for atom, exponent in (pair for monomial in terms_of(x) for pair in monomial):
        yield atom, exponent
        yield from _radicals(atom.of) if atom.kind is Kind.ROOT else ()


def _height(x: Number) -> tuple[int, int]:
    """An n such that n·x is an algebraic integer, and a bound of at least 1 on the conjugates of x."""
    denominators, bound = [], 1
    for monomial, c in terms_of(x).items():
        parts = [_height_of_power(atom, exponent) for atom, exponent in monomial]
        denominators.append(int(c.q) * prod(n for n, _ in parts))
        bound += int(abs(c).ceil()) * prod(size for _, size in parts)
    return lcm(*denominators), bound


def _height_of_power(atom: Atom, exponent: Fraction) -> tuple[int, int]:
    if atom.kind is Kind.ALGEBRAIC:
        n, bound = atom.of.height
        return n ** int(exponent), bound ** int(exponent)
    # The exponent lies between 0 and 1, so what serves the base serves its root.
    return _height(atom.of)


def _vanishes(x: Number) -> bool:
    orders: dict[Atom, int] = {}
    for atom, exponent in _radicals(x):
        orders[atom] = lcm(orders.get(atom, 1), atom.of.degree if atom.kind is Kind.ALGEBRAIC else exponent.denominator)
    bits = prod(orders.values()) * prod(_height(x)).bit_length()
    if bits > MAX_PRECISION:
        return False
    with ctx.workprec(2 * bits + 64):
        return bool(abs(ball(x)) < arb(2) ** -bits)
