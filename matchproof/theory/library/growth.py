"""Derived rules that bound the size of a term by those of terms with a mean, and so show that it has a mean too.

A bound is ‖term‖² ≤ exp(level). The level is linear in some variables L ≥ 0, and the bound assumes ‖source‖² ≤ exp(L)
of its sources. So products add levels and roots divide them, which is Hölder's inequality for any rational exponents.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.functions import squared_norm
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, product, scalar, size, variable
from matchproof.theory.library import elementary, expectation, inference, magnitudes, termwise
from matchproof.theory.library.calculus import square
from matchproof.theory.library.coordinates import new_hole
from matchproof.theory.library.elementary import ONE, Exponential, exp, exp_positive, number
from matchproof.theory.library.expectation import (
    Mean,
    Space,
    Sure,
    below_the_product,
    of_the_size,
    same,
    size_sign,
)
from matchproof.theory.library.independence import of_a_product
from matchproof.theory.library.inference import added, by_logic, multiple, plus_zeros, scaled, times, weakened
from matchproof.theory.library.matrices import cauchy_schwarz
from matchproof.theory.sizes import SCALAR

TWO = Fraction(2)
# The level of the term that `absorbed` bounds.
LEADING = variable("level:leading", SCALAR)


@dataclass(frozen=True)
class Bound:
    """exp(level) − ‖term‖² ≥ 0. Each source is over just its own variables, and a constant is over none."""

    term: Poly
    level: Poly
    theorem: Theorem
    sources: tuple[Mean, ...]


def level_of(space: Space) -> Atom:
    """The level that all sources with just these variables share."""
    return variable(f"level:{sorted(x for x, _ in space)}", SCALAR)


def _below(level: Atom, term: Poly) -> Atom:
    return f.psd(exp(level.poly) - squared_norm(term))


def _made(term: Poly, level: Poly, theorem: Theorem, *parts: Bound) -> Bound:
    sources = {each.body: each for part in parts for each in part.sources}
    return Bound(
        term, level, by_logic(f.psd(exp(level) - squared_norm(term)), [weakened(theorem)]), (*sources.values(),)
    )


def source(mean: Mean) -> Bound:
    level = level_of(mean.space)
    return Bound(mean.body, level.poly, rules.assume(_below(level, mean.body)), (mean,))


def constant(term: Poly) -> Bound:
    return source(expectation.itself((), term))


def leading(term: Poly) -> Bound:
    return Bound(term, LEADING.poly, rules.assume(_below(LEADING, term)), ())


def _sign(level: Poly) -> Theorem:
    """That a level is not negative."""
    terms = [
        scaled(c, rules.assume(f.psd(product(s)))) if s else number(c) for (s, _), c in sorted(level.terms.items())
    ]
    return weakened(added(terms)) if terms else number(0)


@lru_cache(maxsize=256)
def _rise(low: Poly, high: Poly) -> Theorem:
    return termwise.exponentiated(low, _sign(high - low))


def _raised(bound: Bound, level: Poly) -> Theorem:
    return bound.theorem if level == bound.level else added([bound.theorem, _rise(bound.level, level)])


def _highest(*bounds: Bound) -> Poly:
    keys = dict.fromkeys(key for bound in bounds for key in bound.level.terms)
    return Poly(SCALAR, {key: max(bound.level.terms.get(key, Fraction(0)) for bound in bounds) for key in keys})


def smaller(term: Poly, bound: Bound, gap: Theorem | None = None) -> Bound:
    """A bound on a term, from ‖other‖² − ‖term‖² ≥ 0, which needs no proof if the two are the same."""
    return _made(term, bound.level, added([bound.theorem, gap]) if gap else bound.theorem, bound)


def equal(bound: Bound, equation: Theorem) -> Bound:
    """A bound on a term, from term − other = 0."""
    term = bound.term + equation.poly
    squares = inference.equal_values(squared_norm, equation, term)
    return _made(term, bound.level, plus_zeros(bound.theorem, [multiple(squares, -1)]), bound)


def _by_product(term: Poly, a: Bound, b: Bound, *gap: Theorem) -> Bound:
    parts = [times(exp_positive(b.level), a.theorem), times(square(a.term), b.theorem), *gap]
    whole = plus_zeros(added(parts), [multiple(termwise.exp_of_sum(a.level, b.level))])
    return _made(term, a.level + b.level, whole, a, b)


def multiplied(a: Bound, b: Bound) -> Bound:
    """A bound on the product of two matrices, or of a scalar and a matrix."""
    if SCALAR in (a.term.shape, b.term.shape):
        return _by_product(a.term * b.term, a, b)
    return _by_product(a.term @ b.term, a, b, below_the_product(a.term, b.term))


def squared(bound: Bound) -> Bound:
    return _by_product(squared_norm(bound.term), bound, bound)


def traced(bound: Bound) -> Bound:
    if (n := bound.term.shape[0]) == 1:
        return bound
    gap = cauchy_schwarz([eye(n), eye(n), bound.term], [weakened(inference.identity(n))])
    return _by_product(bound.term.trace(), constant(eye(n)), bound, gap)


def plus(a: Bound, b: Bound) -> Bound:
    # ‖a + b‖² ≤ 2‖a‖² + 2‖b‖², and 4 ≤ e³.
    level, three = _highest(a, b), scalar(3)
    parts = [square(a.term - b.term), *(scaled(TWO, _raised(each, level)) for each in (a, b))]
    whole = added([*parts, times(exp_positive(level), elementary.exp_above_line(three))])
    return _made(a.term + b.term, level + three, plus_zeros(whole, [multiple(termwise.exp_of_sum(level, three))]), a, b)


def by_cases(cases: Theorem, bounds: Sequence[Bound]) -> Bound:
    """A bound on a term, from one under each alternative."""
    level = _highest(*bounds)
    return _made(bounds[0].term, level, termwise.by_cases(cases, [_raised(each, level) for each in bounds]), *bounds)


def between(low: Bound, high: Bound, above: Theorem, below: Theorem) -> Bound:
    """A bound on a number t, from t − low ≥ 0 and high − t ≥ 0."""
    t = low.term + above.poly
    cases = inference.by_trichotomy(f.either(f.psd(t), f.psd(-t)), t)
    sides = zip((high, low), (below, above), map(rules.assume, cases.conclusion.args), strict=True)
    return by_cases(cases, [smaller(t, end, times(gap, added([gap, scaled(TWO, sign)]))) for end, gap, sign in sides])


def rooted(term: Poly, k: int, power: Bound) -> Bound:
    """A bound on a term, from one on something whose size is the k-th power of the term's."""
    level = power.level * Fraction(1, k)
    powers = plus_zeros(power.theorem, [multiple((Exponential.itself(level) ** k).equation, -1)])
    return _made(
        term, level, inference.from_powers(weakened(exp_positive(level)), squared_norm(term), k, powers), power
    )


def exponential(x: Poly, q: Fraction, bound: Bound) -> Bound:
    """A bound on exp(q·x) for q > 0, from one on exp(x)."""
    doubled, wanted = ((Exponential.itself(each) ** 2).equation for each in (x, x * q))
    ordered = termwise.from_exponentials(x * 2, bound.level, plus_zeros(bound.theorem, [multiple(doubled, -1)]))
    raised = termwise.exponentiated(x * q * 2, scaled(q, ordered))
    return _made(exp(x * q), bound.level * q, plus_zeros(raised, [multiple(wanted)]), bound)


def _squared(term: Poly, gap: Theorem) -> Theorem:
    """g² − ‖term‖² ≥ 0 from g − ‖term‖ ≥ 0."""
    return plus_zeros(
        elementary.powers_rise(size_sign(term), gap, 2), [multiple(magnitudes.root_power(square(term), 2))]
    )


def summed(i: Atom, bound: Bound) -> Bound:
    """A bound on a sum over positions. A source that depends on the position gives way to the sum of its sizes."""
    theorem, sources = bound.theorem, list(bound.sources)
    for k, each in enumerate(sources):
        if i in each.body.free:
            sources[k] = expectation.summed(i, of_the_size(each))
            gap = _squared(each.body, termwise.below_sum(i, size_sign(each.body)))
            cut = weakened(added([source(sources[k]).theorem, gap]))
            theorem = tautology(theorem.conclusion, [rules.discharge(theorem, cut.conclusion), cut])
    # With S the sum of n terms u, the squares ‖n·u − S‖² add up to n²·Σ‖u‖² − n‖S‖².
    n, whole, hole = size(i.dims[0]), f.summed(i, bound.term), new_hole(bound.term.shape, bound.term)
    inside = rules.sum_inside(i, bound.term, hole, (whole.T @ hole.poly).trace())
    total = rules.sum_terms(added([square(n * bound.term - whole), times(square(n), theorem)]), i)
    positive, count = inference.traced(inference.identity(i.dims[0])), constant(n)
    gap = inference.divided(
        plus_zeros(total, [multiple(inside, n * -2)]), positive, n * n * exp(bound.level) - squared_norm(whole)
    )
    gap = added([gap, times(exp_positive(bound.level), count.theorem)])
    gap = plus_zeros(gap, [multiple(termwise.exp_of_sum(bound.level, count.level))])
    return _made(whole, bound.level + count.level, gap, count, Bound(bound.term, bound.level, theorem, tuple(sources)))


def _at_levels(theorem: Theorem, values: dict[Atom, Poly], known: Iterable[Theorem]) -> Theorem:
    """The theorem with values for some levels, given all that it assumes of them."""
    return tautology(
        f.substitute(theorem.conclusion, values), [elementary.substituted(theorem, values), *map(weakened, known)]
    )


def _logarithm(excess: Theorem) -> tuple[Exponential, Theorem]:
    """exp(log g) = g and log g ≥ 0, from g − 1 ≥ 0."""
    sign = plus_zeros(elementary.log_rises(number(1), excess), [multiple(termwise.log_of_one())])
    return Exponential.of_log(added([excess, number(1)])), sign


def absorbed(whole: Bound, rest: Bound) -> Bound:
    """A bound on t = whole − rest, where the rest is bounded by a power below 1 of t itself, as `leading`."""
    term, five = whole.term - rest.term, scalar(5)
    r = rest.level.terms.get(((LEADING,), ()), Fraction(0))
    own, sign = _logarithm(square(term))
    top = plus_zeros(number(1), [multiple(own.equation)])
    lesser = _at_levels(rest.theorem, {LEADING: own.exponent}, [sign, top])
    margin = (rest.level - LEADING.poly * r + five) * (1 / (1 - r))
    # Were log(1 + ‖t‖²) above this level, then 1, ‖whole‖² and ‖rest‖² would each be below e⁻⁵ of 1 + ‖t‖².
    level, y = whole.level + margin, own.exponent - five
    wrong = rules.assume(f.pd(own.exponent - level))
    first, second = added([wrong, _sign(margin - five)]), scaled(1 - r, added([wrong, _sign(whole.level)]))
    parts = [
        scaled(TWO, added([each, termwise.exponentiated(y - gap.poly, gap)]))
        for each, gap in ((whole.theorem, first), (lesser, second))
    ]
    parts += [square(whole.term + rest.term), elementary.exp_above_line(y), first, _sign(whole.level)]
    parts += [times(exp_positive(y), elementary.exp_above_line(five)), exp_positive(y)]
    zeros = [multiple(termwise.exp_of_sum(y, five)), multiple(own.equation, -1)]
    ordered = inference.refuting_by_sum(wrong.conclusion, plus_zeros(added(parts), zeros))
    return _made(term, level, added([termwise.exponentiated(own.exponent, ordered), top]), whole, rest)


def _gauge(sources: Sequence[Mean]) -> tuple[Exponential, list[Theorem]]:
    """g = 1 + Σ‖source‖ as an exponential, and what a bound assumes of its level, if that is 2·log g."""
    signs = [size_sign(each.body) for each in sources]
    gauge, sign = _logarithm(added(signs) if signs else number(0))
    gaps = (_squared(each.body, added([number(1), *signs[:k], *signs[k + 1 :]])) for k, each in enumerate(sources))
    return gauge, [scaled(TWO, sign), *(plus_zeros(gap, [multiple((gauge**2).equation)]) for gap in gaps)]


def ceiling(bound: Bound) -> Theorem:
    """c − term ≥ 0 for some fixed c, if the term is a scalar whose only sources are constants."""
    gauge, known = _gauge(bound.sources)
    squares = _at_levels(bound.theorem, {level_of(()): gauge.exponent * 2}, known)
    return added([squares, inference.gram(bound.term - scalar(Fraction(1, 2)))])


def has_a_mean(space: Space, bound: Bound, groups: Sequence[frozenset[Atom]], sure: Sure) -> Mean:
    """That the term has a mean. In each group of variables, the levels have weights of at most 1 in all."""
    fixed, known = _gauge([each for each in bound.sources if not each.space])
    level, values, gauges, factors = bound.level, {level_of(()): fixed.exponent * 2}, list[Exponential](), []
    for group in groups:
        sources = [each for each in bound.sources if each.space and each.space[0][0] in group]
        levels, (gauge, assumed) = list(dict.fromkeys(level_of(each.space) for each in sources)), _gauge(sources)
        level += levels[0].poly * (1 - sum(level.terms.get(((each,), ()), 0) for each in levels))
        values |= dict.fromkeys(levels, gauge.exponent * 2)
        own = tuple(pair for pair in space if pair[0] in group)
        factors.append(expectation.combination(own, [(same, of_the_size(each)) for each in sources], ONE))
        known, gauges = [*known, *assumed], [*gauges, gauge]
    rest = reduce(Poly.__sub__, (each.exponent for each in gauges), f.substitute(level, values) * Fraction(1, 2))
    whole = elementary.exp_of_sum([Exponential.itself(rest), *gauges]) ** 2
    gap = plus_zeros(_at_levels(_raised(bound, level), values, known), [multiple(whole.equation, -1)])
    mean = reduce(of_a_product, factors) if factors else expectation.itself((), ONE)
    return expectation.dominated(
        bound.term, gap, expectation.combination(space, [(lambda x: exp(rest) * x, mean)]), sure
    )
