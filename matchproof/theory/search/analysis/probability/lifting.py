"""Proves a relation that is linear in some means from the same relation between their bodies.

The other means are constants there. Assumed moments enter with multipliers, and so does E(X − E X) = 0.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import laws, rules
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, product, total, variable
from matchproof.theory.library import expectation, inference
from matchproof.theory.library.elementary import ZERO
from matchproof.theory.library.expectation import Linear, Mean, Space, same
from matchproof.theory.library.replacement import RELATIONS
from matchproof.theory.search.algebra.monomials import inside, operators_in, quotient
from matchproof.theory.search.analysis.probability import named, terms
from matchproof.theory.search.analysis.probability.context import Means
from matchproof.theory.search.analysis.probability.terms import means_in, monomials, parts
from matchproof.theory.search.analysis.sequences.rewritten import as_numbers
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.sizes import SCALAR

Parts = list[tuple[Linear, Mean]]


def as_written(means: Means, atom: Atom) -> Mean | None:
    """A mean or a sum of means as one mean, whose value is the atom itself."""
    if atom.op == "sum":
        i, inner = means.indexed(atom.detail.dims[0])
        each = as_one_mean(inner, f.substitute(atom.args[0], {atom.detail: i.poly}))
        return each and expectation.summed(i, each)
    space, body = means.opened(atom)
    if exists := means.setting.known.get(expectation.integrable(space, body)):
        return expectation.itself(space, body, exists)
    found = means.mean(space, body)
    return found and expectation.itself(space, body, found.exists)


def _linear_parts(means: Means, poly: Poly) -> tuple[Parts, Poly]:
    """The terms as linear functions of a mean each, and what is left. Of several in a term, the longest is taken."""
    found, rest = [], poly
    for term in monomials(poly):
        own = [pair for pair in terms.occurrences(term) if pair[0].op in ("E", "sum") and means_in(pair[0])]
        own.sort(key=lambda pair: -len(repr(pair[0])))
        is_longest = own and (len(own) == 1 or len(repr(own[0][0])) > len(repr(own[1][0])))
        if is_longest and (mean := as_written(means, own[0][0])):
            found.append((own[0][1], mean))
            rest -= term
    return found, rest


def _space_of(found: Parts) -> Space:
    return tuple(sorted(dict.fromkeys(pair for _, mean in found for pair in mean.space), key=lambda pair: pair[0]))


def as_one_mean(means: Means, poly: Poly) -> Mean | None:
    """A mean whose value is this polynomial in means."""
    found, rest = _linear_parts(means, poly)
    return expectation.combination(_space_of(found), found, rest) if found else None


def _less_its_tangent(means: Means, mean: Mean, atoms: Sequence[Atom]) -> Mean | None:
    """The same value, with the tangent at the means of these random atoms taken from the body."""
    centres = {variable(f"end:{k}", a.dims): c for k, a in enumerate(atoms) if (c := means.mean(mean.space, a.poly))}
    body, t, found = mean.body, variable("step:", SCALAR), Parts()
    for x, centre in centres.items():
        body = terms.with_value(body, centre.body.atoms[0], x.poly)
    for x, centre in centres.items():
        moved = f.substitute(body, {y: c.value + t.poly * x.poly if y is x else c.value for y, c in centres.items()})
        slope = f.substitute(derivative(moved, t), {t: ZERO})
        if slope.terms and slope.free.isdisjoint(terms.variables(mean.space)):
            found.append((partial(_at, f.substitute(slope, {x: centre.value - x.poly}), x), centre))
    return expectation.combination(mean.space, [(same, mean), *found]) if found else None


def _at(term: Poly, x: Atom, value: Poly) -> Poly:
    return f.substitute(term, {x: value})


def _variants(means: Means, mean: Mean) -> Iterator[Mean | None]:
    """Bodies that have this same mean."""
    yield mean
    bodies = [means.opened(atom)[1].lone_atom for atom in means_in(mean.body) if atom.op == "E"]
    inner = [atom for atom in bodies if atom and atom.op != "var" and atom in inside(mean.body)]
    for atoms in ([x for x, _ in mean.space if x.sort != "index"], inner):
        with suppress(Refusal):
            yield _less_its_tangent(means, mean, atoms)
    for x, law in mean.space:
        if law.atoms[0].op == "normal" and (image := named.mirrored(means, mean, x)):
            halves: Parts = [(lambda y: y * Fraction(1, 2), each) for each in (mean, image)]
            yield expectation.combination(mean.space, halves)


def pointwise(means: Means, goal: Atom, effort: Effort, *known: Theorem) -> Theorem | None:
    """A proof of a relation from the same at each outcome. The theorems on means that are `known` may be used there."""
    if not (whole := as_one_mean(means, goal.args[0])):
        return None
    outcome = means.outcome(whole.space)
    for mean in filter(None, _variants(means, whole) if effort else [whole]):
        means.fuel.burn(50 + 20 * len(mean.body.terms))
        if found := means.fuel.try_with_half(
            outcome.setting.knowing(*known).prove, f.build(goal.op, [mean.body]), effort
        ):
            return expectation.monotone(found, mean, outcome.sure)
    if effort is Effort.THOROUGH and whole.body.shape == SCALAR and "basis" in operators_in(whole.body):
        # Dependent numbers are the entries of one vector, and are easier as numbers.
        found = as_numbers(outcome.setting, f.build(goal.op, [whole.body]), outcome.setting.facts(*RELATIONS))
        return found and expectation.monotone(found, whole, outcome.sure)
    return None


def of_what_is_sure(means: Means, goal: Atom) -> Theorem | None:
    """A proof of a relation between means as they are written, if that between their bodies is known to be sure."""
    exist = (expectation.integrable(*means.opened(a)) in means.setting.known for a in means_in(goal) if a.op == "E")
    if not all(exist) or not (whole := as_one_mean(means, goal.args[0])):
        return None
    outcome = means.outcome(whole.space)
    found = outcome.setting.known.get(f.build(goal.op, [whole.body]))
    return found and expectation.monotone(found, whole, outcome.sure)


def conditionally(means: Means, goal: Atom, effort: Effort) -> Theorem | None:
    """A proof of a relation from the same for the means over one variable, at each value of the others."""
    found, rest = _linear_parts(means, goal.args[0])
    space = _space_of(found)
    for pair in space if len(space) > 1 else ():
        outcome = means.outcome(outer := tuple(other for other in space if other != pair))
        sure, inner = dict(outcome.sure), list[tuple[Linear, Mean]]()
        setting = outcome.setting.branch()
        for linear, mean in found:
            given = expectation.conditioned(expectation.itself(space, mean.body, mean.exists), outer)
            inner.append((linear, given.rewritten(mean.equation)))
            exists = expectation.integrable((pair,), mean.body)
            section = inference.by_logic(laws.surely(outer, exists), given.premises)
            if section.conclusion is not exists:
                sure[exists] = lambda section=section: section  # type: ignore[misc]
            setting.learn(section if section.conclusion is exists else rules.assume(exists))
        whole = expectation.combination(outer, inner, rest)
        if proof := means.fuel.try_with_half(setting.prove, f.build(goal.op, [whole.body]), effort):
            return expectation.monotone(proof, whole, sure)
    return None


def less_the_assumptions(means: Means, poly: Poly, assumptions: Sequence[Theorem]) -> list[Theorem]:
    """Multiples of assumed relations between means, which take the constants that those name out of a scalar."""
    found = []
    for theorem in assumptions:
        constants = [term for term in monomials(theorem.poly) if not means_in(term)]
        if theorem.poly.shape != SCALAR or not constants:
            continue
        c, scalars, _ = parts(max(constants, key=lambda term: len(parts(term)[1])))
        own = ((parts(term), term) for term in monomials(poly) if not means_in(term))
        rests = ((d, quotient(s, scalars)) for (d, s, _), _ in own if scalars or not s)
        factor = total(SCALAR, (product(rest) * (d / c) for d, rest in rests if rest is not None))
        if theorem.conclusion.op == "zero" and factor.terms:
            found.append(inference.as_inequality(inference.scaled_equation(theorem, factor)))
        elif factor.terms and (sign := means.setting.prove(f.psd(factor))):
            found.append(inference.times(sign, theorem))
        else:
            continue
        poly -= found[-1].poly
    return found
