"""Steps that take something known off a goal: an equation, a multiple of a fact, a spare term, or a rounding error."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from math import isfinite

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, product, scalar, total
from matchproof.theory.library import inference
from matchproof.theory.library.inference import added, multiple, times
from matchproof.theory.rationals import simplest
from matchproof.theory.search.algebra.factoring import Ring
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.reals import enclosures
from matchproof.theory.search.reals.functions import (
    atoms_in,
    grouped,
    is_function,
    is_transcendental,
    linear_in,
    unknowns,
    unknowns_of,
)
from matchproof.theory.search.reals.scope import Goal, Scope, first
from matchproof.theory.sizes import SCALAR

MAX_FACTS = 4


def by_an_equation(scope: Scope, goal: Goal) -> Theorem | None:
    """Solves a known equation for an unknown, by choice one that stands in few functions."""
    atoms, options = atoms_in(goal.poly), []
    for equation in (t for t in scope.facts if t.conclusion.op == "zero" and unknowns(t.poly) & unknowns(goal.poly)):
        for x in sorted(unknowns(equation.poly), reverse=True):
            if line := linear_in(equation.poly, x):
                nested = sum(x in unknowns_of(atom) for atom in atoms if is_function(atom))
                options.append(((len(line[0].terms), nested, len(line[0].atoms), x not in atoms), x, line[0], equation))
    for _, x, slope, equation in sorted(options, key=lambda option: option[0]):
        scope.prove(Goal(slope * scope.points.sign(slope), True, 1))
        if nonzero := scope.nonzero(slope):
            cancels = rules.fact("inverse", [slope], [nonzero])
            solved = rules.combine([multiple(equation, f.inverse(slope)), multiple(cancels, -x.poly)])
            return scope.rebuilt(goal.poly, [], {x: solved}, scope.points).prove(goal)
    return None


def _combinations(scope: Scope, poly: Poly, *, fewer: bool) -> Iterator[tuple[Theorem, Poly, Poly]]:
    """(fact, c, b) with c·poly − b·fact lacking an atom, or if `fewer` an unknown, where all three seem to hold."""
    facts = [theorem for theorem in scope.facts if theorem.conclusion.op != "zero" and len(theorem.poly.terms) > 1]
    for atom in (atom for atom in reversed(poly.atoms) if unknowns_of(atom)):
        k, own = max(by_power(poly, atom).items())
        for theorem in (t for t in facts if atom in t.poly.atoms):
            j, other = max(by_power(theorem.poly, atom).items())
            if j != k or not (side := scope.points.sign(own)) or scope.points.sign(other) != side:
                continue
            scope.fuel.burn(6 + len(poly.terms))
            ring = Ring(sorted({*own.atoms, *other.atoms, atom}))
            common = ring.of(own).gcd(ring.of(other))
            c, b = (ring.term(ring.of(each) / common) for each in (other, own))
            c, b = c * scope.points.sign(c), b * scope.points.sign(c)
            rest = poly * c - theorem.poly * b
            if c.terms and (unknowns(rest) < unknowns(poly)) == fewer and scope.points.allow(rest):
                yield theorem, c, b


def _less_a_fact(scope: Scope, goal: Goal, theorem: Theorem, c: Poly, b: Poly) -> Theorem | None:
    scale, weight = scope.positive(c), scope.positive(b) or scope.nonnegative(b)
    if not (scale and weight):
        return None
    used = times(weight, theorem)
    rest = scope.prove(Goal(goal.poly * c - used.poly, goal.strict > inference.is_strict(used), goal.level))
    return rest and inference.divided(added([rest, used]), scale, goal.poly)


def to_fewer_unknowns(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes off the multiple of a fact that cancels an unknown, as in Fourier and Motzkin's elimination."""
    options = islice(_combinations(scope, goal.poly, fewer=True), 2)
    return first(scope.fuel.try_with_half(_less_a_fact, scope, goal, *option) for option in options)


def by_a_fact(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes off the multiple of a fact that cancels any other atom."""
    guess, options = goal.about(goal.poly, guess=True), islice(_combinations(scope, goal.poly, fewer=False), MAX_FACTS)
    return first(scope.fuel.try_with_half(_less_a_fact, scope, guess, *option) for option in options)


def by_rounding(scope: Scope, goal: Goal) -> Theorem | None:
    """Rounds each irrational coefficient to a rational one, in the direction that makes the goal harder."""
    terms = [(product(key), c) for key, c in grouped(goal.poly, unknowns_of).items() if c.atoms]
    if not terms or not unknowns(goal.poly) or not all(sides := [scope.points.sign(term) for term, _ in terms]):
        return None
    values = [float(scope.points(c * side)[0]) for (_, c), side in zip(terms, sides, strict=True)]
    if not all(map(isfinite, values)):
        return None
    levels = [simplest(x - abs(x) / 2000, x - abs(x) / 5000) for x in map(Fraction, values)]
    gaps = [(term * side, c * side - scalar(x)) for (term, c), side, x in zip(terms, sides, levels, strict=True)]
    rest = goal.poly - total(SCALAR, (term * gap for term, gap in gaps))
    if not (scope.points.allow(rest) and scope.edges.allow(rest)):
        return None
    proofs = [scope.fuel.try_with_half(scope.prove, goal.about(rest))]
    for term, gap in gaps if proofs[0] else ():
        sign, floor = scope.nonnegative(term), enclosures.positive(gap, {}, scope.fuel, (6, 11))
        scope.fuel.burn(100 * len(gap.atoms))
        proofs.append(times(sign, floor.theorem) if sign and floor else None)
    return added(list(filter(None, proofs))) if all(proofs) else None


def without_a_term(scope: Scope, goal: Goal) -> Theorem | None:
    """Drops a positive term that a loose goal can spare. What is left may be tight, and so show where to start."""
    if goal.level < 2 or scope.variables or not is_transcendental(goal.poly):
        return None
    terms = (product(scalars) * c for (scalars, _), c in sorted(goal.poly.terms.items(), key=lambda t: len(t[0][0])))
    spare = (term for term in terms if scope.points.sign(term) > 0 and scope.points.allow(goal.poly - term))

    def attempt(term: Poly) -> Theorem | None:
        sign = scope.positive(term) or scope.nonnegative(term)
        rest = sign and scope.prove(Goal(goal.poly - term, goal.strict > inference.is_strict(sign), goal.level - 1))
        return sign and rest and added([sign, rest])

    return first(scope.fuel.try_with_half(attempt, term) for term in islice(spare, 2))
