"""Lemmas on moment generating functions, and the tail bounds of Chernoff's method."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import laws, probability, rules
from matchproof.theory.kernel.rules import Theorem, assume
from matchproof.theory.kernel.terms import Atom, Poly, size, variable
from matchproof.theory.library import (
    cumulants,
    elementary,
    events,
    expectation,
    inference,
    magnitudes,
    remainders,
    termwise,
)
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.cumulants import Cumulant
from matchproof.theory.library.elementary import ONE, ZERO, Exponential, exp, log, number, product
from matchproof.theory.library.events import REAL, VECTOR
from matchproof.theory.library.expectation import Mean, Space, Sure, drawn, itself
from matchproof.theory.library.generic import proves_once
from matchproof.theory.library.inference import added, by_logic, multiple, plus_zeros, scaled_equation, times, weakened
from matchproof.theory.sizes import SCALAR, Size

HALF = Fraction(1, 2)
COPIES = {**REAL, "Z": "iid(X, n)"}
SUB_GAUSSIAN = "forall(s, E(exp(s*X)) <= exp(s**2*v/2))"


def _reals(names: str) -> dict[str, str]:
    return dict.fromkeys(names, "real")


def _known(space: Space, exponent: Poly, bound: Poly, *premises: Theorem) -> Cumulant:
    mean = itself(space, exp(exponent), *premises)
    return Cumulant(space, exponent, bound, mean.exists, by_logic(f.psd(exp(bound) - mean.value), premises))


def _in_range(space: Space, x: Poly, a: Poly, b: Poly, bounded: Theorem) -> tuple[Mean, Theorem, Theorem, Sure]:
    """The mean of x, x − a ≥ 0, b − x ≥ 0, and that those are sure."""
    inside = assume(f.both(f.psd(x - a), f.psd(b - x)))
    (above, below), sure = inference.parts(inside), {inside.conclusion: lambda: bounded}
    return cumulants.between(space, above, below, x, sure), above, below, sure


def _of_the_sum(each: Cumulant, i: Atom) -> Cumulant:
    ((x, law),) = each.space
    return cumulants.of_copies(*drawn(laws.iid(law, i.dims[0]), "z")[1][0], i, x, each.exponent, each)


def _tail(cumulant: Cumulant, s: Theorem, u: Poly, gap: Theorem) -> Theorem:
    """exp(bound + gap) − P(u ≥ 0) ≥ 0, from s ≥ 0 and a bound for the random part of su."""
    whole = cumulant.shifted(s.poly * u - cumulant.exponent).raised(gap)
    return cumulants.tail(f.psd(u), whole, times(s, assume(f.psd(u))))


def _gaussian(t: Theorem, v: Theorem) -> tuple[Theorem, Theorem]:
    """λ = t/v ≥ 0, and λt − vλ²/2 − t²/(2v) ≥ 0."""
    s = times(t, inference.reciprocal(v))
    return s, inference.as_inequality(scaled_equation(inference.cancelled(v), -s.poly * t.poly * HALF))


@proves_once(let=_reals("ts"), random=REAL, assume=["s >= 0"], show="prob(X >= t) <= exp(-s*t)*E(exp(s*X))")
def chernoff(t: Poly, s: Poly, law: Poly, sign: Theorem, finite: Theorem) -> Theorem:
    """The Chernoff bound"""
    x, space = drawn(law, "x")
    mean, p = itself(space, exp(s * x), finite).mapped(exp(-s * t).__mul__), f.psd(x - t)
    above = added([elementary.exp_above_line(s * (x - t)), times(sign, assume(p))])
    above = plus_zeros(above, [multiple(termwise.exp_of_sum(-s * t, s * x), -1)])
    return events.by_markov(p, mean, product(map(elementary.exp_positive, (-s * t, s * x))), above)


@proves_once(
    let=_reals("abs"),
    random=REAL,
    assume=["prob(a <= X <= b) == 1"],
    show="E(exp(s*(X - E(X)))) <= exp(s**2*(b - a)**2/8)",
)
def hoeffding_lemma(a: Poly, b: Poly, s: Poly, law: Poly, bounded: Theorem, _: Theorem) -> Theorem:
    """Hoeffding's lemma"""
    x, space = drawn(law, "x")
    mean, above, below, sure = _in_range(space, x, a, b, bounded)
    return cumulants.by_hoeffding(s, mean, above, below, sure).shifted(-s * mean.value).below


@proves_once(
    let=_reals("abt"),
    random=COPIES,
    assume=["a < b", "t >= 0", "prob(a <= X <= b) == 1"],
    show="prob(sum(Z) - n*E(X) >= t) <= exp(-2*t**2/(n*(b - a)**2))",
)
def hoeffding(a: Poly, b: Poly, t: Poly, law: Poly, width: Theorem, sign: Theorem, *known: Theorem, n: Size) -> Theorem:
    """Hoeffding's inequality"""
    (x, space), i, count = drawn(law, "x"), new_index(n), inference.traced(inference.identity(n))
    # The denominator is inverted factor by factor.
    s = product([number(4), sign, *map(inference.reciprocal, (count, width, width))])
    mean, above, below, sure = _in_range(space, x, a, b, known[0])
    whole, z = _of_the_sum(cumulants.by_hoeffding(s.poly, mean, above, below, sure), i), drawn(laws.iid(law, n), "z")[0]
    one = inference.cancelled(width)
    cancels = inference.chained(
        [scaled_equation(inference.cancelled(count), (one.poly + ONE) ** 2), scaled_equation(one, one.poly + ONE * 2)]
    )
    gap = inference.as_inequality(scaled_equation(cancels, -s.poly * t * HALF))
    return _tail(whole, s, f.summed(i, z.T @ i.poly) - size(n) * mean.value - t, gap)


@proves_once(
    let=_reals("vts"), random=REAL, assume=["v > 0", "t >= 0", SUB_GAUSSIAN], show="prob(X >= t) <= exp(-t**2/(2*v))"
)
def sub_gaussian_tail(v: Poly, t: Poly, law: Poly, positive: Theorem, sign: Theorem, *known: Theorem) -> Theorem:
    """The tail of a sub-Gaussian variable"""
    (x, space), (s, gap) = drawn(law, "x"), _gaussian(sign, positive)
    return _tail(_known(space, s.poly * x, s.poly**2 * v * HALF, *_at(known, s.poly)), s, x - t, gap)


def _at(known: tuple[Theorem, ...], *values: Poly) -> list[Theorem]:
    """The known `forall`s at these values."""
    for value in values:
        parts = (part for each in known for part in inference.parts(each))
        known = tuple(rules.instantiate(part, value) for part in parts if part.conclusion.op == "forall")
    return list(known)


@proves_once(
    let=_reals("vs"),
    random=VECTOR,
    assume=["v >= 0", "forall(i, d, forall(s, E(exp(s*X[i])) <= exp(s**2*v/2)))"],
    show="E(max(X)) <= sqrt(2*v*log(d))",
)
def maximal_inequality(v: Poly, law: Poly, sign: Theorem, *known: Theorem) -> Theorem:
    """The mean of the largest of sub-Gaussian variables, which need not be independent"""
    (x, space), i, s = drawn(law, "x"), new_index(law.shape[0]), variable("parameter:", SCALAR)
    each = _known(space, s.poly * (x.T @ i.poly), s.poly**2 * v * HALF, *_at(known, i.poly, s.poly))
    exists = magnitudes.largest_entry(x)[1]
    whole = cumulants.of_some_position(i, exists, scaled_equation(assume(events.witness(exists, i)), -s.poly), each)
    line = cumulants.above_the_mean(whole, itself(space, f.opaque("max_entry", x), *known).mapped(s.poly.__mul__))
    several = termwise.below_sum(i, number(1))
    level = plus_zeros(elementary.log_rises(number(1), several), [multiple(termwise.log_of_one())])
    square = product([number(2), sign, level])
    gap = inference.as_inequality(magnitudes.root_power(square, 2))
    return remainders.at_the_best_parameter(s, line, sign, level, magnitudes.root_sign(square, 2), gap)


@proves_once(
    let={"a": "vector(n)"},
    random=COPIES,
    show="E(exp(sum(a[i]*Z[i], i, n))) == prod(E(exp(a[i]*X)), i, n)",
)
def mgf_of_a_sum(a: Poly, law: Poly, finite: Theorem) -> Theorem:
    """The moment generating function of a weighted sum of independent copies is the product of theirs"""
    (x, one), (_, space), i = drawn(law, "x"), drawn(laws.iid(law, a.shape[0]), "z"), new_index(a.shape[0])
    term = (a.T @ i.poly) * x
    exists = by_logic(expectation.integrable(one, exp(term)), _at((finite,), i.poly))
    return cumulants.mean_over_copies(*space[0], i, one[0][0], term, exists)[1].equation


@proves_once(
    let=_reals("mvs"), random={"X": "normal(m, v)"}, assume=["v >= 0"], show="E(exp(s*X)) == exp(s*m + s**2*v/2)"
)
def normal_mgf(*_: Poly | Theorem) -> Theorem:
    """The moment generating function of a normal variable"""
    return rules.number(ZERO)


@proves_once(
    let=_reals("ps"), random={"X": "bernoulli(p)"}, assume=["0 <= p <= 1"], show="E(exp(s*X)) == 1 - p + p*exp(s)"
)
def bernoulli_mgf(p: Poly, s: Poly, valid: Theorem) -> Theorem:
    """The moment generating function of a Bernoulli variable"""
    x, space = drawn(laws.NAMED["bernoulli"](p), "x")
    mean = Mean(
        space, exp(s * x), p * exp(s) + (ONE - p) * exp(ZERO), (probability.named_mean(*space[0], exp(s * x)), valid)
    )
    return mean.rewritten(scaled_equation(termwise.exp_of_zero(), ONE - p)).equation


@proves_once(
    let={"a": "vector(n)"},
    random={"S": "rademacher(n)"},
    show="E(exp(sum(a[i]*S[i], i, n))) <= exp(sum(a[i]**2, i, n)/2)",
)
def rademacher_mgf(a: Poly) -> Theorem:
    """A weighted sum of random signs is sub-Gaussian"""
    i, law, half = new_index(a.shape[0]), laws.rademacher(a.shape[0]), number(HALF)
    (b, space), (x, _), weight = drawn(laws.NAMED["bernoulli"](half.poly), "b"), drawn(ONE, "x"), a.T @ i.poly
    value = (exp(weight) + exp(-weight)) * HALF
    mean = Mean(
        space,
        exp(weight * (b * 2 - ONE)),
        value,
        (probability.named_mean(*space[0], exp(weight * (b * 2 - ONE))), weakened(half)),
    )
    below = remainders.above_the_chord(weight, ZERO, -ONE, ONE, number(1))
    each = cumulants.of_a_mean(weight * (b * 2 - ONE), mean, below, Exponential.itself(weight**2 * HALF))
    return cumulants.of_copies(*drawn(law, "z")[1][0], i, x.atoms[0], weight * x, each).below


@proves_once(
    let=_reals("bvt"),
    random=COPIES,
    assume=["b > 0", "v > 0", "t > 0", "prob(X <= b) == 1", "E(X**2) <= v"],
    show="prob(sum(Z) - n*E(X) >= t) <= exp(-t**2/(2*(n*v + b*t/3)))",
)
def bernstein(b: Poly, v: Poly, t: Poly, law: Poly, *known: Theorem, n: Size) -> Theorem:
    """Bernstein's inequality"""
    ceiling, variance, deviation, bounded, spread, finite = known
    (x, space), i, count = drawn(law, "x"), new_index(n), inference.traced(inference.identity(n))
    scale = added([times(count, variance), product([number(Fraction(1, 3)), ceiling, deviation])])
    level = product([number(HALF), deviation, deviation, inference.reciprocal(scale)])
    s, square = product([number(2), level, inference.reciprocal(deviation)]), times(ceiling, ceiling)
    moments, below = (itself(space, x, finite), itself(space, x * x, finite)), f.psd(b - x)
    each = cumulants.by_bennett(s, *moments, assume(below), ceiling, spread, {below: lambda: bounded})
    zeros = [
        multiple(inference.cancelled(scale), -t * t),
        multiple(inference.cancelled(square), -level.poly * size(n) * v * 2),
    ]
    gap, a = inference.as_inequality(rules.combine(zeros)), size(n) * v * f.inverse(b * b)
    gap = remainders.bernstein_exponent(t, level.poly, a, b, deviation, level, square, gap)
    u = f.summed(i, drawn(laws.iid(law, n), "z")[0].T @ i.poly) - size(n) * moments[0].value - t
    return _tail(_of_the_sum(each, i), s, u, gap)


@proves_once(
    let=_reals("r"),
    random=COPIES,
    assume=["r >= 1", "prob(0 <= X <= 1) == 1"],
    show="prob(sum(Z) >= r*n*E(X)) <= exp(n*E(X)*(r - 1 - r*log(r)))",
)
def multiplicative_chernoff(r: Poly, law: Poly, large: Theorem, bounded: Theorem, _: Theorem, *, n: Size) -> Theorem:
    """The multiplicative Chernoff bound"""
    (x, space), i, z = drawn(law, "x"), new_index(n), drawn(laws.iid(law, n), "z")[0]
    s = plus_zeros(elementary.log_rises(number(1), large), [multiple(termwise.log_of_one())])
    mean, above, below, sure = _in_range(space, x, ZERO, ONE, bounded)
    whole, centre = _of_the_sum(cumulants.by_the_chord(log(r), mean, above, below, sure), i), size(n) * mean.value
    gap = inference.as_inequality(scaled_equation(termwise.exp_of_log(added([large, number(1)])), -centre))
    return _tail(whole, s, f.summed(i, z.T @ i.poly) - r * centre, gap)
