"""The search: it brings a goal to its numerator, and tries each step that the goal's level pays for."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import elementary, inference
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.reals import (
    cases,
    elimination,
    enclosures,
    facts,
    homogeneous,
    logarithms,
    means,
    polynomials,
    quotients,
    radicals,
    separable,
    slopes,
    tangents,
    values,
    variables,
)
from matchproof.theory.search.reals.functions import atoms_in, is_transcendental, unknowns
from matchproof.theory.search.reals.points import FEW, Points, draw
from matchproof.theory.search.reals.scope import Goal, Scope, first

Step = Callable[[Scope, Goal], Theorem | None]

MAX_OPEN_GOALS = 40
DRAW_FUEL = 60

# The steps that need a goal as it was stated, before its denominators are cleared.
STATED: tuple[Step, ...] = (
    cases.by_difference_of_squares,
    separable.by_tangent_lines,
    radicals.by_tangents,
    elimination.without_a_term,
)
POLYNOMIAL: tuple[Step, ...] = (polynomials.by_sums, elimination.by_rounding, cases.by_boundary, polynomials.briefly)
# The steps at level 0; for a product; and for any other goal, with and without exp or log.
READING: tuple[Step, ...] = (logarithms.by_exp, logarithms.by_log, *POLYNOMIAL)
PRODUCT: tuple[Step, ...] = (cases.by_factors, *POLYNOMIAL, elimination.by_an_equation, cases.by_branches)
ALGEBRAIC: tuple[Step, ...] = (
    radicals.by_last_powers,
    cases.by_branches,
    *POLYNOMIAL,
    elimination.to_fewer_unknowns,
    means.by_means,
    homogeneous.by_homogenising,
    variables.without_roots,
    radicals.by_powers,
    polynomials.at_length,
    elimination.by_an_equation,
    cases.by_known_cases,
    elimination.by_a_fact,
    cases.by_contraposition,
)
TRANSCENDENTAL: tuple[Step, ...] = (
    separable.by_tangent_lines,
    elimination.by_an_equation,
    cases.by_branches,
    logarithms.by_exp,
    elimination.to_fewer_unknowns,
    radicals.by_last_powers,
    *POLYNOMIAL,
    tangents.by_tangents,
    logarithms.by_log,
    variables.without_roots,
    elimination.by_a_fact,
    variables.to_one_unknown,
    slopes.by_slope,
    radicals.by_powers,
    logarithms.by_any_log,
    variables.from_infinity,
    cases.by_known_cases,
    cases.by_contraposition,
)


class Search(Scope):
    def __init__(self, fuel: Fuel, points: Points) -> None:
        super().__init__(fuel, points)
        self._open: tuple[Goal, ...] = ()
        self._children: dict[tuple[Atom, ...], Search] = {}

    @staticmethod
    def of(fuel: Fuel, theorems: Sequence[Theorem], goal: Poly) -> Scope:
        """The scope that knows these relations and disjunctions."""
        fuel.burn(DRAW_FUEL + 5 * len(theorems))
        points = draw([theorem.conclusion for theorem in theorems])
        found = Search(fuel, points).rebuilt(goal, theorems, {}, points)
        found.assumptions = 0
        return found

    def value(self, atom: Atom) -> Theorem | None:
        return values.value(self, atom)

    def _copy(self) -> "Search":
        child = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict):
                setattr(child, name, copy(value))
        child.tried, child.failures, child._children, child._open = set(), {}, {}, ()
        return child

    def _with_enough_points(self) -> "Search":
        if self.points.count < FEW and f.FALSE not in self.known:
            self.fuel.burn(DRAW_FUEL + 5 * len(self.facts))
            drawn = draw([theorem.conclusion for theorem in (*self.facts, *self.choices)])
            self.points, self.failures = max(self.points, drawn, key=lambda each: each.count), {}
        return self

    def assuming(self, *hypotheses: Atom) -> Scope:
        if hypotheses not in self._children:
            child = self._copy()
            child.points, child.assumptions = self.points.meeting(hypotheses), self.assumptions + 1
            facts.learn_all(child, map(rules.assume, hypotheses))
            self._children[hypotheses] = child._with_enough_points()
        return self._children[hypotheses]

    def branch(self, kept: Sequence[Theorem], more: Sequence[Theorem], points: Points) -> Scope:
        child = self._copy()
        child.facts, child.points, child.variables = list(kept), points, self.variables + 1
        for theorem in more:
            facts.learn(child, theorem)
        return child

    def rebuilt(
        self, goal: Poly, more: Sequence[Theorem], definitions: Mapping[Atom, Theorem], points: Points
    ) -> Scope:
        units = dict(self.units)
        for _ in range(3):
            child = Search(self.fuel, points)
            child.known, child.definitions = dict(self.known), {**self.definitions, **definitions}
            child.variables, child.assumptions = self.variables + len(definitions), self.assumptions + 1
            child.units, child.finest = units, dict(units)
            facts.learn_all(child, [*self.facts, *self.denials, *self.choices, *more])
            quotients.quotient(child._with_enough_points(), goal)
            if child.finest == child.units:
                break
            units, points = child.finest, child.points
        return child

    def prove(self, goal: Goal) -> Theorem | None:
        if found := self._known(goal):
            return found
        self.fuel.burn(3)
        if goal.level and (found := first(step(self, goal) for step in STATED)):
            return found
        whole = quotients.quotient(self, goal.poly, signed=True)
        content = whole.top.content
        top = whole.top * (1 / content)
        self.denominators.setdefault(top, whole.bottom)
        if (found := self._numerator(goal.about(top))) is None:
            return None
        if found.poly != goal.poly:
            self.fuel.burn(5 + 2 * len(whole.bottom) + len(whole.top.terms) * (1 + len(whole.bottom)))
            scale = inference.scaled(content, whole.scale(self))
            found = inference.plus_zeros(inference.times(scale, found), whole.multiples)
            self.known[found.conclusion] = found
        return found

    def _known(self, goal: Goal) -> Theorem | None:
        if absurd := self.known.get(f.FALSE):
            return rules.tautology(f.pd(goal.poly), [absurd])
        return self.known.get(f.pd(goal.poly)) or self.known.get(goal.proposition)

    def _numerator(self, goal: Goal) -> Theorem | None:
        poly, key = goal.poly, (goal.poly, goal.strict)
        if found := facts.evident(self, poly, strict=goal.strict):
            return found
        is_empty = goal.level and not self.points.count
        if is_empty and (absurd := polynomials.briefly(self, Goal(-elementary.ONE, False, 1))):
            self.known[f.FALSE] = inference.contradiction(inference.added([absurd, elementary.number(1)]))
            return self._known(goal)
        if self.failures.get(key, -1) >= goal.level or any(
            each.poly == poly and each.strict <= goal.strict for each in self._open
        ):
            return None
        self.fuel.burn(4 + len(poly.terms) // 4)
        if not poly.terms or not self.points.allow(poly) or len(self._open) > MAX_OPEN_GOALS:
            return None
        if goal.strict and self.edges.count and self.edges.vanish(poly):
            return None
        before, self._open = self._open, (*self._open, goal)
        try:
            found = self._by_steps(goal)
        finally:
            self._open = before
        if found and (inference.is_strict(found) or not goal.strict):
            self.known[found.conclusion] = found
            return found
        self.failures[key] = goal.level
        return None

    def _by_steps(self, goal: Goal) -> Theorem | None:
        poly = goal.poly
        if not unknowns(poly) and (floor := enclosures.positive(poly, {}, self.fuel)):
            self.fuel.burn(60 * len(atoms_in(poly)))
            return floor.theorem
        if goal.strict and (nonzero := self.known.get(f.negation(f.zero(poly)))):
            weak = self.prove(Goal(poly, False, goal.level))
            return weak and inference.by_trichotomy(goal.proposition, poly, weak, nonzero)
        self.fuel.burn(3 + len(poly.terms) // 4)
        steps = TRANSCENDENTAL if is_transcendental(poly) else ALGEBRAIC
        if sum(k for _, k in factors(poly)[1]) > 1:
            steps = PRODUCT if goal.level else (cases.by_factors, *POLYNOMIAL)
        elif not goal.level:
            steps = READING
        return first(step(self, goal) for step in steps)
