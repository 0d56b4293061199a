"""Finds fixed numbers between which a random one almost surely lies."""

from collections.abc import Iterator
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import expectation, inference, magnitudes
from matchproof.theory.library.elementary import ONE, ZERO
from matchproof.theory.library.expectation import Space
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, operators_in
from matchproof.theory.search.analysis.probability import terms
from matchproof.theory.search.analysis.probability.context import Means, chance_in
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.sizes import SCALAR


def _bounds_in(theorem: Theorem, points: list[Poly]) -> Iterator[Theorem]:
    """The inequalities between numbers that a theorem gives at these points. A bound on a maximum bounds each part."""
    p = theorem.conclusion
    if p.op == "forall":
        for point in (x for x in points if x.shape == p.detail.shape and f.sort_of(x) == p.detail.sort):
            yield from _bounds_in(rules.instantiate(theorem, point), points)
    elif p.op == "and":
        yield from (each for part in inference.parts(theorem) for each in _bounds_in(part, points))
    elif p.op in ("psd", "pd") and theorem.poly.shape == SCALAR:
        step = summation.simplified(theorem.poly)
        yield (theorem := inference.transferred(theorem, step, -1) if step else theorem)
        for c, scalars, _ in map(terms.parts, terms.monomials(theorem.poly)):
            top = scalars[0] if c < 0 and len(scalars) == 1 else f.TRUE
            gaps = [magnitudes.at_most_maximum(*top.args[::k]) for k in (1, -1)] if top.op == "max" else []
            if top.op == "max_entry":
                gaps = [*_bounds_in(magnitudes.largest_entry(top.args[0])[0], points)][:1]
            for gap in gaps:
                yield from _bounds_in(inference.added([theorem, inference.scaled(-c, gap)]), points)


def as_a_square(u: Poly, random: terms.Variables) -> Poly | None:
    """A square that differs from u by a fixed term."""
    fixed = terms.fixed_part(u, random)
    tried = [u - fixed, *(u - term for term in terms.monomials(fixed))]
    for atom in (a for a in u.atoms if a.free & random):
        powers = by_power(u, atom)
        if max(powers) == 2 and 1 in powers and (c := powers[2].constant):
            tried.append((powers[2] * atom.poly * 2 + powers[1]) ** 2 * (1 / (4 * c)))
    return next((x for x in tried if (x - u).free.isdisjoint(random) and terms.as_square(x)), None)


def widths(means: Means) -> Iterator[Theorem]:
    """That b − a ≥ 0, where something is assumed to lie surely between a and b."""
    for found in filter(None, map(chance_in, means.setting.known)):
        space, body = means.opened(found[0])
        p = body.atoms[0].args[0]
        for pair in combinations(_bounds_in(rules.assume(p), []), 2) if found[1] else ():
            width = inference.added(pair)
            if (
                width.poly.atoms
                and width.poly.free.isdisjoint(terms.variables(space))
                and not means.setting.prove(width.conclusion)
            ):
                yield expectation.monotone(width, expectation.itself(space, width.poly), means.outcome(space).sure)


def _ceilings(means: Means, space: Space, x: Poly) -> Iterator[Theorem | None]:
    outcome, random = means.outcome(space), terms.variables(space)
    atoms, (monomial, c) = all_atoms(x), min(x.terms.items())
    points = [a.args[1] for a in atoms if a.op == "apply"] + [a.poly for a in atoms if summation.is_unit(a)]
    for theorem in outcome.setting.facts("psd", "pd", "forall"):
        if theorem.conclusion.free & x.free and "integrable" not in operators_in(theorem.conclusion):
            for each in _bounds_in(theorem, points):
                k = -each.poly.terms.get(monomial, 0) / c
                if k > 0 and (each.poly + x * k).free.isdisjoint(random):
                    yield inference.scaled(1 / k, each)
    if len(x.terms) == 1 and len(monomial[0]) == 1 and (atom := monomial[0][0]).op == "indicator":
        yield inference.scaled(abs(c), expectation.indicator_bounds(atom.args[0])[c > 0])
    if len(x.terms) == 1 and len(monomial[0]) == 1 and (atom := monomial[0][0]).op == "sum":
        i, inner_means = means.indexed(atom.detail.dims[0])
        general = ceiling(inner_means, space, f.substitute(atom.args[0], {atom.detail: i.poly}) * c)
        yield general and rules.sum_terms(general, i)
    elif len(x.terms) == 1 and (factor := terms.split(x, random)[0]).atoms:
        sign = means.setting.prove(f.psd(factor)) or means.setting.prove(f.psd(-factor))
        general = sign and ceiling(means, space, terms.split(x, random)[1] * (1 if sign.poly == factor else -1))
        yield sign and general and inference.times(sign, general)
    yield outcome.sign(as_a_square(-x, random) or -x)
    if len(x.terms) > 1:
        each_term = [ceiling(means, space, term) for term in terms.monomials(x)]
        if len(terms.connected(term.free & random for term in terms.monomials(x))) > 1 or "apply" in operators_in(x):
            yield inference.added([*filter(None, each_term)]) if all(each_term) else None
    # A function of one bounded number is often largest at an end of its range.
    inner = next((a for a in atoms if a.shape == SCALAR and a.free & random and a.poly not in (x, -x)), None)
    inner = space[0][0] if len(space) == 1 and space[0][0].shape == SCALAR and x.depth > 1 else inner
    ends = [(sign, ceiling(means, space, inner.poly * sign)) for sign in (1, -1)] if inner and len(x.atoms) < 9 else []
    values = [terms.with_value(x, inner, inner.poly + end.poly * sign) for sign, end in ends if inner and end]
    if square := as_a_square(x, random):
        values.append(ONE + x - square)
    for value in [*values, *([ONE, ZERO] if outcome.sure or x.depth > 1 else [])]:
        if value.free.isdisjoint(random):
            yield means.fuel.try_with_half(outcome.setting.prove, f.psd(value - x), Effort.ROUTINE)


def ceiling(means: Means, space: Space, x: Poly) -> Theorem | None:
    """b − x ≥ 0 for a fixed b, which may assume what is sure."""
    x -= terms.fixed_part(x, terms.variables(space))
    if (key := ("ceiling", space, x)) not in means.memo:
        means.memo[key] = None
        means.memo[key] = next(filter(None, _ceilings(means, space, x)), None)
    return means.memo[key]
