"""Proves a relation between real variables by a new prover, after some steps that problems from spectra often need."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search import signs
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.fuel import Fuel, OutOfFuel
from matchproof.theory.search.spectra.decomposition import ratio

# The most work for one problem, without and with the thorough tactics.
QUICK, THOROUGH = 1_200, 7_000


def _by_dividing(prover: Context, goal: Atom) -> Theorem | None:
    """The goal where a non-negative factor t of a fact is zero, and where it is not and so can be cancelled.

    A form at a vector that may be zero gives such a fact, and so does an equation at a vector that may be orthogonal.
    """
    for theorem in [t for t in prover.assumed if len(t.poly.terms) > 1]:
        for atom in (a for a in theorem.poly.atoms if a.op == "var" and 0 not in by_power(theorem.poly, a)):
            t, rest = atom.poly, ratio(theorem.poly, atom.poly)
            sign, vanishes = prover.inequality(t), f.zero(t)
            if rest is None or (sign and inference.is_strict(sign)) or not (sign or theorem.conclusion.op == "zero"):
                continue
            nonzero, inner = rules.assume(f.negation(vanishes)), prover.assuming(f.negation(vanishes))
            if theorem.conclusion.op == "zero":
                inner.learn(rules.fact("cancel", [t, rest], [nonzero, theorem]))
            elif sign:
                inner.learn(positive := inference.by_trichotomy(f.pd(t), t, sign, nonzero))
                inner.learn(inference.divided(theorem, positive, rest))
            first = inner.prove_cheaply(goal, 2)
            if first and (second := prover.assuming(vanishes).prove_cheaply(goal, 2)):
                return rules.tautology(
                    goal, [rules.discharge(first, nonzero.conclusion), rules.discharge(second, vanishes)]
                )
    return None


def _at_upper_bounds(prover: Context, poly: Poly, depth: int = 3) -> Iterator[list[Theorem]]:
    """Ways to put a known upper bound for each variable that only lowers the goal. Each lists what that takes off."""
    for t in (atom for atom in poly.atoms if atom.op == "var" and depth):
        parts = by_power(poly, t)
        if max(parts) == 1 and (slope := signs.evident(prover, -parts[1], strict=False)):
            linear = (
                (theorem, by_power(theorem.poly, t)) for theorem in prover.assumed if theorem.conclusion.op != "zero"
            )
            bounds = [
                inference.scaled(Fraction(-1) / c, x)
                for x, own in linear
                if max(own, default=0) == 1 and (c := own[1].constant or 0) < 0
            ]
            for gap in (inference.times(slope, bound) for bound in bounds):
                yield from ([gap, *rest] for rest in _at_upper_bounds(prover, poly - gap.poly, depth - 1))
            if bounds:
                return
    yield []


def _by_squares(prover: Context, goal: Atom) -> Theorem | None:
    """X ≥ Y for two products with roots among their factors, from X² ≥ Y², in which there are none."""
    poly = goal.args[0]
    larger = Poly(poly.shape, {monomial: c for monomial, c in poly.terms.items() if c > 0})
    if goal.op == "zero" or len(poly.terms) != 2 or len(larger.terms) != 1 or "root" not in operators_in(poly):
        return None
    prover.learn_laws(poly.atoms, 1)
    sign, smaller = signs.evident(prover, larger, strict=False), larger - poly
    squares = sign and prover.prove_cheaply(inference.restated(goal, larger**2 - smaller**2), 2)
    return inference.from_powers(sign, smaller, 2, squares) if sign and squares else None


def _by_upper_bounds(prover: Context, goal: Atom) -> Theorem | None:
    """An inequality with roots, from the same at the upper bounds of its variables, where fewer facts are needed."""
    if goal.op == "zero" or all(atom.op != "root" for atom in all_atoms(goal)):
        return None
    for gaps in filter(None, islice(_at_upper_bounds(prover, goal.args[0]), 2)):
        weaker = inference.restated(goal, goal.args[0] - inference.added(gaps).poly)
        if found := _by_squares(prover, weaker) or prover.fuel.try_with_half(prover.prove, weaker, 2):
            return inference.added([found, *gaps])
    return None


def prove(
    context: Context, variables: list[Atom], hypotheses: list[Atom], goal: Atom, thorough: bool
) -> Theorem | None:
    """The goal from the hypotheses, by a new prover on a fixed amount of the context's fuel."""
    if not context.first_time(goal, *hypotheses, thorough):
        return None
    amount = THOROUGH if thorough else QUICK
    fuel = Fuel(allowed := min(amount, context.fuel.left))
    has_cases = any(atom.op == "max" for p in (goal, *hypotheses) for atom in all_atoms(p))
    found = None
    with suppress(OutOfFuel):
        prover = type(context)(variables, fuel).assuming(*hypotheses)
        prover.thorough = thorough
        found = (
            (_by_squares(prover, goal) or _by_dividing(prover, goal) or _by_upper_bounds(prover, goal))
            if thorough
            else None
        )
        found = (
            inference.by_logic(goal, [found, inference.weakened(found)])
            if found
            else prover.prove(goal, 3 if has_cases else 2)
        )
    context.fuel.burn(allowed - max(fuel.left, 0) + (fuel.ran_out and allowed < amount))
    return found
