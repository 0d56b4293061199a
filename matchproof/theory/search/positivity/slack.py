"""Proves a scalar polynomial non-negative by changing variables until no known inequality is needed.

After each change the polynomial is factored, and each factor is read off or written as a sum of squares.
"""

from __future__ import annotations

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
from matchproof.theory.kernel.terms import Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.rationals import to_fraction
from matchproof.theory.search import signs
from matchproof.theory.search.algebra.factoring import in_ring
from matchproof.theory.search.context import Context
from matchproof.theory.search.positivity import orthant
from matchproof.theory.search.positivity.substitutions import LazyTheorem, Variables, substitutions

MAX_SUBSTITUTIONS = 6
MAX_NODES = 150
MAX_TERMS = 400
MAX_ATOMS = 16
SAMPLES = 24


class _Refuted(Exception):
    """The goal does not follow from the facts."""


@dataclass(frozen=True)
class _Node:
    """`back` turns a proof of this goal into one of the first."""

    variables: Variables
    goal: Any
    facts: list[LazyTheorem]
    depth: int
    back: Callable[[LazyTheorem], LazyTheorem]

    @property
    def cost(self) -> float:
        """Few facts left to use, and few negative terms, are signs of progress."""
        inside = [k > 0 for k in self.goal.degrees()]
        bearing = sum(
            any(k > 0 and used for k, used in zip(fact.poly.degrees(), inside, strict=True)) for fact in self.facts
        )
        negative = sum(c < 0 for c in self.goal.coeffs()) / max(len(self.goal), 1)
        return bearing + 0.3 * len(self.facts) + 0.8 * self.depth + 3 * negative + len(self.goal) / 40


class _Search:
    def __init__(self, known: Context, strict: bool, width: int) -> None:
        self.fuel, self.strict = known.fuel, strict
        choose = random.Random(0).choice
        levels = [fmpq(a, b) for a in (1, 2, 3, 7, 30) for b in (1, 4, 25)]
        self.samples = [[(choose(levels), choose((1, -1))) for _ in range(width)] for _ in range(SAMPLES)]
        self.failed: set[str] = set()

    def _negative_at(self, variables: Variables, poly: Any) -> list[list[Any]]:
        points = (
            [x if sign else x * side for (x, side), sign in zip(s, variables.signs, strict=True)] for s in self.samples
        )
        return [point for point in points if poly(*point) < 0]

    def run(self, variables: Variables, goal: Any, facts: list[LazyTheorem]) -> Theorem | None:
        """Best first. Raises _Refuted where a sample meets the facts and not the goal."""
        queue, tick, seen = list[tuple[float, int, _Node]](), count(), set[str]()
        waiting: Iterable[_Node] = [_Node(variables, goal, facts, 0, lambda found: found)]
        while True:
            for node in waiting:
                self.fuel.burn(15 + len(node.goal) // 4 + 3 * len(node.facts))
                key = f"{node.goal} {sorted(str(fact.poly) for fact in node.facts)} {node.variables.relations}"
                if key in seen or len(node.goal) > MAX_TERMS:
                    continue
                seen.add(key)
                found = self._at_once(node) or (
                    self._by_factors(node := self._factored(node)) if node.goal != 0 else None
                )
                if found:
                    return node.back(found).theorem
                if node.depth < MAX_SUBSTITUTIONS:
                    heapq.heappush(queue, (node.cost, next(tick), node))
            if not queue or len(seen) > MAX_NODES:
                return None
            waiting = self._children(heapq.heappop(queue)[2])

    def _children(self, node: _Node) -> Iterator[_Node]:
        for step in substitutions(
            node.variables, node.goal, node.facts, len(node.variables.signs) - MAX_SUBSTITUTIONS + node.depth
        ):
            image, back = step.goal(node.goal)
            facts = _informative(step.new, map(step.forth, step.facts))
            yield _Node(step.new, image, facts, node.depth + 1, partial(_composed, node.back, back))

    def _at_once(self, node: _Node) -> LazyTheorem | None:
        """The goal is evident, or a fact is evidently false."""
        variables = node.variables
        for known in (side for fact in node.facts for side in fact.inequalities()):
            if opposite := variables.evident(-known.poly, strict=known.relation == "psd"):
                return self._absurdly(variables, node.goal, variables.added([known, opposite]))
        return variables.evident(node.goal, strict=self.strict)

    def _absurdly(self, variables: Variables, goal: Any, below_zero: LazyTheorem) -> LazyTheorem:
        def prove() -> Theorem:
            return rules.tautology(pd(variables.term(goal)), [inference.contradiction(below_zero.theorem)])

        return LazyTheorem(goal, "pd", prove)

    def _factored(self, node: _Node) -> _Node:
        """Without the factors whose sign is evident."""
        variables = node.variables
        settled, rest = variables.number(1), node.goal
        for factor, k in rest.factor()[1]:
            sign = variables.evident(factor, strict=self.strict) or variables.evident(-factor, strict=self.strict)
            for part in [sign] * k if sign else [] if self.strict else [variables.square(factor)] * (k // 2):
                settled, rest = settled * part, rest / part.poly
        return replace(node, goal=rest, back=partial(_composed, node.back, settled.__mul__))

    def _by_factors(self, node: _Node) -> LazyTheorem | None:
        variables, goal = node.variables, node.goal
        wrong = self._negative_at(variables, goal)
        if any(all(k.relation != "zero" and k.poly(*point) > 0 for k in node.facts) for point in wrong):
            raise _Refuted
        if wrong or (key := f"{goal} {variables.relations}") in self.failed:
            return None
        self.failed.add(key)
        found = variables.evident(goal, strict=self.strict) or self._squares(variables, goal)
        return found or (self._after_a_multiplier(variables, goal) if len(self.failed) <= 2 else None)

    def _after_a_multiplier(self, variables: Variables, goal: Any) -> LazyTheorem | None:
        """As in Pólya's and Reznick's theorems, a positive factor can make a sum of squares."""
        used = [
            (x, sign)
            for x, sign, k in zip(variables.ring.gens(), variables.signs, goal.degrees(), strict=True)
            if k > 0
        ]
        whole = sum(x if sign else x * x for x, sign in used)
        positive = variables.evident(whole, strict=True) or variables.evident(whole + 1, strict=True)
        found = positive and self._squares(variables, positive.poly * goal)
        if not (positive and found):
            return None
        return LazyTheorem(
            goal, found.relation, lambda: inference.divided(found.theorem, positive.theorem, variables.term(goal))
        )

    def _squares(self, variables: Variables, goal: Any) -> LazyTheorem | None:
        signed = [sign is not None for sign in variables.signs]
        terms = {tuple(map(int, powers)): to_fraction(c) for powers, c in goal.terms()}
        strict = [powers for powers in terms if variables.is_strict(powers)] if self.strict else None
        found = orthant.squares(terms, signed, strict, self.fuel)

        def known(weight: Fraction, powers: orthant.Powers, half: dict[orthant.Powers, Fraction]) -> LazyTheorem:
            whole = variables.number(fmpq(weight.numerator, weight.denominator)) * variables.monomial(powers)
            polynomial = variables.ring.from_dict({p: fmpq(c.numerator, c.denominator) for p, c in half.items()})
            return whole * variables.square(polynomial) if half else whole

        return variables.added([known(*square) for square in found]) if found else None


def _composed(
    outer: Callable[[LazyTheorem], LazyTheorem], inner: Callable[[LazyTheorem], LazyTheorem], found: LazyTheorem
) -> LazyTheorem:
    return outer(inner(found))


def _informative(variables: Variables, facts: Iterable[LazyTheorem]) -> list[LazyTheorem]:
    """Without repeats, and without those that the signs of the variables already give."""
    distinct = {str(k.poly): k for k in sorted(facts, key=lambda k: ("psd", "pd", "zero").index(k.relation))}
    return [
        k
        for k in distinct.values()
        if (k.poly != 0 if k.relation == "zero" else not variables.evident(k.poly, strict=k.relation == "pd"))
    ]


def prove(known: Context, goal: Poly, theorems: Sequence[Theorem], *, strict: bool) -> Theorem | None:
    """The goal and the theorems are scalar, and each atom is taken as an unknown of its own."""
    atoms, chosen = list(goal.atoms), list[Theorem]()
    for _ in range(2):
        for theorem in sorted(theorems, key=lambda t: len(t.poly.terms)):
            new = [atom for atom in theorem.poly.atoms if atom not in atoms]
            if theorem not in chosen and len(new) < len(theorem.poly.atoms) and len(atoms + new) <= MAX_ATOMS:
                atoms, chosen = atoms + new, [*chosen, theorem]
    ring, convert = in_ring(atoms, MAX_SUBSTITUTIONS)

    def given(theorem: Theorem) -> LazyTheorem:
        return LazyTheorem(convert(theorem.poly), theorem.conclusion.op, lambda: theorem)

    own = [signs.of_atom(known, atom) for atom in atoms]
    meaning = [*((lambda atom=atom: atom.poly) for atom in atoms), *[lambda: scalar(0)] * MAX_SUBSTITUTIONS]
    variables = Variables(
        ring, tuple(meaning), (*(given(sign) if sign else None for sign in own), *[None] * MAX_SUBSTITUTIONS)
    )
    facts = _informative(variables, map(given, chosen))
    wrong = (psd if strict else pd)(-goal)
    with suppress(_Refuted):
        if found := _Search(known, strict, len(meaning)).run(variables, convert(goal), facts):
            return found
        # The opposite of the goal is one more fact to change variables by.
        is_unsigned = any(atom.op == "var" and sign is None for atom, sign in zip(goal.atoms, own, strict=False))
        if facts and (is_unsigned or any(t.conclusion.op == "zero" and t in known.assumed for t in known.equations)):
            facts = [given(rules.assume(wrong)), *facts]
            if found := _Search(known, True, len(meaning)).run(variables, ring.constant(-1), facts):
                return inference.refuting_by_sum(wrong, found, inference.identity(1))
    return None
