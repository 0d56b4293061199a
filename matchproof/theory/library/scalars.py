"""Lemmas on real numbers."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.library.inference import added, gram, multiple, parts, plus_zeros, times
from matchproof.theory.library.record import proves


@proves(let={"x": "real"}, assume=["x != 0"], show="x**2 > 0")
def positive_square(x: Poly, nonzero: Theorem) -> Theorem:
    """The square of a non-zero number is positive"""
    return inference.by_trichotomy(f.pd(x * x), x * x, gram(x), fact("nonzero-product", [x, x], [nonzero, nonzero]))


@proves(let={"x": "real", "a": "real"}, show="exp(x) >= exp(a)*(1 + x - a)")
def exp_tangent(x: Poly, a: Poly) -> Theorem:
    """The exponential lies above each of its tangents"""
    whole = times(parts(fact("exponential", [a], []))[0], parts(fact("exponential", [x - a], []))[1])
    return plus_zeros(whole, [multiple(parts(fact("exp-sum", [a, x - a], []))[0])])


@proves(let={"x": "real", "y": "real"}, assume=["x <= y"], show="exp(x) <= exp(y)")
def exp_monotone(x: Poly, y: Poly, ordered: Theorem) -> Theorem:
    """The exponential is monotone"""
    return added([exp_tangent([y, x], []), times(parts(fact("exponential", [x], []))[0], ordered)])


@proves(let={"x": "real"}, assume=["x < 1"], show="exp(x) <= 1/(1 - x)")
def exp_below_reciprocal(x: Poly, room: Theorem) -> Theorem:
    """Below 1, the exponential is at most the geometric series"""
    # 1 − (1 − x)eˣ ≥ 0 is the tangent at x, taken at 0.
    tangent = plus_zeros(exp_tangent([scalar(0), x], []), [multiple(parts(fact("exp-sum", [x, x], []))[1], -1)])
    cancels = inference.cancelled(room)
    return plus_zeros(times(inference.reciprocal(room), tangent), [multiple(cancels, f.build("exp", [x]))])
