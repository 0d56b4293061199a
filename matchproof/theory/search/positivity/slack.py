"""Proves a scalar polynomial non-negative by changing variables until no known inequality is needed.

After each change the polynomial is factored, and each factor is read off or written as a sum of squares.
"""

import heapq
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import count
from typing import Any

from flint import fmpq

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.functions import pd, psd
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.rationals import to_flint, to_fraction
from matchproof.theory.search import signs
from matchproof.theory.search.algebra.factoring import in_ring
from matchproof.theory.search.context import Context
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import orthant, subdivision
from matchproof.theory.search.positivity.substitutions import Chart, LazyTheorem, substitutions

MAX_SUBSTITUTIONS = 6
MAX_NODES = 150
MAX_TERMS = 900
# Up to this degree a sum of squares is the shorter proof, and the orthant is not cut.
MAX_SMALL_DEGREE = 4
MAX_ATOMS = 16
SAMPLES = 24

# Turns a proof of a transformed goal into one of the goal.
Back = Callable[[LazyTheorem], LazyTheorem]


class _Refuted(Exception):
    """The goal does not follow from the facts."""


@dataclass(frozen=True)
class _Node:
    """A goal after some substitutions, with the facts that are left."""

    chart: Chart
    goal: Any
    facts: list[LazyTheorem]
    depth: int
    back: Back

    @property
    def cost(self) -> float:
        """How late to expand the node. Few facts left to use, and few negative terms, are signs of progress."""
        inside = [k > 0 for k in self.goal.degrees()]
        bearing = sum(
            any(k > 0 and used for k, used in zip(fact.poly.degrees(), inside, strict=True)) for fact in self.facts
        )
        negative = sum(c < 0 for c in self.goal.coeffs()) / max(len(self.goal), 1)
        return bearing + 0.3 * len(self.facts) + 0.8 * self.depth + 3 * negative + len(self.goal) / 40


class _Search:
    def __init__(self, fuel: Fuel, strict: bool, width: int) -> None:
        self.fuel, self.strict = fuel, strict
        choose = random.Random(0).choice
        levels = [fmpq(a, b) for a in (1, 2, 3, 7, 30) for b in (1, 4, 25)]
        self.samples = [[(choose(levels), choose((1, -1))) for _ in range(width)] for _ in range(SAMPLES)]
        self.failed: set[str] = set()

    def _negative_at(self, chart: Chart, poly: Any) -> list[list[Any]]:
        points = (
            [x if sign else x * side for (x, side), sign in zip(s, chart.signs, strict=True)] for s in self.samples
        )
        return [point for point in points if poly(*point) < 0]

    def run(self, chart: Chart, goal: Any, facts: list[LazyTheorem]) -> Theorem | None:
        """A proof by best-first search. Raises _Refuted where a sample meets the facts and not the goal."""
        queue, tick, seen = list[tuple[float, int, _Node]](), count(), set[str]()
        waiting: Iterable[_Node] = [_Node(chart, goal, facts, 0, lambda found: found)]
        while True:
            for node in waiting:
                self.fuel.burn(15 + len(node.goal) // 4 + 3 * len(node.facts))
                key = f"{node.goal} {sorted(str(fact.poly) for fact in node.facts)} {node.chart.relations}"
                if key in seen or len(node.goal) > MAX_TERMS:
                    continue
                seen.add(key)
                if not (found := self._at_once(node)) and node.goal != 0:
                    found = self._by_squares(node := self._factored(node))
                if found:
                    return node.back(found).theorem
                if node.depth < MAX_SUBSTITUTIONS:
                    heapq.heappush(queue, (node.cost, next(tick), node))
            if not queue or len(seen) > MAX_NODES:
                return None
            waiting = self._children(heapq.heappop(queue)[2])

    def _children(self, node: _Node) -> Iterator[_Node]:
        spare = len(node.chart.signs) - MAX_SUBSTITUTIONS + node.depth
        for step in substitutions(node.chart, node.goal, node.facts, spare):
            image, back = step.goal(node.goal)
            facts = _informative(step.new, map(step.forth, step.facts))
            yield _Node(step.new, image, facts, node.depth + 1, partial(_composed, node.back, back))

    def _at_once(self, node: _Node) -> LazyTheorem | None:
        """The goal, if it is evident or a fact is evidently false."""
        chart = node.chart
        for known in (side for fact in node.facts for side in fact.inequalities()):
            if opposite := chart.evident(-known.poly, strict=known.relation == "psd"):
                return self._from_absurdity(chart, node.goal, chart.added([known, opposite]))
        return chart.evident(node.goal, strict=self.strict)

    def _from_absurdity(self, chart: Chart, goal: Any, below_zero: LazyTheorem) -> LazyTheorem:
        def prove() -> Theorem:
            return rules.tautology(pd(chart.term(goal)), [inference.contradiction(below_zero.theorem)])

        return LazyTheorem(goal, "pd", prove)

    def _factored(self, node: _Node) -> _Node:
        """The node without those factors of its goal whose sign is evident."""
        chart = node.chart
        settled, rest = chart.number(1), node.goal
        for factor, k in rest.factor()[1]:
            sign = chart.evident(factor, strict=self.strict) or chart.evident(-factor, strict=self.strict)
            for part in [sign] * k if sign else [] if self.strict else [chart.square(factor)] * (k // 2):
                settled, rest = settled * part, rest / part.poly
        return replace(node, goal=rest, back=partial(_composed, node.back, settled.__mul__))

    def _by_squares(self, node: _Node) -> LazyTheorem | None:
        chart, goal = node.chart, node.goal
        wrong = self._negative_at(chart, goal)
        if any(all(k.relation != "zero" and k.poly(*point) > 0 for k in node.facts) for point in wrong):
            raise _Refuted
        if wrong or (key := f"{goal} {chart.relations}") in self.failed:
            return None
        self.failed.add(key)
        found = chart.evident(goal, strict=self.strict) or self._by_cuts(chart, goal) or self._squares(chart, goal)
        return found or (self._after_a_multiplier(chart, goal) if len(self.failed) <= 2 else None)

    def _by_cuts(self, chart: Chart, goal: Any) -> LazyTheorem | None:
        if goal.total_degree() <= MAX_SMALL_DEGREE and sum(k > 0 for k in goal.degrees()) > 1:
            return None
        return self.fuel.try_with(
            self.fuel.left * 3 // 4, subdivision.prove, chart, goal, self.fuel, strict=self.strict
        )

    def _after_a_multiplier(self, chart: Chart, goal: Any) -> LazyTheorem | None:
        """The goal, from a sum of squares for a positive multiple of it, as in Pólya's and Reznick's theorems."""
        used = [(x, sign) for x, sign, k in zip(chart.ring.gens(), chart.signs, goal.degrees(), strict=True) if k > 0]
        whole = sum(x if sign else x * x for x, sign in used)
        positive = chart.evident(whole, strict=True) or chart.evident(whole + 1, strict=True)
        found = positive and self._squares(chart, positive.poly * goal)
        if not (positive and found):
            return None
        return LazyTheorem(
            goal, found.relation, lambda: inference.divided(found.theorem, positive.theorem, chart.term(goal))
        )

    def _squares(self, chart: Chart, goal: Any) -> LazyTheorem | None:
        signed = [sign is not None for sign in chart.signs]
        terms = {tuple(map(int, powers)): to_fraction(c) for powers, c in goal.terms()}
        strict = [powers for powers in terms if chart.is_strict(powers)] if self.strict else None
        found = orthant.squares(terms, signed, strict, self.fuel)

        def known(weight: Fraction, powers: orthant.Powers, half: dict[orthant.Powers, Fraction]) -> LazyTheorem:
            whole = chart.number(to_flint(weight)) * chart.monomial(powers)
            polynomial = chart.ring.from_dict({p: to_flint(c) for p, c in half.items()})
            return whole * chart.square(polynomial) if half else whole

        return chart.added([known(*square) for square in found]) if found else None


def _composed(outer: Back, inner: Back, found: LazyTheorem) -> LazyTheorem:
    return outer(inner(found))


def _informative(chart: Chart, facts: Iterable[LazyTheorem]) -> list[LazyTheorem]:
    """The facts without repeats, and without those that the signs of the variables already give."""
    distinct = {str(k.poly): k for k in sorted(facts, key=lambda k: ("psd", "pd", "zero").index(k.relation))}
    return [
        k
        for k in distinct.values()
        if (k.poly != 0 if k.relation == "zero" else not chart.evident(k.poly, strict=k.relation == "pd"))
    ]


def prove(context: Context, goal: Poly, theorems: Sequence[Theorem], *, strict: bool) -> Theorem | None:
    """goal ≥ 0 or > 0 from scalar theorems, with each atom taken as an unknown of its own."""
    is_unsigned = any(atom.op == "var" and signs.of_atom(context, atom) is None for atom in goal.atoms)
    denying = is_unsigned or any(t.conclusion.op == "zero" and t in context.assumed for t in context.equations)
    return search(context.fuel, goal, theorems, partial(signs.of_atom, context), strict=strict, denying=denying)


def search(
    fuel: Fuel,
    goal: Poly,
    theorems: Sequence[Theorem],
    sign_of: Callable[[Atom], Theorem | None],
    *,
    strict: bool,
    denying: bool,
) -> Theorem | None:
    """The same, given the signs of the atoms. If `denying`, it then seeks a contradiction in the goal's opposite."""
    atoms, chosen = list(goal.atoms), list[Theorem]()
    for _ in range(2):
        for theorem in sorted(theorems, key=lambda t: len(t.poly.terms)):
            new = [atom for atom in theorem.poly.atoms if atom not in atoms]
            is_joined = len(new) < len(theorem.poly.atoms) or not goal.atoms
            if theorem not in chosen and is_joined and len(atoms + new) <= MAX_ATOMS:
                atoms, chosen = atoms + new, [*chosen, theorem]
    ring, convert = in_ring(atoms, MAX_SUBSTITUTIONS)

    def given(theorem: Theorem) -> LazyTheorem:
        return LazyTheorem(convert(theorem.poly), theorem.conclusion.op, lambda: theorem)

    own = [sign_of(atom) for atom in atoms]
    meaning = [*((lambda atom=atom: atom.poly) for atom in atoms), *[lambda: scalar(0)] * MAX_SUBSTITUTIONS]
    chart = Chart(ring, tuple(meaning), (*(given(sign) if sign else None for sign in own), *[None] * MAX_SUBSTITUTIONS))
    facts = _informative(chart, map(given, chosen))
    wrong = (psd if strict else pd)(-goal)
    with suppress(_Refuted):
        if found := _Search(fuel, strict, len(meaning)).run(chart, convert(goal), facts):
            return found
        # The opposite of the goal is one more fact to change variables by.
        if facts and denying:
            facts = [given(rules.assume(wrong)), *facts]
            if found := _Search(fuel, True, len(meaning)).run(chart, ring.constant(-1), facts):
                return inference.refuting_by_sum(wrong, found, inference.identity(1))
    return None
