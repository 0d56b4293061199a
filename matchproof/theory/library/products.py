"""Lemmas that bound a product from below by a sum."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, scalar
from matchproof.theory.library import determinants, inference, termwise
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.determinants import log
from matchproof.theory.library.exponentials import log_tangent
from matchproof.theory.library.generic import proves_once
from matchproof.theory.library.inference import added, chained, multiple, plus_zeros, scaled_equation, times

_ABOVE_SUM = "prod(v) >= 1 + sum(v[i] - 1, i, n)"


def _above_sum(v: Poly, nonnegative: Theorem, each: Theorem, side: int) -> Theorem:
    """Πvᵢ ≥ 1 + Σxᵢ with xᵢ = vᵢ − 1, from vᵢ ≥ 0 and side·xᵢ ≥ 0."""
    i, one = new_index(v.shape[0], v, each), inference.identity(1)
    sign, entry = rules.instantiate(each, i.poly), i.poly.T @ v
    whole, others = rules.sum_terms(sign, i), termwise.below_sum(i, sign)
    t = scalar(1) + whole.poly * side
    level, gap = rules.assume(f.pd(t)), f.summed(i, log(entry)) - log(t)
    positive = added([one, sign] if side > 0 else [level, others])
    # log vᵢ lies above the chord from log 1 to log t.
    tangents = [log_tangent([x.poly, entry], [x, positive]) for x in (level, one)]
    cancels = inference.cancellations(inference.invertible(positive), entry)[0]
    chord = added([times(sign, tangents[0]), times(others, tangents[1])])
    chord = plus_zeros(chord, [multiple(cancels, -whole.poly), multiple(termwise.log_of_one(), others.poly)])
    apart = inference.divided(rules.sum_terms(chord, i), rules.assume(f.pd(whole.poly)), gap)
    # If the xᵢ add up to zero, each of them is zero.
    opposite = plus_zeros(others, [multiple(rules.assume(f.zero(whole.poly)), -1)])
    zero = scaled_equation(termwise.squeezed(sign, opposite), side)
    first, second = (
        chained([inference.equal_values(log, equation, x), termwise.log_of_one()])
        for equation, x in ((zero, entry), (rules.sum_terms(zero, i), t))
    )
    together = inference.as_inequality(chained([rules.sum_terms(first, i), scaled_equation(second, -1)]))
    logs = termwise.by_cases(termwise.zero_or_positive(whole), [together, apart])
    zeros = [multiple(termwise.product_by_logs(i, v, positive)), multiple(termwise.exp_of_log(level))]
    trivial = added([determinants.nonnegative(fact("diagonal-psd", [v], [nonnegative])), rules.assume(f.psd(-t))])
    cases = inference.by_trichotomy(f.either(f.pd(t), f.psd(-t)), t)
    return termwise.by_cases(cases, [plus_zeros(termwise.exponentiated(log(t), logs), zeros), trivial])


@proves_once(let={"v": "vector(n)"}, assume=["forall(i, n, v[i] >= 0)", "forall(i, n, v[i] <= 1)"], show=_ABOVE_SUM)
def weierstrass(v: Poly, nonnegative: Theorem, small: Theorem) -> Theorem:
    """Weierstrass's product inequality"""
    return _above_sum(v, nonnegative, small, -1)


@proves_once(let={"v": "vector(n)"}, assume=["forall(i, n, v[i] >= 1)"], show=_ABOVE_SUM)
def product_above_sum(v: Poly, large: Theorem) -> Theorem:
    """A product of factors above 1 grows by at least the sum of their excesses"""
    i = new_index(v.shape[0], v, large)
    positive = inference.weakened(added([rules.instantiate(large, i.poly), inference.identity(1)]))
    return _above_sum(v, rules.generalise(positive, i), large, 1)
