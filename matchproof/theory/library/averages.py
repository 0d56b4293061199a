"""Inequalities between sums, means and products: Cauchy-Schwarz, Jensen, Hölder and AM-GM."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, eye, size
from matchproof.theory.library import elementary, inference, termwise
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.generic import proves_once
from matchproof.theory.library.inference import added, chained, equal_values, gram, multiple, plus_zeros, times
from matchproof.theory.library.magnitudes import below_largest
from matchproof.theory.library.termwise import at, exp, log
from matchproof.theory.sizes import SCALAR

VECTOR = "vector(n)"
WEIGHTS = ["forall(i, n, p[i] >= 0)", "sum(p) == 1"]
POSITIVE = "forall(i, n, x[i] > 0)"


def at_new_index(*vectors: Poly) -> tuple[Atom, list[Poly]]:
    """An index, and the entry of each vector there."""
    i = new_index(vectors[0].shape[0], *vectors)
    return i, [i.poly.T @ v for v in vectors]


def weighted_log_sum(i: Atom, weight: Theorem, whole: Theorem, v: Theorem, t: Poly, dominated: Theorem) -> Theorem:
    """log Σv − Σ w·t ≥ 0 from the premises of `termwise.log_sum`, where Σw = 1."""
    mass = whole.poly + eye(1)
    logs = chained([equal_values(log, whole, mass), termwise.log_of_one()])
    zeros = [multiple(logs, mass), multiple(whole, -log(f.summed(i, v.poly)))]
    return plus_zeros(termwise.log_sum(i, weight, v, t, dominated), zeros)


def as_logsumexp(i: Atom, x: Poly) -> Theorem:
    """logsumexp(x) = log Σᵢ exp(xᵢ). The two are one term, unless x has one entry."""
    if x.shape != SCALAR:
        return rules.number(eye(1) * 0)
    term = exp(i.poly.T @ x)
    return inference.scaled_equation(equal_values(log, rules.every_term(i, term), f.summed(i, term)), -1)


@proves_once(let={"x": VECTOR}, assume=["forall(i, n, x[i] >= 0)"], show="forall(i, n, x[i] <= sum(x))")
def term_below_sum(x: Poly, signs: Theorem) -> Theorem:
    """A sum of non-negative terms is at least each of them"""
    i, _ = at_new_index(x)
    return rules.term_below_sum(at(signs, i.poly), i)


@proves_once(let={"p": VECTOR, "x": VECTOR}, assume=WEIGHTS, show="min(x) <= sum(p[i]*x[i], i, n) <= max(x)")
def mean_between_extremes(p: Poly, x: Poly, signs: Theorem, whole: Theorem) -> list[Theorem]:
    """A weighted mean lies between the smallest entry and the largest"""
    i, _ = at_new_index(p, x)
    sums = [(v, rules.sum_terms(times(at(signs, i.poly), below_largest(v, i.poly)), i)) for v in (x, -x)]
    return [plus_zeros(each, [multiple(whole, -f.opaque("max_entry", v))]) for v, each in sums]


@proves_once(
    let={"w": VECTOR, "x": VECTOR, "y": VECTOR},
    assume=["forall(i, n, w[i] >= 0)"],
    show="sum(w[i]*x[i]*y[i], i, n)**2 <= sum(w[i]*x[i]**2, i, n)*sum(w[i]*y[i]**2, i, n)",
)
def weighted_cauchy_schwarz(w: Poly, x: Poly, y: Poly, signs: Theorem) -> Theorem:
    """The Cauchy-Schwarz inequality for weighted sums"""
    i, (wi, xi, yi) = at_new_index(w, x, y)
    a, c = (times(at(signs, i.poly), gram(each)) for each in (xi, yi))
    return termwise.cauchy_schwarz(i, a, c, wi * xi * yi, inference.zero_is_psd(SCALAR))


@proves_once(let={"p": VECTOR, "x": VECTOR}, assume=WEIGHTS, show="sum(p[i]*x[i], i, n)**2 <= sum(p[i]*x[i]**2, i, n)")
def jensen_square(p: Poly, x: Poly, signs: Theorem, whole: Theorem) -> Theorem:
    """Jensen's inequality for the square"""
    i, (pi, xi) = at_new_index(p, x)
    mean = f.summed(i, pi * xi)
    return plus_zeros(rules.sum_terms(times(at(signs, i.poly), gram(xi - mean)), i), [multiple(whole, -mean * mean)])


@proves_once(
    let={"p": VECTOR, "x": VECTOR}, assume=WEIGHTS, show="exp(sum(p[i]*x[i], i, n)) <= sum(p[i]*exp(x[i]), i, n)"
)
def jensen_exp(p: Poly, x: Poly, signs: Theorem, whole: Theorem) -> Theorem:
    """Jensen's inequality for the exponential"""
    i, (pi, xi) = at_new_index(p, x)
    mean = f.summed(i, pi * xi)
    tangents = rules.sum_terms(times(at(signs, i.poly), termwise.above_tangent(xi, mean)), i)
    return plus_zeros(tangents, [multiple(whole, exp(mean) * (eye(1) - mean))])


@proves_once(
    let={"p": VECTOR, "x": VECTOR},
    assume=[*WEIGHTS, POSITIVE],
    show="sum(p[i]*log(x[i]), i, n) <= log(sum(p[i]*x[i], i, n))",
)
def jensen_log(p: Poly, x: Poly, signs: Theorem, whole: Theorem, positive: Theorem) -> Theorem:
    """Jensen's inequality for the logarithm, which is the weighted AM-GM inequality"""
    i, (pi, xi) = at_new_index(p, x)
    weight, entry = at(signs, i.poly), at(positive, i.poly)
    dominated = inference.as_inequality(inference.scaled_equation(termwise.exp_of_log(entry), -pi))
    return weighted_log_sum(i, weight, whole, times(weight, entry), log(xi), dominated)


@proves_once(
    let={"p": VECTOR, "x": VECTOR, "y": VECTOR, "a": "real", "b": "real"},
    assume=[*WEIGHTS, "forall(i, n, y[i] >= a + b*(x[i] - sum(p[j]*x[j], j, n)))"],
    show="sum(p[i]*y[i], i, n) >= a",
)
def jensen(p: Poly, x: Poly, y: Poly, a: Poly, b: Poly, signs: Theorem, whole: Theorem, above: Theorem) -> Theorem:
    """Jensen's inequality, for values that lie above a line with height a at the mean"""
    i, (pi, xi, _) = at_new_index(p, x, y)
    lines = rules.sum_terms(times(at(signs, i.poly), at(above, i.poly)), i)
    return plus_zeros(lines, [multiple(whole, a - b * f.summed(i, pi * xi))])


@proves_once(let={"x": VECTOR}, assume=[POSITIVE], show="prod(x) == exp(sum(log(x[i]), i, n))")
def product_by_logarithms(x: Poly, positive: Theorem) -> Theorem:
    """A product of positive numbers is the exponential of the sum of their logarithms"""
    i, _ = at_new_index(x)
    return termwise.product_by_logs(i, x, at(positive, i.poly))


@proves_once(let={"x": VECTOR}, assume=[POSITIVE], show="prod(x)**(1/n) <= sum(x)/n")
def am_gm(x: Poly, positive: Theorem) -> Theorem:
    """The geometric mean is at most the arithmetic mean"""
    i, (xi,) = at_new_index(x)
    entry, count = at(positive, i.poly), inference.traced(inference.identity(x.shape[0]))
    whole, logs, share = rules.sum_terms(entry, i), f.summed(i, log(xi)), f.inverse(size(x.shape[0]))
    dominated = inference.as_inequality(inference.scaled_equation(termwise.exp_of_log(entry), -1))
    means = termwise.log_sum(i, inference.identity(1), entry, log(xi), dominated)
    by_logs = equal_values(log, termwise.product_by_logs(i, x, entry), f.det(f.diag(x)))
    cancels, gap = (
        inference.cancelled(count),
        log(whole.poly) - log(count.poly),
    )
    zeros = [multiple(by_logs, -share), multiple(elementary.log_of_exp(logs), -share), multiple(cancels, -gap)]
    ordered = termwise.exponentiated(
        share * log(f.det(f.diag(x))), plus_zeros(times(inference.reciprocal(count), means), zeros)
    )
    return plus_zeros(ordered, [multiple(termwise.exp_of_log_ratio(whole, count), share), multiple(cancels, exp(gap))])


def _mixture(i: Atom, t: Poly, sides: list[tuple[Theorem, Theorem, Poly, Theorem]]) -> Theorem:
    """Σ s·log Σv − log Σ exp(Σ s·a) ≥ 0, for two sides (s ≥ 0, v > 0, a, v − eᵃ = 0) with shares t and 1 − t."""
    z = sides[0][2] * t + sides[1][2] * (eye(1) - t)
    w, parts = elementary.exp_positive(z), []
    for share, v, a, value in sides:
        dominated = inference.as_inequality(chained([value, termwise.exp_of_sum(z, a - z)]))
        parts.append(times(share, termwise.log_sum(i, w, v, a - z, dominated)))
    whole = rules.sum_terms(w, i)
    first, second = (log(f.summed(i, v.poly)) for _, v, _, _ in sides)
    return inference.divided(added(parts), whole, first * t + second * (eye(1) - t) - log(whole.poly))


@proves_once(
    let={"x": VECTOR, "y": VECTOR, "t": "real"},
    assume=["t >= 0", "t <= 1"],
    show="logsumexp(t*x + (1 - t)*y) <= t*logsumexp(x) + (1 - t)*logsumexp(y)",
)
def logsumexp_convex(x: Poly, y: Poly, t: Poly, low: Theorem, high: Theorem) -> Theorem:
    """The log-sum-exp function is convex"""
    i, entries = at_new_index(x, y)
    sides = [(s, elementary.exp_positive(a), a, rules.number(t * 0)) for s, a in zip((low, high), entries, strict=True)]
    shares = ((x, t), (y, high.poly), (t * x + high.poly * y, -eye(1)))
    return plus_zeros(_mixture(i, t, sides), [multiple(as_logsumexp(i, v), share) for v, share in shares])


@proves_once(
    let={"x": VECTOR, "y": VECTOR, "t": "real"},
    assume=[POSITIVE, "forall(i, n, y[i] > 0)", "t >= 0", "t <= 1"],
    show="sum(x[i]**t*y[i]**(1 - t), i, n) <= sum(x)**t*sum(y)**(1 - t)",
)
def holder_powers(x: Poly, y: Poly, t: Poly, of_x: Theorem, of_y: Theorem, low: Theorem, high: Theorem) -> Theorem:
    """Hölder's inequality with the exponents 1/t and 1/(1 − t)"""
    i, (xi, yi) = at_new_index(x, y)
    pairs = ((low, at(of_x, i.poly)), (high, at(of_y, i.poly)))
    sides = [(s, v, log(v.poly), inference.scaled_equation(termwise.exp_of_log(v), -1)) for s, v in pairs]
    a, b = t * log(xi), high.poly * log(yi)
    whole = rules.sum_terms(elementary.exp_positive(a + b), i)
    right = termwise.exp_of_sum(t * log(f.summed(i, xi)), high.poly * log(f.summed(i, yi)))
    zeros = [
        multiple(termwise.exp_of_log(whole)),
        multiple(rules.sum_terms(termwise.exp_of_sum(a, b), i)),
        multiple(right, -1),
    ]
    return plus_zeros(termwise.exponentiated(log(whole.poly), _mixture(i, t, sides)), zeros)
