"""Inequalities between moments, for any law."""

from collections.abc import Callable

from matchproof.theory.kernel import analysis, lambdas, rules
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Poly, variable
from matchproof.theory.library import expectation, growth, inference, magnitudes
from matchproof.theory.library.elementary import ONE, ZERO
from matchproof.theory.library.expectation import NOTHING, Mean, Sure, same
from matchproof.theory.library.generic import substituted, without_witnesses
from matchproof.theory.library.inference import added, multiple, plus_zeros, times
from matchproof.theory.library.operator_norms import inner_product_bound
from matchproof.theory.sizes import SCALAR


def schwarz(a: Mean, b: Mean, c: Mean, form: Callable[[Poly, Poly], Theorem], sure: Sure = NOTHING) -> Theorem:
    """E(a)·E(c) − E(b)² ≥ 0, where form(s, t) is the pointwise theorem s²a − 2st·b + t²c ≥ 0."""
    s, t = (variable(f"weight:{k}", SCALAR) for k in range(2))
    weights = s.poly**2, s.poly * t.poly * -2, t.poly**2
    space = tuple(dict.fromkeys(a.space + b.space + c.space))
    whole = expectation.combination(space, [(w.__mul__, mean) for w, mean in zip(weights, (a, b, c), strict=True)])
    general = expectation.monotone(inference.weakened(form(s.poly, t.poly)), whole, sure)

    def at(x: Poly, y: Poly) -> Theorem:
        return substituted(general, [(s, x), (t, y)])

    # With a deficit D = b² − ac > 0, the three forms add up to −2b²D, and b² = D + ac > 0.
    deficit = rules.assume(f.pd(b.value**2 - a.value * c.value))
    positive = times(deficit, added([deficit, times(at(ONE, ZERO), at(ZERO, ONE))]))
    forms = [times(deficit, at(ONE, b.value)), at(b.value, a.value), times(inference.gram(b.value), at(c.value, b.value))]
    return inference.refuting_by_sum(deficit.conclusion, *forms, positive, positive)


def above_the_value_at_the_mean(convex: Theorem, point: Mean, value: Mean) -> Theorem:
    """Jensen's inequality E f(u) − f(E u) ≥ 0, from convex(f) with the modulus 0 and the means of u and f(u)."""
    function, centre = convex.conclusion.args[0], point.value
    g = variable("slope:", centre.shape)
    supports = lambdas.subgradient(g.poly, function, centre)
    exists = tautology(f.exists(g, supports), [analysis.supporting_hyperplane(function, centre), convex])
    tangent = (lambda x: (g.poly.T @ (centre - x)).trace()), point
    space = tuple(dict.fromkeys(point.space + value.space))
    gap = expectation.combination(space, [(same, value), tangent], -lambdas.applied(function, centre))
    return without_witnesses(expectation.monotone(rules.instantiate(rules.assume(supports), point.body), gap), exists, [g], [supports])


def above_the_norm_of_the_mean(point: Mean, size: Mean) -> Theorem:
    """E‖u‖ − ‖E u‖ ≥ 0, from the means of u and ‖u‖."""
    centre, length = point.value, expectation.size_of(point.value)
    gap = expectation.combination(size.space, [(length.__mul__, size), (lambda x: -(centre.T @ x).trace(), point)])
    tangent = expectation.monotone(inner_product_bound([centre, point.body], []), gap)
    sign = expectation.monotone(magnitudes.root_sign(growth.square(point.body), 2), size)
    wrong = rules.assume(f.pd(length - size.value))
    absurd = plus_zeros(times(wrong, added([wrong, sign])), [multiple(magnitudes.root_power(growth.square(centre), 2), -1)])
    return inference.refuting_by_sum(wrong.conclusion, tangent, absurd)
