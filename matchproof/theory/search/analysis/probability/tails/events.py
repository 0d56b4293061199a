"""Takes an event apart, down to inequalities between numbers, and shares the wanted bound among the parts."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, size, total
from matchproof.theory.library import events, inference, magnitudes, series, termwise
from matchproof.theory.library.elementary import ONE
from matchproof.theory.library.inference import added, multiple, plus_zeros, times
from matchproof.theory.library.replacement import opened
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import by_power, inside, operators_in
from matchproof.theory.search.analysis.probability import certainty, terms
from matchproof.theory.search.analysis.probability.context import chance_in, with_instances
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.probability.tails import chernoff, markov
from matchproof.theory.search.analysis.probability.tails.comparing import (
    Found,
    as_exponential,
    cancelled,
    is_mean_of,
    shown,
)
from matchproof.theory.search.analysis.probability.tails.goals import Tail
from matchproof.theory.search.analysis.probability.tails.ranges import as_a_square
from matchproof.theory.search.analysis.probability.terms import means_in, monomials
from matchproof.theory.search.analysis.sequences import instances
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.search.tactic import first_of
from matchproof.theory.sizes import SCALAR

MAX_EVENTS = 4


def at_most(tail: Tail) -> Found:
    """A proof that the probability is at most the bound."""
    tail.means.fuel.burn(30)
    tail = replace(tail, space=terms.narrowed(tail.space, tail.event))
    return (first_of(_by_known_events(tail)) or first_of(_by_its_form(tail))) if tail.space else None


def _by_known_events(tail: Tail) -> Iterator[Found]:
    """By events whose probabilities are in the bound or are assumed, if this one implies one of them."""
    p, random = tail.event.args[0] if tail.event.op == "not" else tail.event, terms.variables(tail.space)
    means, stated = tail.means, [t for t in tail.means.setting.facts("forall") if t.conclusion.detail.sort == "any"]
    if p.op in ("psd", "pd") and any("indicator" in operators_in(t.conclusion) for t in stated):
        fixed = terms.fixed_part(p.args[0], random)
        values = [x * sign for x in dict.fromkeys([fixed, *monomials(fixed)]) for sign in (-1, 1)]
        setting = means.setting.knowing(*filter(None, (shown(means, f.pd(x)) for x in values)))
        tail = replace(tail, means=(means := means.within(with_instances(setting, values))))
    gaps = [-tail.bound, *(t.poly for t in means.setting.facts("psd", "pd", "zero") if not chance_in(t.conclusion))]
    signed = [
        (a, c) for gap in gaps for (s, _), c in sorted(gap.terms.items()) for a in s if is_mean_of(a, "indicator")
    ]
    if not signed:
        return
    bodies = [(body.atoms[0].args[0], c) for atom, c in signed for _, body in certainty.fitted(atom, tail.space)]
    unlikely = [*dict.fromkeys(q if c < 0 else f.negation(q) for q, c in bodies)][:MAX_EVENTS]
    outcome = means.outcome(tail.space)
    for parts in [*([q] for q in unlikely), *([unlikely] if unlikely[1:] else [])]:
        setting = outcome.setting.assuming(tail.event, *map(f.negation, parts[:-1]))
        if implied := means.fuel.try_with(means.fuel.left // 4, setting.prove, parts[-1], Effort.ROUTINE):
            cases = reduce(rules.discharge, map(f.negation, parts[:-1]), implied)
            cover = events.union(tail.space, tail.event, parts, [cases], outcome.sure)
            yield (gap := tail.compared(tail.bound - tail.probability - cover.poly)) and added([gap, cover])
    if tail.probability.atoms[0] not in means_in(tail.bound) and tail.holds.conclusion.op not in ("or", "forall"):
        yield tail.means.fuel.try_with_half(tail.compared, tail.bound - tail.probability)


def _by_its_form(tail: Tail) -> Iterator[Found]:
    holds, p, fuel = tail.holds, tail.holds.conclusion, tail.means.fuel
    denied = p.args[0] if p.op == "not" else f.TRUE
    sides = [u for q in (p, denied) if q.op == "zero" and q.args[0].shape == SCALAR for u in (q.args[0], -q.args[0])]
    if denied.op == "forall" and denied.detail.sort == "index":
        i = tail.means.indexed(denied.detail.dims[0])[0]
        yield _over_positions(tail, i, holds, rules.assume(events.witness(holds, i)))
        return
    if instances.runs_over(denied, "natural") and tail.event is p:
        yield _over_steps(tail, denied)
        return
    if p.op == "forall":
        yield from _for_every_copy(tail)
    if p.op == "not" and denied.op in ("and", "or"):
        readings = [tautology(inference.de_morgan(denied), [holds])]
    elif opposite := inference.opposite_order(denied):
        readings = [inference.by_trichotomy(opposite, denied.args[0], holds)]
    elif sides:
        wanted = [f.either(*map(f.pd, sides))] if p.op == "not" else [*map(f.psd, sides)]
        readings = [inference.by_trichotomy(q, sides[0], holds) for q in wanted]
    else:
        readings = inference.parts(holds) if p.op == "and" else []
    for reading in readings:
        share = fuel.left if reading is readings[-1] else fuel.left // 2
        yield fuel.try_with(share, first_of, _by_its_form(replace(tail, holds=reading)))
    if p.op == "or" and p.args:
        yield from _in_order(tail, _as_a_magnitude(tail), _by_the_union(tail, holds))
    elif p.op in ("psd", "pd") and holds.poly.shape == SCALAR and holds.poly.free & terms.variables(tail.space):
        yield _without_the_logarithm(tail)
        yield fuel.try_with_half(_as_every_term, tail)
        yield fuel.try_with_half(first_of, markov.by_a_function(tail))
        yield from _in_order(tail, _by_moments(tail), _by_parts(tail))


def _for_every_copy(tail: Tail) -> Iterator[Found]:
    """By cⁿ ≤ exp(n(c − 1)), if the probability is a power. Otherwise the other methods get it."""
    means = tail.means
    step = means.normal(tail.probability)
    if step and (power := (tail.probability - step.poly).lone_atom) and power.op == "product":
        k, c = opened(power.args[0].atoms[0])
        sign = shown(means, f.psd(c)) if k not in c.free else None
        top, exponent = sign and as_exponential(means, tail.bound), power.args[1] * (c - ONE)
        if sign and top and (gap := tail.compared(top.exponent - exponent)):
            below = inference.transferred(series.product_below_exp(k, sign, power.args[1]), step, -1)
            yield chernoff.concluded(below, exponent, gap, top)
    yield means.setting.prove((f.pd if tail.is_strict else f.psd)(tail.bound - tail.probability), Effort.ROUTINE)


def _in_order(tail: Tail, by_moments: Iterator[Found], by_parts: Iterator[Found]) -> Iterator[Found]:
    """The proofs by moments and the others, with first those that the form of the bound suggests."""
    fuel, stated = tail.means.fuel, f.both(tail.event, f.psd(tail.bound), *tail.means.setting.known)
    is_steep = operators_in(stated) & {"exp", "log", "max_entry"} or (not tail.bound.atoms and tail.degree < 2)
    likely, other = (by_parts, by_moments) if is_steep else (by_moments, by_parts)
    yield fuel.try_with(fuel.left * 4 // 5, first_of, likely)
    yield from other


def _as_a_magnitude(tail: Tail) -> Iterator[Found]:
    """By the moments of x, if the event says that x ≥ t or x ≤ −t."""
    cases = [rules.assume(q) for q in tail.holds.conclusion.args]
    for k, p in enumerate(tail.holds.conclusion.args):
        if p.op == "not" and (opposite := inference.opposite_order(p.args[0])):
            cases[k] = inference.by_trichotomy(opposite, p.args[0].args[0], cases[k])
    if [(t.conclusion.op in ("psd", "pd") and t.poly.shape) for t in cases] == [SCALAR, SCALAR]:
        x = (cases[0].poly - cases[1].poly) * Fraction(1, 2)
        if (cases[0].poly - x).free.isdisjoint(terms.variables(tail.space)):
            proofs = [added([each, magnitudes.at_most_magnitude(y)]) for each, y in zip(cases, (x, -x), strict=True)]
            yield from markov.at_most(replace(tail, holds=termwise.by_cases(tail.holds, proofs)))


def _by_the_union(tail: Tail, cases: Theorem) -> Iterator[Found]:
    """By the union bound for the first alternative and the rest. They get equal shares, or terms of the bound."""
    head, *others = cases.conclusion.args
    parts, pieces = [head, f.either(*others)], monomials(tail.bound)
    for share in [*(pieces if 1 < len(pieces) <= MAX_EVENTS else []), tail.bound * Fraction(1, len(others) + 1)]:
        a = at_most(tail.of(parts[0], share))
        if a and (b := at_most(tail.of(parts[1], tail.bound - share))):
            tail.means.fuel.burn(200)
            yield added([a, b, events.union(tail.space, tail.event, parts, [cases])])


def _shares(tail: Tail, means: Evaluator, i: Atom, event: Atom) -> Iterator[Poly]:
    """Bounds for the event at position i. They go by weights that it names, or by the terms of a sum, or evenly."""

    def general(term: Poly) -> Poly | None:
        sums = ((a, linear) for a, linear in terms.occurrences(term) if a.op == "sum" and a.detail.shape == i.shape)
        return next((linear(f.substitute(a.args[0], {a.detail: i.poly})) for a, linear in sums), None)

    known = (t.poly for t in means.setting.facts("psd", "zero") if t.poly.shape == SCALAR)
    for rest in (ONE + x * sign for x in known for sign in (1, -1)):
        if len(rest.terms) == 1 and (weight := general(rest)) and set(weight.atoms) <= set(inside(event)):
            yield tail.bound * weight
    share = total(SCALAR, (general(term) or term * f.inverse(size(i.dims[0])) for term in monomials(tail.bound)))
    yield share - cancelled(means, share).poly


def _over_positions(tail: Tail, i: Atom, exists: Theorem, part: Theorem) -> Found:
    """By the union bound. `part` is the event at the position i that the `exists` promises."""
    means = tail.means.indexed(i.dims[0])[1]
    for share in _shares(tail, means, i, part.conclusion):
        found = at_most(replace(tail.of(part.conclusion, share), means=means))
        if found and (gap := shown(tail.means, f.psd(tail.bound - f.summed(i, share)))):
            cover = events.union_over_positions(tail.space, tail.event, i, exists, part)
            return added([gap, rules.sum_terms(found, i), cover])
    return None


def _over_steps(tail: Tail, none: Atom) -> Found:
    """By the union bound, for the event that this `forall` over the steps fails."""
    if (count := instances.count_of(none)) is None:
        return None
    steps = Steps(tail.means.setting, count)
    body = f.substitute(none.args[0], {none.detail: steps.k.poly})
    event, means = f.negation(f.either(*body.args[1:])), tail.means.within(with_instances(steps.inner, [steps.k.poly]))
    cover = events.union_over_steps(tail.space, steps.k, event, count)
    rest = f.psd(tail.bound - tail.probability - cover.poly)
    if gap := means.fuel.try_with_half(tail.means.setting.prove, rest, Effort.ROUTINE):
        return added([gap, cover])
    share = tail.bound * f.inverse(count)
    found = at_most(replace(tail.of(event, share - cancelled(means, share).poly), means=means))
    whole = found and added([steps.summed(found), cover])
    gap = whole and shown(tail.means, f.psd(tail.bound - tail.probability - whole.poly))
    return whole and gap and added([gap, whole])


def _as_every_term(tail: Tail) -> Found:
    """By the event that no term is positive, if this one is Σ h ≤ 0, and no term can be negative."""
    whole = (-tail.holds.poly).lone_atom
    if not whole or whole.op != "sum":
        return None
    (i, term), outcome = opened(whole), tail.means.outcome(tail.space)
    if not (sign := outcome.setting.prove(f.forall(i, f.psd(term)))):
        return None
    below = termwise.below_sum(i, rules.instantiate(sign, i.poly))
    each = rules.generalise(inference.weakened(added([tail.holds, below])), i)
    found = at_most(tail.of(each.conclusion, tail.bound))
    return found and added([found, events.union(tail.space, tail.event, [each.conclusion], [each], outcome.sure)])


def _without_the_logarithm(tail: Tail) -> Found:
    """By the event x ≥ exp(t), if this one is log x ≥ t, and x is surely positive."""
    level = -terms.fixed_part(tail.holds.poly, terms.variables(tail.space))
    atom, outcome = (tail.holds.poly + level).lone_atom, tail.means.outcome(tail.space)
    if not (atom and atom.op == "log" and (positive := outcome.setting.prove(f.pd(atom.args[0])))):
        return None
    other = plus_zeros(termwise.exponentiated(level, tail.holds), [multiple(termwise.exp_of_log(positive), -1)])
    found = at_most(tail.of(other.conclusion, tail.bound))
    return found and added([found, events.union(tail.space, tail.event, [other.conclusion], [other], outcome.sure)])


def _without_the_square(tail: Tail) -> Theorem | None:
    """|x| − √t ≥ 0, if the event says that x² ≥ t."""
    u = tail.holds.poly
    square = as_a_square(u, terms.variables(tail.space))
    if not (square and (found := terms.as_square(square))) or (x := found[1]).shape != SCALAR:
        return None
    holds = plus_zeros(inference.scaled(1 / found[0], tail.holds), [multiple(magnitudes.magnitude_square(x))])
    level = (square - u) * (1 / found[0])
    if not (sign := shown(tail.means, f.psd(level))):
        return None
    holds = plus_zeros(holds, [multiple(magnitudes.root_power(sign, 2), -1)])
    return inference.from_powers(magnitudes.magnitude_sign(x), f.root(level, 2), 2, holds)


def _by_parts(tail: Tail) -> Iterator[Found]:
    """By the cases of a maximum or a square in the inequality, and otherwise by Chernoff's method."""
    means, u = tail.means, tail.holds.poly
    top = next((a for a in u.atoms if a.op in ("max", "max_entry") and a.free & terms.variables(tail.space)), None)
    if top is None:
        sides = _without_the_square(tail)
        yield from _by_parts(replace(tail, holds=sides)) if sides else chernoff.at_most(tail)
        return

    def at(equation: Theorem) -> Theorem:
        return inference.transferred(tail.holds, terms.replacing(u, top, equation), -1)

    falls = means.setting.prove(f.psd(-by_power(u, top).get(1, top.poly)))
    if top.op == "max_entry" and falls:
        yield from _for_every_copy(tail)
    elif top.op == "max_entry":
        i, exists = means.indexed(top.args[0].shape[0])[0], magnitudes.largest_entry(top.args[0])[1]
        part = at(inference.scaled_equation(rules.assume(events.witness(exists, i)), -1))
        step = summation.simplified(part.poly)
        yield _over_positions(tail, i, exists, inference.transferred(part, step, -1) if step else part)
    elif falls:
        for a, b in (top.args, top.args[::-1]):
            yield from _by_its_form(
                replace(tail, holds=added([tail.holds, times(falls, magnitudes.at_most_maximum(a, b))]))
            )
    else:
        equations = [f.zero(top.poly - side) for side in top.args]
        sides_ = [at(rules.assume(equation)) for equation in equations]
        premises = [rules.fact("maximum", top.args, []), *map(rules.discharge, sides_, equations)]
        yield from _by_the_union(tail, tautology(f.either(*(each.conclusion for each in sides_)), premises))


def _by_moments(tail: Tail) -> Iterator[Found]:
    if not any(atom.op == "max_entry" for atom in tail.holds.poly.atoms) or "max_entry" in operators_in(tail.bound):
        yield from markov.at_most(tail)
