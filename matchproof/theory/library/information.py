"""Entropy, relative entropy and log-sum-exp: the inequalities of Gibbs and Pinsker, and their kin."""

from fractions import Fraction
from functools import cache

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, scalar, variable
from matchproof.theory.library import elementary, inference, magnitudes, termwise
from matchproof.theory.library.averages import POSITIVE, VECTOR, WEIGHTS, as_logsumexp, at_new_index, weighted_log_sum
from matchproof.theory.library.generic import proves_once, substituted, without_witnesses
from matchproof.theory.library.inference import added, as_inequality, chained, gram, multiple, plus_zeros, times
from matchproof.theory.library.termwise import at, exp, log
from matchproof.theory.sizes import SCALAR

TWO_LAWS = [*WEIGHTS, "forall(i, n, q[i] > 0)", "sum(q) == 1"]


def _ratio(v: Theorem, w: Poly) -> Theorem:
    """v − w·exp(log v − log w) ≥ 0, from v > 0 and the hypothesis w > 0."""
    return as_inequality(termwise.exp_of_log_ratio(v, rules.assume(f.pd(w))))


@proves_once(
    let={"p": VECTOR, "x": VECTOR},
    assume=[WEIGHTS[0], POSITIVE],
    show="sum(xlogy(p[i], p[i]) - p[i]*log(x[i]), i, n) >= xlogy(sum(p), sum(p)) - sum(p)*log(sum(x))",
)
def log_sum(p: Poly, x: Poly, signs: Theorem, positive: Theorem) -> Theorem:
    """The log-sum inequality"""
    i, (pi, xi) = at_new_index(p, x)
    v = at(positive, i.poly)
    return termwise.log_sum(i, at(signs, i.poly), v, log(xi) - log(pi), _ratio(v, pi))


@proves_once(let={"p": VECTOR, "q": VECTOR}, assume=TWO_LAWS, show="kl(p, q) >= 0")
def gibbs(p: Poly, q: Poly, signs: Theorem, whole: Theorem, positive: Theorem, other: Theorem) -> Theorem:
    """Gibbs' inequality"""
    i, (pi, qi) = at_new_index(p, q)
    v = at(positive, i.poly)
    found = weighted_log_sum(i, at(signs, i.poly), whole, v, log(qi) - log(pi), _ratio(v, pi))
    logs = chained([inference.equal_values(log, other, f.summed(i, qi)), termwise.log_of_one()])
    return plus_zeros(found, [multiple(logs, -1)])


@proves_once(let={"p": VECTOR, "x": VECTOR}, assume=WEIGHTS, show="sum(p[i]*x[i], i, n) + entropy(p) <= logsumexp(x)")
def gibbs_variational(p: Poly, x: Poly, signs: Theorem, whole: Theorem) -> Theorem:
    """The variational formula for log-sum-exp, of Gibbs, Donsker and Varadhan"""
    i, (pi, xi) = at_new_index(p, x)
    t = xi - log(pi)
    undone = multiple(termwise.exp_of_log(rules.assume(f.pd(pi))), exp(t))
    dominated = as_inequality(rules.combine([multiple(termwise.exp_of_sum(t, log(pi))), undone]))
    found = weighted_log_sum(i, at(signs, i.poly), whole, elementary.exp_positive(xi), t, dominated)
    return plus_zeros(found, [multiple(as_logsumexp(i, x))])


@proves_once(let={"p": VECTOR}, assume=WEIGHTS, show="0 <= entropy(p) <= log(n)")
def entropy_bounds(p: Poly, signs: Theorem, whole: Theorem) -> list[Theorem]:
    """The entropy lies between 0 and log n"""
    i, (pi,) = at_new_index(p)
    weight, one, some = at(signs, i.poly), inference.identity(1), rules.assume(f.pd(pi))
    # −log p ≥ 1 − p ≥ 0, by the tangent of exp at 0
    zeros = [
        multiple(termwise.exp_of_log(some), -1),
        multiple(termwise.exp_of_zero(), eye(1) + log(pi)),
        multiple(whole, -1),
    ]
    surprise = plus_zeros(added([termwise.above_tangent(log(pi), scalar(0)), termwise.below_sum(i, weight)]), zeros)
    at_zero = as_inequality(inference.scaled_equation(rules.assume(f.zero(pi)), -log(pi)))
    low = rules.sum_terms(termwise.by_cases(termwise.zero_or_positive(weight), [at_zero, times(some, surprise)]), i)
    high = weighted_log_sum(i, weight, whole, one, log(eye(1)) - log(pi), _ratio(one, pi))
    return [low, plus_zeros(high, [multiple(termwise.log_of_one(), f.summed(i, pi))])]


@proves_once(let={"x": VECTOR}, show="max(x) <= logsumexp(x) <= max(x) + log(n)")
def logsumexp_bounds(x: Poly) -> list[Theorem]:
    """Log-sum-exp exceeds the maximum by at most log n"""
    i, (xi,) = at_new_index(x)
    term, top, count = (
        elementary.exp_positive(xi),
        f.opaque("max_entry", x),
        inference.traced(inference.identity(x.shape[0])),
    )
    whole = rules.sum_terms(term, i)
    value, undone, attained = log(whole.poly), termwise.exp_of_log(whole), rules.assume(f.zero(xi - top))
    one = termwise.from_exponentials(xi, value, plus_zeros(termwise.below_sum(i, term), [multiple(undone)]))
    low = without_witnesses(
        plus_zeros(one, [multiple(attained)]), magnitudes.largest_entry(x)[1], [i], [attained.conclusion]
    )
    capped = rules.sum_terms(termwise.exponentiated(xi, magnitudes.below_largest(x, i.poly)), i)
    zeros = [
        multiple(undone, -1),
        multiple(termwise.exp_of_sum(top, log(count.poly))),
        multiple(termwise.exp_of_log(count), exp(top)),
    ]
    high = termwise.from_exponentials(value, top + log(count.poly), plus_zeros(capped, zeros))
    return [plus_zeros(each, [multiple(as_logsumexp(i, x), side)]) for each, side in ((low, 1), (high, -1))]


def _slope(t: Theorem, q: Theorem, gap: Theorem, side: int) -> list[Theorem]:
    """That g of `_by_logarithms` is smooth at t > 0, and that ±g′ = ±(t − q)³/(t²(t + 2q)²) ≥ 0, from ±(t − q) ≥ 0."""
    shifted = added([t, q, q])
    u, w, at_t, at_shifted = (
        f.inverse(t.poly),
        f.inverse(shifted.poly),
        inference.cancelled(t),
        inference.cancelled(shifted),
    )
    a, b, quarter = t.poly * u + eye(1), shifted.poly * w + eye(1), q.poly * Fraction(1, 4)
    zeros = [multiple(at_t, quarter * w * w * a * 27 - u), multiple(at_shifted, (quarter * u - t.poly * u) * u * b)]
    cube = plus_zeros(times(gap, gram(gap.poly * u * w)), inference.scaled_multiples(zeros, side))
    return [t, inference.invertible(t), inference.invertible(shifted), cube]


def _by_logarithms(p: Theorem, q: Theorem) -> Theorem:
    """p(p + 2q)·g(p) ≥ 0 with no denominator, for g(t) = log(t/q) − 5/2 + q/(4t) + 27q/(4(t + 2q)), least at q."""
    t, x, y = variable("pinsker:t", SCALAR), p.poly, q.poly
    g = log(t.poly) - log(y) - scalar(Fraction(5, 2))
    g += y * (f.inverse(t.poly) + f.inverse(t.poly + y * 2) * 27) * Fraction(1, 4)
    proofs = []
    for side in (1, -1):
        low, high = (q, p)[::side]
        above, below = rules.assume(f.psd(t.poly - low.poly)), rules.assume(f.psd(high.poly - t.poly))
        known = _slope(added([above, low]), q, above if side > 0 else below, side)
        rising = rules.rising(t, g * side, low.poly, high.poly, "psd")
        body = f.substitute(rising.args[0], {rising.detail: t.poly})
        each = tautology(body, [rules.discharge(rules.discharge(k, above.conclusion), below.conclusion) for k in known])
        ordered = rules.assume(f.psd(high.poly - low.poly))
        proofs.append(rules.mean_value(t, g * side, low.poly, high.poly, ordered, rules.generalise(each, t)))
    rise = termwise.by_cases(inference.by_trichotomy(f.either(f.psd(x - y), f.psd(y - x)), x - y), proofs)
    shifted = added([p, q, q])
    whole = times(times(p, shifted), plus_zeros(rise, [multiple(inference.cancelled(q), Fraction(5, 2))]))
    zeros = [multiple(inference.cancelled(p), y * shifted.poly), multiple(inference.cancelled(shifted), x * y * 27)]
    return plus_zeros(whole, inference.scaled_multiples(zeros, Fraction(-1, 4)))


@cache
def _term_bounds() -> tuple[Atom, Atom, Theorem]:
    """p, q and the theorem that c = 2(p·log(p/q) − p + q) has c ≥ 0 and (p + 2q)c/3 ≥ |p − q|², where it is defined."""
    p, q = (variable(f"pinsker:{name}", SCALAR) for name in "pq")
    x, y = p.poly, q.poly
    some, other, weak, none = (rules.assume(each) for each in (f.pd(x), f.pd(y), f.psd(y), f.zero(x)))
    c, third = (x * (log(x) - log(y)) - x + y) * 2, Fraction(1, 3)
    minor = inference.scaled(2 * third, _by_logarithms(some, other))
    sign = inference.divided(added([minor, gram(x - y)]), inference.scaled(third, added([some, other, other])), c)
    slope = (log(x) - log(y) - eye(1)) * 2
    rest = slope * (x + y * 2) * third + y * (2 + 2 * third) - x
    at_zero = [
        plus_zeros(added([weak, weak]), [multiple(none, slope)]),
        plus_zeros(inference.scaled(third, gram(y)), [multiple(none, rest)]),
    ]
    square = [multiple(magnitudes.magnitude_square(x - y), -1)]
    proofs = []
    for hypotheses, (first, second) in (((none, weak), at_zero), ((some, other), (sign, minor))):
        second = plus_zeros(second, square)
        whole = tautology(f.both(first.conclusion, second.conclusion), [first, second])
        proofs.append(rules.discharge(rules.discharge(whole, hypotheses[0].conclusion), hypotheses[1].conclusion))
    return p, q, tautology(f.both(*(proof.conclusion for proof in proofs)), proofs)


def pinsker_by_terms(i: Atom, p: Theorem, q: Theorem, dominates: Theorem) -> Theorem:
    """⅔·Σ(p + 2q)·Σ(p·log(p/q) − p + q) − (Σ|p − q|)² ≥ 0, from p, q ≥ 0 and q > 0 under the hypothesis p > 0."""
    *names, general = _term_bounds()
    x, y, weak = p.poly, q.poly, inference.weakened(q)
    known = [substituted(general, list(zip(names, (x, y), strict=True))), termwise.zero_or_positive(p), weak]
    known.append(rules.discharge(dominates, f.pd(x)))
    a, b = inference.scaled(Fraction(1, 3), added([p, q, q])), magnitudes.magnitude(x - y)
    c = (x * (log(x) - log(y)) - x + y) * 2
    sign, minor = (tautology(f.psd(each), known) for each in (c, a.poly * c - b * b))
    return termwise.cauchy_schwarz(i, a, sign, b, minor)


@proves_once(let={"p": VECTOR, "q": VECTOR}, assume=TWO_LAWS, show="norm(p - q, 1)**2 <= 2*kl(p, q)")
def pinsker(p: Poly, q: Poly, signs: Theorem, whole: Theorem, positive: Theorem, other: Theorem) -> Theorem:
    """Pinsker's inequality"""
    i, (pi, qi) = at_new_index(p, q)
    found = pinsker_by_terms(i, at(signs, i.poly), at(positive, i.poly), at(positive, i.poly))
    c = f.summed(i, pi * (log(pi) - log(qi)) - pi + qi) * Fraction(2, 3)
    return plus_zeros(found, [multiple(whole, scalar(2) - c), multiple(other, scalar(-2) - c * 2)])
