"""Proves a goal as a polynomial in its atoms, with what is known of their signs, ranges and order."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from math import floor

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, product, scalar
from matchproof.theory.library import elementary, inference
from matchproof.theory.rationals import simplest
from matchproof.theory.search.algebra.monomials import quotient
from matchproof.theory.search.positivity import slack
from matchproof.theory.search.reals import enclosures
from matchproof.theory.search.reals.facts import evident
from matchproof.theory.search.reals.functions import (
    TRANSCENDENTAL,
    is_function,
    is_transcendental,
    unknowns,
    unknowns_of,
    varying,
)
from matchproof.theory.search.reals.scope import Goal, Scope, first

# The work for one goal at each level, unless it is algebraic.
BUDGETS = (400, 900, 2500, 4000)
MAX_CHAIN, CHAIN_BUDGET = 4, 150


def lower_bound(scope: Scope, term: Poly) -> Theorem | None:
    """term − c ≥ 0, for a simple number c at which the term's values seem to end."""
    values = scope.points(term)
    values = np.sort(values[np.isfinite(values)])
    if not len(values) or values[len(values) // 30] - values[0] > max(1, abs(values[0])) / 4:
        return None
    low = Fraction(values[0]) + Fraction(1, 10**9)
    guesses = (simplest(low - max(Fraction(1), abs(low)) / 25, low), Fraction(floor(low)))
    return first(scope.nonnegative(term - scalar(c)) for c in dict.fromkeys(guesses))


def _gaps(scope: Scope, atoms: list[Atom]) -> list[Poly]:
    """The differences between two values of one function that seem never to be negative."""
    gaps = (a.poly - b.poly for a, b in combinations(atoms, 2) if a.op == b.op and unknowns(a.poly + b.poly))
    return [gap * side for gap in gaps if (side := scope.points.sign(gap))]


def _is_plausible(scope: Scope, poly: Poly, facts: list[Theorem]) -> bool:
    """Whether the goal still holds with each exp and log cut loose from its argument, but for its range and order."""
    loose = varying(poly, *TRANSCENDENTAL)
    if not loose or not scope.points.count:
        return True
    scope.fuel.burn(8 + len(facts))
    scope.points(poly)
    points = scope.points.at({atom: np.roll(scope.points(atom.poly), 7 * k + 1) for k, atom in enumerate(loose)})
    kept = [*(each.conclusion for each in facts), *map(f.psd, _gaps(scope, _functions(poly)))]
    return points.meeting(kept).allow(poly)


def _functions(poly: Poly) -> list[Atom]:
    return [atom for atom in poly.atoms if atom.op in TRANSCENDENTAL]


def _relevant(scope: Scope, poly: Poly) -> list[Theorem]:
    """The facts that shared atoms join to the goal, and the equation of each root among them."""
    atoms, waiting, found = set(poly.atoms), [t for t in scope.facts if not t.poly.lone_atom], list[Theorem]()
    while True:
        roots = [scope.relations[atom] for atom in sorted(atoms) if atom in scope.relations]
        joined = [t for t in waiting if not atoms or not atoms.isdisjoint(t.poly.atoms)]
        if not (new := [t for t in (*joined, *roots) if t not in found]):
            return found
        found += new
        atoms.update(atom for theorem in new for atom in theorem.poly.atoms)


def _about_functions(scope: Scope, poly: Poly, facts: list[Theorem]) -> Iterator[Theorem | None]:
    """Bounds on the constants and on each exp and log, and the order among those."""
    for atom in sorted({atom for each in (poly, *(t.poly for t in facts)) for atom in each.atoms}):
        is_constant = is_function(atom) and not unknowns_of(atom)
        if is_constant and (bounds := enclosures.enclose(atom.poly, {}, 5, scope.fuel)):
            scope.fuel.burn(100)
            yield from (bounds.low.theorem, bounds.high.theorem)
    if len(poly.terms) > 1 and sum(map(len, (s for s, _ in poly.terms))) > 1:
        yield from (lower_bound(scope, atom.poly * side) for atom in varying(poly, *TRANSCENDENTAL) for side in (1, -1))
        yield from map(scope.nonnegative, _gaps(scope, _functions(poly)))


def _chain(scope: Scope, poly: Poly, strict: bool, facts: list[Theorem], depth: int) -> Theorem | None:
    """A proof that takes off multiples of a few facts, each of which cancels a term that has no sign."""
    if (found := evident(scope, poly, strict=strict)) or not depth:
        return found
    unsigned = [
        m for m, c in poly.terms.items() if c < 0 or any(m[0].count(a) % 2 > bool(scope.sign_of(a)) for a in m[0])
    ]
    for scalars, _ in sorted(unsigned or poly.terms or [((), ())], key=lambda m: -len(m[0]))[:1]:
        c = poly.terms.get((scalars, ()), 0)
        for theorem in facts:
            for (own, _), k in theorem.poly.terms.items():
                rest = quotient(scalars, own) if k * c > 0 and (own or not scalars) else None
                if rest is None or not all(signs := [scope.sign_of(atom) for atom in rest]):
                    continue
                scope.fuel.burn(3 + len(poly.terms) // 2)
                used = [theorem, elementary.number(c / k), *filter(None, signs)]
                left = poly - theorem.poly * product(rest) * (c / k)
                is_strict = strict and not all(map(inference.is_strict, used))
                if scope.points.allow(left) and (found := _chain(scope, left, is_strict, facts, depth - 1)):
                    return inference.added([found, elementary.product(used)])
    return None


def _facts(scope: Scope, poly: Poly) -> list[Theorem] | None:
    """The facts that bear on a goal, with the signs of their logs. None if the goal needs more than algebra."""
    facts = _relevant(scope, poly)
    if (key := ("implausible", poly, len(facts))) in scope.tried or not _is_plausible(scope, poly, facts):
        scope.tried.add(key)
        return None
    logs = sorted({atom for each in (poly, *(t.poly for t in facts)) for atom in each.atoms if atom.op == "log"})
    signs = (scope.signed(atom.poly, strict=False) for atom in logs if scope.points.sign(atom.poly))
    return [*facts, *filter(None, signs)]


def by_sums(scope: Scope, goal: Goal) -> Theorem | None:
    """Adds up multiples of a few facts."""
    facts = [theorem for theorem in _facts(scope, goal.poly) or () if theorem.conclusion.op != "zero"]
    return scope.fuel.try_with(CHAIN_BUDGET, _chain, scope, goal.poly, goal.strict, facts, MAX_CHAIN) if facts else None


def _search(scope: Scope, goal: Goal, budget: int) -> Theorem | None:
    """Changes variables by the facts, and then cuts the orthant or finds squares."""
    poly = goal.poly
    if not scope.first_time("polynomial", poly, goal.strict, budget) or (facts := _facts(scope, poly)) is None:
        return None

    def attempt() -> Theorem | None:
        search = (scope.fuel, poly, facts, scope.sign_of)
        return scope.fuel.try_with(budget, slack.search, *search, strict=goal.strict, denying=goal.level > 0)

    own = {atom for theorem in facts if len(theorem.poly.terms) > 1 for atom in theorem.poly.atoms}
    is_loose = any(is_function(atom) and not unknowns_of(atom) and atom not in own for atom in poly.atoms)
    if not is_loose and (found := attempt()):
        return found
    more = [theorem for theorem in _about_functions(scope, poly, facts) if theorem and not theorem.poly.lone_atom]
    facts += more
    return attempt() if more or is_loose else None


def briefly(scope: Scope, goal: Goal) -> Theorem | None:
    return _search(scope, goal, BUDGETS[min(goal.level, len(BUDGETS) - 1)])


def at_length(scope: Scope, goal: Goal) -> Theorem | None:
    """A long search, for a goal with no exp or log."""
    if is_transcendental(goal.poly) or not scope.first_time("at length", goal.poly, goal.strict):
        return None
    return _search(scope, goal, scope.fuel.left * (1 if varying(goal.poly, "root") else 4) // 5)
