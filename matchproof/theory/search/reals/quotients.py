"""A term as a quotient of polynomials in unknowns and generators. The proof is made only when it is asked for."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from matchproof.theory.kernel.functions import pd
from matchproof.theory.kernel.rules import Multiple, Theorem
from matchproof.theory.kernel.terms import Atom, Poly, product
from matchproof.theory.library import elementary, inference
from matchproof.theory.search.algebra.factoring import Ring, factors
from matchproof.theory.search.reals.scope import Scope


@dataclass(frozen=True)
class Quotient:
    """A term that equals `top` times the generators 1/p in `bottom`. Each step is an equation and a multiple of it."""

    top: Poly
    bottom: list[Atom]
    ring: Ring | None
    steps: list[tuple[Theorem, Any]]

    @property
    def value(self) -> Poly:
        return self.top * product(self.bottom)

    @property
    def multiples(self) -> list[Multiple]:
        """The multiples of equations that add up to the term less its value."""
        ring = self.ring
        return [
            inference.multiple(e, ring.term(part / ring.of(e.poly))) for e, part in self.steps if ring and part != 0
        ]

    def scale(self, scope: Scope) -> Theorem:
        """That the product of the reciprocals is positive, where those of unknown sign come in pairs."""
        signs = []
        for y in dict.fromkeys(self.bottom):
            sign, k = scope.sign_of(y), self.bottom.count(y)
            if sign and inference.is_strict(sign):
                signs += [sign] * k
                continue
            nonzero = elementary.invertible(y.poly, y.args[0], scope.relations[y])
            if sign:
                signs += [inference.by_trichotomy(pd(y.poly), y.poly, sign, nonzero)] * k
            else:
                signs += [elementary.square_of_nonzero(y.poly, nonzero)] * (k // 2)
        return elementary.product(signs)


def _ring(scope: Scope, poly: Poly) -> tuple[Ring, list[Theorem], list[Atom]]:
    """A ring for the term, the values of its atoms, and the generators with a relation, outermost first."""
    values = {atom: value for atom in poly.atoms if (value := scope.value(atom))}
    waiting = [*poly.atoms, *(atom for value in values.values() for atom in value.poly.atoms)]
    found: set[Atom] = set()
    while waiting:
        if (atom := waiting.pop()) not in found and atom not in values:
            found.add(atom)
            waiting += scope.relations[atom].poly.atoms if atom in scope.relations else ()
    generators = sorted(found, reverse=True)
    return Ring([*values, *generators]), list(values.values()), [a for a in generators if a in scope.relations]


def _remainder(ring: Ring, poly: Any, equations: list[Theorem], steps: list[tuple[Theorem, Any]]) -> Any:
    for equation in equations:
        rest = poly % ring.of(equation.poly)
        steps.append((equation, poly - rest))
        poly = rest
    return poly


def expanded(scope: Scope, poly: Poly) -> Quotient:
    """The term with each atom replaced by its value, and nothing more done."""
    ring, values, _ = _ring(scope, poly)
    steps: list[tuple[Theorem, Any]] = []
    return Quotient(ring.term(_remainder(ring, ring.of(poly), values, steps)) if values else poly, [], ring, steps)


def quotient(scope: Scope, poly: Poly, *, signed: bool = False) -> Quotient:
    """The term in lowest terms. If `signed`, the top has the sign of the term."""
    if not any(scope.value(atom) or atom in scope.relations for atom in poly.atoms):
        return Quotient(poly, [], None, [])
    ring, values, related = _ring(scope, poly)
    steps: list[tuple[Theorem, Any]] = []
    top, scale, bottom = _remainder(ring, ring.of(poly), values, steps), ring.of(elementary.ONE), list[Atom]()

    def step(y: Atom, new_top: Any, new_scale: Any) -> tuple[Any, Any]:
        steps.append((scope.relations[y], top * scale - new_top * new_scale))
        return new_top, new_scale

    for y in related:
        k = max(0, ring.degree(top, y)) if y.op == "inv" else 0
        rest = top * ring.of(y.args[0]) ** k % ring.of(scope.relations[y].poly)
        top, scale = step(y, rest, scale * ring.of(y.poly) ** k)
        bottom += [y] * k
    for y in dict.fromkeys(bottom):
        p, reciprocal = ring.of(y.args[0]), ring.of(y.poly)
        while y in bottom and top % p == 0:
            top, scale = step(y, top / p, scale / reciprocal)
            bottom.remove(y)
        if signed and bottom.count(y) % 2 and not scope.sign_of(y):
            top, scale = step(y, top * p, scale * reciprocal)
            bottom.append(y)
    scope.fuel.burn(4 + 2 * len(steps) + (len(poly.terms) + len(top)) // 2)
    return Quotient(ring.term(top), bottom, ring, steps)


def in_partial_fractions(scope: Scope, poly: Poly) -> tuple[Poly, Theorem]:
    """The term as a sum of simple fractions, and that it equals this sum."""
    whole = quotient(scope, poly)
    value, multiples = whole.value, whole.multiples
    if whole.bottom:
        ring, steps = _ring(scope, value)[0], list[tuple[Theorem, Any]]()
        relations = [scope.relations[y] for y in dict.fromkeys(whole.bottom)]
        value = ring.term(_remainder(ring, ring.of(value), relations * 2, steps))
        multiples += Quotient(value, [], ring, steps).multiples
    return value, inference.sum_of_zeros(multiples, poly)


def factored(whole: Quotient) -> tuple[Fraction, dict[Poly, int]]:
    """A number, and irreducible polynomials with their powers, which are negative in the denominator."""
    unit, found = factors(whole.top)
    return unit, dict(found) | {y.args[0]: -whole.bottom.count(y) for y in whole.bottom}


def vanishes(scope: Scope, poly: Poly) -> Theorem | None:
    """poly = 0, if its normal form is zero."""
    whole = quotient(scope, poly)
    return None if whole.top.terms else inference.sum_of_zeros(whole.multiples, poly)


def restated(scope: Scope, theorem: Theorem | None, poly: Poly) -> Theorem | None:
    """The theorem's relation for another term with the same normal form."""
    if theorem is None or theorem.poly == poly:
        return theorem
    gap = vanishes(scope, poly - theorem.poly)
    return gap and inference.plus_zeros(theorem, [inference.multiple(gap)])
