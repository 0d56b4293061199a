"""The tangent-line method: a sum of functions of one unknown each, under a constraint of the same kind."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, product, scalar, total
from matchproof.theory.library import inference
from matchproof.theory.search.reals import points
from matchproof.theory.search.reals.functions import linear_in, replaced, unknowns
from matchproof.theory.search.reals.scope import Goal, Scope, first
from matchproof.theory.sizes import SCALAR

MAX_DENOMINATOR = 60


def _parts(poly: Poly) -> dict[Atom, Poly]:
    """The terms in each unknown; or nothing, if some term has two."""
    found: dict[Atom, Poly] = {}
    for (scalars, _), c in poly.terms.items():
        term = product(scalars) * c
        if len(own := unknowns(term)) > 1:
            return {}
        found |= {x: found.get(x, term * 0) + term for x in own}
    return dict(sorted(found.items()))


def _by_constraint(scope: Scope, goal: Goal, parts: dict[Atom, Poly], constraint: Theorem) -> Theorem | None:
    """Bounds each part by its own part of the constraint, to first order at the point where all unknowns are equal."""
    own, x, t = _parts(constraint.poly), next(iter(parts)), scope.fresh()
    scope.fuel.burn(40 + 5 * len(goal.poly.terms))
    level = points.rescaled(points.Points(1, {y: np.ones(1) for y in parts}), constraint.poly)(x.poly)[0]
    if abs((guess := Fraction(level).limit_denominator(MAX_DENOMINATOR)) - level) > 1e-9 or not guess:
        return None
    centre = scalar(guess)
    slope, scale = (f.substitute(derivative(replaced(each[x], x, t.poly), t), {t: centre}) for each in (parts, own))
    multiplier = slope * f.inverse(scale)
    gaps = [parts[y] - multiplier * own[y] for y in parts]
    pieces = [gap - replaced(gap, y, centre) for y, gap in zip(parts, gaps, strict=True)]
    rest = goal.poly - total(SCALAR, pieces) - multiplier * constraint.poly
    is_equation = constraint.conclusion.op == "zero"
    if not all(map(scope.points.allow, [*pieces, rest, *[multiplier] * (not is_equation)])):
        return None
    proofs = []
    for wanted in (goal.about(rest), *(Goal(piece, False, goal.level) for piece in pieces)):
        if (found := scope.prove(wanted)) is None:
            return None
        proofs.append(found)
    if is_equation:
        return inference.plus_zeros(inference.added(proofs), [inference.multiple(constraint, multiplier)])
    sign = scope.nonnegative(multiplier)
    return sign and inference.added([*proofs, inference.times(sign, constraint)])


def by_tangent_lines(scope: Scope, goal: Goal) -> Theorem | None:
    """Proves a goal part by part, with a Lagrange multiplier for a fact on the same unknowns."""
    if (
        len(unknowns(goal.poly)) < 3
        or not (parts := _parts(goal.poly))
        or all(linear_in(p, x) for x, p in parts.items())
    ):
        return None
    facts = [theorem for theorem in scope.facts if _parts(theorem.poly).keys() == parts.keys()]
    # The kernel differentiates no power with a size as exponent.
    with suppress(Refusal):
        return first(scope.fuel.try_with_half(_by_constraint, scope, goal, parts, each) for each in facts[:2])
    return None
