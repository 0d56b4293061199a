"""Lemmas on exp, log and real powers."""

from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.elementary import ONE, ZERO, Exponential, exp_above_line, log
from matchproof.theory.library.generic import proves_once
from matchproof.theory.library.inference import added, multiple, plus_zeros, times
from matchproof.theory.library.scalars import exp_monotone, exp_tangent

X, XY = {"x": "real"}, {"x": "real", "y": "real"}


def _line_above_log(positive: Theorem) -> Theorem:
    """x − 1 − log x ≥ 0."""
    return plus_zeros(exp_above_line(log(positive.poly)), [multiple(Exponential.of_log(positive).equation, -1)])


@proves_once(let=X, assume=["x > 0"], show="1 - 1/x <= log(x) <= x - 1")
def log_bounds(x: Poly, positive: Theorem) -> list[Theorem]:
    """The logarithm lies between 1 − 1/x and x − 1"""
    one = elementary.number(1)
    at_one = inference.parts(fact("log-product", [x, x], [positive, positive]))[-1]
    return [plus_zeros(elementary.log_tangent(one, positive), [multiple(at_one)]), _line_above_log(positive)]


@proves_once(let=XY, assume=["x > 0", "x <= y"], show="log(x) <= log(y)")
def log_monotone(x: Poly, y: Poly, positive: Theorem, ordered: Theorem) -> Theorem:
    """The logarithm is monotone"""
    return elementary.log_rises(positive, ordered)


@proves_once(let={"x": "real", "a": "real"}, assume=["x > 0", "a > 0"], show="log(x) <= log(a) + x/a - 1")
def log_tangent(x: Poly, a: Poly, *positive: Theorem) -> Theorem:
    """The logarithm lies below each of its tangents"""
    return elementary.log_tangent(*positive)


@proves_once(
    let={**XY, "t": "real"}, assume=["t >= 0", "t <= 1"], show="exp(t*x + (1 - t)*y) <= t*exp(x) + (1 - t)*exp(y)"
)
def exp_convex(x: Poly, y: Poly, t: Poly, weight: Theorem, rest: Theorem) -> Theorem:
    """The exponential is convex"""
    mean = t * x + (ONE - t) * y
    return added([times(weight, exp_tangent([x, mean], [])), times(rest, exp_tangent([y, mean], []))])


@proves_once(let={"x": "real", "r": "real"}, assume=["x > -1", "r >= 1"], show="(1 + x)**r >= 1 + r*x")
def bernoulli(x: Poly, r: Poly, base: Theorem, large: Theorem) -> Theorem:
    """Bernoulli's inequality"""
    # The tangent of exp at log(1 + x), taken at r·log(1 + x) and at 0.
    level = Exponential.of_log(base)
    tangents = [exp_tangent([point, level.exponent], []) for point in (r * level.exponent, ZERO)]
    zeros = [multiple(level.equation, r), multiple(Exponential.of_zero().equation, ONE - r)]
    return plus_zeros(added([tangents[0], times(large, tangents[1])]), zeros)


@proves_once(let={"x": "real", "r": "real"}, assume=["x < 1", "r >= 0"], show="(1 - x)**r <= exp(-r*x)")
def power_below_exp(x: Poly, r: Poly, base: Theorem, count: Theorem) -> Theorem:
    """A linear rate is at most the exponential of its total"""
    return exp_monotone([r * log(base.poly), -r * x], [times(count, _line_above_log(base))])


@proves_once(let=XY, assume=["y > 0"], show="x*y <= exp(x) + y*log(y) - y")
def fenchel_young(x: Poly, y: Poly, positive: Theorem) -> Theorem:
    """The Fenchel-Young inequality for the exponential"""
    return plus_zeros(exp_tangent([x, log(y)], []), [multiple(Exponential.of_log(positive).equation, ONE + x - log(y))])
