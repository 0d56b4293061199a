"""Means under named laws: finite ones by their weights, uniform ones by a primitive, normal ones by their symmetry."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import laws, probability
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.laws import indicator
from matchproof.theory.kernel.means import is_affine
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, chain, eye, product
from matchproof.theory.library import equations, expectation, inference
from matchproof.theory.library.elementary import ONE, ZERO, log
from matchproof.theory.library.expectation import Mean, Space, Sure, same
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import excess, row_before
from matchproof.theory.search.analysis.probability import terms
from matchproof.theory.search.analysis.probability.context import Means
from matchproof.theory.search.analysis.probability.rewriting import at_truth_value, of_indicator
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.sizes import SCALAR

FINITE = ("bernoulli", "categorical")


def of_a_named_law(means: Means, space: Space, term: Poly) -> Mean | None:
    if len(space) > 1:
        return None
    ((x, law),), op = space, space[0][1].atoms[0].op
    if op in (*FINITE, "normal", "haar"):
        with suppress(Refusal):
            found = means.holds(probability.named_mean(x, law, term))
            return _decided(means, expectation.stated(space, term, found)) if found else None
    if term.shape == SCALAR and op == "uniform":
        return _of_uniform(means, space, term)
    return _of_normal(means, space, term) if op == "normal" else None


def _decided(means: Means, mean: Mean) -> Mean:
    """The mean with 1 or 0 for each indicator in its value whose condition compares constants."""
    for p in [atom.args[0] for atom in mean.value.atoms if atom.op == "indicator" and not atom.free]:
        for truth, case in enumerate((f.negation(p), p)):
            if known := means.setting.prove(case):
                mean = mean.rewritten(at_truth_value(mean.value, p, truth, known))
                break
    return mean


def _conditions(term: Poly) -> list[Atom]:
    return [atom for atom in terms.parts(term)[1] if atom.op == "indicator"]


def _primitives(term: Poly, x: Atom) -> Iterator[Poly]:
    """Guesses at a function whose slope is this product: of a power, a logarithm, or a power times an exponential."""
    _, scalars, _ = terms.parts(term)
    rest = [atom for atom in scalars if atom is not x]
    if not rest:
        yield term * x.poly * Fraction(1, len(scalars) + 1)
        return
    u, k = rest[0].args[0], len(scalars) - len(rest)
    if len(set(rest)) > 1 or not isinstance(u, Poly) or not is_affine(u, frozenset([x])):
        return
    over = f.inverse(derivative(u, x))
    if rest[0].op == "exp" and len(rest) == 1:
        # ∫ xʲeᵘ = (xʲeᵘ − j ∫ xʲ⁻¹eᵘ)/u′
        yield reduce(lambda lower, j: (x.poly**j * rest[0].poly - lower * j) * over, range(k + 1), ZERO)
    elif rest[0].op == "log" and len(rest) == 1 and not k:
        yield (u * term - u) * over
    elif rest[0].op in ("inv", "root") and not k:
        power = Fraction(-len(rest)) if rest[0].op == "inv" else Fraction(len(rest), rest[0].detail)
        yield from [log(u) * over, log(-u) * over] if power == -1 else [u * term * over * (1 / (power + 1))]


def _without_the_width(means: Means, mean: Mean) -> Mean:
    """The mean under a uniform law, with the width of that cancelled in its value if it can be."""
    a, b = mean.space[0][1].atoms[0].args
    if len((over := f.inverse(b - a)).atoms) != 1 or not (positive := means.setting.prove(f.pd(b - a))):
        return mean
    unit, found = factors(terms.with_value(mean.value, over.atoms[0], ONE))
    for factor, _ in found:
        for sign in (1, -1):
            quotient = cofactor(unit, found, factor) * sign
            if quotient * (b - a) * over == mean.value:
                return mean.rewritten(inference.scaled_equation(inference.cancelled(positive), quotient))
    return mean


def _of_uniform(means: Means, space: Space, term: Poly) -> Mean | None:
    """The mean of a smooth factor times indicators of half-lines, which cut out an interval."""
    ((x, law),), setting, conditions = space, means.setting, _conditions(term)

    def larger(a: Poly, b: Poly) -> Poly:
        return a if setting.prove(f.psd(a - b)) else b if setting.prove(f.psd(b - a)) else f.maximum(a, b)

    low, high = law.atoms[0].args
    for p in (atom.args[0] for atom in conditions):
        if p.op not in ("psd", "zero") or p.args[0].shape != SCALAR or not is_affine(p.args[0], frozenset([x])):
            return None
        slope = derivative(p.args[0], x)
        rises, end = setting.prove(f.pd(slope)), -f.substitute(p.args[0], {x: ZERO}) * f.inverse(slope)
        low = larger(low, end) if rises or p.op == "zero" else low
        high = -larger(-high, -end) if not rises or p.op == "zero" else high
    outcome = means.outcome(space)
    if conditions and not setting.prove(f.psd(high - low), Effort.ROUTINE):
        is_empty = outcome.setting.prove(f.zero(term), Effort.ROUTINE)
        return expectation.congruent(is_empty, expectation.itself(space, ZERO), outcome.sure) if is_empty else None
    for primitive in _primitives(product(excess(terms.parts(term)[1], tuple(conditions))), x):
        body = indicator(f.both(f.psd(x.poly - low), f.psd(high - x.poly))) * derivative(primitive, x)
        found = means.holds(probability.uniform_mean(x, law, primitive, low, high))
        if found and (equal := outcome.setting.prove(f.zero(term - body), Effort.ROUTINE)):
            mean = _without_the_width(means, expectation.stated(space, body, found))
            return expectation.congruent(equal, mean, outcome.sure)
    return None


def mirrored(means: Means, mean: Mean, x: Atom) -> Mean | None:
    """The same mean, with a normal variable reflected in its centre."""
    law, rest = dict(mean.space)[x], tuple(pair for pair in mean.space if pair[0] is not x)
    y, twice = means.draw(law, mean.body.free | terms.variables(mean.space)), law.atoms[0].args[0] * 2
    rule = means.holds(
        probability.normal_image(rest, x, law, -eye(x.dims[0]), twice, y, f.substitute(mean.body, {x: y.poly}))
    )
    return expectation.alike(mean.space, f.substitute(mean.body, {x: twice - x.poly}), rule, mean) if rule else None


def _off_the_boundary(means: Means, space: Space, u: Poly) -> Sure:
    """That an affine function of a normal variable is almost surely not zero, if it has a positive variance."""
    ((x, law),) = space
    shift, p = f.substitute(u, {x: x.poly * 0}), f.zero(u)
    a = derivative(u, x) if x.shape == SCALAR else row_of(u - shift, x)
    if a is None or not (positive := means.setting.prove(f.pd(a @ law.atoms[0].args[1] @ a.T))):
        return {}
    y = means.draw(laws.NAMED["normal"](shift, positive.poly), u.free)
    if not (rule := means.holds(probability.normal_image((), x, law, a, shift, y, y.poly))):
        return {}
    never = expectation.chance(space, p)
    never = never.rewritten(inference.by_logic(f.zero(never.value), [rule, positive])).mapped(lambda t: ONE - t)
    return {f.negation(p): lambda: expectation.congruent(of_indicator(f.negation(p), never.body, [p]), never).equation}


def row_of(u: Poly, x: Atom) -> Poly | None:
    """a, if the scalar is a @ x."""
    found = []
    for term in terms.monomials(u):
        factor, rest = terms.split(term, frozenset([x]))
        if not (word := rest.lone_atom and row_before(rest.atoms[0], x)):
            return None
        found.append(factor * chain(word, 1))
    return reduce(Poly.__add__, found)


def _flipped(means: Means, space: Space, term: Poly) -> Mean | None:
    """The mean 0 of what a term changes by, if the indicator of u ≥ 0 gives way to 1 less that of −u ≥ 0."""
    (atom,) = _conditions(term)
    p = atom.args[0]
    new = terms.with_value(term, atom, ONE - indicator(f.psd(-p.args[0])) if p.op == "psd" else ZERO)
    sure = _off_the_boundary(means, space, p.args[0])
    equal = means.outcome(space).setting.assuming(*sure).prove(f.zero(term - new), Effort.ROUTINE)
    nothing = expectation.itself(space, term * 0)
    return expectation.congruent(equal, nothing, {**means.outcome(space).sure, **sure}) if equal else None


def _of_normal(means: Means, space: Space, term: Poly) -> Mean | None:
    """The mean of a term with the indicator of a half-space. In normal form the law is centred, and the side fixed."""
    ((x, law),), conditions = space, _conditions(term)
    centre, covariance = law.atoms[0].args
    if conditions and centre.terms:
        y = means.draw(centred := laws.NAMED["normal"](centre * 0, covariance), term.free)
        rule = means.holds(probability.normal_image((), y, centred, eye(x.dims[0]), centre, x, term))
        mean = means.mean(((y, centred),), f.substitute(term, {x: y.poly + centre}))
        if not (rule and mean):
            return None
        change = expectation.mean_of(mean.space, mean.body) - expectation.mean_of(space, term)
        return expectation.alike(space, term, rule, mean, equations.multiplied(-1, equations.picked(rule, change)))
    p = conditions[0].args[0] if len(conditions) == 1 else f.TRUE
    if p.op not in ("psd", "zero") or p.args[0].shape != SCALAR or not is_affine(u := p.args[0], frozenset([x])):
        return None
    shift = f.substitute(u, {x: x.poly * 0})
    if p.op == "zero" or min((u - shift).terms.items())[1] < 0:
        gap = _flipped(means, space, term)
        mean = gap and means.mean(space, term - gap.body)
        return gap and mean and expectation.combination(space, [(same, gap), (same, mean)])
    other = f.substitute(term, {x: -x.poly})
    if shift.terms:
        mean = means.mean(space, other) if min(shift.terms.items())[1] > 0 else None
        return mean and mirrored(means, Mean(space, other, mean.value, mean.premises), x)
    # On the two sides of a plane through the centre, an even term has the same mean.
    whole = terms.with_value(term, conditions[0], ONE)
    if f.substitute(whole, {x: -x.poly}) != whole or not (own := means.dominated(space, term)):
        return None
    gap, mean, image = _flipped(means, space, other), means.mean(space, whole), mirrored(means, own, x)
    if not (gap and mean and image):
        return None
    twice = expectation.combination(space, [(same, own), (same, image), (Poly.__neg__, gap)])
    return own.rewritten(inference.scaled_equation(equations.difference(mean.equation, twice.equation), Fraction(1, 2)))
