"""Cuts the range of a single unknown where a slope changes sign, so that the goal is monotone on each piece."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import elementary
from matchproof.theory.rationals import simplest
from matchproof.theory.search.reals import enclosures, quotients
from matchproof.theory.search.reals.cases import MAX_ASSUMPTIONS
from matchproof.theory.search.reals.enclosures import Enclosure, Floor
from matchproof.theory.search.reals.functions import replaced, unknowns
from matchproof.theory.search.reals.points import Array, Points
from matchproof.theory.search.reals.scope import Goal, Scope

WIDTHS = (0.05, 4e-3, 3e-4, 2e-5)


def _change(x: Atom, slope: Poly, grid: Array) -> tuple[float, float] | None:
    """The first two neighbours on the grid between which the slope plainly changes sign."""
    signs = Points(len(grid), {x: grid}).signs(slope)
    places = np.flatnonzero(signs)
    changes = np.flatnonzero(np.diff(signs[places]))
    return (grid[places[changes[0]]], grid[places[changes[0] + 1]]) if len(changes) else None


def cut(scope: Scope, poly: Poly, slope: Poly, critical: list[Poly]) -> Callable[[Goal], Theorem | None] | None:
    """A plan that takes the two sides of a zero of the slope. One that has no formula gets an interval to itself."""
    (x,) = unknowns(poly)
    values = scope.points(x.poly)
    if scope.assumptions >= MAX_ASSUMPTIONS or not (bracket := _change(x, slope, np.sort(values))):
        return None
    for _ in range(5):
        bracket = _change(x, slope, np.linspace(*bracket, 64)) or bracket
    scope.fuel.burn(30 + 2 * len(slope.terms))
    low, high = map(Fraction, bracket)
    middle = simplest(low, high)
    exact = None
    for value in (*[scalar(middle)] * (middle.denominator < 200), *critical):
        if low <= float(scope.points(value)[0]) <= high and quotients.vanishes(scope, replaced(slope, x, value)):
            exact = partial(scope.by_sign, x.poly - value)
            # An irrational end makes every later step harder, so it is used only where the goal is tight.
            if not value.atoms or not scope.points.at({x: scope.points(value)}).sign(poly):
                return exact
    for width in (Fraction(each) * max(abs(middle), Fraction(1, 10)) for each in WIDTHS):
        left, right = simplest(low - width, low - width / 2), simplest(high + width / 2, high + width)
        above, below = x.poly - scalar(left), scalar(right) - x.poly
        box = Enclosure(*(Floor.of(rules.assume(f.psd(gap))) for gap in (above, below)))
        if floor := enclosures.positive(poly, {x: box}, scope.fuel, (7,)):
            return partial(_around, scope, above, below, floor)
    return exact


def _around(scope: Scope, above: Poly, below: Poly, inside: Floor, goal: Goal) -> Theorem | None:
    """The goal on each side of an interval, and inside it."""
    proofs = [rules.fact("trichotomy", [gap], []) for gap in (above, below)]
    for case in (f.pd(-above), f.pd(-below)):
        if (found := scope.assuming(case).prove(goal)) is None:
            return None
        proofs.append(rules.discharge(goal.weakened(found), case))
    scope.fuel.burn(400)
    within = elementary.discharged(goal.weakened(inside.theorem), [f.psd(above), f.psd(below)])
    return rules.tautology(goal.proposition, [*proofs, within])
