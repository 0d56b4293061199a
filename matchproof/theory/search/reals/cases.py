"""Steps of logic: the signs of factors, cases, and contraposition."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, product
from matchproof.theory.library import elementary, inference
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.reals import points
from matchproof.theory.search.reals.functions import (
    atoms_in,
    is_function,
    is_transcendental,
    unknowns,
)
from matchproof.theory.search.reals.scope import Goal, Scope, by_cases, first

MAX_ASSUMPTIONS = 10
BOUNDARY_BUDGET = 700
# The most factors in a term of a difference of squares.
MAX_SQUARED = 4


def by_factors(scope: Scope, goal: Goal) -> Theorem | None:
    """Proves the sign of each factor, in cases if one of them changes sign."""
    unit, found = factors(goal.poly)
    found.sort(key=lambda item: (item[0].depth, len(item[0].terms)))
    for factor, k in found:
        if k % 2 and not scope.points.sign(factor):
            is_split = goal.level and scope.assumptions < MAX_ASSUMPTIONS and not scope.points.allow(factor)
            return scope.by_sign(factor, goal) if is_split else None
    proofs = []
    for factor, k in found:
        if k % 2:
            side = scope.points.sign(factor)
            if (sign := scope.prove(goal.about(factor * side))) is None:
                return None
            proofs += [sign] * k
            unit *= side
        elif not goal.strict:
            proofs.append(inference.gram(factor ** (k // 2)))
        elif nonzero := scope.nonzero(factor):
            proofs += [elementary.square_of_nonzero(factor, nonzero)] * (k // 2)
        else:
            return None
    return inference.scaled(unit, elementary.product(proofs)) if unit > 0 else None


def by_difference_of_squares(scope: Scope, goal: Goal) -> Theorem | None:
    """Proves x² ≥ y², where only y has exp or log, from −|x| ≤ y ≤ |x| on each side of x = 0."""
    if goal.strict or not is_transcendental(goal.poly) or max(len(s) for s, _ in goal.poly.terms) > MAX_SQUARED:
        return None
    unit, found = factors(goal.poly)
    if [k for _, k in found] != [1, 1]:
        return None
    (p, _), (q, _) = found
    own = next((m for m in p.terms if m in q.terms and is_transcendental(product(m[0]))), None)
    if own is None or is_transcendental(x := p - q * (ratio := p.terms[own] / q.terms[own])) or unit * ratio > 0:
        return None
    if not (side := scope.points.sign(x)):
        return scope.by_sign(x, goal) if scope.assumptions < MAX_ASSUMPTIONS else None
    one = scope.prove(goal.about(p * side))
    other = one and scope.prove(goal.about(q * (-ratio * side)))
    return inference.scaled(-unit / ratio, inference.times(one, other)) if one and other else None


def _in_each_case(scope: Scope, goal: Goal, cases: Theorem) -> Theorem | None:
    def prove(case: Atom) -> Theorem | None:
        return scope.rebuilt(goal.poly, [rules.assume(case)], {}, scope.points.meeting([case])).prove(goal)

    return by_cases(cases, goal.proposition, prove) if scope.assumptions < MAX_ASSUMPTIONS else None


def _settling(scope: Scope, goal: Goal, polys: list[Poly]) -> Theorem | None:
    atom = min((atom for poly in polys for atom in atoms_in(poly) if atom in scope.unsettled), default=None)
    cases = atom and scope.unsettled[atom]
    if (
        not cases
        or any(p in scope.known for p in cases.conclusion.args)
        or not scope.first_time(cases.conclusion, goal)
    ):
        return None
    return _in_each_case(scope, goal, cases)


def by_branches(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes each branch of a maximum in the goal, or the cases that an argument is zero and that it is not."""
    return _settling(scope, goal, [goal.poly])


def by_known_cases(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes each branch of a maximum in a fact, or each alternative of a known disjunction."""
    own = unknowns(goal.poly)
    if found := _settling(scope, goal, [t.poly for t in scope.facts if own & unknowns(t.poly)]):
        return found
    choice = next((t for t in scope.choices if t.conclusion.free & goal.poly.free), None)
    return choice and _in_each_case(scope, goal, choice)


def by_boundary(scope: Scope, goal: Goal) -> Theorem | None:
    """Proves a strict goal where a weak bound on its unknowns is strict, and where it is met."""
    weak = (t.poly for t in scope.facts if t.conclusion.op == "psd" and unknowns(t.poly) <= unknowns(goal.poly))
    bound = next((p for p in weak if f.pd(p) not in scope.known and f.psd(-p) not in scope.known), None)
    if bound is None or not goal.strict or not scope.edges.count or scope.assumptions >= MAX_ASSUMPTIONS:
        return None
    return scope.fuel.try_with(BOUNDARY_BUDGET, scope.by_sign, -bound, Goal(goal.poly, True, 0))


def by_contraposition(scope: Scope, goal: Goal) -> Theorem | None:
    """Denies the goal, and proves the opposite of a fact that is not linear."""
    wrong, own = (f.psd if goal.strict else f.pd)(-goal.poly), unknowns(goal.poly)
    if goal.level < 2 or scope.assumptions:
        return None

    def attempt(theorem: Theorem) -> Theorem | None:
        kept = [t for t in scope.facts if not theorem.hypotheses <= t.hypotheses]
        scope.fuel.burn(60)
        inner = scope.branch(kept, [rules.assume(wrong)], points.draw([*(t.conclusion for t in kept), wrong]))
        inner.assumptions += 1
        opposite = inner.prove(Goal(-theorem.poly, not inference.is_strict(theorem), goal.level - 1))
        return opposite and inference.refuting_by_sum(wrong, opposite, theorem)

    facts = (t for t in scope.facts if t.conclusion.op != "zero" and t.hypotheses and own & unknowns(t.poly))
    curved = [t for t in facts if any(len(s) > 1 or any(map(is_function, s)) for s, _ in t.poly.terms)]
    return first(scope.fuel.try_with_half(attempt, theorem) for theorem in curved[::-1][:2])
