"""The balls that a goal and its assumptions speak of."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from math import isqrt

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.search import signs
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.algebra.monomials import by_power, quotient
from matchproof.theory.search.context import Context
from matchproof.theory.search.magnitudes import balls
from matchproof.theory.search.magnitudes.balls import Ball
from matchproof.theory.sizes import SCALAR


def assumptions(context: Context) -> list[Theorem]:
    """The assumed inequalities between scalars, with each equation as two."""
    found = []
    for theorem in (t for t in context.assumed if t.poly.shape == SCALAR and len(t.poly.terms) > 1):
        sides = (inference.as_inequality(inference.scaled_equation(theorem, sign)) for sign in (1, -1))
        found += list(sides) if theorem.conclusion.op == "zero" else [theorem]
    return found


def _rational_root(c: Fraction) -> Fraction | None:
    root = Fraction(isqrt(abs(c.numerator)), isqrt(c.denominator))
    return root if root * root == c else None


def of_atom(context: Context, atom: Atom) -> Ball | None:
    """The ball whose radius is this atom, if it is an absolute value or the root of a form that the author wrote."""
    if atom.op == "max" and atom.args[0] == -atom.args[1]:
        return balls.absolute(atom.args[0])
    (square,) = atom.args if atom.op == "root" and atom.detail == 2 else (scalar(0),)
    form = context.stated_forms.get(square * (1 / square.content)) if square.terms else None
    if not form or form.half.shape == SCALAR or not (c := _rational_root(square.content / form.value.content)):
        return None
    metric = metric_of(context, form.centre)
    return balls.own(metric, form.half * c) if metric else None


def metric_of(context: Context, centre: Poly) -> Theorem | None:
    if centre.constant == 1:
        return inference.identity(centre.shape[0])
    context.learn_laws(centre.atoms, 1)
    return context.prove_cheaply(f.psd(centre), 1)


def _solved(context: Context, theorem: Theorem, factor: Poly, term: Poly) -> Theorem | None:
    """B/k − term ≥ 0 from B − k·term ≥ 0, if k is evidently positive."""
    positive = signs.evident(context, factor, strict=True)
    if positive is None:
        return None
    cancels = inference.cancellations(inference.invertible(positive), factor)[0]
    return inference.plus_zeros(
        inference.times(inference.reciprocal(positive), theorem), [inference.multiple(cancels, term)]
    )


def ceilings(context: Context, atom: Atom) -> Iterator[Theorem]:
    """Each U − atom ≥ 0 that an assumption states, up to a positive factor."""
    for theorem in assumptions(context):
        parts = by_power(theorem.poly, atom)
        if parts.keys() == {0, 1} and (found := _solved(context, theorem, -parts[1], atom.poly)):
            yield found


def root_of(context: Context, sign: Theorem) -> tuple[Theorem, Theorem]:
    """U ≥ 0 and U² − x ≥ 0, from x ≥ 0. U has no root in it if x is plainly a square."""
    unit, found = factors(sign.poly)
    if (c := _rational_root(unit)) and all(k % 2 == 0 for _, k in found):
        half = reduce(Poly.__mul__, (factor ** (k // 2) for factor, k in found), scalar(c))
        context.learn_laws(half.atoms, 1)
        if positive := context.prove_cheaply(f.psd(half), 1) or context.prove_cheaply(f.psd(-half), 1):
            return positive, inference.zero_is_psd(SCALAR)
    defining = rules.root(inference.weakened(sign), 2)
    context.learn(defining)
    positive, same = inference.parts(defining)
    return positive, inference.as_inequality(same)


def _of_squares(context: Context) -> Iterator[Ball]:
    """A ball for each assumption that bounds a form which the author wrote."""
    for form in (form for form in context.stated_forms.values() if form.is_traced):
        traces = {atom for atom in form.value.atoms if atom.op == "trace" or form.half.shape == SCALAR}
        for theorem in (t for t in assumptions(context) if traces and traces.issubset(t.poly.atoms)):
            ((first, _), c) = next(iter(form.value.terms.items()))
            rests = ((quotient(scalars, first), k) for (scalars, _), k in theorem.poly.terms.items())
            factor = Poly(SCALAR, {(rest, ()): -k / c for rest, k in rests if rest is not None})
            room = theorem.poly + factor * form.value
            if factor.terms and not any(atom in traces or atom.op == "trace" for atom in room.atoms):
                metric, bound = metric_of(context, form.centre), _solved(context, theorem, factor, form.value)
                if metric and bound:
                    sign, slack = root_of(context, inference.added([bound, inference.form(metric, form.half)]))
                    yield _known(metric, form.half, sign, inference.added([bound, slack]))


def _known(metric: Theorem, term: Poly, sign: Theorem, bound: Theorem) -> Ball:
    return Ball(metric, term, sign.poly, lambda: (sign, bound))


def in_sight(context: Context, goal: Poly) -> dict[Ball, Atom | None]:
    """Each ball with the atom that it comes from. A norm that the goal has on its larger side is its own radius."""
    found: dict[Ball, Atom | None] = {}
    spare = {atom for (scalars, _), c in goal.terms.items() if c > 0 for atom in scalars}
    polys = (goal, *(theorem.poly for theorem in assumptions(context)))
    for atom in dict.fromkeys(atom for poly in polys for atom in poly.atoms):
        if ball := of_atom(context, atom):
            wider = [balls.widened(ball, gap) for gap in ceilings(context, atom)][:1]
            found |= dict.fromkeys([ball, *wider] if atom in spare else wider or [ball], atom)
    return found | dict.fromkeys(_of_squares(context))
